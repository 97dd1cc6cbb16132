"""The rows' log densities in ``glmm_tmb``, with the derivatives that its Laplace approximation needs.

A jet holds a value and its derivatives in the predictor e and the log dispersion d, in the order
(value, e, ee, eee, d, ed, eed). Each density is written once, as a formula of jets.
"""

import math

import numpy as np

from pycal.parallel.jit import kernel

Jet = tuple[float, float, float, float, float, float, float]
Curve = tuple[float, float, float, float]
"""A function's value and its first three derivatives."""

GAUSSIAN, POISSON, NBINOM1, NBINOM2, BINOMIAL, BETABINOMIAL, BETA = range(7)
IDENTITY, LOG, LOGIT, PROBIT, CLOGLOG = range(5)
_HALF_LOG_TAU = 0.5 * math.log(2 * math.pi)
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360)
_LARGE = 12.0

_compiled = kernel(error_model="numpy")


@_compiled
def _sum(p: float, a: Jet, q: float, b: Jet) -> Jet:
    """p a + q b."""
    return (
        p * a[0] + q * b[0], p * a[1] + q * b[1], p * a[2] + q * b[2], p * a[3] + q * b[3],
        p * a[4] + q * b[4], p * a[5] + q * b[5], p * a[6] + q * b[6],
    )  # fmt: skip


@_compiled
def _times(a: Jet, b: Jet) -> Jet:
    return (
        a[0] * b[0],
        a[1] * b[0] + a[0] * b[1],
        a[2] * b[0] + 2 * a[1] * b[1] + a[0] * b[2],
        a[3] * b[0] + 3 * (a[2] * b[1] + a[1] * b[2]) + a[0] * b[3],
        a[4] * b[0] + a[0] * b[4],
        a[5] * b[0] + a[1] * b[4] + a[4] * b[1] + a[0] * b[5],
        a[6] * b[0] + a[2] * b[4] + 2 * (a[5] * b[1] + a[1] * b[5]) + a[4] * b[2] + a[0] * b[6],
    )


@_compiled
def _through(f: Curve, a: Jet) -> Jet:
    """The jet of f(a), given f at the value of a."""
    return (
        f[0],
        f[1] * a[1],
        f[2] * a[1] * a[1] + f[1] * a[2],
        (f[3] * a[1] * a[1] + 3 * f[2] * a[2]) * a[1] + f[1] * a[3],
        f[1] * a[4],
        f[2] * a[1] * a[4] + f[1] * a[5],
        f[3] * a[1] * a[1] * a[4] + f[2] * (a[2] * a[4] + 2 * a[1] * a[5]) + f[1] * a[6],
    )


@_compiled
def _constant(value: float) -> Jet:
    return value, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0


@_compiled
def _exp(a: Jet) -> Jet:
    value = math.exp(a[0])
    return _through((value, value, value, value), a)


@_compiled
def _softplus(x: float) -> Curve:
    """Of log(1 + exp(x))."""
    small = math.exp(-abs(x))
    likelier = 1 / (1 + small)
    p, q = (likelier, small * likelier) if x > 0 else (small * likelier, likelier)
    return max(x, 0.0) + math.log1p(small), p, p * q, p * q * (q - p)


@_compiled
def _log_normal(x: float) -> Curve:
    """Of the log of the normal distribution function."""
    log_density = -0.5 * x * x - _HALF_LOG_TAU
    if x < -35:
        value = log_density - math.log(-x) + math.log1p((3 / (x * x) - 1) / (x * x))
    else:
        tail = 0.5 * math.erfc(abs(x) / math.sqrt(2))
        value = math.log(tail) if x < 0 else math.log1p(-tail)
    ratio = math.exp(log_density - value)
    second = -ratio * (x + ratio)
    return value, ratio, second, -second * (x + 2 * ratio) - ratio


@_compiled
def _remainder(x: float) -> Curve:
    """Of what Stirling's formula leaves of the log gamma function, for a large x."""
    inverse = 1 / x
    power, order, value, first, second, third = inverse, 1.0, 0.0, 0.0, 0.0, 0.0
    for coefficient in _STIRLING:
        term = coefficient * power
        value, first, second = value + term, first - order * term, second + order * (order + 1) * term
        third -= order * (order + 1) * (order + 2) * term
        power, order = power * inverse * inverse, order + 2
    return value, first * inverse, second * inverse**2, third * inverse**3


@_compiled
def _short_rising(x: float, count: int) -> Curve:
    product, first, second, third = 1.0, 0.0, 0.0, 0.0
    for step in range(count):
        inverse = 1 / (x + step)
        product *= x + step
        first, second, third = first + inverse, second - inverse * inverse, third + 2 * inverse**3
    return math.log(product) if count else 0.0, first, second, third


@_compiled
def _log_gamma(x: float) -> Curve:
    count = int(_LARGE - x) + 1 if x < _LARGE else 0
    low, x = _short_rising(x, count), x + count
    left, log, inverse = _remainder(x), math.log(x), 1 / x
    return (
        (x - 0.5) * log - x + _HALF_LOG_TAU + left[0] - low[0],
        log - 0.5 * inverse + left[1] - low[1],
        inverse + 0.5 * inverse**2 + left[2] - low[2],
        -(inverse**2) - inverse**3 + left[3] - low[3],
    )


