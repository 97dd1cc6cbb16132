"""How many digits two arrays of numbers share, element by element."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rparity.compare.tolerance import ALL_DIGITS, Tolerance

_EPSILON = np.finfo(float).eps
_NOISE = 64 * _EPSILON
# Beside neighbours larger than this, a small element may well be a quantity of another kind.
_LARGEST_NEIGHBOUR = 1e6
# What a long sum can lose on its way to a whole number.
_SUMMED = 1e-12
_EXACT_IN_DOUBLES = 2.0**53
_MOST_MONEY = 1e12  # from here on, any double is nearly a whole number of cents
_OF_SPREAD = 1e-3
LOST_TO_ONE = 3e-16


@dataclass(frozen=True)
class Scale:
    """What R's side shows about a column beyond its own values.

    ``largest`` is the largest element of the matrix that holds it, for a floor. The columns of a
    ``covariance`` all cancel towards zero. ``tails`` marks p-values, which never do.
    """

    largest: float | None = None
    covariance: bool = False
    tails: NDArray[np.bool_] | bool = False

    @classmethod
    def of(cls, matrix: NDArray) -> "Scale":
        largest = _largest(np.abs(matrix))
        square = matrix.ndim == 2 and len(matrix) == matrix.shape[1] and matrix.dtype.kind == "f"
        symmetric = square and np.allclose(matrix, matrix.T, 1e-9, _NOISE * largest, equal_nan=True)
        return cls(largest, bool(symmetric and np.any(matrix < 0)))


ALONE = Scale()


def _largest(sizes: NDArray) -> float:
    return float(sizes.max(where=np.isfinite(sizes), initial=0))


def _gaps(port: NDArray, r: NDArray) -> NDArray[np.float64]:
    if port.dtype.kind == r.dtype.kind == "i":
        # Doubles cannot tell neighbouring integers apart past 2^53.
        return (np.maximum(port, r) - np.minimum(port, r)).view(np.uint64).astype(float)
    return np.abs(port - r).astype(float, copy=False)


def relative_errors(
    port: NDArray, r: NDArray, floor: float = 0.0, largest: float | None = None
) -> NDArray[np.float64]:
    """Each difference over the size of R's element: 0 where both are missing, infinite where one is."""
    with np.errstate(all="ignore"):
        sizes = np.abs(r).astype(float, copy=False)
        if floor:
            np.maximum(sizes, floor * (_largest(sizes) if largest is None else largest), out=sizes)
        errors = _gaps(port, r)
        errors /= sizes
    if (undefined := np.flatnonzero(np.isnan(errors))).size:
        ours, theirs = port[undefined], r[undefined]
        errors[undefined] = np.where((ours == theirs) | (np.isnan(ours) & np.isnan(theirs)), 0.0, np.inf)
    return errors


def to_digits(error: float) -> float:
    return ALL_DIGITS if error <= 10**-ALL_DIGITS else max(0.0, -float(np.log10(error)))


def digits_of_agreement(
    port: NDArray, r: NDArray, tolerance: Tolerance, scale: Scale = ALONE
) -> tuple[NDArray, NDArray[np.bool_]]:
    """The relative errors of one column, and which elements are within the tolerance."""
    if (same := port == r).all():
        return np.zeros(len(r)), same
    errors = relative_errors(port, r, tolerance.floor, scale.largest)
    limit = 10.0**-tolerance.digits
    within = errors <= limit
    with np.errstate(invalid="ignore"):
        if not tolerance.given and r.dtype.kind != "c" and port.dtype.kind != "c":
            within[_other_whole_numbers(port, r, within & ~same, limit)] = False
            within[_other_cents(port, r, within & ~same)] = False
            if tolerance.digits == Tolerance.digits:
                within[_hidden_by_offset(errors, r, limit)] = False
        if within.all():
            return errors, within
        outside = np.flatnonzero(~within)
        gaps = _gaps(port[outside], r[outside])
        if limit > 0 and (typical := _typical_size(r)):
            noise = _is_residue(r, typical, scale)[outside] & (gaps <= _NOISE * typical)
            errors[outside[noise]] = gaps[noise] / typical
            within[outside[noise]] = True
        if limit > 0:
            within[outside] |= _is_complement(r[outside]) & (gaps <= LOST_TO_ONE)
        if tolerance.atol:
            within[outside] |= gaps <= tolerance.atol
    return errors, within


