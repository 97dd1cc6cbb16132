"""Statistics of all pairs of observations, from scores that are sorted along the last axis."""

from typing import NamedTuple

import numpy as np


class Pairs(NamedTuple):
    """Weighted counts of pairs with different outcomes: by the order of their scores, and in all."""

    concordant: np.ndarray
    discordant: np.ndarray
    comparable: np.ndarray

    @property
    def somers_d(self) -> np.ndarray:
        """Dxy, which is twice the C index minus one."""
        with np.errstate(invalid="ignore"):
            return (self.concordant - self.discordant) / self.comparable


def count_pairs(scores: np.ndarray, codes: np.ndarray, weights: np.ndarray, levels: int) -> Pairs:
    """The pairs within each row of three (rows, n) arrays. Outcomes are coded from 0 to ``levels - 1``."""
    if levels == 2:
        return Pairs(*_across(scores, codes, weights))
    rows = zip(scores, codes, weights, strict=True)
    return Pairs(*np.transpose([_within(*row, 0, levels) for row in rows]))


def _within(scores: np.ndarray, codes: np.ndarray, weights: np.ndarray, low: int, high: int) -> np.ndarray:
    """Pairs that straddle the middle level, plus those on either side of it."""
    if high - low < 2 or len(scores) < 2:
        return np.zeros(3)
    middle = (low + high) // 2
    upper = codes >= middle
    counts = np.array(_across(scores, upper, weights))
    for side, first, last in ((~upper, low, middle), (upper, middle, high)):
        if last - first > 1:
            counts += _within(scores[side], codes[side], weights[side], first, last)
    return counts


def _across(scores: np.ndarray, upper: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    above = weights * upper
    below = weights - above
    rises = scores[..., 1:] != scores[..., :-1]

    def ordered(lower: np.ndarray, higher: np.ndarray) -> np.ndarray:
        passed = np.cumsum(lower[..., :-1], axis=-1)
        if not rises.all():
            passed = np.maximum.accumulate(passed * rises, axis=-1)
        return np.einsum("...n,...n->...", passed, higher[..., 1:])

    return ordered(below, above), ordered(above, below), above.sum(axis=-1) * below.sum(axis=-1)


def gini_mean_difference(scores: np.ndarray, counts: np.ndarray | None = None) -> np.ndarray:
    """Hmisc's ``GiniMd``: the mean distance between two observations, each held ``counts`` times."""
    ranks = np.arange(1.0, scores.shape[-1] + 1) if counts is None else np.cumsum(counts, axis=-1)
    lower, n = ranks[..., :-1], ranks[..., -1:]
    # Each gap between neighbours lies within every pair that has one member on each side of it.
    spanning = np.einsum("...n,...n->...", np.diff(scores), lower * (n - lower))
    with np.errstate(invalid="ignore"):
        return 2 * np.abs(spanning) / (n * (n - 1))[..., 0]
