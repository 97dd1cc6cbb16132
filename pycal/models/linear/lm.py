"""Linear models, as R's ``lm`` fits them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pycal.checks import choice, number, public, warn
from pycal.errors import DataError
from pycal.formula.data import Table
from pycal.formula.design import Design, build_design
from pycal.formula.frame import row_argument
from pycal.formula.vectors import as_numbers
from pycal.models.linear import lm_tables, prediction, summaries
from pycal.models.linear.base import LinearModel
from pycal.models.linear.linear_fit import linear_fit
from pycal.models.linear.responses import Outcome, read_outcome, replace_outcome
from pycal.numerics.families import make_family
from pycal.numerics.likelihoods import gaussian_log_lik
from pycal.protocol.fit import Summary, labels

_GAUSSIAN = make_family("gaussian")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LmFit(LinearModel):
    """The result of ``lm``. Its ``deviance`` is the weighted residual sum of squares."""

    tol: float

    @property
    def working_weights(self) -> np.ndarray:
        """The weights given, or ones."""
        return self.prior_weights

    @property
    def log_lik(self) -> float:
        """R's ``logLik``, over the rows that carry weight."""
        weights = self.prior_weights
        with np.errstate(divide="ignore"):
            return gaussian_log_lik(weights[weights > 0], self.deviance)

    @property
    def n_parameters(self) -> int:
        """The coefficients and the error variance."""
        return self.rank + 1

    @property
    def wald_df(self) -> float:
        """The residual degrees of freedom."""
        return self.df_residual

    @property
    def r_squared(self) -> float:
        """The explained share of the variation about the mean, or about zero without an intercept."""
        explained = self._explained_squares()
        return _ratio(explained, explained + self.deviance) if self._df_model else 0.0

    @property
    def adj_r_squared(self) -> float:
        """``r_squared``, corrected for the number of coefficients."""
        total_df = self.nobs - self.design.has_intercept
        return 1 - (1 - self.r_squared) * _ratio(total_df, self.df_residual) if self._df_model else 0.0

    @property
    def fstatistic(self) -> pd.Series | None:
        """The test of all slopes, as ``value``, ``numdf`` and ``dendf``; None where there is no slope."""
        if not self._df_model:
            return None
        value = _ratio(self._explained_squares() / self._df_model, self.dispersion)
        return pd.Series(
            np.array([value, self._df_model, self.df_residual]), labels(("value", "numdf", "dendf"))
        )

    def residuals(self, type: str = "working") -> pd.Series | pd.DataFrame:
        """R's ``residuals``: observed minus fitted, times the root weights for deviance and pearson."""
        return super().residuals(type)

    def predict(
        self,
        newdata: Any = None,
        type: str = "response",
        *,
        se_fit: bool = False,
        interval: str = "none",
        level: float = 0.95,
        weights: str | ArrayLike | None = None,
        terms: str | Iterable[str] | None = None,
        offset: Any = None,
    ) -> pd.Series | pd.DataFrame:
        """R's ``predict.lm``: a Series, or a table of ``fit`` with ``lwr``, ``upr`` or ``se_fit``.

        ``interval`` is "confidence" or "prediction"; the latter takes the new rows' ``weights``.
        """
        kind = choice(type, "type", ("response", "terms"))
        interval = choice(interval, "interval", ("none", "confidence", "prediction"))
        by_term = kind == "terms"
        prediction.refuse_unused(
            kind,
            interval=by_term and interval != "none",
            terms=not by_term and terms is not None,
            offset=by_term and offset is not None,
            weights=interval != "prediction" and weights is not None,
        )
        if by_term:
            return prediction.predict_terms(self, newdata, terms, se_fit=se_fit)
        noise = self._noise(newdata, weights) if interval == "prediction" else 0.0
        band = None if interval == "none" else prediction.Band(level, self.df_residual, noise)
        return prediction.predict(self, newdata, offset, on_link_scale=True, se_fit=se_fit, band=band)

    def summary(self) -> Summary:
        """R's ``summary.lm``."""
        return summaries.summarise_lm(self)

    def anova(self, *others: "LmFit", test: str | None = "F", scale: float = 0) -> pd.DataFrame:
        """R's ``anova.lm``. ``test`` ("F", "Chisq", "Cp" or None) and ``scale`` apply to several fits."""
        if others:
            return lm_tables.compare([self, *others], test, number(scale, "scale", least=0))
        if test != "F" or scale:
            raise DataError("The anova of one linear model has F tests only: leave out test and scale.")
        return lm_tables.sequential(self)

    def drop1(self, scope: Any = None, *, test: str = "none", scale: float = 0, k: float = 2) -> pd.DataFrame:
        """R's ``drop1.lm``, with ``test`` "none", "Chisq" or "F", and ``k`` as the AIC's penalty."""
        return lm_tables.deletions(self, scope, test, number(scale, "scale", least=0), number(k, "k"))

    def refit(self, y: ArrayLike) -> Self:
        """The same model for a new response, with one value for each row that was used."""
        outcome = replace_outcome(self.design, _GAUSSIAN, Outcome(self.y, self.given_weights), y)
        return self.from_design(self.design, outcome, self.tol)

    @classmethod
    def from_design(cls, design: Design, outcome: Outcome, tol: float) -> Self:
        """Fit the model matrix of ``design`` to ``outcome``."""
        solution = linear_fit(design.matrix, outcome.y, outcome.weights, design.offset, tol)
        df_residual = outcome.nobs - solution.decomposition.rank
        variance = _ratio(solution.squares, df_residual)
        return cls(
            formula=design.spec.formula,
            parameter_names=design.column_names,
            estimates=solution.coefficients,
            covariance=variance * solution.decomposition.unscaled_covariance(),
            deviance=solution.squares,
            nobs=outcome.nobs,
            df_residual=df_residual,
            design=design,
            family=_GAUSSIAN,
            y=outcome.y,
            given_weights=outcome.weights,
            eta=solution.fitted,
            dispersion=variance,
            decomposition=solution.decomposition,
            tol=tol,
        )

    @property
    def _df_model(self) -> int:
        return self.rank - self.design.has_intercept

    def _explained_squares(self) -> float:
        effects = self.decomposition.effects[int(self.design.has_intercept) :]
        return float(effects @ effects)

    def _noise(self, newdata: Any, weights: str | ArrayLike | None) -> float | np.ndarray:
        """The variance of new observations."""
        if weights is None and self.given_weights is not None:
            if newdata is not None:
                warn("Assuming constant prediction variance even though the model is weighted: pass weights=")
                return self.dispersion
            weights = self.given_weights
        if weights is None or isinstance(weights, Real):
            return self.dispersion / number(1 if weights is None else weights, "weights", above=0)
        given = weights if newdata is None else row_argument(weights, "weights", Table(newdata), {})
        values = as_numbers(given, "weights")
        if (values < 0).any():
            raise DataError(f"weights must not be negative; found {values.min():g}.")
        with np.errstate(divide="ignore"):
            return self.dispersion / values


def _ratio(top: float, bottom: float) -> float:
    """Division as in R, where a zero divisor gives Inf or NaN."""
    return top / bottom if bottom else top * math.inf


@public
def lm(
    formula: str,
    data: Any,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: str = "omit",
    singular_ok: bool = True,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
    tol: float = 1e-7,
) -> LmFit:
    """R's ``lm``. A column that earlier ones explain to within ``tol`` gets a NaN coefficient.

    >>> import pycal
    >>> fit = pycal.lm("dist ~ speed", pycal.datasets.load("cars"))
    >>> round(float(fit.coefficients["speed"]), 4), round(fit.r_squared, 4)
    (3.9324, 0.6511)
    """
    tol = number(tol, "tol", above=0)
    design = build_design(
        formula, data, weights=weights, offset=offset, subset=subset, na_action=na_action, contrasts=contrasts
    )
    fit = LmFit.from_design(design, read_outcome(design, _GAUSSIAN), tol)
    if not singular_ok:
        fit.refuse_aliases()
    return fit
