used <- which(w > 0)
X <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
o <- drop(fit$linear.predictors - X %*% na.omit(coef(fit)))
refit <- function(i) {
  b <- coef(FITTER)
  family(fit)$linkinv(drop(X %*% replace(b, is.na(b), 0)) + o)
}
