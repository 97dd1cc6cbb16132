"""The plots of ``calibrate`` and ``validate``."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from pycal.plots import style

if TYPE_CHECKING:
    from pycal.calibration.calibrate import Calibration
    from pycal.calibration.validate import Validation


def legend_above(ax: Axes, height: float) -> None:
    """A legend at the lower right, clear of what fills the axes up to the share ``height``."""
    style.legend(ax, "lower right")
    if legend := ax.get_legend():
        legend.set_bbox_to_anchor((1, height))


def plot_calibration(result: "Calibration", ax: Axes | None) -> Axes:
    """rms's ``plot.calibrate``."""
    table = result.table.sort_values("predy")
    grid, apparent, corrected = (table[name] for name in ("predy", "calibrated.orig", "calibrated.corrected"))
    ax = style.axes(ax, xlabel=f"Predicted P({result.event})", ylabel="Actual probability")
    ax.plot(grid, apparent, label="Apparent", **style.line_style(1))
    ax.plot(grid, corrected, label="Bias-corrected", **style.line_style(0))
    style.diagonal(ax, "Ideal")
    if "Lower" in table and table["Lower"].count() > 1:
        colour = style.band_colour(0, 1)
        ax.fill_between(
            grid, grid + table["Lower"], grid + table["Upper"], color=colour, label="Confidence limits"
        )
    style.rug(ax, result.predicted)
    shown = np.concatenate([grid, apparent, corrected])
    low, high = np.nanmin(shown), np.nanmax(shown)
    margin = 0.05 * (high - low) or 0.05
    ax.set(xlim=(low - margin, high + margin), ylim=(low - margin, high + margin))
    error = f"mean absolute error {result.mean_absolute_error:.3f}"
    ax.set_title(f"B = {result.B}, {result.method}; {error}, n = {result.nobs}", fontsize="medium")
    legend_above(ax, 0.03)
    return ax


def plot_validation(result: "Validation", ax: Axes | None) -> Axes:
    """A row for each index."""
    table, rows = result.table, np.arange(len(result.table))
    ax = style.axes(ax, xlabel="Value of the index")
    ax.axvline(0, color=style.GREY, linewidth=0.5)
    if "Lower" in table:
        ax.hlines(
            rows, table["Lower"], table["Upper"], color=style.BLUE, linewidth=1, label="Confidence limits"
        )
    ax.plot(table["index.orig"], rows, "o", color=style.VERMILION, fillstyle="none", label="Apparent")
    ax.plot(table["index.corrected"], rows, "o", color=style.BLUE, markersize=4, label="Corrected")
    ax.set_yticks(rows, list(table.index))
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.set_title(f"B = {result.B}, {result.method}; n = {result.nobs}", fontsize="medium")
    style.legend(ax, "center right")
    return ax
