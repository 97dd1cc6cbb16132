"""The recorded cases."""

from collections.abc import Iterator

import numpy as np

from pycal_fixtures import load
from rparity.audit.suite import Case
from rparity.suites.val_prob.cases import predictions

THRESHOLDS = np.array([0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 0.9])


def _shared() -> Iterator[Case]:
    yield Case("challenger", {"data": load("challenger"), "formula": "y ~ x"})
    yield Case("well calibrated", predictions(1, 300))
    yield Case("too extreme", predictions(2, 200, shift=0.6, slope=0.4))
    yield Case("ties and certain predictions", predictions(4, 300, decimals=1))
    plain, gaps = predictions(6, 60), np.arange(60) % 9
    yield Case("frequency weights", {**plain, "weights": gaps % 4.0})
    yield Case(
        "missing values",
        {"y": np.where(gaps, plain["y"], np.nan), "p": np.where(gaps - 1, plain["p"], np.nan)},
    )
    yield Case("one outcome", {"y": np.ones(60), "p": plain["p"]}, refused=True)


def performance() -> Iterator[Case]:
    yield from _shared()
    yield Case("reversed, at 80%", {**predictions(3, 80, slope=-1), "level": 0.8, "seed": 7})
    yield Case("separated", {"y": np.repeat([0.0, 1], 10), "p": np.arange(1, 21) / 22})


def decision_curve() -> Iterator[Case]:
    yield from _shared()
    yield Case("harm", {**predictions(3, 80), "harm": 0.02})


def hosmer_lemeshow() -> Iterator[Case]:
    yield from _shared()
    yield Case("seven groups", {**predictions(3, 80), "g": 7})


def roc() -> Iterator[Case]:
    pima = load("pima_te")
    y, glucose, mass = (
        np.asarray(values, dtype=float) for values in (pima["type"] == "Yes", pima["glu"], pima["bmi"])
    )
    gaps = np.arange(len(y)) % 11
    yield Case("paired markers", {"y": y, "x": glucose, "other": mass})
    yield Case("lower in cases", {"y": y, "x": -glucose, "other": -mass, "alternative": "less", "level": 0.9})
    yield Case("against the direction", {"y": y, "x": -mass, "direction": "<"})
    yield Case(
        "missing in each",
        {"y": y, "x": np.where(gaps, glucose, np.nan), "other": np.where(gaps - 1, mass, np.nan)},
    )
    yield Case(
        "unpaired",
        {"y": y[:150], "x": mass[:150], "other_y": y[150:], "other": mass[150:], "alternative": "greater"},
    )
    yield Case("tied best thresholds", {"y": np.array([0.0, 0, 1, 0, 1, 1, 0, 1]), "x": np.arange(8.0)})
    yield Case("one outcome", {"y": np.ones(len(y)), "x": mass}, refused=True)


def gof_test() -> Iterator[Case]:
    yield Case("challenger", {"data": load("challenger"), "formula": "y ~ x"})
    yield Case("splines and gaps", {"data": load("pima_tr2"), "formula": "type ~ rcs(age, 3) + glu + bmi"})


def val_prob_groups() -> Iterator[Case]:
    plain, rng = predictions(7, 240, shift=0.3), np.random.default_rng(8)
    sites = [f"site {number}" for number in rng.integers(1, 4, 240)]
    yield Case("all as one", {**plain, "group": True})
    yield Case("sites", {**plain, "group": sites})
    yield Case("quartiles of age", {**plain, "group": rng.normal(60, 25, 240).round(1)})
    yield Case("frequencies", {**plain, "group": sites, "weights": rng.integers(1, 5, 240).astype(float)})
    yield Case("normalised", {**plain, "group": True, "weights": rng.uniform(1, 9, 240), "normwt": True})
