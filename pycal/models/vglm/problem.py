"""The problem that ``vglm`` solves. Here levels and linear predictors are in the user's order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from pycal.errors import DataError
from pycal.models.vglm.constraints import Constraints
from pycal.models.vglm.families import Cumulative
from pycal.models.vglm.fisher_scoring import Control, Scoring, fisher_scoring
from pycal.models.vglm.setup import Layout
from pycal.models.vglm.vector_model import VectorModel
from pycal.protocol.problem import Gradient, Problem, Rows, Solution, Submodel


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VglmProblem(Problem):
    """The offset is one vector, or has a column for each linear predictor."""

    BY_ROW: ClassVar = (*Problem.BY_ROW, "etastart", "mustart")

    layout: Layout
    constraints: Constraints
    control: Control
    etastart: np.ndarray | None = None
    mustart: np.ndarray | None = None
    coefstart: np.ndarray | None = None
    held: tuple[int, float] | None = None  # a coefficient's position, and the value at which it stays

    def without(self, columns: np.ndarray) -> Self:
        return replace(
            super().without(columns), constraints=self.constraints.without(columns), coefstart=None
        )

    def solve(self, start: Solution | None = None) -> "VglmSolution":
        model = self.model
        if self.held:
            model = model.restricted(np.arange(model.size) != self.held[0], np.full(model.size, self.held[1]))
        if isinstance(start, VglmSolution):
            point = model.starting_at(start.scoring.final.eta)
        elif self.coefstart is None or self.held:
            point = model.starting_at(self._start())
        else:
            point = model.at(self.coefstart)
        scoring = fisher_scoring(model, point, self.control)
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
        slots, offset = self.constraints.slots[:, layout.predictor_order], self.by_predictor(self.offset)
        columns, size = self.constraints.expanded(self.matrix.T), sum(self.constraints.widths)
        return VectorModel(layout.family, columns, shares, weights, offset, slots, size, entropy)

    @cached_property
    def best(self) -> float:
        """The log-likelihood of a perfect fit, with the multinomial constant."""
        if self.y.ndim == 1:
            return self.model.entropy
        from scipy.special import gammaln

        constants = gammaln(self.y.sum(axis=1) + 1) - gammaln(self.y + 1).sum(axis=1)
        return self.model.entropy + float(constants @ self.prior_weights)

    def by_predictor(self, values: np.ndarray | None) -> Any:
        """Values by row, with a row for each linear predictor in the family's order, or one for all."""
        return None if values is None else np.atleast_2d(values.T)[self.layout.predictor_order]

    def _start(self) -> np.ndarray:
        """VGAM's first linear predictors: each row's shares, moved one trial's worth towards equal shares.

        The cumulative family starts at the marginal shares instead, if no row has more than one level.
        """
        model, shares, n_levels = self.model, self.model.shares, self.layout.size + 1
        if self.etastart is not None:
            return self.by_predictor(self.etastart)
        if self.mustart is not None:
            mu = self.mustart.T[self.layout.level_order]
        elif isinstance(model.family, Cumulative) and (self.y.ndim == 1 or (shares.max(axis=0) == 1).all()):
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
        return np.nan if self.scoring.final.mu.min() < 0 else self.problem.best - self.deviance / 2

    @property
    def df_residual(self) -> int:
        return len(self.problem.y) * self.problem.layout.size - self.rank

    @property
    def warnings(self) -> Sequence[str]:
        return self.scoring.warnings

    @property
    def columns(self) -> np.ndarray:
        widths = self.problem.constraints.widths
        return np.repeat(np.arange(len(widths)), widths)

    @property
    def bread_root(self) -> np.ndarray:
        return self.scoring.inverse_root

    def bread(self) -> np.ndarray:
        return self.bread_root @ self.bread_root.T

    def _eta(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        problem = self.problem
        slopes = problem.model.spread(self.estimates if parameters is None else parameters)
        eta, offset = slopes @ problem.constraints.expanded(rows.matrix.T), problem.by_predictor(rows.offset)
        if offset is not None and len(offset) not in (1, len(eta)):
            raise DataError(
                f"The offset needs {len(eta)} columns, one for each linear predictor; found {len(offset)}."
            )
        return eta if offset is None else eta + offset

    def link(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        return self._eta(rows, parameters)[self.problem.layout.predictor_order].T

    def mean(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        layout = self.problem.layout
        if rows is self.problem and parameters is None:
            return layout.by_level(self.scoring.final.mu).T
        with np.errstate(all="ignore"):
            return layout.by_level(layout.family.probabilities(self._eta(rows, parameters))).T

    def link_gradients(self, rows: Rows) -> Iterator[Gradient]:
        columns = self.problem.constraints.expanded(rows.matrix.T)
        for slots in self.problem.constraints.slots.T:
            enters = slots < len(self.estimates)
            yield slots[enters], columns[enters]

    def mean_gradients(self, rows: Rows) -> Iterator[Gradient]:
        """A probability's gradient is the probability times the score of one trial at that level."""
        eta, family = self._eta(rows), self.problem.model.family
        with np.errstate(all="ignore"):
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
        for (slots, columns), slope in zip(
            self.link_gradients(rows), slopes[self.problem.layout.predictor_order], strict=True
        ):
            total[slots] += columns * slope
        return total

    def submodel(self, columns: np.ndarray) -> Submodel:
        """R starts a smaller model at this one."""
        return self.compared_with(self.problem.without(columns).solve(self) if columns.any() else self)

    def holding(self, position: int, value: float) -> Problem:
        return replace(self.problem, held=(position, value))
