"""R's default sample quantiles."""

import numpy as np
from numpy.typing import ArrayLike

_FEW, _MANY_ROWS = 2, 20_000


def quantile(x: np.ndarray, probs: ArrayLike) -> np.ndarray:
    """R's ``quantile(x, probs)`` for complete data. numpy's rounds differently, which moves tied values."""
    position = 1 + (len(x) - 1) * np.asarray(probs, dtype=float)
    below, above = np.floor(position).astype(np.intp), np.ceil(position).astype(np.intp)
    is_few = below.size <= _FEW and len(x) > _MANY_ROWS
    ordered = _ordered_at(x, np.union1d(below, above) - 1) if is_few else np.sort(x)
    low, high, share = ordered[below - 1], ordered[above - 1], position - below
    return np.where(low == high, low, (1 - share) * low + share * high)


def _ordered_at(x: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A copy that is sorted at these rising places. numpy is far quicker at one place than at several."""
    ordered, start = x.copy(), 0
    for place in places.tolist():
        rest = ordered[start:]
        if place == start:
            least = rest.argmin()
            rest[0], rest[least] = rest[least], rest[0]
        else:
            rest.partition(place - start)
        start = place + 1
    return ordered
