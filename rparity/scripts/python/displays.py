"""Noting what a port prints or displays, and where in its output."""

import ast
import builtins
import datetime
import functools
import numbers
import os
import pickle
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from rparity.scripts.python.effects import Effects

_MOST_EVENTS = 20_000
_MOST_OBJECTS = 2_000
_FIGURES = ("matplotlib", "seaborn", "plotnine", "plotly", "altair", "bokeh", "PIL")
_AS_TEXT = ("to_string", "to_markdown", "as_text")
KEEPER = "__rparity_table__"


def packed(value: Any) -> bytes:
    from rparity.objects import unfold

    return pickle.dumps(unfold(value), pickle.HIGHEST_PROTOCOL)


def is_figure(value: Any) -> bool:
    if isinstance(value, list | tuple) or type(value).__name__ == "ndarray":
        return any(type(part).__module__.startswith(_FIGURES) for part in getattr(value, "flat", value)[:3])
    return type(value).__module__.startswith(_FIGURES)


def _change_values(options: dict[str | None, ast.expr]) -> bool:
    """Whether a table's text may show other cells than the table has."""
    code = [node for option in options.values() for node in ast.walk(option)]
    return (
        not options.keys().isdisjoint({"columns", "formatters", "header", None})
        or any(isinstance(node, ast.BinOp | ast.IfExp | ast.Call) for node in code)
        or any(isinstance(node, ast.Constant) and "%}" in str(node.value) for node in code)
        or any(map(str.isdecimal, str(getattr(options.get("na_rep"), "value", ""))))
    )


class TablesAsText(ast.NodeTransformer):
    """Passes the table of ``print(table.to_string())`` through ``Displays.keep``."""

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        for argument in node.args if getattr(node.func, "id", "") == "print" else ():
            method = getattr(argument, "func", None)
            if isinstance(method, ast.Attribute) and method.attr in _AS_TEXT:
                options = {keyword.arg: keyword.value for keyword in getattr(argument, "keywords", ())}
                if not _change_values(options):
                    given = [method.value, options.get("index", ast.Constant(True))]
                    keeper = ast.Call(ast.Name(KEEPER, ast.Load()), given, [])
                    method.value = ast.fix_missing_locations(ast.copy_location(keeper, method.value))
        return node


class Displays:
    """Each event has its span in the output, its place, and its pieces: texts, or objects with theirs."""

    def __init__(self, effects: Effects) -> None:
        self.events: list[dict[str, Any]] = []
        self.hidden = False
        self._effects, self._print = effects, builtins.print
        self._objects = 0
        self._kept: list[Any] = []

    def install(self) -> Callable[..., None]:
        """Replace ``print``, and return the function that stands for Jupyter's ``display``."""

        @functools.wraps(self._print)
        def watched(*values: Any, **options: Any) -> None:
            self._show(sys._getframe(1), values, options)

        def display(*values: Any, **options: Any) -> None:
            for value in values:
                if value is not None and not is_figure(value):
                    self._show(sys._getframe(1), (_displayed(value),), {})

        builtins.print = watched
        setattr(builtins, KEEPER, self.keep)
        return display

    def keep(self, table: Any, shows_index: bool) -> Any:
        self._kept.append(table if shows_index else table.reset_index(drop=True))
        return table

    def _show(self, frame: FrameType, values: tuple[Any, ...], options: dict[str, Any]) -> None:
        kept, self._kept = self._kept, []
        start = os.fstat(1).st_size
        self._print(*values, **options)
        end = os.fstat(1).st_size
        if (
            end == start
            or len(self.events) >= _MOST_EVENTS
            or not self._effects.is_own(frame.f_code.co_filename)
        ):
            return
        pieces: list[tuple[str, bytes | None]] = []
        for position, value in enumerate(values, 1):
            if isinstance(value, str) and kept and "\n" in value.strip():
                pieces.append((value, self._packed(kept.pop(0))))
            elif (
                _is_plain(value)
                or (position < len(values) and _is_a_label(value))
                or self._words_itself(value)
            ):
                pieces.append((str(value), None))
            else:
                pieces.append((str(value), self._packed(value)))
        self.events.append(
            {
                "span": (start, end),
                "place": (frame.f_code.co_filename, frame.f_lineno),
                "pieces": [] if self.hidden else pieces,
            }
        )

    def _words_itself(self, value: Any) -> bool:
        """Whether the port has its own code for the object's text, which may be anything."""
        kind = type(value)
        method = kind.__repr__ if kind.__str__ is object.__str__ else kind.__str__
        code = getattr(method, "__code__", None)
        return code is not None and self._effects.is_own(code.co_filename)

    def _packed(self, value: Any) -> bytes | None:
        self._objects += 1
        return packed(value) if self._objects <= _MOST_OBJECTS else None


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | numbers.Number) or value is None or type(value).__name__ == "bool"


def _is_a_label(value: Any) -> bool:
    """Whether it is a group's key, which ``print(key, mean)`` puts before that group's numbers."""
    if isinstance(value, tuple) and not hasattr(value, "_fields"):
        return any(isinstance(part, str) or _is_a_label(part) for part in value)
    return isinstance(value, datetime.date) or type(value).__name__ in ("Interval", "Period")


def _displayed(value: Any) -> Any:
    """What a notebook shows of a value: the table of a styled one, and the text of Markdown or HTML."""
    if type(value).__name__ == "Styler" or type(value).__module__.startswith("IPython"):
        return getattr(value, "data", value)
    return value
