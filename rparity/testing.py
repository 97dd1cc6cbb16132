"""The assertion for parity tests."""

import math
from typing import Any

from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare
from rparity.errors import NothingCompared, ParityError


def assert_parity(
    port: Any,
    r: Any,
    *,
    rtol: float | None = None,
    digits: float | None = None,
    atol: float = 0.0,
    floor: float = 0.0,
    name: str = "value",
) -> None:
    """Assert that every element of the port's value agrees with R's, aligned by label.

    By default 6 digits must agree; give either ``digits`` or the relative tolerance ``rtol`` for another
    number. ``atol`` also lets through any difference up to that size. With ``floor``, elements below that
    share of the largest are judged against that size, which suits residuals and covariances.

    >>> assert_parity([0.5, 2.0000001], [0.5, 2.0])
    """
    __tracebackhide__ = True
    tolerance = Tolerance(_digits(rtol, digits), floor, atol)
    comparisons = compare(port, r, tolerance, name)
    if not any(comparison.size for comparison in comparisons):
        raise NothingCompared(f"Nothing was compared: the port gave {port!r} and R gave {r!r}.")
    if details := [comparison.detail for comparison in comparisons if not comparison.agrees]:
        raise ParityError("\n".join([f"The port differs from R (tolerance {tolerance}).", *details[:20]]))


def _digits(rtol: float | None, digits: float | None) -> float:
    if rtol is None:
        return Tolerance.digits if digits is None else digits
    if digits is not None:
        raise ValueError(f"Give rtol or digits, not both (got rtol={rtol!r} and digits={digits!r}).")
    if not 0 <= rtol < 1:
        raise ValueError(f"rtol must be at least 0 and below 1, got rtol={rtol!r}.")
    return -math.log10(rtol) if rtol else math.inf
