"""Columns of text cells in Arrow. A pass over their raw bytes is far quicker than one cell by cell."""

from collections.abc import Callable, Collection
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pycal.parallel.threads import map_blocks

T = TypeVar("T")

_CELLS_PER_THREAD = 200_000


def map_columns(work: Callable[[int], T], count: int, rows: int) -> list[T]:
    """``work(number)`` for each column's number, on several threads if there are many cells."""
    block = 1 + _CELLS_PER_THREAD // max(rows, 1)
    blocks = map_blocks(lambda start, stop: list(map(work, range(start, stop))), count, block)
    return [result for results in blocks for result in results]


def _bytes_of(chunk: pa.Array) -> np.ndarray:
    """Signed, so that those beyond ASCII are negative."""
    return np.frombuffer(chunk.buffers()[2], np.int8)


def characters_in(column: pa.ChunkedArray, wanted: str) -> set[str]:
    """Which of some characters occur in a column."""
    contents = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks)
    codes = {character: character.encode() for character in wanted}
    # One byte is ruled out much sooner than a sequence.
    return {
        character
        for content in contents
        for character, code in codes.items()
        if code[0] in content and code in content
    }


def has_empty(column: pa.ChunkedArray) -> bool:
    return any(not np.asarray(pc.binary_length(chunk)).all() for chunk in column.chunks)


def has_text(column: pa.ChunkedArray) -> bool:
    return bool(pc.max(pc.binary_length(column)).as_py())


def trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells without the white space around them."""
    is_plain = all(_bytes_of(chunk).min(initial=127) > ord(" ") for chunk in column.chunks)
    return column if is_plain else pc.utf8_trim_whitespace(column)


def with_nulls(column: pa.ChunkedArray, markers: Collection[str]) -> pa.ChunkedArray:
    """Nulls in place of empty cells, NA and the other markers."""
    if not markers and not has_empty(column) and not characters_in(column, "N"):
        return column
    return pc.if_else(pc.is_in(column, pa.array(["", "NA", *markers])), None, column)


def with_decimal_points(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Points in place of commas."""

    def convert(chunk: pa.Array) -> pa.Array:
        content = _bytes_of(chunk)
        points = content + (content == ord(",")) * np.int8(ord(".") - ord(","))
        buffers = [*chunk.buffers()[:2], pa.py_buffer(points)]
        return pa.Array.from_buffers(chunk.type, len(chunk), buffers, offset=chunk.offset)

    return pa.chunked_array(map(convert, column.chunks), column.type)
