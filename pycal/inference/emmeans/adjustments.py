"""p-values and critical values for a family of estimates, adjusted for their number."""

import math

import numpy as np

from pycal.numerics.brent import uniroot
from pycal.numerics.studentized_range import range_p, range_quantile
from pycal.numerics.tails import critical_value, two_sided_p

METHODS = ("tukey", "bonferroni", "holm", "fdr", "BH", "BY", "hochberg", "sidak", "dunnettx", "none")
STEPWISE = ("holm", "fdr", "BH", "BY", "hochberg")  # These have no intervals, so Bonferroni's stand in.
_DUNNETT_TOLERANCE = 5e-4


def means_among(pairs: int) -> float:
    """How many means have this many pairs."""
    return (1 + math.sqrt(1 + 8 * pairs)) / 2


def adjusted_p(statistics: np.ndarray, df: float, method: str) -> np.ndarray:
    """Two-sided. An estimate that is NaN is no member of the family."""
    p_values, known = two_sided_p(statistics, df), ~np.isnan(statistics)
    if np.count_nonzero(known) > 1:
        p_values[known] = np.minimum(_adjusted(p_values[known], np.abs(statistics[known]), df, method), 1)
    return p_values


def _adjusted(p: np.ndarray, sizes: np.ndarray, df: float, method: str, count: int = 0) -> np.ndarray:
    count = count or len(p)
    if method in STEPWISE:
        order, ranks = np.argsort(p), np.arange(1, count + 1)
        factors = count + 1 - ranks if method in ("holm", "hochberg") else count / ranks
        scaled = p[order] * factors * ((1 / ranks).sum() if method == "BY" else 1)
        steps = (
            np.maximum.accumulate(scaled) if method == "holm" else np.minimum.accumulate(scaled[::-1])[::-1]
        )
        return steps[np.argsort(order)]
    if method in ("none", "bonferroni"):
        return p if method == "none" else count * p
    with np.errstate(divide="ignore"):
        sidak = -np.expm1(count * np.log1p(-p))
    if method == "sidak":
        return sidak
    tukey = range_p(math.sqrt(2) * sizes, means_among(count), df)
    # emmeans approximates Dunnett's distribution by this mixture.
    return tukey if method == "tukey" else ((count - 1) * tukey + sidak) / count


def adjusted_reach(level: float, count: int, df: float, method: str) -> float:
    """The half-width, in standard errors, of ``count`` intervals that hold together."""
    if count < 2 or method == "none":
        return critical_value(level, df)
    if method in (*STEPWISE, "bonferroni"):
        return critical_value(1 - (1 - level) / count, df)
    sidak = critical_value(level ** (1 / count), df)
    if method == "sidak":
        return sidak
    tukey = range_quantile(level, means_among(count), df) / math.sqrt(2)
    if method == "tukey" or abs(tukey - sidak) < _DUNNETT_TOLERANCE:
        return tukey

    def excess(reach: float) -> float:
        size = np.array([reach])
        return 1 - level - float(_adjusted(two_sided_p(size, df), size, df, method, count)[0])

    return uniroot(excess, min(tukey, sidak), max(tukey, sidak), _DUNNETT_TOLERANCE)
