"""Deciding whether a column of text cells holds numbers, logicals or text, and refusing to guess."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pycal.errors import DataError
from pycal.io.cells import characters_in, map_columns, with_decimal_points, with_nulls
from pycal.io.sheet import Sheet

_TRUE, _FALSE = ("TRUE", "True", "true", "T"), ("FALSE", "False", "false", "F")
_SIGN = "[-+\u2212]?"
_NUMBER = rf"^{_SIGN}((\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|(?i:inf|infinity|nan))$"
_PLAIN_NUMBER = r"[-+]?\d+([.,]\d+)?"
_GROUPED = rf"^{_SIGN}[1-9]\d{{0,2}}([.,' \x{{a0}}\x{{202f}}\x{{2019}}]\d{{3}})+([.,]\d+)?$"
_AMOUNT = rf"^{_SIGN}([$€£¥]\s?{_SIGN}\d[\d., ]*|\d[\d., ]*[\s\x{{a0}}]?[%$€£¥])$"
_THOUSANDS = rf"^{_SIGN}[1-9]\d{{0,2}}[.,]\d{{3}}$"
_NUMERIC_START = re.compile(rf"{_SIGN}([\d.,$€£¥]|inf|nan)", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_PROBE = 10
_FEW_LEVELS = 8


def _cast(cells: Any) -> Any:
    """Integers, or else correctly rounded doubles, or else None."""
    for kind in (pa.int64(), pa.float64()):
        try:
            # A failing cast is slow, so a few cells are tried first.
            cells[:_PROBE].cast(kind)
            return cells.cast(kind)
        except pa.ArrowInvalid:
            continue
    return None


@dataclass
class _Column:
    """A column's cells, with nulls for missing ones."""

    name: str
    cells: Any
    sheet: Sheet

    def __post_init__(self) -> None:
        self.numbers: Any = None
        self.mark, cells = ".", self.cells
        if all(re.match(_NUMBER, cell) for cell in cells[:_PROBE].to_pylist() if cell):
            marks = characters_in(cells, "\u2212.,")
            if "\u2212" in marks:
                cells = pc.replace_substring(cells, "\u2212", "-")
            if "," in marks and "." not in marks:
                self.mark, cells = ",", with_decimal_points(cells)
            self.numbers = _cast(cells)

    def first_with(self, mark: str) -> int:
        return pc.index(pc.match_substring(self.cells, mark), True).as_py()

    def error(self, row: int, problem: str) -> DataError:
        return DataError(
            f"Column {self.name!r} has {self.cells[row].as_py()!r} in {self.sheet.place(row)}, {problem}"
        )

    @cached_property
    def proves_mark(self) -> bool:
        """Whether some number uses the column's decimal mark as no thousands separator is used."""
        if self.numbers is None or self.numbers.type != pa.float64():
            return False
        first = filter(None, self.cells[:_PROBE].to_pylist())
        if any(self.mark in cell and not re.match(_THOUSANDS, cell) for cell in first):
            return True
        marked = self.cells.filter(pc.match_substring(self.cells, self.mark))
        return pc.all(pc.match_substring_regex(marked, _THOUSANDS)).as_py() is False

    def as_numbers(self, decimal: str | None, *, is_stated: bool) -> np.ndarray:
        doubtful = self.numbers.type == pa.float64() and self.mark != decimal
        if doubtful and (is_stated or not self.proves_mark) and (row := self.first_with(self.mark)) >= 0:
            if is_stated:
                raise self.error(row, f"but the decimal mark is {decimal!r}. Save it without {self.mark!r}.")
            raise self.error(
                row,
                f"where {self.mark!r} could be a decimal mark or a thousands separator. Save the file "
                f"without thousands separators, or pass decimal={self.mark!r}.",
            )
        return np.require(self.numbers.to_numpy(), requirements="W")

    def refuse_stray_words(self, distinct: pa.Array, counts: np.ndarray) -> None:
        def matching(pattern: str) -> np.ndarray:
            return pc.match_substring_regex(distinct, pattern).to_numpy(zero_copy_only=False)

        plain, amounts = matching(_NUMBER), matching(_AMOUNT)
        # A few round amounts, such as doses of 5% and 10%, are levels.
        if amounts.sum() <= _FEW_LEVELS and not (amounts & matching("[.,]")).any():
            amounts[:] = False
        numeric = plain | amounts | matching(_GROUPED)
        if 2 * counts[numeric].sum() < counts.sum() and 2 * numeric.sum() <= len(numeric):
            return
        remedy = f"or pass text=[{self.name!r}] to read the column as text."
        if plain.all():
            raise self.error(
                self.first_with(","), f"but other rows use a decimal point. Use one mark, {remedy}"
            )
        word = int((~plain if numeric.all() else ~numeric).argmax())
        row = pc.index(self.cells, distinct[word]).as_py()
        if numeric[word]:
            raise self.error(row, f"a number with a separator or unit in it. Save plain numbers, {remedy}")
        marker = f"pass na=[{distinct[word].as_py()!r}] if it marks a missing value"
        raise self.error(row, f"among numbers. Correct it, {marker}, {remedy}")

    def refuse_respellings(self, words: list[str]) -> None:
        spellings: dict[str, str] = {}
        for word in words:
            if (
                other := spellings.setdefault(unicodedata.normalize("NFKC", word).lower().rstrip("."), word)
            ) != word:
                raise self.error(
                    pc.index(self.cells, word).as_py(),
                    f"and {other!r} in {self.sheet.place(pc.index(self.cells, other).as_py())}. Spell the "
                    f"level one way, or pass text=[{self.name!r}] if they are different levels.",
                )

    def as_words(self) -> Any:
        tally = pc.value_counts(self.cells.drop_null())
        words = tally.field("values").to_pylist()
        # A lone T or F is more likely a level, such as F for female.
        if words not in (["T"], ["F"]) and all(word in _TRUE + _FALSE for word in words):
            truth = pc.is_in(self.cells, pa.array(_TRUE)).to_numpy()
            return (
                pd.arrays.BooleanArray(truth, self.cells.is_null().to_numpy())
                if self.cells.null_count
                else truth
            )
        if any(map(_NUMERIC_START.match, words)):
            self.refuse_stray_words(tally.field("values"), tally.field("counts").to_numpy())
        self.refuse_respellings(words)
        return self.cells.to_pandas()


