# rms's global test of fit.
library(rms)
fit <- lrm(as.formula(formula), data, x = TRUE, y = TRUE)
stats <- residuals(fit, "gof")
stopifnot(stats[["SD"]] > 1e-9)
list(stats = stats, doubtful = if (max(abs(fit$linear.predictors)) > 15) "the fit is separated")
