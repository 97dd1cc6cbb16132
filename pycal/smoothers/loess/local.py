"""Weighted least-squares polynomials around chosen centres."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pycal.errors import DataError, FitError
from pycal.parallel.threads import map_blocks
from pycal.smoothers.compiled import plain
from pycal.smoothers.loess import kernels, pseudoinverse
from pycal.smoothers.loess.kernels import Neighbourhoods

_WEAK = 3e-3
# Pairs of a centre and a point that one thread takes on at a time.
_PAIRS_PER_BLOCK = 400_000


@dataclass(frozen=True, eq=False)
class LocalModel:
    """The predictors, one per row of ``x``, and what is fitted around each centre.

    Distances use the first ``n_axes`` predictors; the rest are conditionally parametric. ``squared`` lists
    the predictors whose square a quadratic includes. A lone predictor must be in ascending order.
    """

    x: np.ndarray
    span: float
    degree: int
    n_axes: int = 1
    squared: tuple[int, ...] = (0,)

    @cached_property
    def n_neighbours(self) -> int:
        n = self.x.shape[1]
        count = math.floor(min(n, n * self.span + 1e-5))
        if count < 1:
            raise DataError(f"span is too small: {self.span:g} of {n} rows is less than one neighbour.")
        return count

    @cached_property
    def terms(self) -> np.ndarray:
        predictors = range(1, len(self.x) + 1)
        linear = [(0, k) for k in predictors]
        quadratic = [
            (j, k) for j in predictors for k in predictors if j < k or (j == k and j - 1 in self.squared)
        ]
        return np.array([(0, 0), *linear * (self.degree > 0), *quadratic * (self.degree > 1)])

    def around(self, centres: np.ndarray) -> Neighbourhoods:
        """The neighbourhoods of centres given one per row."""
        centres, count = plain(centres), self.n_neighbours
        windows = np.empty((len(centres), 2), np.intp)
        if len(self.x) == 1:
            radii = np.empty(len(centres))
            kernels.nearest_windows(self.x[0], centres.ravel(), count, windows, radii)
        else:
            windows[:] = 0, self.x.shape[1]
            block = max(1, _PAIRS_PER_BLOCK // self.x.shape[1])
            radii = np.concatenate(map_blocks(lambda a, b: self._reach(centres[a:b]), len(centres), block))
        return Neighbourhoods(self.x, self.n_axes, self.terms, centres, radii * max(1.0, self.span), windows)

    def _reach(self, centres: np.ndarray) -> np.ndarray:
        """The squared distance from each centre to its farthest neighbour."""
        squared = np.zeros((len(centres), self.x.shape[1]))
        for k in range(self.n_axes):
            offsets = self.x[k] - centres[:, k, None]
            squared += np.square(offsets, out=offsets)
        squared.partition(self.n_neighbours - 1, axis=1)
        return squared[:, self.n_neighbours - 1].copy()


@dataclass(frozen=True, eq=False)
class LocalFits:
    """The polynomial at each centre. Row c of ``values`` holds its value and its slopes there.

    ``whitening[c]`` turns a point's terms into coordinates that are orthonormal over the neighbourhood.
    ``strengths[c]`` holds their singular values, with 0 for those that were dropped.
    """

    places: Neighbourhoods
    weights: np.ndarray
    values: np.ndarray
    whitening: np.ndarray
    strengths: np.ndarray

    @cached_property
    def regular(self) -> bool:
        """Whether every neighbourhood fixes its whole polynomial."""
        return np.count_nonzero(self.strengths) == self.strengths.size

    @property
    def zero_width(self) -> np.ndarray:
        """Marks the centres all of whose neighbours lie at the centre itself."""
        return self.places.squared_radii == 0

    @property
    def empty(self) -> np.ndarray:
        """Marks the centres around which no point has any weight."""
        return self.strengths.max(axis=1) == 0

    @property
    def singular(self) -> np.ndarray:
        """Marks the centres that needed a pseudoinverse."""
        return ~self.strengths.all(axis=1) & ~self.zero_width

    @cached_property
    def readout(self) -> np.ndarray:
        """For each centre, the map from whitened coordinates to the value and slopes."""
        (count, parts), size = self.values.shape, self.strengths.shape[1]
        result = np.zeros((count, parts, size))
        result[:, :size] = self.whitening[:, :parts]
        # A weak direction is whitened inexactly, which would cost twice the digits that the data do.
        # Whitening once more recovers them.
        weak = np.flatnonzero(((self.strengths > 0) & (self.strengths < _WEAK)).any(axis=1))
        if weak.size:
            overlaps = np.eye(size) * (self.strengths[weak, None] == 0)
            kernels.fill_overlaps(self.places, self.weights, self.whitening, weak, overlaps)
            result[weak] = np.linalg.solve(overlaps, result[weak].mT).mT
        result[np.isnan(self.values)] = np.nan
        return result

    def window(self, chosen: np.ndarray) -> tuple[int, int]:
        """The stretch of points outside which the chosen centres have no neighbour."""
        windows = self.places.windows[chosen]
        return int(windows[:, 0].min()), int(windows[:, 1].max())

    def influence(self, chosen: np.ndarray, start: int, stop: int, *, slopes: bool = True) -> np.ndarray:
        """The linear map from ``y[start:stop]`` to the chosen centres' values: (centres, parts, points)."""
        result = np.zeros((len(chosen), self.values.shape[1] if slopes else 1, stop - start))
        kernels.fill_influence(self.places, self.weights, self.whitening, self.readout, chosen, start, result)
        return result

    def own_influence(self, start: int, slots: np.ndarray, shares: np.ndarray) -> float:
        """The part of the smoother's trace that comes from the points from ``start`` on."""
        return kernels.own_influence(
            self.places, self.weights, self.whitening, self.readout, start, slots, shares
        )


def fit_locally(places: Neighbourhoods, weights: np.ndarray, y: np.ndarray) -> LocalFits:
    """Solve each neighbourhood's problem as R does: by the pseudoinverse of its columns at unit length."""
    count, size, parts = len(places.centres), len(places.terms), len(places.x) + 1
    weights, y, triangles = plain(weights), plain(y), np.zeros((count, size, size + 1))
    width = int(places.windows[0, 1] - places.windows[0, 0])
    map_blocks(
        lambda first, last: kernels.factorise(places, weights, y, first, triangles[first:last]),
        count,
        max(1, _PAIRS_PER_BLOCK // width),
    )
    if not np.isfinite(triangles).all():
        raise FitError("loess overflowed: the data are too large to square. Rescale them.")

    values, whitening, strengths = (
        np.zeros((count, parts)),
        np.zeros((count, size, size)),
        np.zeros((count, size)),
    )
    pseudoinverse.solve(triangles, values, whitening, strengths)
    fits = LocalFits(places, weights, values, whitening, strengths)
    if size > 2 and not fits.regular:
        # R divides by the radius. Where that is 0 its value is 0, and the slopes are 0 only for a lone line.
        values[fits.zero_width, 1:] = np.nan
    return fits
