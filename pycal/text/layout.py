"""Named vectors and matrices as R lays them out on an 80-column console."""

import unicodedata
from collections.abc import Iterable, Sequence

import pandas as pd

from pycal.text.numbers import format_numbers

CONSOLE_WIDTH = 80


def format_vector(vector: pd.Series, digits: int = 7, *, gap: int = 1) -> str:
    """R's ``print`` of a named numeric vector. ``gap`` is R's ``print.gap``."""
    return layout_vector(vector.index, format_numbers(vector, digits), gap=gap)


def format_matrix(matrix: pd.DataFrame, digits: int = 7, *, missing: str = "NA", gap: int = 1) -> str:
    """R's ``print`` of a matrix or data frame: each numeric column gets a notation of its own."""
    columns = [
        format_numbers(column, digits, missing=missing)
        if pd.api.types.is_numeric_dtype(column)
        else [str(cell) for cell in column]
        for _, column in matrix.items()
    ]
    return layout_matrix(matrix.index, matrix.columns, columns, gap=gap)


def layout_vector(names: Iterable[object], cells: Sequence[str], *, gap: int = 1) -> str:
    """Cells that are already text, each under its name, as ``print(x, quote = FALSE)``."""
    labels = [str(name) for name in names]
    width = max(map(_width, [*labels, *cells]), default=0)
    per_line = max(1, CONSOLE_WIDTH // (width + gap))
    return "\n".join(
        "".join(_pad(text, width) + " " * gap for text in row[start : start + per_line])
        for start in range(0, len(cells), per_line)
        for row in (labels, cells)
    )


def layout_matrix(
    row_names: Iterable[object],
    column_names: Iterable[object],
    columns: Sequence[Sequence[str]],
    *,
    right: bool = True,
    gap: int = 1,
) -> str:
    """Columns that are already text, as ``print(x, quote = FALSE)``; those that do not fit go below."""
    margin = _justified(["", *map(str, row_names)], right=False)
    blocks: list[list[str]] = []
    for name, column in zip(column_names, columns, strict=True):
        cells = [" " * gap + cell for cell in _justified([str(name), *column], right=right)]
        if not blocks or _width(blocks[-1][0] + cells[0]) >= CONSOLE_WIDTH:
            blocks.append(margin)
        blocks[-1] = [line + cell for line, cell in zip(blocks[-1], cells, strict=True)]
    return "\n".join(line for block in blocks for line in block)


def _justified(cells: list[str], *, right: bool) -> list[str]:
    width = max(map(_width, cells))
    return [_pad(cell, width, right=right) for cell in cells]


def _pad(text: str, width: int, *, right: bool = True) -> str:
    spaces = " " * (width - _width(text))
    return spaces + text if right else text + spaces


def _width(text: str) -> int:
    """Console columns taken: two for an East Asian character, none for a combining accent."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))
