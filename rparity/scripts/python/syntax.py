"""Reading a port's code: notebook magics, and its statements with the variables that they use."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Any

_MAGIC = re.compile(r"(\s*)(?:[\w, ]+=\s*)?([%!?]+)(\w*)\s*(.*)|(\s*)[\w.]+\?+\s*")
# The rest of a cell under one of these is Python. Under any other, it is another language.
_WRAPPING = ("time", "timeit", "capture", "prun")


def parse_cell(source: str, name: str) -> ast.Module:
    """The code of a notebook's cell, with the magics that compute kept and the rest left out."""
    lines = source.split("\n")
    first = next(filter(str.strip, lines), "")
    if first.startswith("%%") and first[2:].partition(" ")[0] not in _WRAPPING:
        return ast.Module([], [])
    while True:
        try:
            return ast.parse("\n".join(lines), name)
        except SyntaxError as error:
            number = min(error.lineno or 1, len(lines)) - 1
            if not (magic := _MAGIC.fullmatch(lines[number])):
                raise
            lines[number] = (magic[1] or magic[5] or "") + _without_magic(magic)


def _without_magic(magic: re.Match[str]) -> str:
    if magic[2] == "%" and magic[3] == "time":
        return magic[0].strip().replace("%time", "", 1).strip() or "pass"
    if magic[2] == "%" and magic[3] == "cd":
        return f"__import__('os').chdir({magic[4].strip(chr(34) + chr(39))!r})"
    if magic[2] == "%" and magic[3] == "run":
        script = magic[4].removeprefix("-i ").split()[0]
        return f"globals().update(__import__('runpy').run_path({script!r}, globals(), '__main__'))"
    return "pass"


def statements_of(tree: ast.Module, first_unit: int = 0) -> Iterator[dict[str, Any]]:
    """The fields of a ``Statement`` for each statement, with its line in place of its place."""
    for unit, node in enumerate(tree.body, first_unit):
        yield from _walk(node, {"unit": str(unit), "scope": "", "loop": False})


def _walk(node: ast.stmt, at: dict[str, Any]) -> Iterator[dict[str, Any]]:
    own = [
        part
        for part in ast.iter_child_nodes(node)
        if not isinstance(part, ast.stmt | ast.ExceptHandler | ast.match_case)
    ]
    inner = [
        statement
        for part in ast.iter_child_nodes(node)
        if part not in own
        for statement in ([part] if isinstance(part, ast.stmt) else part.body)  # type: ignore[attr-defined]
    ]
    parts = [found for part in own for found in _in_order(part)]
    names = [part for part in parts if isinstance(part, ast.Name)]
    # A comprehension's variables are its own.
    private = {
        n.id
        for part in parts
        if isinstance(part, ast.comprehension)
        for n in ast.walk(part.target)
        if isinstance(n, ast.Name)
    }
    stored = [name.id for name in names if isinstance(name.ctx, ast.Store) and name.id not in private]
    changed = [root for part in parts if _is_change(part) and (root := _root(part))]
    is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    if is_function:
        kind, stored = "function", [node.name]  # type: ignore[attr-defined]
    elif inner:
        kind = "for" if isinstance(node, ast.For) else "control"
    else:
        kind = "assign" if stored else "change" if changed else "call"
    reads = [
        n.id
        for n in names
        if n.id not in private and (isinstance(n.ctx, ast.Load) or isinstance(node, ast.AugAssign))
    ]
    yield at | {
        "line": node.lineno,
        "end": node.end_lineno,
        "kind": kind,
        "targets": tuple(stored or changed),
        "reads": tuple(dict.fromkeys(reads)),
        "calls": tuple(
            getattr(p.func, "attr", getattr(p.func, "id", "")) for p in parts if isinstance(p, ast.Call)
        ),
        "strings": tuple(p.value for p in parts if isinstance(p, ast.Constant) and isinstance(p.value, str)),
        "text": "" if inner else ast.unparse(node),
    }
    at = at | ({"scope": stored[0], "loop": False} if is_function else {})
    for statement in inner:
        yield from _walk(statement, at | ({"loop": True} if isinstance(node, ast.For | ast.While) else {}))


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    for part in ast.iter_child_nodes(node):
        yield from _in_order(part)
    yield node


def _is_change(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        in_place = any(keyword.arg == "inplace" for keyword in node.keywords)
        return in_place or getattr(node.func, "attr", "") in ("append", "extend", "update", "insert", "add")
    return isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store)


def _root(node: Any) -> str:
    while not isinstance(node, ast.Name):
        if (node := getattr(node, "func", None) or getattr(node, "value", None)) is None:
            return ""
    return node.id


def entry_points(trees: Sequence[ast.Module]) -> set[str]:
    """The functions that do a script's work: those that one top-level statement calls, and no loop."""
    called = [
        (call, statement["loop"] or statement["scope"])
        for tree in trees
        for statement in statements_of(tree)
        for call in statement["calls"]
    ]
    names = [name for name, _ in called]
    repeated = {
        node.func.id
        for tree in trees
        for loop in ast.walk(tree)
        if isinstance(loop, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp)
        for node in ast.walk(loop.value if isinstance(loop, ast.DictComp) else loop.elt)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    }
    return {name for name, nested in called if not nested and names.count(name) == 1} - repeated
