# MASS::glm.nb.
source("../_glm_results.R")
source("model.R")

# R's score for theta has an error of 1e-15 a row, which moves theta by that times its variance. With little
# or no overdispersion this nears the stopping rule's 1e-8, and rounding error decides where R stops.
if (deviance(fit_with(quote(glm), formula, family = "quasipoisson")) < 1e-6) {
  list(set_aside = "a perfect fit leaves theta to rounding error")
} else {
  in_null_model <- FALSE
  fit <- tryCatch(
    withCallingHandlers(model(formula), error = function(problem) {
      in_null_model <<- any(grepl('X[, "(Intercept)"', vapply(sys.calls(), function(call) deparse(call)[1], ""), fixed = TRUE))
    }),
    error = function(problem) if (!in_null_model) stop(problem)
  )
  if (in_null_model) list(set_aside = "R fits the model, and then stops in its null model")
  else if (isTRUE(sum(fit$prior.weights) * fit$SE.theta^2 < 1e5)) glm_results()
  else if (is_separated(fit)) list(set_aside = "separated, with an unbounded theta")
  else list(near_poisson = list(coefficients = coef(fit), std_errors = sqrt(diag(vcov(summary(fit))))))
}
