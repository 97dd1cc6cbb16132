# R code that assigns each of `inputs`. Names are written as an attribute, since deparse does not escape
# those that it writes as tags. Numbers are decimal where R reads them back exactly, and else hexadecimal.
exact <- function(value) {
  written <- function(...) deparse(value, 100L, control = c("keepNA", "keepInteger", "showAttributes", ...))
  if (identical(eval(str2expression(written())), value)) written() else written("hexNumeric")
}
line <- function(name) {
  paste(deparse(as.name(name), backtick = TRUE), "<-", paste(exact(inputs[[name]]), collapse = "\n  "))
}
paste(vapply(names(inputs), line, ""), collapse = "\n")
