"""The plot of a LOESS or kernel calibration curve."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pycal.plots import style

_MODEL, _SMOOTH = "calibration-model", "calibration-smooth"


def plot_calibration_curve(
    ax: Axes | None,
    table: pd.DataFrame,
    curve: pd.DataFrame,
    *,
    scale: str,
    event: str | None,
    level: float,
    label: str,
) -> Axes:
    """Draw the smooth, over the outcomes and the model unless the axes hold that same model already."""
    across = "Linear predictor" if scale == "link" else "Predicted probability"
    up = "Probability" if event is None else f"Probability of {event}"
    ax = style.axes(ax, xlabel=across, ylabel=up, title="" if ax is None else ax.get_title())
    model = curve[["x", "predicted"]].to_numpy()
    if not any(line.get_gid() == _MODEL and np.array_equal(line.get_xydata(), model) for line in ax.lines):
        if "lower" in curve:
            band = f"{100 * level:g}% band of the model"
            colour = style.band_colour(0, 1)
            ax.fill_between(curve["x"], curve["lower"], curve["upper"], color=colour, linewidth=0, label=band)
        style.scatter(ax, table["x"], table["observed"], zorder=3)
        ax.plot(curve["x"], curve["predicted"], label="Model", gid=_MODEL, **style.line_style(0))
    drawn = sum(line.get_gid() == _SMOOTH for line in ax.lines)
    ax.plot(curve["x"], curve["smoothed"], label=label, gid=_SMOOTH, **style.line_style(drawn + 1))
    ax.set_ylim(-0.04, 1.04)
    # Between the rows of outcomes, in the corner that the model's curve leaves emptier.
    corner: Any = "lower right" if curve["predicted"].mean() > 0.5 else "upper left"
    ax.legend(
        loc=corner, bbox_to_anchor=(0, 0.06, 1, 0.88), fontsize="small", framealpha=0.85, edgecolor="none"
    )
    return ax
