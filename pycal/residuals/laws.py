"""New responses from a fitted model, drawn in the order of R's ``simulate``: one whole data set at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from pycal.adapters.source import Source
from pycal.checks import warn
from pycal.errors import DataError
from pycal.random.bernoulli import bernoulli
from pycal.random.rng import Rng
from pycal.residuals.kernels import Block, Floats

Law = Callable[[Rng, Sequence[int]], Iterator[Block]]
"""``law(rng, sizes)`` yields a block of that many data sets for each size."""

COUNT_FAMILIES = ("binomial", "poisson", "negative.binomial")
HELD_VALUES = 2**23


def law_of(source: Source) -> Law:
    """The distribution of the response that the model states."""
    mean, weights = source.fitted, source.weights
    if np.any(weights == 0):
        raise DataError(
            f"{np.count_nonzero(weights == 0)} rows have zero weight or no trials, so they have no "
            "distribution to simulate. Refit the model without them."
        )
    if source.family == "binomial":
        if np.any(weights % 1):
            raise DataError("Binomial weights must be whole numbers of trials to be simulated.")
        if np.all(weights == 1):
            return partial(bernoulli, mean)
        return partial(_weighted_bernoulli if _has_factor_response(source) else _binomial, mean, weights)
    if source.family in COUNT_FAMILIES:
        if np.any(weights != 1):
            warn("The simulated counts ignore the model's weights.")
        # glm_nb's own theta is one step further on than its family's.
        theta = getattr(source.fit, "theta", source.theta)
        return partial(_poisson, mean) if theta is None else partial(_negative_binomial, mean, theta)
    if source.family not in ("gaussian", "Gamma"):
        raise DataError(
            f"Cannot simulate from the {source.family} family. Use a gaussian, binomial, poisson, Gamma or "
            "negative binomial model, or pass your own simulations to create_dharma."
        )
    if source.family == "Gamma":
        return partial(_gamma, mean, _gamma_shape(source) * weights)
    variance = weights @ (source.outcomes - mean) ** 2 / residual_df(source)
    return partial(_normal, mean, np.sqrt(variance / weights))


def residual_df(source: Source) -> float:
    """The degrees of freedom from which the model's spread is estimated."""
    if not source.df_residual:
        raise DataError("Estimating the spread needs a regression model with more rows than coefficients.")
    return source.df_residual


def observed_response(source: Source) -> Floats:
    """The response on the scale of its simulations, which for a binomial model is the number of successes."""
    if source.family != "binomial":
        return source.outcomes
    successes = source.outcomes * source.weights
    whole = np.round(successes)
    return np.where(np.abs(successes - whole) <= 1e-14 * whole, whole, successes)


def _has_factor_response(source: Source) -> bool:
    return source.kind == "pycal" and source.fit.design.response.kind == "factor"


def _weighted_bernoulli(mean: Floats, weights: Floats, rng: Rng, sizes: Sequence[int]) -> Iterator[Block]:
    return (draws * weights for draws in bernoulli(mean, rng, sizes))


def _binomial(mean: Floats, trials: Floats, rng: Rng, sizes: Sequence[int]) -> Iterator[Block]:
    return (rng.rbinom(size * mean.size, trials, mean).reshape(size, -1) for size in sizes)


def _normal(mean: Floats, sd: Floats, rng: Rng, sizes: Sequence[int]) -> Iterator[Block]:
    return (rng.rnorm(size * mean.size, mean, sd).reshape(size, -1) for size in sizes)


def _gamma(mean: Floats, shape: Floats, rng: Rng, sizes: Sequence[int]) -> Iterator[Block]:
    return (rng.rgamma(size * mean.size, shape, rate=shape / mean).reshape(size, -1) for size in sizes)


def _poisson(mean: Floats, rng: Rng, sizes: Sequence[int]) -> Iterator[Block]:
    return (rng.rpois(size * mean.size, mean).reshape(size, -1) for size in sizes)


def _negative_binomial(mean: Floats, theta: float, rng: Rng, sizes: Sequence[int]) -> Iterator[Block]:
    """MASS draws every gamma before the first Poisson. Gammas beyond those held are drawn a second time."""
    held: list[Floats | Rng] = []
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


def _gamma_shape(source: Source) -> float:
    """The maximum likelihood shape, by the steps of ``MASS::gamma.shape``."""
    from scipy.special import digamma, polygamma

    ratio = source.outcomes / source.fitted
    half_deviance = source.weights @ (ratio - 1 - np.log(ratio))
    spread = 2 * half_deviance / residual_df(source)
    if not spread > 0:
        raise DataError("The model fits exactly, so there is no gamma shape to simulate from.")
    shape = (6 + 2 * spread) / (spread * (6 + spread))
    weights, repeats = np.unique(source.weights, return_counts=True)
    for _ in range(10):
        score = (repeats * weights) @ (np.log(weights * shape) - digamma(weights * shape)) - half_deviance
        step = score / ((repeats * weights) @ (weights * polygamma(1, weights * shape) - 1 / shape))
        shape += step
        if abs(step) <= np.finfo(float).eps ** 0.25:
            break
    return float(shape)
