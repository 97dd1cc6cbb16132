# Evaluates to a function that gives the means to note a script's values and to describe what it calls.
local(envir = new.env(parent = baseenv()), function(unfold) {
  notes <- list()
  passes <- integer()
  classes <- c("default", "formula", "data.frame")
  room <- 2^28
  write <- function(value, path) writeBin(serialize(value, NULL, xdr = FALSE, version = 2L), path)

  # `changed` is the variable of which the statement assigns a part.
  note <- function(site, code, changed) {
    result <- withVisible(code)
    passes[site] <<- sum(passes[site], 1L, na.rm = TRUE)
    if (passes[site] <= 12L && room > 0) try(silent = TRUE, {
      value <- if (missing(changed)) result$value else changed
      classes <<- union(classes, oldClass(value))
      if (!is.function(value) && !is.environment(value)) {
        data <- serialize(suppressWarnings(unfold(value)), NULL, xdr = FALSE, version = 2L)
        room <<- room - length(data)
        notes[[length(notes) + 1L]] <<- list(site = site, data = data)
      }
    })
    if (result$visible) result$value else invisible(result$value)
  }

  # The first is the default, as for match.arg.
  choices_of <- function(default, home) {
    if (is.name(default) && grepl("methods$", as.character(default))) default <- get0(as.character(default), home)
    if (is.call(default) && identical(default[[1L]], quote(c))) default <- unlist(Filter(is.character, as.list(default)))
    if (isTRUE(default) || isFALSE(default)) default <- c(default, !default)
    if (is.atomic(default)) vapply(unname(default), function(choice) deparse(choice)[1L], "") else character()
  }

  describe <- function(spelling) {
    found <- eval(str2lang(spelling), globalenv())
    if (!is.function(found)) found <- get(spelling, globalenv(), mode = "function")
    home <- if (is.primitive(found)) baseenv() else environment(found)
    methods <- lapply(classes, function(class) utils::getS3method(sub(".*:", "", spelling), class, TRUE, home))
    parameters <- do.call(c, lapply(c(Filter(is.function, methods), found), function(one) as.list(formals(args(one)))))
    parameters <- parameters[!duplicated(names(parameters))]
    required <- vapply(parameters, identical, NA, quote(expr = ))
    parameters[required] <- list(NULL)
    list(package = environmentName(home), required = required, choices = lapply(parameters, choices_of, home))
  }

  list(
    note = note,
    save = function(functions, path) {
      described <- sapply(functions, function(name) tryCatch(describe(name), error = function(e) NULL), simplify = FALSE)
      write(list(notes = notes, functions = Filter(length, described)), path)
    },
    tokens = function(files, path) {
      options(keep.parse.data = TRUE)
      columns <- c("line1", "col1", "line2", "col2", "id", "parent", "token")
      write(lapply(files, function(file) as.list(utils::getParseData(parse(file, keep.source = TRUE))[columns])), path)
    }
  )
})
