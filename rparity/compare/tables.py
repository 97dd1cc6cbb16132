"""Lining up two tables: R's row names and the pandas index count as columns that identify rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.codes import overlap
from rparity.compare.digits import ALONE, Scale, relative_errors
from rparity.compare.labels import LISTED, as_label, names_a_tail, one_sided, pair_labels, quoted, unused
from rparity.compare.rows import Pair, Rows, rows_by_codes, rows_by_key
from rparity.compare.vectors import Vector, as_text
from rparity.values.carriers import origin_of

# Up to this many rows, numbers as names are taken for groups. Beyond it they count the rows of data.
_MOST_GROUPS = 30
_YEARS = range(1800, 2200)
_MOST_KEYS = 12
_SAMPLE = 1000


@dataclass(frozen=True)
class Field:
    """A column, or a level of the index. ``label`` is empty where it has no name."""

    label: str
    vector: Vector
    in_index: bool = False


@dataclass(frozen=True)
class Table:
    """``fields`` are the columns and then the index, unless that only holds the rows' ``numbers``.

    A table is ``grouped`` if R made it by ``table`` or ``tapply``, so that its names are the groups'.
    """

    fields: Sequence[Field]
    length: int
    numbers: np.ndarray | None = None
    grouped: bool = False
    scale: Scale = ALONE

    @classmethod
    def of(cls, value: pd.DataFrame | pd.Series, *, in_r: bool = False) -> "Table":
        origin = origin_of(value)
        attributes = origin.attributes if origin else {}
        if isinstance(value, pd.Series):
            columns = [Field("", Vector.of(value))]
        else:
            own = {name: column.attributes for name, column in origin.columns.items()} if origin else {}
            # pandas would copy the frame's attrs into each column.
            columns = [
                Field(label_of(name), Vector.of(column, own.get(name, {})))
                for name, column in pd.DataFrame(value, copy=False).items()
            ]
        index, numbers = value.index, None
        levels = [index.get_level_values(level) for level in range(index.nlevels)]
        if index.dtype.kind in "iu" and index.name is None and not (in_r and isinstance(value, pd.Series)):
            levels, numbers = [], index.to_numpy(np.int64)
        elif counts_positions(index):
            levels = []
        fields = [
            Field(label_of(level.name), replace(Vector.of(level), spelled=True), True) for level in levels
        ]
        classes = attributes["class"].values if "class" in attributes else []
        grouped = "table" in classes or ("dim" in attributes and len(attributes["dim"].values) != 2)
        scale = ALONE
        if in_r and len(columns) > 1 and all(column.vector.kind == "numbers" for column in columns):
            scale = _scale([column.vector.values for column in columns])
        return cls([*columns, *fields], len(value), numbers, grouped, scale)

    @property
    def columns(self) -> list[int]:
        return [i for i, field in enumerate(self.fields) if not field.in_index]

    @property
    def index(self) -> list[int]:
        return [i for i, field in enumerate(self.fields) if field.in_index]

    @property
    def is_numbered_afresh(self) -> bool:
        return self.numbers is None or np.array_equal(self.numbers, np.arange(self.length))


def _scale(columns: list[np.ndarray]) -> Scale:
    if len(columns) == len(columns[0]):
        return Scale.of(np.column_stack(columns))
    return Scale(max(Scale.of(column).largest or 0.0 for column in columns))


def counts_positions(axis: pd.Index) -> bool:
    return axis.dtype.kind in "iu" and axis.name is None and axis.equals(pd.RangeIndex(len(axis)))


def label_of(name: Any) -> str:
    """A heading as text. The levels of a pandas heading join as they do in ``pivot_wider``."""
    if isinstance(name, tuple):
        return "_".join(filter(None, map(label_of, name)))
    if name is None or isinstance(name, pd.Timestamp):
        return str(name or "").removesuffix(" 00:00:00")
    return "NA" if pd.isna(name) is True else as_label(name)


def pair_by_labels(port: Table, r: Table, theirs: Iterable[int], ours: Iterable[int]) -> dict[int, int]:
    """The port's field for each of R's, among those given, that holds the same labels under any name."""
    partners: dict[int, int] = {}
    free = list(islice((j for j in ours if _may_be_labels(port.fields[j].vector)), _MOST_KEYS))
    for i in islice((i for i in theirs if _may_be_labels(r.fields[i].vector)), _MOST_KEYS):
        shares = [_likeness(port.fields[j].vector, r.fields[i].vector) for j in free]
        if shares and max(shares) > 0:
            partners[i] = free.pop(int(np.argmax(shares)))
    return partners


def _may_be_labels(vector: Vector) -> bool:
    return vector.kind != "objects" and (vector.spelled or vector.kind != "numbers" or vector.is_whole)


def _likeness(port: Vector, r: Vector) -> float:
    """Above 0 if most labels are shared, and higher the more alike their counts are."""
    codes = Pair("", port, r, names=True).codes
    fewer, more = sorted(len(np.unique(side)) for side in codes)
    share = overlap(*codes)
    return share * fewer / more if share >= 0.5 and 4 * share * fewer >= more > 0 else 0.0


@dataclass(frozen=True)
class Lined:
    """Two tables whose rows have been paired. ``pairs`` are by the position of R's column."""

    port: Table
    r: Table
    pairs: Mapping[int, Pair]
    rows: Rows | None

    @property
    def problem(self) -> str:
        """What is wrong with the rows, if anything."""
        if self.rows is None:
            unit = "row" if len(self.r.columns) > 1 else "value"
            ours, theirs = (f"{n} {unit}{'s' * (n != 1)}" for n in (self.port.length, self.r.length))
            return f"R has {theirs} and the port {ours}"
        only_r, only_port = self.rows.only_r, self.rows.only_port
        first = (
            [self._named(row, side, whole=True) for row in rows[:LISTED]]
            for side, rows in (("r", only_r), ("port", only_port))
        )
        return one_sided(next(first), len(only_r), next(first), len(only_port))

    def _named(self, row: int, side: str, *, whole: bool = False) -> str:
        key = self.rows.key if self.rows else ()
        items = [getattr(pair, side).item(row) for pair in key] or [int(row)]
        shown = ["NA" if x is None else as_label(x) if isinstance(x, float) else quoted(x) for x in items]
        return f"({', '.join(shown)})" if whole and len(shown) > 1 else ", ".join(shown)

    def place(self, position: int) -> str:
        """The subscript of the row at a position among those that pair."""
        return self._named(position if not self.rows or self.rows.r is None else self.rows.r[position], "r")

    def is_key(self, pair: Pair) -> bool:
        return self.rows is not None and any(pair is other for other in self.rows.key)

    def vectors(self, pair: Pair) -> tuple[Vector, Vector]:
        """The port's column and R's, in the rows that pair. A key's are equal by then."""
        assert self.rows is not None
        theirs = pair.r.take(self.rows.r)
        return theirs if self.is_key(pair) else pair.port.take(self.rows.port), theirs

    def scale(self, pair: Pair) -> Scale:
        assert self.rows is not None
        tails: Any = names_a_tail(pair.label)
        if not tails and self.r.length <= _SAMPLE:
            for labels in (key.r.take(self.rows.r) for key in self.rows.key if key.r.kind == "text"):
                tails = tails | np.array(list(map(names_a_tail, labels.values)), dtype=bool)
        return replace(self.r.scale, tails=tails)


