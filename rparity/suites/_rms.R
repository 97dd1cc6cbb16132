# Fits the inputs' model with rms::lrm. after_fitting gives its argument unless that fit is no reference.
source("_marks.R")

library(rms)
options(contrasts = c("contr.treatment", "contr.treatment"), showprogress = FALSE)
arguments <- list(as.formula(formula), data = data, x = TRUE, y = TRUE)
if (!is.null(weights)) arguments$weights <- data[[weights]]
if (!is.null(subset)) arguments$subset <- data[[subset]]
if (is.list(penalty)) names(penalty) <- chartr("_", ".", names(penalty))
arguments$penalty <- penalty
fit <- do.call(lrm, c(arguments, fit_options))
least_chance <- function(fit) {
  chances <- predict(fit, type = "fitted.ind")
  min(na.omit(chances)[cbind(seq_along(fit$y), as.integer(factor(fit$y)))])
}
weighed <- function() replace(arguments, "subset", list(arguments$weights > 0))
after_fitting <- function(results) if (fit$fail && any(arguments$weights == 0) &&
                                       !do.call(lrm, weighed())$fail) {
  list(set_aside = "R takes the log of zero for a row of weight zero")
} else if (fit$fail) {
  part <- function(method) do.call(lrm, c(arguments, method = method))
  x <- part("model.matrix")
  y <- part("model.frame")[[1]]
  spreads <- apply(x, 2, sd)
  stopifnot(length(unique(y)) > 2, spreads > 0, any(abs(log10(spreads)) > 4), !lrm.fit(scale(x), y)$fail)
  list(set_aside = "R's sparse solver fails on the columns' scales")
} else if (fit$non.slopes > 1 && any(fit$weights == 0) && length(fit$penalty.matrix) &&
           least_chance(fit) < 1e-7) {
  list(set_aside = "R subtracts two probabilities near 1 for a row of weight zero")
} else {
  marked(results)
}
