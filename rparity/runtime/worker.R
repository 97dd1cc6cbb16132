# Evaluates to the function that turns a serialized request into a serialized answer.
# Its parent is the base environment, so nothing that a user defines can mask what it calls.
local(envir = new.env(parent = baseenv()), {
  options(device = function(...) grDevices::pdf(NULL))
  clean <- list(
    options = options(), search = search(), rng = RNGkind(), libraries = .libPaths(),
    locale = Sys.getlocale(), variables = Sys.getenv(), listing = .Internal(Sys.getenv(character(), ""))
  )
  opened <- character()

  replace_in_base <- function(name, replacement) {
    unlockBinding(name, baseenv())
    assign(name, replacement, envir = baseenv())
    lockBinding(name, baseenv())
  }

  # A namespace stays loaded, so the options that it sets while loading become part of the clean state.
  load_namespace <- loadNamespace
  replace_in_base("loadNamespace", function(...) {
    before <- names(options())
    on.exit({
      added <- options()[setdiff(names(options()), before)]
      clean$options[names(added)] <<- added
    })
    load_namespace(...)
  })

  # Files that the code reads are inputs too: a recording must not outlive a change in them.
  note_file <- function(path) if (is.character(path)) opened <<- c(opened, normalizePath(path, mustWork = FALSE))
  for (name in c("file", "gzfile", "bzfile", "xzfile")) {
    connect <- get(name)
    body(connect) <- call("{", as.call(list(note_file, quote(description))), body(connect))
    replace_in_base(name, connect)
  }

  reset <- function() {
    while (sink.number() > 0L) sink()
    if (sink.number("message") != 2L) sink(type = "message")
    grDevices::graphics.off()
    while (length(extra <- which(!search() %in% clean$search))) {
      suppressWarnings(detach(pos = extra[1L], force = TRUE))
    }
    if (!identical(RNGkind(), clean$rng)) do.call(RNGkind, as.list(clean$rng))
    rm(list = names(globalenv()), envir = globalenv())
    current <- as.list(.Options)
    if (!identical(current, last_options)) {
      added <- setdiff(names(current), names(clean$options))
      options(c(clean$options, structure(vector("list", length(added)), names = added)))
      last_options <<- as.list(.Options)
    }
    if (!identical(.Internal(Sys.getenv(character(), "")), clean$listing)) {
      Sys.unsetenv(setdiff(names(Sys.getenv()), names(clean$variables)))
      do.call(Sys.setenv, as.list(clean$variables))
      clean$listing <<- .Internal(Sys.getenv(character(), ""))
    }
    if (!identical(.libPaths(), clean$libraries)) .libPaths(clean$libraries)
    # These changes cannot be undone, so they cost a new process.
    Sys.getlocale() == clean$locale && identical(search(), clean$search)
  }
  last_options <- NULL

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

  versions <- function(expressions) {
    symbols <- all.names(expressions)
    named <- symbols[which(symbols %in% c("::", ":::")) + 1L]
    attached <- sub("package:", "", setdiff(search(), clean$search), fixed = TRUE)
    used <- intersect(c(attached, named), setdiff(loadedNamespaces(), "base"))
    vapply(used, function(name) unname(getNamespaceVersion(name)), "")
  }

  function(bytes) {
    request <- unserialize(bytes)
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
        list2env(request$inputs, globalenv())
        expressions <- parse(text = request$code, keep.source = FALSE, encoding = "UTF-8")
        plain(eval(expressions, globalenv()))
      }),
      abort = function() {
        failure <<- if (is.null(signalled)) simpleError(geterrmessage()) else signalled
        NULL
      }
    )
    options(warn = 0L)
    own <- c(R.home(), .libPaths(), tempdir())
    files <- unique(opened)
    answer <- list(
      value = value,
      warnings = warnings,
      error = if (!is.null(failure)) paste(conditionMessage(failure), collapse = "\n"),
      missing_package = if (inherits(failure, "packageNotFoundError")) failure$package,
      files = Filter(function(path) !any(startsWith(path, normalizePath(own))), files),
      drew_random = exists(".Random.seed", globalenv(), inherits = FALSE),
      R = paste(R.version$major, R.version$minor, sep = "."),
      packages = versions(expressions),
      locale = Sys.getlocale("LC_COLLATE"),
      rng = RNGkind()
    )
    defined_s4 <- any(startsWith(names(globalenv()), ".__"))
    answer$reusable <- reset() && !defined_s4
    serialize(answer, NULL, xdr = FALSE, version = 2L)
  }
})
