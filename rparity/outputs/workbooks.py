"""Each sheet of a workbook as a frame."""

from io import BytesIO
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineWorkbook

from rparity.outputs.grids import MISSING, find_heading, frame_of

_FIRST_ROWS = 50


def read_workbook(content: bytes) -> pd.DataFrame | dict[str, pd.DataFrame]:
    """A dictionary by the sheets' names, or the frame of the only one that is not empty."""
    workbook = CalamineWorkbook.from_filelike(BytesIO(content))
    sheets = {name: _frame(workbook.get_sheet_by_name(name)) for name in workbook.sheet_names}
    sheets = {name: frame for name, frame in sheets.items() if frame.shape[1]}
    return sheets if len(sheets) > 1 else next(iter(sheets.values()), pd.DataFrame())


def _text(cell: Any) -> str:
    return f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else str(cell)


def _frame(sheet: Any) -> pd.DataFrame:
    """Cells become text, so that a sheet gets the types that the same table would get in a CSV file."""
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # pandas merges the cells of a label that repeats. A merged cell alone in its row is a title.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if top < len(rows) and (bottom > top or not rows[top][0] or sum(map(bool, rows[top])) > 1):
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    rows = [row for row in rows if any(row)]
    if not rows:
        return pd.DataFrame()
    used = [j for j in range(len(rows[0])) if any(row[j] for row in rows)]
    heading = find_heading([[row[j] for j in used] for row in rows[:_FIRST_ROWS]])
    body = rows[heading.body :]
    columns = [pa.array([None if row[j] in MISSING else row[j] for row in body], pa.string()) for j in used]
    return frame_of(heading, columns)
