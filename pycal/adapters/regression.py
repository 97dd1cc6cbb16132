"""Generalized linear models, whichever library fitted them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pycal.adapters.source import Source, Vector
from pycal.errors import FitError
from pycal.inference.delta import std_errors
from pycal.models.linear.solution import MeanSolution


@dataclass(frozen=True, kw_only=True, eq=False)
class RegressionSource(Source):
    """A model with coefficients, as a solution of the protocol."""

    solution: MeanSolution = field(repr=False)
    names: tuple[str, ...]
    wald_df: float

    @property
    def linear_predictor(self) -> Vector:
        """The predictions on the link scale, offset included."""
        return self.solution.eta

    @property
    def offset(self) -> Vector:
        """The part of the linear predictor that has no coefficient."""
        return super().offset if self.solution.problem.offset is None else self.solution.problem.offset

    @property
    def coefficients(self) -> pd.Series:
        """The labelled coefficients."""
        return pd.Series(self.solution.estimates, index=list(self.names), copy=True)

    @cached_property
    def design_matrix(self) -> Vector:
        """The model's columns, with the intercept and without the aliased ones."""
        matrix, aliased = self.solution.problem.matrix, np.isnan(self.solution.estimates)
        return matrix[:, ~aliased] if aliased.any() else matrix

    @cached_property
    def link_std_errors(self) -> Vector:
        """The standard error of each row's linear predictor."""
        return std_errors(self.solution, self.solution.problem, of_mean=False)

    def inverse_link(self, eta: Vector) -> Vector:
        """Predictions on the response scale."""
        return self.solution.family.link.inverse(eta)

    def refit(self, rows: NDArray[np.integer] | None = None, outcomes: Vector | None = None) -> Vector:
        """Fit again by the model's own rules, and predict every row."""
        problem = whole = self.solution.problem
        problem = problem if outcomes is None else problem.with_response(np.asarray(outcomes, dtype=float))
        again = (problem if rows is None else problem.on_rows(rows)).solve()
        if not again.converged:
            raise FitError("The refitted model did not converge.")
        return again.mean(whole)
