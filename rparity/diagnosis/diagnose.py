"""From compared quantities to the pairs that the tests read, and to their causes."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.labels import pair_labels, quoted
from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare
from rparity.diagnosis.cause import Cause
from rparity.diagnosis.evidence import MOST_PARAMETERS, Context, Evidence, Pair, Side
from rparity.diagnosis.ranking import best_causes

# A quantity's name, the port's value, R's value and the tolerance.
Compared = tuple[str, Any, Any, Tolerance]
# Some tests look at every two pairs, and more than these would show no other cause.
_MOST_PAIRS = 200


def diagnose(quantities: Iterable[Compared], context: Context | None = None) -> list[Cause]:
    """At most three causes, best first, or none if the difference is unexplained.

    Give the quantities that agree too: other coefficients with the same fitted values have another cause
    than other coefficients alone. Names only label the result; no cause is read from them.
    """
    quantities = list(quantities)
    guesses: list[Cause] = []
    # A matrix may differ as a whole, or hold one thing in each column.
    for by_column in (False, True):
        pairs = [
            pair
            for name, port, r, tolerance in quantities
            for pair in islice(_pairs(name, name, port, r, tolerance, by_column=by_column), _MOST_PAIRS)
        ]
        pairs = [
            pair
            for agrees in (False, True)
            for pair in [p for p in pairs if p.agrees == agrees][:_MOST_PAIRS]
        ]
        causes = best_causes(Evidence(pairs, context or Context()))
        if not all(cause.guess for cause in causes):
            return causes
        # Single columns invite chance patterns, except that of estimates beside their errors.
        guesses = guesses or [cause for cause in causes if not by_column or cause.tag == "covariance-type"]
        if all(pair.r.values.ndim != 2 for pair in pairs):
            break
    return guesses


def _pairs(
    quantity: str, name: str, port: Any, r: Any, tolerance: Tolerance, *, by_column: bool
) -> Iterator[Pair]:
    ours, theirs = Side.of(port), Side.of(r)
    if ours and theirs and not (by_column and _has_columns(ours, theirs)):
        if ours.size and theirs.size:
            agrees = all(comparison.agrees for comparison in compare(port, r, tolerance))
            yield Pair(quantity, name, theirs, ours, agrees)
        return
    our_parts, their_parts = _parts(port), _parts(r)
    our_keys, their_keys = list(our_parts), list(their_parts)
    partners = pair_labels(list(map(str, our_keys)), list(map(str, their_keys)))
    if not partners and len(our_keys) == len(their_keys):
        partners = dict(enumerate(range(len(our_keys))))
    for i, j in sorted(partners.items()):
        part = f"{name}[{quoted(their_keys[i])}]"
        yield from _pairs(
            quantity, part, our_parts[our_keys[j]], their_parts[their_keys[i]], tolerance, by_column=by_column
        )


def _has_columns(ours: Side, theirs: Side) -> bool:
    shapes = ours.values.shape, theirs.values.shape
    alike = len(shapes[0]) == len(shapes[1]) == 2 and shapes[0][1] == shapes[1][1] <= MOST_PARAMETERS
    return alike and not theirs.is_symmetric


def _parts(value: Any) -> dict[Any, Any]:
    """The columns or elements of a value."""
    if isinstance(value, Mapping | pd.DataFrame):
        return dict(value.items())
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return dict(enumerate(value.T))
    return dict(enumerate(value)) if isinstance(value, list | tuple) else {}
