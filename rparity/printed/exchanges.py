"""Two results that the port has under each other's words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rparity.printed.lines import Status

_MOST_ALIKE = 50


@dataclass(frozen=True)
class Described:
    """The words by which each side describes a result, with their weights.

    A test also has the words of its ``method`` and of its ``data``.
    """

    r: Mapping[str, float]
    port: Mapping[str, float]
    method: frozenset[str] = frozenset()
    data: frozenset[str] = frozenset()


def _closer(own: Mapping[str, float], other: Mapping[str, float]) -> set[str]:
    return {word for word, weight in own.items() if weight > other.get(word, 0) and word.isalpha()}


def _words(one: Described, other: Described) -> tuple[set[str], set[str]]:
    """Of the port's words that set one result apart from the other, those that R uses for each."""
    own = _closer(one.port, other.port)
    return own & _closer(one.r, other.r), own & _closer(other.r, one.r)


def _fault(one: Described, other: Described) -> tuple[Status, set[str]]:
    """The words that the port has for one result and R for the other, and how sure a fault that is."""
    (right, wrong), (kept, lost) = _words(one, other), _words(other, one)
    if wrong and lost and not (right or kept):
        return "differ", wrong
    # Any sentence may mention a variable, but only its name tells a test from another of its kind.
    own, others = (one.data, other.data) if one.method == other.method else (one.method, other.method)
    said = _closer(one.port, {})
    if said != _closer(other.port, {}):
        said = set() if right or kept else wrong
    return "coarse", said & (others - own) if said.isdisjoint(own - others) else set()


def exchanged(results: Sequence[Described]) -> Iterator[tuple[int, Status, str]]:
    """The position of each such result, and a sentence. If one alone has the other's word, that is unsure."""
    described = defaultdict(list)
    for position, result in enumerate(results):
        for word in result.r:
            described[word].append(position)
    for position, one in enumerate(results):
        alike = (described[word] for word, weight in one.port.items() if weight > one.r.get(word, 0))
        others = sorted({other for some in alike if len(some) <= _MOST_ALIKE for other in some} - {position})
        faults = (fault for other in others if (fault := _fault(one, results[other]))[1])
        for status, words in sorted(faults, key=lambda fault: fault[0] != "differ")[:1]:
            said = " ".join(sorted(words))
            yield position, status, f"The port has it under {said!r}, which in R describes another result."
