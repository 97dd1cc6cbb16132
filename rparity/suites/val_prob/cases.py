"""The recorded cases."""

from collections.abc import Iterator

import numpy as np

from pycal_fixtures import load
from rparity.audit.suite import Case, Inputs


def predictions(seed: int, n: int, shift: float = 0.0, slope: float = 1.0, decimals: int = 5) -> Inputs:
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-0.5, 1.4, n)
    y = shift + slope * log_odds + rng.logistic(size=n) > 0
    return {"y": y.astype(float), "p": (1 / (1 + np.exp(-log_odds))).round(decimals)}


def cases() -> Iterator[Case]:
    yield Case("challenger", {"data": load("challenger"), "formula": "y ~ x"})
    yield Case("default", {"data": load("default"), "formula": "default ~ balance + student"})
    yield Case("well calibrated", predictions(1, 500))
    yield Case("too extreme", predictions(2, 300, shift=0.6, slope=0.4))
    yield Case("reversed", predictions(3, 80, slope=-1))
    yield Case("ties and certain predictions", predictions(4, 400, decimals=1))
    yield Case("events given no chance", predictions(5, 400, shift=2, decimals=1))
    plain = predictions(6, 60)
    yield Case("log odds", {"y": plain["y"], "logit": (8 * plain["p"] - 3).round(3)})
    gaps = np.arange(60) % 9
    yield Case(
        "missing values",
        {"y": np.where(gaps, plain["y"], np.nan), "p": np.where(gaps - 1, plain["p"], np.nan)},
    )
    yield Case("constant predictions", {"y": plain["y"], "p": np.full(60, 0.3)})
    yield Case("two constant predictions", {"y": np.array([0.0, 1]), "p": np.full(2, 0.3)})
    yield Case("one outcome", {"y": np.ones(60), "p": plain["p"]}, refused=True)
    yield Case("unequal lengths", {"y": plain["y"][1:], "p": plain["p"]}, refused=True)
