# dfbeta, dfbetas and dffits, and the points, curves and labels that plot(fit) sends to the device.
source("../_fits.R")

drawn <- function(which) {
  pdf(NULL)
  on.exit(dev.off())
  dev.control("enable")
  plot(fit, which = which)
  calls <- lapply(recordPlot()[[1]], function(entry) as.list(entry[[2]]))
  named <- function(name) Filter(function(call) identical(call[[1]]$name, name), calls)
  list(xy = lapply(named("C_plotXY"), function(call) cbind(call[[2]]$x, call[[2]]$y)), text = named("C_text"))
}
sparse <- function(xy) unname(xy[seq(1, nrow(xy), stride), , drop = FALSE])

after_fitting({
  exact <- any(hatvalues(fit) > 1 - 1e-10)
  panels <- lapply(1:5, drawn)
  points <- function(number) if (!exact) sparse(panels[[number]]$xy[[1]])
  curve <- function(number) if (!exact) sparse(tail(panels[[number]]$xy, 1)[[1]])
  labelled <- panels[[4]]$text[[1]][[2]]$x
  cooks <- sort(cooks.distance(fit), decreasing = TRUE)
  list(
    labels = colnames(dfbetas(fit)), dfbeta = sparse(dfbeta(fit)), dfbetas = sparse(dfbetas(fit)),
    dffits = if (!exact) thin(dffits(fit)), residuals = points(1), residuals_curve = curve(1),
    quantiles = if (!exact) sparse(apply(panels[[2]]$xy[[1]], 2, sort)), spread = points(3), spread_curve = curve(3), cook = points(4),
    leverage = if (diff(range(hatvalues(fit))) > 1e-9) points(5),
    extremes = if (!exact && min(-diff(head(cooks, 4))) > 1e-9) labelled,
    doubtful = if (anyDuplicated(signif(fitted(fit), 10))) "rounding decides which rows tie in a lowess curve"
  )
})
