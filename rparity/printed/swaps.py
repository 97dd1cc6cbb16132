"""Whether the port has R's value under the wrong words, where another of its numbers has the right ones."""

import re
from collections.abc import Mapping

from rparity.printed.lines import NEAR, ROW, Number, Status
from rparity.printed.numbers import is_of_a_clock, is_telling
from rparity.printed.order import has_a_whole
from rparity.printed.pool import score
from rparity.printed.words import words_of

MARGIN = 0.4
_LINKS = re.compile(
    r"\b(?:is|are|was|were|has|have|had|and|of|with|the|its|to|for|as|at|after|between|against|than"
    r"|from|in|like|out)\b"
)


def _is_in_a_sentence(number: Number) -> bool:
    is_assigned = re.search(rf"[:=] *{re.escape(number.text)}", number.line.text)
    return number.line.is_text and len(_LINKS.findall(number.line.text)) > 1 and not is_assigned


def _is_known_by_its_form(r: Number, port: Number, other: Number) -> bool:
    """Whether the port's equal number is R's, although R's words stand closer to the ``other``."""
    if has_a_whole(r) and has_a_whole(port) and not has_a_whole(other):
        return True
    if r.percent == port.percent != other.percent or is_of_a_clock(r) == is_of_a_clock(port) != is_of_a_clock(
        other
    ):
        return True
    counted = words_of(r.unit)
    if counted and counted == words_of(port.unit) != words_of(other.unit) and other.line is port.line:
        return True
    return _is_in_a_sentence(other) and ("." in other.text) != ("." in port.text)


def _is_named_as(r: Number, other: Number) -> bool:
    """Whether the port's number has R's name for another, and no word besides that may make it its own."""
    theirs = {word for word, weight in r.labels.items() if weight >= NEAR}
    return (
        not _is_in_a_sentence(other)
        and {*filter(str.isalpha, other.name)} <= theirs | r.line.words | r.line.around
    )


def _by_words(r: Number, port: Number) -> float:
    """The score by words alone. Within one line, keys tell nothing, and places are judged by ``crossed``."""
    return sum(
        min(weight, port.labels.get(word, 0)) for word, weight in r.labels.items() if word[0].isalpha()
    )


def _as_key(key: Number, r: Number, port: Number) -> float:
    """What a pair scores by taking a number for its row's key, which is no evidence of where that belongs."""
    word = f"{key.value:.15g}"
    return min(r.labels.get(word, 0), port.labels.get(word, 0)) if key.line is r.line else 0


def _keeps_company(r: Number, port: Number, taken: Mapping[Number, Number], *, in_line: bool) -> bool:
    """Whether the port's line has another number of R's line, or else of R's object."""
    beside = (taken.get(other) for other in port.line.numbers if other is not port)
    return any(
        (other.line is r.line if in_line else other.owner == r.owner) and is_telling(other)
        for other in filter(None, beside)
    )


def is_at_home(r: Number, port: Number, other: Number, taken: Mapping[Number, Number]) -> bool:
    """Whether their forms, or the numbers around them, rule out that the two have changed places."""
    rival = taken.get(other)
    if _is_known_by_its_form(r, port, other):
        return True
    if other.line is port.line:
        # Where R's word labels both alike, the port's may stand with either.
        gain = _by_words(r, other) - _by_words(r, port)
        loss = _by_words(rival, other) - _by_words(rival, port) if rival else 0
        return gain <= max(loss, MARGIN) or (bool(r.name) and r.name == port.name != other.name)
    if r.optional and not (rival and rival.owner == r.owner):
        return True
    # A unit is shared by many results, and so is a single letter or a place in a line.
    better = {word for word in r.labels if other.labels.get(word, 0) > port.labels.get(word, 0)}
    better -= {f"{other.value:.15g}"}  # A number that is its row's key does not label itself.
    is_apart = rival is not None and (rival.line.statement or rival.owner) != (r.line.statement or r.owner)
    if all(word in other.units or (is_apart and (len(word) == 1 or word[0] == "@")) for word in better):
        return True
    pairs = [(r, port), (rival, other)] if rival else [(r, port)]
    if rival and rival.owner != r.owner and not (r.line.is_text or rival.line.is_text):
        # Whole objects under each other's titles are found by those.
        return all(_keeps_company(*pair, taken, in_line=False) for pair in pairs)
    is_unlike = len(other.line.numbers) != len(port.line.numbers)
    return is_unlike and any(_keeps_company(*pair, taken, in_line=True) for pair in pairs)


def swapped(r: Number, port: Number, other: Number, rival: Number | None) -> Status | None:
    """How sure it is that the ``other`` stands for R's number. It now stands for the ``rival``."""
    if rival is None:
        near = {word for word, weight in r.labels.items() if weight == NEAR and word.isalpha()}
        if other.line is port.line:
            # What labels the whole line, such as its group, tells nothing within it.
            near = {word for word in near if other.labels.get(word) != port.labels.get(word)}
        has_all = all(other.labels.get(word) == NEAR for word in near)
        return "differ" if has_all and any(port.labels.get(word, 0) < ROW for word in near) else None
    gain = score(r, other) - score(r, port)
    loss = score(rival, other) - _as_key(r, rival, other) - score(rival, port)
    if loss <= 0 or (port.line is other.line and not r.optional and gain > loss + MARGIN):
        return "differ" if loss < 0 or _is_named_as(r, other) else "coarse"
    return None
