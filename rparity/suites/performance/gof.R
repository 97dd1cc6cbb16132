# rms's global test of fit.
library(rms)
fit <- lrm(as.formula(formula), data, x = TRUE, y = TRUE)
stats <- residuals(fit, "gof")
is_separated <- max(abs(fit$linear.predictors)) > 15 || tail(fit$deviance, 1) < 1e-3
stopifnot(is_separated || stats[["SD"]] > 1e-9)
list(stats = stats, doubtful = if (is_separated) "the fit is separated")
