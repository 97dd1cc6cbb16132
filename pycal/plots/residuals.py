"""DHARMa's plots of scaled residuals."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pycal.errors import DataError
from pycal.plots import style
from pycal.text import format_number

_LEVEL = 0.05
_FEW_POINTS = 2000


def pair_of(axes: Sequence[Axes] | None) -> Sequence[Axes]:
    """The given two axes, or new ones."""
    if axes is not None and np.shape(axes) != (2,):  # type: ignore[arg-type]
        raise DataError("This plot needs a pair of axes. For one panel, use plot_qq or plot_residuals.")
    return style.panels(2) if axes is None else axes


def plot_qq(ax: Axes | None, residuals: np.ndarray, p_values: Mapping[str, float]) -> Axes:
    """The sorted residuals against their expected values, with the tests in a corner."""
    ax = style.axes(ax, xlabel="Expected", ylabel="Observed", title="QQ plot of residuals")
    style.diagonal(ax, label=None)
    shown = _evenly(residuals.size)
    style.scatter(ax, (shown + 1) / (residuals.size + 1), np.sort(residuals)[shown])
    _notes(ax, p_values)
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    return ax


def plot_points(ax: Axes | None, along: np.ndarray, residuals: np.ndarray, name: str) -> Axes:
    """Residuals along a predictor, with stars for those outside all their simulations."""
    ax = style.axes(ax, xlabel=name)
    outside = (residuals == 0) | (residuals == 1)
    shade = style.INK if residuals.size <= _FEW_POINTS else "darkgrey"
    style.scatter(ax, along[~outside], residuals[~outside], color=shade)
    style.scatter(ax, along[outside], residuals[outside], color=style.VERMILION, marker="*", s=45, alpha=1)
    return ax


def mark_quantiles(ax: Axes, levels: np.ndarray) -> Axes:
    """The scale of the residuals, with a line where each quantile belongs."""
    for level in levels:
        ax.axhline(level, color=style.GREY, linestyle="--", linewidth=0.7)
    ax.set(ylabel="Scaled residual", ylim=(-0.03, 1.03), yticks=[0, *levels, 1])
    return ax


class Below(float):
    """A simulated p-value of 0, as the resolution that it is under."""


def _evenly(size: int) -> np.ndarray:
    return np.linspace(0, size - 1, min(size, _FEW_POINTS)).round().astype(int)


def _verdict(name: str, p_value: float) -> str:
    if isinstance(p_value, Below):
        return f"{name}: p < {format_number(p_value, 3)} ({'significant' if p_value <= _LEVEL else 'n.s.'})"
    if math.isnan(p_value):
        return f"{name}: not available"
    return f"{name}: p = {format_number(p_value, 3)} ({'significant' if p_value < _LEVEL else 'n.s.'})"


def _colour(p_value: float, usual: str = style.INK) -> str:
    return style.VERMILION if p_value < _LEVEL else usual


def _notes(ax: Axes, p_values: Mapping[str, float]) -> None:
    for line, (name, p_value) in enumerate(p_values.items()):
        place: dict[str, Any] = {
            "xycoords": "axes fraction",
            "xytext": (0, -13 * line),
            "textcoords": "offset points",
        }
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        ax.annotate(
            _verdict(name, p_value), (0.03, 0.95), color=_colour(p_value), size="small", bbox=backing, **place
        )


def draw_quantiles(
    ax: Axes, curves: pd.DataFrame, errors: pd.DataFrame, p_values: pd.Series, overall: float
) -> None:
    """A curve with its standard errors for each column, in red where it is significant."""
    shown = _evenly(len(curves))
    x = curves.index[shown]
    for curve, error, p_value in zip(
        curves.to_numpy()[shown].T, errors.to_numpy()[shown].T, p_values, strict=True
    ):
        colour = _colour(p_value, style.BLUE)
        ax.fill_between(x, curve - error, curve + error, color=colour, alpha=0.15, linewidth=0)
        ax.plot(x, curve, color=colour, linewidth=3 if p_value < _LEVEL else 1.6)
    ax.set_title(_verdict("Quantile test", overall), color=_colour(overall))


def draw_mean(ax: Axes, along: np.ndarray, mean: np.ndarray) -> None:
    """The smoothed mean, given at each point."""
    shown = np.argsort(along)[_evenly(along.size)]
    ax.plot(along[shown], mean[shown], **style.line_style(0))
    ax.set_title("Residuals and their mean")


def plot_boxes(
    ax: Axes | None, groups: list[np.ndarray], uniformity: pd.Series, spread: float, name: str
) -> Axes:
    """A box for each group. ``uniformity`` has their p-values by level, and ``spread`` is Levene's."""
    ax = style.axes(ax, xlabel=name)
    boxes = ax.boxplot(groups, patch_artist=True, medianprops={"color": style.INK, "linewidth": 2.5})["boxes"]
    style.level_ticks(ax, np.arange(len(groups)) + 1, list(uniformity.index))
    for box, p_value in zip(boxes, uniformity, strict=True):
        box.set(facecolor=_colour(p_value, "lightgrey"), hatch="//" if p_value < _LEVEL else None)
    verdicts = _verdict("Uniformity within groups", uniformity.min()), _verdict("Equal spread", spread)
    ax.set_title("\n".join(verdicts), color=_colour(np.fmin(uniformity.min(), spread)), size="medium")
    return ax
