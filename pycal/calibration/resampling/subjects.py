"""The model under study, in the form in which it is fitted again on each resample."""

import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from pycal.adapters.dispatch import as_source
from pycal.adapters.levels import for_resampling
from pycal.adapters.pycal_fits import from_fit
from pycal.adapters.source import Source
from pycal.calibration.resampling.plans import Rounds
from pycal.checks import flag, whole_number
from pycal.errors import DataError, FitError
from pycal.formula.rows import UsedRows
from pycal.models.rms.fastbw import BackwardSelection, fastbw
from pycal.models.rms.logistic import LogisticProblems, binary_deviance
from pycal.models.rms.newton import Ending
from pycal.models.rms.ols import OlsFit
from pycal.models.rms.present.model import RmsModel
from pycal.models.rms.problem import LrmProblem, LrmSolution
from pycal.models.rms.ridge import OlsProblem
from pycal.models.rms.statistics import fit_statistics, nagelkerke
from pycal.models.rms.stepdown import Stepdown
from pycal.parallel.threads import serial_blas
from pycal.protocol.fit import Fit
from pycal.protocol.problem import Problem, Solution

AnyProblem = TypeVar("AnyProblem", bound=Problem)

_CELLS_PER_BATCH = 2**17
_MOST_ROUNDS_PER_BATCH = 1024
_NO_TERMS = np.zeros((1, 0), dtype=bool)


class Refits(NamedTuple):
    """One row for each round whose fit succeeded."""

    rounds: np.ndarray  # positions in the batch
    eta: np.ndarray  # (fits, n): the log odds of the event, or an ols fit's mean, for every row of the data
    deviance: np.ndarray  # on the training sample, with any penalty
    separated: np.ndarray
    intercepts: np.ndarray  # (fits, levels - 1), relative to the one in ``eta``
    kept: np.ndarray  # (fits, terms): those that backward selection left; no columns without it
    indexes: np.ndarray = _NO_TERMS  # (fits, indexes) on the training sample, where the fit has its own


