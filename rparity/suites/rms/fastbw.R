# rms::fastbw. It numbers the forced columns, where the inputs name the terms.
source("fit.R")

after_fitting({
  if (!is.null(options$force)) options$force <- unlist(fit$assign[match(options$force, fit$Design$name)]) - num.intercepts(fit)
  result <- call_with(fastbw, options)
  table <- if (length(result$factors.deleted)) result$result
  # Under weights or a robust covariance, rms's R2 mixes sums of squares that do not belong together.
  is_plain <- is.null(weights) && is.null(covariance) && !has_offset
  list(kept = c("", result$names.kept), deleted = rownames(table), table = if (length(table)) unname(table[, c(1, 2, 4, 5, 7), drop = FALSE]),
       p_values = if (length(table)) unname(table[, c(3, 6), drop = FALSE]),
       r_squared = if (fitter == "ols" && length(table)) dropped_if(!is_plain, "rms's R2 assumes plain least squares", unname(table[, 8])),
       coefficients = unname(c(as.matrix(result$coefficients))), std_errors = unname(sqrt(diag(as.matrix(result$var)))),
       printout = if ((fitter != "ols" || is_plain) && length(result$names.kept)) dropped_if(
         length(table) && any(as.matrix(result$coefficients)^2 > 45 * diag(as.matrix(result$var))),
         "R prints a p-value below 1e-11 as the rounding error of 1 - pchisq", printed(result)
       ))
})
