"""R's tests and models, and which of the port's lines speak of each."""

import bisect
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rparity.audit.findings import Place
from rparity.objects import Fit, main_parts
from rparity.objects.layouts import p_values_of
from rparity.objects.quotes import HAS_RIVALS, Quote, f_tests_of, quotes_of
from rparity.printed.echoes import Echo, Echoes
from rparity.printed.lines import Number
from rparity.printed.numbers import is_telling
from rparity.printed.passages import Passage
from rparity.printed.printout import RECOGNISED, Index, Printout
from rparity.printed.words import words_of
from rparity.scripts.pairing.deliveries import Delivery

_T = TypeVar("_T")
_MOST_TERMS = 200
# R's printout of an object, and that of a tightened rerun. Either may be empty.
Texts = tuple[str, str]


@dataclass(eq=False)
class Source:
    """A test or model among R's results. ``converged`` has each quote's value from a tightened rerun."""

    name: str
    place: Place | None
    fit: Fit
    quotes: list[Quote]
    converged: Mapping[tuple[str, str], float]
    printed: str
    printed_again: str

    @cached_property
    def printout(self) -> Printout:
        has_rivals = self.fit.conventions.get("statistic") in HAS_RIVALS
        rivals = [quote.value for quote in self.quotes if has_rivals and quote.key == "statistic"]
        return Printout(self.printed, self.printed_again, self.terms, rivals)

    @property
    def main(self) -> Any:
        return next(iter(main_parts(self.fit).values()), ())

    @cached_property
    def terms(self) -> set[str]:
        main = self.main
        return set(words_of(" ".join(map(str, main.index)))) if isinstance(main, pd.Series) else set()


def _quotes(value: Any, printed: str) -> list[Quote]:
    if (p_values := p_values_of(value)) is not None:
        return list(f_tests_of(value, p_values, printed))
    return quotes_of(value, printed) if isinstance(value, Fit) else []


def sources_in(name: str, value: Any, tight: Any, place: Place | None, texts: Texts) -> Iterator[Source]:
    p_values = p_values_of(value)
    if isinstance(value, Fit) or p_values is not None:
        fit = value if p_values is None else Fit({"p_values": p_values}, main=("p_values",))
        again = {(quote.key, quote.row): quote.value for quote in _quotes(tight, texts[0])}
        yield Source(name, place, fit, _quotes(value, texts[0]), again, *texts)
    elif isinstance(value, Mapping | list):
        labels = value.keys() if isinstance(value, Mapping) else range(len(value))
        is_alike = type(tight) is type(value) and len(tight) == len(value)
        for label in (
            label for label in labels if isinstance(value[label], Fit | Mapping | list | pd.DataFrame)
        ):
            part = f"{name}.{label if isinstance(value, Mapping) else label + 1}"
            yield from sources_in(part, value[label], tight[label] if is_alike else None, place, texts)


class Marks:
    """The numbers by which a line is known to speak of a source, and of which of its rows."""

    def __init__(self, sources: Iterable[Source]) -> None:
        marks = []
        for source in sources:
            main = np.ravel(source.main)
            values = main[:_MOST_TERMS].tolist() if main.dtype == float else []
            values += [quote.beside for quote in source.quotes if quote.beside is not None]
            values += [quote.value for quote in source.quotes if quote.key == "f_p_value"]
            marks += [(value, source) for value in set(values) if np.isfinite(value)]
        self._marks = sorted(marks, key=lambda mark: mark[0])

    def in_line(self, numbers: Iterable[Number]) -> dict[Source, set[float]]:
        found = defaultdict(set)
        for number in numbers:
            if is_telling(number) or (number.is_p and number.value > 0):
                reach = number.place / 2 + 10**-RECOGNISED.digits * abs(number.value)
                start, end = (
                    bisect.bisect(self._marks, number.value + side * reach, key=lambda mark: mark[0])
                    for side in (-1, 1)
                )
                for value, source in self._marks[start:end]:
                    found[source].add(value)
        return found


def around(marked: Sequence[Collection[_T]], ends: Container[int] = ()) -> list[list[_T]]:
    """What each line speaks of: what it quotes, or else what the nearest do, up to one of the ``ends``."""

    def last(lines: Iterable[tuple[int, Collection[_T]]]) -> list[list[_T]]:
        found: list[_T] = []
        return [found := list(own) if own or i in ends else found for i, own in lines]

    lines = list(enumerate(marked))
    both = zip(last(lines), last(lines[::-1])[::-1], strict=True)
    return [list(dict.fromkeys(before + after)) for before, after in both]


def echoes_of(
    sources: Iterable[Source],
    deliveries: Sequence[Delivery],
    marked: Sequence[Collection[Source]],
    named: Container[Number],
) -> Iterator[tuple[Source, Echo, Delivery]]:
    """``marked`` are the sources of each delivery. The ``named`` numbers have been paired by their names."""
    # The parts of a list share its printout.
    by_text = {source.printed: source for source in sources if source.printed}
    if not by_text:
        return
    index = Index(source.printout for source in by_text.values())
    own = [{by_text[each.printed].printout for each in marks if each.printed in by_text} for marks in marked]
    own = [
        marks | index.quoted_in(each.numbers, nearest)
        for marks, each, nearest in zip(own, deliveries, around(own), strict=True)
    ]
    passages = {}
    for each, about in zip(deliveries, around(own), strict=True):
        strays = [n for n in each.free if n not in named and (n.name or n.line.is_text)]
        passages[Passage(each.numbers, strays, about, index)] = each
    for echo in Echoes(list(passages), index).search():
        yield by_text[index.source[echo.r].text], echo, passages[echo.passage]
