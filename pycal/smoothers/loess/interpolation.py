"""The cubic pieces that join the values and slopes at a k-d tree's vertices."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pycal.smoothers.compiled import compiled, inlined, plain
from pycal.smoothers.loess.tree import LEAF, Tree

_CHUNK = 8192
# In two dimensions a point draws on its cell's four corners and on both ends of each of the four edges.
_BLENDED_SLOTS = 12


class Basis(NamedTuple):
    """Point i's value is the sum over slots s of ``shares[i, s]`` times the value and slopes at vertex
    ``vertices[i, s]``. ``leaves[i]`` is the point's cell."""

    leaves: np.ndarray
    vertices: np.ndarray
    shares: np.ndarray


@compiled
def _hermite(at: float, low: float, high: float, upper: int) -> tuple[float, float]:
    """The shares of the value and of the slope at one end of an interval."""
    along = (at - low) / (high - low)
    if upper:
        return along * along * (3 - 2 * along), along * along * (along - 1) * (high - low)
    rest = (1 - along) * (1 - along)
    return rest * (1 + 2 * along), along * rest * (high - low)


@inlined
def _descend(point: np.ndarray, upward: int, axes: np.ndarray, cuts: np.ndarray, children: np.ndarray) -> int:
    """The leaf that holds a point. One that lies on a cut goes below it, except along the axis ``upward``."""
    cell = 0
    while axes[cell] != LEAF:
        position = point[axes[cell]]
        cell = children[cell] + (
            (position > cuts[cell]) | ((position == cuts[cell]) & (axes[cell] == upward))
        )
    return cell


@compiled
def _fill_tensor(x: np.ndarray, tree: Tree, basis: Basis) -> None:
    """Each point's leaf, and the product of one cubic per axis on that leaf's corners."""
    (axes, cuts, children, corners, vertices), (leaves, slots, shares) = tree[:5], basis
    dimensions = len(x)
    point, cubics = np.empty(dimensions), np.empty((dimensions, 2, 2))
    for i in range(x.shape[1]):
        for k in range(dimensions):
            point[k] = x[k, i]
        leaf = leaves[i] = _descend(point, LEAF, axes, cuts, children)
        for k in range(dimensions):
            low, high = vertices[corners[leaf, 0], k], vertices[corners[leaf, -1], k]
            for side in range(2):
                cubics[k, side, 0], cubics[k, side, 1] = _hermite(point[k], low, high, side)
        for corner in range(corners.shape[1]):
            slots[i, corner] = corners[leaf, corner]
            for part in range(dimensions + 1):
                share = 1.0
                for k in range(dimensions):
                    share *= cubics[k, corner >> k & 1, int(part == k + 1)]
                shares[i, corner, part] = share


@compiled
def _fill_line(x: np.ndarray, tree: Tree, basis: Basis) -> None:
    """The tensor for one predictor, where a point is usually in the same leaf as the one before."""
    (axes, cuts, children, corners, vertices), (leaves, slots, shares) = tree[:5], basis
    leaf, low, high = 0, np.inf, np.inf
    for i in range(x.shape[1]):
        if not low < x[0, i] <= high:
            leaf = _descend(x[:, i], LEAF, axes, cuts, children)
            low, high = vertices[corners[leaf, 0], 0], vertices[corners[leaf, 1], 0]
        leaves[i] = leaf
        for side in range(2):
            slots[i, side] = corners[leaf, side]
            shares[i, side, 0], shares[i, side, 1] = _hermite(x[0, i], low, high, side)


@compiled
def _blend_edges(x: np.ndarray, tree: Tree, basis: Basis) -> None:
    """Turn a two-dimensional tensor into a Coons patch, whose edges follow any finer neighbouring cell."""
    (axes, cuts, children, corners, vertices), (leaves, slots, shares) = tree[:5], basis
    probe = np.empty(2)
    for i in range(x.shape[1]):
        leaf, slot = leaves[i], 4
        for corner in range(4):
            for part in range(3):
                shares[i, corner, part] *= -1
        for edge in range(4):
            across, side = edge >> 1, edge & 1
            along = 1 - across
            low, high = vertices[corners[leaf, 0], across], vertices[corners[leaf, 3], across]
            level, tilt = _hermite(x[across, i], low, high, side)
            probe[along], probe[across] = x[along, i], high if side else low
            neighbour = _descend(probe, across if side else LEAF, axes, cuts, children)

            own, facing = side << across, (1 - side) << across
            start, end = corners[leaf, own], corners[leaf, own | 1 << along]
            if vertices[corners[neighbour, facing], along] > vertices[start, along]:
                start = corners[neighbour, facing]
            if vertices[corners[neighbour, facing | 1 << along], along] < vertices[end, along]:
                end = corners[neighbour, facing | 1 << along]
            for upper in range(2):
                value, slope = _hermite(x[along, i], vertices[start, along], vertices[end, along], upper)
                slots[i, slot] = end if upper else start
                shares[i, slot, 0] = level * value
                shares[i, slot, 1 + along] = level * slope
                shares[i, slot, 1 + across] = tilt * value
                slot += 1


@compiled
def _combine(basis: Basis, values: np.ndarray, result: np.ndarray) -> None:
    _, slots, shares = basis
    for i in range(len(slots)):
        total = 0.0
        for slot in range(slots.shape[1]):
            for part in range(shares.shape[2]):
                total += shares[i, slot, part] * values[slots[i, slot], part]
        result[i] = total


def basis_at(tree: Tree, x: np.ndarray) -> Basis:
    """The interpolation weights at points inside the tree's box, given with one row per predictor."""
    dimensions, count = x.shape
    slots = _BLENDED_SLOTS if dimensions == 2 else 2**dimensions
    basis = Basis(
        np.empty(count, np.intp), np.empty((count, slots), np.intp), np.empty((count, slots, dimensions + 1))
    )
    x = plain(x)
    (_fill_line if dimensions == 1 else _fill_tensor)(x, tree, basis)
    if dimensions == 2:
        _blend_edges(x, tree, basis)
    return basis


def bases(tree: Tree, x: np.ndarray) -> Iterator[tuple[slice, Basis]]:
    """:func:`basis_at` for one stretch of the points after another, so that memory stays small."""
    for start in range(0, x.shape[1], _CHUNK):
        stretch = slice(start, start + _CHUNK)
        yield stretch, basis_at(tree, x[:, stretch])


def interpolate(tree: Tree, values: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The surface at the points ``x``, from one row of value and slopes per vertex."""
    result, values = np.empty(x.shape[1]), plain(values)
    for stretch, basis in bases(tree, x):
        _combine(basis, values, result[stretch])
    return result


def basis_matrix(basis: Basis, among: np.ndarray) -> np.ndarray:
    """The shares as a (points, vertices, parts) array, over ascending vertices that hold all those in use."""
    columns = np.searchsorted(among, basis.vertices)
    count, slots, parts = basis.shares.shape
    matrix, points = np.zeros((count, len(among), parts)), np.arange(count)
    for slot in range(slots):
        matrix[points, columns[:, slot]] += basis.shares[:, slot]
    return matrix
