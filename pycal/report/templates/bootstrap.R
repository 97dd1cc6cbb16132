COLUMNS
o <- drop(fit$linear.predictors - X %*% na.omit(coef(fit)))[ROWS]
X <- X[ROWS, , drop = FALSE]
indexes <- function(p, y) {
  p <- pmin(pmax(p, .Machine$double.eps), 1 - .Machine$double.eps)
  slope <- rms::lrm.fit(qlogis(p), y)$coefficients[[2]]
  c(Hmisc::somers2(p, y)[["C"]], slope, mean((p - y)^2))
}
set.seed(SEED)
rounds <- replicate(ROUNDS, {
  i <- sample(length(y), replace = TRUE)
  f <- try(REFIT)
  if (inherits(f, "try-error") || !(FINE)) return(rep(NA, 3))
  q <- INVERSE(drop(X %*% replace(f$coefficients, is.na(f$coefficients), 0)) + o)
  c(Hmisc::somers2(q[i], y[i])[["C"]], 1, mean((q[i] - y[i])^2)) - indexes(q, y)
})
c(Hmisc::somers2(p, y)[["C"]], 1, mean((p - y)^2)) - rowMeans(rounds, na.rm = TRUE)
