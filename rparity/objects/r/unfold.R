# Any value as vectors and lists with plain attributes. The last expression is the function that does it.
readers <- c(model_readers, mixed_readers, result_readers, rms_readers)
pictures <- c("gg", "ggplot", "trellis", "grob", "gtable", "recordedplot", "htmlwidget", "connection")
kept_attributes <- c("names", "dim", "dimnames", "levels", "class", "tzone", "units", "tsp", "labels")
most_depth <- 20L
most_fields <- 200L

code <- function(x) structure(paste(deparse(x, nlines = 50L), collapse = "\n"), class = "rparity_code")

plain_vector <- function(x) {
  if (inherits(x, "ftable")) x <- as.table(x)
  if (inherits(x, "zoo")) {
    times <- from("zoo", "index")(x)
    times <- switch(class(times)[1L], yearmon = format(times, "%Y-%m"), yearqtr = format(times, "%YQ%q"), format(times))
    x <- from("zoo", "coredata")(x)
    if (is.matrix(x)) rownames(x) <- times else names(x) <- times
  }
  # A time without a zone is shown in the zone that R runs in.
  if (inherits(x, "POSIXct") && !nzchar(or_else(attr(x, "tzone")[1L], "")) && nzchar(Sys.getenv("TZ"))) {
    attr(x, "tzone") <- Sys.getenv("TZ")
  }
  own <- attributes(x)
  if (is.null(own)) return(x)
  meaningful <- c("factor", "ordered", "Date", "POSIXct", "POSIXt", "difftime", "table", "summaryDefault", "integer64")
  own$class <- if (any(own[["class"]] %in% meaningful)) intersect(own[["class"]], meaningful)
  if (!is.null(own[["dimnames"]])) own$dimnames <- lapply(own$dimnames, function(labels) as.vector(labels))
  if (!inherits(x, "difftime")) own$units <- NULL
  if (!inherits(x, "haven_labelled")) own$labels <- NULL
  x <- asS4(x, FALSE, complete = FALSE)
  attributes(x) <- own[intersect(kept_attributes, names(own))]
  x
}

# A column that is a matrix or a frame, as aggregate makes them, becomes several.
plain_frame <- function(x, depth, refit) {
  rows <- .row_names_info(x, 0L)
  columns <- list()
  for (position in seq_along(x)) {
    name <- names(x)[position]
    values <- .subset2(x, position)
    if (is.data.frame(values) || length(dim(values)) == 2L) {
      inner <- plain_frame(as.data.frame(unclass(values), optional = TRUE), depth, refit)
      labels <- or_else(colnames(values), seq_along(inner))
      pieces <- structure(c(inner), names = if (length(inner) == 1L) name else paste(name, labels, sep = "."))
    } else {
      values <- plain(if (is.list(values) && !inherits(values, "POSIXlt")) unclass(values) else values, depth + 1L, refit)
      attr(values, "dim") <- names(values) <- NULL
      pieces <- structure(list(values), names = name)
    }
    columns <- c(columns, pieces)
  }
  if (is.character(rows) && inherits(x, "anova")) rows <- trimws(rows)
  attributes(columns) <- list(
    names = as.character(names(columns)), row.names = rows, class = c(if (inherits(x, "anova")) "anova", "data.frame")
  )
  columns
}

plain_list <- function(x, depth, refit) {
  elements <- lapply(seq_along(x), function(position) plain(.subset2(x, position), depth + 1L, refit))
  labels <- if (length(dim(x)) == 1L) dimnames(x)[[1L]] else names(x)
  if (length(dim(x)) == 2L) return(structure(elements, dim = dim(x), dimnames = dimnames(x)))
  if (is.null(labels)) return(elements)
  labels[is.na(labels)] <- "NA"
  labels[!nzchar(labels)] <- which(!nzchar(labels))
  names(elements) <- make.unique(labels)
  elements
}

# The data in an object of any other class. Reading an active binding would run code.
fields <- function(x) {
  if (is.environment(x)) {
    names <- Filter(function(name) !bindingIsActive(name, x), ls(x))
    return(Filter(Negate(is.environment), mget(names, x)))
  }
  if (is.list(x)) return(unclass(x))
  own <- attributes(x)
  own[setdiff(names(own), c("class", "S7_class"))]
}

by_parts <- function(x, depth, refit) {
  found <- fields(x)
  found <- found[!vapply(found, function(part) is.function(part) || is.language(part) || is.environment(part), NA)]
  if (length(found) && (length(found) <= most_fields || is.list(x) || !is.object(x))) plain_list(found, depth + 3L, refit)
}

# A user's own reader is a function rparity_parts.CLASS that returns a named list.
registered <- function(x) {
  for (name in paste0("rparity_parts.", class(x))) {
    if (is.function(reader <- get0(name, globalenv()))) return(as.list(reader(x)))
  }
}

object <- function(x, depth, refit) {
  if (inherits(x, pictures)) return(NULL)
  reader <- readers[[if (inherits(x, "htest")) "htest" else class(x)[1L]]]
  found <- if (!is.null(reader)) attempt(reader(x, refit))
  if (is.null(found)) found <- attempt(other_model(x))
  if (is.null(found)) return(by_parts(x, depth, refit))
  plain(found, depth, NULL)
}

plain <- function(x, depth = 0L, refit = NULL) {
  if (is.null(x)) return(NULL)
  if (depth > most_depth) return(opaque(x))
  if (is.language(x)) return(code(x))
  if (is.object(x) && !is.null(own <- registered(x))) return(plain_list(own, depth, refit))
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  if (isS4(x) && inherits(x, "Matrix") && prod(dim(x)) <= 1e7) x <- as.matrix(x)
  if (is.table(x) && is.character(x) && !is.null(found <- attempt(described(x)))) return(found)
  if (inherits(x, c("anova.rms", "biVar"))) return(object(x, depth, refit))
  if (is.atomic(x)) return(plain_vector(x))
  if (is.data.frame(x)) return(plain_frame(x, depth, refit))
  found <- if (is.function(x)) {
    NULL
  } else if (is.object(x) && !inherits(x, c("by", "AsIs", "list", "listof")) || inherits(x, "summary.aov")) {
    object(x, depth, refit)
  } else if (is.environment(x)) {
    if (!nzchar(environmentName(x))) by_parts(x, depth, refit)
  } else if (is.list(x)) {
    or_else(plain(solution(x)), plain_list(x, depth, refit))
  }
  or_else(found, opaque(x))
}

function(x, refit = NULL) {
  seed <- get0(".Random.seed", globalenv(), inherits = FALSE)
  on.exit(if (!is.null(seed)) assign(".Random.seed", seed, globalenv()))
  if (is.null(x)) NULL else or_else(attempt(plain(x, 0L, refit)), opaque(x))
}
