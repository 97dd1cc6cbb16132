"""Ordinary and weighted least squares on arrays, as R's ``lm.fit`` and ``lm.wfit``."""

import math
from dataclasses import dataclass

import numpy as np

from pycal.models.linear.solution import DecomposedSolution
from pycal.numerics.least_squares import LeastSquares, quiet_blas, starts_with_ones, take_columns
from pycal.numerics.likelihoods import gaussian_log_lik
from pycal.parallel.threads import map_blocks
from pycal.protocol.problem import Problem, Solution, Submodel


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LmProblem(Problem):
    """A column with under ``tol`` of its norm unexplained by earlier ones is aliased."""

    tol: float = 1e-7

    def solve(self, start: Solution | None = None) -> "LmSolution":
        solver = LeastSquares(self.matrix, self.tol)
        with quiet_blas(self.matrix):
            return self._solve(solver, self.y, self.weights, self.offset)

    def _solve(
        self, solver: LeastSquares, y: np.ndarray, weights: np.ndarray | None, offset: np.ndarray | None
    ) -> "LmSolution":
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
        squares = sum(
            map_blocks(lambda start, stop: subtract(start, stop).dot(residuals[start:stop]), len(y))
        )
        used = slice(None) if weights is None else weights > 0
        if decomposition.rank == len(y[used]):
            residuals[used], squares = 0.0, 0.0
        estimates = decomposition.spread((coefficients + level)[decomposition.kept], math.nan)
        return LmSolution(
            problem=self,
            estimates=estimates,
            eta=y - residuals,
            deviance=float(squares),
            decomposition=decomposition,
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LmSolution(DecomposedSolution):
    """With an intercept, the first of its effects is that of the centred response."""

    problem: LmProblem

    @property
    def log_lik(self) -> float:
        weights = self.problem.prior_weights
        with np.errstate(divide="ignore"):
            return gaussian_log_lik(weights[weights > 0], self.deviance)

    @property
    def n_parameters(self) -> int:
        return self.rank + 1

    @property
    def dispersion(self) -> float:
        return self.deviance / self.df_residual if self.df_residual else math.nan

    def submodel(self, columns: np.ndarray) -> Submodel:
        """The triangular factor and the effects stand in for the data, so no row is read again."""
        full = self.decomposition
        if not full.rank or (columns[0] and starts_with_ones(self.problem.matrix.T)):
            return super().submodel(columns)
        rest = take_columns(full.root, ~columns)
        reduced = LeastSquares(rest, self.problem.tol).fit(full.effects)
        gap = full.effects - rest @ reduced.solve()
        return Submodel(full.rank - reduced.rank, float(gap @ gap) if reduced.rank < full.rank else 0.0)
