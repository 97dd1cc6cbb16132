"""R's five rules for the bandwidth of a Gaussian kernel density estimate."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from pycal.checks import choice, number, public, warn, whole_number
from pycal.errors import DataError, FitError
from pycal.formula.quantiles import quantile
from pycal.formula.vectors import as_numbers
from pycal.numerics.brent import optimize, uniroot
from pycal.parallel.threads import BLOCK_ROWS
from pycal.smoothers.sums import sum_of_squares

# Pairs more than this many bandwidths apart are left out of the sums.
_FARTHEST = math.sqrt(1000)
_MOST_BINS = 100_000
_WIDENINGS = 99
_ROOT_PI = math.sqrt(math.pi)


def _sample(x: Any) -> np.ndarray:
    values = as_numbers(x, "x")
    if len(values) < 2:
        raise DataError(f"A bandwidth rule needs at least 2 data points; found {len(values)}.")
    return values


def _sd(x: np.ndarray) -> float:
    """The standard deviation, exactly 0 for constant data."""
    deviations = x - x[0]
    deviations -= deviations.sum() / len(x)
    return math.sqrt(sum_of_squares(deviations) / (len(x) - 1))


def _iqr(x: np.ndarray) -> float:
    lower, upper = quantile(x, (0.25, 0.75))
    return float(upper - lower)


@public
def bw_nrd0(x: Any) -> float:
    """Silverman's rule of thumb: R's ``bw.nrd0``, the default of ``density``.

    >>> round(bw_nrd0([1, 2, 4, 8]), 6)
    1.65428
    """
    values = _sample(x)
    sd = _sd(values)
    scale = min(sd, _iqr(values) / 1.34) or sd or abs(float(values[0])) or 1.0
    return 0.9 * scale * len(values) ** -0.2


@public
def bw_nrd(x: Any) -> float:
    """Scott's rule of thumb: R's ``bw.nrd``. It is 0 where the quartiles are equal."""
    values = _sample(x)
    return 1.06 * min(_sd(values), _iqr(values) / 1.34) * len(values) ** -0.2


@dataclass(frozen=True)
class _Pairs:
    """How many pairs of the n points lie at each distance, counted in bins as R does."""

    n: int
    distances: np.ndarray
    counts: np.ndarray

    def total(self, h: float, term: Callable[[np.ndarray], np.ndarray]) -> float:
        """The sum over pairs of ``term`` at their squared distance in bandwidths."""
        near = self.distances.searchsorted(_FARTHEST * h, "right")
        return float(term(np.square(self.distances[:near] / h)).dot(self.counts[:near]))

    def roughness(self, h: float, derivative: int) -> float:
        """The estimated integral of the density's squared second or third derivative."""
        hermite = {2: (3.0, -6.0, 1.0), 3: (15.0, -45.0, 15.0, -1.0)}[derivative]
        between = self.total(h, lambda u: np.exp(u * -0.5) * _polynomial(u, hermite))
        scale = self.n * (self.n - 1) * math.sqrt(2 * math.pi)
        return (2 * between + self.n * hermite[0]) / scale / h ** (2 * derivative + 1)


def _polynomial(u: np.ndarray, coefficients: tuple[float, ...]) -> np.ndarray:
    value = coefficients[-1] * u
    for coefficient in coefficients[-2:0:-1]:
        value = (value + coefficient) * u
    return value + coefficients[0]


def _pairs(x: np.ndarray, nb: int) -> _Pairs:
    """The bins are anchored at zero, which is why the rules that use them change when the data shift."""
    nb = whole_number(nb, "nb", least=1)
    if nb > _MOST_BINS:
        raise DataError(f"nb can be at most {_MOST_BINS:,}; found {nb:,}.")
    low = x.min()
    width = (x.max() - low) * 1.01 / nb
    if width == 0:
        raise DataError("x is constant, so it has no bandwidth by this rule. Give a number, or use 'nrd0'.")
    first, filled = np.trunc(low / width), np.zeros(nb + 1)
    for start in range(0, len(x), BLOCK_ROWS):
        bins = (np.trunc(x[start : start + BLOCK_ROWS] / width) - first).astype(np.intp)
        filled += np.bincount(bins, minlength=nb + 1)[: nb + 1]
    if len(x) > nb / 2:
        # With few bins the data can reach one bin past the last. R drops that one from a large sample.
        filled[nb] = 0
    # The circular transform wraps only the distance nb, which R does not count.
    spectrum = np.fft.rfft(filled, 2 * nb)
    counts = np.fft.irfft(spectrum * spectrum.conj())[:nb].round()
    counts[0] = (counts[0] - filled.sum()) / 2
    (occupied,) = counts.nonzero()
    return _Pairs(len(x), occupied * width, counts[occupied])


def _search_limits(
    scale: float, n: int, lower: float | None, upper: float | None, tol: float | None
) -> tuple[float, float, float]:
    """Where to search and when to stop; by default, below the oversmoothed bandwidth."""
    widest = 1.144 * scale * n**-0.2
    low = 0.1 * widest if lower is None else number(lower, "lower", above=0)
    high = number(widest if upper is None else upper, "upper", above=low)
    return low, high, 0.1 * low if tol is None else number(tol, "tol", above=0)


