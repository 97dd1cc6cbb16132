"""The diagnostic plots of R's ``plot(fit)`` for a linear or generalised linear model."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from pycal.checks import public, warn, whole_number
from pycal.errors import DataError
from pycal.formula.quantiles import quantile
from pycal.models.linear.base import LinearModel
from pycal.models.linear.glm import GlmFit
from pycal.protocol.fit import Fit, require_fit
from pycal.smoothers.lowess import lowess

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COOK_LEVELS = (0.5, 1.0)


@public
def plot_diagnostics(
    fit: Fit,
    which: int | Iterable[int] = (1, 2, 3, 5),
    *,
    id_n: int = 3,
    axes: Any = None,
) -> "list[Axes]":
    """R's ``plot.lm``, with the ``id_n`` most extreme rows labelled in each panel.

    ``which`` picks 1 residuals against fitted values, 2 the Q-Q plot, 3 scale and location, 4 Cook's
    distances, 5 residuals against leverage, and 6 Cook's distances against leverage.
    """
    from pycal.plots.diagnostics import plot_panels

    require_fit(fit, "plot_diagnostics")
    if not isinstance(fit, LinearModel):
        raise DataError(f"plot_diagnostics takes lm, glm and glm_nb fits, not a {fit.kind.name} fit.")
    numbers = sorted(set(np.ravel(list(which) if isinstance(which, Iterable) else which).tolist()))
    if not numbers or not set(numbers) <= set(range(1, 7)):
        raise DataError(f"which must hold numbers from 1 to 6; found {which!r}.")
    if axes is not None and np.size(axes) != len(numbers):
        raise DataError(f"There are {len(numbers)} panels to draw, but {np.size(axes)} axes.")
    if not fit.df_residual or not fit.dispersion > 0:
        raise DataError("The model fits its data exactly, so it has no residuals to plot.")
    panels = _Panels(fit, whole_number(id_n, "id_n", least=0))
    return plot_panels(
        [panels.panel(number) for number in numbers], None if axes is None else list(np.ravel(axes))
    )


class _Panels:
    """The measures of the rows that have weight."""

    def __init__(self, fit: LinearModel, id_n: int) -> None:
        solution, used = fit.solution, fit.solution.problem.prior_weights > 0
        self.fit, self.id_n, self.is_glm = fit, id_n, isinstance(fit, GlmFit)
        self.names, self.fitted, self.hat = (
            fit.design.index[used],
            solution.eta[used],
            solution.leverages()[used],
        )
        self.residuals = solution.residuals("pearson" if self.is_glm else "response")[used]
        if (exact := self.hat == 1).any():
            warn(
                f"not plotting observations with leverage one: {', '.join(map(str, self.names[exact][:10]))}"
            )
        scale = np.sqrt(fit.dispersion * np.where(exact, np.nan, 1 - self.hat))
        self.pearson, self.deviance = (
            solution.residuals(kind)[used] / scale for kind in ("pearson", "deviance")
        )
        self.cook = self.pearson**2 * self.hat / (1 - np.where(exact, np.nan, self.hat)) / max(fit.rank, 1)

    def panel(self, number: int) -> dict[str, Any]:
        """The arguments of one drawing."""
        standardised = "Std. Pearson resid." if self.is_glm else "Standardized residuals"
        across = "Predicted values" if self.is_glm else "Fitted values"
        hat, spread = self.hat, np.sqrt(np.abs(self.pearson))
        if number == 1:
            labels = "Residuals vs Fitted", across, "Pearson Residuals" if self.is_glm else "Residuals"
            return self._points(labels, self.fitted, self.residuals, self.residuals, smooth=True) | {
                "line": (0, 0)
            }
        if number == 2:
            return self._quantiles()
        if number == 3:
            labels = "Scale-Location", across, f"\u221a|{standardised}|"
            return self._points(labels, self.fitted, spread, spread, smooth=True)
        if number == 4:
            labels = "Cook's distance", "Obs. number", "Cook's distance"
            return self._points(labels, np.arange(1.0, len(hat) + 1), self.cook, self.cook) | {"spikes": True}
        if number == 6:
            labels = "Cook's distance vs Leverage", "Leverage / (1 - Leverage)", "Cook's distance"
            return self._points(
                labels, hat / np.where(hat < 1, 1 - hat, np.nan), self.cook, self.cook, smooth=True
            )
        if np.ptp(hat) < 1e-10 * hat.mean():
            labels = "Constant Leverage: Residuals vs Fitted", across, standardised
            return self._points(labels, self.fitted, self.pearson, self.cook, smooth=True) | {"line": (0, 0)}
        grid = np.linspace(hat.max() / 100, min(1.05 * hat[hat < 1].max(), 0.999), 101)
        contours = {
            level: (grid, np.sqrt(level * self.fit.rank * (1 - grid) / grid)) for level in _COOK_LEVELS
        }
        panel = self._points(
            ("Residuals vs Leverage", "Leverage", standardised), hat, self.pearson, self.cook, smooth=True
        )
        return panel | {"line": (0, 0), "contours": contours}

    def _quantiles(self) -> dict[str, Any]:
        """Normal quantiles, or for a glm half-normal ones, with the line through the quartiles."""
        from scipy.special import ndtri

        values = np.abs(self.deviance) if self.is_glm else self.deviance
        known = np.flatnonzero(~np.isnan(values))
        margin, shares = 3 / 8 if len(known) <= 10 else 1 / 2, np.full(len(values), np.nan)
        shares[known[np.argsort(values[known], kind="stable")]] = (np.arange(len(known)) + 1 - margin) / (
            len(known) + 1 - 2 * margin
        )
        across, ends = (
            ndtri((1 + each) / 2 if self.is_glm else each) for each in (shares, np.array([0.25, 0.75]))
        )
        low, high = quantile(values[known], np.array([0.25, 0.75]))
        slope = (high - low) / (ends[1] - ends[0])
        labels = (
            "Q-Q Residuals",
            "Theoretical Quantiles",
            "|Std. Deviance resid.|" if self.is_glm else "Standardized residuals",
        )
        return self._points(labels, across, values, values) | {"line": (low - slope * ends[0], slope)}

    def _points(
        self,
        labels: tuple[str, str, str],
        x: np.ndarray,
        y: np.ndarray,
        size: np.ndarray,
        smooth: bool = False,
    ) -> dict[str, Any]:
        known = np.flatnonzero(np.isfinite(x + y))
        extreme = known[np.argsort(-np.abs(size[known]), kind="stable")[: self.id_n]]
        curve = lowess(x[known], y[known], iter=0 if self.is_glm else 3) if smooth else None
        return {
            "labels": labels,
            "x": x[known],
            "y": y[known],
            "curve": curve and (curve.x, curve.y),
            "marks": [(self.names[row], x[row], y[row]) for row in extreme],
        }
