"""The negative binomial fit of MASS's ``glm.nb``: steps of glm alternate with estimates of the shape."""

import math
from typing import Any, NamedTuple

import numpy as np

from pycal.errors import FitError
from pycal.models.linear.irls import GlmSolution, glm_fit
from pycal.numerics.families import make_family, negative_binomial
from pycal.numerics.likelihoods import negative_binomial_log_lik
from pycal.numerics.links import EPSILON, Link
from pycal.parallel.threads import map_blocks

_THETA_TOLERANCE = EPSILON**0.25


class Shape(NamedTuple):
    """An estimate of theta, with what went wrong on the way to it, if anything did."""

    theta: float
    std_error: float
    trouble: str


class CountLikelihood:
    """The likelihood of weighted counts in theta. Its gamma functions need only the distinct counts."""

    def __init__(self, y: np.ndarray, weights: np.ndarray | None) -> None:
        self.y, self.weights = y, np.ones(len(y)) if weights is None else weights
        self.counts = np.unique(y)
        self.totals = np.bincount(np.searchsorted(self.counts, y), self.weights)

    def newton_terms(self, theta: float, mu: np.ndarray) -> tuple[float, float]:
        """The score and the observed information."""
        from scipy.special import zeta

        def of_rows(start: int, stop: int) -> tuple[float, float]:
            y, mean, weights = self.y[start:stop], mu[start:stop], self.weights[start:stop]
            inverse = 1 / (mean + theta)
            excess = (mean - y) * inverse
            return weights.dot(excess - np.log1p(mean / theta)), weights.dot(
                (excess - mean / theta) * inverse
            )

        score, information = map(sum, zip(*map_blocks(of_rows, len(mu)), strict=True))
        return (
            score + self.totals.dot(_digamma_rise(theta, self.counts)),
            information + self.totals.dot(zeta(2, theta) - zeta(2, theta + self.counts)),
        )

    def maximise(self, mu: np.ndarray, limit: int) -> Shape:
        """MASS's ``theta.ml``: under ``limit`` Newton steps from a moment estimate."""
        theta = self.totals.sum() / self.weights.dot(np.square(self.y / mu - 1))
        steps, information = 0, math.nan
        for steps in range(1, limit):  # noqa: B007 (the count is tested below)
            score, information = self.newton_terms(abs(theta), mu)
            change = score / information
            theta = abs(theta) + change
            if not abs(change) > _THETA_TOLERANCE:
                break
        if not 0 < theta < math.inf:
            raise FitError(
                "theta has no finite positive estimate: the counts vary no more than Poisson counts do, "
                "or are all zero. Use glm with family='poisson'."
            )
        trouble = "iteration limit reached" if steps + 1 == limit else ""
        return Shape(float(theta), float(np.sqrt(1 / information)), trouble)


def _digamma_rise(theta: float, counts: np.ndarray) -> np.ndarray:
    """``psi(theta + counts) - psi(theta)``. A series keeps a large theta from cancelling its digits."""
    from scipy.special import psi

    if theta < 30:
        return psi(theta + counts) - psi(theta)
    inverse = 1 / np.append(theta + counts, theta)
    u = inverse * inverse
    below_log = inverse / 2 + u * (1 / 12 - u * (1 / 120 - u * (1 / 252 - u * (1 / 240 - u / 132))))
    return np.log1p(counts / theta) + (below_log[-1] - below_log[:-1])


def negative_binomial_fit(
    x: np.ndarray,
    y: np.ndarray,
    link: Link,
    init_theta: float | None,
    starts: dict[str, Any],
    *,
    weights: np.ndarray | None,
    offset: np.ndarray | None,
    epsilon: float,
    maxit: int,
) -> tuple[GlmSolution, Shape, float]:
    """The last glm, the last shape, and the log-likelihood of the two together.

    As in MASS, each shape is estimated from the means of the glm before last.
    """
    shared: dict[str, Any] = {"weights": weights, "offset": offset, "epsilon": epsilon, "maxit": maxit}
    first = make_family("poisson", link) if init_theta is None else negative_binomial(init_theta, link)
    likelihood = CountLikelihood(y, weights)
    with np.errstate(all="ignore"):
        model = glm_fit(x, y, first, **starts, **shared)
        shape = likelihood.maximise(model.mean, maxit)
        log_lik = negative_binomial_log_lik(shape.theta, y, model.mean, likelihood.weights)
        spread = math.sqrt(2 * max(1, int(np.count_nonzero(likelihood.weights)) - model.rank))
        for alternation in range(1, maxit + 1):
            mu, earlier_theta, earlier_log_lik = model.mean, shape.theta, log_lik
            model = glm_fit(x, y, negative_binomial(shape.theta, link), etastart=link.forward(mu), **shared)
            shape = likelihood.maximise(mu, maxit)
            log_lik = negative_binomial_log_lik(shape.theta, y, model.mean, likelihood.weights)
            if alternation == maxit:
                shape = shape._replace(trouble="alternation limit reached")
            elif abs(log_lik - earlier_log_lik) / spread + abs(shape.theta - earlier_theta) <= epsilon:
                break
    return model, shape, log_lik
