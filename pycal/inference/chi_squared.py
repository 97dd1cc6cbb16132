"""The result of a chi-squared test, and R's test for a trend in proportions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import public
from pycal.errors import DataError
from pycal.formula.pairing import line_up
from pycal.formula.vectors import as_numbers, check_lengths
from pycal.numerics.tails import chi_squared_p
from pycal.text import Printable, format_number, format_p_value


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ChiSquaredResult(Printable):
    """A statistic, which R prints as ``symbol``, with its degrees of freedom."""

    method: str
    statistic: float
    df: int
    symbol: str = "X-squared"

    @property
    def p_value(self) -> float:
        return float(chi_squared_p(self.statistic, self.df))

    def __str__(self) -> str:
        p_value = format_p_value(self.p_value, digits=4)
        return (
            f"\t{self.method}\n\n{self.symbol} = {format_number(self.statistic, 5)}, df = {self.df}, "
            f"p-value {'= ' * (not p_value.startswith('<'))}{p_value}"
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ChiSquaredTest(ChiSquaredResult):
    """A test, and the ``table`` of its parts."""

    table: pd.DataFrame

    def __str__(self) -> str:
        return f"{super().__str__()}\n\n{self.table.to_string(float_format='{:.4g}'.format)}"


@public
def prop_trend_test(x: Any, n: Any, score: Any = None) -> ChiSquaredResult:
    """R's ``prop.trend.test``: whether ``x`` events in ``n`` trials follow ``score``, by default 1, 2, ...

    >>> import pycal
    >>> round(pycal.prop_trend_test([15, 10, 5], [30, 30, 30]).statistic, 4)
    7.5
    """
    x, n, score = line_up(x=x, n=n, score=np.arange(1, np.size(x) + 1) if score is None else score)
    x, n, score = as_numbers(x, "x"), as_numbers(n, "n"), as_numbers(score, "score")
    check_lengths(x=x, n=n, score=score)
    if np.any((x < 0) | (x > n)):
        raise DataError("Each count in x must lie between 0 and its number of trials in n.")
    if not 0 < x.sum() < n.sum() or not np.ptp(score[n > 0]):
        raise DataError("prop_trend_test needs both outcomes, and trials at two or more scores.")
    share, centred = x.sum() / n.sum(), score - n @ score / n.sum()
    statistic = (centred @ (x - share * n)) ** 2 / (share * (1 - share) * (n @ centred**2))
    method = "Chi-squared Test for Trend in Proportions"
    return ChiSquaredResult(method=method, statistic=float(statistic), df=1)
