"""Binomial draws: inversion for a mean under 30, else BTPE (Kachitvichyanukul and Schmeiser, 1988)."""

import math

import numpy as np
from numpy.typing import NDArray

from pycal.parallel.jit import kernel

Floats = NDArray[np.float64]

LARGEST_INTEGER = 2**31 - 1
_REJECTED = -1
_MOST_STEPS = 112
_STEPS_AT_ONCE = 8


@kernel(error_model="numpy")
def _power(base: float, exponent: int) -> float:
    """By repeated squaring, whose rounding R's probability of no success carries."""
    result = 1.0
    while exponent:
        if exponent & 1:
            result *= base
        base *= base
        exponent >>= 1
    return result


@kernel(error_model="numpy", _nrt=False, forceinline=True)
def _invert(u: float, n: int, p: float, masses: Floats, known: int) -> tuple[int, int]:
    """The count, and how many of this law's ``masses`` are now known. A run of steps takes no branch."""
    count, beyond = 0, True
    for start in range(0, _MOST_STEPS, _STEPS_AT_ONCE):
        if start == known:
            odds, mass = p / (1 - p), masses[start] if start else _power(1 - p, n)
            for step in range(_STEPS_AT_ONCE):
                masses[start + step] = mass
                mass *= odds * (n + 1) / (start + step + 1) - odds
            known += _STEPS_AT_ONCE
            masses[known] = mass
        for step in range(_STEPS_AT_ONCE):
            beyond &= u >= masses[start + step]
            count += beyond
            u -= masses[start + step]
        if not beyond:
            return count, known
    return _REJECTED, known


@kernel(error_model="numpy")
def _stirling_remainder(x: float) -> float:
    square = x * x
    return (13860 - (462 - (132 - (99 - 140 / square) / square) / square) / square) / x / 166320


@kernel(error_model="numpy")
def _under_density(height: float, count: int, mode: int, n: int, p: float) -> bool:
    """Whether ``height`` is at most P(count) / P(mode)."""
    q = 1 - p
    variance = n * p * q
    distance = abs(count - mode)
    if distance <= 20 or distance >= variance / 2 - 1:
        ratio, odds = 1.0, p / q
        for k in range(min(count, mode) + 1, max(count, mode) + 1):
            step = odds * (n + 1) / k - odds
            ratio = ratio * step if count > mode else ratio / step
        return height <= ratio
    log_height = math.log(height)
    # R squares the distance in 32 bits, and its stream shows the overflow once the variance nears 1e8.
    normal = int(np.int32(-distance * distance)) / (2 * variance)
    margin = distance / variance * ((distance * (distance / 3 + 0.625) + 0.1666666666666) / variance + 0.5)
    if abs(log_height - normal) > margin:
        return log_height < normal
    above_mode, above_count = n + 1.0 - mode, n + 1.0 - count
    log_ratio = (
        (mode + 0.5) * math.log((mode + 1) / (count + 1))
        + (n - mode + 0.5) * math.log(above_mode / above_count)
        + (count - mode) * math.log(above_count * p / ((count + 1) * q))
    )
    for argument in (mode + 1.0, above_mode, count + 1.0, above_count):
        log_ratio += _stirling_remainder(argument)
    return log_height <= log_ratio


