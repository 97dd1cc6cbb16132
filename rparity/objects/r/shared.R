# What the readers of every class share.
attempt <- function(value) tryCatch(suppressMessages(suppressWarnings(value)), error = function(e) NULL)
present <- function(values) Filter(function(value) length(value) && !all(is.na(value)), values)
or_else <- function(value, other) if (is.null(value)) other else value
opaque <- function(x) list(.opaque = class(x)[1L])

# The fields are those of Fit in kinds.py.
known <- function(quantities, main, extras = list(), conventions = list(), ...) {
  quantities <- present(quantities)
  if (!main[1L] %in% names(quantities)) return(NULL)
  list(.fit = list(
    quantities = quantities, main = as.list(intersect(main, names(quantities))), extras = present(extras),
    conventions = present(conventions), ...
  ))
}

named <- function(values, labels) if (!is.null(values)) structure(as.vector(values), names = labels)
column <- function(table, position) {
  if (length(position) && !is.na(position[1L])) named(table[, position[1L]], rownames(table))
}
from <- function(package, name) get(name, asNamespace(package))
# Half a unit in the last place of numbers that are held as text.
half_a_place <- function(text) {
  power <- as.numeric(ifelse(grepl("e", text), sub(".*e", "", text), 0))
  0.5 * 10^(power - nchar(sub("^[^.]*\\.?([0-9]*).*$", "\\1", text)))
}
