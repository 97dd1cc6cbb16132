# rms::lrm, with its statistics, predictions, residuals and pooled tests.
source("../_rms.R")

after_fitting({
  stats <- fit$stats
  ranks <- c("C", "Dxy", "Gamma", "Tau-a")
  tests <- do.call(anova, c(list(quote(fit), tol = 0), anova_options))
  some <- data[head(which(complete.cases(data)), 20), ]
  link <- predict(fit, some, se.fit = TRUE)
  residual <- function(type) dropped_if(
    grepl("offset(", formula, fixed = TRUE), "rms leaves the offset out of its residuals",
    head(unname(na.omit(c(residuals(fit, type)))), 20)
  )
  errors <- sqrt(diag(as.matrix(vcov(fit))))
  result <- list(labels = names(coef(fit)), coefficients = coef(fit), std_errors = errors,
       correlations = unname(cov2cor(as.matrix(vcov(fit)))), deviances = fit$deviance, aic = AIC(fit),
       stats = stats[!names(stats) %in% c("Max Deriv", "P", ranks)], rank_stats = stats[ranks],
       p_value = stats[["P"]], linear_predictors = head(unname(c(fit$linear.predictors)), 50),
       link = unname(link$linear.predictors), link_std_errors = unname(link$se.fit),
       exceedance = unname(predict(fit, some, type = "fitted")),
       probabilities = unname(predict(fit, some, type = "fitted.ind")),
       li_shepherd_residuals = residual("li.shepherd"), ordinary_residuals = residual("ordinary"),
       anova_rows = rownames(tests), anova_statistics = unname(tests[, 1]), anova_df = unname(tests[, 2]),
       anova_p_values = unname(tests[, 3]))
  rows <- apply(fit$x, 1, function(row) paste(sprintf("%a", row), collapse = " "))
  parted <- tapply(c(fit$linear.predictors), rows, function(lp) diff(range(lp)))
  result$rank_stats <- dropped_if(
    any(parted > 0), "rounding in R's matrix product parts identical rows, and its ranks put them in order",
    result$rank_stats
  )
  standardised <- errors * c(rep(1, fit$non.slopes), apply(fit$x, 2, sd))
  if (max(tail(standardised, ncol(fit$x))) > 1000) {
    result[c("std_errors", "correlations", "link_std_errors", "anova_statistics", "anova_p_values")] <- NULL
    result$separated_precisions <- 1 / standardised^2
  }
  result
})
