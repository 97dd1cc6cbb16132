"""A random effect's levels from the lowest to the highest, each with its interval."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pycal.plots import style

_MOST_NAMED = 30


def plot_caterpillar(modes: pd.Series, reach: np.ndarray, group: str, level: float, ax: Axes | None) -> Axes:
    """``reach`` is half of each interval. Levels are named while they are few."""
    order, places = np.argsort(modes.to_numpy(), kind="stable"), np.arange(1, len(modes) + 1)
    values, reach, named = modes.to_numpy()[order], reach[order], len(modes) <= _MOST_NAMED
    ax = style.axes(
        ax,
        xlabel=style.as_text(f"Random effect on {modes.name}, with {100 * level:g}% interval"),
        ylabel=style.as_text(group if named else f"Levels of {group}, by rank"),
    )
    ax.axvline(0, color=style.GREY, linestyle="--", linewidth=1)
    ax.hlines(places, values - reach, values + reach, color=style.SKY, linewidth=1.5 if named else 0.5)
    ax.plot(values, places, "o", color=style.BLUE, markersize=5 if named else 1.5)
    if named:
        ax.set_yticks(places, [style.as_text(name) for name in modes.index[order]], fontsize="small")
    return ax
