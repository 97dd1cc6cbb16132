"""Compiled lowess passes over rows of points that are already sorted by x (Cleveland, 1979)."""

import numpy as np

from pycal.smoothers.compiled import compiled, plain, vectorised

# Shares of the radius: beyond the first a point has no weight, within the second it has full weight.
_OUTER, _INNER = 0.999, 0.001
# A slope is fitted only where the local spread of x passes this share of its whole range.
_LEAST_SPREAD = 0.001
# Narrow windows can fit their points exactly, and robustness weights then hang on the last bit of each
# residual. Up to this many neighbours the sums are therefore rounded in R's order.
_NARROW = 12
# Python, which alone can answer Ctrl-C, gets control back after about this many pairs of points.
_PAIRS_AT_ONCE = 50_000_000


@compiled
def _narrow_fit(
    x: np.ndarray,
    y: np.ndarray,
    trust: np.ndarray,
    centre: float,
    radius: float,
    least_spread: float,
    share: np.ndarray,
) -> tuple[float, float]:
    """The window's total weight, and its weighted line at ``centre`` as a weighted mean of y."""
    total = 0.0
    for j in range(x.size):
        distance = abs(x[j] - centre)
        ratio = distance / radius
        taper = 1.0 - ratio * ratio * ratio
        weight = 1.0 if distance <= _INNER * radius else taper * taper * taper
        share[j] = weight * trust[j] if distance <= _OUTER * radius else 0.0
        total += share[j]
    mean = variance = value = 0.0
    for j in range(x.size):
        share[j] /= total
        mean += share[j] * x[j]
    for j in range(x.size):
        variance += share[j] * ((x[j] - mean) * (x[j] - mean))
    tilt = (centre - mean) / variance if radius > 0 and np.sqrt(variance) > least_spread else 0.0
    for j in range(x.size):
        value += share[j] * (tilt * (x[j] - mean) + 1.0) * y[j]
    return total, value


@vectorised
def _wide_fit(
    x: np.ndarray, y: np.ndarray, trust: np.ndarray, centre: float, radius: float, least_spread: float
) -> tuple[float, float]:
    """The same as :func:`_narrow_fit`, from moments gathered in one pass."""
    inverse = 1.0 / radius
    inner, outer = _INNER * radius, _OUTER * radius
    total = sum_x = sum_xx = sum_y = sum_xy = 0.0
    for j in range(x.size):
        offset = x[j] - centre
        distance = abs(offset)
        ratio = distance * inverse
        taper = 1.0 - ratio * ratio * ratio
        weight = 1.0 if distance <= inner else taper * taper * taper
        weight = weight * trust[j] if distance <= outer else 0.0
        moment = weight * offset
        total += weight
        sum_x += moment
        sum_xx += moment * offset
        sum_y += weight * y[j]
        sum_xy += moment * y[j]
    mean, level = sum_x / total, sum_y / total
    variance = sum_xx / total - mean * mean
    if variance > least_spread * least_spread:
        level -= mean * (sum_xy / total - mean * level) / variance
    return total, level


@compiled
def _window_end(x: np.ndarray, i: int, reach: float) -> int:
    """One past the last point within ``reach`` to the right of point ``i``."""
    inside, outside = i, x.size
    while outside - inside > 1:
        middle = (inside + outside) // 2
        if x[middle] - x[i] <= reach:
            inside = middle
        else:
            outside = middle
    return outside


