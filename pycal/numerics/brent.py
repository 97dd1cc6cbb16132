"""Brent's one-dimensional minimiser and root finder, stepping exactly as R's ``optimize`` and ``uniroot``.

R stops both early, so its answers depend on every iterate. The method is from Brent (1973), Algorithms for
Minimization without Derivatives, chapters 4 and 5.
"""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from pycal.checks import number, warn
from pycal.errors import DataError, FitError

_EPSILON = sys.float_info.epsilon
_GOLDEN_SHARE = (3 - math.sqrt(5)) / 2
_DEFAULT_TOLERANCE = _EPSILON**0.25
_ROOT_STEPS = 1000


@dataclass(frozen=True)
class Minimum:
    """Where :func:`optimize` stopped, and the function's value there."""

    minimum: float
    objective: float


@dataclass(frozen=True)
class Maximum:
    """Where ``optimize(..., maximum=True)`` stopped, and the function's value there."""

    maximum: float
    objective: float


class _Point(NamedTuple):
    x: float
    y: float


@overload
def optimize(
    f: Callable[..., Any],
    interval: Sequence[float] | None = ...,
    *,
    maximum: Literal[False] = ...,
    **arguments: Any,
) -> Minimum: ...
@overload
def optimize(
    f: Callable[..., Any], interval: Sequence[float] | None = ..., *, maximum: Literal[True], **arguments: Any
) -> Maximum: ...
def optimize(
    f: Callable[..., Any],
    interval: Sequence[float] | None = None,
    *,
    lower: float | None = None,
    upper: float | None = None,
    maximum: bool = False,
    tol: float = _DEFAULT_TOLERANCE,
    **arguments: Any,
) -> Minimum | Maximum:
    """Search an interval for a local minimum of ``f``, visiting the same points as R's ``optimize``.

    Further keyword arguments go to ``f``. The end points are never tried. A value that is not finite counts
    as the largest double (the most negative, for minus infinity), with a warning.

    >>> round(optimize(lambda x: (x - 1 / 3) ** 2, (0, 1)).minimum, 7)
    0.3333333
    """
    ends = [] if interval is None else [number(end, "interval") for end in np.ravel(interval).tolist()]
    if not ends and None in (lower, upper):
        raise DataError("optimize needs an interval such as (0, 1), or both lower and upper.")
    low = number(min(ends) if lower is None else lower, "lower")
    high = number(max(ends) if upper is None else upper, "upper", above=low)
    if math.isinf(2 * max(-low, high)):
        raise DataError(f"The interval from {low:g} to {high:g} is too wide to halve in doubles.")
    tol = number(tol, "tol", least=sys.float_info.min)

    def value(x: float) -> float:
        result = np.asarray(f(x, **arguments))
        if result.size != 1 or result.dtype.kind not in "fiu":
            raise DataError(f"The function must return one number; at {x} it returned {result!r}.")
        return float(result.item())

    sign = -1.0 if maximum else 1.0
    best = _minimise(lambda x: _made_finite(sign * value(x)), low, high, tol)
    return Maximum(best, value(best)) if maximum else Minimum(best, value(best))


def _made_finite(value: float) -> float:
    if math.isfinite(value):
        return value
    size = "most negative" if value < 0 else "largest"
    warn(f"optimize replaced the value {value} by the {size} double.")
    return -sys.float_info.max if value < 0 else sys.float_info.max


def _parabola_step(best: _Point, second: _Point, third: _Point) -> tuple[float, float]:
    """The step from the best point to the parabola's vertex, as a fraction with a denominator >= 0."""
    near = (best.x - second.x) * (best.y - third.y)
    far = (best.x - third.x) * (best.y - second.y)
    numerator = (best.x - third.x) * far - (best.x - second.x) * near
    denominator = 2 * (far - near)
    return (-numerator, denominator) if denominator > 0 else (numerator, -denominator)


def _minimise(f: Callable[[float], float], low: float, high: float, tol: float) -> float:
    start = low + _GOLDEN_SHARE * (high - low)
    best = second = third = _Point(start, f(start))
    step = earlier_step = 0.0
    while True:
        middle = (low + high) / 2
        least = math.sqrt(_EPSILON) * abs(best.x) + tol / 3
        if abs(best.x - middle) <= 2 * least - (high - low) / 2:
            return best.x

        # Values near the largest double make these tests NaN, which R reads as accepting the parabola.
        top, bottom = _parabola_step(best, second, third)
        if (
            abs(earlier_step) <= least
            or abs(top) >= abs(bottom * 0.5 * earlier_step)
            or top <= bottom * (low - best.x)
            or top >= bottom * (high - best.x)
        ):
            earlier_step = (high if best.x < middle else low) - best.x
            step = _GOLDEN_SHARE * earlier_step
        else:
            earlier_step, step = step, top / bottom if bottom else math.nan
            if min(best.x + step - low, high - (best.x + step)) < 2 * least:
                step = least if best.x < middle else -least

        x = best.x + (step if abs(step) >= least else least if step > 0 else -least)
        trial = _Point(x, f(x))
        if trial.y <= best.y:
            low, high = (low, best.x) if x < best.x else (best.x, high)
            best, second, third = trial, best, second
        else:
            low, high = (x, high) if x < best.x else (low, x)
            if trial.y <= second.y or second.x == best.x:
                second, third = trial, second
            elif trial.y <= third.y or third.x in (best.x, second.x):
                third = trial


def _interpolation_step(best: _Point, previous: _Point, across: _Point) -> tuple[float, float]:
    """The secant or inverse quadratic step from the best point, as a fraction with a numerator >= 0."""
    width = across.x - best.x
    shrink = best.y / previous.y
    if previous.x == across.x:
        top, bottom = width * shrink, 1 - shrink
    else:
        old, new = previous.y / across.y, best.y / across.y
        top = shrink * (width * old * (old - new) - (best.x - previous.x) * (new - 1))
        bottom = (old - 1) * (new - 1) * (shrink - 1)
    return (top, -bottom) if top > 0 else (-top, bottom)


def uniroot(
    f: Callable[[float], float], lower: float, upper: float, tol: float = _DEFAULT_TOLERANCE
) -> float:
    """The root that R's ``uniroot`` returns for a finite function whose sign differs at the two limits."""
    previous, best = _Point(lower, f(lower)), _Point(upper, f(upper))
    if not np.sign(previous.y) * np.sign(best.y) <= 0:
        raise FitError(f"The function does not change sign between {lower} and {upper}.")
    if previous.y == 0:
        return lower
    across = previous
    for _ in range(_ROOT_STEPS):
        last_step = best.x - previous.x
        if abs(across.y) < abs(best.y):
            previous, best, across = best, across, best
        least = 2 * _EPSILON * abs(best.x) + tol / 2
        width = across.x - best.x
        step = width / 2
        if abs(step) <= least or best.y == 0:
            return best.x
        if abs(last_step) >= least and abs(previous.y) > abs(best.y):
            top, bottom = _interpolation_step(best, previous, across)
            if top < 0.75 * width * bottom - abs(least * bottom) / 2 and top < abs(last_step * bottom / 2):
                step = top / bottom
        if abs(step) < least:
            step = least if step > 0 else -least
        previous, best = best, _Point(best.x + step, f(best.x + step))
        if (best.y > 0 and across.y > 0) or (best.y < 0 and across.y < 0):
            across = previous
    raise FitError(f"No root was found between {lower} and {upper} in {_ROOT_STEPS} steps.")
