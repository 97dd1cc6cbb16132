# Without a formula, the data hold outcomes y and predictions p. A model's predictions that differ by
# rounding alone are made equal, so that row order cannot decide on ties.

w <- if (is.null(weights)) rep(1, nrow(data)) else data[[weights]]
if (is.null(formula)) {
  y <- data$y
  p <- data$p
  x <- if (scale == "link") qlogis(p) else p
} else {
  fit <- suppressWarnings(do.call(glm, list(as.formula(formula), binomial(link), data, w)))
  eta <- predict(fit, se.fit = TRUE)
  y <- unname(fit$y)
  p <- unname(fitted(fit))
  w <- unname(fit$prior.weights)
  x <- if (scale == "link") unname(eta$fit) else p
  ordered <- order(x)
  runs <- cumsum(abs(diff(c(Inf, eta$fit[ordered]))) > 1e-14 * max(abs(eta$fit)))
  x[ordered] <- x[ordered][match(runs, runs)]
}
distance <- function(smoothed) sum(w * (smoothed - p)^2)
answers <- function(smoothed, ...) {
  curve <- list(..., smoothed = pmin(pmax(smoothed, 0), 1), objective = distance(smoothed))
  if (all(abs(y - p) < 1e-5)) return(list(set_aside = "complete separation leaves only rounding noise"))
  if (is.null(formula)) return(curve)
  band <- function(side) unname(family(fit)$linkinv(eta$fit + side * qnorm((1 + level) / 2) * eta$se.fit))
  c(curve, list(lower = band(-1), upper = band(1)))
}
