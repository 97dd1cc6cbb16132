"""The compiled loops of the calibration belt.

A *table* has three rows: points on the log-odds scale, and the events and non-events at each. A *curve*
holds the coefficients of a polynomial in those points, the constant first.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pycal.parallel.jit import kernel

Array = NDArray[np.float64]

# Predictions whose log odds are this close differ by rounding alone.
_SAME = 1e-12
# Past these log odds a probability is exactly 1, or exactly 0, in double precision.
_CERTAIN = 40.0
_IMPOSSIBLE = -750.0
_MOST_STEPS = 2000
_MOST_HALVINGS = 200
# A far-off row can hold a search back while gaining next to nothing, as its weight falls by e a step.
# A small gain therefore ends a search only if no row moves far, or after this many such steps.
_PATIENCE = 30


@kernel()
def merge(events: Array, others: Array) -> Array:
    """The table of the ascending log odds of the events and of the non-events."""
    table = np.zeros((3, events.size + others.size))
    size = event = other = 0
    while event < events.size or other < others.size:
        if other == others.size or (event < events.size and events[event] < others[other]):
            point, row = events[event], 1
            event += 1
        else:
            point, row = others[other], 2
            other += 1
        if size == 0 or point - table[0, size - 1] > _SAME:
            table[0, size] = point
            size += 1
        table[row, size - 1] += 1
    return table[:, :size]


@kernel(fastmath={"reassoc", "contract"})
def chebyshev_moments(table: Array, starts: NDArray[np.intp], stops: NDArray[np.intp], order: int) -> Array:
    """For each run of points, its events' and non-events' sums of the first Chebyshev polynomials."""
    moments = np.zeros((2, starts.size, order))
    for run in range(starts.size):
        low, high = table[0, starts[run]], table[0, stops[run] - 1]
        for i in range(starts[run], stops[run]):
            position = (2 * table[0, i] - low - high) / (high - low)
            previous, current = position, 1.0
            for k in range(order):
                moments[0, run, k] += table[1, i] * current
                moments[1, run, k] += table[2, i] * current
                previous, current = current, 2 * position * current - previous
    return moments


@kernel(error_model="numpy")
def _deviance(table: Array, curve: Array, gradient: Array, hessian: Array) -> float:
    """The deviance of a curve. Fills in the gradient, and the Hessian's distinct antidiagonals."""
    size = curve.size
    for k in range(size):
        gradient[k] = 0.0
    for k in range(2 * size - 1):
        hessian[k] = 0.0
    total = 0.0
    for i in range(table.shape[1]):
        point, events, others = table[0, i], table[1, i], table[2, i]
        eta = 0.0
        for k in range(size - 1, -1, -1):
            eta = eta * point + curve[k]
        odds = math.exp(-abs(eta))
        likely = 1 / (1 + odds)
        unlikely = odds * likely
        total += (events + others) * math.log1p(odds)
        if eta > 0:
            total += others * eta
            slope = 2 * (others * likely - events * unlikely)
        else:
            total -= events * eta
            slope = 2 * (others * unlikely - events * likely)
        bend = 2 * (events + others) * likely * unlikely
        for k in range(size):
            gradient[k] += slope
            slope *= point
        for k in range(2 * size - 1):
            hessian[k] += bend
            bend *= point
    return 2 * total


