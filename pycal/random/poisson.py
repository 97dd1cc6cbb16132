"""Poisson draws for means that are recycled many times, as when whole data sets are simulated.

A mean under 10 takes one uniform, which is compared with the distribution function. Here that function is
tabled once, and a tile of draws passes each of its steps together. The results are R's all the same.
"""

import numpy as np
from numpy.typing import NDArray

from pycal.parallel.jit import kernel
from pycal.random import twister, variates
from pycal.random.stream import feed

Floats = NDArray[np.float64]

_STEPS = 36
TILE = 256
_LAST_WORD = 2**32 - 1
_FEWEST_ROUNDS = 4
_LARGEST_MEAN = 1e9  # whose draws fit in a word


def draw_recycled(state: twister.Words, n: int, means: Floats) -> twister.Words | None:
    """The draws, or None with ``state`` untouched if a table does not suit, or R would draw one again."""
    rounds, left = divmod(n, len(means))
    tabled = (means > 0) & (means < variates.TABLED_BELOW)
    if left or rounds < _FEWEST_ROUNDS or np.count_nonzero(tabled) < 16 or means.max() > _LARGEST_MEAN:
        return None
    twin, words = state.copy(), np.empty(n, np.uint32)
    if tabled.all():
        twister.fill_words(twin, words)
    else:
        feed(twin, variates.fill_poisson_words, words, means, np.zeros(1, np.int64))
    rates = np.where(tabled, means, 0)
    if not _invert(words.reshape(rounds, -1), rates, np.exp(-rates)):
        return None
    state[:] = twin
    return words


@kernel(error_model="numpy")
def _invert(words: twister.Words, means: Floats, zero_masses: Floats) -> bool:
    """Turn into draws the columns whose mean is not zero. False if a word lies beyond the table."""
    limits, lowest = np.empty((_STEPS, TILE), np.uint32), np.empty(_STEPS, np.uint32)
    mass, total, passed = np.empty(TILE), np.empty(TILE), np.empty(TILE, np.uint32)
    for start in range(0, len(means), TILE):
        tile = slice(start, start + TILE)
        rates, first = means[tile], zero_masses[tile]
        size, known = len(rates), 0
        for i in range(size):
            mass[i] = total[i] = first[i]
        for row in range(len(words)):
            drawn = words[row][tile]
            highest = np.uint32(0)
            for i in range(size):
                highest = max(highest, drawn[i])
                passed[i] = 0
            for step in range(_STEPS):
                limit = limits[step]
                if step == known:
                    least = np.uint32(_LAST_WORD)
                    for i in range(size):
                        limit[i] = np.uint32(min(total[i] / twister.WORD_SCALE, _LAST_WORD))
                        least = min(least, limit[i])
                        mass[i] *= rates[i] / (step + 1)
                        total[i] += mass[i]
                    lowest[step], known = least, known + 1
                if highest <= lowest[step]:
                    break
                for i in range(size):
                    passed[i] += drawn[i] > limit[i]
            else:
                if passed[:size].max() == _STEPS:
                    return False
            for i in range(size):
                drawn[i] = passed[i] if rates[i] else drawn[i]
    return True
