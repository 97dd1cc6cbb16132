"""DHARMa's ``testQuantiles``: do the residuals' quantiles stay level along a predictor?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pycal.checks import warn
from pycal.errors import DataError, FitError
from pycal.formula.vectors import as_numbers
from pycal.parallel.chunks import progress
from pycal.residuals.htest import HypothesisTest
from pycal.residuals.kernels import Floats
from pycal.smoothers.qgam.fit import QuantileSmoother

QUARTILES = (0.25, 0.5, 0.75)
SPLINE_SIZE = 10


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class QuantileTest(HypothesisTest):
    """``p_values`` has one test per quantile; ``statistic`` is their smallest, before adjustment.

    ``curves`` and ``std_errors`` have a column per quantile, indexed by the sorted predictor.
    """

    p_values: pd.Series
    curves: pd.DataFrame
    std_errors: pd.DataFrame


def scaled_ranks(values: Floats) -> Floats:
    """Ranks with ties averaged, as shares of the largest."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    return ranks[position] / ranks[-1]


def checked_quantiles(quantiles: Sequence[float] | float) -> Floats:
    """The quantiles as an array, each strictly between 0 and 1."""
    levels = as_numbers(np.atleast_1d(quantiles), "quantiles")
    if not levels.size or np.any((levels <= 0) | (levels >= 1)):
        raise DataError(f"quantiles must be one or more numbers between 0 and 1; found {levels.tolist()}.")
    return levels


def quantile_test(residuals: Floats, predictor: Floats, quantiles: Sequence[float]) -> QuantileTest:
    """Fit each quantile's curve, and test both its level and its shape."""
    levels, order = checked_quantiles(quantiles), np.argsort(predictor)
    p_values = np.full(levels.size, np.nan)
    curves, std_errors = np.full((2, levels.size, predictor.size), np.nan)
    smoother = None
    for i, level in enumerate(progress(levels, total=levels.size, label="Fitting quantiles")):
        try:
            size = min(np.unique(predictor).size, SPLINE_SIZE)
            smoother = smoother or QuantileSmoother.prepare(predictor, residuals, size)
            curve = smoother.fit(level, centre=level)
        except FitError as error:
            warn(f"The {level:g} quantile was not tested. {error}")
            continue
        p_values[i] = _smallest_adjusted(np.array([curve.intercept_p_value, curve.smooth_p_value]))
        curves[i], std_errors[i] = curve.fitted[order], curve.std_errors[order]
    rows, columns = pd.Index(predictor[order], name="predictor"), pd.Index(levels, name="quantile")
    return QuantileTest(
        method="Test for location of quantiles via qgam",
        statistic_name="smallest p of a quantile",
        statistic=float(p_values.min()),
        p_value=_smallest_adjusted(p_values),
        alternative="both",
        p_values=pd.Series(p_values, index=columns),
        curves=pd.DataFrame(curves.T, index=rows, columns=columns),
        std_errors=pd.DataFrame(std_errors.T, index=rows, columns=columns),
    )


def _smallest_adjusted(p_values: Floats) -> float:
    """The smallest p-value after Benjamini and Hochberg's adjustment; NaN if any is missing."""
    return float(np.min(np.sort(p_values) * p_values.size / np.arange(1, p_values.size + 1)))
