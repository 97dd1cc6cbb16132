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
    return Pairs(*np.transpose([_within(*row, levels) for row in rows]))


def _within(scores: np.ndarray, codes: np.ndarray, weights: np.ndarray, levels: int) -> np.ndarray:
    """Two outcomes first differ in one binary digit. Each digit takes one pass over all the rows."""
    counts = np.zeros(3)
    for digit in reversed(range((levels - 1).bit_length())):
        # Rows that agree in the higher digits are adjacent, and still in the order of their scores.
        upper, group = (codes >> digit) & 1 > 0, codes >> (digit + 1)
        opens = np.append(True, group[1:] != group[:-1])
        rises = opens | np.append(True, scores[1:] != scores[:-1])
        sides = weights * np.array([~upper, upper])
        passed = np.cumsum(sides, axis=1) - sides
        starts = np.flatnonzero(opens)
        tie, first = np.flatnonzero(rises)[np.cumsum(rises) - 1], starts[np.cumsum(opens) - 1]
        counts[:2] += np.einsum("sn,sn->s", passed[:, tie] - passed[:, first], sides[::-1])
        counts[2] += np.add.reduceat(sides, starts, axis=1).prod(axis=0).sum()
        if digit:
            order = np.append(np.flatnonzero(~upper), np.flatnonzero(upper))
            scores, codes, weights = scores[order], codes[order], weights[order]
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


def mid_ranks(scores: np.ndarray) -> np.ndarray:
    """R's ``rank`` of ascending scores."""
    return (np.searchsorted(scores, scores) + np.searchsorted(scores, scores, side="right") + 1) / 2


def gini_mean_difference(scores: np.ndarray) -> np.ndarray:
    """Hmisc's ``GiniMd``: the mean distance between two observations."""
    n = scores.shape[-1]
    lower = np.arange(1.0, n)
    # Each gap between neighbours lies within every pair that has one member on each side of it.
    spanning = np.einsum("...n,...n->...", np.diff(scores), lower * (n - lower))
    with np.errstate(invalid="ignore"):
        return 2 * np.abs(spanning) / (n * (n - 1))
