with_limits <- function(measures, i) {
  set.seed(SEED)
  resampled <- vapply(seq_len(ROUNDS), function(b) measures(i[sample(length(i), replace = TRUE)]), measures(i))
  cbind(measures(i), t(apply(resampled, 1, function(v) quantile(v[is.finite(v)], c(0.025, 0.975)))))
}
