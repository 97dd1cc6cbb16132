"""The sparse structure of the random effects, and the Cholesky factor of their penalised cross products.

The factor with the most levels comes first, and then each factor in which the one before is nested. Those are
eliminated without any fill. The factors that cross them form one dense square.

The columns of each term are made orthonormal, so that a search does not depend on a slope's origin or unit.
``root`` is lme4's Lambda for one level of each factor, in those columns.
"""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from pycal.checks import warn
from pycal.models.mixed import kernels
from pycal.models.mixed.terms import RandomTerm
from pycal.parallel.memory import require_memory
from pycal.parallel.threads import serial_blas

_SQUARES_HELD = 6  # a factor for each inner step, and the inverse


def _whitening(term: RandomTerm) -> np.ndarray:
    """What gives a term's columns a mean square of one and, if they may correlate, right angles."""
    if not term.spec:
        return np.ones((1, 1))
    products = term.columns.T @ term.columns / len(term.columns)
    sizes = np.sqrt(products.diagonal())
    scales = 1 / np.where(sizes > 0, sizes, 1.0)
    upper, failed = lapack.dpotrf(products * scales * scales[:, None])
    if failed or upper.diagonal().min() < 1e-7:
        warn(f"The columns of {term.bar.text} are aliased, so some of its variances mean nothing.")
    elif not term.bar.independent:
        return scales[:, None] * lapack.dtrtri(upper)[0]
    return np.diag(scales)


def _is_nested(inner: RandomTerm, outer: RandomTerm) -> bool:
    parents = np.empty(inner.size, dtype=np.intp)
    parents[inner.factor.codes] = outer.factor.codes
    return bool((parents[inner.factor.codes] == outer.factor.codes).all())


