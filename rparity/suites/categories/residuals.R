# DHARMa's residuals of the level's number, from levels that are drawn by one uniform each.
reached <- t(apply(p, 1, cumsum))[, -ncol(p)]
set.seed(seed)
simulated <- replicate(n, 1 + rowSums(runif(length(y)) > reached))
s <- DHARMa::createDHARMa(simulated, y, drop(p %*% seq_len(ncol(p))), integerResponse = TRUE, seed = NULL)
list(residuals = s$scaledResiduals, dispersion = unname(DHARMa::testDispersion(s, plot = FALSE)$statistic))
