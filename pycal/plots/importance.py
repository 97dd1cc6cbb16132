"""rms's dot chart of what each predictor contributes to a model."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from pycal.plots import style


def plot_importance(names: Sequence[str], tests: np.ndarray, ax: Axes | None) -> Axes:
    """Each chi-square less its degrees of freedom, with the statistic and its p-value in the margin."""
    statistics, df, p = tests
    order, places = np.argsort(statistics - df, kind="stable"), np.arange(len(names))
    ax = style.axes(ax, xlabel="\u03c7\u00b2 \u2212 df")
    ax.plot((statistics - df)[order], places, "o", color=style.BLUE)
    ax.set_yticks(places, [style.as_text(names[row]) for row in order])
    ax.set_ylim(-0.5, len(names) - 0.5)
    ax.grid(axis="y", linestyle=":")
    margin = ax.secondary_yaxis("right")
    margin.set_yticks(
        places, [f"\u03c7\u00b2 = {statistics[row]:.1f}, P = {p[row]:.4f}" for row in order], fontsize="small"
    )
    margin.tick_params(length=0)
    return ax
