"""Whether two printed numbers say the same."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from rparity.compare.tolerance import Tolerance
from rparity.printed.lines import Number, Status

LEAST_SIGNIFICANT = 3
HALF = 0.5 * (1 + 1e-9)  # of a last place: the most that rounding moves, with room for a tie in doubles
_DOUBLE_DIGITS = 15
_FURTHEST_LIMIT = 0.1
_EPSILON = 1e-15
_LONGEST_PADDED = 2
_CENT = 0.01
_STOPPING_ERROR = 1e-3
_LOST_IN_A_TAIL = 1e-9  # ptukey integrates to a fixed error, which may be all of a small p-value
_SHOWN_UNASKED = 7  # R's own number of digits
_FINEST_ASKED_FOR = 1e-4
# Units of one kind, each with its size. A word that has none is no unit.
_UNITS = (
    {
        "k": 1e3,
        "K": 1e3,
        "thousand": 1e3,
        "M": 1e6,
        "mn": 1e6,
        "million": 1e6,
        "B": 1e9,
        "bn": 1e9,
        "billion": 1e9,
    },
    {"ng": 1e-9, "ug": 1e-6, "\u00b5g": 1e-6, "mg": 1e-3, "g": 1.0, "kg": 1e3, "lb": 453.59237},
    {"ul": 1e-6, "ml": 1e-3, "mL": 1e-3, "dl": 0.1, "dL": 0.1, "l": 1.0, "L": 1.0},
    {"nmol": 1e-9, "umol": 1e-6, "\u00b5mol": 1e-6, "mmol": 1e-3, "mol": 1.0},
    {"pM": 1e-12, "nM": 1e-9, "uM": 1e-6, "\u00b5M": 1e-6, "mM": 1e-3},
    *(
        {unit: 1.0, f"k{unit}": 1e3, f"M{unit}": 1e6, f"G{unit}": 1e9}
        for unit in ("N", "Pa", "J", "W", "Wh", "Hz")
    ),
    {"mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3, "mile": 1609.344},
    {
        "ms": 1e-3,
        "second": 1,
        "s": 1,
        "min": 60,
        "h": 3600,
        "minute": 60,
        "hour": 3600,
        "day": 86400,
        "week": 604800,
        "month": 2629800,
        "year": 31557600,
    },
)


@lru_cache(maxsize=1024)
def ratio_of(theirs: str, ours: str) -> float | None:
    for sizes in _UNITS:
        first, second = (sizes.get(unit) or sizes.get(unit.removesuffix("s")) for unit in (theirs, ours))
        if first and second:
            return second / first
    return None


def _scales(r: Number, port: Number) -> tuple[float, ...]:
    """The factors that may bring the port's number to R's unit."""
    theirs, ours = r.unit.split("/"), port.unit.split("/")
    ratios = [ratio_of(*pair) for pair in zip(theirs, ours, strict=True)] if len(theirs) == len(ours) else []
    if any(ratios):
        return ((ratios[0] or 1.0) / math.prod(filter(None, ratios[1:])),)
    if (r.unit in _UNITS[0]) != (port.unit in _UNITS[0]) and not (r.percent or port.percent):
        # The other side may have its thousands in a heading, or write them out.
        return 1.0, _UNITS[0].get(port.unit, 1.0) / _UNITS[0].get(r.unit, 1.0)
    return (1.0,) if r.percent == port.percent else (1.0, 100.0 if r.percent else 0.01)


def _allowance(r: Number, port: float, last: float, tolerance: Tolerance) -> float:
    """What the digits excuse. In a large number that is printed to a few places, every place is meant."""
    relative = 10**-tolerance.digits * abs(r.value)
    if tolerance.given:
        return relative
    if r.value % 1 == port % 1 == 0:
        return 0.0
    finest = _FINEST_ASKED_FOR if _SHOWN_UNASKED < r.significant < math.inf else _CENT
    return min(relative, 1.01 * last) if last > 0.99 * finest else relative


def _is_a_limit(number: Number) -> bool:
    """Whether it stands for any value past it, as ``< 0.001`` does. In ``score > 9`` the 9 is the result."""
    size = number.value / (100 if number.percent else 1)
    is_round = size < _EPSILON or not is_telling(number)
    return (number.bound == "<" and 0 < size <= _FURTHEST_LIMIT and is_round) or (
        number.bound == ">" and 1 - _FURTHEST_LIMIT <= size < 1
    )


def _is_a_code(text: str) -> bool:
    """A postcode's leading zero is part of it. That of an hour or a day only pads it."""
    return len(text) > _LONGEST_PADDED and text.isdecimal() and text[0] == "0"


