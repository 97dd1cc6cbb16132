# DHARMa's tests of temporal and spatial autocorrelation, after any rotation.
source("../_marks.R")

library(DHARMa)
# DHARMa discards a uniform if the process has never drawn one.
set.seed(1)
sim <- suppressMessages(createDHARMa(simulated, observed, rowMeans(simulated), rotation = rotation))
temporal <- testTemporalAutocorrelation(sim, time, alternative, plot = FALSE)
# lmtest's exact tail is coarse for few rows, and its terms cancel for nearly 100. This is Imhof's integral.
exact_p <- function(statistic, n) {
  w <- statistic - 2 + 2 * cos(pi * seq_len(n - 1) / n)
  height <- Vectorize(function(s) sin(sum(atan(w * exp(s))) / 2) / prod(1 + (w * exp(s))^2)^0.25)
  lower <- 0.5 + 0.01 * sum(height(seq(-40, 40, 0.01))) / pi
  switch(alternative, greater = lower, less = 1 - lower, 2 * min(lower, 1 - lower))
}
p <- if (length(time) < 100) exact_p(unname(temporal$statistic), length(time)) else temporal$p.value
moran <- function(...) testSpatialAutocorrelation(sim, ..., alternative = alternative, plot = FALSE)
spatial <- moran(x, y)
marked(list(
  residuals = sim$scaledResiduals,
  durbin_watson = unname(temporal$statistic), durbin_watson_p = beside_plain(p, temporal$p.value),
  moran = unname(spatial$statistic), moran_p = spatial$p.value,
  moran_of_distances = unname(moran(distMat = abs(outer(time, time, "-")) + outer(x, y, ">"))$statistic)
))