@kernel(error_model="numpy")
def _solve(hessian: Array, right: Array) -> Array:
    """Solve by Cholesky's method. A pivot lost to rounding is kept positive, which only damps the step."""
    size = right.size
    lower = np.empty((size, size))
    solution = np.empty(size)
    for i in range(size):
        rest = right[i]
        for j in range(i + 1):
            entry = hessian[i + j]
            for k in range(j):
                entry -= lower[i, k] * lower[j, k]
            if j < i:
                lower[i, j] = entry / lower[j, j]
                rest -= lower[i, j] * solution[j]
            else:
                lower[i, i] = math.sqrt(max(entry, 1e-15 * hessian[2 * i], 1e-40))
        solution[i] = rest / lower[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            solution[i] -= lower[k, i] * solution[k]
        solution[i] /= lower[i, i]
    return solution


@kernel()
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for k in range(left.size):
        total += left[k] * right[k]
    return total


@kernel()
def _moves_little(step: Array, reach: float) -> bool:
    """Whether a step hardly changes the curve anywhere within ``reach`` of zero."""
    change = 0.0
    for k in range(step.size - 1, -1, -1):
        change = change * reach + abs(step[k])
    return change < 0.1


@kernel(error_model="numpy")
def _advance(
    table: Array, curve: Array, step: Array, ceiling: float, gradient: Array, hessian: Array
) -> float:
    """Move ``curve`` by ``step``, halved until the deviance, which is returned, is within ``ceiling``."""
    trial = np.empty(curve.size)
    share = 1.0
    for _ in range(_MOST_HALVINGS):
        for k in range(curve.size):
            trial[k] = curve[k] + share * step[k]
        deviance = _deviance(table, trial, gradient, hessian)
        if deviance <= ceiling:
            for k in range(curve.size):
                curve[k] = trial[k]
            return deviance
        share /= 2
    return math.nan


@kernel(error_model="numpy")
def minimise(table: Array, reach: float, curve: Array) -> float:
    """Move ``curve`` to the least deviance by Newton's method, and return that; NaN on failure."""
    gradient, hessian = np.empty(curve.size), np.empty(2 * curve.size - 1)
    deviance = _deviance(table, curve, gradient, hessian)
    idle = 0
    for _ in range(_MOST_STEPS):
        step = _solve(hessian, gradient)
        idle = idle + 1 if _dot(step, gradient) < 1e-11 else 0
        for k in range(curve.size):
            step[k] = -step[k]
        deviance = _advance(table, curve, step, deviance * (1 + 1e-12), gradient, hessian)
        if math.isnan(deviance) or idle > _PATIENCE or (idle and _moves_little(step, reach)):
            return deviance
    return math.nan


@kernel(error_model="numpy")
def trace(
    table: Array, reach: float, best: Array, limit: float, grid: Array, side: float, curves: Array
) -> Array:
    """At each grid point, the extreme value of any curve whose deviance is at most ``limit``.

    ``side`` is 1 for the greatest value and -1 for the least; NaN marks a failure. Each step goes to the
    exact answer for the deviance's quadratic approximation, starting from the neighbouring point's curve.
    ``curves`` receives the extreme curves.
    """
    size = best.size
    curve, powers = best.copy(), np.empty(size)
    gradient, hessian = np.empty(size), np.empty(2 * size - 1)
    deviance = _deviance(table, curve, gradient, hessian)
    extremes = np.full(grid.size, math.nan)
    for place in range(grid.size):
        for k in range(size):
            powers[k] = grid[place] ** k
        idle = 0
        for _ in range(_MOST_STEPS):
            value = _dot(powers, curve)
            if value > _CERTAIN if side > 0 else value < _IMPOSSIBLE:
                extremes[place] = side * math.inf
                break
            step, outward = _solve(hessian, gradient), _solve(hessian, powers)
            room = max(2 * (limit - deviance) + _dot(step, gradient), 0.0)
            pull = side * math.sqrt(room / _dot(outward, powers))
            length = 0.0
            for k in range(size):
                step[k] = pull * outward[k] - step[k]
                length += step[k] * (pull * powers[k] - gradient[k])
            idle = idle + 1 if length <= 1e-9 * min(abs(pull), 1.0) else 0
            if idle > _PATIENCE or (idle and _moves_little(step, reach)):
                extremes[place] = value + _dot(powers, step)
                break
            deviance = _advance(table, curve, step, limit + 0.1, gradient, hessian)
            if math.isnan(deviance):
                return extremes
        for k in range(size):
            curves[place, k] = curve[k]
    return extremes
