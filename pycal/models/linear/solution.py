"""Solutions with one linear predictor, and a mean from an exponential family."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pycal.checks import read_only
from pycal.numerics.families import Family
from pycal.numerics.least_squares import Decomposition
from pycal.parallel.threads import map_blocks
from pycal.protocol.problem import Gradient, Rows, Solution

if TYPE_CHECKING:
    from pycal.random.rng import Rng

_FULL_LEVERAGE = 1 - 1e-10  # a row that the model must fit exactly reaches 1 only to within rounding


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MeanSolution(Solution):
    """Of lm, glm or a binary lrm."""

    eta: np.ndarray  # the linear predictor, with the offset

    @property
    def family(self) -> Family:
        """The problem's family."""
        assert self.problem.family
        return self.problem.family

    @property
    def theta(self) -> float | None:
        """The shape of negative binomial counts."""
        return self.family.theta

    @cached_property
    def mu(self) -> np.ndarray:
        """The fitted means."""
        return read_only(self.family.link.inverse(self.eta))

    @property
    def working_weights(self) -> np.ndarray:
        """R's ``weights``: those of the least squares problem behind the standard errors."""
        return self._weights_at(self.eta)

    def _weights_at(self, eta: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            mu, slope = self.family.link.mean_and_slope(eta)
            return slope * slope / self.family.variance(mu) * self.problem.prior_weights

    def link(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        if rows is self.problem and parameters is None:
            return self.eta
        x, kept = rows.matrix, self._kept
        slopes = (self.estimates if parameters is None else parameters)[kept]
        eta = np.concatenate(map_blocks(lambda start, stop: slopes @ x[start:stop].T[kept], len(x)))
        return eta if rows.offset is None else eta + rows.offset

    def mean(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        eta = self.link(rows, parameters)
        return self.mu if eta is self.eta else self.family.link.inverse(eta)

    def link_gradients(self, rows: Rows) -> Iterator[Gradient]:
        yield self._kept, rows.matrix.T[self._kept]

    def mean_gradients(self, rows: Rows) -> Iterator[Gradient]:
        yield self._kept, rows.matrix.T[self._kept] * self.family.link.density(self.link(rows))

    def working(self) -> tuple[np.ndarray, np.ndarray]:
        weights = self.working_weights
        return weights, np.where(weights == 0, 0, self.residuals("working"))

    def scores(self) -> np.ndarray:
        return self.problem.matrix * np.multiply(*self.working())[:, None]

    def draw(self, rng: "Rng", sizes: Sequence[int]) -> Iterator[np.ndarray]:
        return self._law(rng, sizes)

    def residuals(self, kind: str) -> np.ndarray:
        """The deviance, pearson, working or response residuals."""
        y, family, weights = self.problem.y, self.family, self.problem.prior_weights
        gap = y - self.mu
        if kind == "response":
            return gap
        with np.errstate(all="ignore"):
            if kind == "working":
                return gap / family.link.density(self.eta)
            if kind == "pearson":
                return gap * np.sqrt(weights) / np.sqrt(family.variance(self.mu))
            if not self.df_residual:
                return np.zeros(len(gap))
            return np.copysign(np.sqrt(np.maximum(weights * family.deviance_for(y)(y, self.mu), 0.0)), gap)

    @cached_property
    def _kept(self) -> np.ndarray | slice:
        return slice(None) if self.rank == len(self.estimates) else np.flatnonzero(~np.isnan(self.estimates))

    @cached_property
    def _law(self) -> Any:
        from pycal.models.linear.laws import law_of

        return law_of(self.problem, self.family, self.mu, self.df_residual, self.theta)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DecomposedSolution(MeanSolution):
    """Of lm or glm, which end on a least squares problem."""

    decomposition: Decomposition
    known_dispersion: float | None = None

    @property
    def rank(self) -> int:
        return self.decomposition.rank

    @property
    def nobs(self) -> int:
        """The number of rows that carry weight."""
        return len(self.eta) if self.problem.weights is None else int(np.count_nonzero(self.problem.weights))

    @property
    def wald_df(self) -> float:
        return self.df_residual if self.known_dispersion is None else math.inf

    def bread(self) -> np.ndarray:
        return self.decomposition.unscaled_covariance()

    @cached_property
    def bread_root(self) -> np.ndarray:
        root = np.zeros((len(self.estimates), self.rank))
        root[self.decomposition.kept] = self.decomposition.inverse_root
        return read_only(root)

    def null_space(self) -> np.ndarray | None:
        return self.decomposition.null_space() if self.rank < len(self.estimates) else None

    def leverages(self) -> np.ndarray:
        hat = self.working_weights * self.decomposition.leverage(self.problem.matrix)
        hat[hat > _FULL_LEVERAGE] = 1.0
        return hat
