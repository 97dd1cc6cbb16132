"""The lesser numbers of R's tests and models, wherever the port delivers them under their usual names.

A name such as t or AIC says which number it is, but not of which test or model. That is told by the numbers
around it: the object's p-value or one of its coefficients stands in the same line, or in the next.
"""

import bisect
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rparity.audit.findings import Place
from rparity.compare.tolerance import Tolerance
from rparity.objects import Fit, main_parts
from rparity.objects.fits import usual_for
from rparity.objects.quotes import ANY_GROUP, Quote, quotes_of
from rparity.printed.echoes import misstated
from rparity.printed.lines import ROW, Line, Number
from rparity.printed.matching import Match
from rparity.printed.numbers import Status, agreement, is_telling, stopping_slack
from rparity.printed.reading import Author, Piece, read_lines
from rparity.printed.words import words_of
from rparity.scripts.pairing.deliveries import Delivery
from rparity.scripts.pairing.items import Item
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.printouts import Printouts

_MOST_TERMS = 200
_RECOGNISED = Tolerance(4)
# Before a name, these make it another number's.
_QUALIFIERS = frozenset(
    words_of(
        "null pseudo adjusted adj mcfadden nagelkerke critical crit abs absolute log partial scaled relative "
        "standardized standardised weighted pooled delta se sd lower upper min max p z t f chisq robust boot "
        "bootstrap permutation total explained"
    )
)


@dataclass(eq=False)
class _Source:
    """A test or model among R's results. ``converged`` has each quote's value from a tightened rerun."""

    name: str
    place: Place | None
    fit: Fit
    quotes: list[Quote]
    converged: Mapping[tuple[str, str], float]
    printed: str

    @cached_property
    def numbers(self) -> list[Number]:
        """Those of R's printout, which may have more than the object's known parts."""
        library = Author("", ())
        lines = read_lines([Piece(self.printed, "summary()", 0)], library, library)
        return [number for line in lines for number in line.numbers]

    @property
    def main(self) -> Any:
        return next(iter(main_parts(self.fit).values()), ())

    @cached_property
    def terms(self) -> set[str]:
        main = self.main
        return set(words_of(" ".join(map(str, main.index)))) if isinstance(main, pd.Series) else set()


def _sources(name: str, value: Any, tight: Any, place: Place | None, printed: str) -> Iterator[_Source]:
    if isinstance(value, Fit):
        quotes = quotes_of(value, printed)
        again = {(q.key, q.row): q.value for q in quotes_of(tight, printed)} if isinstance(tight, Fit) else {}
        yield _Source(name, place, value, quotes, again, printed)
    elif isinstance(value, Mapping | list):
        labels = value.keys() if isinstance(value, Mapping) else range(len(value))
        is_alike = type(tight) is type(value) and len(tight) == len(value)
        for label in (label for label in labels if isinstance(value[label], Fit | Mapping | list)):
            part = f"{name}.{label if isinstance(value, Mapping) else label + 1}"
            yield from _sources(part, value[label], tight[label] if is_alike else None, place, printed)


class _Marks:
    """The numbers by which a line is known to speak of a source, and of which of its rows."""

    def __init__(self, sources: Iterable[_Source]) -> None:
        marks = []
        for source in sources:
            main = np.ravel(source.main)
            values = main[:_MOST_TERMS].tolist() if main.dtype == float else []
            values += [quote.beside for quote in source.quotes if quote.beside is not None]
            marks += [(value, source) for value in set(values) if np.isfinite(value)]
        self._marks = sorted(marks, key=lambda mark: mark[0])

    def in_line(self, numbers: Iterable[Number]) -> dict[_Source, set[float]]:
        found = defaultdict(set)
        for number in numbers:
            if is_telling(number) or (number.name[-1:] == ("p",) and number.value > 0):
                reach = number.place / 2 + 10**-_RECOGNISED.digits * abs(number.value)
                start, end = (
                    bisect.bisect(self._marks, number.value + side * reach, key=lambda mark: mark[0])
                    for side in (-1, 1)
                )
                for value, source in self._marks[start:end]:
                    found[source].add(value)
        return found


