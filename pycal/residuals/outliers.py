"""DHARMa's ``testOutliers``: are too many observations outside the range of their simulations?"""

import math
from bisect import bisect_left
from collections.abc import Callable

import numpy as np
from scipy.special import betainc, betaincinv

from pycal.formula.quantiles import quantile
from pycal.parallel.chunks import progress
from pycal.random.rng import Rng
from pycal.residuals.htest import HypothesisTest, simulated_p_value
from pycal.residuals.kernels import Floats
from pycal.residuals.simulations import Simulations, Stored
from pycal.text import format_number

MARGINS = {"both": (0, 1), "upper": (1,), "lower": (0,)}
_RELATIONS = {"two.sided": "not equal to", "greater": "greater than", "less": "less than"}
_EQUALLY_LIKELY = math.log1p(1e-7)


def binomial_outlier_test(residuals: Floats, n_sim: int, margin: str, alternative: str) -> HypothesisTest:
    """Compare the count with its rate for continuous data, by R's ``binom.test``."""
    n, edge = residuals.size, 1 / (n_sim + 1)
    rate = edge * len(MARGINS[margin])
    beyond = (residuals < edge, residuals > 1 - edge)
    count = sum(int(np.count_nonzero(beyond[end])) for end in MARGINS[margin])
    tail = 0.025 if alternative == "two.sided" else 0.05
    lower = 0 if count == 0 or alternative == "less" else betaincinv(count, n - count + 1, tail)
    upper = 1 if count == n or alternative == "greater" else betaincinv(count + 1, n - count, 1 - tail)
    return HypothesisTest(
        method="DHARMa outlier test based on exact binomial test with approximate expectations",
        statistic_name=f"outliers at {margin} margin(s)",
        statistic=count,
        parameter={"observations": n},
        p_value=_binomial_p_value(count, n, rate, alternative),
        alternative=alternative,
        hypothesis=f"true probability of success is {_RELATIONS[alternative]} {format_number(rate)}",
        estimate_name="frequency of outliers",
        estimate=count / n,
        expected=rate,
        conf_int=(float(lower), float(upper)),
    )


def _binomial_p_value(count: int, n: int, rate: float, alternative: str) -> float:
    def at_least(k: int, chance: float) -> float:
        return 1.0 if k <= 0 else 0.0 if k > n else float(betainc(k, n - k + 1, chance))

    def log_mass(k: int) -> float:
        return k * math.log(rate / (1 - rate)) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    if alternative != "two.sided":
        return at_least(count, rate) if alternative == "greater" else at_least(n - count, 1 - rate)
    if count == n * rate:
        return 1.0
    # The other tail holds the counts beyond the mean that are no likelier than the one observed.
    beyond = range(math.ceil(n * rate), n + 2) if count < n * rate else range(math.floor(n * rate), -2, -1)
    limit = log_mass(count) + _EQUALLY_LIKELY
    other = beyond[bisect_left(beyond[:-1], True, key=lambda k: log_mass(k) <= limit)]
    return min(at_least(n - min(count, other), 1 - rate) + at_least(max(count, other), rate), 1)


def bootstrap_outlier_test(
    residuals: Floats,
    simulated: Floats,
    rescale: Callable[[Simulations, Floats], Floats],
    rounds: int,
    margin: str,
    alternative: str,
    rng: Rng,
) -> HypothesisTest:
    """Compare the share with those of simulated data sets, each placed in a resample of the others."""
    n_sim, shares = len(simulated), []
    for own in progress(range(min(rounds, n_sim)), total=min(rounds, n_sim), label="Resampling"):
        others = rng.indices(n_sim - 1, n_sim, replace=True)
        others += others >= own
        shares.append(_share(rescale(Stored.of(simulated[others]), simulated[own]), margin))
    share = _share(residuals, margin)
    lower, upper = quantile(np.array(shares), [0.025, 0.975])
    return HypothesisTest(
        method="DHARMa bootstrapped outlier test",
        statistic_name=f"outliers at {margin} margin(s)",
        statistic=round(share * residuals.size),
        parameter={"observations": residuals.size},
        p_value=simulated_p_value(np.array(shares), share, alternative, rounding=0),
        alternative=alternative,
        estimate_name="outlier frequency",
        estimate=share,
        expected=float(np.mean(shares)),
        conf_int=(float(lower), float(upper)),
    )


def _share(residuals: Floats, margin: str) -> float:
    """R adds the margins' rounded shares, so equal counts that are split differently may not tie."""
    return sum(
        float(np.longdouble(np.count_nonzero(residuals == end)) / residuals.size) for end in MARGINS[margin]
    )
