# rms::robcov, and the score residuals on which it rests.
source("covariance.R")

after_fitting({
  dropped <- fit$na.action
  fit$na.action <- NULL
  if (has_offset && fitter != "ols") fit$linear.predictors <- fit$linear.predictors + offset
  scores <- unname(as.matrix(na.omit(residuals(fit, "score"))))
  printout <- if (!has_offset && is.null(weights)) printed_fit(replace(with_covariance(robcov, options), "na.action", list(dropped)))
  if (is.null(weights)) {
    result <- described(with_covariance(robcov, options))
    result$printout <- unless_parted(printout)
    if (has_offset && fitter != "ols") result[1:3] <- lapply(result[1:3], edited, "rms leaves out the offset")
  } else {
    bread <- as.matrix(vcov(fit, intercepts = "all")) / if (fitter == "ols") fit$stats[["Sigma"]]^2 else 1
    sums <- rowsum(scores * on_kept(weights), if (is.null(options$cluster)) kept else on_kept(options$cluster))
    result <- only_from(crossprod(sums %*% bread), "rms leaves the weights out of the scores")
  }
  scores <- head(matrix(scores, nrow(scores)), 10)
  if (fitter == "orm" && fit$non.slopes == 1 && fit$family != "logistic") {
    result$doubtful <- "with two levels, rms takes the logit's scores for every family"
  }
  c(result, list(scores = if (has_offset && fitter != "ols") edited(scores, "rms leaves out the offset") else scores))
})
