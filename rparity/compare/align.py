"""Lining up a port's value with R's: by label where both have labels, and otherwise by position."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.labels import as_label, canonical

Axes = tuple[pd.Index | None, ...]


class Mismatch(Exception):
    """The two values cannot be lined up: their shapes, labels or kinds differ."""


@dataclass(frozen=True)
class Aligned:
    """Both values as flat arrays in R's order: doubles, complex numbers, or objects with None for missing."""

    port: np.ndarray
    r: np.ndarray
    shape: tuple[int, ...]
    axes: Axes

    def place(self, flat: int) -> str:
        """The subscript that reaches an element, such as ``["dose"]`` or ``[3, 1]``."""
        if not self.shape:
            return ""
        positions = np.unravel_index(flat, self.shape)
        parts = [int(i) if axis is None else axis[i] for i, axis in zip(positions, self.axes, strict=True)]
        return f"[{', '.join(map(quoted, parts))}]"


def quoted(label: Any) -> str:
    return json.dumps(label, ensure_ascii=False) if isinstance(label, str) else str(label)


def align(port: Any, r: Any) -> Aligned:
    """Put the port's elements in the order of R's. Shapes never broadcast."""
    (ours, our_axes), (theirs, their_axes) = _labelled(port), _labelled(r)
    # R has no scalars, so a single value may come with or without a dimension.
    if ours.size == theirs.size == 1 and 0 in (ours.ndim, theirs.ndim):
        ours, our_axes = ours.reshape(theirs.shape), (None,) * theirs.ndim
    if ours.ndim == theirs.ndim:
        for axis, (our_labels, their_labels) in enumerate(zip(our_axes, their_axes, strict=True)):
            if (order := _order(our_labels, their_labels)) is not None:
                ours = ours.take(order, axis=axis)
    if ours.shape != theirs.shape:
        raise Mismatch(f"R has {_describe(theirs)} and the port {_describe(ours)}")
    axes = tuple(b if b is not None else a for a, b in zip(our_axes, their_axes, strict=True))
    return Aligned(*_same_kind(ours.ravel(), theirs.ravel()), theirs.shape, axes)


def _describe(values: np.ndarray) -> str:
    if values.ndim < 2:
        return f"{values.size} value{'' if values.size == 1 else 's'}"
    return f"shape {' x '.join(map(str, values.shape))}"


def _labelled(value: Any) -> tuple[np.ndarray, Axes]:
    if hasattr(value, "to_pandas"):
        value = value.to_pandas()
    if isinstance(value, Mapping):
        value = pd.Series(dict(value))
    if isinstance(value, pd.DataFrame | pd.Series):
        axes = tuple(None if _counts_positions(axis) else axis for axis in value.axes)
        return value.to_numpy(), axes
    if np.ma.isMaskedArray(value):
        value = np.ma.filled(value.astype(object), np.nan)
    try:
        mixed = isinstance(value, list | tuple) and any(isinstance(element, str) for element in value)
        array = np.asarray(value, dtype=object if mixed else None)
    except ValueError as error:
        raise Mismatch("its elements have different lengths") from error
    return array, (None,) * array.ndim


def _counts_positions(axis: pd.Index) -> bool:
    return axis.dtype.kind in "iu" and axis.equals(pd.RangeIndex(len(axis)))


def _order(ours: pd.Index | None, theirs: pd.Index | None) -> np.ndarray | None:
    """Where each of R's labels is in the port's value, or None to go by position."""
    if ours is None or theirs is None or ours.equals(theirs):
        return None
    our_labels, their_labels = [as_label(label) for label in ours], [as_label(label) for label in theirs]
    if ours.dtype.kind in "iu" and set(our_labels) != set(their_labels):
        # R numbers rows from 1 and pandas from 0, and an index of numbers cannot name R's terms.
        from_one = [str(label + 1) for label in ours]
        if set(from_one) == set(their_labels):
            our_labels = from_one
        elif their_labels == [str(i + 1) for i in range(len(theirs))] or not _are_numbers(their_labels):
            return None
    partners = pair_labels(our_labels, their_labels)
    if len(partners) == len(ours) == len(theirs):
        return np.array([partners[i] for i in range(len(theirs))], dtype=int)
    raise Mismatch(unpaired(our_labels, their_labels, partners))


def _are_numbers(labels: list[str]) -> bool:
    return all(label.lstrip("-").isdigit() for label in labels)


def pair_labels(ours: Sequence[str], theirs: Sequence[str]) -> dict[int, int]:
    """The position of the port's label for each position of R's: the same text, or else the same meaning.

    Repeated labels pair in order. Different spellings pair only where that is unambiguous.
    """
    waiting: dict[str, list[int]] = {}
    for position in reversed(range(len(ours))):
        waiting.setdefault(ours[position], []).append(position)
    partners = {i: waiting[label].pop() for i, label in enumerate(theirs) if waiting.get(label)}
    our_rest = {i: canonical(ours[i]) for positions in waiting.values() for i in positions}
    their_rest = {i: canonical(label) for i, label in enumerate(theirs) if i not in partners}
    our_counts, their_counts = Counter(our_rest.values()), Counter(their_rest.values())
    positions = {meaning: i for i, meaning in our_rest.items()}
    for i, meaning in their_rest.items():
        if our_counts[meaning] == their_counts[meaning] == 1:
            partners[i] = positions[meaning]
    return partners


def unpaired(ours: Sequence[str], theirs: Sequence[str], partners: Mapping[int, int]) -> str:
    """A sentence on the labels that only one side has."""
    taken = set(partners.values())
    sides = {
        "only R has": [label for i, label in enumerate(theirs) if i not in partners],
        "only the port has": [label for i, label in enumerate(ours) if i not in taken],
    }
    return "; ".join(
        f"{side} {', '.join(map(quoted, labels[:5]))}" + (f" and {len(labels) - 5} more" * (len(labels) > 5))
        for side, labels in sides.items()
        if labels
    )


def _same_kind(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    our_numbers, their_numbers = _as_numbers(ours), _as_numbers(theirs)
    if our_numbers is None or their_numbers is None:
        return _as_objects(ours), _as_objects(theirs)
    common = np.result_type(our_numbers, their_numbers)
    return our_numbers.astype(common, copy=False), their_numbers.astype(common, copy=False)


def _as_numbers(values: np.ndarray) -> np.ndarray | None:
    if values.dtype.kind in "biufc":
        return values.astype(complex if values.dtype.kind == "c" else float, copy=False)
    if values.dtype.kind != "O":
        return None
    missing = pd.isna(values)
    if all(
        isinstance(value, int | float | np.integer | np.floating | np.bool_) for value in values[~missing]
    ):
        return np.where(missing, np.nan, values).astype(float)
    return None


def _as_objects(values: np.ndarray) -> np.ndarray:
    objects = pd.Series(values)
    if pd.api.types.infer_dtype(objects, skipna=True) in ("date", "datetime", "datetime64"):
        objects = pd.to_datetime(objects, utc=True)
    return objects.astype(object).to_numpy(copy=True, na_value=None)
