"""Normal, exponential, gamma, Poisson and negative binomial draws, which build on one another.

The methods are Wichura's quantile function (1988) and Ahrens and Dieter's SA (1972), GS (1974), GD (1982)
and PD (1982). Their constants are rounded as published: a more exact value would accept other draws.
"""

import math
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from pycal.parallel.jit import kernel

Floats = NDArray[np.float64]
Counter = NDArray[np.int64]
Source = tuple[Floats, Counter]
"""A batch of uniforms, and the number spent so far."""

# fmt: off
# Polynomials, from the highest power down.
_CENTRE = (
    (2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987,
     13731.69376550946, 1971.5909503065513, 133.14166789178438, 3.3871328727963665),
    (5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597,
     5394.196021424751, 687.1870074920579, 42.31333070160091, 1.0),
)
_TAIL = (
    (0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684,
     3.6478483247632045, 5.769497221460691, 4.630337846156546, 1.4234371107496835),
    (1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457, 0.14810397642748008,
     0.6897673349851, 1.6763848301838038, 2.053191626637759, 1.0),
)
_FAR_TAIL = (
    (2.0103343992922881e-07, 2.7115555687434876e-05, 0.0012426609473880784, 0.026532189526576124,
     0.29656057182850487, 1.7848265399172913, 5.463784911164114, 6.657904643501103),
    (2.0442631033899397e-15, 1.421511758316446e-07, 1.8463183175100548e-05, 0.0007868691311456133,
     0.014875361290850615, 0.1369298809227358, 0.599832206555888, 1.0),
)
_GAMMA_OFFSET = (2.424e-4, 2.4511e-4, -7.388e-5, 0.00144121, 0.00801191, 0.02083148, 0.04166669, 0.0)
_GAMMA_SERIES = (0.1233795, -0.1367177, 0.1423657, -0.1662921, 0.2000062, -0.250003, 0.3333333, 0.0)
_POISSON_SERIES = (0.125006, -0.1384794, 0.1421878, -0.1661269, 0.2000118, -0.2500068, 0.3333333, -0.5)
# fmt: on
TABLED_BELOW = 10
"""The Poisson means under this are drawn by inversion."""
_STEPS_AT_ONCE = 12
_LOG_2 = math.log(2)
_EXPONENTIAL_STEPS = np.array(list(accumulate(_LOG_2**k / math.factorial(k) for k in range(1, 17))))
_MULTIPLES_OF_LOG_2 = np.array(list(accumulate([_LOG_2] * 33, initial=0.0)))
_EXPONENT_OF_HALF = 1022
_NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)

_compiled = kernel(error_model="numpy")
# Counting references to the source would cost more than the draws, and these functions allocate nothing.
_drawing = kernel(error_model="numpy", _nrt=False)
_inlined = kernel(error_model="numpy", _nrt=False, forceinline=True)


@_inlined
def _uniform(source: Source) -> float:
    """Past the batch's end this wraps around, and the caller then discards the draw."""
    uniforms, spent = source
    spent[0] += 1
    return uniforms[(spent[0] - 1) & (len(uniforms) - 1)]


@_inlined
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@_inlined
def _fine_uniform(source: Source) -> float:
    return (np.floor(2**27 * _uniform(source)) + _uniform(source)) / 2**27


@_inlined
def _normal_quantile(p: float) -> float:
    if abs(p - 0.5) <= 0.425:
        x = 0.180625 - (p - 0.5) * (p - 0.5)
        return (p - 0.5) * _polynomial(_CENTRE[0], x) / _polynomial(_CENTRE[1], x)
    depth = math.sqrt(-math.log(min(p, 1 - p)))
    if depth <= 5:
        return math.copysign(_polynomial(_TAIL[0], depth - 1.6) / _polynomial(_TAIL[1], depth - 1.6), p - 0.5)
    return math.copysign(_polynomial(_FAR_TAIL[0], depth - 5) / _polynomial(_FAR_TAIL[1], depth - 5), p - 0.5)


@_inlined
def _normal(source: Source) -> float:
    return _normal_quantile(_fine_uniform(source))