def line_up(port: Table, r: Table, partners: Mapping[int, int]) -> Lined:
    """Pair the rows, given the port's field for each of R's columns that has one."""
    pairs = {
        i: Pair(r.fields[i].label, port.fields[j].vector, r.fields[i].vector, indexed=port.fields[j].in_index)
        for i, j in sorted(partners.items())
    }
    free = unused((*port.index, *port.columns), partners.values())
    names = _row_names(port, r, free)
    rows = rows_by_key([*names, *pairs.values()])
    if rows is None and port.length == r.length:
        rows = rows_by_key(_numbers_as_groups(port, r, free)) or _by_numbers(port, r, list(pairs.values()))
    return Lined(port, r, pairs, rows)


def _row_names(port: Table, r: Table, free: list[int]) -> list[Pair]:
    """R's row names, each level with what the port has for it."""
    levels = r.index
    if not levels:
        return []
    if len(levels) == 1 and (numbers := _as_row_numbers(r.fields[levels[0]].vector)) is not None:
        return _numbers_as_names(port, r, free, numbers)
    named = pair_labels([port.fields[j].label or "\0" for j in free], [r.fields[i].label for i in levels])
    partners = {levels[i]: free[j] for i, j in named.items()}
    rest = unused(free, partners.values())
    indexed = [j for j in rest if port.fields[j].in_index]
    if len(levels) == 1 and len(indexed) > 1 and not partners:
        joined = _joined([port.fields[j].vector for j in indexed])
        if _likeness(joined, r.fields[levels[0]].vector):
            return [Pair("", joined, r.fields[levels[0]].vector, names=True)]
    partners |= pair_by_labels(port, r, [i for i in levels if i not in partners], rest)
    # An index of numbers cannot name R's terms, but any other index says what the rows are.
    indexed = [j for j in indexed if j not in partners.values() and port.fields[j].vector.kind != "numbers"]
    if len(r.columns) == 1 and not port.index:
        indexed = [j for j in unused(rest, partners.values()) if port.fields[j].vector.kind == "text"]
        indexed *= r.fields[0].vector.kind == "numbers"
    partners |= dict(zip([i for i in levels if i not in partners], indexed, strict=False))
    return [
        Pair(r.fields[i].label, port.fields[j].vector, r.fields[i].vector, names=True)
        for i, j in sorted(partners.items())
    ]


