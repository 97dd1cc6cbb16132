"""Outcomes with several levels, beside a column of probabilities for each."""

from typing import Any

import numpy as np
import pandas as pd

from pycal.adapters.plain import PredictionProblem, Predictions, label_of
from pycal.adapters.source import Source
from pycal.checks import listing
from pycal.errors import DataError
from pycal.formula.pairing import labels_of, line_up
from pycal.formula.rows import UsedRows
from pycal.formula.values import Factor
from pycal.formula.vectors import as_factor, check_lengths

# Probabilities that were saved to three decimals still pass.
_SLACK_PER_LEVEL = 5.001e-4


def is_matrix(predictions: Any) -> bool:
    shape = getattr(predictions, "shape", None)
    if shape is None and isinstance(predictions, list | tuple) and predictions:
        shape = (len(predictions), *np.shape(predictions[0]))
    return shape is not None and len(shape) == 2 and shape[1] > 1


def from_matrix(outcomes: Any, predictions: Any) -> Source:
    """A table's columns are named after the levels. Those of an array follow the levels' own order."""
    outcomes, predictions = line_up(outcomes=outcomes, predictions=predictions)
    factor = as_factor(outcomes, "outcomes", missing=True)
    try:
        values = (
            predictions.to_numpy(dtype=float, na_value=np.nan)
            if isinstance(predictions, pd.DataFrame)
            else np.array(predictions, dtype=float)
        )
    except (TypeError, ValueError) as error:
        raise DataError(f"The probabilities must be a matrix of numbers: {error}.") from None
    check_lengths(outcomes=factor.codes, predictions=values)
    columns, count = list(getattr(predictions, "columns", ())), values.shape[1]
    numbered = tuple(map(str, range(count)))
    if columns and columns != list(range(count)):
        names = tuple(map(label_of, columns))
    elif len(factor.levels) == count:
        names = factor.levels
    elif "0" in factor.levels and set(factor.levels) <= set(numbered):
        names = numbered
    else:
        raise DataError(
            f"There are {count} columns of probabilities, but the outcomes have {len(factor.levels)} levels: "
            f"{listing(factor.levels)}. Pass a data frame whose columns are named after the levels."
        )
    if len(set(names)) < count:
        raise DataError(f"Two columns of probabilities have the same name: {listing(names)}.")
    levels = in_order(names, factor)
    rows = UsedRows(labels_of(factor.codes, outcomes, predictions))
    fields = by_level(coded(factor, levels), values[:, [names.index(level) for level in levels]], rows)
    return Source(**fields, levels=levels, ordered=factor.ordered)


def in_order(names: tuple[str, ...], outcomes: Factor) -> tuple[str, ...]:
    """The names of the columns, in the order of the outcomes' levels if those are ordered."""
    if not outcomes.ordered:
        return names
    coded(outcomes, names)
    if absent := [name for name in names if name not in outcomes.levels]:
        raise DataError(
            f"The ordered outcomes lack the category {absent[0]!r}, so its place is unknown. Add it."
        )
    return tuple(level for level in outcomes.levels if level in names)


def coded(outcomes: Factor, levels: tuple[str, ...]) -> np.ndarray:
    """Each outcome's position in ``levels``, or NaN."""
    outcomes = outcomes.drop_unused()
    if unknown := [level for level in outcomes.levels if level not in levels]:
        raise DataError(
            f"The outcome has the level {unknown[0]!r}, which the model never saw: it gives probabilities "
            f"for {listing(levels)}."
        )
    return outcomes.lookup([levels.index(level) for level in outcomes.levels], np.nan)


def by_level(
    y: np.ndarray, probabilities: np.ndarray, rows: UsedRows, kind: Any = PredictionProblem, **settings: Any
) -> dict[str, Any]:
    """A source's fields, from the complete rows of codes or (rows, levels) of counts."""
    check_probabilities(probabilities, rows.labels)
    known = ~np.isnan(y.reshape(len(y), -1).sum(axis=1) + probabilities.sum(axis=1))
    if not (kept := np.flatnonzero(known)).size:
        raise DataError("No row has both an outcome and its probabilities.")
    problem = kind(matrix=kept[:, None], y=y[kept].astype(np.intp if y.ndim == 1 else float), **settings)
    return {
        "solution": Predictions.of(problem, probabilities),
        "rows": rows if known.all() else rows.where(known),
        "dropped": known.size - kept.size,
    }


def check_probabilities(probabilities: np.ndarray, labels: pd.Index) -> None:
    if (outside := np.argwhere((probabilities < 0) | (probabilities > 1 + 1e-12))).size:
        raise DataError(
            f"Probabilities must be between 0 and 1, but row {labels[outside[0, 0]]} has "
            f"{probabilities[tuple(outside[0])]:g}."
        )
    totals = probabilities.sum(axis=1)
    if (off := np.flatnonzero(np.abs(totals - 1) > _SLACK_PER_LEVEL * probabilities.shape[1])).size:
        raise DataError(
            f"Each row's probabilities must add up to 1, but those of row {labels[off[0]]} add up to "
            f"{totals[off[0]]:.6g}. Give one column for every level, and not cumulative probabilities."
        )
