"""Bernoulli draws as comparisons of raw generator words, for loops that never store their draws."""

import numpy as np
from numpy.typing import NDArray


def bernoulli_thresholds(prob: NDArray[np.float64]) -> tuple[NDArray[np.uint32], NDArray[np.bool_]]:
    """``threshold`` and ``flip`` such that R's ``rbinom(1, 1, prob)`` is ``(word >= threshold) != flip``.

    R draws the rarer outcome, which occurs when the uniform reaches the commoner one's probability. Where
    that is beyond the largest uniform the draw is certain, though it still spends its word.
    """
    threshold = np.ceil((1 - np.minimum(prob, 1 - prob)) * 2.0**32)
    certain = threshold == 2.0**32
    return np.where(certain, 0, threshold).astype(np.uint32), (prob > 0.5) != certain
