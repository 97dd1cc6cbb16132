"""Finding the like partners of R's context, where the port's names do not lead to them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial

import pandas as pd

from rparity.objects import particular
from rparity.printed.flatten import size_of
from rparity.printed.words import words_of
from rparity.scripts.outcome import Outcome
from rparity.scripts.pairing.items import Item, likeness
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.twins import MOST_CELLS, has_labels, twins
from rparity.scripts.pairing.variables import Variables
from rparity.scripts.pairing.vectors import alike, are_equal, vectors_in

SHARED = "an object that two names share"
OVERWRITTEN = "a name that a loop takes over"
_ALIAS = re.compile(r"(\w+) = (\w+)")
_LEAST_CUT = 3
Pair = tuple[Item, Item]
Step = Callable[[Sequence[Item], Sequence[Item]], Iterable[Pair]]


def like_partners(
    judge: Judge, variables: Variables, port: Outcome, *, by_shape: bool
) -> list[tuple[Item, Item, str]]:
    """Each of R's variables or columns that has one, with the port's and how that was found."""
    found = [(variables.r[name], *partner) for name, partner in variables.named.items()]
    steps: list[tuple[str, Step]] = [
        ("similar name", _by_a_short_name),
        ("values", partial(_by_numbers, judge, variables)),
        ("headings", _by_headings),
        ("values", partial(_by_elements, judge, variables)),
        (SHARED, lambda theirs, _: _by_an_alias(judge, variables, port, theirs)),
    ]
    if by_shape:
        steps += [
            (OVERWRITTEN, partial(_by_a_loop, judge, variables, port)),
            ("leftover", partial(_by_digits, variables)),
            ("leftover", partial(_by_shape, variables)),
        ]
    for how, step in steps:
        taken = {item for r, ours, _ in found for item in (r, ours)}
        taken |= {item.whole or item for item in variables.partners.taken}
        theirs = [item for item in variables.r.values() if item not in taken and not item.final]
        ours = [item for item in variables.port.values() if item not in taken]
        found += [(*pair, how) for pair in step(theirs, ours)] if theirs else []
    return found


def _by_a_short_name(theirs: Sequence[Item], ours: Sequence[Item]) -> Iterator[Pair]:
    """Two names are one if they differ only in words that are cut short: w_best and weights_best."""

    def are_one(r: Item, port: Item) -> bool:
        own = sorted(r.words - port.words), sorted(port.words - r.words)
        if len(r.words) < 2 or not 0 < len(own[0]) == len(own[1]):
            return False
        # One letter says enough only where the rest of the name is the same.
        least = 1 if len(own[0]) == 1 else _LEAST_CUT
        cuts = (sorted(words, key=len) for words in zip(*own, strict=True))
        are_cut = all(
            short.isalpha() and len(short) >= least and long.startswith(short) for short, long in cuts
        )
        return are_cut and r.kind == port.kind and size_of(r.value) == size_of(port.value)

    pairs = [(r, port) for r in theirs for port in ours if are_one(r, port)]
    counts = Counter(item for pair in pairs for item in pair)
    return ((r, port) for r, port in pairs if counts[r] == counts[port] == 1)


def _has_an_equal(item: Item, variables: Variables, twin: Item | None = None) -> bool:
    """Whether the other side has its numbers in a variable or a column, besides its ``twin``."""
    side = int(variables.r.get(item.name) is item)
    others = *(variables.r, variables.port)[side].values(), *variables.vectors[side]
    own = (each for each in others if (each.whole or each) is not twin)
    return any(size_of(each.value) == size_of(item.value) and each.holds_the_same(item) for each in own)


def _by_numbers(
    judge: Judge, variables: Variables, theirs: Sequence[Item], ours: Sequence[Item]
) -> Iterator[Pair]:
    """Twins that do not differ explain each other. Only a result of the port's needs R's after that."""
    pairs = [pair for pair in twins(theirs, ours) if judge.are_comparable(*pair)]
    explained = {item for pair in pairs if not judge.differing(*pair) for item in pair}
    done: set[Item] = set()
    labelled = [pair for pair in pairs if all(has_labels(item.value) for item in pair)]
    confirmed = {item for pair in labelled if not judge.differing(*pair) for item in pair}
    for r, port in labelled:
        # The same numbers without labels say nothing about which belongs to which.
        if confirmed.isdisjoint((r, port)) and r.kind == port.kind and r.holds_the_same(port):
            confirmed |= {r, port}
            done.add(r)
            yield r, port
    for r, port in pairs:
        if explained.isdisjoint((r, port)):
            explained |= {r} if _has_an_equal(r, variables, port) else set()
            explained |= {port} if _has_an_equal(port, variables, r) else set()
        if r not in done and port not in explained and (port.final or r not in explained):
            done.add(r)
            explained.add(port)
            yield r, port


def _by_headings(theirs: Sequence[Item], ours: Sequence[Item]) -> Iterator[Pair]:
    """A table or list on the way has a like partner in the only other that has its size and headings."""
    groups: dict[Hashable, tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
    for side, items in enumerate((theirs, ours) if ours else ()):
        for item in items:
            if isinstance(value := item.value, pd.DataFrame | dict) and len(value.keys()) > 1:
                labels = [*value.keys(), *filter(None, value.index.names if hasattr(value, "index") else ())]
                groups[len(value), frozenset(words_of(str(label)) for label in labels)][side].append(item)
    return ((r[0], port[0]) for r, port in groups.values() if len(r) == len(port) == 1)


def _by_elements(
    judge: Judge, variables: Variables, theirs: Sequence[Item], ours: Sequence[Item]
) -> Iterator[Pair]:
    """Two vectors or columns that are nearly the same, where the other side has neither exactly."""
    if not ours or all(each.as_read for each in vectors_in(theirs)):
        return
    pairs = alike(*variables.vectors)
    near = [(r, port) for r, port in pairs if (r.whole or r) in theirs and (port.whole or port) in ours]
    doubtful = {item for r, port in near if not r.as_read for item in (r, port)}
    explained = {
        item for pair in pairs if not doubtful.isdisjoint(pair) and are_equal(*pair) for item in pair
    }
    for r, port in near:
        if not r.as_read and explained.isdisjoint((r, port)) and judge.are_comparable(r, port):
            explained |= {r, port}
            yield r, port


def _by_an_alias(judge: Judge, variables: Variables, port: Outcome, theirs: Sequence[Item]) -> Iterator[Pair]:
    """After ``b = a``, a change to b is one to a in Python, but not in R."""
    changed = {name for each in port.statements if each.kind == "change" for name in each.targets}
    for alias in filter(None, (_ALIAS.fullmatch(each.text) for each in port.statements)):
        copy, first = map(variables.port.get, alias.groups())
        if copy and first and copy.name in changed and first.holds_the_same(copy):
            yield from _with_the_lost_one(judge, variables, theirs, first)


def _by_a_loop(
    judge: Judge, variables: Variables, port: Outcome, theirs: Sequence[Item], ours: Sequence[Item]
) -> Iterator[Pair]:
    """A variable that the port had computed, and then used as that of a loop."""
    computed: set[str] = set()
    for each in (each for each in port.statements if not each.scope):
        if each.kind == "for":
            for item in (item for item in ours if item.name in computed.intersection(each.targets)):
                yield from _with_the_lost_one(judge, variables, theirs, item)
        elif each.kind == "assign" and each.calls and not each.loop:
            computed.update(each.targets)


def _with_the_lost_one(judge: Judge, variables: Variables, theirs: Sequence[Item], port: Item) -> list[Pair]:
    """The port's value stands for the only one of its kind that R has and the port lacks."""
    alike = (r for r in theirs if r.kind == port.kind)
    held = variables.port.values()
    lost = [r for r in alike if not any(own.may_hold(r) and judge.agrees(r, own) for own in held)]
    return [(r, port) for r in lost if len(lost) == 1]


