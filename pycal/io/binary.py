"""Files that are not text: workbooks, Parquet and R's RDS."""

import unicodedata
import warnings
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from pycal.errors import DataError
from pycal.io.cell_types import row_index
from pycal.io.sheet import Sheet, sheet_of_rows


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        # repr reads back as the same double.
        return repr(cell).removesuffix(".0")
    return unicodedata.normalize("NFC", str(cell))


def read_workbook(file: BinaryIO, sheet: str | None) -> Sheet:
    """The named worksheet, or the first that looks like a table and not like a cover page."""
    from python_calamine import CalamineWorkbook

    workbook = CalamineWorkbook.from_filelike(file)
    if sheet is not None and sheet not in workbook.sheet_names:
        raise DataError(f"There is no sheet {sheet!r}. It has: {', '.join(map(repr, workbook.sheet_names))}.")
    sheets = [
        workbook.get_sheet_by_name(name, load_merged_cells=False)
        for name in (workbook.sheet_names if sheet is None else [sheet])
    ]
    cells = max(sheets, key=lambda cells: (cells.width > 1 and cells.height > 1, cells.height > 1))
    first_line = cells.start[0] + 1 if cells.start else 1
    rows = [[_cell_text(cell) for cell in row] for row in cells.to_python()]
    return sheet_of_rows(rows, range(first_line, first_line + len(rows)))


def read_parquet(file: BinaryIO) -> pd.DataFrame:
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(file).read()
    _refuse_repeated(table.column_names)
    return table.to_pandas()


def read_rds(file: BinaryIO) -> pd.DataFrame:
    """A data frame, tibble or data.table that R's ``saveRDS`` wrote."""
    import rdata
    from rdata.conversion import DEFAULT_CLASS_MAP, dataframe_constructor

    def data_frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> pd.DataFrame:
        _refuse_repeated([str(name) for name in attributes["names"]])
        # scale() leaves a column as a matrix of one column.
        flat = {
            name: np.asarray(column)[:, 0] if getattr(column, "shape", ())[1:] == (1,) else column
            for name, column in columns.items()
        }
        return dataframe_constructor(flat, attributes)

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        frame = rdata.read_rds(
            file, default_encoding="utf-8", constructor_dict={**DEFAULT_CLASS_MAP, "data.frame": data_frame}
        )
    if not isinstance(frame, pd.DataFrame):
        raise DataError("It holds an R object that is not a data frame.")
    columns = {str(name): _as_if_from_text(column) for name, column in frame.items()}
    return pd.DataFrame(columns).set_axis(row_index(frame.index))


def _as_if_from_text(column: pd.Series) -> Any:
    """A column in the type that it would have when read from a text file."""
    if column.dtype == "Int32":
        return column.to_numpy(float, na_value=np.nan) if column.hasnans else column.to_numpy(np.int64)
    if column.dtype == "boolean" and not column.hasnans:
        return column.to_numpy(bool)
    return column.to_numpy(object, na_value=np.nan) if column.dtype == "string" else column.array


def _refuse_repeated(names: list[str]) -> None:
    if len(repeated := pd.Index(names)[pd.Index(names).duplicated()]):
        raise DataError(f"More than one column is named {repeated[0]!r}. Rename the others.")
