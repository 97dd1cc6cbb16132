"""Whether the port gives each of R's displayed objects under that object's own words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from rparity.compare.tolerance import Tolerance
from rparity.objects.row_labels import exchanged_axes
from rparity.printed.confidence import other_level
from rparity.printed.exchanges import Described, exchanged
from rparity.printed.flatten import size_of
from rparity.printed.lines import ROW, Line, Match, Number
from rparity.printed.numbers import agreement, is_telling
from rparity.printed.opposites import contradiction
from rparity.printed.words import words_of
from rparity.scripts.pairing.contrasts import sides_of, turned_round
from rparity.scripts.pairing.items import Item, are_among, has_fits
from rparity.scripts.pairing.shown import Side

# R's printout of a test begins with its method, and names its data.
_OF_A_TEST = re.compile(r"\A\s*(.+(?:\n\t.+)*)\n\ndata: +(.+)")
_OF_ANY_TEST = frozenset(
    words_of("test one two sample data exact rank total p n t f df chisq mean ci statistic correlation")
)
_POOLED = re.compile(r"(?<=\t)Two Sample(?= t-test)")
_HYPOTHESIS = re.compile(r"alternative|\bH[1aA]\b", re.IGNORECASE)
_AVERAGES = frozenset(["mean", "median"])
_MOST_NUMBERS = 200


def _first(matches: Iterable[Match]) -> Iterator[Match]:
    """For each object and line of text, a number that the port has too, and no other result if it can."""
    seen, matches = set(), list(matches)
    counts = Counter(match.r.value for match in matches)
    for match in sorted(matches, key=lambda match: counts[match.r.value] > 1):
        r = match.r
        unit = r.line if r.line.is_text else r.owner
        if match.port and match.status == "agree" and is_telling(r) and not r.optional and unit not in seen:
            seen.add(unit)
            yield match


def _within(r: Side, port: Side, paired: Mapping[Item, Item]) -> Iterator[Match]:
    """The same for objects that were paired whole, where the port's may be a column of its table."""
    numbers = {item: number for side in (r, port) for number, item in side.items.items()}
    for theirs, ours in paired.items():
        if max(size_of(theirs.value), size_of(ours.value)) <= _MOST_NUMBERS:
            sides = [
                [each for line in side.flattened([numbers[item]], needed=side is r) for each in line.numbers]
                for side, item in ((r, theirs), (port, ours))
            ]
            yield from (
                Match(a, "agree", b)
                for a in sides[0]
                for b in sides[1]
                if agreement(a, b, Tolerance()) == "agree"
            )


def _described(r: Side, number: Number, port: Number) -> Described:
    words = dict(number.labels)
    if number.line.is_text:
        return Described(words, port.labels)
    # A row's label tells which number it is, and not of which object.
    row = number.line.row if number.line.is_data else ()
    words, ours = ({word: x for word, x in side.items() if word not in row} for side in (words, port.labels))
    shown = r.shown[number.owner]
    test = _OF_A_TEST.match(shown.text)
    method, data = (frozenset(words_of(text)) for text in (test.groups() if test else ("", "")))
    in_code = {word for word in {*method, *data, *words_of(shown.code)} if len(word) > 1}
    own = {*words_of(r.items[number.owner].title), *(in_code - _OF_ANY_TEST if test else in_code)}
    words |= dict.fromkeys(own, ROW)
    return Described(words, ours, method - _OF_ANY_TEST, data)


def _passages(port: Side, lines: Sequence[Line], matches: Iterable[Match]) -> dict[Line, list[str]]:
    """For each of the port's lines that has a result, its title and the hypothesis that is stated by it."""
    results = {match.port.line for match in matches if match.port}
    results |= {line for line in lines if any(number.is_p for number in line.numbers)}
    found: dict[Line, list[str]] = defaultdict(list)
    title: list[str] = []
    last: list[str] = []
    for before, line in zip([*lines[:1], *lines], lines, strict=False):
        # A title over an object is that object's.
        if any(owner in port.items for owner in range(before.owner, line.owner)):
            title, last = [], []
        if line in results:
            last, title = title, []
            found[line] = last
        elif _HYPOTHESIS.search(line.text):
            (title or last).append(line.text)
        elif all(number.fixed for number in line.numbers):
            title = [line.text]
        elif not any(number.is_p for number in line.numbers) and line.choices:
            title = []
    return found


def _other_title(r: Side, item: Item, number: Number, port: Number) -> str:
    """A sentence, if the port's words over a table say another level or average than R's code computes."""
    theirs = _AVERAGES.intersection([*words_of(r.code_of(number.owner)), *item.words, *number.line.around])
    ours = _AVERAGES.intersection([*port.line.words, *port.line.around])
    if len(theirs) == len(ours) == 1 and theirs != ours:
        return f"R computes a {min(theirs)}, and the port calls it a {min(ours)}."
    return other_level(number.line.confidence, port.line.confidence)


def _has_directed_numbers(p_value: Number, test: Item) -> bool:
    """Whether the port's line has more of the test's numbers than its p-value, which has no direction."""
    others = (each for each in p_value.line.numbers if each is not p_value and each.value % 1)
    return any(are_among(each.value, each.place, test.numbers) for each in others)


def _other_test(r: Side, item: Item, number: Number, port: Number, around: Sequence[str]) -> str:
    """A sentence, if the port's line or those ``around`` it say another method, direction or level."""
    text = _POOLED.sub("pooled variance, two sample", r.shown[number.owner].text)
    whys = [contradiction(text, port.line.text, of_methods=not _OF_A_TEST.match(text))]
    whys += (contradiction(text, words, of_methods=True) for words in around)
    if (sides := sides_of(r.outcome, text)) and _has_directed_numbers(port, item):
        whys.append(turned_round(sides, [*around, port.line.text]))
    if not port.line.is_text:
        whys.append(other_level(number.line.confidence, port.line.confidence))
    return next(filter(None, whys), "")


def mistitled(
    r: Side, port: Side, lines: Sequence[Line], matches: Iterable[Match], paired: Mapping[Item, Item]
) -> Iterator[Match]:
    """``matches`` are of the numbers that were paired by their words, and ``paired`` the whole objects.

    ``lines`` are the port's text.
    """
    matches = [match for match in (*matches, *_within(r, port, paired)) if match.status == "agree"]
    firsts = list(_first(matches))
    results = [_described(r, match.r, match.port) for match in firsts if match.port]
    passages = _passages(port, lines, firsts)
    for match in firsts:
        if match.port and (item := r.items.get(match.r.owner)) and has_fits(item.value):
            own = port.items.get(match.port.owner)
            around = [own.title] if own else passages[match.port.line]
            if why := _other_test(r, item, match.r, match.port, around):
                yield Match(match.r, "coarse", match.port, why)
    # A table of small counts has no telling number, so any of its numbers stands for it.
    for match in {match.r.owner: match for match in (*matches, *reversed(firsts))}.values():
        if match.port and (item := r.items.get(match.r.owner)) and not has_fits(item.value):
            own = port.items.get(match.port.owner)
            why = exchanged_axes(own.value, item.value) if own else ""
            if why := why or _other_title(r, item, match.r, match.port):
                yield Match(match.r, "coarse", match.port, why)
    for position, status, why in exchanged(results):
        if not (match := firsts[position]).r.line.is_text:
            yield Match(match.r, status, match.port, why)
