"""Which top-level statements a change can reach, and so which of them a trial has to run."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from rparity.scripts.outcome import Statement

# Calls that do more than compute. They are never varied, and never skipped.
ACTING = re.compile(
    r"f?write.*|save.*|export.*|sink.*|dump.*|to_(csv|excel|parquet|json|pickle|feather|sql|stata|latex|html)"
    r"|open|file|ExcelWriter|capture\.output|print|cat|message|display|show|plot|ggsave|pdf|png|library|require"
    r"|source|setwd|chdir|options|set\.seed|seed|attach|load|mkdir|makedirs|dir\.create|file\..*|Path"
    r"|remove|unlink|rmtree|system2?|connect|execute|close|exit|quit|sleep|suppressPackageStartupMessages"
)


def names_in(statement: Statement) -> set[str]:
    """All that a statement may read. A formula or a query names its variables inside a text."""
    inside = (word for text in statement.strings for word in re.findall(r"[A-Za-z_][\w.]*", text))
    return {*statement.reads, *statement.calls, *inside}


@dataclass
class _Unit:
    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    only_assigns: bool = True


class Slices:
    """``position_of`` counts a statement's top-level statement from 0, and gives None in any other file."""

    def __init__(
        self, statements: Sequence[Statement], position_of: Callable[[Statement], int | None]
    ) -> None:
        self._units: dict[int, _Unit] = defaultdict(_Unit)
        functions: dict[str, _Unit] = defaultdict(_Unit)
        for statement in statements:
            position = position_of(statement)
            if statement.scope:
                self._add(functions[statement.scope], statement)
            if position is not None:
                self._add(self._units[position], statement)
        self._locals = {name for statement in statements if statement.scope for name in statement.targets}
        for unit in self._units.values():
            seen: set[str] = set()
            while called := unit.reads & functions.keys() - seen:
                seen |= called
                for function in map(functions.__getitem__, called):
                    # A function may change what it is given.
                    unit.writes |= function.writes | unit.reads
                    unit.reads |= function.reads
                    unit.only_assigns &= function.only_assigns

    @staticmethod
    def _add(unit: _Unit, statement: Statement) -> None:
        unit.reads |= names_in(statement)
        acts = any(map(ACTING.fullmatch, statement.calls))
        unit.writes.update(
            statement.targets, statement.reads if statement.kind == "call" and not acts else ()
        )
        is_bare = statement.kind in ("call", "function") and not statement.scope
        unit.only_assigns &= not (acts or is_bare)

    def around(self, changed: Iterable[int]) -> tuple[list[int], list[str]]:
        """The later statements that a trial can skip, and the variables that it cannot change."""
        reached = set(changed)
        later = sorted(position for position in self._units if position >= min(reached))
        moved: set[str] = set()
        for position in later:
            if position in reached or self._units[position].reads & moved:
                reached.add(position)
                moved |= self._units[position].writes
        needed: set[str] = set()
        skipped = []
        for position in reversed(later):
            unit = self._units[position]
            if position in reached or not unit.only_assigns or unit.writes & (needed | moved):
                needed |= unit.reads
            else:
                skipped.append(position)
        everything = {name for unit in self._units.values() for name in unit.writes}
        return skipped, sorted(everything - moved - self._locals)
