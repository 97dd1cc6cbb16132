set.seed(SEED)
resamples <- replicate(ROUNDS, used[sample(length(used), replace = TRUE)])
optimism <- rowMeans(na.rm = TRUE, apply(resamples, 2, function(i) {
  q <- try(suppressWarnings(refit(i)), silent = TRUE)
  if (inherits(q, "try-error")) NA * measures(used) else measures(i, q) - measures(used, q)
}))
