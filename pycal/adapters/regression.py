"""Generalized linear models, whichever library fitted them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pycal.adapters.source import Source, Vector
from pycal.errors import FitError
from pycal.models.linear.irls import glm_fit
from pycal.numerics.families import Family


@dataclass(frozen=True, kw_only=True, eq=False)
class RegressionSource(Source):
    """A model with coefficients. ``estimates`` is NaN for the aliased columns of ``matrix``."""

    glm_family: Family = field(repr=False)
    matrix: Vector = field(repr=False)
    names: tuple[str, ...]
    estimates: Vector = field(repr=False)
    covariance: Vector = field(repr=False)
    eta: Vector = field(repr=False)
    known_offset: Vector | None = field(repr=False)
    wald_df: float

    @property
    def linear_predictor(self) -> Vector:
        """The predictions on the link scale, offset included."""
        return self.eta

    @property
    def offset(self) -> Vector:
        """The part of the linear predictor that has no coefficient."""
        return super().offset if self.known_offset is None else self.known_offset

    @property
    def coefficients(self) -> pd.Series:
        """The labelled coefficients."""
        return pd.Series(self.estimates, index=list(self.names), copy=True)

    @cached_property
    def design_matrix(self) -> Vector:
        """The model's columns, with the intercept and without the aliased ones."""
        aliased = np.isnan(self.estimates)
        return self.matrix[:, ~aliased] if aliased.any() else self.matrix

    @cached_property
    def link_std_errors(self) -> Vector:
        """The standard error of each row's linear predictor."""
        kept = ~np.isnan(self.estimates)
        spread = self.design_matrix @ self.covariance[np.ix_(kept, kept)]
        return np.sqrt(np.einsum("ij,ij->i", spread, self.design_matrix))

    def inverse_link(self, eta: Vector) -> Vector:
        """Predictions on the response scale."""
        return self.glm_family.link.inverse(eta)

    def refit(self, rows: NDArray[np.integer] | None = None, outcomes: Vector | None = None) -> Vector:
        """Fit again by R's ``glm.fit``, and predict every row. A negative binomial keeps its ``theta``."""
        taken = slice(None) if rows is None else rows
        response = self.outcomes if outcomes is None else np.asarray(outcomes, dtype=float)
        offset = self.offset
        again = glm_fit(
            self.design_matrix[taken],
            response[taken],
            self.glm_family,
            weights=self.weights[taken],
            offset=offset[taken],
        )
        if not again.converged:
            raise FitError("The refitted model did not converge.")
        return self.inverse_link(self.design_matrix @ np.nan_to_num(again.coefficients) + offset)
