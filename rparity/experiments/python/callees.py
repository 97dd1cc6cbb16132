"""What a Python function can be asked for, from its signature, its annotations and its docstring."""

import contextlib
import enum
import inspect
import re
import sys
import typing
from collections.abc import Iterator
from typing import Any

from rparity.experiments.calls import Parameter

_MOST_CHOICES = 16
# The numpydoc, Google and Sphinx ways to start a parameter's entry.
_ENTRY = re.compile(r"(?::param (?:\w+ )?)?(\w+)(?: ?:(.*)| \((.*?)\):(.*)|)")
_OTHER_SECTIONS = re.compile(r"^(Returns|Yields|Raises|Examples?|Notes|See Also|Attributes):?$", re.MULTILINE)
_QUOTED = re.compile(r"""['"]([A-Za-z][\w.+-]{0,30})['"]""")
_TICKED = re.compile(r"`([A-Za-z][\w-]{0,30})`")
_LISTED = re.compile(r"""^\s*(?:[-*]|\d+\.) +[`'"]*([A-Za-z][\w-]*)[`'"]* *(?::|$|-)""", re.MULTILINE)
_TYPES = {
    "or",
    "of",
    "int",
    "float",
    "str",
    "bool",
    "tuple",
    "list",
    "dict",
    "callable",
    "array_like",
    "ndarray",
}
_CONSTANTS = ("True", "False", "None")


def _entries(text: str) -> dict[str, tuple[str, str]]:
    """The type and the description of each parameter in a docstring."""
    lines = _OTHER_SECTIONS.split(text)[0].split("\n")
    found: dict[str, tuple[str, str]] = {}
    name, depth = "", 0
    for line in filter(str.strip, lines):
        indent = len(line) - len(line.lstrip())
        if name and indent > depth:
            found[name] = found[name][0], f"{found[name][1]}\n{line}"
        elif (entry := _ENTRY.fullmatch(line.strip())) and entry[1] not in ("Args", "Parameters"):
            name, depth = entry[1], indent
            found[name] = entry[2] or entry[3] or "", entry[4] or ""
        else:
            name = ""
    return found


def _documented(kind: str, description: str, default: Any) -> Iterator[str]:
    if "bool" in kind:
        yield from ("True", "False")
    if listed := re.match(r"[^{]*\{([^}:]*)\}", kind + description) if "{" in kind else None:
        for word in re.findall(r"""[^\s,'"`|]+""", listed[1]):
            if word in _CONSTANTS or word.isdecimal():
                yield word
            elif word not in _TYPES:
                yield f'"{word}"'
    elif isinstance(default, str) or "str" in kind:
        # Backticks also mark the names of other parameters, so they count only if the default has them.
        ticked = _TICKED.findall(description)
        words = [
            *_LISTED.findall(description),
            *_QUOTED.findall(kind + description),
            *ticked * (str(default) in ticked),
        ]
        yield from (f'"{word}"' for word in words if word not in _CONSTANTS)


def _annotated(hint: Any, function: Any) -> Iterator[str]:
    if isinstance(hint, str):
        with contextlib.suppress(Exception):
            hint = eval(hint, vars(sys.modules[function.__module__]))
    if hint is bool or (isinstance(hint, str) and hint.startswith("bool")):
        yield from ("True", "False")
    elif isinstance(hint, str):
        yield from (f'"{word}"' for word in _QUOTED.findall(hint))
    elif typing.get_origin(hint) is typing.Literal:
        yield from filter(None, map(_spelled, typing.get_args(hint)))
    elif isinstance(hint, enum.EnumType) and not hint.__name__.startswith("_"):
        for member in list[Any](hint):
            yield _spelled(member.value) if issubclass(hint, str | int) else f"{hint.__name__}.{member.name}"
    else:
        for part in typing.get_args(hint) if type(None) in typing.get_args(hint) else ():
            yield from _annotated(part, function)


def _spelled(value: Any) -> str:
    if type(value) is str:
        return f'"{value}"'
    return repr(value) if type(value) in (bool, int, float, type(None)) else ""


def _parameters(function: Any) -> Iterator[Parameter]:
    try:
        signature = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        signature = [inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)]
    entries = _entries(text := inspect.getdoc(function) or "")
    for own in signature:
        if own.kind in (own.VAR_POSITIONAL, own.VAR_KEYWORD):
            continue
        hint = type(own.default) if isinstance(own.default, bool | enum.Enum) else own.annotation
        choices = [*_annotated(hint, function), *_annotated(own.annotation, function)]
        # A docstring may show its choices only in use, as method='single'.
        shown = (
            re.findall(rf"""\b{own.name} ?= ?['"]([\w-]+)['"]""", text)
            if isinstance(own.default, str)
            else []
        )
        choices += _documented(*entries.get(own.name, ("", "")), own.default)
        yield Parameter(
            own.name,
            _spelled(own.default),
            tuple(dict.fromkeys([*choices, *(f'"{word}"' for word in shown)]))[:_MOST_CHOICES],
            own.kind != own.KEYWORD_ONLY,
            own.default is own.empty,
        )
    if any(own.kind == own.VAR_KEYWORD for own in signature):
        # A method such as from_formula hands its other arguments to its class.
        owner = getattr(function, "__self__", None)
        inherited = _entries(inspect.getdoc(owner) or "") if isinstance(owner, type) else {}
        for name, entry in (inherited | entries).items():
            if all(name != own.name for own in signature) and name.islower():
                yield Parameter(name, "", tuple(dict.fromkeys(_documented(*entry, None)))[:_MOST_CHOICES])
        yield Parameter("**")


def describe(function: Any) -> tuple[str, list[Parameter]]:
    """The package that a function comes from, and its parameters. ``**`` stands for any other keyword."""
    package = str(getattr(function, "__module__", None) or type(function).__module__).partition(".")[0]
    try:
        return package, list(_parameters(function))
    except Exception:
        # Any object can be called, and can do anything when it is inspected.
        return package, []
