"""What every kind of value shares in a match: tolerances, and the pairing of named parts."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.elements import Comparison
from rparity.compare.labels import LISTED, quoted, unused
from rparity.compare.tolerance import Tolerance
from rparity.compare.vectors import Vector, alike
from rparity.objects.names import are_opposed, closeness, heading, pair_by_stems, pair_names
from rparity.objects.part import Pairing, Part, Rules, all_agree

Usual = tuple[Tolerance, str]
SIX_DIGITS: Usual = (Tolerance(), "")

_FEWEST_DIGITS = 2.0
# Among the few parts of one table or list, less is needed to rule out chance than among all variables.
_UNLIKELY_HERE = 6.0
_MISTAKABLE = 3.0  # the factor within which a reader takes one column for another
_MOST_TRIALS = 2500
_FORMATTED = re.compile(r"\s*([<>]?)\s*(-?\d+(?:\.(\d+))?(?:e([-+]?\d+))?)\s*")


@dataclass(frozen=True)
class Judge:
    """``kept`` holds the digits of each part that survive when R's solvers run to convergence."""

    rules: Rules
    dispatch: Callable[["Judge", str, Any, Any, Usual], list[Part]]
    kept: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def match(self, name: str, port: Any, r: Any, usual: Usual = SIX_DIGITS) -> list[Part]:
        if reason := self.rules.ignored(name):
            return [Part(name, "ignored", port=port, r=r, reason=reason)]
        return self.dispatch(self, name, port, r, usual)

    def tolerance(self, name: str, usual: Usual = SIX_DIGITS) -> Usual:
        tolerance, reason = usual
        if given := self.rules.tolerance(name):
            own, reason = given
            tolerance = replace(own, floor=own.floor or tolerance.floor, atol=own.atol or tolerance.atol)
            if usual[0].digits < Tolerance.digits and usual[0].digits < own.digits <= Tolerance.digits:
                tolerance, reason = replace(tolerance, digits=usual[0].digits), usual[1]
        # One digit is left for the port's own stopping rule.
        kept, move = self.kept.get(name, (np.inf, 0.0))
        if kept - 1 < tolerance.digits:
            digits = min(tolerance.digits, max(_FEWEST_DIGITS, np.floor(10 * kept) / 10 - 1))
            reason = f"Run to convergence, R keeps only {kept:.1f} of these digits."
            tolerance = replace(tolerance, digits=digits)
        if kept < _FEWEST_DIGITS + 1:
            tolerance = replace(tolerance, atol=max(tolerance.atol, 2 * move))
        return tolerance, reason

    def compared(
        self, name: str, port: Any, r: Any, usual: Usual, by: Callable[[Tolerance], Iterable[Comparison]]
    ) -> Part:
        tolerance, reason = self.tolerance(name, usual)
        return Part(name, "compared", tuple(by(tolerance)), port, r, tolerance, reason)

    def without_partner(self, name: str, r: Any, *, needed: bool = True, wrong: bool = False) -> Part:
        if reason := self.rules.ignored(name):
            return Part(name, "ignored", r=r, reason=reason)
        return Part(name, "unpartnered" if needed else "optional", r=r, reason="only R has it", wrong=wrong)

    def renamed(self, name: str, theirs: Sequence[str], ours: Sequence[str]) -> list[Part]:
        """The parts for R's labels that the port lacks, where it has as many of its own."""
        reason = f"the port has no such label, but has {', '.join(map(quoted, ours[:LISTED]))}"
        parts = (self.without_partner(f"{name}.{label}", label) for label in theirs)
        return [
            part if part.status == "ignored" else replace(part, reason=reason, renamed=labels)
            for part, labels in zip(parts, zip(theirs, ours, strict=True), strict=True)
        ]

    def by_name(self, ours: Sequence[str], theirs: Sequence[str]) -> dict[int, tuple[int, Pairing]]:
        renaming = self.rules.renaming(theirs, ours)
        # A name that the settings give to another part is no longer its owner's.
        renamed = [renaming.get(name, "\0" if name in renaming.values() else name) for name in ours]
        partners = pair_names(renamed, theirs, headings=True)
        if rest := [i for i in range(len(theirs)) if i not in partners]:
            spare = [j for j in unused(range(len(ours)), partners.values()) if renamed[j] != "\0"]
            stems = pair_by_stems([renamed[j] for j in spare], [theirs[i] for i in rest])
            partners |= {rest[i]: spare[j] for i, j in stems.items()}
        return {i: (j, "settings" if ours[j] in renaming else "name") for i, j in partners.items()}


