# The score test of parallel slopes: one step of VGAM's Fisher scoring for the larger model, from the smaller.
library(VGAM)
if (is.null(weights)) weights <- rep(1, nrow(data))
data$.w <- weights
data <- data[weights > 0, ]
frame <- model.frame(as.formula(formula), data, weights = .w)
x <- model.matrix(terms(frame), frame)[, -1, drop = FALSE]
y <- ordered(model.response(frame))
w <- model.weights(frame)
small <- vglm(y ~ x, cumulative(paste0(link, "link"), parallel = TRUE), weights = w, epsilon = 1e-14, maxit = 200, criterion = "coefficients")
cuts <- nlevels(y) - 1
eta <- predict(small)
density <- if (link == "logit") dlogis(eta) else dnorm(eta)
statistic <- function(freed) {
  # The step is a weighted regression of Pearson residuals on the derivatives of each level's probability.
  design <- lapply(seq_len(cuts), function(cut) {
    own <- diag(cuts)[rep(cut, nrow(x)), ]
    density[, cut] * cbind(own, x[, -freed], do.call(cbind, lapply(freed, function(j) own * x[, j])))
  })
  edges <- c(list(0), design, list(0))
  derivatives <- do.call(rbind, lapply(seq_len(cuts + 1), function(level) edges[[level + 1]] - edges[[level]]))
  p <- c(fitted(small))
  step <- lm.wfit(derivatives, c(diag(cuts + 1)[as.integer(y), ]) - p, w / p, tol = 1e-10)
  c(sum(w / p * step$fitted.values^2), step$rank - cuts - ncol(x))
}
if (!(min(fitted(small)) > 0)) list(set_aside = "the fit is separated, so some probability is zero") else {
  tests <- rbind(statistic(seq_len(ncol(x))), t(sapply(seq_len(ncol(x)), statistic)))
  list(
    statistic = tests[, 1], df = tests[, 2], p_value = pchisq(tests[, 1], tests[, 2], lower.tail = FALSE),
    doubtful = if (min(fitted(small)) < 1e-7) "the fit is nearly separated"
  )
}
