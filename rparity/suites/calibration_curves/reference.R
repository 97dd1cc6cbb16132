# A calibration curve by stats::loess. The closest span is found by fitting every number of neighbours.
source("model.R")
source("../_spans.R")

smooth <- function(span) {
  empty <- FALSE
  fit <- withCallingHandlers(
    loess(y ~ x, weights = w, span = span, degree = 1, statistics = "none"),
    warning = function(condition) {
      empty <<- empty || grepl("zero-width|on boundary", conditionMessage(condition))
      invokeRestart("muffleWarning")
    })
  if (empty) NA else unname(fitted(fit))
}
n <- length(x)
if (identical(span, "closest")) {
  spans <- pmin(1, pmax(0.1, (n:max(1, floor(0.1 * n + 1e-5)) + 0.5) / n))
  distances <- vapply(spans, function(span) distance(smooth(span)), 0)
  span <- c(spans[which(distances <= min(distances, na.rm = TRUE) * (1 + 1e-10))], 1)[1]
} else if (is.character(span)) {
  span <- best_span(x, y, span, w)
}
smoothed <- smooth(span)
stopifnot(!anyNA(smoothed))
answers(smoothed, span = span)
