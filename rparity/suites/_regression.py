"""What the suites of lm, glm and glm_nb share: inputs, quantities, and cases stated in one line."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case, Inputs, Model, Quantity

# weights, offset and subset name columns.
DEFAULTS: Inputs = {
    "weights": None,
    "offset": None,
    "subset": None,
    "na_action": "omit",
    "contrasts": None,
}
# Results by row are compared in every stride-th row.
ROW_DEFAULTS: Inputs = {"newdata": None, "stride": 1}


# The gain from a term is a difference of deviances, so it carries their rounding error.
TABLE_QUANTITIES = tuple(
    Quantity(table + part, floor=floor, printout=part == "_text")
    for table in ("anova", "drop1", "comparison")
    for part, floor in (("", 1e-4), ("_p", 0), ("_text", 0))
)

COOKS_DISTANCE = Quantity(
    "cooks_distance", floor=1e-3, atol=1e-18, reason="below that it is squared rounding error"
)

_KEPT_ROWS = 12


def case(name: str, data: str | pd.DataFrame, formula: str, *quantities: Quantity, **inputs: Any) -> Case:
    """A case on a data frame, or on the shipped data set of that name."""
    frame = load(data) if isinstance(data, str) else data
    refused = inputs.pop("refused", False)
    return Case(name, {"data": frame, "formula": formula, **inputs}, quantities, refused)


def thinned(*cases: Iterable[Case]) -> Iterator[Case]:
    """The cases with about a dozen rows of each result, which keeps their recordings small."""
    for each in chain(*cases):
        stride = 1 if "newdata" in each.inputs else max(1, len(each.inputs["data"]) // _KEPT_ROWS)
        yield replace(each, inputs={**each.inputs, "stride": stride})


def by_row(name: str, digits: float = 9) -> Quantity:
    """A quantity with a value for each row, some of which may cancel to nearly zero."""
    return Quantity(name, digits, floor=1e-3)


def glm_inputs(model: Model) -> Inputs | None:
    """The glm that suits a user's response."""
    family = {"binary": "binomial", "count": "poisson", "continuous": "gaussian"}.get(model.response)
    return None if family is None else {"data": model.data, "formula": model.formula, "family": family}


def numeric_inputs(model: Model) -> Inputs | None:
    """A user's model, where its response is a measurement or a count."""
    suits = model.response in ("continuous", "count")
    return {"data": model.data, "formula": model.formula} if suits else None


def tall() -> pd.DataFrame:
    """More rows than pycal takes in one block. Whole numbers keep its recordings small."""
    made = generated(34_000)
    thousandths = (1000 * made[["y", "x", "z"]]).round().astype(int)
    return pd.concat([thousandths, made[["event", "count", "g", "w"]]], axis=1)


def generated(n: int = 80, seed: int = 1) -> pd.DataFrame:
    """Responses of each kind, with predictors that are well or badly scaled, aliased or incomplete."""
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, n)).round(3)
    group = rng.integers(0, 3, n)
    eta = 0.3 + 0.6 * x - 0.4 * z + 0.3 * group
    trials = rng.integers(0, 9, n)
    hits = rng.binomial(trials, 1 / (1 + np.exp(-eta)))
    return pd.DataFrame(
        {
            "y": (eta + noise).round(3),
            "event": eta + rng.logistic(size=n) > 0,
            "count": rng.negative_binomial(2, 2 / (2 + np.exp(1 + eta / 2))),
            "amount": (np.exp(1 + eta / 4) * rng.gamma(12, 1 / 12, n)).round(3),
            "hits": hits,
            "misses": trials - hits,
            "x": x,
            "z": z,
            "g": np.array(["low", "High", "mid"])[group],
            "sum": x + z,
            "constant": 5.0,
            "huge": x * 1e6,
            "year": z + 2000,
            "near": (x + 1e-4 * rng.normal(size=n)).round(7),
            "gappy": np.where(rng.random(n) < 0.15, np.nan, z),
            "w": rng.integers(0, 4, n),
            "fraction": rng.uniform(0.2, 3, n).round(2),
            "shift": rng.normal(0, 0.3, n).round(3),
            "keep": rng.random(n) < 0.8,
        }
    )
