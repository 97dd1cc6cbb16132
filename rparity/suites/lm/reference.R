# stats::lm, with its predictions, influence measures and summary.
source("../_regression.R")

fit <- fit_with(quote(lm), formula)
s <- summary(fit)
some <- length(coef(fit)) > 0
marked(list(
  labels = if (some) names(coef(fit)), coefficients = if (some) coef(fit),
  std_errors = if (some) sqrt(diag(vcov(fit))), vcov = if (some) vcov(fit),
  p_values = if (some) setNames(coef(s)[, 4], rownames(coef(s))),
  confint = if (some) confint(fit, level = level),
  deviance = deviance(fit), sigma = s$sigma, r_squared = s$r.squared, adj_r_squared = s$adj.r.squared,
  fstatistic = s$fstatistic, log_lik = c(logLik(fit)), aic = AIC(fit), bic = BIC(fit),
  nobs = nobs(fit), df_residual = fit$df.residual,
  fitted_values = thin(fitted(fit)), residuals = thin(residuals(fit)),
  pearson_residuals = thin(residuals(fit, "pearson")),
  partial_residuals = if (some) thin(residuals(fit, "partial")),
  hatvalues = thin(hatvalues(fit)), cooks_distance = influence_of(cooks.distance),
  rstandard = influence_of(rstandard), rstudent = studentised(),
  se_fit = thin(predicted(fit, se.fit = TRUE)$se.fit),
  confidence = thin(predicted(fit, interval = "confidence", level = level)),
  prediction = thin(predicted(fit, interval = "prediction", level = level)),
  terms_se = if (some) thin(predicted(fit, type = "terms", se.fit = TRUE)$se.fit),
  summary = printed(s, if (fit$df.residual > 5) "Residuals:" else "Coefficients")
))
