"""One wording for two sides' labels, where R runs words together or cuts them, or the user pairs them."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from rparity.printed.lines import NEAR, Line
from rparity.printed.words import SEXES, words_of

_ACRONYM = re.compile(r"\b[A-Z][A-Za-z]{0,2}[A-Z]\b")
_LEAD = re.compile(r"([A-Za-z]+(?:[- ][A-Za-z]+)+) *[:=]? *$")
_LONGEST_LEAD = 60


def _parts(word: str, lines: Mapping[str, Sequence[Line]], terms: Mapping[str, str]) -> tuple[str, ...]:
    """R joins a factor and its level, which one of the port's lines has. A plural has lost its s."""
    for cut in range(1, len(word)):
        for start in (word[:cut], word[:cut].removesuffix("s")):
            for end in (word[cut:], f"{word[cut:]}s"):
                if any(start in line.words or start in line.around for line in lines.get(end, ())):
                    return start, end
    if SEXES.get(word) in lines:
        return (SEXES[word],)
    return (terms[word] if terms.get(word) in lines else word,)


def _in_full(word: str, ordered: Sequence[str]) -> list[str]:
    start = bisect.bisect(ordered, word)
    longer = [other for other in ordered[start : start + 2] if other.startswith(word)]
    return longer if len(longer) == 1 < len(word) else []


def _initials(r: Iterable[Line], port: Iterable[Line]) -> dict[str, str]:
    """The port's one heading that each of R's begins, where those are letters, as W, D and L are."""
    theirs, ours = (
        {
            number.name[0]
            for line in side
            if len(line.numbers) > 2
            for number in line.numbers
            if len(number.name) == 1
        }
        for side in (r, port)
    )
    letters = {word for word in theirs - ours if len(word) == 1 and word.isalpha()}
    found = {letter: [word for word in ours - theirs if word[0] == letter] for letter in letters}
    begun = {letter: words[0] for letter, words in found.items() if len(words) == 1}
    return begun if len(begun) > 1 else {}


def _spell_out(r: Iterable[Line], port: Iterable[Line]) -> None:
    """Label the port's numbers with R's acronyms that their words spell, as "value at risk" does."""
    acronyms = {found.lower(): words_of(found) for line in r for found in _ACRONYM.findall(line.text)}
    for line in (line for line in port if line.is_text and acronyms):
        for number in line.numbers:
            lead = _LEAD.search(line.text[: line.text.find(number.text)][-_LONGEST_LEAD:])
            letters = "".join(word[0] for word in re.split("[- ]", lead[1].lower())) if lead else ""
            for start in range(len(letters) - 1):
                number.label(acronyms.get(letters[start:], ()), NEAR)


def respell(r: Sequence[Line], port: Sequence[Line], terms: Mapping[str, str]) -> None:
    """Change R's lines, where the port lacks their words from the data as they stand.

    ``terms`` gives the level for each word in which R would join a factor's name and that level.
    """
    lines: dict[str, list[Line]] = defaultdict(list)
    headings: set[str] = set()
    for line in port:
        headings |= line.around
        for word in line.words:
            lines[word].append(line)
    ordered, known = sorted(lines), dict[str, tuple[str, ...]]()
    initials = _initials(r, port)
    _spell_out(r, port)
    for line in r:
        for number in (number for number in line.numbers if number.name[:1] and number.name[0] in initials):
            number.label([initials[number.name[0]]], number.labels.get(number.name[0], 0))
        for word in [w for w in line.choices if w.isalpha() and w not in lines and w not in headings]:
            parts = known[word] = known.get(word) or _parts(word, lines, terms)
            line.words = line.words - {word} | {*parts}
            line.choices, line.row = (
                tuple(part for each in own for part in (parts if each == word else [each]))
                for own in (line.choices, line.row)
            )
            line.from_data = tuple(parts[-1] if each == word else each for each in line.from_data)
            for number in (number for number in line.numbers if word in number.labels):
                number.label([*parts, *_in_full(word, ordered)], number.labels.pop(word))


def has_phrase(line: Line, phrase: str) -> bool:
    """Whether its words are in the line or in the headings above it."""
    return bool(words := words_of(phrase)) and line.words.union(line.around).issuperset(words)


def rename(port: Iterable[Line], phrase: str, in_r: str) -> None:
    """Let R's words label the port's numbers as closely as the port's own phrase does."""
    ours, theirs = words_of(phrase), words_of(in_r)
    for line in (line for line in port if has_phrase(line, phrase)):
        for number in (number for number in line.numbers if number.labels.keys() >= set(ours)):
            number.label(theirs, sum(number.labels[word] for word in ours) / len(ours))
            number.name = theirs if set(number.name) & set(ours) else number.name
        if line.words.issuperset(ours):
            line.words = line.words.union(theirs)
        else:
            line.around = line.around.union(theirs)
        line.choices = tuple(word for word in line.choices if word not in ours)
