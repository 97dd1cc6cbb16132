"""The link functions of R's ``make.link`` and ``power``, with R's clamps."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pycal.checks import public
from pycal.errors import DataError

Function = Callable[[np.ndarray], np.ndarray]

EPSILON = float(np.finfo(float).eps)
ONE = np.array(1.0)  # numpy converts a Python float anew in each operation, which shows in small fits
_LOGIT_LIMIT = 30.0
_PROBIT_LIMIT = 8.125890664701906  # -qnorm(EPSILON)
_CAUCHIT_LIMIT = 1 / (math.pi * EPSILON)  # -qcauchy(EPSILON)


@dataclass(frozen=True)
class Link:
    """A link between the mean and the linear predictor, as R's ``make.link`` returns it.

    ``link(mu)`` is R's ``linkfun``, ``link.inverse(eta)`` its ``linkinv`` and ``link.density(eta)`` its
    ``mu.eta``: the derivative of the inverse, which for a binomial link is the density of the latent error.
    As in R, probabilities and densities stop at machine epsilon.

    >>> float(LINKS["logit"].inverse(0)), float(LINKS["logit"].density(0))
    (0.5, 0.25)
    """

    name: str
    forward: Function = field(repr=False, compare=False)
    mean_and_slope: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]] = field(repr=False, compare=False)
    accepts: Callable[[np.ndarray], bool] | None = field(default=None, repr=False, compare=False)

    def __call__(self, mu: ArrayLike) -> np.ndarray:
        """The linear predictor that gives the mean ``mu``."""
        return _elementwise(self.forward, mu)

    def inverse(self, eta: ArrayLike) -> np.ndarray:
        """The mean at the linear predictor ``eta``."""
        return _elementwise(lambda values: self.mean_and_slope(values)[0], eta)

    def density(self, eta: ArrayLike) -> np.ndarray:
        """The derivative of the mean at ``eta``."""
        return _elementwise(lambda values: self.mean_and_slope(values)[1], eta)

    def image(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The range of means over an interval of linear predictors, cut off where the link's domain ends."""
        if self.accepts is not None:
            positive = low + high > 0
            low, high = (
                np.where(positive, np.maximum(low, 0.0), low),
                np.where(positive | (high < 0), high, -0.0),
            )
        ends = self.inverse(low), self.inverse(high)
        return np.minimum(*ends), np.maximum(*ends)


def _elementwise(function: Function, values: ArrayLike) -> np.ndarray:
    array = np.array(values, dtype=float)
    if not array.size:
        return array
    with np.errstate(all="ignore"):
        return function(array.ravel()).reshape(array.shape)[()]


def _logit(mu: np.ndarray) -> np.ndarray:
    return np.log(mu / (ONE - mu))


def _logit_inverse(eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    odds = np.exp(eta)
    size = np.abs(eta)
    clamped = not size[size.argmax()] <= _LOGIT_LIMIT
    if clamped:
        # R jumps from exp(-30) to machine epsilon, and separated fits depend on the jump.
        odds[eta < -_LOGIT_LIMIT] = EPSILON
        odds[eta > _LOGIT_LIMIT] = 1 / EPSILON
    total = ONE + odds
    slope = odds / (total * total)
    if clamped:
        slope[size > _LOGIT_LIMIT] = EPSILON
    return odds / total, slope


def _probit(mu: np.ndarray) -> np.ndarray:
    from scipy.special import ndtri

    return ndtri(mu)


def _probit_inverse(eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.special import ndtr

    density = np.exp(-0.5 * eta * eta) * (1 / math.sqrt(2 * math.pi))
    return ndtr(np.minimum(np.maximum(eta, -_PROBIT_LIMIT), _PROBIT_LIMIT)), np.maximum(density, EPSILON)


def _cauchit(mu: np.ndarray) -> np.ndarray:
    tail = 1.0 / np.tan(np.pi * np.minimum(mu, 1.0 - mu))
    return np.where((mu < 0) | (mu > 1), np.nan, np.sign(mu - 0.5) * tail)


def _cauchit_inverse(eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    tail = np.arctan2(1.0, np.minimum(np.abs(eta), _CAUCHIT_LIMIT)) / np.pi
    # R rounds the upper tail twice, and fits with extreme predictors depend on its last bit.
    return np.where(eta > 0, 0.5 - tail + 0.5, tail), np.maximum(1.0 / (np.pi * (1.0 + eta * eta)), EPSILON)


def _cloglog(mu: np.ndarray) -> np.ndarray:
    return np.log(-np.log(1.0 - mu))


def _cloglog_inverse(eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hazard = np.exp(np.minimum(eta, 700.0))
    mean = np.maximum(np.minimum(-np.expm1(-hazard), 1 - EPSILON), EPSILON)
    return mean, np.maximum(hazard * np.exp(-hazard), EPSILON)


def _identity_inverse(eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return eta, np.ones(len(eta))


def _log_inverse(eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = np.maximum(np.exp(eta), EPSILON)
    return mean, mean


def _sqrt_inverse(eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return eta * eta, 2.0 * eta


def _reciprocal_inverse(eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return 1.0 / eta, -1.0 / (eta * eta)


def _inverse_square(mu: np.ndarray) -> np.ndarray:
    return 1.0 / (mu * mu)


def _inverse_square_inverse(eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    root = np.sqrt(eta)
    return 1.0 / root, -0.5 / (eta * root)


def _power(exponent: float, mu: np.ndarray) -> np.ndarray:
    return mu**exponent


def _power_inverse(exponent: float, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    root = 1 / exponent
    return np.maximum(eta**root, EPSILON), np.maximum(root * eta ** (root - 1), EPSILON)


def all_positive(values: np.ndarray) -> bool:
    """Whether every value is finite and above zero."""
    return bool(values[values.argmin()] > 0 and values[values.argmax()] < math.inf)


def _all_nonzero(values: np.ndarray) -> bool:
    return all_positive(np.abs(values))


LINKS = {
    link.name: link
    for link in (
        Link("logit", _logit, _logit_inverse),
        Link("probit", _probit, _probit_inverse),
        Link("cauchit", _cauchit, _cauchit_inverse),
        Link("cloglog", _cloglog, _cloglog_inverse),
        Link("identity", np.positive, _identity_inverse),
        Link("log", np.log, _log_inverse),
        Link("sqrt", np.sqrt, _sqrt_inverse, all_positive),
        Link("inverse", np.reciprocal, _reciprocal_inverse, _all_nonzero),
        Link("1/mu^2", _inverse_square, _inverse_square_inverse, all_positive),
    )
}


@public
def make_link(link: str | Link) -> Link:
    """R's ``make.link``: the link of that name."""
    if isinstance(link, Link):
        return link
    if not isinstance(link, str) or link not in LINKS:
        raise DataError(f"Unknown link {link!r}. Choose one of {', '.join(map(repr, LINKS))}.")
    return LINKS[link]


@public
def power(exponent: float = 1) -> Link:
    """R's ``power``: the link ``mu ** exponent``, which is the log link for an exponent of 0 or less."""
    if not math.isfinite(exponent):
        raise DataError(f"The exponent of a power link must be a finite number, not {exponent!r}.")
    if exponent <= 0 or exponent == 1:
        return LINKS["identity" if exponent == 1 else "log"]
    name = f"mu^{round(exponent, 3):g}"
    return Link(name, partial(_power, exponent), partial(_power_inverse, exponent), all_positive)
