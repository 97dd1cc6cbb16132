"""The exact Laplace approximation of ``glmm_tmb``'s likelihood, with its gradient."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pycal.errors import DataError
from pycal.models.mixed import densities
from pycal.models.mixed.laplace import Quadratic, Step
from pycal.models.mixed.search import NOWHERE, Basis, Height
from pycal.protocol.problem import Block

if TYPE_CHECKING:
    from pycal.models.mixed.tmb import TmbProblem

CHANCES = ("logit", "probit", "cloglog")
_LINKS = ("identity", "log", *CHANCES)
_EMPTY = np.empty(0)


class _State(NamedTuple):
    step: Step | None
    eta: np.ndarray
    jets: np.ndarray


class TmbSurface:
    """The rest is the coefficients of the mean, of the zero inflation and of the dispersion."""

    def __init__(self, problem: "TmbProblem") -> None:
        self.problem, self.structure, self.known = problem, problem.structure, problem.known
        family, count = problem.family, len(problem.y)
        gaussian = problem.distribution.name == "gaussian"
        trials = np.ones(count) if problem.trials is None else problem.trials
        middle = (problem.y * trials + 0.5) / (trials + 1) if family.link.name in CHANCES else problem.y
        if family.link.name == "log":
            middle = np.maximum(middle, 0) + (0.1 * np.abs(middle).mean() if gaussian else 0.5)
        target = family.link(middle) - self.known
        self.basis = Basis(problem.matrix, target)
        self.rows = problem.rows()
        # A normal response has a unit, in which the search moves.
        deviation = float(
            np.std(problem.y - family.link.inverse(self.known + self.basis.x @ self.basis.least_squares))
        )
        if gaussian and not deviation > 1e-13 * np.abs(problem.y).max():
            raise DataError(
                "The fixed effects fit the response exactly, so there are no variances to estimate."
            )
        self.unit = deviation if family.link.name == "identity" else 1.0
        self.basis.rescale(self.unit)
        level = math.log(deviation) if gaussian else 1.0 if family.link.name in CHANCES else 0.0
        self.bases = [
            self.basis,
            Basis(problem.zero.matrix, np.full(count, -1.0)),
            Basis(problem.spread.matrix, level - _offset(problem.spread)),
        ]
        ends = np.cumsum([0, *(len(basis.kept) for basis in self.bases)]).tolist()
        self.parts = [slice(*ends[number : number + 2]) for number in range(3)]
        self.codes = problem.distribution.code, _LINKS.index(family.link.name)
        self.offsets = self.known, _offset(problem.zero), _offset(problem.spread)
        self.modes = np.zeros((self.structure.size if self.structure else 0, 1))

    def at(self, root: np.ndarray, rest: np.ndarray) -> Height:
        known, zero, spread = (
            offset + basis.x @ rest[part]
            for offset, basis, part in zip(self.offsets, self.bases, self.parts, strict=True)
        )
        zero = zero if self.problem.is_inflated else _EMPTY
        if not self.structure:
            jets = densities.log_densities(*self.codes, self.rows, known, zero, spread)
            state, value, slope, in_rows = (
                _State(None, known, jets),
                -2 * jets[0].sum(),
                root,
                -2 * jets[[1, 7, 4]],
            )
        else:
            found = self._modes(root, known, zero, spread)
            if found is None:
                return NOWHERE
            step, jets, penalised = found
            factors = step.factorisation
            state, value = _State(step, step.eta, jets), penalised + factors.log_determinant
            slope, variances = factors.slope(), factors.row_variances()
            in_scores, in_known = step.back(-2 * jets[1] - variances * jets[3], 2 * step.spherical, slope)
            in_rows = [
                in_known,
                *(in_scores * jets[at + 1] - 2 * jets[at] - variances * jets[at + 2] for at in (7, 4)),
            ]
        gradient = np.concatenate([rows @ basis.x for rows, basis in zip(in_rows, self.bases, strict=True)])
        return Height(float(value), slope, gradient, state) if math.isfinite(gradient.sum()) else NOWHERE

    def _modes(
        self, root: np.ndarray, known: np.ndarray, zero: np.ndarray, spread: np.ndarray
    ) -> tuple[Step, np.ndarray, float] | None:
        """Newton's method from the last modes found, until rounding stops it."""
        structure = self.structure
        assert structure
        modes, move, before, previous = self.modes, np.zeros(1), math.inf, math.inf
        for _ in range(200):
            eta = known + structure.spread(root, modes)
            jets = densities.log_densities(*self.codes, self.rows, eta, zero, spread)
            penalised = float(np.vdot(modes, modes) - 2 * jets[0].sum())
            if not penalised <= before + 1e-10 * abs(before):
                if before == math.inf:
                    return None
                move = move / 2
                modes = modes - move
                continue
            step = Step(Quadratic(structure, eta, jets[1], -jets[2]), root, known)
            exact = not step.failed
            if not exact:
                # A zero that either part may explain bends the likelihood the wrong way.
                step = Step(Quadratic(structure, eta, jets[1], np.maximum(-jets[2], 0.0)), root, known)
                if step.failed:
                    return None
            move = step.spherical - modes
            size = float(np.abs(move).max())
            if exact and (size < 1e-12 or previous / 4 < size < 1e-7):
                self.modes = step.spherical
                return step, jets, penalised
            move *= min(1.0, 3 / size) if size else 1.0
            modes, before, previous = modes + move, penalised, size
        return None


def _offset(part: Block) -> np.ndarray:
    return np.zeros(len(part.matrix)) if part.offset is None else part.offset
