"""Fitted means or probabilities against one predictor, with confidence bands."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pycal.plots import style


def plot_curves(
    *,
    values: np.ndarray,
    continuous: bool,
    bands: np.ndarray,
    names: Sequence[str],
    points: Sequence[tuple[np.ndarray, np.ndarray]],
    legend: str | None,
    held: Sequence[str],
    ax: Axes | None,
    **labels: str,
) -> Axes:
    """Draw ``bands``, which is (curves, fit and limits, values), and each curve's observed ``points``.

    Over levels, the curves are marks set side by side. ``held`` says where the other predictors stay.
    """
    if held:
        lines = textwrap.wrap("At " + ", ".join(each.replace(" ", "\xa0") for each in held), 64)
        labels["xlabel"] += "\n" + "\n".join(lines).replace("\xa0", " ")
    ax, handles = style.axes(ax, **labels), []
    for position, (middle, lower, upper) in enumerate(bands):
        look: dict[str, Any] = style.line_style(position) | {"label": names[position] if names else None}
        shift = 0.0 if continuous else 0.7 * (position - (len(bands) - 1) / 2) / len(bands)
        if continuous:
            ax.fill_between(values, lower, upper, color=look["color"], alpha=0.2, linewidth=0)
            handles.append(ax.plot(values, middle, **look)[0])
        else:
            look.update(linestyle="none", marker="os^D"[position // len(style.PALETTE) % 4])
            reach = np.abs([middle - lower, upper - middle])
            handles.append(ax.errorbar(np.arange(len(values)) + shift, middle, reach, **look)[0])
        if points:
            across, up = points[position]
            style.scatter(ax, across + shift, up, color=look["color"] if names else style.INK)
    if not continuous:
        style.level_ticks(ax, range(len(values)), [f"{v:g}" if isinstance(v, float) else v for v in values])
    if names:
        style.legend_beside(ax, handles, names, legend)
    return ax
