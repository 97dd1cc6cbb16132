"""Minimising a deviance from its exact gradient, and the coordinates in which that is done."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.linalg import block_diag

from pycal.errors import FitError
from pycal.models.mixed.structure import Structure
from pycal.numerics.least_squares import LeastSquares

TOLERANCE = 1e-13  # of the fall that a Newton step promises: parameters are then within 3e-7 standard errors
_GOOD_ENOUGH = 1e-6  # where rounding, and not the distance to the minimum, stops the search
_LONGEST_STEP = 1.5
_NUDGE = 1e-6
_NEAR_ZERO = 1e-2


class Point(NamedTuple):
    """An objective's answer. ``value`` is NaN or infinite outside its domain."""

    value: float
    gradient: np.ndarray
    state: Any = None


Objective = Callable[[np.ndarray], Point]
OUTSIDE = Point(math.inf, np.empty(0))


class Minimum(NamedTuple):
    """Where a search stopped, with its estimate of the inverse Hessian."""

    x: np.ndarray
    point: Point
    inverse: np.ndarray
    steps: int
    converged: bool


class Basis:
    """The columns of a model matrix that are not aliased, turned orthogonal with a mean square of one."""

    def __init__(self, matrix: np.ndarray, target: np.ndarray | None = None) -> None:
        count = len(matrix)
        found = LeastSquares(matrix, 1e-7).fit(np.zeros(count) if target is None else target)
        self.kept = np.arange(matrix.shape[1])[found.kept]
        self.back = found.inverse_root * math.sqrt(count)  # from coefficients here to the model's
        self.least_squares = found.effects / math.sqrt(count)  # the coefficients of ``target`` here
        self.x = np.ascontiguousarray(matrix[:, found.kept] @ self.back)

    def rescale(self, unit: float) -> None:
        """Let a coefficient of one move the predictor by ``unit``."""
        self.x, self.back, self.least_squares = self.x * unit, self.back * unit, self.least_squares / unit


class Surface(Protocol):
    """Minus twice a log-likelihood, in the root of the random effects' covariance and in the ``rest``.

    The rest begins with the coefficients in ``basis``.
    """

    basis: Basis

    def at(self, root: np.ndarray, rest: np.ndarray) -> "Height":
        """The value, with its gradients."""


class Height(NamedTuple):
    """A surface's answer."""

    value: float
    slope: np.ndarray  # in the root
    gradient: np.ndarray  # in the rest
    state: Any = None


NOWHERE = Height(math.inf, np.empty(0), np.empty(0))


class Coordinates:
    """A root's lower triangles as a vector.

    No bound is needed, since a column's sign does not change the covariance. Each entry is the sinh of its
    coordinate, in units of the error of a level's mean, so that large variances move on a log scale.
    """

    def __init__(self, structure: Structure | None, row_weight: float = 1.0) -> None:
        self.width = structure.width if structure else 0
        rows, columns = np.nonzero(structure.free if structure else np.empty((0, 0)))
        rows, columns = rows[rows >= columns], columns[rows >= columns]
        self.places, self.on_diagonal = rows * self.width + columns, rows == columns
        levels = np.empty(self.width)
        if structure:
            row_weight *= len(structure.cells)
            for term, own in zip(structure.terms, structure.columns, strict=True):
                levels[own] = term.size
        self.levels = levels[rows]
        self.units = np.sqrt(self.levels / row_weight)
        self.size = len(rows)

    def root(self, x: np.ndarray) -> np.ndarray:
        root = np.zeros(self.width * self.width)
        root[self.places] = self.units * np.sinh(x[: self.size])
        return root.reshape(self.width, self.width)

    def objective(self, at: Callable[[np.ndarray, np.ndarray], Height]) -> Objective:
        """A surface, in these coordinates followed by its rest."""

        def evaluate(x: np.ndarray) -> Point:
            height = at(self.root(x), x[self.size :])
            if not math.isfinite(height.value):
                return OUTSIDE
            own = height.slope.take(self.places) * self.units * np.cosh(x[: self.size])
            return Point(height.value, np.concatenate([own, height.gradient]), height.state)

        return evaluate

    def start(self, deviation: float) -> np.ndarray:
        """Uncorrelated effects of one size."""
        return np.arcsinh(self.on_diagonal * deviation / self.units)

    def off_zero(self, x: np.ndarray) -> np.ndarray:
        """A start from which a variance of zero can grow."""
        moved = x.copy()
        moved[: self.size][self.on_diagonal & (np.abs(x[: self.size]) < _NEAR_ZERO)] = 0.1
        return moved

    def inverse_curvature(self, *rest: np.ndarray) -> np.ndarray:
        """A guess at the inverse Hessian, given its blocks for the rest."""
        own = np.diag(np.where(self.on_diagonal, 0.35, 1.0) / self.levels)
        return block_diag(own, *rest) if rest else own