def _ends_in(name: tuple[str, ...], phrases: Sequence[str]) -> bool:
    return any(
        name[-len(words) :] == words and _QUALIFIERS.isdisjoint(name[: -len(words)][-2:])
        for words in filter(None, map(words_of, phrases))
    )


def _is_called(quote: Quote, number: Number) -> bool:
    if not quote.group:
        bare = tuple(word for word in number.name if word not in ("95", "ci"))
        return _ends_in(bare, quote.names + quote.vague)
    kind, group = set(words_of((quote.names + quote.vague)[0])), set(words_of(quote.group))
    name = set(number.name)
    if quote.group == ANY_GROUP:
        return kind <= name and len(name) <= 2 and name.isdisjoint({*_QUALIFIERS, "difference"} - {"f"})
    labels = {word for word, weight in number.labels.items() if weight >= ROW} | name
    return bool(group) and group | kind <= labels and name <= {*kind, *group, "group", "intercept"}


def _is_turned(contrast: str, line: Line) -> bool:
    """Whether the line names the two sides of "a-b" in the other order."""
    words, sides = words_of(line.text), [words_of(side) for side in contrast.split("-")]
    own = [
        [word for word in side if word not in other] for side, other in zip(sides, sides[::-1], strict=True)
    ]
    return all(side and side[0] in words for side in own) and words.index(own[0][0]) > words.index(own[-1][0])


