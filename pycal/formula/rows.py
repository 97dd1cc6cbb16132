"""The rows that a result rests on, and any variable of the data on those rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pycal.errors import DataError
from pycal.formula.data import Table
from pycal.formula.frame import check_rows, row_argument
from pycal.formula.pairing import on_rows
from pycal.formula.values import Value
from pycal.formula.vectors import as_column, as_factor


@dataclass(frozen=True, eq=False, repr=False)
class UsedRows:
    """The rows at ``positions`` (None for all) of some ``data``, if there is a table behind them.

    In a mapping, the ``leading`` columns set the number and order of the rows.
    """

    labels: pd.Index
    data: Any = None
    positions: np.ndarray | None = None
    leading: tuple[str, ...] = ()

    def table(self) -> Table:
        """All the data's rows."""
        table = Table(pd.DataFrame(index=self.labels) if self.data is None else self.data)
        for column in filter(table.__contains__, self.leading):
            table.column(column)
        return table

    def where(self, kept: np.ndarray) -> "UsedRows":
        """Those that a mask marks."""
        positions = np.flatnonzero(kept) if self.positions is None else self.positions[kept]
        return UsedRows(self.labels[kept], self.table().data, positions, self.leading)

    def variable(self, given: Any, name: str) -> Value:
        """An argument such as ``cluster`` on these rows, with any missing values.

        It is a column's name or an R expression, or has a value for each of these rows or for each row of the
        data, or is a longer Series that covers their labels. Dates count as days since 1970, as in R.
        """
        given = _in_days(given)
        size = None if isinstance(given, str) else len(as_column(given, name))
        if size == len(self.labels):
            return as_column(on_rows(given, self.labels, name, "the fit"), name)
        table = self.table()
        if size is None and not table.names:
            raise DataError(
                f"{name}={given!r} names a column, but these rows have no table. Pass its values."
            )
        if size not in (None, len(table.index())):
            if isinstance(given, pd.Series) and given.index.is_unique and self.labels.isin(given.index).all():
                return as_column(given.loc[self.labels], name)
            raise DataError(f"{name} has {size} values, but the model was fitted to {len(self.labels)} rows.")
        source = given.removeprefix("~").strip() if size is None and given not in table else given
        if size is None and source in table and (days := _in_days(raw := table.raw(source))) is not raw:
            source = days
        value = row_argument(source, name, table, {})
        check_rows({name: value}, len(table.index()))
        return value if self.positions is None else value[self.positions]

    def groups(self, given: Any, name: str) -> np.ndarray:
        """Each row's level of an argument such as ``cluster``, coded from 0. None may be missing."""
        codes = as_factor(self.variable(given, name), name, missing=True).codes
        if codes.min() < 0:
            raise DataError(f"{name} is missing in the row labelled {self.labels[codes.argmin()]}.")
        return codes


def members_of(codes: np.ndarray) -> list[np.ndarray]:
    """The positions of each code that occurs, in the order of the codes."""
    ends = np.cumsum(np.bincount(codes))[:-1]
    return [rows for rows in np.split(np.argsort(codes, kind="stable"), ends) if len(rows)]


def _in_days(values: Any) -> Any:
    if not pd.api.types.is_datetime64_any_dtype(getattr(values, "dtype", None)):
        return values
    days = (pd.to_datetime(values, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return days if isinstance(values, pd.Series) else np.asarray(days)