@_compiled
def _rising(x: float, y: float) -> Curve:
    """Of log(gamma(x + y) / gamma(x)), which keeps its digits however large x grows."""
    if y <= _LARGE and y == int(y) and x < 1e20:
        return _short_rising(x, int(y))
    if not x >= _LARGE:
        high, low = _log_gamma(x + y), _log_gamma(x)
        return high[0] - low[0], high[1] - low[1], high[2] - low[2], high[3] - low[3]
    high, low, log, p, q = _remainder(x + y), _remainder(x), math.log1p(y / x), 1 / x, 1 / (x + y)
    gap = y * p * q
    return (
        (x - 0.5) * log + y * math.log(x + y) - y + high[0] - low[0],
        log + 0.5 * gap + high[1] - low[1],
        -gap * (1 + 0.5 * (p + q)) + high[2] - low[2],
        gap * (p + q + p * p + p * q + q * q) + high[3] - low[3],
    )


@_compiled
def _log_chances(link: int, eta: Jet) -> tuple[Jet, Jet]:
    """Of success and of failure."""
    if link == LOGIT:
        failure = _sum(-1.0, _through(_softplus(eta[0]), eta), 0.0, eta)
        return _sum(1.0, eta, 1.0, failure), failure
    if link == PROBIT:
        mirrored = _sum(-1.0, eta, 0.0, eta)
        return _through(_log_normal(eta[0]), eta), _through(_log_normal(-eta[0]), mirrored)
    failure = _sum(-1.0, _exp(eta), 0.0, eta)
    odds = 1 / math.expm1(-failure[0])
    second = -odds * (1 + odds)
    return _through((-math.log1p(odds), -odds, second, second * (1 + 2 * odds)), failure), failure


@_compiled
def _density(family: int, link: int, y: float, trials: float, eta: Jet, spread: Jet) -> Jet:
    """Without the factorials, which hold no parameter."""
    if family == GAUSSIAN:
        gap = _sum(1.0, _exp(eta) if link == LOG else eta, -1.0, _constant(y))
        return _sum(-0.5, _times(_times(gap, gap), _exp(_sum(-2.0, spread, 0.0, spread))), -1.0, spread)
    if family == POISSON:
        return _sum(y, eta, -1.0, _exp(eta))
    if family <= NBINOM2:
        log_size = spread if family == NBINOM2 else _sum(1.0, eta, -1.0, spread)
        size, odds = _exp(log_size), _sum(1.0, eta, -1.0, log_size)
        lost = _times(_sum(1.0, size, 1.0, _constant(y)), _through(_softplus(odds[0]), odds))
        return _sum(1.0, _sum(1.0, _through(_rising(size[0], y), size), y, odds), -1.0, lost)
    success, failure = _log_chances(link, eta)
    if family == BINOMIAL:
        return _sum(y, success, trials - y, failure)
    a, b, total = _exp(_sum(1.0, success, 1.0, spread)), _exp(_sum(1.0, failure, 1.0, spread)), _exp(spread)
    if family == BETABINOMIAL:
        both = _sum(1.0, _through(_rising(a[0], y), a), 1.0, _through(_rising(b[0], trials - y), b))
        return _sum(1.0, both, -1.0, _through(_rising(total[0], trials), total))
    both = _sum(1.0, _through(_log_gamma(a[0]), a), 1.0, _through(_log_gamma(b[0]), b))
    return _sum(
        1.0,
        _sum(math.log(y), a, math.log1p(-y), b),
        1.0,
        _sum(1.0, _through(_log_gamma(total[0]), total), -1.0, both),
    )


@_compiled
def log_densities(
    family: int, link: int, rows: np.ndarray, eta: np.ndarray, zero: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    """Each row's weighted jet, and then its derivatives z, ez and eez in the logit of an extra zero.

    ``rows`` holds the responses, trials, weights and constants. ``zero`` is empty without zero inflation.
    """
    out = np.zeros((10, len(eta)))
    for row in range(len(eta)):
        y, weight = rows[0, row], rows[2, row]
        jet = _constant(-math.inf)
        if family != BETA or y > 0:
            predictor, dispersion = (
                (eta[row], 1.0, 0.0, 0.0, 0.0, 0.0, 0.0),
                (spread[row], 0.0, 0.0, 0.0, 1.0, 0.0, 0.0),
            )
            jet = _sum(
                1.0,
                _density(family, link, y, rows[1, row], predictor, dispersion),
                1.0,
                _constant(rows[3, row]),
            )
        if len(zero):
            odds = _softplus(zero[row])
            out[7, row] = -weight * odds[1]
            if y == 0:
                own = _softplus(jet[0] - zero[row])
                out[7, row] += weight * (1 - own[1])
                out[8, row] = -weight * own[2] * jet[1]
                out[9, row] = -weight * (own[3] * jet[1] * jet[1] + own[2] * jet[2])
                jet = _through(own, jet)
            out[0, row] = weight * ((zero[row] if y == 0 else 0.0) - odds[0])
        for part in range(7):
            out[part, row] += weight * jet[part]
    return out
