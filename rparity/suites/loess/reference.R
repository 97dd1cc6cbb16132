# stats::loess and its predictions.
source("../_marks.R")
source("../_options.R")

kinds <- c("span too small", "zero-width", "all data on boundary", "pseudoinverse", "k-d tree limited")
if (!is.null(options$na_action)) options$na_action <- paste0("na.", options$na_action)
fit_loess <- function() {
  call_with(loess, as.formula(formula), data, weights = if (!is.null(weights)) data[[weights]])
}
is_exact <- function(passes) {
  given <- options
  on.exit(options <<- given)
  options$iterations <<- passes
  misses <- tryCatch(abs(suppressWarnings(fit_loess())$residuals), error = function(e) 0)
  median(misses) <= 1e-10 * max(abs(fit$y))
}
warned <- character()
fit <- withCallingHandlers(
  fit_loess(),
  warning = function(w) { warned <<- c(warned, conditionMessage(w)); invokeRestart("muffleWarning") })
raised <- vapply(kinds, function(kind) any(startsWith(warned, kind)), NA)

predictors <- ncol(fit$x)
neighbours <- floor(fit$n * fit$pars$span + 1e-5)
terms <- choose(predictors + fit$pars$degree, predictors) - sum(fit$pars$drop.square)
# Tied points at a vertex, and beside them only points a rounding error inside the radius.
hangs_on_a_hair <- function(vertex) {
  distances <- sort(abs(fit$x[, 1] - vertex))
  inside <- distances[distances > 0 & distances < distances[min(neighbours, fit$n)]]
  length(inside) > 0 && inside[1] > distances[min(neighbours, fit$n)] * (1 - 1e-9)
}
has_slopes <- predictors == 1 && fit$pars$degree > 0 && fit$pars$span <= 1 && fit$pars$surface != "direct"
if (has_slopes && any(vapply(fit$kd$xi[fit$kd$a > 0], hangs_on_a_hair, NA))) {
  list(set_aside = "R loses a slope to rounding")
} else if (neighbours > 1 && min(neighbours, fit$n) < terms - 1) {
  list(set_aside = "R reads past the end of an array")
} else if (fit$pars$iterations > 1 && any(vapply(seq_len(fit$pars$iterations), is_exact, NA))) {
  list(set_aside = "R's robustness weights come from rounding noise")
} else {
  defined <- !anyNA(fit$kd$vval)
  values <- if (defined) unname(suppressWarnings(predict(fit, newdata)))
  scaled <- !isTRUE(min(abs(fit$trace.hat - c(fit$n, terms))) < 1e-9)
  errors <- if (defined && scaled && se) suppressWarnings(predict(fit, newdata, se = TRUE))
  if_scaled <- function(value) dropped_if(
    !scaled, "at the trace of an interpolation or of one polynomial, R's deltas are made of rounding errors",
    value
  )
  marked(c(
    list(fitted = unname(fitted(fit)), robust = if (fit$pars$family == "symmetric") fit$robust,
         trace_hat = fit$trace.hat, warnings = paste(kinds[raised], collapse = ", "), predicted = values),
    if (defined && se) lapply(
      list(predicted_with_se = unname(errors$fit), se_fit = unname(errors$se.fit), df = errors$df), if_scaled
    ),
    lapply(list(one_delta = fit$one.delta, two_delta = fit$two.delta, enp = fit$enp, s = fit$s), if_scaled)
  ))
}
