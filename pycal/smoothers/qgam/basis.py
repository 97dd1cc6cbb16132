"""The thin-plate regression spline of one predictor, as mgcv's ``s(x, k=)`` builds it (Wood 2003)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pycal.errors import FitError
from pycal.random.rng import Rng

Array = NDArray[np.float64]

_MOST_KNOTS = 2000
_KNOT_SEED = 1
# The kernel's eigenvalues fall as the fourth power of their rank, so a few sweeps of a wider block suffice.
_BLOCK_WIDTH = 28
_SWEEPS = 8


@dataclass(frozen=True)
class Basis:
    """A spline's columns, turned so that its penalty is diagonal.

    ``columns`` (size, n) holds the intercept, the penalised functions and the straight line, in that order.
    ``penalty`` (size,) is zero at both ends. ``rotation @ coefficients`` gives mgcv's own coefficients, in
    which its start values and rank decisions are stated. ``line_is_centred`` tells whether the straight
    line's mean came out as exactly zero, on which qgam's count of degrees of freedom depends.
    """

    columns: Array
    penalty: Array
    rotation: Array
    line_is_centred: bool

    @cached_property
    def gram(self) -> Array:
        """X'X."""
        return self.columns @ self.columns.T

    def cross_product(self, weights: Array) -> Array:
        """X'WX."""
        return (self.columns * weights) @ self.columns.T

    def variances(self, covariance: Array) -> Array:
        """The variance of the curve at each observation."""
        return np.einsum("ji,ji->i", covariance @ self.columns, self.columns)

    def starting_log_smoothing(self, information: Array) -> float:
        """mgcv's first guess: the penalty at which each coefficient keeps about 0.4 of its freedom."""
        data = np.diag(self.rotation @ information @ self.rotation.T)[1:-1]
        prior = (self.rotation**2 @ self.penalty)[1:-1]
        if not np.all(data > 0):
            raise FitError("The data carry no information on the shape of the quantile curve.")
        smoothing = data.mean() / prior.mean()
        while np.mean(data / (data + smoothing * prior)) > 0.4:
            smoothing *= 10
        while np.mean(data / (data + smoothing * prior)) < 0.4:
            smoothing /= 10
        return float(np.log(smoothing))


def thin_plate_basis(x: Array, size: int) -> Basis:
    """The basis of ``size`` functions, the intercept included."""
    centred = x - _extended_mean(x)
    knots = np.unique(centred)
    if size < 3 or knots.size < size:
        raise FitError(f"A spline needs {max(size, 3)} distinct predictor values; found {knots.size}.")
    if knots.size > _MOST_KNOTS:
        knots = knots[np.sort(Rng(_KNOT_SEED).indices(knots.size, _MOST_KNOTS))]
    line_scale = np.sqrt(np.cumsum(centred**2)[-1] / x.size)
    line, knots = centred / line_scale, knots / line_scale

    directions = np.eye(size) if knots.size == size else _leading_eigenvectors(knots, size)
    # The spline is straight beyond its knots: its weights are orthogonal to 1 and to the knots.
    for power in (0, 1):
        directions = _orthogonal_combinations(directions, directions @ knots**power, drop=-1)
    curves = _kernel_sums(directions, knots, line)
    scales = np.sqrt(np.mean(curves**2, axis=1))[:, None]
    directions = np.vstack([directions / scales, np.zeros(knots.size)])
    curves = np.vstack([curves / scales, np.ones(x.size)])

    means = curves.mean(axis=1)
    curves = _orthogonal_combinations(curves, means, drop=0)
    directions = _orthogonal_combinations(directions, means, drop=0)
    roughness, axes = np.linalg.eigh(directions @ _kernel_sums(directions, knots, knots).T)
    # Knots that nearly coincide leave some of these to rounding, which may have either sign.
    roughness = np.maximum(np.abs(roughness) / np.abs(roughness).max(), np.finfo(float).eps)
    rotation = np.eye(size)
    rotation[1:-1, 1:-1] = axes
    return Basis(
        columns=np.vstack([np.ones(x.size), axes.T @ curves, line]),
        penalty=np.concatenate([[0], roughness, [0]]),
        rotation=rotation,
        line_is_centred=bool(_extended_sum(line) == 0),
    )


def _extended_sum(values: NDArray[np.floating]) -> np.longdouble:
    return np.cumsum(values, dtype=np.longdouble)[-1]


def _extended_mean(x: Array) -> float:
    """R's ``mean`` to the last bit: two passes in extended precision."""
    first = _extended_sum(x) / x.size
    return float(first + _extended_sum(x.astype(np.longdouble) - first) / x.size)


def _kernel_sums(weights: Array, knots: Array, at: Array) -> Array:
    """Each row of ``weights`` times |at - knots|^3, in linear time from running sums over sorted knots."""
    passed = np.searchsorted(knots, at)
    total = np.zeros((len(weights), at.size))
    running = np.zeros((len(weights), knots.size + 1))
    for power, factor in enumerate((1, -3, 3, -1)):
        np.cumsum(weights * (factor * knots**power), axis=1, out=running[:, 1:])
        total *= at
        total += (2 * running - running[:, -1:]).take(passed, axis=1)
    return total


def _leading_eigenvectors(knots: Array, count: int) -> Array:
    """As rows, the kernel's eigenvectors of largest magnitude, in falling order of their eigenvalues."""
    ranks = (np.arange(knots.size) + 0.5) / knots.size
    image = np.cos(np.pi * np.outer(np.arange(min(_BLOCK_WIDTH, knots.size)), ranks))
    for _ in range(_SWEEPS):
        block = np.linalg.qr(image.T)[0].T
        image = _kernel_sums(block, knots, knots)
    values, vectors = np.linalg.eigh(block @ image.T)
    kept = np.sort(np.argsort(np.abs(values))[-count:])[::-1]
    return vectors[:, kept].T @ block


def _orthogonal_combinations(rows: Array, constraint: Array, drop: int) -> Array:
    """Reflect ``constraint`` onto position ``drop``, and keep the combinations of rows that satisfy it."""
    normal = constraint.copy()
    normal[drop] += np.copysign(np.linalg.norm(constraint), constraint[drop])
    reflection = np.eye(normal.size) - 2 * np.outer(normal, normal) / (normal @ normal)
    return np.delete(reflection, drop, axis=0) @ rows
