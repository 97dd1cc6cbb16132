"""Iteratively reweighted least squares, taking the steps of R's ``glm.fit``.

One sweep over a block of rows gives its deviance and condenses it for the next step while it is in the cache.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pycal.errors import FitError
from pycal.numerics.families import Family
from pycal.numerics.least_squares import Decomposition, LeastSquares
from pycal.numerics.links import EPSILON, ONE
from pycal.parallel.threads import map_blocks

_PROVIDE_START = "Pass start=, one value per coefficient, or choose another link."


@dataclass(frozen=True, eq=False)
class GlmSolution:
    """Where the iteration stopped."""

    family: Family
    coefficients: np.ndarray  # NaN where aliased
    linear_predictor: np.ndarray
    deviance: float
    iterations: int
    converged: bool
    boundary: bool
    truncations: tuple[str, ...]  # why steps were shortened
    y: np.ndarray
    prior_weights: np.ndarray | None
    # R reports the weights from before the final update, so the standard errors use them too.
    decomposition: Decomposition
    weighting_predictor: np.ndarray

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return self.decomposition.rank

    @property
    def unscaled_covariance(self) -> np.ndarray:
        """The covariance of the coefficients at a dispersion of one."""
        return self.decomposition.unscaled_covariance()

    @property
    def warnings(self) -> list[str]:
        """What a user should be told about this solution."""
        notes = list(self.truncations)
        if not self.converged:
            notes.append("algorithm did not converge")
        if self.boundary:
            notes.append("algorithm stopped at boundary value")
        with np.errstate(all="ignore"):
            return notes + _signs_of_separation(self)

    @cached_property
    def mean(self) -> np.ndarray:
        """The fitted means."""
        return self.family.link.inverse(self.linear_predictor)

    @cached_property
    def working_weights(self) -> np.ndarray:
        """The weights of the last least squares step."""
        with np.errstate(all="ignore"):
            mu, slope = self.family.link.mean_and_slope(self.weighting_predictor)
            weights = slope * slope / self.family.variance(mu)
        return weights if self.prior_weights is None else weights * self.prior_weights

    def pearson_squares(self) -> float:
        """The weighted squares of the working residuals, from which R estimates the dispersion."""
        y, inverse, weights = self.y, self.family.link.mean_and_slope, self.prior_weights

        def of_rows(start: int, stop: int) -> float:
            rows = slice(start, stop)
            (mu, slope), (earlier_mu, earlier_slope) = (
                inverse(eta[rows]) for eta in (self.linear_predictor, self.weighting_predictor)
            )
            squares = np.square((y[rows] - mu) * (earlier_slope / slope)) / self.family.variance(earlier_mu)
            return squares.sum() if weights is None else squares.dot(weights[rows])

        with np.errstate(all="ignore"):
            return float(sum(map_blocks(of_rows, len(y))))


class _Point(NamedTuple):
    """The model at one set of coefficients, or at start values that have none."""

    coefficients: np.ndarray | None
    eta: np.ndarray
    deviance: float
    valid: bool
    squares: list[np.ndarray]  # the blocks condensed for the step from here, if that was asked for


class _Sweeper:
    """Evaluates one model block by block."""

    def __init__(
        self,
        solver: LeastSquares,
        y: np.ndarray,
        family: Family,
        weights: np.ndarray | None,
        offset: np.ndarray | None,
    ) -> None:
        self.solver, self.y, self.family, self.weights, self.offset = solver, y, family, weights, offset
        self.unit_deviance = family.deviance_for(y)

    def at(
        self,
        coefficients: np.ndarray | None,
        condense: bool = True,
        given: Callable[[slice], np.ndarray] | None = None,
    ) -> _Point:
        """The model at ``coefficients``, or at the linear predictor that ``given`` yields for some rows."""
        family, solver, weights, offset = self.family, self.solver, self.weights, self.offset
        whole_eta = np.empty(len(self.y))

        def sweep(start: int, stop: int) -> tuple[float, bool, np.ndarray | None]:
            rows = slice(start, stop)
            y, eta = self.y[rows], whole_eta[rows]
            if given is not None:
                eta[:] = given(rows)
            elif coefficients is not None:
                np.matmul(coefficients, solver.columns[:, rows], eta)
                if offset is not None:
                    eta += offset[rows]
            mu, slope = family.link.mean_and_slope(eta)
            units = self.unit_deviance(y, mu)
            deviance = float(np.add.reduce(units) if weights is None else units.dot(weights[rows]))
            valid = family.accepts(eta, mu)
            if not (condense and valid):
                return deviance, valid, None
            precision = np.sqrt((ONE if weights is None else weights[rows]) / family.variance(mu))
            scale, target = slope * precision, (y - mu) * precision
            if coefficients is None or solver.uses_householder:
                target += scale * (eta if offset is None else eta - offset[rows])
            return deviance, valid, solver.condense(start, scale, target)

        deviance, valid, squares = 0.0, True, []
        for block_deviance, block_valid, square in map_blocks(sweep, len(whole_eta), solver.block_rows):
            deviance, valid = deviance + block_deviance, valid and block_valid
            if square is not None:
                squares.append(square)
        return _Point(coefficients, whole_eta, deviance, valid, squares)

    def step(self, point: _Point) -> tuple[Decomposition, np.ndarray, float]:
        """The least squares problem at ``point``, its solution, and the fall in deviance that it foretells.

        Cross products solve for the change in the coefficients, so each step mends the rounding of the last.
        """
        squares = point.squares
        while not squares or (decomposition := self.solver.decompose(squares)) is None:
            squares = self.at(point.coefficients, given=point.eta.__getitem__).squares
        coefficients, change = decomposition.solve(), decomposition.effects
        if point.coefficients is None:
            return decomposition, coefficients, math.inf
        if self.solver.uses_householder:
            change = change - decomposition.root.dot(point.coefficients)
        else:
            coefficients += point.coefficients
        return decomposition, coefficients, float(change.dot(change))

    def retreat(self, point: _Point, previous: np.ndarray | None, limit: int, notes: list[str]) -> _Point:
        """Halve the step from ``previous`` until the deviance is finite, then until the means are valid."""
        for reason, is_sound in (
            (" due to divergence", lambda at: math.isfinite(at.deviance)),
            (": out of bounds", lambda at: at.valid),
        ):
            halvings = 0
            while not is_sound(point):
                if previous is None or point.coefficients is None:
                    raise FitError(f"No valid set of coefficients has been found. {_PROVIDE_START}")
                if halvings == limit:
                    raise FitError(f"Halving the step {limit} times gave no valid means. {_PROVIDE_START}")
                halvings += 1
                point = self.at((point.coefficients + previous) / 2, condense=False)
            if halvings:
                notes.append(f"step size truncated{reason}")
        return point


def glm_fit(
    x: np.ndarray,
    y: np.ndarray,
    family: Family,
    *,
    weights: np.ndarray | None = None,
    offset: np.ndarray | None = None,
    start: np.ndarray | None = None,
    etastart: np.ndarray | None = None,
    mustart: np.ndarray | None = None,
    epsilon: float = 1e-8,
    maxit: int = 25,
) -> GlmSolution:
    """R's ``glm.fit`` for a finite n x p matrix, fastest in column-major order, and a valid response.

    It raises ``FitError`` where R stops, and returns its warnings instead of issuing them.
    """
    sweeper = _Sweeper(LeastSquares(x, min(1e-7, epsilon / 1000)), y, family, weights, offset)
    notes: list[str] = []
    with np.errstate(all="ignore"), sweeper.solver.quiet_blas():
        point = _first_point(sweeper, start, etastart, mustart)
        for iteration in range(1, maxit + 1):  # noqa: B007 (the count is reported)
            previous = point
            decomposition, coefficients, fall = sweeper.step(previous)
            # A sweep that is likely to be the last prepares no further step.
            point = sweeper.at(coefficients, condense=fall >= epsilon * (0.1 + abs(previous.deviance)))
            if boundary := not (point.valid and math.isfinite(point.deviance)):
                point = sweeper.retreat(point, previous.coefficients, maxit, notes)
            if converged := abs(point.deviance - previous.deviance) < epsilon * (0.1 + abs(point.deviance)):
                break
    assert point.coefficients is not None
    return GlmSolution(
        family=family,
        coefficients=decomposition.spread(point.coefficients[decomposition.kept], math.nan),
        linear_predictor=point.eta,
        deviance=point.deviance,
        iterations=iteration if x.shape[1] else 0,
        converged=converged,
        boundary=boundary,
        truncations=tuple(dict.fromkeys(notes)),
        y=y,
        prior_weights=weights,
        decomposition=decomposition,
        weighting_predictor=previous.eta,
    )


def _first_point(
    sweeper: _Sweeper, start: np.ndarray | None, etastart: np.ndarray | None, mustart: np.ndarray | None
) -> _Point:
    """The start values, taken in R's order of preference."""
    family, weights = sweeper.family, sweeper.weights

    def from_means(rows: slice) -> np.ndarray:
        if mustart is not None:
            return family.link.forward(mustart[rows])
        return family.link.forward(family.start(sweeper.y[rows], None if weights is None else weights[rows]))

    if not len(sweeper.solver.columns):
        point = sweeper.at(np.empty(0))
    elif etastart is not None:
        point = sweeper.at(None, given=etastart.__getitem__)
    else:
        point = sweeper.at(start, given=from_means if start is None else None)
    if not point.valid or math.isnan(point.deviance):
        raise FitError(f"Cannot find valid starting values for the {family.link.name} link. {_PROVIDE_START}")
    return point


