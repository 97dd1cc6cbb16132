"""The k-d tree at whose vertices loess fits its local polynomials."""

from typing import NamedTuple

import numpy as np

from pycal.smoothers.compiled import compiled

LEAF = -1
# Replaying R's walk through a run of ties takes time that grows with the square of its length.
_MOST_ROWS_REPLAYED = 50_000


class Tree(NamedTuple):
    """Cells in breadth-first order, the first being a box slightly larger than the data.

    Cell c is cut at ``cuts[c]`` across ``axes[c]`` (``LEAF`` if it is not) into the cells ``children[c]``
    and ``children[c] + 1``. ``corners[c, j]`` is a row of ``vertices``; bit k of j tells whether it is on
    the upper side of axis k. ``homes`` gives each data point's leaf. ``truncated`` tells that the tree
    stopped at R's limit on its size.
    """

    axes: np.ndarray
    cuts: np.ndarray
    children: np.ndarray
    corners: np.ndarray
    vertices: np.ndarray
    homes: np.ndarray
    truncated: bool


@compiled
def _select(values: np.ndarray, rows: np.ndarray, first: int, last: int, rank: int) -> None:
    """Reorder ``rows[first : last + 1]`` around position ``rank`` (Floyd and Rivest, 1975, unsampled)."""
    while first < last:
        pivot = values[rows[rank]]
        rows[first], rows[rank] = rows[rank], rows[first]
        if values[rows[last]] > pivot:
            rows[first], rows[last] = rows[last], rows[first]
        up, down = first, last
        while up < down:
            rows[up], rows[down] = rows[down], rows[up]
            up, down = up + 1, down - 1
            while values[rows[up]] < pivot:
                up += 1
            while values[rows[down]] > pivot:
                down -= 1
        end = first if values[rows[first]] == pivot else last
        down += end == last
        rows[end], rows[down] = rows[down], rows[end]
        if down <= rank:
            first = down + 1
        if down >= rank:
            last = down - 1


@compiled
def _widest_axis(x: np.ndarray, rows: np.ndarray, n_axes: int) -> int:
    widest, width = 0, 0.0
    for axis in range(n_axes):
        low = high = x[axis, rows[0]]
        for row in rows:
            low, high = min(low, x[axis, row]), max(high, x[axis, row])
        if high - low > width:
            widest, width = axis, high - low
    return widest


@compiled
def _split(values: np.ndarray, rows: np.ndarray, ordered: bool, replay: bool) -> tuple[int, bool]:
    """Put a cell's low half first. Returns that half's last position, and whether it parts tied values.

    The halves meet at the change of value nearest the median, looking up before looking down.
    """
    last = rows.size - 1
    middle = last // 2
    if not ordered:
        _select(values, rows, 0, last, middle)
    median = values[rows[middle]]
    smaller = larger = 0
    for row in rows:
        smaller += values[row] < median
        larger += values[row] > median
    up, down = last - larger - middle, middle + 1 - smaller
    # R gives up on reaching the top of the cell, which in a cell of odd size is just before the bottom.
    can_go_down = smaller > 0 and down < last - middle
    shift = up if larger > 0 and (up <= down or not can_go_down) else -down if can_go_down else 0
    parts_ties = larger == 0 and not can_go_down

    if replay:
        for step in range(last - middle if parts_ties else abs(shift) + 1):
            _select(values, rows, middle + step + 1, last, middle + step + 1)
            if step > 0 and (parts_ties or step != shift):
                _select(values, rows, 0, middle - step, middle - step)
    elif shift and not ordered:
        _select(values, rows, 0, last, middle + shift)
    return middle + shift, parts_ties


@compiled
def _add_vertex(vertices: np.ndarray, count: int, template: int, axis: int, cut: float) -> int:
    """The number of the vertex that is ``template`` moved onto the cut; ``count`` if it is a new one."""
    dimensions = vertices.shape[1]
    for k in range(dimensions):
        vertices[count, k] = cut if k == axis else vertices[template, k]
    for other in range(count if dimensions > 1 else 0):
        same = True
        for k in range(dimensions):
            same &= vertices[other, k] == vertices[count, k]
        if same:
            return other
    return count


