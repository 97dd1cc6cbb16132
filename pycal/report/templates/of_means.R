measures <- function(i, q = p) {
  average <- function(values) weighted.mean(values[i], w[i])
  squares <- average((y - q)^2)
  c(mean_error = average(y - q), slope = coef(lm(y[i] ~ q[i], weights = w[i]))[[2]],
    rmse = sqrt(squares), mae = average(abs(y - q)), r2 = 1 - squares / average((y - average(y))^2))
}
summary_of <- function(i) with_limits(measures, i[w[i] > 0])
