# Profile intervals, anova and drop1 at the exact root of MASS's gradient.
source("exact.R")

or_set_aside({
  fit <- fit_of(formula)
  # R cannot profile after aliasing.
  limits <- if (ncol(model.matrix(fit)) == length(coef(fit)) + 1)
    matrix(confint(mass$profile.polr(fit, alpha = (1 - level) / 4), level = level), ncol = 2)
  deletions <- dropped_if(!is.null(fit$na.action), "R's drop1 brings rows with missing values back in",
    as.matrix(drop1(fit, test = "Chisq")))
  comparison <- anova(bare(fit), bare(fit_of(smaller)))
  tail <- with(comparison[2, ], if (`   Df` > 0) pchisq(`LR stat.`, `   Df`, lower.tail = FALSE))
  results <- list(confint = limits, drop1 = deletions, anova = as.matrix(comparison[-c(1, 4, 7)]),
    anova_labels = c(names(comparison), comparison$Model, comparison$Test),
    anova_p = dropped_if(is.null(tail), "R gives a p-value between models of equal size",
      edited(tail, "R subtracts the distribution function from one", plain = comparison[2, 7])))
  with_plain(results, list(confint = or_null(matrix(confint(plain_fit(), level = level), ncol = 2))))
})
