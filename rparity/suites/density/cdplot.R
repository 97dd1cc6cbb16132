# graphics::cdplot. Its curves are a ratio of two Fourier transforms, each with noise of about 1e-16 of the
# peak, so they are compared where the density on both neighbouring grid points is far above that.
source("../_marks.R")
source("../_options.R")

undefined <- function(e) {
  message <- conditionMessage(e)
  weightless <- !is.null(options$weights) && all(is.finite(options$weights)) && grepl("be finite", message)
  if (!weightless && !grepl("two non-NA values", message)) stop(e)
}
curves <- tryCatch(suppressWarnings(call_with(cdplot, x, y, plot = FALSE)), error = undefined)
options$ylevels <- NULL
if (!is.null(options$weights)) options$weights <- options$weights / sum(options$weights)
overall <- suppressWarnings(call_with(density, x))
solid <- approx(overall$x, overall$y > 1e-6 * max(overall$y), at, rule = 2)$y == 1
solid_values <- function() {
  unlist(lapply(curves, function(curve) ifelse(solid, curve(at), NA)), use.names = FALSE)
}
if (is.null(curves)) list(set_aside = "R divides 0 by 0 on the whole grid") else marked(list(
  levels = as.list(names(curves)), bw = unname(overall$bw),
  cumulative = if (all(solid)) solid_values() else
    edited(solid_values(), "far from all data R's curves are rounding noise, so those points are left out")
))
