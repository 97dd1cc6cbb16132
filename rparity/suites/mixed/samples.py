"""Made-up grouped data, for the recorded cases and the fuzzer."""

from typing import Any

import numpy as np
import pandas as pd


def grouped(seed: int, groups: int = 14, size: int = 9, spread: float = 0.7) -> pd.DataFrame:
    """Unbalanced groups g, nested in top and crossed with h, and a response of every kind."""
    rng = np.random.default_rng(seed)
    n = groups * size
    g = np.concatenate([np.arange(groups), rng.integers(0, groups, n - groups)])
    h, x, f = rng.integers(0, 7, n), rng.normal(size=n).round(2), rng.integers(0, 3, n)
    own = rng.normal(0, spread, (groups, 2)) @ [[1, 0.3], [0, 0.6]]
    shared = rng.normal(0, spread * 0.7, 7)[h] + rng.normal(0, spread * 0.7, groups)[g // 3]
    eta = 0.3 + (0.5 + own[g, 1]) * x + 0.4 * (f == 1) + own[g, 0] + shared
    chance, mean, trials = 1 / (1 + np.exp(-eta)), np.exp(0.8 + 0.6 * eta), rng.integers(2, 15, n)
    successes, spread_out = rng.binomial(trials, chance), rng.poisson(mean * rng.gamma(2, 0.5, n))
    varied = rng.beta(6 * chance, 6 * (1 - chance)).clip(0.001, 0.999)
    columns = {
        "g": [f"g{each}" for each in g],
        "top": g // 3,
        "h": h,
        "x": x,
        "z": rng.uniform(0, 3, n).round(2),
        "f": np.array(["low", "mid", "High"])[f],
        "w": rng.integers(1, 4, n),
        "o": rng.uniform(-0.3, 0.3, n).round(2),
        "y": (10 + 3 * eta + rng.normal(0, 2, n)).round(2),
        "event": rng.binomial(1, chance),
        "trials": trials,
        "won": successes,
        "share": successes / trials,
        "clumped": rng.binomial(trials, varied),
        "cover": varied.round(3),
        "count": rng.poisson(mean),
        "many": spread_out,
        "sparse": rng.poisson(3 * mean * rng.gamma(4, 0.25, n)) * rng.binomial(1, 0.7, n),
    }
    return pd.DataFrame(columns)


def series(seed: int, rows: int, count: int = 30, memory: float = 0.5) -> dict[str, Any]:
    """An autocorrelated response with simulations of it, times and places, and its covariance as rotation."""
    rng = np.random.default_rng(seed)
    time = rng.permutation(rows) * 1.5
    covariance = memory ** np.abs(np.subtract.outer(time, time) / 1.5)
    values = (np.linalg.cholesky(covariance) @ rng.normal(size=(rows, count + 1))).round(5)
    x, y = (time + rng.normal(size=(2, rows))).round(4)
    return {
        "simulated": values[:, 1:],
        "observed": values[:, 0],
        "time": time,
        "x": x,
        "y": y,
        "rotation": covariance,
    }