def _refuse_totals(sheet: Sheet, columns: list[_Column]) -> None:
    """A last row that is labelled as a total, and is one, would pass for an observation."""
    labels = [cells[-1].as_py() for cells in (sheet.row_names, *sheet.columns.values()) if cells is not None]
    if not any(map(_TOTAL.fullmatch, labels)):
        return
    for column in columns:
        numbers = np.empty(0) if column.numbers is None else column.numbers.to_numpy()
        if len(numbers) > 2 and numbers[-1] and np.isclose(np.nansum(numbers[:-1]), numbers[-1]):
            raise column.error(len(numbers) - 1, "the total of the rows above it. Remove that row.")


def row_index(names: pd.Index) -> pd.Index:
    """Row names as an index. R's automatic ones, 1 to n, carry nothing and become pandas' own."""
    is_automatic = any(names.equals(pd.RangeIndex(start, start + len(names))) for start in (0, 1))
    return pd.RangeIndex(len(names)) if is_automatic else names


def refuse_repeated(names: list[str]) -> None:
    if len(repeated := pd.Index(names)[pd.Index(names).duplicated()]):
        raise DataError(f"More than one column is named {repeated[0]!r}. Rename the others.")


def frame_of(columns: list[tuple[str, Any]], index: pd.Index) -> pd.DataFrame:
    """Named columns, which must have a name each, under the row labels ``index``."""
    refuse_repeated([name for name, _ in columns])
    return pd.DataFrame(dict(columns), index=pd.RangeIndex(len(index))).set_axis(index)


def without_markers(frame: pd.DataFrame, markers: Collection[str]) -> pd.DataFrame:
    """Missing values in place of the markers. One that is a number stands for it however it was written."""
    numbers = [float(marker.replace(",", ".")) for marker in markers if re.fullmatch(_PLAIN_NUMBER, marker)]
    for name, column in frame.items() if markers else ():
        if isinstance(column.dtype, pd.CategoricalDtype):
            frame[name] = column.cat.remove_categories(
                [level for level in column.cat.categories if level in [*markers, *numbers]]
            )
        elif (
            column.dtype.kind != "b"
            and (marked := column.isin(numbers if column.dtype.kind in "fiu" else markers)).any()
        ):
            frame[name] = column.mask(marked)
    return frame


def typed_frame(
    sheet: Sheet,
    *,
    decimal: str | None,
    assumed: str | None,
    text: Collection[str],
    na: Collection[str],
    needed: Collection[str] | None,
) -> pd.DataFrame:
    """The sheet as a data frame. ``assumed`` is the decimal mark where no number in the file shows one."""
    names, cells = list(sheet.columns), list(sheet.columns.values())
    columns = map_columns(
        lambda number: _Column(names[number], with_nulls(cells[number], na), sheet), len(cells), len(cells[0])
    )
    _refuse_totals(sheet, columns)
    proven = {column.mark for column in columns if column.name not in text and column.proves_mark}
    mark = decimal or (assumed if not proven else proven.pop() if len(proven) == 1 else None)
    values = {}
    for column in columns:
        try:
            if column.name in text:
                values[column.name] = column.cells.to_pandas()
            elif column.numbers is None:
                values[column.name] = column.as_words()
            else:
                values[column.name] = column.as_numbers(mark, is_stated=decimal is not None)
        except DataError:
            if needed is None or column.name in needed:
                raise
            values[column.name] = column.cells.to_pandas()
    frame = pd.DataFrame(values, copy=False)
    if sheet.row_names is not None:
        numbers = _cast(sheet.row_names)
        is_whole = numbers is not None and numbers.type == pa.int64()
        frame.index = row_index(pd.Index((numbers if is_whole else sheet.row_names).to_pandas()))
    return frame
