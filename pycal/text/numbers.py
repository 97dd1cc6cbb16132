"""Numbers as R rounds and writes them."""

import math
import sys
from collections.abc import Iterable

EPSILON = sys.float_info.epsilon


def round_to(value: float, digits: float = 0) -> float:
    """R's ``round``: the nearer of the two doubles around ``value``, and the even one on a tie."""
    if not math.isfinite(value) or value == 0:
        return value
    places = 0 if digits == -math.inf else math.floor(digits + 0.5)
    size = abs(value)
    if places > 308 or places + (math.frexp(size)[1] - 0.5) * math.log10(2) > sys.float_info.dig:
        return value
    scale = 10.0**places
    steps = math.floor(size * scale)
    below, above = steps / scale, math.ceil(size * scale) / scale
    down = (size - below, steps % 2) < (above - size, 1)
    return math.copysign(below if down else above, value)


def signif(value: float, digits: int = 6) -> float:
    """R's ``signif``."""
    if not math.isfinite(value) or value == 0:
        return value
    places = max(digits, 1) - 1 - math.floor(math.log10(abs(value)))
    if places > 308:
        return float(f"{value:.{max(digits, 1) - 1}e}")
    scale = 10.0 ** abs(places)
    return round(value * scale) / scale if places > 0 else round(value / scale) * scale


def zapsmall(values: Iterable[float], digits: int = 7) -> list[float]:
    """R's ``zapsmall``: round away what is negligible beside the largest value."""
    numbers = [float(value) for value in values]
    largest = max((abs(value) for value in numbers if not math.isnan(value)), default=0.0)
    places = max(0.0, digits - math.log10(largest)) if largest > 0 else digits
    return [round_to(value, places) for value in numbers]


def format_numbers(
    values: Iterable[float], digits: int = 7, *, nsmall: int = 0, missing: str = "NA"
) -> list[str]:
    """R's ``format`` of a numeric vector: one notation and one width, with ``digits`` for every element.

    >>> format_numbers([1.5, -20, float("nan")])
    ['  1.5', '-20.0', '   NA']
    """
    numbers = [float(value) + 0.0 for value in values]  # Adding zero drops the sign of -0.
    layout = _common_layout([value for value in numbers if math.isfinite(value)], digits, nsmall)
    words = {math.inf: "Inf", -math.inf: "-Inf"}
    cells = [
        format(value, layout) if math.isfinite(value) else words.get(value, missing) for value in numbers
    ]
    width = max(map(len, cells), default=0)
    return [cell.rjust(width) for cell in cells]


def format_number(value: float, digits: int = 7, *, nsmall: int = 0, missing: str = "NA") -> str:
    """R's ``format`` of one number, which is also what ``cat`` writes."""
    return format_numbers([value], digits, nsmall=nsmall, missing=missing)[0]


def format_p_values(values: Iterable[float], digits: int = 5, *, eps: float = EPSILON) -> list[str]:
    """R's ``format.pval``: small and large values each share a notation, and those under ``eps`` a bound."""
    numbers = [float(value) for value in values]
    cells = ["NA"] * len(numbers)
    smallest_fixed = 1e-4 if digits > 1 else 1e-3
    shown = [place for place, value in enumerate(numbers) if value >= eps]
    for fixed in (True, False):
        group = [place for place in shown if (numbers[place] >= smallest_fixed) == fixed]
        for place, cell in zip(group, format_numbers([numbers[at] for at in group], digits), strict=True):
            cells[place] = cell
    bound = _bound(eps, digits, max((len(cells[place]) for place in shown), default=0))
    return [bound if value < eps else cell for value, cell in zip(numbers, cells, strict=True)]


def format_p_value(value: float, digits: int = 5, *, eps: float = EPSILON) -> str:
    """R's ``format.pval`` of one number."""
    return format_p_values([value], digits, eps=eps)[0]


def _bound(eps: float, digits: int, width: int) -> str:
    """The "< 2e-16" of a p-value column, shortened to suit the ``width`` of its other cells, if any."""
    digits = max(1, digits - 2)
    if width and digits > 1 and digits + 6 > width:
        digits = max(1, width - 7)
    return ("<" if digits == 1 and width <= 6 else "< ") + format_number(eps, digits)


def _common_layout(numbers: list[float], digits: int, nsmall: int) -> str:
    """The format specification, fixed unless scientific is narrower, that shows all the finite numbers."""
    before, after, most_digits, long_exponent = 1, 0, 1, False
    for value in numbers:
        mantissa, power = f"{abs(value):.{digits - 1}e}".split("e")
        exponent = int(power)
        needed = max(1, len(mantissa.replace(".", "").rstrip("0")))
        whole_digits = exponent + 1
        if exponent >= digits and abs(value) < 10.0**exponent - 0.5:
            whole_digits -= 1  # 99999 rounds up to 1e+05 at three digits, yet is written in full.
        before = max(before, max(whole_digits, 1) + (value < 0))
        after = max(after, needed - exponent - 1)
        most_digits = max(most_digits, needed)
        long_exponent |= abs(exponent) >= 100
    fixed_width = before + after + (after > 0)
    scientific_width = (
        any(value < 0 for value in numbers) + most_digits + (most_digits > 1) + 4 + long_exponent
    )
    return f".{max(after, nsmall)}f" if fixed_width <= scientific_width else f".{most_digits - 1}e"
