"""A model on plain arrays: the problem that it poses, and its solution.

Each kind of model has one subclass of each. Neither knows a formula or a label, so other libraries' models
can be put in the same form.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from pycal.checks import read_only, warn
from pycal.errors import DataError
from pycal.numerics.families import Family
from pycal.numerics.least_squares import LeastSquares

if TYPE_CHECKING:
    from pycal.random.rng import Rng

Gradient = tuple[np.ndarray | slice, np.ndarray]
"""The positions of the parameters on which a prediction depends, and its derivatives: (parameters, rows)."""


class Rows(Protocol):
    """What there is to predict for: a ``Design``, a ``Problem`` or a ``Block``."""

    @property
    def matrix(self) -> np.ndarray: ...

    @property
    def offset(self) -> np.ndarray | None: ...


class Block(NamedTuple):
    """Rows of a model matrix, with their offset."""

    matrix: np.ndarray
    offset: np.ndarray | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _Arrays:
    """Hands out its arrays read-only."""

    def __post_init__(self) -> None:
        fields = vars(self)
        for name, value in fields.items():
            if type(value) is np.ndarray and value.flags.writeable:
                fields[name] = read_only(value)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Problem(_Arrays, ABC):
    """The data of a fit, and its settings. Each method gives another problem of the same kind."""

    BY_ROW: ClassVar[tuple[str, ...]] = ("y", "weights", "offset")

    matrix: np.ndarray  # (rows, columns), column-major, with the design's intercept first
    y: np.ndarray  # numbers, binomial proportions, levels coded from 0, or (rows, levels) of counts
    weights: np.ndarray | None = None  # None where all are one
    offset: np.ndarray | None = None
    family: Family | None = None  # None where a row has a probability for each level, and no one mean
    from_factor: bool = False  # whether a binomial response was a factor, which R simulates differently

    @abstractmethod
    def solve(self, start: "Solution | None" = None) -> "Solution":
        """Fit by the kind's own loop, or raise ``FitError``. The solution holds its ``warnings``.

        ``start`` solves a like problem on the same rows. A kind starts from it where that keeps R's answer.
        """

    @property
    def prior_weights(self) -> np.ndarray:
        """R's ``prior.weights``: the weights, or ones."""
        return np.ones(len(self.y)) if self.weights is None else self.weights

    def with_matrix(self, matrix: np.ndarray) -> Self:
        """With other columns."""
        return replace(self, matrix=matrix)

    def without(self, columns: np.ndarray) -> Self:
        """Without the columns that a mask marks."""
        return self.with_matrix(self.matrix.T[~columns].T)

    def on_rows(self, rows: np.ndarray) -> Self:
        """On the rows at these positions, which may repeat."""
        taken = {name: values[rows] for name in self.BY_ROW if (values := getattr(self, name)) is not None}
        return replace(self, matrix=np.take(self.matrix.T, rows, axis=1).T, **taken)

    def with_response(self, y: np.ndarray) -> Self:
        """With another response, coded like ``self.y``."""
        return replace(self, y=y)