def _by_digits(variables: Variables, theirs: Sequence[Item], ours: Sequence[Item]) -> Iterator[Pair]:
    """A number that the port only has as a result in another unit, with the decimal point elsewhere."""

    def digits(items: Iterable[Item]) -> dict[str, Item]:
        own = (item for item in items if isinstance(item.value, float) and particular(item.value))
        return {f"{item.value:.6e}".partition("e")[0]: item for item in own}

    wanted, results = digits(theirs), digits(item for item in ours if item.final)
    pairs = ((r, results[key]) for key, r in wanted.items() if key in results)
    return (pair for pair in pairs if not any(_has_an_equal(item, variables) for item in pair))


def _by_shape(variables: Variables, theirs: Sequence[Item], ours: Sequence[Item]) -> Iterator[Pair]:
    """Two vectors or tables of one shape, each of which the other side lacks. The port's may be a column."""

    def is_lone(item: Item) -> bool:
        is_computed = 1 < size_of(item.value) <= MOST_CELLS and not item.as_read
        is_telling = is_computed and item.kind[0] in ("numbers", "table") and particular(item.value)
        return is_telling and not _has_an_equal(item, variables)

    lost = list(filter(is_lone, theirs))
    columns = (item for item in variables.vectors[1] if item.whole)
    spare = list(filter(is_lone, (*ours, *columns))) if lost else []
    for r in lost:
        alike = [port for port in spare if port.kind == r.kind and port.numbers.size == r.numbers.size]
        yield from [(r, max(alike, key=partial(likeness, r)))] if alike else ()
