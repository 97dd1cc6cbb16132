# MASS::polr as it comes, to show beside a sharper reference. Each is NULL where R stops.
source("../_marks.R")

or_null <- function(value) tryCatch(suppressMessages(suppressWarnings(value)), error = function(e) NULL)
plain_polr <- function(...) {
  or_null(do.call(MASS::polr, list(as.formula(formula), data, method = method, Hess = TRUE, ...)))
}
estimates_of <- function(fit) if (!is.null(fit)) list(
  coefficients = coef(fit), zeta = fit$zeta, std_errors = or_null(sqrt(diag(vcov(fit)))),
  deviance = fit$deviance
)
with_plain <- function(results, plain) {
  results[names(plain)] <- Map(beside_plain, results[names(plain)], plain)
  marked(results)
}
