"""The child process that runs a port as ``__main__``, and saves what it did.

It imports no library before the port does, since a port may set one up first.
"""

import ast
import builtins
import json
import os
import pickle
import platform
import random
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from rparity.scripts.python.displays import Displays, TablesAsText, is_figure, packed
from rparity.scripts.python.effects import Effects
from rparity.scripts.python.syntax import entry_points, parse_cell

_SHOW, _LOCALS = "__rparity_show__", "__rparity_locals__"


def _keeping_locals(tree: ast.Module, names: set[str]) -> None:
    """A port may do all its work inside ``main()``, so its variables are noted when that returns."""
    for node in tree.body:
        if (
            isinstance(node, ast.FunctionDef)
            and node.name in names
            and "jit" not in ast.dump(ast.Tuple(node.decorator_list))
        ):
            (note,) = ast.parse(f"{_LOCALS}({node.name!r}, locals())").body
            kept = ast.get_docstring(node) is not None
            guard = ast.Try(node.body[kept:] or [ast.Pass()], [], [], [note])
            node.body[kept:] = [ast.copy_location(guard, node.body[-1])]


def _showing_last(tree: ast.Module, source: str) -> None:
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        rest = source.split("\n")[(last.end_lineno or 1) - 1].encode()[last.end_col_offset :]
        if not rest.lstrip().startswith(b";"):
            last.value = ast.copy_location(
                ast.Call(ast.Name(_SHOW, ast.Load()), [last.value], []), last.value
            )


def programs(script: Path, cells: list[dict[str, Any]]) -> list[tuple[str, ast.Module, dict[str, Any]]]:
    """The name, the code as it is run, and the options of each cell. A plain script is one cell."""
    names = [f"{script} cell {cell['number']}" if cell["number"] else str(script) for cell in cells]
    trees = [parse_cell(cell["source"], name) for cell, name in zip(cells, names, strict=True)]
    if not cells:
        names, trees, cells = [str(script)], [ast.parse(script.read_bytes(), script)], [{}]
    working = entry_points(trees)
    for tree, cell in zip(trees, cells, strict=True):
        _keeping_locals(tree, working)
        if cell.get("shows_last"):
            _showing_last(tree, cell["source"])
        ast.fix_missing_locations(TablesAsText().visit(tree))
    return list(zip(names, trees, cells, strict=True))


def _variables(namespace: dict[str, Any]) -> dict[str, bytes]:
    return {
        name: packed(value)
        for name, value in namespace.items()
        if not (name.startswith("_") or isinstance(value, ModuleType | type) or is_figure(value))
        and not (callable(value) and hasattr(value, "__name__"))
    }


def _without_ipython(display: Any) -> None:
    """A notebook imports ``display`` from IPython, which need not be installed here and would not tell us."""
    module = ModuleType("IPython.display")
    vars(module).update(display=display, __getattr__=lambda name: lambda data=None, *more, **options: data)
    vars(module)["__path__"] = []
    package = ModuleType("IPython")
    vars(package).update(display=module, get_ipython=lambda: None, version_info=(9, 0, 0), __path__=[])
    sys.modules.update({"IPython": package, "IPython.display": module})


class Watch:
    """This process, made ready to run a port. Its arguments start with the scratch folder and the port."""

    def __init__(self) -> None:
        self.scratch, self.script = Path(sys.argv[1]), Path(sys.argv[2]).absolute()
        copy = f"{self.scratch}/copy"
        self.cells = json.loads((self.scratch / "cells.json").read_bytes())
        self.effects = Effects(copy)
        self._displays = Displays(self.effects)
        display = self._displays.install()
        self._scopes: dict[str, dict[str, Any]] = {}
        vars(builtins).update(
            {_SHOW: display, _LOCALS: lambda name, values: self._scopes.update({name: dict(values)})}
        )
        if self.cells:
            vars(builtins)["display"] = display
            _without_ipython(display)

        self._main = ModuleType("__main__")
        self._main.__file__ = str(self.script)
        sys.modules["__main__"], sys.argv = self._main, sys.argv[2:]
        # A project that is installed for development is imported from the copy too.
        ours = str(Path(__file__).parents[3])
        inside = {entry: copy + entry for entry in sys.path if entry != ours and "site-packages" not in entry}
        moved = {
            entry: path
            for entry, path in inside.items()
            if Path(path).is_dir() and os.path.realpath(path) == path
        }
        sys.path[:] = [str(self.script.parent), *(moved.get(entry, entry) for entry in sys.path)]
        sys.dont_write_bytecode = True
        sys.addaudithook(self.effects.note)
        self._state = random.getstate()

    def run(self, code: CodeType, cell: dict[str, Any]) -> None:
        self._displays.hidden = cell.get("hidden", False)
        try:
            exec(code, vars(self._main))
        except Exception:
            if not cell.get("may_fail"):
                raise

    def save(self, wanted: Callable[[str], bool] = lambda name: True) -> None:
        """Write the record, with the ``wanted`` variables."""
        effects = self.effects
        modules = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
        record = {
            "effects": {
                name: list(getattr(effects, name)) for name in ("read", "written", "listed", "reasons")
            },
            "modules": [file for names in modules if effects.is_own(file := str(names.get("__file__")))],
            "versions": {
                str(names.get("__name__")): version
                for names in modules
                if isinstance(version := names.get("__version__"), str)
            },
            "Python": platform.python_version(),
            "drew_random": random.getstate() != self._state,
            "events": self._displays.events,
            "scopes": {
                scope: _variables({name: value for name, value in values.items() if wanted(name)})
                for scope, values in {**self._scopes, "": vars(self._main)}.items()
            },
        }
        (self.scratch / "record").write_bytes(pickle.dumps(record, pickle.HIGHEST_PROTOCOL))


def _main() -> None:
    watch, process = Watch(), os.getpid()
    try:
        for name, tree, cell in programs(watch.script, watch.cells):
            watch.run(compile(tree, name, "exec", dont_inherit=True), cell)
    except SystemExit as ending:
        if ending.code not in (None, 0):
            raise
    except Exception as error:
        frames = error.__traceback__
        while frames and not watch.effects.is_own(frames.tb_frame.f_code.co_filename):
            frames = frames.tb_next
        traceback.print_exception(error.with_traceback(frames))
        sys.exit(1)
    if os.getpid() == process:
        watch.save()


if __name__ == "__main__":
    _main()
