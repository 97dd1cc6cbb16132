# Evaluates to a function that reduces a script's variable to plain values, with fitted models unfolded.
local(envir = new.env(parent = asNamespace("stats")), {
  attempt <- function(value) tryCatch(suppressMessages(suppressWarnings(value)), error = function(e) NULL)
  present <- function(values) Filter(function(value) length(value) && !all(is.na(value)), values)
  opaque <- function(x) list(.opaque = class(x)[1L])
  inherits_only <- function(x, classes) class(x)[1L] %in% classes

  quantities_of <- function(fit) {
    generic <- function(name) {
      method <- if (isS4(fit)) getExportedValue("VGAM", name) else get(name, asNamespace("stats"))
      attempt(method(fit))
    }
    covariance <- generic("vcov")
    found <- list(
      coefficients = generic("coef"),
      zeta = if (inherits(fit, "polr")) fit$zeta,
      theta = if (inherits(fit, "negbin")) as.vector(fit$theta),
      std_errors = attempt(sqrt(diag(covariance))),
      vcov = covariance,
      fitted_values = generic("fitted"),
      deviance = unname(utils::tail(generic("deviance"), 1L)),
      log_lik = as.vector(generic("logLik")),
      aic = as.vector(generic("AIC")),
      nobs = unname(generic("nobs")),
      df_residual = generic("df.residual")
    )
    if (inherits(fit, "lrm") && fit$non.slopes == 1L) {
      # rms pads its predictions with NA for the rows that the fit dropped, which fitted() does not.
      padded <- attempt(predict(fit, type = "fitted"))
      found$fitted_values <- padded[!is.na(padded)]
    }
    present(found)
  }

  # R's own error shows in how far a fit moves when its stopping rule is made as tight as doubles allow.
  converged <- function(fit) {
    call <- if (isS4(fit)) fit@call else fit$call
    if (inherits(fit, "glm")) {
      call$control <- glm.control(epsilon = 1e-14, maxit = 100L)
    } else if (inherits(fit, "polr")) {
      call[c("control", "Hess")] <- list(list(reltol = 1e-16, maxit = 1000L), TRUE)
    } else if (isS4(fit)) {
      call[c("epsilon", "maxit")] <- list(1e-13, 100L)
    } else {
      return(NULL)
    }
    utils::capture.output(tight <- eval(call, globalenv()))
    quantities_of(tight)
  }

  design_of <- function(fit) {
    estimable <- !is.na(coef(fit))
    if (length(fit$residuals) * length(estimable) > 2e6) return(NULL)
    columns <- model.matrix(fit)
    x <- columns[, estimable, drop = FALSE]
    general <- inherits(fit, "glm")
    prior <- if (general) fit$prior.weights else fit$weights
    name <- sub("^quasi(.)", "\\1", sub("^Negative Binomial.*", "negative.binomial", family(fit)$family))
    rows <- as.integer(rownames(x))
    list(
      x = c(x),
      y = as.double(if (general) fit$y else model.response(model.frame(fit))),
      weights = as.double(if (is.null(prior)) rep(1, nrow(x)) else prior),
      offset = as.double(if (is.null(fit$offset)) rep(0, nrow(x)) else fit$offset),
      rows = (if (anyNA(rows)) seq_len(nrow(x)) else rows) - 1L,
      coefficients = unname(coef(fit)[estimable]),
      terms = attr(columns, "assign")[estimable],
      family = name,
      link = family(fit)$link,
      dispersion = if (inherits(fit, "negbin") || family(fit)$family %in% c("binomial", "poisson")) 1,
      theta = if (name == "negative.binomial") get(".Theta", environment(family(fit)$variance))[1L] else Inf
    )
  }

  model <- function(fit) {
    form <- if (isS4(fit)) fit@family@vfamily[1L] else class(fit)[1L]
    list(.fit = list(
      quantities = quantities_of(fit),
      form = form,
      converged = attempt(converged(fit)),
      design = if (inherits(fit, "lm")) attempt(design_of(fit)),
      weighted = !is.null((if (isS4(fit)) fit@call else fit$call)$weights)
    ))
  }

  smoother <- function(...) list(.fit = list(quantities = present(list(...))))

  unfold <- function(x, depth = 0L) {
    if (inherits_only(x, c("lm", "aov", "glm", "negbin", "polr", "lrm", "vglm"))) return(model(x))
    if (inherits_only(x, "loess")) return(smoother(fitted_values = fitted(x), enp = x$enp, s = x$s))
    if (inherits_only(x, "density")) return(smoother(x = x$x, y = x$y, bw = x$bw))
    if (inherits(x, "Matrix")) return(as.matrix(x))
    if (inherits(x, "POSIXlt")) return(as.POSIXct(x))
    if (is.null(x) || is.atomic(x)) return(x)
    if (is.data.frame(x)) {
      simple <- vapply(x, function(column) is.atomic(column) && is.null(dim(column)), NA)
      return(if (all(simple)) x else as.data.frame(x)[simple])
    }
    if (is.list(x) && !is.object(x) && depth < 20L) return(lapply(x, unfold, depth + 1L))
    opaque(x)
  }
})
