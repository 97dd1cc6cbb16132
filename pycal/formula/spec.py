"""A built design, and the part of it that a fit keeps to rebuild its columns for new data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pycal.errors import DataError
from pycal.formula.arguments import CONSTANTS
from pycal.formula.data import Table
from pycal.formula.evaluate import evaluate
from pycal.formula.frame import check_rows, numeric_argument, row_argument, total_offset
from pycal.formula.layout import Column, Layout, Shape, fill, shape_of
from pycal.formula.rows import UsedRows
from pycal.formula.terms import Term, Terms
from pycal.formula.values import Factor, Matrix, Value, is_missing, to_factor, unseen_level
from pycal.parallel.memory import require_memory


@dataclass(frozen=True, eq=False)
class Response:
    """The left side of a formula.

    ``kind`` is "numeric", "logical" (values 0 and 1), "factor" (codes into ``levels``) or "matrix"
    (``levels`` are the column names). ``text`` marks a factor whose levels are only sorted text.
    """

    name: str
    kind: str
    values: np.ndarray
    levels: tuple[str, ...] = ()
    ordered: bool = False
    text: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class DesignSpec:
    """The terms, levels, contrasts and knots of a fit. It holds no rows of the data."""

    parsed: Terms
    shapes: tuple[Shape, ...]
    layout: Layout
    memory: Mapping[str, Any]
    offset_column: str | None
    has_offset_array: bool
    allows_wide_offset: bool = False

    @property
    def formula(self) -> str:
        return self.parsed.formula

    @property
    def response_name(self) -> str | None:
        return self.parsed.variables[0].text if self.parsed.has_response else None

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.parsed.terms

    @property
    def term_labels(self) -> tuple[str, ...]:
        return tuple(term.label for term in self.terms)

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.layout.columns

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.layout.names

    @property
    def assign(self) -> tuple[int, ...]:
        """The number of each column's term, counting from 1; the intercept has 0."""
        return self.layout.assign

    @property
    def has_intercept(self) -> bool:
        return self.assign[:1] == (0,)

    @property
    def all_numeric(self) -> bool:
        return all(shape.contrast is None for shape in self.shapes)

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """R's ``xlevels``."""
        return {label: shape.labels for label, shape in self._shapes().items() if shape.kind == "factor"}

    @property
    def knots(self) -> dict[str, np.ndarray]:
        """The knots of each ``rcs`` or ``lsp`` variable."""
        shapes = self._shapes()
        return {
            label: self.memory[label]
            for label in shapes
            if shapes[label].kind in ("rcs", "lsp") and label in self.memory
        }

    @property
    def sources(self) -> tuple[str, ...]:
        """The names that the right side uses."""
        return tuple(name for name, _ in self.parsed.sources)

    def _shapes(self) -> dict[str, Shape]:
        labels = (self.parsed.variables[position].text for position in self.parsed.used)
        return dict(zip(labels, self.shapes, strict=True))

    def droppable(self) -> tuple[int, ...]:
        """R's ``drop.scope``: the numbers of the terms that no other term contains."""
        sets = [set(term.positions) for term in self.terms]
        return tuple(number for number, own in enumerate(sets, 1) if not any(own < other for other in sets))

    def build(self, newdata: Any, *, offset: Any = None) -> "Design":
        """The fit's columns for new data. Every row is kept, with NaN where a value is missing."""
        table, memory, variables = Table(newdata), dict(self.memory), self.parsed.variables
        table.find_constants(self.sources, memory.get(CONSTANTS, ()))
        values = {
            variables[position].text: evaluate(variables[position], table, memory)
            for position in self.parsed.used + self.parsed.offsets
        }
        offsets = [variables[position].text for position in self.parsed.offsets]
        if (given := self.offset_column if offset is None else offset) is not None:
            offsets.append("offset argument")
            values[offsets[-1]] = row_argument(given, "offset", table, memory)
        index = table.index()
        check_rows(values, len(index))
        require_memory(8 * len(index) * len(self.columns), "The model matrix of the new data")
        predictors = {
            position: _conform(values[label], label, shape)
            for position, (label, shape) in zip(self.parsed.used, self._shapes().items(), strict=True)
        }
        matrix = fill(self.layout, predictors, len(index), None)
        for position, value in predictors.items():
            if isinstance(value, Factor) and (missing := is_missing(value)).any():
                holds = [any(part.position == position for part in recipe) for recipe in self.layout.recipes]
                matrix[np.ix_(missing, np.array(holds))] = np.nan
        parts = [numeric_argument(values[label], label, self.allows_wide_offset) for label in offsets]
        return Design(self, matrix, index, total_offset(parts))


