"""Seeds and parameters for each sampler, over its whole range."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from rparity.audit.suite import Inputs
from rparity.fuzz.columns import generators

SEEDS = st.integers(-(2**31) + 1, 2**31 - 1)


def _powers_of_ten(low: float, high: float) -> st.SearchStrategy[float]:
    return st.floats(low, high).map(lambda power: 10**power)


def _recycled(*values: st.SearchStrategy[float]) -> st.SearchStrategy[np.ndarray]:
    return st.lists(st.one_of(*values), min_size=1, max_size=4).map(np.array)


_ZERO = st.just(0.0)
_SCALES = _powers_of_ten(-6, 6)
_SHAPES = (_powers_of_ten(-3, 8), st.floats(0.1, 15))
_MEANS = _recycled(_powers_of_ten(-4, 15), st.floats(0, 30), _ZERO)
_SIZES = _recycled(st.integers(0, 200).map(float), _powers_of_ten(0, 11).map(np.floor))
_PARAMETERS: list[tuple[str, dict[str, Any]]] = [
    ("runif", {"min": _recycled(st.floats(-1e3, 1), st.just(1.0)), "max": _recycled(st.floats(1, 1e9))}),
    ("rnorm", {"mean": _recycled(st.floats(-1e3, 1e3)), "sd": _recycled(_SCALES, _ZERO)}),
    ("rexp", {"rate": _recycled(_SCALES)}),
    ("rgamma", {"shape": _recycled(*_SHAPES, _ZERO), "rate": _recycled(_SCALES)}),
    ("rgamma", {"shape": _recycled(*_SHAPES), "scale": _recycled(_SCALES, _ZERO)}),
    ("rpois", {"lambda": _MEANS}),
    ("rbinom", {"size": _SIZES, "prob": _recycled(st.floats(0, 1), _powers_of_ten(-10, 0))}),
    ("rnbinom", {"size": _recycled(*_SHAPES), "mu": _MEANS}),
    ("rnbinom", {"size": _recycled(*_SHAPES), "prob": _recycled(_powers_of_ten(-4, 0))}),
]


@st.composite
def _variates(draw: st.DrawFn) -> Inputs:
    sampler, parameters = draw(st.sampled_from(_PARAMETERS))
    arguments = draw(st.fixed_dictionaries({"n": st.integers(1, 5000), **parameters}))
    return {"sampler": sampler, "arguments": arguments, "seed": draw(SEEDS)}


@st.composite
def _samples(draw: st.DrawFn) -> Inputs:
    weighted = draw(st.booleans())
    near_powers = st.builds(lambda power, gap: 2**power + gap, st.integers(1, 51), st.integers(-1, 1))
    n = draw(st.integers(1, 600) if weighted else st.integers(1, 70_000) | near_powers)
    arguments: dict[str, Any] = {
        "x": float(n),
        "size": draw(st.integers(1, 700)),
        "replace": draw(st.booleans()),
    }
    if weighted:
        arguments["prob"] = draw(generators()).exponential(size=n).round(draw(st.sampled_from([0, 1, 6])))
    return {"sampler": "sample", "arguments": arguments, "seed": draw(SEEDS)}


STRATEGIES = {"rng": st.one_of(_variates(), _samples())}
