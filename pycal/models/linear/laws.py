"""New responses from a fitted model, drawn in the order of R's ``simulate``: one whole data set at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from pycal.checks import warn
from pycal.errors import DataError
from pycal.numerics.families import Family
from pycal.protocol.problem import Problem
from pycal.random.bernoulli import bernoulli
from pycal.random.rng import Rng

Law = Callable[[Rng, Sequence[int]], Iterator[np.ndarray]]
"""``law(rng, sizes)`` yields a block of that many data sets for each size."""

HELD_VALUES = 2**23


def law_of(problem: Problem, family: Family, mean: np.ndarray, df: float, theta: float | None) -> Law:
    """The distribution of the response that a model states. Any spread is estimated on ``df`` degrees."""
    weights = problem.prior_weights
    if np.any(weights == 0):
        raise DataError(
            f"{np.count_nonzero(weights == 0)} rows have zero weight or no trials, so they have no "
            "distribution to simulate. Refit the model without them."
        )
    if family.kind == "binomial":
        if np.any(weights % 1):
            raise DataError("Binomial weights must be whole numbers of trials to be simulated.")
        if np.all(weights == 1):
            return partial(bernoulli, mean)
        return partial(_weighted_bernoulli if problem.from_factor else _binomial, mean, weights)
    if family.kind in ("poisson", "negative.binomial"):
        if np.any(weights != 1):
            warn("The simulated counts ignore the model's weights.")
        return partial(_poisson, mean) if theta is None else partial(_negative_binomial, mean, theta)
    if family.kind not in ("gaussian", "Gamma"):
        raise DataError(
            f"Cannot simulate from the {family.kind} family. Use a gaussian, binomial, poisson, Gamma or "
            "negative binomial model, or pass your own simulations to create_dharma."
        )
    if not df:
        raise DataError("Estimating the spread needs a regression model with more rows than coefficients.")
    if family.kind == "Gamma":
        return partial(_gamma, mean, _gamma_shape(problem.y / mean, weights, df) * weights)
    return partial(_normal, mean, np.sqrt(weights @ (problem.y - mean) ** 2 / df / weights))


def _weighted_bernoulli(
    mean: np.ndarray, weights: np.ndarray, rng: Rng, sizes: Sequence[int]
) -> Iterator[np.ndarray]:
    return (draws * weights for draws in bernoulli(mean, rng, sizes))


def _binomial(mean: np.ndarray, trials: np.ndarray, rng: Rng, sizes: Sequence[int]) -> Iterator[np.ndarray]:
    return (rng.rbinom(size * mean.size, trials, mean).reshape(size, -1) for size in sizes)


def _normal(mean: np.ndarray, sd: np.ndarray, rng: Rng, sizes: Sequence[int]) -> Iterator[np.ndarray]:
    return (rng.rnorm(size * mean.size, mean, sd).reshape(size, -1) for size in sizes)


def _gamma(mean: np.ndarray, shape: np.ndarray, rng: Rng, sizes: Sequence[int]) -> Iterator[np.ndarray]:
    return (rng.rgamma(size * mean.size, shape, rate=shape / mean).reshape(size, -1) for size in sizes)


def _poisson(mean: np.ndarray, rng: Rng, sizes: Sequence[int]) -> Iterator[np.ndarray]:
    return (rng.compact_rpois(size * mean.size, mean).reshape(size, -1) for size in sizes)


def _negative_binomial(
    mean: np.ndarray, theta: float, rng: Rng, sizes: Sequence[int]
) -> Iterator[np.ndarray]:
    """MASS draws every gamma before the first Poisson. Gammas beyond those held are drawn a second time."""
    held: list[np.ndarray | Rng] = []
    drawn = 0
    for size in sizes:
        start, gammas = rng.copy(), rng.rgamma(size * mean.size, theta)
        drawn += gammas.size
        held.append(gammas if drawn <= HELD_VALUES else start)
    for size in sizes:
        kept = held.pop(0)
        rates = (kept.rgamma(size * mean.size, theta) if isinstance(kept, Rng) else kept).reshape(size, -1)
        rates *= mean
        rates /= theta
        yield rng.rpois(rates.size, rates.ravel()).reshape(size, -1)


def _gamma_shape(ratio: np.ndarray, prior: np.ndarray, df: float) -> float:
    """The maximum likelihood shape, by the steps of ``MASS::gamma.shape``."""
    from scipy.special import digamma, polygamma

    half_deviance = prior @ (ratio - 1 - np.log(ratio))
    spread = 2 * half_deviance / df
    if not spread > 0:
        raise DataError("The model fits exactly, so there is no gamma shape to simulate from.")
    shape = (6 + 2 * spread) / (spread * (6 + spread))
    weights, repeats = np.unique(prior, return_counts=True)
    for _ in range(10):
        score = (repeats * weights) @ (np.log(weights * shape) - digamma(weights * shape)) - half_deviance
        step = score / ((repeats * weights) @ (weights * polygamma(1, weights * shape) - 1 / shape))
        shape += step
        if abs(step) <= np.finfo(float).eps ** 0.25:
            break
    return float(shape)
