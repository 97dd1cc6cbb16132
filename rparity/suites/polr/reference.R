# Ordered regression at the exact root of MASS's gradient.
source("exact.R")

or_set_aside({
  fit <- fit_of(formula)
  report <- bare(mass$summary(fit)); covariance <- mass$vcov(fit); fit <- bare(fit)
  # R cannot predict after aliasing.
  columns <- colnames(model.matrix(fit$terms, fit$model))
  can_predict <- identical(columns[-1], names(coef(fit)))
  margins <- apply(fit$fitted.values, 1, function(p) -diff(sort(p, decreasing = TRUE)[1:2]))
  results <- list(labels = rownames(coef(report)),
    coefficients = if (length(coef(fit))) coef(fit), zeta = fit$zeta,
    std_errors = coef(report)[, "Std. Error"], correlations = unname(cov2cor(covariance)),
    deviance = fit$deviance, log_lik = c(logLik(fit)), aic = AIC(fit), bic = BIC(fit), nobs = nobs(fit),
    df_residual = fit$df.residual, fitted_values = first_rows(fitted(fit)),
    predictions = if (can_predict) dropped_if(
      !is.null(model.offset(fit$model)), "R leaves the offset out for new data",
      first_rows(predict(fit, data[rownames(fit$model), ], "probs"))),
    classes = dropped_if(min(margins) <= 1e-4, "R draws among classes that nearly tie",
      as.character(head(predict(fit), 20))),
    summary = printed(report, "oefficients"))
  with_plain(results, estimates_of(plain_fit()))
})
