"""What the experiments need of a script, whichever language it is in."""

import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rparity.audit.findings import Place
from rparity.experiments.bench import Bench
from rparity.experiments.calls import Call, Change, Edit, Source
from rparity.experiments.slices import Slices
from rparity.sandbox.run import Remains
from rparity.scripts.flow import Flow
from rparity.scripts.outcome import Outcome, Packed, Statement

# A variation may take this many times as long as the script, and a second more.
_PATIENCE = 4


@dataclass(frozen=True)
class Note:
    """The value that a statement, or a stage of a pipeline, gave. ``name`` is its variable, if it has one."""

    place: Place
    name: str
    packed: Packed


@dataclass(frozen=True)
class Hints:
    """What the other side's code says near a difference: its calls, and its whole text."""

    calls: Sequence[Call] = ()
    text: str = ""


class Side(ABC):
    """A script on its bench. ``outcome`` is its first run.

    ``aim`` is the field of a finding that holds the other side's value.
    """

    aim: str
    bench: Bench
    sources: list[Source]

    def __init__(self, outcome: Outcome) -> None:
        self.outcome, self.flow = outcome, Flow(outcome.statements)
        self.slices = Slices(outcome.statements, self.position_of)
        self.may_skip, self.may_pause = not outcome.drew_random, True
        self._seconds = float("inf")

    @abstractmethod
    def position_of(self, statement: Statement) -> int | None:
        """The number of its top-level statement from 0, or None if it is not in the script's own file."""

    @abstractmethod
    def calls(self, statement: Statement) -> list[Call]:
        """The calls that the statement made. They are known once the script has been traced."""

    @abstractmethod
    def changes(self, statement: Statement, hints: Hints) -> Iterator[Change]: ...

    @abstractmethod
    def _trace(self, edits: Sequence[Edit]) -> list[Note]: ...

    @abstractmethod
    def _read(self, remains: Remains) -> Outcome: ...

    def _place(self, edits: Sequence[Edit]) -> None:
        remains = self.bench.ready()
        for source in self.sources:
            if source.cell is None:
                self.bench.place(remains.inside(source.path), source.edited(edits))

    def trace(self, edits: Sequence[Edit] = ()) -> list[Note]:
        """The values of a whole run in their order, or none if the script cannot be traced."""
        self.bench.rewind(0, int)
        started = time.monotonic()
        notes = self._trace(edits)
        self._seconds = 1 + _PATIENCE * (time.monotonic() - started)
        return notes

    def _position(self, edit: Edit) -> int | None:
        statement = self.flow.at(Place(edit.source.name, edit.source.line_of(edit.start)))
        return self.position_of(statement) if statement else None

    def run(self, kept: Sequence[Edit], tried: Sequence[Edit], before: Outcome) -> Outcome | None:
        """The outcome with all the edits, or None if it fails. ``before`` is that with the ``kept`` ones."""
        edits = [*kept, *tried]
        positions = {edit: self._position(edit) for edit in edits}
        changed = [position for edit in tried if (position := positions[edit]) is not None]
        is_local = bool(tried) and len(changed) == len(tried)
        self._place(edits)
        self.bench.rewind(
            min(changed) if is_local and self.may_pause else 0,
            lambda end: [edit for edit in edits if (positions[edit] or 0) < end],
        )
        skipped, unchanged = self.slices.around(changed) if is_local and self.may_skip else ([], [])
        if not (remains := self.bench.run(skipped=skipped, unchanged=unchanged, seconds=self._seconds)):
            return None
        outcome = self._read(remains)
        variables = dict(before.variables)
        for name in variables.keys() & outcome.variables.keys():
            if (packed := outcome.variables[name].packed) != variables[name].packed:
                variables[name] = replace(variables[name], packed=packed)
        return replace(before, variables=variables, shown=outcome.shown, written=outcome.written)


def digest_of(outcome: Outcome) -> bytes:
    """Equal for two runs that gave just the same."""
    digest = hashlib.sha256()
    for variable in outcome.variables.values():
        digest.update(variable.packed.data)
    for shown in outcome.shown:
        digest.update(shown.packed.data if shown.packed else b"" if shown.aside else shown.text.encode())
    for file in outcome.written:
        digest.update(file.path.read_bytes())
    return digest.digest()


def outputs_of(outcome: Outcome, root: Path) -> list[Path]:
    return [(root / name).resolve() for name in outcome.files]
