"""x86's extended register for CPUs that lack it: a pair of doubles, rounded to 64 bits after each step."""

import math

import numpy as np

from pycal.parallel.jit import kernel


@kernel()
def _two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum and its exact error."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@kernel()
def _rounded(high: float, low: float, rest: float) -> tuple[float, float]:
    """``high + low`` to 64 bits. ``rest`` is what lies below ``low``, and breaks a tie."""
    high, low = _two_sum(high, low)
    fraction, exponent = math.frexp(high)
    # Just below a power of two the spacing halves.
    exponent -= abs(fraction) == 0.5 and low * fraction < 0
    steps = math.ldexp(low, 64 - exponent)
    tied = rest != 0 and steps - np.floor(steps) == 0.5
    whole = np.floor(steps) + (rest > 0) if tied else np.rint(steps)
    return _two_sum(high, math.ldexp(whole, exponent - 64))


@kernel()
def _divided(high: float, low: float, count: int) -> float:
    quotient = high / count
    # Each half of the quotient has 26 bits, so its product with the count is exact.
    fraction, exponent = math.frexp(quotient)
    upper = math.ldexp(np.rint(math.ldexp(fraction, 26)), exponent - 26)
    remainder = high - upper * count - (quotient - upper) * count + low
    return _rounded(quotient, remainder / count, 0.0)[0]


@kernel()
def emulated_sums(rows: np.ndarray, starts: np.ndarray, sizes: np.ndarray, mean: bool) -> np.ndarray:
    sums = np.empty((len(rows), len(starts)))
    for i in range(len(rows)):
        for j in range(len(starts)):
            high = low = 0.0
            for value in rows[i, starts[j] : starts[j] + sizes[j]]:
                high, error = _two_sum(high, value)
                if math.isfinite(high):
                    low, rest = _two_sum(error, low)
                    high, low = _rounded(high, low, rest)
            sums[i, j] = _divided(high, low, sizes[j]) if mean and math.isfinite(high) else high
    return sums
