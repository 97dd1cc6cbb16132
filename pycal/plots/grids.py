"""Predictions over a grid: curves with bands, a heat map, or a panel for each of several."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pycal.errors import DataError
from pycal.plots import style
from pycal.plots.fitted import plot_curves

_MOST_CURVES = 12
_MOST_PANELS = 48


class Panel(NamedTuple):
    """``rows`` hold ``yhat``, and perhaps ``lower`` and ``upper``, for each value of ``x`` and of ``by``."""

    rows: pd.DataFrame
    x: str
    discrete: bool
    by: str | None = None
    title: str = ""


def plot_grid(panels: Sequence[Panel], ylabel: str, adjusted_to: str, ax: Axes | None) -> Axes | list[Axes]:
    """Several panels share their vertical axis, and come back as a list."""
    if len(panels) == 1:
        ax = _draw(panels[0], ylabel, ax)
        ax.set_xlabel(style.as_text(style.with_adjustment(panels[0].x, adjusted_to)))
        return ax
    if ax is not None:
        raise DataError(f"This grid needs {len(panels)} panels, so it cannot be drawn on one ax.")
    if len(panels) > _MOST_PANELS:
        raise DataError(f"This grid needs {len(panels):,} panels, but a figure has room for {_MOST_PANELS}.")
    from matplotlib import pyplot

    columns = len(panels) if len(panels) <= 3 else math.ceil(math.sqrt(len(panels)))
    rows = math.ceil(len(panels) / columns)
    size = 3.3 * columns + 1, 2.9 * rows + 0.5
    shared = not _is_surface(panels[0])
    figure, grid = pyplot.subplots(rows, columns, figsize=size, layout="constrained", sharey=shared)
    drawn = [_draw(panel, ylabel, each) for panel, each in zip(panels, grid.flat, strict=False)]
    for spare in grid.flat[len(panels) :]:
        spare.remove()
    for position, each in enumerate(drawn):
        if position % columns and shared:
            each.set_ylabel("")
        if position != columns - 1 and (legend := each.get_legend()):
            legend.remove()
    figure.supxlabel(
        style.as_text(style.with_adjustment("", adjusted_to, 40 * columns).strip()), fontsize="small"
    )
    return drawn


def _is_surface(panel: Panel) -> bool:
    rows, by = panel.rows, panel.by
    return (
        by is not None
        and not panel.discrete
        and rows[by].dtype.kind == "f"
        and rows[by].nunique() > _MOST_CURVES
    )


def _draw(panel: Panel, ylabel: str, ax: Axes | None) -> Axes:
    rows, x, discrete, by, title = panel
    rows = rows.drop_duplicates([x] if by is None else [x, by])
    if _is_surface(panel):
        ax = style.axes(ax, xlabel=x, ylabel=str(by), title=title)
        surface = rows.pivot(index=by, columns=x, values="yhat")
        ax.figure.colorbar(
            ax.contourf(surface.columns, surface.index, surface, 12), label=style.as_text(ylabel)
        )
        return ax
    if (
        by is not None
        and rows[by].nunique() > _MOST_CURVES >= rows[x].nunique()
        and rows[by].dtype.kind == "f"
    ):
        return _draw(Panel(rows, by, False, x, title), ylabel, ax)
    groups = [(None, rows)] if by is None else list(rows.groupby(by, sort=False))
    curves = [each if discrete else each.sort_values(x) for _, each in groups]
    parts = ["yhat", "lower", "upper"] if "lower" in rows else ["yhat"] * 3
    ax = plot_curves(
        values=np.array([_shown(value) for value in curves[0][x]]) if discrete else curves[0][x].to_numpy(),
        continuous=not discrete,
        bands=np.array([each[parts].to_numpy().T for each in curves]),
        names=[] if by is None else [_shown(value) for value, _ in groups],
        points=[],
        legend=by,
        held=[],
        ax=ax,
        xlabel=x,
        ylabel=ylabel,
        title=title,
    )
    if discrete:
        ax.set_xlim(-0.5, len(curves[0]) - 0.5)
    return ax


def _shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)
