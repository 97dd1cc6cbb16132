"""Where two scripts first part: each differing result, followed back through the statements that feed it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rparity.audit.findings import Finding, Place
from rparity.experiments.atoms import Atom, Pool, atoms_of, folded
from rparity.experiments.side import Note
from rparity.experiments.slices import ACTING, names_in
from rparity.objects import Fit
from rparity.scripts.flow import Flow
from rparity.scripts.outcome import Statement

# Solvers that agree still differ in their late digits.
_GAP, _SOLVERS_GAP = 1e-5, 1e-3
_MOST_STATEMENTS = 300
_FEW = 3


@dataclass(frozen=True)
class Trail:
    """The statements behind a result, nearest first. The way back ends at values that both sides have.

    ``suspects`` are those on the way, and ``cleared`` those behind it. ``strays`` are the values that the
    suspects gave and the other side never has, in the order in which they came.
    """

    start: Statement | None
    suspects: tuple[Statement, ...]
    cleared: tuple[Statement, ...]
    strays: tuple[Atom, ...]


class History:
    """One side's traced run. ``wrong`` has the name and place of each variable that was judged to differ."""

    def __init__(self, flow: Flow, notes: Sequence[Note], wrong: Iterable[tuple[str, Place | None]]) -> None:
        self.flow = flow
        places = {note.place: flow.at(note.place) for note in notes}
        self.atoms: list[Atom] = []
        self.pool = Pool(_GAP)
        self._new: set[Atom] = set()
        self._of: dict[int, list[Atom]] = defaultdict(list)
        labelled: dict[str, Pool] = defaultdict(lambda: Pool(0.0))
        for note in notes:
            # What a function returns goes by the function's name.
            statement = places[note.place]
            for atom in atoms_of(
                note, note.packed.value, folded(note.name or (statement.scope if statement else ""))
            ):
                if not labelled[atom.label].has(atom):
                    self._new.add(atom)
                    labelled[atom.label].add(atom)
                    self.pool.add(atom)
                self._of[id(statement)].append(atom)
                self.atoms.append(atom)
        # The right values in the wrong rows have a like on the other side, as far as a summary shows.
        self._misplaced = {
            atom
            for name, place in wrong
            for atom in (self._of.get(id(flow.at(place)), ()) if place else ())
            if name in (atom.note.name, f"{atom.note.name}.{atom.label}")
            and atom.is_column == (name != atom.note.name)
        }
        self._order = {atom: number for number, atom in enumerate(self.atoms)}
        self._writers: dict[str, list[Statement]] = defaultdict(list)
        self._bodies: dict[str, list[Statement]] = defaultdict(list)
        for statement in flow.statements:
            self._bodies[statement.scope].append(statement)
            # A bare call, such as model.fit(x, y), may change its object.
            changes = statement.kind == "call" and not any(map(ACTING.fullmatch, statement.calls))
            for name in (*statement.targets, *(statement.reads[:1] if changes and statement.calls else ())):
                self._writers[name].append(statement)

    def _writers_of(self, name: str, reader: Statement) -> Iterator[Statement]:
        """The last that surely ran before, and those in branches and loops since."""
        number = self.flow.number
        own = [s for s in self._writers.get(name, ()) if s.scope == reader.scope and s is not reader]
        yield from (s for s in own if s.loop and s.unit == reader.unit and number(s) > number(reader))
        for writer in reversed([s for s in own if number(s) < number(reader)]):
            yield writer
            beside = (s for s in self._bodies[writer.scope] if s.kind in ("for", "control"))
            if not any(
                s.place.file == writer.place.file
                and s.place.line < writer.place.line
                and s.unit == writer.unit
                for s in beside
            ):
                return
        if reader.scope or not own:
            yield from (s for s in reversed(self._writers.get(name, ())) if not s.scope or s.kind == "global")

    def _inputs(self, statement: Statement) -> Iterator[Statement]:
        for name in sorted(names_in(statement)):
            if name and name != statement.scope:
                yield from self._bodies.get(name, ())[-1:]
                yield from (s for s in self._bodies.get(name, ()) if s.text.startswith("return"))
            yield from self._writers_of(name, statement)
        for other in self._bodies[statement.scope]:
            is_around = other.place.file == statement.place.file and other.unit == statement.unit
            if is_around and other.kind in ("for", "control") and other.place.line <= statement.place.line:
                yield other

    def trail(self, place: Place | None, finding: Finding, other: "History") -> Trail:
        start = self.flow.at(place) if place else None
        # Estimates that are far nearer than the result differ by their solvers, which is not its cause.
        slack = min(max(_GAP, 10 ** -(1.5 + (finding.digits or 0))), _SOLVERS_GAP)
        pending = (
            [start] if start else [s for s in reversed(self.flow.statements) if s.text][:_MOST_STATEMENTS]
        )
        # What a function prints or writes comes from the arguments that it was called with.
        callers = [s for s in self.flow.statements if start and start.scope in s.calls and start.scope]
        pending += callers
        words = _words(finding.name)
        seen = set(map(id, pending))
        suspects, cleared, strays = list[Statement](), list[Statement](), []
        for statement in pending:
            atoms = self._of.get(id(statement), [])
            # A pipeline may make a column in one stage, and use it in the next.
            if any(atom in self._new and atom.label in words and not other.pool.has(atom) for atom in atoms):
                words |= _words(statement.text)
            named = [atom for atom in atoms if not atom.is_column or atom.label in words] or atoms
            astray = [
                atom
                for atom in named
                if atom in self._misplaced or not other.pool.has(atom, slack if atom.is_estimate else _GAP)
            ]
            is_start = statement is start
            if named and not astray and not is_start:
                cleared.append(statement)
                continue
            fresh = [atom for atom in astray if atom in self._new]
            is_passed = statement.kind == "change" and bool(named) and not fresh and not is_start
            (cleared if is_passed else suspects).append(statement)
            strays += fresh
            inputs = (
                [s for t in statement.targets for s in self._writers_of(t, statement)]
                if is_passed
                else self._inputs(statement)
            )
            words |= set() if is_passed else _words(statement.text)
            for earlier in inputs:
                if id(earlier) not in seen and len(seen) < _MOST_STATEMENTS:
                    seen.add(id(earlier))
                    pending.append(earlier)
        for statement in cleared:
            for earlier in self._inputs(statement):
                if id(earlier) not in seen and len(seen) < _MOST_STATEMENTS:
                    seen.add(id(earlier))
                    cleared.append(earlier)
        return Trail(
            start, tuple(suspects), tuple(cleared), tuple(sorted(strays, key=self._order.__getitem__))
        )


