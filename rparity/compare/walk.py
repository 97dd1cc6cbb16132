"""Comparing two values of any structure, leaf by leaf."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.align import Aligned, Mismatch, align, pair_labels, quoted, unpaired
from rparity.compare.digits import digits_of_agreement, to_digits
from rparity.compare.tolerance import ALL_DIGITS, Tolerance


@dataclass(frozen=True)
class Comparison:
    """The result for one vector, matrix or table. ``digits`` is the worst of its ``size`` elements'."""

    name: str
    agrees: bool
    digits: float
    size: int
    detail: str = ""


def compare(port: Any, r: Any, tolerance: Tolerance, name: str = "value") -> list[Comparison]:
    """Compare every element. The sizes add up to 0 if there was nothing to compare."""
    return list(_walk(port, r, tolerance, name))


def _walk(port: Any, r: Any, tolerance: Tolerance, name: str) -> Iterator[Comparison]:
    if port is None and r is None:
        yield Comparison(name, True, ALL_DIGITS, 0)
    elif port is None or r is None:
        yield _mismatch(name, f"{'R' if r is None else 'the port'} has no value")
    elif (
        isinstance(port, Mapping | pd.DataFrame)
        and isinstance(r, Mapping | pd.DataFrame)
        and not (isinstance(port, pd.DataFrame) and isinstance(r, pd.DataFrame))
    ):
        ours, theirs = list(port.keys()), list(r.keys())
        our_labels, their_labels = list(map(str, ours)), list(map(str, theirs))
        partners = pair_labels(our_labels, their_labels)
        if problem := unpaired(our_labels, their_labels, partners):
            yield _mismatch(name, problem)
        for i, j in sorted(partners.items()):
            yield from _walk(port[ours[j]], r[theirs[i]], tolerance, f"{name}[{quoted(theirs[i])}]")
    elif _is_nested(port) and _is_nested(r):
        if len(port) != len(r):
            yield _mismatch(name, f"R has {len(r)} elements and the port {len(port)}")
            return
        for i, (our, their) in enumerate(zip(port, r, strict=True)):
            yield from _walk(our, their, tolerance, f"{name}[{i}]")
    else:
        try:
            aligned = align(port, r)
        except Mismatch as problem:
            yield _mismatch(name, str(problem))
        else:
            yield _leaf(aligned, tolerance, name, by_column=isinstance(r, pd.DataFrame))


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple) and not all(map(np.isscalar, value))


def _mismatch(name: str, problem: str) -> Comparison:
    return Comparison(name, False, 0.0, 1, f"{name}   {problem}")


def _leaf(aligned: Aligned, tolerance: Tolerance, name: str, *, by_column: bool) -> Comparison:
    port, r = aligned.port, aligned.r
    if not r.size:
        return Comparison(name, True, ALL_DIGITS, 0)
    # A table's columns may hold different things, so each sets its own scale.
    step = aligned.shape[1] if by_column and (r.dtype == object or not tolerance.floor) else 1
    parts = [_errors(port[j::step], r[j::step], tolerance) for j in range(step)]
    errors, within = (
        parts[0] if step == 1 else (np.stack(part, axis=1).ravel() for part in zip(*parts, strict=True))
    )
    if within.all():
        return Comparison(name, True, to_digits(errors.max()), r.size)
    worst = int(np.argmax(np.where(within, -1.0, errors)))
    digits = to_digits(errors[worst])
    detail = f"{name}{aligned.place(worst)}   {_side_by_side(port[worst], r[worst], digits)}"
    if r.size > 1:
        detail += f"   ({np.count_nonzero(~within)} of {r.size} elements differ)"
    return Comparison(name, False, digits, r.size, detail)


def _errors(port: np.ndarray, r: np.ndarray, tolerance: Tolerance) -> tuple[np.ndarray, np.ndarray]:
    if r.dtype == object:
        column = align(port, r)
        port, r = column.port, column.r
    if r.dtype != object:
        return digits_of_agreement(port, r, tolerance)
    same = np.array([np.array_equal(a, b) for a, b in zip(port, r, strict=True)])
    return np.where(same, 0.0, np.inf), same


def _side_by_side(port: Any, r: Any, digits: float) -> str:
    if isinstance(port, str) and isinstance(r, str) and "\n" in port + r:
        lines = zip_longest(port.split("\n"), r.split("\n"))
        number, (ours, theirs) = next((i, pair) for i, pair in enumerate(lines, 1) if pair[0] != pair[1])
        return f"line {number}:\n  R    {theirs!r}\n  port {ours!r}"
    if not (isinstance(port, float) and isinstance(r, float)):
        return f"R {_shown(r, 17)}   port {_shown(port, 17)}"
    # Just enough digits for the two to look different.
    shown = next((n for n in range(max(4, int(digits) + 2), 17) if f"{port:.{n}g}" != f"{r:.{n}g}"), 17)
    return f"R {_shown(r, shown)}   port {_shown(port, shown)}   {np.floor(digits * 10) / 10:g} digits agree"


def _shown(value: Any, digits: int) -> str:
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return "NA"
    return f"{value:.{digits}g}" if isinstance(value, float) else quoted(value)
