# Profile and Wald intervals of a glm.
source("model.R")

limits <- suppressMessages(confint(profile(fit, alpha = (1 - level) / 4, test = test), level = level))
if (!is.matrix(limits)) limits <- matrix(limits, 1, dimnames = list(names(coef(fit)), names(limits)))
unless_diverged(list(
  confint = limits, wald = confint.default(fit, level = level),
  odds_ratios = if (test == "LRT" && distribution$link == "logit") exp(cbind(OR = coef(fit), limits))
))