def _words(text: str) -> set[str]:
    return {folded(word) for pattern in (r"\w+", r"[\w.]+") for word in re.findall(pattern, text)}


@dataclass(frozen=True)
class Parting:
    """The first two statements that give unlike values, and those values where both were traced.

    ``inputs_agree`` if every value that the port's statement takes was seen to have its like in R.
    """

    r_place: Place | None
    port_place: Place | None
    r: Trail
    port: Trail
    values: tuple[Atom, Atom] | None = None
    inputs_agree: bool = False

    @property
    def origin(self) -> tuple[Place | None, str]:
        return self.port_place, self.values[1].label if self.values else ""

    def through(self, place: Place) -> "Parting":
        """The parting at a statement of the port that an experiment has shown to be at fault."""
        own = [
            s
            for s in self.port.suspects
            if s.text and s.place.file == place.file and s.place.line <= place.line <= s.end
        ]
        for ours in self.port.strays:
            if any(s.place == ours.note.place for s in own):
                is_first = ours.note.place == self.port.strays[0].note.place
                if theirs := _rival(ours, self.r.strays):
                    return Parting(theirs.note.place, place, self.r, self.port, (theirs, ours), is_first)
        is_same = any(s.place == self.port_place for s in own)
        return replace(self, port_place=place) if is_same else Parting(self.r_place, place, self.r, self.port)


