"""The plots of ``calibrate`` and ``validate``."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pycal.plots import style


def plot_calibration(
    ax: Axes | None, table: pd.DataFrame, predicted: pd.Series, labels: tuple[str, str], title: str
) -> Axes:
    """rms's ``plot.calibrate``."""
    table = table.sort_values("predy")
    grid, apparent, corrected = (table[name] for name in ("predy", "calibrated.orig", "calibrated.corrected"))
    ax = style.axes(ax, xlabel=f"Predicted {labels[0]}", ylabel=labels[1])
    ax.plot(grid, apparent, label="Apparent", **style.line_style(1))
    ax.plot(grid, corrected, label="Bias-corrected", **style.line_style(0))
    shown = np.concatenate([grid, apparent, corrected])
    low, high = np.nanmin(shown), np.nanmax(shown)
    style.diagonal(ax, "Ideal", (min(low, 0), max(high, 1)))
    if "Lower" in table and table["Lower"].count() > 1:
        colour = style.band_colour(0, 1)
        ax.fill_between(
            grid, grid + table["Lower"], grid + table["Upper"], color=colour, label="Confidence limits"
        )
    style.rug(ax, predicted)
    margin = 0.05 * (high - low) or 0.05
    ax.set(xlim=(low - margin, high + margin), ylim=(low - margin, high + margin))
    ax.set_title(title, fontsize="medium")
    style.legend_above(ax, 0.03)
    return ax


def plot_validation(ax: Axes | None, table: pd.DataFrame, title: str) -> Axes:
    """A row for each index."""
    rows = np.arange(len(table))
    ax = style.axes(ax, xlabel="Value of the index")
    ax.axvline(0, color=style.GREY, linewidth=0.5)
    if "Lower" in table:
        ax.hlines(
            rows, table["Lower"], table["Upper"], color=style.BLUE, linewidth=1, label="Confidence limits"
        )
    ax.plot(table["index.orig"], rows, "o", color=style.VERMILION, fillstyle="none", label="Apparent")
    ax.plot(table["index.corrected"], rows, "o", color=style.BLUE, markersize=4, label="Corrected")
    if "MSE" in table.index:
        # That is in the response's squared units, beside indexes near 1.
        ax.set_xscale("symlog", linthresh=1)
    ax.set_yticks(rows, list(table.index))
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.set_title(title, fontsize="medium")
    style.legend(ax, "center right")
    return ax
