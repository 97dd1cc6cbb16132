"""Files that are not text: workbooks, Parquet, and those of SAS, SPSS and Stata."""

import unicodedata
from typing import BinaryIO

import pandas as pd

from pycal.errors import DataError
from pycal.io.cell_types import frame_of, refuse_repeated
from pycal.io.sheet import Sheet, sheet_of_rows


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        # repr reads back as the same double.
        return repr(cell).removesuffix(".0")
    return unicodedata.normalize("NFC", str(cell))


def read_workbook(file: BinaryIO, sheet: str | None) -> Sheet:
    """The named worksheet, or the first visible one that looks like a table and not like a cover page."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(file)
    if sheet is not None and sheet not in workbook.sheet_names:
        raise DataError(f"There is no sheet {sheet!r}. It has: {', '.join(map(repr, workbook.sheet_names))}.")
    visible = [
        each.name
        for each in workbook.sheets_metadata
        if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
    ]
    if sheet is None and not visible:
        raise DataError(f"No worksheet is visible. Name one, such as sheet={workbook.sheet_names[0]!r}.")
    sheets = [
        workbook.get_sheet_by_name(name, load_merged_cells=False) for name in ([sheet] if sheet else visible)
    ]
    cells = max(sheets, key=lambda cells: (cells.width > 1 and cells.height > 1, cells.height > 1))
    first_line = cells.start[0] + 1 if cells.start else 1
    rows = [[_cell_text(cell) for cell in row] for row in cells.to_python()]
    return sheet_of_rows(rows, range(first_line, first_line + len(rows)))


def read_parquet(file: BinaryIO) -> pd.DataFrame:
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(file).read()
    refuse_repeated(table.column_names)
    return table.to_pandas()


def read_labelled(file: BinaryIO, reader: str, encoding: str | None) -> pd.DataFrame:
    """A SAS, SPSS or Stata file. Codes become a factor where every one that occurs has its own label."""
    import pyreadstat

    frame, about = getattr(pyreadstat, reader)(file, encoding=encoding)
    columns = []
    for name, values in frame.items():
        # These programs write missing text as an empty string.
        values = values if values.dtype.kind == "f" else values.mask(values == "").infer_objects()
        labels = about.variable_value_labels.get(name, {})
        used = sorted(values.dropna().unique().tolist()) if labels else []
        if used and len({labels[code] for code in used if code in labels}) == len(used):
            values = pd.Categorical(values, used).rename_categories([labels[code] for code in used])
        columns.append((name, values))
    return frame_of(columns, frame.index)
