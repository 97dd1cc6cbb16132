"""Calibrated quantile curves: qgam's search for the learning rate, and the tests of its summary."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from pycal.errors import FitError
from pycal.numerics.brent import optimize
from pycal.smoothers.qgam.bandwidth import SinhArcsinh, fit_sinh_arcsinh, loss_width
from pycal.smoothers.qgam.basis import Array, Basis, thin_plate_basis
from pycal.smoothers.qgam.pilot import Pilot, fit_pilot
from pycal.smoothers.qgam.reml import Iterate, Loss, Smooth, choose_smoothing
from pycal.smoothers.qgam.term_test import smooth_p_value

_BRACKET = math.log(4)
_EDGE = 0.05
_MOST_BRACKETS = 8
# qgam's tolerance is a third of the one that optimize takes.
_TOLERANCE = 3 * sys.float_info.epsilon**0.25
_RANK_TOLERANCE = 1e-6


@dataclass(frozen=True)
class QuantileCurve:
    """The fit at each observation, and the tests that its level and its shape are zero."""

    fitted: Array
    std_errors: Array
    edf: float
    log_scale: float
    intercept_p_value: float
    smooth_p_value: float


@dataclass(frozen=True)
class QuantileSmoother:
    """What the quantile curves of one response share. :meth:`fit` is ``qgam(y ~ s(x, k = size), qu = )``."""

    basis: Basis
    y: Array
    pilot: Pilot
    errors: SinhArcsinh

    @classmethod
    def prepare(cls, x: Array, y: Array, size: int) -> "QuantileSmoother":
        """Build the spline, and describe the residuals around the mean."""
        with _breakdown_as_error():
            basis = thin_plate_basis(x, size)
            pilot = fit_pilot(basis, y)
            return cls(basis, y, pilot, fit_sinh_arcsinh(pilot.residuals / pilot.sd))

    def fit(self, quantile: float, *, centre: float = 0.0) -> QuantileCurve:
        """The curve of one quantile. The intercept is tested against ``centre``."""
        # qgam counts the straight line among the penalised functions unless its mean is exactly zero.
        df = self.pilot.edf - self.basis.line_is_centred
        start = self.pilot.coefficients.copy()
        start[0] += ndtri(quantile) * self.pilot.sd
        with _breakdown_as_error():
            width = self.pilot.sd * loss_width(self.errors, quantile, df / self.y.size)
            loss = Loss(self.basis, self.y, quantile, width, scale=self.pilot.sd / math.sqrt(8))
            best = _calibrate(loss, start)
            return _summarise(choose_smoothing(best.curve, best.log_smoothing), centre)


@contextmanager
def _breakdown_as_error() -> Iterator[None]:
    """Trial steps may overflow harmlessly, but a singular system or an endless quantity ends the fit."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (np.linalg.LinAlgError, OverflowError) as error:
        raise FitError("The data are too few or too tied for a quantile curve.") from error


class _NearEdge(Exception):
    """The best scale so far lies at the edge of its bracket."""


class _Bracket:
    """The calibration loss over an interval of log scales. Each fit starts from the nearest earlier one."""

    def __init__(self, loss: Loss, start: Array, middle: float, width: float) -> None:
        self.loss, self.start = loss, start
        self.low, self.high = middle - width / 2, middle + width / 2
        self.visited: dict[float, tuple[Array, float, float]] = {}
        self.best, self.lowest = middle, math.inf

    def __call__(self, log_scale: float) -> float:
        if log_scale not in self.visited:
            smooth = choose_smoothing(*self._warm_start(log_scale))
            mismatch = _variance_mismatch(smooth)
            if not math.isfinite(mismatch):
                raise FitError("The quantile curve has no finite variance.")
            self.visited[log_scale] = smooth.curve.coefficients, smooth.log_smoothing, mismatch
            if mismatch <= self.lowest:
                self.best, self.lowest, self.smooth = log_scale, mismatch, smooth
            if min(self.best - self.low, self.high - self.best) < _EDGE * (self.high - self.low):
                raise _NearEdge
        return self.visited[log_scale][2]

    def _warm_start(self, log_scale: float) -> tuple[Iterate, float]:
        loss = replace(self.loss, scale=math.exp(log_scale))
        if not self.visited:
            curve = loss.at(self.start)
            return curve, loss.basis.starting_log_smoothing(curve.information)
        coefficients, log_smoothing, _ = self.visited[min(self.visited, key=lambda x: abs(x - log_scale))]
        return loss.at(coefficients), log_smoothing