def _unbiased_score(pairs: _Pairs, h: float) -> float:
    between = pairs.total(h, lambda u: np.exp(u * -0.25) - math.sqrt(8) * np.exp(u * -0.5))
    return (0.5 + between / pairs.n) / (pairs.n * h * _ROOT_PI)


def _biased_score(pairs: _Pairs, h: float) -> float:
    between = pairs.total(h, lambda u: np.exp(u * -0.25) * _polynomial(u, (12.0, -12.0, 1.0)))
    return (1 + between / (32 * pairs.n)) / (2 * pairs.n * h * _ROOT_PI)


def _cross_validated(
    score: Callable[[_Pairs, float], float], x: Any, nb: int, *limits: float | None
) -> float:
    values = _sample(x)
    pairs = _pairs(values, nb)
    low, high, tol = _search_limits(_sd(values), len(values), *limits)
    best = optimize(partial(score, pairs), (low, high), tol=tol).minimum
    if best < low + tol or best > high - tol:
        warn(f"The bandwidth's minimum occurred at one end of the range {low:.4g} to {high:.4g}.")
    return best


@public
def bw_ucv(
    x: Any, nb: int = 1000, lower: float | None = None, upper: float | None = None, tol: float | None = None
) -> float:
    """Unbiased cross-validation on ``nb`` bins: R's ``bw.ucv``."""
    return _cross_validated(_unbiased_score, x, nb, lower, upper, tol)


@public
def bw_bcv(
    x: Any, nb: int = 1000, lower: float | None = None, upper: float | None = None, tol: float | None = None
) -> float:
    """Biased cross-validation on ``nb`` bins: R's ``bw.bcv``."""
    return _cross_validated(_biased_score, x, nb, lower, upper, tol)


@public
def bw_sj(
    x: Any,
    nb: int = 1000,
    lower: float | None = None,
    upper: float | None = None,
    method: str = "ste",
    tol: float | None = None,
) -> float:
    """Sheather and Jones's (1991) bandwidth: R's ``bw.SJ``.

    ``method`` is "ste" to solve their equation, or "dpi" for the direct plug-in.
    """
    values, method = _sample(x), choice(method, "method", ("ste", "dpi"))
    n, pairs = len(values), _pairs(values, nb)
    scale = min(_sd(values), _iqr(values) / 1.349)
    if scale == 0:
        raise DataError("The SJ rule needs quartiles that differ. Give a number, or use 'nrd0'.")

    # Bandwidths enter to the seventh power, so they are measured in units of the scale.
    pairs = _Pairs(n, pairs.distances / scale, pairs.counts)

    def roughness(h: float, derivative: int) -> float:
        value = pairs.roughness(h, derivative)
        if not 0 < value < math.inf:
            raise FitError("The sample is too sparse for the SJ rule. Give a number, or use 'nrd0'.")
        return value

    def plug_in(pilot: float) -> float:
        return scale * (2 * _ROOT_PI * n * roughness(pilot, 2)) ** -0.2

    third = roughness(1.23 * n ** (-1 / 9), 3)
    if method == "dpi":
        return plug_in((2.394 / (n * third)) ** (1 / 7))
    factor = 1.357 * (roughness(1.24 * n ** (-1 / 7), 2) / third) ** (1 / 7)

    @cache
    def gap(h: float) -> float:
        return plug_in(factor * (h / scale) ** (5 / 7)) - h

    low, high, _ = _search_limits(scale, n, lower, upper, tol)
    widenings = 0
    while np.sign(gap(low)) * np.sign(gap(high)) > 0:
        if widenings == _WIDENINGS or None not in (lower, upper):
            raise FitError(f"The SJ equation has no solution for bandwidths from {low:.4g} to {high:.4g}.")
        low, high = (low / 1.2, high) if widenings % 2 else (low, high * 1.2)
        widenings += 1
    # R takes the default tolerance from the lower limit as widened.
    return uniroot(gap, *_search_limits(scale, n, low, high, tol))


_RULES: dict[str, Callable[[np.ndarray], float]] = {
    "nrd0": bw_nrd0,
    "nrd": bw_nrd,
    "ucv": bw_ucv,
    "bcv": bw_bcv,
    "sj": bw_sj,
    "sj-ste": bw_sj,
    "sj-dpi": partial(bw_sj, method="dpi"),
}


def bandwidth(bw: float | str, x: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The positive bandwidth that a ``bw`` argument gives or names."""
    if not isinstance(bw, str):
        return number(bw, "bw", above=0)
    if bw.lower() not in _RULES:
        raise DataError(
            f"bw must be a number or one of 'nrd0', 'nrd', 'ucv', 'bcv', 'SJ', 'SJ-dpi'; found {bw!r}."
        )
    chosen = _RULES[bw.lower()](x)
    if not 0 < chosen < math.inf:
        raise DataError(
            f"The rule {bw!r} gives a bandwidth of {chosen:g} here. Give a number, or use 'nrd0'."
        )
    if weights is not None and weights.min() < weights.max():
        warn(f"The bandwidth rule {bw!r} ignores the weights, as in R.")
    return chosen
