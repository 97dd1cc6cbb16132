"""One ``orm`` model on arrays, in time and memory that are linear in the number of intercepts.

A row bears on two neighbouring intercepts only, so their information is tridiagonal. The slopes are then
solved for from their Schur complement.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pycal.errors import FitError
from pycal.models.rms.logistic import null_deviance
from pycal.models.rms.newton import Control, Ending
from pycal.models.rms.problem import SEPARATION, ExceedanceSolution, PenalisedProblem, failure
from pycal.numerics.cumulative_link import CumulativeLikelihood
from pycal.numerics.latent import DISTRIBUTIONS, Distribution
from pycal.parallel.memory import require_memory
from pycal.protocol.problem import Problem, Solution

# rms names the distribution of P(Y >= level), and the likelihood takes that of P(Y < level).
MIRRORS = {name: name for name in DISTRIBUTIONS} | {"loglog": "cloglog", "cloglog": "loglog"}
_SMALL_SCORE_PER_ROW = 1e-6
_HALVINGS = 6
_LARGEST_INFLATION = 1e14
_DIVERGING_STEP = 0.5
_SADDLE = "As in rms, the fit stopped at a saddle point and no maximum. Try another family or fewer terms."


@dataclass(frozen=True, eq=False)
class Information:
    """A symmetric matrix whose leading part, that of the intercepts, is tridiagonal."""

    diagonal: np.ndarray  # (intercepts,)
    beside: np.ndarray  # (intercepts - 1,)
    across: np.ndarray  # (intercepts, slopes)
    of_slopes: np.ndarray

    def solve(self, vectors: np.ndarray) -> np.ndarray:
        """The inverse times (parameters, vectors). Raises ``LinAlgError`` if there is none."""
        top, bottom = vectors[: len(self.diagonal)], vectors[len(self.diagonal) :]
        slopes = np.linalg.solve(self._complement, bottom - self._pulls.T @ top)
        return np.vstack([self._solve_intercepts(top) - self._pulls @ slopes, slopes])

    @cached_property
    def slope_covariance(self) -> np.ndarray:
        """The slopes' part of the inverse."""
        inverse = np.linalg.inv(self._complement)
        return (inverse + inverse.T) / 2

    def inverse_diagonal(self) -> np.ndarray:
        """From the pivots of the tridiagonal part, eliminated from either end."""
        from scipy.linalg.lapack import dpttrf

        down = up = self.diagonal
        if len(self.beside):
            down = dpttrf(self.diagonal, self.beside)[0]
            up = dpttrf(self.diagonal[::-1], self.beside[::-1])[0][::-1]
        shared = np.einsum("kp,kp->k", self._pulls @ self.slope_covariance, self._pulls)
        return np.append(1 / (down + up - self.diagonal) + shared, self.slope_covariance.diagonal())

    @cached_property
    def _pulls(self) -> np.ndarray:
        return self._solve_intercepts(self.across)

    @cached_property
    def _complement(self) -> np.ndarray:
        return self.of_slopes - self.across.T @ self._pulls

    def _solve_intercepts(self, vectors: np.ndarray) -> np.ndarray:
        from scipy.linalg import solve_banded

        if not (len(self.beside) and vectors.size):
            return vectors / self.diagonal[:, None]
        bands = np.array([np.append(0, self.beside), self.diagonal, np.append(self.beside, 0)])
        return solve_banded((1, 1), bands, vectors, check_finite=False)


class _Point(NamedTuple):
    parameters: np.ndarray
    deviance: float
    score: np.ndarray
    information: Information


