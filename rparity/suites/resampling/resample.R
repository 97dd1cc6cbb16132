# The table that rms's validate or calibrate gives for the fit, and the uniform that follows its draws.
# rms resamples without the weights and the offset. So an ordinal fit's rows are repeated by their weights here,
# and the offset is one more column, whose coefficient every refit holds at 1.
is_repeated <- !is.null(weights)
if (is_repeated) {
  counts <- replace(data[[weights]], is.na(data[[weights]]), 0)
  data <- data[rep(seq_along(counts), counts), , drop = FALSE]
  weights <- NULL
}
source("../_rms.R")

# With the slope of its last column held at 1. The statistics are rms's, at those estimates.
fit_with_offset <- function(x, y, penalty.matrix = NULL, ...) {
  last <- NCOL(x)
  if (last == 1) return(lrm.fit(x, y, ...))
  held <- lrm.fit(x[, -last, drop = FALSE], y, offset = x[, last], penalty.matrix = penalty.matrix, ...)
  if (held$fail) held else at_estimates(held, x, y)
}
at_estimates <- function(held, x, y, penalty_paid = 0) {
  held$coefficients <- c(held$coefficients, offset = 1)
  lp <- matxv(x, held$coefficients, kint = 1)
  cuts <- held$coefficients[seq_len(held$non.slopes)]
  stats <- lrm.fit(lp, y, initial = c(cuts - cuts[1], 1), maxit = 1)$stats
  null <- held$deviance[1]
  n <- length(y)
  ratio <- null - tail(held$deviance, 1)
  stats[c("Model L.R.", "R2")] <- c(ratio + penalty_paid, expm1(-ratio / n) / expm1(-null / n))
  replace(held, c("stats", "linear.predictors"), list(stats, lp))
}

resample <- function(resampler, options) {
  frame <- do.call(lrm, c(arguments, method = "model.frame"))
  if (has_offset <- !is.null(offset <- attr(frame, "offset"))) {
    # Unlike lrm.fit, lrm gives the likelihood ratio without the penalty.
    slopes <- tail(fit$coefficients, ncol(fit$x))
    paid <- if (length(fit$penalty.matrix)) drop(slopes %*% fit$penalty.matrix %*% slopes) else 0
    fit$x <- cbind(fit$x, offset)
    fit <- at_estimates(fit, fit$x, fit$y, paid)
    environment(resampler) <- list2env(list(lrm.fit = fit_with_offset), parent = environment(resampler))
  }
  arguments <- c(list(quote(fit), method = method, B = B), options)
  if (!is.null(group)) arguments$group <- data[[group]]
  if (!is.null(cluster)) arguments$cluster <- data[[cluster]]
  set.seed(seed)
  table <- unclass(do.call(resampler, arguments))
  limits <- colnames(table) %in% c("Lower", "Upper")
  list(table = table[, !limits, drop = FALSE], next_uniform = runif(1), whole = table,
       limits = if (any(limits)) table[, limits, drop = FALSE], is_edited = has_offset || is_repeated)
}

# Owns up to a table that is not that of rms as it comes.
finished <- function(result) {
  if (isTRUE(result$is_edited)) result$table <- edited(result$table, "rms resamples without the weights and the offset")
  result[!names(result) %in% c("whole", "is_edited")]
}
