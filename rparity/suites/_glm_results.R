# The results of a `fit` of glm or glm.nb, which the function `model` made.
source("_regression.R")

# A fit is separated where means near the edge of their range would move on with one more step.
is_separated <- function(fit) {
  mu <- fit$fitted.values
  at_edge <- fit$prior.weights > 0 & abs(fit$y - mu) < 1e-5 & (fit$y == 0 | fit$y == 1 & mu < 1)
  if (!any(at_edge) || !fit$rank || !grepl("inomial|oisson|quasi", fit$family$family)) return(FALSE)
  step <- lm.wfit(model.matrix(fit), fit$residuals, fit$weights, tol = 1e-11)$fitted.values
  any(abs(step[at_edge]) > 0.01)
}

glm_results <- function() {
  s <- summary(fit)
  some <- length(coef(fit)) > 0
  unless_shifted <- function(value) dropped_if(
    !all(fit$family$variance(fit$fitted.values) > 0),
    "an undefined Pearson residual in a row of zero weight shifts R's influence measures to other rows", value
  )
  complete <- replace(fit, "na.action", list(NULL))
  unless_filled <- function(value) dropped_if(
    length(fit$na.action) && anyNA(suppressWarnings(lm.influence(complete))$sigma),
    "once rows were dropped, R fills in the overall scale where a leave-one-out scale is undefined", value
  )
  covariance <- if (some) vcov(s)
  # R's standard errors of predictions stop with an error where its fit is nearly singular.
  solvable <- !fit$rank || qr(fit$R[seq_len(fit$rank), seq_len(fit$rank)])$rank == fit$rank
  on_scale <- function(type) {
    if (solvable) predicted(fit, type = type, se.fit = TRUE) else list(fit = predicted(fit, type = type))
  }
  on_link <- on_scale("link")
  on_response <- on_scale("response")
  results <- list(
    labels = if (some) names(coef(fit)), coefficients = if (some) coef(fit),
    std_errors = if (some) sqrt(diag(covariance)), vcov = covariance,
    p_values = if (some) setNames(coef(s)[, 4], rownames(coef(s))),
    deviance = deviance(fit), null_deviance = fit$null.deviance, dispersion = s$dispersion,
    log_lik = as.numeric(logLik(fit)), aic = as.numeric(AIC(fit)), bic = as.numeric(BIC(fit)),
    nobs = nobs(fit), df_residual = fit$df.residual, iterations = fit$iter, converged = fit$converged,
    fitted_values = thin(fitted(fit)), link = thin(on_link$fit), se_fit = thin(on_link$se.fit),
    response = thin(on_response$fit), response_se_fit = thin(on_response$se.fit),
    deviance_residuals = thin(residuals(fit)), pearson_residuals = thin(residuals(fit, "pearson")),
    working_residuals = thin(residuals(fit, "working")), response_residuals = thin(residuals(fit, "response")),
    partial_residuals = if (some) thin(residuals(fit, "partial")),
    hatvalues = thin(hatvalues(fit)), cooks_distance = unless_shifted(influence_of(cooks.distance)),
    rstandard = influence_of(rstandard), rstudent = unless_shifted(unless_filled(studentised())),
    summary = printed(s, "Coefficients"), theta = fit$theta, se_theta = fit$SE.theta
  )
  # These links reach a mean of 0 at a finite predictor, and the last steps towards it are made of rounding.
  on_the_edge <- fit$family$link %in% c("sqrt", "identity") && grepl("oisson|inomial", fit$family$family) &&
    min(fit$fitted.values) < 1e-8
  if (on_the_edge) results$doubtful <- "the fit ends on the edge of the valid means"
  depends_on_row_order <- function() {
    data <<- data[rev(seq_len(nrow(data))), , drop = FALSE]
    sizes <- pmax(abs(coef(fit)), 1e-3 * max(abs(coef(fit)), na.rm = TRUE))
    any(abs(coef(model(formula)) - coef(fit)) > 1e-6 * sizes, na.rm = TRUE)
  }
  if (!is_separated(fit) && fit$rank > 1 && var(fit$y) == 0) {
    list(set_aside = "a constant response, whose slopes are rounding noise")
  } else if (!is_separated(fit)) marked(results) else if (depends_on_row_order()) {
    list(set_aside = "separated, and R differs from itself on reversed rows")
  } else c(
    results[c("labels", "null_deviance", "nobs", "df_residual", "iterations", "converged")],
    list(separated = results[c("coefficients", "std_errors", "deviance", "aic", "link")]),
    list(separated_se_fit = results$se_fit)
  )
}
