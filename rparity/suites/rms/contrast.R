# rms::contrast.
source("fit.R")

after_fitting(holds_others = TRUE, {
  if (is_scored) fit <- without_scores()
  result <- call_with(contrast, options)
  lapply(list(table = unname(with(result, cbind(Contrast, SE, Lower, Upper, Z))), p_values = unname(c(result$Pvalue)),
       redundant = result$redundant, joint = result$jointstat, printout = dropped_if(
    identical(options$type, "average") && result$nvary > 0, "rms prints a stray column beside an average", printed(result)
  )), if_scored)
})
