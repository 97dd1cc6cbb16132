"""The problem that ``polr`` solves, in which levels without weight and aliased columns are allowed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pycal.errors import FitError
from pycal.models.cumulative import CumulativeSolution
from pycal.models.polr.maximum import Maximum, fit_cumulative
from pycal.numerics.latent import DISTRIBUTIONS
from pycal.protocol.problem import Gradient, Problem, Rows, Solution, Submodel


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PolrProblem(Problem):
    """``start`` holds a slope for each column but the intercept, and the cut points between used levels."""

    levels: int
    method: str
    has_intercept: bool  # whether the matrix starts with one, which the cut points make needless
    start: np.ndarray | None = None
    maxit: int = 100

    @cached_property
    def totals(self) -> np.ndarray:
        """The weight at each level."""
        return np.bincount(self.y, self.weights, self.levels)

    def with_matrix(self, matrix: np.ndarray) -> Self:
        return replace(self, matrix=matrix, start=None)

    def solve(self, start: Solution | None = None) -> "PolrSolution":
        """The estimates are the slopes that are not aliased, then the cut points."""
        used, distribution = self.totals > 0, DISTRIBUTIONS[self.method]
        if used.sum() < 2:
            raise FitError("The response has fewer than two levels with any weight.")
        codes = self.y if used.all() else np.maximum(np.cumsum(used) - 1, 0)[self.y]
        x = self.matrix[:, self.has_intercept :]
        starts = [] if self.start is None else [self.start]
        # Along a profile, cauchit's highest maximum may only be in reach of the point before.
        if starts and not distribution.log_concave and isinstance(start, PolrSolution):
            starts += [start.maximum.parameters] * (len(start.maximum.parameters) == len(starts[0]))
        best = fit_cumulative(
            x, codes, self.weights, self.offset, distribution, starts=starts, maxit=self.maxit
        )
        # An unused level has no width, or lies at infinity.
        n_slopes, below = len(best.kept), np.cumsum(used)[:-1]
        source = np.concatenate([np.arange(n_slopes), np.where(below == 0, -1, n_slopes + below - 1)])
        return PolrSolution(
            problem=self,
            estimates=np.append(best.parameters, [np.inf, -np.inf])[source],
            deviance=-2 * best.log_lik,
            iterations=best.iterations,
            converged=best.ending != "step limit",
            distribution=distribution,
            maximum=best,
            source=source,
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PolrSolution(CumulativeSolution):
    """``source`` places each estimate among the parameters of the ``maximum``."""

    problem: PolrProblem
    maximum: Maximum
    source: np.ndarray

    @property
    def log_lik(self) -> float:
        return -self.deviance / 2

    @property
    def nobs(self) -> float:
        return self.problem.totals.sum().item()

    @property
    def columns(self) -> np.ndarray:
        return np.append(self.maximum.kept + self.problem.has_intercept, [-1] * (self.problem.levels - 1))

    def bread(self) -> np.ndarray:
        covariance = self.maximum.covariance
        if len(covariance) == len(self.source):
            return covariance
        return np.pad(covariance, (0, 1), constant_values=np.nan)[np.ix_(self.source, self.source)]

    def link(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        return self.shift(rows, parameters)

    def link_gradients(self, rows: Rows) -> Iterator[Gradient]:
        slopes = slice(len(self.maximum.kept))
        yield slopes, rows.matrix.T[self.columns[slopes]]

    def submodel(self, columns: np.ndarray) -> Submodel:
        """Cauchit's highest maximum may only be in reach of the larger model's."""
        slopes = columns[self.problem.has_intercept :]
        if self.distribution.log_concave or len(self.maximum.kept) < len(slopes) or not columns.any():
            return super().submodel(columns)
        start = np.delete(self.maximum.parameters, np.flatnonzero(slopes))
        return self.compared_with(replace(self.problem.without(columns), start=start).solve())

    def holding(self, position: int, value: float) -> Problem:
        """It starts where the covariance says that the other parameters will move."""
        parameters, covariance = self.maximum.parameters, self.maximum.covariance[position]
        start = np.delete(
            parameters + covariance / covariance[position] * (value - parameters[position]), position
        )
        return replace(super().holding(position, value), start=start)  # type: ignore[call-arg]

    @property
    def warnings(self) -> list[str]:
        return {
            "unbounded": [
                "The data are quasi-separated: some estimates grow without bound, and mean nothing."
            ],
            "step limit": [
                f"The fit did not converge within {self.iterations} steps. The data may be separated."
            ],
        }.get(self.maximum.ending, [])