class _Climb(NamedTuple):
    end: _Point
    steps: int
    score_statistic: float
    last_step: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OrmProblem(PenalisedProblem):
    """Its deviance includes the penalty. ``link`` is rms's ``family``."""

    levels: int
    link: str = "logistic"
    reference: int = 0
    control: Control = Control(maxit=30)  # noqa: RUF009

    @property
    def distribution(self) -> Distribution:
        """That of P(Y < level), as a function of minus the linear predictor."""
        return DISTRIBUTIONS[MIRRORS[self.link]]

    @cached_property
    def totals(self) -> np.ndarray:
        """The weight at each level."""
        return np.bincount(self.y, self.weights, self.levels).astype(float)

    def solve(self, start: Solution | None = None) -> "OrmSolution":
        """From the marginal intercepts or, with an offset, from those that fit best alone."""
        if not self.totals.all():
            raise FitError("orm cannot fit rows among which a level of the response has no weight.")
        intercepts = -self.distribution.quantile(np.cumsum(self.totals)[:-1] / self.totals.sum())
        deviances = [float(null_deviance(self.totals))]
        stages = [self]
        if self.offset is not None and self.offset.any():
            intercepts -= self.offset.mean()
            stages.insert(0, self.without(np.arange(self.matrix.shape[1]) > 0))
        for stage in stages:
            with np.errstate(all="ignore"):
                climb = stage._climb(np.append(intercepts, np.zeros(stage.matrix.shape[1] - 1)))
            intercepts = climb.end.parameters
            deviances.append(climb.end.deviance)
        moves = self.matrix[:, 1:] @ climb.last_step[self.levels - 1 :]
        return OrmSolution(
            problem=self,
            estimates=climb.end.parameters,
            deviance=deviances[-1],
            iterations=climb.steps,
            distribution=self.distribution,
            reference=self.reference,
            deviances=tuple(deviances),
            information=climb.end.information,
            largest_score=float(np.abs(climb.end.score).max()),
            score_statistic=climb.score_statistic,
            separated=bool(np.ptp(moves[self.prior_weights > 0]) > _DIVERGING_STEP),
        )

    @cached_property
    def _likelihood(self) -> CumulativeLikelihood:
        return CumulativeLikelihood.of(
            self.matrix[:, 1:], self.y, self.weights, self.offset, self.distribution
        )

    def _at(self, parameters: np.ndarray) -> _Point:
        # The likelihood takes the slopes first, and cut points that are minus the intercepts.
        intercepts, slopes = np.split(parameters, [self.levels - 1])
        found = self._likelihood.banded(np.append(slopes, -intercepts))
        penalty = np.zeros_like(found.of_slopes) if self.penalty is None else self.penalty
        return _Point(
            parameters,
            float(slopes @ penalty @ slopes) - 2 * found.log_lik,
            np.append(-found.gradient[len(slopes) :], found.gradient[: len(slopes)] - penalty @ slopes),
            Information(found.diagonal, found.beside, -found.across.T, found.of_slopes + penalty),
        )

    def _climb(self, start: np.ndarray) -> _Climb:
        """Newton's method with orm's step halving and stopping rule, which are not quite lrm's."""
        here, control, statistic = self._at(start), self.control, np.nan
        for count in range(1, control.maxit + 1):
            step = self._step(here, at_start=count == 1)
            statistic = float(here.score @ step) if count == 1 else statistic
            trials = (self._at(here.parameters + step / 2**halvings) for halvings in range(_HALVINGS + 1))
            there = next((each for each in trials if each.deviance <= here.deviance + control.eps / 10), None)
            if there is None:
                raise failure("orm", Ending.STALLED, control)
            is_level = np.abs(here.score).max() < _SMALL_SCORE_PER_ROW * len(self.y)
            if is_level and here.deviance - there.deviance < control.eps:
                return _Climb(there, count, statistic, step)
            here = there
        raise failure("orm", Ending.OUT_OF_STEPS, control)

    def _step(self, here: _Point, *, at_start: bool) -> np.ndarray:
        information = here.information
        try:
            step = information.solve(here.score[:, None])[:, 0]
            inflation = information.of_slopes.diagonal() * information.slope_covariance.diagonal()
        except np.linalg.LinAlgError:
            raise failure("orm", Ending.SINGULAR, self.control) from None
        is_noise = at_start and not (np.abs(inflation) < _LARGEST_INFLATION).all()
        if is_noise or not np.isfinite(step).all():
            raise failure("orm", Ending.SINGULAR, self.control)
        return step

    def on_present_levels(self) -> tuple["OrmProblem", np.ndarray]:
        """Without the levels that have no weight, and which levels those left are."""
        present = self.totals > 0
        codes = np.maximum(np.cumsum(present) - 1, 0)[self.y]
        return replace(self, y=codes, levels=max(2, int(present.sum())), reference=0), present


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OrmSolution(ExceedanceSolution):
    """Only ``bread``, ``covariance`` and ``scores`` take memory for every pair of intercepts."""

    problem: OrmProblem
    deviances: tuple[float, ...]
    information: Information
    largest_score: float
    score_statistic: float  # for all the slopes
    separated: bool

    @property
    def log_lik(self) -> float:
        return -self.deviance / 2

    @cached_property
    def unpenalised(self) -> tuple[float, float]:
        """The deviance without the penalty, and the slopes' effective degrees of freedom."""
        slopes, penalty = self.estimates[self._cuts :], self.problem.penalty
        if penalty is None:
            return self.deviance, len(slopes)
        shrunk = float((penalty * self.information.slope_covariance).sum())
        return self.deviance - float(slopes @ penalty @ slopes), len(slopes) - shrunk

    @property
    def n_parameters(self) -> float:
        return self._cuts + self.unpenalised[1]

    @property
    def df_residual(self) -> float:
        return self.nobs - self.n_parameters

    @property
    def warnings(self) -> list[str]:
        is_saddle = (self.information.slope_covariance.diagonal() < 0).any()
        return [SEPARATION] * self.separated + [_SADDLE] * bool(is_saddle)

    def null_space(self) -> None:
        return None

    def holding(self, position: int, value: float) -> Problem:
        if self.problem.penalty is not None or self.columns[position] < 1:
            raise self.lacks("the profile of an intercept or a penalised slope")
        return super().holding(position, value)

    def scores(self) -> np.ndarray:
        require_memory(64 * len(self.problem.y) * len(self.estimates), "A score for each row and intercept")
        return super().scores()

    def bread(self) -> np.ndarray:
        size = len(self.estimates)
        require_memory(48 * size**2, f"The covariance of all {size:,} parameters")
        inverse = self.information.solve(np.eye(size))
        return (inverse + inverse.T) / 2

    @cached_property
    def variances(self) -> np.ndarray:
        return self.information.inverse_diagonal() if self.stated_covariance is None else super().variances

    def covariance_of(self, positions: np.ndarray | slice) -> np.ndarray:
        chosen = np.arange(len(self.estimates))[positions]
        if self.stated_covariance is not None:
            return super().covariance_of(chosen)
        if (slopes := chosen - self._cuts).min(initial=0) >= 0:
            return self.information.slope_covariance[np.ix_(slopes, slopes)]
        require_memory(
            48 * len(self.estimates) * len(chosen), f"The covariance of {len(chosen):,} parameters"
        )
        units = np.zeros((len(self.estimates), len(chosen)))
        units[chosen, np.arange(len(chosen))] = 1
        block = self.information.solve(units)[chosen]
        return (block + block.T) / 2

    def covariance_times(self, vectors: np.ndarray) -> np.ndarray:
        stated = self.stated_covariance
        return self.information.solve(vectors) if stated is None else stated @ vectors
