"""Weighted least squares by blocks of rows, with R's choice of aliased columns.

Cross products are several times faster than a QR decomposition but square the condition number. They are
used while no variance inflation factor passes 1,000; beyond that, Householder reflections take over.
"""

import math
import operator
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from pycal.errors import FitError
from pycal.parallel.memory import require_memory
from pycal.parallel.threads import BLOCK_ROWS, map_blocks, serial_blas

_INFLATION_LIMIT = 1e3
_KERNEL_COLUMNS = 64  # BLAS is faster on wider matrices
_BORDERED_COLUMNS = 24
_WIDE_BLOCK_CELLS = 2**19
_THREADED_BLAS_CELLS = 8000
_TILE_ROWS = 2048


def quiet_blas(matrix: np.ndarray) -> AbstractContextManager[None]:
    """Keeps BLAS on one thread: its own threads change the last digits, and stall on a busy machine."""
    return serial_blas() if matrix.size > _THREADED_BLAS_CELLS else nullcontext()


class Decomposition(NamedTuple):
    """The triangular factor R of a weighted model matrix, and the target rotated with it."""

    kept: np.ndarray | slice  # picks the columns that are not aliased
    root: np.ndarray  # rank x columns: R'R is the weighted cross product, and root[:, kept] is triangular
    inverse_root: np.ndarray  # rank x rank
    effects: np.ndarray  # R's effects, one per kept column

    @property
    def rank(self) -> int:
        """The number of columns kept."""
        return len(self.root)

    def spread(self, values: np.ndarray, fill: float) -> np.ndarray:
        """One value per column from one per kept column, with ``fill`` for the aliased ones."""
        if self.rank == self.root.shape[1]:
            return values
        spread = np.full(self.root.shape[1], fill)
        spread[self.kept] = values
        return spread

    def solve(self) -> np.ndarray:
        """The coefficients, zero where aliased."""
        if isinstance(self.kept, slice):
            return self.inverse_root.dot(self.effects)
        return self.spread(np.linalg.solve(self.root[:, self.kept], self.effects), 0.0)

    def unscaled_covariance(self) -> np.ndarray:
        """The inverse of the weighted cross product, with NaN in aliased rows and columns."""
        inverse = self.inverse_root.dot(self.inverse_root.T)
        if isinstance(self.kept, slice):
            return inverse
        size = self.root.shape[1]
        padded = np.full((size, size), np.nan)
        padded[np.ix_(self.kept, self.kept)] = inverse
        return padded

    def leverage(self, x: np.ndarray) -> np.ndarray:
        """``x (X'WX)^-1 x'`` for each row of ``x``."""

        def of_rows(start: int, stop: int) -> np.ndarray:
            rotated = self.inverse_root.T @ x[start:stop].T[self.kept]
            return np.einsum("ij,ij->j", rotated, rotated)

        with np.errstate(invalid="ignore"), quiet_blas(x):
            return np.concatenate(map_blocks(of_rows, len(x)))

    def null_space(self) -> np.ndarray:
        """Orthonormal columns that span the coefficient directions which the data cannot tell apart."""
        return np.linalg.qr(self.root.T, mode="complete").Q[:, self.rank :]


