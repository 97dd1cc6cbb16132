"""Ordinary and weighted least squares on arrays, as R's ``lm.fit`` and ``lm.wfit``."""

import math
from typing import NamedTuple

import numpy as np

from pycal.numerics.least_squares import Decomposition, LeastSquares, starts_with_ones
from pycal.parallel.threads import map_blocks


class LinearSolution(NamedTuple):
    """A least squares fit. With an intercept, the first of its effects is that of the centred response."""

    coefficients: np.ndarray  # NaN where aliased
    fitted: np.ndarray  # with the offset
    squares: float  # the weighted residual sum of squares
    decomposition: Decomposition


def linear_fit(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    offset: np.ndarray | None,
    tolerance: float = 1e-7,
) -> LinearSolution:
    """Regress ``y - offset`` on ``x``."""
    solver = LeastSquares(x, tolerance)
    with solver.quiet_blas():
        return _solve(solver, y, weights, offset)


def _solve(
    solver: LeastSquares, y: np.ndarray, weights: np.ndarray | None, offset: np.ndarray | None
) -> LinearSolution:
    columns = solver.columns
    target = y if offset is None else y - offset
    # Taking out the mean first keeps a large one from drowning the slopes in rounding error.
    level = np.zeros(len(columns))
    if starts_with_ones(columns):
        level[0] = target.sum() / len(y) if weights is None else target.dot(weights) / weights.sum()
        target = target - level[0]
    decomposition = solver.fit(target, None if weights is None else np.sqrt(weights))
    coefficients = decomposition.solve()
    residuals = np.empty(len(y))

    def subtract(start: int, stop: int) -> np.ndarray:
        rows = slice(start, stop)
        gap = np.subtract(target[rows], coefficients @ columns[:, rows], residuals[rows])
        return gap if weights is None else gap * weights[rows]

    if not solver.uses_householder:
        # One round of refinement recovers the digits that cross products cost.
        scores = map_blocks(lambda start, stop: columns[:, start:stop] @ subtract(start, stop), len(y))
        correction = sum(scores[1:], scores[0]).dot(decomposition.inverse_root)
        coefficients = coefficients + decomposition.inverse_root.dot(correction)
        decomposition = decomposition._replace(effects=decomposition.effects + correction)
    squares = sum(map_blocks(lambda start, stop: subtract(start, stop).dot(residuals[start:stop]), len(y)))
    used = slice(None) if weights is None else weights > 0
    if decomposition.rank == len(y[used]):
        residuals[used], squares = 0.0, 0.0
    estimates = decomposition.spread((coefficients + level)[decomposition.kept], math.nan)
    return LinearSolution(estimates, y - residuals, float(squares), decomposition)
