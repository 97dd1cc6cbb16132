"""The child process that imports a port's libraries once, and forks for each run. ``bench`` is its client."""

import __future__

import ast
import contextlib
import importlib.util
import json
import os
import signal
import sys
import warnings
from pathlib import Path
from typing import Any, NoReturn

from rparity.experiments.python.tracing import Tracer
from rparity.scripts.python.harvest import Watch, programs

_FAILED = 1


class Server:
    def __init__(self) -> None:
        pipes = Path(os.environ["RPARITY_PIPES"])
        self._replies = (pipes / "replies").open("wb", buffering=0)
        self._orders = (pipes / "orders").open("rb", buffering=0)
        self._watch, self._position = Watch(), 0

    def _reply(self, text: str) -> None:
        self._replies.write(f"{text}\n".encode())

    def start(self) -> None:
        watch = self._watch
        for _, tree, _ in programs(watch.script, watch.cells):
            for node in tree.body:
                self._import(node)
        # Each fork would otherwise import the readers of results anew.
        from rparity.objects import unfold

        unfold([sys.modules["numpy"].zeros(1)] if "numpy" in sys.modules else [])
        sys.addaudithook(self._guard)
        self._reply(str(watch.scratch))
        self._serve()

    def _import(self, node: ast.stmt) -> None:
        """The project's own modules wait, since a trial may change them."""
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module or ""] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
            with contextlib.suppress(Exception):
                specs = [importlib.util.find_spec(name.partition(".")[0]) for name in names]
                if all(
                    spec and spec.origin and not self._watch.effects.is_own(spec.origin) for spec in specs
                ):
                    exec(compile(ast.Module([node], []), "<imports>", "exec"), {})

    def _guard(self, event: str, arguments: tuple[Any, ...]) -> None:
        """A change may lead down a branch that the port never took. It is stopped before it does harm."""
        effects = self._watch.effects
        paths = arguments[:2] if event == "os.rename" else ()
        if event == "open" and not isinstance(arguments[0], int) and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            paths = arguments[:1]
        if effects.reasons or any(map(self._is_outside, paths)):
            os._exit(_FAILED)

    def _is_outside(self, path: Any) -> bool:
        real = Path(os.path.realpath(os.fsdecode(path)))
        is_cache = not {"__pycache__", ".cache"}.isdisjoint(real.parts)
        return not (real.is_relative_to(self._watch.scratch) or real.is_relative_to("/dev") or is_cache)

    def _serve(self) -> NoReturn:
        while self._orders.readline() == b"run\n":
            order = json.loads((self._watch.scratch / "order").read_bytes())
            with warnings.catch_warnings(action="ignore"):
                child = os.fork()
            if not child:
                try:
                    self._obey(order)
                finally:
                    os._exit(_FAILED)
            self._reply("failed" if os.waitpid(child, 0)[1] else "done")
        os._exit(0)

    def _obey(self, order: dict[str, Any]) -> NoReturn:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, order["seconds"])
        if order["pause"]:
            self._run(order["pause"], set(), None)
            signal.setitimer(signal.ITIMER_REAL, 0)
            self._reply("paused")
            self._serve()
        tracer = Tracer(self._watch.effects.is_own) if order["traced"] else None
        try:
            self._run(sys.maxsize, set(order["skipped"]), tracer)
        except SystemExit as ending:
            if ending.code not in (None, 0):
                raise
        if tracer:
            tracer.save(self._watch.scratch / "trace")
        else:
            unchanged = set(order["unchanged"])
            self._watch.save(lambda name: name not in unchanged)
        os._exit(0)

    def _run(self, end: int, skipped: set[int], tracer: Tracer | None) -> None:
        """Go on with the top-level statements, which are counted through all cells."""
        watch, number, flags = self._watch, 0, 0
        for name, tree, cell in programs(
            watch.script, json.loads((watch.scratch / "cells.json").read_bytes())
        ):
            body = []
            for node in tree.body:
                if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                    flags = __future__.annotations.compiler_flag
                if self._position <= number < end and number not in skipped:
                    body.append(node)
                number += 1
            part = ast.Module(body, [])
            part = tracer.rewritten(part, name) if tracer else part
            watch.run(compile(part, name, "exec", flags, dont_inherit=True), cell)
        self._position = end


if __name__ == "__main__":
    Server().start()
