reached <- t(apply(p, 1, cumsum))[, -ncol(p)]
set.seed(SEED); simulated <- replicate(ROUNDS, 1 + rowSums(runif(length(y)) > reached))
s <- DHARMa::createDHARMa(simulated, y, drop(p %*% seq_len(ncol(p))), integerResponse = TRUE, seed = NULL)
