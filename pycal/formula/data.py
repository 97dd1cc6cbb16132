"""One view of the tables that pycal accepts: pandas, polars, Arrow, or a mapping of arrays."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pycal.errors import DataError, FormulaError
from pycal.formula.labels import listing
from pycal.formula.values import Matrix, Value, is_missing
from pycal.formula.vectors import as_column, as_numbers, check_lengths, index_of, listed

Rows = TypeVar("Rows", bound=Any)


class Table:
    """Reads columns by name, each once, and remembers which were read."""

    __slots__ = ("data", "names", "positions", "read", "rows")

    def __init__(self, data: Any) -> None:
        if isinstance(data, pd.DataFrame):
            names = listed(data.columns)
        elif isinstance(data, Mapping):
            names = list(data)
        elif type(data).__name__ == "DataFrame":
            names = list(data.columns)
        elif hasattr(data, "column_names"):
            names = list(data.column_names)
        else:
            raise DataError(
                f"The data must be a pandas or polars frame or a dict of arrays, not {type(data).__name__}."
            )
        self.data = data
        self.names = names
        self.positions = {str(name): position for position, name in enumerate(names)}
        self.read: dict[str, Value] = {}
        self.rows: np.ndarray | None = None

    def __contains__(self, name: str) -> bool:
        return name in self.positions

    def raw(self, name: str) -> Any:
        """A column as the table stores it."""
        if name not in self.positions:
            close = get_close_matches(name[:100], list(self.positions), n=1)
            advice = f"Did you mean {close[0]!r}?" if close else f"It has: {listing(self.names)}."
            raise FormulaError(f"The data has no column {name!r}. {advice}")
        if len(self.positions) < len(self.names) and [*map(str, self.names)].count(name) > 1:
            raise DataError(f"The data has more than one column named {name!r}. Rename or drop the others.")
        position = self.positions[name]
        if isinstance(self.data, pd.DataFrame):
            # Building a Series for each column would take longer than a small fit does.
            return self.data._get_column_array(position)
        return self.data[self.names[position]]

    def column(self, name: str) -> Value:
        """A column's values. In a mapping, a 2-D array is a matrix and a single value fills its column."""
        if name not in self.read:
            raw = self.raw(name)
            value = as_variable(raw, name)
            if isinstance(self.data, Mapping):
                if np.isscalar(raw):
                    value = value[np.zeros(len(self.whole_index()), dtype=np.intp)]
                check_lengths(**dict(list(self.read.items())[:1]), **{name: value})
            self.read[name] = value
        return self.narrowed(self.read[name])

    def narrowed(self, values: Rows) -> Rows:
        """Values for all rows, cut down to ``rows`` once those are set."""
        return values if self.rows is None else values[self.rows]

    def missing(self, name: str) -> np.ndarray:
        """Where a column is NA, whatever its type."""
        if isinstance(self.data, pd.DataFrame):
            return self.narrowed(np.asarray(pd.isna(self.raw(name))))
        return is_missing(self.column(name))

    def index(self) -> pd.Index:
        return self.narrowed(self.whole_index())

    def whole_index(self) -> pd.Index:
        """The labels of all rows. Those of a mapping come from the columns that were read."""
        if isinstance(self.data, pd.DataFrame):
            return self.data.index
        if not isinstance(self.data, Mapping):
            return pd.RangeIndex(len(self.data))
        columns = [*map(self.raw, self.read), *self.data.values()]
        return index_of(next(filter(pd.api.types.is_list_like, columns), range(1)))


def as_variable(values: Any, name: str) -> Value:
    """A vector, or a matrix for two-dimensional input."""
    if getattr(values, "ndim", 1) != 2 or not values.shape[1]:
        return as_column(values, name)
    names = tuple(map(str, values.columns)) if isinstance(values, pd.DataFrame) else None
    array = np.asarray(values)
    if array.shape[1] == 1:
        return as_column(array, name)
    if array.dtype != float:
        array = as_numbers(array.ravel(), name, missing=True, infinite=True).reshape(array.shape)
    return Matrix(array, names)
