LINE
measures <- function(i) {
  brier <- mean((p[i] - y[i])^2)
  gap <- with(lowess(p[i], y[i], iter = 0), abs(y - x))
  c(Brier = brier, scaled = 1 - brier / (mean(y[i]) * (1 - mean(y[i]))), ICI = mean(gap), E90 = quantile(gap, 0.9))
}
summary_of <- function(i) {
  rbind(
    C = pROC::ci.auc(y[i], p[i], direction = "<", quiet = TRUE)[c(2, 1, 3)],
    intercept_and_slope(y[i], p[i]),
    "O/E" = sum(y[i]) / sum(p[i]) * exp(c(0, -1, 1) * qnorm(0.975) * sqrt((1 - mean(y[i])) / sum(y[i]))),
    with_limits(measures, i)
  )
}
