"""The rank correlations of R's Hmisc package."""

from typing import Any

import numpy as np
import pandas as pd

from pycal.adapters.plain import binary_outcomes
from pycal.adapters.trials import require_both
from pycal.checks import public, whole_number
from pycal.errors import DataError
from pycal.exploration.variables import Variable, centred_ranks, codes_of, sides_of
from pycal.formula.pairing import line_up
from pycal.formula.values import Factor
from pycal.formula.vectors import as_vector, check_lengths
from pycal.numerics.ranks import count_pairs
from pycal.numerics.tails import f_p
from pycal.protocol.results import labels, table

_OF_RCORR = ("C Index", "Dxy", "S.D.", "n", "missing", "uncensored", "Relevant Pairs", "Concordant")
_OF_SPEARMAN = ("rho2", "F", "df1", "df2", "P", "Adjusted rho2", "n")


@public
def somers2(x: Any, y: Any) -> pd.Series:
    """Hmisc's ``somers2``: C and Somers' Dxy of predictions ``x`` and binary outcomes ``y``.

    >>> import pycal
    >>> pycal.somers2([0.1, 0.4, 0.35, 0.8], [0, 0, 1, 1]).to_dict()
    {'C': 0.75, 'Dxy': 0.5, 'n': 4.0, 'Missing': 0.0}
    """
    x, y = line_up(x=x, y=y)
    x, y = _ordered(x, "x"), binary_outcomes(y, None)[0]
    check_lengths(x=x, y=y)
    known = np.flatnonzero(~np.isnan(x + y))
    known = known[np.argsort(x[known])]
    require_both(y[known], "somers2")
    dxy = count_pairs(x[None, known], y[None, known].astype(np.intp), np.ones((1, len(known))), 2).somers_d[0]
    found = np.array([(1 + dxy) / 2, dxy, len(known), len(x) - len(known)])
    return pd.Series(found, labels(("C", "Dxy", "n", "Missing")), copy=False)


@public
def rcorr_cens(x: Any, y: Any) -> pd.Series:
    """Hmisc's ``rcorr.cens`` without censoring: C, and Dxy with its standard error, for any ordered ``y``.

    >>> import pycal
    >>> float(pycal.rcorr_cens([1, 2, 4, 3], [10, 20, 30, 40])["Concordant"])
    10.0
    """
    x, y = line_up(x=x, y=y)
    x, y = _ordered(x, "x"), _ordered(y, "y")
    check_lengths(x=x, y=y)
    known = ~(np.isnan(x) | np.isnan(y))
    ranks = np.unique(x[known], return_inverse=True)[1]
    _, codes, counts = np.unique(y[known], return_inverse=True, return_counts=True)
    if len(counts) < 2:
        raise DataError("A rank correlation needs two or more different outcomes in y.")
    n, net = len(codes), _net_concordance(ranks, codes)
    relevant = (n - counts[codes]).astype(float)
    pairs = relevant.sum()
    dxy = net.sum() / pairs
    error = 2 * np.linalg.norm(net - dxy * relevant) / pairs
    values = [(1 + dxy) / 2, dxy, error, n, len(x) - n, n, pairs, (pairs + net.sum()) / 2, 0]
    return pd.Series(values, labels((*_OF_RCORR, "Uncertain")), dtype=float)


def _ordered(values: Any, name: str) -> np.ndarray:
    column = as_vector(values, name)
    if isinstance(column, Factor) and len(column.levels) > 2 and not column.ordered:
        raise DataError(
            f"{name} has {len(column.levels)} levels without an order. Make it an ordered category."
        )
    return codes_of(column)


def _net_concordance(ranks: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each row, the rows that are ordered with it alike in both, less those ordered the other way.

    Two codes are compared at the highest bit in which they differ, so the work is that of a sort per bit.
    """
    n, net = len(codes), np.zeros(len(codes))
    for bit in range(int(codes.max()).bit_length()):
        halves = codes >> bit
        keys, start = np.sort(halves * n + ranks), (halves ^ 1) * n
        below = np.searchsorted(keys, start + ranks) - np.searchsorted(keys, start)
        above = np.searchsorted(keys, start + n) - np.searchsorted(keys, start + ranks, "right")
        net += np.where(halves & 1, below - above, above - below)
    return net


@public
def spearman2(formula: str, data: Any, p: int = 1) -> pd.DataFrame:
    """Hmisc's ``spearman2``: the squared rank correlation of the response with each predictor by itself.

    ``p=2`` adds the square of a predictor's ranks, and so finds a U shape. A factor has its indicators.

    >>> import pycal
    >>> round(float(pycal.spearman2("dist ~ speed", pycal.datasets.load("cars"))["rho2"].iloc[0]), 4)
    0.6895
    """
    if whole_number(p, "p", least=1) > 2:
        raise DataError(f"p must be 1 or 2; found {p}.")
    response, predictors = sides_of(formula, data, "spearman2")
    if len(response) != 1 or not predictors:
        raise DataError("spearman2 needs a response and a sum of predictors, such as 'y ~ a + log(b)'.")
    rows = [squared_rho(x, codes_of(*response.values()), p, name) for name, x in predictors.items()]
    return table(np.array(rows), predictors, _OF_SPEARMAN)


def squared_rho(column: Variable, y: np.ndarray, p: int, name: str) -> list[Any]:
    """One row of ``spearman2``."""
    x = codes_of(column)
    known = ~(np.isnan(x) | np.isnan(y))
    x, y, n = x[known], y[known], int(known.sum())
    values, codes = np.unique(x, return_inverse=True)
    df = len(values) - 1 if isinstance(column, Factor) else min(p, len(values) - 1)
    if df < 1 or n < df + 2 or not np.ptp(y):
        raise DataError(
            f"{name} and the response must both vary in their {n} complete rows, with one to spare."
        )
    y = centred_ranks(y)
    if isinstance(column, Factor):
        explained = (np.bincount(codes, y) ** 2 / np.bincount(codes)).sum()
    else:
        explained = np.square(y @ np.linalg.qr(np.vander(centred_ranks(x), df + 1, increasing=True)).Q).sum()
    share, left = min(explained / (y @ y), np.float64(1)), n - df - 1
    with np.errstate(divide="ignore"):
        ratio = share / df / ((1 - share) / left)
    return [share, ratio, df, left, f_p(ratio, df, left), 1 - (1 - share) * (n - 1) / left, n]
