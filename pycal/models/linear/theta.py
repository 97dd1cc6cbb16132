"""The negative binomial fit of MASS's ``glm.nb``: steps of glm alternate with estimates of the shape."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from pycal.errors import FitError
from pycal.models.linear.irls import GlmProblem, GlmSolution
from pycal.numerics.families import negative_binomial
from pycal.numerics.likelihoods import negative_binomial_log_lik
from pycal.numerics.links import EPSILON
from pycal.parallel.threads import map_blocks
from pycal.protocol.problem import Solution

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


def _fields(source: Any) -> dict[str, Any]:
    return {field.name: getattr(source, field.name) for field in fields(source)}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NegativeBinomialProblem(GlmProblem):
    """Its ``family`` is that of the first glm: Poisson, or negative binomial with a first theta."""

    def solve(self, start: Solution | None = None) -> "NegativeBinomialSolution":
        """As in MASS, each shape is estimated from the means of the glm before last."""
        glm, link, maxit = GlmProblem(**_fields(self)), self.family.link, self.maxit
        likelihood = CountLikelihood(self.y, self.weights)
        with np.errstate(all="ignore"):
            model = glm.solve()
            shape = likelihood.maximise(model.mu, maxit)
            log_lik = negative_binomial_log_lik(shape.theta, self.y, model.mu, likelihood.weights)
            spread = math.sqrt(2 * max(1, model.df_residual))
            for alternation in range(1, maxit + 1):
                mu, earlier_theta, earlier_log_lik = model.mu, shape.theta, log_lik
                model = replace(
                    glm, family=negative_binomial(shape.theta, link), etastart=link.forward(mu)
                ).solve()
                shape = likelihood.maximise(mu, maxit)
                log_lik = negative_binomial_log_lik(shape.theta, self.y, model.mu, likelihood.weights)
                if alternation == maxit:
                    shape = shape._replace(trouble="alternation limit reached")
                elif (
                    abs(log_lik - earlier_log_lik) / spread + abs(shape.theta - earlier_theta) <= self.epsilon
                ):
                    break
        # R's update starts from the theta written in the fit's call, which has ten digits.
        again = replace(self, family=negative_binomial(float(f"{shape.theta:.10g}"), link))
        known: dict[str, Any] = _fields(model) | {"problem": again, "known_dispersion": 1.0}
        return NegativeBinomialSolution(**known, last=model.problem, shape=shape, joint_log_lik=log_lik)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NegativeBinomialSolution(GlmSolution):
    """The ``last`` glm, and a shape that is one step further on. Submodels keep that glm's theta."""

    last: GlmProblem
    shape: Shape
    joint_log_lik: float

    family = property(lambda self: self.last.family)
    nested = property(lambda self: self.last)
    theta = property(lambda self: self.shape.theta)
    log_lik = property(lambda self: self.joint_log_lik)
    n_parameters = property(lambda self: self.rank + 1)

    @property
    def warnings(self) -> list[str]:
        note = (
            f"{self.shape.trouble} while estimating theta: the counts may vary no more than Poisson counts do"
        )
        return [note] * bool(self.shape.trouble) + super().warnings
