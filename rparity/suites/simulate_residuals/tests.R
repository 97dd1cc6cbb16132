# DHARMa's tests of simulated residuals, after any regrouping. `own` holds results that need the model.
source("../_marks.R")

library(DHARMa)
# DHARMa discards a uniform if the process has never drawn one.
set.seed(1)

tests_of <- function(sim, own = NULL, fit = NULL) {
  if (!is.null(group) || !is.null(sel)) {
    sim <- recalculateResiduals(sim, group, match.fun(aggregate_by), sel, seed, method)
  }
  # DHARMa forgets these after regrouping, or for given simulations, and its outlier test needs both.
  completed <- !identical(as.numeric(sim$nObs), as.numeric(length(sim$scaledResiduals))) ||
    is.null(sim$method) && method != "PIT"
  sim$nObs <- length(sim$scaledResiduals)
  if (is.null(sim$method)) sim$method <- method
  pair <- function(test) unname(c(test$statistic, test$p.value))
  result <- c(own, list(residuals = sim$scaledResiduals,
                        uniformity = pair(testUniformity(sim, alternative, plot = FALSE))))
  if (is.nan(result$uniformity[2]) && result$uniformity[1] < 1e-15) result$uniformity <- edited(
    replace(result$uniformity, 2, 1), plain = result$uniformity,
    "at a distance of zero R's one-sided formula gives NaN, though every sample is that far or further"
  )
  # After a failed refit, R's other tests give NA or stop.
  if (anyNA(sim$refittedResiduals)) return(result)
  set.seed(seed)
  outliers <- suppressMessages(testOutliers(sim, alternative, margin, outlier_type, n_boot, plot = FALSE))
  result$outliers <- c(pair(outliers), unname(outliers$conf.int))
  if (completed) result$outliers <- edited(
    result$outliers, "DHARMa is told the number of groups and the method, which it forgets"
  )
  dispersion <- testDispersion(sim, alternative, plot = FALSE)
  result$dispersion <- unname(dispersion$statistic)
  result$dispersion_p <- dispersion$p.value
  if (sim$refit) {
    gaps <- colSums(sim$refittedPearsonResiduals^2) / sum(residuals(fit, "pearson")^2) - 1
  } else {
    result$zero_inflation <- pair(testZeroInflation(sim, alternative = alternative, plot = FALSE))
    spread <- function(x) var(x - sim$fittedPredictedResponse)
    gaps <- apply(sim$simulatedResponse, 2, spread) / spread(sim$observedResponse) - 1
  }
  tied <- abs(gaps) < 1e-13
  if (any(tied, na.rm = TRUE)) result$dispersion_p <- edited(
    DHARMa:::getP(ifelse(tied, 0, gaps), 0, alternative), plain = result$dispersion_p,
    "R's rounding decides on which side a simulation that ties with the data counts"
  )
  for (name in c("dispersion", "dispersion_p")) result[[name]] <- dropped_if(
    !sim$refit && sd(sim$simulatedResponse) == 0, "R divides by the simulations' variance, which is zero",
    result[[name]]
  )
  result
}

unless_constant <- function(results) tryCatch(marked(results), error = function(e) {
  if (!grepl("two non-NA values to interpolate", conditionMessage(e))) stop(e)
  list(set_aside = "R cannot interpolate a row whose simulations are all equal")
})
