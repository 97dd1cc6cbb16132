"""The quasi-Newton minimiser of R's ``optim(method = "BFGS")``, after Nash (1990), algorithm 21.

It follows R's line search, restarts and stopping rule, for results that depend on where R stops.
"""

import math
import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pycal.errors import FitError

Array = NDArray[np.float64]

_TOLERANCE = math.sqrt(sys.float_info.epsilon)
_MOST_GRADIENTS = 100
_SUFFICIENT_DECREASE = 1e-4
_SHRINK = 0.2


def minimise_bfgs(value: Callable[[Array], float], gradient: Callable[[Array], Array], start: Array) -> Array:
    """The point at which R stops, whether by convergence or at its limit of steps."""
    point, height = start, value(start)
    if not math.isfinite(height):
        raise FitError("The function to minimise is not finite at the start values.")
    slope, gradients = gradient(point), 1
    inverse_hessian, updates = np.eye(start.size), 0
    while gradients < _MOST_GRADIENTS:
        before = height
        point, height, step = _backtrack(value, point, height, slope, -inverse_hessian @ slope)
        curvature = 0.0
        if abs(height - before) > _TOLERANCE * (abs(before) + _TOLERANCE):
            previous, slope, gradients = slope, gradient(point), gradients + 1
            change = slope - previous
            curvature = float(step @ change)
        elif updates == 0:
            break
        # After a stall R starts afresh from steepest descent, without a new gradient.
        if curvature > 0 and updates < 2 * start.size:
            projection = np.eye(start.size) - np.outer(step, change) / curvature
            inverse_hessian = projection @ inverse_hessian @ projection.T + np.outer(step, step) / curvature
            updates += 1
        else:
            inverse_hessian, updates = np.eye(start.size), 0
    return point


def _backtrack(
    value: Callable[[Array], float], point: Array, height: float, slope: Array, step: Array
) -> tuple[Array, float, Array]:
    """Shorten the step until it lowers the function enough, or no longer moves the point."""
    while -math.inf < step @ slope < 0 and np.any(10 + point != 10 + (point + step)):
        trial = value(point + step)
        if math.isfinite(trial) and trial <= height + _SUFFICIENT_DECREASE * (step @ slope):
            return point + step, trial, step
        step = step * _SHRINK
    return point, height, step
