# The measures of a binary prediction, from plain calls of pROC, glm, confint and lowess.
source("rows.R")

stopifnot(length(unique(y)) == 2)
inside <- p > 0 & p < 1
x <- qlogis(p[inside])
line <- list(glm(y[inside] ~ 1 + offset(x), binomial), glm(y[inside] ~ x, binomial))
has_slope <- min(x[y[inside] == 1]) < max(x[y[inside] == 0]) && min(x[y[inside] == 0]) < max(x[y[inside] == 1])
last <- function(fit) c(tail(coef(fit), 1), tail(matrix(suppressMessages(confint(fit, level = level)), ncol = 2), 1))
grid <- seq(min(p), max(p), length.out = 100)
measures <- function(i) {
  smooth <- lowess(p[i], y[i], iter = 0)
  gap <- abs(smooth$y - smooth$x)
  brier <- mean((p[i] - y[i])^2)
  curve <- if (var(p[i]) > 0) approx(smooth, xout = grid, ties = mean)$y else ifelse(grid == p[i[1]], mean(y[i]), NA)
  c(brier, 1 - brier / (mean(y[i]) * (1 - mean(y[i]))), mean(gap), quantile(gap, c(0.5, 0.9, 1)), curve)
}
set.seed(seed)
resampled <- replicate(B, measures(sample(length(y), replace = TRUE)))
limits <- apply(resampled, 1, function(values) quantile(values[is.finite(values)], (1 + c(-1, 1) * level) / 2))
found <- unname(cbind(measures(seq_along(y)), t(limits)))
area <- pROC::roc(y, p, direction = "<", quiet = TRUE)
list(
  c = c(area$auc, as.numeric(pROC::ci.auc(area, conf.level = level))[-2]),
  intercept = unname(last(line[[1]])),
  slope = if (has_slope) unname(last(line[[2]])) else rep(NaN, 3),
  o_e = sum(y) / sum(p) * exp(c(0, -1, 1) * qnorm((1 + level) / 2) * sqrt((1 - mean(y)) / sum(y))),
  brier = found[1:2, ], gaps = found[3:6, ], curve = pmin(pmax(found[-(1:6), ], 0), 1),
  doubtful = if (abs(coef(line[[1]])) > 1e3) "glm's steps ran away from the intercept"
)
