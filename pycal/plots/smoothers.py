"""Plots of lowess, loess, density and cdplot."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from pycal.plots import style


def plot_line(ax: Axes | None, x: np.ndarray, y: np.ndarray, label: str, xlabel: str, ylabel: str) -> Axes:
    """Axes in use stay as they are, so that a curve can be added to any plot, as with R's ``lines``."""
    if ax is None or not ax.has_data():
        ax = style.axes(ax, xlabel=xlabel, ylabel=ylabel)
    ax.plot(x, y, label=label, **style.line_style(len(ax.lines)))
    return ax


def plot_points(ax: Axes | None, x: np.ndarray, y: np.ndarray, xlabel: str, ylabel: str) -> Axes:
    """The data that a curve will pass through."""
    ax = style.axes(ax, xlabel=xlabel, ylabel=ylabel)
    style.scatter(ax, x, y)
    return ax


def plot_contours(ax: Axes | None, points: np.ndarray, surface: np.ndarray, names: tuple[str, ...]) -> Axes:
    """Labelled contours over two rows of coordinates. ``surface`` stacks a grid's x, y and height."""
    ax = style.axes(ax, xlabel=names[0], ylabel=names[1], title=names[2])
    style.scatter(ax, *points, color=style.GREY)
    ax.clabel(ax.contour(*surface, colors=style.BLUE, linewidths=1.2), fontsize="small")
    return ax


def plot_shares(ax: Axes | None, shares: pd.DataFrame, xlabel: str, title: str) -> Axes:
    """Stack columns of probabilities along their index, with the first on top and lightest."""
    ax = style.axes(ax, xlabel=xlabel, ylabel="Cumulative probability")
    layers = ax.stackplot(
        shares.index,
        shares.to_numpy().T[::-1],
        colors=colormaps["Blues"](np.linspace(0.85, 0.12, shares.shape[1])),
        edgecolor=style.INK,
        linewidth=0.6,
    )
    ax.margins(0)
    style.legend_beside(ax, layers[::-1], list(shares), title)
    return ax
