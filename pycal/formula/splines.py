"""B-spline and natural spline bases, held as one polynomial per interval and column."""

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
            piece = np.searchsorted(self.pivots[1:], points, side="right")
            distance = points - self.pivots[piece]
            total = self.coefficients[:, -1].take(piece, axis=1)
            for power in range(self.coefficients.shape[1] - 2, -1, -1):
                total *= distance
                total += self.coefficients[:, power].take(piece, axis=1)
            columns[start : start + _BLOCK] = total.T
        return columns


def b_spline(interior: np.ndarray, low: float, high: float, degree: int, intercept: bool) -> Pieces:
    """The basis of ``splines::bs``, whose outer polynomials continue beyond the boundary."""
    knots = np.sort(np.concatenate([np.repeat([low, high], degree + 1), interior]))
    starts = np.unique(knots[(knots >= low) & (knots < high)])
    pivots = np.concatenate([[low], starts, [high]])
    intervals = np.searchsorted(knots, np.minimum(pivots, starts[-1]), side="right") - 1
    coefficients = np.zeros((len(knots) - 1, degree + 1, len(pivots)))
    coefficients[intervals, 0, np.arange(len(pivots))] = 1
    # The Cox-de Boor recursion, applied to polynomials instead of values.
    for order in range(1, degree + 1):
        left, right = knots[:-order, None, None], knots[order:, None, None]
        scaled = coefficients / np.where(right > left, right - left, 1)
        times_distance = np.roll(scaled, 1, axis=1)
        rising = scaled * (pivots - left) + times_distance
        falling = scaled * (right - pivots) - times_distance
        coefficients = rising[:-1] + falling[1:]
    return Pieces(pivots, coefficients if intercept else coefficients[1:])


def natural_spline(interior: np.ndarray, low: float, high: float, intercept: bool) -> Pieces:
    """The basis of ``splines::ns``: cubic B-splines combined to be straight at and beyond the boundary."""
    cubic = b_spline(interior, low, high, 3, intercept)
    coefficients = cubic.coefficients
    # R's columns are those that two Householder reflections of the boundary curvatures leave over.
    for end in (0, -1):
        normal = coefficients[:, 2, end].copy()
        normal[0] += np.linalg.norm(normal) * (-1 if normal[0] < 0 else 1)
        if normal.any():
            overlap = np.tensordot(normal, coefficients, 1) * (2 / (normal @ normal))
            coefficients = coefficients - normal[:, None, None] * overlap
        coefficients = coefficients[1:]
    coefficients[:, 2:, [0, -1]] = 0
    return Pieces(cubic.pivots, coefficients)
