"""What is paired: variables, files and displayed objects, and the parts that they may split into."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rparity.audit.findings import Place
from rparity.objects import Fit, Opaque, kind_of, main_parts, parts
from rparity.printed.precision import Declared
from rparity.printed.words import abbreviates, words_of

_MOST_PIECES = 100
# The parts of a test or model that need no partner, but mean the same wherever they have their name.
PLAIN_PARTS = ("conf_int", "std_errors", "r_squared", "adj_r_squared")
_BY_A_LETTER = ("female", "male")
_PROBE_GAP = 2e-3


@dataclass(eq=False)
class Item:
    """One side's value. ``name`` is for reports, ``key`` is paired by name, and ``title`` describes it.

    A ``final`` item is one that its script delivers. ``sources`` are the names that it was computed from.
    ``rounding`` is given for what is displayed, and so may be rounded. ``converged`` gives R's value from a
    tightened rerun. A file ``needs_labels``, since nothing else tells its reader which row is which.
    """

    name: str
    load: Callable[[], Any]
    key: str = ""
    title: str = ""
    place: Place | None = None
    final: bool = True
    sources: frozenset[str] = frozenset()
    as_read: frozenset[str] = frozenset()
    sorted_by: tuple[str, ...] | None = None
    rounding: Declared | None = None
    converged: Callable[[], Any] | None = None
    needs_labels: bool = False
    is_sorted: bool = False  # ``sorted_by`` is only given where the order must be kept
    whole: "Item | None" = field(default=None, repr=False)

    @cached_property
    def value(self) -> Any:
        return self.load()

    @cached_property
    def kind(self) -> Any:
        return kind_of(self.value)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_of(self.title or self.key))

    @cached_property
    def numbers(self) -> np.ndarray:
        found = np.concatenate([np.empty(0), *_numbers(self.value, parts)])
        return np.sort(found[np.isfinite(found)])

    @cached_property
    def probes(self) -> np.ndarray:
        """A few of the numbers that any partner which agrees must have too."""
        value = self.value
        if isinstance(value, pd.DataFrame) and self.as_read:
            value = value.drop(columns=list(self.as_read), errors="ignore")
        found = np.concatenate([np.empty(0), *_numbers(value, main_parts)])
        found = found[np.isfinite(found)]
        fractions = found[found % 1 != 0]
        chosen = fractions if fractions.size else found * np.ones(int(found.size < 3))[:, None]
        return chosen.ravel()[:: 1 + chosen.size // 5]

    def may_hold(self, wanted: "Item") -> bool:
        """A quick test that spares most comparisons. Rounded and iterative values get a wide berth."""
        probes, own = wanted.probes, self.numbers
        if not probes.size or wanted.rounding:
            return True
        return bool(np.mean(are_among(probes, np.abs(probes) * _PROBE_GAP, own)) >= 0.5)

    def holds_the_same(self, other: "Item") -> bool:
        """Whether both have the same numbers, in any order."""
        own = self.numbers
        return own.size == other.numbers.size > 0 and np.allclose(other.numbers, own, rtol=1e-6, atol=0)

    def shares_elements(self, other: "Item") -> bool:
        """Whether both are vectors without labels, and the other has most of this one's elements."""
        sides = [_elements(item.value) for item in (self, other)]
        return len(sides[0]) > 1 and 2 * len(sides[0] & sides[1]) > len(sides[0])

    def pieces(self, *, needed: bool) -> list["Item"]:
        """Its parts as items of their own: only the ``needed`` ones, or all."""
        found = _split(self.value, needed)
        converged = self.converged
        return [
            Item(
                f"{self.name}.{key}",
                lambda part=part: part,  # type: ignore[misc]
                str(key),
                f"{self.title or self.key} {key}",
                self.place,
                self.final,
                self.sources,
                sorted_by=self.sorted_by,
                rounding=self.rounding,
                converged=converged and (lambda key=key: _split(converged(), needed).get(key)),  # type: ignore[misc]
                whole=self,
            )
            for key, part in found.items()
            if len(found) <= _MOST_PIECES and key not in self.as_read
        ]


def are_among(values: Any, reach: Any, ordered: np.ndarray) -> Any:
    """Whether each of the values has one of the ``ordered`` ones within reach."""
    return ordered.searchsorted(values - reach) < ordered.searchsorted(values + reach, "right")


def has_fits(value: Any) -> bool:
    if isinstance(value, Mapping | list):
        return any(map(has_fits, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, Fit)


def _elements(value: Any) -> set[str]:
    is_vector = (
        isinstance(value, list | np.ndarray | pd.api.extensions.ExtensionArray)
        and getattr(value, "ndim", 1) == 1
    )
    first = value[:_MOST_PIECES] if is_vector else ()
    return {f"{x:.6g}" if isinstance(x, int | float | np.number) else str(x) for x in first if np.isscalar(x)}


def _split(value: Any, needed: bool) -> Mapping[Any, Any]:
    if isinstance(value, Fit):
        return main_parts(value) if needed else parts(value)
    if isinstance(value, pd.DataFrame) and value.columns.is_unique:
        if len(value) == 1:
            return dict(value.iloc[0].items())
        return {} if needed else dict(value.items())
    if isinstance(value, pd.Series) and value.index.is_unique and value.index.dtype.kind not in "iu":
        return dict(value.items())
    if (
        len(_elements(value)) == 2 == len(value)
        and all(isinstance(x, float) for x in value)
        and value[0] < value[1]
    ):
        # The two ends of an interval are often two variables.
        return {"lower": value[0], "upper": value[1]}
    return value if isinstance(value, Mapping) else {}


def _numbers(value: Any, parts_of: Callable[[Any], Mapping[str, Any]]) -> Iterator[np.ndarray]:
    if isinstance(value, Fit | Mapping | list) and not isinstance(value, Opaque):
        inner = parts_of(value) if isinstance(value, Fit) else value
        for part in inner.values() if isinstance(inner, Mapping) else inner:
            yield from _numbers(part, parts_of)
    elif isinstance(value, pd.DataFrame):
        for _, column in value.items():
            yield from _numbers(column, parts_of)
    elif isinstance(value, pd.Series | pd.api.extensions.ExtensionArray):
        if value.dtype.kind in "biuf":
            yield value.to_numpy(float, na_value=np.nan)
        elif value.dtype == object:
            yield np.array([cell for cell in value if isinstance(cell, int | float | np.number)], float)
    elif isinstance(value, int | float | np.generic | np.ndarray) and np.asarray(value).dtype.kind in "biuf":
        yield np.ravel(value).astype(float)


def likeness(one: Item, other: Item) -> float:
    """The share of their words that two names have in common, abbreviated or not."""
    names = sorted((words_of(item.key) for item in (one, other)), key=len)
    if len(names[1]) > 2 and names[0] == ("".join(word[0] for word in names[1]),):
        return 1.0
    shared = len(one.words & other.words)
    rest = other.words - one.words
    for word in one.words - other.words:
        pairs = (sorted((word, theirs), key=len) for theirs in rest)
        shared += any(
            (len(short) > 1 or long in _BY_A_LETTER) and abbreviates(short, long) for short, long in pairs
        )
    return shared / max(len(one.words), len(other.words), 1)
