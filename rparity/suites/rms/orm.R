# rms::orm, with Mean, Quantile and ExProb.
source("fit.R")

# The estimate and its limits, as three columns.
with_limits <- function(value) unname(cbind(c(unclass(value)), c(attr(value, "limits")$lower), c(attr(value, "limits")$upper)))

after_fitting({
  some <- data[head(kept, 6), ]
  stats <- fit$stats[!names(fit$stats) %in% c("Max Deriv", "P", "Score P")]
  ranks <- names(stats) %in% c("rho", "Dxy")
  tests <- anova(fit, tol = 0)
  result <- list(labels = names(coef(fit)), coefficients = unname(coef(fit)), deviances = fit$deviance,
                 std_errors = unname(sqrt(diag(as.matrix(vcov(fit, intercepts = "all"))))), vcov_labels = rownames(vcov(fit)),
                 anova_rows = rownames(tests), anova = unname(tests[, 1]))
  if (!has_offset && (is.null(weights) || is.null(penalty))) {
    link <- predict(fit, some, se.fit = TRUE)
    first <- predict(fit, some, se.fit = TRUE, kint = 1)
    lp <- unname(link$linear.predictors)
    result <- c(result, list(
      stats = stats[!ranks], aic = AIC(fit), printout = unless_parted(printed_fit(fit)),
      rank_stats = unless_parted(stats[ranks]),
      link = unname(cbind(lp, link$se.fit, first$linear.predictors, first$se.fit)),
      exceedance = unname(predict(fit, some, type = "fitted")), residuals = head(unname(c(residuals(fit))), 10)))
    if (fit$non.slopes > 1 && is.numeric(fit$yunique)) {
      x <- head(fit$x, 6)
      cut <- mean(fit$yunique[fit$interceptRef + 0:1])
      result <- c(result, list(
        means = with_limits(Mean(fit)(lp, x, conf.int = 0.9)),
        quantiles = with_limits(Quantile(fit)(0.4, lp, x, conf.int = 0.9)),
        discrete_quantiles = with_limits(Quantile(fit)(0.7, lp, x, conf.int = 0.9, method = "discrete")),
        chances = with_limits(ExProb(fit)(lp, x, y = cut, conf.int = 0.9)),
        all_chances = unname(ExProb(fit)(lp)$prob)))
    }
  }
  result
})
