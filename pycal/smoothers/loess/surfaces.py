"""The two ways in which loess turns local fits into a surface."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pycal.smoothers.loess.interpolation import Basis, bases, basis_at, basis_matrix, interpolate
from pycal.smoothers.loess.kernels import Neighbourhoods
from pycal.smoothers.loess.local import LocalFits, LocalModel
from pycal.smoothers.loess.tree import Tree, build_tree

# The most entries of the smoother matrix that standard errors hold at once.
_ENTRIES = 1 << 20
# By the number of predictors, how many cells in a row share one covariance of their vertices.
_CELLS_AT_ONCE = {1: 32, 2: 4, 3: 1, 4: 1}


@dataclass(frozen=True, eq=False)
class Interpolated:
    """Local fits at the vertices of a k-d tree, joined by cubics."""

    model: LocalModel
    cell: float = 0.2

    @cached_property
    def tree(self) -> Tree:
        n = self.model.x.shape[1]
        leaf_size = math.floor(min(n, n * (self.model.span * self.cell)))
        return build_tree(self.model.x, self.model.n_axes, leaf_size)

    @cached_property
    def places(self) -> Neighbourhoods:
        return self.model.around(self.tree.vertices)

    def fitted(self, fits: LocalFits) -> np.ndarray:
        """The surface at the data points."""
        return interpolate(self.tree, fits.values, self.model.x)

    def trace(self, fits: LocalFits) -> float:
        """The trace of the smoother matrix, from its diagonal alone."""
        total = 0.0
        for stretch, basis in bases(self.tree, self.model.x):
            self._confine(basis, self.tree.homes[stretch])
            total += fits.own_influence(stretch.start, basis.vertices, basis.shares)
        return total

    def _confine(self, basis: Basis, homes: np.ndarray) -> None:
        """R's trace counts only the vertices that touch the cell that a point was sorted into.

        That is another cell than the one it is interpolated in, where a cut parted tied points.
        """
        (strays,) = (basis.leaves != homes).nonzero()
        if strays.size:
            box = self.tree.vertices[self.tree.corners[homes[strays]][:, [0, -1]]]
            vertices = self.tree.vertices[basis.vertices[strays]]
            basis.shares[strays] *= ((box[:, :1] <= vertices) & (vertices <= box[:, 1:])).all(2)[..., None]

    def matrix(self, fits: LocalFits) -> np.ndarray:
        """The whole smoother matrix."""
        n = self.model.x.shape[1]
        basis = basis_at(self.tree, self.model.x)
        used = np.unique(basis.vertices)
        influence = np.nan_to_num(fits.influence(used, 0, n), copy=False)
        result = basis_matrix(basis, used).reshape(n, -1) @ influence.reshape(-1, n)
        axes = slice(self.model.n_axes)
        for vertex in np.flatnonzero(fits.zero_width):
            neighbours = (self.model.x[axes] == self.tree.vertices[vertex, axes, None]).all(axis=0)
            result[np.ix_((basis.vertices == vertex).any(axis=1), neighbours)] = np.nan
        return result

    def variances(self, fits: LocalFits, x: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """The variance of the surface at ``x``, where the responses have the variances ``spread``.

        Points in a few cells share a few vertices, so the covariance of those is all that they need.
        """
        leaves = np.concatenate([basis.leaves for _, basis in bases(self.tree, x)])
        groups, result = leaves // _CELLS_AT_ONCE[len(x)], np.empty(len(leaves))
        order, sizes = groups.argsort(kind="stable"), np.bincount(groups)
        for size, end in zip(sizes[sizes > 0].tolist(), sizes.cumsum()[sizes > 0].tolist(), strict=True):
            members, used = order[end - size : end], np.zeros(len(fits.values), bool)
            parts = list(bases(self.tree, x[:, members]))
            for _, basis in parts:
                used[basis.vertices] = True
            (nearby,) = used.nonzero()
            covariance = _covariance(fits, nearby, spread)
            for stretch, basis in parts:
                shares = basis_matrix(basis, nearby).reshape(len(basis.leaves), -1)
                variances = ((shares @ covariance) * shares).sum(axis=1)
                result[members[stretch]] = np.where(fits.zero_width[basis.vertices].any(1), np.nan, variances)
        return result


def _covariance(fits: LocalFits, chosen: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The covariance of the values and slopes at the chosen centres."""
    size = len(chosen) * fits.values.shape[1]
    first, last = fits.window(chosen)
    step, total = max(1, _ENTRIES // size), np.zeros((size, size))
    for start in range(first, last, step):
        stop = min(start + step, last)
        influence = fits.influence(chosen, start, stop).reshape(size, -1)
        influence[np.isnan(influence)] = 0
        total += (influence * spread[start:stop]) @ influence.T
    return total


@dataclass(frozen=True, eq=False)
class Direct:
    """A local fit at every point."""

    model: LocalModel

    @cached_property
    def places(self) -> Neighbourhoods:
        return self.model.around(self.model.x.T)

    def fitted(self, fits: LocalFits) -> np.ndarray:
        """The surface at the data points."""
        return fits.values[:, 0]

    def trace(self, fits: LocalFits) -> float:
        """The trace of the smoother matrix: at its own centre, a point's only term is the constant."""
        return float(fits.weights @ (fits.readout[:, 0] * fits.whitening[:, 0]).sum(axis=1))

    def matrix(self, fits: LocalFits) -> np.ndarray:
        """The whole smoother matrix."""
        n = self.model.x.shape[1]
        result = fits.influence(np.arange(n), 0, n, slopes=False)[:, 0]
        return result * np.nan if fits.zero_width.any() else result

    def variances(self, fits: LocalFits, spread: np.ndarray) -> np.ndarray:
        """The variance of each local fit's value, where the responses have the variances ``spread``."""
        centres, n = np.arange(len(fits.values)), len(spread)
        groups = np.array_split(centres, math.ceil(len(centres) * n / _ENTRIES))
        result = [np.square(fits.influence(group, 0, n, slopes=False)[:, 0]) @ spread for group in groups]
        return np.where(fits.zero_width, np.nan, np.concatenate(result))
