"""A forest plot of effects, and the information criteria along a range of penalties."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from pycal.plots import style


def plot_forest(
    names: Sequence[str],
    effects: np.ndarray,
    *,
    is_ratio: bool,
    log: bool,
    xlabel: str,
    adjusted_to: str,
    ax: Axes | None,
) -> Axes:
    """``effects`` is (estimate and limits, rows). The numbers stand in the right margin."""
    ax = style.sized(ax, 7.5, 1.4 + 0.36 * len(names))
    style.axes(ax, xlabel=style.with_adjustment(xlabel, adjusted_to))
    (estimate, lower, upper), places = effects, np.arange(len(names))
    if is_ratio and log:
        finite = effects[np.isfinite(effects) & (effects > 0)]
        decades = np.ptp(np.log10(np.append(finite, 1)))
        ax.set_xscale("log")
        steps = (1, 1.5, 2, 3, 5, 7) if decades < 1.2 else (1, 2, 5) if decades < 3 else (1,)
        ax.xaxis.set_major_locator(
            LogLocator(subs=np.arange(1, 10, 0.1).tolist() if decades < 0.4 else steps)
        )
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.axvline(float(is_ratio), color=style.GREY, linestyle="--", linewidth=1)
    ax.hlines(places, lower, upper, color=style.BLUE, linewidth=2)
    ax.plot(estimate, places, "s", color=style.BLUE)
    ax.set_yticks(places, [style.as_text(name) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    margin = ax.secondary_yaxis("right")
    margin.set_yticks(places, ["{:.3g} ({:.3g}, {:.3g})".format(*row) for row in effects.T], fontsize="small")
    margin.tick_params(length=0)
    margin.spines["right"].set_visible(False)
    return ax


def plot_trace(across: np.ndarray, criteria: pd.DataFrame, best: float, xlabel: str, ax: Axes | None) -> Axes:
    """A line for each criterion, and a mark at the ``best`` place."""
    ax = style.axes(ax, xlabel=xlabel, ylabel="Information criterion (\u03c7\u00b2 scale)")
    order = np.argsort(across, kind="stable")
    for position, (name, values) in enumerate(criteria.items()):
        ax.plot(across[order], values.to_numpy()[order], marker=".", label=name, **style.line_style(position))
    ax.axvline(best, color=style.GREY, linestyle=":", linewidth=1, label="Chosen")
    style.legend_beside(ax, *ax.get_legend_handles_labels())
    return ax
