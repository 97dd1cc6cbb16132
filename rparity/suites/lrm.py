"""rms's ``lrm``, with its statistics, predictions, residuals and pooled tests."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rparity.audit.suite import Case, Inputs, Quantity, Suite
from rparity.suites._rms import FIT_DEFAULTS, UNIT_ATOL, after_fitting, model, study, user_model

_CODE = after_fitting(
    """
stats <- fit$stats
ranks <- c("C", "Dxy", "Gamma", "Tau-a")
tests <- do.call(anova, c(list(quote(fit), tol = 0), anova_options))
plain <- !grepl("offset(", formula, fixed = TRUE)
some <- data[head(which(complete.cases(data)), 20), ]
link <- predict(fit, some, se.fit = TRUE)
residual <- function(type) if (plain) head(unname(na.omit(c(residuals(fit, type)))), 20)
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
# Rounding in R's matrix product can part identical rows, which its rank statistics then put in order.
rows <- apply(fit$x, 1, function(row) paste(sprintf("%a", row), collapse = " "))
parted <- tapply(c(fit$linear.predictors), rows, function(lp) diff(range(lp)))
if (any(parted > 0)) result$rank_stats <- NULL
standardised <- errors * c(rep(1, fit$non.slopes), apply(fit$x, 2, sd))
if (max(tail(standardised, ncol(fit$x))) > 1000) {
  result[c("std_errors", "correlations", "link_std_errors", "anova_statistics", "anova_p_values")] <- NULL
  result$separated_precisions <- 1 / standardised^2
}
result
"""
)

_ONE_MINUS = "R subtracts the distribution function from 1, which leaves nothing of a tail below 1e-16"
_QUANTITIES = (
    Quantity("labels"),
    Quantity("coefficients", floor=1e-3),
    Quantity("std_errors"),
    Quantity("separated_precisions", atol=1e-13, reason="Under separation R sums 1 - p for p near 1"),
    Quantity("correlations", floor=1),
    Quantity("deviances", floor=1e-3),
    Quantity("aic"),
    Quantity("stats", atol=UNIT_ATOL),
    Quantity("rank_stats", atol=UNIT_ATOL),
    Quantity("p_value", atol=1e-14, reason=_ONE_MINUS, deviation=True),
    Quantity("linear_predictors", floor=1),
    Quantity("link", floor=1),
    Quantity("link_std_errors"),
    Quantity("exceedance", floor=1),
    Quantity("probabilities", floor=1),
    Quantity("li_shepherd_residuals", atol=UNIT_ATOL),
    Quantity("ordinary_residuals", atol=UNIT_ATOL),
    Quantity("anova_rows"),
    Quantity("anova_statistics", atol=UNIT_ATOL),
    Quantity("anova_df"),
    Quantity("anova_p_values", atol=1e-14, reason=_ONE_MINUS, deviation=True),
)


def _cases() -> Iterator[Case]:
    yield Case("challenger", model("challenger", "y ~ x"))
    yield Case("default", model("default", "default ~ student + balance + income"))
    yield Case("missing values", model("pima_tr2", "type ~ rcs(age, 4) + glu * bmi + log(ped) + skin"))
    yield Case("cheese, with zero weights", model("cheese", "Taste ~ Cheese", weights="N"))
    yield Case("housing", model("housing", "Sat ~ Infl * Cont + Type", weights="Freq"))
    yield Case("many levels", model("pima_tr2", "npreg ~ rcs(age, 3) + type"))
    yield Case("continuous response", model("trees", "Volume ~ Girth"))
    yield Case("ordered predictor", model("esoph", "ncases > 0 ~ agegp + ncontrols"))

    data = study(1, 400)
    penalties = {"simple": 0.5, "nonlinear": 4.0, "nonlinear_interaction": 20.0}
    varied: dict[str, Inputs] = {
        "every kind of predictor": {"formula": "y ~ rcs(age) + pol(dose, 2) + site + stage + smokes"},
        "spline by factor": {"formula": "y ~ rcs(age, 3) * site + dose * site"},
        "spline by polynomial": {"formula": "y ~ rcs(age, 4) * pol(log(dose), 2)"},
        "three-way interaction": {"formula": "y ~ rcs(age, 3) * site * dose"},
        "scored interaction": {"formula": "grade ~ stage * age"},
        "given knots": {"formula": "y ~ rcs(age, c(30, 45, 60, 75))"},
        "subset": {"formula": "y ~ rcs(age, 4) + site", "subset": "keep"},
        "weights": {"formula": "y ~ age + site", "weights": "w"},
        "normalised weights": {
            "formula": "grade ~ age + site",
            "weights": "w",
            "fit_options": {"normwt": True},
        },
        "offset": {"formula": "y ~ age + offset(o)"},
        "ordinal offset": {"formula": "grade ~ age + dose + offset(o)", "weights": "w"},
        "penalty": {"formula": "y ~ rcs(age, 4) + site + stage", "penalty": 3.0},
        "penalty by kind": {"formula": "grade ~ rcs(age, 3) * site", "penalty": penalties},
        "penalty with weights": {"formula": "y ~ age + dose + offset(o)", "penalty": 2.0, "weights": "w"},
        "penalty matrix": {
            "formula": "y ~ age + dose",
            "penalty": 2.0,
            "fit_options": {"penalty.matrix": np.array([[90.0, 3], [3, 5]])},
        },
        "likelihood ratio tests": {
            "formula": "y ~ rcs(age, 3) * site + dose",
            "anova_options": {"test": "LR"},
        },
        "ordinal likelihood ratio tests": {
            "formula": "grade ~ rcs(age, 3) + dose",
            "weights": "w",
            "anova_options": {"test": "LR"},
        },
        "only pooled tests": {"formula": "y ~ age * site", "anova_options": {"india": False}},
        "shorter anova": {
            "formula": "y ~ rcs(age, 3) * site",
            "anova_options": {"main.effect": True, "india": False, "indnl": False},
        },
    }
    for name, inputs in varied.items():
        yield Case(name, {"data": data, **inputs})

    split = pd.DataFrame({"x": np.arange(1.0, 11), "y": np.repeat([0, 1], 5)})
    yield Case("separation", {"data": split, "formula": "y ~ x"})
    halfway = data.head(45).assign(y=np.arange(45) % 2, w=np.r_[np.tile([3.0, 3.0], 21), 1, 2, 1])
    yield Case(
        "a sample size halfway between labels",
        {"data": halfway, "formula": "y ~ age", "weights": "w", "fit_options": {"normwt": True}},
    )
    graded = pd.DataFrame({"x": [0.1, 0.2, 1.3, 3.2, 3.6, 4.1, 4.7], "y": [1, 1, 1, 2, 2, 3, 3]})
    yield Case("ordinal separation", {"data": graded, "formula": "y ~ x"})
    small = data.head(60)
    yield Case(
        "ordinal, on a huge scale",
        {"data": small.assign(dose=small["dose"] * 1e6), "formula": "grade ~ age + dose"},
    )
    refused = {
        "aliased column": small.assign(dose=2 * small["age"]),
        "constant column": small.assign(dose=1.0),
        "huge column": small.assign(dose=small["dose"] * 1e9),
        "unused level": small.assign(site=small["site"].cat.add_categories("south")),
        "unused outcome": small.assign(y=pd.Categorical(small["y"], [0, 1, 2])),
        "one outcome": small.assign(y=1),
    }
    for name, frame in refused.items():
        yield Case(name, {"data": frame, "formula": "y ~ age + dose + site"}, refused=True)


SUITES = (
    Suite(
        name="lrm",
        title="Logistic and proportional odds models in rms",
        r_code=_CODE,
        quantities=_QUANTITIES,
        cases=_cases,
        defaults={**FIT_DEFAULTS, "anova_options": None},
        for_model=lambda given: user_model(given, "binary", "ordinal"),
    ),
)
