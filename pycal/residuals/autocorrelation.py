"""Whether residuals that are near in time or space are alike: Durbin and Watson's test, and Moran's."""

import math
from collections.abc import Iterator

import numpy as np

from pycal.errors import DataError
from pycal.residuals.htest import HypothesisTest, sided_p_value
from pycal.residuals.kernels import Floats

_EXACT_BELOW = 100
_BLOCK_PAIRS = 2**20
_REPEATS = "Combine the rows of each with recalculate_residuals(group), or test one series with its sel."


def _normal_tail(z: float) -> float:
    return 0.5 * math.erfc(z / math.sqrt(2))


def _positive_chance(weights: Floats) -> float:
    """That a weighted sum of squared normals is positive: its transform, inverted near the saddle point."""
    if weights.max() <= 0 or weights.min() >= 0:
        return float(weights.max() > 0)
    weights = weights / weights.max()
    tilts = np.linspace(0.02, 0.98, 49)
    tilt = tilts[np.argmin(-0.5 * np.log1p(-np.outer(tilts, weights)).sum(axis=1) - np.log(tilts))]
    width, nodes = min(tilt, 1 - tilt) / 4, np.arange(0.01, 50, 0.02)
    path = tilt + 1j * width * np.sinh(nodes)
    heights = np.exp(-0.5 * np.log(1 - np.outer(path, weights)).sum(axis=1)) / path
    return float(0.02 * width / math.pi * heights.real @ np.cosh(nodes))


def _centred(values: Floats, fewest: int) -> Floats:
    if len(values) < fewest or not np.ptp(values):
        raise DataError(
            f"The test needs at least {fewest} residuals that are not all equal; found {len(values)}."
        )
    return values - values.mean()


def durbin_watson_test(values: Floats, times: Floats, alternative: str) -> HypothesisTest:
    """lmtest's ``dwtest`` about a constant: exact for under 100 values, and normal from there on."""
    count = len(values)
    if len(np.unique(times)) < count:
        raise DataError(f"Testing for temporal autocorrelation requires unique time values. {_REPEATS}")
    centred = _centred(values, 3)[np.argsort(times)]
    statistic = float(np.sum(np.diff(centred) ** 2) / (centred @ centred))
    if count < _EXACT_BELOW:
        weights = statistic - 2 + 2 * np.cos(np.pi * np.arange(1, count) / count)
        greater, less = _positive_chance(weights), _positive_chance(-weights)
    else:
        z = (statistic - 2) / math.sqrt(4 * (count - 2) / (count * count - 1))
        greater, less = _normal_tail(-z), _normal_tail(z)
    relation = {"two.sided": "not", "greater": "greater than", "less": "less than"}[alternative]
    return HypothesisTest(
        method="Durbin-Watson test",
        statistic_name="DW",
        statistic=statistic,
        p_value=sided_p_value(greater, less, alternative),
        alternative=alternative,
        hypothesis=f"true autocorrelation is {relation} 0",
    )


def _closeness(places: Floats, are_distances: bool) -> Iterator[tuple[slice, Floats, Floats]]:
    """For blocks of rows, the inverse distances to every row and from every row."""
    from scipy.spatial.distance import cdist

    def inverted(distances: Floats, start: int) -> Floats:
        np.fill_diagonal(distances[:, start:], np.inf)
        if not distances.min() > 0:
            raise DataError(f"Testing for spatial autocorrelation requires unique locations. {_REPEATS}")
        return 1 / distances

    step = max(_BLOCK_PAIRS // len(places), 1)
    for start in range(0, len(places), step):
        rows = slice(start, start + step)
        outward = inverted(places[rows].copy() if are_distances else cdist(places[rows], places), start)
        yield rows, outward, inverted(places.T[rows].copy(), start) if are_distances else outward


def moran_test(values: Floats, places: Floats, are_distances: bool, alternative: str) -> HypothesisTest:
    """ape's ``Moran.I`` with inverse distances as weights, from coordinates or from a matrix of distances."""
    centred, n = _centred(values, 4), len(values)
    totals = np.concatenate([outward.sum(axis=1) for _, outward, _ in _closeness(places, are_distances)])
    product = pairs = margins = 0.0
    for rows, outward, inward in _closeness(places, are_distances):
        given, received = outward / totals[rows, None], inward / totals
        product += float(centred[rows] @ given @ centred)
        pairs += 0.5 * np.sum((given + received) ** 2)
        margins += np.sum((1 + received.sum(axis=1)) ** 2)
    squares = float(centred @ centred)
    observed, expected, kurtosis = product / squares, -1 / (n - 1), n * np.sum(centred**4) / squares**2
    second = n * ((n * n - 3 * n + 3) * pairs - n * margins + 3 * n * n)
    second -= kurtosis * (n * (n - 1) * pairs - 2 * n * margins + 6 * n * n)
    spread = math.sqrt(second / ((n - 1) * (n - 2) * (n - 3) * n * n) - expected**2)
    z = (observed - expected) / spread
    return HypothesisTest(
        method="DHARMa Moran's I test for distance-based autocorrelation",
        statistic_name="observed",
        statistic=float(observed),
        parameter={"expected": expected, "sd": spread},
        p_value=sided_p_value(_normal_tail(z), _normal_tail(-z), alternative),
        alternative=alternative,
        hypothesis="Distance-based autocorrelation",
    )
