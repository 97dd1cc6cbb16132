# rms::pentrace.
source("fit.R")

after_fitting({
  options$penalty <- dotted(options$penalty)
  result <- call_with(pentrace, c(options, fit_options))
  table <- result$results.all
  if (is.null(weights) && !has_offset) {
    found <- list(table = numbers(table), penalty = unname(unlist(result$penalty)),
                  coefficients = unname(coef(result$fit)), printout = printed(result))
    if (fitter == "orm" && fit$family != "logistic") found <- lapply(found, edited, "rms refits with the logistic family")
    c(list(columns = names(table)), found)
  } else {
    stopifnot(fitter == "lrm", !is.list(options$penalty))
    criteria <- t(sapply(table$penalty, function(penalty) {
      shrunk <- refit(penalty = penalty)
      b <- slopes(shrunk)
      matrix <- if (penalty) shrunk$penalty.matrix else diag(0, length(b))
      ratio <- -diff(tail(shrunk$deviance, 2)) + drop(b %*% matrix %*% b)
      df <- length(b) - sum(matrix * as.matrix(vcov(shrunk, intercepts = "none")))
      n <- length(kept)
      c(penalty, df, ratio - df * c(2, log(n), 2 + 2 * (df + 1) / (n - df - 1)))
    }))
    list(columns = names(table), table = edited(criteria, "rms refits without the weights and the offset"))
  }
})