@_inlined
def _exponential(source: Source) -> float:
    # How often the uniform must be doubled to pass 1 is read off the exponent of the double just below it.
    u = _uniform(source)
    doublings = _EXPONENT_OF_HALF - ((np.float64(u).view(np.int64) - 1) >> 52)
    whole, u = _MULTIPLES_OF_LOG_2[doublings], u * (2 << doublings) - 1
    if u <= _LOG_2:
        return whole + u
    least = _uniform(source)
    for step in _EXPONENTIAL_STEPS[1:]:
        least = min(least, _uniform(source))
        if u <= step:
            break
    return whole + least * _LOG_2


@_drawing
def _gamma_below_one(source: Source, shape: float) -> float:
    area = 1 + math.exp(-1) * shape
    while True:
        u = area * _uniform(source)
        x = math.exp(math.log(u) / shape) if u < 1 else -math.log((area - u) / shape)
        if _exponential(source) >= (x if u < 1 else (1 - shape) * math.log(x)):
            return x


@_compiled
def _gamma_log_ratio(t: float, shape: float) -> float:
    """The log of the wanted density over the normal one, at the standardised root ``t``."""
    root = math.sqrt(shape - 0.5)
    offset, v = _polynomial(_GAMMA_OFFSET, 1 / shape), t / (2 * root)
    if abs(v) <= 0.25:
        return offset + 0.5 * t * t * _polynomial(_GAMMA_SERIES, v)
    return offset - root * t + 0.25 * t * t + (2 * shape - 1) * math.log(1 + v)


@_drawing
def _gamma_from_hat(source: Source, shape: float) -> float:
    """The standardised root, by rejection from a Laplace hat."""
    root = math.sqrt(shape - 0.5)
    if shape <= 3.686:
        centre, width, height = (
            0.463 + root + 0.178 * (shape - 0.5),
            1.235,
            0.195 / root - 0.079 + 0.16 * root,
        )
    elif shape <= 13.022:
        centre, width, height = 1.654 + 0.0076 * (shape - 0.5), 1.68 / root + 0.275, 0.062 / root + 0.024
    else:
        centre, width, height = 1.77, 0.75, 0.1515 / root
    while True:
        e = _exponential(source)
        side = 2 * _uniform(source) - 1
        t = centre + math.copysign(width * e, side)
        if t >= -0.71874483771719:
            excess = math.expm1(_gamma_log_ratio(t, shape))
            if excess > 0 and height * abs(side) <= excess * math.exp(e - 0.5 * t * t):
                return t


@_inlined
def _gamma(source: Source, shape: float, scale: float) -> float:
    if shape == 0 or scale == 0:
        return 0.0
    if math.isinf(shape) or math.isinf(scale):
        return math.inf
    if shape < 1:
        return scale * _gamma_below_one(source, shape)
    root = math.sqrt(shape - 0.5)
    p = _fine_uniform(source)
    t = _normal_quantile(p)
    x = root + 0.5 * t
    # Only a negative t spends this uniform. Any other passes the squeeze, so no branch waits for the sign.
    u = _uniform(source)
    source[1][0] -= p >= 0.5
    squeezed = (5.656854 - root * 12) * u <= t * t * t
    if not (squeezed or (x > 0 and math.log(1 - u) <= _gamma_log_ratio(t, shape))):
        x = root + 0.5 * _gamma_from_hat(source, shape)
        return scale * x * x
    return scale * (x * x)


@_inlined
def _poisson_by_inversion(u: float, mean: float) -> int:
    """The count, or -1 if it would pass 35. A run of steps takes no branch."""
    mass = total = math.exp(-mean)
    count = 0
    for start in range(0, 36, _STEPS_AT_ONCE):
        for step in range(_STEPS_AT_ONCE):
            count += u > total
            mass *= mean / (start + step + 1)
            total += mass
        if count < start + _STEPS_AT_ONCE:
            return count
    return -1


@_compiled
def _poisson_masses(count: float, mean: float) -> tuple[float, float]:
    """The probabilities of ``count`` under the Poisson law and under the normal one rounded down."""
    gap = mean - count
    if count < 10:
        poisson = math.exp(-mean) * mean**count / math.gamma(count + 1)
    else:
        v, remainder = gap / count, 1 / (12 * count)
        if abs(v) <= 0.25:
            exponent = count * v * v * _polynomial(_POISSON_SERIES, v)
        else:
            exponent = count * math.log(1 + v) - gap
        poisson = math.exp(exponent - remainder * (1 - 4.8 * remainder**2)) / math.sqrt(count)
        poisson *= _NORMAL_PEAK
    z2 = (0.5 - gap) ** 2 / mean
    first = 1 / (24 * mean)
    second = 0.3 * first * first
    third = first * second / 7
    hermite = first * (z2 - 1) + second * ((z2 - 6) * z2 + 3) + third * (((z2 - 15) * z2 + 45) * z2 - 15)
    return poisson, _NORMAL_PEAK / math.sqrt(mean) * math.exp(-0.5 * z2) * (1 + hermite)


