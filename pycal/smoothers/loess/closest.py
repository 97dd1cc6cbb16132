"""The span at which local lines come closest to a given curve.

The distance is a step function of the span, with a step for each number of neighbours, so a local search
stops anywhere. Every step is visited here in linear time: each vertex's window grows by one point a step,
and the distance is a quadratic form in the values and slopes at the vertices.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from pycal.smoothers.compiled import compiled, plain
from pycal.smoothers.loess.curve import line_surface, smooth_sorted
from pycal.smoothers.loess.interpolation import basis_at
from pycal.smoothers.loess.tree import LEAF, Tree
from pycal.smoothers.sums import sum_of_squares

_NARROWEST = 0.1
# With R's cell = 0.2, a leaf holds one point for every five neighbours.
_NEIGHBOURS_PER_LEAF_POINT = 5
_STEPS_AT_ONCE = 8192
# The running sums round differently from a real fit, so real fits decide among this many best steps.
_FINALISTS = 5
_LEVEL = 1e-10


@compiled
def _widen(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    vertex: float,
    ends: np.ndarray,
    sums: np.ndarray,
    first: int,
    lines: np.ndarray,
) -> None:
    """Grow the window ``x[ends[0]:ends[1]]``; write the line for ``first``, ``first + 1``, ... neighbours.

    ``sums[j]`` holds the five moments of a line fit, weighted by (radius^3 - distance^3)^j. Row 3 thus has
    tricube weights, and a wider radius adds only positive multiples of the rows before it.
    """
    n, low, high = x.size, ends[0], ends[1]
    nearest = min(max(vertex, x[0]), x[n - 1])
    radius = max(abs(x[low] - vertex), abs(x[high - 1] - vertex)) if high > low else 0.0
    for count in range(high - low + 1, first + lines.shape[1]):
        downward = high == n or (low > 0 and vertex - x[low - 1] <= x[high] - vertex)
        i = low - 1 if downward else high
        low, high = low - downward, high + (not downward)
        distance = abs(x[i] - vertex)
        gain = (distance - radius) * (distance * distance + distance * radius + radius * radius)
        radius = distance
        for m in range(5):
            sums[3, m] += gain * (3 * sums[2, m] + gain * (3 * sums[1, m] + gain * sums[0, m]))
            sums[2, m] += gain * (2 * sums[1, m] + gain * sums[0, m])
            sums[1, m] += gain * sums[0, m]
        offset = x[i] - nearest
        sums[0, 0] += weights[i]
        sums[0, 1] += weights[i] * offset
        sums[0, 2] += weights[i] * offset * offset
        sums[0, 3] += weights[i] * y[i]
        sums[0, 4] += weights[i] * y[i] * offset
        if count >= first:
            mean, level = sums[3, 1] / sums[3, 0], sums[3, 3] / sums[3, 0]
            if sums[3, 2] > 0:
                slope = (sums[3, 4] - level * sums[3, 1]) / (sums[3, 2] - mean * sums[3, 1])
            else:
                # One distinct point: the pseudoinverse shares its level between the value and the slope.
                slope = 0.0 if nearest == vertex else level / (2 * (nearest - vertex))
            lines[0, count - first] = level + slope * (vertex - nearest - mean)
            lines[1, count - first] = slope
    ends[0], ends[1] = low, high


@dataclass(frozen=True)
class _Window:
    """The state that :func:`_widen` keeps for one vertex."""

    ends: np.ndarray
    sums: np.ndarray = field(default_factory=lambda: np.zeros((4, 5)))


def _span_of(count: int, n: int) -> float:
    """The middle of the step on which there are ``count`` neighbours."""
    return min(1.0, max(_NARROWEST, (count + 0.5) / n))


def _trees(x: np.ndarray) -> Iterator[tuple[Tree, range]]:
    """Each k-d tree that the spans give, with the numbers of neighbours that give it."""
    n = len(x)
    first = max(1, int(n * _NARROWEST + 1e-5))
    while first <= n:
        tree = line_surface(x, _span_of(first, n)).tree
        sizes = np.bincount(tree.homes, minlength=len(tree.axes))
        cut = np.flatnonzero(tree.axes != LEAF)
        for cell in cut[::-1]:
            sizes[cell] = sizes[tree.children[cell]] + sizes[tree.children[cell] + 1]
        stop = min(n + 1, _NEIGHBOURS_PER_LEAF_POINT * int(sizes[cut].min(initial=n)))
        yield tree, range(first, stop)
        first = stop


def _quadratic_form(
    tree: Tree, x: np.ndarray, target: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """G and b such that the squared distance is v'Gv - 2 b'v plus a constant, for vertex values v."""
    gram, cross = np.zeros((2 * len(tree.vertices),) * 2), np.zeros(2 * len(tree.vertices))
    for corners in tree.corners[tree.axes == LEAF]:
        inside = slice(*np.searchsorted(x, tree.vertices[corners, 0], side="right"))
        shares = basis_at(tree, x[None, inside]).shares.reshape(-1, 4)
        weighted, places = shares.T * weights[inside], (2 * corners[:, None] + [0, 1]).ravel()
        gram[np.ix_(places, places)] += weighted @ shares
        cross[places] += weighted @ target[inside]
    return gram, cross


def _distances(x: np.ndarray, y: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The squared distance by number of neighbours; NaN where a window has no weight."""
    result = np.full(len(x) + 1, np.nan)
    windows: dict[float, _Window] = {}
    for tree, counts in _trees(x):
        gram, cross = _quadratic_form(tree, x, target, weights)
        for first in counts[::_STEPS_AT_ONCE]:
            lines = np.empty((len(cross), min(_STEPS_AT_ONCE, counts.stop - first)))
            for row, vertex in enumerate(tree.vertices[:, 0].tolist()):
                if vertex not in windows:
                    windows[vertex] = _Window(np.searchsorted(x, [vertex, vertex]))
                window = windows[vertex]
                _widen(x, y, weights, vertex, window.ends, window.sums, first, lines[2 * row : 2 * row + 2])
            result[first : first + lines.shape[1]] = ((gram @ lines - 2 * cross[:, None]) * lines).sum(axis=0)
    return result + sum_of_squares(target, weights)


def closest_span(x: np.ndarray, y: np.ndarray, target: np.ndarray, weights: np.ndarray) -> float:
    """The span from 0.1 to 1 whose fitted values are nearest to ``target`` in weighted squares.

    ``x`` is ascending and the weights are positive. Spans that leave a window without weight are passed
    over; if all do, the answer is 1. Of equally close spans, it is the widest.
    """
    screened = _distances(plain(x), plain(y), target, plain(weights))
    usable = np.flatnonzero(np.isfinite(screened))
    if not usable.size:
        return 1.0
    finalists = {*usable[np.argsort(screened[usable])[:_FINALISTS]], _widest_of_least(screened)}
    distances = np.full(len(screened), np.nan)
    for count in finalists:
        fit = smooth_sorted(x, y, _span_of(count, len(x)), weights, statistics="none")
        if not fit.first.empty.any():
            distances[count] = sum_of_squares(fit.fitted - target, weights)
    return _span_of(_widest_of_least(distances), len(x))


def _widest_of_least(distances: np.ndarray) -> int:
    """The most neighbours at which the distance is least, up to rounding. With ties, many steps are level."""
    least = np.fmin.reduce(distances)
    return len(distances) - 1 - int(np.argmax(distances[::-1] <= least + _LEVEL * abs(least)))
