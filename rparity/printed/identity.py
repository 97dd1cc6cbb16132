"""Whether anything but its value shows that a number of the port's is about what R's is about.

Equal values under the wrong names are still equal. So R's names have to be found beside them, or else no two
of them could have changed places.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations

from rparity.printed.lines import Line, Match, Number
from rparity.printed.numbers import is_of_a_clock
from rparity.printed.order import have_words_apart, label_of, own_words
from rparity.printed.wording import is_symmetric
from rparity.printed.words import ANSWERS, abbreviates, as_whole_words, is_joined, words_of

_SPELLING = re.compile(r"[^\W\d]\w*[-+]?")
_PASSIVE = re.compile(r"\b(?:los[et]s? |fell to|behind|trail|(?:beaten|defeated|outscored) by)")
_LEAST_INSIDE = 3
_LACKS = "The port has R's values, but not its {!r}."
_MOST_NUMBERS, _MOST_IN_A_LINE = 200, 30
_MISTAKABLE = 3.0  # the factor within which a reader takes one number for another


def _lacking(words: Collection[str], port: Collection[Number]) -> list[str]:
    """Those that the port has nowhere near its numbers: not shorter, longer, or spelled out by letters."""
    lines = {number.line for number in port}
    said = {word for number in port for word in (*number.labels, *number.name)}
    said.update(*((*line.words, *line.around, *line.group) for line in lines))
    said.update(*(ANSWERS[word] for word in ANSWERS.keys() & said))
    if said.issuperset(words):
        return []
    # Any sentence has an "a" or an "as", which is short for nothing.
    picked = {word for line in lines for word in line.choices}
    picked.update(word for number in port for word in number.name)
    own = [word for word in said if word.isalpha() and (len(word) >= _LEAST_INSIDE or word in picked)]
    initials = " ".join("".join(word[0] for word in words_of(line.text)) for line in lines)

    def is_spelled(word: str) -> bool:
        is_cut = any(abbreviates(min(word, other, key=len), max(other, word, key=len), 2) for other in own)
        is_term = any(is_joined(word, other) for other in own)
        return word.isalpha() and (is_cut or is_term or (len(word) > 1 and word in initials))

    return [word for word in words if word not in said and not is_spelled(word)]


def unnamed(partners: Mapping[Number, Number]) -> Iterator[Match]:
    """The first number of each line whose name the port lacks, where that may hide a fault.

    It may if the name comes from the data, or if the port renames several lines of one result.
    """
    results: dict[object, dict[Line, dict[Number, Number]]] = defaultdict(lambda: defaultdict(dict))
    for r, port in partners.items():
        if not r.optional:
            results[r.line.statement or r.owner][r.line][r] = port
    for lines in results.values():
        rows = [set(line.choices) for line in lines if not line.is_text]
        # A word of every row, as in "plan=ads" and "plan=basic", names none.
        common = set.intersection(*rows) if len(rows) > 1 else set()
        renamed = {}
        for line, own in lines.items():
            words = [word for word in line.choices if word not in line.chosen and word not in common]
            lost = _lacking(words, own.values())
            from_data = [word for word in lost if word in line.from_data and (line.is_text or line.is_data)]
            label, (r, port) = " ".join(from_data or lost), next(iter(own.items()))
            match = Match(r, "coarse", port, _LACKS.format(label), label)
            if from_data:
                yield match
            elif lost and lost == words:
                renamed[label] = match
        yield from renamed.values() if len(renamed) > 1 else ()
    for r, port in partners.items():
        if r.level and not r.optional and (label := " ".join(_lacking(r.level, [port]))):
            yield Match(r, "coarse", port, _LACKS.format(label), label)


def _spelled(line: Line) -> set[str]:
    return set(_SPELLING.findall(line.text))


def _is_tied(r: Number, other: Number, port: Number, rival: Number) -> bool:
    """Whether a label or a unit that sets R's number apart from the other does so in the port too."""
    closer = (word for word, weight in r.labels.items() if weight > other.labels.get(word, 0))
    has_word = any(port.labels.get(word, 0) > rival.labels.get(word, 0) for word in closer if word[0] != "@")
    is_limit = r.name in (("lower",), ("upper",)) and r.name == port.name != rival.name
    if has_word or is_limit or (r.units and r.units == port.units != rival.units):
        return True
    # Only their case or signs tell AA from Aa.
    theirs, ours = (_spelled(one.line) - _spelled(two.line) for one, two in ((r, other), (port, rival)))
    return bool(theirs & ours)


def _form(number: Number) -> tuple[bool, bool, bool]:
    return number.percent, number.value % 1 == 0 and "." not in number.text, number.value > 0


def _is_in_prose(number: Number) -> bool:
    is_minutes = f":{number.text}" in number.line.text and is_of_a_clock(number)
    return number.line.is_text and not (number.line.is_tabled or is_minutes) and math.isfinite(number.value)


def untold(partners: Mapping[Number, Number], places: Mapping[Number, int]) -> Iterator[Match]:
    """Two numbers of one form, where no word that the two sides share tells which is which.

    R's order, which is that of the ``partners``, is taken to tell, unless they are close and each side has
    words of its own for them.
    """
    own = [r for r, port in partners.items() if not r.optional and _is_in_prose(r) and _is_in_prose(port)]
    for a, b in combinations(own[:_MOST_NUMBERS], 2):
        x, y = partners[a], partners[b]
        if x.value == y.value or _form(x) != _form(y) or _is_tied(a, b, x, y) or _is_tied(b, a, y, x):
            continue
        small, large = sorted((abs(x.value), abs(y.value)))
        is_reworded = have_words_apart(a, b) and have_words_apart(x, y) and large < _MISTAKABLE * small
        if is_reworded or (places[x] > places[y] and not (a.line is b.line and x.line is y.line)):
            why = f"The port has {x.text} and {y.text}, but no word of R's says which is which."
            yield Match(a, "coarse", x, why, label_of(a, b) or label_of(b, a))


def reversed_roles(partners: Mapping[Number, Number]) -> Iterator[Match]:
    """A number about two groups, as in "A beats B", where the port names them in the other order."""
    for r, port in partners.items():
        if not r.line.peers or r.optional or is_symmetric(r):
            continue
        first, second = (re.search(as_whole_words(name), port.line.text) for name in r.line.peers)
        words = {word for name in r.line.peers for word in words_of(name)}
        # In "A 12, B 14", each has a number of its own.
        are_labels = any(
            words & own_words(a, b) and words & own_words(b, a)
            for a, b in combinations(r.line.numbers[:_MOST_IN_A_LINE], 2)
        )
        if first and second and not are_labels:
            is_reordered = first.start() > second.start()
            is_inverted = _is_passive(r.line.text, r.line.peers) != _is_passive(port.line.text, r.line.peers)
            if is_reordered != is_inverted:
                yield Match(
                    r,
                    "coarse",
                    port,
                    "The port may have {} and {} in each other's roles.".format(*r.line.peers),
                )


def _is_passive(text: str, names: Collection[str]) -> bool:
    """Whether the words between two names make the first the loser, as in "B lost to A"."""
    start, end = sorted(map(text.find, names))
    return bool(_PASSIVE.search(text, start, end))
