"""Models and predictions for the suites of R's rms package."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from rparity.audit.suite import Inputs
from rparity.fuzz.columns import generators, numbers
from rparity.fuzz.inputs.rng import SEEDS
from rparity.fuzz.perturb import perturbed
from rparity.fuzz.strategies import regressions


@st.composite
def _models(draw: st.DrawFn) -> dict[str, Any]:
    binary, ordinal = regressions("binary"), regressions("ordinal")
    problem = draw(st.one_of(binary, binary, ordinal, perturbed("challenger"), perturbed("cheese")))
    expansion = draw(st.sampled_from(["x1", "x1", "rcs(x1, 3)", "rcs(x1, 4)", "pol(x1, 2)"]))
    penalty = draw(
        st.sampled_from([None, None, None, 0.5, 8.0, {"nonlinear": 2.0}, {"simple": 1.0, "interaction": 5.0}])
    )
    formula = problem.formula.replace("x1", expansion)
    return {"data": problem.data, "formula": formula, "weights": problem.weights, "penalty": penalty}


@st.composite
def _lrm(draw: st.DrawFn) -> Inputs:
    model = draw(_models())
    flags = {name: draw(st.booleans()) for name in ("main.effect", "india", "indnl")}
    return model | {"fit_options": {"normwt": draw(st.booleans())}, "anova_options": flags}


@st.composite
def _resampling(draw: st.DrawFn) -> Inputs:
    model = draw(_models())
    data, response = model["data"], model["formula"].split()[0]
    if (name := model["weights"]) == "N":
        # A smaller panel of tasters.
        model["data"] = data.assign(N=draw(generators()).multinomial(80, data["N"] / data["N"].sum()))
    # Both sides take weights only as the frequencies of an ordinal model. Knots and the penalty of a number
    # come from the rows as they stand, so with those the repeated rows would give another model.
    is_same = name == "N" or not (model["penalty"] or "rcs" in model["formula"])
    if name and data[response].nunique() > 2 and is_same:
        model["data"] = model["data"].assign(**{name: np.ceil(model["data"][name])})
    else:
        model["weights"] = None
    method = draw(st.sampled_from(["boot", "boot", "crossvalidation", ".632", "randomization"]))
    rounds = {"crossvalidation": st.integers(2, 8), ".632": st.integers(12, 20)}.get(
        method, st.integers(1, 14)
    )
    group = draw(st.sampled_from([None, response])) if method == "boot" else None
    return model | {"method": method, "B": draw(rounds), "seed": draw(SEEDS), "group": group}


@st.composite
def _predictions(draw: st.DrawFn) -> Inputs:
    log_odds = draw(numbers(draw(st.integers(2, 150)))) - draw(st.sampled_from([0, 2]))
    slope, shift = draw(st.sampled_from([1, 0.3, 4, -1])), draw(st.sampled_from([0, 1]))
    y = (shift + slope * log_odds + draw(generators()).logistic(size=len(log_odds)) > 0).astype(float)
    if draw(st.integers(0, 5)) == 5:
        y[draw(generators()).random(len(y)) < 0.1] = np.nan
    if draw(st.booleans()):
        return {"y": y, "logit": log_odds}
    return {"y": y, "p": ((1 + np.tanh(log_odds / 2)) / 2).round(draw(st.sampled_from([8, 3, 1])))}


STRATEGIES = {
    "lrm": _lrm(),
    "calibrate": _resampling(),
    "validate": _resampling(),
    "val_prob": _predictions(),
}
