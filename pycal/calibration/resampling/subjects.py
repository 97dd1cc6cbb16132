"""The model under study, in the form in which it is fitted again on each resample."""

import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.adapters.dispatch import as_source
from pycal.adapters.levels import for_resampling
from pycal.adapters.source import Source
from pycal.calibration.resampling.plans import Rounds
from pycal.checks import whole_number
from pycal.errors import DataError, FitError
from pycal.formula.rows import UsedRows
from pycal.models.rms.logistic import LogisticProblems, binary_deviance
from pycal.models.rms.lrm import LrmFit
from pycal.models.rms.newton import Ending
from pycal.models.rms.problem import LrmProblem
from pycal.protocol.problem import Problem

_CELLS_PER_BATCH = 2**16
_MOST_ROUNDS_PER_BATCH = 1024


class Refits(NamedTuple):
    """One row for each round whose fit succeeded."""

    rounds: np.ndarray  # positions in the batch
    eta: np.ndarray  # (fits, n): the log odds of the event, for every row of the data
    deviance: np.ndarray  # on the training sample, with any penalty
    separated: np.ndarray
    intercepts: np.ndarray  # (fits, levels - 1), relative to the one in ``eta``


@dataclass(frozen=True, kw_only=True)
class Subject:
    """A problem and its ``original`` fit. The event is a response, coded from 0, of at least ``level``."""

    problem: Problem
    codes: np.ndarray
    levels: int
    level: int
    event: str  # such as "y=1"
    rows: UsedRows
    original: Refits
    statistics: pd.Series | None  # an lrm fit's own, which allow for its penalty

    @property
    def largest_batch(self) -> int:
        """How many rounds to work on at once."""
        if self.levels > 2 or not isinstance(self.problem, LrmProblem):
            return 1
        return int(np.clip(_CELLS_PER_BATCH // len(self.codes), 1, _MOST_ROUNDS_PER_BATCH))

    def refit(self, rounds: Rounds, counts: np.ndarray) -> Refits:
        """Fit each round, which trains on each row ``counts`` times. lrm solves a whole batch at once."""
        problem, codes = self.problem, rounds.training_outcomes(self.codes)
        if isinstance(problem, LrmProblem):
            batch = replace(problem.batch, codes=codes, weights=counts.astype(float), counted=True)
            if self.levels == 2 or batch.totals.all():
                return _solve(batch, self.level)
            if batch.on_present_levels().solve().endings[0] == Ending.CONVERGED:
                raise FitError(
                    "A resample missed a level of the response. Pass the response as group, so that every "
                    "resample keeps each level's count, or merge the rare levels."
                )
        elif np.ptp(self.codes[rows := rounds.rows[0]]):
            with suppress(FitError):
                solution = (
                    problem.with_response(problem.y[rows])
                    if rounds.shuffles_outcomes
                    else problem.on_rows(rows)
                ).solve()
                found = _from_probabilities(solution.mean(problem), codes[0], counts[0])
                # Along a boundary, as with the log link, the steps improve the fit but may never settle.
                if solution.converged or found.deviance <= binary_deviance(self.original.eta, codes, counts):
                    return found
        return Refits(*(values[:0] for values in self.original))


def _solve(problems: LogisticProblems, level: int) -> Refits:
    solved = problems.solve()
    good = np.flatnonzero(solved.endings == Ending.CONVERGED)
    estimates = solved.estimates[good]
    intercepts = estimates[:, : problems.levels - 1] - estimates[:, [level - 1]]
    eta = problems.log_odds(estimates, level)
    return Refits(good, eta, solved.deviance[good], problems.separated(solved)[good], intercepts)


def _from_probabilities(probabilities: np.ndarray, codes: np.ndarray, counts: np.ndarray) -> Refits:
    # Predictions of exactly 0 or 1 get the limits that R's glm puts on its own.
    inside = np.clip(probabilities, sys.float_info.epsilon, 1 - sys.float_info.epsilon)
    eta = np.log(inside / (1 - inside))
    events, others = eta[(counts > 0) & (codes == 1)], eta[(counts > 0) & (codes == 0)]
    separated = others.max() <= events.min() and others.min() < events.max()
    deviance = binary_deviance(eta[None], codes, counts)
    return Refits(np.zeros(1, int), eta[None], deviance, np.array([separated]), np.zeros((1, 1)))


def as_subject(name: str, model: Any, data: tuple[Any, ...], event: object, kint: int | None) -> Subject:
    """Adapt the leading arguments of the function called ``name``."""
    source, kint = for_resampling(as_source(model, *data, event=event, levels=True), name, kint)
    is_ordinal = source.has_levels
    (source.require_no_weights if is_ordinal else source.require_binary)(name)
    source.require_refit(name)
    source.require_no_groups(name)
    problem, codes = source.solution.problem, source.outcomes.astype(np.intp)
    if not np.ptp(codes):
        raise DataError(f"{name} needs both outcomes, but every row has the same one.")
    cuts = int(codes.max())
    if (level := (cuts + 1) // 2 if kint is None else whole_number(kint, "kint", least=1)) > cuts:
        raise DataError(f"kint picks one of the model's {cuts} intercepts; found {level}.")
    if (logistic := as_lrm(source)) and len((original := _solve(logistic.batch, level)).rounds):
        problem = logistic
    else:
        original = _from_probabilities(source.fitted, codes, np.ones(len(codes)))
    return Subject(
        problem=problem,
        codes=codes,
        levels=cuts + 1,
        level=level,
        event=source.response + (f">={source.levels[level]}" if is_ordinal else f"={source.event}"),
        rows=source.rows,
        original=original,
        statistics=source.fit.stats if isinstance(source.fit, LrmFit) and problem.offset is None else None,
    )


def as_lrm(source: Source) -> LrmProblem | None:
    """The problem as lrm's, if it is that or a logistic regression with an intercept and no offset."""
    problem = source.solution.problem
    if isinstance(problem, LrmProblem):
        return problem
    if source.names is None or source.family.link.name != "logit" or problem.offset is not None:
        return None
    columns = problem.matrix.T[~np.isnan(source.solution.estimates)]
    is_intercept = (columns == 1).all(axis=1)
    matrix = columns[np.argsort(~is_intercept, kind="stable")].T
    return (
        LrmProblem(matrix=matrix, y=problem.y, family=source.family, levels=2) if is_intercept.any() else None
    )
