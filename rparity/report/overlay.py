"""The geometry of an overlay plot: both sides' values, element by element, above their difference."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rparity.compare.align import Mismatch, align
from rparity.diagnosis.evidence import Side

LEFT, RIGHT = 70.0, 700.0
_VALUES_SPAN, _DIFFERENCE_SPAN = (150.0, 10.0), (225.0, 175.0)
_MOST_POINTS, _MOST_LABELS, _LABEL_LENGTH = 200, 8, 14

Points = list[tuple[float, float]]
Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Overlay:
    """Positions in the picture. ``zero`` is the height of no difference, if the sides line up."""

    r: Points
    port: Points
    differences: Points
    zero: float | None
    x_ticks: Ticks
    y_ticks: Ticks


def overlay(port: Any, r: Any) -> Overlay | None:
    """None where there are no numbers to draw."""
    if (lined_up := _lined_up(port, r)) is None:
        return None
    ours, theirs, labels = lined_up
    size = max(ours.size, theirs.size)
    both = np.concatenate([ours, theirs])
    if not np.isfinite(both).any():
        return None
    with np.errstate(invalid="ignore", over="ignore"):
        difference = ours - theirs if ours.size == theirs.size else np.empty(0)
    shown = np.linspace(0, size - 1, min(size, _MOST_POINTS)).astype(int)
    if difference.size:
        shown = np.union1d(shown, [np.argmax(np.nan_to_num(np.abs(difference)))])

    def across(positions: np.ndarray) -> np.ndarray:
        return (LEFT + (positions + 0.5) / size * (RIGHT - LEFT)).round(1)

    def points(values: np.ndarray, limits: np.ndarray, span: tuple[float, float]) -> Points:
        kept = shown[shown < values.size]
        kept = kept[np.isfinite(values[kept])]
        return list(zip(across(kept).tolist(), _heights(values[kept], limits, span).tolist(), strict=True))

    value_limits, difference_limits = _limits(both), _limits(np.append(difference, 0.0))
    y_ticks = _ticks(value_limits, _VALUES_SPAN)
    zero = None
    if difference.size:
        zero = float(_heights(np.zeros(1), difference_limits, _DIFFERENCE_SPAN)[0])
        y_ticks += _ticks(difference_limits, _DIFFERENCE_SPAN)
    marked = np.unique(np.linspace(0, size - 1, min(size, _MOST_LABELS)).round().astype(int))
    names = [_shortened(labels[i]) if labels else str(i) for i in marked]
    return Overlay(
        points(theirs, value_limits, _VALUES_SPAN),
        points(ours, value_limits, _VALUES_SPAN),
        points(difference, difference_limits, _DIFFERENCE_SPAN),
        zero,
        list(zip(across(marked).tolist(), names, strict=True)) if size > 1 else [],
        y_ticks,
    )


def _lined_up(port: Any, r: Any) -> tuple[np.ndarray, np.ndarray, list[str]] | None:
    """The port's numbers, R's, and their labels: by label where possible, and else each in its own order."""
    try:
        aligned = align(port, r)
        if aligned.r.dtype == float:
            axis = aligned.axes[0] if len(aligned.axes) == 1 else None
            return aligned.port, aligned.r, [] if axis is None else list(map(str, axis))
    except Mismatch:
        pass
    ours, theirs = (Side.of(pd.Series(value) if isinstance(value, Mapping) else value) for value in (port, r))
    return (ours.flat, theirs.flat, []) if ours and theirs else None


def _limits(values: np.ndarray) -> np.ndarray:
    finite = values[np.isfinite(values)]
    return np.array([finite.min(), finite.max()])


def _heights(values: np.ndarray, limits: np.ndarray, span: tuple[float, float]) -> np.ndarray:
    if limits[0] == limits[1]:
        return np.full(values.shape, sum(span) / 2)
    # Halving keeps the range of the largest doubles finite.
    return (span[0] + (values / 2 - limits[0] / 2) / np.ptp(limits / 2) * (span[1] - span[0])).round(1)


def _ticks(limits: np.ndarray, span: tuple[float, float]) -> Ticks:
    digits = next((n for n in range(3, 9) if f"{limits[0]:.{n}g}" != f"{limits[1]:.{n}g}"), 3)
    heights = _heights(limits, limits, span).tolist()
    return list(dict.fromkeys(zip(heights, (f"{limit:.{digits}g}" for limit in limits), strict=True)))


def _shortened(label: str) -> str:
    return label if len(label) <= _LABEL_LENGTH else label[: _LABEL_LENGTH - 1] + "…"
