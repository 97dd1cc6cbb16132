"""Strategies for regression problems: a data frame, and a formula that suits it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from rparity.fuzz.columns import factors, generators, numbers, rescaled

Outcome = Literal["binary", "count", "ordinal", "continuous", "positive"]

TRAITS = (
    "factor",
    "interaction",
    "weights",
    "offset",
    "missing",
    "odd levels",
    "rare level",
    "unused level",
    "zero weights",
    "fractional weights",
    "aliasing",
    "near separation",
    "bad scaling",
    "tiny",
)


@dataclass(frozen=True)
class Regression:
    """``data`` has the outcome y, numbers x1, x2, ..., and perhaps a factor g, weights w and an offset o.

    ``weights`` names the weights' column, if any. An offset is part of the formula.
    """

    data: pd.DataFrame
    formula: str
    weights: str | None = None
    traits: frozenset[str] = frozenset()


@st.composite
def regressions(
    draw: st.DrawFn,
    outcome: Outcome = "continuous",
    *,
    min_rows: int = 15,
    max_rows: int = 120,
    max_predictors: int = 3,
    traits: Collection[str] = TRAITS,
) -> Regression:
    """A regression problem with a few of the ``traits``. Only "tiny" goes below ``min_rows``."""
    if outcome not in get_args(Outcome) or not set(traits) <= set(TRAITS):
        raise ValueError(f"Choose the outcome from {get_args(Outcome)} and the traits from {TRAITS}.")
    has = frozenset(trait for trait in TRAITS if trait in traits and draw(_sometimes(trait)))
    n = draw(st.integers(3, 10) if "tiny" in has else st.integers(min_rows, max_rows))
    columns: dict[str, Any] = {
        f"x{j + 1}": draw(numbers(n)) for j in range(draw(st.integers(1, max_predictors)))
    }
    terms = list(columns)
    effects = draw(generators())
    signal: Any = sum(effects.normal(0, 0.7) * _standardised(x) for x in columns.values()) + effects.normal(
        0, 0.4
    )
    if has & {"factor", "odd levels", "rare level", "unused level"}:
        kinds = factors(
            n, rare="rare level" in has, unused="unused level" in has, odd_names="odd levels" in has
        )
        columns["g"] = group = draw(kinds)
        signal += effects.normal(0, 0.5, 8)[group.codes]
        terms.append("g")
    if "interaction" in has and len(terms) > 1:
        terms.append(f"x1:{terms[-1]}")
    if "aliasing" in has:
        columns["twice"] = 2 * columns["x1"]
        terms.insert(draw(st.integers(0, len(terms))), "twice")
    if "offset" in has:
        columns["o"] = draw(generators()).normal(0, 0.3, n).round(3)
        terms.append("offset(o)")
    if "bad scaling" in has:
        columns["x1"] = draw(rescaled(columns["x1"], keep=False))
    if weighted := bool(has & {"weights", "zero weights", "fractional weights"}):
        columns["w"] = _weights(draw(generators()), n, has)
    strength = 6 if "near separation" in has and outcome in ("binary", "ordinal") else 1
    data = pd.DataFrame({"y": draw(_outcomes(outcome, strength * signal)), **columns})
    if "missing" in has:
        column = draw(st.sampled_from([name for name in data if name != "w"]))
        data[column] = data[column].mask(draw(generators()).random(n) < 0.1)
    return Regression(data, "y ~ " + " + ".join(terms), "w" if weighted else None, has)


def data_frames(outcome: Outcome = "continuous", **options: Any) -> st.SearchStrategy[pd.DataFrame]:
    """The data frames of ``regressions``, which always have the columns y and x1."""
    return regressions(outcome, **options).map(lambda regression: regression.data)


def _sometimes(trait: str) -> st.SearchStrategy[bool]:
    one_in = 3 if trait in ("factor", "interaction", "weights") else 10
    return st.sampled_from([False] * (one_in - 1) + [True])


def _standardised(values: np.ndarray) -> np.ndarray:
    return np.clip((values - values.mean()) / (values.std() or 1), -3, 3)


def _weights(rng: np.random.Generator, n: int, has: frozenset[str]) -> np.ndarray:
    sizes, chances = rng.random((n, 2)).T
    weights = (0.2 + 3 * sizes).round(2) if "fractional weights" in has else np.ceil(4 * sizes)
    return np.where(chances < 0.15, 0.0, weights) if "zero weights" in has else weights


@st.composite
def _outcomes(draw: st.DrawFn, outcome: Outcome, signal: np.ndarray) -> Any:
    rng, n = draw(generators()), len(signal)
    if outcome == "binary":
        return (signal + rng.logistic(size=n) > 0).astype(float)
    if outcome == "count":
        spread = draw(st.sampled_from([0.0, 0.7]))
        level = draw(st.sampled_from([1.0, -0.5, 3.0]))
        return rng.poisson(np.exp(level + signal / 2 + draw(generators()).normal(0, spread, n))).astype(float)
    if outcome == "positive":
        return (np.exp(1 + signal / 3) * rng.gamma(6, 1 / 6, n)).round(3) + 0.001
    if outcome == "continuous":
        return (signal + rng.normal(size=n)).round(3)
    count = draw(st.integers(3, 5))
    latent = signal + rng.logistic(size=n)
    codes = np.searchsorted(np.quantile(latent, np.arange(1, count) / count), latent)
    return pd.Categorical.from_codes(codes, [f"S{j + 1}" for j in range(count)], ordered=True)
