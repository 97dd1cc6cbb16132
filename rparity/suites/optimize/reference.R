# stats::optimize on a polynomial, optionally folded at zero, cut into steps, and undefined above a point.
source("../_options.R")

visited <- numeric()
f <- function(x) {
  visited <<- c(visited, x)
  if (x > undefined_above) return(undefined)
  value <- Reduce(function(total, coefficient) total * x + coefficient, coefficients, 0)
  if (folded) value <- abs(value)
  if (step > 0) floor(value / step) else value
}
best <- suppressWarnings(call_with(optimize, f, interval))
list(location = best[[1]], objective = best$objective, visited = visited)
