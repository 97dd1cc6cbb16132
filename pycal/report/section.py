"""One diagnostic's part of a report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from pycal.checks import collected_warnings

# Bad input raises a ValueError; the others come from data at the edge of what arithmetic or memory allows.
FAILURES = (ValueError, ArithmeticError, MemoryError)


@dataclass(frozen=True)
class Value:
    """A number, with its name in JSON and its label for people. ``decimals`` hides noise around 0."""

    name: str
    label: str
    number: float
    decimals: int | None = None

    def __str__(self) -> str:
        return short(self.number if self.decimals is None else round(self.number, self.decimals) + 0.0)


@dataclass(frozen=True, kw_only=True)
class Section:
    """A diagnostic's ``values``, ``table`` and ``plots``, or else the ``problem`` that prevented them.

    ``result`` is what the diagnostic returned. ``plots`` maps a description to a function that draws on axes.
    """

    title: str = ""
    reading: str = ""
    r_call: str = ""
    values: tuple[Value, ...] = ()
    table: pd.DataFrame | None = None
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


def short(cell: Any) -> str:
    """A number to four significant digits, a count in full, and text as it is."""
    if isinstance(cell, str):
        return cell
    if pd.isna(cell):
        return "NA"
    return f"{cell:,.0f}" if 1e4 <= abs(cell) < 1e12 else f"{cell:.4g}"
