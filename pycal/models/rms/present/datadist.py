"""rms's ``datadist``: each predictor's typical value and ranges, in all the data that a fit was given."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import hint, listing
from pycal.errors import DataError
from pycal.formula.arguments import CONSTANTS
from pycal.formula.data import Table
from pycal.formula.design import Design
from pycal.formula.labels import number_label
from pycal.formula.quantiles import quantile
from pycal.formula.syntax import names_in
from pycal.formula.values import Factor, Value
from pycal.text import format_number

_MOST_VALUES = 10


@dataclass(frozen=True, eq=False)
class Predictor:
    """A column of the data. The values of a category, or of a column with few, are listed in ``values``."""

    name: str
    adjust_to: Any
    values: np.ndarray | None = None
    is_category: bool = False
    effect: Any = None  # the two values that an effect compares
    shown: Any = None  # the ends of a plotted range
    extent: Any = None  # the least and the greatest value
    spelling: Mapping[float, str] = field(
        default_factory=dict
    )  # an ordered factor's labels, by their numbers

    @property
    def is_discrete(self) -> bool:
        """Whether nothing lies between its values."""
        return self.is_category or (self.values is not None and len(self.values) <= 2)

    def read(self, given: Any) -> np.ndarray:
        """A user's value or values, checked and in the column's own type."""
        if np.ndim(given) > 1 or isinstance(given, Mapping | set) or not np.size(given):
            raise DataError(f"{self.name} needs one value or a list of values; found {given!r}.")
        items = list(given) if np.ndim(given) else [np.asarray(given).item()]
        if self.values is not None and self.values.dtype == bool:
            known = {"0": 0, "1": 1, "FALSE": 0, "TRUE": 1}
        elif self.is_category:
            assert self.values is not None
            known = {as_label(value): position for position, value in enumerate(self.values)}
        else:
            numbers = np.asarray(items)
            if numbers.dtype.kind not in "fiub" or not np.isfinite(numbers).all():
                raise DataError(f"{self.name} takes finite numbers; found {listing(items)}.")
            return numbers.astype(float)
        assert self.values is not None
        if unknown := [item for item in items if as_label(item) not in known]:
            raise DataError(
                f"{self.name} has no level {unknown[0]!r}. {hint(unknown[0], known, 'Its levels are')}"
            )
        return self.values[[known[as_label(item)] for item in items]]

    def read_one(self, given: Any) -> Any:
        """The same for a single value."""
        if len(values := self.read(given)) != 1:
            raise DataError(f"{self.name} can be held at only one value; found {len(values)}.")
        return values[0]

    def repeated(self, value: Any, count: int) -> np.ndarray:
        """A column that holds one value."""
        return np.full(count, value, dtype=float if self.values is None else self.values.dtype)

    def as_data(self, values: np.ndarray) -> np.ndarray:
        """As the formula expects them."""
        return np.array([self.spelling[each] for each in values], dtype=object) if self.spelling else values


class Datadist(dict[str, Predictor]):
    """The predictors of a design by name, in the order of the formula."""

    @classmethod
    def of(cls, design: Design) -> "Datadist":
        """Rows that the fit dropped count too, as they do in ``datadist(data)``."""
        spec, table, found = design.spec, design.used_rows.table(), cls()
        uses: dict[str, list[Any]] = {}
        for position, shape in zip(spec.parsed.used, spec.shapes, strict=True):
            for name in names_in(spec.parsed.variables[position]):
                if name in design.inputs:
                    uses.setdefault(name, []).extend([] if shape.kind == "ia" else [shape])
                elif name in table and name not in spec.memory.get(CONSTANTS, ()):
                    raise DataError(
                        f"{name!r} is a matrix, which has no typical value. Give its columns singly."
                    )
        tail = 10 / max(_first_count(table), 200)
        for name, shapes in uses.items():
            whole, rows = table.column(name), slice(None) if design.rows is None else design.rows
            if isinstance(whole, Factor) and not whole.logical:
                found[name] = _category(name, whole, whole[rows].used_levels())  # type: ignore[index]
                continue
            found[name] = predictor = _numeric(name, whole, tail)
            if isinstance(whole, np.ndarray) and all(shape.kind == "factor" for shape in shapes):
                distinct = np.unique(whole[rows]).astype(float)
                if all(len(shape.labels) == len(distinct) for shape in shapes):
                    # A median between two levels is no level, so the lower is taken.
                    middle = distinct[max(np.searchsorted(distinct, predictor.adjust_to, "right") - 1, 0)]
                    found[name] = replace(predictor, adjust_to=middle, values=distinct, is_category=True)
        return found

    def named(self, name: Any) -> Predictor:
        """A predictor by its name, in which an underscore may stand for R's dot."""
        matches = [name] if name in self else [own for own in self if own.replace(".", "_") == name]
        if len(matches) != 1:
            raise DataError(f"The model has no predictor {name!r}. {hint(name, self, 'It has')}")
        return self[matches[0]]

    def settings(self, positional: Iterable[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
        """What was given for each predictor, by keyword or in a dict. A name alone stands for None."""
        given: dict[str, Any] = {}
        for item in (*positional, keywords):
            if not isinstance(item, str | Mapping):
                raise DataError(f"Name a predictor, or give its values as in age=[40, 60]; found {item!r}.")
            for name, value in ({item: None} if isinstance(item, str) else item).items():
                if (own := self.named(name).name) in given:
                    raise DataError(f"The predictor {own!r} is given twice.")
                given[own] = value
        return given

    def adjusted(self, values: Mapping[str, Any]) -> "Datadist":
        """With other typical values for some predictors."""
        moved = {
            name: replace(self[name], adjust_to=self[name].read_one(value))
            for name, value in self.settings([values], {}).items()
        }
        return Datadist(self | moved)

    def filled(self, columns: Mapping[str, np.ndarray], count: int) -> dict[str, np.ndarray]:
        """These columns, and every other predictor at its typical value."""
        return {
            name: columns[name] if name in columns else each.repeated(each.adjust_to, count)
            for name, each in self.items()
        }

    def describe(self, names: Iterable[str], digits: int) -> str:
        """The typical values, as rms lists them after "Adjusted to"."""
        return " ".join(f"{name}={as_label(self[name].adjust_to, digits)}" for name in names)


def as_label(value: Any, digits: int | None = None) -> str:
    """A value as R writes it."""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float | np.number):
        return number_label(float(value)) if digits is None else format_number(float(value), digits)
    return str(value)


def _category(name: str, column: Factor, fitted: tuple[str, ...]) -> Predictor:
    """An ordered factor of numbers is held at its middle level, and any other at its most common one."""
    numbers = np.asarray(pd.to_numeric(list(fitted), errors="coerce"), dtype=float)
    if column.ordered and not np.isnan(numbers).any() and len(np.unique(numbers)) == len(numbers):
        values, spelling = np.sort(numbers), dict(zip(numbers.tolist(), fitted, strict=True))
        return Predictor(name, values[(len(values) - 1) // 2], values, True, spelling=spelling)
    counts = np.bincount(column.with_levels(fitted).codes + 1, minlength=len(fitted) + 1)[1:]
    return Predictor(name, fitted[counts.argmax()], np.array(fitted, dtype=object), True)


def _first_count(table: Table) -> int:
    """rms trims every plotted range by the share that suits the data's first column of 4 or more numbers."""
    for name in table.positions:
        with suppress(DataError):
            if isinstance(column := table.column(name), np.ndarray):
                known = column[~np.isnan(column)]
                if len(np.unique(known[:1000])) > 3 or len(np.unique(known)) > 3:
                    return len(known)
    return 0


def _numeric(name: str, column: Value, tail: float) -> Predictor:
    if isinstance(column, Factor):
        both = np.array([False, True])
        return Predictor(name, both[0], both, effect=both, shown=both, extent=both)
    assert isinstance(column, np.ndarray)
    x = np.sort(column[np.isfinite(column)]).astype(float)
    distinct, extent = x[np.append(True, x[1:] > x[:-1])], x[[0, -1]]
    if len(distinct) < 4:
        return Predictor(name, distinct[len(distinct) // 3], distinct, False, extent, extent, extent)
    low, first, third, high = quantile(x, [tail, 0.25, 0.75, 1 - tail])
    return Predictor(
        name,
        (x[(len(x) - 1) // 2] + x[len(x) // 2]) / 2,
        distinct if len(distinct) <= _MOST_VALUES else None,
        effect=np.array([first, third]) if first < third else extent,
        shown=np.array([low, high]) if low < high else extent,
        extent=extent,
    )
