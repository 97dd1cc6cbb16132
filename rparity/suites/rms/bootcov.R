# rms::bootcov, seed for seed.
source("covariance.R")

after_fitting(if (!is.null(options$group) && any(table(on_kept(options$group)) == 1) && is.null(options$cluster)) {
  list(set_aside = "for a group of one row, R samples from all the rows before it")
} else if (is.null(weights) && !has_offset && (fitter != "ols" || is.null(penalty))) {
  if (from_stream) set.seed(options$seed)
  capture.output(restated <- with_covariance(bootcov, options[!(from_stream & names(options) == "seed")]))
  if (fitter != "ols" && max(abs(sweep(restated$boot.Coef[, colnames(fit$x), drop = FALSE], 2, apply(fit$x, 2, sd), "*"))) > 30) {
    list(set_aside = "a resample is separated so far that its steps are rounding noise")
  } else {
    c(described(restated), list(replicates = unname(restated$boot.Coef)))
  }
} else {
  # The same resamples, fitted with everything that the model has.
  stopifnot(setequal(names(options), c("B", "seed")), !from_stream, fitter != "orm")
  set.seed(options$seed)
  w <- if (is.null(weights)) rep(1, length(kept)) else on_kept(weights)
  replicates <- unname(t(replicate(options$B, {
    rows <- sample(length(kept), replace = TRUE)
    x <- fit$x[rows, , drop = FALSE]
    y <- fit$y[rows]
    coef(if (fitter == "lrm") lrm.fit(x, y, offset[rows], weights = w[rows], penalty.matrix = fit$penalty.matrix)
         else if (is.null(penalty)) lm.wfit(cbind(1, x), y, w[rows], offset[rows])
         else lm.pfit(x, y, offset[rows], fit$penalty.matrix))
  })))
  reason <- "rms refits without the weights and the offset, and fails to refit a penalised ols"
  c(only_from(cov(replicates), reason), list(replicates = edited(replicates, reason)))
})
