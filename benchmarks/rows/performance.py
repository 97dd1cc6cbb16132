"""ROC curves, beside R's pROC package."""

from typing import Any

import numpy as np

import pycal
from benchmarks.harness import Row


def _markers(rng: np.random.Generator, n: int) -> dict[str, Any]:
    p = rng.beta(2, 3, n)
    return {"y": (rng.random(n) < p).astype(float), "p": p}


ROWS = (
    Row(
        "roc with its interval",
        (100, 10_000, 1_000_000),
        _markers,
        lambda y, p: np.array(pycal.roc(y, p).ci_auc()),
        "as.numeric(ci.auc(roc(y, p, quiet = TRUE)))",
        r_prepare="library(pROC)",
    ),
)