def _rival(ours: Atom, theirs: Sequence[Atom]) -> Atom | None:
    """R's stray value that is meant to be the same thing."""
    named = [atom for atom in theirs if ours.label and atom.label == ours.label]
    if alike := [atom for atom in named if atom.size == ours.size]:
        return alike[0]
    # A table may have gained or lost rows. Each side may also pass through tables that the other has not.
    same_name = (
        a
        for a in (*named, *theirs)
        if folded(a.note.name) == folded(ours.note.name) != ""
        and (a in named or not (a.is_column and ours.is_column))
    )
    near = (a for a in named if a.is_column and ours.is_column and 0.7 < a.size / ours.size < 1.4)
    return next(near, None) or next(same_name, None)


def partings_of(findings: Mapping[str, Finding], in_r: History, in_port: History) -> dict[str, Parting]:
    """A result whose way back passes the place where another parts shares that place, if it is earlier."""
    own = {name: _parting_of(finding, in_r, in_port) for name, finding in findings.items()}
    order: dict[Place | None, int] = {
        atom.note.place: number for number, atom in reversed(list(enumerate(in_port.atoms)))
    }
    origins = {parting.port_place: parting for parting in own.values() if parting.values}

    def earliest(parting: Parting) -> Parting:
        passed = (origins.get(statement.place) for statement in parting.port.suspects)
        first = min(
            [parting, *filter(None, passed)], key=lambda p: order.get(p.port_place, len(in_port.atoms))
        )
        return replace(first, r=parting.r, port=parting.port)

    return {name: earliest(parting) for name, parting in own.items()}


def _unnamed_rival(ours: Atom, r: Trail, port: Trail) -> Atom | None:
    """Whatever their names, the first vectors that go astray on each side are one thing if as long."""
    # A fit has many parts that R's script never takes out, and is astray only if its estimates are.
    if isinstance(fit := ours.note.packed.value, Fit) and ours.label != folded(next(iter(fit.quantities))):
        return None
    claimed = {atom.label for atom in port.strays}
    theirs = r.strays[0] if r.strays and ours is port.strays[0] else None
    is_like = theirs and theirs.key == ours.key and ours.size > _FEW and theirs.label not in claimed
    return theirs if is_like else None


def _parting_of(finding: Finding, in_r: History, in_port: History) -> Parting:
    r = in_r.trail(finding.r_place, finding, in_port)
    port = in_port.trail(finding.port_place, finding, in_r)
    for ours in port.strays:
        if theirs := _rival(ours, r.strays) or _unnamed_rival(ours, r, port):
            if ours.size != theirs.size and _is_healed(ours, port, in_port, in_r):
                continue
            is_first = ours.note.place == port.strays[0].note.place
            return Parting(theirs.note.place, ours.note.place, r, port, (theirs, ours), is_first)
    return Parting(_computing(r, finding.r_place), _computing(port, finding.port_place), r, port)


def _is_healed(stray: Atom, trail: Trail, ours: History, theirs: History) -> bool:
    """Whether most of the result's own table agrees, which other rows would have moved."""
    last = trail.strays[-1].note
    columns = [atom for atom in ours.atoms if atom.note is last and atom.is_column]
    agreeing = sum(atom.is_particular and theirs.pool.has(atom) for atom in columns)
    return last is not stray.note and agreeing >= max(1, sum(not theirs.pool.has(atom) for atom in columns))


def _computing(trail: Trail, given: Place | None) -> Place | None:
    """Without a pair of values, the last statement that computes, and does not just show or save."""
    if trail.strays and trail.start:
        return trail.strays[-1].note.place
    return given
