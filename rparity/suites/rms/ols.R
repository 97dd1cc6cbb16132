# rms::ols, with its statistics, predictions, residuals and pooled tests.
source("fit.R")

after_fitting({
  link <- lapply(predict(fit, data[kept, ], se.fit = TRUE), head, 10)
  tests <- do.call(anova, c(list(quote(fit), tol = 0), options))
  fit_rows <- replace(fit, "na.action", list(NULL))
  types <- c("ordinary", if (is.null(penalty)) c("hat", "studentized", "dffit", "dffits", "dfbeta", "dfbetas", "hscore"))
  residuals <- do.call(cbind, lapply(types, function(type) head(as.matrix(residuals(fit_rows, type)), 10)))
  predictions <- unname(link$linear.predictors)
  list(labels = names(coef(fit)), coefficients = unname(coef(fit)), std_errors = unname(sqrt(diag(vcov(fit)))), stats = fit$stats,
       aic = unname(AIC(fit)), predictions = if (has_offset) edited(predictions + head(offset, 10), "rms leaves out the offset") else predictions,
       prediction_errors = unname(link$se.fit), residuals = unname(residuals), knots = unlist(fit$Design$parms[fit$Design$name[fit$Design$assume.code %in% 3:4]], use.names = FALSE),
       anova_rows = rownames(tests), anova = numbers(unclass(tests)[, colnames(tests) != "P"]), anova_p_values = unname(tests[, "P"]),
       printout = printed_fit(fit), anova_printout = printed(tests))
})