@kernel(error_model="numpy")
def _propose(u: float, v: float, n: int, p: float) -> int:
    """One try under an envelope made of a triangle, two parallelograms and two exponential tails."""
    q = 1 - p
    peak = n * p + p
    mode = int(peak)
    centre = mode + 0.5
    radius = int(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    left, right = centre - radius, centre + radius
    shoulder = 0.134 + 20.5 / (15.3 + mode)
    left_slope, right_slope = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate, right_rate = left_slope * (1 + 0.5 * left_slope), right_slope * (1 + 0.5 * right_slope)
    body_area = radius * (1 + shoulder + shoulder)
    through_left_tail = body_area + shoulder / left_rate
    area = u * (through_left_tail + shoulder / right_rate)

    if area <= radius:
        return int(centre - radius * v + area)
    if area <= body_area:
        position = left + (area - radius) / shoulder
        height = v * shoulder + 1 - abs(centre - position) / radius
        if not 0 < height <= 1:
            return _REJECTED
    elif area <= through_left_tail:
        position, height = left + math.log(v) / left_rate, v * (area - body_area) * left_rate
    else:
        position, height = right - math.log(v) / right_rate, v * (area - through_left_tail) * right_rate
    count = int(position)
    return count if 0 <= count <= n and _under_density(height, count, mode, n, p) else _REJECTED


@kernel(error_model="numpy")
def fill_binomial(uniforms: Floats, out: Floats, done: int, sizes: Floats, probs: Floats) -> tuple[int, int]:
    """A :data:`~pycal.random.stream.Sampler`. For a size past R's integers it leaves minus the uniform."""
    spent = known = 0
    masses, tabled = np.empty(_MOST_STEPS + 1), (0.0, 0.0)
    size_at, prob_at = done % len(sizes), done % len(probs)
    while done < len(out) and spent + 2 <= len(uniforms):
        size, prob = sizes[size_at], probs[prob_at]
        p = min(prob, 1 - prob)
        if size == 0 or p == 0:
            out[done] = size * prob
        elif size >= LARGEST_INTEGER:
            out[done] = -uniforms[spent]
            spent += 1
        elif size == 1:
            out[done] = (uniforms[spent] >= 1 - p) != (prob > 0.5)
            spent += 1
        else:
            if size * p < 30:
                known, tabled = known if tabled == (size, p) else 0, (size, p)
                count, known = _invert(uniforms[spent], int(size), p, masses, known)
                spent += 1
            else:
                count = _propose(uniforms[spent], uniforms[spent + 1], int(size), p)
                spent += 2
            if count == _REJECTED:
                continue
            out[done] = size - count if prob > 0.5 else count
        done += 1
        size_at = size_at + 1 if size_at + 1 < len(sizes) else 0
        prob_at = prob_at + 1 if prob_at + 1 < len(probs) else 0
    return done, spent


@kernel(error_model="numpy")
def _beta_proposal(u: float, v: float, first: float, second: float) -> float:
    """One round of Cheng's BB or BC (1978), with its constants as published. Negative if it is rejected."""
    low, high, total, z = min(first, second), max(first, second), first + second, u * u * v
    power = 1 / low if low <= 1 else math.sqrt((total - 2) / (2 * low * high - total))
    log_odds = power * math.log(u / (1 - u))
    own, other = (high, low) if low <= 1 else (low, high)
    w = min(own * math.exp(min(log_odds, 710.0)), 1.7976931348623157e308)
    if low <= 1:
        gap = 1 + high - low
        if u < 0.5:
            hopeless = 0.25 * v + z - u * v >= gap * (0.0138889 + 0.0416667 * low) / (high * power - 0.777778)
        else:
            hopeless = z > 0.25 and z >= 0.25 + (0.5 + 0.25 / gap) * low
        certain = u >= 0.5 and z <= 0.25
        bound = total * (math.log(total / (low + w)) + log_odds) - 1.3862944
        accepted = not hopeless and (certain or bound >= math.log(z))
    else:
        r = (low + 1 / power) * log_odds - 1.3862944
        s, log_z = low + r - w, math.log(z)
        accepted = s + 2.609438 >= 5 * z or s > log_z or r + total * math.log(total / (high + w)) >= log_z
    if not accepted:
        return -1.0
    return (w if (first == low) != (low <= 1) else other) / (other + w)


@kernel(error_model="numpy")
def fill_beta_binomial(
    uniforms: Floats, out: Floats, done: int, is_beta: bool, is_count: bool, rows: Floats
) -> tuple[int, int]:
    """A sampler of a chance, then of a count with it, then of whether the result is kept.

    ``rows`` holds the two shapes (or the chance itself), the trials, and the chances to keep.
    """
    spent, drawn = 0, np.empty(1)
    while done < len(out):
        row, at = done % rows.shape[1], spent
        value = -1.0 if is_beta else rows[0, row]
        while value < 0:
            if at + 2 > len(uniforms):
                return done, spent
            value, at = _beta_proposal(uniforms[at], uniforms[at + 1], rows[0, row], rows[1, row]), at + 2
        if is_count:
            drawn[0] = value
            filled, used = fill_binomial(uniforms[at:], drawn, 0, rows[2, row : row + 1], drawn)
            value, at = drawn[0], at + used
            if not filled:
                break
        keep = rows[3, row]
        if 0 < keep < 1:
            if at == len(uniforms):
                break
            keep, at = (uniforms[at] >= 1 - min(keep, 1 - keep)) != (keep > 0.5), at + 1
        out[done], done, spent = value * keep, done + 1, at
    return done, spent
