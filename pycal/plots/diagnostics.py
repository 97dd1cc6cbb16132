"""The panels of a regression's diagnostic plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pycal.plots import style

_PANEL_INCHES = (5.0, 4.0)


def plot_panels(panels: Sequence[Mapping[str, Any]], axes: list[Axes] | None) -> list[Axes]:
    """Each panel on its axes; by default on a new figure, two to a row."""
    if axes is None:
        from matplotlib import pyplot

        columns, rows = min(len(panels), 2), (len(panels) + 1) // 2
        figure = pyplot.figure(
            figsize=(_PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows), layout="constrained"
        )
        axes = [figure.add_subplot(rows, columns, place + 1) for place in range(len(panels))]
    for ax, panel in zip(axes, panels, strict=True):
        _draw(ax, **panel)
    return axes


def _draw(
    ax: Axes,
    labels: tuple[str, str, str],
    x: np.ndarray,
    y: np.ndarray,
    curve: tuple[np.ndarray, np.ndarray] | None,
    marks: Sequence[tuple[object, float, float]],
    line: tuple[float, float] | None = None,
    spikes: bool = False,
    contours: Mapping[float, tuple[np.ndarray, np.ndarray]] | None = None,
) -> None:
    """``line`` is an intercept and a slope. ``contours`` are those of Cook's distance, above zero."""
    style.axes(ax, title=labels[0], xlabel=labels[1], ylabel=labels[2])
    if spikes:
        # One path draws a million rows in the time that a collection takes for ten thousand.
        ax.plot(np.repeat(x, 3), np.outer(y, [0, 1, 0]).ravel(), color=style.INK, linewidth=0.7)
    else:
        style.scatter(ax, x, y)
    if curve is not None:
        ax.plot(*curve, color=style.VERMILION, label="lowess")
    for name, across, up in marks:
        side = -1 if across > (x.min() + x.max()) / 2 else 1
        place: dict[str, Any] = {
            "textcoords": "offset points",
            "ha": "right" if side < 0 else "left",
            "va": "center",
        }
        ax.annotate(style.as_text(name), (across, up), (4 * side, 0), fontsize="small", **place)
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    if line is not None:
        ax.axline(
            (x[0], line[0] + line[1] * x[0]), slope=line[1], color=style.GREY, linestyle=":", linewidth=1
        )
    for (level, (grid, reach)), dashes in zip((contours or {}).items(), ("--", "-."), strict=False):
        both = np.r_[grid, np.nan, grid], np.r_[reach, np.nan, -reach]
        ax.plot(*both, dashes, color=style.GREY, linewidth=1, label=f"Cook's distance {level:g}")
    if contours:
        ax.legend(handles=ax.lines[-len(contours) :], loc="lower right", fontsize="x-small", frameon=False)
