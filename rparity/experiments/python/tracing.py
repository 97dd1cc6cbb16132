"""Noting the value of each assignment in a port and its modules, and what each call calls."""

import ast
import builtins
import pickle
from collections import Counter
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from rparity.experiments.python.callees import describe
from rparity.scripts.python.displays import is_figure, packed
from rparity.scripts.python.syntax import statements_of

_NOTE, _CALLEE = "__rparity_note__", "__rparity_callee__"
_MOST_PASSES = 12
_MOST_BYTES = 1 << 28


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str) -> None:
        self._file = file

    def _call(self, function: str, line: int | None, name: str, value: ast.expr) -> ast.expr:
        key = ast.Constant((self._file, line, name))  # type: ignore[arg-type]
        return ast.copy_location(ast.Call(ast.Name(function, ast.Load()), [key, value], []), value)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        # A compiler such as numba would not know our functions.
        return node if node.decorator_list and "jit" in ast.dump(node) else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        if name := getattr(node.func, "attr", getattr(node.func, "id", "")):
            node.func = self._call(_CALLEE, node.func.end_lineno, name, node.func)
        return node

    def visit_Return(self, node: ast.Return) -> ast.Return:
        self.generic_visit(node)
        node.value = node.value and self._call(_NOTE, node.lineno, "", node.value)
        return node

    def _noted(self, node: ast.stmt) -> list[ast.stmt]:
        targets = (
            next(statements_of(ast.Module([node], [])))["targets"] if getattr(node, "value", None) else ()
        )
        self.generic_visit(node)
        names = (ast.copy_location(ast.Name(name, ast.Load()), node) for name in targets)
        notes = [ast.Expr(self._call(_NOTE, node.lineno, name.id, name)) for name in names]
        return [node, *(ast.copy_location(note, node) for note in notes)]

    visit_Assign = visit_AugAssign = visit_AnnAssign = visit_Expr = _noted


class Tracer:
    """From when it is made, the project's modules are traced as they are imported."""

    def __init__(self, is_own: Callable[[str], bool]) -> None:
        self._is_own = is_own
        self._notes: list[tuple[Any, ...]] = []
        self._callees: dict[tuple[str, int, str], Any] = {}
        self._passes = Counter[Any]()
        self._room = _MOST_BYTES
        vars(builtins).update({_NOTE: self._note, _CALLEE: self._callees_note})
        usual = SourceFileLoader.source_to_code

        def source_to_code(loader: SourceFileLoader, data: Any, path: Any, **options: Any) -> CodeType:
            own = is_own(str(path))
            return usual(loader, self.rewritten(ast.parse(data), path) if own else data, path, **options)

        SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign,assignment]

    def rewritten(self, tree: ast.Module, file: str) -> ast.Module:
        return ast.fix_missing_locations(_Rewriter(file).visit(tree))

    def _note(self, key: tuple[str, int, str], value: Any) -> Any:
        self._passes[key] += 1
        is_wanted = self._passes[key] <= _MOST_PASSES and self._room > 0
        if is_wanted and not (isinstance(value, ModuleType | type) or is_figure(value)):
            self._notes.append((*key, data := packed(value)))
            self._room -= len(data)
        return value

    def _callees_note(self, key: tuple[str, int, str], function: Any) -> Any:
        self._callees.setdefault(key, function)
        return function

    def save(self, path: Path) -> None:
        callees = {key: describe(function) for key, function in self._callees.items()}
        path.write_bytes(pickle.dumps((self._notes, callees)))