def _signs_of_separation(solution: GlmSolution) -> list[str]:
    """R's warning for means at the edge of their range, or ours for means that are still running there."""
    family, y, weights = solution.family, solution.y, solution.prior_weights
    eta, before = solution.linear_predictor, solution.weighting_predictor
    if family.variance_name not in ("mu(1-mu)", "mu") and family.theta is None:
        return []
    inverse = family.link.mean_and_slope
    low, high = sorted(inverse(eta[[eta.argmin(), eta.argmax()]])[0].tolist())
    if family.kind == "binomial" and (low < 10 * EPSILON or high > 1 - 10 * EPSILON):
        return ["fitted probabilities numerically 0 or 1 occurred"]
    if family.kind == "poisson" and low < 10 * EPSILON:
        return ["fitted rates numerically 0 occurred"]
    bounded = family.variance_name == "mu(1-mu)"
    if not solution.converged or (low > 0.01 and not (bounded and high > 0.99)):
        return []
    # At a finite optimum the last step hardly moves the means. On the way to an infinite one, each step
    # closes half or more of the gap between some responses at the edge and their means.
    moved = np.flatnonzero(np.abs(eta - before) > 0.02)
    if not len(moved):
        return []
    gap, earlier_gap = (np.abs(y[moved] - inverse(values[moved])[0]) for values in (eta, before))
    running = (1.5 * gap < earlier_gap) & ((y[moved] == 0) | (bounded & (y[moved] == 1)))
    if weights is not None:
        running &= weights[moved] > 0
    if not running.any():
        return []
    return [
        f"separation: the model fits {np.count_nonzero(running):,} of {len(y):,} rows perfectly in "
        "the limit, so some coefficients are infinite and their estimates and standard errors mean nothing"
    ]
