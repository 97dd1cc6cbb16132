"""How many digits two arrays of numbers share, element by element."""

import numpy as np
from numpy.typing import NDArray

from rparity.compare.tolerance import ALL_DIGITS, Tolerance

_NOISE = 64 * np.finfo(float).eps


def relative_errors(port: NDArray, r: NDArray, floor: float = 0.0) -> NDArray[np.float64]:
    """Each difference over the size of R's element: 0 where both are missing, infinite where one is."""
    with np.errstate(all="ignore"):
        sizes = np.abs(r)
        if floor:
            np.maximum(sizes, floor * sizes.max(where=np.isfinite(sizes), initial=0.0), out=sizes)
        errors = np.abs(port - r)
        errors /= sizes
    if (undefined := np.flatnonzero(np.isnan(errors))).size:
        ours, theirs = port[undefined], r[undefined]
        errors[undefined] = np.where((ours == theirs) | (np.isnan(ours) & np.isnan(theirs)), 0.0, np.inf)
    return errors


def to_digits(error: float) -> float:
    return ALL_DIGITS if error <= 10**-ALL_DIGITS else max(0.0, -float(np.log10(error)))


def digits_of_agreement(port: NDArray, r: NDArray, tolerance: Tolerance) -> tuple[NDArray, NDArray[np.bool_]]:
    """The relative errors, and which elements are within the tolerance."""
    errors = relative_errors(port, r, tolerance.floor)
    limit = 10.0**-tolerance.digits
    within = errors <= limit
    if within.all():
        return errors, within
    outside = np.flatnonzero(~within)
    with np.errstate(invalid="ignore"):
        gaps = np.abs(port[outside] - r[outside])
    if limit > 0 and (typical := _typical_size(port, r)):
        # What is left after cancellation carries the rounding error of its neighbours, not its own.
        noise = (gaps <= _NOISE * typical) & (np.abs(r[outside]) < typical * 1e-3)
        errors[outside[noise]] = gaps[noise] / typical
        within[outside[noise]] = True
    within[outside] |= gaps <= tolerance.atol
    return errors, within


def _typical_size(port: NDArray, r: NDArray) -> float:
    """The median size of R's larger elements, or 0 for values that show no sign of cancellation.

    Values that are all positive, such as tail probabilities or variances, mean every digit however small.
    """
    if r.dtype.kind != "c" and not (np.any(port <= 0) or np.any(r <= 0)):
        return 0.0
    sizes = np.abs(r[np.isfinite(r)])
    sizes = sizes[sizes > _NOISE * sizes.max(initial=0.0)]
    return float(np.quantile(sizes, 0.5, method="lower")) if sizes.size else 0.0
