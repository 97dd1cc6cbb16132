# Evaluates to a function that runs a script as Rscript would, and returns its variables through `unfold`.
local(envir = new.env(parent = baseenv()), function(request, unfold, nudge) {
  force(list(request, unfold, nudge))
  rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
  seeded <- moved <- FALSE
  fits <- list()

  finish <- function(save = "default", status = 0L, ...) {
    if (status != 0L) stop("the script quit with status ", status, call. = FALSE)
    invokeRestart("finish_script")
  }
  # A script may keep only numbers from a model, and the diagnosis needs the model too.
  remembered <- function(name) function(...) {
    call <- sys.call()
    call[[1L]] <- call("::", quote(stats), as.name(name))
    fit <- eval(call, parent.frame())
    if (inherits(fit, "lm")) {
      fit$call[[1L]] <- as.name(name)
      if (length(fits) < 4L && !among(fit, fits)) fits <<- c(fits, list(fit))
    }
    fit
  }
  among <- function(fit, values) {
    any(vapply(values, function(value) inherits(value, "lm") && identical(value$coefficients, fit$coefficients), NA))
  }
  stand_ins <- list(
    lm = remembered("lm"),
    glm = remembered("glm"),
    quit = finish,
    q = finish,
    interactive = function() FALSE,
    commandArgs = function(trailingOnly = FALSE) if (trailingOnly) character() else c("R", paste0("--file=", request$script)),
    set.seed = function(seed, ...) {
      seeded <<- seeded || !is.null(seed)
      base::set.seed(if (!is.null(seed)) bitwXor(as.integer(seed), request$seed_change), ...)
    }
  )
  nudged <- function(read) function(...) {
    exact <- read(...)
    value <- nudge(exact, request$noise_round)
    moved <<- moved || !identical(value, exact)
    value
  }
  if (!is.null(request$noise_round)) {
    readers <- c("read.csv", "read.csv2", "read.delim", "read.delim2", "read.table", "readRDS", "scan")
    stand_ins <- c(stand_ins, lapply(mget(readers, asNamespace("utils"), inherits = TRUE), nudged))
  }
  attach(stand_ins, name = "rparity:script", warn.conflicts = FALSE)

  code <- parse(request$script, keep.source = FALSE, encoding = "UTF-8")
  withRestarts(source(exprs = code, print.eval = TRUE), finish_script = function() NULL)

  symbols <- all.names(code)
  following <- function(keywords) unique(symbols[which(symbols %in% keywords) + 1L])
  packages <- intersect(following(c("::", ":::")), loadedNamespaces())
  variables <- mget(ls(globalenv()), globalenv())
  list(
    drew_random = seeded || exists(".Random.seed", globalenv(), inherits = FALSE),
    moved = moved,
    counters = as.list(following("for")),
    packages = lapply(structure(packages, names = packages), function(name) unname(getNamespaceVersion(name))),
    unnamed = lapply(Filter(function(fit) !among(fit, variables), fits), unfold),
    variables = lapply(Filter(Negate(is.function), variables), unfold)
  )
})
