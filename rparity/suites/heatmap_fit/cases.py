"""The recorded cases."""

from collections.abc import Iterator

import numpy as np

import pycal_fixtures
from rparity.audit.suite import Case, Inputs


def _predictions(seed: int, n: int, bend: float = 0.0, decimals: int = 4) -> Inputs:
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(0, 1.3, n)
    y = log_odds + bend * (log_odds**2 - 1) + rng.logistic(size=n) > 0
    return {"y": y.astype(float), "p": (1 / (1 + np.exp(-log_odds))).round(decimals)}


def cases() -> Iterator[Case]:
    load = pycal_fixtures.load
    challenger = {"data": load("challenger"), "formula": "y ~ x"}
    yield Case("challenger", {**challenger, "reps": 1000})
    yield Case("challenger, fixed span", {**challenger, "span": 0.75, "seed": 7})
    yield Case("birth weight", {"data": load("birthwt"), "formula": "low ~ lwt + smoke + ht", "span": "gcv"})
    yield Case("missing values", {"data": load("pima_tr2"), "formula": "type ~ glu + bmi + bp"})
    yield Case("a missed bend", _predictions(1, 300, bend=0.5))
    yield Case("approximate trace", {**_predictions(2, 1100, bend=0.2), "reps": 50})
    yield Case("ties and certain predictions", _predictions(3, 400, decimals=1))
    yield Case("narrow span", {**_predictions(4, 150), "span": 0.15})
    yield Case("tiny", _predictions(5, 8))
    yield Case("pseudoinverse", {"y": np.ones(5), "p": np.array([0.8, 0.8, 0.6, 0.7, 0.7]), "reps": 20})
    yield Case("one prediction", {"y": np.array([0.0, 1, 1, 0]), "p": np.full(4, 0.5)}, refused=True)
