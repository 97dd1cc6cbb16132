"""The latent error distributions of ordinal models, exact in both tails and without glm's clamps."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pycal.numerics.links import LINKS

# Stands for an infinite cut point: every distribution has no mass or density left, and products stay finite.
FAR = 1e150


class Tails(NamedTuple):
    """A distribution at some points."""

    below: np.ndarray  # F
    above: np.ndarray  # 1 - F
    density: np.ndarray  # f
    bend: np.ndarray  # f' / f


@dataclass(frozen=True)
class Distribution:
    """A continuous distribution. Callers silence numpy's overflow warnings."""

    tails: Callable[[np.ndarray], Tails]
    quantile: Callable[[np.ndarray], np.ndarray]
    log_concave: bool = True  # If so, an ordinal likelihood has a single maximum.


def _logistic(z: np.ndarray) -> Tails:
    odds = np.exp(np.minimum(z, 700.0))
    above = 1.0 / (1.0 + odds)
    below = odds * above
    return Tails(below, above, below * above, above - below)


def _normal(z: np.ndarray) -> Tails:
    from scipy.special import ndtr

    return _symmetric(z, ndtr(-np.abs(z)), np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi), -z)


def _cauchy(z: np.ndarray) -> Tails:
    height = 1.0 / (1.0 + z * z)
    return _symmetric(z, np.arctan2(1.0, np.abs(z)) / np.pi, height / np.pi, -2.0 * z * height)


def _symmetric(z: np.ndarray, tail: np.ndarray, density: np.ndarray, bend: np.ndarray) -> Tails:
    rest, positive = 1.0 - tail, z > 0
    return Tails(np.where(positive, rest, tail), np.where(positive, tail, rest), density, bend)


def _smallest_extreme(z: np.ndarray) -> Tails:
    hazard = np.exp(np.minimum(z, 700.0))
    above = np.exp(-hazard)
    return Tails(np.where(hazard > 1, 1.0 - above, -np.expm1(-hazard)), above, hazard * above, 1.0 - hazard)


def _largest_extreme(z: np.ndarray) -> Tails:
    mirror = _smallest_extreme(-z)
    return Tails(mirror.above, mirror.below, mirror.density, -mirror.bend)


def _largest_extreme_quantile(probability: np.ndarray) -> np.ndarray:
    return -np.log(-np.log(probability))


DISTRIBUTIONS = {
    "logistic": Distribution(_logistic, LINKS["logit"].forward),
    "probit": Distribution(_normal, LINKS["probit"].forward),
    "loglog": Distribution(_largest_extreme, _largest_extreme_quantile),
    "cloglog": Distribution(_smallest_extreme, LINKS["cloglog"].forward),
    "cauchit": Distribution(_cauchy, LINKS["cauchit"].forward, log_concave=False),
}


def mass_between(tails: Tails) -> np.ndarray:
    """The probability between each row of points and the next, with no cancellation in either tail."""
    return tails.below[1:] * tails.above[:-1] - tails.below[:-1] * tails.above[1:]