@dataclass(frozen=True)
class Candidate:
    """A part that its name did not pair, with its kind and the bits that it would take to guess it."""

    label: str
    kind: Any
    bits: float = 0.0


def pair_the_rest(
    ours: Mapping[int, Candidate], theirs: Mapping[int, Candidate], trial: Callable[[int, int], list[Part]]
) -> dict[int, list[Part]]:
    """The parts for R's candidates that pair by their values, or as the only ones left of their kind."""
    found: dict[int, list[Part]] = {}
    free, places = dict(ours), dict[int, int]()

    def take(i: int, j: int, parts: list[Part], pairing: Pairing) -> None:
        labels = theirs[i].label, free[j].label
        found[i] = [
            replace(paired(part, pairing, labels[1]), renamed=part.renamed or labels) for part in parts
        ]
        del free[j]
        places[i] = j

    if len(ours) * len(theirs) > _MOST_TRIALS:
        return found
    # Of R's parts, a name that is closest to some can only be paired with those.
    closest = {j: _closest(our.label, theirs) for j, our in ours.items()}
    for i, their in theirs.items():
        for j, our in free.items() if their.bits >= _UNLIKELY_HERE else ():
            if (
                i in closest[j]
                and not are_opposed(our.label, their.label)
                and all_agree(parts := trial(i, j))
            ):
                take(i, j, parts, "values")
                break
    for i, their in theirs.items():
        if i in found:
            continue
        # Several of the port's headings can have the meaning of R's, as lifelines' two lower limits do.
        meant = [
            j
            for j, our in free.items()
            if heading(their.label) and heading(our.label) == heading(their.label)
        ]
        same = [j for j, our in free.items() if our.kind == their.kind]
        near = [j for j in same if len(theirs) > 1 and closest[j] == {i}]
        alone = sum(k not in found and other.kind == their.kind for k, other in theirs.items()) == 1
        for j in meant[:1] or near * (len(near) == 1) or same * (alone and len(same) == 1):
            parts = trial(i, j)
            is_misnamed = are_opposed(free[j].label, their.label) or (i not in closest[j] and not meant)
            if not (is_misnamed and all_agree(parts)):
                take(i, j, parts, "leftover")
    untied = [i for i, j in places.items() if not closeness(ours[j].label, theirs[i].label) and ours[j].label]
    for a, b in combinations(sorted(untied), 2):
        if places[a] > places[b] and theirs[a].kind == theirs[b].kind and _are_mistakable(found[a], found[b]):
            names = " and ".join(quoted(ours[places[i]].label) for i in (b, a))
            reason = f"the port has like values under {names}, but not in R's order"
            found[a] = [replace(part, status="incomparable", reason=reason) for part in found[a]]
    return found


def _are_mistakable(*columns: Sequence[Part]) -> bool:
    """Whether both agree, and hold numbers of about one size."""
    values = [np.asarray(parts[0].r) for parts in columns if len(parts) == 1 and all_agree(parts)]
    # A column of ranks is plain to see.
    values = [x for x in values if not np.array_equal(x, np.arange(1, x.size + 1))]
    sizes = [
        np.abs(x[np.isfinite(x)]).mean() for x in values if x.dtype.kind in "iuf" and np.isfinite(x).any()
    ]
    return (
        len(sizes) == 2 and max(sizes) < _MISTAKABLE * min(sizes) and not np.array_equal(values[0], values[1])
    )


def _closest(label: str, theirs: Mapping[int, Candidate]) -> set[int]:
    shared = {i: closeness(label, their.label) for i, their in theirs.items()}
    most = max(shared.values(), default=0)
    return {i for i, count in shared.items() if count == most}


