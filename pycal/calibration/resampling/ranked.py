"""An ``orm`` fit under resampling. It has indexes of its own, and a resample may lack any of its levels."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from pycal.adapters.pycal_fits import from_fit
from pycal.calibration.resampling.optimism import Indexes, Sample
from pycal.calibration.resampling.plans import Rounds
from pycal.calibration.resampling.subjects import Refits, Subject, in_training
from pycal.errors import FitError
from pycal.models.rms.orm import OrmFit, median_and_reference, response_values
from pycal.models.rms.sparse import OrmProblem, OrmSolution
from pycal.models.rms.statistics import orm_statistics

INDEXES = ("rho", "Dxy", "R2", "Slope", "g", "pdm")


@dataclass(frozen=True, kw_only=True)
class Ranked(Subject):
    """``values`` are those of the levels."""

    problem: OrmProblem
    values: np.ndarray

    @classmethod
    def of(cls, fit: OrmFit) -> "Ranked":
        problem = fit.solution.problem
        values = np.empty(problem.levels)
        values[problem.y] = response_values(fit.design, problem.y)
        source = from_fit(fit)
        return cls(
            problem=problem,
            values=values,
            codes=problem.y,
            levels=problem.levels,
            level=problem.reference + 1,
            event=source.response,
            rows=source.rows,
            original=_refits(problem, fit.solution),
            statistics=None,
        )

    def refit(self, rounds: Rounds, counts: np.ndarray) -> Refits:
        with suppress(FitError):
            return _refits(self.problem, self._solved(in_training(self.problem, rounds)))
        return Refits(*(values[:0] for values in self.original))

    def measure(self, refits: Refits, training: Sample, test: Sample) -> Indexes:
        """In the test sample, they are those of an ``orm`` of the response on the linear predictor."""
        tested = np.full(refits.indexes.shape, np.nan)
        for fit, (eta, codes, counts) in enumerate(zip(*test, strict=True)):
            matrix = np.array([np.ones(len(eta)), eta]).T
            line = replace(self.problem, matrix=matrix, y=codes, weights=None, offset=None, penalty=None)
            with suppress(FitError):
                solution = self._solved(line.on_rows(np.flatnonzero(counts)))
                tested[fit] = _indexes(solution, solution.estimates[-1])
        return Indexes(refits.indexes, tested, np.isnan(tested).all(axis=1))

    def _solved(self, problem: OrmProblem) -> OrmSolution:
        present = problem.on_present_levels()[0]
        return replace(present, reference=median_and_reference(self.values[problem.y], present.y)[1]).solve()


def _indexes(solution: OrmSolution, slope: float) -> np.ndarray:
    stats = orm_statistics(solution, np.nan)
    return np.array([slope if name == "Slope" else stats[name] for name in INDEXES])


def _refits(whole: OrmProblem, solution: OrmSolution) -> Refits:
    # BLAS may round equal rows differently, which would break the ties that rank statistics count.
    eta = np.einsum("j,jn->n", solution.estimates[solution.problem.levels - 1 :], whole.matrix.T[1:])
    # The first intercept changes no index, only where the fit to the test sample stops.
    eta += solution.estimates[0] + (0.0 if whole.offset is None else whole.offset)
    one, none = np.ones(1), np.zeros((1, 0), bool)
    deviance, separated = one * solution.deviance, np.array([solution.separated])
    return Refits(np.zeros(1, int), eta[None], deviance, separated, none, none, _indexes(solution, 1)[None])
