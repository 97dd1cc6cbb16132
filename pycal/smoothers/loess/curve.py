"""Interpolated loess on one predictor, as a linear map that many responses can share."""

from functools import cached_property

import numpy as np

from pycal.smoothers.compiled import plain
from pycal.smoothers.loess.fitting import Smooth, smooth
from pycal.smoothers.loess.interpolation import basis_at, basis_matrix
from pycal.smoothers.loess.local import LocalModel, fit_locally
from pycal.smoothers.loess.surfaces import Interpolated


def smooth_sorted(
    x: np.ndarray,
    y: np.ndarray,
    span: float,
    weights: np.ndarray | None = None,
    *,
    statistics: str = "approximate",
    trace_hat: str = "exact",
) -> Smooth:
    """R's ``loess(y ~ x, degree = 1)`` for points in ascending order of ``x``. Warnings are only listed."""
    weights = np.ones(len(x)) if weights is None else weights
    return smooth(line_surface(x, span), y, weights, iterations=1, statistics=statistics, trace_hat=trace_hat)


def line_surface(x: np.ndarray, span: float) -> Interpolated:
    """The default surface of local lines over an ascending ``x``."""
    return Interpolated(LocalModel(plain(x[None]), span, degree=1))


class LoessSmoother:
    """R's ``loess(y ~ x, span, degree = 1)`` for any number of responses on one ``x``."""

    def __init__(self, x: np.ndarray, span: float) -> None:
        self.x = x
        self._order = np.argsort(x)
        self.surface = line_surface(x[self._order], span)
        self.fits = fit_locally(self.surface.places, np.ones(len(x)), np.zeros(len(x)))
        self._vertices = np.arange(len(self.fits.values))

    @cached_property
    def operator(self) -> np.ndarray:
        """The (2 * vertices, n) map from a response to the value and slope at each vertex."""
        n = len(self.x)
        result = np.empty((2 * len(self._vertices), n))
        result[:, self._order] = self.fits.influence(self._vertices, 0, n).reshape(-1, n)
        return result

    def basis(self, at: np.ndarray) -> np.ndarray:
        """The (points, 2 * vertices) map from those values and slopes to the curve within the data."""
        return basis_matrix(basis_at(self.surface.tree, at[None]), self._vertices).reshape(len(at), -1)
