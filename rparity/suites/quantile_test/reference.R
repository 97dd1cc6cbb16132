# DHARMa::testQuantiles, which fits its curves with qgam.

if (rank) predictor <- rank(predictor) / max(rank(predictor))
set.seed(1)
test <- suppressMessages(DHARMa::testQuantiles(residuals, predictor, quantiles, plot = FALSE))
shown <- as.matrix(test$predictions)[1 + (0:4 * (length(residuals) - 1)) %/% 4, -1]
# The loss's width can magnify the last digits of the mean curve, which mgcv gives only to about 1e-11.
unsteady <- !is.na(test$p.value) && local({
  mean_fit <- mgcv::gam(residuals ~ s(predictor, k = min(length(unique(predictor)), 10)))
  widths <- replicate(4, {
    mean_fit$y <- mean_fit$y + rnorm(residuals, sd = 1e-11)
    qgam:::.getErrParam(quantiles, mean_fit, mean_fit$sig2)
  })
  any(abs(widths / sapply(test$qgamFits, function(fit) fit$calibr$err) - 1) > 0.005)
})
# For evenly spaced values rounding picks one of two mirrored bases, whose searches may end apart.
lopsided <- rank && !anyDuplicated(predictor) && local({
  mirrored <- suppressMessages(DHARMa::testQuantiles(residuals, -predictor, quantiles, plot = FALSE))
  gaps <- as.matrix(test$predictions[-1] - mirrored$predictions[rev(seq_along(residuals)), -1])
  any(abs(gaps) > 0.002, na.rm = TRUE)
})
if (unsteady) list(set_aside = "R's loss width moves with its eleventh digit") else
if (lopsided) list(set_aside = "R's curve changes when the predictor is mirrored") else
  list(p_value = test$p.value, p_values = as.numeric(test$pvals),
       curves = as.numeric(shown[, c(TRUE, FALSE)]), std_errors = as.numeric(shown[, c(FALSE, TRUE)]))
