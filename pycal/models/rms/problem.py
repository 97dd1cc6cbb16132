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
from pycal.models.rms.newton import USUAL, Control, Ending, Solutions
from pycal.numerics.latent import DISTRIBUTIONS
from pycal.protocol.problem import Gradient, Problem, Rows, Solution

_ADVICE = "Look for predictors that separate the outcomes or are on extreme scales, or set a penalty."
_FAILURES = {
    Ending.OUT_OF_STEPS: "{name} did not converge in {maxit} steps",
    Ending.STALLED: "{name} found no step that improves the fit",
    Ending.SINGULAR: "{name}'s information matrix is singular",
}


SEPARATION = (
    "The predictors separate the outcomes, so some estimates have no finite value and those shown "
    "are where the iterations stopped. Merge rare levels, drop a predictor or set a penalty."
)


def failure(name: str, ending: Ending, control: Control) -> FitError:
    """The error for a fit that did not converge."""
    return FitError(f"{_FAILURES[ending].format(name=name, maxit=control.maxit)}. {_ADVICE}")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PenalisedProblem(Problem):
    """With a ``penalty`` matrix P, the fit minimises the deviance plus slopes' P slopes."""

    penalty: np.ndarray | None = None

    def without(self, columns: np.ndarray) -> Self:
        penalty = None if self.penalty is None else self.penalty[np.ix_(~columns[1:], ~columns[1:])]
        return replace(super().without(columns), penalty=penalty)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LrmProblem(PenalisedProblem):
    """Its deviance includes the penalty."""

    levels: int
    control: Control = USUAL

    @cached_property
    def batch(self) -> LogisticProblems:
        """In the form in which many resamples are fitted at once."""
        weights = None if self.weights is None else self.weights[None]
        offset = self.offset if self.offset is not None and self.offset.any() else None
        codes = self.y.astype(np.intp, copy=False)[None]
        return LogisticProblems(self.matrix.T[None], codes, self.levels, weights, offset, self.penalty)

    def solve(self, start: Solution | None = None) -> "LrmSolution":
        """With an offset, the intercepts are first fitted alone."""
        batch, intercepts = self.batch, None
        if not batch.totals.all():
            raise FitError("lrm cannot fit rows among which a level of the response has no weight.")
        deviances = [float(null_deviance(batch.totals[0]))]
        for stage in [batch] if batch.offset is None else [batch.without_slopes(), batch]:
            solved = stage.solve(intercepts, self.control)
            if solved.endings[0] != Ending.CONVERGED:
                raise failure("lrm", solved.endings[0], self.control)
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
        return [SEPARATION] if self.problem.batch.separated(self.solved)[0] else []


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BinarySolution(LrmSolution, MeanSolution):
    """Its mean is the probability of the second level."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExceedanceSolution(CumulativeSolution):
    """Of P(Y >= level), with the intercepts first. Its linear predictor has the ``reference`` one."""

    CUT_SIGN = -1.0
    reference: int = 0

    @property
    def columns(self) -> np.ndarray:
        return np.append(np.full(self._cuts, -1), np.arange(1, self.problem.matrix.shape[1]))

    @property
    def _cuts(self) -> int:
        return len(self.estimates) - self.problem.matrix.shape[1] + 1

    def link(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        parameters = self.estimates if parameters is None else parameters
        return self.shift(rows, parameters) + parameters[self.reference]

    def link_gradients(self, rows: Rows) -> Iterator[Gradient]:
        yield np.r_[self.reference, self._cuts : len(self.estimates)], rows.matrix.T


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OrdinalSolution(LrmSolution, ExceedanceSolution):
    """Its linear predictor has the first intercept."""

    distribution: Any = DISTRIBUTIONS["logistic"]
