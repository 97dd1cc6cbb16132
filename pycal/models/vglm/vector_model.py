"""A model with several linear predictors per row, and the weighted least-squares step that fits it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from pycal.errors import FitError
from pycal.models.vglm.families import EPSILON, Family
from pycal.numerics.least_squares import independent_columns
from pycal.parallel.threads import BLOCK_ROWS, map_blocks
from pycal.parallel.tiles import map_tiles

Part = TypeVar("Part")

SMALLEST_WEIGHT = EPSILON**0.75
_SMALLEST_PROBABILITY = float(np.finfo(float).tiny) ** 0.5
_INFLATION_LIMIT = 1e4  # Cross products lose about the largest variance inflation; beyond this, QR.
_BLOCK_ROWS = 4096
_BLOCK_CELLS = 2**21
_TALL_BLOCK_ROWS = 16_384
_KERNEL_COLUMNS, _KERNEL_WEIGHTS = 40, 64  # BLAS is faster beyond these


class Point(NamedTuple):
    """The model at some linear predictors. Start values come with no coefficients."""

    coefficients: np.ndarray | None
    eta: np.ndarray  # (M, n), offset included
    mu: np.ndarray  # (M + 1, n)
    deviance: float
    valid: bool


class Step(NamedTuple):
    """A weighted least-squares solution. Aliased coefficients are zero, and leave no ``inverse_root``."""

    coefficients: np.ndarray
    inverse_root: np.ndarray | None  # times its transpose, the inverse of the information


@dataclass(frozen=True)
class VectorModel:
    """Data and constraints, with levels and linear predictors in the family's own order.

    ``slots[column, predictor]`` is the position of the coefficient by which that column enters that linear
    predictor. A parallel column repeats one position, and the position ``size`` means that it does not enter.
    """

    family: Family
    columns: np.ndarray  # (p, n)
    shares: np.ndarray  # (M + 1, n), summing to one
    weights: np.ndarray | None  # prior weights times trials
    offset: np.ndarray | None  # (1, n) or (M, n)
    slots: np.ndarray
    size: int
    entropy: float  # The log-likelihood, without its constant, of a perfect fit.

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The family's ``pairs``."""
        return self.family.pairs

    @property
    def block_rows(self) -> int:
        """How many rows to work on at once."""
        width = max(self.family.size * self.size, self.family.size**2)
        return max(64, min(_BLOCK_ROWS, _BLOCK_CELLS // width))

    @cached_property
    def _is_tall(self) -> bool:
        """Whether the compiled kernel takes the cross products."""
        width, rows = self.columns.shape
        return rows > BLOCK_ROWS and width <= _KERNEL_COLUMNS and len(self.pairs[0]) <= _KERNEL_WEIGHTS

    def _by_block(self, work: Callable[[int, int], Part], tile: int) -> list[Part]:
        rows = self.columns.shape[1]
        return map_blocks(work, rows, _TALL_BLOCK_ROWS) if self._is_tall else map_tiles(work, rows, tile)

    def _products(self, rows: slice, entries: np.ndarray) -> np.ndarray:
        if not self._is_tall:
            return _cross_products(self.columns[:, rows], entries)
        from pycal.numerics.cross_products import products_by_weight

        return products_by_weight(self.columns, rows.start, entries)

    def restricted(self, kept: np.ndarray, held: np.ndarray) -> "VectorModel":
        """The model with only the ``kept`` coefficients free. The others stay at ``held``."""
        size = int(kept.sum())
        positions = np.append(np.where(kept, np.cumsum(kept) - 1, size), size)
        offset = self.predictors(np.where(kept, 0.0, held))
        return replace(self, slots=positions[self.slots], size=size, offset=offset)

    def spread(self, coefficients: np.ndarray) -> np.ndarray:
        """The coefficients as a matrix with one row per linear predictor."""
        return np.append(coefficients, 0.0)[self.slots.T]

    def predictors(self, coefficients: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """The linear predictors of some rows."""
        eta = self.spread(coefficients) @ self.columns[:, rows]
        return eta if self.offset is None else eta + self.offset[:, rows]

    def at(self, coefficients: np.ndarray) -> Point:
        """The model at these coefficients."""
        return self._evaluated(coefficients, np.empty((self.family.size, self.columns.shape[1])))

    def starting_at(self, eta: np.ndarray) -> Point:
        """The model at linear predictors that no coefficients need give."""
        return self._evaluated(None, eta)

    def _evaluated(self, coefficients: np.ndarray | None, eta: np.ndarray) -> Point:
        mu = np.empty_like(self.shares, order="C")

        def evaluate(start: int, stop: int) -> tuple[float, bool]:
            rows = slice(start, stop)
            with np.errstate(all="ignore"):
                if coefficients is not None:
                    eta[:, rows] = self.predictors(coefficients, rows)
                mu[:, rows] = fitted = self.family.probabilities(eta[:, rows])
                shares = self.shares[:, rows]
                if self.entropy:
                    terms = np.log(np.maximum(fitted, _SMALLEST_PROBABILITY)) * shares
                else:  # Each row has one level, and so needs one logarithm.
                    terms = np.log(np.maximum(np.einsum("ln,ln->n", fitted, shares), _SMALLEST_PROBABILITY))
                return self.weighted(terms, rows).sum(), self.family.accepts(eta[:, rows], fitted)

        log_liks, valid = zip(*self._by_block(evaluate, 2 * _BLOCK_ROWS), strict=True)
        return Point(coefficients, eta, mu, float(2 * (self.entropy - sum(log_liks))), all(valid))

    def weighted(self, values: np.ndarray, rows: slice) -> np.ndarray:
        """``values``, multiplied in place by the weights of those rows."""
        if self.weights is not None:
            values *= self.weights[rows]
        return values

    def working(self, point: Point, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """The score and the working weights of some rows, with VGAM's floor under the diagonal."""
        with np.errstate(all="ignore"):
            score, entries = self.family.derivatives(
                point.eta[:, rows], point.mu[:, rows], self.shares[:, rows]
            )
        diagonal = self.weighted(entries, rows)[: self.family.size]
        np.maximum(diagonal, SMALLEST_WEIGHT, out=diagonal)
        return self.weighted(score, rows), entries

    def matrices(self, entries: np.ndarray) -> np.ndarray:
        """Working weights as one symmetric matrix per row."""
        first, second = self.pairs
        full = np.zeros((entries.shape[1], self.family.size, self.family.size))
        full[:, first, second] = full[:, second, first] = entries.T
        return full

    def stacked(self, columns: np.ndarray) -> np.ndarray:
        """VGAM's big model matrix for some (p, n) columns, as (n, M, size)."""
        stack = np.zeros((columns.shape[1], self.family.size, self.size + 1))
        stack[:, np.arange(self.family.size), self.slots] = columns.T[:, :, None]
        return stack[:, :, :-1]

    def step(self, point: Point) -> Step:
        """One round of Fisher scoring from ``point``."""
        information, gradient = self._normal_equations(point)
        if not (np.isfinite(information).all() and np.isfinite(gradient).all()):
            raise FitError(
                "The working weights are not finite: some fitted probabilities reached 0 or 1. "
                "Try a simpler model, another link or parallel=True."
            )
        with suppress(np.linalg.LinAlgError):
            root = np.linalg.inv(np.linalg.cholesky(information).T)
            if (np.vecdot(root, root) * information.diagonal()).max(initial=0) < _INFLATION_LIMIT:
                change = root @ (gradient @ root)
                return Step(change if point.coefficients is None else point.coefficients + change, root)
        step = self._orthogonal_step(point)
        if step.inverse_root is None or point.coefficients is None or not point.valid:
            return step
        # Reflections spread the rounding of large residuals into the tiny columns of a separated fit.
        return step._replace(
            coefficients=point.coefficients + step.inverse_root @ (gradient @ step.inverse_root)
        )

    def _without_offset(self, point: Point, rows: slice) -> np.ndarray:
        return point.eta[:, rows] if self.offset is None else point.eta[:, rows] - self.offset[:, rows]

    def _normal_equations(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        """The information, and the right side for the change in the coefficients (from zero at the start)."""
        first, second = self.pairs
        size = self.family.size

        def accumulate(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
            rows = slice(start, stop)
            score, entries = self.working(point, rows)
            with np.errstate(all="ignore"):
                if point.coefficients is None:
                    eta = self._without_offset(point, rows)
                    for row, column, entry in zip(first, second, entries, strict=True):
                        score[row] += entry * eta[column]
                        if row != column:
                            score[column] += entry * eta[row]
                return self._products(rows, entries), self.columns[:, rows] @ score.T

        # A block has at least as many cells as its products, so that keeping them all takes bounded memory.
        block = max(_BLOCK_ROWS, len(first) * len(self.columns))
        blocks = self._by_block(accumulate, block)
        products, scores = (np.add.reduce(parts) for parts in zip(*blocks, strict=True))
        products[:size] /= 2  # The diagonal is added twice below.
        places = self.slots.T[first, :, None] * (self.size + 1) + self.slots.T[second, None, :]
        half = np.bincount(places.ravel(), products.ravel(), (self.size + 1) ** 2).reshape(self.size + 1, -1)
        gradient = np.bincount(self.slots.ravel(), scores.ravel(), self.size + 1)
        return (half + half.T)[:-1, :-1], gradient[:-1]

    def _orthogonal_step(self, point: Point) -> Step:
        """The step by QR, which keeps the digits of ill-conditioned problems and finds R's rank."""

        def reduce(start: int, stop: int) -> np.ndarray:
            triangle = np.zeros((self.size + 1, self.size + 1))
            for begin in range(start, stop, self.block_rows):
                rows = slice(begin, min(begin + self.block_rows, stop))
                score, entries = self.working(point, rows)
                roots = lower_roots(self.matrices(entries))
                target = roots.mT @ self._without_offset(point, rows).T[:, :, None]
                target += np.linalg.solve(roots, score.T[:, :, None])
                system = np.concatenate([roots.mT @ self.stacked(self.columns[:, rows]), target], axis=2)
                triangle = _triangle(np.vstack([system.reshape(-1, self.size + 1), triangle]))
            return triangle

        triangle = _triangle(np.vstack(map_blocks(reduce, self.columns.shape[1])))
        kept = independent_columns(triangle[:, :-1])
        triangle = _triangle(triangle[:, [*kept, self.size]])
        coefficients = np.zeros(self.size)
        coefficients[kept] = np.linalg.solve(triangle[:-1, :-1], triangle[:-1, -1])
        return Step(coefficients, np.linalg.inv(triangle[:-1, :-1]) if len(kept) == self.size else None)


def lower_roots(matrices: np.ndarray) -> np.ndarray:
    """Lower Cholesky factors of working weights. Any that rounding left not positive are mended."""
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(matrices)
        values = np.maximum(np.abs(values), EPSILON * values[:, -1:])
        return _triangle(np.sqrt(values)[:, :, None] * vectors.mT).mT


def _triangle(rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(rows, mode="r"))


def _cross_products(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """X' diag(w) X for each row w of ``weights``, by whichever route forms fewer products."""
    p = len(columns)
    if p + 1 >= 2 * len(weights):
        return np.array([(columns * weight) @ columns.T for weight in weights])
    products = np.empty((len(weights), p, p))
    for j in range(p):
        products[:, j, j:] = products[:, j:, j] = weights @ (columns[j:] * columns[j]).T
    return products
