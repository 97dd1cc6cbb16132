"""The linear mixed model. Its data is condensed once, so a step of the search never visits the rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.linalg import lapack

from pycal.errors import DataError
from pycal.models.mixed import kernels
from pycal.models.mixed.search import NOWHERE, Basis, Coordinates, Height, Surface, minimise
from pycal.models.mixed.solution import MixedProblem, MixedSolution
from pycal.models.mixed.structure import Factorisation, Structure
from pycal.protocol.problem import Solution

if TYPE_CHECKING:
    from pycal.random.rng import Rng

# Where the residuals keep less of the sum of squares than this, it has cancelled to a few digits.
_LEAST_SHARE = 1e-10


class _State(NamedTuple):
    factorisation: Factorisation
    solved: np.ndarray  # the spherical effects that each column of [X y] would have
    inverse_root: np.ndarray  # of what the effects leave of the cross products of [X y]


class LinearSurface:
    """The cross products of Z, X and the residuals of y from least squares."""

    def __init__(self, problem: "LinearProblem") -> None:
        self.structure, weights = problem.structure, problem.prior_weights
        y = problem.y if problem.offset is None else problem.y - problem.offset
        self.basis = basis = Basis(problem.matrix, y)
        self.rows, self.rank = basis.x.shape
        both = np.empty((self.rows, self.rank + 1))
        both[:, :-1], both[:, -1] = basis.x, y - basis.x @ basis.least_squares
        self.squares = both.T @ (both if problem.weights is None else both * weights[:, None])
        if not self.squares[-1, -1] > 1e-26 * (weights * y) @ y:
            raise DataError(
                "The fixed effects fit the response exactly, so there are no variances to estimate."
            )
        self.products, self.cross = (
            self.structure.products(weights),
            self.structure.collect_columns(weights, both),
        )
        self.constant = 0.0 if problem.weights is None else -float(np.log(weights).sum())
        self.reml, self.df = problem.reml, self.rows - self.rank * problem.reml

    def _reduced(self, root: np.ndarray) -> tuple[Factorisation, np.ndarray, np.ndarray]:
        factors = Factorisation(self.structure, self.products, root)
        right = self.structure.mix(root, self.cross, True)
        solved = factors.solve(right)
        return factors, solved, self.squares - right.T @ solved

    def _slope(self, factors: Factorisation, solved: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """Of the log determinant plus the sum of squares that is left in each of some directions."""
        structure, slope, along = self.structure, factors.slope(), solved @ directions
        effects = structure.mix(factors.root, along)
        left = kernels.less_products(self.cross @ directions, structure.effects, self.products, effects)
        kernels.add_outer(slope, structure.blocks, left, along, -2.0)
        return slope

    def profiled(self, root: np.ndarray, rest: np.ndarray) -> Height:
        """At the best coefficients and sigma for a root that is relative to sigma. There is no rest."""
        factors, solved, left = self._reduced(root)
        upper, failed = lapack.dpotrf(left)
        if failed or math.isnan(factors.log_determinant):
            return NOWHERE
        *logs, last = np.log(upper.diagonal()).tolist()
        value = factors.log_determinant + self.df * (1 + math.log(2 * math.pi / self.df) + 2 * last)
        inverse_root = lapack.dtrtri(upper)[0]
        directions = inverse_root[:, 0 if self.reml else -1 :].copy()
        directions[:, -1] *= math.sqrt(self.df)
        return Height(
            value + self.constant + 2 * self.reml * sum(logs),
            self._slope(factors, solved, directions),
            rest,
            _State(factors, solved, inverse_root),
        )

    def at(self, root: np.ndarray, rest: np.ndarray) -> Height:
        """The rest is the coefficients, and then the log of sigma."""
        sigma = math.exp(rest[-1])
        factors, solved, left = self._reduced(root / sigma)
        direction = np.append(self.basis.least_squares - rest[:-1], 1.0) / sigma
        pulled = left @ direction
        squares, slope = float(pulled @ direction), self._slope(factors, solved, direction[:, None])
        value = factors.log_determinant + squares + self.rows * math.log(2 * math.pi * sigma**2)
        in_sigma = 2 * (self.rows - squares) - (slope * factors.root).sum()
        return Height(value + self.constant, slope / sigma, np.append(-2 * pulled[:-1] / sigma, in_sigma))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LinearProblem(MixedProblem):
    """Of ``lmer``."""

    structure: Structure
    reml: bool

    def solve(self, start: Solution | None = None) -> "LinearSolution":
        with self.structure.quiet_blas():
            return self._solve()

    def _solve(self) -> "LinearSolution":
        surface, weight = LinearSurface(self), 1.0 if self.weights is None else float(self.weights.mean())
        basis, coordinates = surface.basis, Coordinates(self.structure, weight)
        if surface.rank >= surface.rows:
            raise DataError(f"The model has {surface.rank} fixed effects for {surface.rows} rows. Use fewer.")
        first = coordinates.start(0.7 / math.sqrt(weight))
        found = minimise(
            coordinates.objective(surface.profiled), first, coordinates.inverse_curvature(), coordinates
        )
        factors, solved, inverse_root = found.point.state
        direction = inverse_root[:, -1] / inverse_root[-1, -1]
        sigma = 1 / (inverse_root[-1, -1] * math.sqrt(surface.df))
        coefficients, spherical = basis.least_squares - direction[:-1], solved @ direction[:, None]
        errors = sigma * basis.back @ inverse_root[:-1, :-1]
        eta = basis.x @ coefficients + self.structure.spread(factors.root, spherical)
        criterion = found.point.value - 2 * self.reml * float(np.log(np.abs(basis.back.diagonal())).sum())
        return LinearSolution(
            problem=self,
            estimates=basis.back @ coefficients,
            deviance=criterion,
            iterations=found.steps,
            converged=found.converged and surface.df * sigma**2 > _LEAST_SHARE * surface.squares[-1, -1],
            kept=basis.kept,
            criterion=criterion,
            fixed_covariance=errors @ errors.T,
            factorisation=factors,
            spherical=spherical,
            row_weights=self.prior_weights,
            eta=eta if self.offset is None else eta + self.offset,
            scale=float(sigma),
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LinearSolution(MixedSolution):
    """Of ``lmer``."""

    problem: LinearProblem

    @property
    def n_parameters(self) -> float:
        return super().n_parameters + 1

    @cached_property
    def by_likelihood(self) -> "LinearSolution":
        return replace(self.problem, reml=False).solve() if self.problem.reml else self

    def surface(self) -> tuple[Surface, np.ndarray]:
        surface = LinearSurface(self.problem)
        return surface, np.append(np.linalg.solve(surface.basis.back, self.estimates), math.log(self.scale))

    def responses(self, rng: "Rng", sizes: Sequence[int], conditional: bool) -> Iterator[np.ndarray]:
        from pycal.models.mixed.simulation import linear_responses

        return linear_responses(self, rng, sizes, conditional)
