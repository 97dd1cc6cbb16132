"""R's labels in the port's words, where R runs two of them together or cuts one short."""

import bisect
from collections.abc import Collection, Iterable, Sequence

from rparity.printed.lines import Line


def _parts(word: str, words: Collection[str]) -> tuple[str, ...]:
    """R joins a factor and its level. A plural has lost its s."""
    for cut in range(1, len(word)):
        starts, ends = (word[:cut], word[:cut].removesuffix("s")), (word[cut:], f"{word[cut:]}s")
        if found := [(start, end) for start in starts for end in ends if start in words and end in words]:
            return found[0]
    return (word,)


def _in_full(word: str, ordered: Sequence[str]) -> list[str]:
    start = bisect.bisect(ordered, word)
    longer = [other for other in ordered[start : start + 2] if other.startswith(word)]
    return longer if len(longer) == 1 < len(word) else []


def respell(lines: Iterable[Line], words: Collection[str]) -> None:
    """Change R's lines, where the port has none of their words from the data as they stand."""
    ordered = sorted(words)
    for line in lines:
        for word in [word for word in line.choices if word.isalpha() and word not in words]:
            parts = _parts(word, words)
            line.words = line.words - {word} | {*parts}
            line.choices, line.row = (
                tuple(part for each in own for part in (parts if each == word else [each]))
                for own in (line.choices, line.row)
            )
            for number in (number for number in line.numbers if word in number.labels):
                number.label([*parts, *_in_full(word, ordered)], number.labels.pop(word))
