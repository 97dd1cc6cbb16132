"""The recorded cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case


def probabilities(rng: np.random.Generator, n: int, levels: int, slope: float = 1.0) -> dict[str, Any]:
    """Levels from 1, and proportional-odds predictions that are right if ``slope`` is 1."""
    eta, cuts = rng.normal(0, 1.2, n), np.linspace(-1.3, 1.5, levels - 1)
    reached = 1 / (1 + np.exp(eta[:, None] - cuts))
    y = 1.0 + np.digitize(slope * eta + rng.logistic(size=n), cuts)
    return {"y": y, "p": np.diff(reached, prepend=0, append=1).round(7)}


def ordinal_model(rng: np.random.Generator, n: int, levels: int, spread: float = 0.0) -> dict[str, Any]:
    """A model whose odds are proportional unless the noise has a ``spread`` that grows with x."""
    x, g = rng.normal(size=n).round(3), rng.integers(0, 3, n)
    latent = 0.8 * x + 0.4 * g + np.exp(spread * x) * rng.logistic(size=n)
    y = pd.Categorical(np.digitize(latent, np.linspace(-1, 1.8, levels - 1)).astype(str), ordered=True)
    return {"data": pd.DataFrame({"y": y, "x": 50 + 10 * x, "g": g.astype(str)}), "formula": "y ~ x + g"}


def category_calibration() -> Iterator[Case]:
    rng = np.random.default_rng(1)
    plain = probabilities(rng, 90, 3)
    yield Case("right", plain)
    yield Case("too extreme", probabilities(rng, 150, 5, 0.4))
    yield Case("frequency weights", plain | {"weights": rng.integers(0, 4, 90).astype(float)})
    yield Case("a level that is never seen", plain | {"y": np.minimum(plain["y"], 2)})
    yield Case("not adding up", plain | {"p": 0.9 * plain["p"]}, refused=True)
    yield Case("an unknown level", plain | {"y": plain["y"] + 1}, refused=True)


def proportional_odds() -> Iterator[Case]:
    rng, cheese = np.random.default_rng(2), load("cheese")
    yield Case(
        "cheese", {"data": cheese, "formula": "Taste ~ Cheese", "weights": cheese["N"].to_numpy(float)}
    )
    yield Case("proportional", ordinal_model(rng, 200, 4))
    yield Case("not proportional, probit", ordinal_model(rng, 300, 3, 0.5) | {"link": "probit"})


def po_test() -> Iterator[Case]:
    rng = np.random.default_rng(2)
    yield Case("proportional", ordinal_model(rng, 200, 4))
    yield Case(
        "weights", ordinal_model(rng, 300, 3, 0.5) | {"weights": rng.integers(0, 4, 300).astype(float)}
    )


def ordinal_residuals() -> Iterator[Case]:
    rng = np.random.default_rng(3)
    yield Case("right", probabilities(rng, 80, 4))
    yield Case("too extreme", probabilities(rng, 120, 6, 0.3) | {"seed": 42, "n": 250})
