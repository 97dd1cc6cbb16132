"""The level of the intervals in a line, which the line states or a heading above it."""

import re
from collections.abc import Iterable

from rparity.printed.lines import Line

_LEVEL = r"(?<![\d.])(50|68|75|8[059]|9[0589]|97\.5|99\.[59])(?![\d.]\d|\d)"
_INTERVAL = r"(?:(?-i:[CP][IL]s?)\b|ci\b|conf|interval|limit|bound|band|family|simultaneous|credible)"
_STATED = re.compile(
    rf"{_LEVEL} ?(?:%|percent|per cent)[- ](?:[A-Za-z-]+ ){{0,2}}?{_INTERVAL}"
    rf"|\b{_INTERVAL}[a-z]*(?: level)?(?: at| of)?[ _(]{{0,2}}{_LEVEL} ?%(?! *(?:to|[-,;]) *-?\d)",
    re.IGNORECASE,
)
# R heads the two limits with the shares below them.
_TAILS = re.compile(r"(?<!\S)(\d+(?:\.\d+)?) % +(\d+(?:\.\d+)?) %")


def levels_in(text: str) -> frozenset[float]:
    """As percentages.

    >>> levels_in("Tukey's gaps (90% simultaneous intervals)") == levels_in("   5 %   95 %") == {90}
    True
    """
    tails = ((float(low), float(high)) for low, high in _TAILS.findall(text))
    stated = (float(before or after) for before, after in _STATED.findall(text))
    return frozenset({*stated, *(round(high - low, 6) for low, high in tails if low + high == 100)})


def mark_levels(lines: Iterable[Line]) -> None:
    """A heading's level holds until the next heading that follows numbers."""
    above, has_begun = frozenset[float](), False
    for line in lines:
        own = levels_in(line.text)
        is_heading = all(number.fixed or number.value in own for number in line.numbers)
        if is_heading and (own or has_begun):
            above = own
        line.confidence, has_begun = own or above, not is_heading


def other_level(r: frozenset[float], port: frozenset[float]) -> str:
    """A sentence, if both state a level, and not the same."""
    is_other = r and port and r.isdisjoint(port)
    return f"R's interval is at {min(r):g}%, and the port states {min(port):g}%." if is_other else ""
