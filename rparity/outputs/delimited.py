"""CSV and its relatives, as R, pandas, polars and numpy write them."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import replace
from itertools import dropwhile
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from rparity.outputs.grids import MISSING, find_heading, frame_of

_FIRST_BYTES = 2**20
_FIRST_ROWS = 50
_SEPARATORS = "\t;,|"
_ONE_COLUMN_OF_CSV2 = re.compile(rb'"[^",;]*"\r?\n(?:(?:-?\d+|NA)\r?\n)*-?\d+,\d+\r?\n')


def _first_rows(content: bytes, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows that are not empty, and the byte at which each of them ends."""
    rows, ends = [], []
    stream = io.BytesIO(content)
    lines = (line.decode("utf-8-sig", "replace") for line in iter(lambda: stream.readline(_FIRST_BYTES), b""))
    try:
        for row in csv.reader(lines, delimiter=separator):
            if any(map(str.strip, row)):
                rows.append(row)
                ends.append(stream.tell())
            if len(rows) == _FIRST_ROWS:
                break
    except csv.Error:
        pass
    return rows, ends


def _splits(content: bytes, separator: str) -> bool:
    """Whether the separator gives a table: titles perhaps, a heading, and rows of one width."""
    widths = list(dropwhile(lambda width: width == 1, map(len, _first_rows(content, separator)[0])))
    return bool(widths) and set(widths[1:]) in (set(), {widths[0]}, {widths[0] + 1})


def _separator(content: bytes) -> str | None:
    if _ONE_COLUMN_OF_CSV2.match(content):
        return ";"
    for separator in _SEPARATORS:
        if _splits(content, separator):
            return separator
    # write.table's default: spaces between quoted words. numpy's: spaces between numbers.
    first = content[: content.find(b"\n")].strip()
    if re.fullmatch(rb'"[^"]*"( "[^"]*")+|[-+.\deE]+( [-+.\deE]+)+', first) or re.match(
        rb'"x"\r?\n"[^"]*" ', content
    ):
        return " "
    return None


def is_table(start: bytes) -> bool:
    """Whether the start of a text file is that of a table, and not of sentences or a printout."""
    start = start[: start.rfind(b"\n") + 1]
    if not (separator := _separator(start)):
        return False
    rows = _first_rows(start, separator)[0]
    widths = {len(row) for row in rows[1:]}
    even = (
        len(widths) == 1 and widths.pop() - len(rows[0]) in (0, 1) and (len(rows[0]) > 1 or separator == " ")
    )
    # In prose, a space follows each comma.
    return even and not any(cell[:1] == " " or re.search(r"[:=] *-?[\d.]", cell) for cell in rows[0])


def _unless_blank(row: Any) -> str:
    return "error" if row.text.strip() else "skip"


def read_delimited(content: bytes, *, na_is_text: bool = False, codes: Collection[str] = ()) -> pd.DataFrame:
    if content[:2] in (b"\xff\xfe", b"\xfe\xff"):
        content = content.decode("utf-16").encode()
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    if b"\0" in content[:_FIRST_BYTES]:
        raise ValueError("it is not text")
    separator = _separator(content) or ","
    rows, ends = _first_rows(content, separator)
    if not rows:
        return pd.DataFrame()
    content[: ends[-1]].decode()
    heading = find_heading(rows)
    body = content[ends[heading.body - 1] :] if heading.body else content
    names = [str(i) for i in range(len(heading.labels))]
    columns = [pa.array([], pa.string())] * len(names)
    if body.strip():
        table = arrow_csv.read_csv(
            io.BytesIO(body),
            arrow_csv.ReadOptions(column_names=names, block_size=2**24),
            # With one column, an empty line is a missing value.
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=len(names) > 1,
                invalid_row_handler=_unless_blank,
            ),
            # write.csv quotes the text "NA", and not a missing value.
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""] if na_is_text else MISSING,
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        columns = table.columns
    if len(names) > 1 and all(label[:1] == " " for label in heading.labels[1:]):
        # The separator was a comma and a space.
        heading = replace(heading, labels=[label.strip() for label in heading.labels])
        columns = [pc.utf8_ltrim(column, " ") for column in columns]
    return frame_of(heading, columns, "," if separator == ";" else ".", codes)
