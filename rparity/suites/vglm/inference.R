# Likelihood-ratio tests and intervals for VGAM::vglm.
source("model.R")

results <- function() {
  if (min(fit@fitted.values) < 1e-15) return(list(set_aside = "R's refits overflow near separation"))
  small <- fit_of(smaller)
  fit@offset <- matrix(fit@offset, nobs(fit), npred(fit))  # R's refits need one column per linear predictor
  tables <- list(type_1 = anova(fit, type = 1), type_2 = anova(fit), type_3 = anova(fit, type = 3),
    anova = anova(small, fit, type = 1), drop1 = drop1(fit, test = "LRT"))
  ratio <- as.matrix(lrtest(fit, small)@Body)
  if (ratio[2, "Df"] == 0) ratio <- edited(
    `[<-`(ratio, 2, "Pr(>Chisq)", NA), "R gives a p-value between models of equal size", plain = ratio)
  c(lapply(tables, as.matrix), list(lrtest = ratio, wald = confint(fit, level = level),
    profile = as.vector(confint(fit, length(coef(fit)), level, method = "profile")),
    text = c(printed(tables$type_1), printed(tables$type_2), printed(tables$drop1, "Deviance")),
    summary = dropped_if(df.residual(fit) <= 5 * npred(fit) || min(abs(residuals(fit, "pearson"))) <= 1e-6,
      "the printout lists residuals under each side's own row names, or shows their rounding noise",
      printed(summary(fit, HDEtest = TRUE, presid = TRUE), "^Pearson|^Coef"))))
}
unless_separated(results())
