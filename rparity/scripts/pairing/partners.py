"""Finding partners for R's results that no name pairs: by values that agree, and then as leftovers.

A port's wrong result is, by its nature, something that the port delivers and nothing of R's explains. So
wherever such a thing stands by, a partner that is merely plausible is not accepted.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rparity.objects import Fit, Part, pair_names, particular
from rparity.objects.names import are_opposed, heading
from rparity.scripts.pairing.items import PLAIN_PARTS, Item, likeness
from rparity.scripts.pairing.judge import Judge

_ALIKE = 0.5
_MOST_LEFTOVERS = 50


@dataclass(frozen=True)
class Paired:
    r: Item
    port: Item
    how: str
    parts: list[Part]


class Partners:
    """With ``in_order``, several leftovers of one kind pair in the order in which they came."""

    def __init__(
        self, judge: Judge, wanted: Sequence[Item], offered: Sequence[Item], *, in_order: bool = False
    ) -> None:
        self._judge, self._in_order = judge, in_order
        self.wanted, self.offered = list(wanted), list(offered)
        self.paired: dict[Item, Paired] = {}
        self.taken: set[Item] = set()

    @property
    def left(self) -> list[Item]:
        return [item for item in self.wanted if item not in self.paired]

    @property
    def unexplained(self) -> list[Item]:
        opened = {item.whole for item in self.taken}
        return [
            item
            for item in self.offered
            if item.final and item not in self.taken and item not in opened and item.whole in (None, *opened)
        ]

    def pair(self, r: Item, port: Item, how: str) -> None:
        self.paired[r] = Paired(r, port, how, self._judge.parts(r, port))
        self.taken.add(port)

    def by_name(self) -> None:
        wanted = [item for item in self.left if item.key]
        free = [item for item in self.offered if item.key and item not in self.taken]
        keys = [item.key for item in free]
        for i, j in pair_names(keys, [item.key for item in wanted]).items():
            r, port = wanted[i], free[j]
            is_sure = r.whole is port.whole is None or (keys.count(port.key) == 1 and r.kind == port.kind)
            if is_sure and self._judge.are_comparable(r, port):
                self.pair(r, port, "name")

    def by_value(self) -> None:
        found: list[Item] = []
        for r in self.left:
            free = [
                item
                for item in self.offered
                if item not in self.taken and item.may_hold(r) and not are_opposed(item.key, r.key)
            ]
            free.sort(key=lambda item: (not item.final, item.whole is not None, -likeness(r, item)))
            if port := next((item for item in free if self._judge.agrees(r, item)), None):
                self.pair(r, port, "values")
                found.append(r)
        self._undo_swaps(found)
        for r in found:
            if self.paired[r].how == "values" and not self._is_convincing(r, self.paired[r].port):
                self.taken.remove(self.paired.pop(r).port)

    def _undo_swaps(self, found: list[Item]) -> None:
        """Two values under each other's names agree with the wrong partners."""
        doubtful = [r for r in found if likeness(r, self.paired[r].port) < 1]
        for one in doubtful:
            for other in doubtful:
                ours, theirs = self.paired[one].port, self.paired[other].port
                gains = (
                    likeness(one, theirs) - likeness(one, ours),
                    likeness(other, ours) - likeness(other, theirs),
                )
                is_ruled_out = are_opposed(theirs.key, one.key) or are_opposed(ours.key, other.key)
                # If only one name points to the other value, an abbreviation is too little.
                is_ruled_out |= min(gains) == 0 and not (one.words & theirs.words or other.words & ours.words)
                if min(gains) >= 0 and max(gains) > 0 and one.kind == other.kind and not is_ruled_out:
                    self.pair(one, theirs, "similar name")
                    self.pair(other, ours, "similar name")

    def _is_convincing(self, r: Item, port: Item) -> bool:
        if not port.final and any(self._is_cut_from(item, port) for item in self.unexplained):
            return False
        rivals = [item for item in self.unexplained if item.kind == port.kind]
        if any(likeness(r, item) > max(likeness(r, port), _ALIKE - 0.01) for item in rivals):
            return False
        if particular(r.value):
            return port.final or not any(port.name in item.sources for item in rivals)
        return likeness(r, port) >= _ALIKE or (port.final and not rivals)

    def _is_cut_from(self, item: Item, source: Item) -> bool:
        """Whether it is the other value, less one element or row."""
        is_next = source.name in item.sources and item.kind[0] == source.kind[0]
        is_shorter = is_next and item.kind[1:] == tuple(size - 1 for size in source.kind[1:]) != ()
        return is_shorter and item.numbers.size > 1 and bool(np.isin(item.numbers, source.numbers).all())

    def as_leftovers(self) -> None:
        wanted, free = self.left[:_MOST_LEFTOVERS], [item for item in self.offered if item not in self.taken]
        final = set(self.unexplained)
        claims = [
            (claim, r, port)
            for r in wanted
            for port in free
            if (claim := self._claim(r, port, port in final)) and self._may_be_leftovers(r, port)
        ]
        for claim, r, port in sorted(claims, key=lambda found: -found[0]):
            rivals = [
                1
                for size, a, b in claims
                if size == claim and (a is r) != (b is port) and a not in self.paired and b not in self.taken
            ]
            if r not in self.paired and port not in self.taken and (self._in_order or not rivals):
                self.pair(r, port, "similar name" if likeness(r, port) >= _ALIKE else "leftover")
        kinds: dict[object, tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
        for side, items in enumerate((self.left, self.unexplained)):
            for item in items:
                kinds[item.kind][side].append(item)
        for theirs, ours in kinds.values():
            if len(theirs) == len(ours) and (len(ours) == 1 or self._in_order):
                for r, port in zip(theirs, ours, strict=True):
                    if self._may_be_leftovers(r, port):
                        self.pair(r, port, "leftover")

    def _may_be_leftovers(self, r: Item, port: Item) -> bool:
        """Names that say different things may show a difference, but never an agreement."""
        judge = self._judge
        return judge.are_comparable(r, port) and not (are_opposed(port.key, r.key) and judge.agrees(r, port))

    def _claim(self, r: Item, port: Item, is_unexplained: bool) -> float:
        """How strongly two values look like one thing, whatever their numbers. 0 is not enough."""
        named = likeness(r, port)
        if is_unexplained and isinstance(r.value, pd.DataFrame | dict | pd.Series | Fit) and not port.whole:
            shape = self._judge.overlap(r, port)
            return named + shape if shape >= _ALIKE else 0.0
        if is_unexplained and r.kind != port.kind and r.shares_elements(port):
            return named + _ALIKE
        is_like = r.kind == port.kind and (named >= _ALIKE if is_unexplained else named > _ALIKE)
        return named if is_like else 0.0

    def _in_taken_tables(self) -> None:
        """One table of the port's may hold several of R's results, such as estimates and their limits."""
        tables = [
            item for item in self.offered if item in self.taken and isinstance(item.value, pd.DataFrame)
        ]
        for r in (
            r for r in self.left if tables and isinstance(r.value, pd.DataFrame) and particular(r.value)
        ):
            has_others = (
                port for port in tables if port.value.shape[1] > r.value.shape[1] and port.may_hold(r)
            )
            if port := next((port for port in has_others if self._judge.agrees(r, port)), None):
                self.pair(r, port, "values")

    def _release_shared_tables(self) -> None:
        """A table that holds several of R's vectors is paired by its columns, so that their names count."""
        vectors = [
            r for r in self.left if isinstance(r.value, pd.Series | np.ndarray) and particular(r.value)
        ]
        for r, paired in list(self.paired.items()):
            is_column = isinstance(paired.port.value, pd.DataFrame) and isinstance(r.value, pd.Series)
            if is_column and paired.how == "values" and any(map(paired.port.may_hold, vectors)):
                self.taken.discard(self.paired.pop(r).port)

    def in_pieces(self) -> None:
        """An object on one side may be loose values on the other, such as a test's statistic and p-value."""
        if not self.left:
            return
        whole = [item for item in self.offered if item not in self.taken and item.whole is None]
        self.offered += [
            piece
            for item in whole
            if item.final or isinstance(item.value, pd.DataFrame | dict)
            for piece in item.pieces(needed=False)
        ]
        self.by_name()
        self.by_value()

    def split(self) -> None:
        split = {r: pieces for r in self.left if r.whole is None and (pieces := r.pieces(needed=True))}
        if not split:
            return
        self.wanted = [piece for r in self.wanted for piece in split.get(r, [r])]
        self.by_value()
        for pieces in split.values():
            self._keep_together(pieces)
        # A list none of whose parts was found is reported whole.
        for r, pieces in split.items():
            if whole := self._misnamed_whole(r, pieces):
                self.paired = {item: paired for item, paired in self.paired.items() if item.whole is not r}
                self.pair(r, whole, "values")
            if self.paired.keys().isdisjoint(pieces):
                first = self.wanted.index(pieces[0])
                self.wanted[first : first + len(pieces)] = [r]

    def _keep_together(self, pieces: Sequence[Item]) -> None:
        """Where most parts of a list are in one of the port's, its namesakes stand for the others too."""
        homes = Counter(self.paired[r].port.whole for r in pieces if r in self.paired)
        home = next((whole for whole, count in homes.items() if whole and 2 * count >= len(pieces)), None)
        strays = [r for r in pieces if r in self.paired and self.paired[r].port.whole is not home]
        free = [item for item in self.offered if home and item.whole is home and item not in self.taken]
        for i, j in pair_names([item.key for item in free], [r.key for r in strays], headings=True).items():
            self.taken.remove(self.paired[strays[i]].port)
            self.pair(strays[i], free[j], "name")

    def _misnamed_whole(self, r: Item, pieces: Sequence[Item]) -> Item | None:
        """The port's value that holds all the pieces, if one of them alone has another name there."""
        ours = [self.paired[piece].port for piece in pieces if piece in self.paired]
        if len(ours) < len(pieces) or len({port.whole for port in ours}) > 1 or isinstance(r.value, Fit):
            return None
        labels = [(piece.key, port.key) for piece, port in zip(pieces, ours, strict=True)]
        return ours[0].whole if self._judge.misnamed(r, labels) else None

    def _pair_other_parts(self, r: Item, done: set[str]) -> None:
        """The port holds a test or model as loose values, and may hold more of it than the main parts."""
        others = [
            piece for piece in r.pieces(needed=False) if piece.key in PLAIN_PARTS and piece.key not in done
        ]
        for piece in others:
            alike = (item for item in self.unexplained if heading(item.key) and item.kind == piece.kind)
            if port := next((item for item in alike if heading(item.key) == heading(piece.key)), None):
                self.wanted.append(piece)
                self.pair(piece, port, "name")

    def search(self) -> None:
        """Every way of pairing that needs no name, in the order of their strength."""
        self.by_value()
        self._in_taken_tables()
        self._release_shared_tables()
        self.in_pieces()
        self.split()
        self.as_leftovers()
        loose = [r.whole or r for r, paired in self.paired.items() if not isinstance(paired.port.value, Fit)]
        for r in dict.fromkeys(item for item in loose if isinstance(item.value, Fit)):
            self._pair_other_parts(r, set(r.value.main))
