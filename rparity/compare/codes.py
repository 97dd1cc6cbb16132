"""One numbering for the values of two vectors, under which equal values have equal numbers."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from rparity.compare.labels import pair_labels
from rparity.compare.vectors import Vector, alike, as_text

_END = r"\s*([-+]?(?:[\d.]+(?:e[-+]?\d+)?|[Ii]nf))\s*"
_INTERVAL = re.compile(rf"([(\[]){_END},{_END}([)\]])")
_TRUTH = {"True": "TRUE", "true": "TRUE", "False": "FALSE", "false": "FALSE"}
_FIRST = 100
_MOST_RESPELLED = 5000
_MOST_INTERVALS = 200


def shared_codes(port: Vector, r: Vector, *, terms: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The port's numbers and R's, from 0, which stands for a missing value.

    As labels, the text "4" and the number 4 are equal, but "04" is neither. ``terms`` also pairs the
    conventions for naming a model's terms.
    """
    port, r = replace(port, spelled=True), replace(r, spelled=True)
    port, r = alike(port, r) or (as_text(port), as_text(r))
    if r.kind in ("text", "objects"):
        return _text_codes(as_text(port), as_text(r), terms)
    codes = numbered(_steady(np.concatenate([port.values, r.values])))
    return codes[: len(port)], codes[len(port) :]


def numbered(values: np.ndarray) -> np.ndarray:
    """Equal numbers from 1 for equal values, and 0 for missing ones. Close integers need no hashing."""
    if (
        values.dtype.kind == "i"
        and len(values)
        and int(values.max()) - int(low := values.min()) < 4 * len(values)
    ):
        return values - (low - 1)
    return pd.factorize(values)[0] + 1


def are_identical(port: Vector, r: Vector) -> bool:
    """A quick test that spares long columns of equal text their numbering."""
    ours, theirs = port.values, r.values
    if not (port.kind == r.kind == "text" and len(ours) == len(theirs) and type(ours) is type(theirs)):
        return False
    return all(
        _as_series(ours[rows]).equals(_as_series(theirs[rows])) for rows in (slice(_FIRST), slice(None))
    )


def _as_series(values: np.ndarray) -> pd.Series:
    return pd.Series(values, dtype=values.dtype, copy=False)


@np.errstate(invalid="ignore")
def _steady(values: np.ndarray) -> np.ndarray:
    """Without the last bits of each fraction, which differ between two ways of computing it."""
    if values.dtype != float or np.array_equal(values, np.rint(values), equal_nan=True):
        return values
    mantissas, exponents = np.frexp(values)
    return np.where(values == np.rint(values), values, np.ldexp(np.rint(mantissas * 2**38), exponents - 38))


def _text_codes(port: Vector, r: Vector, terms: bool) -> tuple[np.ndarray, np.ndarray]:
    # A factor's few levels are numbered in place of its many values.
    listed = [_listed(side.values) for side in (port, r)]
    if listed[0].dtype != listed[1].dtype:
        listed = [series.astype(object) for series in listed]
    codes, labels = pd.concat(listed, ignore_index=True).factorize()
    ours, theirs = (
        np.append(part, 0)[side.values.codes] if isinstance(side.values, pd.Categorical) else part
        for side, part in zip((port, r), np.split(codes + 1, [len(listed[0])]), strict=True)
    )
    in_port, in_r = (np.bincount(side, minlength=len(labels) + 1)[1:] > 0 for side in (ours, theirs))
    our_rest, their_rest = np.flatnonzero(in_port & ~in_r), np.flatnonzero(in_r & ~in_port)
    if not (our_rest.size and their_rest.size) or our_rest.size > _MOST_RESPELLED:
        return ours, theirs
    recoded = np.arange(len(labels) + 1)
    for i, j in _respelled(list(labels[our_rest]), list(labels[their_rest]), terms).items():
        recoded[our_rest[j] + 1] = their_rest[i] + 1
    return recoded[ours], theirs


def _listed(values: np.ndarray) -> pd.Series:
    if isinstance(values, pd.Categorical):
        return pd.Series(values.categories)
    return _as_series(values)


def _respelled(ours: list[str], theirs: list[str], terms: bool) -> dict[int, int]:
    """The port's label for each of R's that the two languages write in their own ways."""
    partners = pair_labels(ours, theirs) if terms else {}
    truths = {_TRUTH[label]: j for j, label in enumerate(ours) if label in _TRUTH}
    partners |= {i: truths[label] for i, label in enumerate(theirs) if label in truths}
    our_bins, their_bins = (
        {i: found for i, label in enumerate(side[:_MOST_INTERVALS]) if (found := _INTERVAL.fullmatch(label))}
        for side in (ours, theirs)
    )
    for i, their_bin in their_bins.items():
        same = [j for j, our_bin in our_bins.items() if _is_same_bin(our_bin, their_bin)]
        if len(same) == 1 and i not in partners and same[0] not in partners.values():
            partners[i] = same[0]
    return partners


def _is_same_bin(ours: re.Match[str], theirs: re.Match[str]) -> bool:
    """R's ``cut`` shows three digits. pandas' takes in the lowest value by moving the first edge."""
    try:
        low, high = float(ours[2]), float(ours[3])
        if ours[4] != theirs[4] or not _is_shown_as(high, theirs[3]):
            return False
        if (ours[1], theirs[1], theirs[4]) == ("(", "[", "]"):
            return _is_shown_as(round(low + 0.001, 9), theirs[2])
        return ours[1] == theirs[1] and _is_shown_as(low, theirs[2])
    except ValueError:
        return False


def _is_shown_as(edge: float, shown: str) -> bool:
    digits = len(re.sub(r"\D", "", shown.partition("e")[0]).lstrip("0"))
    return float(f"{edge:.{max(3, digits)}g}") == float(shown)


def overlap(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The share of the distinct codes, on the side that has fewer, that the other side has too."""
    size = max(ours.max(initial=0), theirs.max(initial=0)) + 1
    in_port, in_r = (np.bincount(side, minlength=size) > 0 for side in (ours, theirs))
    return int(np.sum(in_port & in_r)) / max(1, min(int(in_port.sum()), int(in_r.sum())))
