"""A result's values for a reader: the first few on each side, and a checksum of them all."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.align import Mismatch, align, as_pandas
from rparity.compare.vectors import Vector
from rparity.compare.walk import fields_of

FIRST_VALUES = 4
_LONGEST_TEXT = 60
_DEEPEST = 20


@dataclass(frozen=True)
class Element:
    """One element as both sides have it. Where they cannot be lined up it has no label."""

    label: str
    r: str
    port: str


def side_by_side(port: Any, r: Any) -> list[Element]:
    """The first elements in R's order, each beside its partner."""
    if port is not None and r is not None and fields_of(port) is None and fields_of(r) is None:
        try:
            aligned = align(port, r)
        except Mismatch:
            pass
        else:
            return [
                Element(
                    aligned.place(i)[1:-1].replace('"', "")
                    if any(a is not None for a in aligned.axes)
                    else "",
                    _shown(aligned.theirs.item(i)),
                    _shown(aligned.ours.item(i)),
                )
                for i in range(min(len(aligned.theirs), FIRST_VALUES))
            ]
    return [Element("", *pair) for pair in zip_longest(first_values(r), first_values(port), fillvalue="")]


def first_values(value: Any) -> list[str]:
    items = (vector.item(i) for vector in _vectors(value) for i in range(len(vector)))
    return list(map(_shown, islice(items, FIRST_VALUES)))


def checksum_of(value: Any) -> str:
    """It covers labels and whole numbers exactly, and seven digits of the rest, which any CPU gives alike."""
    checksum = hashlib.sha256()
    for vector in _vectors(value, labels=True):
        values = vector.values
        if vector.kind == "numbers" and values.dtype.kind == "f":
            values = _rounded(values)
        elif vector.kind in ("text", "objects"):
            values = np.array([str(x) if _is_plain(x) else "" for x in values], dtype=object)
        checksum.update(pd.util.hash_array(np.asarray(values)).tobytes())
    return checksum.hexdigest()[:16]


def _rounded(values: np.ndarray) -> np.ndarray:
    """Fractions to 24 bits, with one zero and one NaN."""
    with np.errstate(all="ignore"):
        fractions, powers = np.frexp(values)
        rounded = np.ldexp(fractions.astype(np.float32).astype(float), powers)
        return np.where(np.isnan(values), np.nan, np.where(values == np.rint(values), values, rounded) + 0.0)


def _is_plain(value: Any) -> bool:
    return pd.api.types.is_scalar(value)


def _vectors(value: Any, *, labels: bool = False, depth: int = 0) -> Iterator[Vector]:
    """Every run of elements in a value of any structure."""
    value = as_pandas(value)
    if value is None or depth > _DEEPEST:
        return
    if labels and isinstance(value, pd.DataFrame | pd.Series):
        for axis in value.axes:
            yield from (Vector.of(axis.get_level_values(level)) for level in range(axis.nlevels))
    if isinstance(value, pd.DataFrame):
        yield from (Vector.of(column) for _, column in value.items())
    elif isinstance(value, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        yield Vector.of(value)
    elif isinstance(value, np.ndarray):
        yield Vector.of(np.asarray(value).ravel())
    elif _is_plain(value):
        yield Vector.of(np.array([value], dtype=object))
    elif isinstance(value, list | tuple) and all(map(_is_plain, value)):
        yield Vector.of(np.array(value, dtype=object))
    else:
        parts = fields_of(value) or (dict(enumerate(value)) if isinstance(value, list | tuple) else {})
        for part in parts.values():
            yield from _vectors(part, labels=labels, depth=depth + 1)


def _shown(value: Any) -> str:
    if value is None:
        return "NA"
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 2**53 else f"{value:.7g}"
    text = " ".join(str(value).split())
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
