"""The heat map plot and statistic of Esarey and Pierce (2012), for models of a binary outcome."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pycal.adapters.dispatch import as_source
from pycal.checks import choice, number, public, warn, whole_number
from pycal.errors import DataError
from pycal.parallel.chunks import block_sizes, map_chunks
from pycal.parallel.memory import require_memory
from pycal.random.bernoulli import bernoulli
from pycal.random.rng import Rng, as_rng
from pycal.smoothers.loess.curve import LoessSmoother
from pycal.smoothers.loess.fitting import problems_of
from pycal.smoothers.loess.spans import CRITERIA, choose_span
from pycal.text import Printable, format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Floats = NDArray[np.float64]

_TAIL = 0.1
_GRID_POINTS = 501
# Curves that are equal but for rounding count as tied.
_TIE = 1e-10
_CHUNK_VALUES = 2**25
_STRETCH_VALUES = 2**18


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class HeatmapFit(Printable):
    """``statistic`` is the share of rows whose LOESS estimate lies outside the 80% bootstrap interval.

    ``points`` has each row's ``predicted`` and ``smoothed`` probability and its one-tailed ``p_value``.
    ``curve`` has the same on an even grid.
    """

    statistic: float
    span: float
    reps: int
    points: pd.DataFrame
    curve: pd.DataFrame

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The LOESS curve against the predictions, darker where chance explains it less well."""
        from pycal.plots.heatmap import plot_heatmap

        return plot_heatmap(ax, self.curve, self.points["predicted"], self.statistic)

    def __str__(self) -> str:
        return (
            f"Heat map fit: LOESS span {format_number(self.span, 4)}, {self.reps} bootstrap replicates\n"
            f"{self.statistic:.1%} of {len(self.points)} observations have a one-tailed p-value <= {_TAIL}\n"
            f"Expected maximum = {2 * _TAIL:.0%}"
        )


@public
def heatmap_fit(
    model: Any,
    *data: Any,
    reps: int = 1000,
    span: float | str = "aicc",
    seed: int | Rng | None = None,
    event: object = None,
    executor: Executor | None = None,
) -> HeatmapFit:
    """Smooth the outcomes along the predictions, and ask how often the model's own draws stray as far.

    The counterpart of ``heatmapFit::heatmap.fit``. Each of the ``reps`` replicates is
    ``rbinom(n, 1, predictions)`` after ``set.seed(seed)``. ``span`` is a number, "aicc" or "gcv".

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> heatmap_fit(fit, seed=1).statistic < 0.2
    True
    """
    source = as_source(model, *data, event=event)
    source.require_binary("heatmap_fit")
    reps, rng = whole_number(reps, "reps", least=1), as_rng(seed)
    predicted, outcomes = source.fitted, source.outcomes
    distinct, position = np.unique(predicted, return_inverse=True)
    if distinct.size < 3:
        raise DataError(f"heatmap_fit needs 3 distinct predictions to smooth along; found {distinct.size}.")
    if isinstance(span, str):
        order = np.argsort(predicted, kind="stable")
        span = choose_span(predicted[order], outcomes[order], choice(span, "span", CRITERIA))
    span = number(span, "span", above=0)
    smoother = LoessSmoother(predicted, span)
    for problem in problems_of(smoother.surface, smoother.fits).values():
        warn(problem)
    require_memory(
        16 * smoother.fits.values.size * (predicted.size + reps),
        f"Smoothing {reps} replicates of {predicted.size} rows at span {span:.3g}",
        "Choose a wider span.",
    )

    sizes = block_sizes(reps, max(_CHUNK_VALUES // predicted.size, 1))
    operator = _level_free(smoother)
    work = partial(_smooth_replicates, operator, predicted)
    chunks = _streams(rng, sizes, int(np.count_nonzero((predicted > 0) & (predicted < 1))))
    replicates = np.vstack(
        [*map_chunks(work, chunks, total=len(sizes), label="Bootstrapping", executor=executor)]
    )
    compare = partial(_compare, smoother, operator @ outcomes, replicates)
    points = compare(distinct).take(position).set_axis(source.index)
    return HeatmapFit(
        statistic=float(np.mean(points["p_value"].to_numpy() <= _TAIL)),
        span=span,
        reps=reps,
        points=points,
        curve=compare(np.linspace(distinct[0], distinct[-1], _GRID_POINTS)),
    )


def _level_free(smoother: LoessSmoother) -> Floats:
    """The operator, with slopes that ignore a constant even where they rest on a tiny weight."""
    operator = smoother.operator
    for vertex in np.flatnonzero(~smoother.fits.singular):
        value, slope = operator[2 * vertex : 2 * vertex + 2]
        slope -= slope.sum() * value
    return operator


def _streams(rng: Rng, sizes: list[int], draws_each: int) -> Iterator[tuple[Rng, int]]:
    """A generator for each chunk of replicates, at the place in the stream where the chunk begins."""
    for size in sizes:
        yield rng.copy(), size
        rng.skip(size * draws_each)


def _smooth_replicates(operator: Floats, predicted: Floats, chunk: tuple[Rng, int]) -> Floats:
    """The value and slope at each vertex of the loess tree, one row per replicate."""
    (rng, size), n = chunk, predicted.size
    draws = np.vstack([*bernoulli(predicted, rng, block_sizes(size, max(_STRETCH_VALUES // n, 1)))])
    step, total = max(_STRETCH_VALUES // size, 64), np.zeros((size, len(operator)))
    for start in range(0, n, step):
        total += draws[:, start : start + step].astype(float) @ operator[:, start : start + step].T
    return total


def _compare(smoother: LoessSmoother, own: Floats, replicates: Floats, at: Floats) -> pd.DataFrame:
    """The curve at ascending points, and the smaller share of replicates on one side of it, ties halved."""
    reps, (smoothed, p_values) = len(replicates), np.empty((2, at.size))
    step = max(_STRETCH_VALUES // reps, 1)
    for start in range(0, at.size, step):
        stretch = slice(start, start + step)
        basis = smoother.basis(at[stretch])
        nearby = basis.any(axis=0)
        curves = basis[:, nearby] @ replicates[:, nearby].T
        level = smoothed[stretch] = np.clip(basis @ own, 0, 1)
        # Every curve is cut off at 0 and 1, so none can pass one that lies there.
        above = (curves > level[:, None] + _TIE).sum(axis=1, dtype=np.int32) * (level + _TIE < 1)
        below = (curves < level[:, None] - _TIE).sum(axis=1, dtype=np.int32) * (level - _TIE > 0)
        p_values[stretch] = (reps - np.abs(above - below)) / (2 * reps)
    return pd.DataFrame({"predicted": at, "smoothed": smoothed, "p_value": p_values})