def _is_complement(r: NDArray) -> NDArray[np.bool_] | bool:
    """What R subtracted from 1 is a small multiple of its rounding unit, and seldom a power of 2."""
    if r.dtype.kind != "f":
        return False
    units = r.clip(0, 1) * _EXACT_IN_DOUBLES
    return (units > 8) & (units < 1e7) & (units == np.rint(units)) & (np.frexp(r)[0] != 0.5)


def _other_whole_numbers(port: NDArray, r: NDArray, close: NDArray[np.bool_], limit: float) -> NDArray:
    """The positions, among those that are close, at which R has a count or an ID and the port another."""
    whole = r == np.rint(r)
    positions = np.flatnonzero(close & whole & (r != 0))
    if not positions.size or port.dtype.kind == r.dtype.kind == "i":
        return positions
    ours, sizes = port[positions], np.abs(r[positions])
    gaps = _gaps(ours, r[positions])
    rounding = _SUMMED * sizes
    if np.all(whole | np.isnan(r)):
        other = gaps > np.maximum(limit, np.minimum(rounding, 0.25))
    else:
        # Among fractions, a whole number may be a computed value that only happens to be whole.
        other = (ours == np.rint(ours)) & (gaps > _NOISE * sizes)
    # Every double is whole from 2^53 on, so there only an integer type shows what the number is.
    return positions[other & ((sizes < _EXACT_IN_DOUBLES) | ("i" in (port.dtype.kind, r.dtype.kind)))]


def _other_cents(port: NDArray, r: NDArray, close: NDArray[np.bool_]) -> NDArray:
    """The close positions at which two columns that are rounded to two decimals are more than one apart."""
    if not _has_two_decimals(r[:100]):  # which rules out most columns cheaply
        return np.empty(0, np.intp)
    positions = np.flatnonzero(close)
    positions = positions[
        (_gaps(port[positions], r[positions]) > 0.011) & (np.abs(r[positions]) < _MOST_MONEY)
    ]
    is_money = positions.size and _has_two_decimals(r) and _has_two_decimals(port)
    return positions if is_money else positions[:0]


def _has_two_decimals(values: NDArray) -> bool:
    cents = 100 * values[np.isfinite(values)].astype(float)
    return bool((np.abs(cents - cents.round()) <= 4 * _EPSILON * np.abs(cents)).all())


def _hidden_by_offset(errors: NDArray, r: NDArray, limit: float) -> NDArray:
    """Where all values begin alike, as times or limits around a large mean do, the rest is what they say."""
    positions = np.flatnonzero(errors > limit * _OF_SPREAD)
    if not positions.size or not (values := r[np.isfinite(r)].astype(float)).size:
        return positions[:0]
    spread = np.ptp(values) / (np.abs(values).max() or 1.0)
    # Values that agree with each other may be one value, but for a solver's error.
    return positions[errors[positions] > _OF_SPREAD * spread] if spread > limit else positions[:0]


def _typical_size(r: NDArray) -> float:
    """The median size of R's larger elements."""
    sizes = np.abs(r[np.isfinite(r)])
    sizes = sizes[sizes > _NOISE * sizes.max(initial=0)]
    return min(float(np.quantile(sizes, 0.5, method="lower")), _LARGEST_NEIGHBOUR) if sizes.size else 0.0


def _is_residue(r: NDArray, typical: float, scale: Scale) -> NDArray[np.bool_]:
    """Which of R's elements are left after cancellation, and so carry their neighbours' rounding error.

    Values that are never negative, such as tail probabilities or variances, mean every digit however small.
    """
    sizes = np.abs(r)
    small = sizes < typical * 1e-3
    if r.dtype.kind == "c" or scale.covariance:
        return small
    negative = r < 0
    # Cancellation leaves zero or about a rounding unit. What is positive and far below that was computed.
    faint = sizes < typical * _EPSILON * 1e-3
    signed = negative.any() & (~faint | negative | np.any(negative & (sizes < _NOISE * typical)))
    return small & ((r == 0) | (signed & ~np.asarray(scale.tails)))


def spelled_digits(digits: float) -> str:
    """Rounded down, so that a value which misses six digits never shows as 6.0."""
    return f"{np.floor(digits * 10) / 10:.1f}"
