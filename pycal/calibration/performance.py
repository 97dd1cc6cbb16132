"""The usual measures of a binary prediction's performance, each with its interval."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.adapters.dispatch import as_source
from pycal.adapters.trials import binary_trials
from pycal.calibration.goodness import risk_groups
from pycal.calibration.recalibration import intercept_and_slope
from pycal.calibration.resampling.kernels import repeated
from pycal.calibration.roc import curve_of, half_width
from pycal.checks import public, whole_number
from pycal.parallel.chunks import map_chunks
from pycal.parallel.memory import require_memory
from pycal.protocol.results import table
from pycal.random.rng import Rng, as_rng
from pycal.random.sampling import times_drawn
from pycal.smoothers.lowess_kernel import interpolate_rows, lowess_rows
from pycal.text import Printable, format_matrix, round_to

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEASURES = ("C", "intercept", "slope", "O/E", "Brier", "scaled Brier", "ICI", "E50", "E90", "Emax")
COLUMNS = ("estimate", "lower", "upper")
_RESAMPLED = 6
_GRID_POINTS = 100
_CELLS_PER_BATCH = 2**17
_ROWS_PER_GROUP, _MOST_GROUPS = 8, 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Performance(Printable):
    """``table`` has each measure's ``estimate``, ``lower`` and ``upper``.

    ``curve`` has the lowess curve, ``smoothed``, with its pointwise band, on a grid of ``predicted`` values.
    """

    table: pd.DataFrame
    curve: pd.DataFrame
    nobs: int
    events: int
    event: str | None
    level: float
    B: int
    _y: np.ndarray
    _p: np.ndarray

    def groups(self, g: int | None = None) -> pd.DataFrame:
        """The mean prediction and outcome, with Wilson's interval, in up to ``g`` groups of rising risk."""
        usual = min(_MOST_GROUPS, max(2, self.nobs // _ROWS_PER_GROUP))
        groups = risk_groups(self._y, self._p, usual if g is None else whole_number(g, "g", least=1))
        n, z = groups["n"], half_width(self.level)
        rate = groups["observed"] / n
        middle, margin = n * rate + z**2 / 2, z * np.sqrt(n * rate * (1 - rate) + z**2 / 4)
        limits = {"lower": (middle - margin) / (n + z**2), "upper": (middle + margin) / (n + z**2)}
        return pd.DataFrame({"n": n, "predicted": groups["expected"] / n, "observed": rate, **limits})

    def plot(self, ax: "Axes | None" = None, *, g: int | None = None) -> "Axes":
        """The calibration plot: the curve with its band, ``g`` groups, and the predictions by outcome."""
        from pycal.plots.performance import plot_performance

        return plot_performance(ax, self.curve, self.groups(g), self._y, self._p, self.level)

    def __str__(self) -> str:
        heading = f"{self.nobs} observations, {self.events} events; {100 * self.level:g}% intervals"
        return f"{heading}\n\n{format_matrix(self.table.map(round_to, digits=4))}"


@public
def performance(
    model: Any,
    *data: Any,
    weights: Any = None,
    level: float = 0.95,
    B: int = 200,
    seed: int | Rng | None = 1,
    event: object = None,
    executor: Executor | None = None,
) -> Performance:
    """Discrimination, calibration and overall accuracy of predicted probabilities.

    Pass ``(outcomes, predictions)``, a fit, ``(fit, new_data)`` or ``(classifier, X, y)``. ``weights`` are
    frequencies. C has DeLong's interval, the intercept (with the slope held at 1) and the slope have profile
    intervals, and O/E has a normal one on the log scale. The rest have percentile intervals from ``B``
    resamples after R's ``set.seed(seed)``. They run on threads or on ``executor``, with the same result.
    The model is not refitted: :func:`validate` corrects for optimism.

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> pycal.performance(fit).table.loc["C", "estimate"].item()
    0.78125
    """
    source = as_source(model, *data, event=event)
    y, p, _ = binary_trials(source, "performance", weights)
    return performance_of(y, p, source.event, level, B, as_rng(seed), executor)


def performance_of(
    y: np.ndarray,
    p: np.ndarray,
    event: str | None,
    level: float,
    B: int,
    rng: Rng,
    executor: Executor | None = None,
) -> Performance:
    """The same for checked arrays with both outcomes."""
    z, rounds, n = half_width(level), whole_number(B, "B", least=0), len(y)
    order, grid = np.argsort(p), np.linspace(p.min(), p.max(), _GRID_POINTS)
    measure = partial(_measures, y[order], p[order], order, grid)
    estimates = measure(np.ones((1, n)))[0]
    resampled = np.column_stack(
        [estimates, *percentile_limits(measure, n, len(estimates), level, rounds, rng, executor)]
    )
    area = curve_of(y, p).ci_auc(level)
    with np.errstate(divide="ignore"):
        ratio = y.sum() / p.sum() * np.exp(np.array([0, -z, z]) * np.sqrt((1 - y.mean()) / y.sum()))
    rows = [(area.estimate, area.lower, area.upper), *intercept_and_slope(y, p, level), ratio]
    curve = np.column_stack([grid, resampled[_RESAMPLED:].clip(0, 1)])
    return Performance(
        table=table(np.vstack([*rows, resampled[:_RESAMPLED]]), MEASURES, COLUMNS),
        curve=pd.DataFrame(curve, columns=["predicted", "smoothed", "lower", "upper"]),
        nobs=n,
        events=int(y.sum()),
        event=event,
        level=level,
        B=rounds,
        _y=y,
        _p=p,
    )


def resamples(n: int, rounds: int, rng: Rng) -> tuple[int, Iterator[np.ndarray]]:
    """The number of batches, and the batches, of rows as by R's ``sample(n, replace = TRUE)``."""
    step = max(1, _CELLS_PER_BATCH // n)
    sizes = [min(step, rounds - first) for first in range(0, rounds, step)]
    return len(sizes), (rng.indices(n, n * size, replace=True).reshape(size, n) for size in sizes)


def percentile_limits(
    measure: Callable[[np.ndarray], np.ndarray],
    n: int,
    size: int,
    level: float,
    rounds: int,
    rng: Rng,
    executor: Executor | None = None,
) -> np.ndarray:
    """The (2, size) limits of ``measure``, which maps (resamples, n) counts of the rows to (resamples, size).

    A resample in which a measure is NaN does not count for it.
    """
    limits = np.full((2, size), np.nan)
    if not rounds:
        return limits
    require_memory(24 * rounds * size, f"B = {rounds:,}")

    count, batches = resamples(n, rounds, rng)
    work = partial(_measure_draws, measure)
    values = np.vstack(list(map_chunks(work, batches, total=count, label="bootstrap", executor=executor)))
    ends, finite = [(1 - level) / 2, (1 + level) / 2], np.isfinite(values)
    whole = finite.all(axis=0)
    limits[:, whole] = np.quantile(values[:, whole], ends, axis=0)
    for column in np.flatnonzero(finite.any(axis=0) & ~whole):
        limits[:, column] = np.quantile(values[finite[:, column], column], ends)
    return limits


def _measure_draws(measure: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    return measure(times_drawn(rows, rows.shape[1]))


def _measures(
    y: np.ndarray, p: np.ndarray, order: np.ndarray, grid: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """The measures from Brier to Emax and then the curve, for rows that were sorted by ``order``."""
    p, y = repeated(p[None], y[None], counts.take(order, axis=1), np.arange(len(counts)), len(y))
    smoothed = lowess_rows(p, y)
    gaps, rate, brier = np.sort(np.abs(smoothed - p)), y.mean(axis=1), np.mean((p - y) ** 2, axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled = 1 - brier / (rate * (1 - rate))
    places = np.array([0.5, 0.9, 1]) * (p.shape[1] - 1)
    below, above = gaps[:, np.floor(places).astype(int)], gaps[:, np.ceil(places).astype(int)]
    curves = interpolate_rows(p, smoothed, grid)
    return np.column_stack([brier, scaled, gaps.mean(axis=1), below + places % 1 * (above - below), curves])
