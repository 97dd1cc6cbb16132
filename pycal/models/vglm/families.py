"""VGAM's families for a categorical response.

Arrays hold one row per level, or per linear predictor, and one column per observation. Each family is written
for one order of the levels: a reversed family, or another reference level, reorders the levels around it.
Callers silence numpy's floating-point warnings.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from pycal.models.vglm.links import VGAM_LINKS, VgamLink
from pycal.numerics.extended import extended_sum

EPSILON = float(np.finfo(float).eps)
_TINY = EPSILON**0.5
_DIFFERENCE_STEP = 0.005

Pairs = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Family(ABC):
    """A map from M linear predictors to M + 1 probabilities, with its score and expected information."""

    size: int  # M
    link: str

    @abstractmethod
    def predictors(self, mu: np.ndarray) -> np.ndarray:
        """The linear predictors that give the probabilities ``mu``."""

    @abstractmethod
    def probabilities(self, eta: np.ndarray) -> np.ndarray:
        """The probabilities at the linear predictors ``eta``."""

    @abstractmethod
    def derivatives(self, eta: np.ndarray, mu: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For one trial with shares ``y``: the score, and the information's entries in ``pairs``' order."""

    @property
    def bands(self) -> int:
        """How many diagonals of the information's upper triangle can be other than zero."""
        return self.size

    @property
    def pairs(self) -> Pairs:
        """The rows and columns of those entries, diagonal by diagonal from the main one."""
        places = [(row, row + band) for band in range(self.bands) for row in range(self.size - band)]
        rows, columns = np.array(places).T
        return rows, columns

    def accepts(self, eta: np.ndarray, mu: np.ndarray) -> bool:
        """Whether a step may end here."""
        return _inside(mu)

    def information_slope(self, eta: np.ndarray, predictor: int) -> np.ndarray:
        """The information's derivative along one linear predictor, by VGAM's central difference."""
        shift = _DIFFERENCE_STEP * np.eye(self.size)[:, [predictor]]
        return (self.information(eta + shift) - self.information(eta - shift)) / (2 * _DIFFERENCE_STEP)

    def information(self, eta: np.ndarray) -> np.ndarray:
        """The information of one trial, in ``pairs``' order."""
        mu = self.probabilities(eta)
        return self.derivatives(eta, mu, mu)[1]

    @property
    def _link(self) -> VgamLink:
        return VGAM_LINKS[self.link]

    def products(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """``first[row] * second[column]`` for each of ``pairs``."""
        size, bands = self.size, self.bands
        products = np.empty((bands * size - bands * (bands - 1) // 2, first.shape[1]))
        start = 0
        for band in range(bands):
            np.multiply(first[: size - band], second[band:], out=products[start : start + size - band])
            start += size - band
        return products


@dataclass(frozen=True)
class Multinomial(Family):
    """log(P[Y = j] / P[Y = last]). The last level stands at ``reference`` in the user's order."""

    reference: int

    def predictors(self, mu: np.ndarray) -> np.ndarray:
        return np.log(mu[:-1] / mu[-1])

    def probabilities(self, eta: np.ndarray) -> np.ndarray:
        mu = np.empty((self.size + 1, eta.shape[1]))
        np.exp(eta, out=mu[:-1])
        mu[-1] = 1.0
        mu /= mu.sum(axis=0)
        if mu.min() >= 2 * _TINY:
            return mu
        # Only beside an extreme probability does it matter that VGAM first takes off the largest predictor.
        mu[:-1], mu[-1] = eta, 0.0
        mu -= mu.max(axis=0)
        np.exp(mu, out=mu)
        if mu.min() < _TINY:
            # R sums in extended precision and in the user's order, which decides where a probability first
            # rounds to 1, and so which steps are halved.
            in_order = np.insert(mu[:-1], self.reference, mu[-1], axis=0)
            return mu / extended_sum(in_order.T)
        mu /= mu.sum(axis=0)
        return mu

    def derivatives(self, eta: np.ndarray, mu: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        information = self.products(-mu[:-1], mu[:-1])
        diagonal = information[: self.size]
        diagonal += mu[:-1]
        if mu.min() < _TINY:
            # VGAM inflates the diagonal of rows with an extreme probability, and separated fits depend on it.
            extreme = mu.min(axis=0) < _TINY
            diagonal[:, extreme] = EPSILON + diagonal[:, extreme] * (1 + _TINY)
        return y[:-1] - mu[:-1], information


class AdjacentCategories(Family):
    """The link of P[Y = j + 1] / P[Y = j]."""

    def predictors(self, mu: np.ndarray) -> np.ndarray:
        return self._link.forward(mu[1:] / mu[:-1])

    def probabilities(self, eta: np.ndarray) -> np.ndarray:
        odds = _running(np.multiply, np.vstack([np.ones(eta.shape[1]), self._link.inverse(eta)]))
        return odds / (1.0 + odds[1:].sum(axis=0))

    def derivatives(self, eta: np.ndarray, mu: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ratio = self._link.inverse(eta)
        rate = 1.0 if self.link == "loglink" else self._link.slope(ratio) / ratio
        above = _beyond(mu)
        return rate * (_beyond(y) - above), self.products(rate * _running(np.add, mu[:-1]), rate * above)


class Cumulative(Family):
    """The link of P[Y <= j]."""

    @property
    def bands(self) -> int:
        return min(2, self.size)

    def predictors(self, mu: np.ndarray) -> np.ndarray:
        return self._link.forward(_running(np.add, mu[:-1]))

    def probabilities(self, eta: np.ndarray) -> np.ndarray:
        below = self._link.inverse(eta)
        return np.vstack([below[0], below[1:] - below[:-1], 1.0 - below[-1]])

    def derivatives(self, eta: np.ndarray, mu: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slope = self._link.slope(self._link.inverse(eta))
        reciprocal = 1.0 / np.minimum(np.maximum(mu, EPSILON), 1 - EPSILON)
        excess = y * reciprocal
        return slope * (excess[:-1] - excess[1:]), self._banded(slope, slope, reciprocal)

    def information_slope(self, eta: np.ndarray, predictor: int) -> np.ndarray:
        """For this family alone VGAM takes the exact derivative."""
        slope = self._link.slope(self._link.inverse(eta))
        reciprocal = 1.0 / np.maximum(self.probabilities(eta), EPSILON)
        slope_change, reciprocal_change = np.zeros_like(slope), np.zeros_like(reciprocal)
        slope_change[predictor] = slope[predictor] * self._link.bend(eta[predictor])
        reciprocal_change[predictor] = -slope[predictor] * reciprocal[predictor] ** 2
        reciprocal_change[predictor + 1] = slope[predictor] * reciprocal[predictor + 1] ** 2
        return (
            self._banded(slope_change, slope, reciprocal)
            + self._banded(slope, slope_change, reciprocal)
            + self._banded(slope, slope, reciprocal_change)
        )

    def _banded(self, first: np.ndarray, second: np.ndarray, reciprocal: np.ndarray) -> np.ndarray:
        """The information, as a function that is linear in each of two link slopes and in 1 / mu."""
        entries = self.products(first, second)
        entries[: self.size] *= reciprocal[:-1] + reciprocal[1:]
        entries[self.size :] *= -reciprocal[1:-1]
        return entries


@dataclass(frozen=True)
class Sequential(Family):
    """The link of P[Y = j | Y >= j] if ``stopping``, else of P[Y > j | Y >= j]."""

    stopping: bool

    @property
    def bands(self) -> int:
        return 1

    def predictors(self, mu: np.ndarray) -> np.ndarray:
        stop = mu[:-1] / (mu[:-1] + _beyond(mu))
        return self._link.forward(stop if self.stopping else 1.0 - stop)

    def probabilities(self, eta: np.ndarray) -> np.ndarray:
        stop, proceed = self._chances(self._link.inverse(eta))
        reached = _running(np.multiply, np.vstack([np.ones(eta.shape[1]), proceed]))
        reached[:-1] *= stop
        return reached

    def accepts(self, eta: np.ndarray, mu: np.ndarray) -> bool:
        return _inside(self._link.inverse(eta))

    def derivatives(self, eta: np.ndarray, mu: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        theta = self._link.inverse(eta)
        stop, proceed = self._chances(theta)
        rate = 1.0 if self.link == "logitlink" else self._link.slope(theta) / (stop * proceed)
        score = rate * (y[:-1] * proceed - _beyond(y) * stop)
        return score if self.stopping else -score, rate**2 * (mu[:-1] * proceed**2 + _beyond(mu) * stop**2)

    def _chances(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (theta, 1.0 - theta) if self.stopping else (1.0 - theta, theta)


def _inside(probabilities: np.ndarray) -> bool:
    return bool(probabilities.min() > 0 and probabilities.max() < 1)


def _running(operation: np.ufunc, rows: np.ndarray) -> np.ndarray:
    """Running sums or products down the rows. ``accumulate`` is several times slower along this axis."""
    result = rows.copy()
    for row in range(1, len(result)):
        operation(result[row - 1], result[row], out=result[row])
    return result


def _beyond(shares: np.ndarray) -> np.ndarray:
    """The total of the levels above each level but the last."""
    return _running(np.add, shares[:0:-1])[::-1]
