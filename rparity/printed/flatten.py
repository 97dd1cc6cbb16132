"""An object's numbers as labelled lines, for comparing it with a printout that is laid out another way."""

import datetime
import numbers
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rparity.objects.layouts import is_grouped
from rparity.objects.names import heading as is_heading
from rparity.printed.lines import FAR, NEAR, ROW, Line, Number
from rparity.printed.precision import Declared
from rparity.printed.reading import Author, numbers_in_cell, stars_of
from rparity.printed.words import ANSWERS, words_of

_NAME = re.compile(r"[^\W\d][^%.]*|[^\W\d]\D*")
_ATTACHED = re.compile(r"(?<=[^\W\d])-?(\d+)")
_STARRED = re.compile(r"(.*\d\)?)? *\*{1,4}( .*)?")
_EPOCH = pd.Timestamp("1970-01-01")


def size_of(value: Any) -> int:
    if isinstance(value, Mapping | list):
        return sum(map(size_of, value.values() if isinstance(value, Mapping) else value))
    return int(getattr(value, "size", 1))


def decimals_of(values: np.ndarray, declared: Declared) -> np.ndarray:
    """The place to which each value has been rounded by code that asks for it, or 0."""
    finite = np.where(np.isfinite(values), values, 0.0)
    for count in sorted(declared.decimals):
        if np.allclose(finite, finite.round(count), rtol=1e-13, atol=0):
            return np.full(values.shape, 10.0**-count)
    with np.errstate(divide="ignore"):
        sizes = np.where(finite == 0, -300, np.floor(np.log10(np.abs(finite))) + 1)
    for count in sorted(declared.significant):
        places = 10.0 ** (sizes - count)
        if np.allclose(finite / places, (finite / places).round(), rtol=1e-12, atol=0):
            return places
    return np.zeros(values.shape)


def lines_of(value: Any, owner: int, title: frozenset[str], author: Author, path: str = "") -> Iterator[Line]:
    """A line for each row of each table in a value made of dictionaries, lists, arrays and frames."""
    if isinstance(value, Mapping):
        for name, part in value.items():
            yield from lines_of(part, owner, title, author, f"{path} {name}")
    elif isinstance(value, list) and not all(map(np.isscalar, value)):
        for part in value:
            yield from lines_of(part, owner, title, author, path)
    elif _is_list_of_names(value):
        text = " ".join(value)
        yield Line(f"{path} {text}".strip(), owner, title | {*words_of(f"{path} {text}")}, words_of(text))
    elif (table := _as_table(value)) is not None:
        yield from _rows(table, owner, title, author, path.strip(), is_tally=is_grouped(value))


def _is_list_of_names(value: Any) -> bool:
    is_vector = (
        isinstance(value, list | np.ndarray | pd.api.extensions.ExtensionArray) and np.ndim(value) == 1
    )
    return is_vector and len(value) > 0 and all(isinstance(x, str) and _NAME.fullmatch(x) for x in value)


def _as_table(value: Any) -> pd.DataFrame | None:
    if isinstance(value, pd.DataFrame):
        return value
    if isinstance(value, pd.Series):
        return value.to_frame("" if value.name is None else value.name)
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return pd.DataFrame(value, columns=[""] * value.shape[1])
    if isinstance(value, list | np.ndarray | pd.api.extensions.ExtensionArray):
        return pd.DataFrame({"": value.ravel() if isinstance(value, np.ndarray) else value})
    return (
        pd.DataFrame({"": [value]})
        if isinstance(value, numbers.Number | str | np.generic | datetime.date)
        else None
    )


def _as_number(cell: Any) -> float | None:
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return np.nan
    if isinstance(cell, datetime.date | np.datetime64):
        return (pd.Timestamp(cell).tz_localize(None) - _EPOCH).days
    if isinstance(cell, datetime.timedelta):
        return cell / datetime.timedelta(days=1)
    return float(cell) if isinstance(cell, numbers.Real | np.bool_) else None


def _as_text(label: Any) -> str:
    return "NA" if pd.isna(label) is True else str(label)


def _as_key(label: Any) -> float | None:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)%?", label) if isinstance(label, str) else None
    return float(found[1]) if found else None


