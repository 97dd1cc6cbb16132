"""Values on R's way that the port holds under other names, known by the numbers that they share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rparity.diagnosis.evidence import Side
from rparity.objects import Part, particular
from rparity.printed.flatten import size_of
from rparity.scripts.pairing.items import Item, are_among, has_fits

MOST_CELLS = 100_000
_SAME, _TINY = 1e-6, 1e-12
_NEARLY_ALL = 0.75
_FEWEST, _SMALL_SHARE = 3, 0.1


def _computed(item: Item) -> np.ndarray:
    """Its distinct numbers, without those that are still as they were read."""
    value = item.value
    if size_of(value) > MOST_CELLS or has_fits(value):
        return np.empty(0)
    if isinstance(value, pd.DataFrame) and item.as_read:
        item = Item("", lambda: value.drop(columns=list(item.as_read), errors="ignore"))
    return np.unique(item.numbers)


def twins(theirs: Sequence[Item], ours: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
    """The pairs that share most of their numbers, or some telling ones, the closest first."""
    sides = [{item: _computed(item) for item in side} for side in (theirs, ours) if theirs and ours]
    found = []
    for r, wanted in sides[0].items() if sides else ():
        for port, own in sides[1].items():
            fewest, most = sorted((wanted.size, own.size))
            if fewest > 1 and 3 * fewest >= most:
                shared = wanted[are_among(wanted, _SAME * np.abs(wanted), own)]
                # Of two values of one size, a matrix's diagonal is enough.
                few = r.numbers.size == port.numbers.size and np.count_nonzero(shared % 1) >= _FEWEST
                if (_SMALL_SHARE if few else 0.5) * fewest <= shared.size and particular(shared):
                    found.append((shared.size / most, r, port))
    return (pair[1:] for pair in sorted(found, key=lambda pair: -pair[0]))


def _in_order(value: Any) -> np.ndarray:
    side = Side.of(value)
    return side.flat if side else np.empty(0)


def _is_sorted(values: np.ndarray) -> bool:
    return len(set(np.sign(np.diff(values))) - {0}) < 2


def has_labels(value: Any) -> bool:
    is_indexed = isinstance(value, pd.Series) and value.index.dtype.kind not in "iu"
    return is_indexed or isinstance(value, pd.DataFrame | Mapping)


def _mislabels_a_row(parts: Sequence[Part], r: Item, port: Item) -> bool:
    """Whether two tables have as many rows, and nearly all of them under the same labels."""
    if not all(isinstance(item.value, pd.DataFrame | pd.Series) for item in (r, port)):
        return False
    paired = max((each.size for part in parts for each in part.comparisons if each.agrees), default=0)
    return _NEARLY_ALL * len(r.value) <= paired < len(r.value) == len(port.value)


def is_negligible(part: Part) -> bool:
    """Two ways of working lose other digits in what is tiny. Where none are lost, the labels differ."""
    theirs, ours = _in_order(part.r), _in_order(part.port)
    tiny = _TINY * np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
    if not theirs.size == ours.size > 0:
        return False
    is_close, is_same = (np.allclose(ours, theirs, _SAME, gap, equal_nan=True) for gap in (tiny, 0))
    return is_close and not (is_same and has_labels(part.r) and has_labels(part.port))


def _is_wrong(part: Part, r: Item, port: Item) -> bool:
    theirs, ours = _in_order(part.r), _in_order(part.port)
    if theirs.size != ours.size or not theirs.size:
        return True
    if np.allclose(np.sort(ours), np.sort(theirs), _SAME, 0, equal_nan=True):
        is_bare = isinstance(port.value, np.ndarray | list)
        are_labelled = has_labels(r.value) and has_labels(port.value)
        return are_labelled or (port.final and is_bare and not (_is_sorted(theirs) or _is_sorted(ours)))
    # A comparison with a missing value is missing in R, and false in pandas.
    both = np.isfinite(theirs) if np.isin(ours, (0, 1)).all() else np.isfinite(ours)
    return port.final or not np.allclose(np.abs(ours[both]), np.abs(theirs[both]), _SAME, 0)


def show_a_fault(parts: Sequence[Part], r: Item, port: Item) -> bool:
    """Whether two twins differ by more than another stage or layout of the same work would.

    What the port goes on to use, it may yet filter, sort, fill in or give another sign.
    """
    raw = {f"{r.name}.{column}" for column in r.as_read}
    return _mislabels_a_row(parts, r, port) or any(
        _is_wrong(part, r, port) and not is_negligible(part)
        for part in parts
        if part.name not in raw and not all(each.agrees or each.of_shape for each in part.comparisons)
    )
