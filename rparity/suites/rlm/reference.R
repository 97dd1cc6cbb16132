# MASS's rlm by M-estimation.
source("../_regression.R")

settings <- if (!is.null(options)) setNames(options, chartr("_", ".", names(options)))
fit <- do.call(fit_with, c(list(quote(MASS::rlm), formula, psi = getExportedValue("MASS", psi)), settings), quote = TRUE)
if (fit$s < 1e-9 * sd(fitted(fit) + residuals(fit))) list(set_aside = "half the rows are fitted exactly") else list(
  coefficients = coef(fit), std_errors = sqrt(diag(vcov(fit))), s = fit$s, iterations = length(fit$conv),
  converged = fit$converged, w = thin(fit$w), residuals = thin(residuals(fit))
)
