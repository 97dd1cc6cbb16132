"""A port on its bench."""

import ast
import json
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rparity.audit.findings import Place
from rparity.experiments.arguments import other_arguments
from rparity.experiments.bench import Bench
from rparity.experiments.calls import Argument, Call, Change, Edit, Parameter, Source
from rparity.experiments.python.logic import Logic, span_of
from rparity.experiments.python.usual import PYTHON
from rparity.experiments.side import Hints, Note, Side, outputs_of
from rparity.experiments.slices import ACTING
from rparity.sandbox.run import Remains
from rparity.scripts.outcome import Outcome, Packed, Statement
from rparity.scripts.python.syntax import parse_cell
from rparity.scripts.python_record import PythonRecord
from rparity.scripts.python_script import PythonScript

_SHOWS = ("print", "display")


class PortSide(Side):
    aim = "r_value"

    def __init__(self, port: PythonScript, outcome: Outcome, deadline: float) -> None:
        setup = port.setup
        self.bench = Bench(
            port.job("rparity.experiments.python.serve"),
            outputs_of(outcome, setup.root),
            json.dumps,
            deadline,
        )
        self._setup, self._cells, self._traces = setup, port.cells, port.traces()
        own = setup.name_of(setup.script)
        self.sources = [
            Source(f"{own} cell {cell.number}" if cell.number else own, cell.source, setup.script, position)
            for position, cell in enumerate(self._cells)
        ]
        for name, text in outcome.sources.items():
            path = setup.script if name == own else (setup.root / name).resolve()
            if name.endswith(".py") and any(map(path.is_relative_to, setup.copied)):
                self.sources.append(Source(name, text.removeprefix("\ufeff"), path))
        self._main = {source.name for source in self.sources if source.path == setup.script}
        self._first = min((int(s.unit) for s in outcome.statements if s.place.file in self._main), default=0)
        self._nodes: dict[tuple[Place, int | None], list[tuple[Source, ast.stmt]]] = {}
        for source in self.sources:
            for node in ast.walk(parse_cell(source.text, source.name)):
                if isinstance(node, ast.stmt) and not source.text.startswith(
                    "%", source.line_starts[node.lineno - 1]
                ):
                    key = Place(source.name, node.lineno), node.end_lineno
                    self._nodes.setdefault(key, []).append((source, node))
        self._callees: dict[tuple[str, int | None, str], tuple[str, list[Parameter]]] = {}
        super().__init__(outcome)
        # The threads that polars starts do not survive a fork.
        self.may_pause = "polars" not in outcome.environment.get("Python packages", ())

    def position_of(self, statement: Statement) -> int | None:
        return int(statement.unit) - self._first if statement.place.file in self._main else None

    def _place(self, edits: Sequence[Edit]) -> None:
        super()._place(edits)
        cells = [
            replace(cell, source=own.edited(edits))
            for cell, own in zip(self._cells, self.sources, strict=False)
        ]
        self.bench.place(
            self.bench.remains.scratch / "cells.json", json.dumps(list(map(vars, cells)), ensure_ascii=False)
        )

    def _read(self, remains: Remains) -> Outcome:
        self._traces.remains = remains
        return PythonRecord(self._setup, self._cells, self._traces).outcome()

    def _trace(self, edits: Sequence[Edit]) -> list[Note]:
        self._place(edits)
        if not (remains := self.bench.run(traced=True)):
            return []
        self._traces.remains, name_of = remains, self._traces.name_of
        notes, callees = pickle.loads((remains.scratch / "trace").read_bytes())
        self._callees = {
            (name_of(file), *rest): found for (file, *rest), found in callees.items()
        } | self._callees  # type: ignore[assignment]
        return [
            Note(Place(name_of(file), line), name, Packed("Python", data)) for file, line, name, data in notes
        ]

    def _expressions(self, statement: Statement) -> Iterator[tuple[Source, ast.AST, ast.AST]]:
        """Each piece of the statement's own code with its parent, but none that says where to write."""
        for source, node in self._nodes.get((statement.place, statement.end), ()):
            if statement.text and ast.unparse(node) != statement.text:
                continue
            pending: list[ast.AST] = [node]
            for parent in pending:
                parts = list(ast.iter_child_nodes(parent))
                if isinstance(parent, ast.Call) and ACTING.fullmatch(name := _name_of(parent)):
                    parts = parent.args if name in _SHOWS else [parent.func]  # type: ignore[assignment]
                for part in parts:
                    is_target = isinstance(getattr(part, "ctx", None), ast.Store) and not _selects(part)
                    if not (is_target or isinstance(part, ast.stmt | ast.ExceptHandler)):
                        pending.append(part)
                        if not (isinstance(part, ast.Call) and ACTING.fullmatch(_name_of(part))):
                            yield source, part, parent

    def calls(self, statement: Statement) -> list[Call]:
        nodes = (
            (source, node) for source, node, _ in self._expressions(statement) if isinstance(node, ast.Call)
        )
        return [self._call(source, node) for source, node in nodes if _name_of(node)]

    def _call(self, source: Source, node: ast.Call) -> Call:
        name = _name_of(node)
        package, parameters = self._callees.get((source.name, node.func.end_lineno, name), ("", []))
        names = iter([parameter.name for parameter in parameters if parameter.positional])
        arguments = []
        for given in sorted([*node.args, *node.keywords], key=lambda given: span_of(given, source)):
            start, end = span_of(given, source)
            if isinstance(given, ast.keyword):
                value = (
                    len(source.text) - len(source.text[start:].partition("=")[2].lstrip())
                    if given.arg
                    else start
                )
                arguments.append(Argument(given.arg or "", start, value, end))
            else:
                arguments.append(Argument(next(names, ""), start, start, end))
        start = span_of(node.func, source)[1] - len(name)
        return Call(
            source, name, start, span_of(node, source)[1], tuple(arguments), tuple(parameters), package
        )

    def changes(self, statement: Statement, hints: Hints) -> Iterator[Change]:
        # A compiled writer on a branch that the port never took could not be stopped.
        if statement.kind == "control" and self._setup.outside:
            return
        for call in self.calls(statement):
            yield from other_arguments(call, hints.calls, PYTHON)
        logic = None
        for source, node, parent in self._expressions(statement):
            logic = logic or Logic(source, statement.text, hints.text)
            yield from logic.changes(node, parent)


def _name_of(call: ast.Call) -> str:
    return getattr(call.func, "attr", getattr(call.func, "id", ""))


def _selects(target: ast.AST) -> bool:
    return any(isinstance(node, ast.Compare | ast.Call) for node in ast.walk(target))
