"""Whether the port's values stand under the labels of R's rows: their names, numbers, bands and years."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from itertools import pairwise

from rparity.printed.lines import ROW, Line, Number
from rparity.printed.words import words_of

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


def _label(line: Line, cell: Number | None = None) -> frozenset[str]:
    values = {word for number in line.numbers if not number.fixed for word in words_of(number.text)}
    return line.words - values if line.is_text else frozenset((*line.row, *(cell.name if cell else ())))


def relabelled(partners: Mapping[Number, Number]) -> Iterator[tuple[Number, str]]:
    """R's numbers that the port has under the label of another of R's rows, which it so uses twice."""
    alike: dict[object, dict[Line, tuple[Number, Line]]] = defaultdict(dict)
    for r, port in ((r, port) for r, port in partners.items() if not r.optional):
        ours = port.line
        key = r.line.statement or r.owner, ours.statement or ours.owner, _label(ours), ours.around
        alike[key].setdefault(ours, (r, ours))
    for pairs in (list(found.values()) for found in alike.values() if len(found) > 1):
        said = _label(pairs[0][1])
        meant = max((_label(r.line, r) for r, _ in pairs), key=lambda label: len(label & said))
        for r, ours in pairs:
            own = _label(r.line, r)
            taken, lost = (meant - own) & said, own - meant - said - ours.around
            if taken and lost:
                yield r, f"R has {' '.join(sorted(lost))!r} where the port has {' '.join(sorted(taken))!r}."


def _bins(line: Line) -> Iterator[tuple[str, float, float]]:
    return (
        (left + right, float(a), float(b))
        for left, a, b, right in _BIN.findall(line.text)
        if left + right in ("(]", "[)")
    )


def redated(r: Line, port: Line, unexplained: Container[Number]) -> str:
    """A sentence, if the port has another number in a label such as "2024 Q1", "Week 12" or "18-39"."""
    theirs, ours = (set(_BAND.findall(line.text)) for line in (r, port))
    if r.row and len(theirs) == len(ours) == 1 and theirs != ours and set(*theirs) & set(*ours):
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
