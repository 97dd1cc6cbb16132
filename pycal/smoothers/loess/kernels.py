"""Compiled loops over the points in loess's neighbourhoods."""

from typing import NamedTuple

import numpy as np

from pycal.smoothers.compiled import compiled, inlined, vectorised

# Points are folded into a QR factor this many at a time, so that their columns stay in the cache.
_BLOCK = 256


class Neighbourhoods(NamedTuple):
    """Where local polynomials are fitted.

    ``x`` is (predictors, points) and ``centres`` (centres, predictors). Distances use the first ``n_axes``
    predictors. A centre's neighbours lie within its squared radius, among the points ``windows[c, 0]`` to
    ``windows[c, 1]``. A term of the polynomial is the product of two offsets from the centre, named by a
    row of ``terms``; 0 names the constant 1, and k the k-th predictor.
    """

    x: np.ndarray
    n_axes: int
    terms: np.ndarray
    centres: np.ndarray
    squared_radii: np.ndarray
    windows: np.ndarray


@compiled
def nearest_windows(
    x: np.ndarray, centres: np.ndarray, count: int, windows: np.ndarray, squared_radii: np.ndarray
) -> None:
    """Where each centre's ``count`` nearest neighbours lie in the ascending ``x``, and how far they reach."""
    for c in range(centres.size):
        low, high = 0, x.size - count
        while low < high:
            middle = (low + high) // 2
            if centres[c] - x[middle] > x[middle + count] - centres[c]:
                low = middle + 1
            else:
                high = middle
        windows[c, 0], windows[c, 1] = low, low + count
        squared_radii[c] = max(centres[c] - x[low], x[low + count - 1] - centres[c]) ** 2


@compiled
def _tricube(squared_distance: float, squared_radius: float) -> float:
    # Rounded as in R: a point a hair inside the radius can be all that fixes a slope.
    ratio = np.sqrt(squared_distance / squared_radius)
    taper = 1.0 - ratio * ratio * ratio
    return taper * taper * taper if ratio < 1.0 else 0.0


@vectorised
def _absorb(triangle: np.ndarray, block: np.ndarray, count: int) -> None:
    """Update a QR factor by Householder reflections with ``count`` more points, the block's columns."""
    for j in range(len(triangle)):
        squares = 0.0
        for i in range(count):
            squares += block[j, i] * block[j, i]
        if squares == 0.0:
            continue
        diagonal = -np.copysign(np.sqrt(triangle[j, j] ** 2 + squares), triangle[j, j])
        head = triangle[j, j] - diagonal
        triangle[j, j] = diagonal
        for later in range(j + 1, len(block)):
            overlap = 0.0
            for i in range(count):
                overlap += block[j, i] * block[later, i]
            step = (overlap / head + triangle[j, later]) / diagonal
            triangle[j, later] += step * head
            for i in range(count):
                block[later, i] += step * block[j, i]


@compiled
def factorise(
    places: Neighbourhoods, weights: np.ndarray, y: np.ndarray, first: int, triangles: np.ndarray
) -> None:
    """The R factor of the weighted terms, with Q'y beside it, for the centres from ``first`` on."""
    x, n_axes, terms, centres, squared_radii, windows = places
    offsets, block = np.ones((len(x) + 1, _BLOCK)), np.empty((len(terms) + 1, _BLOCK))
    squared, roots = np.empty(_BLOCK), np.empty(_BLOCK)
    for c in range(first, first + len(triangles)):
        squared_radius = squared_radii[c]
        for start in range(windows[c, 0], windows[c, 1], _BLOCK):
            stop = min(start + _BLOCK, windows[c, 1])
            count = stop - start
            for i in range(count):
                squared[i] = 0.0
            for k in range(len(x)):
                values, centre = x[k, start:stop], centres[c, k]
                for i in range(count):
                    offsets[k + 1, i] = values[i] - centre
            for k in range(1, n_axes + 1):
                for i in range(count):
                    squared[i] += offsets[k, i] * offsets[k, i]
            near_weights, near_y = weights[start:stop], y[start:stop]
            for i in range(count):
                roots[i] = np.sqrt(near_weights[i] * _tricube(squared[i], squared_radius))
            for j in range(len(terms)):
                left, right = offsets[terms[j, 0]], offsets[terms[j, 1]]
                for i in range(count):
                    block[j, i] = roots[i] * left[i] * right[i]
            response = block[len(terms)]
            for i in range(count):
                response[i] = roots[i] * near_y[i]
            _absorb(triangles[c - first], block, count)


