"""The problem that ``vglm`` solves. Here levels and linear predictors are in the user's order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pycal.models.vglm.families import Cumulative
from pycal.models.vglm.fisher_scoring import Control, Scoring, fisher_scoring
from pycal.models.vglm.setup import Layout
from pycal.models.vglm.vector_model import VectorModel
from pycal.protocol.problem import Gradient, Problem, Rows, Solution, Submodel


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VglmProblem(Problem):
    """``parallel`` marks the columns that have one coefficient for all the linear predictors."""

    layout: Layout
    parallel: np.ndarray
    control: Control
    held: tuple[int, float] | None = None  # a coefficient's position, and the value at which it stays

    def without(self, columns: np.ndarray) -> Self:
        return replace(super().without(columns), parallel=self.parallel[~columns])

    def solve(self, start: Solution | None = None) -> "VglmSolution":
        model = self.model
        if self.held:
            model = model.restricted(np.arange(model.size) != self.held[0], np.full(model.size, self.held[1]))
        eta = start.scoring.final.eta if isinstance(start, VglmSolution) else self._start()
        scoring = fisher_scoring(model, eta, self.control)
        return VglmSolution(
            problem=self,
            estimates=scoring.coefficients,
            deviance=scoring.final.deviance,
            iterations=scoring.iterations,
            converged=scoring.converged,
            scoring=scoring,
        )

    @cached_property
    def model(self) -> VectorModel:
        """The arrays of the fit, in the family's order."""
        layout, weights, entropy = self.layout, self.weights, 0.0
        if self.y.ndim == 1:
            shares = (self.y == layout.level_order[:, None]).astype(float)
        else:
            trials = self.y.sum(axis=1)
            shares = self.y.T[layout.level_order] / trials
            weights = trials if weights is None else weights * trials
            entropy = float((shares * np.log(np.where(shares > 0, shares, 1.0))).sum(axis=0) @ weights)
        widths, order = (
            np.where(self.parallel, 1, layout.size),
            np.arange(layout.size)[layout.predictor_order],
        )
        slots = (np.cumsum(widths) - widths)[:, None] + np.outer(~self.parallel, order)
        offset = None if self.offset is None else self.offset[None]
        return VectorModel(
            layout.family, self.matrix.T, shares, weights, offset, slots, int(widths.sum()), entropy
        )

    def _start(self) -> np.ndarray:
        """VGAM's first linear predictors: each row's shares, moved one trial's worth towards equal shares.

        The cumulative family starts at the marginal shares instead, if no row has more than one level.
        """
        model, shares, n_levels = self.model, self.model.shares, self.layout.size + 1
        if isinstance(model.family, Cumulative) and (self.y.ndim == 1 or (shares.max(axis=0) == 1).all()):
            mu = np.average(shares, axis=1, weights=model.weights)[:, None]
        elif self.y.ndim == 1:
            mu = np.full((n_levels, 1), 1 / n_levels)
        else:
            mu = shares + (1 / n_levels - shares) / self.y.sum(axis=1)
        with np.errstate(all="ignore"):
            return np.broadcast_to(model.family.predictors(mu), (n_levels - 1, shares.shape[1]))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VglmSolution(Solution):
    """The estimates are ordered by column, then by linear predictor."""

    problem: VglmProblem
    scoring: Scoring

    @cached_property
    def log_lik(self) -> float:
        """The multinomial constant is included. NaN if a probability is negative."""
        counts, kernel = self.problem.y, self.problem.model.entropy - self.deviance / 2
        if self.scoring.final.mu.min() < 0:
            return np.nan
        if counts.ndim == 1:
            return kernel
        from scipy.special import gammaln

        constants = gammaln(counts.sum(axis=1) + 1) - gammaln(counts + 1).sum(axis=1)
        return kernel + float(constants @ self.problem.prior_weights)

    @property
    def df_residual(self) -> int:
        return len(self.problem.y) * self.problem.layout.size - self.rank

    @property
    def warnings(self) -> Sequence[str]:
        return self.scoring.warnings

    @property
    def columns(self) -> np.ndarray:
        return np.repeat(
            np.arange(len(parallel := self.problem.parallel)), np.where(parallel, 1, self.problem.layout.size)
        )

    @property
    def bread_root(self) -> np.ndarray:
        return self.scoring.inverse_root

    def bread(self) -> np.ndarray:
        return self.bread_root @ self.bread_root.T

    def _eta(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        eta = self.problem.model.spread(self.estimates if parameters is None else parameters) @ rows.matrix.T
        return eta if rows.offset is None else eta + rows.offset

    def link(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        return self._eta(rows, parameters)[self.problem.layout.predictor_order].T

    def mean(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        layout = self.problem.layout
        if rows is self.problem and parameters is None:
            return layout.by_level(self.scoring.final.mu).T
        with np.errstate(all="ignore"):
            return layout.by_level(layout.family.probabilities(self._eta(rows, parameters))).T

    def link_gradients(self, rows: Rows) -> Iterator[Gradient]:
        return (
            (slots, rows.matrix.T)
            for slots in self.problem.model.slots.T[self.problem.layout.predictor_order]
        )

    def mean_gradients(self, rows: Rows) -> Iterator[Gradient]:
        """A probability's gradient is the probability times the score of one trial at that level."""
        eta, family = self._eta(rows), self.problem.model.family
        mu = family.probabilities(eta)
        for level in self.problem.layout.by_level(np.arange(len(mu))):
            score = family.derivatives(eta, mu, np.eye(len(mu))[:, [level]])[0]
            yield slice(None), self._by_parameter(mu[level] * score, rows)

    def scores(self) -> np.ndarray:
        return self._by_parameter(
            self.problem.model.working(self.scoring.final, slice(None))[0], self.problem
        ).T

    def _by_parameter(self, slopes: np.ndarray, rows: Rows) -> np.ndarray:
        """Derivatives along the coefficients, from those along the linear predictors."""
        total = np.zeros((len(self.estimates), slopes.shape[1]))
        for slots, slope in zip(self.problem.model.slots.T, slopes, strict=True):
            total[slots] += rows.matrix.T * slope
        return total

    def submodel(self, columns: np.ndarray) -> Submodel:
        """R starts a smaller model at this one."""
        return self.compared_with(self.problem.without(columns).solve(self) if columns.any() else self)

    def holding(self, position: int, value: float) -> Problem:
        return replace(self.problem, held=(position, value))
