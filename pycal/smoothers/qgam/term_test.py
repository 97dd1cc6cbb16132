"""mgcv's test that a smooth term is zero, after Wood (2013)."""

import math
import sys
from functools import cache

import numpy as np
from scipy.special import chdtrc

from pycal.smoothers.qgam.basis import Array

_NODES = 64


def smooth_p_value(coefficients: Array, covariance: Array, information: Array, df: float) -> float:
    """A Wald test on the leading ``df`` directions of the fitted curve, where ``df`` may be fractional."""
    values, vectors = np.linalg.eigh(information)
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    variances, axes = np.linalg.eigh(root @ covariance @ root.T)
    known = np.flatnonzero(variances > variances[-1] * sys.float_info.epsilon**0.9)[::-1]
    z = (axes.T @ root @ coefficients)[known] / np.sqrt(variances[known])
    whole, fraction = divmod(max(min(df, z.size), 1), 1)
    last = int(whole) - 1
    statistic = z[: last + 1] @ z[: last + 1]
    if fraction == 0:
        return float(chdtrc(whole, statistic))
    statistic += fraction * z[last + 1] ** 2
    # The cross term's sign depends on the eigenvectors' signs, so the test averages over both.
    cross = math.sqrt(2 * fraction * (1 - fraction)) * z[last] * z[last + 1]
    return (_tail(statistic + cross, last, fraction) + _tail(statistic - cross, last, fraction)) / 2


def _tail(statistic: float, ones: int, fraction: float) -> float:
    """The upper tail of ``ones`` squared normals plus two more whose weights add up to 1 + ``fraction``.

    Such a sum is a chi-square times the weights' average over a random direction, so its tail is a smooth
    integral over that direction. Unlike Davies's method, which R uses, this is accurate far into the tail.
    """
    nodes, weights = _quadrature()
    pair = (1 + fraction + math.sqrt(1 - fraction**2) * np.cos(np.pi * nodes)) / 2
    if ones == 0:
        return float(weights @ chdtrc(2, statistic / pair))
    rest = nodes[:, None] ** 2
    tails = chdtrc(ones + 2, statistic / (rest + (1 - rest) * pair))
    return float((weights * ones * nodes ** (ones - 1)) @ tails @ weights)


@cache
def _quadrature() -> tuple[Array, Array]:
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    return (nodes + 1) / 2, weights / 2
