"""The main measures of each kind of outcome, with their intervals and their optimism."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.adapters.trials import require_both
from pycal.calibration.categories import OVERALL, overall_measures
from pycal.calibration.performance import COLUMNS, percentile_limits, performance_of, resamples
from pycal.calibration.resampling.kernels import repeated
from pycal.checks import warn
from pycal.errors import DataError, FitError
from pycal.parallel.chunks import map_chunks
from pycal.protocol.results import table
from pycal.random.rng import Rng
from pycal.report.request import Request
from pycal.smoothers.lowess_kernel import interpolate_rows, lowess_rows

LEVEL = 0.95
# Emax is left out, since it mostly comes from a tail with hardly any rows.
_BINARY = ["C", "intercept", "slope", "O/E", "Brier", "scaled Brier", "ICI", "E90"]
_OF_MEANS = ("mean error", "slope", "RMSE", "MAE", "R2")
_GRID_POINTS = 100


class Measured(NamedTuple):
    """Estimates with their limits, the calibration curve if there is one, and a method's own result."""

    table: pd.DataFrame
    curve: pd.DataFrame | None = None
    result: Any = None


def measure(request: Request, kept: np.ndarray | slice = slice(None)) -> Measured:
    """On the observations that are ``kept``."""
    y, p, weights = (values[kept] for values in request.observed[:3])
    rng = Rng(request.seed)
    if request.outcome == "binary":
        require_both(y, "The report")
        result = performance_of(y, p, request.source.event, LEVEL, request.rounds, rng)
        return Measured(result.table.loc[_BINARY], result.curve, result)
    names: Any = OVERALL if request.outcome == "levels" else _OF_MEANS
    grid = np.linspace(p.min(), p.max(), _GRID_POINTS)
    scorer = _scorer(y, p, weights)
    if request.outcome == "means":
        scorer = partial(_with_curve, scorer, y, p, grid)
    estimates = scorer(np.ones((1, len(y))))[0]
    limits = percentile_limits(scorer, len(y), len(estimates), LEVEL, request.rounds, rng)
    found = np.column_stack([estimates, *limits])
    measures = table(found[: len(names)], names, COLUMNS)
    if request.outcome == "levels":
        return Measured(measures if request.source.ordered else measures.iloc[2:])
    curve = np.column_stack([grid, found[len(names) :]])
    return Measured(measures, pd.DataFrame(curve, columns=["predicted", "smoothed", "lower", "upper"]))


def _scorer(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function from (samples, rows) of counts to (samples, measures), for levels or means."""
    return overall_measures(y, p) if p.ndim == 2 else partial(_of_means, y, p, weights)


@np.errstate(divide="ignore", invalid="ignore")
def _of_means(y: np.ndarray, p: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> np.ndarray:
    shares = counts * weights / (counts @ weights)[:, None]
    errors, squares = y - p, shares @ (y - p) ** 2
    y, p = y - (shares @ y)[:, None], p - (shares @ p)[:, None]
    spread, variance, covariance = ((shares * pair).sum(axis=1) for pair in (p * p, y * y, p * y))
    slope = np.where(spread > 1e-20 * variance, covariance / spread, np.nan)
    return np.column_stack(
        [shares @ errors, slope, np.sqrt(squares), shares @ np.abs(errors), 1 - squares / variance]
    )


def _with_curve(
    scorer: Any, y: np.ndarray, p: np.ndarray, grid: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    order = np.argsort(p)
    p, y = repeated(
        p[None, order], y[None, order], counts.take(order, axis=1), np.arange(len(counts)), len(y)
    )
    return np.hstack([scorer(counts), interpolate_rows(p, lowess_rows(p, y), grid)])


def optimism(request: Request) -> pd.Series:
    """Efron's estimate for levels or means: each refit's score on its resample less that on all rows."""
    request.source.require_refit("The correction for optimism")
    y, _, weights, _, problem = request.observed
    n, levels = len(y), len(request.source.levels)
    if levels and len(np.unique(y)) < levels:
        raise DataError("The correction for optimism needs rows at every level. Drop the unused levels.")

    def work(batch: np.ndarray) -> list[np.ndarray]:
        gains = []
        for rows in batch:
            if levels and not np.bincount(y[rows], minlength=levels).all():
                continue
            with suppress(FitError):
                scorer = _scorer(y, problem.on_rows(rows).solve().mean(problem), weights)
                gains.append(np.subtract(*scorer(np.array([np.bincount(rows, minlength=n), np.ones(n)]))))
        return gains

    count, batches = resamples(n, request.rounds, Rng(request.seed))
    gains = [gain for part in map_chunks(work, batches, total=count, label="optimism") for gain in part]
    if not gains:
        raise FitError(f"The model could be refitted to none of the {request.rounds} resamples.")
    if failed := request.rounds - len(gains):
        warn(f"Left out: {failed} of the {request.rounds} resamples, which lacked a level or did not fit.")
    return pd.DataFrame(gains, columns=list(OVERALL if levels else _OF_MEANS)).mean()
