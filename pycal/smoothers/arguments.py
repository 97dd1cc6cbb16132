"""Checks of the smoothers' scalar arguments."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any

from pycal.errors import DataError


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
