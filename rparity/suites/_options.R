# The input `options` holds keyword arguments under Python's names; call_with passes them under R's.

call_with <- function(f, ...) {
  named <- as.list(options)
  if (length(named)) names(named) <- chartr("_", ".", sub("_$", "", names(named)))
  do.call(f, c(list(...), named))
}
