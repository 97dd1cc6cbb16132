"""Confidence limits read off a likelihood profile, with the steps and interpolation of R's ``confint``."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pycal.errors import FitError
from pycal.numerics.tails import critical_value
from pycal.protocol.fit import Fit
from pycal.protocol.problem import Solution
from pycal.protocol.results import check_level, table
from pycal.text import round_to

_MOST_STEPS = 9
_STEPS_TO_REACH = 5
_DEVIANCE_SLACK = 1e-3


def profile_intervals(
    fit: Fit, positions: Sequence[int], level: float, *, test: str = "LRT", df: float = math.inf
) -> pd.DataFrame:
    """The two limits of each chosen parameter; NaN where it is aliased or the profile is flat."""
    check_level(level)
    names, limits = [fit.parameter_names[position] for position in positions], []
    reach = critical_value(1 - (1 - level) / 4, df)
    for name, position in zip(names, positions, strict=True):
        points = [(fit.estimates[position], 0.0)]
        if np.isnan(points[0][0]):
            limits.append(np.full(2, np.nan))
            continue
        for sign in (-1, 1):
            points += _walk(fit.solution, name, position, sign * reach, test)
        values, roots = np.transpose(points)
        limits.append(_interpolate_limits(roots, values, level))
    columns = [f"{round_to(100 * end, 1):g} %" for end in ((1 - level) / 2, 1 - (1 - level) / 2)]
    return table(np.reshape(limits, (-1, 2)), names, columns)


def _walk(
    solution: Solution, name: str, position: int, goal: float, test: str
) -> Iterator[tuple[float, float]]:
    """Values of one parameter with their signed root statistics, until those pass ``goal``."""
    error, last = math.sqrt(solution.covariance[position, position]), solution
    if not 0 < error < math.inf:
        raise FitError(f"The likelihood of {name} cannot be profiled: its standard error is {error:g}.")
    for step in range(1, _MOST_STEPS + 1):
        value = solution.estimates[position] + step * (goal / _STEPS_TO_REACH * error)
        try:
            last = solution.holding(position, value).solve(last)
        except FitError as failure:
            raise FitError(
                f"Profiling {name} at {value:g} diverged or left the model's valid means. "
                "confint_default gives Wald intervals."
            ) from failure
        statistic = solution.compared_with(last).rise / solution.dispersion
        if statistic <= -_DEVIANCE_SLACK:
            raise FitError(f"Profiling {name} found a better solution, so the fit had not converged.")
        if test == "Rao":
            statistic = last.score_test(solution.problem.matrix, centred=False) / solution.dispersion
        root = math.sqrt(max(statistic, 0.0))
        yield value, math.copysign(root, goal)
        if root >= abs(goal):
            break


def _interpolate_limits(z: np.ndarray, values: np.ndarray, level: float) -> np.ndarray:
    """The two parameter values at which the signed root deviance ``z`` reaches the normal quantiles.

    R samples a cubic spline through the profile at three times as many points, and joins those by straight
    lines. A limit that the profile does not reach is NaN.
    """
    order = np.argsort(values)
    values, z = values[order], z[order]
    if not (np.isfinite(values).all() and (values[1:] > values[:-1]).all()):
        raise FitError("The likelihood cannot be profiled: the standard error is zero or undefined.")
    grid, span = np.linspace(values[0], values[-1], 3 * len(values)), values[-1] - values[0]
    heights, tied = np.unique(_cubic_spline(values / span, z, grid / span), return_inverse=True)
    if len(heights) < 2:
        raise FitError(
            "The likelihood is flat around the estimate, as under separation, so it gives no limits."
        )
    cutoff = critical_value(level)
    return np.interp([-cutoff, cutoff], heights, np.bincount(tied, grid) / np.bincount(tied), np.nan, np.nan)


def _cubic_spline(x: np.ndarray, y: np.ndarray, at: np.ndarray) -> np.ndarray:
    """R's default ``spline``: each end has the third derivative of the cubic through its four points."""
    n = len(x)
    widths = x[1:] - x[:-1]
    slopes = (y[1:] - y[:-1]) / widths
    bends = np.zeros(n)  # a sixth of the second derivative at each point
    if n > 2:
        system, changes, inner = np.zeros((n, n)), np.zeros(n), np.arange(1, n - 1)
        system[inner, inner - 1], system[inner, inner + 1] = widths[:-1], widths[1:]
        system[inner, inner] = 2 * (widths[:-1] + widths[1:])
        changes[inner] = slopes[1:] - slopes[:-1]
        system[0, :2], system[-1, -2:] = (-widths[0], widths[0]), (-widths[-1], widths[-1])
        if n > 3:
            second = changes[inner] / (x[2:] - x[:-2])
            third = (second[1:] - second[:-1]) / (x[3:] - x[:-3])
            changes[0], changes[-1] = third[0] * widths[0] ** 2, third[-1] * widths[-1] ** 2
        bends[:] = np.linalg.solve(system, changes)
    piece = np.minimum(np.searchsorted(x, at, side="right") - 1, n - 2)
    after, before, width = at - x[piece], x[piece + 1] - at, widths[piece]
    curve = bends[piece] * (width + before) + bends[piece + 1] * (width + after)
    return y[piece] + after * (slopes[piece] - before * curve / width)
