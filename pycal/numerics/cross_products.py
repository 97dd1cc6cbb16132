"""The compiled kernels for weighted cross products of tall, narrow matrices, where BLAS is slow."""

import math

import numpy as np

from pycal.checks import read_only
from pycal.parallel.jit import kernel

_TILE_ROWS = 512
_ANY_ORDER = {"reassoc", "contract"}  # lets the compiler sum in vector registers
# The compiler calls exp and log one number at a time, so the logistic kernel sums their series instead.
_EXP_SERIES = np.array([1 / math.factorial(power) for power in range(13, -1, -1)])
_ATANH_SERIES = 2 / np.arange(33, 0, -2)
_HALVINGS = 0.5 ** np.arange(1024)
_LOG_2 = math.log(2)


@kernel(fastmath=_ANY_ORDER)
def _add_products(tile: np.ndarray, i: int, j: int, total: np.ndarray) -> None:
    """Add the products of rows ``i`` to ``i + 3`` with rows ``j`` to ``j + 3``.

    Eight sums at a time fit, with their factors, in the sixteen vector registers of AVX2.
    """
    for left in (j, j + 2):
        a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = 0.0
        for k in range(_TILE_ROWS):
            a, b, c, d = tile[i, k], tile[i + 1, k], tile[i + 2, k], tile[i + 3, k]
            w, x = tile[left, k], tile[left + 1, k]
            a0, a1, b0, b1 = a0 + a * w, a1 + a * x, b0 + b * w, b1 + b * x
            c0, c1, d0, d1 = c0 + c * w, c1 + c * x, d0 + d * w, d1 + d * x
        sums = (a0, a1, b0, b1, c0, c1, d0, d1)
        for k in range(8):
            total[i + k // 2, left + k % 2] += sums[k]


@kernel(fastmath=_ANY_ORDER)
def _accumulate(
    columns: np.ndarray,
    start: int,
    centres: np.ndarray,
    scale: np.ndarray,
    target: np.ndarray,
    tile: np.ndarray,
    total: np.ndarray,
) -> None:
    n_columns = len(columns)
    for first in range(0, len(scale), _TILE_ROWS):
        size = min(_TILE_ROWS, len(scale) - first)
        tile_scale, tile_target = scale[first : first + size], target[first : first + size]
        for j in range(n_columns):
            column, centre = columns[j, start + first : start + first + size], centres[j]
            for k in range(size):
                tile[j, k] = (column[k] - centre) * tile_scale[k]
        for k in range(size):
            tile[n_columns, k] = tile_target[k]
        for j in range(n_columns + 1):
            for k in range(size, _TILE_ROWS):
                tile[j, k] = 0.0
        for i in range(0, len(tile), 4):
            for j in range(0, i + 1, 4):
                _add_products(tile, i, j, total)


def cross_products(
    columns: np.ndarray, start: int, centres: np.ndarray, scale: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """``A A'`` for ``A = [(columns[:, start:] - centres) * scale; target]``, valid in the lower triangle.

    ``columns`` is C-contiguous and read-only, with one row per column of the model matrix.
    """
    size = len(columns) + 1
    tile = _new_tile(size)
    total = np.zeros((len(tile), len(tile)))
    _accumulate(columns, start, centres, scale, target, tile, total)
    return total[:size, :size]


def products_by_weight(columns: np.ndarray, start: int, weights: np.ndarray) -> np.ndarray:
    """``X diag(w) X'`` for ``X = columns[:, start:]`` and each row ``w`` of ``weights``."""
    tile = _new_tile(-(-len(weights) // 4) * 4 + 4)
    products = np.empty((len(weights), len(columns), len(columns)))
    _by_weight(read_only(columns), start, weights, tile, products)
    return products


@kernel(fastmath=_ANY_ORDER)
def _by_weight(
    columns: np.ndarray, start: int, weights: np.ndarray, tile: np.ndarray, products: np.ndarray
) -> None:
    """The tile holds the products of four pairs of columns at a time, and then the weights."""
    pairs = [(i, j) for i in range(len(columns)) for j in range(i + 1)]
    totals = np.zeros((-(-len(pairs) // 4), 4, len(tile)))
    for first in range(0, weights.shape[1], _TILE_ROWS):
        size = min(_TILE_ROWS, weights.shape[1] - first)
        rows = slice(start + first, start + first + size)
        for j in range(len(weights)):
            weight = weights[j, first : first + size]
            for k in range(size):
                tile[4 + j, k] = weight[k]
        tile[:, size:] = 0.0
        for number, (i, j) in enumerate(pairs):
            left, right, product = columns[i, rows], columns[j, rows], tile[number % 4]
            for k in range(size):
                product[k] = left[k] * right[k]
            if number % 4 == 3 or number == len(pairs) - 1:
                for block in range(4, len(tile), 4):
                    _add_products(tile, 0, block, totals[number // 4])
    for number, (i, j) in enumerate(pairs):
        for row in range(len(weights)):
            products[row, i, j] = products[row, j, i] = totals[number // 4, number % 4, 4 + row]


def _new_tile(size: int) -> np.ndarray:
    padded = -(-size // 4) * 4
    # Loads that straddle cache lines would halve the speed, so the tile starts on a 64-byte boundary.
    space = np.zeros(padded * _TILE_ROWS + 8)
    return space[-space.ctypes.data % 64 // 8 :][: padded * _TILE_ROWS].reshape(padded, _TILE_ROWS)


@kernel(fastmath=_ANY_ORDER, error_model="numpy")
def _logistic_rows(
    eta: np.ndarray, signs: np.ndarray, weights: np.ndarray, pulls: np.ndarray, curves: np.ndarray
) -> float:
    """The deviance, with each row's first and second derivative of its log-likelihood."""
    for k in range(len(eta)):
        size = abs(eta[k]) if abs(eta[k]) < 700.0 else 700.0
        halvings = np.uint32(size / _LOG_2 + 0.5)
        rest, odds = halvings * _LOG_2 - size, 0.0
        for term in range(14):
            odds = odds * rest + _EXP_SERIES[term]
        curves[k] = odds * _HALVINGS[halvings]
    loss = 0.0
    for k in range(len(eta)):
        odds, margin = curves[k], signs[k] * eta[k]
        ratio, series = odds / (2.0 + odds), 0.0
        square = ratio * ratio
        for term in range(17):
            series = series * square + _ATANH_SERIES[term]
        loss += weights[k] * (series * ratio + (0.0 if margin > 0 else -margin))
        observed = (1.0 if margin > 0 else odds) / (1.0 + odds)
        residual = weights[k] * (1.0 - observed)
        pulls[k], curves[k] = residual * signs[k], residual * observed
    return 2 * loss


@kernel(fastmath=_ANY_ORDER, error_model="numpy")
def _logistic_fit(
    x: np.ndarray,
    used: np.ndarray,
    parameters: np.ndarray,
    offset: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    tile: np.ndarray,
    score: np.ndarray,
    information: np.ndarray,
) -> float:
    width = -(-len(used) // 4) * 4
    total, deviance, filled = np.zeros((width, width)), 0.0, 0
    pulls, curves, eta = np.empty(_TILE_ROWS), np.empty(_TILE_ROWS), np.empty(_TILE_ROWS)
    places = np.empty(_TILE_ROWS + 1, np.uint32)
    first, n = 0, len(signs)
    while first < n:
        last = min(first + _TILE_ROWS - filled, n)
        size, shift = last - first, offset[first:last]
        for k in range(size):
            eta[k] = shift[k]
        for j in used:
            column, slope = x[j, first:last], parameters[j]
            for k in range(size):
                eta[k] += slope * column[k]
        own = weights[first:last]
        deviance += _logistic_rows(eta[:size], signs[first:last], own, pulls, curves)
        for i, j in enumerate(used):
            column, pull = x[j, first:last], 0.0
            for k in range(size):
                pull += pulls[k] * column[k]
            score[j] += pull
            if len(used) < 4:
                for other in range(i + 1):
                    beside, product = x[used[other], first:last], 0.0
                    for k in range(size):
                        product += curves[k] * column[k] * beside[k]
                    total[i, other] += product
        if len(used) >= 4:
            # A resample leaves out a third of the rows, and only the others go into the tile.
            count = 0
            for k in range(size):
                places[count], curves[count] = k, curves[k]
                count += own[k] > 0
            for k in range(count):
                curves[k] = np.sqrt(curves[k])
            for i, j in enumerate(used):
                column, free = x[j, first:last], tile[i, filled:]
                for k in range(count):
                    free[k] = column[places[k]] * curves[k]
            filled += count
            if filled > _TILE_ROWS - 96 or last == n:
                tile[: len(used), filled:] = 0.0
                for i in range(0, width, 4):
                    for j in range(0, i + 1, 4):
                        _add_products(tile, i, j, total)
                filled = 0
        first = last
    for i in range(len(used)):
        for j in range(i + 1):
            information[used[i], used[j]] = information[used[j], used[i]] = total[i, j]
    return deviance


def logistic_sums(
    columns: np.ndarray,
    parameters: np.ndarray,
    free: np.ndarray,
    offset: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The deviance, score and information of some logistic fits, each in one pass over its rows.

    ``columns`` is (fits, parameters, rows). ``signs`` are 1 for an event and -1 otherwise, and like the
    ``weights`` are (fits, rows). A first axis of length 1 is shared. Only the ``free`` parameters count.
    """
    count, size = parameters.shape
    score, information = np.zeros((count, size)), np.zeros((count, size, size))
    tile, deviance = _new_tile(size), np.empty(count)
    shared = [
        read_only(np.ascontiguousarray(each, dtype=float))
        for each in (columns, signs, weights, offset, parameters)
    ]
    _logistic_fits(*shared, np.array(free), tile, deviance, score, information)
    return deviance, score, information


@kernel()
def _logistic_fits(
    columns: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    offset: np.ndarray,
    parameters: np.ndarray,
    free: np.ndarray,
    tile: np.ndarray,
    deviance: np.ndarray,
    score: np.ndarray,
    information: np.ndarray,
) -> None:
    for fit in range(len(parameters)):
        deviance[fit] = _logistic_fit(
            columns[fit % len(columns)],
            np.flatnonzero(free[fit]),
            parameters[fit],
            offset,
            signs[fit % len(signs)],
            weights[fit % len(weights)],
            tile,
            score[fit],
            information[fit],
        )
