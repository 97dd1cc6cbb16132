"""The port's numbers that echo R's printout of a test or model, and have other values.

A port labels such numbers as it likes, so its words alone cannot find them. A number is suspect if R's
printout does not explain it, and if it stands where a number of R's would that the port lacks.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from rparity.printed.exchanges import Described, exchanged
from rparity.printed.lines import Line, Number, Status
from rparity.printed.misplaced import misplaced
from rparity.printed.numbers import is_telling
from rparity.printed.opposites import opposed
from rparity.printed.passages import Passage, factor
from rparity.printed.printout import Index, Printout, are_equal, is_a_row, is_whole, slot_of

_ONLY_COUNTED = "R only numbers its groups, and the port has their proportions in another order."
_IN_ITS_PLACE = (
    "The port lacks R's {}, and has {} in a like place. If that is another quantity, print R's too."
)


@dataclass(frozen=True)
class Echo:
    """Two numbers differ where their words say that they are one. Else it is too coarse to tell."""

    r: Number
    port: Number
    passage: Passage
    status: Status = "coarse"
    why: str = ""

    @property
    def is_of_values(self) -> bool:
        """Whether the values are at fault, and not their words or order."""
        return not are_equal(self.r, self.port)


def _in_its_place(r: Number, port: Number, passage: Passage) -> Echo:
    return Echo(r, port, passage, why=_IN_ITS_PLACE.format(r.text, port.text))


def _are_apart(r: Number, port: Number) -> bool:
    """A median that is never reached is NA to R, and infinite to lifelines."""
    return not are_equal(r, port) and (math.isfinite(r.value) or math.isfinite(port.value))


def _table(port: Number) -> str | int:
    return port.line.statement or port.line.owner


def _column(port: Number) -> tuple[str | int, int | None]:
    return _table(port), port.line.numbers.index(port) if port in port.line.numbers else None


def _columns(r: Number, port: Number) -> tuple[object, int, int]:
    return _column(port), r.line.numbers.index(r), len(r.line.numbers)


class Echoes:
    def __init__(self, passages: Sequence[Passage], index: Index) -> None:
        self._passages, self._index = passages, index
        quotes = [(r, port, passage) for passage in passages for r, port in passage.quotes]
        # A count of one row is often that of another too.
        self._given = {
            r for r, _, at in quotes if r.line in at.ties or not (is_a_row(r.line) and is_whole(r))
        }
        spent = {port for _, port, _ in quotes}
        unspent = (number for passage in passages for number in passage.numbers if number not in spent)
        elsewhere = {r for port in unspent if is_telling(port) for r in index.equal_to(port)}
        self._lacking = index.source.keys() - self._given - elsewhere
        self._listed: dict[object, set[Line]] = defaultdict(set)
        self._same_columns = set()
        for passage in (passage for passage in passages if passage.ties):
            self._listed[_table(passage.numbers[0])] |= passage.ties.keys()
            rows = (
                (r, port) for port, r in passage.sure.items() if is_a_row(r.line) and r.line in passage.ties
            )
            self._same_columns |= {_columns(*pair) for pair in rows}

    def search(self) -> Iterator[Echo]:
        strays = []
        upright = {
            self._index.source[r]
            for passage in self._passages
            for port, r in passage.sure.items()
            if not (is_whole(r) or port.is_p or "df" in r.name or "group" in r.labels or "mean" in r.name[:1])
        }
        for passage in self._passages:
            for each in misplaced(passage, self._index):
                yield from [Echo(each.r, each.port, passage, each.status, each.why)] if each.port else ()
            for port in passage.strays if passage.about else ():
                if r := passage.misstated(port):
                    self._lacking.discard(r)
                    yield Echo(r, port, passage, "differ")
                elif lost := [r for r in passage.in_place_of_a_repeat(port) if r in self._lacking]:
                    yield _in_its_place(lost[0], port, passage)
                elif not passage.explains(port, upright):
                    strays.append((port, passage))
        yield from self._closest(strays)
        sure: dict[Printout, list[Echo]] = defaultdict(list)
        for passage in self._passages:
            for port, r in passage.sure.items():
                sure[self._index.source[r]] += [Echo(r, port, passage)] * (is_telling(r) and is_telling(port))
        for echoes in sure.values():
            yield from _exchanged(echoes)
            yield from self._repeated(echoes)

    def _repeated(self, quotes: Sequence[Echo]) -> Iterator[Echo]:
        """A loop of the port's that gives one model's number twice, and another's like one never."""
        seen: dict[object, Echo] = {}
        for quote in (quote for quote in quotes if quote.port.line.statement):
            if (first := seen.setdefault((quote.r, _column(quote.port)), quote)) is not quote:
                slot = slot_of(quote.r)
                twins = (
                    r
                    for r in self._index.source
                    if r in self._lacking and slot_of(r) == slot and r is not quote.r
                )
                yield from (_in_its_place(r, first.port, first.passage) for r in islice(twins, 1))

    def _misplaced(self, port: Number, passage: Passage) -> list[Number]:
        """R's numbers whose place it takes: its column's in other rows, or its own in another model."""
        if slots := set(map(slot_of, self._index.surely_equal_to(port))):
            return [
                r
                for each in passage.about
                for r in each.numbers
                if r not in self._given and slot_of(r) in slots
            ]
        lacking = (r for line in passage.ties for r in line.numbers if r not in self._given)
        return [r for r in lacking if _columns(r, port) in self._same_columns]

    def _closest(self, strays: Sequence[tuple[Number, Passage]]) -> Iterator[Echo]:
        suspects = []
        for port, passage in strays:
            alike = self._misplaced(port, passage)
            for printout in () if alike or self._index.surely_equal_to(port) else passage.about:
                alike += passage.likes(port, printout, self._lacking, self._listed[_table(port)])
            suspects += [_in_its_place(r, port, passage) for r in alike if _are_apart(r, port)]
        # A column of the port's own is like one of R's in a few rows by chance.
        sizes = Counter(_column(port) for port, _ in strays)
        rows = Counter(_columns(echo.r, echo.port) for echo in suspects)
        taken: set[Number] = set()
        for echo in sorted(suspects, key=lambda echo: factor(echo.r, echo.port)):
            is_chance = 2 * rows[_columns(echo.r, echo.port)] <= sizes[_column(echo.port)]
            if not (is_chance and is_a_row(echo.r.line)) and taken.isdisjoint((echo.r, echo.port)):
                taken |= {echo.r, echo.port}
                yield echo


def _exchanged(quotes: Sequence[Echo]) -> Iterator[Echo]:
    """R's numbers that the port has under wrong words, or in another order where R has no words."""
    for position, status, why in exchanged([Described(each.r.labels, each.port.labels) for each in quotes]):
        yield Echo(quotes[position].r, quotes[position].port, quotes[position].passage, status, why)
    yield from (Echo(q.r, q.port, q.passage, why=why) for q in quotes if (why := opposed(q.r, q.port)))
    counted = {q.r: q for q in quotes if q.r.name[:1] == ("proportion",) and q.r.name[-1].isdecimal()}
    for one, after in pairwise(counted.values()):
        if int(one.r.name[-1]) > int(after.r.name[-1]):
            yield Echo(one.r, one.port, one.passage, why=_ONLY_COUNTED)
