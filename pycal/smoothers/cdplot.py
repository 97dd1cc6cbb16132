"""R's ``cdplot``: the probability of each level of an outcome, given a number, by Bayes' rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.checks import ReadOnly, public
from pycal.errors import DataError
from pycal.formula.design import build_design
from pycal.formula.pairing import line_up
from pycal.formula.vectors import as_factor, as_numbers, check_lengths, level_label
from pycal.smoothers.bandwidths import bandwidth
from pycal.smoothers.binning import make_grid
from pycal.smoothers.density import row_weights
from pycal.text import Printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWN_POINTS = 400


@dataclass(frozen=True, eq=False)
class Interpolant(ReadOnly):
    """Values ``y`` on a grid ``x``. Calling it interpolates, and holds the end values beyond the grid."""

    x: np.ndarray
    y: np.ndarray

    def __call__(self, at: Any) -> Any:
        values = np.interp(as_numbers(at, "at", missing=True, infinite=True), self.x, self.y).clip(0, 1)
        return values if np.ndim(at) else float(values[0])


@dataclass(frozen=True, eq=False, repr=False)
class ConditionalDensity(ReadOnly, Printable):
    """Row k of ``shares`` is P(Y = ``levels[k]`` | x) on the grid ``x``. The data lie within ``limits``."""

    x: np.ndarray
    shares: np.ndarray
    levels: tuple[str, ...]
    bw: float
    limits: tuple[float, float]
    x_name: str
    y_name: str

    def probability(self, level: Any, at: Any) -> Any:
        """P(Y = ``level`` | x) at one value or several. A level is asked for by name, never by position."""
        label = level_label(level)
        if label not in self.levels:
            raise DataError(
                f"There is no level {label!r}; the levels are {', '.join(map(repr, self.levels))}."
            )
        return Interpolant(self.x, self.shares[self.levels.index(label)])(at)

    @property
    def cumulative(self) -> dict[str, Interpolant]:
        """The functions that R returns: from the last level down, P(Y is that level or a later one | x)."""
        totals = self.shares[:0:-1].cumsum(axis=0).clip(0, 1)
        return {
            level: Interpolant(self.x, total) for level, total in zip(self.levels[:0:-1], totals, strict=True)
        }

    def to_frame(self) -> pd.DataFrame:
        """The probabilities on the grid, one column per level."""
        return pd.DataFrame(
            self.shares.T, index=pd.Index(self.x, name=self.x_name), columns=list(self.levels)
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the probabilities stacked, with the first level on top as in R."""
        from pycal.plots.smoothers import plot_shares

        at = np.linspace(max(self.limits[0], self.x[0]), min(self.limits[1], self.x[-1]), _DRAWN_POINTS)
        return plot_shares(ax, self._at(at), self.x_name, self.y_name)

    def _at(self, x: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({level: self.probability(level, x) for level in self.levels}, index=x)

    def __str__(self) -> str:
        table = self._at(np.linspace(*self.limits, 5))
        heading = f"P({self.y_name} | {self.x_name}), bandwidth {self.bw:.4g}"
        return f"{heading}\n\n{table.round(4).rename_axis(columns=self.x_name)}"


@public
def cdplot(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    bw: float | str = "nrd0",
    n: int = 512,
    from_: float | None = None,
    to: float | None = None,
    weights: Any = None,
    ylevels: Sequence[str] | Sequence[int] | None = None,
    kernel: str = "gaussian",
    cut: float = 3,
) -> ConditionalDensity:
    """Estimate P(Y = level | x) as a ratio of kernel densities, as R's ``cdplot`` does. Nothing is drawn.

    ``y`` is anything that can be a factor. ``ylevels`` reorders its levels, by name or by position from 1.
    ``cdplot("y ~ x", data)`` takes both from a table, and drops the incomplete rows.
    Far from all data, where R returns rounding noise, the probabilities still lie in [0, 1] and sum to 1.

    >>> import pycal
    >>> launches = pycal.datasets.load("challenger")
    >>> round(pycal.cdplot(launches["x"], launches["y"], bw="SJ").probability(1, 70), 2)
    0.77
    """
    if isinstance(x, str):
        x, y, weights = _from_formula(x, y if data is None else data, weights)
    elif data is not None:
        raise DataError("data goes with a formula: call cdplot('y ~ x', data) or cdplot(x, y).")
    x, y, weights = line_up(x=x, y=y, weights=weights)
    values, factor = as_numbers(x, "x"), as_factor(y, "y")
    check_lengths(x=values, y=factor.codes)
    if len(factor.levels) < 2 or not len(values):
        raise DataError(f"cdplot needs data with two or more levels of y; found {list(factor.levels)}.")
    masses, order = row_weights(weights, values), _order(factor.levels, ylevels)
    grid = make_grid(values, bandwidth(bw, values, masses), kernel, n, from_, to, cut)
    densities = grid.densities(values, masses, factor.codes, len(factor.levels))
    return ConditionalDensity(
        grid.points,
        _shares(grid.points, densities[order]),
        tuple(factor.levels[position] for position in order),
        grid.bw,
        (float(values.min()), float(values.max())),
        str(getattr(x, "name", None) or "x"),
        str(getattr(y, "name", None) or "y"),
    )


def _from_formula(formula: str, data: Any, weights: Any) -> tuple[pd.Series, pd.Series, np.ndarray | None]:
    design = build_design(formula, data, weights=weights, intercept=True, keep_response_levels=True)
    response, names = design.response, design.column_names[1:]
    assert response is not None
    if (
        len(names) != 1
        or not design.spec.all_numeric
        or design.offset is not None
        or response.kind == "matrix"
    ):
        raise DataError(f"cdplot needs one response and one numeric predictor, unlike {formula!r}.")
    y: Any = response.values
    if response.kind != "numeric":
        y = pd.Categorical.from_codes(y.astype(np.intp), pd.Index(response.levels))
    return pd.Series(design.matrix[:, 1], name=names[0]), pd.Series(y, name=response.name), design.weights


def _shares(points: np.ndarray, densities: np.ndarray) -> np.ndarray:
    """Each row's share of the total. Where no kernel reaches, straight lines bridge the gap."""
    total = densities.sum(axis=0)
    reached = total > 0
    if not reached.any():
        raise DataError("No data with any weight lie near the grid. Check weights, from_ and to.")
    known, total = points[reached], total[reached]
    return np.array([np.interp(points, known, row[reached] / total) for row in densities])


def _order(levels: tuple[str, ...], ylevels: Sequence[str] | Sequence[int] | None) -> list[int]:
    every = list(range(len(levels)))
    if ylevels is None:
        return every
    positions: dict[Any, int] = {level: position for position, level in enumerate(levels)}
    order = [int(item) - 1 if isinstance(item, Integral) else positions.get(item, -1) for item in ylevels]
    if sorted(order) != every:
        raise DataError(
            f"ylevels must list each of the levels {list(levels)} once, as text or by position from 1; "
            f"found {list(ylevels)}."
        )
    return order
