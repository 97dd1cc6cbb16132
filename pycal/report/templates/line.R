intercept_and_slope <- function(y, p) {
  y <- y[p > 0 & p < 1]; x <- qlogis(p[p > 0 & p < 1])
  last <- function(formula, start) {
    f <- glm(formula, binomial)
    if (!f$converged || abs(mean(y - fitted(f))) >= 1e-6) f <- glm(formula, binomial, start = start)
    c(tail(coef(f), 1), tail(matrix(suppressMessages(confint(f)), ncol = 2), 1))
  }
  overlap <- min(x[y == 1]) < max(x[y == 0]) && min(x[y == 0]) < max(x[y == 1])
  rbind(intercept = last(y ~ 1 + offset(x), -quantile(x, 1 - mean(y))),
        slope = if (overlap) last(y ~ x, c(qlogis(mean(y)), 0)) else NA)
}
