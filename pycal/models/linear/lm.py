"""Linear models, as R's ``lm`` fits them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pycal.checks import choice, number, public, warn
from pycal.errors import DataError
from pycal.formula.data import Table
from pycal.formula.frame import row_argument
from pycal.formula.vectors import as_numbers
from pycal.inference.anova import Test, compare, variance_table
from pycal.models.linear.base import LinearModel
from pycal.models.linear.least_squares_fit import LmProblem
from pycal.models.linear.responses import read_response
from pycal.models.linear.summaries import summarise_lm
from pycal.numerics.families import make_family
from pycal.protocol.kind import Call, Kind
from pycal.protocol.results import Summary, labels

_GAUSSIAN = make_family("gaussian")
_TITLE = "Analysis of Variance Table\n"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LmFit(LinearModel):
    """The result of ``lm``. Its ``deviance`` is the weighted residual sum of squares."""

    kind: ClassVar = Kind("lm", ("none", "Chisq", "F"), ("Df", "Sum of Sq", "RSS"), t_tests=True)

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
        kind = choice(type, "type", ("response", "link", "terms"))
        interval = choice(interval, "interval", ("none", "confidence", "prediction"))
        if interval != "prediction" and weights is not None:
            raise DataError(f"weights does not apply to these predictions of type {kind!r}.")
        noise = self._noise(newdata, weights) if interval == "prediction" else 0.0
        return self._predictions(
            newdata, kind, se_fit, None if interval == "none" else level, terms, offset, noise
        )

    def summary(self) -> Summary:
        """R's ``summary.lm``."""
        return summarise_lm(self, self.r_squared, self.adj_r_squared, self.fstatistic)

    def extract_aic(self, k: float = 2, scale: float = 0) -> float:
        """The criterion of R's ``extractAIC``, or Mallows' Cp for a known error variance ``scale``."""
        n = self.design.nobs
        with np.errstate(divide="ignore"):
            misfit = self.deviance / scale - n if scale else n * float(np.log(self.deviance / n))
        return misfit + number(k, "k") * (n - self.df_residual)

    def anova(self, *others: "LmFit", test: str | None = "F", scale: float = 0) -> pd.DataFrame:
        """R's ``anova.lm``. ``test`` ("F", "Chisq", "Cp" or None) and ``scale`` apply to several fits."""
        if others:
            largest = min(self, *others, key=lambda fit: fit.df_residual)
            test = choice(test, "test", ("F", "Chisq", "LRT", "Cp")) if test else ""
            judge = Test(test, number(scale, "scale", least=0) or largest.dispersion, largest.df_residual)
            return compare([self, *others], judge, _TITLE, ("Res.Df", "RSS", "Df", "Sum of Sq"))
        if test != "F" or scale:
            raise DataError("The anova of one linear model has F tests only: leave out test and scale.")
        # The decomposition holds what each column adds. A term whose columns are all aliased has no row.
        decomposition = self.solution.decomposition
        assign = np.array(self.design.assign, dtype=np.intp)[decomposition.kept]
        counts = np.bincount(assign)
        terms = np.flatnonzero(counts[1:]) + 1
        rows = [self.design.term_labels[term - 1] for term in terms]
        return variance_table(
            self, _TITLE, rows, counts[terms], np.bincount(assign, decomposition.effects**2)[terms]
        )

    @property
    def _df_model(self) -> int:
        return self.rank - self.design.has_intercept

    def _explained_squares(self) -> float:
        effects = self.solution.decomposition.effects[int(self.design.has_intercept) :]
        return float(effects @ effects)

    def _noise(self, newdata: Any, weights: str | ArrayLike | None) -> float | np.ndarray:
        """The variance of new observations."""
        if weights is None and self.design.weights is not None:
            if newdata is not None:
                warn("Assuming constant prediction variance even though the model is weighted: pass weights=")
                return self.dispersion
            weights = self.design.weights
        if weights is None or isinstance(weights, Real):
            return self.dispersion / number(1 if weights is None else weights, "weights", above=0)
        given = (
            self.design.variable(weights, "weights")
            if newdata is None
            else row_argument(weights, "weights", Table(newdata), {})
        )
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
    call = Call.of(lm, locals())
    tol = number(tol, "tol", above=0)
    design = call.design(formula, data)
    coded = read_response(design, _GAUSSIAN)
    problem = LmProblem(matrix=design.matrix, offset=design.offset, family=_GAUSSIAN, tol=tol, **coded)
    return LmFit._of(design, problem, call, singular_ok)
