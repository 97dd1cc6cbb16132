# Evaluates to a function that makes the changes of a rerun: other seeds, nudged data, or models kept.
local(envir = new.env(parent = baseenv()), function(request, nudge) {
  seeded <- moved <- FALSE
  fits <- list()
  assign("set.seed", envir = as.environment("Autoloads"), function(seed, ...) {
    seeded <<- seeded || !is.null(seed)
    base::set.seed(if (!is.null(seed)) bitwXor(as.integer(seed), request$seed_change), ...)
  })

  among <- function(fit, values) {
    any(vapply(values, function(value) inherits(value, "lm") && identical(value$coefficients, fit$coefficients), NA))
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
  nudged <- function(read) function(...) {
    exact <- read(...)
    value <- nudge(exact, request$noise_round)
    moved <<- moved || !identical(value, exact)
    value
  }
  stand_ins <- if (request$models) list(lm = remembered("lm"), glm = remembered("glm"))
  if (request$noise_round >= 0L) {
    readers <- c("read.csv", "read.csv2", "read.delim", "read.delim2", "read.table", "readRDS", "scan")
    stand_ins <- c(stand_ins, lapply(mget(readers, asNamespace("utils"), inherits = TRUE), nudged))
  }
  if (length(stand_ins)) attach(stand_ins, name = "rparity:rerun", warn.conflicts = FALSE)

  function(variables) list(
    drew_random = seeded || exists(".Random.seed", globalenv(), inherits = FALSE),
    moved = moved,
    unnamed = Filter(function(fit) !among(fit, variables), fits)
  )
})
