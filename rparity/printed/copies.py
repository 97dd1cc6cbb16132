"""A port that copies R's text to the letter, and has a word or two of one line otherwise.

No list can hold every word that changes what a number means, but where all else is copied, a word that is
not was seldom changed on purpose.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

from rparity.printed.lines import Line
from rparity.printed.opposites import are_one_statement
from rparity.printed.words import words_of

_TOKEN = re.compile(r"[^\W\d_]\w*|[<>]=|\S")
_VALUE = re.compile(
    r"(?<![\w.])(?:[-+\u2212]?\d(?:[\d,]*\d)?(?:\.\d+)?(?:e[-+]?\d+)?|-?inf\b|nan?\b|true\b|false\b)",
    re.IGNORECASE,
)
_MEANINGFUL = re.compile(r"\w+|(?<!- )[<>]=?|[%$\u20ac\u00a3\u2264\u2265]")
_QUALIFIERS = frozenset(["no", "not", "non", "log", "adjusted", "per"])
_IN_ANY_CASE = frozenset(
    ["n", "p", "sd", "se", "ci", "df", "l", "ml", "dl", "min", "max", "sum", "yes", "no"]
)
_LONGEST_SYMBOL = 3
_MOST_LINES, _LONGEST_LINE = 2_000, 400
_MOST_CHANGED = 2
Change = tuple[str, str]


def _tokens(line: Line) -> list[str]:
    return _TOKEN.findall(_VALUE.sub("#", line.text))


def _constants(r: Line, port: Line) -> list[Change]:
    """The numbers in R's code that the port has otherwise, in the same words."""
    pairs = zip(r.numbers, port.numbers, strict=True) if len(r.numbers) == len(port.numbers) else ()
    return [
        (a.text, b.text) for a, b in pairs if a.fixed and abs(a.value - b.value) > max(a.place, b.place) / 2
    ]


def _keys(lines: Sequence[Line]) -> list[Hashable]:
    """A line's numbers. One that has none goes by those of the next, and by how far above those it stands."""
    found: list[Hashable] = []
    numbers: tuple[str, ...] = ()
    height = 0
    for line in reversed(lines):
        own = tuple(f"{number.value:.2g}" for number in line.numbers)
        numbers, height = (own, 0) if own else (numbers, height + 1)
        found.append((numbers, height))
    return found[::-1]


def _aligned(r: Sequence[Line], port: Sequence[Line]) -> Iterator[tuple[Line, Line]]:
    """Lines are set side by side by their numbers, so that their words can be judged."""
    for change, i, j, k, m in SequenceMatcher(None, _keys(r), _keys(port), autojunk=False).get_opcodes():
        pairs = zip(r[i:j], port[k:m], strict=True) if j - i == m - k else ()
        yield from ((a, b) for a, b in pairs if change == "equal" or _tokens(a) == _tokens(b))


def _changes(r: Line, port: Line) -> list[Change]:
    if (theirs := _tokens(r)) == (ours := _tokens(port)):
        return _constants(r, port)
    if len(theirs) == len(ours) and sorted(theirs) == sorted(ours):
        return [(a, b) for a, b in zip(theirs, ours, strict=True) if a != b]
    steps = SequenceMatcher(None, theirs, ours, autojunk=False).get_opcodes()
    return [(" ".join(theirs[i:j]), " ".join(ours[k:m])) for change, i, j, k, m in steps if change != "equal"]


def _says_otherwise(r: str, port: str) -> bool:
    """Punctuation, a synonym and a long word's case do not, nor does a word more that qualifies nothing."""
    theirs, ours = _MEANINGFUL.findall(r.lower()), _MEANINGFUL.findall(port.lower())
    if {*theirs} < {*ours}:
        return not _QUALIFIERS.isdisjoint({*ours} - {*theirs})
    if r.lower() == port.lower():
        return len(r) <= _LONGEST_SYMBOL and r.lower() not in _IN_ANY_CASE
    return theirs != ours and not (words_of(r) == words_of(port) != () and r.isalpha() and port.isalpha())


def _is_small(changes: Sequence[Change]) -> bool:
    """One change, or two words in each other's places."""
    is_one = len(changes) == 1 or changes[0][::-1] == changes[1] == changes[-1]
    return is_one and all("#" not in side and len(words_of(side)) <= _MOST_CHANGED for side in changes[0])


def miscopied(r: Sequence[Line], port: Sequence[Line]) -> Iterator[tuple[Line, Line, str]]:
    """R's line, the port's and a sentence, for the first line with each such change."""
    if max(len(r), len(port)) > _MOST_LINES:
        return
    found: dict[Change, tuple[Line, Line]] = {}
    copied = own = 0
    for theirs, ours in _aligned(r, port):
        if len(theirs.text) > _LONGEST_LINE:
            continue
        if not (changes := _changes(theirs, ours)):
            copied += any(map(str.isalpha, theirs.words))
        elif not _is_small(changes):
            own += 1
        elif _says_otherwise(*changes[0]) and not are_one_statement(theirs.text, ours.text):
            if not changes[0][1] and {*words_of(changes[0][0])} <= ours.around - theirs.around:
                continue  # The words have moved to a heading.
            found.setdefault(changes[0], (theirs, ours))
    # A port that rewords several things in several ways does so on purpose.
    is_one = any(len({change[side] for change in found}) == 1 for side in (0, 1))
    is_exchange = len(found) == 2 and min(found)[::-1] in found
    for (lost, new), pair in found.items() if copied > own and (is_one or is_exchange) else ():
        said = f"has {new!r} for {lost!r}" if lost and new else f"lacks {lost!r}" if lost else f"adds {new!r}"
        yield *pair, f"The port copies R's other lines, and here {said}."
