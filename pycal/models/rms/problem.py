"""One ``lrm`` model on arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pycal.errors import FitError
from pycal.models.cumulative import CumulativeSolution
from pycal.models.linear.solution import MeanSolution
from pycal.models.rms.logistic import LogisticProblems, null_deviance
from pycal.models.rms.newton import MAX_STEPS, Ending, Solutions
from pycal.numerics.latent import DISTRIBUTIONS
from pycal.protocol.problem import Gradient, Problem, Rows, Solution

_ADVICE = "Look for predictors that separate the outcomes or are on extreme scales, or set a penalty."
_FAILURES = {
    Ending.OUT_OF_STEPS: f"lrm did not converge in {MAX_STEPS} steps",
    Ending.STALLED: "lrm found no step that improves the fit",
    Ending.SINGULAR: "lrm's information matrix is singular",
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LrmProblem(Problem):
    """With a ``penalty`` matrix P, the deviance includes slopes' P slopes."""

    levels: int
    penalty: np.ndarray | None = None

    @cached_property
    def batch(self) -> LogisticProblems:
        """In the form in which many resamples are fitted at once."""
        weights = None if self.weights is None else self.weights[None]
        offset = self.offset if self.offset is not None and self.offset.any() else None
        codes = self.y.astype(np.intp, copy=False)[None]
        return LogisticProblems(self.matrix.T[None], codes, self.levels, weights, offset, self.penalty)

    def without(self, columns: np.ndarray) -> Self:
        penalty = None if self.penalty is None else self.penalty[np.ix_(~columns[1:], ~columns[1:])]
        return replace(super().without(columns), penalty=penalty)

    def solve(self, start: Solution | None = None) -> "LrmSolution":
        """With an offset, the intercepts are first fitted alone."""
        batch, intercepts = self.batch, None
        if not batch.totals.all():
            raise FitError("lrm cannot fit rows among which a level of the response has no weight.")
        deviances = [float(null_deviance(batch.totals[0]))]
        for stage in [batch] if batch.offset is None else [batch.without_slopes(), batch]:
            solved = stage.solve(intercepts)
            if solved.endings[0] != Ending.CONVERGED:
                raise FitError(f"{_FAILURES[solved.endings[0]]}. {_ADVICE}")
            intercepts = solved.estimates
            deviances.append(float(solved.deviance[0]))
        kind: Any = BinarySolution if self.family else OrdinalSolution
        return kind(
            problem=self,
            estimates=solved.estimates[0],
            deviance=deviances[-1],
            iterations=int(solved.steps[0]),
            solved=solved,
            deviances=tuple(deviances),
            eta=batch.log_odds(solved.estimates)[0],
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LrmSolution(Solution):
    """The estimates are the log odds of Y >= each later level, then the slopes."""

    problem: LrmProblem
    solved: Solutions
    deviances: tuple[float, ...]  # R's vector: intercepts only, then with any offset, then ``deviance``
    eta: np.ndarray  # with the first intercept and the offset

    @property
    def log_lik(self) -> float:
        return -self.deviance / 2

    @cached_property
    def unpenalised(self) -> tuple[float, float]:
        """The deviance without the penalty, and the slopes' effective degrees of freedom (Gray, 1992)."""
        cuts, penalty = self.problem.levels - 1, self.problem.penalty
        if penalty is None:
            return self.deviance, len(self.estimates) - cuts
        plain = replace(self.problem.batch, penalty=None).slope(self.estimates[None], np.zeros(1, int))
        return float(plain.deviance[0]), float((plain.information[0] * self.bread())[cuts:].sum())

    @property
    def n_parameters(self) -> float:
        return self.problem.levels - 1 + self.unpenalised[1]

    @property
    def df_residual(self) -> float:
        return self.nobs - self.n_parameters

    def bread(self) -> np.ndarray:
        inverse = np.linalg.inv(self.solved.information[0])
        return (inverse + inverse.T) / 2

    def holding(self, position: int, value: float) -> Problem:
        if self.problem.penalty is not None or self.columns[position] < 1:
            raise self.lacks("the profile of an intercept or a penalised slope")
        return super().holding(position, value)

    @property
    def warnings(self) -> list[str]:
        note = (
            "The predictors separate the outcomes, so some estimates have no finite value and those shown "
            "are where the iterations stopped. Merge rare levels, drop a predictor or set a penalty."
        )
        return [note] if self.problem.batch.separated(self.solved)[0] else []


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BinarySolution(LrmSolution, MeanSolution):
    """Its mean is the probability of the second level."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OrdinalSolution(LrmSolution, CumulativeSolution):
    """Its linear predictor has the first intercept."""

    CUT_SIGN = -1.0
    distribution: Any = DISTRIBUTIONS["logistic"]

    @property
    def columns(self) -> np.ndarray:
        return np.append([-1] * (self.problem.levels - 1), np.arange(1, self.problem.matrix.shape[1]))

    def link(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        return self.shift(rows, parameters) + (self.estimates if parameters is None else parameters)[0]

    def link_gradients(self, rows: Rows) -> Iterator[Gradient]:
        yield np.r_[0, self.problem.levels - 1 : len(self.estimates)], rows.matrix.T
