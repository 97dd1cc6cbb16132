# A model of diabetes risk in Pima women: developed on Pima.tr2, then validated on Pima.te.
# port.py is the same study in pycal. Compare them with: rparity compare analysis.R port.py
library(rms)
library(DHARMa)

# Development. Rows without a body mass index are dropped.
model <- type ~ glu + rcs(age, 3) + bmi * ped
fit <- glm(model, binomial, MASS::Pima.tr2)
odds_ratios <- exp(cbind(OR = coef(fit), confint(fit)))
interaction_p <- anova(update(fit, . ~ . - bmi:ped), fit, test = "Chisq")[2, "Pr(>Chi)"]

# Internal validation and calibration, corrected for overfitting by the bootstrap.
logistic <- lrm(model, MASS::Pima.tr2, x = TRUE, y = TRUE)
set.seed(1)
corrected_indexes <- validate(logistic, B = 200)[, "index.corrected"]
set.seed(1)
corrected_curve <- unname(calibrate(logistic, B = 200)[, "calibrated.corrected"])
simulated <- simulateResiduals(fit, n = 250, seed = 123)
uniformity_p <- testUniformity(simulated, plot = FALSE)$p.value
dispersion_p <- testDispersion(simulated, plot = FALSE)$p.value

# Presentation: each predictor's odds ratio between its quartiles, and a nomogram.
options(datadist = datadist(MASS::Pima.tr2))
effect_sizes <- unname(summary(logistic)[, "Effect"])
chart <- nomogram(logistic, interact = list(ped = c(0.2, 0.6)), fun = plogis, funlabel = "Risk")
glucose_points <- unname(chart$glu$points)
risk_points <- chart$Risk$x

# Backward selection among all the predictors, repeated in each resample so that it is paid for.
full <- lrm(type ~ npreg + glu + bp + bmi + ped + age, MASS::Pima.tr2, x = TRUE, y = TRUE)
selected_coefficients <- coef(fastbw(full))
set.seed(1)
selected_indexes <- validate(full, B = 200, bw = TRUE, prmodsel = FALSE)[, "index.corrected"]

# External validation.
risk <- unname(predict(fit, MASS::Pima.te, type = "response"))
diabetic <- as.numeric(MASS::Pima.te$type == "Yes")
external <- val.prob(risk, diabetic, pl = FALSE)
smoothed_risk <- pmin(pmax(fitted(loess(diabetic ~ qlogis(risk), degree = 1)), 0), 1)
if (requireNamespace("givitiR", quietly = TRUE)) {
  belt <- givitiR::givitiCalibrationBelt(diabetic, risk, "external")
  belt_degree <- belt$m
  belt_statistic <- unname(belt$statistic)
}
