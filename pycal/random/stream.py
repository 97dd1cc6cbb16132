"""Feeds uniforms to samplers that cannot say beforehand how many they will use."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycal.random import twister

Sampler = Callable[..., tuple[int, int]]
"""``sampler(uniforms, out, done, *parameters)`` fills ``out`` from position ``done`` until it is full or the
uniforms run short. It returns the new ``done`` and the number of uniforms spent."""

_SMALLEST_BATCH = 256
_LARGEST_BATCH = 16384


def feed(state: twister.Words, sampler: Sampler, out: NDArray[Any], *parameters: Any) -> NDArray[Any]:
    """Fill ``out``, and advance ``state`` by exactly the uniforms that the sampler spent.

    A batch's length is a power of two.
    """
    uniforms = np.empty(min(_SMALLEST_BATCH << (len(out) >> 6).bit_length(), _LARGEST_BATCH))
    done = 0
    while done < len(out):
        twister.fill_uniforms(state.copy(), uniforms)
        done, spent = sampler(uniforms, out, done, *parameters)
        twister.skip(state, spent)
        if not spent:
            uniforms = np.empty(2 * len(uniforms))
    return out
