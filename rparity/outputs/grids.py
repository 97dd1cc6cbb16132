"""A grid of text cells as a frame: its headings, its row names and the type of each column."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# In a column of text, all but the first two are words like any other.
MISSING = ["", "NA"]
TITLE = "rparity title"  # the key in a frame's attrs
_MISSING_NUMBERS = pa.array(
    [*MISSING, "NaN", "nan", "<NA>", "NaT", "None", "null", "NULL", "#N/A", "N/A", "."]
)
_WHOLE = r"-?(0|[1-9]\d*)"
# A leading zero makes a code, and no number.
_NUMBER = rf"({_WHOLE}(\.\d*)?|-?\.\d+)([eE][-+]?\d+)?|-?[Ii]nf(inity)?"
# As numbers, plot 1.10 and well 1E5 would be spelled another way.
_RESPELLED = r"^\d+(\.\d+0|E\d+)$"
_TRUTH = r"TRUE|True|true|FALSE|False|false"
_TIME = r"\d{4}[-/]\d\d[-/]\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:?\d\d)?)?"
_DAYS = r"-?\d+ days( \+?00:00:00)?"
_MEASURED = re.compile(r"-?\d*\.\d{3,}|-?[\d.]+[eE][-+]\d+")


@dataclass(frozen=True)
class Heading:
    """The ``labels`` of columns that begin at row ``body``. The first ``names`` columns name the rows.

    ``title`` is the text above them.
    """

    labels: list[str]
    body: int
    names: int = 0
    title: str = ""


def find_heading(rows: Sequence[Sequence[str]]) -> Heading:
    """From the first rows, which are not empty."""
    filled = [sum(map(bool, row)) for row in rows]
    # A title has one cell, above rows that have several. A vector's heading has one too, but on the right.
    start = next((i for i, row in enumerate(rows) if filled[i] > 1 or not row[0]), 0)
    if start == 1 and list(rows[0]) == ["x"]:
        start = 0
    return replace(_heading_from(rows, start), title="".join(f"{row[0]}\n" for row in rows[:start]))


def _heading_from(rows: Sequence[Sequence[str]], start: int) -> Heading:
    top, width = list(rows[start]), max(map(len, rows[start : start + 2]))
    if len(top) == width - 1:
        # write.table leaves out the heading of the row names.
        top.insert(0, "")
    numbers = [bool(re.fullmatch(_NUMBER, cell.strip())) for cell in top]
    if all(numbers) and (len(rows) == 1 or any(_MEASURED.fullmatch(cell.strip()) for cell in top)):
        return Heading([str(i) for i in range(width)], start)
    # pandas writes a row for each level of a heading, and then one with only the names of the index.
    for last in range(start + 2, min(start + 4, len(rows) - 1)):
        names = sum(map(bool, rows[last]))
        above = rows[start:last]
        if 0 < names < width and all(rows[last][:names]) and _are_levels(above, names):
            labels = ["_".join(filter(None, cells)) for cells in zip(*above, strict=True)]
            return Heading([*rows[last][:names], *labels[names:]], last + 1, names)
    names = next((i for i, cell in enumerate(top) if cell), width - 1)
    return Heading([top[0].removeprefix("# "), *top[1:]], start + 1, names)


def _are_levels(rows: Sequence[Sequence[str]], names: int) -> bool:
    """Upper levels repeat or stand over nothing but the index, and the lowest holds no measurements."""
    if len(set(map(len, rows))) > 1 or any(_MEASURED.fullmatch(cell) for row in rows for cell in row):
        return False
    top = rows[0]
    return (
        not any(top[:names]) and all(top[names:]) and (not any(rows[1][:names]) or len(set(top)) < len(top))
    )


def frame_of(
    heading: Heading, columns: Sequence[Any], decimal: str = ".", codes: Collection[str] = ()
) -> pd.DataFrame:
    """``columns`` are Arrow arrays of text. One stays text if it holds nothing but ``codes``."""
    frame = pd.DataFrame(
        {
            i: column.to_pandas() if _are_codes(column, codes) else _typed(column, decimal)
            for i, column in enumerate(columns)
        }
    )
    labels: list[Any] = heading.labels
    if heading.names:
        frame = frame.set_index(list(range(heading.names)))
        frame.index.names = [label or None for label in labels[: heading.names]]
        counted = frame.index.dtype.kind == "i" and frame.index.name is None
        if counted and any(frame.index.equals(pd.RangeIndex(first, first + len(frame))) for first in (0, 1)):
            frame = frame.reset_index(drop=True)
    labels = labels[heading.names :]
    counts = labels == [str(i) for i in range(len(labels))]
    frame = frame.set_axis(pd.RangeIndex(len(labels)) if counts else labels, axis=1)
    frame.attrs = {TITLE: heading.title} if heading.title else {}
    return frame


def _are_codes(column: Any, codes: Collection[str]) -> bool:
    cells = pc.drop_null(column)
    if not (
        codes and _all_are(cells, _NUMBER) and pc.any(pc.match_substring_regex(cells, _RESPELLED)).as_py()
    ):
        return False
    return bool(pc.all(pc.is_in(cells, pa.array(list(codes)))).as_py())


def _all_are(cells: Any, pattern: str) -> bool:
    parts = (cells[:100], cells)
    return all(
        pc.all(pc.match_substring_regex(part, f"^({pattern})$"), min_count=0).as_py() for part in parts
    )


def _typed(column: Any, decimal: str) -> Any:
    cells = pc.utf8_trim_whitespace(column)
    cells = pc.if_else(pc.is_in(cells, _MISSING_NUMBERS), None, cells)
    if cells.null_count == len(cells):
        return (
            column.to_pandas()
            if column.null_count < len(column) and _has_words(column)
            else np.full(len(cells), np.nan)
        )
    if _all_are(cells, r"-?(0|[1-9]\d{0,17})"):
        return pc.cast(cells, pa.int64()).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    if _all_are(cells, _WHOLE):
        return pd.Series([None if cell is None else int(cell) for cell in cells.to_pylist()], dtype=object)
    pointed = cells if decimal == "." else pc.replace_substring(cells, decimal, ".")
    if _all_are(pointed, _NUMBER):
        return pc.cast(pointed, pa.float64()).to_pandas()
    if _all_are(cells, _TRUTH):
        return pc.cast(pc.starts_with(cells, "t", ignore_case=True), pa.float64()).to_pandas()
    if _all_are(cells, _DAYS):
        return pc.cast(pc.replace_substring_regex(cells, " days.*", ""), pa.float64()).to_pandas()
    if _all_are(cells, _TIME):
        for utc in (False, True):
            try:
                times = pd.to_datetime(cells.to_pandas(), format="ISO8601", utc=utc)
            except ValueError:
                continue
            if times.dtype.kind == "M":
                return times
    return column.to_pandas()


def _has_words(column: Any) -> bool:
    """Whether a column of nothing but spellings of a missing value has one that is also a word."""
    return bool({"None", "N/A", "NULL", "null"} & set(pc.unique(column).to_pylist()))
