"""A checksum of some Python code together with the project's definitions that it uses."""

import ast
import functools
import hashlib
import sys
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any


def checksum_of(code: list[Any], module: ModuleType, root: Path) -> str:
    """It ignores layout and comments, and all code that the given code does not lead to."""
    texts: set[str] = set()
    for part in code:
        _collect(part, module, root, texts)
    return hashlib.sha256("\n".join(sorted(texts)).encode()).hexdigest()


def _collect(code: ast.AST, module: ModuleType, root: Path, texts: set[str]) -> None:
    """Add the code to ``texts``, and each definition in the project that it leads to."""
    if (text := ast.unparse(code)) in texts:
        return
    texts.add(text)
    for node in ast.walk(code):
        if isinstance(node, ast.Name):
            _follow(node.id, module, root, texts)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            _follow(node.attr, vars(module).get(node.value.id), root, texts)


def _follow(name: str, module: Any, root: Path, texts: set[str]) -> None:
    file = Path(getattr(module, "__file__", None) or "")
    if file.suffix != ".py" or not file.is_relative_to(root) or "site-packages" in file.parts:
        return
    for statement in _statements(file):
        if isinstance(statement, ast.ImportFrom):
            source = resolve_name("." * statement.level + (statement.module or ""), module.__package__)
            for alias in statement.names:
                if name == (alias.asname or alias.name) and sys.modules.get(source) is not module:
                    _follow(alias.name, sys.modules.get(source), root, texts)
        elif name in _defined(statement):
            _collect(statement, module, root, texts)


@functools.cache
def _statements(file: Path) -> list[ast.stmt]:
    return ast.parse(file.read_bytes()).body


def _defined(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    return {n.id for n in ast.walk(statement) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
