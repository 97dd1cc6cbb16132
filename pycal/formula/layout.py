"""Which columns a model has, given its terms and the kind of each variable, and filling them in."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, product, starmap
from typing import NamedTuple

import numpy as np

from pycal.errors import DataError
from pycal.formula.contrasts import Coding, contrast_coding, indicators, numbered
from pycal.formula.terms import Terms
from pycal.formula.values import Contrast, Factor, Matrix, Value, kind_of
from pycal.parallel.memory import require_memory
from pycal.parallel.threads import BLOCK_ROWS, map_blocks

MAX_COLUMNS = 100_000
_BLOCK_CELLS = 2**22


class Shape(NamedTuple):
    """All that the columns depend on in a variable: its kind, and its levels or column suffixes."""

    kind: str
    labels: tuple[str, ...] = ("",)
    contrast: Contrast | None = None
    source: str | None = None


@dataclass(frozen=True, slots=True)
class Part:
    """One variable's share in a column. ``source`` is the expression inside a spline or polynomial."""

    variable: str
    source: str
    kind: str
    suffix: str
    nonlinear: bool


@dataclass(frozen=True, slots=True)
class Column:
    """A column of the model matrix, with the number of its term (0 for the intercept)."""

    name: str
    term: int
    parts: tuple[Part, ...]


class _Ingredient(NamedTuple):
    """Column ``number`` of the variable at ``position``."""

    position: int
    number: int
    coding: Coding | None


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    """The columns of a model. Each is the product of the ingredients in its recipe.

    ``runs`` are the stretches of columns that differ only in their first ingredient.
    """

    columns: tuple[Column, ...]
    names: tuple[str, ...]
    assign: tuple[int, ...]
    recipes: tuple[tuple[_Ingredient, ...], ...]
    runs: tuple[slice, ...]


_NUMERIC = Shape("numeric")


def shape_of(value: Value) -> Shape:
    if isinstance(value, Factor):
        contrast = value.contrast or Contrast("poly" if value.ordered else "treatment")
        return Shape(kind_of(value), value.levels, contrast)
    if isinstance(value, Matrix):
        width = value.values.shape[1]
        return Shape(value.kind, ("",) if width == 1 else value.names or numbered(width), None, value.source)
    return _NUMERIC


def _contrasts_by_term(
    terms: Terms, shapes: Mapping[int, Shape], has_intercept: bool
) -> Iterator[list[tuple[int, bool]]]:
    """Each term's variables, and whether each is contrasted. The first factor stands in for an intercept."""
    for term in terms.terms:
        # The response, alone on the right side, gives no column.
        if terms.has_response and term.positions == (0,):
            yield []
            continue
        members = []
        for position, contrasted in zip(term.positions, term.contrasted, strict=True):
            is_factor = shapes[position].contrast is not None
            members.append((position, is_factor and contrasted and has_intercept))
            has_intercept |= is_factor
        yield members


def _width(shape: Shape, contrasted: bool) -> int:
    if contrasted and shape.contrast:
        return shape.contrast.count or len(shape.labels) - 1
    return len(shape.labels)


def check_size(terms: Terms, shapes: tuple[Shape, ...], has_intercept: bool, rows: int) -> None:
    """Refuse a matrix that cannot fit, naming the widest term."""
    by_position = dict(zip(terms.used, shapes, strict=True))
    widths = [
        math.prod(_width(by_position[position], contrasted) for position, contrasted in members)
        for members in _contrasts_by_term(terms, by_position, has_intercept)
    ]
    total, widest = sum(widths) + has_intercept, max(widths, default=0)
    advice = ""
    if widest > 1:
        label = terms.terms[widths.index(widest)].label
        advice = f"The term {label!r} gives {widest:,} columns. Drop it, or merge its levels."
    require_memory(8 * rows * total, f"A model matrix of {rows:,} rows and {total:,} columns", advice)
    if terms.has_response:
        # A fit holds several square matrices besides, and finding that out later would waste a minute.
        require_memory(8 * total * (rows + 8 * total), f"Fitting {total:,} columns to {rows:,} rows", advice)
    if total > MAX_COLUMNS:
        raise DataError(f"The model has {total:,} columns; the limit is {MAX_COLUMNS:,}. {advice}")


def _options(label: str, position: int, shape: Shape, contrasted: bool) -> list[tuple[Part, _Ingredient]]:
    coding = None
    if shape.contrast:
        coding = (
            contrast_coding(shape.contrast, shape.labels, label) if contrasted else indicators(shape.labels)
        )
    return [
        (
            Part(label, shape.source or label, shape.kind, suffix, number > 0 and shape.source is not None),
            _Ingredient(position, number, coding),
        )
        for number, suffix in enumerate(coding.suffixes if coding else shape.labels)
    ]


@lru_cache(maxsize=64)
def lay_out(terms: Terms, shapes: tuple[Shape, ...], has_intercept: bool, rows: int) -> Layout:
    """R's columns and their names. ``shapes`` are those of ``terms.used``."""
    check_size(terms, shapes, has_intercept, rows)
    by_position = dict(zip(terms.used, shapes, strict=True))
    columns = [Column("(Intercept)", 0, ())] * has_intercept
    recipes: list[tuple[_Ingredient, ...]] = [()] * has_intercept
    options: dict[tuple[int, bool], list[tuple[Part, _Ingredient]]] = {}
    for number, members in enumerate(_contrasts_by_term(terms, by_position, has_intercept), start=1):
        for position, contrasted in set(members).difference(options):
            label = terms.variables[position].text
            options[position, contrasted] = _options(label, position, by_position[position], contrasted)
        # The first variable of an interaction changes fastest.
        for choice in product(*(options[member] for member in reversed(members))) if members else ():
            parts, recipe = zip(*reversed(choice), strict=True)
            columns.append(Column(":".join(part.variable + part.suffix for part in parts), number, parts))
            recipes.append(recipe)
    names, assign = tuple(column.name for column in columns), tuple(column.term for column in columns)
    starts = [number for number, recipe in enumerate(recipes) if not recipe or recipe[0].number == 0]
    runs = tuple(starmap(slice, pairwise([*starts, len(recipes)])))
    return Layout(tuple(columns), names, assign, tuple(recipes), runs)


def fill(layout: Layout, values: Mapping[int, Value], count: int, rows: np.ndarray | None) -> np.ndarray:
    """The column-major matrix. Numbers are read at ``rows``; factors hold just those rows already."""
    matrix = np.empty((count, len(layout.recipes)), order="F")

    def fill_block(start: int, stop: int) -> None:
        block = slice(start, stop)
        source = block if rows is None else rows[block]
        for run in layout.runs:
            columns, recipe = matrix[block, run].T, layout.recipes[run.start]
            if not recipe:
                columns.fill(1)
            for step, (position, number, coding) in enumerate(recipe):
                value, wanted = values[position], slice(number, number + 1) if step else slice(None)
                if isinstance(value, np.ndarray):
                    piece = value[source]
                elif isinstance(value, Matrix):
                    piece = value.values[source, wanted].T
                else:
                    assert coding is not None
                    piece = coding.columns(value.codes[block], wanted)
                if step:
                    columns *= piece
                else:
                    columns[:] = piece

    with np.errstate(over="ignore", invalid="ignore"):
        map_blocks(fill_block, count, min(BLOCK_ROWS, _BLOCK_CELLS // (1 + len(layout.recipes))))
    return matrix
