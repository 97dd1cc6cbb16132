"""Numbers of R's that a long listing of the port's may hold by chance, as a column of ages holds any 56."""

import bisect
import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise

from rparity.printed.lines import Line, Match, Number
from rparity.printed.pool import score

# With this many other values within so many steps of the last digit, one number in seven would be met.
_CROWD, _STEPS = 3, 10
_MOST_OF_A_VALUE, _MOST_RIVALS = 3, 100
_BY_CHANCE = "The port has {} only in a listing of other values, which may hold it by chance."
Pair = tuple[Number, Number]


def _listing(number: Number) -> object:
    return number.line.statement or number.owner


def _step(r: Number, port: Number) -> float:
    last = 10.0 ** min(0, int(Decimal(f"{r.value:.12g}").as_tuple().exponent))
    return max(r.place, port.place, last)


def crowded(equal: Sequence[Pair], numbers: Iterable[Number]) -> set[Pair]:
    """The pairs where the port lists values around R's that are none of R's, and are labelled as well."""
    matched = {port for _, port in equal}
    others: dict[object, dict[float, list[Number]]] = defaultdict(lambda: defaultdict(list))
    for number in numbers:
        if number not in matched and not number.fixed and math.isfinite(number.value):
            others[_listing(number)][number.value].append(number)
    values = {listing: sorted(own) for listing, own in others.items() if len(own) >= _CROWD}
    bars: dict[tuple[Number, object], float] = {}

    def bar(r: Number, port: Number) -> float:
        """The score that a crowd reaches."""
        own, reach = values[_listing(port)], _STEPS * _step(r, port)
        start, end = (bisect.bisect(own, port.value + side * reach) for side in (-1, 1))
        rivals = (others[_listing(port)][value] for value in own[start : min(end, start + _MOST_RIVALS)])
        scores = sorted(max(score(r, each) for each in same[:_MOST_OF_A_VALUE]) for same in rivals)
        return scores[-_CROWD] if len(scores) >= _CROWD else -1

    found = set()
    for r, port in equal:
        if _listing(port) in values and math.isfinite(r.value) and not r.optional:
            if (key := (r, _listing(port))) not in bars:
                bars[key] = bar(r, port)
            if score(r, port) <= bars[key]:
                found.add((r, port))
    return found


def by_chance(
    partners: Mapping[Number, Number], crowds: Container[Pair], port: Sequence[Line]
) -> Iterator[Match]:
    """The crowded pairs, unless a neighbour of R's number has its partner in the same line or the next."""
    places = {line: place for place, line in enumerate(port)}
    backed = set()
    for a, b in pairwise(partners):
        x, y = partners[a], partners[b]
        distance = abs(places[x.line] - places[y.line])
        if x is not y and _listing(x) == _listing(y) and distance <= (_listing(a) == _listing(b)):
            backed |= {a, b}
    for r, partner in partners.items():
        if (r, partner) in crowds and r not in backed:
            yield Match(r, "coarse", partner, _BY_CHANCE.format(partner.text))
