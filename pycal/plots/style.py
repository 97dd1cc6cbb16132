"""The look that every pycal plot shares.

The colours are Okabe and Ito's, which stay distinct under colour blindness, and each line has its own
dashes, so that a plot also reads in black and white.
"""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from numpy.typing import ArrayLike, NDArray

BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
PURPLE = "#CC79A7"
ORANGE = "#E69F00"
SKY = "#56B4E9"
INK = "#222222"
GREY = "#777777"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)

_DASHES = ("-", "--", "-.", ":")
_PANEL_INCHES = (5.6, 4.8)
# Marks closer than one part in this many of the plotted range fall on each other.
_RUG_CELLS = 1000
_SCATTER_CELLS = 250
_FEW_POINTS = 5000
# What a panel has room for, in characters and in lines of small text.
_LABEL_WIDTH = 24
_ROW_WIDTH = 52
_MOST_LINES = 24
_MOST_TICKS = 30


def line_style(position: int) -> dict[str, Any]:
    """Keywords for ``ax.plot`` that set a plot's line number ``position`` apart from the others."""
    return {
        "color": PALETTE[position % len(PALETTE)],
        "linestyle": _DASHES[position % len(_DASHES)],
        "linewidth": 1.8,
    }


def band_colour(position: int, count: int) -> tuple[float, float, float]:
    """The fill of one of ``count`` nested bands; position 0 is the outermost and lightest."""
    strength = 0.22 + 0.4 * position / max(count - 1, 1)
    red, green, blue = (1 - strength * (1 - channel) for channel in to_rgb(BLUE))
    return red, green, blue


def as_text(label: object) -> str:
    """A user's label, with the dollar signs that matplotlib would read as mathematics escaped."""
    return str(label).replace("$", r"\$")


def panels(count: int) -> list[Axes]:
    """A new figure with ``count`` axes side by side."""
    from matplotlib import pyplot

    width, height = _PANEL_INCHES
    _, grid = pyplot.subplots(1, count, figsize=(width * count, height), layout="constrained", squeeze=False)
    return list(grid[0])


def axes(ax: Axes | None, *, xlabel: str = "", ylabel: str = "", title: str = "") -> Axes:
    """The given axes, or new ones, labelled and in the shared style."""
    if ax is None:
        (ax,) = panels(1)
    ax.set(xlabel=as_text(xlabel), ylabel=as_text(ylabel), title=as_text(title))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def sized(ax: Axes | None, width: float, height: float) -> Axes:
    """The given axes, or those of a new figure of this many inches."""
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(width, min(height, 200)), layout="constrained")[1] if ax is None else ax


def with_adjustment(label: str, adjusted_to: str, width: int = 60) -> str:
    """An axis label with rms's line on where the other predictors are held, if there are any."""
    return "\n".join([label, *textwrap.wrap(adjusted_to and f"Adjusted to: {adjusted_to}", width)])


def legend(ax: Axes, location: str = "upper left") -> None:
    """A legend in a fixed place: matplotlib's search for the best one is slow on many points."""
    ax.legend(loc=location, fontsize="small", framealpha=0.85, edgecolor="none")  # type: ignore[call-overload]


def legend_above(ax: Axes, height: float) -> None:
    """A legend at the lower right, clear of what fills the axes up to the share ``height``."""
    legend(ax, "lower right")
    if box := ax.get_legend():
        box.set_bbox_to_anchor((1, height))


def legend_beside(
    ax: Axes, handles: Sequence[Artist], labels: Sequence[object], title: str | None = None
) -> None:
    """A legend of users' labels to the right of the axes, where it covers nothing."""
    shown = [_wrapped(label) for label in labels]
    lines = sum(label.count("\n") + 1 for label in shown)
    box = ax.legend(
        handles,
        [" "] * len(shown),
        title=None if title is None else _wrapped(title),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        fontsize="small" if lines <= _MOST_LINES else "xx-small",
        ncols=1 + (lines - 1) // (2 * _MOST_LINES - 8),
        frameon=False,
    )
    # Given at once, a label that starts with _ is left out by some versions of matplotlib.
    for text, label in zip(box.get_texts(), shown, strict=True):
        text.set_text(label)


def level_ticks(ax: Axes, places: ArrayLike, labels: Sequence[object]) -> None:
    """Levels along the x axis: slanted where they would collide, and thinned where they still would."""
    if len(labels) * (max(len(str(label)) for label in labels) + 1) <= _ROW_WIDTH:
        ax.set_xticks(places, [as_text(label) for label in labels])
        return
    step, few = -(-len(labels) // _MOST_TICKS), len(labels) <= _MOST_TICKS // 4
    shown = [_wrapped(label, 2 if few else 1) for label in labels[::step]]
    slant: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if few else {"rotation": 90}
    )
    ax.set_xticks(np.asarray(places)[::step], shown, fontsize="small", **slant)


def _wrapped(label: object, lines: int = 3) -> str:
    """A label in a few lines. One that is too long loses its middle, since levels often differ at the end."""
    text, room = str(label), lines * _LABEL_WIDTH
    if len(text) > room:
        text = f"{text[: room // 2 - 1]}\u2026{text[-room // 2 :]}"
    return as_text(textwrap.fill(text, _LABEL_WIDTH))


def diagonal(ax: Axes, label: str | None = "Perfect calibration", ends: tuple[float, float] = (0, 1)) -> None:
    """The line on which observed and predicted probabilities are equal."""
    ax.plot(ends, ends, color=INK, linestyle=(0, (4, 3)), linewidth=1, label=label)


def rug(ax: Axes, values: ArrayLike, *, top: bool = False) -> None:
    """A tick at each value along the bottom or top edge."""
    positions = np.asarray(values, dtype=float)
    positions = positions[np.isfinite(positions)]
    if positions.size > _FEW_POINTS:
        positions = positions[_one_per_cell(_cells(positions, _RUG_CELLS))]
    low, high = (0.975, 1) if top else (0, 0.025)
    ax.vlines(positions, low, high, transform=ax.get_xaxis_transform(), color=INK, linewidth=0.5, alpha=0.6)


def scatter(ax: Axes, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
    """Points such as outcomes or residuals. Of many points that fall on each other, one is drawn."""
    across, up = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    shown = np.flatnonzero(np.isfinite(across) & np.isfinite(up))
    defaults: dict[str, Any] = {"color": INK, "s": 14, "alpha": 0.5, "linewidths": 0}
    if shown.size > _FEW_POINTS:
        cells = _cells(across[shown], _SCATTER_CELLS) * (_SCATTER_CELLS + 1) + _cells(
            up[shown], _SCATTER_CELLS
        )
        chosen = _one_per_cell(cells)
        counts = np.bincount(cells)[cells[chosen]]
        shown = shown[chosen]
        # Shading by count keeps crowded places darker than sparse ones.
        defaults |= {"s": 3, "alpha": 0.15 + 0.6 * np.sqrt(counts / counts.max()), "rasterized": True}
    ax.scatter(across[shown], up[shown], **(defaults | style))


def _cells(values: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    span = np.ptp(values) or 1.0
    return ((values - values.min()) / span * count).astype(np.intp)


def _one_per_cell(cells: NDArray[np.intp]) -> NDArray[np.intp]:
    member = np.full(cells.max() + 1, -1)
    member[cells] = np.arange(cells.size)
    return member[member >= 0]
