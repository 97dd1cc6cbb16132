# What the diagnosis needs to test its causes on R's own model.

# R's own error shows in how far a fit moves when its stopping rule is made as tight as doubles allow.
converged <- function(fit, where) {
  call <- if (isS4(fit)) fit@call else fit$call
  if (inherits(fit, "glm")) {
    call$control <- stats::glm.control(epsilon = 1e-14, maxit = 100L)
  } else if (inherits(fit, "polr")) {
    call[c("control", "Hess")] <- list(list(reltol = 1e-16, maxit = 1000L), TRUE)
  } else if (inherits(fit, "vglm")) {
    call[c("epsilon", "maxit")] <- list(1e-13, 100L)
  } else {
    return(NULL)
  }
  utils::capture.output(tight <- eval(call, where))
  present(quantities_of(tight))
}

design_of <- function(fit) {
  estimable <- !is.na(stats::coef(fit))
  if (length(fit$residuals) * length(estimable) > 2e6) return(NULL)
  columns <- stats::model.matrix(fit)
  x <- columns[, estimable, drop = FALSE]
  general <- inherits(fit, "glm")
  prior <- if (general) fit$prior.weights else fit$weights
  family <- stats::family(fit)
  name <- sub("^quasi(.)", "\\1", sub("^Negative Binomial.*", "negative.binomial", family$family))
  rows <- as.integer(rownames(x))
  list(
    x = c(x),
    y = as.double(if (general) fit$y else stats::model.response(stats::model.frame(fit))),
    weights = as.double(or_else(prior, rep(1, nrow(x)))),
    offset = as.double(or_else(fit$offset, rep(0, nrow(x)))),
    rows = (if (anyNA(rows)) seq_len(nrow(x)) else rows) - 1L,
    coefficients = unname(stats::coef(fit)[estimable]),
    terms = attr(columns, "assign")[estimable],
    family = name,
    link = family$link,
    dispersion = if (inherits(fit, "negbin") || family$family %in% c("binomial", "poisson")) 1,
    theta = if (name == "negative.binomial") get(".Theta", environment(family$variance))[1L] else Inf
  )
}
