# car's poTest. With one covariance block transposed, the same parts give Brant's own statistic.
if (is.null(weights)) weights <- rep(1, nrow(data))
data$.w <- weights
data$y <- ordered(data$y)
found <- car::poTest(MASS::polr(as.formula(formula), data, weights = .w))
cut <- (seq_len(nrow(found$vcov)) - 1) %/% nrow(found$b)
covariance <- ifelse(outer(cut, cut, ">"), t(found$vcov), found$vcov)
gaps <- found$D %*% c(found$b[, -1])
list(
  statistic = c(found$chisq, found$chisq.p), df = c(found$df, found$df.p), slopes = found$b[, -1, drop = FALSE],
  symmetric = c(t(gaps) %*% solve(found$D %*% covariance %*% t(found$D), gaps)),
  doubtful = if (max(diag(found$vcov)) > 1e3) "the rows are separated at some cut"
)
