"""What R's own stopping error excuses. ``moved`` is its converged value, matched as if it were a port's."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rparity.compare.tolerance import ALL_DIGITS, Tolerance
from rparity.compare.walk import compare
from rparity.objects.part import Part

# A result that moves by more than this when R's solvers run on was not merely stopped early.
_SAME_OPTIMUM = 2.0
_NEGLIGIBLE = 7.0


def digits_kept(moved: Sequence[Part]) -> dict[str, tuple[float, float]]:
    """The digits of each part that stay, and its largest move if that is negligible."""
    kept = {}
    for part in moved:
        if part.tolerance is None or not part.size:
            continue
        own, overall = (
            min(each.digits for each in compare(part.port, part.r, Tolerance(ALL_DIGITS, floor, given=True)))
            for floor in (part.tolerance.floor, 1.0)
        )
        if overall >= _SAME_OPTIMUM and own < ALL_DIGITS:
            largest = np.abs(_numbers(part.r)).max(initial=0.0)
            kept[part.name] = own, largest * 10**-overall * (overall >= _NEGLIGIBLE)
    return kept


def with_exact_elements(loose: list[Part], strict: list[Part], moved: Sequence[Part]) -> list[Part]:
    """One vector may hold exact results beside iterative ones. The first are excused nothing."""
    converged = {part.name: part.port for part in moved}
    wrong = {
        part.name: part
        for part in strict
        if part.size and not part.agrees and part.name in converged and _misses(part, converged[part.name])
    }
    return [wrong.get(part.name, part) if part.agrees else part for part in loose]


def _misses(part: Part, converged: Any) -> bool:
    """Whether the port has nothing close to one of the elements that convergence leaves as they are."""
    port, r = np.sort(_numbers(part.port)), _numbers(part.r)
    exact = r[np.isin(r, _numbers(converged)) & (r != 0)]
    if not (port.size and exact.size and part.tolerance):
        return False
    neighbours = port[(np.searchsorted(port, exact) - [[0], [1]]).clip(0, port.size - 1)]
    sizes = np.maximum(np.abs(exact), part.tolerance.floor * np.abs(r).max())
    allowed = np.maximum(10**-part.tolerance.digits * sizes, part.tolerance.atol)
    return bool((np.abs(neighbours - exact).min(axis=0) > allowed).any())


def _numbers(value: Any) -> np.ndarray:
    try:
        found = np.asarray(value, dtype=float).ravel()
    except (TypeError, ValueError):
        return np.empty(0)
    return found[np.isfinite(found)]