def descend(
    objective: Objective,
    x: np.ndarray,
    inverse: np.ndarray,
    tolerance: float = TOLERANCE,
    point: Point | None = None,
) -> Minimum:
    """Damped BFGS, from a guess at the inverse Hessian."""
    point = point or objective(x)
    if not math.isfinite(point.value):
        raise FitError(
            "The likelihood cannot be computed at the start values. Try another link or fewer terms."
        )
    promised, steps, idle = 0.0, 0, 0
    while steps < 200 + 20 * len(x):
        direction = inverse @ point.gradient
        promised = float(direction @ point.gradient)
        if promised < tolerance or idle > 10:
            break
        length, noise = min(1.0, _LONGEST_STEP / np.abs(direction).max()), 1e-13 * (abs(point.value) + 100)
        for _ in range(25):
            trial = objective(x - length * direction)
            rise = trial.value - point.value
            if rise <= noise - 1e-4 * length * promised:
                break
            shrink = 0.5 * length * promised / (rise + length * promised) if math.isfinite(rise) else 0.25
            length *= min(max(shrink, 0.1), 0.5)
        else:
            break
        steps, idle = steps + 1, idle + 1 if rise > -noise else 0
        move, change = -length * direction, trial.gradient - point.gradient
        curvature, expected = float(move @ change), length * length * promised
        if curvature < 0.2 * expected:
            # Powell's damping keeps the estimate positive definite where the deviance is concave.
            share = 0.8 * expected / (expected - curvature)
            change, curvature = share * change - (1 - share) * length * point.gradient, 0.2 * expected
        pulled = inverse @ change / curvature
        half = move[:, None] * ((0.5 + 0.5 * float(change @ pulled)) / curvature * move - pulled)
        inverse, x, point = inverse + half + half.T, x + move, trial
    return Minimum(x, point, inverse, steps, promised < max(_GOOD_ENOUGH, tolerance))


def hessian(objective: Objective, x: np.ndarray, point: Point) -> np.ndarray:
    """By differences of the gradient; NaN where a step leaves the domain."""
    nudged = [objective(x + step) for step in _NUDGE * np.eye(len(x))]
    if not all(math.isfinite(each.value) for each in nudged):
        return np.full((len(x), len(x)), np.nan)
    rows = (np.array([each.gradient for each in nudged]).reshape(len(x), len(x)) - point.gradient) / _NUDGE
    return (rows + rows.T) / 2


def minimise(
    objective: Objective,
    x: np.ndarray,
    inverse: np.ndarray,
    coordinates: Coordinates,
    point: Point | None = None,
) -> Minimum:
    """``descend``, and then settle each variance that ended near zero, where the gradient always vanishes."""
    found = descend(objective, x, inverse, point=point)
    for _ in range(3):
        if not (np.abs(found.x[: coordinates.size][coordinates.on_diagonal]) < _NEAR_ZERO).any():
            return found
        curvatures, directions = np.linalg.eigh(np.nan_to_num(hessian(objective, found.x, found.point)))
        if curvatures[0] > -1e-4:
            break
        again = descend(objective, found.x + 0.1 * directions[:, 0], inverse)
        if not again.point.value < found.point.value:
            break
        found = again._replace(steps=found.steps + again.steps)
    x = found.x.copy()
    x[: coordinates.size][np.abs(x[: coordinates.size]) < 1e-4] = 0.0
    point = objective(x)
    return found._replace(x=x, point=point) if point.value < found.point.value + 1e-9 else found
