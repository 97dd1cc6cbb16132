"""The lesser numbers of R's tests and models, wherever the port delivers them under their usual names.

A name such as t or AIC says which number it is, but not of which test or model. That is told by the numbers
around it: the object's p-value or one of its coefficients stands in the same line, or in the next.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from rparity.audit.findings import Place
from rparity.compare.tolerance import Tolerance
from rparity.objects import Fit
from rparity.objects.fits import usual_for
from rparity.objects.quotes import ANY_GROUP, Quote
from rparity.printed.lines import ROW, Line, Match, Number, Status
from rparity.printed.numbers import agreement, is_telling, stopping_slack
from rparity.printed.printout import Index, are_equal
from rparity.printed.words import words_of
from rparity.scripts.pairing.deliveries import Delivery
from rparity.scripts.pairing.intervals import judge_intervals
from rparity.scripts.pairing.items import Item
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.printouts import Printouts
from rparity.scripts.pairing.sources import Marks, Source, Texts, around, echoes_of, sources_in

_MISNAMED = "The port has R's value, but its words suggest {}, which is another of R's numbers."
_SUBTRACTS = re.compile(r"\w (?:minus|less) \w|\w ?[-\u2212\u2013] ?[^\W\d]")
# Before a name, these make it another number's.
_QUALIFIERS = frozenset(
    words_of(
        "null pseudo adjusted adj mcfadden nagelkerke critical crit abs absolute log partial scaled relative "
        "standardized standardised weighted pooled delta se sd lower upper min max p z t f chisq robust boot "
        "bootstrap permutation total explained"
    )
)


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


def _names_both(contrast: str, line: Line) -> bool:
    """Whether the line says which side is taken from which, as "a vs b" does not."""
    return set(words_of(contrast)) <= line.words and bool(_SUBTRACTS.search(line.text))


class _Quoted:
    """The quotes in one stream of deliveries."""

    def __init__(self, printouts: Printouts, marks: Marks) -> None:
        self._printouts, self._marks = printouts, marks
        self._found: dict[tuple[Source, Quote], list[Match]] = defaultdict(list)
        self._places: dict[Match, Place | None] = {}
        self._named: set[Number] = set()
        self._wrong: set[Number] = set()

    def _tolerance_of(self, source: Source, quote: Quote) -> Tolerance:
        own = self._printouts.tolerance_of(f"{source.name}.{quote.key}")
        # A row's other numbers follow from its standard error, and are known no better.
        role = "std_errors" if quote.beside is not None and source.fit.iterative else quote.key
        return own if own.given else usual_for(role, source.fit)[0]

    def _match(self, source: Source, quote: Quote, port: Number) -> Match:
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
        self, port: Number, at: Delivery, near: Mapping[Source, set[float]], *, if_equal: bool = True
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
            # Any of several values may be right for a loading or a variance, and its quote knows them.
            self._named.update([port] * any(quote.rivals and not quote.names for quote in called))
            for quote in [quote for quote in called if quote.names and quote.group] or called:
                match = self._match(source, quote, port)
                if match.status == "differ" and (if_equal or self._found[source, quote]):
                    continue
                self._found[source, quote] += [match] * (match.status != "missing")
                self._places[match] = at.place
                self._wrong.update([port] * (match.status == "differ"))
                self._named.update([port] * (match.status != "missing"))
                return True
        return False

    def _check_signs(self, at: Delivery, marked: Mapping[Source, set[float]]) -> None:
        """Under any heading, the line of a contrast must not have its difference with the other sign."""
        for source, marks in marked.items():
            for quote in (q for q in source.quotes if q.key == "differences" and q.beside in marks):
                own = [port for port in at.numbers if is_telling(port) and _names_both(quote.row, port.line)]
                opposite = replace(quote, value=-quote.value, turned=quote.value)
                right, wrong = (
                    [port for port in own if self._match(source, each, port).status == "agree"]
                    for each in (quote, opposite)
                )
                for port in wrong[:1] if not right and self._wrong.isdisjoint(wrong) else ():
                    self._found[source, quote].append(match := self._match(source, quote, port))
                    self._places[match] = at.place
                    self._wrong.add(port)

    def search(
        self,
        deliveries: Sequence[Delivery],
        sources: Sequence[Source],
        marked: Sequence[Mapping[Source, set[float]]],
    ) -> None:
        everywhere = {source: set[float]() for source in sources}
        waiting, taken = [], {i for i, each in enumerate(deliveries) if each.taken}
        for each, own, nearest in zip(deliveries, marked, around(marked, taken), strict=True):
            # A p-value that stands for nothing of R's is that of a test which only the port makes.
            is_apart = any(number.is_p for number in each.free)
            nearby = own or {source: everywhere[source] for source in nearest}
            near = nearby if own or not is_apart else {}
            for number in each.numbers if nearby and (each.free or each.taken) else ():
                if number.name and not self._take(number, each, near) and number in each.free:
                    waiting.append((number, each, near, bool(own)))
            self._check_signs(each, own)
        for number, each, near, is_own in waiting:
            # The port may gather the AICs of several models at its end.
            if is_own or not self._take(number, each, everywhere):
                self._take(number, each, near, if_equal=False)

    def hold_to_printouts(
        self, deliveries: Sequence[Delivery], sources: Sequence[Source], marked: Sequence[Collection[Source]]
    ) -> None:
        for source, echo, at in echoes_of(sources, deliveries, marked, self._named):
            quote = Quote(" ".join(echo.r.name) or "printed", echo.r.value, ())
            own = self._printouts.tolerance_of(f"{source.name}.{quote.key}")
            is_excused = echo.is_of_values and own.given and agreement(echo.r, echo.port, own) == "agree"
            if not (is_excused or echo.port in self._wrong):
                match = Match(echo.r, echo.status, replace(echo.port, owner=0), echo.why)
                self._found[source, quote].append(match)
                self._places[match] = at.place

    def doubt_a_lone_name(self, deliveries: Sequence[Delivery], sources: Sequence[Source]) -> None:
        """A name in a sentence may be misread, if the port has R's value too, and R the port's.

        Two numbers under each other's names are not that.
        """
        wrong = [(own, match) for own in self._found.values() for match in own if match.status == "differ"]
        if len(wrong) != 1 or not (port := wrong[0][1].port) or not port.line.is_text:
            return
        own, match = wrong[0]
        has_value = any(is_telling(n) and are_equal(match.r, n) for each in deliveries for n in each.numbers)
        if has_value and Index(each.printout for each in sources if each.printed).surely_equal_to(port):
            own[own.index(match)] = doubt = replace(match, status="coarse", why=_MISNAMED.format(port.text))
            self._places[doubt] = self._places[match]

    def record(self, verdicts: Mapping[str, str]) -> None:
        """``verdicts`` are those of the parts that have been compared in another way."""
        parts: dict[tuple[Source, str], list[Match]] = defaultdict(list)
        for (source, quote), matches in self._found.items():
            parts[source, quote.key] += [match for match in matches if match.status != "coarse" or match.why]
        for (source, key), matches in parts.items():
            name, wrong = f"{source.name}.{key}", [match for match in matches if match.status != "agree"]
            if matches and (name not in verdicts or (wrong and verdicts[name] == "agree")):
                place = self._places[(wrong or matches)[0]]
                self._printouts.record(name, source.place, matches, [], {0: place}.get, "its name")


def judge_quotes(
    judge: Judge,
    printouts: Printouts,
    results: Iterable[tuple[Item, Texts]],
    printed: Iterable[Delivery],
    kept: Iterable[Delivery],
) -> None:
    """``results`` are R's, each with its printout. What the port ``printed`` and ``kept`` is in its order."""
    sources = [
        source
        for item, texts in results
        if (texts[0] or isinstance(item.value, Fit | Mapping | list))
        and not judge.settings.rule("ignore", item.name)
        for source in sources_in(
            item.name, item.value, item.converged and item.converged(), item.place, texts
        )
        if source.quotes or source.printed
    ]
    if not sources:
        return
    marks, unquoted = Marks(sources), sources
    printed = list(printed)
    for deliveries in (printed, list(kept)):
        quoted = _Quoted(printouts, marks)
        marked = [marks.in_line(each.numbers) for each in deliveries]
        quoted.search(deliveries, sources, marked)
        quoted.hold_to_printouts(deliveries, unquoted, marked)
        quoted.doubt_a_lone_name(deliveries, sources)
        # What the port prints, its variables need not echo too.
        seen = {source for own in marked for source in own}
        unquoted = [source for source in unquoted if source not in seen]
        quoted.record({finding.name: finding.verdict for finding in judge.findings})
    judge_intervals(judge, sources, printed)
