"""The lesser numbers of R's tests and models, where the port delivers them loose under their usual names.

A name such as t or AIC says which number it is, but not of which test or model. That is told by its
neighbours: the partner of R's object stands in the same line, in the same statement, or next to it.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import pandas as pd

from rparity.audit.findings import Place
from rparity.objects import Fit
from rparity.objects.quotes import Quote, quotes_of
from rparity.printed.flatten import lines_of, size_of
from rparity.printed.lines import ROW, Line, Number
from rparity.printed.matching import Match
from rparity.printed.numbers import Status, agreement
from rparity.printed.reading import Author
from rparity.printed.words import words_of
from rparity.scripts.pairing.items import Item
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.printouts import Printouts

_MOST_IN_AN_OBJECT = 200
_STOPPING_ERROR = 1e-3
# Before a name, these make it another number's.
_QUALIFIERS = frozenset(
    words_of(
        "null pseudo adjusted mcfadden nagelkerke critical crit abs absolute log partial scaled relative "
        "standardized standardised weighted pooled delta se sd lower upper min max p z t f chisq"
    )
)


@dataclass(eq=False)
class Delivery:
    """A line of the port's, with R's results that it stands for and the numbers that stand for none."""

    line: Line
    results: set[Item | None] = field(default_factory=set)
    free: Collection[Number] = ()


def deliveries_of(port: Item, owner: int, author: Author, results: set[Item | None]) -> list[Delivery]:
    """The lines of an object that the port built of single numbers. Any other only marks its place."""
    value = port.value
    is_own = not isinstance(value, Fit) and (not isinstance(value, pd.DataFrame) or len(value) == 1)
    if isinstance(value, Mapping):
        value = {name: part for name, part in value.items() if pd.api.types.is_scalar(part)}
    path = port.key if pd.api.types.is_scalar(value) else ""
    is_own = is_own and size_of(value) <= _MOST_IN_AN_OBJECT
    lines = list(lines_of(value, owner, frozenset(), author, path)) if is_own else []
    return [Delivery(line, results, line.numbers) for line in lines or [Line("", owner)]]


def compared_roles(judge: Judge, r: Item, port: Item) -> set[str]:
    parts = judge.parts(r, port)
    return {part.name.removeprefix(f"{r.name}.") for part in parts if part.status in ("compared", "ignored")}


def _ends_in(name: tuple[str, ...], phrases: Sequence[str]) -> bool:
    for words in filter(None, map(words_of, phrases)):
        before = name[: -len(words)]
        if name[-len(words) :] == words and _QUALIFIERS.isdisjoint(before[-2:]):
            return True
    return False


def _is_called(quote: Quote, number: Number) -> bool:
    if not quote.group:
        return _ends_in(number.name, quote.names + quote.vague)
    kind, group = set(words_of(quote.names[0])), set(words_of(quote.group))
    labels = {word for word, weight in number.labels.items() if weight >= ROW} | set(number.name)
    return bool(group) and group <= labels and kind <= set(number.name) <= {*kind, *group, "group"}


class _Quoted:
    def __init__(self, printouts: Printouts, fits: Mapping[Item, tuple[str, Collection[str]]]) -> None:
        self._printouts = printouts
        self.open: dict[Item, list[tuple[Quote, Number]]] = {}
        self.found: list[tuple[Item, Quote, Match]] = []
        for item, (printed, done) in fits.items():
            tight = item.converged() if item.converged else None
            again = {q.key: q.value for q in quotes_of(tight, printed)} if isinstance(tight, Fit) else {}
            self.open[item] = []
            for quote in quotes_of(item.value, printed):
                text = f"{quote.value:.7g}"
                number = Number(quote.value, text, Line(f"{quote.key} {text}", 0), 0)
                moved = abs(again.get(quote.key, quote.value) - quote.value)
                number.slack = 2 * moved * (moved <= _STOPPING_ERROR * abs(quote.value))
                if quote.role not in done:
                    self.open[item].append((quote, number))

    def _status(self, item: Item, quote: Quote, r: Number, port: Number) -> Status:
        tolerance = self._printouts.tolerance_of(f"{item.name}.{quote.key}")
        status = agreement(r, port, tolerance)
        if status == "differ" and quote.vague and not _ends_in(port.name, quote.names):
            rivals = (replace(r, value=value) for value in quote.rivals)
            if any(agreement(rival, port, tolerance) != "differ" for rival in rivals):
                return "missing"
        return status

    def take(self, port: Number, items: Collection[Item | None], *, if_equal: bool = True) -> bool:
        """Pair the port's number with an open one of the ``items`` that has its name."""
        for item in (item for item in self.open if item in items):
            for quote, r in (each for each in self.open[item] if _is_called(each[0], port)):
                if (status := self._status(item, quote, r, port)) == "differ" and if_equal:
                    continue
                if status != "missing":
                    self.open[item].remove((quote, r))
                    self.found.append((item, quote, Match(r, status, port)))
                return True
        return False


def _carried_on(results: Sequence[set[Item | None]]) -> list[set[Item | None]]:
    last: set[Item | None] = set()
    return [last := found or last for found in results]


def _neighbours(deliveries: Sequence[Delivery]) -> Iterator[tuple[Delivery, set[Item | None]]]:
    """Each line, with the results that it may belong to."""
    statements = [list(own) for _, own in groupby(deliveries, lambda each: each.line.owner)]
    results = [set().union(*(each.results for each in own)) for own in statements]
    before, after = _carried_on(results), _carried_on(results[::-1])[::-1]
    for own, found, earlier, later in zip(statements, results, before, after, strict=True):
        # A p-value that stands for nothing of R's is that of a test which only the port makes.
        is_apart = any(number.name[-1:] == ("p",) for each in own for number in each.free)
        around = found or (set() if is_apart else earlier | later)
        yield from ((each, each.results or around) for each in own)


def judge_quotes(
    printouts: Printouts,
    fits: Mapping[Item, tuple[str, Collection[str]]],
    deliveries: Sequence[Delivery],
    place_of: Callable[[int], Place | None],
) -> None:
    """``fits`` have R's printout and the parts already compared. ``deliveries`` are in the port's order."""
    quoted = _Quoted(printouts, fits)
    if not any(quoted.open.values()):
        return
    waiting = []
    for delivery, near in _neighbours(deliveries):
        for number in filter(lambda number: number.name, delivery.line.numbers):
            is_explained = quoted.take(number, near)
            waiting += [(number, near, delivery)] * (not is_explained and number in delivery.free)
    for number, near, delivery in waiting:
        # The port may gather the AICs of several models at its end.
        if delivery.results or not quoted.take(number, fits):
            quoted.take(number, near, if_equal=False)
    for item, quote, match in quoted.found:
        if match.status != "coarse":
            printouts.record(f"{item.name}.{quote.key}", item.place, [match], [], place_of, "its name")
