"""Whether the numbers of a line, or the lines of a ranking, have changed places."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, pairwise

from rparity.printed.lines import ROW, Line, Match, Number
from rparity.printed.numbers import is_telling
from rparity.printed.words import words_of

_MOST_IN_A_LINE = 30
_DATED = re.compile(r"(?:19|20)\d\d(?:$|-)")
_NO_LABELS = "R's values have no labels, and the port has them in another order."
_EXCHANGED = "The port has the {} and the {} in each other's places."
_OTHER_WAY_ROUND = "The port has the interval's ends the other way round."


def crossed(partners: Mapping[Number, Number]) -> Iterator[Match]:
    """R's numbers that the port has on one line in the other order, where no word tells the two apart.

    A reader would then take each for the other. For the ends of an interval that is certain.
    """
    lines: dict[tuple[Line, Line], list[Number]] = defaultdict(list)
    for r, port in partners.items():
        if not r.optional:
            lines[r.line, port.line].append(r)
    for (theirs, ours), numbers in lines.items():
        if len(theirs.numbers) > _MOST_IN_A_LINE or len(ours.numbers) > _MOST_IN_A_LINE:
            continue
        for a, b in combinations(sorted(numbers, key=theirs.numbers.index), 2):
            x, y = partners[a], partners[b]
            if a.percent == y.percent != b.percent == x.percent:
                yield Match(a, "differ", x, _EXCHANGED.format("percentage", "other number"))
            if is_too_large_a_share(x, y) and not _is_a_share(a, b):
                yield Match(a, "coarse", x, _EXCHANGED.format("part", "whole"))
            if ours.numbers.index(x) <= ours.numbers.index(y) or x.value == y.value:
                continue
            if _is_a_share(a, b) and _is_a_share(y, x):
                yield Match(a, "differ", x, _EXCHANGED.format("part", "whole"))
            if is_told(a, b, x, y):
                continue
            if "lower" in a.labels.keys() - b.labels.keys() and "upper" in b.labels:
                yield Match(a, "differ", x, _OTHER_WAY_ROUND)
            elif ours.is_text and (not have_words_apart(x, y) or ("." in x.text) == ("." in y.text)):
                why = (
                    f"The port has {a.text} and {b.text} in the other order, and no word of R's labels them."
                )
                yield Match(a, "coarse", x, why, label_of(a, b) or label_of(b, a))


def inverted(partners: Mapping[Number, Number]) -> Iterator[Match]:
    """R's numbers that the port gives as an interval's lower end, although the upper one is less."""
    for r, port in partners.items():
        if "lower" in port.name and ("lower" not in r.labels or "lower" not in port.labels):
            name = tuple("upper" if word == "lower" else word for word in port.name)
            others = [other for other in port.line.numbers if other.name == name]
            if len(others) == 1 and others[0].value < port.value:
                yield Match(r, "differ", port, _OTHER_WAY_ROUND)


def count_keys(sorted_by: Sequence[str] | None) -> int:
    return 0 if sorted_by is None else max(len(sorted_by), 1)


def reranked(places: Mapping[Line, tuple[int, int]]) -> Iterator[Line]:
    """Of each ranking of R's, the first line that the port prints before one that R ranks above it.

    ``places`` are in R's order: the port's line, and the place in it. Tied lines come in any order.
    """
    rankings: dict[object, list[Line]] = defaultdict(list)
    for r in (r for r in places if r.sort_keys):
        rankings[r.statement or r.owner].append(r)
    for lines in rankings.values():
        settled, latest = (-1, 0), places[lines[0]]
        for below, is_tied in zip(lines[1:], _ties(lines), strict=True):
            settled = settled if is_tied else latest
            if places[below] < settled:
                yield below
                break
            latest = max(latest, places[below])


def shuffled(partners: Mapping[Number, Number], places: Mapping[Number, int]) -> Iterator[Match]:
    """The elements of a vector without names that the port has in another order."""
    counts = Counter(r.value for r in partners)
    vectors: dict[object, dict[int, Number]] = defaultdict(dict)
    for r, port in partners.items():
        if r.position is not None and counts[r.value] == 1 and (is_telling(r) or not r.optional):
            vectors[r.owner, r.name, port.line.statement or port.owner][r.position] = r
    for vector in vectors.values():
        ordered = (vector[position] for position in sorted(vector))
        turned = (a for a, b in pairwise(ordered) if places[partners[a]] > places[partners[b]])
        yield from (Match(r, "coarse", partners[r], _NO_LABELS) for r in islice(turned, 1))


def _ties(lines: Sequence[Line]) -> Iterator[bool]:
    """Whether each line may tie with the next. A lone key's column only rises or falls."""
    rows = [[number.value for number in line.numbers if not number.fixed] for line in lines]
    columns = [list(column) for column in zip(*rows, strict=False)]
    ordered = [column for column in columns if sorted(column) in (column, column[::-1])]
    for i in range(len(lines) - 1):
        # Further keys are there to break ties.
        if lines[0].sort_keys > 1:
            yield bool(columns) and all(column[i] == column[i + 1] for column in columns)
        else:
            yield any(column[i] == column[i + 1] for column in ordered or columns)


def _is_a_share(part: Number, whole: Number) -> bool:
    ends = (re.escape(number.text) for number in (part, whole))
    return bool(
        re.search(
            r"(?<![\d.]){}(?:/|(?: [a-z]+)? (?:of|out of|among) (?:the )?){}(?!\.?\d)".format(*ends),
            part.line.text,
        )
    )


def has_a_whole(number: Number) -> bool:
    """Whether it is the 5 of "5 of 40"."""
    return any(_is_a_share(number, other) for other in number.line.numbers[:_MOST_IN_A_LINE])


def is_too_large_a_share(part: Number, whole: Number) -> bool:
    """As in "280 of 67"."""
    are_counts = part.text.isdecimal() and whole.text.isdecimal()
    return are_counts and part.value > whole.value and _is_a_share(part, whole)


def own_words(number: Number, other: Number) -> set[str]:
    """The words that label it more closely than they do the other."""
    closer = (word for word, weight in number.labels.items() if weight > other.labels.get(word, 0))
    return {word for word in closer if number.labels[word] >= ROW and word[0].isalpha()}


def _is_known(r: Number, other: Number, port: Number, rival: Number) -> bool:
    """Whether a word, a unit, or the form of a percentage, year or date, ties R's number to its partner."""
    forms = [(each.percent, bool(_DATED.match(each.text))) for each in (r, other, port, rival)]
    has_unit = bool(r.units) and other.units != r.units == port.units != rival.units
    return (
        has_unit
        or bool(own_words(r, other) & own_words(port, rival))
        or forms[0] == forms[2] != forms[1] == forms[3]
    )


def is_told(a: Number, b: Number, x: Number, y: Number) -> bool:
    """Whether the port's x is known to be R's a and its y R's b, although y comes first."""
    return _is_known(a, b, x, y) or _is_known(b, a, y, x) or (_is_a_share(y, x) and y.value < x.value)


def have_words_apart(one: Number, other: Number) -> bool:
    """Whether each has a word of its own, which may be another than the other side's."""
    return bool(own_words(one, other) and own_words(other, one))


def label_of(number: Number, other: Number) -> str:
    """What sets it apart from the other, in the order of its words."""
    own = own_words(number, other)
    return " ".join(
        word for word in dict.fromkeys((*words_of(number.line.text), *number.labels)) if word in own
    )
