"""The GiViTI calibration belt and test."""

from typing import Any

import numpy as np

import pycal
from benchmarks.harness import Row

_BELT = """
belt <- givitiR::givitiCalibrationBelt(o, e, devel)
unname(c(belt$m, belt$statistic))
"""


def _launches(rng: np.random.Generator, n: int) -> dict[str, Any]:
    fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    return {"o": fit.y, "e": fit.fitted_values.to_numpy(), "devel": "internal"}


def _pairs(rng: np.random.Generator, n: int) -> dict[str, Any]:
    log_odds = rng.normal(-1, 1.2, n)
    outcomes = 0.1 + 0.9 * log_odds + rng.logistic(size=n) > 0
    return {"o": outcomes.astype(float), "e": 1 / (1 + np.exp(-log_odds)), "devel": "external"}


def _belt(o: np.ndarray, e: np.ndarray, devel: str) -> list[float]:
    belt = pycal.calibration_belt(o, e, devel=devel)
    return [belt.m, belt.statistic]


ROWS = (
    Row("belt, Challenger", (23,), _launches, _belt, _BELT, goals={"R": 1000}),
    Row("belt", (100, 10_000, 100_000), _pairs, _belt, _BELT, goals={"R": 700}),
    Row(
        "calibration test",
        (100, 10_000, 1_000_000),
        _pairs,
        lambda o, e, devel: pycal.calibration_test(o, e, devel=devel).statistic,
        "unname(givitiR::givitiCalibrationTest(o, e, devel)$statistic)",
    ),
)
