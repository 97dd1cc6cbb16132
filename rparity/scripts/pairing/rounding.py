"""The tolerance of values that a script has rounded for display."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rparity.compare.tolerance import Tolerance
from rparity.diagnosis.evidence import Side
from rparity.objects import Part
from rparity.printed.flatten import decimals_of
from rparity.printed.numbers import HALF, LEAST_SIGNIFICANT
from rparity.printed.precision import Declared


def to_half_a_place(tolerance: Tolerance, values: np.ndarray, places: np.ndarray) -> Tolerance:
    """Absolute for values that are rounded to decimals, and relative for those rounded to digits."""
    if np.ptp(places) == 0:
        return replace(tolerance, atol=max(tolerance.atol, HALF * places[0]))
    sizes = np.abs(values[values != 0])
    return replace(tolerance, digits=-math.log10(np.max(HALF * places[values != 0] / sizes)))


def rounding_of(part: Part, *declared: Declared) -> tuple[Tolerance, bool] | None:
    """The tolerance that two displayed values allow, and whether the port's is too coarse to tell."""
    sides: Sequence[Side | None] = Side.of(part.r), Side.of(part.port)
    if not (sides[0] and sides[1] and sides[0].size and sides[1].size and part.tolerance):
        return None
    values = [side.flat[np.isfinite(side.flat)] for side in sides if side]
    places = [decimals_of(own, asked) for own, asked in zip(values, declared, strict=True)]
    largest = [place.max(initial=0.0) for place in places]
    coarser = int(largest[1] > largest[0])
    own, place = values[coarser], places[coarser]
    if not largest[coarser]:
        return None
    tolerance = to_half_a_place(part.tolerance, own, place)
    lost = np.abs(own) < 10 ** (LEAST_SIGNIFICANT - 1) * place
    # A short number has lost nothing if R's is just as short.
    return tolerance, bool(coarser and not np.isin(own[lost], values[0]).all())
