"""Outcomes with predictions or markers."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from rparity.audit.suite import Inputs
from rparity.fuzz.columns import generators, numbers
from rparity.fuzz.inputs.rng import SEEDS
from rparity.fuzz.strategies import regressions

_LEVELS = st.sampled_from([0.95, 0.8, 0.99])


@st.composite
def _rows(draw: st.DrawFn, fewest: int = 12, decimals: tuple[int, ...] = (8, 3, 1)) -> dict[str, Any]:
    rng, n = draw(generators()), draw(st.integers(fewest, fewest + 150))
    log_odds = rng.normal(draw(st.sampled_from([0, -1.5])), draw(st.sampled_from([1, 0.3, 2])), n)
    slope, shift = draw(st.sampled_from([1, 0.3, 3, -1])), draw(st.sampled_from([0, 1]))
    y = (shift + slope * log_odds + rng.logistic(size=n) > 0).astype(float)
    if draw(st.integers(0, 5)) == 5:
        y[rng.random(n) < 0.1] = np.nan
    return {
        "y": y,
        "p": (1 / (1 + np.exp(-log_odds))).round(draw(st.sampled_from(decimals))),
        "weights": rng.integers(1, 4, n).astype(float) if draw(st.booleans()) else None,
    }


def _rows_with(**options: st.SearchStrategy[Any]) -> st.SearchStrategy[Inputs]:
    return st.builds(lambda rows, chosen: rows | chosen, _rows(), st.fixed_dictionaries(options))


@st.composite
def _markers(draw: st.DrawFn) -> Inputs:
    rows, second = draw(_rows()), draw(_rows())
    inputs = {
        "y": rows["y"],
        "x": rows["p"],
        "direction": draw(st.sampled_from(["auto", "<", ">"])),
        "alternative": draw(st.sampled_from(["two.sided", "less", "greater"])),
        "level": draw(_LEVELS),
    }
    if draw(st.booleans()):
        return inputs | {"other": draw(numbers(len(rows["y"])))}
    return inputs | {"other": second["p"], "other_y": second["y"]}


@st.composite
def _groups(draw: st.DrawFn) -> Inputs:
    rows, rng = draw(_rows(100, (8, 3))), draw(generators())
    n = len(rows["y"])
    groups = [True, [f"g{code}" for code in rng.integers(0, 3, n)], rng.gamma(2, 20, n).round()]
    return rows | {"group": groups[draw(st.integers(0, 2))], "normwt": draw(st.booleans())}


STRATEGIES = {
    "performance": _rows_with(level=_LEVELS, seed=SEEDS, B=st.integers(2, 12)),
    "roc": _markers(),
    "decision_curve": _rows_with(harm=st.sampled_from([0.0, 0.03])),
    "hosmer_lemeshow": _rows_with(g=st.integers(3, 15)),
    "gof_test": regressions("binary").map(
        lambda model: {"data": model.data, "formula": model.formula.replace(" + offset(o)", "")}
    ),
    "val_prob_groups": _groups(),
}
