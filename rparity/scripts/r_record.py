"""Reading what ``r/watch.R`` saved."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rparity.audit.findings import Place
from rparity.sandbox.run import Remains
from rparity.scripts.flow import Flow
from rparity.scripts.outcome import Kind, Outcome, Packed, Shown, Statement, Variable
from rparity.scripts.project import Setup
from rparity.scripts.r_roles import Roles, Step
from rparity.scripts.traces import Traces
from rparity.values import wire
from rparity.values.node import Node

_KINDS: dict[str, Kind] = {"<-": "assign", "=": "assign", "<<-": "global"}
_EFFECTS = {
    "starts a program": r"system2?|shell|pipe|r_bg|exec_(wait|internal)",
    "opens a network connection": r"download\.file|socketConnection|GET|POST|PUT|req_perform|curl\w*",
    "opens a database": r"dbConnect|odbc(Driver)?Connect|dbPool|mongo",
    "deletes a file": r"unlink|file\.remove|(file|dir)_delete",
}
_BARE_NAME = re.compile(r"(?:print\()?([A-Za-z.][\w.]*)(?:, .*)?\)?")


def _entries(node: Node) -> dict[str, Any]:
    return node.entries() if len(node.values) else {}


def _plain(node: Node) -> dict[str, Any]:
    """A list of vectors, as lists."""
    return {name: list(vector.values) for name, vector in node.entries().items()}


def _packed(node: Node) -> Packed | None:
    return Packed("R", node.values.tobytes()) if node.type == "raw" else None


class RRecord:
    def __init__(self, setup: Setup, remains: Remains, traces: Traces) -> None:
        self._remains, self._traces, self._setup = remains, traces, setup
        self._record = wire.load((remains.scratch / "record").read_bytes()).entries()
        self._keys: dict[str, list[Statement]] = defaultdict(list)
        self._flow = Flow(list(self._statements()))
        self._steps = [_plain(step) for step in self._record["steps"].values]
        self._roles = Roles(self._flow, list(map(self._step, self._steps)))
        self._figures: list[str] = []

    def outcome(self) -> Outcome:
        record, traces = self._record, self._traces
        effects = _plain(record["effects"])
        calls = {call for statement in self._flow.statements for call in statement.calls}
        named = [text for text, names in _EFFECTS.items() if any(re.fullmatch(names, call) for call in calls)]
        stored = {traces.name_of(path): _packed(node) for path, node in _entries(record["stored"]).items()}
        outcome = traces.outcome(
            self._flow,
            code=[*_entries(record["syntax"]), str(self._setup.folder / ".Rprofile")],
            read=effects["read"],
            written=effects["written"],
            listed=effects["listed"],
            effects=named + ["opens a network connection"] * bool(effects["network"]),
            units_at=self._units_at,
        )
        variables, shown = dict(self._variables()), tuple(self._shown())
        return replace(
            outcome,
            variables=variables,
            shown=shown,
            written=tuple(replace(file, packed=stored.get(file.name)) for file in outcome.written),
            figures=outcome.figures or tuple(self._figures),
            drew_random=bool(record["drew_random"].values[0]),
            moved=bool(record["moved"].values[0]),
            environment=self._environment(outcome),
            warnings=tuple(record["warnings"].values),
            unnamed=tuple(filter(None, map(_packed, record["unnamed"].values))),
        )

    def _environment(self, outcome: Outcome) -> dict[str, Any]:
        record = self._record
        named = {*record["attached"].values, *re.findall(r"([\w.]+)::", "\n".join(outcome.sources.values()))}
        return {
            "R": record["R"].values[0],
            "packages": {name: v for name, v in sorted(_entries(record["loaded"]).items()) if name in named},
            "locale": record["locale"].values[0],
            "rng": record["rng"].values,
        }

    def _statements(self) -> Iterator[Statement]:
        for file, rows in _entries(self._record["syntax"]).items():
            name = self._traces.name_of(file)
            for row in map(_plain, rows.values):
                statement = Statement(
                    Place(name, int(row["line"][0])),
                    int(row["end"][0]),
                    row["unit"][0],
                    _KINDS.get(row["kind"][0], row["kind"][0]),
                    tuple(filter(None, row["target"])),
                    tuple(filter(None, row["reads"])),
                    tuple(row["calls"]),
                    tuple(map(self._remains.as_users, row["strings"])),
                    self._remains.as_users(" ".join(row["text"][0].split())),
                    row["scope"][0],
                    bool(row["loop"][0]),
                )
                for key in row["keys"]:
                    self._keys[key].append(statement)
                yield statement

    def _step(self, step: dict[str, Any]) -> Step:
        file = self._traces.name_of(step["file"][0])
        return Step(file, step["unit"][0], frozenset(step["read"]), frozenset(step["written"]))

    def _units_at(self, time: float) -> list[tuple[str, str]]:
        """The top-level statement that was running. A file's time may lag the clock by a tick."""
        ended = (i for i, step in enumerate(self._steps) if step["time"][0] >= time)
        first = next(ended, len(self._steps))
        return [(step.file, step.unit) for step in self._roles.steps[first : first + 3]]

    def _variables(self) -> Iterator[tuple[str, Variable]]:
        as_read = _entries(self._record["as_read"])
        for name, node in _entries(self._record["variables"]).items():
            if (packed := _packed(node)) is None:
                self._figures.append(name)
                continue
            writer = self._roles.writer(name)
            yield (
                name,
                Variable(
                    packed,
                    self._roles.role_of(name),
                    writer.place if writer else None,
                    self._roles.columns_as_read(_entries(as_read[name]).items() if name in as_read else ()),
                    sorted_by=self._flow.sorted_by(writer),
                ),
            )

    def _shown(self) -> Iterator[Shown]:
        """The output, cut up by the statements that printed it."""
        output = (self._remains.scratch / "output").read_bytes()
        events = defaultdict(list)
        for event in self._record["events"].values:
            events[int(event.entries()["step"].values[0])].append(event.entries())
        done = int(self._record["start"].values[0])

        def text(start: int, end: int) -> str:
            return self._remains.as_users(output[start:end].decode(errors="replace"))

        for number, step in enumerate(self._steps):
            own = self._roles.statements_of(number)
            end = int(step["offset"][0])
            # What a package prints while it computes a value, such as its iterations, was not asked for.
            asked = end >= 0 and not (own and own[-1].kind in ("assign", "global", "change"))
            last = own[-1] if own else None
            for event in events[number]:
                start, stop = (int(event[name].values[0]) for name in ("start", "end"))
                if asked and len(own) == 1 and start > done:
                    yield self._one(text(done, start), last, None)
                callers = self._keys.get(event["key"].values[0], [])
                caller = next((s for s in callers if s in own), callers[0] if callers else last)
                said = event["said"].values[0] if "said" in event else text(max(start, done), stop)
                yield self._one(self._remains.as_users(said), caller, _packed(event["value"]))
                done = max(done, stop)
            if asked and end > done:
                yield self._one(text(done, end), last, None)
            done = max(done, abs(end))

    def _one(self, text: str, statement: Statement | None, packed: Packed | None) -> Shown:
        if statement is None:
            return Shown(text, Place(self._setup.name_of(self._setup.script), 1), packed)
        bare = _BARE_NAME.fullmatch(statement.text) if packed else None
        return Shown(
            text,
            statement.place,
            packed,
            statement.text,
            bare[1] if bare else "",
            self._roles.is_aside(statement),
            self._flow.sorted_by(statement),
        )


def has_record(remains: Remains) -> bool:
    return Path(remains.scratch, "record").exists()
