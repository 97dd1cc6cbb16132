# rms's summary of a fit.
source("fit.R")

after_fitting(holds_others = TRUE, {
  if (is_scored) fit <- without_scores()
  result <- call_with(summary, options)
  list(rows = rownames(result), columns = colnames(result), table = if_scored(numbers(unclass(result))),
       printout = if_scored(printed(result)))
})
