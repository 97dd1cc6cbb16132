# Evaluates to the function that answers a serialized request. worker.py runs it after the other R files here.

packages_used <- function(expressions) {
  symbols <- all.names(expressions)
  named <- symbols[which(symbols %in% c("::", ":::")) + 1L]
  attached <- sub("package:", "", setdiff(search(), clean$search), fixed = TRUE)
  intersect(c(attached, named), setdiff(loadedNamespaces(), "base"))
}

send <- function(answer, channel) {
  bytes <- serialize(answer, NULL, xdr = FALSE, version = 2L)
  connection <- file(channel, "wb", raw = TRUE)
  on.exit(close(connection))
  writeBin(as.raw(length(bytes) %/% 256^(0:7) %% 256), connection)
  writeBin(bytes, connection)
}

function(bytes, channel) {
  request <- unserialize(bytes)
  spoilt <<- FALSE
  inputs <- rapply(request$inputs, function(x) factor(unclass(x)), "rparity_factor", how = "replace")
  opened <<- warnings <- character()
  failure <- expressions <- NULL
  note_warning <- function(condition) {
    level <- getOption("warn")
    if (level >= 2L) return()
    if (level >= 0L && length(warnings) < 50L) warnings <<- union(warnings, conditionMessage(condition))
    tryInvokeRestart("muffleWarning")
  }
  # Not tryCatch: code may signal an error that it has caught, as rms does with message(e), and carry on.
  # Only an error that nothing handles reaches the restart.
  signalled <- NULL
  note_error <- function(condition) {
    signalled <<- condition
    options(show.error.messages = FALSE)
  }
  value <- withRestarts(
    withCallingHandlers(warning = note_warning, error = note_error, {
      setwd(request$folder)
      list2env(inputs, globalenv())
      expressions <- parse(text = request$code, keep.source = FALSE, encoding = "UTF-8")
      if (request$watch) start_watching(expressions, inputs)
      plain(eval(expressions, globalenv()))
    }),
    abort = function() {
      failure <<- if (is.null(signalled)) simpleError(geterrmessage()) else signalled
      NULL
    }
  )
  options(warn = 0L)
  used <- packages_used(expressions)
  answer <- list(
    value = value,
    warnings = warnings,
    error = if (!is.null(failure)) paste(conditionMessage(failure), collapse = "\n"),
    missing_package = if (inherits(failure, "packageNotFoundError")) failure$package,
    files = Filter(Negate(is_rs_own), unique(opened)),
    drew_random = exists(".Random.seed", globalenv(), inherits = FALSE),
    R = paste(R.version$major, R.version$minor, sep = "."),
    packages = vapply(used, function(name) unname(getNamespaceVersion(name)), ""),
    libraries = clean$libraries,
    locale = Sys.getlocale("LC_COLLATE"),
    rng = RNGkind(),
    watched = if (watching) stop_watching(used)
  )
  answer$reusable <- reset()
  send(answer, channel)
}
