used <- seq_along(y)
X <- fit$x[rows, , drop = FALSE]
refit <- function(i) {
  b <- coef(lrm.fit(X[i, , drop = FALSE], y[i], penalty.matrix = fit$penalty.matrix))
  stopifnot(length(b) == length(coef(fit)))
  above <- cbind(1, plogis(outer(drop(X %*% tail(b, ncol(X))), head(b, -ncol(X)), "+")), 0)
  -t(diff(t(above)))
}
