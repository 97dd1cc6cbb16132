"""R's model frame: the variables' values, and which rows a fit keeps."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.checks import listing
from pycal.errors import DataError, FormulaError
from pycal.formula.data import Table, as_variable
from pycal.formula.evaluate import evaluate
from pycal.formula.parser import parse_expression
from pycal.formula.syntax import names_in
from pycal.formula.values import Factor, Matrix, Value, is_missing
from pycal.formula.vectors import as_numbers
from pycal.parallel.threads import map_blocks

NA_ACTIONS = ("omit", "exclude", "fail")


class KeptRows(NamedTuple):
    """The rows that a fit keeps: their positions (None for all) and labels.

    ``gaps`` counts each variable's missing values. Under "exclude", ``padding`` holds the labels before those
    rows went, and which of them were kept.
    """

    rows: np.ndarray | None
    labels: pd.Index
    gaps: dict[str, int]
    n_dropped: int = 0
    padding: tuple[pd.Index, np.ndarray] | None = None


def row_argument(given: Any, name: str, table: Table, memory: dict[str, Any]) -> Value:
    """The values of ``weights``, ``offset`` or ``subset``: a column's name, an R expression or an array."""
    if not isinstance(given, str):
        value = as_variable(table.lined_up(given, name), name)
        check_rows({name: value}, len(table.whole_index()))
        return table.narrowed(value)
    if given in table:
        return table.column(given)
    try:
        node = parse_expression(given)
    except FormulaError as error:
        raise FormulaError(
            f"{name}={given[:60]!r} is neither a column nor an R expression. {error}"
        ) from None
    if not any(names_in(node)):
        raise FormulaError(f"{name}={given[:60]!r} names no column.")
    return evaluate(node, table, memory)


def numeric_argument(value: Value, label: str, wide: bool = False) -> np.ndarray:
    """The doubles of weights or an offset, which has several columns only if it may be ``wide``."""
    if wide and isinstance(value, Matrix) and value.values.shape[1] > 1:
        return value.values
    vector = value.values if isinstance(value, Matrix) else value
    return as_numbers(vector, label, missing=True, infinite=True)


def total_offset(parts: list[np.ndarray]) -> np.ndarray | None:
    """The sum of some offsets. A vector is added to each column of a matrix."""
    if len({part.shape[1] for part in parts if part.ndim > 1}) > 1:
        raise DataError("The offsets have different numbers of columns.")
    return reduce(np.add, (part.T for part in parts)).T if parts else None


def row_label(index: pd.Index, flagged: np.ndarray) -> str:
    """The label of the first flagged row, for a message."""
    return repr(index[[flagged.argmax()]].tolist()[0])


def check_rows(values: Mapping[str, Value], count: int) -> None:
    for label, value in values.items():
        if len(value) != count:
            raise DataError(
                f"{label!r} has length {len(value):,}, but the data has {count:,} rows. "
                "It needs one value for each row."
            )


def _numbers_of(value: Value) -> np.ndarray:
    return value.values if isinstance(value, Matrix) else value.codes if isinstance(value, Factor) else value


def _irregular(values: Mapping[str, Value], count: int) -> list[str]:
    """The variables with a missing or infinite value: usually none, and found in one quick pass."""

    def scan(start: int, stop: int) -> list[str]:
        found = []
        for label, value in values.items():
            block = _numbers_of(value)[start:stop]
            if isinstance(value, Factor):
                regular = block.min() >= 0
            else:
                regular = block.dtype.kind != "f" or np.count_nonzero(np.isfinite(block)) == block.size
            if not regular:
                found.append(label)
        return found

    flagged = {label for found in map_blocks(scan, count) for label in found}
    return [label for label in values if label in flagged] if flagged else []


def _subset_mask(subset: Value) -> np.ndarray:
    """The rows that a subset does not rule out; those where it is NA then count as missing."""
    if not (isinstance(subset, Factor) and subset.logical):
        raise DataError(
            "subset must be True or False for each row. Row numbers and 0/1 codes are refused, because R "
            "counts from 1 and Python from 0: write a comparison, such as subset='keep == 1'."
        )
    if not (subset.codes > 0).any():
        raise DataError("subset leaves no rows.")
    return subset.codes != 0


def subset_rows(subset: Any, table: Table) -> np.ndarray:
    """The positions of the rows where a subset is true."""
    value = row_argument(subset, "subset", table, {})
    check_rows({"subset": value}, len(table.index()))
    return np.flatnonzero(_subset_mask(value) & ~is_missing(value))


def _complete(
    values: Mapping[str, Value], chosen: np.ndarray, index: pd.Index, na_action: str
) -> tuple[np.ndarray, dict[str, int]]:
    """The chosen rows without a missing value, and how many each variable lacks. Infinity is refused."""
    kept, gaps = chosen.copy(), {}
    for label, value in values.items():
        missing = is_missing(value) & chosen
        if count := int(np.count_nonzero(missing)):
            if na_action == "fail":
                raise DataError(
                    f"{label!r} has a missing value in row {row_label(index, missing)}, "
                    "and na_action is 'fail'."
                )
            gaps[label] = count
            kept &= ~missing
    if not kept.any():
        worst = sorted(gaps, key=gaps.__getitem__, reverse=True)[:5]
        causes = ", ".join(f"{label!r} is missing in {gaps[label]:,}" for label in worst)
        raise DataError(f"There are no complete rows: {causes}. Drop or fill those columns.")
    for label, value in values.items():
        infinite = np.isinf(_numbers_of(value)).reshape(len(index), -1).any(axis=1) & kept
        if infinite.any():
            raise DataError(
                f"{label!r} has an infinite value in row {row_label(index, infinite)}. "
                "Drop that row or replace the value."
            )
    return kept, gaps


def select_rows(
    values: Mapping[str, Value], subset: Value | None, index: pd.Index, na_action: str
) -> KeptRows:
    """Apply the subset, and then the rule for missing values, which may be spelt as in R: "na.omit"."""
    if (action := str(na_action).removeprefix("na.").removeprefix("na_")) not in NA_ACTIONS:
        raise DataError(f"na_action must be one of {listing(NA_ACTIONS)}, not {na_action!r}.")
    check_rows(values, len(index))
    if not len(index):
        raise DataError("The data has no rows.")
    irregular = _irregular(values, len(index))
    if subset is None and not irregular:
        return KeptRows(None, index, {})
    chosen = np.ones(len(index), dtype=bool) if subset is None else _subset_mask(subset)
    kept, gaps = _complete({label: values[label] for label in irregular}, chosen, index, action)
    rows = np.flatnonzero(kept)
    padding = (index[chosen], kept[chosen]) if gaps and action == "exclude" else None
    return KeptRows(rows, index[rows], gaps, int(np.count_nonzero(chosen)) - len(rows), padding)
