"""R's ``pretty`` and ``approx``, by which rms places the marks on an axis."""

import math

import numpy as np
from numpy.typing import ArrayLike

# How much R favours the larger of two units, and a unit of 5 in particular.
_BIAS, _BIAS_FOR_FIVE = 1.5, 2.75
_SLACK = 1e-10


def pretty(values: ArrayLike, n: int) -> np.ndarray:
    """About ``n`` equal steps of 1, 2 or 5 times a power of ten, which cover some unequal values."""
    low, high = float(np.min(values)), float(np.max(values))
    cell = (high - low) / n
    unit = base = 10.0 ** math.floor(math.log10(cell))
    for factor, bias in ((2, _BIAS), (5, _BIAS_FOR_FIVE), (10, _BIAS)):
        if factor * base - cell >= bias * (cell - unit):
            break
        unit = factor * base
    first, last = math.floor(low / unit + 1e-7), math.ceil(high / unit - 1e-7)
    first -= first * unit > low + _SLACK * unit
    last += last * unit < high - _SLACK * unit
    if (short := n // 3 - (last - first)) > 0:
        below = (short + (first >= 0)) // 2
        first, last = first - below, last + short - below
    marks = np.arange(first, last + 1)
    return marks * unit if unit >= 1 else marks / round(1 / unit)


def approx(x: np.ndarray, y: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Linear interpolation through the mean ``y`` at each distinct ``x``; NaN beyond them."""
    distinct, which = np.unique(x, return_inverse=True)
    return np.interp(at, distinct, np.bincount(which, y) / np.bincount(which), left=np.nan, right=np.nan)
