"""VGAM's Fisher scoring: its stopping rule, its half steps and its lagging weights."""

import math
from typing import NamedTuple

import numpy as np

from pycal.errors import FitError
from pycal.models.vglm.families import EPSILON
from pycal.models.vglm.vector_model import Point, VectorModel

_SMALLEST_STEP = 1e-6
_STILL_MOVING = 0.05


class Control(NamedTuple):
    """The options of VGAM's ``vglm.control`` that pycal has."""

    epsilon: float
    maxit: int
    by_coefficients: bool = False  # whether they must settle, instead of the deviance


class Scoring(NamedTuple):
    """Where Fisher scoring ended. As in R, the covariance belongs to the point before the last update."""

    coefficients: np.ndarray
    final: Point
    previous: Point
    inverse_root: np.ndarray
    iterations: int
    converged: bool
    warnings: tuple[str, ...]


class RankError(FitError):
    """The weighted model matrix has aliased columns."""


def fisher_scoring(model: VectorModel, point: Point, control: Control) -> Scoring:
    """Fit the model from a point, which need have no coefficients."""
    if not point.valid:
        raise FitError("The start values give probabilities outside (0, 1). Try another link.")
    iterations, full_rank, halved, stuck = 0, True, False, False
    while iterations < control.maxit:
        iterations += 1
        previous, previous_full_rank = point, full_rank
        step = model.step(previous)
        coefficients, point, full_rank = (
            step.coefficients,
            model.at(step.coefficients),
            step.inverse_root is not None,
        )
        if math.isnan(point.deviance):
            raise FitError("The fitted probabilities overflowed. Try a simpler model, or parallel=True.")
        # R halves a step, and may go on, when the deviance moves by rounding alone. Such moves are ignored.
        rounding = 8 * EPSILON * (previous.deviance - 2 * model.entropy)
        halved = False
        ceiling = math.inf if control.by_coefficients else previous.deviance
        if previous.coefficients is not None and not (point.valid and point.deviance <= ceiling + rounding):
            if not (full_rank and previous_full_rank):
                raise _rank_error()
            halved = True
            coefficients, point, stuck = _shorten(model, previous.coefficients, coefficients, ceiling)
        if stuck or _has_settled(point, previous, control, rounding, iterations == 1):
            break
    if step.inverse_root is None:
        raise _rank_error()
    exhausted = iterations == control.maxit
    warnings = _warnings(point, previous, halved, stuck, exhausted)
    return Scoring(
        coefficients, point, previous, step.inverse_root, iterations, not (exhausted or stuck), warnings
    )


def _has_settled(point: Point, previous: Point, control: Control, rounding: float, is_first: bool) -> bool:
    epsilon = control.epsilon
    if not control.by_coefficients:
        allowed = epsilon * (abs(previous.deviance) + epsilon) / math.sqrt(point.eta.shape[1])
        return abs(point.deviance - previous.deviance) <= max(allowed, rounding)
    if is_first or point.coefficients is None or previous.coefficients is None:
        return False
    return np.allclose(point.coefficients, previous.coefficients, rtol=epsilon, atol=epsilon**2)


def _shorten(
    model: VectorModel, origin: np.ndarray, target: np.ndarray, deviance: float
) -> tuple[np.ndarray, Point, bool]:
    """Halve a step until it is valid and lowers the deviance. The flag says that no fraction did."""
    fraction = 1.0
    while (fraction := fraction / 2) >= _SMALLEST_STEP:
        coefficients = (1 - fraction) * origin + fraction * target
        point = model.at(coefficients)
        if point.valid and point.deviance < deviance:
            return coefficients, point, False
    return coefficients, point, True


def _rank_error() -> RankError:
    return RankError(
        "The weighted model matrix lost rank, because some fitted probabilities reached 0 or 1 or crossed. "
        "Try a simpler model, or parallel=True."
    )


def _warnings(point: Point, previous: Point, halved: bool, stuck: bool, exhausted: bool) -> tuple[str, ...]:
    moving = previous.coefficients is not None and any(
        np.abs(now - before).max() > _STILL_MOVING
        for now, before in zip(point.eta, previous.eta, strict=True)
    )
    lowest = point.mu.min()
    conditions = {
        "The fit did not converge within maxit iterations.": exhausted,
        "Iterations stopped because half-step sizes are very small: the fit may not be a maximum.": stuck,
        "The fit ended at a half step, so residuals and standard errors may be inaccurate.": halved
        and not stuck,
        "The linear predictors cross, so some probabilities are negative. Try parallel=True.": lowest < 0,
        "Fitted probabilities numerically 0 or 1 occurred.": 0 <= lowest < EPSILON,
        "Some estimates were still growing when the deviance settled: the data are probably separated.": (
            moving and not exhausted
        ),
    }
    return tuple(text for text, met in conditions.items() if met)