@inlined
def _whiten(
    x: np.ndarray,
    i: int,
    centres: np.ndarray,
    c: int,
    n_axes: int,
    terms: np.ndarray,
    whitening: np.ndarray,
    offsets: np.ndarray,
    white: np.ndarray,
) -> float:
    """Put point i's terms in centre c's orthonormal basis into ``white``; return its squared distance."""
    squared = 0.0
    for k in range(len(x)):
        offsets[k + 1] = x[k, i] - centres[c, k]
        squared += offsets[k + 1] * offsets[k + 1] if k < n_axes else 0.0
    for direction in range(len(terms)):
        total = 0.0
        for j in range(len(terms)):
            total += whitening[c, j, direction] * offsets[terms[j, 0]] * offsets[terms[j, 1]]
        white[direction] = total
    return squared


@compiled
def fill_overlaps(
    places: Neighbourhoods, weights: np.ndarray, whitening: np.ndarray, chosen: np.ndarray, result: np.ndarray
) -> None:
    """Add the weighted cross products of each chosen centre's whitened terms to ``result``."""
    x, n_axes, terms, centres, squared_radii, windows = places
    offsets, white = np.ones(len(x) + 1), np.empty(len(terms))
    for position, c in enumerate(chosen):
        for i in range(windows[c, 0], windows[c, 1]):
            squared = _whiten(x, i, centres, c, n_axes, terms, whitening, offsets, white)
            weight = weights[i] * _tricube(squared, squared_radii[c])
            for j in range(len(terms)):
                for k in range(len(terms)):
                    result[position, j, k] += weight * white[j] * white[k]


@compiled
def fill_influence(
    places: Neighbourhoods,
    weights: np.ndarray,
    whitening: np.ndarray,
    readout: np.ndarray,
    chosen: np.ndarray,
    start: int,
    result: np.ndarray,
) -> None:
    """How much each point from ``start`` on counts in the value and slopes at each chosen centre.

    ``result`` is (chosen, parts, points) and starts as zeros.
    """
    x, n_axes, terms, centres, squared_radii, windows = places
    offsets, white = np.ones(len(x) + 1), np.empty(len(terms))
    for position, c in enumerate(chosen):
        for i in range(max(start, windows[c, 0]), min(start + result.shape[2], windows[c, 1])):
            squared = _whiten(x, i, centres, c, n_axes, terms, whitening, offsets, white)
            weight = weights[i] * _tricube(squared, squared_radii[c])
            for part in range(result.shape[1]):
                total = 0.0
                for direction in range(len(terms)):
                    total += readout[c, part, direction] * white[direction]
                result[position, part, i - start] = weight * total


@compiled
def own_influence(
    places: Neighbourhoods,
    weights: np.ndarray,
    whitening: np.ndarray,
    readout: np.ndarray,
    start: int,
    slots: np.ndarray,
    shares: np.ndarray,
) -> float:
    """The sum of the smoother's diagonal over the points from ``start`` on, given their interpolation."""
    x, n_axes, terms, centres, squared_radii, _ = places
    offsets, white = np.ones(len(x) + 1), np.empty(len(terms))
    trace = 0.0
    for point in range(len(slots)):
        for slot in range(slots.shape[1]):
            c = slots[point, slot]
            squared = _whiten(x, start + point, centres, c, n_axes, terms, whitening, offsets, white)
            if squared > squared_radii[c]:
                continue
            total = 0.0
            for part in range(shares.shape[2]):
                for direction in range(len(terms)):
                    total += shares[point, slot, part] * readout[c, part, direction] * white[direction]
            trace += weights[start + point] * _tricube(squared, squared_radii[c]) * total
    return trace
