# How a reference owns up to a value that is not R's own. Pass the list of results to marked().

mark <- function(...) structure(list(...), class = "mark")
edited <- function(value, reason, plain = NULL) {
  if (identical(value, plain)) value else mark(value = value, edited = reason, plain = plain)
}
dropped_if <- function(condition, reason, value) if (condition) mark(dropped = reason) else value
beside_plain <- function(value, plain) {
  if (is.null(value) || is.null(plain)) value else mark(value = value, plain = plain)
}
marked <- function(results) {
  marks <- Filter(function(result) inherits(result, "mark"), results)
  results[names(marks)] <- lapply(marks, `[[`, "value")
  c(results, if (length(marks)) list(marks = lapply(marks, function(mark) mark[names(mark) != "value"])))
}
