# The table that rms's validate or calibrate gives for the fit, and the uniform that follows its draws.
source("../_rms.R")

resample <- function(resampler, options) {
  arguments <- c(list(quote(fit), method = method, B = B), options)
  if (!is.null(group)) arguments$group <- data[[group]]
  if (!is.null(cluster)) arguments$cluster <- data[[cluster]]
  set.seed(seed)
  table <- unclass(do.call(resampler, arguments))
  limits <- colnames(table) %in% c("Lower", "Upper")
  list(table = table[, !limits, drop = FALSE], next_uniform = runif(1), whole = table,
       limits = if (any(limits)) table[, limits, drop = FALSE])
}

after_fitting_plainly <- function(results) after_fitting(
  if (!is.null(weights) || grepl("offset(", formula, fixed = TRUE)) {
    list(set_aside = "rms resamples without the weights and the offset")
  } else results
)
