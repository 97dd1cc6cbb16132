"""A source as one outcome and one prediction for each observation, with frequency weights written out."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pycal.adapters.source import Source
from pycal.errors import DataError
from pycal.formula.rows import UsedRows
from pycal.formula.values import Factor
from pycal.parallel.memory import require_memory

_BYTES_PER_OBSERVATION = 160
_ROUNDING = 1e-14


class Trials(NamedTuple):
    """Outcomes ``y``, predictions ``p`` and the source's ``rows`` that they come from."""

    y: np.ndarray
    p: np.ndarray
    rows: np.ndarray

    def where(self, kept: np.ndarray) -> "Trials":
        return Trials(*(values[kept] for values in self))


def binary_trials(source: Source, method: str, weights: Any = None) -> Trials:
    """Outcomes of 0 and 1, of which there must be both. A row of grouped counts gives its events first."""
    if not source.family.is_binomial:
        source.require_binary(method)
    y, counts = source.outcomes, row_weights(source, weights)
    fitted = source.fitted if source.library is None and source.origin is None else tied(source.fitted)
    if np.all(counts == 1) and np.all((y == 0) | (y == 1)):
        trials = Trials(y, fitted, np.arange(len(y)))
    else:
        rows, sides = observations(np.column_stack([counts * y, counts * (1 - y)]), method)
        trials = Trials(1.0 - sides, fitted[rows], rows)
    require_both(trials.y, method)
    return trials


def require_both(y: np.ndarray, method: str) -> None:
    if not y.size or not np.ptp(y):
        which = "every row has" if y.any() else "no row has"
        raise DataError(f"{method} needs both outcomes, but there is only one level: {which} the event.")


def row_weights(source: Source, weights: Any) -> np.ndarray:
    """A model's own weights, or else those given: a vector, or the name of a column."""
    if weights is None or (isinstance(weights, str) and weights == source.weighted_by):
        return source.weights
    if np.any(source.weights != 1) or source.weighted_by is not None:
        raise DataError("This model has weights of its own, which are used. Leave out weights=.")
    values = source.rows.variable(weights, "weights")
    if not isinstance(values, np.ndarray) or isinstance(values, Factor):
        raise DataError("weights must be numbers.")
    if (bad := np.flatnonzero(~(np.isfinite(values) & (values >= 0)))).size:
        raise DataError(
            f"weights must be zero or more, but row {source.index[bad[0]]} has {values[bad[0]]:g}."
        )
    return values.astype(float)


def repeated(source: Source, weights: Any) -> Source:
    """Predictions without a model, with each row as often as ``weights`` says."""
    taken = observations(row_weights(source, weights)[:, None], "Validation")[0]
    if not taken.size:
        raise DataError("Every weight is zero.")
    solution = replace(source.solution, problem=source.solution.problem.on_rows(taken))
    return replace(
        source,
        solution=solution,
        rows=rows_at(source.rows, taken),
        weighted_by=weights if isinstance(weights, str) else "",
    )


def rows_at(rows: UsedRows, taken: np.ndarray) -> UsedRows:
    """The rows at these positions, which may repeat."""
    if np.array_equal(taken, np.arange(len(rows.labels))):
        return rows
    positions = taken if rows.positions is None else rows.positions[taken]
    return UsedRows(rows.labels[taken], rows.table().data, positions, rows.leading)


def are_whole(counts: np.ndarray) -> bool:
    """Whether weights can count rows, allowing for proportions that were multiplied out."""
    return bool(np.allclose(counts, np.rint(counts), rtol=1e-12, atol=1e-9))


def observations(counts: np.ndarray, method: str) -> tuple[np.ndarray, np.ndarray]:
    """The row and column of each observation in a table of frequencies, row by row."""
    if not are_whole(counts):
        raise DataError(
            f"{method} takes weights as frequencies, but these are not whole numbers. Its intervals and "
            "tests would not hold for sampling weights."
        )
    whole = np.rint(counts)
    require_memory(_BYTES_PER_OBSERVATION * int(whole.sum()), f"{method} of {whole.sum():,.0f} observations")
    return np.divmod(np.repeat(np.arange(whole.size), whole.astype(np.intp).ravel()), whole.shape[1])


def tied(predictions: np.ndarray) -> np.ndarray:
    """A model's predictions, made equal where only the rounding of a matrix product sets them apart."""
    order = np.argsort(predictions)
    ascending = predictions[order]
    room = np.minimum(np.abs(ascending), np.abs(1 - ascending) * 1e3)
    rises = np.diff(ascending, prepend=-np.inf) > _ROUNDING * room
    result = np.empty_like(ascending)
    result[order] = ascending[np.maximum.accumulate(np.arange(len(order)) * rises)]
    return result
