"""The compiled loops over blocks of simulations. A block has a row per simulated data set."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycal.parallel.jit import kernel

Floats = NDArray[np.float64]
Counts = NDArray[np.int32]
Block = NDArray[Any]

# Observations are taken a tile at a time, so that their running totals stay in the fastest cache.
_TILE = 1024


@kernel(fastmath=False)
def _residual(value: float, fitted: float, shift: float) -> float:
    """Apart from its caller, whose sums may be reordered: added first, a tiny shift would be lost."""
    return (value - fitted) - shift


@kernel(fastmath={"reassoc"})
def tally_block(
    block: Block, observed: Floats, fitted: Floats, shift: float, below: Counts, equal: Counts
) -> Floats:
    """Add to each observation's counts of smaller and equal simulations.

    Returns three rows: each simulation's zeros, and the sum and sum of squares of its shifted residuals.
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


@kernel()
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
