# stats::density.
source("../_options.R")

estimate <- suppressWarnings(call_with(density, x))
list(bw = unname(estimate$bw), n = estimate$n, limits = range(estimate$x), y = estimate$y)
