"""One step of iteratively reweighted least squares.

One sweep over a block of rows gives its deviance and condenses it for the next step while it is in the cache.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pycal.errors import FitError
from pycal.numerics.families import Family
from pycal.numerics.least_squares import Decomposition, LeastSquares
from pycal.numerics.links import ONE
from pycal.parallel.threads import map_blocks
from pycal.protocol.problem import Problem

PROVIDE_START = "Pass start=, one value per coefficient, or choose another link."


class Point(NamedTuple):
    """The model at one set of coefficients, or at start values that have none."""

    coefficients: np.ndarray | None
    eta: np.ndarray
    deviance: float
    valid: bool
    squares: list[np.ndarray]  # the blocks condensed for the step from here, if that was asked for


class Sweeper:
    """Evaluates one model block by block."""

    def __init__(self, problem: Problem, family: Family, tolerance: float) -> None:
        self.solver, self.family = LeastSquares(problem.matrix, tolerance), family
        self.y, self.weights, self.offset = problem.y, problem.weights, problem.offset
        self.unit_deviance = family.deviance_for(self.y)

    def at(
        self,
        coefficients: np.ndarray | None,
        condense: bool = True,
        given: Callable[[slice], np.ndarray] | None = None,
    ) -> Point:
        """The model at ``coefficients``, or at the linear predictor that ``given`` yields for some rows."""
        family, solver, weights, offset = self.family, self.solver, self.weights, self.offset
        whole_eta = np.empty(len(self.y))

        def sweep(start: int, stop: int) -> tuple[float, bool, np.ndarray | None]:
            rows = slice(start, stop)
            y, eta = self.y[rows], whole_eta[rows]
            if given is not None:
                eta[:] = given(rows)
            elif coefficients is not None:
                np.matmul(coefficients, solver.columns[:, rows], eta)
                if offset is not None:
                    eta += offset[rows]
            mu, slope = family.link.mean_and_slope(eta)
            units = self.unit_deviance(y, mu)
            deviance = float(np.add.reduce(units) if weights is None else units.dot(weights[rows]))
            valid = family.accepts(eta, mu)
            if not (condense and valid):
                return deviance, valid, None
            precision = np.sqrt((ONE if weights is None else weights[rows]) / family.variance(mu))
            scale, target = slope * precision, (y - mu) * precision
            if coefficients is None or solver.uses_householder:
                target += scale * (eta if offset is None else eta - offset[rows])
            return deviance, valid, solver.condense(start, scale, target)

        deviance, valid, squares = 0.0, True, []
        for block_deviance, block_valid, square in map_blocks(sweep, len(whole_eta), solver.block_rows):
            deviance, valid = deviance + block_deviance, valid and block_valid
            if square is not None:
                squares.append(square)
        return Point(coefficients, whole_eta, deviance, valid, squares)

    def step(self, point: Point) -> tuple[Decomposition, np.ndarray, float]:
        """The least squares problem at ``point``, its solution, and the fall in deviance that it foretells.

        Cross products solve for the change in the coefficients, so each step mends the rounding of the last.
        """
        squares = point.squares
        while not squares or (decomposition := self.solver.decompose(squares)) is None:
            squares = self.at(point.coefficients, given=point.eta.__getitem__).squares
        coefficients, change = decomposition.solve(), decomposition.effects
        if point.coefficients is None:
            return decomposition, coefficients, math.inf
        if self.solver.uses_householder:
            change = change - decomposition.root.dot(point.coefficients)
        else:
            coefficients += point.coefficients
        return decomposition, coefficients, float(change.dot(change))

    def retreat(self, point: Point, previous: np.ndarray | None, limit: int, notes: list[str]) -> Point:
        """Halve the step from ``previous`` until the deviance is finite, then until the means are valid."""
        for reason, is_sound in (
            (" due to divergence", lambda at: math.isfinite(at.deviance)),
            (": out of bounds", lambda at: at.valid),
        ):
            halvings = 0
            while not is_sound(point):
                if previous is None or point.coefficients is None:
                    raise FitError(f"No valid set of coefficients has been found. {PROVIDE_START}")
                if halvings == limit:
                    raise FitError(f"Halving the step {limit} times gave no valid means. {PROVIDE_START}")
                halvings += 1
                point = self.at((point.coefficients + previous) / 2, condense=False)
            if halvings:
                notes.append(f"step size truncated{reason}")
        return point
