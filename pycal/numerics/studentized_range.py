"""The distribution of the range of normal means over an independent standard error.

Both of its integrals are of smooth bells, on which the trapezoid rule converges faster than any power.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import erfc, log_ndtr, ndtr, ndtri, stdtrit

from pycal.numerics.brent import uniroot

_STEP = 0.2
_NODES = np.arange(-8.6, 8.7, _STEP)


def _range_tail(width: np.ndarray, means: float) -> np.ndarray:
    """P(range > width): the greatest lies at z, and some other one lies below z - width."""
    if means == 2:
        return erfc(width / 2)
    z = width[:, None] / 2 + _NODES
    log_below = log_ndtr(z)
    with np.errstate(divide="ignore"):
        log_within = np.log1p(-np.minimum(ndtr(z - width[:, None]) / np.exp(log_below), 1))
    heights = np.exp((means - 1) * log_below - z * z / 2) * -np.expm1((means - 1) * log_within)
    return heights.sum(axis=1) * (means * _STEP / math.sqrt(2 * math.pi))


def _tail(q: float, means: float, df: float) -> float:
    if not 0 < q < math.inf:
        return math.nan if math.isnan(q) else float(q <= 0)
    if df == math.inf:
        return float(_range_tail(np.array([q]), means)[0])
    # Over the logarithm of the standard error. A large q is met where that error is small.
    peak, spread = -math.log1p(q * q / (2 * df)) / 2, 1 / math.sqrt(2 * df)
    step = min(0.6 * spread, 0.07)
    logs = np.arange(peak - 8.5 * spread - 30 / df, min(0.0, peak + 2) + min(8.5 * spread, 2.5), step)

    def density(at: np.ndarray) -> np.ndarray:
        return np.exp(df * (at - np.expm1(2 * at) / 2))

    whole = density(np.arange(-8.5 * spread - 36 / df, min(8.5 * spread, 2.5), step)).sum()
    return float(density(logs) @ _range_tail(q * np.exp(logs), means) / whole)


def range_p(q: np.ndarray, means: float, df: float) -> np.ndarray:
    """The upper tail, which is R's ``ptukey(q, means, df, lower.tail = FALSE)``."""
    return np.minimum([_tail(each, means, df) for each in q.tolist()], 1.0)


@lru_cache(maxsize=64)
def range_quantile(level: float, means: float, df: float) -> float:
    """R's ``qtukey``. It lies between those of one pair and of all pairs under Bonferroni's bound."""
    tails = (1 - level) / np.array([2, means * (means - 1)])
    low, high = -math.sqrt(2) * (ndtri(tails) if df == math.inf else stdtrit(df, tails))
    return uniroot(lambda q: math.log(_tail(q, means, df) / (1 - level)), 0.99 * low, 1.01 * high, 1e-13)