def _is_censored(number: Number) -> bool:
    """Whether the sign is part of a value, as in a reading of ``>32``, and not of a sentence."""
    return " " not in number.text and not re.search(rf"[\w=-]{re.escape(number.text)}", number.line.text)


def agreement(r: Number, port: Number, tolerance: Tolerance) -> Status:
    if not (math.isfinite(r.value) and math.isfinite(port.value)):
        return (
            "agree"
            if r.value == port.value or (r.value != r.value and port.value != port.value)
            else "differ"
        )
    if r.text.isdecimal() and port.text.isdecimal() and len(r.text.lstrip("0")) > _DOUBLE_DIGITS:
        return "agree" if int(r.text) == int(port.text) else "differ"
    if _is_a_code(r.text) and port.line.is_text and port.text.isdecimal() and r.text != port.text:
        return "differ"
    if r.clock and r.value == port.value:
        if not port.clock:
            return "coarse" if r.clock[0] else "agree"
        return "agree" if abs(r.clock[0] - port.clock[0]) < max(r.clock[1], port.clock[1]) else "differ"
    if r.bound and port.bound and r.bound != port.bound:
        return "differ"
    for scale in _scales(r, port):
        value, place = port.value * scale, port.place * scale
        gap = abs(value - r.value)
        if _is_a_limit(r) and not port.bound and (value < r.value) == (r.bound == "<"):
            return "agree"
        if _is_a_limit(port) and port.bound == "<" and r.value < value:
            is_as_short = r.bound == "<" or r.significant < LEAST_SIGNIFICANT or r.shown_to >= value
            return "agree" if is_as_short else "coarse"
        last = max(place, r.place)
        if gap <= HALF * last and bool(r.bound) != bool(port.bound) and _is_censored(r if r.bound else port):
            return "differ"
        if gap <= max(tolerance.atol, _allowance(r, value, last, tolerance)):
            return "agree"
        if gap <= HALF * last * (1.1 if r.rounds_twice else 1) + r.slack:
            is_cut = port.significant < LEAST_SIGNIFICANT and place > 1.001 * max(r.place, r.shown_to)
            return "coarse" if is_cut else "agree"
    return "differ"


def stopping_slack(value: float, converged: float) -> float:
    """What R's own stopping error excuses in a value. A larger move is no stopping error."""
    moved = abs(converged - value)
    return 2 * moved if moved <= max(_STOPPING_ERROR * abs(value), _LOST_IN_A_TAIL) else 0.0


def allow_stopping_error(numbers: Sequence[Number], again: Sequence[Number]) -> None:
    """``again`` are the same numbers from a tightened rerun, unless that printed more or fewer."""
    for number, converged in zip(numbers, again, strict=True) if len(numbers) == len(again) else ():
        number.slack = max(number.slack, stopping_slack(number.value, converged.value))


def is_telling(number: Number) -> bool:
    """Whether a number has too many digits to turn up by chance."""
    digits = f"{abs(number.value):.7e}".partition("e")[0].replace(".", "").rstrip("0")
    return math.isfinite(number.value) and len(digits) >= LEAST_SIGNIFICANT


def is_of_a_clock(number: Number) -> bool:
    text = re.escape(number.text)
    return number.text.isdecimal() and bool(re.search(rf"\d:{text}\b|\b{text}:\d\d", number.line.text))
