"""What stands in the code, and so is no result, but which the port must not state otherwise."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

from rparity.printed.lines import Line, Match, Number
from rparity.printed.words import words_of

_INTERVALS = frozenset(words_of("ci pi confidence prediction credible interval limits"))
_FURTHEST = 10
_NUMBERED = frozenset(words_of("table figure step model section part"))


def restated(r: Sequence[Line], port: Sequence[Line]) -> Iterator[tuple[Line, Line, str]]:
    """Two lines that state different constants in the same words, such as the level of an interval."""
    theirs, ours = _constants(r), _constants(port)
    for key in theirs.keys() & ours.keys():
        only_r, only_port = theirs[key].keys() - ours[key].keys(), ours[key].keys() - theirs[key].keys()
        if only_r and only_port:
            a, b = theirs[key][min(only_r)], ours[key][min(only_port)]
            yield a.line, b.line, f"R states {a.text} where the port states {b.text}."


def replaced(partners: Mapping[Number, Number], explained: Container[Number]) -> Iterator[Match]:
    """A result whose line lacks a constant of R's, and has another number of that form in its own words."""
    lines: dict[Line, dict[Line, Number]] = defaultdict(dict)
    for r, port in partners.items():
        if not r.optional and r.line.is_text and port.line.is_text:
            lines[r.line].setdefault(port.line, r)
    for line, others in lines.items():
        said = {number.value for other in others for number in other.numbers}
        for lost in (number for number in line.numbers if number.fixed and number.value not in said):
            for other, r in others.items():
                own = (each for each in other.numbers if each not in explained)
                if new := next((each for each in own if _may_replace(each, lost)), None):
                    why = f"R states {lost.text}, and the port {new.text}."
                    yield Match(r, "coarse", partners[r], why)


def _may_replace(port: Number, r: Number) -> bool:
    is_alike = port.percent == r.percent and (port.value % 1 == 0) == (r.value % 1 == 0)
    is_new = f"{port.value:.15g}" not in r.line.words
    return is_alike and is_new and abs(r.value) / _FURTHEST <= abs(port.value) <= abs(r.value) * _FURTHEST


def _constants(lines: Sequence[Line]) -> dict[tuple[object, ...], dict[Any, Number]]:
    found: dict[tuple[object, ...], dict[Any, Number]] = defaultdict(dict)
    for number in (number for line in lines for number in line.numbers if number.fixed):
        after = words_of(number.unit)
        if number.bound and number.name[-1:] not in ((), ("p",)):
            found[number.name[-1], number.bound[0]][number.value, number.bound] = number
        elif number.name[-1:] == ("per",) and after[:1] not in (("k",), ("thousand",), ("million",)):
            found["per",][number.value] = number
        elif number.percent and _INTERVALS.intersection(after):
            found["interval",][number.value] = number
        elif after and number.name and number.name[-1] not in _NUMBERED:
            found[number.name[-1], *after][number.value] = number
    return found


def unsaid(r: Sequence[Line], port: Sequence[Line], sentences: Iterable[str]) -> Iterator[Line]:
    """The port's lines that are one of the ``sentences`` which R prints on a condition, and has not."""
    known = {frozenset(words_of(text)) for text in sentences}
    found = {
        line.words: line for line in port if len(line.words) > 1 and line.words in known and not line.numbers
    }
    return (line for words, line in found.items() if not any(words <= other.words for other in r))
