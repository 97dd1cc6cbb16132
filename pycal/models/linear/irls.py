"""A generalised linear model on arrays, solved by the steps of R's ``glm.fit``."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from pycal.errors import FitError
from pycal.models.linear.solution import DecomposedSolution, MeanSolution
from pycal.models.linear.sweeps import PROVIDE_START, Point, Sweeper
from pycal.numerics.families import Family
from pycal.numerics.least_squares import Decomposition, LeastSquares, quiet_blas
from pycal.numerics.links import EPSILON
from pycal.parallel.threads import map_blocks
from pycal.protocol.problem import Problem, Solution

_RUNAWAY = 100


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GlmProblem(Problem):
    """The response must suit the family. ``solve`` raises ``FitError`` where R stops."""

    BY_ROW: ClassVar = (*Problem.BY_ROW, "trials", "etastart", "mustart")

    family: Family
    trials: np.ndarray | None = None  # the row totals of a two-column binomial response
    start: np.ndarray | None = None
    etastart: np.ndarray | None = None
    mustart: np.ndarray | None = None
    needs_start: bool = (
        False  # whether R's own start may fail, as the user's start for other columns suggests
    )
    epsilon: float = 1e-8
    maxit: int = 25

    def with_matrix(self, matrix: np.ndarray) -> Self:
        helped = self.needs_start or self.start is not None
        return replace(
            self, matrix=matrix, trials=None, start=None, etastart=None, mustart=None, needs_start=helped
        )

    def with_response(self, y: np.ndarray) -> Self:
        return replace(self, y=y, etastart=None, mustart=None)

    def solve(self, start: Solution | None = None) -> "GlmSolution":
        if isinstance(start, MeanSolution):
            solution = self._iterate(None, start.eta)
            if solution.truncations and not solution.converged and np.abs(solution.eta).max() > _RUNAWAY:
                raise FitError("The fit diverged.")
            return solution
        try:
            return self._iterate(self.start, self.etastart)
        except FitError:
            for flat in self.flat_starts() if self.needs_start else ():
                with suppress(FitError):
                    return self._iterate(flat, None)
            raise

    def flat_starts(self) -> list[np.ndarray]:
        """Coefficients without slopes that give the mean response at the mean, least and greatest offset."""
        level, offset = self.family.link(np.average(self.y, weights=self.weights)), self.offset
        shifts = [0.0] if offset is None else [offset.mean(), offset.min(), offset.max()]
        return [(level - shift) * (np.arange(self.matrix.shape[1]) == 0) for shift in shifts]

    def at(self, estimates: np.ndarray) -> "GlmSolution":
        """Estimates from elsewhere as a solution, with zero or NaN for those of aliased columns."""
        sweeper = self._sweeper()
        with np.errstate(all="ignore"), quiet_blas(self.matrix):
            point = sweeper.at(np.nan_to_num(estimates))
            if not point.valid:
                raise FitError(f"The estimates give means that the {self.family.name} family does not allow.")
            return self._solution(point, point, sweeper.step(point)[0])

    def _sweeper(self) -> Sweeper:
        return Sweeper(self, self.family, min(1e-7, self.epsilon / 1000))

    def _iterate(self, start: np.ndarray | None, etastart: np.ndarray | None) -> "GlmSolution":
        sweeper, epsilon = self._sweeper(), self.epsilon
        notes: list[str] = []
        with np.errstate(all="ignore"), quiet_blas(self.matrix):
            point = self._first_point(sweeper, start, etastart)
            for iteration in range(1, self.maxit + 1):  # noqa: B007 (the count is reported)
                previous = point
                decomposition, coefficients, fall = sweeper.step(previous)
                # A sweep that is likely to be the last prepares no further step.
                point = sweeper.at(coefficients, condense=fall >= epsilon * (0.1 + abs(previous.deviance)))
                if boundary := not (point.valid and math.isfinite(point.deviance)):
                    point = sweeper.retreat(point, previous.coefficients, self.maxit, notes)
                if converged := abs(point.deviance - previous.deviance) < epsilon * (
                    0.1 + abs(point.deviance)
                ):
                    break
        ending = {"converged": converged, "boundary": boundary, "truncations": tuple(dict.fromkeys(notes))}
        return self._solution(
            point, previous, decomposition, iterations=iteration * bool(self.matrix.size), **ending
        )

    def _first_point(self, sweeper: Sweeper, start: np.ndarray | None, etastart: np.ndarray | None) -> Point:
        """The start values, taken in R's order of preference."""
        family, sizes = self.family, self.weights if self.trials is None else self.trials

        def from_means(rows: slice) -> np.ndarray:
            if self.mustart is not None:
                return family.link.forward(self.mustart[rows])
            return family.link.forward(family.start(self.y[rows], None if sizes is None else sizes[rows]))

        if not self.matrix.size:
            point = sweeper.at(np.empty(0))
        elif etastart is not None:
            point = sweeper.at(None, given=etastart.__getitem__)
        else:
            point = sweeper.at(start, given=from_means if start is None else None)
        if not point.valid or math.isnan(point.deviance):
            raise FitError(
                f"Cannot find valid starting values for the {family.link.name} link. {PROVIDE_START}"
            )
        return point

    def _solution(
        self, point: Point, previous: Point, decomposition: Decomposition, **ending: Any
    ) -> "GlmSolution":
        assert point.coefficients is not None
        return GlmSolution(
            problem=self,
            estimates=decomposition.spread(point.coefficients[decomposition.kept], math.nan),
            eta=point.eta,
            deviance=point.deviance,
            decomposition=decomposition,
            weighting_predictor=previous.eta,
            known_dispersion=1.0 if self.family.has_unit_dispersion else None,
            **ending,
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GlmSolution(DecomposedSolution):
    """R reports the weights from before the final update, so the standard errors use them too."""

    problem: GlmProblem
    weighting_predictor: np.ndarray
    boundary: bool = False
    truncations: tuple[str, ...] = ()  # why steps were shortened

    @cached_property
    def log_lik(self) -> float:
        problem = self.problem
        return self.family.log_lik(problem.y, self.mu, problem.prior_weights, problem.trials, self.deviance)

    @property
    def n_parameters(self) -> int:
        return self.rank + (not self.family.has_unit_dispersion and self.family.theta is None)

    @property
    def working_weights(self) -> np.ndarray:
        return self._weights_at(self.weighting_predictor)

    @cached_property
    def dispersion(self) -> float:
        """Unless it is known, R estimates it from the weighted squares of the working residuals."""
        if self.known_dispersion is not None:
            return self.known_dispersion
        y, inverse, weights = self.problem.y, self.family.link.mean_and_slope, self.problem.weights

        def of_rows(start: int, stop: int) -> float:
            rows = slice(start, stop)
            (mu, slope), (earlier_mu, earlier_slope) = (
                inverse(self.eta[rows]),
                inverse(self.weighting_predictor[rows]),
            )
            squares = np.square((y[rows] - mu) * (earlier_slope / slope)) / self.family.variance(earlier_mu)
            return squares.sum() if weights is None else squares.dot(weights[rows])

        with np.errstate(all="ignore"):
            return (
                float(sum(map_blocks(of_rows, len(y)))) / self.df_residual if self.df_residual else math.nan
            )

    def deviance_at(self, mean: np.ndarray) -> float:
        """Of other means."""
        y = self.problem.y
        with np.errstate(all="ignore"):
            return float(self.problem.prior_weights.dot(self.family.deviance_for(y)(y, mean)))

    def least_rise(self, columns: np.ndarray) -> float:
        """Under these two links a row's weight falls by at most the factor exp(-|change in eta|).

        So the deviance rises by a known share of the Wald statistic.
        """
        if not self._steepness:
            return -math.inf
        estimates, root = self.estimates[columns], self.bread_root[columns]
        reach = self._steepness * math.sqrt(max(estimates @ np.linalg.solve(root @ root.T, estimates), 0))
        # The margins are for the fit's stopping error.
        return 0.98 * 2 * (math.expm1(-reach) + reach) / self._steepness**2 - 0.01

    @cached_property
    def _steepness(self) -> float:
        """The most that a row's eta can change per standard error; 0 where the bound does not hold."""
        canonical = (self.family.kind, self.family.link.name) in (("binomial", "logit"), ("poisson", "log"))
        if not canonical or not 0 < self.rank == len(self.estimates) or self.warnings:
            return 0.0
        settled = np.abs(self.eta - self.weighting_predictor).max() < 0.01
        return math.sqrt(self.decomposition.leverage(self.problem.matrix).max()) if settled else 0.0

    def score_test(self, matrix: np.ndarray, centred: bool) -> float:
        """How much of the working residuals the columns explain."""
        weights, residuals = self.working_weights, self.residuals("working")
        effects = LeastSquares(matrix, 1e-11).fit(residuals, np.sqrt(weights)).effects
        return float(effects @ effects - (centred and (weights @ residuals) ** 2 / weights.sum()))

    @property
    def warnings(self) -> list[str]:
        notes = [*self.truncations, *["algorithm did not converge"] * (not self.converged)]
        notes += ["algorithm stopped at boundary value"] * self.boundary
        with np.errstate(all="ignore"):
            notes += _signs_of_separation(self)
        if notes or not np.abs(self.estimates).sum() < _RUNAWAY:
            # No optimum is worse than a model without slopes.
            eta = self.link(self.problem, self.problem.flat_starts()[0])
            flat = self.deviance_at(mean := self.family.link.inverse(eta))
            if self.deviance > 1.01 * flat + 1e-6 and self.family.accepts(eta, mean):
                notes.append(
                    f"the fit diverged: its deviance of {self.deviance:.4g} is above the {flat:.4g} of a "
                    "model without slopes, so its numbers mean nothing. Pass start=, such as zeros, or "
                    "choose another link"
                )
        return notes


def _signs_of_separation(solution: GlmSolution) -> list[str]:
    """R's warning for means at the edge of their range, or ours for means that are still running there."""
    family, y, weights = solution.family, solution.problem.y, solution.problem.weights
    eta, before = solution.eta, solution.weighting_predictor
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
