used <- seq_along(y)
e <- data.frame(level = ordered(y), unname(model.matrix(fit)[rows, names(coef(fit)), drop = FALSE]))
refit <- function(i) {
  stopifnot(table(e$level[i]) > 0)
  predict(MASS::polr(level ~ ., e[i, ], method = fit$method, control = list(reltol = 1e-15, maxit = 1000)), e, "probs")
}
