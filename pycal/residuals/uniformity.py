"""Tests that scaled residuals are uniform, overall and within groups."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import kolmogorov, smirnov

from pycal.formula.vectors import Factor
from pycal.numerics.tails import f_p
from pycal.residuals.htest import HypothesisTest, alternative_of
from pycal.residuals.kernels import Floats
from pycal.text import Printable, format_matrix, format_number, format_p_value

_EXACT_BELOW = 100
# Below this, crossing both bounds is too rare to change any digit of twice the one-sided tail.
_FAR_TAIL = 1e-4


def uniformity_test(values: Floats, alternative: str = "two.sided") -> HypothesisTest:
    """R's ``ks.test(values, "punif")``."""
    alternative, n = alternative_of(alternative), values.size
    ordered = np.sort(values)
    gaps = ordered - np.arange(n) / n
    above, below = max(1 / n - float(gaps.min()), 0), float(gaps.max())
    name, distance = {
        "two.sided": ("D", max(above, below)),
        "greater": ("D^+", above),
        "less": ("D^-", below),
    }[alternative]
    exact = n < _EXACT_BELOW and bool(np.all(ordered[1:] > ordered[:-1]))
    if alternative == "two.sided":
        p_value = _exact_tail(n, distance) if exact else _limiting_tail(math.sqrt(n) * distance)
    else:
        p_value = float(smirnov(n, distance)) if exact else math.exp(-2 * n * distance**2)
    return HypothesisTest(
        method=f"{'Exact' if exact else 'Asymptotic'} one-sample Kolmogorov-Smirnov test",
        statistic_name=name,
        statistic=distance,
        p_value=min(p_value, 1),
        alternative=alternative,
    )


def _limiting_tail(x: float) -> float:
    if x >= 1:
        return float(kolmogorov(x))
    # R keeps one term of the series here, which is within 4e-5 of the limit.
    return 1 - math.sqrt(2 * math.pi) / x * math.exp(-(math.pi**2) / (8 * x**2))


def _exact_tail(n: int, distance: float) -> float:
    """By Durbin's matrix formula, in the form of Marsaglia, Tsang and Wang (2003)."""
    doubled = 2 * float(smirnov(n, distance))
    if doubled < _FAR_TAIL:
        return doubled
    middle = int(n * distance)
    size, slack = 2 * middle + 1, middle + 1 - n * distance
    steps = np.arange(1, size + 1)
    jumps = steps[:, None] - steps + 1
    matrix = (jumps >= 0).astype(float)
    matrix[:, 0] -= slack**steps
    matrix[-1] -= slack ** steps[::-1]
    matrix[-1, 0] += max(2 * slack - 1, 0) ** size
    matrix /= np.cumprod(np.concatenate([[1.0], steps]))[np.maximum(jumps, 0)]
    return 1 - float(np.linalg.matrix_power(matrix, n)[middle, middle]) * (math.factorial(n) / n**n)


@dataclass(frozen=True, repr=False, eq=False)
class CategoricalTest(Printable):
    """``uniformity`` has a row per group. ``statistic`` and ``p_value`` are Levene's test of equal spread."""

    uniformity: pd.DataFrame
    statistic: float
    p_value: float

    def __str__(self) -> str:
        return (
            "Kolmogorov-Smirnov tests within groups (Holm's adjustment)\n"
            f"{format_matrix(self.uniformity, 4)}\n\n"
            f"Levene's test for homogeneity of variance: F = {format_number(self.statistic, 5)}, "
            f"p-value {format_p_value(self.p_value, digits=4)}"
        )


def split_by(values: Floats, groups: Factor) -> list[Floats]:
    """The values of each level in turn."""
    return np.split(
        values[np.argsort(groups.codes, kind="stable")], np.cumsum(np.bincount(groups.codes))[:-1]
    )


def categorical_test(values: Floats, groups: Factor) -> CategoricalTest:
    """DHARMa's ``testCategorical``. Every level must occur."""
    parts = split_by(values, groups)
    tests = [uniformity_test(part) for part in parts]
    p_values = np.array([test.p_value for test in tests])
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(parts), 0, -1)), 1)
    table = {"D": [test.statistic for test in tests], "p_value": p_values, "adjusted": adjusted}

    distances = [np.abs(part - np.median(part)) for part in parts]
    overall = np.concatenate(distances).mean()
    between = np.sum([part.size * (part.mean() - overall) ** 2 for part in distances])
    within = np.sum([part.size * part.var() for part in distances])
    df, df_within = len(parts) - 1, values.size - len(parts)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = float(between / df / (within / df_within)) if df else math.nan
    return CategoricalTest(
        pd.DataFrame(table, index=list(groups.levels)), statistic, float(f_p(statistic, df, df_within))
    )