class Structure:
    """Random terms on their rows. ``columns[i]`` are the places of term i in ``z`` and in a root."""

    def __init__(self, terms: Sequence[RandomTerm]) -> None:
        self.terms = terms = tuple(terms)
        by_group = {term.bar.group: term for term in sorted(terms, key=lambda term: -term.size)}
        chain: list[RandomTerm] = []
        crossed: list[RandomTerm] = []
        for term in by_group.values():
            (chain if not chain or _is_nested(chain[-1], term) else crossed).append(term)
        self.whitenings = [_whitening(term) for term in terms]
        self.width = sum(term.width for term in terms)
        self.columns = [slice(0)] * len(terms)
        blocks, self.size, first = [], 0, 0
        for group in chain + crossed:
            start = first
            for number, term in enumerate(terms):
                if term.bar.group == group.bar.group:
                    self.columns[number] = slice(first, first := first + term.width)
            blocks.append((self.size, self.size + group.size * (first - start), start, first - start))
            self.size = blocks[-1][1]
        self.blocks = np.array(
            blocks, dtype=np.intp
        )  # of each factor: its effects' range, first column, width
        self.sparse = blocks[len(chain) - 1][1]
        self.tail = self.size - self.sparse
        require_memory(
            8 * _SQUARES_HELD * self.tail**2,
            f"The {self.tail:,} random effects that cross {chain[0].bar.group!r}",
            "Drop a crossed factor or its slopes.",
        )
        self._find_cells(chain, crossed)
        self._find_slots(sum(block[3] for block in blocks[: len(chain)]))
        self.z = np.empty((len(self.cells), self.width))
        self.free = np.zeros((self.width, self.width), dtype=bool)  # where a root may be other than zero
        for term, own, whitening in zip(terms, self.columns, self.whitenings, strict=True):
            self.z[:, own] = term.columns @ whitening if term.spec else 1.0
            self.free[own, own] = np.eye(term.width) if term.bar.independent else True

    def _find_cells(self, chain: list[RandomTerm], crossed: list[RandomTerm]) -> None:
        cells, count = chain[0].factor.codes.astype(np.intp), chain[0].size
        for term in crossed:
            cells, distinct = pd.factorize(cells * term.size + term.factor.codes, sort=True)
            count = len(distinct)
        require_memory(
            8 * 8 * count * self.width**2, f"{self.width} random effects in each of {count:,} cells"
        )
        self.cells, self.examples = cells, np.empty(count, dtype=np.intp)
        self.examples[cells] = np.arange(len(cells))
        self.effects = np.empty((count, self.width), dtype=np.intp)
        for term, (start, _, first, width) in zip(chain + crossed, self.blocks.tolist(), strict=True):
            levels = term.factor.codes[self.examples].astype(np.intp)
            self.effects[:, first : first + width] = (start + levels * width)[:, None] + np.arange(width)

    def _find_slots(self, sparse_width: int) -> None:
        pairs = [(b, a) for b in range(self.width) for a in range(b, self.width)]
        columns, rows = self.effects.T[np.array(pairs).T]
        count = sum(b < sparse_width for b, _ in pairs)
        keys, places = np.unique((columns[:count] * self.size + rows[:count]).ravel(), return_inverse=True)
        self.rows = keys % self.size
        self.starts = keys.searchsorted(np.arange(self.sparse + 1) * self.size)
        in_square = len(keys) + (columns[count:] - self.sparse) * self.tail + rows[count:] - self.sparse
        self.slots = np.concatenate([places.reshape(count, -1), in_square])
        self.diagonal = np.concatenate([self.starts[:-1], len(keys) + np.arange(self.tail) * (self.tail + 1)])

    def quiet_blas(self) -> AbstractContextManager[None]:
        """Keeps BLAS on one thread in a large fit, since more change the last digits and stall when busy."""
        return serial_blas() if len(self.cells) > 2000 or self.tail > 50 else nullcontext()

    def products(self, weights: np.ndarray) -> np.ndarray:
        """Z'WZ, by cell."""
        return kernels.cell_products(self.cells, self.z, weights, len(self.effects))

    def collect(self, values: np.ndarray) -> np.ndarray:
        """Z' times a vector, as a column."""
        return kernels.collect(self.cells, self.effects, self.z, values, self.size).reshape(-1, 1)

    def collect_columns(self, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Z'WX."""
        return kernels.collect_columns(self.cells, self.effects, self.z, weights, x, self.size)

    def spread(self, root: np.ndarray, spherical: np.ndarray) -> np.ndarray:
        """What a column of spherical effects adds to each row."""
        return kernels.spread(self.cells, self.effects, self.z, self.mix(root, spherical).ravel())

    def mix(self, root: np.ndarray, values: np.ndarray, transposed: bool = False) -> np.ndarray:
        """Lambda, or its transpose, times a matrix."""
        return kernels.mix(self.blocks, root, values, transposed)

    def root_of(self, roots: Sequence[np.ndarray]) -> np.ndarray:
        """The root for terms with these roots in their own columns."""
        root = np.zeros((self.width, self.width), dtype=roots[0].dtype)
        for own, whitening, part in zip(self.columns, self.whitenings, roots, strict=True):
            root[own, own] = np.linalg.solve(whitening, part)
        return root

    def term_roots(self, root: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each term's lower Cholesky factor in its own columns, which is lme4's theta."""
        roots = []
        for own, whitening in zip(self.columns, self.whitenings, strict=True):
            lower = whitening @ root[own, own]
            if len(lower) > 1:
                lower = np.tril(lapack.dgeqrf(lower.T)[0].T)
            roots.append(lower * np.where(lower.diagonal() < 0, -1.0, 1.0) + 0.0)
        return tuple(roots)

    def term_effects(self, root: np.ndarray, spherical: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each term's effects in its own columns: (levels, width)."""
        values, effects = self.mix(root, spherical).ravel(), []
        for own, whitening in zip(self.columns, self.whitenings, strict=True):
            start, stop, first, width = next(
                block for block in self.blocks.tolist()[::-1] if block[2] <= own.start
            )
            effects.append(
                values[start:stop].reshape(-1, width)[:, own.start - first : own.stop - first] @ whitening.T
            )
        return tuple(effects)


class Factorisation:
    """Of I + Lambda' Z'WZ Lambda. ``log_determinant`` is NaN where that is not positive definite."""

    def __init__(self, structure: Structure, products: np.ndarray, root: np.ndarray) -> None:
        self.structure, self.products, self.root = structure, products, root
        values = np.zeros(len(structure.rows) + structure.tail**2)
        kernels.assemble(products, root, structure.slots, structure.diagonal, values)
        self._sparse = structure.starts, structure.rows, values
        self.log_determinant: float = kernels.eliminate(*self._sparse, structure.tail)
        if structure.tail:
            square = self._square(values)
            failed = lapack.dpotrf(square, lower=True, clean=False, overwrite_a=True)[1]
            self.log_determinant += math.nan if failed else 2 * np.log(square.diagonal()).sum()

    def _square(self, values: np.ndarray) -> np.ndarray:
        return values[len(self.structure.rows) :].reshape(self.structure.tail, -1).T

    def solve(self, right: np.ndarray) -> np.ndarray:
        """The inverse times a matrix."""
        solved, structure = kernels.forward(*self._sparse, right), self.structure
        if structure.tail and right.size:
            rest = solved[structure.sparse :]
            rest[:] = lapack.dpotrs(self._square(self._sparse[2]), rest, lower=True)[0]
        kernels.backward(*self._sparse, solved)
        return solved

    @cached_property
    def _inverse(self) -> np.ndarray:
        inverse = self._sparse[2].copy()
        if self.structure.tail:
            lapack.dpotri(self._square(inverse), lower=True, overwrite_c=True)
        kernels.invert(*self._sparse, self.structure.tail, inverse)
        return inverse

    def slope(self, shares: np.ndarray | None = None) -> np.ndarray:
        """The gradient of the log determinant in the root. ``shares`` weigh the cells' parts of it."""
        products = self.products if shares is None else self.products * shares[:, None, None]
        structure = self.structure
        return kernels.determinant_slope(products, self.root, structure.slots, self._inverse, structure.free)

    def row_variances(self) -> np.ndarray:
        """The gradient of the log determinant in each row's weight."""
        covariances = kernels.cell_covariances(self.root, self.structure.slots, self._inverse)
        return kernels.row_variances(self.structure.cells, self.structure.z, covariances)

    def term_covariances(self) -> tuple[np.ndarray, ...]:
        """Each term's conditional covariances in its own columns: (levels, width, width)."""
        structure, found = self.structure, []
        by_cell = kernels.cell_covariances(self.root, structure.slots, self._inverse)
        for term, own, whitening in zip(
            structure.terms, structure.columns, structure.whitenings, strict=True
        ):
            cells = np.empty(term.size, dtype=np.intp)
            cells[term.factor.codes] = structure.cells
            found.append(whitening @ by_cell[cells, own, own] @ whitening.T)
        return tuple(found)
