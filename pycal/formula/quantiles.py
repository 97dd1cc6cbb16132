"""R's default sample quantiles."""

import numpy as np
from numpy.typing import ArrayLike


def quantile(x: np.ndarray, probs: ArrayLike) -> np.ndarray:
    """R's ``quantile(x, probs)`` for complete data. numpy's rounds differently, which moves tied values."""
    position = 1 + (len(x) - 1) * np.asarray(probs, dtype=float)
    below, above = np.floor(position).astype(np.intp), np.ceil(position).astype(np.intp)
    ordered = np.sort(x)
    low, high, share = ordered[below - 1], ordered[above - 1], position - below
    return np.where(low == high, low, (1 - share) * low + share * high)
