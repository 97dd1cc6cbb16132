"""The compiled loops over blocks of simulations. A block has a row per simulated data set."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int32]
Block = NDArray[Any]

# Observations are taken a tile at a time, so that their running totals stay in the fastest cache.
_TILE = 1024
LARGEST_TABLED_COUNT = 35


@njit(cache=True, nogil=True, fastmath=False)
def _residual(value: float, fitted: float, shift: float) -> float:
    """Apart from its caller, whose sums may be reordered: added first, a tiny shift would be lost."""
    return (value - fitted) - shift


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def tally_block(
    block: Block, observed: Floats, fitted: Floats, shift: float, below: Counts, equal: Counts
) -> Floats:
    """Add to each observation's counts of smaller and equal simulations.

    Returns three rows: each simulation's zeros, and the sum and sum of squares of its residuals less ``shift``.
    """
    totals = np.zeros((3, len(block)))
    for start in range(0, len(observed), _TILE):
        tile = slice(start, start + _TILE)
        targets, centres, smaller, same = observed[tile], fitted[tile], below[tile], equal[tile]
        for simulation in range(len(block)):
            values = block[simulation][tile]
            zeros = total = squares = 0.0
            for i in range(len(values)):
                value = np.float64(values[i])
                smaller[i] += value < targets[i]
                same[i] += value == targets[i]
                zeros += 1.0 if value == 0 else 0.0
                residual = _residual(value, centres[i], shift)
                total += residual
                squares += residual * residual
            totals[0, simulation] += zeros
            totals[1, simulation] += total
            totals[2, simulation] += squares
    return totals


@njit(cache=True, nogil=True)
def enclose(block: Floats, observed: Floats, state: Floats) -> None:
    """Update the simulations on either side of each observation.

    The rows of ``state`` are the count at or below it, the largest of those, the smallest simulation above
    it, and how often that one occurs. Missing simulations change nothing.
    """
    reached, lower, upper, repeats = state[0], state[1], state[2], state[3]
    for simulation in range(len(block)):
        values = block[simulation]
        for i in range(len(values)):
            value, target, nearest = values[i], observed[i], upper[i]
            reached[i] += 1.0 if value <= target else 0.0
            lower[i] = value if (value <= target) & (value > lower[i]) else lower[i]
            closer = (value > target) & (value < nearest)
            repeats[i] = 1.0 if closer else repeats[i] + (1.0 if value == nearest else 0.0)
            upper[i] = value if closer else nearest


@njit(cache=True, nogil=True, error_model="numpy")
def invert_poisson(words: NDArray[np.uint32], means: Floats, zero_masses: Floats) -> NDArray[np.uint8]:
    """Counts from one generator word each, by comparing whole tiles with the distribution function.

    A count above ``LARGEST_TABLED_COUNT`` marks a word that R would reject.
    """
    counts = np.empty(words.shape, np.uint8)
    width = _TILE // 4
    limits = np.empty((LARGEST_TABLED_COUNT + 1, width), np.uint32)
    lowest = np.empty(LARGEST_TABLED_COUNT + 1, np.uint32)
    mass, total, passed = np.empty(width), np.empty(width), np.empty(width, np.uint32)
    for start in range(0, len(means), width):
        tile = slice(start, start + width)
        rates, first = means[tile], zero_masses[tile]
        size, levels = len(rates), 0
        for i in range(size):
            mass[i] = total[i] = first[i]
        for simulation in range(len(words)):
            drawn, out = words[simulation][tile], counts[simulation][tile]
            highest = np.uint32(0)
            for i in range(size):
                highest = max(highest, drawn[i])
                passed[i] = 0
            for level in range(LARGEST_TABLED_COUNT + 1):
                limit = limits[level]
                if level == levels:
                    least = np.uint32(2**32 - 1)
                    for i in range(size):
                        limit[i] = np.uint32(min(2.0**32 * total[i], 2.0**32 - 1))
                        least = min(least, limit[i])
                        mass[i] *= rates[i] / (level + 1)
                        total[i] += mass[i]
                    lowest[level], levels = least, levels + 1
                if highest <= lowest[level]:
                    break
                for i in range(size):
                    passed[i] += drawn[i] > limit[i]
            for i in range(size):
                out[i] = passed[i]
    return counts
