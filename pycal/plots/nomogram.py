"""A nomogram: horizontal scales, one below another."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from pycal.plots import style

_WIDTH_INCHES, _ROW_INCHES = 9.0, 0.62
_TICK, _TURN = 0.1, 0.7  # as shares of a row
# The share of the scales' width that one character of a label takes.
_CHARACTER = 0.0105


class Scale(NamedTuple):
    """Marks at ``places``, which run from 0 to 1 across the figure. A ruler has finer marks between them."""

    name: str
    places: np.ndarray
    labels: Sequence[str]
    is_numeric: bool
    is_ruler: bool = False


def plot_nomogram(scales: Sequence[Scale], ax: Axes | None) -> Axes:
    """A scale that turns back on itself gets a line for each direction."""
    runs = [list(_runs(scale)) for scale in scales]
    tops = np.cumsum([0, *(1 + _TURN * (len(each) - 1) for each in runs)])
    ax = style.sized(ax, _WIDTH_INCHES, 0.3 + _ROW_INCHES * tops[-1])
    for scale, parts, top in zip(scales, runs, tops, strict=False):
        for turn, marks in enumerate(parts):
            height = top + _TURN * turn
            if turn:
                ax.vlines(scale.places[marks[0]], height - _TURN, height, color=style.GREY, linewidth=0.8)
            _draw(ax, scale, marks, height, skip_first=turn > 0)
    ax.set_yticks(tops[:-1], [style.as_text(scale.name) for scale in scales])
    ax.tick_params(length=0, bottom=False, labelbottom=False)
    ax.spines[:].set_visible(False)
    everywhere = np.concatenate([scale.places for scale in scales])
    ax.set(
        xlim=(min(everywhere.min(), 0) - 0.05, max(everywhere.max(), 1) + 0.04), ylim=(tops[-1] - 0.4, -0.6)
    )
    return ax


def _runs(scale: Scale) -> Iterator[np.ndarray]:
    """The marks of each stretch that goes one way. Neighbouring stretches share a mark."""
    if not scale.is_numeric or len(scale.places) < 3:
        yield np.argsort(scale.places, kind="stable")
        return
    moves = np.flatnonzero(np.abs(steps := np.diff(scale.places)) > 1e-12)
    turns = moves[1:][np.diff(np.sign(steps[moves])) != 0]
    for start, stop in pairwise([0, *turns, len(steps)]):
        yield np.arange(start, stop + 1)


def _draw(ax: Axes, scale: Scale, marks: np.ndarray, height: float, *, skip_first: bool) -> None:
    """Labels go above the line, or else below it. A number that has no room on either side is left out."""
    if not len(places := scale.places[marks]):
        return
    ax.hlines(height, places.min(), places.max(), color=style.INK, linewidth=1)
    if scale.is_ruler:
        fine = np.linspace(places[0], places[-1], 5 * (len(places) - 1) + 1)
        ax.vlines(fine, height, height - _TICK / 2, color=style.INK, linewidth=0.6)
    taken: dict[int, list[tuple[float, float]]] = {-1: [], 1: []}
    shown = list(marks[skip_first:])
    # The ends come first, so that they keep their labels.
    for mark in [*shown[:1], *shown[1:][-1:], *shown[1:-1]]:
        place, reach = scale.places[mark], _CHARACTER * (len(scale.labels[mark]) + 0.6) / 2
        crowding = {side: sum(abs(place - at) < reach + own for at, own in taken[side]) for side in taken}
        side = min(crowding, key=crowding.__getitem__)
        ax.vlines(place, height, height + side * _TICK, color=style.INK, linewidth=0.8)
        if not (crowding[side] and scale.is_numeric):
            taken[side].append((place, reach))
            level = height + side * (1.3 * _TICK + 0.2 * crowding[side])
            alignment = "bottom" if side < 0 else "top"
            ax.text(place, level, style.as_text(scale.labels[mark]), ha="center", va=alignment, fontsize=8)
