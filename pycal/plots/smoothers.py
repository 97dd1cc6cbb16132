"""Plots of lowess, loess, density and cdplot."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from pycal.errors import DataError
from pycal.plots import style

if TYPE_CHECKING:
    from pycal.smoothers.cdplot import ConditionalDensity
    from pycal.smoothers.density import Density
    from pycal.smoothers.loess.result import LoessFit
    from pycal.smoothers.lowess import Lowess

_CURVE_POINTS = 400
_CONTOUR_POINTS = 60


def _axes_for_line(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    """Axes in use stay as they are, so that a curve can be added to any plot, as with R's ``lines``."""
    return ax if ax is not None and ax.has_data() else style.axes(ax, xlabel=xlabel, ylabel=ylabel)


def plot_lowess(curve: "Lowess", ax: Axes | None = None) -> Axes:
    """Draw a lowess curve."""
    ax = _axes_for_line(ax, "x", "y")
    ax.plot(curve.x, curve.y, label="lowess", **style.line_style(len(ax.lines)))
    return ax


def plot_density(estimate: "Density", ax: Axes | None = None) -> Axes:
    """Draw a density estimate."""
    ax = _axes_for_line(ax, f"N = {estimate.n}   Bandwidth = {estimate.bw:.4g}", "Density")
    ax.plot(estimate.x, estimate.y, label=f"Bandwidth {estimate.bw:.3g}", **style.line_style(len(ax.lines)))
    return ax


def plot_loess(fit: "LoessFit", ax: Axes | None = None) -> Axes:
    """Draw the data with the curve for one predictor, or with labelled contours for two."""
    names, columns, response = fit.predictors, fit.design.matrix.T[1:], fit.design.response
    assert response is not None
    if len(names) > 2:
        raise DataError(f"plot draws one or two predictors, not {len(names)}. Draw slices from predict.")
    if len(names) == 1:
        ax = style.axes(ax, xlabel=names[0], ylabel=response.name)
        grid = np.linspace(columns[0].min(), columns[0].max(), _CURVE_POINTS)
        style.scatter(ax, columns[0], response.values)
        label = f"loess (span {fit.pars.span:.3g})"
        ax.plot(grid, fit.predict(grid), label=label, **style.line_style(len(ax.lines)))
        return ax
    ax = style.axes(ax, xlabel=names[0], ylabel=names[1], title=response.name)
    across, up = np.meshgrid(
        *(np.linspace(column.min(), column.max(), _CONTOUR_POINTS) for column in columns)
    )
    heights = fit.predict(np.column_stack([across.ravel(), up.ravel()])).to_numpy().reshape(up.shape)
    style.scatter(ax, *columns, color=style.GREY)
    ax.clabel(ax.contour(across, up, heights, colors=style.BLUE, linewidths=1.2), fontsize="small")
    return ax


def plot_cdplot(estimate: "ConditionalDensity", ax: Axes | None = None) -> Axes:
    """Stack the levels' probabilities over the range of the data, from dark below to light above."""
    ax = style.axes(ax, xlabel=estimate.x_name, ylabel="Cumulative probability")
    low, high = max(estimate.limits[0], estimate.x[0]), min(estimate.limits[1], estimate.x[-1])
    grid, levels = np.linspace(low, high, _CURVE_POINTS), estimate.levels[::-1]
    layers = ax.stackplot(
        grid,
        [estimate.probability(level, grid) for level in levels],
        colors=colormaps["Blues"](np.linspace(0.85, 0.12, len(levels))),
        edgecolor=style.INK,
        linewidth=0.6,
    )
    ax.margins(0)
    ax.legend(
        layers[::-1],
        [style.as_text(level) for level in estimate.levels],
        title=style.as_text(estimate.y_name),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        fontsize="small",
        frameon=False,
    )
    return ax
