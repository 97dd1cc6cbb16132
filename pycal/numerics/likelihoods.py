"""Unit deviances and log-likelihoods of the exponential families.

The log-likelihoods are written around Stirling's formula, so that large counts do not cancel digits away.
"""

import math

import numpy as np

from pycal.numerics.links import ONE


def _y_log_ratio(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """``y log(y / mu)``, which is zero where ``y`` is."""
    return y * np.log(np.where(y, y / mu, ONE))


def gaussian_deviance(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """The unit deviance under a constant variance."""
    return np.square(y - mu)


def binomial_deviance(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """The unit deviance of proportions."""
    return 2.0 * (_y_log_ratio(y, mu) + _y_log_ratio(1.0 - y, 1.0 - mu))


def bernoulli_deviance(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """``binomial_deviance`` with one logarithm, for a response of zeros and ones."""
    failed = y - ONE
    surprise = np.log((y + failed) / (mu + failed))
    return surprise + surprise


def poisson_deviance(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """The unit deviance under a variance equal to the mean."""
    return 2.0 * (_y_log_ratio(y, mu) - (y - mu))


def gamma_deviance(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """The unit deviance under a variance equal to the squared mean."""
    return -2.0 * (np.log(y / mu) - (y - mu) / mu)


def quasi_gamma_deviance(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """``gamma_deviance`` as R's ``quasi`` extends it to zeros."""
    return np.maximum(-2.0 * (np.log((y + (y == 0)) / mu) - (y - mu) / mu), 0.0)


def inverse_gaussian_deviance(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """The unit deviance under a variance equal to the cubed mean."""
    return np.square(y - mu) / (y * mu * mu)


def negative_binomial_deviance(theta: float, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """The unit deviance of counts with shape ``theta``."""
    return 2.0 * (y * np.log(np.maximum(y, 1.0) / mu) - (y + theta) * np.log1p((y - mu) / (mu + theta)))


def _log_factorial_excess(n: np.ndarray) -> np.ndarray:
    """``log(n!) - (n log n - n)``, which is zero at zero and near ``log(2 pi n) / 2`` elsewhere."""
    from scipy.special import gammaln, xlogy

    small = n < 16
    excess = np.empty(len(n))
    low, high = n[small], n[~small]
    excess[small] = gammaln(low + 1) - xlogy(low, low) + low
    u = 1 / (high * high)
    series = 1 / 12 - u * (1 / 360 - u * (1 / 1260 - u * (1 / 1680 - u / 1188)))
    excess[~small] = 0.5 * np.log(2 * np.pi * high) + series / high
    return excess


def _count_divergence(count: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """``count log(count / mean) - (count - mean)``."""
    gap = count - mean
    near = np.abs(gap) < 0.5 * mean
    return np.where(near, count * np.log1p(gap / mean), _y_log_ratio(count, mean)) - gap


def gaussian_log_lik(weights: np.ndarray, deviance: float) -> float:
    """The normal log-likelihood at the variance that maximises it."""
    n = len(weights)
    return 0.5 * float(np.log(weights).sum() - n * (np.log(2 * math.pi * deviance / n) + 1))


def binomial_log_lik(y: np.ndarray, mu: np.ndarray, weights: np.ndarray, trials: np.ndarray) -> float:
    """The log-likelihood of the proportions ``y`` of ``trials``. As in R, the counts are rounded first."""
    used = trials > 0
    y, mu, repeats, trials = y[used], mu[used], weights[used] / trials[used], trials[used]
    size, hits = np.rint(trials), np.rint(trials * y)
    terms = -_count_divergence(hits, size * mu) - _count_divergence(size - hits, size * (1.0 - mu))
    if (size > 1).any():
        terms += (
            _log_factorial_excess(size) - _log_factorial_excess(hits) - _log_factorial_excess(size - hits)
        )
    return float(repeats @ terms)


def poisson_log_lik(y: np.ndarray, mu: np.ndarray, weights: np.ndarray) -> float:
    """The Poisson log-likelihood, in which a fractional count is impossible."""
    counts = np.rint(y)
    terms = -_count_divergence(counts, mu) - _log_factorial_excess(counts)
    return float(weights @ np.where(np.abs(y - counts) > 1e-9 * np.maximum(y, 1.0), -np.inf, terms))


def gamma_log_lik(y: np.ndarray, weights: np.ndarray, deviance: float) -> float:
    """The gamma log-likelihood with the mean deviance as its dispersion, as R takes it."""
    total = weights.sum()
    shape = np.array([total]) / deviance
    return float(total * (np.log(shape) - _log_factorial_excess(shape) - 0.5)[0] - weights @ np.log(y))


def inverse_gaussian_log_lik(y: np.ndarray, weights: np.ndarray, deviance: float) -> float:
    """The inverse Gaussian log-likelihood with the mean deviance as its dispersion."""
    total = weights.sum()
    return -0.5 * float(total * (1 + np.log(2 * math.pi * deviance / total)) + 3 * weights @ np.log(y))


def negative_binomial_log_lik(theta: float, y: np.ndarray, mu: np.ndarray, weights: np.ndarray) -> float:
    """The negative binomial log-likelihood with shape ``theta``."""
    size = theta + y
    excesses = _log_factorial_excess(np.concatenate([size, y, [theta]]))
    excess = excesses[: len(y)] - excesses[len(y) : -1] - excesses[-1]
    divergence = _y_log_ratio(y, mu) - size * np.log1p((y - mu) / (mu + theta))
    return float(weights @ (excess - np.log1p(y / theta) - divergence))
