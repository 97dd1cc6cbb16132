"""Whether the port lists items that R lacks."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import pairwise

from rparity.printed.lines import Line, Number
from rparity.printed.words import words_of

_TOKEN = re.compile(r"\w(?:[\w.-]*\w)?")
_CODE = re.compile(r"\b[A-Za-z]+[-_]?\d+[A-Za-z]?\b")
_PARTING = re.compile(r"[,;]| (?:and|&|/|\+) ")


def _items(line: Line) -> list[str]:
    return _PARTING.split(line.text.rpartition(":")[2])


def items_of(line: Line) -> set[str]:
    """The words from the data that a line lists, with no number among them."""
    items = _items(line)
    listed = [words_of(item) for item in items if not re.search(r"(?<![\w-])\d", item)]
    return {word for words in listed for word in words if word in line.choices} if len(listed) > 1 else set()


def lost_codes(r: Line, port: Iterable[Line]) -> list[str]:
    """The items such as M7 that R lists and the port lacks, though it may have an M and a 7 in others."""
    ours = {words_of(token) for line in port for token in _CODE.findall(line.text)}
    theirs = [token for token in _CODE.findall(r.text) if {*words_of(token)} <= {*r.choices}]
    lost = [token for token in theirs if words_of(token) not in ours]
    return lost if len(lost) < len(theirs) else []


def lists_more(r: Line, port: Line, known: Set[str]) -> str:
    """A sentence, if the port's line lists R's items and others. R has the ``known`` words for it."""
    theirs, ours = items_of(r) or set(r.choices), items_of(port)
    more = ours - known - r.around
    return f"Only the port has {' '.join(sorted(more))!r}." if more and theirs and theirs <= ours else ""


def longer_list(r: Line, port: Line) -> str:
    """A sentence, if the port lists R's items and, right beside them, others from the data."""
    tokens = [(found, {*words_of(found[0])}) for found in _TOKEN.finditer(port.text) if found[0] != "and"]
    is_item = [words <= r.words and not words.isdisjoint(r.choices) for _, words in tokens]
    for i, ((first, one), (second, other)) in enumerate(pairwise(tokens)):
        between = port.text[first.end() : second.start()].strip("'\"")
        if is_item[i] != is_item[i + 1] and (
            _PARTING.match(between) or (between == " " and sum(is_item) > 1)
        ):
            token, words = (second, other) if is_item[i] else (first, one)
            if (own := words - r.words - r.around) and own <= {*port.choices}:
                return f"Only the port has {token[0]!r}."
    return ""


def other_items(port: Line, r: Line) -> list[str]:
    """What the port lists, beside R's items, that R does not."""
    items = {item: set(words_of(item)) for item in _items(port)}
    if port.numbers or all(words.isdisjoint(r.choices) for words in items.values()):
        return []
    known = r.words | r.around
    return [item.strip() for item, words in items.items() if words & set(port.choices) and not words & known]


def filled_in(line: Line, unexplained: Sequence[Number]) -> Line | None:
    """The port's line that lists something where R's, in the same words, lists nothing."""
    if line.numbers or line.choices or not line.text.endswith(":"):
        return None
    return next((number.line for number in unexplained if number.line.typed == line.words), None)


def surplus(taken: Mapping[Number, Number], unexplained: Sequence[Number]) -> Iterator[tuple[Number, Number]]:
    """R's number and the port's, wherever a list of R's is longer in the port.

    That is a list of whole numbers in a line, or the lines that one statement prints for each group.
    ``taken`` gives R's partner for each of the port's numbers that has one.
    """
    lines = {port.line: r for port, r in taken.items()}
    statements = {
        (line.statement, line.typed, len(line.numbers)): r for line, r in lines.items() if line.statement
    }
    free = set(unexplained)
    for number in unexplained:
        line = number.line
        if r := lines.get(line):
            if _lengthens(number, r, taken):
                yield r, number
        elif r := statements.get((line.statement, line.typed, len(line.numbers))):
            is_keyed = len(line.numbers) > 1 and line.numbers[0].value % 1 == 0
            has_names = line.choices and r.line.choices and "total" not in line.words
            is_a_row = has_names and r.line.is_data and free.issuperset(line.numbers)
            if is_a_row or (r.line.statement and (has_names or (is_keyed and line.typed))):
                yield r, number


def _lengthens(number: Number, r: Number, taken: Mapping[Number, Number]) -> bool:
    """Whether it goes on with a list that is R's so far."""
    line = number.line
    if r.line.is_text:
        are_whole = all(each.value % 1 == 0 for each in line.numbers)
        listed = [each for each in r.line.numbers if not each.fixed]
        is_a_list = len(listed) > 1 and all(each.in_list for each in listed)
        is_a_list = is_a_list or (
            len(listed) == 1 and "[" in line.text and not line.typed.isdisjoint(r.line.typed)
        )
        is_a_list = is_a_list and all(each.in_list for each in line.numbers if each in taken)
        is_alike = bool(line.typed) and (line.typed == r.line.typed or is_a_list) and not line.choices
        return number.in_list and are_whole and is_alike
    own = [(each, taken[each]) for each in line.numbers if each in taken]
    if not line.is_text or not r.line.is_data or any(len(other.line.numbers) > 1 for _, other in own):
        return False
    if r.position is not None:
        return len(own) > 1 and all(each.in_list for each in (number, *(each for each, _ in own)))
    named = (number, *(each for each, _ in own))
    return all(each.name and each.name[-1] in line.choices and each.name[-1].isalpha() for each in named)
