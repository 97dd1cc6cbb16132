"""The compiled kernel for weighted cross products of tall, narrow matrices, where BLAS is slow."""

import numpy as np

from pycal.parallel.jit import kernel

_TILE_ROWS = 512
_ANY_ORDER = {"reassoc", "contract"}  # lets the compiler sum in vector registers


@kernel(fastmath=_ANY_ORDER)
def _add_products(tile: np.ndarray, i: int, j: int, total: np.ndarray) -> None:
    """Add the products of rows ``i`` to ``i + 3`` with rows ``j`` to ``j + 3``, summed in registers."""
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = d0 = d1 = d2 = d3 = 0.0
    for k in range(tile.shape[1]):
        a, b, c, d = tile[i, k], tile[i + 1, k], tile[i + 2, k], tile[i + 3, k]
        w, x, y, z = tile[j, k], tile[j + 1, k], tile[j + 2, k], tile[j + 3, k]
        a0, a1, a2, a3 = a0 + a * w, a1 + a * x, a2 + a * y, a3 + a * z
        b0, b1, b2, b3 = b0 + b * w, b1 + b * x, b2 + b * y, b3 + b * z
        c0, c1, c2, c3 = c0 + c * w, c1 + c * x, c2 + c * y, c3 + c * z
        d0, d1, d2, d3 = d0 + d * w, d1 + d * x, d2 + d * y, d3 + d * z
    sums = (a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3, d0, d1, d2, d3)
    for k in range(16):
        total[i + k // 4, j + k % 4] += sums[k]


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
    padded = -(-size // 4) * 4
    # Loads that straddle cache lines would halve the speed, so the tile starts on a 64-byte boundary.
    space = np.zeros(padded * _TILE_ROWS + 8)
    tile = space[-space.ctypes.data % 64 // 8 :][: padded * _TILE_ROWS].reshape(padded, _TILE_ROWS)
    total = np.zeros((padded, padded))
    _accumulate(columns, start, centres, scale, target, tile, total)
    return total[:size, :size]
