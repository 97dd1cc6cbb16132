"""The distribution of the GiViTI statistic under perfect calibration."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx

from pycal.numerics.brent import uniroot

# Talbot's contour for inverting a Laplace transform, with the constants of Trefethen, Weideman and
# Schmelzer (2006). Only its upper half is needed, as the lower half is the complex conjugate.
_NODES = 32
_ANGLES = (np.arange(_NODES // 2) + 0.5) * (2 * np.pi / _NODES)
_BENT = 0.6407 * _ANGLES
_CONTOUR = _NODES * (0.5017 * _ANGLES / np.tan(_BENT) - 0.6122 + 0.2645j * _ANGLES)
_WEIGHTS = 2 * np.exp(_CONTOUR) * (0.5017 * (1 / np.tan(_BENT) - _BENT / np.sin(_BENT) ** 2) + 0.2645j)


@dataclass(frozen=True)
class NullDistribution:
    """A chi-square on ``df`` degrees of freedom, plus ``added`` on one each that exceeded ``cutoff``.

    Each added term is the fall in deviance that made the selection raise the degree.
    """

    df: int
    added: int
    cutoff: float

    @property
    def least(self) -> float:
        """The smallest possible statistic."""
        return self.added * self.cutoff if self.added else 0.0

    def tail(self, statistic: float) -> float:
        """The probability of a larger statistic, with full relative accuracy however small it is."""
        return math.exp(self._log_tail(statistic - self.least))

    def quantile(self, level: float) -> float:
        """The value that the statistic stays under with probability ``level``."""
        target = math.log1p(-level)
        beyond = 8.0
        while self._log_tail(beyond) > target:
            beyond *= 2
        return self.least + uniroot(lambda excess: self._log_tail(excess) - target, 0, beyond, tol=1e-14)

    def _log_tail(self, excess: float) -> float:
        if excess <= 1e-40:
            return 0.0
        # The tail is exp(-excess / 2) times a slowly varying factor, and only that factor is inverted.
        shifted = _CONTOUR / excess
        transform = (2 * shifted) ** (-(self.df + self.added) / 2)
        if self.added:
            truncation = erfcx(np.sqrt(self.cutoff * shifted)) / erfcx(math.sqrt(self.cutoff / 2))
            transform *= truncation**self.added
        factor = (_WEIGHTS @ ((1 - transform) / (shifted - 0.5))).imag / excess
        return min(math.log(factor) - excess / 2, 0.0)
