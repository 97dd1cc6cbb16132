# What polr and vglm share: a printout from its first line that matches, and a matrix's first rows.

printed <- function(x, from = "") {
  lines <- capture.output(print(x))
  paste(lines[cumsum(grepl(from, lines)) > 0], collapse = "\n")
}
first_rows <- function(x) unname(head(as.matrix(x), 6))
rownames(data) <- NULL
row_weights <- if (!is.null(weights)) data[[weights]]
