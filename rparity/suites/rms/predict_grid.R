# rms::Predict.
source("fit.R")

after_fitting(holds_others = TRUE, {
  if (is_scored) fit <- without_scores()
  result <- call_with(Predict, options)
  outputs <- names(result) %in% c("yhat", "lower", "upper")
  predictions <- numbers(result[outputs])
  printout <- dropped_if(isTRUE(options$adj.zero), "rms lists the typical values, though it used zeros", printed(result))
  if (is_scored) {
    predictions <- if_scored(predictions)
    printout <- NULL
  }
  # A category of numbers comes back as a factor or as numbers, by whether it varies.
  of_numbers <- names(Filter(function(column) !is.numeric(column) && all.is.numeric(as.character(column)), as.list(result)))
  for (name in of_numbers) result[[name]] <- as.numeric(as.character(result[[name]]))
  if (has_offset) {
    stopifnot(is.null(options$fun))
    predictions <- edited(predictions + options$offset$o * !isTRUE(options$ref.zero), "rms leaves out the offset")
    printout <- result$o <- NULL
  }
  if (identical(covariance$kind, "bootcov") && isTRUE(options$ref.zero)) {
    boot <- with_covariance("bootcov", covariance[-1])
    x <- sweep(predict(fit, as.data.frame(result), type = "x"), 2, predict(fit, type = "adjto"))
    limits <- t(apply(x %*% t(boot$boot.Coef[, names(slopes(fit))]), 1, quantile, c(0.025, 0.975), names = FALSE))
    predictions <- edited(unname(cbind(predictions[, 1], limits)), "rms does not centre the bootstrap limits")
    printout <- NULL
  }
  settings <- result[!names(result) %in% c("yhat", "lower", "upper")]
  is_number <- vapply(settings, is.numeric, NA)
  list(columns = names(result), predictions = predictions, printout = printout,
       numbers = unlist(settings[is_number], use.names = FALSE),
       levels = unlist(lapply(settings[!is_number], as.character), use.names = FALSE))
})