def paired(part: Part, pairing: Pairing, label: str) -> Part:
    if pairing == "name":
        return part
    notes = (f'{part.name} is paired with the port\'s "{label}".',) if label else ()
    return replace(
        part, pairing="leftover" if part.pairing == "leftover" else pairing, notes=part.notes + notes
    )


def unlike(name: str, ours: Vector, theirs: Vector, port: Any, r: Any) -> Part | None:
    """The part for two vectors of unlike kinds, or None if they can be compared."""
    if "objects" in (ours.kind, theirs.kind) or ours.missing.all() or theirs.missing.all():
        return None
    if (orders := _orders(ours, theirs)) and orders[0] != orders[1]:
        reason = "R orders the levels {1}, and the port {0}".format(*(" < ".join(x[:6]) for x in orders))
        return Part(name, "incomparable", port=port, r=r, reason=reason, wrong=True)
    if alike(ours, theirs):
        return None
    reason = f"{'a factor' if theirs.spelled else theirs.kind} in R and {ours.kind} in the port"
    wrong = False
    if {ours.kind, theirs.kind} == {"text", "numbers"} and len(ours) == len(theirs):
        texts, numbers = (ours, theirs) if ours.kind == "text" else (theirs, ours)
        for i in np.flatnonzero(~texts.missing)[:1000]:
            if wrong := _reads_otherwise(texts.item(i), numbers.item(i)):
                reason += f": R has {theirs.item(i)!r} and the port {ours.item(i)!r}"
                break
    return Part(name, "incomparable", port=port, r=r, reason=reason, wrong=wrong)


def _orders(ours: Vector, theirs: Vector) -> list[list[str]]:
    """The levels that two ordered factors share, in the order of each."""
    if not all(isinstance(side.values, pd.Categorical) and side.values.ordered for side in (ours, theirs)):
        return []
    shared = set(ours.values.categories) & set(theirs.values.categories)
    return [[level for level in side.values.categories if level in shared] for side in (ours, theirs)]


def _reads_otherwise(text: str, number: Any) -> bool:
    """Whether the text is a number, but cannot be this one as printed."""
    if not (found := _FORMATTED.fullmatch(text)):
        return False
    if number is None or re.match(r"0\d", found[2]):
        return True
    shown = float(found[2])
    if found[1]:
        return number >= shown if found[1] == "<" else number <= shown
    return abs(number - shown) > 0.5000001 * 10.0 ** (int(found[4] or 0) - len(found[3] or ""))


def tidied(vector: Vector) -> Vector:
    """Text without what the two languages write differently by themselves.

    R reads an empty cell as "" where pandas has a missing value. In a cell such as "12.0 (3.5%)", R's
    ``paste`` drops zeros after the point and its ``format`` adds spaces.
    """
    if vector.kind != "text":
        return vector
    if isinstance(vector.values, pd.Categorical):
        blank = "" in vector.values.categories
        return replace(vector, values=vector.values.remove_categories([""])) if blank else vector
    texts = pd.Series(vector.values, dtype=vector.values.dtype, copy=False)
    if (empty := texts.eq("").to_numpy(bool, na_value=False)).any():
        texts = texts.mask(empty)
    if any(isinstance(text, str) and _CELL.fullmatch(text) for text in texts[:50]):
        texts = texts.astype(object).map(_tidied_cell, na_action="ignore").astype(object)
    return replace(vector, values=texts.to_numpy() if texts.dtype == object else texts.array)


_CELL = re.compile(r"[\s\d.,;()\[\]%±–-]*\d\s*[(\[%±,][\s\d.,;()\[\]%±–-]*")  # noqa: RUF001


def _tidied_cell(text: str) -> str:
    if len(text) > 80 or not _CELL.fullmatch(text):
        return text
    text = re.sub(r"(\.\d*?)0+(?!\d)", lambda zeros: zeros[1].rstrip("."), text)
    return re.sub(r"(?<![\d.])\s+|\s+(?![\d.])", "", text)
