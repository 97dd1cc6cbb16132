"""What ``loess`` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.checks import ReadOnly, warn
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.vectors import as_numbers, index_of
from pycal.numerics.tails import f_p
from pycal.smoothers.loess.fitting import Smooth
from pycal.smoothers.loess.surfaces import Direct
from pycal.text import Printable, Text, format_number, round_to, signif

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WITH_ERRORS = pd.Index(["fit", "se_fit"])
_CURVE_POINTS = 400
_CONTOUR_POINTS = 60


@dataclass(frozen=True)
class Settings:
    """The arguments of a fit: R's ``pars``."""

    span: float
    degree: int
    normalize: bool
    parametric: tuple[bool, ...]
    drop_square: tuple[bool, ...]
    surface: str
    statistics: str
    trace_hat: str
    cell: float
    iterations: int

    @property
    def family(self) -> str:
        return "symmetric" if self.iterations > 1 else "gaussian"

    @property
    def axes(self) -> list[int]:
        """The predictors in the order in which they are fitted: the parametric ones last."""
        return sorted(range(len(self.parametric)), key=self.parametric.__getitem__)

    def coordinates(self, predictors: np.ndarray, divisor: np.ndarray) -> np.ndarray:
        """Predictors, one per row, as the surface sees them."""
        return (predictors / divisor[:, None]).take(self.axes, axis=0)