def _conform(value: Value, label: str, shape: Shape) -> Value:
    """A variable of new data, in the form that it had in the fit."""
    if shape.kind == "factor" and not isinstance(value, Matrix):
        factor = to_factor(value)
        if unseen := set(factor.used_levels()).difference(shape.labels):
            raise unseen_level(label, min(unseen), shape.labels)
        return factor.with_levels(shape.labels)
    found = shape_of(value)
    alike = found.kind == shape.kind or (found.contrast is None and shape.contrast is None)
    if alike and len(found.labels) == len(shape.labels):
        return value
    if not isinstance(value, Matrix) and is_missing(value).all() and shape.kind in ("numeric", "logical"):
        return (
            Factor(np.full(len(value), -1), shape.labels) if shape.contrast else np.full(len(value), np.nan)
        )
    raise DataError(
        f"Column {label!r} was {_described(shape)} in the fit, but is {_described(found)} in the new data. "
        "Give it the same type."
    )


def _described(shape: Shape) -> str:
    plain = {"factor": "text or a factor", "logical": "logical", "numeric": "numeric"}
    return plain.get(shape.kind, f"a matrix of {len(shape.labels)} columns")


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """The numbers that a model is fitted to.

    ``matrix`` is column-major, with the intercept first. ``rows`` are the kept rows' positions in the data,
    or None if all were kept; ``n_dropped`` counts those lost to missing values, and ``missing`` then counts
    them by variable. ``data`` is all the data, as it was at the fit.
    """

    spec: DesignSpec
    matrix: np.ndarray
    index: pd.Index
    offset: np.ndarray | None
    response: Response | None = None
    weights: np.ndarray | None = None
    rows: np.ndarray | None = None
    n_dropped: int = 0
    missing: Mapping[str, int] = field(default_factory=dict)
    extras: Mapping[str, np.ndarray] = field(default_factory=dict)
    padding: tuple[pd.Index, np.ndarray] | None = None
    inputs: Mapping[str, Value | int] = field(default_factory=dict)
    data: Any = None

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.spec.layout.names

    @property
    def assign(self) -> tuple[int, ...]:
        return self.spec.layout.assign

    @property
    def term_labels(self) -> tuple[str, ...]:
        return self.spec.term_labels

    @property
    def has_intercept(self) -> bool:
        return self.spec.has_intercept

    @property
    def nobs(self) -> int:
        return len(self.matrix)

    @property
    def used_rows(self) -> UsedRows:
        """The kept rows, with the data that they came from."""
        return UsedRows(self.index, self.data, self.rows, (self.spec.response_name or "", *self.inputs))

    def variable(self, given: Any, name: str) -> Value:
        """An argument such as ``cluster`` on the kept rows: see :meth:`UsedRows.variable`."""
        return self.used_rows.variable(given, name)

    def on_rows(self, rows: np.ndarray) -> "Design":
        """On the kept rows at these positions, which may repeat."""
        return Design(
            spec=self.spec,
            matrix=np.asfortranarray(self.matrix[rows]),
            index=self.index[rows],
            offset=None if self.offset is None else self.offset[rows],
            response=self.response and replace(self.response, values=self.response.values[rows]),
            weights=None if self.weights is None else self.weights[rows],
            rows=rows if self.rows is None else self.rows[rows],
            extras={name: values[rows] for name, values in self.extras.items()},
            inputs={name: own if isinstance(own, int) else own[rows] for name, own in self.inputs.items()},
            data=self.data,
        )

    def pad(self, values: np.ndarray) -> tuple[np.ndarray, pd.Index]:
        """R's ``naresid``: values by row and their index, with NaN rows put back under "exclude"."""
        if self.padding is None:
            return values, self.index
        index, kept = self.padding
        padded = np.full((len(index), *values.shape[1:]), np.nan)
        padded[kept] = values
        return padded, index

    def predictors(self) -> pd.DataFrame:
        """The data's own columns that the right side uses, on the kept rows."""
        columns: dict[str, Any] = {}
        for name, value in self.inputs.items():
            if isinstance(value, int):
                columns[name] = self.matrix[:, self.assign.index(value)]
            elif isinstance(value, Factor) and value.logical and not is_missing(value).any():
                columns[name] = value.codes > 0
            elif isinstance(value, Factor) and value.logical:
                columns[name] = pd.arrays.BooleanArray(value.codes > 0, is_missing(value))
            elif isinstance(value, Factor):
                factor = value.drop_unused()
                columns[name] = pd.Categorical.from_codes(factor.codes, factor.levels, factor.ordered)
            else:
                columns[name] = value
        return pd.DataFrame(columns, index=self.index)
