"""The table that rms's ``val.prob`` gives when it has a ``group``."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.adapters.source import Source
from pycal.adapters.trials import require_both
from pycal.checks import warn
from pycal.errors import DataError
from pycal.formula.cut2 import equal_groups
from pycal.formula.values import Factor
from pycal.formula.vectors import as_numbers
from pycal.numerics.ranks import count_pairs
from pycal.protocol.results import table
from pycal.smoothers.loess.curve import line_surface
from pycal.smoothers.loess.fitting import smooth
from pycal.smoothers.loess.surfaces import Interpolated
from pycal.text import Printable, format_matrix, round_to

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STATISTICS = (
    *("n", "Pavg", "Obs", "ChiSq", "ChiSq2", "Eavg", "Eavg/P90", "Med OR"),
    *("C", "B", "B ChiSq", "B cal"),
)
_QUANTILES = np.array([0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.99])
_SPAN, _CELL = 2 / 3, 0.13333
_CURVE_POINTS = 100


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GroupValidation(Printable):
    """R's ``stats``, ``quantiles`` of the predictions and ``cal_curves``, for each group and "Overall"."""

    stats: pd.DataFrame
    quantiles: pd.DataFrame
    cal_curves: dict[str, pd.DataFrame]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each group's calibration curve."""
        from pycal.plots.performance import plot_curves

        return plot_curves(ax, self.cal_curves)

    def __str__(self) -> str:
        tables = (format_matrix(each.map(round_to, digits=3)) for each in (self.stats, self.quantiles))
        return "\n\nQuantiles of Predicted Probabilities\n\n".join(tables)


def by_group(source: Source, group: Any, weights: np.ndarray, g_group: int) -> GroupValidation:
    """Numbers are cut into ``g_group`` groups of equal size. ``True`` asks for the overall row alone."""
    factor = (
        Factor(np.zeros(len(weights), np.intp), ("",)) if group is True else _factor(source, group, g_group)
    )
    known = (factor.codes >= 0) & (weights > 0)
    members = {name: known & (factor.codes == code) for code, name in enumerate(factor.levels)}
    if "Overall" in members:
        raise DataError(
            "A group is called 'Overall', which is the name of the row for all groups. Rename it."
        )
    members = {name: rows for name, rows in members.items() if rows.any() and len(members) > 1}
    require_both(source.outcomes[known], "val_prob")
    stats, quantiles, curves = [], [], {}
    for name, rows in (members | {"Overall": known}).items():
        ascending = np.flatnonzero(rows)[np.argsort(source.fitted[rows])]
        p, y, w = source.fitted[ascending], source.outcomes[ascending], weights[ascending]
        smoothed = _smoothed(p, y, w, name)
        quantiles.append(limits := _weighted_quantiles(p, w, _QUANTILES))
        stats.append(_statistics(p, y, w, smoothed, limits[8] - limits[2]))
        at = np.linspace(p[0], p[-1], _CURVE_POINTS) if len(p) > _CURVE_POINTS else np.unique(p)
        curves[name] = pd.DataFrame({"predicted": at, "smoothed": np.interp(at, p, smoothed)})
    return GroupValidation(
        stats=table(np.array(stats), list(curves), _STATISTICS),
        quantiles=table(np.array(quantiles), list(curves), [f"{share:g}" for share in _QUANTILES]),
        cal_curves=curves,
    )


def _factor(source: Source, group: Any, count: int) -> Factor:
    values = source.rows.variable(group, "group")
    if isinstance(values, Factor):
        return values
    values = as_numbers(values, "group", missing=True)
    # rms cuts the numbers before it drops the rows without a prediction.
    every = values if isinstance(group, str) else as_numbers(group, "group", missing=True)
    return equal_groups(values, every, count, "group")


def _smoothed(p: np.ndarray, y: np.ndarray, weights: np.ndarray, name: str) -> np.ndarray:
    if len(p) < 4 or p[0] == p[-1]:
        raise DataError(
            f"The group {name!r} has {len(p)} rows and {len(np.unique(p))} distinct predictions, which are "
            "too few for a calibration curve. Merge it with another."
        )
    surface = Interpolated(line_surface(p, _SPAN).model, _CELL)
    fit = smooth(surface, y, weights, iterations=1, statistics="none", trace_hat="exact")
    for message in fit.warnings:
        warn(f"In the group {name!r}: {message}")
    return fit.fitted


def _weighted_quantiles(ascending: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Hmisc's ``wtd.quantile``, which takes weights as frequencies."""
    if not ascending.size:
        return shares * np.nan
    # R sums for each value and then across them, in extended precision. That rounding decides whether scaled
    # weights reach a whole number.
    ascending, starts = np.unique(ascending, return_index=True)
    totals = np.add.reduceat(weights, starts, dtype=np.longdouble).astype(float)
    reached = totals.cumsum(dtype=np.longdouble).astype(float)
    places = 1 + (reached[-1] - 1) * shares
    low = np.maximum(np.floor(places), 1)
    ends = np.array([low, np.minimum(low + 1, reached[-1])])
    below, above = ascending[np.searchsorted(reached, ends).clip(max=len(reached) - 1)]
    return below + places % 1 * (above - below)


@np.errstate(divide="ignore", invalid="ignore")
def _statistics(
    p: np.ndarray, y: np.ndarray, w: np.ndarray, smoothed: np.ndarray, spread: float
) -> list[Any]:
    n, variances = w.sum(), w * p * (1 - p)
    log_odds, inside = np.log(p / (1 - p)), variances > 0
    columns = np.array([np.ones(len(p)), log_odds])[:, inside]
    score, information = columns @ (w * (y - p))[inside], columns * variances[inside] @ columns.T
    both = score @ np.linalg.solve(information, score) if len(np.unique(columns[1])) > 1 else np.nan
    shifts = np.abs(log_odds - np.log(smoothed / (1 - smoothed)))
    ranked = np.argsort(shifts)[: np.count_nonzero(np.isfinite(shifts))]
    gap, brier = w @ np.abs(p - smoothed) / n, w @ (p - y) ** 2 / n
    return [
        *(n, w @ p / n, w @ y / n, (w @ (p - y)) ** 2 / variances.sum(), both, gap, gap / spread),
        np.exp(_weighted_quantiles(shifts[ranked], w[ranked], np.array([0.5]))[0]),
        (1 + count_pairs(p[None], y[None], w[None], 2).somers_d[0]) / 2,
        brier,
        (n * brier - variances.sum()) ** 2 / (variances @ (1 - 2 * p) ** 2),
        w @ (smoothed - y) ** 2 / n,
    ]
