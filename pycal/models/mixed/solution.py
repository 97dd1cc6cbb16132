"""What the problems and solutions of all mixed models share."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pycal.checks import read_only, warn
from pycal.models.mixed.search import Surface
from pycal.models.mixed.structure import Factorisation, Structure
from pycal.models.mixed.terms import RandomTerm
from pycal.numerics.families import Family
from pycal.protocol.problem import Gradient, Problem, Rows, Solution, Submodel
from pycal.protocol.random_effects import RandomEffects

SINGULAR_BELOW = 1e-4
SINGULAR = "boundary (singular) fit: see help('isSingular')"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MixedProblem(Problem):
    """A problem with random terms."""

    family: Family
    structure: Structure | None

    @abstractmethod
    def solve(self, start: Solution | None = None) -> "MixedSolution": ...

    @property
    def terms(self) -> tuple[RandomTerm, ...]:
        return self.structure.terms if self.structure else ()

    @property
    def known(self) -> np.ndarray:
        """The offset, or zeros."""
        return np.zeros(len(self.y)) if self.offset is None else self.offset

    def on_rows(self, rows: np.ndarray) -> Self:
        structure = self.structure and Structure([term.on_rows(rows) for term in self.terms])
        return replace(super().on_rows(rows), structure=structure)


class Sensitivity(NamedTuple):
    """Some parameters' covariance, and the derivatives in them of the estimates and of each term's modes."""

    covariance: np.ndarray
    estimates: np.ndarray  # (coefficients, parameters)
    effects: Sequence[np.ndarray]  # (levels, width, parameters)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MixedSolution(RandomEffects):
    """The estimates are the fixed effects that are not aliased.

    Only the problem's own rows have groups. For others, ``link`` and ``mean`` leave out the random effects.
    """

    problem: MixedProblem
    kept: np.ndarray  # the columns of the matrix that have an estimate
    criterion: float  # what was minimised: minus twice the log-likelihood, or the restricted one
    fixed_covariance: np.ndarray
    factorisation: Factorisation | None  # at the estimates
    spherical: np.ndarray  # the conditional modes, as a column
    row_weights: np.ndarray  # of the factorisation
    eta: np.ndarray
    scale: float = 1.0  # of the factorisation's root: sigma in a linear model

    @abstractmethod
    def surface(self) -> tuple[Surface, np.ndarray]:
        """The surface of which this is the minimum, with the rest of the parameters there."""

    @property
    def has_random_effects(self) -> bool:
        return bool(self.problem.terms)

    @property
    def family(self) -> Family:
        return self.problem.family

    @cached_property
    def mu(self) -> np.ndarray:
        """The fitted means."""
        return read_only(self.family.link.inverse(self.eta))

    @cached_property
    def fixed_eta(self) -> np.ndarray:
        """The predictor without the random effects."""
        return read_only(self.link(self.problem, self.estimates))

    @property
    def typical(self) -> np.ndarray:
        return self.mean(self.problem, self.estimates)

    @cached_property
    def roots(self) -> tuple[np.ndarray, ...]:
        """Each term's lower Cholesky factor, relative to ``scale``."""
        factors = self.factorisation
        return factors.structure.term_roots(factors.root) if factors else ()

    @cached_property
    def effects(self) -> tuple[np.ndarray, ...]:
        """Each term's conditional modes: (levels, width)."""
        factors = self.factorisation
        return factors.structure.term_effects(factors.root, self.spherical) if factors else ()

    def effect_covariances(self) -> tuple[np.ndarray, ...]:
        """Each term's conditional covariances: (levels, width, width)."""
        relative = self.factorisation.term_covariances() if self.factorisation else ()
        return tuple(self.scale**2 * each for each in relative)

    @cached_property
    def sensitivity(self) -> Sensitivity:
        """In the fixed effects alone, since lme4's predictions take the variances as known."""
        factors, x = self.factorisation, np.ascontiguousarray(self.problem.matrix[:, self.kept])
        assert factors
        structure, root = factors.structure, factors.root
        solved = factors.solve(structure.mix(root, structure.collect_columns(self.row_weights, x), True))
        slopes = [np.empty((term.size, term.width, len(self.kept))) for term in structure.terms]
        for at, column in enumerate(solved.T):
            for slope, effects in zip(slopes, structure.term_effects(root, -column[:, None]), strict=True):
                slope[..., at] = effects
        return Sensitivity(np.linalg.inv(self.information()), np.eye(len(self.kept)), slopes)

    @property
    def is_singular(self) -> bool:
        return any(root.diagonal().min() < SINGULAR_BELOW for root in self.roots)

    @property
    def log_lik(self) -> float:
        return -self.criterion / 2

    @property
    def columns(self) -> np.ndarray:
        return self.kept

    @property
    def n_parameters(self) -> float:
        return len(self.estimates) + sum(
            term.width if term.bar.independent else math.comb(term.width + 1, 2)
            for term in self.problem.terms
        )

    @property
    def df_residual(self) -> float:
        return self.nobs - self.n_parameters

    @property
    def warnings(self) -> Sequence[str]:
        stalled = (
            "Model failed to converge. Try a simpler model, and look for a predictor or a grouping "
            "that fits the response exactly or separates it."
        )
        singular = (
            f"{SINGULAR.partition(':')[0]}: a variance is zero, or some effects are perfectly correlated."
        )
        return [stalled] * (not self.converged) + [singular] * self.is_singular

    def bread(self) -> np.ndarray:
        return self.fixed_covariance

    def information(self) -> np.ndarray:
        """Of the fixed effects, with the variances taken as known."""
        return np.linalg.inv(self.fixed_covariance)

    def link(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        if rows is self.problem and parameters is None:
            return self.eta
        eta = (self.estimates if parameters is None else parameters)[: len(self.kept)] @ self._columns_of(
            rows
        )
        return eta if rows.offset is None else eta + rows.offset

    def mean(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        return self.family.link.inverse(self.link(rows, parameters))

    def link_gradients(self, rows: Rows) -> Iterator[Gradient]:
        yield slice(None), self._columns_of(rows)

    def mean_gradients(self, rows: Rows) -> Iterator[Gradient]:
        yield slice(None), self._columns_of(rows) * self.family.link.density(self.link(rows))

    def _columns_of(self, rows: Rows) -> np.ndarray:
        return rows.matrix.T if len(self.kept) == rows.matrix.shape[1] else rows.matrix.T[self.kept]

    def residuals(self, kind: str) -> np.ndarray:
        y, family, weights = self.problem.y, self.family, self.problem.prior_weights
        gap = y - self.mu
        with np.errstate(all="ignore"):
            if kind == "pearson":
                return gap * np.sqrt(weights / family.variance(self.mu))
            if kind == "deviance":
                return np.copysign(np.sqrt(np.maximum(weights * family.unit_deviance(y, self.mu), 0.0)), gap)
            return gap / family.link.density(self.eta) if kind == "working" else gap

    @property
    def by_likelihood(self) -> Self:
        """The maximum likelihood solution, which is this one unless it is by REML."""
        return self

    @property
    def nested(self) -> MixedProblem:
        return self.by_likelihood.problem

    def compared_with(self, smaller: Solution) -> Submodel:
        if smaller is self:
            return Submodel(0, 0.0, self)
        if not smaller.converged:
            warn("The fit of a smaller model did not converge.")
        return Submodel(self.rank - smaller.rank, 2 * (self.by_likelihood.log_lik - smaller.log_lik), smaller)


def inverse_if_positive(matrix: np.ndarray) -> np.ndarray | None:
    """The inverse of a positive definite matrix, or else None."""
    if not math.isfinite(matrix.sum()):
        return None
    try:
        root = np.linalg.inv(np.linalg.cholesky(matrix))
    except np.linalg.LinAlgError:
        return None
    return root.T @ root
