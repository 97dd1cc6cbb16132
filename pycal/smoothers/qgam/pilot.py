"""The least-squares spline from which qgam starts, smoothed by generalised cross-validation as in ``gam``."""

import math
from dataclasses import dataclass

import numpy as np

from pycal.errors import FitError
from pycal.smoothers.qgam.basis import Array, Basis

_TOLERANCE = 1e-7
_MOST_STEPS = 400
_TRIALS = 14
_LONGEST_STEP = 5.0


@dataclass(frozen=True)
class Pilot:
    """The mean curve: its coefficients, residuals, their standard deviation and its degrees of freedom."""

    coefficients: Array
    residuals: Array
    sd: float
    edf: float


@dataclass(frozen=True)
class _Spectrum:
    """The problem in coordinates where the smoother only shrinks each of the response's ``components``."""

    stiffness: Array
    components: Array
    unexplained: float
    nobs: int
    spare_df: int

    def removed(self, log_smoothing: float) -> Array:
        penalty = math.exp(log_smoothing) * self.stiffness
        return penalty / (1 + penalty)

    def score(self, log_smoothing: float) -> tuple[float, float, float]:
        """The cross-validation score, with its first two derivatives."""
        share = self.removed(log_smoothing)
        slope = share * (1 - share)
        bend = slope * (1 - 2 * share)
        squares = self.components**2
        rss = self.unexplained + squares @ share**2
        df = self.spare_df + share.sum()
        rss_slope, df_slope = 2 * squares @ (share * slope) / rss, slope.sum() / df
        log_slope = rss_slope - 2 * df_slope
        log_bend = 2 * squares @ (slope**2 + share * bend) / rss - rss_slope**2
        log_bend -= 2 * (bend.sum() / df - df_slope**2)
        score = self.nobs * rss / df**2
        return score, score * log_slope, score * (log_bend + log_slope**2)


def fit_pilot(basis: Basis, y: Array) -> Pilot:
    """Fit the mean of ``y``."""
    size, nobs = basis.columns.shape
    if np.ptp(y) == 0:
        raise FitError("All the values are equal, so their quantiles have no curve.")
    triangle = np.asarray(np.linalg.qr(np.vstack([basis.columns, y]).T, mode="r"))
    root, projected = triangle[:size, :size], triangle[:size, size]
    whitened_penalty = np.linalg.solve(root.T, np.diag(np.sqrt(basis.penalty))[:, 1:-1])
    axes, singular, _ = np.linalg.svd(whitened_penalty, full_matrices=False)
    unexplained = float(np.sum(triangle[size:, size] ** 2))
    spectrum = _Spectrum(singular**2, axes.T @ projected, unexplained, nobs, nobs - size)

    removed = spectrum.removed(_search(spectrum, basis.starting_log_smoothing(root.T @ root)))
    coefficients = np.linalg.solve(root, projected - axes @ (removed * spectrum.components))
    residuals = y - coefficients @ basis.columns
    sd = math.sqrt(residuals @ residuals / (spectrum.spare_df + removed.sum()))
    return Pilot(coefficients, residuals, sd, size - removed.sum())


def _search(spectrum: _Spectrum, position: float) -> float:
    """The score often has several minima, so the one found depends on taking mgcv's steps."""
    score, slope, bend = spectrum.score(position)
    gain = math.inf
    for count in range(1, _MOST_STEPS):
        was_flat = abs(slope) <= _TOLERANCE ** (1 / 3) * (1 + score)
        stuck = True
        for step in _trial_steps(slope, bend):
            trial = spectrum.score(position + step)
            if trial[0] < score:
                position, gain, stuck = position + step, score - trial[0], False
                score, slope, bend = trial
                break
        if stuck or (count > 2 and was_flat and gain <= _TOLERANCE * (1 + score)):
            break
    # A few long strides tell a minimum from a slope that levels off towards infinity.
    stride = 2 if slope < 0 else -2
    for _ in range(5):
        further = spectrum.score(position + stride)[0]
        if not further < score:
            break
        position, score = position + stride, further
    return position


def _trial_steps(slope: float, bend: float) -> list[float]:
    """Three halvings of Newton's step where the score is convex, then halvings of a unit step downhill."""
    downhill = -math.copysign(1, slope)
    newton = [downhill * min(abs(slope) / bend, _LONGEST_STEP) / 2**i for i in range(3)] if bend > 0 else []
    return newton + [downhill / 2**i for i in range(_TRIALS - len(newton))]