@dataclass(frozen=True, kw_only=True)
class Subject:
    """A problem and its ``original`` fit. The event is a response, coded from 0, of at least ``level``.

    For ``ols`` there are no ``levels``, and ``codes`` are the responses themselves.
    """

    problem: Problem
    codes: np.ndarray
    levels: int
    level: int
    event: str  # such as "y=1"
    rows: UsedRows
    original: Refits
    statistics: pd.Series | None  # an lrm fit's own, which allow for its penalty
    stepdown: Stepdown | None = None
    selection: BackwardSelection | None = None  # of the original fit

    @property
    def largest_batch(self) -> int:
        """How many rounds to work on at once."""
        is_linear = isinstance(self.problem, OlsProblem) and not self.stepdown
        if not is_linear and (self.levels > 2 or not isinstance(self.problem, LrmProblem)):
            return 1
        return int(np.clip(_CELLS_PER_BATCH // len(self.codes), 1, _MOST_ROUNDS_PER_BATCH))

    def refit(self, rounds: Rounds, counts: np.ndarray) -> Refits:
        """Fit each round, which trains on each row ``counts`` times."""
        problem, codes = self.problem, rounds.training_outcomes(self.codes)
        if isinstance(problem, OlsProblem):
            if not self.stepdown:
                return _linear(problem, problem.solve_counted(counts, codes), codes, counts)
            if not np.isnan((solution := in_training(problem, rounds).solve()).estimates).any():
                kept = self.stepdown.kept(solution.estimates[1:], solution.covariance[1:, 1:])
                return _linear_kept(problem, solution, self.stepdown, kept, codes, counts)
        elif isinstance(problem, LrmProblem):
            batch = replace(problem.batch, codes=codes, weights=counts, counted=True)
            if self.levels == 2 or batch.totals.all():
                return _solve(batch, self.level, self.stepdown)
            if batch.on_present_levels().solve().endings[0] == Ending.CONVERGED:
                raise FitError(
                    "A resample missed a level of the response. Pass the response as group, so that every "
                    "resample keeps each level's count, or merge the rare levels."
                )
        elif np.ptp(self.codes[rounds.rows[0]]):
            with suppress(FitError):
                other = in_training(problem, rounds).solve()
                found = _from_probabilities(other.mean(problem), codes[0], counts[0])
                # Along a boundary, as with the log link, the steps improve the fit but may never settle.
                if other.converged or found.deviance <= binary_deviance(self.original.eta, codes, counts):
                    return found
        return Refits(*(values[:0] for values in self.original))


def in_training(problem: AnyProblem, rounds: Rounds) -> AnyProblem:
    """The problem that a batch of one round fits."""
    rows = rounds.rows[0]
    return problem.with_response(problem.y[rows]) if rounds.shuffles_outcomes else problem.on_rows(rows)


def _solve(problems: LogisticProblems, level: int, stepdown: Stepdown | None = None) -> Refits:
    solved = problems.solve()
    good = np.flatnonzero(solved.endings == Ending.CONVERGED)
    if stepdown and len(good):
        slopes = slice(problems.levels - 1, None)
        covariances = np.linalg.inv(solved.information[good])[:, slopes, slopes]
        kept = np.array(list(map(stepdown.kept, solved.estimates[good, slopes], covariances)))
        again = _solve_kept(problems.on_fits(good), level, stepdown, kept)
        return again._replace(rounds=good[again.rounds])
    estimates = solved.estimates[good]
    intercepts = estimates[:, : problems.levels - 1] - estimates[:, [level - 1]]
    eta, kept = (
        problems.log_odds(estimates, level),
        np.zeros((len(good), len(stepdown.terms) if stepdown else 0), bool),
    )
    return Refits(good, eta, solved.deviance[good], problems.separated(solved)[good], intercepts, kept)


def _solve_kept(problems: LogisticProblems, level: int, stepdown: Stepdown, kept: np.ndarray) -> Refits:
    """Each fit with only its own ``kept`` terms."""
    free = np.pad(stepdown.columns(kept), ((0, 0), (problems.levels - 2, 0)), constant_values=True)
    refits = _solve(replace(problems, free=free), level)
    return refits._replace(kept=kept[refits.rounds])


def _linear(whole: Problem, estimates: np.ndarray, y: Any = None, counts: Any = 1.0) -> Refits:
    """Predictions for the ``whole`` data, by least squares fits to ``counts`` of ``y``."""
    # BLAS may round equal rows differently, and a smoother would then take them for different.
    eta = np.einsum("fj,jn->fn", estimates, whole.matrix.T) + (0.0 if whole.offset is None else whole.offset)
    deviance = (counts * np.square((whole.y if y is None else y) - eta)).sum(axis=1)
    good = np.flatnonzero(~np.isnan(deviance))
    nothing = np.zeros((len(good), 0), bool)
    return Refits(
        good, eta[good], deviance[good], np.zeros(len(good), bool), np.zeros((len(good), 1)), nothing
    )


def _linear_kept(
    whole: Problem, solution: Solution, stepdown: Stepdown, kept: np.ndarray, *training: Any
) -> Refits:
    """The same for one fit, after a refit of the ``kept`` terms."""
    if not kept.all():
        gone = ~stepdown.columns(kept)
        whole, solution = whole.without(gone), solution.problem.without(gone).solve()
    return _linear(whole, solution.estimates[None], *training)._replace(kept=kept[None])


def _from_probabilities(probabilities: np.ndarray, codes: np.ndarray, counts: np.ndarray) -> Refits:
    # Predictions of exactly 0 or 1 get the limits that R's glm puts on its own.
    inside = np.clip(probabilities, sys.float_info.epsilon, 1 - sys.float_info.epsilon)
    eta = np.log(inside / (1 - inside))
    events, others = eta[(counts > 0) & (codes == 1)], eta[(counts > 0) & (codes == 0)]
    separated = others.max() <= events.min() and others.min() < events.max()
    deviance = binary_deviance(eta[None], codes, counts)
    return Refits(np.zeros(1, int), eta[None], deviance, np.array([separated]), np.zeros((1, 1)), _NO_TERMS)


@serial_blas()
def as_subject(name: str, model: Any, data: tuple[Any, ...], event: object, kint: int | None) -> Subject:
    """Adapt the leading arguments of the function called ``name``."""
    if isinstance(model, OlsFit):
        return _from_ols(name, model, bool(data) or event is not None or kint is not None)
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
        statistics=_statistics(source.solution) if isinstance(source.solution, LrmSolution) else None,
    )


def _statistics(solution: LrmSolution) -> pd.Series:
    """The fit's own, but against the intercepts without any offset, as in every resample."""
    stats, deviances = fit_statistics(solution), np.array(solution.deviances)
    if solution.problem.offset is not None:
        stats["Model L.R."] += deviances[0] - deviances[-2]
        stats["R2"] = nagelkerke(deviances[0] - deviances[-1], deviances[0], stats["Obs"])
    return stats


def _from_ols(name: str, fit: OlsFit, has_more: bool) -> Subject:
    if has_more:
        raise DataError(f"For an ols fit, {name} takes no other data, event or kint.")
    source, problem = from_fit(fit), fit.solution.problem
    source.require_no_weights(name)
    return Subject(
        problem=problem,
        codes=problem.y,
        levels=0,
        level=0,
        event=source.response,
        rows=source.rows,
        original=_linear(problem, fit.estimates[None]),
        statistics=None,
    )


@serial_blas()
def with_selection(subject: Subject, model: Any, bw: bool, **rule: Any) -> Subject:
    """With ``bw``, every fit is that of the terms which ``fastbw`` keeps by the ``rule``."""
    if not flag(bw, "bw"):
        if given := [name for name, value in rule.items() if value is not None]:
            raise DataError(f"{given[0]} belongs to backward selection, which needs bw=True.")
        return subject
    problem = subject.problem
    if not (isinstance(model, Fit) and isinstance(problem, LrmProblem | OlsProblem)):
        raise DataError("bw=True needs a fit by lrm or ols, or by glm with the logit link.")
    rule = {name: value for name, value in rule.items() if value is not None}
    selection, stepdown = fastbw(model, **rule), Stepdown.of(RmsModel.of(model, "bw=True").terms, **rule)
    kept = np.isin(stepdown.names, selection.names_kept)
    if isinstance(problem, OlsProblem):
        original = _linear_kept(problem, model.solution, stepdown, kept)
    elif not len((original := _solve_kept(problem.batch, subject.level, stepdown, kept[None])).rounds):
        raise FitError("The model that backward selection chose could not be fitted.")
    return replace(subject, original=original, statistics=None, stepdown=stepdown, selection=selection)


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
