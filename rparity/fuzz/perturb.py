"""Strategies for variations on the shipped data sets."""

from typing import Literal

import numpy as np
from hypothesis import strategies as st

from pycal_fixtures import load
from rparity.fuzz.columns import ODD_LEVELS, generators, rescaled
from rparity.fuzz.strategies import Regression

_CHANGES = ("resampled", "reweighted", "relabelled", "rescaled")
_MODELS = {"challenger": ("y ~ x", None), "cheese": ("Taste ~ Cheese", "N")}


@st.composite
def perturbed(draw: st.DrawFn, name: Literal["challenger", "cheese"]) -> Regression:
    """The Challenger or cheese model, on data that is resampled, reweighted, relabelled or rescaled."""
    data, (formula, weights) = load(name), _MODELS[name]
    changes = draw(st.frozensets(st.sampled_from(_CHANGES)))
    if "resampled" in changes:
        rng = draw(generators())
        if weights:
            data[weights] = rng.multinomial(data[weights].sum(), data[weights] / data[weights].sum())
        else:
            data = data.iloc[rng.integers(0, len(data), len(data))].reset_index(drop=True)
    if "reweighted" in changes:
        factors = draw(generators()).integers(1, 4, len(data))
        weights = weights or "w"
        data[weights] = data.get(weights, 1) * factors
    if "relabelled" in changes and name == "cheese":
        cheeses = data["Cheese"].cat.rename_categories(draw(st.permutations(ODD_LEVELS))[:4])
        data["Cheese"] = cheeses.cat.reorder_categories(draw(st.permutations(list(cheeses.cat.categories))))
    if "relabelled" in changes and name == "challenger":
        data["y"] = 1 - data["y"]
    if name == "challenger":
        # In Celsius the temperatures are not whole numbers, so R's noise can be measured on them.
        celsius = (data["x"].to_numpy(dtype=np.float64) - 32) / 1.8
        data["x"] = draw(rescaled(celsius)) if "rescaled" in changes else celsius
    elif "rescaled" in changes:
        data[weights] = data[weights] * draw(st.sampled_from([10, 1000]))
    return Regression(data, formula, weights, changes)
