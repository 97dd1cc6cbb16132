"""Pairing the rows of two tables by the columns that identify them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rparity.compare.codes import numbered, overlap, shared_codes
from rparity.compare.vectors import Vector

_SAMPLE = 1000
_IDENTIFIER = re.compile(
    r"(?i:id$|^id(?![a-z])|(?<![a-z])(?:key|code|no|nr|subject|patient|account|year|month|week|day|visit)$)"
)
_GRID = re.compile(r"(?i:dose|time|timeline|threshold|cutoff|quantile|probs?|tau|lambda|alpha|level|rate)")
_MEASURE = re.compile(r"(?i:n|nobs|count|freq|total|sum|value|size|len|df|rank|n[._].*|.*[._](?:n|count))")
_TERMS = re.compile(r"(?i:terms?|variables?|vars?|param(?:eter)?s?|covariates?|predictors?|features?|effect)")
_SPELLED_AS_TERM = re.compile(r"^\(Intercept\)$|\[T\.|^C\(")


@dataclass(frozen=True)
class Pair:
    """A column of R's table and the port's. ``names`` marks R's row names, which always identify rows."""

    label: str
    port: Vector
    r: Vector
    names: bool = False
    indexed: bool = False

    @cached_property
    def terms(self) -> bool:
        """Whether the values are names of variables, and so follow each language's conventions."""
        if self.names or _TERMS.fullmatch(self.label):
            return True
        first = [text for side in (self.port, self.r) if side.kind == "text" for text in side.values[:30]]
        return any(isinstance(text, str) and _SPELLED_AS_TERM.search(text) for text in first)

    @cached_property
    def codes(self) -> tuple[np.ndarray, np.ndarray]:
        return shared_codes(self.port, self.r, terms=self.terms)

    @property
    def is_label(self) -> bool:
        """Whether it shows by its type, name or place that it identifies rows and measures nothing."""
        named = self.names or self.indexed or _IDENTIFIER.search(self.label) is not None
        return named or self.r.kind in ("text", "times")


@dataclass(frozen=True)
class Rows:
    """The positions of the rows that pair, in R's order, and of those that do not.

    ``port`` and ``r`` are None where they would count every row from 0. An empty ``key`` is by position.
    """

    port: np.ndarray | None = None
    r: np.ndarray | None = None
    only_port: Sequence[int] | np.ndarray = ()
    only_r: Sequence[int] | np.ndarray = ()
    key: tuple[Pair, ...] = ()

    @property
    def complete(self) -> bool:
        return not (len(self.only_port) or len(self.only_r))

    @property
    def reordered(self) -> bool:
        return self.port is not None and bool(np.any(self.port[1:] < self.port[:-1]))


def rows_by_key(pairs: Sequence[Pair]) -> Rows | None:
    """None if the columns do not identify the rows."""
    candidates = sorted((pair for pair in pairs if _can_identify(pair, len(pairs))), key=_preference)
    rows = _by_candidates(candidates)
    if rows is None or rows.complete or len(pairs[0].port) != len(pairs[0].r):
        return rows
    # A column of whole numbers may be a result after all, and is then judged as one.
    doubtful = [pair for pair in rows.key if not pair.is_label]
    if not doubtful:
        return rows
    again = _by_candidates([pair for pair in candidates if not any(pair is other for other in doubtful)])
    return again if again is None or again.complete else rows


def _can_identify(pair: Pair, columns: int) -> bool:
    r = pair.r
    if pair.names or pair.indexed or r.kind in ("text", "times"):
        return True
    if r.kind == "objects" or columns == 1 or _MEASURE.fullmatch(pair.label):
        return r.kind == "numbers" and pair.is_label and r.is_whole
    if r.is_whole or r.kind == "durations" or _GRID.fullmatch(pair.label):
        return True
    first = r.values[:_SAMPLE]
    return 2 * len(pd.unique(first)) <= len(first)


def _preference(pair: Pair) -> tuple[bool, bool, bool]:
    """Keys stand on the left, but in a long table one column of IDs saves the work of combining several."""
    first = pair.r.values[:_SAMPLE]
    serial = pair.is_label and len(first) == _SAMPLE and len(pd.unique(first)) == _SAMPLE
    return not (pair.names or pair.indexed), not serial, not pair.is_label and not pair.r.is_whole


def _by_candidates(candidates: Sequence[Pair]) -> Rows | None:
    if not candidates:
        return None
    ours, theirs = len(candidates[0].port), len(candidates[0].r)
    key: list[Pair] = []
    codes, groups = np.zeros(ours + theirs, dtype=np.int64), 0
    for pair in candidates:
        if groups == theirs and not pair.names:
            break
        if not pair.names and overlap(*pair.codes) < 0.5 and (ours == theirs or not pair.is_label):
            continue
        own = np.concatenate(pair.codes)
        combined = numbered(codes * (own.max(initial=0) + 1) + own) if key else own
        distinct = np.count_nonzero(np.bincount(combined[ours:]))
        if distinct > groups or pair.names:
            key.append(pair)
            codes, groups = combined, int(distinct)
    # Repeated labels pair in order, where the rows have names or some must be missing.
    identifies = groups == theirs or any(pair.names or (pair.is_label and ours != theirs) for pair in key)
    return rows_by_codes(codes[:ours], codes[ours:], tuple(key)) if key and identifies else None


def rows_by_codes(ours: np.ndarray, theirs: np.ndarray, key: tuple[Pair, ...] = ()) -> Rows:
    if np.array_equal(ours, theirs):
        return Rows(key=key)
    if max(np.bincount(side).max(initial=0) for side in (ours, theirs)) > 1:
        turns = np.concatenate([pd.Series(side).groupby(side).cumcount() for side in (ours, theirs)])
        codes = pd.factorize(np.concatenate([ours, theirs]) * (turns.max() + 1) + turns)[0]
        ours, theirs = codes[: len(ours)], codes[len(ours) :]
    places = np.full(max(ours.max(initial=0), theirs.max(initial=0)) + 1, -1)
    places[ours] = np.arange(len(ours))
    partners = places[theirs]
    found = partners >= 0
    taken = np.zeros(len(ours), dtype=bool)
    taken[partners[found]] = True
    in_r = None if found.all() else np.flatnonzero(found)
    return Rows(partners[found], in_r, np.flatnonzero(~taken), np.flatnonzero(~found), key)
