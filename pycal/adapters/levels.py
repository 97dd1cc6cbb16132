"""A model with a probability for each level, in the forms that methods for one prediction can take."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from pycal.adapters.matrices import check_probabilities
from pycal.adapters.plain import Predictions, level_named
from pycal.adapters.source import Source
from pycal.adapters.trials import observations, rows_at
from pycal.checks import whole_number
from pycal.errors import DataError, FitError
from pycal.formula.rows import UsedRows
from pycal.models.rms.problem import LrmProblem
from pycal.numerics.families import make_family
from pycal.parallel.memory import require_memory
from pycal.protocol.problem import Problem, Solution
from pycal.random.rng import Rng

# Two fits of one model, each by its own stopping rule, give probabilities at least this close.
_SAME_MODEL = 1e-4


class Observations(NamedTuple):
    """A source with a row for each observation. The problem's ``y`` holds their levels, coded from 0."""

    problem: Problem
    probabilities: np.ndarray
    rows: UsedRows


def one_by_one(source: Source, method: str, weights: np.ndarray | None = None) -> Observations:
    """Frequencies and counts written out as repeated rows. ``weights`` stand in for the source's own."""
    problem = source.solution.problem
    require_memory(32 * len(problem.y) * len(source.levels), f"{method} of {len(source.levels):,} levels")
    check_probabilities(source.fitted, source.index)
    weights = source.weights if weights is None else weights
    if problem.y.ndim == 1:
        taken = observations(weights[:, None], method)[0]
        codes = problem.y[taken].astype(np.intp)
    else:
        taken, codes = observations(problem.y * weights[:, None], method)
    if not codes.size or not np.ptp(codes):
        raise DataError(f"{method} needs outcomes at two or more levels, but there is only one level.")
    problem = replace(problem.on_rows(taken), y=codes, weights=None)
    return Observations(problem, source.fitted[taken], rows_at(source.rows, taken))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EventProblem(Problem):
    """Whether the level is one of those ``chosen``. The matrix's one column holds the rows of ``whole``."""

    whole: Problem
    chosen: np.ndarray

    def solve(self, start: Solution | None = None) -> Predictions:
        solution = self.whole.on_rows(self.matrix[:, 0]).solve()
        found = Predictions.of(self, probability_of(solution.mean(self.whole), self.chosen))
        return replace(found, converged=solution.converged)

    def with_response(self, y: np.ndarray) -> Self:
        raise DataError("A model of several levels cannot be refitted to shuffled or simulated events.")


def probability_of(probabilities: np.ndarray, chosen: Any) -> np.ndarray:
    """Of any of the levels at these positions."""
    return probabilities[:, chosen].sum(axis=1).clip(0, 1)


class _View(Source):
    def require_refit(self, method: str) -> None:
        assert self.whole
        self.whole.require_refit(method)


def _view(source: Source, solution: Solution, rows: UsedRows, **fields: Any) -> Source:
    shared = {name: getattr(source, name) for name in ("dropped", "response", "library", "origin")}
    return _View(solution=solution, rows=rows, whole=source, **shared, **fields)


def of_event(source: Source, event: object) -> Source:
    """The binary source for a level, or a list of levels, against the rest."""
    given = event if isinstance(event, list | tuple) else [event]
    chosen = np.unique([source.levels.index(level_named(level, source.levels)) for level in given])
    if not 0 < len(chosen) < len(source.levels):
        raise DataError(f"event must name some of the levels, but not all; found {event!r}.")
    whole, probabilities, rows = one_by_one(source, "One level against the rest")
    problem = EventProblem(
        matrix=np.arange(len(whole.y))[:, None],
        y=np.isin(whole.y, chosen).astype(float),
        family=make_family("binomial"),
        whole=whole,
        chosen=chosen,
    )
    solution = Predictions.of(problem, probability_of(probabilities, chosen))
    return _view(source, solution, rows, event=" or ".join(source.levels[code] for code in chosen))


def for_resampling(source: Source, method: str, kint: int | None) -> tuple[Source, int | None]:
    """An ordinal ``lrm`` or a binary source, and the ``kint`` that goes with it.

    An ordinal model that is not one of proportional odds is judged on the event "level ``kint`` or above".
    """
    if not source.has_levels:
        return source, kint
    source.require_ordered(method)
    if same := _as_lrm(source, method):
        return same, kint
    cuts = len(source.levels) - 1
    if (level := (cuts + 1) // 2 if kint is None else whole_number(kint, "kint", least=1)) > cuts:
        raise DataError(f"kint picks one of the model's {cuts} intercepts; found {level}.")
    return of_event(source, source.levels[level:]), None


def _as_lrm(source: Source, method: str) -> Source | None:
    """The same fit as an unweighted ``lrm``, if it is a proportional-odds model."""
    problem = source.solution.problem
    if isinstance(problem, LrmProblem) and np.all(source.weights == 1):
        return source
    if source.names is None:
        return None
    whole, probabilities, rows = one_by_one(source, method)
    if not isinstance(whole, LrmProblem):
        if whole.offset is not None and whole.offset.ndim > 1:
            return None
        slopes = [column for column in np.unique(source.solution.columns) if column >= 0]
        columns = [whole.matrix[:, column] for column in slopes if np.ptp(whole.matrix[:, column])]
        matrix = np.array([np.ones(len(whole.y)), *columns]).T
        whole = LrmProblem(matrix=matrix, y=whole.y, offset=whole.offset, levels=len(source.levels))
    with suppress(FitError):
        solution = whole.solve()
        if np.abs(solution.mean(whole) - probabilities).max() < _SAME_MODEL:
            return _view(source, solution, rows, levels=source.levels, ordered=True)
    return None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _Scores(Predictions):
    """The mean of the levels' numbers, from 1."""

    def mean(self, rows: Any, parameters: np.ndarray | None = None) -> np.ndarray:
        return super().mean(rows) @ np.arange(1.0, self.probabilities.shape[1] + 1)

    def draw(self, rng: Rng, sizes: Sequence[int]) -> Iterator[np.ndarray]:
        reached = self.probabilities.cumsum(axis=1).T[:-1]
        for size in sizes:
            uniforms = rng.runif(size * reached.shape[1]).reshape(size, -1)
            yield sum((uniforms > edge for edge in reached), np.ones(uniforms.shape))


class _ScoreView(_View):
    def require_refit(self, method: str) -> None:
        raise DataError(f"{method} is not offered for an ordinal model.")


def as_scores(source: Source, method: str) -> Source:
    """An ordinal source as one whose outcome is the level's number. Any other stays as it is."""
    if not source.has_levels:
        return source
    source.require_ordered(method)
    whole, probabilities, rows = one_by_one(source, method)
    problem = EventProblem(
        matrix=np.arange(len(whole.y))[:, None],
        y=whole.y + 1.0,
        family=make_family("gaussian"),
        whole=whole,
        chosen=np.empty(0),
    )
    solution = _Scores.of(problem, probabilities)
    return _ScoreView(solution=solution, rows=rows, whole=source, levels=source.levels, ordered=True)
