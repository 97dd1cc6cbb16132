# A calibration curve by graphics::cdplot.
source("model.R")

smooth <- function(bw) {
  if (all(y == y[1])) y else cdplot(x, factor(y), bw = bw, weights = w, plot = FALSE)[["1"]](x)
}
bw <- if (identical(bw, "closest")) {
  optimize(function(bw) distance(smooth(bw)), c(bw.nrd0(x) / 10, diff(range(x)) / 2))$minimum
} else {
  density(x, bw = bw)$bw
}
answers(smooth(bw), bw = bw)
