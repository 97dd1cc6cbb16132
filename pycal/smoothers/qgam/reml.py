"""The quantile curve at one learning rate, with its smoothing chosen by restricted maximum likelihood.

The likelihood is the extended log-F: a pinball loss whose corner is rounded, divided by a scale that is the
inverse of the learning rate. The criterion is Laplace's approximation (Wood, Pya and Säfken 2016).
"""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaln

from pycal.errors import FitError
from pycal.smoothers.qgam.basis import Array, Basis

_MOST_STEPS = 200
_MOST_HALVINGS = 30
_CURVE_TOLERANCE = 1e-14
_DAMPING = 1e-11
_TOLERANCE = 1e-6
_LONGEST_STEP = 5.0
_WORST_SURPRISE = 0.8


@dataclass(frozen=True)
class Loss:
    """The pinball loss of the ``quantile`` of ``y``, rounded over ``width`` and divided by ``scale``."""

    basis: Basis
    y: Array
    quantile: float
    width: float
    scale: float

    def at(self, coefficients: Array) -> "Iterate":
        """The loss and its derivatives along one curve."""
        distance = (self.y - coefficients @ self.basis.columns) / self.width
        size = np.abs(distance)
        odds = np.exp(-size)
        total = np.log1p(odds).sum() + size.sum() / 2 + (self.quantile - 0.5) * distance.sum()
        likelier = 1 / (1 + odds)
        excess = np.copysign(likelier - 0.5, distance)
        weights = odds * likelier**2 / (self.width * self.scale)
        return Iterate(self, coefficients, total * self.width / self.scale, excess, weights)

    @cached_property
    def log_normaliser(self) -> float:
        """What turns the summed loss into a negative log-likelihood."""
        ratio = self.width / self.scale
        each = math.log(self.width) + betaln(ratio * (1 - self.quantile), ratio * self.quantile)
        return self.y.size * float(each)


@dataclass(frozen=True)
class Iterate:
    """``excess`` is the rounded indicator that y lies above the curve, less a half."""

    loss: Loss
    coefficients: Array
    value: float
    excess: Array
    weights: Array

    @property
    def scores(self) -> Array:
        """Each observation's pull on the curve: minus the derivative of its loss."""
        return (self.excess + (self.loss.quantile - 0.5)) / self.loss.scale

    @cached_property
    def information(self) -> Array:
        """The loss's second derivative in the coefficients."""
        return self.loss.basis.cross_product(self.weights)

    def penalised(self, penalty: Array) -> float:
        """The loss plus the roughness."""
        return self.value + float(penalty @ self.coefficients**2) / 2


@dataclass(frozen=True)
class Smooth:
    """The best curve for one amount of smoothing."""

    curve: Iterate
    log_smoothing: float

    @cached_property
    def penalty(self) -> Array:
        """The diagonal of the penalty matrix."""
        return math.exp(self.log_smoothing) * self.curve.loss.basis.penalty

    @cached_property
    def hessian(self) -> Array:
        """The penalised loss's second derivative."""
        return self.curve.information + np.diag(self.penalty)

    @cached_property
    def covariance(self) -> Array:
        """The coefficients' posterior covariance, mgcv's ``Vp``."""
        return np.asarray(np.linalg.inv(self.hessian), dtype=float)

    @cached_property
    def criterion(self) -> float:
        """Minus the log marginal likelihood."""
        log_determinants = np.linalg.slogdet(self.hessian)[1] - np.log(self.penalty[1:-1]).sum()
        constant = self.curve.loss.log_normaliser - math.log(2 * math.pi)
        return float(self.curve.penalised(self.penalty) + log_determinants / 2 + constant)

    @cached_property
    def derivatives(self) -> tuple[float, float]:
        """The criterion's slope and bend in the log smoothing parameter."""
        curve, covariance, penalty = self.curve, self.covariance, self.penalty
        basis, width = curve.loss.basis, curve.loss.width
        pull = penalty * curve.coefficients
        velocity = -covariance @ pull
        shift = velocity @ basis.columns
        weight_slope = curve.weights * curve.excess * (2 / width)
        weight_bend = curve.weights * (6 * curve.excess**2 - 0.5) / width**2
        hessian_slope = basis.cross_product(weight_slope * shift) + np.diag(penalty)
        acceleration = -covariance @ (hessian_slope @ velocity + pull + penalty * velocity)
        weight_change = weight_bend * shift**2 + weight_slope * (acceleration @ basis.columns)
        hessian_bend = basis.cross_product(weight_change) + np.diag(penalty)
        relative = covariance @ hessian_slope
        roughness = pull @ curve.coefficients
        slope = (roughness + np.trace(relative) - (penalty.size - 2)) / 2
        traces = np.vdot(covariance, hessian_bend) - np.vdot(relative, relative.T)
        return float(slope), float((roughness + traces) / 2 + pull @ velocity)


