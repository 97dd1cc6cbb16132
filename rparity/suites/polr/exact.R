# MASS's own functions, in an environment where only the numerical work around its likelihood is sharper.
source("../_categorical.R")
source("plain.R")

library(MASS)
mass <- new.env(parent = asNamespace("MASS"))
for (name in c("polr", "polr.fit", "profile.polr", "summary.polr", "vcov.polr"))
  mass[[name]] <- `environment<-`(get(name, asNamespace("MASS")), mass)
polr <- mass$polr; mass$summary <- mass$summary.polr; mass$ginv <- function(h) solve(h, tol = 0)
mass$vcov <- function(fit) attr(fit$deviance, "vcov")
if (method == "cauchit") mass$pmin <- mass$pmax <- function(limit, z) z  # no clamp at 100
mass$glm.fit <- function(x, y, weights, ...) {  # start from zero where the middle split is separated
  fit <- tryCatch(suppressWarnings(glm.fit(x, y, weights, ...)), error = function(e) NULL)
  if (isTRUE(fit$converged && max(abs(fit$linear.predictors)) < if (method == "cauchit") 1e3 else 15))
    return(fit)
  list(converged = TRUE, coefficients = 0 * lm.wfit(x, y + 0, weights, tol = 1e-11)$coefficients)
}
mass$optim <- function(par, objective, gr, ...) {  # BFGS, then Newton steps on R's gradient
  fn <- function(par) tryCatch(objective(par), error = function(e) Inf)
  climb <- function(start) optim(start, fn, gr, method = "BFGS", control = list(reltol = 1e-14, maxit = 1000))
  plain <- with(parent.frame(), {  # slopes that cancel the offset, and evenly spaced cut points
    cancel <- lm.fit(cbind(1, x), offset)$coefficients
    unname(c(-cancel[-1], cancel[1] - 1, rep(log(2 / q), q - 1)))
  })
  usable <- function(start) length(start) && is.finite(fn(start))
  starts <- Filter(usable, list(par, plain, mass$latest[seq_along(par)]))
  if (!length(starts)) stop(errorCondition("no start values", class = "no_reference"))
  climbs <- lapply(if (method == "cauchit") starts else starts[1], climb)
  par <- climbs[[which.min(sapply(climbs, `[[`, "value"))]]$par
  if (method == "cauchit") {  # no reference if far starts find a higher maximum than the ordinary ones
    gaps <- seq_along(par) > ncol(parent.frame()$x) + 1
    steeper <- lapply(c(3, 10, 30), function(k) ifelse(gaps, par + log(k), k * par))
    scattered <- lapply(1:6, function(k) ifelse(gaps, 0, 2 * k * sin(k * seq_along(par)^2)))
    far <- Filter(usable, c(steeper, scattered))
    if (any(vapply(far, function(start) climb(start)$value, 0) < fn(par) - 1e-6))
      stop(errorCondition("cauchit has several maxima", class = "no_reference"))
  }
  differenced <- function(step) optimHess(par, fn, gr, control = list(ndeps = rep(step, length(par))))
  for (round in 1:3) {
    hessian <- (4 * differenced(1e-4) - differenced(2e-4)) / 3
    step <- tryCatch(if (min(eigen(hessian)$values) > 1e-8) solve(hessian, gr(par)) else NA,
      error = function(e) NA)
    if (!isTRUE(max(abs(step)) < 0.01)) stop(errorCondition("no finite maximum", class = "no_reference"))
    par <- par - step
  }
  mass$latest <- par
  list(par = par, value = fn(par), hessian = hessian, convergence = 0L, counts = c(0L, 0L))
}
unscaled_fit <- mass$polr.fit
mass$polr.fit <- function(x, y, wt, start, offset, method, ...) {  # on standardised columns
  x <- scale(x); slopes <- seq_len(ncol(x)); cuts <- ncol(x) + seq_len(nlevels(y) - 1)
  back <- diag(c(1 / attr(x, "scaled:scale"), rep(1, length(cuts))))
  back[cuts, slopes] <- rep(attr(x, "scaled:center") / attr(x, "scaled:scale"), each = length(cuts))
  start <- forwardsolve(back, start)
  fit <- unscaled_fit(x, y, wt, start, offset, method)
  covariance <- back %*% mass$vcov.polr(c(fit, list(Hessian = fit$res$hessian))) %*% t(back)
  estimates <- back %*% c(fit$coefficients, fit$zeta)
  fit$coefficients[] <- estimates[slopes]; fit$zeta[] <- estimates[cuts]
  attr(fit$deviance, "vcov") <- covariance
  fit
}
for (name in names(contrasts)) stats::contrasts(data[[name]]) <- contrasts[[name]]
fit_of <- function(formula) do.call("polr", list(as.formula(formula), data, weights = row_weights,
  method = method, subset = subset, na.action = paste0("na.", na_action)))
bare <- function(fit) replace(fit, "deviance", c(fit$deviance))
or_set_aside <- function(answer) tryCatch(answer, no_reference = function(e) list(set_aside = e$message))
plain_fit <- function() {
  plain_polr(weights = row_weights, subset = subset, na.action = paste0("na.", na_action))
}