@dataclass(frozen=True, eq=False, repr=False)
class LoessFit(ReadOnly, Printable):
    """A fitted loess surface. ``divisor`` holds what each predictor was divided by."""

    design: Design
    pars: Settings
    divisor: np.ndarray
    _order: np.ndarray
    _smooth: Smooth

    @property
    def nobs(self) -> int:
        return self.design.nobs

    @property
    def predictors(self) -> tuple[str, ...]:
        return self.design.column_names[1:]

    @property
    def fitted_values(self) -> pd.Series:
        return self._by_row(self._smooth.fitted)

    @property
    def robust(self) -> pd.Series:
        """The robustness weights of the last pass."""
        return self._by_row(self._smooth.robust)

    @property
    def s(self) -> float:
        """The residual standard error."""
        return self._smooth.s

    @property
    def trace_hat(self) -> float:
        """The trace of the smoother matrix."""
        return self._smooth.trace

    @property
    def one_delta(self) -> float:
        return self._smooth.one_delta

    @property
    def two_delta(self) -> float:
        return self._smooth.two_delta

    @property
    def enp(self) -> float:
        """The equivalent number of parameters."""
        return self.one_delta + 2 * self.trace_hat - self.nobs

    @property
    def df(self) -> float:
        """The degrees of freedom for t intervals around predictions."""
        return self.one_delta**2 / self.two_delta if self.two_delta else np.nan

    def residuals(self) -> pd.Series:
        """The response minus the fitted values."""
        return self._by_row(self._smooth.y - self._smooth.fitted)

    def _in_row_order(self, values: np.ndarray) -> np.ndarray:
        result = np.empty(len(values))
        result[self._order] = values
        return result

    def _by_row(self, values: np.ndarray) -> pd.Series:
        return pd.Series(*self.design.pad(self._in_row_order(values)), copy=False)

    def predict(self, newdata: Any = None, *, se_fit: bool = False) -> Any:
        """The surface at new rows: a table, or plain values with one column per predictor.

        An interpolated surface gives NaN outside the range of the data; a direct one extrapolates. With
        ``se_fit`` the result has the columns fit and se_fit, and ``df`` and ``residual_scale`` in its attrs.
        """
        if newdata is None and not se_fit:
            return self.fitted_values
        predictors, index = self._predictors_of(newdata)
        x = self.pars.coordinates(predictors, self.divisor)
        known = self._smooth.surface.model.x
        if self.pars.surface == "direct":
            usable = np.isfinite(x).all(axis=0)
        else:
            usable = ((known.min(axis=1)[:, None] <= x) & (x <= known.max(axis=1)[:, None])).all(axis=0)
        result = np.full((2 if se_fit else 1, len(usable)), np.nan)
        if usable.any():
            result[:, usable] = (self._with_errors if se_fit else self._smooth.predict)(x[:, usable])
        if not se_fit:
            return pd.Series(result[0], index=index, copy=False)
        table = pd.DataFrame(result.T, index=index, columns=_WITH_ERRORS.view(), copy=False)
        table.attrs = {"residual_scale": self.s, "df": self.df}
        return table

    def _predictors_of(self, newdata: Any) -> tuple[np.ndarray, pd.Index]:
        if newdata is None:
            return self.design.matrix.T[1:], self.design.index
        if isinstance(newdata, Mapping) or hasattr(newdata, "columns"):
            design = self.design.spec.build(newdata)
            return design.matrix.T[1:], design.index
        columns = [np.atleast_1d(newdata)] if np.ndim(newdata) < 2 else list(np.transpose(newdata))
        if len(columns) != len(self.predictors):
            raise DataError(f"newdata needs a column for each of {self.predictors}; found {len(columns)}.")
        values = [as_numbers(column, "newdata", missing=True, infinite=True) for column in columns]
        return np.array(values), index_of(newdata, len(values[0]))

    def _with_errors(self, x: np.ndarray) -> list[np.ndarray]:
        smooth, surface, spread = self._smooth, self._smooth.surface, self._response_variances()
        if isinstance(surface, Direct):
            fits = smooth.refit_at(x, smooth.last.weights)
            variances = surface.variances(fits, spread)
            if self.pars.family == "symmetric":
                # Only when asked for standard errors does R leave the prior weights out of a robust fit.
                fits = smooth.refit_at(x, smooth.robust)
            values = fits.values[:, 0]
        else:
            values, variances = smooth.predict(x), surface.variances(smooth.first, x, spread)
        with np.errstate(invalid="ignore"):
            return [values, self.s * np.sqrt(variances)]

    def _response_variances(self) -> np.ndarray:
        weights = self._smooth.first.weights
        if weights.all():
            return 1 / weights
        warn("Rows of weight 0 leave loess's standard errors undefined, as in R. Drop those rows.")
        return np.full(len(weights), np.nan)

    def anova(self, *others: "LoessFit") -> pd.DataFrame:
        """R's ``anova.loess``: approximate F tests of each fit against the one before."""
        fits = (self, *others)
        if not others or len({(fit.design.spec.response_name, fit.nobs) for fit in fits}) > 1:
            raise DataError("anova needs two or more loess fits of one response on the same rows.")
        one, two, s, enp = np.array([(fit.one_delta, fit.two_delta, fit.s, fit.enp) for fit in fits]).T
        largest = fits[np.argsort(enp, kind="stable")[-1]]
        squares, gained = s**2 * one, np.abs(np.diff(one))
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.abs(np.diff(squares)) / gained / largest.s**2
            p = f_p(ratio, gained**2 / np.abs(np.diff(two)), largest.df)
        columns = {"ENP": enp.round(2), "RSS": squares, "F-value": [np.nan, *ratio], "Pr(>F)": [np.nan, *p]}
        return pd.DataFrame(columns, index=range(1, len(fits) + 1))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the data with the curve, or with the surface's contours for two predictors."""
        from pycal.plots.smoothers import plot_contours, plot_line, plot_points

        names, columns, response = self.predictors, self.design.matrix.T[1:], self.design.response
        assert response is not None
        if len(names) > 2:
            raise DataError(f"plot draws one or two predictors, not {len(names)}. Draw slices from predict.")
        size = _CURVE_POINTS if len(names) == 1 else _CONTOUR_POINTS
        grid = np.array(np.meshgrid(*(np.linspace(column.min(), column.max(), size) for column in columns)))
        heights = self.predict(grid.reshape(len(names), -1).T).to_numpy().reshape(grid.shape[1:])
        if len(names) == 2:
            return plot_contours(ax, columns, np.array([*grid, heights]), (*names, response.name))
        ax = plot_points(ax, columns[0], response.values, names[0], response.name)
        return plot_line(ax, grid[0], heights, f"loess (span {self.pars.span:.3g})", names[0], response.name)

    def summary(self) -> Text:
        """R's ``summary``: the fit with its trace and settings."""
        pars = self.pars
        passes = f"\t    iterations = {pars.iterations}" if pars.iterations > 1 else ""
        cell = f"\t  cell = {format_number(pars.cell)}" if pars.surface == "interpolate" else ""
        return Text(
            f"{self}\n"
            f"Trace of smoother matrix: {format_number(round_to(self.trace_hat, 2))}  ({pars.trace_hat})\n\n"
            "Control settings:\n"
            f"  span     :  {format_number(pars.span)} \n"
            f"  degree   :  {pars.degree} \n"
            f"  family   :  {pars.family}{passes}\n"
            f"  surface  :  {pars.surface}{cell}\n"
            f"  normalize:  {_logicals(pars.normalize)}\n"
            f" parametric:  {_logicals(*pars.parametric)}\n"
            f"drop.square:  {_logicals(*pars.drop_square)} "
        )

    def __str__(self) -> str:
        scale = "Standard Error" if self.pars.family == "gaussian" else "Scale Estimate"
        return (
            f"Call:\nloess(formula = {self.design.spec.formula})\n\n"
            f"Number of Observations: {self.nobs} \n"
            f"Equivalent Number of Parameters: {format_number(round_to(self.enp, 2))} \n"
            f"Residual {scale}: {format_number(signif(self.s, 4), missing='NaN')} "
        )


def _logicals(*flags: bool) -> str:
    return " ".join(str(flag).upper() for flag in flags)
