"""The plot of ``val_prob``."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import expit

from pycal.plots import style

_LISTED = (
    "Dxy",
    "C (ROC)",
    "R2",
    "D",
    "U",
    "Q",
    "Brier",
    "Intercept",
    "Slope",
    "Emax",
    "E90",
    "Eavg",
    "S:z",
    "S:p",
)
_MOST_CURVE_POINTS = 2000
_SPIKE_BINS = 100
_TALLEST_SPIKE = 0.15


def plot_val_prob(
    ax: Axes | None, statistics: pd.Series, curve: pd.DataFrame, starts: np.ndarray | None
) -> Axes:
    """The figure of rms's ``val.prob``: curves, statistics, and a spike histogram of the predictions."""
    predicted, observed, smoothed = curve[["predicted", "observed", "smoothed"]].to_numpy().T
    ax = style.axes(ax, xlabel="Predicted probability", ylabel="Actual probability")
    style.diagonal(ax, "Ideal")
    log_odds = np.linspace(-7, 7, 200)
    recalibrated = expit(statistics["Intercept"] + statistics["Slope"] * log_odds)
    ax.plot(expit(log_odds), recalibrated, label="Logistic calibration", **style.line_style(0))
    along = np.linspace(predicted[0], predicted[-1], _MOST_CURVE_POINTS)
    ax.plot(along, np.interp(along, predicted, smoothed), label="Nonparametric", **style.line_style(1))
    if starts is not None:
        sizes = np.diff(starts, append=len(predicted))
        means = (np.add.reduceat(values, starts) / sizes for values in (predicted, observed))
        ax.plot(*means, "^", color=style.GREEN, label="Grouped observations")
    counts, edges = np.histogram(predicted, _SPIKE_BINS, (0, 1))
    heights = _TALLEST_SPIKE * counts / counts.max()
    ax.vlines((edges[:-1] + edges[1:]) / 2, 0, heights, color=style.INK, linewidth=0.8, alpha=0.6)
    listing = "\n".join(f"{name:<9}{statistics[name]:7.3f}" for name in _LISTED)
    ax.text(0.02, 0.99, listing, transform=ax.transAxes, va="top", family="monospace", fontsize="x-small")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    style.legend_above(ax, _TALLEST_SPIKE)
    return ax
