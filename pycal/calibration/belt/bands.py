"""The GiViTI calibration belt: a confidence band for the observed rate at each predicted probability."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from pycal.adapters.dispatch import as_source
from pycal.adapters.source import Source
from pycal.calibration.belt.kernels import Array
from pycal.calibration.belt.selection import CalibrationTest, Devel, select
from pycal.checks import ReadOnly, public, whole_number
from pycal.errors import DataError
from pycal.formula.vectors import as_numbers
from pycal.text import layout_matrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Range = tuple[float, float]

_MOST_POINTS = 100_000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CalibrationBelt(ReadOnly, CalibrationTest):
    """The result of :func:`calibration_belt`: the test, and for each confidence level, highest first, a band.

    ``bounds[level]`` has the columns ``lower`` and ``upper``, with a row for each probability in ``grid``.
    ``intersections[level]`` lists the ranges of predictions where the band lies ``"over"`` the diagonal
    (events are more common than predicted) and ``"under"`` it.
    """

    grid: Array
    bounds: dict[float, pd.DataFrame]
    intersections: dict[float, dict[str, list[Range]]]

    @property
    def conf_levels(self) -> tuple[float, ...]:
        """The confidence levels, highest first."""
        return tuple(self.bounds)

    def ranges(self) -> pd.DataFrame:
        """The table that the plot shows: for each level, where the band misses the diagonal."""
        return pd.DataFrame(
            {
                f"{side.capitalize()} the diagonal": {
                    f"{100 * level:g}%": _as_text(found[side]) for level, found in self.intersections.items()
                }
                for side in ("under", "over")
            }
        )

    def plot(self, ax: "Axes | None" = None, *, table: bool = True) -> "Axes":
        """Draw the bands around the diagonal, with the degree, the p-value, n and the table of ranges."""
        from pycal.plots.belt import plot_belt

        return plot_belt(
            ax,
            self.grid,
            self.bounds,
            self.ranges() if table else None,
            devel=self.devel,
            degree=self.m,
            p_value=self.p_value,
            n=self.n,
        )

    def __str__(self) -> str:
        ranges = self.ranges()
        table = layout_matrix(list(ranges.index), list(ranges), [list(ranges[c]) for c in ranges], gap=2)
        return f"{super().__str__()}\n\n{table}"


@public
def calibration_belt(
    o: Any,
    e: Any = None,
    y: Any = None,
    *,
    devel: Devel | None = None,
    subset: Any = None,
    conf_levels: ArrayLike = (0.8, 0.95),
    thres: float = 0.95,
    max_deg: int = 4,
    n_points: int = 200,
    event: object = None,
) -> CalibrationBelt:
    """The calibration belt of givitiR's ``givitiCalibrationBelt``.

    The arguments are those of :func:`calibration_test`, with the bands' ``conf_levels`` and the size of
    their grid. The boundary is solved to full precision, where givitiR stops at a tolerance of 0.01.

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> pycal.calibration_belt(fit).intersections[0.95]
    {'over': [], 'under': []}
    """
    levels = as_numbers(np.atleast_1d(conf_levels), "conf_levels")
    if not levels.size or levels.min() <= 0 or levels.max() >= 1:
        raise DataError(f"conf_levels must lie between 0 and 1, such as (0.8, 0.95), not {conf_levels!r}.")
    if whole_number(n_points, "n_points", least=3) > _MOST_POINTS:
        raise DataError(f"n_points can be at most {_MOST_POINTS}, not {n_points}.")
    source = as_source(o, *(part for part in (e, y) if part is not None), event=event, subset=subset)
    selection = select(source, devel, thres, max_deg)
    degree, likelihood = selection.test.m, selection.likelihood
    if selection.flaw:
        raise DataError(f"There is no calibration belt. {selection.flaw}")
    log_odds = _grid(source, n_points)
    grid = expit(log_odds)
    bounds, intersections = {}, {}
    for level in sorted(set(levels.tolist()), reverse=True):
        lower, upper = expit(likelihood.extremes(degree, selection.distribution.quantile(level), log_odds))
        bounds[level] = pd.DataFrame({"lower": lower, "upper": upper})
        intersections[level] = ranges_off_diagonal(grid, lower, upper)
    return CalibrationBelt(**vars(selection.test), grid=grid, bounds=bounds, intersections=intersections)


def ranges_off_diagonal(grid: Array, lower: Array, upper: Array) -> dict[str, list[Range]]:
    """The ranges of predictions in which a band lies over the diagonal, and under it."""
    return {"over": _positive_ranges(grid, lower - grid), "under": _positive_ranges(grid, grid - upper)}


def _grid(source: Source, n_points: int) -> Array:
    """The log odds of givitiR's grid: half evenly spaced as log odds, and half as probabilities."""
    half = round(n_points / 2)
    probabilities = np.linspace(source.fitted.min(), source.fitted.max(), half)
    converted = np.log(probabilities / (1 - probabilities))
    return np.sort(np.concatenate([converted, np.linspace(converted[0], converted[-1], half)]))


def _positive_ranges(grid: Array, gap: Array) -> list[Range]:
    """The ranges on which ``gap``, joined by straight lines between the grid points, is above zero."""
    above = gap > 0
    before = np.flatnonzero(above[1:] != above[:-1])
    share = gap[before] / (gap[before] - gap[before + 1])
    crossings = grid[before] + share * (grid[before + 1] - grid[before])
    ends = np.concatenate([grid[:1][above[:1]], crossings, grid[-1:][above[-1:]]]).tolist()
    return list(zip(ends[::2], ends[1::2], strict=True))


def _as_text(ranges: list[Range]) -> str:
    return ", ".join(f"{start:.2f} to {stop:.2f}" for start, stop in ranges) or "never"
