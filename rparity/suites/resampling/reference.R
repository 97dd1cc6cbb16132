# rms::calibrate, seed for seed.
source("resample.R")

after_fitting({
  result <- resample(getS3method("calibrate", "default"), options)
  table <- result$whole
  known <- !is.na(table[, "calibrated.corrected"])
  if (length(unique(table[known, "predy"])) > 1) {
    pdf(NULL)
    errors <- plot(structure(table, class = "calibrate.default"), riskdist = FALSE)
    dev.off()
    result$errors <- c(mean(abs(errors), na.rm = TRUE), mean(errors^2, na.rm = TRUE),
                       quantile(abs(errors), 0.9, na.rm = TRUE, names = FALSE))
    result$errors <- dropped_if(isTRUE(result$errors[1] < 1e-7), "the errors cancel to under half their digits", result$errors)
  }
  if (is.null(options$predy) && anyNA(table[, "calibrated.orig"]))
    result <- list(set_aside = "R's grid ends a rounding error beyond its predictions")
  finished(result)
})
