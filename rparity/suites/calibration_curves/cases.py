"""The recorded cases."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case
from rparity.suites._samples import SHAPES, scatter


def _models() -> dict[str, dict[str, Any]]:
    models: dict[str, dict[str, Any]] = {
        "challenger": {"data": load("challenger"), "formula": "y ~ x"},
        "birth weight": {"data": load("birthwt"), "formula": "low ~ lwt + smoke + ht", "link": "probit"},
        "missing values": {"data": load("pima_tr2"), "formula": "type ~ glu + bmi + bp", "level": 0.8},
    }
    levels = np.random.default_rng(4).integers(0, 4, (67, 2)) * 0.7 + 0.1
    repeated = pd.DataFrame(levels, columns=["a", "b"]).assign(y=(scatter("smooth", 67)["y"] > 0) * 1.0)
    models["repeated rows"] = {"data": repeated, "formula": "y ~ a * b"}
    rng = np.random.default_rng(5)
    risks = rng.beta(1, 2, 150).round(2).clip(0.01, 0.99)
    plain = pd.DataFrame({"y": (rng.random(150) < risks**0.7) * 1.0, "p": risks})
    models["plain predictions"] = {"data": plain, "formula": None}
    models["no events"] = {"data": plain[:20].assign(y=0.0), "formula": None}
    for shape in SHAPES:
        data = scatter(shape, 120)
        data = pd.DataFrame({"x": data["x1"], "y": (data["y"] > 0.2) * 1.0, "w": np.ceil(data["w"])})
        models[shape] = {"data": data, "formula": "y ~ x", "weights": "w" if shape == "smooth" else None}
    return models


def cases(argument: str, settings: tuple[Any, ...]) -> Iterator[Case]:
    """Every setting on both scales for Challenger, and on alternating scales for the other models."""
    scales = cycle(("link", "probability"))
    for name, model in _models().items():
        for setting in settings:
            for scale in islice(scales, 2 if name == "challenger" else 1):
                yield Case(f"{name}, {setting}, {scale}", {**model, argument: setting, "scale": scale})
        next(scales)
