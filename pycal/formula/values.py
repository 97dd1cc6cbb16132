"""The values of a formula's variables: numeric arrays with NaN for NA, factors and matrices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from pycal.checks import listing
from pycal.errors import DataError
from pycal.formula.collation import collation_order
from pycal.formula.labels import number_label

LOGICAL_LEVELS = ("FALSE", "TRUE")


@dataclass(frozen=True, slots=True)
class Contrast:
    """How a factor becomes columns: a named scheme, or the rows and column names of a matrix."""

    scheme: str
    base: int = 1
    count: int | None = None
    rows: tuple[tuple[float, ...], ...] = ()
    names: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Factor:
    """Codes into ``levels``, with -1 for NA. Logical and text vectors are factors that say so."""

    codes: np.ndarray
    levels: tuple[str, ...]
    ordered: bool = False
    logical: bool = False
    text: bool = False
    contrast: Contrast | None = None

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray) -> "Factor":
        return replace(self, codes=self.codes[rows])

    def lookup(self, table: Sequence | np.ndarray, missing: float) -> np.ndarray:
        """Each row's entry in a table that has one per level."""
        return np.append(np.asarray(table, dtype=type(missing)), missing)[self.codes]

    def with_levels(self, levels: Sequence[str]) -> "Factor":
        """The same values under other levels; those not among them become NA."""
        if levels == self.levels:
            return self
        position = {level: code for code, level in enumerate(levels)}
        codes = self.lookup([position.get(level, -1) for level in self.levels], -1)
        return Factor(codes, tuple(levels), self.ordered)

    def used_levels(self) -> tuple[str, ...]:
        """The levels that occur."""
        seen = np.zeros(len(self.levels) + 1, dtype=bool)
        seen[self.codes] = True
        return self.levels if seen[:-1].all() else tuple(compress(self.levels, seen))

    def drop_unused(self) -> "Factor":
        """R's ``droplevels``."""
        return self.with_levels(self.used_levels())


@dataclass(frozen=True, slots=True, eq=False)
class Matrix:
    """Several numeric columns. ``source`` is the expression that a spline or polynomial expands."""

    values: np.ndarray
    names: tuple[str, ...] | None = None
    kind: str = "matrix"
    source: str | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: np.ndarray) -> "Matrix":
        return replace(self, values=self.values[rows])


Value = np.ndarray | Factor | Matrix


def logical(truth: np.ndarray, missing: np.ndarray | None = None) -> Factor:
    """A logical vector, NA where ``missing``."""
    codes = truth.astype(np.intp)
    if missing is not None:
        codes[missing] = -1
    return Factor(codes, LOGICAL_LEVELS, logical=True)


def merged(codes: np.ndarray, labels: Sequence[str], ordered: bool = False) -> Factor:
    """A factor in which codes with the same label share a level."""
    return Factor(codes, tuple(labels), ordered).with_levels(tuple(dict.fromkeys(labels)))


def text_vector(codes: np.ndarray, strings: Sequence[str]) -> Factor:
    """A text vector, from codes into distinct strings in any order."""
    order = np.array(collation_order(strings), dtype=np.intp)
    rank = np.full(len(order) + 1, -1)
    rank[order] = np.arange(len(order))
    return Factor(rank[codes], tuple(np.array(strings, dtype=object)[order]), text=True)


def to_factor(vector: np.ndarray | Factor) -> Factor:
    """R's ``as.factor``. Numbers that print alike share a level."""
    if isinstance(vector, Factor):
        plain = vector.drop_unused() if vector.logical or vector.text else vector
        return Factor(plain.codes, plain.levels, plain.ordered, contrast=plain.contrast)
    codes, distinct = pd.factorize(vector, sort=True)
    return merged(codes, [number_label(number) for number in distinct.tolist()])


def cross_counts(*factors: Factor) -> np.ndarray:
    """R's ``table`` of factors that have no missing value."""
    shape = [len(factor.levels) for factor in factors]
    places = np.ravel_multi_index([factor.codes for factor in factors], shape)
    return np.bincount(places, minlength=math.prod(shape)).reshape(shape)


def is_missing(value: Value) -> np.ndarray:
    """The rows that hold an NA."""
    if isinstance(value, Factor):
        return value.codes < 0
    return np.isnan(value.values).any(axis=1) if isinstance(value, Matrix) else np.isnan(value)


def kind_of(value: Value) -> str:
    """One of "numeric", "logical", "factor" and the kinds of matrix."""
    if isinstance(value, Factor):
        return "logical" if value.logical else "factor"
    return value.kind if isinstance(value, Matrix) else "numeric"


def require_order(name: str, levels: Sequence[str], is_text: bool) -> None:
    """Refuse text of three or more values where order matters, since it has only the alphabet's."""
    if is_text and len(levels) > 2:
        raise DataError(
            f"{name!r} is text, so its values ({listing(levels)}) have no order but the alphabet's. Give "
            "them from lowest to highest, as in pd.Categorical(values, categories=[...], ordered=True), "
            "or in a formula ordered(y, levels = c(...))."
        )


def unseen_level(variable: str, level: str, known: Sequence[str]) -> DataError:
    """The error for new data with a level that the fit did not have."""
    return DataError(
        f"Column {variable!r} has level {level!r}, which the model was not fitted on "
        f"(known: {listing(known)}). Drop those rows or refit with them included."
    )
