"""Newton's method with lrm's step halving, stopping rule and failures, for many fits at once.

Under separation there is no optimum, so the answer is wherever this rule stops.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

_ALLOWED_RISE = 1e-6
_SMALL_SCORE_PER_ROW = 5e-7
_LARGEST_LAST_STEP = 1e10
_HALVINGS = 6
# A variance inflated this much is rounding noise: the columns are dependent.
_LARGEST_INFLATION = 1e14


class Control(NamedTuple):
    """rms's ``maxit``, and its ``eps``: the fall in the deviance that counts as small."""

    maxit: int = 50
    eps: float = 5e-4


USUAL = Control()


class Slope(NamedTuple):
    """Each fit's deviance, with the gradient and information of its log-likelihood."""

    deviance: np.ndarray  # (fits,)
    score: np.ndarray  # (fits, parameters)
    information: np.ndarray  # (fits, parameters, parameters)

    def take(self, fits: np.ndarray) -> "Slope":
        return Slope(self.deviance[fits], self.score[fits], self.information[fits])

    def put(self, fits: np.ndarray, values: "Slope") -> None:
        self.deviance[fits], self.score[fits], self.information[fits] = values


Likelihood = Callable[[np.ndarray, np.ndarray], Slope]
"""``likelihood(parameters, fits)`` has one row of parameters for each of the ascending fit numbers."""

Conditioning = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The condition numbers of a stack of matrices, given also their inverses."""


class Ending(IntEnum):
    """How a fit ended."""

    CONVERGED = 0
    SINGULAR = 1
    STALLED = 2
    OUT_OF_STEPS = 3


@dataclass(frozen=True)
class Solutions:
    """One row per fit. Only the ``endings`` of fits that failed have a meaning."""

    estimates: np.ndarray
    deviance: np.ndarray
    information: np.ndarray
    last_score: np.ndarray  # from before the last step, which is what lrm tests and reports
    last_step: np.ndarray
    steps: np.ndarray
    endings: np.ndarray


def maximise(
    likelihood: Likelihood, start: np.ndarray, rows: np.ndarray, condition: Conditioning, control: Control
) -> Solutions:
    """Climb from each row of ``start``. ``rows`` holds each fit's number of observations.

    A fit fails once its information is singular to working precision, as judged by ``condition``.
    """
    count = len(start)
    fits = np.arange(count)
    estimates, last_score, last_step = start.copy(), np.zeros_like(start), np.zeros_like(start)
    steps, endings = np.zeros(count, int), np.full(count, Ending.OUT_OF_STEPS)
    with np.errstate(all="ignore"):
        here = likelihood(start, fits)
        final = here.take(fits)
        for number in range(1, control.maxit + 1):
            step, solved = _newton_steps(here, condition, at_start=number == 1)
            if not solved.all():
                endings[fits[~solved]] = Ending.SINGULAR
                fits, here, step = fits[solved], here.take(solved), step[solved]
                if not len(fits):
                    break
            estimates[fits], there, stalled = _descend(likelihood, estimates[fits], step, here.deviance, fits)
            ended = stalled | (
                (here.deviance - there.deviance < control.eps)
                & (_largest(here.score) < _SMALL_SCORE_PER_ROW * rows[fits])
                & (_largest(step) < _LARGEST_LAST_STEP)
            )
            if ended.any():
                done = fits[ended]
                endings[done] = np.where(stalled[ended], Ending.STALLED, Ending.CONVERGED)
                last_score[done], last_step[done], steps[done] = here.score[ended], step[ended], number
                final.put(done, there.take(ended))
                fits, there = fits[~ended], there.take(~ended)
                if not len(fits):
                    break
            here = there
    return Solutions(estimates, final.deviance, final.information, last_score, last_step, steps, endings)


def _newton_steps(here: Slope, condition: Conditioning, *, at_start: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each fit's full step, and whether its information could be inverted."""
    information = here.information
    count, size = here.score.shape
    # The step is solved for beside the inverse, because a product with the inverse would lose digits.
    targets = np.empty((count, size, size + 1))
    targets[:, :, :size], targets[:, :, size] = np.eye(size), here.score
    try:
        answers = np.linalg.solve(information, targets)
    except np.linalg.LinAlgError:
        regular = np.linalg.slogdet(information).sign != 0
        answers = np.full_like(targets, np.nan)
        answers[regular] = np.linalg.solve(information[regular], targets[regular])
    inverses = answers[:, :, :size]
    solved = (condition(information, inverses) * sys.float_info.epsilon <= 1) & np.isfinite(inverses[:, 0, 0])
    if at_start:
        inflation = np.einsum("fii,fii->fi", information, inverses)
        solved &= _largest(inflation) < _LARGEST_INFLATION
    return answers[:, :, size], solved


def norm_condition(matrices: np.ndarray, inverses: np.ndarray) -> np.ndarray:
    """In the 1-norm, as R's ``solve`` judges a dense matrix."""
    norms, inverse_norms = (_largest(np.einsum("fij->fj", np.abs(stack))) for stack in (matrices, inverses))
    return norms * inverse_norms


def _largest(vectors: np.ndarray) -> np.ndarray:
    """Each row's largest absolute value. numpy reduces many short rows far faster once they are columns."""
    return np.abs(vectors.T, order="C").max(axis=0)


def _descend(
    likelihood: Likelihood, origin: np.ndarray, step: np.ndarray, deviance: np.ndarray, fits: np.ndarray
) -> tuple[np.ndarray, Slope, np.ndarray]:
    """Halve each step until the deviance does not rise. The last result marks where it still does."""
    point = origin + step
    there = likelihood(point, fits)
    for halvings in range(1, _HALVINGS + 2):
        rose = ~(there.deviance <= deviance + _ALLOWED_RISE)
        if halvings > _HALVINGS or not rose.any():
            break
        point[rose] = origin[rose] + step[rose] / 2**halvings
        there.put(rose, likelihood(point[rose], fits[rose]))
    return point, there, rose