class LeastSquares:
    """Solves for one model matrix under changing weights and targets.

    ``condense`` shrinks a block of weighted rows to a small square, and ``decompose`` joins the squares. The
    first time that cross products prove too coarse it returns None, and the blocks must be condensed again.
    """

    def __init__(self, x: np.ndarray, tolerance: float) -> None:
        rows, width = x.shape
        self.block_rows = (
            BLOCK_ROWS if width <= _KERNEL_COLUMNS else max(_WIDE_BLOCK_CELLS // width, 8 * width)
        )
        require_memory(
            8 * width * (1.3 * rows + 3 * min(rows, 2 * self.block_rows) + 6 * width),
            f"Fitting {width:,} coefficients to {rows:,} rows",
            "Look for a factor with very many levels.",
        )
        self.columns = np.ascontiguousarray(x.T, dtype=float)
        self._tolerance = tolerance
        self.uses_householder = width == 0
        self._centres: np.ndarray | None = None
        if rows > BLOCK_ROWS and 0 < width <= _KERNEL_COLUMNS:
            self.columns = self.columns.view()
            self.columns.flags.writeable = False
            self._centres = _rough_centres(self.columns)

    def condense(self, start: int, scale: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Condense the rows from ``start``, each multiplied by its ``scale``. ``target`` comes scaled."""
        if self._centres is not None and not self.uses_householder:
            from pycal.numerics.cross_products import cross_products

            return cross_products(self.columns, start, self._centres, scale, target)
        block = np.empty((len(self.columns) + 1, len(scale)))
        np.multiply(self.columns[:, start : start + len(scale)], scale, block[:-1])
        block[-1] = target
        if self.uses_householder:
            return _triangle((block if scale.all() else block.compress(scale != 0, axis=1)).T)
        return block.dot(block.T)

    def decompose(self, squares: Sequence[np.ndarray]) -> Decomposition | None:
        """Join the condensed blocks."""
        if self.uses_householder:
            triangle = squares[0] if len(squares) == 1 else _triangle(np.vstack(squares))
            return _without_aliases(triangle, self._tolerance)
        decomposition = _cholesky(sum(squares[1:], squares[0]), self._centres)
        self.uses_householder = decomposition is None
        return decomposition

    def fit(self, target: np.ndarray, scale: np.ndarray | None = None) -> Decomposition:
        """Decompose for the regression of ``target`` with weights ``scale ** 2``."""

        def condense(start: int, stop: int) -> np.ndarray:
            block_scale = np.ones(stop - start) if scale is None else scale[start:stop].copy()
            return self.condense(start, block_scale, target[start:stop] * block_scale)

        with np.errstate(all="ignore"), quiet_blas(self.columns):
            while (
                decomposition := self.decompose(map_blocks(condense, len(target), self.block_rows))
            ) is None:
                pass
        return decomposition


def independent_columns(x: np.ndarray, tolerance: float = 1e-7) -> np.ndarray:
    """The positions of the columns that R's ``qr`` keeps: each that the earlier ones do not explain."""
    return np.arange(x.shape[1])[LeastSquares(x, tolerance).fit(np.zeros(len(x))).kept]


def take_columns(x: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """``x[:, chosen]`` in the column-major layout that the solver reads without copying."""
    return x.T[chosen].T


def starts_with_ones(columns: np.ndarray) -> bool:
    """Whether the first of the model's columns, each a row here, is an intercept."""
    return len(columns) > 0 and not np.count_nonzero(columns[0] != 1)


def _rough_centres(columns: np.ndarray) -> np.ndarray:
    """Values near the column means, whose removal lowers the condition number; zeros without an intercept."""
    centres = np.zeros(len(columns))
    if starts_with_ones(columns):
        centres[1:] = columns[1:, :: columns.shape[1] // 499].mean(axis=1)
    return centres


def _cholesky(products: np.ndarray, centres: np.ndarray | None) -> Decomposition | None:
    """Decompose from the lower triangle of the cross products, or None where that would lose digits."""
    try:
        root, inverse, effects = _factors(products)
    except np.linalg.LinAlgError:
        return None
    inflation = np.vecdot(inverse, inverse) * products.diagonal()[:-1]
    if not inflation[inflation.argmax()] <= _INFLATION_LIMIT:
        return None
    if centres is not None:
        root[0] += root[0, 0] * centres
        inverse[0] -= centres @ inverse
        if (root.diagonal() < 1e-5 * np.abs(root[0])).any():
            return None  # R may find a column that is this nearly constant aliased with the intercept
    return Decomposition(slice(None), root, inverse, effects)


def _factors(products: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The triangular root, its inverse and the effects.

    Cholesky's method solves for any rows below the square on its way, so a narrow one gets all three at once.
    """
    width = len(products) - 1
    if width > _BORDERED_COLUMNS:
        root = np.linalg.cholesky(products[:-1, :-1]).T
        inverse = np.linalg.inv(root)
        return root, inverse, products[-1, :-1].dot(inverse)
    bordered = _border(width).copy()
    bordered[: width + 1, :width] = products[:, :-1]
    lower = np.linalg.cholesky(bordered)[:, :width].copy()
    return lower[:width].T, lower[width + 1 :], lower[width]


@cache
def _border(width: int) -> np.ndarray:
    """Room for the products, over an identity. The diagonal only keeps the whole positive definite."""
    return np.eye(2 * width + 1, k=-width - 1) + 1e300 * np.eye(2 * width + 1)


def _triangle(rows: np.ndarray) -> np.ndarray:
    """The R of a QR decomposition. Tall matrices go in tiles that fit the cache."""
    size, width = rows.shape
    if size >= 2 * _TILE_ROWS and 16 * width <= _TILE_ROWS:
        whole = size - size % _TILE_ROWS
        tiles = rows.T[:, :whole].reshape(width, -1, _TILE_ROWS).transpose(1, 2, 0)
        rows = np.vstack([*np.linalg.qr(tiles, mode="r"), rows[whole:]])
    return np.asarray(np.linalg.qr(rows, mode="r"))


def _without_aliases(triangle: np.ndarray, tolerance: float) -> Decomposition:
    """Drop, from left to right, each column with under ``tolerance`` of its norm left unexplained."""
    if not np.isfinite(triangle).all():
        raise FitError(
            "The weighted data overflowed or became undefined. Rescale the columns or the response."
        )
    limits = (tolerance * np.hypot.reduce(triangle[:, :-1], axis=0, initial=0.0)).tolist()
    clear = takewhile(bool, map(operator.gt, np.abs(triangle.diagonal()).tolist(), limits))
    kept = [column for column, _ in enumerate(clear)]
    for column, limit in enumerate(limits[len(kept) :], len(kept)):
        # Each dropped column leaves one more entry below the diagonal of those after it.
        panel = triangle[len(kept) : column + 1, column:]
        length = math.hypot(*panel[:, 0].tolist())
        if length > 0 and length >= limit:
            if len(panel) > 1:
                _reflect(panel, length)
            kept.append(column)
        else:
            panel[:, 0] = 0.0
    positions = np.array(kept, dtype=np.intp)
    root = triangle[: len(kept), :-1]
    return Decomposition(positions, root, np.linalg.inv(root[:, positions]), triangle[: len(kept), -1])


def _reflect(panel: np.ndarray, length: float) -> None:
    """Zero the first column below its top entry by a Householder reflection of the panel, in place."""
    normal = panel[:, 0] / math.copysign(length, panel[0, 0])
    normal[0] += 1.0
    panel -= np.outer(normal / normal[0], normal @ panel)
    panel[1:, 0] = 0.0
