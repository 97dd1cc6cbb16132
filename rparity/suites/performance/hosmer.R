# The Hosmer-Lemeshow test, with groups cut at quantiles.
source("rows.R")

group <- droplevels(cut(p, unique(quantile(p, seq(0, 1, 1 / g))), include.lowest = TRUE, dig.lab = 17))
stopifnot(length(unique(y)) == 2, nlevels(group) > 2, g <= length(y))
observed <- unname(rowsum(cbind(y, 1 - y), group))
expected <- unname(rowsum(cbind(p, 1 - p), group))
statistic <- sum(((observed - expected)^2 / expected)[observed != expected])
df <- nlevels(group) - 2
list(
  observed = observed[, 1], expected = expected[, 1], statistic = statistic, df = df,
  p_value = pchisq(statistic, df, lower.tail = FALSE)
)