class _Quoted:
    """The quotes in one stream of deliveries."""

    def __init__(self, printouts: Printouts, marks: _Marks) -> None:
        self._printouts, self._marks = printouts, marks
        self._found: dict[tuple[_Source, Quote], list[Match]] = defaultdict(list)
        self._places: dict[Match, Place | None] = {}

    def _tolerance_of(self, source: _Source, quote: Quote) -> Tolerance:
        own = self._printouts.tolerance_of(f"{source.name}.{quote.key}")
        # A row's other numbers follow from its standard error, and are known no better.
        role = "std_errors" if quote.beside is not None and source.fit.iterative else quote.key
        return own if own.given else usual_for(role, source.fit)[0]

    def _match(self, source: _Source, quote: Quote, port: Number) -> Match:
        value = quote.turned if quote.turned is not None and _is_turned(quote.row, port.line) else quote.value
        label = f"{quote.key} {quote.row}".strip()
        r = Number(value, f"{value:.7g}", Line(f"{label} {value:.7g}", 0), 0)
        r.slack = stopping_slack(quote.value, source.converged.get((quote.key, quote.row), quote.value))
        tolerance = self._tolerance_of(source, quote)
        if quote.key == "p_values" and value > 0:
            # A far tail moves by its statistic's relative error times that statistic's square.
            r.slack = max(r.slack, -2 * value * math.log(value) * 10**-tolerance.digits)
        status: Status = agreement(r, port, tolerance)
        if status == "differ" and not _ends_in(port.name, quote.names):
            rivals = (replace(r, value=value) for value in quote.rivals)
            status = "missing" if any(agreement(x, port, tolerance) != "differ" for x in rivals) else status
        return Match(r, status, replace(port, owner=0))

    def _take(
        self, port: Number, at: Delivery, near: Mapping[_Source, set[float]], *, if_equal: bool = True
    ) -> bool:
        """Pair the port's number with a quote that has its name.

        One that differs only counts where the port has not given R's value under that name too.
        """
        for source, marks in near.items():
            called = [
                q for q in source.quotes if (q.beside is None or q.beside in marks) and _is_called(q, port)
            ]
            # A term may itself be called t. And the name of one group rules out the numbers of the others.
            if called and set(port.name) <= source.terms and self._marks.in_line([port]):
                return True
            for quote in [quote for quote in called if quote.names and quote.group] or called:
                match = self._match(source, quote, port)
                if match.status == "differ" and (if_equal or self._found[source, quote]):
                    continue
                self._found[source, quote] += [match] * (match.status != "missing")
                self._places[match] = at.place
                return True
        return False

    def search(self, deliveries: Sequence[Delivery], sources: Sequence[_Source]) -> None:
        marked = [self._marks.in_line(each.numbers) for each in deliveries]
        before, after = _near(marked, deliveries), _near(marked[::-1], deliveries[::-1])[::-1]
        everywhere = {source: set[float]() for source in sources}
        waiting = []
        for each, own, earlier, later in zip(deliveries, marked, before, after, strict=True):
            # A p-value that stands for nothing of R's is that of a test which only the port makes.
            is_apart = any(number.name[-1:] == ("p",) for number in each.free)
            around = own or {source: everywhere[source] for source in earlier + later}
            near = around if own or not is_apart else {}
            for number in each.numbers if around and (each.free or each.taken) else ():
                if number.name and not self._take(number, each, near) and number in each.free:
                    waiting.append((number, each, near, around, bool(own)))
        for number, each, near, around, is_own in waiting:
            # The port may gather the AICs of several models at its end.
            is_explained = not is_own and self._take(number, each, everywhere)
            if not (is_explained or self._take(number, each, near, if_equal=False)):
                self._hold_to_printouts(number, each, around)

    def _hold_to_printouts(self, port: Number, at: Delivery, sources: Collection[_Source]) -> None:
        printed = [number for source in sources for number in source.numbers]
        for source in sources:
            r = misstated(port, at.numbers, printed, source.terms, _RECOGNISED)
            if r and r in source.numbers and not any(_is_called(quote, port) for quote in source.quotes):
                match = Match(r, "differ", replace(port, owner=0))
                self._found[source, Quote(" ".join(r.name), r.value, ())].append(match)
                self._places[match] = at.place
                return

    def record(self, verdicts: Mapping[str, str]) -> None:
        """``verdicts`` are those of the parts that have been compared in another way."""
        parts: dict[tuple[_Source, str], list[Match]] = defaultdict(list)
        for (source, quote), matches in self._found.items():
            parts[source, quote.key] += [match for match in matches if match.status != "coarse"]
        for (source, key), matches in parts.items():
            name, wrong = f"{source.name}.{key}", [match for match in matches if match.status == "differ"]
            if matches and (name not in verdicts or (wrong and verdicts[name] == "agree")):
                place = self._places[(wrong or matches)[0]]
                self._printouts.record(name, source.place, matches, [], {0: place}.get, "its name")


def _near(
    marked: Sequence[Mapping[_Source, set[float]]], deliveries: Sequence[Delivery]
) -> list[list[_Source]]:
    """For each line, the sources of the last line up to it that stands for a result of R's."""
    last: list[_Source] = []
    return [
        last := list(own) if own or each.taken else last for own, each in zip(marked, deliveries, strict=True)
    ]


def judge_quotes(
    judge: Judge,
    printouts: Printouts,
    results: Iterable[tuple[Item, str]],
    streams: Iterable[Iterable[Delivery]],
) -> None:
    """``results`` are R's, each with its printout. Each of the ``streams`` is in the port's order."""
    sources = [
        source
        for item, printed in results
        if isinstance(item.value, Fit | Mapping | list) and not judge.settings.rule("ignore", item.name)
        for source in _sources(
            item.name, item.value, item.converged and item.converged(), item.place, printed
        )
        if source.quotes or source.printed
    ]
    if not sources:
        return
    marks = _Marks(sources)
    for stream in streams:
        quoted = _Quoted(printouts, marks)
        quoted.search(list(stream), sources)
        quoted.record({finding.name: finding.verdict for finding in judge.findings})
