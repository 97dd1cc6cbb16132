"""Lining up a port's array with R's by position. Shapes never broadcast."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.labels import pair_labels, quoted, unpaired, unused
from rparity.compare.tables import Table, counts_positions, label_of, line_up, pair_by_labels
from rparity.compare.vectors import Vector, alike
from rparity.values.carriers import origin_of

Axes = tuple[pd.Index | None, ...]


class Mismatch(Exception):
    """The two values cannot be lined up: their shapes, labels or kinds differ."""


@dataclass(frozen=True)
class Aligned:
    """Both values as flat vectors in R's order, row by row."""

    ours: Vector
    theirs: Vector
    shape: tuple[int, ...]
    axes: Axes

    @property
    def port(self) -> np.ndarray:
        """Doubles, complex numbers, or objects with None for missing."""
        return self._array(0)

    @property
    def r(self) -> np.ndarray:
        return self._array(1)

    def _array(self, side: int) -> np.ndarray:
        both = alike(self.ours, self.theirs) or (self.ours, self.theirs)
        if all(vector.kind in ("numbers", "durations") for vector in both):
            return both[side].values.astype(np.result_type(both[0].values, both[1].values, float))
        return pd.Series(both[side].values).astype(object).to_numpy(copy=True, na_value=None)

    def place(self, flat: int) -> str:
        """The subscript that reaches an element, such as ``["dose"]`` or ``[3, 1]``."""
        if not self.shape:
            return ""
        positions = np.unravel_index(flat, self.shape)
        parts = [int(i) if axis is None else axis[i] for i, axis in zip(positions, self.axes, strict=True)]
        return f"[{', '.join(map(quoted, parts))}]"


def as_pandas(value: Any) -> Any:
    """polars, Arrow and xarray values as pandas' own."""
    return value.to_pandas() if hasattr(value, "to_pandas") else value


def is_labelled(value: Any) -> bool:
    return isinstance(value, pd.DataFrame | pd.Series)


def pair_columns(
    port: pd.DataFrame, r: pd.DataFrame, ours: Table, theirs: Table
) -> tuple[dict[int, int], str]:
    """The port's field for each of R's columns, and a sentence on those that only one side has."""
    our_labels, their_labels = ([table.fields[i].label for i in table.columns] for table in (ours, theirs))
    partners = pair_labels(our_labels, their_labels)
    unnamed = counts_positions(r.columns) or (
        port.columns.dtype.kind in "iu"
        and len(partners) < len(their_labels)
        and (counts_positions(port.columns) or not any(label.isdecimal() for label in their_labels))
    )
    if unnamed and len(our_labels) == len(their_labels):
        return {i: i for i in theirs.columns}, ""
    rest = [i for i in theirs.columns if i not in partners]
    named = pair_labels([ours.fields[j].label for j in ours.index], [their_labels[i] for i in rest])
    partners |= {rest[i]: ours.index[j] for i, j in named.items()}
    free = unused(ours.index, partners.values())
    partners |= pair_by_labels(ours, theirs, [i for i in rest if i not in partners], free)
    # A column that holds R's row names is no extra.
    spare = unused(ours.columns, partners.values())
    holding = pair_by_labels(ours, theirs, theirs.index, spare) if len(free) < len(theirs.index) else {}
    accounted = partners | {-1 - i: j for i, j in holding.items()}
    return partners, unpaired(our_labels, their_labels, accounted)


def align(port: Any, r: Any) -> Aligned:
    """Put the port's elements in the order of R's: by label where both have labels, or else by position."""
    port, r = (pd.Series(dict(x)) if isinstance(x, Mapping) else as_pandas(x) for x in (port, r))
    if is_labelled(port) and is_labelled(r) and port.ndim == r.ndim:
        port = _in_the_order_of(port, r)
    (ours, our_shape, our_axes), (theirs, shape, their_axes) = _flat(port, r), _flat(r, port)
    if len(our_shape) != len(shape):
        # R has no scalars and keeps dimensions of one, as after %*% or acf.
        spare = len(shape) > len(our_shape) or len(our_shape) > 2 or len(theirs) == 1
        if spare and [n for n in our_shape if n != 1] == [n for n in shape if n != 1]:
            our_shape, our_axes = shape, (None,) * len(shape)
    if our_shape != shape:
        raise Mismatch(f"R has {_describe(shape)} and the port {_describe(our_shape)}")
    axes = tuple(b if b is not None else a for a, b in zip(our_axes, their_axes, strict=True))
    return Aligned(ours, theirs, shape, axes)


def _in_the_order_of(port: Any, r: Any) -> Any:
    ours, theirs = Table.of(port), Table.of(r, in_r=True)
    partners, problem = pair_columns(port, r, ours, theirs) if r.ndim == 2 else ({0: 0}, "")
    lined = line_up(ours, theirs, partners)
    if problem or lined.problem or lined.rows is None or not set(partners.values()) <= set(ours.columns):
        raise Mismatch(problem or lined.problem or "the port has one of R's columns as its index")
    port = port if lined.rows.port is None else port.iloc[lined.rows.port]
    return port if r.ndim == 1 else port.iloc[:, [partners[i] for i in theirs.columns]]


def _describe(shape: tuple[int, ...]) -> str:
    if len(shape) < 2:
        size = shape[0] if shape else 1
        return f"{size} value{'' if size == 1 else 's'}"
    return f"shape {' x '.join(map(str, shape))}"


def _flat(value: Any, other: Any) -> tuple[Vector, tuple[int, ...], Axes]:
    attributes = origin.attributes if (origin := origin_of(value)) else {}
    if isinstance(value, pd.Series) and "dim" in attributes and getattr(other, "ndim", 1) > 2:
        value = value.to_numpy().reshape(attributes["dim"].values, order="F")
    axes = tuple(map(_labels, value.axes)) if is_labelled(value) else None
    if isinstance(value, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return Vector.of(value), value.shape, axes or (None,)
    if np.ma.isMaskedArray(value):
        value = np.ma.filled(value.astype(object), np.nan)
    elif hasattr(value, "toarray"):
        value = value.toarray()
    try:
        array = np.asarray(value)
        if isinstance(value, list | tuple) and (array.dtype.kind in "US" or _may_be_rounded(array)):
            array = np.asarray(value, dtype=object)
    except ValueError as error:
        raise Mismatch("its elements have different lengths") from error
    return Vector.of(array.ravel(), attributes), array.shape, axes or (None,) * array.ndim


def _may_be_rounded(array: np.ndarray) -> bool:
    return array.dtype == float and bool(np.any(np.isfinite(array) & (np.abs(array) >= 2**53)))


def _labels(axis: pd.Index) -> pd.Index | None:
    if counts_positions(axis):
        return None
    return axis.map(label_of) if isinstance(axis, pd.MultiIndex) else axis
