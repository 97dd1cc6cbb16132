# rms::nomogram.
source("fit.R")

after_fitting(holds_others = TRUE, {
  result <- call_with(nomogram, options)
  axes <- result[seq_len(match("total.points", names(result)) - 1)]
  joined <- function(part) unlist(lapply(axes, `[[`, part), use.names = FALSE)
  last <- if (!is.null(options$fun)) result[[length(result)]]
  list(axes = names(axes), effects = joined("Xbeta"), points = joined("points"), total_points = result$total.points$x,
       lp = unname(cbind(result$lp$x.real, result$lp$x)), fun = if (length(last$x)) unname(cbind(last$x.real, last$x)),
       printout = dropped_if(any(abs(joined("points") %% 1 - 0.5) < 1e-9), "rounding decides a half point", printed(result)))
})
