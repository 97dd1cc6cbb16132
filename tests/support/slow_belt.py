"""The belt from its definition, sharing no code with pycal: nested searches and quadrature."""

import math

import numpy as np
from scipy import integrate, optimize, special


def tail(statistic, df, added, cutoff):
    """P(chi-square on df + `added` one-df chi-squares, each known to exceed cutoff > statistic)."""
    if statistic <= added * cutoff:
        return 1.0
    if not added:
        return special.chdtrc(df, statistic)
    most = statistic - (added - 1) * cutoff

    def through_one_term(z):
        return math.sqrt(2 / math.pi) * math.exp(-z * z / 2) * tail(statistic - z * z, df, added - 1, cutoff)

    # z = end - s^2 removes the square-root corner at the upper end.
    end = math.sqrt(most)
    reach = math.sqrt(end - math.sqrt(cutoff))
    inner = integrate.quad(lambda s: 2 * s * through_one_term(end - s * s), 0, reach, epsabs=0, epsrel=1e-11)[
        0
    ]
    return (inner + special.chdtrc(1, most)) / special.chdtrc(1, cutoff)


def least_deviance(columns, outcomes, offset=0.0):
    """The deviance of a logistic regression, by damped iteratively reweighted least squares."""
    against = 1 - 2 * outcomes

    def deviance(beta):
        return 2 * np.logaddexp(0, against * (offset + columns @ beta)).sum()

    beta = np.linalg.lstsq(columns, -offset * np.ones(len(outcomes)))[0]
    for _ in range(1000):
        eta = offset + columns @ beta
        root = np.sqrt(special.expit(eta) * special.expit(-eta) + 1e-25)
        weighted = root[:, None] * columns
        scale = np.linalg.norm(weighted, axis=0)
        step = np.linalg.lstsq(weighted / scale, -against * special.expit(against * eta) / root)[0] / scale
        before = deviance(beta)
        while deviance(beta + step) > before:
            step /= 2
        beta = beta + step
        if before - deviance(beta) < 1e-14:
            return deviance(beta), beta
    raise AssertionError("the slow solver did not converge")


def boundary(outcomes, predictions, degree, allowance, probability):
    """The lower and upper limit at one probability: where the profile deviance has risen by `allowance`."""
    log_odds = special.logit(predictions)
    distance = log_odds - special.logit(probability)
    vanishing = distance[:, None] * np.vander(log_odds - np.median(log_odds), degree, increasing=True)
    least, best = least_deviance(np.column_stack([np.ones(len(outcomes)), vanishing]), outcomes)

    def excess(value):
        return least_deviance(vanishing, outcomes, value)[0] - least - allowance

    # Beyond log odds of 25 a limit is within 2e-11 of 0 or 1.
    middle = np.clip(best[0], -25, 25)
    if excess(middle) > 0:
        return special.expit([middle, middle])
    ends = [end if excess(end) < 0 else optimize.brentq(excess, middle, end, xtol=1e-11) for end in (-25, 25)]
    return special.expit(ends)
