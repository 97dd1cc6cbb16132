"""The plot of ``val_prob``."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from pycal.checks import whole_number
from pycal.models.rms.logistic import expit
from pycal.plots import style
from pycal.plots.resampling import legend_above

if TYPE_CHECKING:
    from pycal.calibration.val_prob import ProbabilityValidation, SmoothedOutcomes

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


def plot_val_prob(result: "ProbabilityValidation", ax: Axes | None, groups: int | None) -> Axes:
    """The figure of rms's ``val.prob``: curves, statistics, and a spike histogram of the predictions."""
    curve = result.curve
    ax = style.axes(ax, xlabel="Predicted probability", ylabel="Actual probability")
    style.diagonal(ax, "Ideal")
    log_odds = np.linspace(-7, 7, 200)
    recalibrated = expit(result["Intercept"] + result["Slope"] * log_odds)
    ax.plot(expit(log_odds), recalibrated, label="Logistic calibration", **style.line_style(0))
    along = np.linspace(curve.predicted[0], curve.predicted[-1], _MOST_CURVE_POINTS)
    ax.plot(
        along, np.interp(along, curve.predicted, curve.smoothed), label="Nonparametric", **style.line_style(1)
    )
    if groups is not None:
        means = _group_means(curve, whole_number(groups, "g", least=1))
        ax.plot(*means, "^", color=style.GREEN, label="Grouped observations")
    counts, edges = np.histogram(curve.predicted, _SPIKE_BINS, (0, 1))
    heights = _TALLEST_SPIKE * counts / counts.max()
    ax.vlines((edges[:-1] + edges[1:]) / 2, 0, heights, color=style.INK, linewidth=0.8, alpha=0.6)
    listing = "\n".join(f"{name:<9}{result[name]:7.3f}" for name in _LISTED)
    ax.text(0.02, 0.99, listing, transform=ax.transAxes, va="top", family="monospace", fontsize="x-small")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    legend_above(ax, _TALLEST_SPIKE)
    return ax


def _group_means(curve: "SmoothedOutcomes", groups: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean prediction and outcome in groups of about equal size. Equal predictions stay together."""
    n = len(curve.predicted)
    cuts = curve.predicted[np.arange(min(groups, n)) * n // min(groups, n)]
    starts = np.unique(np.searchsorted(curve.predicted, cuts))
    sizes = np.diff(starts, append=n)
    return np.add.reduceat(curve.predicted, starts) / sizes, np.add.reduceat(curve.observed, starts) / sizes