def _calibrate(loss: Loss, start: Array) -> Smooth:
    """Search for the scale, moving and doubling the bracket whenever the best one lies at its edge."""
    middle = math.log(loss.scale)
    for doublings in range(_MOST_BRACKETS):
        bracket = _Bracket(loss, start, middle, _BRACKET * 2**doublings)
        with suppress(_NearEdge):
            optimize(bracket, (bracket.low, bracket.high), tol=_TOLERANCE)
            return bracket.smooth
        stride = (1 - 4 * _EDGE) * _BRACKET
        middle = bracket.best + (-stride / 2 if bracket.best - bracket.low < _EDGE * _BRACKET else stride)
    raise FitError("No learning rate calibrates the quantile curve.")


def _variance_mismatch(smooth: Smooth) -> float:
    """How far the curve's posterior variance is from its sandwich variance, which holds for any errors."""
    curve, basis = smooth.curve, smooth.curve.loss.basis
    scores = curve.scores
    size, nobs = basis.columns.shape
    total = basis.columns @ scores
    observed = (basis.cross_product(scores**2) - np.outer(total, total) / nobs) * (nobs / (nobs - 1))
    # With few informative rows, lean on the covariance that holds if scores do not depend on the predictor.
    pooled = (
        basis.gram * np.mean(scores**2) - np.outer(basis.gram[0], basis.gram[0]) * scores.mean() ** 2 / nobs
    )
    trust = min(np.abs(scores).sum() ** 2 / (scores @ scores) / size**2, 1)
    precision = _pseudoinverse(trust * observed + (1 - trust) * pooled, basis.rotation)
    sandwich = curve.information @ precision @ curve.information + np.diag(smooth.penalty)
    ratio = basis.variances(_pseudoinverse(sandwich, basis.rotation)) / basis.variances(smooth.covariance)
    return float(np.mean(np.sqrt(ratio - np.log(ratio))))


def _pseudoinverse(matrix: Array, rotation: Array) -> Array:
    """Invert on the directions that qgam keeps, which it chooses from correlations in mgcv's coordinates."""
    scaling = rotation / np.sqrt(np.diag(rotation @ matrix @ rotation.T))[:, None]
    values, vectors = np.linalg.eigh(scaling @ matrix @ scaling.T)
    kept = values > _RANK_TOLERANCE * values[-1]
    directions = scaling.T @ vectors[:, kept]
    return directions / values[kept] @ directions.T


def _summarise(smooth: Smooth, centre: float) -> QuantileCurve:
    curve, covariance = smooth.curve, smooth.covariance
    basis = curve.loss.basis
    influence = covariance @ curve.information
    test_df = np.trace((2 * influence - influence @ influence)[1:, 1:])
    z = (curve.coefficients[0] - centre) / np.sqrt(covariance[0, 0])
    return QuantileCurve(
        fitted=curve.coefficients @ basis.columns,
        std_errors=np.sqrt(basis.variances(covariance)),
        edf=float(np.trace(influence)),
        log_scale=math.log(curve.loss.scale),
        intercept_p_value=float(2 * ndtr(-abs(z))),
        smooth_p_value=smooth_p_value(
            curve.coefficients[1:], covariance[1:, 1:], curve.information[1:, 1:], float(test_df)
        ),
    )
