"""Printouts, whose numbers compare as numbers: rounding at a tie or around zero changes the text alone."""

import re
from decimal import Decimal
from typing import Any

import numpy as np

_NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]\d+)?")
_NOISE = Decimal("1e-13")


def say_the_same(port: Any, r: Any) -> bool:
    """Whether the words are equal, and each number is within a unit of the last place that both sides show.

    Whole numbers match exactly. Numbers that are both rounding noise beside R's largest match too.
    """
    ours, theirs = (" ".join(map(str, np.ravel(side))).replace("<", " < ").split() for side in (port, r))
    largest = max((abs(Decimal(word)) for word in theirs if _NUMBER.fullmatch(word)), default=Decimal(0))
    return len(ours) == len(theirs) and all(
        our == their or _same_number(our, their, min(largest, Decimal(1)) * _NOISE)
        for our, their in zip(ours, theirs, strict=True)
    )


def _same_number(port: str, r: str, noise: Decimal) -> bool:
    if not (_NUMBER.fullmatch(port) and _NUMBER.fullmatch(r)):
        return False
    ours, theirs = Decimal(port), Decimal(r)
    if max(abs(ours), abs(theirs)) <= noise:
        return True
    if not re.search("[.e]", port + r):
        return False
    return abs(ours - theirs) <= Decimal(1).scaleb(max(int(n.as_tuple().exponent) for n in (ours, theirs)))
