"""What the suites of R's rms package share."""

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Inputs, Model

FIT_DEFAULTS: Inputs = {"weights": None, "subset": None, "penalty": None, "fit_options": None}

# Probabilities, log odds and indexes are differences of terms of about this size or more.
UNIT_ATOL = 1e-10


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