def _joined(levels: list[Vector]) -> Vector:
    """Several levels as one label, as R's ``split`` and ``interaction`` write it."""
    labels = zip(*(as_text(level).values for level in levels), strict=True)
    return Vector("text", np.array([".".join(map(str, parts)) for parts in labels], dtype=object), True)


def _as_row_numbers(names: Vector) -> np.ndarray | None:
    if names.kind == "numbers":
        return (
            np.rint(names.values).astype(np.int64)
            if names.is_whole and np.isfinite(names.values).all()
            else None
        )
    if names.kind != "text" or not all(
        isinstance(x, str) and x.isdecimal() and len(x) < 19 and (x[0] != "0" or x == "0")
        for x in np.asarray(names.values, dtype=object)
    ):
        return None
    return np.asarray(names.values, dtype=object).astype(np.int64)


def _numbers_as_names(port: Table, r: Table, free: list[int], numbers: np.ndarray) -> list[Pair]:
    """R's names are whole numbers: those of groups, or of the rows of its data, which it counts from 1."""
    theirs, wanted = r.fields[r.index[0]], np.sort(numbers)
    own = [port.fields[j].vector for j in free if port.fields[j].in_index][:1]
    listed = [port.fields[j].vector for j in free if r.grouped or len(port.columns) == 2]
    counted = [] if port.numbers is None else [Vector("numbers", port.numbers)]
    if counted and not port.is_numbered_afresh:
        own = counted
        are_years = r.length <= len(_YEARS) and bool(np.isin(numbers, _YEARS).all())
        counted = counted if are_years else [*counted, Vector("numbers", counted[0].values + 1)]
    for ours in (*own, *listed, *counted):
        if (values := _as_row_numbers(ours)) is not None and np.array_equal(np.sort(values), wanted):
            return [Pair(theirs.label, Vector("numbers", values), Vector("numbers", numbers), names=True)]
    if r.grouped and (found := pair_by_labels(port, r, r.index, free)):
        own = [port.fields[j].vector for j in found.values()]
    # Many numbers are those of rows, unless they start far from 1 and the port has most of them too.
    shared = bool(own) and overlap(*Pair("", own[0], theirs.vector, names=True).codes) >= 0.5
    of_the_data = r.length > _MOST_GROUPS and not (shared and wanted[0] > _MOST_GROUPS)
    counts_rows = of_the_data or np.array_equal(numbers, np.arange(1, r.length + 1))
    # Stacked tables keep row numbers that mean nothing: rbind makes them distinct, and concat repeats them.
    counts_rows |= port.numbers is not None and not pd.Index(port.numbers).is_unique
    if own and (r.grouped or theirs.label or not counts_rows):
        return [Pair(theirs.label, own[0], theirs.vector, names=True)]
    return []


def _numbers_as_groups(port: Table, r: Table, free: list[int]) -> list[Pair]:
    """The numbers of R's rows are labels after all if a column of the port's holds just those.

    Where R's rows have a label besides, a column that counts from 1 only gives their places.
    """
    if r.numbers is None or r.is_numbered_afresh:
        return []
    has_labels = any(field.vector.kind == "text" for field in r.fields)
    for vector in (port.fields[j].vector for j in free):
        if has_labels and vector.is_whole and np.array_equal(vector.values, np.arange(1, port.length + 1)):
            continue
        if vector.is_whole and np.array_equal(np.sort(vector.values), np.sort(r.numbers)):
            return [Pair("", vector, Vector("numbers", r.numbers), names=True)]
    return []


def _by_numbers(port: Table, r: Table, pairs: list[Pair]) -> Rows:
    """By position, unless both frames kept the numbers that their rows had in the data, and those fit."""
    if port.numbers is None or r.numbers is None or port.is_numbered_afresh:
        return Rows()
    theirs = r.numbers - (not r.is_numbered_afresh)
    codes = pd.factorize(np.concatenate([port.numbers, theirs]))[0]
    rows = rows_by_codes(codes[: port.length], codes[port.length :])
    return rows if rows.complete and misfits(pairs, rows) < misfits(pairs, Rows()) else Rows()


def misfits(pairs: Iterable[Pair], rows: Rows) -> int:
    """A rough count of the cells that differ in the first rows, to choose between two ways of pairing."""
    count = 0
    first = slice(_SAMPLE)
    for pair in pairs:
        ours, theirs = pair.port.take(first if rows.port is None else rows.port[first]), pair.r.take(first)
        if ours.kind == theirs.kind == "numbers":
            count += int(np.count_nonzero(relative_errors(ours.values, theirs.values) > 1e-6))
        else:
            count += int(np.count_nonzero(np.not_equal(*replace(pair, port=ours, r=theirs).codes)))
    return count
