"""Inputs for the calibration test and belt."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from rparity.fuzz.columns import generators, numbers
from rparity.fuzz.perturb import perturbed


@st.composite
def _pairs(draw: st.DrawFn) -> dict[str, Any]:
    size = draw(st.one_of(st.integers(8, 40), st.integers(40, 400)))
    raw = draw(numbers(size))
    log_odds = (raw - np.median(raw)) * draw(st.sampled_from([1, 0.3, 2])) + draw(st.sampled_from([0, -2, 1]))
    log_odds = np.clip(log_odds, -27, 27)
    distortion = draw(st.sampled_from([(0, 1), (0.5, 0.5), (-0.3, 1, 0.3), (0, 0, 0.1, 0.3)]))
    truth = np.polynomial.polynomial.polyval(log_odds, distortion)
    noise = draw(generators())
    outcomes = (truth + noise.logistic(size=size) > 0).astype(float)
    predictions = 1 / (1 + np.exp(-log_odds))
    if draw(st.integers(0, 5)) == 5:
        predictions[draw(generators()).random(size) < 0.1] = np.nan
    return {"o": outcomes, "e": predictions, "devel": draw(st.sampled_from(["external", "internal"]))}


@st.composite
def _tests(draw: st.DrawFn) -> dict[str, Any]:
    options = {"thres": draw(st.sampled_from([0.95, 0.8, 0.99])), "max_deg": draw(st.sampled_from([4, 3, 2]))}
    if draw(st.integers(0, 9)) < 9:
        return draw(_pairs()) | options
    launches = draw(perturbed("challenger"))
    return {"data": launches.data, "formula": launches.formula, "devel": "internal"} | options


@st.composite
def _belts(draw: st.DrawFn) -> dict[str, Any]:
    return draw(_tests()) | {
        "conf_levels": [draw(st.sampled_from([0.95, 0.8, 0.5, 0.99]))],
        "n_points": draw(st.integers(24, 41)),
    }


STRATEGIES = {"calibration_test": _tests(), "calibration_belt": _belts()}
