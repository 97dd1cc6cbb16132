"""The assertion for parity tests."""

import math
from collections.abc import Callable
from typing import Any

from rparity.audit.causes import with_causes
from rparity.audit.findings import Finding, Section
from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare
from rparity.diagnosis.evidence import Context
from rparity.errors import NothingCompared, ParityError

# Each is told of every assertion. The pytest plugin listens here to write its audit report.
observers: list[Callable[[Section], None]] = []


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

    By default 6 digits must agree, and whole numbers must be equal; give either ``digits`` or the relative
    tolerance ``rtol`` for another rule. ``atol`` also lets through any difference up to that size. With
    ``floor``, elements below that share of the largest are judged against that size, which suits residuals
    and covariances. The rows of tables pair by key. A failure names its cause; pass related quantities
    together, in dictionaries, and it uses their pattern too.

    >>> assert_parity([0.5, 2.0000001], [0.5, 2.0])
    """
    __tracebackhide__ = True
    tolerance = Tolerance(_digits(rtol, digits), floor, atol, given=rtol is not None or digits is not None)
    comparisons = compare(port, r, tolerance, name)
    if not any(comparison.size for comparison in comparisons):
        raise NothingCompared(f"Nothing was compared: the port gave {port!r} and R gave {r!r}.")
    details = "\n".join([comparison.detail for comparison in comparisons if not comparison.agrees][:20])
    worst = min(comparison.digits for comparison in comparisons)
    finding = Finding(
        name, "differ" if details else "agree", worst, tolerance, details, port_value=port, r_value=r
    )
    section = with_causes(Section(name, "", (finding,)), Context())
    for observer in observers:
        observer(section)
    if details:
        lines = [f"The port differs from R (tolerance {tolerance}).", details, *section.diagnosis]
        raise ParityError("\n".join(lines))


def _digits(rtol: float | None, digits: float | None) -> float:
    if rtol is None:
        return Tolerance.digits if digits is None else digits
    if digits is not None:
        raise ValueError(f"Give rtol or digits, not both (got rtol={rtol!r} and digits={digits!r}).")
    if not 0 <= rtol < 1:
        raise ValueError(f"rtol must be at least 0 and below 1, got rtol={rtol!r}.")
    return -math.log10(rtol) if rtol else math.inf