@_inlined
def _poisson_from_normal(source: Source, mean: float) -> float:
    spread = math.sqrt(mean)
    count = np.floor(mean + spread * _normal(source))
    if count >= np.floor(mean - 1.1484):
        return count
    if count >= 0:
        u = _uniform(source)
        if 6 * mean * mean * u >= (mean - count) ** 3:
            return count
        poisson, normal = _poisson_masses(count, mean)
        if normal * (1 - u) <= poisson:
            return count
    while True:
        e = _exponential(source)
        side = 2 * _uniform(source) - 1
        t = 1.8 + math.copysign(e, side)
        if t > -0.6744:
            count = np.floor(mean + spread * t)
            poisson, normal = _poisson_masses(count, mean)
            if 0.1069 / mean * abs(side) <= (poisson - normal) * math.exp(e):
                return count


@_inlined
def _poisson(source: Source, mean: float) -> float:
    if mean == 0 or math.isinf(mean):
        return mean
    if mean >= TABLED_BELOW:
        return _poisson_from_normal(source, mean)
    count = -1
    while count < 0:
        count = _poisson_by_inversion(_uniform(source), mean)
    return float(count)


NORMAL, EXPONENTIAL, GAMMA, POISSON, GAMMA_POISSON = range(5)


@_inlined
def _variate(source: Source, law: int, first: float, scale: float) -> float:
    if law == NORMAL:
        return first if scale == 0 or math.isinf(first) else first + scale * _normal(source)
    if law == EXPONENTIAL:
        return scale * _exponential(source) if scale else 0.0
    if law == GAMMA:
        return _gamma(source, first, scale)
    return _poisson(source, first if law == POISSON else _gamma(source, first, scale))


@_drawing
def fill_inflated(
    uniforms: Floats, out: Floats, done: int, law: int, rows: Floats, counter: Counter
) -> tuple[int, int]:
    """A sampler whose ``rows`` hold the means or shapes, the scales, and the chances that a draw is kept."""
    source = (uniforms, counter)
    spent = counter[0] = 0
    while done < len(out):
        row = done % rows.shape[1]
        value, keep = _variate(source, law, rows[0, row], rows[1, row]), rows[2, row]
        if 0 < keep < 1:
            keep = (_uniform(source) >= 1 - min(keep, 1 - keep)) != (keep > 0.5)
        if counter[0] > len(uniforms):
            break
        out[done], done, spent = value * keep, done + 1, counter[0]
    return done, spent


@_drawing
def fill_variates(
    uniforms: Floats, out: Floats, done: int, law: int, firsts: Floats, scales: Floats, counter: Counter
) -> tuple[int, int]:
    """A :data:`~pycal.random.stream.Sampler`. ``firsts`` holds the means or shapes; both are recycled."""
    source = (uniforms, counter)
    spent = counter[0] = 0
    first_at, scale_at = done % len(firsts), done % len(scales)
    while done < len(out):
        out[done] = _variate(source, law, firsts[first_at], scales[scale_at])
        if counter[0] > len(uniforms):
            break
        spent = counter[0]
        done += 1
        first_at = first_at + 1 if first_at + 1 < len(firsts) else 0
        scale_at = scale_at + 1 if scale_at + 1 < len(scales) else 0
    return done, spent


@_drawing
def fill_poisson_words(
    uniforms: Floats, out: NDArray[np.uint32], done: int, means: Floats, counter: Counter
) -> tuple[int, int]:
    """A sampler that leaves a small mean's generator word in ``out``, and any other mean's draw."""
    spent, at = 0, done % len(means)
    while done < len(out) and spent < len(uniforms):
        if 0 < means[at] < TABLED_BELOW:
            out[done] = np.uint32(uniforms[spent] * 2.0**32)
            spent += 1
        else:
            counter[0] = spent
            out[done] = _poisson((uniforms, counter), means[at])
            if counter[0] > len(uniforms):
                break
            spent = counter[0]
        done += 1
        at = at + 1 if at + 1 < len(means) else 0
    return done, spent
