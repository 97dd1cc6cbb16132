"""The random terms of a model, and its several designs on the rows that all of them can use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.errors import DataError, FormulaError
from pycal.formula.data import Table
from pycal.formula.design import Design, DesignSpec, build_design
from pycal.formula.evaluate import evaluate
from pycal.formula.parser import parse_formula
from pycal.formula.syntax import Name
from pycal.formula.terms import has_dot
from pycal.formula.values import Factor, Matrix, Value, to_factor
from pycal.models.mixed.bars import Bar, split_bars
from pycal.protocol.kind import Call


@dataclass(frozen=True, eq=False, repr=False)
class RandomTerm:
    """One bar on some rows: each row's level of the factor, and the columns that its effects multiply."""

    bar: Bar
    factor: Factor
    columns: np.ndarray  # (rows, effects per level)
    spec: DesignSpec | None  # None for an intercept alone

    @property
    def names(self) -> tuple[str, ...]:
        return self.spec.column_names if self.spec else ("(Intercept)",)

    @property
    def width(self) -> int:
        return self.columns.shape[1]

    @property
    def size(self) -> int:
        """The number of levels."""
        return len(self.factor.levels)

    def on_rows(self, rows: np.ndarray) -> "RandomTerm":
        return replace(self, factor=self.factor[rows].drop_unused(), columns=self.columns[rows])

    def for_data(self, data: Any) -> "RandomTerm":
        """On new rows, which have their own levels."""
        factor = _grouping(self.bar, Table(data))
        columns = self.spec.build(data).matrix if self.spec else np.ones((len(factor), 1))
        return replace(self, factor=factor, columns=columns)

    def times(self, effects: np.ndarray) -> np.ndarray:
        """What effects of shape (..., levels, width) add to each row."""
        added = effects[..., 0].take(self.factor.codes, axis=-1)
        if self.spec:
            added *= self.columns[:, 0]
        for column in range(1, self.width):
            added += effects[..., column].take(self.factor.codes, axis=-1) * self.columns[:, column]
        return added


class Frame(NamedTuple):
    """The design of the fixed effects, the random terms, and the designs of any further formulas."""

    design: Design
    terms: tuple[RandomTerm, ...]
    others: tuple[Design, ...]


def _interaction(first: Factor, second: Factor) -> Factor:
    """R's ``first:second``, with the combinations that occur."""
    count, known = len(second.levels), (first.codes >= 0) & (second.codes >= 0)
    codes = np.full(len(first), -1)
    codes[known], pairs = pd.factorize(
        (first.codes.astype(np.int64) * count + second.codes)[known], sort=True
    )
    return Factor(
        codes, tuple(f"{first.levels[p // count]}:{second.levels[p % count]}" for p in pairs.tolist())
    )


def _holds_dates(column: Any) -> bool:
    return getattr(getattr(column, "dtype", None), "kind", "") == "M"


def _grouping(bar: Bar, table: Table) -> Factor:
    factor = None
    for node in bar.variables:
        if isinstance(node, Name) and node.name in table and _holds_dates(raw := table.raw(node.name)):
            codes, dates = pd.factorize(table.lined_up(raw, node.name), sort=True)
            value: Value = Factor(codes, tuple(pd.Index(dates).astype(str)))
        else:
            value = evaluate(node, table, {})
        if isinstance(value, Matrix) or len(value) != len(table.index()):
            raise DataError(f"The grouping factor {node.text!r} must have one value for each row.")
        factor = to_factor(value) if factor is None else _interaction(factor, to_factor(value))
    assert factor is not None
    return factor


def _gaps(count: int, missing: np.ndarray | None = None, kept: np.ndarray | None = None) -> np.ndarray:
    """A column that is NaN where a row is ``missing``, or is not among those ``kept``."""
    column = np.full(count, 0.0 if kept is None else np.nan)
    column[missing if kept is None else kept] = np.nan if kept is None else 0.0
    return column


def read_frame(call: Call, formula: str, data: Any, *others: str, by_term: bool = True) -> Frame:
    """Every design of a mixed model. A row that is incomplete in one of them is left out of all."""
    if not isinstance(formula, str):
        raise FormulaError(
            f"The formula must be text such as 'y ~ x + (1 | g)', not {type(formula).__name__}."
        )
    split, table = split_bars(formula, by_term), Table(data)
    factors = {bar.group: _grouping(bar, table) for bar in split.bars}
    sides = dict.fromkeys([*(f"~{bar.effects}" for bar in split.bars if bar.effects != "1"), *others])
    designs = {side: build_design(side, data, response="ignored") for side in sides}
    gaps = {
        name: _gaps(len(each), each.codes < 0)
        for name, each in factors.items()
        if each.codes.min(initial=0) < 0
    }
    gaps |= {
        side: _gaps(len(table.index()), kept=each.rows)
        for side, each in designs.items()
        if each.rows is not None
    }
    design = call.design(split.fixed, data, extras=gaps)
    if design.rows is not None:
        kept = _gaps(len(table.index()), kept=design.rows) == 0
        designs = {side: build_design(side, data, response="ignored", subset=kept) for side in sides}
        factors = {name: each[design.rows] for name, each in factors.items()}
    factors = {name: each.drop_unused() for name, each in factors.items()}

    def term(bar: Bar) -> RandomTerm:
        own = designs.get(f"~{bar.effects}") if bar.effects != "1" else None
        if own and not own.column_names:
            raise FormulaError(f"{bar.text} has no effects. Write (1 | {bar.group}).")
        columns = own.matrix if own else np.ones((design.nobs, 1))
        return RandomTerm(bar, factors[bar.group], columns, own.spec if own else None)

    left, right = parse_formula(formula)
    whole = f"{left.text if left else ''} ~ {right.text}"
    if has_dot(split.fixed):
        whole = " + ".join([design.spec.formula, *split.written])
    spec = replace(design.spec, parsed=replace(design.spec.parsed, formula=whole))
    return Frame(
        replace(design, spec=spec), tuple(map(term, split.bars)), tuple(designs[side] for side in others)
    )


def require_levels(terms: Sequence[RandomTerm]) -> None:
    """Refuse a grouping factor that does not vary."""
    for term in terms:
        if term.size < 2:
            raise DataError(
                f"The grouping factor {term.bar.group!r} has only one level, {term.factor.levels[0]!r}, "
                f"in the rows used; it needs 2 or more. Remove {term.bar.text} from the formula."
            )


def in_lme4_order(terms: Sequence[RandomTerm], rows: int, has_residual: bool) -> tuple[RandomTerm, ...]:
    """The terms from the most levels to the fewest, after lme4's checks that they can be estimated."""
    if not terms:
        raise FormulaError("The formula has no random effects, such as (1 | g). Without any, use lm or glm.")
    require_levels(terms)
    for term in terms:
        if term.size * term.width + has_residual > rows:
            rival = "the residual variance" if has_residual else "each other"
            raise DataError(
                f"{term.bar.text} has {term.size * term.width:,} random effects for {rows:,} rows, "
                f"so its variances cannot be told from {rival}. Use fewer effects or fewer levels."
            )
    sizes = [term.size for term in terms]
    if sizes == sorted(sizes, reverse=True):
        return tuple(terms)
    # lme4 reverses an ascending sort, and with it the order of ties.
    return tuple(sorted(terms, key=lambda term: term.size))[::-1]
