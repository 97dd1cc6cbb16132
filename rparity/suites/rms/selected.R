# rms's validate and calibrate, seed for seed, for ols and with backward selection.
source("fit.R")

after_fitting({
  if (!is.null(options$force)) options$force <- unlist(fit$assign[match(options$force, fit$Design$name)]) - num.intercepts(fit)
  if (!is.null(options$group)) options$group <- on_kept(options$group)
  set.seed(seed)
  doubtful <- NULL
  run <- get(resampler)
  if (resampler == "validate" && fitter == "lrm") {
    run <- getS3method("validate", "lrm")
    environment(run) <- list2env(parent = environment(run), list(lrm.fit = function(...) {
      found <- lrm.fit(...)
      near <- diff(sort(found$linear.predictors))
      if (any(near > 0 & near < 1e-12)) doubtful <<- "rounding parts identical rows"
      found
    }))
  }
  capture.output(result <- do.call(run, c(list(quote(fit)), options)))
  table <- unclass(result)
  limits <- colnames(table) %in% c("Lower", "Upper")
  retained <- attr(result, "kept")
  if (resampler == "calibrate" && !isTRUE(options$bw) && anyNA(table[, "calibrated.orig"])) {
    list(set_aside = "R's grid ends a rounding error beyond its predictions")
  } else {
    list(table = table[, !limits], limits = table[, limits], retained = if (length(retained)) unname(retained + 0), next_uniform = runif(1),
         doubtful = doubtful,
         printout = if (resampler == "validate") gsub("NaN", " NA", printed(result)))  # pandas has one missing value
  }
})
