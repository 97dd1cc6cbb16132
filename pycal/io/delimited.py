"""Splitting delimited text into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from pycal.errors import DataError
from pycal.io.cells import characters_in
from pycal.io.sheet import (
    HEAD_ROWS,
    NUMBER,
    Sheet,
    extent,
    find_header,
    is_blank,
    make_sheet,
    sheet_of_rows,
    usual_width,
)

_SHORT_FILE = 10_000
_HEAD = re.compile(rf"(?:[^\r\n]*+[\r\n]*+){{{HEAD_ROWS}}}")
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:\\"|""|[^"])*"(?![^\s,;|])')
_SEPARATING_COMMA = re.compile(r",(?:(?<!\d,)|(?!\d))")


def _head(text: str) -> str:
    return next(_HEAD.finditer(text))[0]


def find_separator(text: str, *, allow_spaces: bool) -> str:
    """The separator that gives the most lines the same number of cells."""
    head = _head(text)
    unquoted = _QUOTED.sub('"', head) if '"' in head else head
    lines = list(filter(str.strip, unquoted.splitlines()))
    # Commas that only ever stand between digits are decimal commas: a header would have others.
    candidates = "\t;|," if any(map(_SEPARATING_COMMA.search, lines)) else "\t;|"
    counts = {mark: Counter([line.count(mark) for line in lines if mark in line]) for mark in candidates}
    best = max(candidates, key=lambda mark: max(counts[mark].values(), default=0))
    if counts[best] and (best in lines[-1] or 2 * counts[best].total() >= len(lines)):
        return best
    last = "".join(lines[-1:]).split()
    # Whatever the file's name, spaces in every line and a number among the words are not one column of text.
    is_plainly_spaced = all(" " in line.strip() for line in lines) and any(map(NUMBER.fullmatch, last))
    is_spaced = len(last) > 1 and (allow_spaces or '" ' in unquoted or is_plainly_spaced)
    return " " if is_spaced else "\t"


def _records(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row of cells, with the line on which it starts."""
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for row in reader:
            yield row[: extent(row)] if separator == " " else row, line
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"Line {line} cannot be split into cells ({error}). Look there for an unpaired quotation mark."
        ) from None


def _split_slowly(text: str, separator: str) -> Sheet:
    try:
        records = list(_records(text, separator))
    except DataError:
        if '\\"' not in text:
            raise
        # write.table escapes a quotation mark with a backslash, where CSV doubles it.
        records = list(_records(text.replace('\\"', '""'), separator))
    return sheet_of_rows([row for row, _ in records], [line for _, line in records], spaced=separator == " ")


def _split_quickly(text: str, separator: str) -> Sheet | None:
    """Arrow's reader, for long files whose rows are all alike and plainly quoted; otherwise None."""
    is_escaped = "\\" in text and '\\"' in text
    if len(text) <= _SHORT_FILE or is_escaped or (separator == " " and ("  " in text or "\n " in text)):
        return None
    try:
        head = list(_records(_head(text), separator))
        rows = [row for row, _ in head]
        header = find_header(rows, spaced=separator == " ")
        names = [str(number) for number in range(usual_width(rows))]
        if header + 1 == len(head) or not extent(rows[header]) <= len(names) <= len(rows[header]) + 1:
            return None
        first_line = head[header + 1][1]
        start = list(islice(re.finditer(r"\r\n?|\n", text), first_line - 1))[-1].end()
        cells = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode())[len(text[:start].encode()) :],
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns
    except (DataError, pa.ArrowInvalid):
        return None
    if '"' in text and (text.count('"') % 2 or any(characters_in(column, '"\r\n') for column in cells)):
        return None

    def lines() -> list[int]:
        return [line for row, line in _records(text, separator) if line >= first_line and not is_blank(row)]

    return make_sheet(rows[header], head[header][1], cells, lines)


def split_text(text: str, separator: str) -> Sheet:
    """The table in a delimited file's text. A space as the separator stands for any run of spaces."""
    return _split_quickly(text, separator) or _split_slowly(text, separator)
