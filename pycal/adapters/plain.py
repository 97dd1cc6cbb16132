"""Outcomes and predictions that come without a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pycal.adapters.source import Source
from pycal.checks import listing
from pycal.errors import DataError
from pycal.formula.pairing import labels_of, line_up
from pycal.formula.rows import UsedRows
from pycal.formula.values import Factor
from pycal.formula.vectors import as_factor, as_numbers, as_vector, check_lengths, index_of
from pycal.numerics.families import Family, make_family
from pycal.protocol.problem import Problem, Rows, Solution
from pycal.random.bernoulli import bernoulli
from pycal.random.rng import Rng


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PredictionProblem(Problem):
    """Outcomes without a model. The matrix's one column holds each row's position among the predictions."""

    def solve(self, start: Solution | None = None) -> "Predictions":
        raise DataError("Plain outcomes and predictions have no model to refit.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Predictions(Solution):
    """Probabilities without coefficients."""

    probabilities: np.ndarray

    @classmethod
    def of(cls, problem: Problem, probabilities: np.ndarray) -> "Predictions":
        return cls(problem=problem, probabilities=probabilities, estimates=np.empty(0), deviance=np.nan)

    def mean(self, rows: Rows, parameters: np.ndarray | None = None) -> np.ndarray:
        return self.probabilities[rows.matrix[:, 0]]

    def draw(self, rng: Rng, sizes: Sequence[int]) -> Iterator[np.ndarray]:
        if not (self.problem.family and self.problem.family.is_binomial):
            raise self.lacks("simulated responses")
        return bernoulli(self.mean(self.problem), rng, sizes)

    def bread(self, *_: Any) -> Any:
        raise self.lacks("coefficients")

    link = link_gradients = mean_gradients = bread  # type: ignore[assignment]
    log_lik = df_residual = property(bread)


def from_predictions(outcomes: Any, predictions: Any, event: object = None, subset: Any = None) -> Source:
    """Pair outcomes with predicted probabilities, on the rows where ``subset`` is true."""
    outcomes, predictions, subset = line_up(outcomes=outcomes, predictions=predictions, subset=subset)
    values, level = binary_outcomes(outcomes, event)
    fitted = as_numbers(predictions, "predictions", missing=True, infinite=True)
    check_lengths(outcomes=values, predictions=fitted)
    rows = UsedRows(labels_of(values, outcomes, predictions))
    if subset is not None:
        marks = as_numbers(subset, "subset", missing=True)
        check_lengths(outcomes=values, subset=marks)
        if np.any((marks != 0) & (marks != 1) & ~np.isnan(marks)):
            raise DataError("subset must hold True or False for each row.")
        values, fitted, rows = values[marks == 1], fitted[marks == 1], rows.where(marks == 1)
    return Source(**paired(values, fitted, rows), event=level)


def paired(
    outcomes: np.ndarray,
    fitted: np.ndarray,
    rows: UsedRows,
    kind: Any = PredictionProblem,
    family: Family | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """A source's fields, from copies of the rows that have both an outcome and a prediction.

    The outcomes are binary, unless they have another ``family``.
    """
    if family is None and (outside := np.flatnonzero((fitted < 0) | (fitted > 1))).size:
        raise DataError(
            f"Predictions must be probabilities between 0 and 1, but row {rows.labels[outside[0]]} has "
            f"{fitted[outside[0]]:g}. Divide percentages by 100, and turn log odds into probabilities."
        )
    known = ~np.isnan(outcomes + fitted)
    if not (kept := np.flatnonzero(known)).size:
        raise DataError("No row has both an outcome and a prediction.")
    problem = kind(
        matrix=kept[:, None], y=outcomes[kept], family=family or make_family("binomial"), **settings
    )
    return {
        "solution": Predictions.of(problem, fitted.copy()),
        "rows": rows if known.all() else rows.where(known),
        "dropped": known.size - kept.size,
    }


def binary_outcomes(outcomes: Any, event: object = None) -> tuple[np.ndarray, str]:
    """0, 1 and NaN, and the level that is 1. Unless ``event`` names it, it is 1, TRUE or the second level."""
    vector = as_vector(outcomes, "outcomes")
    if not isinstance(vector, Factor) and event is None:
        others = np.flatnonzero((vector != 0) & (vector != 1) & ~np.isnan(vector))
        if others.size:
            row = index_of(outcomes, vector.size)[others[0]]
            raise DataError(
                f"Outcomes must be 0 or 1, but row {row} has {vector[others[0]]:g}. The outcomes "
                "come before the predictions. If they have two other values, name the one that is the event."
            )
        return vector, "1"
    factor = as_factor(outcomes, "outcomes", missing=True)
    if len(factor.levels) > 2:
        factor = factor.drop_unused()
    if len(factor.levels) > 2 or (len(factor.levels) < 2 and event is None):
        raise DataError(
            f"Outcomes must have two levels, but these have {len(factor.levels)}: {listing(factor.levels)}. "
            "Recode them as 1 for the event and 0 otherwise."
        )
    if event is None:
        event = factor.levels[0 if factor.levels in (("1", "0"), ("TRUE", "FALSE")) else 1]
    level = level_named(event, factor.levels)
    return factor.lookup([each == level for each in factor.levels], np.nan), level


def label_of(value: object) -> str:
    """A single outcome as R would label it: ``True`` is TRUE and ``1.0`` is 1."""
    factor = as_factor([value], "event")
    return factor.levels[factor.codes[0]]


def level_named(event: object, levels: tuple[str, ...]) -> str:
    """The level that ``event`` stands for."""
    label = label_of(event)
    if label not in levels:
        raise DataError(f"The event {label!r} is not among the outcomes: {listing(levels)}.")
    return label
