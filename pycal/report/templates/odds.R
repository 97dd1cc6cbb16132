# One step of Fisher scoring towards a slope for each cut
X <- cbind(1, COLUMNS[rows, , drop = FALSE])
q <- t(apply(p, 1, cumsum))[, -ncol(p)]
density <- DENSITY
edges <- c(0, lapply(seq_len(ncol(q)), function(k) density[, k] * kronecker(t(diag(ncol(q))[k, ]), X)), 0)
moves <- do.call(rbind, lapply(seq_len(ncol(p)), function(k) edges[[k + 1]] - edges[[k]]))
step <- lm.wfit(moves, c(diag(ncol(p))[y, ] - p), 1 / c(p))
statistic <- sum(step$fitted.values^2 / c(p))
df <- step$rank - length(c(coef(fit), if (inherits(fit, "polr")) fit$zeta))
c(statistic, df, pchisq(statistic, df, lower.tail = FALSE))
