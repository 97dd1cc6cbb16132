# MASS::polr with its optimiser and its differences tightened.
source("plain.R")

library(MASS)
model <- list(as.formula(formula), data, weights = if (!is.null(weights)) data[[weights]], method = method)
control <- list(reltol = 1e-16, maxit = 10000, ndeps = rep(1e-5, do.call(polr, model)$edf))
fit <- do.call(polr, c(model, list(Hess = TRUE, control = control)))
with_plain(estimates_of(fit), estimates_of(plain_polr(weights = model$weights)))
