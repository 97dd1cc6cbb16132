"""The model logit P(Y >= j) = intercept[j] + x'slopes, fitted as by rms's ``lrm.fit``, many times at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, TypeVar

import numpy as np

from pycal.models.rms.newton import USUAL, Control, Ending, Slope, Solutions, maximise, norm_condition
from pycal.numerics.cumulative_link import CumulativeLikelihood
from pycal.parallel.threads import BLOCK_ROWS, map_blocks

Part = TypeVar("Part")

_KERNEL_SIZES = range(4, 64)
_RESAMPLED_ROWS = 1000
# Under separation every Newton step adds about 1 to some row's log odds; at an optimum the steps vanish.
_DIVERGING_STEP = 0.5


def expit(eta: np.ndarray) -> np.ndarray:
    """R's ``plogis``, without glm's clamps."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-eta))


def binary_deviance(eta: np.ndarray, events: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """Minus twice the log-likelihood of the log odds ``eta``, summed over the last axis."""
    losses = np.log1p(np.exp(-np.abs(eta))) + np.maximum(eta * (1.0 - 2.0 * events), 0)
    return 2 * (losses * weights).sum(axis=-1)


def level_totals(codes: np.ndarray, weights: np.ndarray | None, levels: int) -> np.ndarray:
    """The weight at each level, (fits, levels), from (fits, n) or (1, n) codes and weights."""
    if levels == 2 and weights is not None:
        events = codes.astype(float)
        return np.stack([np.vecdot(side, weights) for side in (1.0 - events, events)], axis=1)
    fits = range(len(codes if weights is None else weights))
    return np.array([np.bincount(_of(codes, fit), _of(weights, fit), levels) for fit in fits], float)


def null_deviance(totals: np.ndarray) -> np.ndarray:
    """The deviance of intercepts alone, from the weight at each level along the last axis."""
    shares = totals / totals.sum(axis=-1, keepdims=True)
    return -2 * (totals * np.log(np.where(totals > 0, shares, 1))).sum(axis=-1)


@dataclass(frozen=True)
class LogisticProblems:
    """Fits of one shape. An array whose first axis has length 1 is shared by all of them.

    The parameters are the ``levels - 1`` intercepts and then the slopes. With a ``penalty`` matrix P, the
    deviance includes slopes' P slopes. ``counted`` says that the weights count repeats of the rows.
    """

    columns: np.ndarray  # (fits, 1 + slopes, n), starting with the ones
    codes: np.ndarray  # (fits, n), levels from 0
    levels: int
    weights: np.ndarray | None = None  # (fits, n)
    offset: np.ndarray | None = None  # (n,)
    penalty: np.ndarray | None = None
    counted: bool = False
    free: np.ndarray | None = None  # (fits, parameters); the others stay at zero

    @cached_property
    def totals(self) -> np.ndarray:
        """The weight at each level, (fits, levels)."""
        totals = level_totals(self.codes, self.weights, self.levels)
        return np.broadcast_to(totals, (max(len(totals), len(self.columns)), self.levels))

    def solve(self, intercepts: np.ndarray | None = None, control: Control = USUAL) -> Solutions:
        """From zero slopes and these ``intercepts``.

        By default they are the marginal log odds or, with an offset, the intercepts fitted alone.
        """
        if intercepts is None and self.offset is not None and self.columns.shape[1] > 1:
            alone = self.without_slopes().solve(control=control)
            solved = self.solve(alone.estimates, control)
            failed = alone.endings != Ending.CONVERGED
            return replace(solved, endings=np.where(failed, alone.endings, solved.endings))
        if intercepts is None:
            above = np.cumsum(self.totals[:, ::-1], axis=1)[:, -2::-1]
            with np.errstate(divide="ignore", invalid="ignore"):
                intercepts = np.log(above / np.cumsum(self.totals, axis=1)[:, :-1])
            if self.offset is not None:
                counts = (
                    self.weights
                    if self.counted and self.weights is not None
                    else np.ones((1, len(self.offset)))
                )
                intercepts -= (counts @ self.offset / counts.sum(axis=1))[:, None]
        start = np.hstack([intercepts, np.zeros((len(intercepts), self.columns.shape[1] - 1))])
        rows = self.totals.sum(axis=1) if self.counted else np.full(len(start), self.codes.shape[1])
        return maximise(
            self.slope, start, rows, norm_condition if self.levels == 2 else self._intercept_spread, control
        )

    def _intercept_spread(self, information: np.ndarray, inverses: np.ndarray) -> np.ndarray:
        """R judges an ordinal model by its sparse pivots. This much of their spread no rescaling can mend."""
        own = np.einsum("fii->fi", information)[:, : self.levels - 1]
        return own.max(axis=1) / own.min(axis=1)

    def without_slopes(self) -> "LogisticProblems":
        """The intercepts and the offset alone."""
        return replace(self, columns=self.columns[:, :1], penalty=None, free=None)

    def on_fits(self, fits: np.ndarray) -> "LogisticProblems":
        """Some of the fits, which share their columns."""
        weights = None if self.weights is None else _some(self.weights, fits)
        return replace(self, codes=_some(self.codes, fits), weights=weights)

    def on_present_levels(self) -> "LogisticProblems":
        """A single ordinal fit without the levels that have no weight. Binary fits stay as they are."""
        if self.levels == 2 or self.totals.all():
            return self
        ranks = np.cumsum(self.totals[0] > 0)
        return replace(self, codes=np.maximum(ranks - 1, 0)[self.codes], levels=max(2, int(ranks[-1])))

    def slope(self, parameters: np.ndarray, fits: np.ndarray) -> Slope:
        """A :data:`~pycal.models.rms.newton.Likelihood`."""
        result = (self._binary_slope if self.levels == 2 else self._ordinal_slope)(parameters, fits)
        if self.penalty is not None:
            slopes = slice(self.levels - 1, None)
            pull = parameters[:, slopes] @ self.penalty
            result.deviance[:] += (pull * parameters[:, slopes]).sum(axis=1)
            result.score[:, slopes] -= pull
            result.information[:, slopes, slopes] += self.penalty
        if self.free is not None:
            free, own = self.free[fits], np.einsum("fii->fi", result.information)
            result.score[:] *= free
            result.information[:] *= free[:, :, None] & free[:, None]
            own += ~free * own[:, :1]
        return result

    def log_odds(self, parameters: np.ndarray, level: int = 1) -> np.ndarray:
        """Of Y >= level, (fits, n), with the offset."""
        slopes = parameters[:, self.levels - 1 :]
        # BLAS may round equal rows differently, which would break the ties that rank statistics count.
        blocks = self._by_block(lambda rows: np.einsum("...j,...jn->...n", slopes, self.columns[:, 1:, rows]))
        return np.hstack(blocks) + (
            parameters[:, [level - 1]] + (0.0 if self.offset is None else self.offset)
        )

    def separated(self, solutions: Solutions) -> np.ndarray:
        """Which fits stopped with some estimates still heading for infinity."""
        step, cuts = solutions.last_step, self.levels - 1

        def largest_move(rows: slice) -> np.ndarray:
            moves = (step[:, None, cuts:] @ self.columns[:, 1:, rows])[:, 0]
            moves += (
                step[:, :1]
                if cuts == 1
                else np.take_along_axis(step, np.maximum(self.codes[:, rows] - 1, 0), 1)
            )
            if self.weights is not None:
                moves *= self.weights[:, rows] > 0
            return np.abs(moves).max(axis=1)

        return np.max(self._by_block(largest_move), axis=0) > _DIVERGING_STEP

    def _by_block(self, work: Callable[[slice], Part]) -> list[Part]:
        n = self.codes.shape[1]
        if self.counted:
            # Resamples are already spread over the threads.
            return [work(slice(start, start + BLOCK_ROWS)) for start in range(0, n, BLOCK_ROWS)]
        return map_blocks(lambda start, stop: work(slice(start, stop)), n)

    @cached_property
    def _sides(self) -> np.ndarray:
        """1 for an event and -1 otherwise."""
        return 2.0 * self.codes - 1

    @cached_property
    def _signs(self) -> np.ndarray:
        """The same, but 0 for a row without weight, so that it cannot overflow."""
        return self._sides if self.weights is None else self._sides * (self.weights > 0)

    def _binary_slope(self, parameters: np.ndarray, fits: np.ndarray) -> Slope:
        columns = _some(self.columns, fits)
        weights = None if self.weights is None else _some(self.weights, fits)
        count, size, n = columns.shape
        if self.counted and weights is not None and n > _RESAMPLED_ROWS and size < _KERNEL_SIZES.stop:
            from pycal.numerics.cross_products import logistic_sums

            free = np.ones(parameters.shape, bool) if self.free is None else self.free[fits]
            offset = np.zeros(n) if self.offset is None else self.offset
            return Slope(*logistic_sums(columns, parameters, free, offset, _some(self._sides, fits), weights))
        signs = _some(self._signs, fits)
        is_tall = n > BLOCK_ROWS and count == 1 and size in _KERNEL_SIZES
        multiply = _compiled_products if is_tall else _products

        def sums(rows: slice) -> Slope:
            x, sign = columns[:, :, rows], signs[:, rows]
            eta = -parameters @ x[0] if count == 1 else (-parameters[:, None] @ x)[:, 0]
            if self.offset is not None:
                eta -= self.offset[rows]
            eta *= sign
            observed = np.exp(eta, out=eta)
            observed += 1
            np.reciprocal(observed, out=observed)
            residual, log_lik = 1 - observed, np.log(observed)
            if weights is not None:
                residual *= weights[:, rows]
                log_lik *= weights[:, rows]
            return Slope(-2 * log_lik.sum(axis=1), *multiply(columns, rows, residual, observed, sign))

        return Slope(*(reduce(np.add, parts) for parts in zip(*self._by_block(sums), strict=True)))

    @cached_property
    def _cumulative(self) -> list[CumulativeLikelihood]:
        return [
            CumulativeLikelihood.of(
                _of(self.columns, fit)[1:].T, _of(self.codes, fit), _of(self.weights, fit), self.offset
            )
            for fit in range(len(self.totals))
        ]

    def _ordinal_slope(self, parameters: np.ndarray, fits: np.ndarray) -> Slope:
        # The cumulative likelihood takes the slopes first, and cut points that are minus the intercepts.
        cuts = self.levels - 1
        signs = np.where(np.arange(parameters.shape[1]) < cuts, -1.0, 1.0)
        points = np.roll(parameters * signs, -cuts, axis=1)
        results = [self._cumulative[fit].derivatives(point) for fit, point in zip(fits, points, strict=True)]
        log_lik, score, information = map(np.array, zip(*results, strict=True))
        return Slope(
            -2 * log_lik,
            np.roll(score, cuts, axis=1) * signs,
            np.roll(information, cuts, axis=(1, 2)) * np.outer(signs, signs),
        )


def _products(
    columns: np.ndarray, rows: slice, residual: np.ndarray, observed: np.ndarray, sign: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The score and information, from each row's unsigned residual and the probability of its outcome."""
    x = columns[:, :, rows]
    terms = np.empty((len(residual), x.shape[1] + 1, x.shape[2]))
    np.multiply(residual, sign, out=terms[:, -1])
    np.multiply(x, (residual * observed)[:, None], out=terms[:, :-1])
    sums = terms @ x.transpose(0, 2, 1)
    return sums[:, -1], sums[:, :-1]


def _compiled_products(
    columns: np.ndarray, rows: slice, residual: np.ndarray, observed: np.ndarray, sign: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same as :func:`_products`, three times as fast for tall columns that the fits share."""
    from pycal.numerics.cross_products import cross_products

    x, centres = np.ascontiguousarray(columns[0]), np.zeros(columns.shape[1])
    x.flags.writeable = False
    root = np.sqrt(residual / observed)
    fits = zip(root * observed, root * sign, strict=True)
    sums = np.array([cross_products(x, rows.start, centres, scale, target) for scale, target in fits])
    lower = sums[:, :-1, :-1]
    return sums[:, -1, :-1], np.where(np.tri(len(x), dtype=bool), lower, lower.transpose(0, 2, 1))


def _of(values: np.ndarray | None, fit: int) -> Any:
    return None if values is None else values[min(fit, len(values) - 1)]


def _some(values: np.ndarray, fits: np.ndarray) -> np.ndarray:
    return values if len(values) in (1, len(fits)) else values[fits]
