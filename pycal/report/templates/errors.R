rounded <- signif(p[w > 0], 10)
ends <- unique(quantile(rounded, seq(0, 1, 1 / GROUPS)))
groups <- split(which(w > 0), findInterval(rounded, head(ends, -1)[-1], left.open = TRUE))
t(sapply(groups, function(i) c(
  length(i), weighted.mean(p[i], w[i]), weighted.mean(y[i], w[i]), sqrt(weighted.mean((y[i] - p[i])^2, w[i]))
)))
