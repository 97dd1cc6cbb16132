"""B-spline and natural spline bases, held as one polynomial per interval and column."""

import math
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

_BLOCK = 16_384


@dataclass(frozen=True, slots=True)
class Pieces:
    """A basis whose piece i is a polynomial in ``x - pivots[i]``.

    The first piece lies left of the boundary, and the last starts at the right boundary.
    ``coefficients`` is indexed by column, power and piece.
    """

    pivots: np.ndarray
    coefficients: np.ndarray

    def basis(self, x: np.ndarray) -> np.ndarray:
        """The columns at any points; NaN where the point is."""
        columns = np.empty((len(x), len(self.coefficients)), order="F")
        for start in range(0, len(x), _BLOCK):
            points = x[start : start + _BLOCK]
            piece = self.pivots[1:].searchsorted(points, side="right")
            distance = points - self.pivots[piece]
            total = self.coefficients[:, -1].take(piece, axis=1)
            for power in range(self.coefficients.shape[1] - 2, -1, -1):
                total *= distance
                total += self.coefficients[:, power].take(piece, axis=1)
            columns[start : start + _BLOCK] = total.T
        return columns


def b_spline(interior: np.ndarray, low: float, high: float, degree: int, intercept: bool) -> Pieces:
    """The basis of ``splines::bs``, whose outer polynomials continue beyond the boundary."""
    ordered = sorted([low, high] * (degree + 1) + interior.tolist())
    starts = sorted({knot for knot in ordered if low <= knot < high})
    knots, pivots = np.array(ordered)[:, None, None], np.array([low, *starts, high])
    coefficients = np.zeros((len(knots) - 1, degree + 1, len(pivots)))
    for piece, start in enumerate([low, *starts, starts[-1]]):
        coefficients[bisect_right(ordered, start) - 1, 0, piece] = 1
    distances = pivots - knots
    # The Cox-de Boor recursion, applied to polynomials instead of values.
    for order in range(1, degree + 1):
        spans = [right - left or 1.0 for left, right in zip(ordered, ordered[order:], strict=False)]
        scaled = coefficients / np.array(spans)[:, None, None]
        rising, falling = scaled * distances[:-order], scaled * distances[order:]
        rising[:, 1:] += scaled[:, :-1]
        falling[:, 1:] += scaled[:, :-1]
        coefficients = rising[:-1] - falling[1:]
    return Pieces(pivots, coefficients if intercept else coefficients[1:])


def natural_spline(interior: np.ndarray, low: float, high: float, intercept: bool) -> Pieces:
    """The basis of ``splines::ns``: cubic B-splines combined to be straight at and beyond the boundary."""
    cubic = b_spline(interior, low, high, 3, intercept)
    coefficients = cubic.coefficients
    # R's columns are those that two Householder reflections of the boundary curvatures leave over.
    for end in (0, -1):
        normal = coefficients[:, 2, end].copy()
        normal[0] += math.sqrt(normal @ normal) * (-1 if normal[0] < 0 else 1)
        if normal[0]:
            overlap = (normal @ coefficients.reshape(len(normal), -1)) * (2 / (normal @ normal))
            coefficients = coefficients - (normal[:, None] * overlap).reshape(coefficients.shape)
        coefficients = coefficients[1:]
    coefficients[:, 2:, 0] = coefficients[:, 2:, -1] = 0
    return Pieces(cubic.pivots, coefficients)
