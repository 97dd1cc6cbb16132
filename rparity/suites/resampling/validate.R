# rms::validate, seed for seed.
source("resample.R")

after_fitting({
  modern <- packageVersion("rms") >= "8.1"
  if (modern) options$saveraw <- TRUE
  result <- resample(getS3method("validate", "lrm"), options)
  table <- result$table
  # Where a slope is exactly zero, R goes on to fit its rounding errors. The 10th index is g, their spread.
  if (modern && any(c(.predab_raw.$btrain[, 10], .predab_raw.$btest[, 10]) < 1e-10, na.rm = TRUE))
    result <- list(set_aside = "a resample's slope is rounding noise")
  if (modern && !is.null(result$limits)) {
    dxy <- .predab_raw.$btrain[, 1] - 1.25 * .predab_raw.$btest[, 1]
    off_mean <- abs(dxy - mean(dxy, na.rm = TRUE))
    result$limits <- dropped_if(any(off_mean > 0 & off_mean < 1e-14, na.rm = TRUE),
                                "rounding decides on which side R counts a round at the mean", result$limits)
  }
  if (identical(table["Emax", "test"], -Inf))
    result <- list(set_aside = "R scores a fold that has no intercept")
  finished(result)
})
