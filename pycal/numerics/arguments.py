"""Checks of scalar arguments, and warnings that point at the caller's own line."""

import math
import sys
import warnings
from collections.abc import Collection
from numbers import Real
from typing import Any

from pycal.errors import DataError, PycalWarning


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
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("pycal.", "functools")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PycalWarning, stacklevel=level)
