"""Pairing what two scripts print or display: objects as objects, and the rest by their words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rparity.audit.findings import Place
from rparity.objects import Fit, Opaque, main_parts, parts
from rparity.printed.flatten import lines_of, size_of
from rparity.printed.matching import Match, Matching, is_telling, score
from rparity.printed.precision import Declared
from rparity.printed.reading import ROW, Line
from rparity.printed.words import words_of
from rparity.scripts.outcome import Outcome, Shown
from rparity.scripts.pairing.items import Item
from rparity.scripts.pairing.judge import Judge
from rparity.scripts.pairing.partners import Partners
from rparity.scripts.pairing.printouts import MOST_NUMBERS, Printouts, by_owner, name_of
from rparity.scripts.pairing.variables import Variables

_NAME_LENGTH = 40
TOO_MANY = f"R prints more than {MOST_NUMBERS:,} numbers. Write them to a file."
_MOST_FLATTENED = 5_000
_MOST_IN_A_VARIABLE = 200
_STOPPING_ERROR = 1e-3
_PRINTED = re.compile(r"(?:print|display)\((.*)\)", re.DOTALL)


def _is_object(shown: Shown) -> bool:
    return shown.packed is not None and not isinstance(shown.packed.value, Opaque | str | type(None))


def _unfolded(value: Any, *, needed: bool) -> Any:
    if isinstance(value, Fit):
        value = main_parts(value) if needed else parts(value)
    if isinstance(value, Mapping):
        return {name: _unfolded(part, needed=needed) for name, part in value.items()}
    return [_unfolded(part, needed=needed) for part in value] if isinstance(value, list) else value


class _Side:
    """One side's printouts, numbered. Each object is also an item, titled by the line above it."""

    def __init__(self, outcome: Outcome, declared: Declared, judge: Judge | None) -> None:
        self.shown = dict(enumerate(outcome.shown))
        self.items: dict[int, Item] = {}
        self.declared = declared
        title = ""
        for number, one in self.shown.items():
            if not _is_object(one):
                title = next(
                    (line for line in reversed(one.text.splitlines()) if re.search(r"\w", line)), title
                )
                continue
            code = found[1] if (found := _PRINTED.fullmatch(one.code)) and not one.name else one.code
            name = (
                f"print({one.name})"
                if one.name
                else code
                if len(code) <= _NAME_LENGTH
                else f"{code[: _NAME_LENGTH - 3]}..."
            )
            if not one.aside:
                self.items[number] = Item(
                    judge.unique(name) if judge else name,
                    lambda packed=one.packed: packed.value,  # type: ignore[misc]
                    one.name,
                    title or one.name,
                    one.place,
                    sorted_by=one.sorted_by,
                    rounding=declared,
                )
            title = ""

    def texts(self) -> list[tuple[int, Shown]]:
        """The plain text. An object leaves an empty line, so that what follows it has no heading."""
        return [
            (number, replace(one, text="\n") if number in self.items else one)
            for number, one in self.shown.items()
            if not one.aside
        ]

    def flattened(self, numbers: Iterable[int], *, needed: bool) -> list[Line]:
        found: list[Line] = []
        for number in numbers:
            item = self.items[number]
            if size_of(value := _unfolded(item.value, needed=needed)) <= _MOST_FLATTENED:
                title = frozenset(words_of(f"{item.title} {item.key}"))
                path = item.title if np.ndim(value) == 0 and not isinstance(value, Mapping) else ""
                found += lines_of(value, number, title, self.declared, path)
            elif isinstance(item.value, Fit) and not needed:
                found += self.flattened([number], needed=True)
        return found


