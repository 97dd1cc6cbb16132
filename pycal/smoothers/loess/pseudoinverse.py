"""Many small least-squares problems, solved by Jacobi's singular value decomposition (Hestenes, 1958)."""

import numpy as np

from pycal.smoothers.compiled import compiled

_EPSILON = float(np.finfo(float).eps)
_SINGULAR = 100 * _EPSILON
_MOST_SWEEPS = 40


@compiled
def _overlap(rows: np.ndarray, first: int, second: int) -> float:
    total = 0.0
    for j in range(len(rows)):
        total += rows[first, j] * rows[second, j]
    return total


@compiled
def _orthogonalise(rows: np.ndarray) -> None:
    """Rotate pairs of rows of [A | b] until those of A are orthogonal. With A = USV', that is [SV' | U'b]."""
    for _ in range(_MOST_SWEEPS):
        settled = True
        for p in range(len(rows)):
            for q in range(p):
                upper, lower, shared = _overlap(rows, q, q), _overlap(rows, p, p), _overlap(rows, p, q)
                if shared * shared <= _EPSILON**2 * upper * lower or min(upper, lower) < _EPSILON**4:
                    continue
                settled, gap = False, (lower - upper) / 2
                tangent = shared / (gap + np.copysign(np.sqrt(gap * gap + shared * shared), gap))
                cosine = 1 / np.sqrt(1 + tangent * tangent)
                for j in range(rows.shape[1]):
                    above, below = rows[q, j], rows[p, j]
                    rows[q, j], rows[p, j] = (
                        cosine * (above - tangent * below),
                        cosine * (below + tangent * above),
                    )
        if settled:
            return


@compiled
def solve(systems: np.ndarray, values: np.ndarray, whitening: np.ndarray, strengths: np.ndarray) -> None:
    """Solve each square [A | b], overwriting it, by the pseudoinverse of A's columns at unit length.

    The other arrays start as zeros. They receive the leading coefficients, V / S in the columns' own units,
    and S, all without the directions that are too weak to keep.
    """
    size = systems.shape[1]
    lengths = np.empty(size)
    for c in range(len(systems)):
        rows = systems[c]
        for j in range(size):
            squares = 0.0
            for k in range(size):
                squares += rows[k, j] * rows[k, j]
            lengths[j] = np.sqrt(squares) if squares else 1.0
            for k in range(size):
                # An entry too small to be rotated away would spoil a coefficient that hangs on faint points.
                rows[k, j] = rows[k, j] / lengths[j] if abs(rows[k, j]) > _EPSILON * lengths[j] else 0.0
        _orthogonalise(rows)
        largest = 0.0
        for k in range(size):
            largest = max(largest, _overlap(rows, k, k))
        for k in range(size):
            square = _overlap(rows, k, k)
            if square > _SINGULAR**2 * largest:
                strengths[c, k] = np.sqrt(square)
                for j in range(size):
                    whitening[c, j, k] = rows[k, j] / square / lengths[j]
                    if j < values.shape[1]:
                        values[c, j] += whitening[c, j, k] * rows[k, size]
