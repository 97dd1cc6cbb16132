"""R's ``mantelhaen.test``: association within strata."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pycal.checks import choice, flag, public
from pycal.errors import DataError
from pycal.formula.pairing import line_up
from pycal.formula.values import cross_counts
from pycal.formula.vectors import as_factor, as_numbers, check_lengths
from pycal.inference.chi_squared import ChiSquaredResult
from pycal.inference.hypotheses import quadratic_form
from pycal.numerics.tails import critical_value
from pycal.parallel.memory import require_memory
from pycal.protocol.results import check_level
from pycal.text import format_number, format_numbers


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CommonOddsRatio(ChiSquaredResult):
    """The test on tables of two rows and two columns, with their common odds ratio as the ``estimate``."""

    estimate: float
    conf_int: tuple[float, float]
    conf_level: float
    alternative: str
    excess: float  # of the first cells over their expectation

    @property
    def p_value(self) -> float:
        both = super().p_value
        if self.alternative == "two.sided":
            return both
        return both / 2 if (self.excess > 0) == (self.alternative == "greater") else 1 - both / 2

    def __str__(self) -> str:
        return (
            f"{super().__str__()}\nalternative hypothesis: {self.alternative}\n"
            f"{100 * self.conf_level:g} percent confidence interval:\n"
            f" {' '.join(format_numbers(self.conf_int))}\n"
            f"common odds ratio: {format_number(self.estimate)}"
        )


@public
def mantelhaen_test(
    x: Any,
    y: Any = None,
    z: Any = None,
    alternative: str = "two.sided",
    correct: bool = True,
    conf_level: float = 0.95,
) -> ChiSquaredResult:
    """R's ``mantelhaen.test`` of ``x`` and ``y`` within the strata ``z``, or of counts with the strata last.

    Tables of two rows and two columns also give their common odds ratio, with its interval.

    >>> import pycal
    >>> round(pycal.mantelhaen_test([[[8, 5], [2, 5]], [[4, 2], [6, 8]]]).estimate, 4)
    4.8889
    """
    check_level(conf_level)
    side = choice(alternative, "alternative", ("two.sided", "less", "greater"))
    cells = np.moveaxis(_counts(x, y, z), 2, 0)
    n = cells.sum(axis=(1, 2))
    if n.min() < 2:
        raise DataError("Every stratum needs two or more observations.")
    rows, columns = cells.sum(axis=2)[:, :-1] / n[:, None], cells.sum(axis=1)[:, :-1] / n[:, None]
    excess = cells[:, :-1, :-1].sum(axis=0) - np.einsum("k,ki,kj->ij", n, rows, columns)
    require_memory(32 * excess.size**2, "The covariance of the cells")
    covariance = np.einsum("k,kab,kcd->acbd", n * n / (n - 1), _multinomial(rows), _multinomial(columns))
    covariance = covariance.reshape(excess.size, excess.size)
    if np.linalg.matrix_rank(covariance) < excess.size:
        raise DataError("The test has no variance: some row or column never varies within a stratum.")
    if excess.size > 1:
        statistic = quadratic_form(excess.ravel(), covariance)
        method, symbol = "Cochran-Mantel-Haenszel test", "Cochran-Mantel-Haenszel M^2"
        return ChiSquaredResult(method=method, statistic=statistic, df=excess.size, symbol=symbol)
    half = 0.5 * (flag(correct, "correct") and abs(excess.item()) >= 0.5 - 1e-12)
    estimate, error = _common_odds_ratio(cells / n[:, None, None], n)
    level = conf_level if side == "two.sided" else 2 * conf_level - 1
    reach = math.exp(math.copysign(critical_value(abs(level)), level) * error)
    return CommonOddsRatio(
        method=f"Mantel-Haenszel chi-squared test with{'out' * (not half)} continuity correction",
        statistic=(abs(excess.item()) - half) ** 2 / covariance.item(),
        df=1,
        symbol="Mantel-Haenszel X-squared",
        estimate=estimate,
        conf_int=(
            0.0 if side == "less" else estimate / reach,
            math.inf if side == "greater" else estimate * reach,
        ),
        conf_level=conf_level,
        alternative=side,
        excess=excess.item(),
    )


def _counts(x: Any, y: Any, z: Any) -> np.ndarray:
    if y is None and z is None and np.ndim(x) == 3:
        cells = as_numbers(np.ravel(x), "x").reshape(np.shape(x))
    elif y is None or z is None:
        raise DataError("mantelhaen_test takes x, y and the strata z, or counts with three dimensions.")
    else:
        given = zip("xyz", line_up(x=x, y=y, z=z), strict=True)
        factors = {name: as_factor(values, name, missing=True) for name, values in given}
        check_lengths(**factors)
        known = np.all([factor.codes >= 0 for factor in factors.values()], axis=0)
        kept = [factor[known].drop_unused() for factor in factors.values()]
        require_memory(32 * math.prod(len(factor.levels) for factor in kept), "The table of counts")
        cells = cross_counts(*kept).astype(float)
    if min(cells.shape[:2]) < 2 or not cells.size or cells.min() < 0:
        raise DataError("The table needs two or more rows and columns, and no negative count.")
    return cells


def _multinomial(shares: np.ndarray) -> np.ndarray:
    """For each stratum, the covariance of one draw from its margin."""
    return shares[:, :, None] * (np.eye(shares.shape[1]) - shares[:, None, :])


@np.errstate(all="ignore")
def _common_odds_ratio(shares: np.ndarray, n: np.ndarray) -> tuple[float, float]:
    """With the error of its logarithm, by Robins, Breslow and Greenland (1986)."""
    (a, b), (c, d) = np.moveaxis(shares, 0, 2)
    alike, unlike = n * a * d, n * b * c
    pooled = alike / alike.sum() + unlike / unlike.sum()
    variance = pooled @ ((a + d) / alike.sum() + (b + c) / unlike.sum()) / 2
    return float(alike.sum() / unlike.sum()), float(np.sqrt(variance))
