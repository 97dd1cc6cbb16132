# Esarey and Pierce's heat map statistic, over R's loess and rbinom.
source("../_spans.R")

if (!is.null(formula)) {
  fit <- glm(as.formula(formula), binomial, data)
  y <- unname(fit$y)
  p <- unname(fitted(fit))
}
n <- length(y)
stopifnot(y %in% 0:1, length(unique(p)) >= 3)
if (is.character(span)) span <- best_span(p, y, span)
at <- c(p, seq(min(p), max(p), length.out = 501)[seq(1, 501, by = 25)])
curve_of <- function(outcomes) {
  fit <- suppressWarnings(loess(outcomes ~ p, degree = 1, span = span, statistics = "none"))
  pmin(pmax(unname(predict(fit, at)), 0), 1)
}
smoothed <- curve_of(y)
set.seed(seed)
gaps <- replicate(reps, curve_of(rbinom(n, 1, p)) - smoothed)
p_values <- (reps - abs(rowSums(gaps > 1e-10) - rowSums(gaps < -1e-10))) / (2 * reps)
rows <- seq_len(n)
# On an even grid of predictions, a slope can rest on a point that only rounding puts inside the radius.
on_edge <- function(centre) {
  reach <- abs(p - centre) / sort(abs(p - centre))[min(n, floor(n * span + 1e-5))]
  isTRUE(span <= 1 && any(reach > 0 & reach < 1) && all(reach == 0 | reach > 1 - 1e-9))
}
tree <- suppressWarnings(loess(y ~ p, degree = 1, span = span, statistics = "none"))$kd
if (any(vapply(tree$xi[tree$a > 0], on_edge, NA))) list(set_aside = "R's slope is rounding noise") else
  list(span = span, statistic = mean(p_values[rows] <= 0.1), smoothed = smoothed[rows],
       p_values = p_values[rows], curve = smoothed[-rows], curve_p_values = p_values[-rows])
