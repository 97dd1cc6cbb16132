"""Tail probabilities and critical values for tests of coefficients and models."""

import math

import numpy as np
from numpy.typing import ArrayLike


def two_sided_p(statistics: np.ndarray, df: float = math.inf) -> np.ndarray:
    """Two-sided p-values of t statistics, or of z statistics where ``df`` is infinite."""
    if df == math.inf:
        # Spares a first binomial summary the import of scipy.
        return np.array([math.erfc(abs(z) / math.sqrt(2)) for z in statistics.tolist()])
    from scipy.special import stdtr

    return 2 * stdtr(df, -np.abs(statistics))


def critical_value(level: float, df: float = math.inf) -> float:
    """The half-width, in standard errors, of a t interval, or of a normal one where ``df`` is infinite."""
    from scipy.special import betaln, ndtri, stdtr, stdtrit

    tail = (1 - level) / 2
    if df == math.inf:
        return -float(ndtri(tail))
    t = float(stdtrit(df, tail))
    if not math.isfinite(t):
        return -t
    # SciPy before 1.17 stops its search at about 11 digits. One Newton step gives the rest.
    density = math.exp(-(df + 1) / 2 * math.log1p(t * t / df) - betaln(0.5, df / 2)) / math.sqrt(df)
    return float(stdtr(df, t) - tail) / density - t


def chi_squared_p(statistics: ArrayLike, df: ArrayLike) -> np.ndarray:
    """Upper tail of the chi-squared distribution; NaN without degrees of freedom or below zero."""
    from scipy.special import chdtrc

    return np.where(np.greater(df, 0) & np.greater_equal(statistics, 0), chdtrc(df, statistics), np.nan)


def f_p(statistics: ArrayLike, df: ArrayLike, df_residual: float) -> np.ndarray:
    """Upper tail of the F distribution; NaN without degrees of freedom or below zero."""
    from scipy.special import fdtrc

    if df_residual == math.inf:
        return chi_squared_p(np.multiply(statistics, df), df)
    defined = np.greater(df, 0) & np.greater_equal(statistics, 0)
    return np.where(defined, fdtrc(df, df_residual, statistics), np.nan)
