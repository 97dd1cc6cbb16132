# Reduces any object to vectors and lists, which is all that the other side reads.
plain <- function(x, depth = 0L) {
  if (is.null(x)) return(NULL)
  if (depth > 100L) stop("the result is nested more than 100 deep", call. = FALSE)
  if (typeof(x) == "S4") {
    slots <- attributes(x)
    return(plain(slots[names(slots) != "class"], depth + 1L))
  }
  if (is.pairlist(x)) x <- as.list(x)
  if (!is.atomic(x) && typeof(x) != "list") {
    return(structure(paste(deparse(x, control = NULL), collapse = "\n"), class = "rparity_code"))
  }
  if (!is.list(x) && is.null(attributes(x))) return(x)
  classes <- oldClass(x)
  x <- unclass(asS4(x, FALSE, complete = FALSE))
  if (is.list(x)) x[] <- lapply(x, plain, depth + 1L)
  for (name in setdiff(names(attributes(x)), c("names", "dim", "dimnames", "row.names"))) {
    attr(x, name) <- plain(attr(x, name, exact = TRUE), depth + 1L)
  }
  oldClass(x) <- classes
  x
}
