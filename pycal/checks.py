"""Checks of a call's keywords and scalar arguments, and warnings that point at the caller's own line."""

import inspect
import math
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import wraps
from numbers import Real
from typing import Any, TypeVar, cast

import numpy as np

from pycal.errors import ArgumentError, DataError, PycalWarning

Function = TypeVar("Function", bound=Callable[..., Any])

_MOST_LISTED = 12


def listing(names: Sequence[object]) -> str:
    """The first few names, for a message."""
    shown = ", ".join(repr(name) for name in names[:_MOST_LISTED])
    return shown if len(names) <= _MOST_LISTED else f"{shown} and {len(names) - _MOST_LISTED:,} more"


def hint(name: object, choices: Iterable[object], otherwise: str = "The choices are") -> str:
    """A sentence that offers the choice nearest to a mistaken name, or else lists the choices."""

    def bare(text: object) -> str:
        return "".join(filter(str.isalnum, str(text)[:100].casefold()))

    choices = list(choices)
    known = {bare(choice): choice for choice in reversed(choices)}
    close = get_close_matches(bare(name), known, n=1)
    return f"Did you mean {known[close[0]]!r}?" if close else f"{otherwise}: {listing(choices) or 'none'}."


def public(function: Function) -> Function:
    """Make a function refuse an unknown keyword with an ``ArgumentError`` that names the nearest one."""
    parameters = inspect.signature(function).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return function
    names = [name for name, each in parameters.items() if each.kind is not each.VAR_POSITIONAL]
    known = frozenset(names)

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        if not known.issuperset(keywords):
            unknown = next(keyword for keyword in keywords if keyword not in known)
            advice = hint(unknown, (name for name in names if name != "self"), "It takes")
            raise ArgumentError(f"{function.__name__}() has no argument {unknown!r}. {advice}")
        return function(*arguments, **keywords)

    return cast(Function, checked)


class PublicMethods:
    """A base class that makes every method of its subclasses ``public``, unless its name starts with _."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name, member in list(vars(cls).items()):
            if inspect.isfunction(member) and not name.startswith("_"):
                setattr(cls, name, public(member))


def read_only(values: np.ndarray) -> np.ndarray:
    """A view that cannot be written to: what a result hands out in place of its own array."""
    view = values.view()
    view.setflags(write=False)
    return view


def number(value: Any, name: str, *, above: float = -math.inf, least: float = -math.inf) -> float:
    """A finite number within its limits."""
    if not isinstance(value, Real) or not math.isfinite(value):
        raise DataError(f"{name} must be a finite number; found {value!r}.")
    value = float(value)
    if value <= above or value < least:
        limit = f"above {above:g}" if value <= above else f"at least {least:g}"
        raise DataError(f"{name} must be {limit}; found {value:g}.")
    return value


def whole_number(value: Any, name: str, *, least: int) -> int:
    """A whole number of at least ``least``."""
    checked = number(value, name, least=least)
    if not checked.is_integer():
        raise DataError(f"{name} must be a whole number; found {checked:g}.")
    return int(checked)


def flag(value: Any, name: str) -> bool:
    """A truth value. Text such as "FALSE" would count as true, so it is refused."""
    if not isinstance(value, bool | np.bool_):
        raise DataError(f"{name} must be True or False; found {value!r}.")
    return bool(value)


def choice(value: Any, name: str, options: Collection[str]) -> str:
    """The option that ``value`` names or begins, as R's ``match.arg``."""
    matches = [option for option in options if isinstance(value, str) and option.startswith(value)]
    if value in matches:
        return value
    if len(matches) != 1:
        raise DataError(f"{name} must be one of {', '.join(map(repr, options))}; found {value!r}.")
    return matches[0]


def warn(message: str) -> None:
    """Issue a ``PycalWarning`` from the first line outside pycal that led here."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and frame.f_globals.get("__name__", "").startswith(("pycal.", "functools")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PycalWarning, stacklevel=level)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Hold back warnings. Afterwards the list has the distinct texts of pycal's own."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield notes
    assert caught is not None
    notes += dict.fromkeys(str(w.message) for w in caught if issubclass(w.category, PycalWarning))


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Put ``subject`` before each warning, where one method runs on several parts of the data."""
    with collected_warnings() as notes:
        yield
    for note in notes:
        warn(f"{subject}: {note}")


class ReadOnly:
    """A base class for dataclasses, which makes the arrays in their public fields read-only."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray) and not name.startswith("_"):
                vars(self)[name] = read_only(value)
