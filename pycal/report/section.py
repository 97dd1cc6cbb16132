"""One diagnostic's part of a report."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from pycal.checks import collected_warnings

# Bad input raises a ValueError; the others come from data at the edge of what arithmetic or memory allows.
FAILURES = (ValueError, ArithmeticError, MemoryError)


@dataclass(frozen=True)
class Value:
    """A number, with its name in JSON and its label for people. ``decimals`` hides noise around 0.

    A simulated p-value of 0 reads as below its ``resolution``. One that is not ``shown`` is only in the JSON.
    """

    name: str
    label: str
    number: float
    decimals: int | None = None
    resolution: float = 0.0
    shown: bool = True

    def __str__(self) -> str:
        if self.resolution and self.number < self.resolution:
            return f"< {self.resolution:g}"
        return short(self.number if self.decimals is None else round(self.number, self.decimals) + 0.0)


@dataclass(frozen=True, kw_only=True)
class Section:
    """A diagnostic's ``values``, ``table`` and ``plots``, or else the ``problem`` that prevented them.

    ``result`` is what the diagnostic returned. ``plots`` maps a description to a function that draws on axes.
    People see the text in ``shown``, if there is any, in place of the ``table``.
    """

    title: str = ""
    reading: str = ""
    r_call: str = ""
    values: tuple[Value, ...] = ()
    table: pd.DataFrame | None = None
    shown: pd.DataFrame | None = None
    plots: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    problem: str | None = None
    result: Any = None


def attempt(title: str, reading: str, compute: Callable[[], Section]) -> Section:
    """Run a diagnostic, so that its warnings become notes and its failure an explanation."""
    with collected_warnings() as notes:
        try:
            section = compute()
        except FAILURES as error:
            section = Section(problem=str(error) or type(error).__name__)
    return replace(section, title=title, reading=reading, notes=(*section.notes, *notes))


def interval_texts(limits: pd.DataFrame) -> pd.Series:
    """Each row's estimate and two limits, as "0.781 (0.529 to 1.000)"."""

    def text(estimate: float, lower: float, upper: float) -> str:
        if pd.isna(estimate):
            return ""
        size = max(abs(value) for value in (estimate, lower, upper) if not pd.isna(value))
        # Three decimals suit most measures. Larger or much smaller ones keep three digits.
        decimals = 3 if size < 1e-9 or not math.isfinite(size) else max(2 - math.floor(math.log10(size)), 0)
        decimals = 3 if 0.01 <= size < 10 else decimals
        first, *ends = (
            "NA" if pd.isna(value) else f"{value:z,.{decimals}f}" for value in (estimate, lower, upper)
        )
        return first if ends == ["NA", "NA"] else f"{first} ({ends[0]} to {ends[1]})"

    return pd.Series([text(*row) for row in limits.to_numpy()], limits.index, dtype=str)


def short(cell: Any) -> str:
    """A number to four significant digits, a count in full, and text as it is."""
    if isinstance(cell, str):
        return cell
    if pd.isna(cell):
        return "NA"
    return f"{cell:,.0f}" if 1e4 <= abs(cell) < 1e12 else f"{cell:.4g}"
