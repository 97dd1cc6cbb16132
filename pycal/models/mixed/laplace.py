"""One step towards the conditional modes, and the chain rule back through it.

With B = [Z Lambda, X], a step from the predictor ``start`` solves B'(W (start - eta) + r) = [u, 0] for the
new predictor eta = known + B [u, beta]. Here r is each row's score at ``start``, and W its weight. X is there
only where the coefficients move with the modes.
"""

import math
from functools import cached_property

import numpy as np

from pycal.models.mixed import kernels
from pycal.models.mixed.structure import Factorisation, Structure


class Quadratic:
    """The rows' log-likelihood to second order about a predictor. It does not depend on the root."""

    def __init__(
        self, structure: Structure, start: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> None:
        self.structure, self.start, self.scores, self.weights = structure, start, scores, weights
        self.products = structure.products(weights)
        self._border: tuple[np.ndarray, np.ndarray] | None = None

    def border(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Z'WX and X'WX, for the one matrix of the fit."""
        if self._border is None:
            self._border = self.structure.collect_columns(self.weights, x), (x.T * self.weights) @ x
        return self._border


class Step:
    """The minimum of a quadratic plus the penalty. ``failed`` says that it has none."""

    def __init__(
        self, quadratic: Quadratic, root: np.ndarray, known: np.ndarray, x: np.ndarray | None = None
    ) -> None:
        self.quadratic, self.root, self.known, self.x = quadratic, root, known, x
        self.structure = quadratic.structure
        self.factorisation = Factorisation(self.structure, quadratic.products, root)
        self.failed = math.isnan(self.factorisation.log_determinant)
        if x is not None and not self.failed:
            self._solved, self._information = self.absorb(x)
        if not self.failed:
            pull = quadratic.start - known
            pull *= quadratic.weights
            pull += quadratic.scores
            self.spherical, self.coefficients = self._solve(pull, 0.0)

    @cached_property
    def eta(self) -> np.ndarray:
        eta = self._rows(self.spherical, self.coefficients)
        eta += self.known
        return eta

    def absorb(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The effects that each column of ``x`` would have, and the information that they leave for it."""
        cross, squares = self.quadratic.border(x)
        right = self.structure.mix(self.root, cross, True)
        solved = self.factorisation.solve(right)
        return solved, squares - right.T @ solved

    def _solve(self, rows: np.ndarray, added: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        right = self.structure.mix(self.root, self.structure.collect(rows), True) + added
        spherical = self.factorisation.solve(right)
        if self.x is None:
            return spherical, np.empty(0)
        coefficients = np.linalg.solve(self._information, rows @ self.x - right[:, 0] @ self._solved)
        return spherical - self._solved @ coefficients[:, None], coefficients

    def _rows(self, spherical: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        rows = self.structure.spread(self.root, spherical)
        if self.x is not None:
            rows += self.x @ coefficients
        return rows

    def back(
        self, in_eta: np.ndarray, in_spherical: np.ndarray | float, slope: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """From gradients in the step's results, those in the rows' scores and in ``known``.

        The gradient in the root is added to ``slope``.
        """
        structure, quadratic = self.structure, self.quadratic
        multipliers, fixed = self._solve(in_eta, in_spherical)
        in_scores = self._rows(multipliers, fixed)
        in_known = in_eta - quadratic.weights * in_scores
        left = quadratic.start - self.eta
        left *= quadratic.weights
        left += quadratic.scores
        kernels.add_outer(slope, structure.blocks, structure.collect(in_known), self.spherical, 1.0)
        kernels.add_outer(slope, structure.blocks, structure.collect(left), multipliers, 1.0)
        return in_scores, in_known
