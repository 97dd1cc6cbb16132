# VGAM::vglm, with its predictions, residuals and the Hauck-Donner check.
source("model.R")

unless_separated({
  report <- summary(fit, HDEtest = TRUE)
  weighed <- function(x) dropped_if(min(head(fit@fitted.values, 6)) <= 1e-6,
    "rounding takes the digits of a row's weights as its probabilities near 0", first_rows(x))
  list(labels = c(names(coef(fit)), fit@misc$predictors.names), coefficients = coef(fit), std_errors = errors,
    correlations = unname(cov2cor(vcov(fit))), deviance = deviance(fit), log_lik = logLik(fit),
    aic = AIC(fit), bic = BIC(fit), nobs = nobs(fit), df_residual = df.residual(fit), iterations = fit@iter,
    fitted_values = first_rows(fitted(fit)), predictions = first_rows(predict(fit, complete, "response")),
    link_predictions = first_rows(link_scale$fitted.values), link_errors = first_rows(link_scale$se.fit),
    working_residuals = weighed(residuals(fit)), pearson_residuals = weighed(residuals(fit, "pearson")),
    response_residuals = if (na_action == "omit") first_rows(residuals(fit, "response")),
    hatvalues = if (na_action == "omit") weighed(hatvalues(fit)),
    hauck_donner = report@post$hdeff[, "deriv1"] * errors,
    summary = dropped_if(deviance(fit) <= 1e-8, "a perfect fit prints its rounding noise",
      printed(report, "^Coef")))
})
