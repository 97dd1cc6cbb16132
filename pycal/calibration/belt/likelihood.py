"""The likelihood of a polynomial in the log odds of the predictions, at a cost that hardly grows with n.

The deviance sums a smooth function over the rows. On a short run of log odds, that function equals its
interpolant at a few Chebyshev nodes, so weights on those nodes can stand for any number of rows. Every
answer is checked against this assumption, and worked out again on shorter runs where it fails.
"""

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from pycal.calibration.belt import kernels
from pycal.calibration.belt.kernels import Array
from pycal.errors import FitError

_ORDER = 14
_NODES = chebyshev.chebpts1(_ORDER)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, _ORDER - 1))
_FIRST_RUNS = 16
# The last coefficients of a run's interpolant, which far exceed its error, must be under this per row.
_RESOLVED = 1e-12
_CURVES_CHECKED = 24


class Likelihood:
    """The deviance of calibration curves. A curve is a polynomial in the log odds minus ``centre``."""

    def __init__(self, outcomes: Array, log_odds: Array) -> None:
        is_event = outcomes == 1
        table = np.array(kernels.merge(np.sort(log_odds[is_event]), np.sort(log_odds[~is_event])), order="C")
        points, events, others = table
        # Powers are best conditioned around the place where the outcomes mix, which holds the information.
        mixed = np.flatnonzero((events[1:] + events[:-1] > 0) & (others[1:] + others[:-1] > 0))
        self.centre = float(points[mixed[mixed.size // 2]])
        points -= self.centre
        self._table = table
        self._reach = float(max(-points[0], points[-1]))
        self._condense(np.searchsorted(points, np.linspace(points[0], points[-1], _FIRST_RUNS + 1)[:-1]))

    @property
    def distinct(self) -> int:
        """The number of distinct predictions."""
        return self._table.shape[1]

    def separating_degree(self) -> int:
        """The lowest degree of a polynomial that is at least 0 at the events and at most 0 elsewhere."""
        _, events, others = self._table
        signs = np.sign(events) - np.sign(others)
        pure = np.flatnonzero(signs)
        # A point with both outcomes takes a root; one more is needed wherever those leave the wrong sign.
        flips = signs[pure[1:]] != signs[pure[:-1]]
        return int(signs.size - pure.size + np.count_nonzero(flips == (np.diff(pure) % 2 == 1)))

    def fit(self, degree: int) -> tuple[Array, float]:
        """The curve of that degree with the least deviance, and this deviance."""
        while True:
            curve = np.zeros(degree + 1)
            deviance = kernels.minimise(self._condensed, self._reach, curve)
            if not self._refine(curve[None], failed=np.isnan(deviance)):
                return curve, deviance

    def extremes(self, degree: int, allowance: float, log_odds: Array) -> tuple[Array, Array]:
        """The least and greatest values at ``log_odds`` of curves within ``allowance`` of the best."""
        grid = log_odds - self.centre
        while True:
            best, deviance = self.fit(degree)
            curves = np.zeros((2, grid.size, degree + 1))
            lower, upper = (
                kernels.trace(self._condensed, self._reach, best, deviance + allowance, grid, side, found)
                for side, found in zip((-1.0, 1.0), curves, strict=True)
            )
            checked = curves[:, np.linspace(0, grid.size - 1, _CURVES_CHECKED // 2).astype(int)]
            if not self._refine(checked.reshape(-1, degree + 1), failed=np.isnan([lower, upper]).any()):
                return lower, upper

    def _condense(self, starts: np.ndarray) -> None:
        self._starts = np.unique(starts)
        sizes = np.diff(self._starts, append=self.distinct)
        long = sizes > _ORDER
        first, stop = self._starts[long], (self._starts + sizes)[long]
        low, high = self._table[0, first, None], self._table[0, stop - 1, None]
        self._nodes = (low + high + (high - low) * _NODES) / 2
        weights = kernels.chebyshev_moments(self._table, first, stop, _ORDER) @ _TO_COEFFICIENTS
        summaries = np.array([self._nodes, *weights]).reshape(3, -1)
        whole = self._table[:, np.repeat(~long, sizes)]
        self._condensed = np.ascontiguousarray(np.hstack([summaries, whole]))

    def _refine(self, curves: Array, *, failed: bool | np.bool_) -> bool:
        """Halve the runs on which ``curves`` vary too fast, or all after a failure. Say whether any was."""
        if not self._nodes.size:
            if failed:
                raise FitError(
                    "The calibration curve could not be fitted to these predictions. Lower max_deg."
                )
            return False
        rough = self._nodes
        if not failed:
            losses = np.logaddexp(0, polynomial.polyval(self._nodes, curves.T))
            last = np.abs(losses @ _TO_COEFFICIENTS[-2:].T).max(axis=(0, 2))
            rough = rough[last > _RESOLVED * np.maximum(1, losses.max(axis=(0, 2)) / 100)]
        if rough.size:
            self._condense(np.append(self._starts, np.searchsorted(self._table[0], rough.mean(axis=1))))
        return bool(rough.size)
