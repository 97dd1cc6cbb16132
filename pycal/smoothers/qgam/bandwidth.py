"""How far to round the corner of the pinball loss.

The width that minimises the coefficients' asymptotic error needs the residuals' density and its slope at
the quantile. Both come from a sinh-arcsinh distribution (Jones and Pewsey 2009) fitted to the residuals.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from pycal.numerics.bfgs import minimise_bfgs
from pycal.numerics.brent import optimize
from pycal.smoothers.qgam.basis import Array

_HALF_LOG_TWO_PI = math.log(2 * math.pi) / 2
_WIDEST = math.sqrt(2 * math.pi) / (2 * math.log(2))
_GAP_FROM_MODE = 0.05


@dataclass(frozen=True)
class SinhArcsinh:
    """The distribution of x where sinh(tail * arcsinh((x - location) / (scale * tail)) - skew) is normal."""

    location: float
    log_scale: float
    skew: float
    log_tail: float

    def _coordinates(self, x: Array | float) -> tuple[Array, Array]:
        z = (x - self.location) / np.exp(self.log_scale + self.log_tail)
        return z, np.exp(self.log_tail) * np.arcsinh(z) - self.skew

    def log_density(self, x: Array | float) -> Array:
        """The log density at each value."""
        z, angle = self._coordinates(x)
        square = np.sinh(angle) ** 2
        return (np.log((1 + square) / (1 + z**2)) - square) / 2 - (self.log_scale + _HALF_LOG_TWO_PI)

    def score(self, x: Array | float) -> Array:
        """The gradient of the summed log density in the four parameters."""
        z, angle = self._coordinates(x)
        tail = np.exp(self.log_tail)
        by_skew = np.tanh(angle) * np.sinh(angle) ** 2
        hypotenuse = np.sqrt(1 + z**2)
        outward = (tail * by_skew + z / hypotenuse) / hypotenuse
        spread = np.sum(z * outward)
        by_location = np.sum(outward) / np.exp(self.log_scale + self.log_tail)
        by_tail = spread - np.sum((angle + self.skew) * by_skew)
        return np.array([by_location, spread - np.size(x), np.sum(by_skew), by_tail])

    def probability(self, x: float) -> float:
        """The distribution function."""
        return float(ndtr(np.sinh(self._coordinates(x)[1])))

    def quantile(self, probability: float) -> float:
        """The inverse of the distribution function."""
        z = np.sinh((np.arcsinh(ndtri(probability)) + self.skew) / np.exp(self.log_tail))
        return float(self.location + np.exp(self.log_scale + self.log_tail) * z)


def fit_sinh_arcsinh(x: Array) -> SinhArcsinh:
    """Maximise the likelihood as R does: for light tails it has no maximum, only a ridge to stop on."""
    parameters = minimise_bfgs(
        lambda theta: -float(SinhArcsinh(*theta).log_density(x).sum()),
        lambda theta: -SinhArcsinh(*theta).score(x),
        np.array([x.mean(), np.log(x.std(ddof=1)), 0, 0]),
    )
    return SinhArcsinh(*parameters)


def loss_width(errors: SinhArcsinh, quantile: float, df_per_observation: float) -> float:
    """The width, in the units of the standardised residuals that ``errors`` describes."""
    limits = errors.quantile(0.001), errors.quantile(0.999)
    at_mode = errors.probability(optimize(lambda x: -errors.log_density(x), limits).minimum)
    # The density is flat at its mode, where the rule would give an endless width.
    if abs(quantile - at_mode) < _GAP_FROM_MODE:
        quantile = min(max(at_mode + math.copysign(_GAP_FROM_MODE, quantile - at_mode), 0.01), 0.99)
    x = errors.quantile(quantile)
    density, log_slope = np.exp(errors.log_density(x)), errors.score(x)[0]
    return float(min(np.cbrt(9 * df_per_observation / (math.pi**4 * density * log_slope**2)), _WIDEST))