@compiled
def _grow(
    x: np.ndarray,
    n_axes: int,
    leaf_size: int,
    replay: bool,
    rows: np.ndarray,
    extents: np.ndarray,
    axes: np.ndarray,
    cuts: np.ndarray,
    children: np.ndarray,
    corners: np.ndarray,
    vertices: np.ndarray,
    homes: np.ndarray,
) -> tuple[int, int, bool, bool]:
    """Fill the tree below its root. Returns the counts of cells and vertices, whether room ran out, and
    whether a cut parted tied points."""
    room, n_corners = corners.shape
    n_cells, n_vertices, cell = 1, n_corners, -1
    full = parted = False
    while cell + 1 < n_cells:
        cell += 1
        start, stop = extents[cell, 0], extents[cell, 1]
        members = rows[start:stop]
        for row in members:
            homes[row] = cell
        if stop - start <= leaf_size:
            continue
        if n_cells + 2 > room or n_vertices + n_corners // 2 > room:
            full = True
            continue
        axis = _widest_axis(x, members, n_axes) if n_axes > 1 else 0
        last_low, parts_ties = _split(x[axis], members, len(x) == 1, replay)
        cut = x[axis, members[last_low]]
        if cut == vertices[corners[cell, 0], axis] or cut == vertices[corners[cell, -1], axis]:
            continue

        parted |= parts_ties
        low, high = n_cells, n_cells + 1
        n_cells += 2
        axes[cell], cuts[cell], children[cell] = axis, cut, low
        extents[low, 0], extents[high, 1] = start, stop
        extents[low, 1] = extents[high, 0] = start + last_low + 1
        for below in range(n_corners):
            above = below | 1 << axis
            if above != below:
                vertex = _add_vertex(vertices, n_vertices, corners[cell, below], axis, cut)
                n_vertices += vertex == n_vertices
                corners[low, below], corners[high, above] = corners[cell, below], corners[cell, above]
                corners[low, above] = corners[high, below] = vertex
    return n_cells, n_vertices, full, parted


def _outer_vertices(x: np.ndarray) -> np.ndarray:
    sides = []
    for low, high in zip(x.min(axis=1).tolist(), x.max(axis=1).tolist(), strict=True):
        margin = 0.005 * max(high - low, 1e-10 * max(abs(low), abs(high)) + 1e-30)
        sides.append((low - margin, high + margin))
    return np.array([[side[j >> k & 1] for k, side in enumerate(sides)] for j in range(2 ** len(x))])


def _build(x: np.ndarray, n_axes: int, leaf_size: int, room: int, replay: bool) -> tuple[Tree, bool]:
    box, n = _outer_vertices(x), x.shape[1]
    extents, corners = np.empty((room, 2), np.intp), np.empty((room, len(box)), np.intp)
    axes, cuts, children = np.full(room, LEAF), np.zeros(room), np.zeros(room, np.intp)
    vertices, homes = np.empty((room, len(x))), np.empty(n, np.intp)
    extents[0], corners[0], vertices[: len(box)] = (0, n), np.arange(len(box)), box
    n_cells, n_vertices, full, parted = _grow(
        x, n_axes, leaf_size, replay, np.arange(n), extents, axes, cuts, children, corners, vertices, homes
    )
    cells = slice(n_cells)
    tree = Tree(axes[cells], cuts[cells], children[cells], corners[cells], vertices[:n_vertices], homes, full)
    return tree, parted


def build_tree(x: np.ndarray, n_axes: int, leaf_size: int) -> Tree:
    """Halve cells across the widest of the first ``n_axes`` predictors until they hold ``leaf_size`` points.

    ``x`` has one row per predictor; a lone predictor must be in ascending order.
    """
    n = x.shape[1]
    limit = max(200, n)
    room = min(limit, max(200, 2 ** (len(x) + 2) * n // max(leaf_size, 1)))
    tree, parted = _build(x, n_axes, leaf_size, room, replay=False)
    # Where a cut parts tied points, the side each falls on is left over from R's earlier partial sorts.
    replay = parted and len(x) > 1 and n <= _MOST_ROWS_REPLAYED
    if replay or (tree.truncated and room < limit):
        tree, _ = _build(x, n_axes, leaf_size, limit, replay)
    return tree
