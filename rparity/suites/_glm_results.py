"""The results that the suites read off a ``fit`` of R's glm or glm.nb, made by the function ``model``."""

from rparity.audit.suite import Quantity
from rparity.suites._regression import COOKS_DISTANCE, by_row

# A fit is separated where means near the edge of their range would move on with one more step.
SEPARATED = """
is_separated <- function(fit) {
  mu <- fit$fitted.values
  at_edge <- fit$prior.weights > 0 & abs(fit$y - mu) < 1e-5 & (fit$y == 0 | fit$y == 1 & mu < 1)
  if (!any(at_edge) || !fit$rank || !grepl("inomial|oisson|quasi", fit$family$family)) return(FALSE)
  step <- lm.wfit(model.matrix(fit), fit$residuals, fit$weights, tol = 1e-11)$fitted.values
  any(abs(step[at_edge]) > 0.01)
}
"""

FIT_RESULTS = """
s <- summary(fit)
some <- length(coef(fit)) > 0
# An undefined Pearson residual in a row of zero weight shifts R's influence measures to the wrong rows.
aligned <- all(fit$family$variance(fit$fitted.values) > 0)
# Once rows were dropped, R takes an undefined leave-one-out scale for padding and fills in the overall one.
complete <- replace(fit, "na.action", list(NULL))
filled <- length(fit$na.action) && anyNA(suppressWarnings(lm.influence(complete))$sigma)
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
  hatvalues = thin(hatvalues(fit)), cooks_distance = if (aligned) influence_of(cooks.distance),
  rstandard = influence_of(rstandard),
  rstudent = if (aligned && !filled && fit$df.residual != 1) influence_of(rstudent),
  summary = printed(s, "Coefficients"), theta = fit$theta, se_theta = fit$SE.theta
)
depends_on_row_order <- function() {
  data <<- data[rev(seq_len(nrow(data))), , drop = FALSE]
  sizes <- pmax(abs(coef(fit)), 1e-3 * max(abs(coef(fit)), na.rm = TRUE))
  any(abs(coef(model(formula)) - coef(fit)) > 1e-6 * sizes, na.rm = TRUE)
}
if (!is_separated(fit) && fit$rank > 1 && var(fit$y) == 0) {
  list(set_aside = "a constant response, whose slopes are rounding noise")
} else if (!is_separated(fit)) results else if (depends_on_row_order()) {
  list(set_aside = "separated, and R differs from itself on reversed rows")
} else c(
  results[c("labels", "null_deviance", "nobs", "df_residual", "iterations", "converged")],
  list(separated = results[c("coefficients", "std_errors", "deviance", "aic", "link")]),
  list(separated_se_fit = results$se_fit)
)
"""

FIT_QUANTITIES = (
    *map(Quantity, ("labels", "coefficients", "std_errors", "deviance", "null_deviance")),
    *map(Quantity, ("dispersion", "log_lik", "aic", "bic", "nobs", "df_residual", "iterations", "converged")),
    *map(Quantity, ("fitted_values", "se_fit", "response", "response_se_fit", "summary")),
    *(
        Quantity(name, 6, floor=1e-3, reason="the order of the rows alone moves R's separated fits by 2e-7")
        for name in ("separated", "separated_se_fit")
    ),
    Quantity("p_values", atol=1e-310, reason="subnormal numbers hold fewer digits"),
    Quantity("vcov", floor=1e-4),
    *(by_row(f"{kind}_residuals") for kind in ("pearson", "working", "response", "partial")),
    *map(by_row, ("link", "hatvalues")),
    COOKS_DISTANCE,
    *(
        Quantity(
            name,
            floor=1e-3,
            atol=1e-10,
            reason="near zero it is the root of a difference that cancels, in R too",
        )
        for name in ("deviance_residuals", "rstandard", "rstudent")
    ),
)

TABLE_RESULTS = """
fits <- c(lapply(others, model), list(fit))
sequential <- anova(fit, test = test, dispersion = dispersion)
deletion_test <- if (is.null(test) || test == "Cp") "none" else test
settings <- list(test = deletion_test, scale = max(dispersion, 0), k = k)
deletions <- do.call(drop1, c(list(fit), if (!is.null(scope)) as.formula(scope), settings))
comparison <- if (length(others)) do.call(anova, c(fits, list(test = test, dispersion = dispersion)))
c(
  read_table("anova", sequential, "^Analysis"), read_table("drop1", deletions, " Df "),
  if (length(others)) read_table("comparison", comparison, "Resid. Df")
)
"""
