"""The calibration plot, and ROC and decision curves."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pycal.plots import style

_BINS = 60
_SPIKE = 0.075  # the tallest bar of predictions, as a share of the axis
_MOST_POINTS = 2000


def _square(ax: Axes | None, top: float) -> Axes:
    ax = style.axes(ax, xlabel="Predicted probability", ylabel="Observed proportion")
    style.diagonal(ax)
    ax.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    return ax


def _top(*values: float) -> float:
    """The end of both axes: 1, unless the outcome is so rare that most of the plot would be empty."""
    return 1.0 if (largest := np.nanmax(values)) > 0.6 or largest <= 0 else 1.1 * largest


def plot_performance(
    ax: Axes | None, curve: pd.DataFrame, groups: pd.DataFrame, y: np.ndarray, p: np.ndarray, level: float
) -> Axes:
    """Observed against predicted, over a histogram of the predictions for each outcome."""
    top = _top(p.max(), curve["smoothed"].max(), groups["upper"].max())
    ax = _square(ax, top)
    if curve["lower"].notna().any():
        limits = curve[["predicted", "lower", "upper"]].to_numpy().T
        ax.fill_between(*limits, color=style.band_colour(0, 1), linewidth=0, label=f"{100 * level:g}% band")
    ax.plot(curve["predicted"], curve["smoothed"], label="Smooth curve", **style.line_style(0))
    x, observed, lower, upper = groups[["predicted", "observed", "lower", "upper"]].to_numpy().T
    ax.vlines(x, lower, upper, color=style.INK, linewidth=0.8)
    ax.plot(x, observed, "o", color=style.INK, markersize=4, label="Groups of similar risk")
    base = -(_SPIKE + 0.03) * top
    for outcome, sign, colour, name in ((1, 1, style.VERMILION, "Events"), (0, -1, style.GREY, "Others")):
        counts, edges = np.histogram(p[y == outcome], _BINS, (0, top))
        heights = sign * _SPIKE * top * counts / counts.max()
        ax.stairs(base + heights, edges, baseline=base, fill=True, color=colour, linewidth=0)
        ax.text(1.03 * top, base + sign * _SPIKE * top / 2, name, va="center", color=colour, fontsize="small")
    ax.set_ylim(base - (_SPIKE + 0.01) * top, 1.02 * top)
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= 1.001 * top])
    style.legend(ax)
    return ax


def _of_means(ax: Axes | None, low: float, high: float) -> Axes:
    ax = style.axes(ax, xlabel="Predicted mean", ylabel="Observed mean")
    ax.plot(
        [low, high],
        [low, high],
        color=style.INK,
        linestyle=(0, (4, 3)),
        linewidth=1,
        label="Perfect calibration",
    )
    return ax


def plot_means(
    ax: Axes | None, curve: pd.DataFrame, groups: pd.DataFrame, y: np.ndarray, p: np.ndarray
) -> Axes:
    """Outcomes against their predicted means."""
    ax = _of_means(ax, p.min(), p.max())
    style.scatter(ax, p, y, color=style.GREY, alpha=0.35)
    if curve["lower"].notna().any():
        limits = curve[["predicted", "lower", "upper"]].to_numpy().T
        ax.fill_between(*limits, color=style.BLUE, alpha=0.2, linewidth=0, label="95% band")
    ax.plot(curve["predicted"], curve["smoothed"], label="Smooth curve", **style.line_style(0))
    means = groups["predicted"], groups["observed"]
    ax.plot(*means, "o", color=style.VERMILION, markersize=5, label="Groups of similar prediction")
    style.legend(ax)
    return ax


def plot_rootogram(ax: Axes | None, frequencies: pd.DataFrame) -> Axes:
    """Observed and expected frequencies by count, on a square-root scale. The last bar holds the rest."""
    starts = frequencies.index.to_numpy()
    ax = style.axes(
        ax, xlabel=f"Count (the last bar is {starts[-1]} or more)", ylabel="Rows, on a square-root scale"
    )
    width = 0.85 * (starts[1] - starts[0])
    ax.bar(starts, frequencies["observed"], width, color=style.band_colour(1, 2), label="Observed")
    ax.plot(starts, frequencies["expected"], "o-", color=style.VERMILION, markersize=3, label="Expected")
    ax.set_yscale("function", functions=(lambda rows: np.sqrt(np.maximum(rows, 0)), np.square))
    style.legend(ax, "upper right")
    return ax


def plot_curves(ax: Axes | None, curves: Mapping[str, pd.DataFrame], *, of_means: bool = False) -> Axes:
    """Several calibration curves, by name."""
    points = np.vstack([curve[["predicted", "smoothed"]] for curve in curves.values()])
    ax = (
        _of_means(ax, points[:, 0].min(), points[:, 0].max())
        if of_means
        else _square(ax, _top(np.nanmax(points)))
    )
    lines = [
        ax.plot(curve["predicted"], curve["smoothed"], **style.line_style(position))[0]
        for position, curve in enumerate(curves.values())
    ]
    style.legend_beside(ax, lines, list(curves))
    return ax


def _add_curve(ax: Axes, x: np.ndarray, y: np.ndarray, label: str, location: str) -> Axes:
    position = sum(line.get_gid() == "curve" for line in ax.lines)
    # A legend would leave out a label that starts with _.
    shown = " " * label.startswith("_") + style.as_text(label)
    ax.plot(x, y, label=shown, gid="curve", **style.line_style(position))
    style.legend(ax, location)
    return ax


def plot_roc(ax: Axes | None, false: np.ndarray, true: np.ndarray, label: str) -> Axes:
    """One more ROC curve."""
    ax = style.axes(ax, xlabel="1 - specificity", ylabel="Sensitivity")
    if not ax.lines:
        style.diagonal(ax, None)
    _, shown = np.unique(np.ceil((false + true) * _MOST_POINTS), return_index=True)
    shown = np.union1d(shown, shown[shown > 0] - 1)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return _add_curve(ax, false[shown], true[shown], label, "lower right")


def plot_decision_curve(ax: Axes | None, table: pd.DataFrame, label: str) -> Axes:
    """One more decision curve, beside treating everyone and no one."""
    ax = style.axes(ax, xlabel="Threshold probability", ylabel="Net benefit")
    x, benefit, everyone = (
        table.sort_values("threshold")[["threshold", "net_benefit", "treat_all"]].to_numpy().T
    )
    if not ax.lines:
        ax.plot(x, everyone, color=style.GREY, linewidth=1.2, label="Treat all")
        ax.axhline(0, color=style.INK, linestyle=":", linewidth=1.2, label="Treat none")
        top = max(benefit.max(), everyone.max(), 1e-3)
        ax.set_ylim(-0.25 * top, 1.1 * top)
    return _add_curve(ax, x, benefit, label, "upper right")
