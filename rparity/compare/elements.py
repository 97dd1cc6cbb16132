"""Comparing two vectors whose elements are already paired, and saying where they differ most."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from rparity.compare.codes import are_identical, shared_codes
from rparity.compare.digits import ALONE, Scale, digits_of_agreement, spelled_digits, to_digits
from rparity.compare.labels import quoted
from rparity.compare.tolerance import ALL_DIGITS, Tolerance
from rparity.compare.vectors import Vector, alike

_WORST_SHOWN = 3
# A double holds today's time to a quarter of a microsecond.
_INSTANT = np.timedelta64(1, "us")


@dataclass(frozen=True)
class Comparison:
    """The result for one vector, matrix or column. ``digits`` is the worst of its ``size`` elements'.

    ``gap`` is the largest difference among the elements that only ``atol`` accepts. One that is
    ``of_shape`` says why some elements could not be paired.
    """

    name: str
    agrees: bool
    digits: float
    size: int
    detail: str = ""
    gap: float = 0.0
    of_shape: bool = False


def mismatch(name: str, problem: str) -> Comparison:
    return Comparison(name, False, 0.0, 1, f"{name}   {problem}", of_shape=True)


def errors_of(
    port: Vector, r: Vector, tolerance: Tolerance, scale: Scale = ALONE, *, terms: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each element's relative error, and whether it is within the tolerance."""
    if "objects" in (port.kind, r.kind):
        each = [_cell(port.values[i], r.values[i], port, r, i, tolerance) for i in range(len(r))]
        return np.array([error for error, _ in each]), np.array([same for _, same in each], dtype=bool)
    if are_identical(port, r):
        return np.zeros(len(r)), np.ones(len(r), dtype=bool)
    if (both := alike(port, r)) is None:
        same = port.missing & r.missing
    elif both[1].kind == "text":
        same = np.equal(*shared_codes(*both, terms=terms))
    elif both[1].kind == "times":
        same = (np.abs(both[0].values - both[1].values) <= _INSTANT) | (port.missing & r.missing)
    else:
        # A label that reads as a number is still a label, and no tolerance reaches it.
        exact = "text" in (port.kind, r.kind) and both[1].is_whole
        return digits_of_agreement(both[0].values, both[1].values, Tolerance() if exact else tolerance, scale)
    return np.where(same, 0.0, np.inf), same


def _cell(
    ours: Any, theirs: Any, port: Vector, r: Vector, i: int, tolerance: Tolerance
) -> tuple[float, bool]:
    """One element of a column that mixes kinds, or that holds integers too long for any array."""
    sides = [
        Vector.of(x.values[i : i + 1]) if x.kind == "objects" else x.take(slice(i, i + 1)) for x in (port, r)
    ]
    if all(side.kind != "objects" for side in sides):
        errors, within = errors_of(sides[0], sides[1], tolerance)
        return errors[0], within[0]
    if all(isinstance(value, numbers.Real) and 0 < abs(float(value)) < np.inf for value in (ours, theirs)):
        exact = all(isinstance(value, numbers.Integral) for value in (ours, theirs))
        error = abs(int(ours) - int(theirs)) / abs(int(theirs)) if exact else abs(ours / theirs - 1)
        limit = 10.0**-tolerance.digits if tolerance.given else 1e-12 * (not exact and abs(theirs) >= 2**63)
        return error, error <= limit
    same = type(ours) is type(theirs) and np.array_equal(ours, theirs)
    return 0.0 if same else np.inf, same


def errors_by_column(
    port: Vector, r: Vector, shape: tuple[int, ...], tolerance: Tolerance, tails: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The same for a matrix that lies row by row. Each column shows its own scale."""
    width = len(r) // next((n for n in shape if n > 1), 1)
    if width == 1 or r.kind != "numbers":
        return errors_of(port, r, tolerance, Scale(tails=tails))
    scale = Scale.of(r.values.reshape(-1, width))
    errors, within = np.empty(len(r)), np.empty(len(r), dtype=bool)
    for column in (slice(j, None, width) for j in range(width)):
        own = replace(scale, tails=tails[column])
        errors[column], within[column] = errors_of(port.take(column), r.take(column), tolerance, own)
    return errors, within


def summed_up(
    name: str,
    port: Vector,
    r: Vector,
    errors: np.ndarray,
    within: np.ndarray,
    place: Callable[[int], str],
    tolerance: Tolerance,
) -> Comparison:
    """``place`` gives the expression that reaches an element."""
    if not len(r):
        return Comparison(name, True, ALL_DIGITS, 0)
    if within.all():
        allowed = np.flatnonzero(errors > 10.0**-tolerance.digits) if tolerance.atol else ()
        if not len(allowed) or (both := alike(port, r)) is None or both[1].values.dtype.kind not in "ifc":
            return Comparison(name, True, to_digits(errors.max()), len(r))
        gap = float(np.abs(both[0].values[allowed] - both[1].values[allowed]).max())
        return Comparison(name, True, to_digits(errors.max()), len(r), gap=gap)
    outside = np.flatnonzero(~within)
    worst = outside[np.argsort(-errors[outside], kind="stable")[:_WORST_SHOWN]]
    both = alike(port, r)
    lines = [f"{place(i)}   {_side_by_side(*(both or (port, r)), i, errors[i])}" for i in worst]
    if len(r) > 1:
        lines[0] += f"   ({len(outside)} of {len(r)} elements differ)"
    if both is None and "objects" not in (port.kind, r.kind) and not (port.missing.all() or r.missing.all()):
        lines = [f"{lines[0]}   R has {r.kind} and the port {port.kind}"]
    return Comparison(name, False, to_digits(errors[worst[0]]), len(r), "\n".join(lines))


def _side_by_side(ours: Vector, theirs: Vector, position: int, error: float) -> str:
    port, r, digits = ours.item(position), theirs.item(position), to_digits(error)
    if isinstance(port, str) and isinstance(r, str) and "\n" in port + r:
        lines = zip_longest(port.split("\n"), r.split("\n"))
        number, (port, r) = next(((i, x) for i, x in enumerate(lines, 1) if x[0] != x[1]), (1, (port, r)))
        return f"line {number}:\n  R    {r!r}\n  port {port!r}"
    units = [" s" * (side.kind == "durations") for side in (theirs, ours)]
    if not (isinstance(port, int | float) and isinstance(r, int | float)):
        return f"R {_shown(r, 15)}{units[0]}   port {_shown(port, 15)}{units[1]}"
    # Just enough digits for the two to look different.
    shown = max(4, int(digits) + 2)
    shown = next((n for n in range(shown, 17) if _shown(port, n) != _shown(r, n)), 17)
    sides = f"R {_shown(r, shown)}{units[0]}   port {_shown(port, shown)}{units[1]}"
    if digits >= Tolerance.digits and r % 1 == 0 and abs(port - r) >= 0.25:
        return f"{sides}   whole numbers must be equal"
    return f"{sides}   {float(spelled_digits(digits)):g} digits agree"


def _shown(value: Any, digits: int) -> str:
    if value is None:
        return "NA"
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 2**53 else f"{value:.{digits}g}"
    return quoted(value)
