"""Confidence limits read off a likelihood profile, in the way of R's ``confint``."""

import numpy as np

from pycal.errors import FitError
from pycal.numerics.tails import critical_value
from pycal.protocol.fit import check_level
from pycal.text import round_to


def profile_labels(level: float) -> list[str]:
    """R's column labels for a profile interval, which it rounds to one decimal."""
    check_level(level)
    tail = (1 - level) / 2
    return [f"{round_to(100 * end, 1):g} %" for end in (tail, 1 - tail)]


def interpolate_limits(z: np.ndarray, values: np.ndarray, level: float) -> np.ndarray:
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
