"""The sections for counts, measurements and proportions."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pycal.calibration.goodness import group_codes
from pycal.report import r_measures
from pycal.report.r_literals import template
from pycal.report.request import Observed, Request
from pycal.report.section import Section, Value

_ROWS_PER_GROUP, _MOST_GROUPS = 8, 10
_MOST_COUNTS = 60


def _group_count(observed: Observed) -> int:
    return min(_MOST_GROUPS, max(2, len(observed.y) // _ROWS_PER_GROUP))


def _grouped(observed: Observed) -> pd.DataFrame:
    y, p, weights = observed[:3]
    _, codes = np.unique(group_codes(p, _group_count(observed))[0], return_inverse=True)
    means = [
        np.bincount(codes, weights * each) / np.bincount(codes, weights) for each in (p, y, (y - p) ** 2)
    ]
    columns = {
        "n": np.bincount(codes),
        "predicted": means[0],
        "observed": means[1],
        "RMSE": np.sqrt(means[2]),
    }
    return pd.DataFrame(columns, range(1, codes.max() + 2))


def plot_of_means(observed: Observed, curve: pd.DataFrame, ax: Any) -> None:
    from pycal.plots.performance import plot_means

    plot_means(ax, curve, _grouped(observed), observed.y, observed.p)


def errors(request: Request) -> Section:
    return Section(
        r_call=template("errors", GROUPS=_group_count(request.observed)),
        table=_grouped(request.observed),
    )


def has_counts(request: Request) -> bool:
    """Whether the model gives each row a Poisson or negative binomial distribution around its mean."""
    source = request.source
    return (
        source.family.kind in ("poisson", "negative.binomial")
        and not source.no_draws
        and not request.is_mixed
        and (source.family.kind == "poisson" or source.family.theta is not None)
        and bool(np.all((source.outcomes >= 0) & (source.outcomes % 1 == 0)))
    )


def counts(request: Request) -> Section:
    from scipy.stats import nbinom, poisson

    y, p, weights = request.observed[:3]
    theta = request.source.family.theta
    law = poisson(p) if theta is None else nbinom(theta, theta / (theta + p))
    # Bins of equal width that hold nearly all the rows, and one for the rest.
    last = max(int(np.quantile(y, 0.99)), 1)
    width = last // _MOST_COUNTS + 1
    starts = np.arange(0, last + 1, width)
    beyond = [weights @ law.sf(start - 1) for start in starts]
    frequencies = pd.DataFrame(
        {
            "observed": np.bincount(
                np.minimum(y // width, len(starts) - 1).astype(np.intp), weights, len(starts)
            ),
            "expected": -np.diff(beyond, append=0),
        },
        starts,
    )
    return Section(
        r_call=r_measures.counts_call(theta),
        values=(
            Value("zeros", "zeros", weights @ (y == 0)),
            Value("expected_zeros", "expected zeros", weights @ law.pmf(0)),
            Value(
                "pearson",
                "mean squared Pearson residual",
                np.average((y - p) ** 2 / law.var(), weights=weights),
            ),
        ),
        plots={"How often each count is observed and expected": partial(_plot_counts, frequencies)},
        result=frequencies,
    )


def _plot_counts(frequencies: pd.DataFrame, ax: Any) -> None:
    from pycal.plots.performance import plot_rootogram

    plot_rootogram(ax, frequencies)
