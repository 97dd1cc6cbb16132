"""What the suites of R's rms package share."""

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Inputs, Model

_FIT = """
library(rms)
options(contrasts = c("contr.treatment", "contr.treatment"), showprogress = FALSE)
arguments <- list(as.formula(formula), data = data, x = TRUE, y = TRUE)
if (!is.null(weights)) arguments$weights <- data[[weights]]
if (!is.null(subset)) arguments$subset <- data[[subset]]
if (is.list(penalty)) names(penalty) <- chartr("_", ".", names(penalty))
arguments$penalty <- penalty
fit <- do.call(lrm, c(arguments, fit_options))
least_chance <- function(fit) {
  chances <- predict(fit, type = "fitted.ind")
  min(na.omit(chances)[cbind(seq_along(fit$y), as.integer(factor(fit$y)))])
}
weighed <- function() replace(arguments, "subset", list(arguments$weights > 0))
if (fit$fail && any(arguments$weights == 0) && !do.call(lrm, weighed())$fail) {
  list(set_aside = "R takes the log of zero for a row of weight zero")
} else if (fit$fail) {
  part <- function(method) do.call(lrm, c(arguments, method = method))
  spreads <- apply(part("model.matrix"), 2, sd)
  stopifnot(length(unique(part("model.frame")[[1]])) > 2, any(abs(log10(spreads[spreads > 0])) > 9))
  list(set_aside = "R's sparse solver fails on the columns' scales")
} else if (fit$non.slopes > 1 && any(fit$weights == 0) && length(fit$penalty.matrix) &&
           least_chance(fit) < 1e-7) {
  list(set_aside = "R subtracts two probabilities near 1 for a row of weight zero")
} else {
"""
FIT_DEFAULTS: Inputs = {"weights": None, "subset": None, "penalty": None, "fit_options": None}

# Probabilities, log odds and indexes are differences of terms of about this size or more.
UNIT_ATOL = 1e-10


def after_fitting(code: str) -> str:
    """R code that fits the inputs' model as ``fit``, and then runs ``code``."""
    return f"{_FIT}{code}}}\n"


def model(name: str, formula: str, **inputs: object) -> Inputs:
    """A model of a shipped data set."""
    return {"data": load(name), "formula": formula, **inputs}


def study(seed: int, n: int) -> pd.DataFrame:
    """Outcomes y (binary) and grade (ordinal), with predictors of every kind that rms codes."""
    rng = np.random.default_rng(seed)
    age, dose = rng.uniform(20, 80, n).round(1), rng.lognormal(size=n).round(3)
    site, stage, smokes = rng.integers(0, 3, n), rng.integers(0, 4, n), rng.random(n) < 0.4
    signal = np.sin(age / 15) + 0.4 * np.log(dose) + 0.3 * (site + stage) + 0.5 * smokes - 1
    latent = signal + rng.logistic(size=n)
    return pd.DataFrame(
        {
            "y": (latent > 0).astype(int),
            "grade": np.digitize(latent, [-1.5, -0.3, 0.8, 2]) + 1,
            "age": age,
            "dose": dose,
            "site": pd.Categorical.from_codes(site, ["north", "east", "west"]),
            "stage": pd.Categorical.from_codes(stage, ["0", "1", "2.5", "4"], ordered=True),
            "smokes": smokes,
            "w": rng.uniform(0.3, 3, n).round(2),
            "o": rng.normal(0, 0.4, n).round(3),
            "ward": rng.integers(0, n // 4, n),
            "keep": rng.random(n) < 0.8,
        }
    )


def user_model(given: Model, *responses: str) -> Inputs | None:
    """The inputs for a user's model, if rms can read its formula: it needs main effects, each column once."""
    from_other_packages = ("poly(", "ns(", "bs(", "factor(", "I(", "cbind(", "cut(", "scale(", "C(", ":", "/")
    if given.response not in responses or any(text in given.formula for text in from_other_packages):
        return None
    return {"data": given.data, "formula": given.formula}
