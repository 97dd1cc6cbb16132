"""Each sheet of a workbook as a frame."""

import re
from collections import defaultdict
from io import BytesIO
from typing import Any
from zipfile import ZipFile, is_zipfile

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineWorkbook

from rparity.outputs.grids import MISSING, find_heading, frame_of

_FIRST_ROWS = 50


def read_workbook(content: bytes) -> pd.DataFrame | dict[str, pd.DataFrame]:
    """A dictionary by the sheets' names, or the frame of the only one that is not empty."""
    workbook = CalamineWorkbook.from_filelike(BytesIO(content))
    formulas = _formulas(content)
    sheets = {
        name: _frame(workbook.get_sheet_by_name(name), formulas.get(name, {}))
        for name in workbook.sheet_names
    }
    sheets = {name: frame for name, frame in sheets.items() if frame.shape[1]}
    return sheets if len(sheets) > 1 else next(iter(sheets.values()), pd.DataFrame())


def _formulas(content: bytes) -> dict[str, dict[tuple[int, int], str]]:
    """Each sheet's, by row and column from 0. A script computes none, so a cell's value does not tell."""
    if not is_zipfile(BytesIO(content)):
        return {}
    with ZipFile(BytesIO(content)) as parts:
        if not any(
            b"</f>" in parts.read(name) for name in parts.namelist() if name.startswith("xl/worksheets/")
        ):
            return {}
    from openpyxl import load_workbook

    found: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
    for sheet in load_workbook(BytesIO(content), read_only=True):
        # Writers often state too small a size.
        sheet.reset_dimensions()
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            text = getattr(cell.value, "text", cell.value)
            found[sheet.title][cell.row - 1, cell.column - 1] = "=" + re.sub(r"^=+|\s|\$", "", text).upper()
    return found


def _text(cell: Any) -> str:
    return f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else str(cell)


def _frame(sheet: Any, formulas: dict[tuple[int, int], str]) -> pd.DataFrame:
    """Cells become text, so that a sheet gets the types that the same table would get in a CSV file."""
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # pandas merges the cells of a label that repeats. A merged cell alone in its row is a title.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if top < len(rows) and (bottom > top or not rows[top][0] or sum(map(bool, rows[top])) > 1):
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    width = max([len(rows[0]) if rows else 0, *(j + 1 for _, j in formulas)])
    rows += [[] for _ in range(len(rows), max((i + 1 for i, _ in formulas), default=0))]
    rows = [row + [""] * (width - len(row)) for row in rows] if formulas else rows
    with_formula = {i for i, _ in formulas}
    kept = [i for i, row in enumerate(rows) if any(row) or i in with_formula]
    used = [j for j in range(width) if any(rows[i][j] for i in kept)]
    if not used:
        return pd.DataFrame({"formulas": list(formulas.values())}) if formulas else pd.DataFrame()
    heading = find_heading([[rows[i][j] for j in used] for i in kept[:_FIRST_ROWS]])
    body = kept[heading.body :]
    cells = ([None if (cell := rows[i][j]) in MISSING else cell for i in body] for j in used)
    frame = frame_of(heading, [pa.array(column, pa.string()) for column in cells])
    if formulas:
        frame["formulas"] = [
            " ".join(filter(None, (formulas.get((i, j)) for j in range(width)))) for i in body
        ]
    return frame
