# Hmisc's describe. It keeps its statistics as text, so they are formatted with all their digits.
described <- lapply(data, function(column) Hmisc::describe(column, "x", digits = 16))
is_listed <- function(d) as.numeric(d$counts[["distinct"]]) <= 20 && !isTRUE(d$roundedTo > 0)
counts <- lapply(described, function(d) d$counts[names(d$counts) != "value"])
list(
  labels = unname(unlist(lapply(counts, names))), statistics = as.numeric(unlist(counts)),
  frequencies = Filter(length, lapply(Filter(is_listed, described), function(d) as.vector(d$values$frequency))),
  extremes = Filter(length, lapply(described, function(d) unname(if (is.character(d$extremes)) trimws(d$extremes) else d$extremes)))
)
