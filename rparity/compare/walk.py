"""Comparing two values of any structure, leaf by leaf."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rparity.compare.align import Mismatch, align, as_pandas, is_labelled, pair_columns
from rparity.compare.elements import Comparison, errors_by_column, errors_of, mismatch, summed_up
from rparity.compare.labels import names_a_tail, pair_labels, quoted, unpaired
from rparity.compare.records import fields_of, is_records
from rparity.compare.rows import Pair
from rparity.compare.tables import Lined, Table, counts_positions, label_of, line_up
from rparity.compare.tolerance import ALL_DIGITS, Tolerance
from rparity.compare.vectors import Vector

Result = TypeVar("Result")

_MOST_NAMED = 1000
_ROWS_FOR_THREADS = 100_000
_MOST_THREADS = 4


def compare(port: Any, r: Any, tolerance: Tolerance, name: str = "value") -> list[Comparison]:
    """Compare every element. The sizes add up to 0 if there was nothing to compare."""
    return list(_walk(port, r, tolerance, name)) or [Comparison(name, True, ALL_DIGITS, 0)]


def _walk(port: Any, r: Any, tolerance: Tolerance, name: str) -> Iterator[Comparison]:
    port, r = as_pandas(port), as_pandas(r)
    # A named tuple is also a sequence, and pairs by position with anything that has no names.
    if not isinstance(port, tuple) or isinstance(r, Mapping | tuple):
        port, r = (value if (fields := fields_of(value)) is None else fields for value in (port, r))
    if port is None and r is None:
        yield Comparison(name, True, ALL_DIGITS, 0)
    elif r is None or (port is None and pd.isna(r) is not True):
        yield mismatch(name, f"{'R' if r is None else 'the port'} has no value")
    elif isinstance(port, Mapping) and isinstance(r, Mapping):
        yield from _by_name(port, r, tolerance, name)
    elif all(is_labelled(value) or isinstance(value, Mapping) for value in (port, r)):
        yield from _tables(port, r, tolerance, name)
    elif _is_nested(port) and _is_nested(r):
        if len(port) != len(r):
            yield mismatch(name, f"R has {len(r)} elements and the port {len(port)}")
            return
        for i, (our, their) in enumerate(zip(port, r, strict=True)):
            yield from _walk(our, their, tolerance, f"{name}[{i}]")
    elif isinstance(r, pd.DataFrame) and is_records(port):
        yield from _tables(pd.DataFrame(list(map(fields_of, port))), r, tolerance, name)
    else:
        yield _arrays(port, r, tolerance, name)


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple) and not all(map(pd.api.types.is_scalar, value))


def _by_name(port: Any, r: Any, tolerance: Tolerance, name: str) -> Iterator[Comparison]:
    ours, theirs = list(port.keys()), list(r.keys())
    our_labels, their_labels = list(map(label_of, ours)), list(map(label_of, theirs))
    partners = pair_labels(our_labels, their_labels)
    if problem := unpaired(our_labels, their_labels, partners):
        yield mismatch(name, problem)
    for i, j in sorted(partners.items()):
        yield from _walk(port[ours[j]], r[theirs[i]], tolerance, f"{name}[{quoted(theirs[i])}]")


def _tables(port: Any, r: Any, tolerance: Tolerance, name: str) -> Iterator[Comparison]:
    ours, theirs = as_table(port, r), as_table(r, port)
    if ours is None or theirs is None:
        yield from _by_name(port, r, tolerance, name)
        return
    port, r = same_form(ours, theirs)
    if port.ndim != r.ndim:
        yield _arrays(port, r, tolerance, name)
        return
    tables = Table.of(port), Table.of(r, in_r=True)
    partners, problem = pair_columns(port, r, *tables) if r.ndim == 2 else ({0: 0}, "")
    lined = line_up(*tables, partners)
    yield from (mismatch(name, text) for text in (problem, lined.problem) if text)
    if lined.rows is None:
        return

    def column(i: int) -> list[Comparison]:
        pair = lined.pairs[i]
        heading = "" if r.ndim == 1 else str(i) if counts_positions(r.columns) else quoted(pair.label)
        return list(compare_column(lined, pair, lined.vectors(pair), tolerance, name, heading))

    for comparisons in each_column(column, lined.pairs, len(r)):
        yield from comparisons


def each_column(work: Callable[[int], Result], columns: Iterable[int], rows: int) -> list[Result]:
    """In order, but on several threads for a long table, since numpy and Arrow let them run at once."""
    if rows < _ROWS_FOR_THREADS:
        return list(map(work, columns))
    with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, columns))


def compare_column(
    lined: Lined,
    pair: Pair,
    vectors: tuple[Vector, Vector],
    tolerance: Tolerance,
    table: str,
    heading: str = "",
) -> Iterator[Comparison]:
    """``vectors`` are the pair's in the rows that pair, and ``heading`` is the column's subscript."""
    port, r = vectors
    name = f"{table}[{heading}]" if heading else table

    def place(position: int) -> str:
        return f"{table}[{', '.join(filter(None, (lined.place(position), heading)))}]"

    if lined.is_key(pair):
        yield Comparison(name, True, ALL_DIGITS, len(r))
    elif any(x.kind == "objects" and not all(map(pd.api.types.is_scalar, x.values)) for x in (port, r)):
        for i in range(len(r)):
            yield from _walk(port.values[i], r.values[i], tolerance, place(i))
    else:
        found = errors_of(port, r, tolerance, lined.scale(pair), terms=pair.terms)
        yield summed_up(name, port, r, *found, place, tolerance)


def as_table(value: Any, other: Any) -> Any:
    """A mapping as a series or a frame like the other value, or None if it holds anything else."""
    if not isinstance(value, Mapping):
        return value
    parts = [as_pandas(part) for part in value.values()]
    if all(map(pd.api.types.is_scalar, parts)):
        series = pd.Series(parts, pd.Index(list(value)), dtype=object)
        headings = pair_labels(list(map(label_of, value)), list(map(label_of, other.keys())))
        return series.to_frame().T if other.ndim == 2 and headings else series
    vectors = all(isinstance(part, list | tuple | range) or getattr(part, "ndim", 0) == 1 for part in parts)
    if other.ndim == 1 or not vectors or len(set(map(len, parts))) > 1:
        return None
    if any(isinstance(part, pd.Series) and not part.index.equals(parts[0].index) for part in parts[1:]):
        return None
    return pd.DataFrame(dict(zip(value, parts, strict=True)))


def same_form(port: Any, r: Any) -> tuple[Any, Any]:
    """A series and a frame as two series or two frames, where one is the other in another layout."""
    if port.ndim == r.ndim:
        return port, r
    series, frame = (port, r) if port.ndim == 1 else (r, port)
    frame, series = _relaid(frame, series)
    return (series, frame) if port.ndim == 1 else (frame, series)


def _relaid(frame: pd.DataFrame, series: pd.Series) -> tuple[Any, Any]:
    rows, width = frame.shape
    levels = series.index.nlevels
    if rows == 1 and width > 1 and (len(series) > 1 or width != levels + 1):
        return frame, series.to_frame().T.reset_index(drop=True)
    if width == 1:
        return frame.iloc[:, 0], series
    if width == levels + 1 and frame.index.dtype.kind in "iu" and frame.index.name is None:
        labels = list(map(label_of, frame.columns))
        position = pair_labels(labels, [label_of(series.name)]).get(0, width - 1)
        if not counts_positions(series.index):
            return by_labels(frame, position), series
    elif levels == frame.index.nlevels + frame.columns.nlevels and frame.columns.is_unique:
        return frame.stack(list(range(frame.columns.nlevels)), future_stack=True), series
    return frame, series


def by_labels(frame: pd.DataFrame, position: int) -> pd.Series:
    """One column, with the others as its index."""
    others = [frame.iloc[:, j] for j in range(frame.shape[1]) if j != position]
    labels = [column.map(str) if Vector.of(column).kind == "objects" else column for column in others]
    index = pd.MultiIndex.from_arrays(labels) if len(labels) > 1 else pd.Index(labels[0])
    return frame.iloc[:, position].set_axis(index)


def _arrays(port: Any, r: Any, tolerance: Tolerance, name: str) -> Comparison:
    try:
        aligned = align(port, r)
    except Mismatch as problem:
        return mismatch(name, str(problem))
    tails = np.zeros(aligned.shape, dtype=bool)
    for axis, labels in enumerate(aligned.axes):
        if labels is not None and len(labels) <= _MOST_NAMED:
            np.moveaxis(tails, axis, 0)[list(map(names_a_tail, labels))] = True
    ours, theirs = aligned.ours, aligned.theirs
    if not len(theirs):
        return Comparison(name, True, ALL_DIGITS, 0)
    found = errors_by_column(ours, theirs, aligned.shape, tolerance, tails.ravel())
    return summed_up(name, ours, theirs, *found, lambda i: name + aligned.place(i), tolerance)
