# Do streams below mountaintop mines hold fewer salamanders? Counts of 7 kinds at 23 sites, 4 times each.
# port.py is the same study in pycal. Compare them with: rparity compare analysis.R port.py
library(glmmTMB)
library(DHARMa)
set.seed(1)

model <- count ~ spp + mined + (1 | site)
checks <- function(fit) {
  # DHARMa 0.5 keeps the fitted random effects by itself.
  set_simcodes(fit$obj, "fix")
  residuals <- simulateResiduals(fit)
  c(
    dispersion = testDispersion(residuals, plot = FALSE)$p.value,
    zeros = testZeroInflation(residuals, plot = FALSE)$p.value
  )
}

# Poisson counts vary too little, and have too few zeros.
poisson_fit <- glmmTMB(model, Salamanders, poisson)
poisson_checks <- checks(poisson_fit)

# Extra zeros mend the one fault and leave the other.
inflated_fit <- glmmTMB(model, Salamanders, poisson, ziformula = ~mined)
inflated_checks <- checks(inflated_fit)

# Negative binomial counts with extra zeros mend both.
final_fit <- glmmTMB(model, Salamanders, nbinom2, ziformula = ~mined)
final_checks <- checks(final_fit)

aic <- c(AIC(poisson_fit), AIC(inflated_fit), AIC(final_fit))
rate_ratio <- exp(fixef(final_fit)$cond[["minedno"]])
