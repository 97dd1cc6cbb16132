"""A model of diabetes risk in Pima women: developed on Pima.tr2, then validated on Pima.te.

analysis.R is the same study in R. Compare them with ``rparity compare analysis.R port.py``.
"""

import pycal

development, validation = pycal.datasets.load("pima_tr2"), pycal.datasets.load("pima_te")

# Development. Rows without a body mass index are dropped.
model = "type ~ glu + rcs(age, 3) + bmi * ped"
fit = pycal.glm(model, development, family="binomial")
odds_ratios = fit.odds_ratios()
additive = pycal.glm(f"{model} - bmi:ped", development, family="binomial")
interaction_p = pycal.anova(additive, fit, test="Chisq")["Pr(>Chi)"].iloc[1]

# Internal validation and calibration, corrected for overfitting by the bootstrap.
logistic = pycal.lrm(model, development)
corrected_indexes = pycal.validate(logistic, B=200, seed=1).table["index.corrected"]
corrected_curve = pycal.calibrate(logistic, B=200, seed=1).table["calibrated.corrected"]
simulated = pycal.simulate_residuals(fit, n=250, seed=123)
uniformity_p = simulated.test_uniformity().p_value
dispersion_p = simulated.test_dispersion().p_value

# Presentation: each predictor's odds ratio between its quartiles, and a nomogram.
effect_sizes = pycal.effects(logistic).table["Effect"].to_numpy()
chart = pycal.nomogram(logistic, interact={"ped": [0.2, 0.6]}, fun="plogis", funlabel="Risk")
glucose_points = chart.axes["glu"]["points"]
risk_points = chart.functions["Risk"]["points"]

# Backward selection among all the predictors, repeated in each resample so that it is paid for.
full = pycal.lrm("type ~ npreg + glu + bp + bmi + ped + age", development)
selected_coefficients = pycal.fastbw(full).coefficients
selected_indexes = pycal.validate(full, B=200, bw=True, seed=1).table["index.corrected"]

# External validation.
risk = fit.predict(validation, type="response")
diabetic = (validation["type"] == "Yes").astype(float)
external = pycal.val_prob(risk, diabetic)
smoothed_risk = pycal.loess_calibration(diabetic, risk).smoothed
belt = pycal.calibration_belt(diabetic, risk, devel="external")
belt_degree, belt_statistic = belt.m, belt.statistic

print(pycal.calibration_report(fit), end="\n\n")
print(pycal.calibration_report(fit, validation, title="External validation on Pima.te"))
