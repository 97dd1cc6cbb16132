"""Vectors and columns that two scripts hold under unlike names, known by their elements one by one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.elements import errors_of
from rparity.compare.tolerance import Tolerance
from rparity.compare.vectors import Vector, as_text
from rparity.scripts.pairing.items import Item

_SHORTEST, _SAMPLE, _MOST_COLUMNS = 3, 500, 100
_SHORTEST_IN_STEP = 4
_SAME = 1e-6
# How far beyond chance the elements agree, as Cohen's kappa has it, and how closely they rise together.
_MOSTLY, _IN_STEP = 0.6, 0.95


def vectors_in(items: Iterable[Item]) -> Iterator[Item]:
    """Those that are vectors, and the columns of the others. A column that is as read is ``as_read``."""
    for item in items:
        value = item.value
        if isinstance(value, pd.DataFrame) and len(value) >= _SHORTEST and value.columns.is_unique:
            for label, column in islice(value.items(), _MOST_COLUMNS):
                name, raw = f"{item.name}.{label}", item.as_read & {label}
                load = partial(column.copy, deep=False)
                yield Item(
                    name, load, str(label), place=item.place, final=item.final, as_read=raw, whole=item
                )
        elif isinstance(value, list | tuple) and len(value) >= _SHORTEST and all(map(np.isscalar, value)):
            yield item
        elif isinstance(value, np.ndarray | pd.Series | pd.api.extensions.ExtensionArray):
            yield from [item] * (value.ndim == 1 and len(value) >= _SHORTEST)


def _vector(value: Any, most: int | None = None) -> Vector:
    first = value.iloc[:most] if isinstance(value, pd.Series) else value[:most]
    return Vector.of(np.array(first, dtype=object) if isinstance(first, list | tuple) else first)


def _codes(item: Item) -> np.ndarray:
    """Its first elements as numbers that are equal where they are."""
    vector = _vector(item.value, _SAMPLE)
    if vector.kind == "numbers" and vector.values.dtype.kind != "c":
        return vector.values.astype(float)
    texts = np.asarray(as_text(vector).values, dtype=str)
    return np.where(vector.missing, np.nan, pd.util.hash_array(texts.astype(object)).astype(float))


def _kappa(r: np.ndarray, port: np.ndarray) -> np.ndarray:
    """Of one vector with each row of the port's."""
    same = np.isclose(port, r, _SAME, 0, equal_nan=True).mean(axis=1)
    chance = np.sum((np.unique(r, return_counts=True)[1] / r.size) ** 2)
    return np.where(same == 1, 1.0, (same - chance) / (1 - chance) if chance < 1 else 0.0)


def _are_in_step(r: np.ndarray, port: np.ndarray) -> bool:
    if r.size < _SHORTEST_IN_STEP or not (
        np.isfinite([r, port]).all() and (r % 1).any() and np.ptp(r) > 0 < np.ptp(port)
    ):
        return False
    return bool(np.corrcoef(r, port)[0, 1] > _IN_STEP)


def _is_a_ranking(r: Item) -> bool:
    """Whether it holds names, which R has sorted by something other than themselves."""
    names = [name.lower() for name in _vector(r.value, _SAMPLE).values if isinstance(name, str)]
    return len(set(names)) == len(r.value) and names != sorted(names)


def alike(theirs: Iterable[Item], ours: Iterable[Item]) -> list[tuple[Item, Item]]:
    """The pairs that are mostly the same, the closest first, and then the port's results in step with R's."""
    by_length: dict[int, list[Item]] = defaultdict(list)
    for item in ours:
        by_length[len(item.value)].append(item)
    codes = {length: np.array(list(map(_codes, items))) for length, items in by_length.items()}
    found = []
    for r in (r for r in theirs if len(r.value) in codes):
        wanted, own = _codes(r), codes[len(r.value)]
        for port, row, kappa in zip(by_length[len(r.value)], own, _kappa(wanted, own), strict=True):
            is_reranked = r.is_sorted and _is_a_ranking(r) and {*wanted} == {*row}
            if (
                kappa >= _MOSTLY
                or is_reranked
                or (port.final and not port.whole and _are_in_step(wanted, row))
            ):
                found.append((float(kappa), r, port))
    return [pair[1:] for pair in sorted(found, key=lambda pair: -pair[0])]


def are_equal(r: Item, port: Item) -> bool:
    return bool(errors_of(_vector(port.value), _vector(r.value), Tolerance())[1].all())
