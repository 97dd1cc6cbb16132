"""The recorded cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import pycal_fixtures
from rparity.audit.suite import Case, Inputs

# The true log odds, as a polynomial in the predicted ones, that leads the selection to each degree.
_TRUTHS = {
    "calibrated": (0, 1),
    "overfitted": (0.3, 0.6),
    "quadratic": (-0.4, 1, 0.35),
    "cubic": (0.2, -0.3, 0.3, 0.35),
    "quartic": (0.8, 0.9, -1.3, 0.3, 0.35),
}


def _pairs(seed: int, size: int, truth: str = "calibrated", decimals: int = 4) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    predictions = np.round(1 / (1 + np.exp(-rng.uniform(-2.4, 2.2, size))), decimals)
    log_odds = np.polynomial.polynomial.polyval(np.log(predictions / (1 - predictions)), _TRUTHS[truth])
    return {"o": (rng.random(size) < 1 / (1 + np.exp(-log_odds))).astype(float), "e": predictions}


def _generated(sizes: tuple[int, ...], first_seed: int) -> Iterator[Case]:
    settings = [
        (devel, truth, size) for devel in ("external", "internal") for truth in _TRUTHS for size in sizes
    ]
    for seed, (devel, truth, size) in enumerate(settings, first_seed):
        pairs = _pairs(seed, size, truth)
        if devel == "internal":
            log_odds = np.round(np.log(pairs["e"] / (1 - pairs["e"])), 3)
            pairs = {"data": {"y": pairs["o"], "x": log_odds}, "formula": "y ~ x"}
        yield Case(f"{devel}, {truth}, {size} rows", pairs | {"devel": devel})


def _fitted(name: str, formula: str, **options: Any) -> Inputs:
    return {"data": pycal_fixtures.load(name), "formula": formula, "devel": "internal", **options}


def _options() -> Iterator[Case]:
    gaps = _pairs(1, 120, "overfitted")
    gaps["o"][::17], gaps["e"][5::23] = np.nan, np.nan
    yield Case("missing pairs", gaps)
    yield Case("subset", _pairs(2, 150, "overfitted") | {"subset": np.arange(150) % 3 > 0})
    yield Case("heavy ties", _pairs(3, 400, "quadratic", decimals=1))
    yield Case("low threshold", _pairs(4, 250, "quadratic") | {"thres": 0.5})
    yield Case("high threshold", _pairs(5, 250, "cubic") | {"thres": 0.999})
    yield Case("degree held down", _pairs(6, 300, "cubic") | {"max_deg": 2})
    yield Case("room for degree 6", _pairs(7, 300, "quadratic") | {"max_deg": 6})
    yield Case("internal, degree 4", _pairs(12, 1500, "quartic") | {"devel": "internal"})
    yield Case("pima", _fitted("pima_te", "type ~ glu + bmi + age"))
    yield Case("probit fit", _fitted("pima_te", "type ~ glu + ped", link="probit"))
    rising = np.linspace(0.1, 0.9, 8).round(2)
    yield Case("one event", {"o": np.eye(8)[3], "e": rising}, refused=True)
    yield Case("separation", {"o": (rising > 0.5) * 1.0, "e": rising}, refused=True)
    yield Case("certain prediction", {"o": np.arange(9.0) % 2, "e": np.append(rising, 1)}, refused=True)


def test_cases() -> Iterator[Case]:
    yield Case("challenger", _fitted("challenger", "y ~ x"))
    yield Case("default", _fitted("default", "default ~ balance + student"))
    yield from _generated((80, 2500), 200)
    yield from _options()
    yield Case("every degree added", _pairs(8, 200) | {"thres": 0.0})
    tiny = _pairs(9, 100)
    tiny["o"][:3], tiny["e"][:3] = 0, (1e-12, 1e-9, 1e-6)
    yield Case("predictions down to 1e-12", tiny)


def belt_cases() -> Iterator[Case]:
    yield Case("challenger", _fitted("challenger", "y ~ x", n_points=200))
    yield Case("full grid", _pairs(10, 500, "cubic") | {"n_points": 200})
    yield Case(
        "three levels, odd grid",
        _pairs(11, 200, "overfitted") | {"conf_levels": [0.99, 0.5, 0.9], "n_points": 45},
    )
    yield from _generated((150, 400, 1000), 100)
    yield from _options()
