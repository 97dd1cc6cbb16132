"""Esarey and Pierce's heat map plot."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize

from pycal.plots import style

# The colours darken towards small p-values, and turn red at the edge of the 80% interval.
_COLOURS = LinearSegmentedColormap.from_list(
    "p_value", [(0, "#5A1A00"), (0.2, style.VERMILION), (0.21, style.SKY), (1, "#CFE6F5")]
)


def plot_heatmap(ax: Axes | None, curve: pd.DataFrame, predicted: pd.Series, statistic: float) -> Axes:
    """The smoothed outcomes against the predictions, coloured by their one-tailed p-values."""
    ax = style.axes(
        ax,
        xlabel="Predicted probability",
        ylabel="Smoothed observed probability",
        title=f"{statistic:.0%} outside the 80% interval (up to 20% expected)",
    )
    points = curve[["predicted", "smoothed"]].to_numpy()
    p_values = curve["p_value"].to_numpy()
    line = LineCollection(
        list(np.stack([points[:-1], points[1:]], axis=1)),
        array=(p_values[:-1] + p_values[1:]) / 2,
        cmap=_COLOURS,
        norm=Normalize(0, 0.5),
        linewidths=5,
        capstyle="round",
        zorder=1,
    )
    ax.add_collection(line)
    ax.figure.colorbar(line, ax=ax, label="One-tailed p-value")
    style.diagonal(ax)
    style.rug(ax, predicted)
    margin = 0.05 * np.ptp(points)
    limits = (points.min() - margin, points.max() + margin)
    ax.set(xlim=limits, ylim=limits)
    style.legend(ax)
    return ax