@compiled
def _smooth_row(
    x: np.ndarray,
    y: np.ndarray,
    trust: np.ndarray,
    neighbours: int,
    delta: float,
    scratch: np.ndarray,
    fitted: np.ndarray,
    place: np.ndarray,
) -> bool:
    """Go on from ``place``: the window's start, the last point done and the next. True if the row is done."""
    n = x.size
    least_spread = _LEAST_SPREAD * (x[n - 1] - x[0])
    start, done, i = place[0], place[1], place[2]
    for _ in range(1 + _PAIRS_AT_ONCE // neighbours):
        if done == n - 1:
            break
        while start + neighbours < n and x[i] - x[start] > x[start + neighbours] - x[i]:
            start += 1
        radius = max(x[i] - x[start], x[start + neighbours - 1] - x[i])
        stop = _window_end(x, i, _OUTER * radius)
        near_x, near_y, near_trust = x[start:stop], y[start:stop], trust[start:stop]
        if neighbours <= _NARROW or radius == 0:
            total, value = _narrow_fit(near_x, near_y, near_trust, x[i], radius, least_spread, scratch)
        else:
            total, value = _wide_fit(near_x, near_y, near_trust, x[i], radius, least_spread)
        fitted[i] = value if total > 0 else y[i]

        for j in range(done + 1, i):
            along = (x[j] - x[done]) / (x[i] - x[done])
            fitted[j] = along * fitted[i] + (1.0 - along) * fitted[done]
        done = i
        while done + 1 < n and x[done + 1] == x[i]:
            done += 1
            fitted[done] = fitted[i]
        # The next fit is at the farthest point within delta, or else at the very next one.
        limit = x[i] + delta
        i = done + 1
        while i + 1 < n and x[i + 1] <= limit:
            i += 1
    place[0], place[1], place[2] = (0, -1, 0) if done == n - 1 else (start, done, i)
    return done == n - 1


@compiled
def _smooth_rows(
    x: np.ndarray,
    y: np.ndarray,
    trust: np.ndarray,
    neighbours: int,
    delta: np.ndarray,
    fitted: np.ndarray,
    first: int,
    place: np.ndarray,
) -> int:
    """Go on from the row ``first``, and return the first row that is not done."""
    scratch = np.empty(x.shape[1])
    for row in range(first, x.shape[0]):
        if not _smooth_row(x[row], y[row], trust, neighbours, delta[row], scratch, fitted[row], place):
            return row
    return x.shape[0]


@compiled
def _interpolate_rows(x: np.ndarray, y: np.ndarray, at: np.ndarray, values: np.ndarray) -> None:
    n = x.shape[1]
    for row in range(x.shape[0]):
        j = 0
        for k in range(at.size):
            if not x[row, 0] <= at[k] <= x[row, n - 1]:
                values[row, k] = np.nan
                continue
            if at[k] < x[row, j]:
                j = 0
            while j + 1 < n and x[row, j + 1] <= at[k]:
                j += 1
            values[row, k] = y[row, j]
            if at[k] > x[row, j]:
                along = (at[k] - x[row, j]) / (x[row, j + 1] - x[row, j])
                values[row, k] += (y[row, j + 1] - y[row, j]) * along


def lowess_rows(
    x: np.ndarray,
    y: np.ndarray,
    f: float = 2 / 3,
    delta: float | None = None,
    trust: np.ndarray | None = None,
) -> np.ndarray:
    """R's ``lowess(x[k], y[k], f, iter = 0)$y`` for each row k of two (rows, n) arrays.

    Each row of ``x`` is finite and ascending. ``delta`` defaults to 1% of each row's range. ``trust`` holds
    n robustness weights.
    """
    x, y = plain(x), plain(y)
    rows, n = x.shape
    neighbours = min(n, max(2, int(min(f, 1.0) * n + 1e-7)))
    deltas = 0.01 * (x[:, -1] - x[:, 0]) if delta is None else np.full(rows, float(delta))
    trust = np.ones(n) if trust is None else plain(trust)
    fitted, row, place = np.empty((rows, n)), 0, np.array([0, -1, 0])
    while row < rows:
        row = _smooth_rows(x, y, trust, neighbours, deltas, fitted, row, place)
    return fitted


def interpolate_rows(x: np.ndarray, fitted: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Each row's curve at the points ``at``, NaN outside that row's range: R's ``approx``.

    Points in ascending order are the quickest.
    """
    values = np.empty((len(x), len(at)))
    _interpolate_rows(plain(x), plain(fitted), plain(at), values)
    return values
