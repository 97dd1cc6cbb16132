"""What to report on, and the kind of outcome that decides the sections."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from pycal.adapters.levels import one_by_one
from pycal.adapters.source import Source
from pycal.adapters.trials import are_whole, binary_trials, rows_at, tied
from pycal.calibration.categories import MOST_LEVELS, CategoryCalibration, category_calibration
from pycal.checks import collected_warnings
from pycal.errors import DataError
from pycal.formula.rows import UsedRows
from pycal.protocol.problem import Problem
from pycal.protocol.random_effects import RandomEffects

Outcome = Literal["binary", "levels", "means"]


class Observed(NamedTuple):
    """One outcome ``y`` and prediction ``p`` for each of some ``rows``, and the problem that refits them."""

    y: np.ndarray
    p: np.ndarray
    weights: np.ndarray
    rows: UsedRows
    problem: Problem


@dataclass(frozen=True)
class Request:
    """``rounds`` is the number of bootstrap resamples."""

    source: Source
    devel: str
    rounds: int
    seed: int

    @cached_property
    def outcome(self) -> Outcome:
        """Proportions, and binary outcomes with weights that are no frequencies, are judged as means."""
        source = self.source
        if source.has_levels:
            return "levels"
        is_counted = are_whole(source.weights) and are_whole(source.weights * source.outcomes)
        return "binary" if source.family.is_binomial and is_counted else "means"

    @property
    def is_mixed(self) -> bool:
        return isinstance(self.source.model.solution, RandomEffects)

    @cached_property
    def is_grouped(self) -> bool:
        """Whether the rows of a binary model are not its observations."""
        return self.outcome == "binary" and bool(np.any(self.source.weights != 1))

    @cached_property
    def observed(self) -> Observed:
        source, problem = self.source, self.source.solution.problem
        if self.outcome == "levels":
            if (count := len(source.levels)) > MOST_LEVELS:
                raise DataError(
                    f"The outcome has {count} levels, and a report takes at most {MOST_LEVELS}. "
                    "Name those that make one event, with event=."
                )
            problem, p, rows = one_by_one(source, "The report")
            return Observed(problem.y, p, np.ones(len(p)), rows, problem)
        if self.outcome == "binary":
            y, p, taken = binary_trials(source, "The report")
            if self.is_grouped and not self.is_mixed:
                problem = replace(problem.on_rows(taken), y=y.astype(problem.y.dtype), weights=None)
            return Observed(y, p, np.ones(len(y)), rows_at(source.rows, taken), problem)
        if len(taken := np.flatnonzero(source.weights)) < len(source.weights) and not self.is_mixed:
            problem = problem.on_rows(taken)
        y, p, weights = source.outcomes[taken], tied(source.fitted[taken]), source.weights[taken]
        return Observed(y, p, weights, rows_at(source.rows, taken), problem)

    @cached_property
    def each(self) -> Source:
        """A binary source with one row for each observation."""
        if not self.is_grouped:
            return self.source
        self.source.require_no_groups("This check of grouped counts")
        observed = self.observed
        return replace(self.source, solution=observed.problem.solve(), rows=observed.rows, fit=None)

    @cached_property
    def categories(self) -> tuple[CategoryCalibration, list[str]]:
        """The calibration of each level and cut, and its warnings."""
        with collected_warnings() as notes:
            return category_calibration(self.source, B=0), notes

    @property
    def uncorrected(self) -> str:
        """Why there is no correction for optimism, if there is none."""
        if self.devel == "external":
            return "It corrects for judging a model on its own rows, which external validation does not do."
        if not self.source.library:
            return "It refits the model on resamples, so the predictions alone are not enough."
        if self.is_mixed:
            return "It resamples rows, which is not right for a mixed model."
        return "" if self.rounds else "No bootstrap rounds were asked for."