class Displays:
    def __init__(
        self, judge: Judge, printouts: Printouts, r: Outcome, port: Outcome, converged: Outcome | None
    ) -> None:
        self._judge, self._printouts = judge, printouts
        declared = [author.declared for author in printouts.authors]
        self._r, self._port = _Side(r, declared[0], judge), _Side(port, declared[1], None)
        self._tight = (
            _Side(converged, declared[0], None)
            if converged and len(converged.shown) == len(r.shown)
            else None
        )
        for number, item in self._r.items.items():
            if self._tight and number in self._tight.items:
                item.converged = self._tight.items[number].load
        self._text = printouts.lines(0, self._r.texts())
        self.compared_variables: set[str] = set()
        self.spare: list[Item] = list(self._port.items.values())

    @property
    def has_results(self) -> bool:
        return bool(self._r.items) or any(not number.fixed for line in self._text for number in line.numbers)

    def pair(self, variables: Variables) -> None:
        judge, r, port = self._judge, self._r, self._port
        wanted = [
            item
            for item in r.items.values()
            if size_of(item.value) != 1 or isinstance(item.value, Fit | Mapping)
        ]
        partners = Partners(judge, wanted, list(port.items.values()), in_order=True)
        self._by_name(partners)
        partners.by_value()
        partners.as_leftovers()
        for item, paired in list(partners.paired.items()):
            if not judge.agrees(item, paired.port) and self._is_laid_out_otherwise(item, paired.port):
                del partners.paired[item]
                partners.taken.remove(paired.port)
        for item, paired in partners.paired.items():
            judge.record(item, paired.port, paired.how)

        left = [number for number, item in r.items.items() if item not in partners.paired]
        free = [number for number, item in port.items.items() if item not in partners.taken]
        theirs = [*self._text, *r.flattened(left, needed=True)]
        ours = [*self._printouts.lines(1, port.texts()), *port.flattened(free, needed=False)]
        spare = port.flattened(port.items.keys() - free, needed=False)
        groups = self._groups(theirs, left)
        if sum(len(line.numbers) for line in theirs) > MOST_NUMBERS:
            for name, owners in groups.items():
                judge.leave(
                    name,
                    r.shown[owners[0]].place,
                    TOO_MANY,
                )
            return
        tolerances = {
            owner: self._printouts.tolerance_of(name) for name, owners in groups.items() for owner in owners
        }
        self._allow_stopping_error(theirs, left)
        matching = Matching(theirs, ours, spare, tolerances)
        matches = matching.matches
        used = {match.port.owner for match in matches if match.port}
        self.spare = [port.items[number] for number in free if number not in used]
        # What the port holds can stand for what it does not print, unless it prints something else instead.
        has_strays = any(
            number.owner not in port.items or number.owner not in used for number in matching.unexplained
        )
        held = {} if has_strays else self._held_objects(left, by_owner(matches), variables)
        if not has_strays:
            matches = self._held_numbers([m for m in matches if m.r.owner not in held], variables, tolerances)
        found, words = by_owner(matches), defaultdict(list)
        for judged in self._printouts.words(theirs, [*ours, *spare]):
            words[judged[0].owner].append(judged)
        for name, owners in groups.items():
            own = [match for owner in owners for match in found.get(owner, ())]
            said = [line for owner in owners for line in words.get(owner, ())]
            if owners[0] in held:
                judge.record(r.items[owners[0]], *held[owners[0]])
            elif own or said:
                self._printouts.record(name, r.shown[owners[0]].place, own, said, self._place_of)
            elif owners[0] in r.items and size_of(_unfolded(r.items[owners[0]].value, needed=True)):
                judge.leave(
                    name,
                    r.shown[owners[0]].place,
                    "The port displays nothing like it.",
                    r.items[owners[0]].value,
                )

    def _place_of(self, owner: int) -> Place | None:
        return self._port.shown[owner].place if owner in self._port.shown else None

    def _by_name(self, partners: Partners) -> None:
        """Only a variable that each side displays once is known by its name."""
        everything = partners.wanted, partners.offered
        partners.wanted, partners.offered = (
            [item for item in items if sum(other.key == item.key for other in items) == 1]
            for items in everything
        )
        partners.by_name()
        partners.wanted, partners.offered = everything

    def _is_laid_out_otherwise(self, r: Item, port: Item) -> bool:
        """Whether two objects, such as a wide and a long table, are better compared by their labels."""
        parts = self._judge.needed(r, port)
        if all(part.agrees for part in parts if part.status == "compared"):
            return True
        if r.kind == port.kind or r.sorted_by is not None:
            return False
        theirs, ours = (
            side.flattened([number for number, other in side.items.items() if other is item], needed=True)
            for side, item in ((self._r, r), (self._port, port))
        )
        matching = Matching(theirs, ours, [], defaultdict(lambda: self._judge.settings.tolerance))
        is_whole = all(match.status == "agree" for match in matching.matches)
        return is_whole and bool(matching.matches) and not any(map(is_telling, matching.unexplained))

    def _groups(self, lines: Sequence[Line], left: Sequence[int]) -> dict[str, list[int]]:
        """The results, which are each object and each statement's text, with their printouts' numbers."""
        groups = {self._r.items[number].name: [number] for number in left}
        names: dict[tuple[Place | None, str], str] = {}
        for line in lines:
            owners = {number.owner for number in line.numbers if not number.fixed} or (
                {line.owner} if line.choices else set()
            )
            for owner in sorted(owners - self._r.items.keys()):
                statement = self._r.shown[owner].place, self._r.shown[owner].code
                if statement not in names:
                    names[statement] = self._judge.unique(name_of(line))
                groups.setdefault(names[statement], []).append(owner)
        return {
            name: list(dict.fromkeys(owners))
            for name, owners in sorted(groups.items(), key=lambda group: group[1][0])
        }

    def _allow_stopping_error(self, lines: Sequence[Line], left: Sequence[int]) -> None:
        """A number is known no better than R's own stopping rule keeps it."""
        if (tight := self._tight) is None or not tight.items.keys() >= set(left):
            return
        again = [*self._printouts.lines(0, tight.texts()), *tight.flattened(left, needed=True)]
        numbers = [[number for line in side for number in line.numbers] for side in (lines, again)]
        for number, converged in zip(*numbers, strict=True) if len(numbers[0]) == len(numbers[1]) else ():
            if (moved := abs(converged.value - number.value)) <= _STOPPING_ERROR * abs(number.value):
                number.place += 4 * moved

    def _held_objects(
        self, left: Sequence[int], matches: Mapping[int, list[Match]], variables: Variables
    ) -> dict[int, tuple[Item, str]]:
        """The port's variables that stand for objects of which it prints nothing."""
        r = self._r
        lost = {
            r.items[number]: number
            for number in left
            if all(m.status == "missing" for m in matches.get(number, ()))
        }
        partners = Partners(self._judge, list(lost), list(variables.port.values()))
        for item in lost:
            if (named := variables.named.get(item.key)) and self._judge.are_comparable(item, named[0]):
                partners.pair(item, *named)
                self.compared_variables.add(item.key)
        partners.taken |= {port for name, (port, _) in variables.named.items() if variables.r[name].final}
        partners.by_value()
        for paired in partners.paired.values():
            paired.port.final = False
        return {lost[item]: (paired.port, paired.how) for item, paired in partners.paired.items()}

    def _held_numbers(
        self, matches: list[Match], variables: Variables, tolerances: dict[int, Any]
    ) -> list[Match]:
        missing = {match.r.line: None for match in matches if match.status == "missing"}
        if not missing:
            return matches
        results = {port for name, (port, _) in variables.named.items() if variables.r[name].final}
        lines: dict[bool, list[Line]] = {True: [], False: []}
        for item in variables.port.values():
            if size_of(value := _unfolded(item.value, needed=False)) <= _MOST_IN_A_VARIABLE:
                is_final = item.final and item not in results and bool(item.sources)
                lines[is_final] += lines_of(value, -1, frozenset(), Declared(), item.name)
        wanted = {match.r for match in matches if match.status == "missing"}
        again = Matching(
            [replace(line, numbers=[n for n in line.numbers if n in wanted]) for line in missing],
            lines[True],
            lines[False],
            tolerances,
        )
        found = {
            match.r: match
            for match in again.matches
            if match.port
            and (score(match.r, match.port) >= ROW or (match.status == "agree" and is_telling(match.r)))
        }
        return [found.get(match.r, match) for match in matches]
