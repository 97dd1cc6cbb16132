"""One view of the tables that pycal accepts: pandas, polars, Arrow, or a mapping of arrays."""

from collections.abc import Collection, Mapping, Sized
from copy import copy
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pycal.checks import hint
from pycal.errors import DataError, FormulaError
from pycal.formula.contrasts import with_saved_contrast
from pycal.formula.pairing import on_rows
from pycal.formula.values import Factor, Matrix, Value, is_missing
from pycal.formula.vectors import as_column, as_numbers, check_lengths, index_of, listed

Rows = TypeVar("Rows", bound=Any)

_FEW_COLUMNS, _FEW_CELLS = 4, 20_000
_PLAIN_TYPES = frozenset(map(np.dtype, (np.float64, np.int64)))
_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


class Table:
    """Reads columns by name, each once, and remembers which were read."""

    __slots__ = ("constants", "data", "labels", "names", "positions", "read", "rows")

    def __init__(self, data: Any) -> None:
        self.labels: pd.Index | None = None
        if isinstance(data, pd.DataFrame):
            if data.columns.nlevels > 1:
                raise DataError(
                    "The data's columns have names on several levels (a MultiIndex). Give each one name, as "
                    "with data.set_axis(['_'.join(map(str, name)) for name in data.columns], axis=1)."
                )
            names, self.labels = listed(data.columns), data.index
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
        self.constants: frozenset[str] = frozenset()
        self.read: dict[str, Value] = {}
        self.rows: np.ndarray | None = None

    def __contains__(self, name: str) -> bool:
        return name in self.positions

    def find_constants(self, used: Collection[str], known: Collection[str] | None = None) -> None:
        """Note which of a mapping's ``used`` entries are no columns, such as knots or a degree.

        They are those shorter than the longest. In new data, only those that were ``known`` as constants are.
        """
        if not isinstance(self.data, Mapping):
            return
        sizes = {name: _size(self.raw(name)) for name in used if name in self}
        longest = max((size for name, size in sizes.items() if name not in (known or ())), default=0)
        self.constants = frozenset(
            name for name, size in sizes.items() if size != longest and (known is None or name in known)
        )

    def read_at_once(self, used: Collection[str]) -> None:
        """Read a small frame of plain numbers in one step: a Series for each column outlasts the fit."""
        data = self.data
        if len(used) < _FEW_COLUMNS or not isinstance(data, pd.DataFrame):
            return
        if len(data) * len(self.names) > _FEW_CELLS:
            return
        types = data.dtypes.tolist()
        if len(self.positions) == len(types) and _PLAIN_TYPES.issuperset(types):
            columns = data.to_numpy().T
            # Larger whole numbers would have been rounded on the way.
            if not np.count_nonzero(np.abs(columns) >= 2**53):
                for name in filter(self.__contains__, used):
                    position = self.positions[name]
                    self.read[name] = columns[position].astype(types[position], copy=False)

    def raw(self, name: str) -> Any:
        """A column as the table stores it."""
        if name not in self.positions:
            raise FormulaError(f"The data has no column {name!r}. {hint(name, self.positions, 'It has')}")
        if len(self.positions) < len(self.names) and [*map(str, self.names)].count(name) > 1:
            raise DataError(f"The data has more than one column named {name!r}. Rename or drop the others.")
        return self.data[self.names[self.positions[name]]]

    def lined_up(self, values: Any, name: str) -> Any:
        """Values for all rows, in the table's order. In a mapping, the first Series to come sets it."""
        if isinstance(values, pd.Series | pd.DataFrame):
            if self.labels is None:
                self.labels = values.index
            return on_rows(values, self.labels, repr(name))
        return values

    def column(self, name: str) -> Value:
        """A column's values. In a mapping, a 2-D array is a matrix and a single value fills its column."""
        if name not in self.read:
            raw = self.raw(name)
            is_mapping = isinstance(self.data, Mapping)
            value = as_variable(self.lined_up(raw, name) if is_mapping else raw, name)
            if is_mapping:
                if np.isscalar(raw):
                    value = value[np.zeros(len(self.whole_index()), dtype=np.intp)]
                check_lengths(**dict(list(self.read.items())[:1]), **{name: value})
            elif isinstance(value, Factor) and isinstance(self.data, pd.DataFrame):
                value = with_saved_contrast(value, self.data.attrs.get("contrasts", {}).get(name))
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
        columns = [
            *map(self.raw, self.read),
            *(self.raw(name) for name in self.positions if name not in self.constants),
        ]
        labels = index_of(next(filter(pd.api.types.is_list_like, columns), range(1)))
        return self.labels if self.labels is not None and len(self.labels) == len(labels) else labels


def is_table(data: Any) -> bool:
    """Whether something has named columns that a :class:`Table` can read."""
    return (
        isinstance(data, pd.DataFrame | Mapping)
        or type(data).__name__ == "DataFrame"
        or hasattr(data, "column_names")
    )


def _size(values: Any) -> int:
    return len(values) if pd.api.types.is_list_like(values) and isinstance(values, Sized) else 1


def snapshot(data: Any) -> Any:
    """The data as it is now, whatever is done to it later. Most frames share memory until one is edited."""
    if isinstance(data, pd.DataFrame):
        if type(data) is pd.DataFrame and not data.attrs:
            return data.copy(deep=not _COPIES_ON_WRITE)
        # pandas copies all of a frame's attrs for every column that is read, so only the contrasts stay.
        frame = pd.DataFrame(data, copy=not _COPIES_ON_WRITE)
        if "contrasts" in data.attrs:
            frame.attrs = {"contrasts": data.attrs["contrasts"]}
        return frame
    if isinstance(data, pd.Series):
        return data.copy(deep=not _COPIES_ON_WRITE)
    if isinstance(data, Mapping):
        return {name: snapshot(column) for name, column in data.items()}
    return copy(data)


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