class Submodel(NamedTuple):
    """What a fit loses with some columns: degrees of freedom, and the ``rise`` in its deviance."""

    df: float
    rise: float
    solution: "Solution | None" = None  # None where the kind needs no refit to tell


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Solution(_Arrays, ABC):
    """Where a problem's loop stopped. What a kind does not implement is refused by name."""

    problem: Problem
    estimates: np.ndarray  # NaN where aliased
    deviance: float
    iterations: int = 0
    converged: bool = True
    stated_covariance: np.ndarray | None = None  # stands in for the model's own, as a robust one does

    @property
    @abstractmethod
    def log_lik(self) -> float:
        """R's ``logLik``."""

    @abstractmethod
    def bread(self) -> np.ndarray:
        """The inverse of the information at a dispersion of one, with NaN where aliased."""

    @abstractmethod
    def link(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        """The linear predictor with its offset, or a column for each. It may take other ``parameters``."""

    @abstractmethod
    def mean(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        """Each row's mean or, where the problem has no ``family``, (rows, levels) of P(Y = level)."""

    @abstractmethod
    def link_gradients(self, rows: Rows) -> Iterator[Gradient]:
        """One for each column of ``link``."""

    @abstractmethod
    def mean_gradients(self, rows: Rows) -> Iterator[Gradient]:
        """One for each column of ``mean``."""

    def scores(self) -> np.ndarray:
        """Each row's gradient of its weighted log-likelihood at a dispersion of one: (rows, parameters)."""
        raise self.lacks("scores")

    def working(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights and residuals of the least squares problem on which the fit ended."""
        raise self.lacks("working residuals")

    def leverages(self) -> np.ndarray:
        """Each row's hat value."""
        raise self.lacks("hat values")

    def score_test(self, matrix: np.ndarray, centred: bool) -> float:
        """Rao's statistic, at a dispersion of one, for the columns of a larger model."""
        raise self.lacks("score tests")

    def draw(self, rng: "Rng", sizes: Sequence[int]) -> Iterator[np.ndarray]:
        """R's ``simulate``: for each size, that many new responses as (size, rows). Binomial ones count."""
        raise self.lacks("simulated responses")

    def lacks(self, what: str) -> DataError:
        """The error for something that this kind cannot give."""
        return DataError(f"This needs {what}, which this kind of model does not give.")

    @property
    def warnings(self) -> Sequence[str]:
        """What a user should be told about this solution."""
        return ()

    @property
    def columns(self) -> np.ndarray:
        """For each parameter, the column of the matrix that it multiplies; -1 for a cut point."""
        return np.arange(len(self.estimates))

    @property
    def rank(self) -> int:
        """The number of estimates that are not aliased."""
        return int(np.count_nonzero(~np.isnan(self.estimates)))

    @property
    def n_parameters(self) -> float:
        """The ``df`` of R's ``logLik``."""
        return self.rank

    @property
    def nobs(self) -> float:
        """R's ``nobs``."""
        return len(self.problem.y)

    @property
    def df_residual(self) -> float:
        """R's ``df.residual``."""
        return self.nobs - self.rank

    @property
    def dispersion(self) -> float:
        """What scales the deviance and the covariance."""
        return 1.0

    @property
    def wald_df(self) -> float:
        """The degrees of freedom of the coefficients' t statistics; infinite for z statistics."""
        return math.inf

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of the estimates, with NaN in aliased rows and columns."""
        stated = self.stated_covariance
        return read_only(self.dispersion * self.bread()) if stated is None else stated

    @property
    def variances(self) -> np.ndarray:
        """The diagonal of ``covariance``. A kind with very many parameters replaces this and the next two."""
        return self.covariance.diagonal()

    def covariance_of(self, positions: np.ndarray | slice) -> np.ndarray:
        """The part of ``covariance`` for some parameters."""
        return self.covariance[positions][:, positions]

    def covariance_times(self, vectors: np.ndarray) -> np.ndarray:
        """The product of ``covariance`` with (parameters, vectors)."""
        return self.covariance @ vectors

    @property
    def bread_root(self) -> np.ndarray | None:
        """Times its transpose, ``bread``. If a kind has one, it keeps the digits of a near-singular fit."""
        return None

    def null_space(self) -> np.ndarray | None:
        """Orthonormal directions among the columns' coefficients that the data cannot tell apart, if any."""
        problem, used = self.problem, self.columns[~np.isnan(self.estimates)]
        if set(used.tolist()) >= set(range(int(-1 in used), problem.matrix.shape[1])):
            return None
        solver = LeastSquares(problem.matrix, 1e-7)
        return solver.fit(np.zeros(len(problem.y)), np.sqrt(problem.prior_weights)).null_space()

    @property
    def nested(self) -> Any:
        """The problem of which submodels and profiles are taken."""
        return self.problem

    def submodel(self, columns: np.ndarray) -> Submodel:
        """The fit without the columns that a mask marks."""
        return self.compared_with(self.nested.without(columns).solve() if columns.any() else self)

    def least_rise(self, columns: np.ndarray) -> float:
        """A quick lower bound on the ``rise`` of that submodel, with which a search can pass it over."""
        return -math.inf

    def compared_with(self, smaller: "Solution") -> Submodel:
        """Another solution on the same rows, as a submodel of this one."""
        if smaller is not self and not smaller.converged:
            warn("algorithm did not converge for a smaller model: raise maxit")
        return Submodel(self.rank - smaller.rank, smaller.deviance - self.deviance, smaller)

    def holding(self, position: int, value: float) -> Problem:
        """The problem with one parameter held at a value, and without the aliased columns."""
        problem, column = self.nested, self.columns[position]
        gone = np.ones(problem.matrix.shape[1], dtype=bool)
        gone[np.maximum(self.columns[~np.isnan(self.estimates)], 0)] = False
        gone[column] = True
        offset = problem.matrix[:, column] * value + (0.0 if problem.offset is None else problem.offset)
        return replace(problem.without(gone), offset=offset)
