# VGAM::vglm with its family as a call, constraint matrices and an offset for each linear predictor.
library(VGAM)
fit <- do.call(vglm, list(as.formula(formula), eval(str2lang(family)), data, constraints = constraints,
  offset = offset, criterion = criterion))
link <- predict(fit, se.fit = TRUE)
if (min(fit@fitted.values) < 1e-8) list(set_aside = "a probability is 0 or negative") else
  list(labels = c(names(coef(fit)), fit@misc$predictors.names), iterations = fit@iter, coefficients = coef(fit),
    std_errors = sqrt(diag(vcov(fit))), deviance = deviance(fit), slopes = unname(coef(fit, matrix = TRUE)),
    fitted_values = unname(head(fitted(fit))), link_errors = unname(head(link$se.fit)))
