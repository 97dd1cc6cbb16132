# car's Boot of the coefficients and of a function of the fit, and boot's limits for a mean.
source("../_fits.R")

# Boot refits a call where car's own environment is in sight, and refuses a fit that dropped rows.
.carEnv <- car:::.carEnv
data <- data[rownames(model.frame(fit)), ]
fit <- fit_model()
fit$call$data <- data
seeded <- function(value) {
  set.seed(seed)
  value
}
after_fitting({
  made <- seeded(car::Boot(fit, R = R, method = method))
  of_mean <- seeded(boot::boot(fitted(fit), function(y, i) mean(y[i]^2), R,
                               strata = if (is.null(strata)) rep(1, nrow(data)) else factor(data[[strata]])))
  colnames(of_mean$t) <- "mean"
  types <- c(bca = "bca", perc = "perc", basic = "basic", norm = "norm")
  limits <- function(made) lapply(types, function(type) unname(unclass(confint(made, level = level, type = type))[, ]))
  list(
    summary = as.matrix(as.data.frame(summary(made))), limits = limits(made), of_data = limits(of_mean),
    of_fit = c(seeded(car::Boot(fit, function(m) sum(residuals(m, "pearson")^2), R = 10, method = method))$t),
    doubtful = if (any(abs(t(made$t) - made$t0) > 1e3 * sqrt(diag(vcov(fit))) | abs(t(made$t) - made$t0) > 10 &
                       model != "lm", na.rm = TRUE)) "some resample is separated"
  )
})
