"""Whether the port's values stand under the labels of R's rows: their names, numbers, bands and years."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from itertools import pairwise

from rparity.printed.lines import NEAR, ROW, Line, Number
from rparity.printed.words import words_of

_MOST_KEYS = 4
_NUMBERED = re.compile(r"[^\W\d]+\d+")
_BAND = re.compile(r"(?<![\w.-])(\d+)[-\u2013](\d+)(?![\w.-])")
_BIN = re.compile(r"([(\[])(-?\d+(?:\.\d+)?), ?(-?\d+(?:\.\d+)?)([)\]])")


def renumbered(taken: Mapping[Number, Number]) -> Iterator[tuple[Number, str]]:
    """R's numbers that the port prints under another numeric label, such as grade 4 for grade 5.

    A number beside a value is known to be its label if the port has R's label beside another value of the
    same object, or if all its labels are R's moved by one step.
    """
    axes: dict[tuple[int, int], list[tuple[Number, float, set[float]]]] = defaultdict(list)
    for port, r in taken.items():
        for axis, key in enumerate(r.keys):
            if key is not None:
                words = (
                    word for word, weight in port.labels.items() if weight >= ROW and word[0].isdecimal()
                )
                values = {other.value for other in port.line.numbers if other in taken}
                axes[r.owner, axis].append((r, key, set(map(float, words)) - (values - {key})))
    for entries in axes.values():
        # The 2 of "D2" stands beside every value, and so labels none.
        keys = {key for _, key, _ in entries}
        everywhere = set.intersection(*(labels for _, _, labels in entries)) - keys
        for _, _, labels in entries if len(keys) > 1 else ():
            labels -= everywhere
        steps = set.intersection(*({label - key for label in labels} for _, key, labels in entries))
        is_moved = steps and len(keys) > 1
        if is_moved or any(key in labels for _, key, labels in entries):
            for r, key, labels in entries:
                if key not in labels and labels - set(r.keys):
                    yield r, f"R labels it {key:g}, and the port {min(labels - set(r.keys)):g}."


def _label(number: Number) -> frozenset[str]:
    """The words that open its line, its own name and its heading. S2 stays whole, apart from any other 2."""
    line = number.line
    if not line.is_text:
        return frozenset((*line.row, *filter(str.isalpha, number.labels)))
    first = next((each.text for each in line.numbers if not each.fixed), number.text)
    lead = re.split(rf"(?<![\w.]){re.escape(first)}", line.text, maxsplit=1)[0]
    # What follows a colon names the first number alone.
    lead = lead.rpartition(":")[0] if ":" in lead and number.text != first else lead
    return frozenset((*words_of(lead), *_NUMBERED.findall(lead.lower()), *number.name, *line.around))


def relabelled(partners: Mapping[Number, Number]) -> Iterator[tuple[Number, str]]:
    """R's numbers that the port has under the label of another of R's, which it so uses twice."""
    alike: dict[tuple[frozenset[str], int], dict[Number, Number]] = defaultdict(dict)
    for r, port in partners.items():
        if not r.optional and port in (first := port.line.numbers[:_MOST_KEYS]):
            alike[_label(port), first.index(port)][port] = r
    results = set(partners.values())
    for (said, _), found in alike.items():
        labels = {port: _label(r) for port, r in found.items() if len(found) > 1}
        meant = max(labels.values(), key=lambda label: len(label & said), default=said)
        for port, own in labels.items():
            values = (each.text for each in port.line.numbers if each in results)
            rest = port.line.words - {word for text in values for word in words_of(text)}
            taken, lost = (meant - own) & said, own - meant - said - rest - port.line.around
            if taken and lost:
                theirs, ours = (max(sorted(words), key=len) for words in (lost, taken))
                yield found[port], f"R has {theirs!r} where the port has {ours!r}."


def _bins(line: Line) -> Iterator[tuple[str, float, float]]:
    return (
        (left + right, float(a), float(b))
        for left, a, b, right in _BIN.findall(line.text)
        if left + right in ("(]", "[)")
    )


def label_by_bins(line: Line) -> None:
    """The end of one bin is the start of the next, so each is labelled by its whole bin."""
    for _, low, high in _bins(line):
        for number in (number for number in line.numbers[:_MOST_KEYS] if number.value in (low, high)):
            number.label([f"[{low}, {high}]"], NEAR + ROW)


def redated(r: Line, port: Line, unexplained: Container[Number]) -> str:
    """A sentence, if the port has another number in a label such as "2024 Q1", "Week 12" or "18-39"."""
    theirs, ours = (set(_BAND.findall(line.text)) for line in (r, port))
    if r.row and len(theirs) == len(ours) == 1 and theirs != ours:
        return f"R's label has {'-'.join(*theirs)} where the port's has {'-'.join(*ours)}."
    bins, own = ({(a, b): ends for ends, a, b in _bins(line)} for line in (r, port))
    if other := next((key for key in bins if own.get(key, bins[key]) != bins[key]), None):
        return f"The bin from {other[0]:g} to {other[1]:g} is closed at other ends in the port."
    for before, word in pairwise(("", *r.row)) if len(r.row) > 1 else ():
        if word.isdecimal() and word not in port.words | port.around:
            for number in port.numbers:
                is_alike = number.name[-1:] == (before,) or len(number.text) == len(word) == 4
                if number in unexplained and number.text.isdecimal() and is_alike:
                    return f"R's label has {word} where the port's has {number.text}."
    return ""
