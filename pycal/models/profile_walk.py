"""The steps that R's ``profile`` methods take along a likelihood, to either side of an estimate."""

import math
from collections.abc import Callable

import numpy as np

from pycal.errors import FitError
from pycal.models.profile import interpolate_limits
from pycal.numerics.tails import critical_value

_MOST_STEPS = 9
_STEPS_TO_REACH = 5
DEVIANCE_SLACK = 1e-3


def profile_limits(
    name: str,
    estimate: float,
    error: float,
    level: float,
    statistic_along: Callable[[], Callable[[float], float]],
    df: float = math.inf,
) -> np.ndarray:
    """The lower and upper limit of one coefficient.

    ``statistic_along()`` starts a walk from the estimate: it gives the function from each value of the
    coefficient, further out each time, to the rise in scaled deviance with the others refitted.
    """
    reach = critical_value(1 - (1 - level) / 4, df)
    stride = reach / _STEPS_TO_REACH * error
    if not 0 < stride < math.inf:
        raise FitError(f"The likelihood of {name} cannot be profiled: its standard error is {error:g}.")
    values, roots = [estimate], [0.0]
    for sign in (-1, 1):
        statistic_at = statistic_along()
        for step in range(1, _MOST_STEPS + 1):
            values.append(estimate + sign * step * stride)
            statistic = statistic_at(values[-1])
            if statistic <= -DEVIANCE_SLACK:
                raise FitError(f"Profiling {name} found a better solution, so the fit had not converged.")
            roots.append(sign * math.sqrt(max(statistic, 0.0)))
            if abs(roots[-1]) >= reach:
                break
    return interpolate_limits(np.array(roots), np.array(values), level)
