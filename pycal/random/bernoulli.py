"""Bernoulli draws as comparisons of raw generator words, for loops that never store their draws."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pycal.random.rng import Rng


def bernoulli_thresholds(prob: NDArray[np.float64]) -> tuple[NDArray[np.uint32], NDArray[np.bool_]]:
    """``threshold`` and ``flip`` such that R's ``rbinom(1, 1, prob)`` is ``(word >= threshold) != flip``.

    R draws the rarer outcome, which occurs when the uniform reaches the commoner one's probability. Where
    that is beyond the largest uniform the draw is certain, though it still spends its word.
    """
    threshold = np.ceil((1 - np.minimum(prob, 1 - prob)) * 2.0**32)
    certain = threshold == 2.0**32
    return np.where(certain, 0, threshold).astype(np.uint32), (prob > 0.5) != certain


def bernoulli(probability: NDArray[np.float64], rng: Rng, sizes: Sequence[int]) -> Iterator[np.ndarray]:
    """Blocks of rows of ``rbinom(n, 1, probability)``, which draws nothing for a certain outcome."""
    uncertain = (probability > 0) & (probability < 1)
    threshold, flip = bernoulli_thresholds(probability[uncertain])
    for size in sizes:
        draws = rng.reaching(size, threshold, flip)
        if threshold.size < probability.size:
            drawn, draws = draws, np.tile(probability == 1, (size, 1))
            draws[:, uncertain] = drawn
        yield draws.view(np.uint8)
