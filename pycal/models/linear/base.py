"""What linear and generalised linear models share: residuals, influence and plots."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pycal.checks import choice
from pycal.errors import DataError, FitError
from pycal.formula.design import Design
from pycal.models.linear import prediction
from pycal.numerics.families import Family
from pycal.numerics.least_squares import Decomposition
from pycal.protocol.fit import Fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RESIDUAL_TYPES = ("deviance", "pearson", "working", "response", "partial")
_FULL_LEVERAGE = 1 - 1e-10  # a row that the model must fit exactly reaches 1 only to within rounding


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LinearModel(Fit):
    """A model with one linear predictor. The arrays cover the rows that were used."""

    design: Design
    family: Family
    y: np.ndarray  # proportions, in a binomial model
    given_weights: np.ndarray | None  # the prior weights, where they are not all one
    trials: np.ndarray | None = None  # the row totals of a two-column binomial response
    eta: np.ndarray  # the linear predictor, with the offset
    dispersion: float
    decomposition: Decomposition

    @property
    def x(self) -> np.ndarray:
        """The model matrix."""
        return self.design.matrix

    @property
    def offset(self) -> np.ndarray | None:
        """The sum of the model's offsets."""
        return self.design.offset

    @property
    def prior_weights(self) -> np.ndarray:
        """R's ``prior.weights``: the weights given, times the trials of a two-column response."""
        return np.ones(len(self.y)) if self.given_weights is None else self.given_weights

    @property
    @abstractmethod
    def working_weights(self) -> np.ndarray:
        """The weights of the least squares problem behind the standard errors."""

    @cached_property
    def mu(self) -> np.ndarray:
        """The fitted means."""
        return self.family.link.inverse(self.eta)

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return self.decomposition.rank

    @property
    def sigma(self) -> float:
        """R's ``sigma``: the root of the deviance per residual degree of freedom."""
        return math.sqrt(max(self.deviance, 0) / self.df_residual) if self.df_residual else math.nan

    @property
    def fitted_values(self) -> pd.Series:
        """R's ``fitted``."""
        return self._by_row(self.mu.copy())

    @property
    def linear_predictors(self) -> pd.Series:
        """The fit on the scale of the link, with the offset."""
        return self._by_row(self.eta.copy())

    @abstractmethod
    def refit(self, y: ArrayLike) -> Self:
        """The same model for a new response, with one value for each row that was used."""

    def residuals(self, type: str = "deviance") -> pd.Series | pd.DataFrame:
        """R's ``residuals``: deviance, pearson, working, response, or partial with a column for each term."""
        kind = choice(type, "type", _RESIDUAL_TYPES)
        if kind != "partial":
            return self._by_row(self.residual_array(kind))
        return (
            prediction.predict_terms(self, None) + self.design.pad(self.residual_array("working"))[0][:, None]
        )

    def residual_array(self, kind: str) -> np.ndarray:
        """The deviance, pearson, working or response residuals of the rows that were used."""
        gap = self.y - self.mu
        if kind == "response":
            return gap
        with np.errstate(all="ignore"):
            if kind == "working":
                return gap / self.family.link.density(self.eta)
            weights = 1.0 if self.given_weights is None else self.given_weights
            if kind == "pearson":
                return gap * np.sqrt(weights) / np.sqrt(self.family.variance(self.mu))
            if not self.df_residual:
                return np.zeros(len(gap))
            squares = weights * self.family.deviance_for(self.y)(self.y, self.mu)
        return np.copysign(np.sqrt(np.maximum(squares, 0.0)), gap)

    def hatvalues(self) -> pd.Series:
        """R's ``hatvalues``. Like the other measures of influence, it leaves out rows of zero weight."""
        return self._by_weighted_row(self._leverage.copy()).fillna(0.0)

    def cooks_distance(self) -> pd.Series:
        """R's ``cooks.distance``."""
        with np.errstate(all="ignore"):
            odds = self._leverage / (1 - self._leverage)
            return self._by_weighted_row(self._standardised("pearson") ** 2 * odds / self.rank)

    def rstandard(self, type: str = "deviance") -> pd.Series:
        """R's ``rstandard``: the deviance or pearson residuals over their standard errors."""
        return self._by_weighted_row(self._standardised(choice(type, "type", ("deviance", "pearson"))))

    def rstudent(self) -> pd.Series:
        """R's ``rstudent``: each residual against a fit without its row, approximately so in a glm."""
        deviance, pearson, hat = (
            self.residual_array("deviance"),
            self.residual_array("pearson"),
            self._leverage,
        )
        with np.errstate(all="ignore"):
            values = np.sign(deviance) * np.sqrt(deviance**2 + hat * pearson**2 / (1 - hat))
            if not self.family.has_unit_dispersion:
                variances = (deviance @ deviance - deviance**2 / (1 - hat)) / (self.df_residual - 1)
                values /= np.sqrt(variances) if self.rank else self.sigma
        return self._by_weighted_row(values)

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """R's ``exp(cbind(OR = coef(fit), confint(fit)))``, which holds odds ratios under the logit link."""
        if self.family.link.name != "logit":
            raise DataError(
                f"Odds ratios need the logit link, but this model has the {self.family.link.name} link. "
                "tidy(conf_int=True, exponentiate=True) exponentiates any model's coefficients."
            )
        return super().odds_ratios(level)

    def plot(
        self,
        x: str | None = None,
        *,
        by: str | None = None,
        at: Mapping[str, Any] | None = None,
        level: float = 0.95,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """The fitted mean or probability against the data column ``x``, with its band and the observations.

        ``by`` draws a curve for each level of another column. The remaining columns stay at their values in
        ``at``, or else at their mean or most common level.
        """
        from pycal.plots.fitted import plot_fitted

        return plot_fitted(self, x, by, at or {}, level, ax)

    def refuse_aliases(self) -> None:
        """Raise ``FitError`` if any column is aliased, as R does under ``singular.ok = FALSE``."""
        if aliased := list(compress(self.parameter_names, np.isnan(self.estimates))):
            raise FitError(
                f"Singular fit: earlier columns explain {', '.join(aliased)}, and singular_ok is False."
            )

    @cached_property
    def _leverage(self) -> np.ndarray:
        hat = self.working_weights * self.decomposition.leverage(self.x)
        hat[hat > _FULL_LEVERAGE] = 1.0
        return hat

    def _standardised(self, kind: str) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.residual_array(kind) / np.sqrt(self.dispersion * (1 - self._leverage))

    def _by_row(self, values: np.ndarray) -> pd.Series:
        padded, index = self.design.pad(values)
        return pd.Series(padded, index=index, copy=False)

    def _by_weighted_row(self, values: np.ndarray) -> pd.Series:
        values[np.isinf(values)] = np.nan
        series = self._by_row(values)
        if self.given_weights is None or self.given_weights.all():
            return series
        return series[self.design.pad(self.given_weights)[0] != 0]