def choose_smoothing(start: Iterate, log_smoothing: float) -> Smooth:
    """Search from ``log_smoothing`` by mgcv's Newton steps and stopping rule.

    When the truth is a straight line the criterion only levels off, so the answer is where the rule stops.
    """
    smooth = _fit_curve(start, log_smoothing)
    for count in range(_MOST_STEPS):
        slope, bend = smooth.derivatives
        concave = bend < -abs(smooth.criterion) * math.sqrt(sys.float_info.epsilon)
        better = _newton_step(smooth, slope, bend, early=count < 9)
        if better is None:
            break
        if bend < 0:
            better = min(better, _downhill_step(smooth, slope, bend), key=lambda each: each.criterion)
        gain, smooth = smooth.criterion - better.criterion, better
        allowance = abs(smooth.criterion) * _TOLERANCE
        if not concave and abs(gain) <= allowance and abs(smooth.derivatives[0]) <= 5 * allowance:
            break
    return smooth


def _newton_step(smooth: Smooth, slope: float, bend: float, early: bool) -> Smooth | None:
    """The longest trial step that gains about what the quadratic model promises."""
    for attempt, step in enumerate(_trial_steps(slope, bend, early)):
        if abs(step * slope) < sys.float_info.epsilon * abs(smooth.criterion):
            break
        trial = _fit_curve(smooth.curve, smooth.log_smoothing + step)
        if trial.criterion < smooth.criterion and (attempt > 5 or _as_promised(smooth, trial)):
            return trial
    return None


def _trial_steps(slope: float, bend: float, early: bool) -> Iterator[float]:
    length = min(abs(slope / bend), _LONGEST_STEP) if bend else _LONGEST_STEP
    for attempt in range(_MOST_HALVINGS + 1):
        yield -math.copysign(length, slope)
        # mgcv's fifth trial is a steepest-descent step, which in one dimension repeats the fourth.
        if not (early and attempt == 3):
            length /= 2


def _downhill_step(smooth: Smooth, slope: float, bend: float) -> Smooth:
    """Where the criterion is concave, halve a unit step for as long as that helps."""
    step = -math.copysign(1, slope)
    best = _fit_curve(smooth.curve, smooth.log_smoothing + step)
    for _ in range(_MOST_HALVINGS):
        step /= 2
        trial = _fit_curve(smooth.curve, smooth.log_smoothing + step)
        if trial.criterion <= best.criterion and _as_promised(smooth, trial):
            best = trial
        elif best.criterion < min(smooth.criterion, trial.criterion):
            break
    return best


def _as_promised(smooth: Smooth, trial: Smooth) -> bool:
    slope, bend = smooth.derivatives
    step = trial.log_smoothing - smooth.log_smoothing
    promised, found = step * (slope + step * bend / 2), trial.criterion - smooth.criterion
    size = max(abs(promised), abs(found)) + abs(smooth.criterion) * _TOLERANCE
    return abs(promised - found) < _WORST_SURPRISE * size


def _fit_curve(curve: Iterate, log_smoothing: float) -> Smooth:
    """Minimise the penalised loss, which is convex, by Newton's method with halving."""
    loss = curve.loss
    penalty = math.exp(log_smoothing) * loss.basis.penalty
    # Far from the data the loss is straight, and without a little damping the step would be endless.
    stiffness = np.diag(penalty) + loss.basis.gram * (_DAMPING / (loss.width * loss.scale))
    for _ in range(_MOST_STEPS):
        height = curve.penalised(penalty)
        downhill = loss.basis.columns @ curve.scores - penalty * curve.coefficients
        step = np.linalg.solve(curve.information + stiffness, downhill)
        promised = step @ downhill
        if not math.isfinite(promised):
            break
        if abs(promised) <= _CURVE_TOLERANCE**2 * height:
            return Smooth(curve, log_smoothing)
        trial = loss.at(curve.coefficients + step)
        if abs(promised) <= _CURVE_TOLERANCE * height:
            return Smooth(trial, log_smoothing)
        while not trial.penalised(penalty) <= height * (1 + _CURVE_TOLERANCE):
            step /= 2
            trial = loss.at(curve.coefficients + step)
        curve = trial
    raise FitError("The quantile curve did not converge.")
