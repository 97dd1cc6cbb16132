"""Finding the table in a grid of text cells: its header, its columns and its row names."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import filterfalse

import pyarrow as pa
import pyarrow.compute as pc

from pycal.errors import DataError
from pycal.io.cells import has_empty, has_text, map_columns, trimmed

HEAD_ROWS = 200

Row = Sequence[str]

NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_NOT_A_NAME = re.compile(rf"\s*(NA|{NUMBER.pattern})\s*")
_MOST_TITLE_ROWS = 30


@dataclass(frozen=True)
class Sheet:
    """Named columns of trimmed text. ``line_of`` gives a data row's number in the file."""

    columns: dict[str, pa.ChunkedArray]
    row_names: pa.ChunkedArray | None
    line_of: Callable[[int], int]

    def place(self, row: int) -> str:
        return f"row {row + 1} (line {self.line_of(row)} of the file)"


def _filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def is_blank(row: Row) -> bool:
    return not (row and row[0].strip()) and not "".join(row).strip()


def extent(row: Row) -> int:
    """The number of cells, without the empty ones at the end."""
    count = len(row)
    while count and not row[count - 1].strip():
        count -= 1
    return count


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells; in a tie, that of the later rows."""
    return Counter(map(len, filterfalse(is_blank, reversed(rows)))).most_common(1)[0][0]


def _stands_over_numbers(names: Row, below: Sequence[Row]) -> bool:
    for back, name in enumerate(names[::-1], start=1):
        cells = [row[-back].strip() for row in below if len(row) >= max(back, len(names))]
        known = [cell for cell in cells if cell not in ("", "NA")]
        if name.strip() and known and all(map(NUMBER.fullmatch, known)):
            return True
    return False


def find_header(head: Sequence[Row], *, spaced: bool = False) -> int:
    """The position of the row of names: the first that is not blank, unless titles come before it.

    A title is a lone first cell. A longer row counts as one only if it does not fit the table and the row of
    names is plain to see: it holds only words, and follows a blank row or stands over numbers.
    """
    positions = [position for position, row in enumerate(head) if not is_blank(row)]
    if not positions:
        raise DataError("The file is empty.")
    width, header = usual_width(head), positions[0]
    for number, position in enumerate(positions[1:-1][:_MOST_TITLE_ROWS], start=1):
        if any(map(_NOT_A_NAME.fullmatch, head[position])) or len(names := _filled(head[position])) < 2:
            continue
        below = [head[later] for later in positions[number + 1 :]]
        plain = is_blank(head[position - 1]) or _stands_over_numbers(head[position], below)
        above = [head[earlier] for earlier in positions[:number]]
        # write.table's header is one cell short, which for a single column looks like a title.
        lone = [extent(row) == 1 and not (spaced and width == 2) for row in above]
        misfit = [len(_filled(row)) < len(names) or extent(row) > width for row in above]
        fits = extent(head[position]) <= width and len(head[position]) >= width - 1
        if all(
            is_lone or (plain and fits and is_misfit) for is_lone, is_misfit in zip(lone, misfit, strict=True)
        ):
            header = position
    return header


def columns_of(header: Row, rows: Sequence[Row], lines: Sequence[int]) -> list[pa.ChunkedArray]:
    """Rows as columns. A row may lack or add cells only beyond the end of the table."""
    named = extent(header)
    width = named
    usual = usual_width(rows) if rows else None
    if usual == len(header) + 1 and any(extent(row) > named for row in rows):
        width = len(header) + 1
    elif usual == len(header) > named:
        width = max(named, *(extent(row[: len(header)]) for row in rows[:HEAD_ROWS]))
    for row, line in zip(rows, lines, strict=True):
        if len(row) != width and (len(row) < width or extent(row) > width):
            raise DataError(
                f"Line {line} has {len(row) if len(row) < width else extent(row)} cells, but the table has "
                f"{width} columns. Look there for a missing or extra separator, or a note below the table."
            )
    return [pa.chunked_array([[row[number] for row in rows]], pa.string()) for number in range(width)]


def _refuse_repeats(names: list[str], line: int) -> None:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            first, second, *_ = (number for number, other in enumerate(names, start=1) if other == name)
            raise DataError(
                f"Columns {first} and {second} are both named {name!r} in row {line}. Rename one."
            )


def make_sheet(
    header: Row, header_line: int, cells: list[pa.ChunkedArray], lines: Callable[[], Sequence[int]]
) -> Sheet:
    """Name the columns, and drop the empty rows and the empty columns that have no name.

    ``lines`` lists the line numbers of the rows that are not blank; it is called only for a message.
    """
    names = [name.strip() for name in header[: extent(header)]]
    if all(map(NUMBER.fullmatch, filter(None, names))):
        raise DataError(f"Row {header_line} holds numbers, not column names. Add a header above it.")
    _refuse_repeats(names, header_line)
    columns = map_columns(lambda number: trimmed(cells[number]), len(cells), len(cells[0]))
    while len(columns) > len(names) and not has_text(columns[-1]):
        columns.pop()
    is_short = len(columns) == len(header) + 1
    names = [""] * is_short + names + [""] * (len(columns) - len(names) - is_short)
    if all(map(has_empty, columns)):
        filled = reduce(pc.or_, (pc.not_equal(column, "") for column in columns))
        columns = [column.filter(filled) for column in columns]
    if not len(columns[0]):
        raise DataError(f"There are no rows of data below the header in row {header_line}.")
    named = {name: column for name, column in zip(names, columns, strict=True) if name}
    has_row_names = not names[0] and has_text(columns[0])
    sheet = Sheet(named, columns[0] if has_row_names else None, lambda row: lines()[row])
    for number, (name, column) in enumerate(zip(names, columns, strict=True), start=1):
        is_row_names = number == 1 and has_row_names and pc.count_distinct(column).as_py() == len(column)
        if not name and not is_row_names and has_text(column):
            row = pc.index(pc.not_equal(column, ""), True).as_py()
            raise DataError(
                f"Column {number} has no name, but holds {column[row].as_py()!r} in {sheet.place(row)}. "
                "Give every column a name; only distinct row names, in the first column, need none."
            )
    _refuse_second_header(sheet)
    return sheet


def _refuse_second_header(sheet: Sheet) -> None:
    matches = None
    for name, column in sheet.columns.items():
        matches = pc.equal(column, name) if matches is None else pc.and_(matches, pc.equal(column, name))
        if (row := pc.index(matches, True).as_py()) < 0:
            return
    if len(sheet.columns) > 1:
        raise DataError(
            f"The header ({next(iter(sheet.columns))!r}, ...) is repeated in {sheet.place(row)}. "
            "Remove it there."
        )


def sheet_of_rows(rows: Sequence[Row], lines: Sequence[int], *, spaced: bool = False) -> Sheet:
    """The table in a list of rows, which are at the given ``lines`` of their file."""
    start = next((position for position, row in enumerate(rows) if not is_blank(row)), 0)
    header = start + find_header(rows[start : start + HEAD_ROWS], spaced=spaced)
    kept = [position for position in range(header + 1, len(rows)) if not is_blank(rows[position])]
    kept_lines = [lines[position] for position in kept]
    cells = columns_of(rows[header], [rows[position] for position in kept], kept_lines)
    return make_sheet(rows[header], lines[header], cells, lambda: kept_lines)
