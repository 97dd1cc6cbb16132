"""car's ``poTest``: Brant's comparison of the logistic regressions at each cut."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import public, warn
from pycal.errors import DataError, FitError
from pycal.inference.chi_squared import ChiSquaredTest
from pycal.models.linear.irls import GlmProblem
from pycal.models.polr.fit import PolrFit
from pycal.numerics.families import make_family
from pycal.numerics.least_squares import LeastSquares
from pycal.numerics.tails import chi_squared_p

_DIVERGED = 1e6  # log odds at which the deviance has only stopped changing because the link is clamped


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BrantTest(ChiSquaredTest):
    """``table`` has each column's slopes and its own test."""

    symmetric_statistic: float


@public
def po_test(fit: Any) -> BrantTest:
    """car's ``poTest`` of a logistic ``polr`` fit.

    car puts the covariance of two cuts' slopes on both sides of the diagonal without transposing it, which
    moves the overall ``statistic`` a little. ``symmetric_statistic`` is the one that Brant (1990) defines.

    >>> import pycal
    >>> fit = pycal.polr("Sat ~ Infl + Cont", pycal.datasets.load("housing"), weights="Freq")
    >>> round(pycal.po_test(fit).statistic, 2)
    2.45
    """
    if not isinstance(fit, PolrFit) or fit.method != "logistic":
        raise DataError("po_test needs a polr fit with method='logistic'.")
    x, y, weights = fit.x, fit.y, fit.solution.problem.prior_weights
    cuts, size = len(fit.levels) - 1, x.shape[1] - 1
    if (
        not size
        or np.isnan(fit.estimates).any()
        or len(fit.coefficients) < size
        or fit.design.offset is not None
    ):
        raise DataError("po_test needs a model with predictors, and without an offset or aliased columns.")
    family = make_family("binomial")
    binary = [
        GlmProblem(matrix=x, y=1.0 * (y > cut), weights=weights, family=family).solve() for cut in range(cuts)
    ]
    for cut, solution in enumerate(binary):
        if not solution.converged or np.abs(solution.eta).max() > _DIVERGED:
            raise FitError(
                f"The logistic regression above {fit.levels[cut]} does not converge, as when a predictor "
                "separates it. proportional_odds_test needs no such fit."
            )
        for note in solution.warnings:
            warn(f"Above {fit.levels[cut]}: {note}")
    # How far a row's outcome at each cut moves that cut's slopes.
    spreads = (np.sqrt(weights * each.mu * (1 - each.mu)) for each in binary)
    pulls = [
        x @ LeastSquares(x, 1e-12).fit(np.zeros(len(y)), own).unscaled_covariance()[:, 1:] for own in spreads
    ]
    symmetric, as_in_car = np.empty((2, cuts, size, cuts, size))
    for low, high in zip(*np.triu_indices(cuts), strict=True):
        block = pulls[low].T * (weights * binary[high].mu * (1 - binary[low].mu)) @ pulls[high]
        symmetric[low, :, high], symmetric[high, :, low] = block, block.T
        as_in_car[low, :, high] = as_in_car[high, :, low] = block
    slopes = np.array([each.estimates[1:] for each in binary])
    columns = {"b[polr]": fit.coefficients} | {
        f"b[>{level}]": own for level, own in zip(fit.levels, slopes, strict=False)
    }
    each = [_statistic(slopes[:, [j]], symmetric[:, [j]][..., [j]]) for j in range(size)]
    columns |= {"Chisquare": each, "df": cuts - 1, "Pr(>Chisq)": chi_squared_p(each, cuts - 1)}
    return BrantTest(
        method="Tests for Proportional Odds",
        statistic=_statistic(slopes, as_in_car),
        df=size * (cuts - 1),
        symbol="Chisquare",
        table=pd.DataFrame(columns),
        symmetric_statistic=_statistic(slopes, symmetric),
    )


def _statistic(slopes: np.ndarray, covariance: np.ndarray) -> float:
    """Wald's, for the differences between neighbouring cuts."""
    gaps = np.diff(slopes, axis=0).ravel()
    spread = np.diff(np.diff(covariance, axis=0), axis=2).reshape(len(gaps), -1)
    scales = np.sqrt(np.abs(spread.diagonal()))
    if not scales.min() > 0 or np.linalg.cond(spread := spread / np.outer(scales, scales)) > 1e15:
        raise DataError("The slopes' differences have a singular covariance. Use proportional_odds_test.")
    return float(gaps / scales @ np.linalg.solve(spread, gaps / scales))