def _rows(
    table: pd.DataFrame, owner: int, title: frozenset[str], author: Author, path: str, *, is_tally: bool
) -> Iterator[Line]:
    cells = table.astype(object).to_numpy()
    values = np.array([[_as_number(cell) for cell in row] for row in cells], dtype=object).reshape(
        cells.shape
    )
    places = [decimals_of(column.astype(float), author.declared) for column in values.T]
    index = table.index
    is_counted = index.dtype.kind in "iu" and index.name is None
    is_interval = len(table) == 2 and "ci" in words_of(path) and is_counted
    # R names fitted values by the numbers of their rows, which a port counts from 0.
    is_numbered = (
        index.name is None
        and list(map(str, index)) == [str(i + 1) for i in range(len(index))]
        and any(value is not None and value % 1 > 0 for value in values.flat)
    )
    are_statistics = table.shape[1] == 1 and len(index) > 3 and all(is_heading(str(label)) for label in index)
    has_stars = any(isinstance(cell, str) and _STARRED.fullmatch(cell) for cell in cells.flat)
    for i, label in enumerate(index):
        texts = [] if is_counted else list(map(_as_text, label if isinstance(label, tuple) else [label]))
        line = Line("", owner)
        formatted = {
            j: found
            for j, cell in enumerate(cells[i])
            if isinstance(cell, str) and (found := numbers_in_cell(cell, line, author))
        }
        # A first cell such as "18-34" may also be the row's label.
        is_bare = len(formatted.get(0, ())) == 1 and formatted[0][0].text == cells[i, 0].strip() and texts
        measured = formatted.keys() if is_bare else formatted.keys() - {0}
        plain = [j for j, value in enumerate(values[i]) if value is None and j not in measured]
        texts = list(dict.fromkeys([*texts, *(str(cells[i, j]) for j in plain)]))
        row = line.row = words_of(" ".join(texts))
        rest = (cells[i, j] if x is None else f"{x:.7g}" for j, x in enumerate(values[i]) if j not in plain)
        line.text = " ".join([path, *texts, *rest]).strip()
        named = frozenset(
            words_of(f"{path} {' '.join(map(str, [*table.columns, *filter(None, index.names)]))}")
        )
        line.words, line.around = frozenset(words_of(line.text)), title | named
        # The digits of a name such as S029 are part of it. Others are keys, which may be numbers elsewhere.
        named_by = words_of(" ".join(_ATTACHED.findall(" ".join(texts))))
        line.choices = tuple(word for word in row if not word[0].isdecimal() or word in named_by)
        line.choices = () if are_statistics else line.choices
        line.from_data = author.from_data(line.choices)
        line.stars = stars_of(line.text) if has_stars else None
        keys: list[str] = []
        for j, value in enumerate(values[i]):
            own = formatted.get(j, []) if value is None else [_number(cells[i, j], value, line, places[j][i])]
            heading = words_of(str(table.columns[j]))
            for number in own:
                number.keys = None if is_counted or is_numbered else _as_key(label), _as_key(table.columns[j])
                number.name = heading if len(table.columns) > 1 else row or heading or words_of(path)
                is_group = str(table.columns[j]) in author.levels or (is_tally and len(table.columns) > 1)
                number.level = (*heading * is_group, *row * (is_tally and " ".join(row) in ANSWERS))
                for words in (heading, row) if is_tally else ():
                    number.label(ANSWERS.get(" ".join(words), ()), FAR)
                number.label(title, FAR)
                number.label([*keys, *words_of(path)], ROW)
                number.label(row, ROW if len(table.columns) > 1 else NEAR)
                number.label(heading or words_of(path)[-2:], NEAR)
                number.label([("lower", "upper")[i]] if is_interval else (), NEAR)
                if is_counted and table.shape[1] == 1 < len(table):
                    number.position = i
                    number.label([f"@{i}"], FAR)
            line.numbers += own
            keys += (
                [f"{value:.15g}"] if value is not None and len(line.numbers) <= 2 and value % 1 == 0 else []
            )
        yield line


def _number(cell: Any, value: float, line: Line, place: float) -> Number:
    text = str(cell).upper() if isinstance(cell, bool | np.bool_) else f"{value:.7g}"
    number = Number(value, text, line, line.owner, float(place))
    if isinstance(cell, datetime.datetime | np.datetime64) and value == value:
        number.clock = (pd.Timestamp(cell).tz_localize(None) - _EPOCH).seconds, 1.0
    return number
