"""The Mersenne Twister (Matsumoto and Nishimura, 1998), seeded and scaled as in R.

A state is 625 unsigned 32-bit words: the position within the block, then the block of 624.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from pycal.parallel.jit import kernel

Words = NDArray[np.uint32]

BLOCK = 624
_LAG = 397
WORD_SCALE = 2.0**-32
# R never returns zero: the word 0 becomes half of 1 / (2^32 - 1).
SMALLEST_UNIFORM = 0.5 * 2.328306437080797e-10


@kernel()
def seeded_state(seed: int) -> Words:
    """The state after ``set.seed``: the outputs of a congruential generator, from the 52nd on."""
    state = np.empty(BLOCK + 1, np.uint32)
    for step in range(-50, BLOCK + 1):
        seed = (69069 * seed + 1) & 0xFFFFFFFF
        state[max(step, 0)] = seed
    state[0] = BLOCK
    return state


@njit(inline="always")
def _twist(word: Any, following: Any, lagged: Any) -> np.uint32:
    joined = np.uint32((word & 0x80000000) | (following & 0x7FFFFFFF))
    return np.uint32(lagged ^ (joined >> 1) ^ (-(joined & 1) & 0x9908B0DF))


@kernel()
def _renew(state: Words) -> None:
    for i in range(1, BLOCK - _LAG + 1):
        state[i] = _twist(state[i], state[i + 1], state[i + _LAG])
    for i in range(_LAG - 1):
        at = i + BLOCK - _LAG + 1
        state[at] = _twist(state[at], state[at + 1], state[i + 1])
    state[BLOCK] = _twist(state[BLOCK], state[1], state[_LAG])
    state[0] = 0


@kernel()
def _take(state: Words, wanted: int) -> Words:
    """Up to ``wanted`` untempered words, as many as the current block still holds."""
    if state[0] >= BLOCK:
        _renew(state)
    first = int(state[0])
    last = min(first + wanted, BLOCK)
    state[0] = last
    return state[first + 1 : last + 1]


@njit(inline="always")
def _temper(word: Any) -> np.uint32:
    word = np.uint32(word ^ (word >> 11))
    word = np.uint32(word ^ ((word << 7) & 0x9D2C5680))
    word = np.uint32(word ^ ((word << 15) & 0xEFC60000))
    return np.uint32(word ^ (word >> 18))


@kernel()
def fill_words(state: Words, out: Words) -> None:
    """Write the next outputs into ``out``."""
    while len(out):
        raw = _take(state, len(out))
        for i in range(len(raw)):
            out[i] = _temper(raw[i])
        out = out[len(raw) :]


@kernel()
def fill_comparisons(state: Words, limits: Words, flips: NDArray[np.bool_], out: NDArray[np.bool_]) -> None:
    """Write ``(word >= limits) != flips`` for the next outputs into each row of ``out``."""
    for row in out:
        done = 0
        while done < len(row):
            raw = _take(state, len(row) - done)
            own, flipped, answers = limits[done:], flips[done:], row[done:]
            for i in range(len(raw)):
                answers[i] = (_temper(raw[i]) >= own[i]) != flipped[i]
            done += len(raw)


@kernel()
def fill_uniforms(state: Words, out: NDArray[np.float64]) -> None:
    """Write the next outputs into ``out`` as numbers strictly between 0 and 1."""
    while len(out):
        raw = _take(state, len(out))
        for i in range(len(raw)):
            word = _temper(raw[i])
            out[i] = word * WORD_SCALE if word else SMALLEST_UNIFORM
        out = out[len(raw) :]


@kernel()
def skip(state: Words, count: int) -> None:
    """Move past ``count`` outputs."""
    while count > 0:
        count -= len(_take(state, count))
