# DHARMa::simulateResiduals of a mixed model, with the fitted random effects or with new ones.
source("fitting.R")

library(DHARMa)
# DHARMa discards a uniform if the process has never drawn one.
set.seed(1)
unless_lme4_gives_up({
  fit <- tightened(formula)
  if (is_tmb && conditional && length(VarCorr(fit)$cond)) set_simcodes(fit$obj, "fix")
  sim <- quietly(if (conditional && !is_tmb) {
    simulateResiduals(fit, n, seed = seed, re.form = NULL)
  } else {
    simulateResiduals(fit, n, seed = seed)
  })
  pair <- function(test) unname(c(test$statistic, test$p.value))
  list(
    residuals = sim$scaledResiduals,
    by_group = recalculateResiduals(sim, model.frame(fit)[[group]], seed = seed)$scaledResiduals,
    predictions = sim$fittedPredictedResponse,
    dispersion = pair(testDispersion(sim, plot = FALSE)),
    pearson = quietly(unname(testDispersion(sim, type = "PearsonChisq")$statistic)),
    zero_inflation = pair(testZeroInflation(sim, plot = FALSE)),
    doubtful = doubt_about(fit)
  )
})
