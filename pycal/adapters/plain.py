"""Outcomes and predictions that come without a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pycal.adapters.source import Source, Vector
from pycal.errors import DataError
from pycal.formula.vectors import Factor, as_factor, as_numbers, as_vector, check_lengths, index_of

_LEVELS_SHOWN = 6


@dataclass(frozen=True)
class Outcomes:
    """A binary outcome as 0, 1 and NaN, with the name of the level that is 1."""

    values: Vector
    event: str


def from_predictions(outcomes: Any, predictions: Any, event: object = None, subset: Any = None) -> Source:
    """Pair outcomes with predicted probabilities, on the rows where ``subset`` is true."""
    coded = binary_outcomes(outcomes, event)
    fitted = as_numbers(predictions, "predictions", missing=True, infinite=True)
    check_lengths(outcomes=coded.values, predictions=fitted)
    index = shared_index(outcomes, predictions, fitted.size)
    if subset is None:
        return paired(coded, fitted, index)
    marks = as_numbers(subset, "subset", missing=True)
    check_lengths(outcomes=coded.values, subset=marks)
    if np.any((marks != 0) & (marks != 1) & ~np.isnan(marks)):
        raise DataError("subset must hold True or False for each row.")
    chosen = marks == 1
    return paired(Outcomes(coded.values[chosen], coded.event), fitted[chosen], index[chosen])


def paired(outcomes: Outcomes, fitted: Vector, index: pd.Index) -> Source:
    """The rows that have both an outcome and a prediction."""
    outside = np.flatnonzero((fitted < 0) | (fitted > 1))
    if outside.size:
        raise DataError(
            f"Predictions must be probabilities between 0 and 1, but row {index[outside[0]]} has "
            f"{fitted[outside[0]]:g}. Divide percentages by 100, and turn log odds into probabilities."
        )
    values = outcomes.values
    missing = np.isnan(values) | np.isnan(fitted)
    if missing.all():
        raise DataError("No row has both an outcome and a prediction.")
    if missing.any():
        values, fitted, index = values[~missing], fitted[~missing], index[~missing]
    return Source(
        outcomes=values,
        fitted=fitted,
        weights=np.ones(values.size),
        index=index,
        dropped=int(missing.sum()),
        event=outcomes.event,
    )


def binary_outcomes(outcomes: Any, event: object = None) -> Outcomes:
    """Code the event as 1. Unless ``event`` names it, it is 1, TRUE or the second level, as in R's glm."""
    vector = as_vector(outcomes, "outcomes")
    if not isinstance(vector, Factor) and event is None:
        others = np.flatnonzero((vector != 0) & (vector != 1) & ~np.isnan(vector))
        if others.size:
            row = index_of(outcomes, vector.size)[others[0]]
            raise DataError(
                f"Outcomes must be 0 or 1, but row {row} has {vector[others[0]]:g}. The outcomes "
                "come before the predictions. If they have two other values, name the one that is the event."
            )
        return Outcomes(vector, "1")
    factor = as_factor(outcomes, "outcomes", missing=True)
    if len(factor.levels) > 2:
        factor = factor.drop_unused()
    if len(factor.levels) > 2 or (len(factor.levels) < 2 and event is None):
        raise DataError(
            f"Outcomes must have two levels, but these have {len(factor.levels)}: {_listed(factor.levels)}. "
            "Recode them as 1 for the event and 0 otherwise."
        )
    level = factor.levels[1] if event is None else level_named(event, factor.levels)
    return Outcomes(np.where(factor.codes < 0, np.nan, factor.codes == factor.levels.index(level)), level)


def label_of(value: object) -> str:
    """A single outcome as R would label it: ``True`` is TRUE and ``1.0`` is 1."""
    factor = as_factor([value], "event")
    return factor.levels[factor.codes[0]]


def level_named(event: object, levels: tuple[str, ...]) -> str:
    """The level that ``event`` stands for."""
    label = label_of(event)
    if label not in levels:
        raise DataError(f"The event {label!r} is not among the outcomes: {_listed(levels)}.")
    return label


def shared_index(first: Any, second: Any, size: int) -> pd.Index:
    """The row labels of two inputs that are paired by position."""
    labelled = [value.index for value in (first, second) if isinstance(value, pd.Series | pd.DataFrame)]
    if len(labelled) == 2 and not labelled[0].equals(labelled[1]):
        one, other = labelled
        if one.is_unique and other.is_unique and one.isin(other).all():
            raise DataError(
                "The two inputs have the same row labels in different orders, so it is unclear which rows "
                "belong together. Pair them by label with .reindex(), or by position with .to_numpy()."
            )
    return labelled[0] if labelled else pd.RangeIndex(size)


def _listed(levels: tuple[str, ...]) -> str:
    return ", ".join(map(repr, levels[:_LEVELS_SHOWN])) + (", ..." if len(levels) > _LEVELS_SHOWN else "")
