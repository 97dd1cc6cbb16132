"""The picture of a calibration belt."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pycal.plots import style

_ROW_HEIGHT = 0.048
_TABLE_WIDTHS = (0.1, 0.23, 0.23)


def plot_belt(
    ax: Axes | None,
    grid: np.ndarray,
    bounds: Mapping[float, pd.DataFrame],
    ranges: pd.DataFrame | None,
    *,
    devel: str,
    degree: int,
    p_value: float,
    n: int,
) -> Axes:
    """Nested bands around the diagonal, with the test's result and the ranges where each band misses it."""
    ax = style.axes(
        ax,
        xlabel="Predicted probability",
        ylabel="Observed probability",
        title=f"Calibration belt, {devel} validation",
    )
    colours = [style.band_colour(position, len(bounds)) for position in range(len(bounds))]
    for (level, band), colour in zip(bounds.items(), colours, strict=True):
        label = f"{100 * level:g}% belt"
        ax.fill_between(grid, band["lower"], band["upper"], color=colour, linewidth=0, label=label)
    style.diagonal(ax)
    shown = "< 0.001" if p_value < 0.001 else f"= {p_value:.3f}"
    ax.text(
        0.03,
        0.97,
        f"Polynomial degree: {degree}\np {shown}\nn = {n:,}",
        transform=ax.transAxes,
        verticalalignment="top",
        bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8},
    )
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    if ranges is not None:
        _draw_ranges(ranges, ax, colours)
    else:
        style.legend(ax, "lower right")
    return ax


def _draw_ranges(ranges: pd.DataFrame, ax: Axes, colours: list[tuple[float, float, float]]) -> None:
    rows = [["Level", *(name.replace(" the ", " the\n") for name in ranges.columns)]]
    rows += [
        [str(level), *(cell.replace(", ", "\n") for cell in cells)] for level, cells in ranges.iterrows()
    ]
    heights = [_ROW_HEIGHT * (1 + 0.7 * max(cell.count("\n") for cell in row)) for row in rows]
    width = sum(_TABLE_WIDTHS)
    table = ax.table(
        rows,
        cellLoc="center",
        colWidths=_TABLE_WIDTHS,
        bbox=(0.985 - width, 0.02, width, sum(heights)),  # type: ignore[arg-type]
        zorder=5,
    )
    table.auto_set_font_size(False)
    for (row, column), cell in table.get_celld().items():
        is_key = row > 0 and column == 0
        cell.set(height=heights[row], edgecolor=style.GREY, linewidth=0.4, fontsize=8)
        cell.set_facecolor(colours[row - 1] if is_key else (1, 1, 1, 0.85))
