"""The minimum of glmer's objective, which jumps wherever its inner iteration takes one step more.

Each plan of steps has a smooth surface, which is the objective in the region where lme4's rule takes that
plan. The minimum lies within one of those regions, or on its edge.
"""

import math
from functools import partial

import numpy as np

from pycal.errors import FitError
from pycal.models.mixed.reweighting import NO_MODES, Plan, ReweightedSurface
from pycal.models.mixed.search import OUTSIDE, Coordinates, Minimum, Objective, Point, descend, minimise

_MOST_PLANS = 6
_INSIDE = 1e-6  # how far within its region a point on the edge is kept, so that rounding leaves it there
_LEAST_GAIN = 1e-7
# R's simplex finds most regions that lie lower by this many times the climb to their edge, and few others.
_WORTH = 1.5


def settle(
    surface: ReweightedSurface, coordinates: Coordinates, x: np.ndarray, inverse: np.ndarray
) -> Minimum:
    """The minimum to which the search leads, or a lower one across a jump. Sets ``surface.plan``."""
    objective = coordinates.objective(surface.at)

    def by_rule(found: Minimum) -> Minimum:
        surface.plan = None
        return found._replace(point=objective(found.x))

    found = descend(objective, x, inverse, 0.05)
    tried: dict[Plan, Minimum] = {}
    while found.point.state and (plan := found.point.state.plan) not in tried and len(tried) < _MOST_PLANS:
        surface.plan = plan
        tried[plan] = found = by_rule(minimise(objective, found.x, found.inverse, coordinates, found.point))
    best = min(tried.values(), key=lambda each: each.point.value)
    if not best.point.state:
        raise FitError(NO_MODES)
    first, own = best, best.point.state.plan
    for plan in (own[:-1], own, (*own, 1.0)) if surface.nodes else ():
        surface.plan, start = plan, tried.get(plan, first)
        if len(plan) < 2 or not start.point.state or len(start.point.state.plan) == len(plan):
            continue
        # A longer plan needs the rule to go on before its last step, and a shorter one to stop at its last.
        longer = len(plan) > len(start.point.state.plan)
        edge = coordinates.objective(partial(surface.unsettled, plan=plan[:-1] if longer else plan))
        if beside := _within(objective, edge, -1 if longer else 1, start, best.point.value):
            beside, way = by_rule(beside), beside.x - first.x
            climb = way @ np.linalg.solve(first.inverse, way) / 2 if tried.get(own) is first else 0.0
            if beside.point.value < min(first.point.value - _WORTH * climb, best.point.value - _LEAST_GAIN):
                best = beside
    surface.plan = best.point.state.plan
    return best


def _within(
    objective: Objective, edge: Objective, sign: int, start: Minimum, to_beat: float
) -> Minimum | None:
    """The minimum where ``sign`` times ``edge`` is negative, by an augmented Lagrangian, if it may win."""
    point = objective(start.x)
    if not math.isfinite(point.value):
        return None
    step = start.inverse @ point.gradient
    gain = to_beat - point.value + float(step @ point.gradient)  # twice what a Newton step promises
    if gain < _LEAST_GAIN or not math.isfinite((limit := edge(start.x)).value):
        return None
    along = start.inverse @ limit.gradient
    reach = float(along @ limit.gradient)
    # The way to the edge costs more than the jump saves, even if it is a third of what a straight line says.
    if not max(sign * (limit.value - limit.gradient @ step), 0.0) ** 2 < 18 * gain * reach:
        return None
    stiffness, multiplier = 30 / reach, 0.0

    def augmented(x: np.ndarray) -> Point:
        own, limit = objective(x), edge(x)
        if not math.isfinite(own.value + limit.value):
            return OUTSIDE
        push = max(multiplier + stiffness * (sign * limit.value + _INSIDE), 0.0)
        value = own.value + (push * push - multiplier * multiplier) / (2 * stiffness)
        return Point(value, own.gradient + push * sign * limit.gradient, push)

    found = start._replace(inverse=start.inverse - np.outer(along, along) / (reach + 1 / stiffness))
    for _ in range(12):
        found = descend(augmented, found.x, found.inverse, 1e-15)
        # Each round's value is a lower bound.
        if found.point.value > to_beat:
            return None
        moved, multiplier = abs(found.point.state - multiplier), found.point.state
        if moved < 0.5 * _INSIDE * stiffness:
            break
    return found._replace(inverse=start.inverse, steps=start.steps + found.steps)
