"""The model under study, in the form in which it is fitted again on each resample."""

import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.adapters.dispatch import as_source
from pycal.adapters.source import Source
from pycal.calibration.resampling.plans import Rounds
from pycal.checks import whole_number
from pycal.errors import DataError, FitError
from pycal.models.rms.fit import LrmFit
from pycal.models.rms.logistic import LogisticProblems, binary_deviance
from pycal.models.rms.newton import Ending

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
class Subject(ABC):
    """A fitted model of levels coded from 0. The event is a code of at least ``level``."""

    codes: np.ndarray
    levels: int = 2
    level: int = 1
    event: str  # such as "y=1"
    index: pd.Index
    rows: np.ndarray | None = None  # the kept rows' positions in the user's data, where some were dropped
    original: Refits
    statistics: pd.Series | None = None  # an lrm fit's own, which allow for weights and penalties

    @property
    def largest_batch(self) -> int:
        """How many rounds to work on at once."""
        return 1

    @abstractmethod
    def refit(self, rounds: Rounds, counts: np.ndarray) -> Refits:
        """Fit each round, which trains on each row ``counts`` times."""

    def _no_fits(self) -> Refits:
        return Refits(*(values[:0] for values in self.original))


@dataclass(frozen=True, kw_only=True)
class _LogisticSubject(Subject):
    """Refitted by lrm's steps."""

    problems: LogisticProblems

    @property
    def largest_batch(self) -> int:
        return (
            1
            if self.levels > 2
            else int(np.clip(_CELLS_PER_BATCH // len(self.codes), 1, _MOST_ROUNDS_PER_BATCH))
        )

    def refit(self, rounds: Rounds, counts: np.ndarray) -> Refits:
        codes = rounds.training_outcomes(self.codes)
        problems = replace(self.problems, codes=codes, weights=counts.astype(float), counted=True)
        if self.levels > 2 and not problems.totals.all():
            if problems.on_present_levels().solve().endings[0] != Ending.CONVERGED:
                return self._no_fits()
            raise FitError(
                "A resample missed a level of the response. Pass the response as group, so that every "
                "resample keeps each level's count, or merge the rare levels."
            )
        return _solve(problems, self.level)


def _solve(problems: LogisticProblems, level: int) -> Refits:
    solved = problems.solve()
    good = np.flatnonzero(solved.endings == Ending.CONVERGED)
    estimates = solved.estimates[good]
    intercepts = estimates[:, : problems.levels - 1] - estimates[:, [level - 1]]
    eta = problems.log_odds(estimates, level)
    return Refits(good, eta, solved.deviance[good], problems.separated(solved)[good], intercepts)


@dataclass(frozen=True, kw_only=True)
class _OtherSubject(Subject):
    """Refitted in its own way: another link, an offset, or a classifier."""

    source: Source

    def refit(self, rounds: Rounds, counts: np.ndarray) -> Refits:
        (rows,), codes = rounds.rows, rounds.training_outcomes(self.codes)[0]
        if np.ptp(self.codes[rows]):
            try:
                if rounds.shuffles_outcomes:
                    return _from_probabilities(
                        self.source.refit(outcomes=codes.astype(float)), codes, counts[0]
                    )
                return _from_probabilities(self.source.refit(rows), codes, counts[0])
            except FitError:
                pass
        return self._no_fits()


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
    if isinstance(model, LrmFit) and model.non_slopes > 1 and not data and event is None:
        return _from_lrm(name, model, kint)
    source = as_source(model, *data, event=event)
    if not source.has_model:
        raise DataError(f"{name} refits a model on resamples, so predictions are not enough. Use val_prob.")
    if isinstance(source.fit, LrmFit):
        return _from_lrm(name, source.fit, kint)
    _level(kint, 1)
    source.require_binary(name)
    codes = source.outcomes.astype(np.intp)
    if not np.ptp(codes):
        raise DataError(f"{name} needs both outcomes, but every row has the same one.")
    design = source.fit.design if source.kind == "pycal" else None
    known: dict[str, Any] = {
        "codes": codes,
        "event": f"{design.spec.response_name if design else 'outcome'}={source.event}",
        "index": source.index,
        "rows": design.rows if design else None,
    }
    if (columns := _logistic_columns(source)) is not None:
        problems = LogisticProblems(columns[None], codes[None], 2)
        original = _solve(problems, 1)
        if len(original.rounds):
            return _LogisticSubject(**known, original=original, problems=problems)
    original = _from_probabilities(source.fitted, codes, np.ones(len(codes)))
    return _OtherSubject(**known, original=original, source=source)


def _logistic_columns(source: Source) -> np.ndarray | None:
    """The columns with the intercept first, if lrm could have fitted this model."""
    if source.coefficients is None or source.link != "logit" or source.offset.any():
        return None
    columns = source.design_matrix.T
    is_intercept = (columns == 1).all(axis=1)
    return (
        np.ascontiguousarray(columns[np.argsort(~is_intercept, kind="stable")])
        if is_intercept.any()
        else None
    )


def _from_lrm(name: str, fit: LrmFit, kint: int | None) -> Subject:
    problem = fit.solution.problem
    if (problem.prior_weights != 1).any():
        raise DataError(
            f"{name} takes no weights, but this model has some. Refit it with one row per observation."
        )
    level = _level(kint, fit.non_slopes)
    intercepts = fit.estimates[: fit.non_slopes] - fit.estimates[level - 1]
    eta = fit.solution.eta - intercepts[0]
    return _LogisticSubject(
        codes=problem.y,
        levels=len(fit.levels),
        level=level,
        event=f"{fit.design.spec.response_name}{'=' if problem.family else '>='}{fit.levels[level]}",
        index=fit.design.index,
        rows=fit.design.rows,
        original=Refits(
            np.zeros(1, int), eta[None], np.array([fit.deviance]), np.zeros(1, bool), intercepts[None]
        ),
        statistics=fit.stats if problem.offset is None else None,
        problems=replace(problem.batch, weights=None),
    )


def _level(kint: int | None, intercepts: int) -> int:
    level = (intercepts + 1) // 2 if kint is None else whole_number(kint, "kint", least=1)
    if level > intercepts:
        raise DataError(f"kint picks one of the model's {intercepts} intercepts; found {level}.")
    return level
