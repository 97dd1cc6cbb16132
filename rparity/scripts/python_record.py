"""Reading what ``python/harvest.py`` saved."""

import ast
import pickle
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from rparity.audit.findings import Place
from rparity.scripts.documents import Cell
from rparity.scripts.flow import Flow
from rparity.scripts.outcome import Outcome, Packed, Role, Shown, Statement, Variable
from rparity.scripts.project import Setup
from rparity.scripts.python.syntax import parse_cell, statements_of
from rparity.scripts.traces import Traces

_DRAWS = re.compile(r"\b(?:random|default_rng|RandomState|Rng|rvs|sample|shuffle|permutation|bootstrap)\b")
_IMPORTED = re.compile(r"^\s*(?:from\s+(\w+)|import\s+(.+))", re.MULTILINE)
_BARE_NAME = re.compile(
    r"(?:print|display)\((?:'[^']*', )?(\w+)(?:\.(?:round|to_string|to_markdown)\([^()]*\))*\)|(\w+)"
)
_READERS = re.compile(r"read_|scan_|load|open$|Path$|ArgumentParser$|parse_args$")
# What is left of the standard error stream without warnings and progress bars is the port's log.
_NOISE = re.compile(r"^.*:\d+: \w*Warning: .*\n(?:(?:.*\n){0,12}?  \S.*\n)?|^.*\r.*", re.MULTILINE)


class PythonRecord:
    def __init__(self, setup: Setup, cells: Sequence[Cell], traces: Traces) -> None:
        self._setup, self._traces = setup, traces
        self._record = pickle.loads((traces.remains.scratch / "record").read_bytes())
        modules = map(traces.remains.as_users, self._record["modules"])
        self._modules = [Path(file) for file in dict.fromkeys(modules) if file != str(setup.script)]
        self._flow = Flow(list(self._statements(cells)))

    def outcome(self) -> Outcome:
        record, effects = self._record, self._record["effects"]
        is_notebook = self._setup.script.suffix == ".ipynb"
        outcome = self._traces.outcome(
            self._flow,
            code=[str(file) for file in (*[self._setup.script] * (not is_notebook), *self._modules)],
            read=effects["read"],
            written=effects["written"],
            listed=effects["listed"],
            effects=effects["reasons"],
        )
        code = "\n".join(outcome.sources.values())
        imported = {
            word for line in _IMPORTED.findall(code) for word in re.findall(r"(?<!\.)\b\w+", " ".join(line))
        }
        versions = {name: record["versions"][name] for name in sorted(imported & record["versions"].keys())}
        return replace(
            outcome,
            variables=dict(self._variables()),
            shown=tuple(self._shown()),
            drew_random=record["drew_random"] or bool(_DRAWS.search(code)),
            environment={
                "Python": record["Python"],
                "Python packages": {
                    name: v for name, v in versions.items() if name not in sys.stdlib_module_names
                },
            },
        )

    def _statements(self, cells: Sequence[Cell]) -> Iterator[Statement]:
        script = self._setup.script
        files = [
            file
            for file in (*self._modules, *[script] * (not cells))
            if file.suffix != ".so" and file.is_file()
        ]
        trees = [(str(file), ast.parse(file.read_bytes())) for file in files]
        for cell in cells:
            name = f"{script} cell {cell.number}" if cell.number else str(script)
            trees.append((name, parse_cell(cell.source, name)))
        units = 0
        for name, tree in trees:
            for fields in statements_of(tree, units):
                yield Statement(Place(self._setup.name_of(name), fields.pop("line")), **fields)
            units += len(tree.body)

    def _variables(self) -> Iterator[tuple[str, Variable]]:
        """Those of the functions that do the work, and then the global ones, which take their names."""
        for scope, values in self._record["scopes"].items():
            own = [statement for statement in self._flow.statements if statement.scope == scope]
            writers = {name: statement for statement in own for name in statement.targets}
            for name, data in values.items():
                if (writer := writers.get(name)) is None:
                    if not scope:
                        yield name, Variable(Packed("Python", data), "context")
                    continue
                role = self._role_of(name, writer)
                yield (
                    name,
                    Variable(Packed("Python", data), role, writer.place, sources=self._flow.sources(writer)),
                )

    def _role_of(self, name: str, writer: Statement) -> Role:
        later = self._flow.statements[self._flow.number(writer) + 1 :]
        # Printing, drawing or saving a value leaves it as final as it was.
        users = [s for s in later if name in s.reads and s.scope == writer.scope and s.kind != "call"]
        if writer.kind == "for" or (
            writer.loop and writer.kind == "assign" and name not in writer.reads and users
        ):
            return "working" if all(s.unit == writer.unit for s in users) else "context"
        if writer.kind == "assign" and writer.calls and _READERS.match(writer.calls[-1]):
            return "data"
        if users:
            return "context"
        return "result" if writer.reads or writer.calls or writer.kind != "assign" else "constant"

    def _shown(self) -> Iterator[Shown]:
        remains = self._traces.remains
        output = (remains.scratch / "output").read_bytes()
        done = 0

        def text(start: int, end: int | None) -> str:
            return remains.as_users(output[start:end].decode(errors="replace"))

        statements: dict[Place, Statement | None] = {}
        for event in self._record["events"]:
            start, end = event["span"]
            if start > done:
                yield Shown(text(done, start))
            place = Place(self._traces.name_of(event["place"][0]), event["place"][1])
            if place not in statements:
                statements[place] = self._flow.at(place)
            code = statement.text if (statement := statements[place]) else ""
            place = statement.place if statement else place
            if any(data for _, data in event["pieces"]):
                bare = _BARE_NAME.fullmatch(code)
                for is_text, pieces in groupby(event["pieces"], key=lambda piece: piece[1] is None):
                    if is_text:
                        yield Shown(" ".join(piece for piece, _ in pieces) + "\n", place, code=code)
                        continue
                    for piece, data in pieces:
                        yield Shown(
                            piece + "\n",
                            place,
                            Packed("Python", data),
                            code,
                            (bare[1] or bare[2]) if bare else "",
                        )
            elif event["pieces"]:
                yield Shown(text(max(start, done), end), place, code=code)
            done = max(done, end)
        if done < len(output):
            yield Shown(text(done, None))
        if logged := _NOISE.sub("", (remains.scratch / "errors").read_bytes().decode(errors="replace")):
            yield Shown(remains.as_users(logged))
