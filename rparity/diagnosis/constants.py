"""Causes that leave one constant between the sides: a divisor, a factor or an offset."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from rparity.diagnosis.cause import Cause
from rparity.diagnosis.evidence import Evidence, Pair, cause, gap, is_whole

_NAMED_FACTORS = (
    math.log(10),
    math.log(2),
    math.pi,
    math.sqrt(2 * math.pi),
    180 / math.pi,
    special.ndtri(0.75),
)
_POWERS = {1.0: "{}", 0.5: "sqrt({})", 1.5: "({})^1.5", 2.0: "({})^2"}
MOST_LOST_DEGREES = 20


def common_factor(pair: Pair) -> float | None:
    """The one ratio, port over R, of all the elements that differ."""
    r, port = pair.differing
    factor = float(np.median(port / r)) if r.size and pair.gap < np.inf else np.nan
    # The factor is fitted, so two or three elements must share it more closely to be past chance.
    allowance = min(pair.allowance, pair.gap * 10.0 ** (min(r.size, 4) - 6))
    return factor if 0 < abs(factor) < np.inf and gap(port / factor, r) < allowance else None


def _common_offset(pair: Pair) -> float | None:
    r, port = pair.differing
    offset = float(np.median(port - r)) if r.size and pair.gap < np.inf else 0.0
    return offset if offset and np.abs(port - r - offset).max() < 1e-4 * abs(offset) else None


def _is_varied(pair: Pair) -> bool:
    """Whether enough distinct elements differ for a constant between them to be more than arithmetic."""
    r = pair.differing[0]
    return np.unique(r).size > 3 or np.ptp(r) > 0.01 * np.abs(r).max()


def _is_multiple(one: float, other: float, multiples: tuple[float, ...] = (1, 2, 0.5)) -> bool:
    return any(math.isclose(abs(one), multiple * abs(other), rel_tol=1e-5) for multiple in multiples)


def _is_shared(pair: Pair, constants: dict[Pair, float], evidence: Evidence) -> bool:
    """Whether only constants differ, and another quantity has this one, its double or its half."""
    first = pair.differing[0][0]
    return len(constants) == len(evidence.differing) and any(
        _is_multiple(constant, constants[pair]) and not _is_multiple(other.differing[0][0], first)
        for other, constant in constants.items()
        if not (pair.is_counts or other.is_counts or other.is_close)
    )


def _is_round(number: float) -> bool:
    """Whether a few digits spell the number, to many more digits than that."""
    return not number or any(
        abs(float(f"{number:.{digits}g}") / number - 1) < 10.0 ** -(digits + 4) for digits in range(1, 6)
    )


def _known_divisors(ratio: float, counts: set[int]) -> str | None:
    for n in sorted(counts):
        for kept in (0, 1):
            for lost in range(kept + 1, min(MOST_LOST_DEGREES, n // 4) + 1):
                for power, form in _POWERS.items():
                    error = abs(math.log(ratio) - power * math.log((n - kept) / (n - lost)))
                    if error < 1e-4 / n and (power <= 1 or lost == 1):
                        return form.format(f"{n - kept} / {n - lost}")
    return None


def _implied_divisors(ratios: np.ndarray) -> str | None:
    """Each ratio may have a sample size of its own, as the spreads of groups do."""
    for power in (1.0, 0.5):
        sizes = 1 / (1 - ratios ** (-1 / power))
        whole = np.round(sizes)
        error = np.abs(sizes - whole) / np.maximum(1e-6, 1e-14 * whole**2)
        if (error < 1).all() and whole.min() >= 2 and 5 <= whole.max() < 1e6:
            listed = ", ".join(f"{size:.0f}" for size in np.unique(whole)[:5])
            return f"{_POWERS[power].format('n / (n - 1)')}, with n = {listed}"
    return None


def ddof(evidence: Evidence) -> Iterator[Cause]:
    for pair in evidence.differing:
        r, port = pair.differing
        if pair.is_counts or not r.size or not (port / r > 0).all():
            continue
        ratios = np.maximum(port / r, r / port)
        factor = common_factor(pair)
        ratio = float(np.median(ratios))
        known = _known_divisors(ratio, evidence.row_counts) if factor else None
        if divisors := known or (_implied_divisors(ratios) if factor or not pair.is_coarse else None):
            # 1.1 is 11 / 10, but unless there are 11 rows it is more often just 1.1.
            is_round = math.isclose(ratio, round(ratio, 2), rel_tol=1e-9)
            counted = round(ratio / (ratio - 1), 6) in evidence.row_counts
            guess = (is_round and not counted) or (pair.is_coarse and not known)
            yield cause("ddof", f"The two sides of {{}} differ by exactly {divisors}.", [pair], guess=guess)


def _is_known_factor(pair: Pair, size: float) -> bool:
    """Whether a single value's factor is one that somebody would choose."""
    if _is_round(pair.differing[0][0]):
        return not pair.is_counts and (size in (2, 0.5) or is_whole(np.round(np.log10(size), 9)))
    forms = (size, 1 / size, size**2, size**-2)
    named = any(abs(form / known - 1) < 1e-7 for form in forms for known in _NAMED_FACTORS)
    return named or (abs(size - 1) > 1e-3 and any(map(_is_round, forms)))


def constant_factor(evidence: Evidence) -> Iterator[Cause]:
    factors = {pair: factor for pair in evidence.differing if (factor := common_factor(pair))}
    logarithms = {pair: math.log(abs(factor)) for pair, factor in factors.items()}
    for pair, factor in factors.items():
        # Weights that lag by an iteration scale a few errors alike too, but only just.
        slight = abs(factor - 1) < (1e-4 if pair.is_short else 1e-7)
        if slight or abs(factor + 1) < 1e-3 or abs(logarithms[pair]) > 300:
            continue
        if _is_varied(pair) or _is_known_factor(pair, abs(factor)) or _is_shared(pair, logarithms, evidence):
            part = "" if pair.differing[0].size >= np.count_nonzero(pair.r.flat) else " that differ"
            yield cause(
                "constant-factor", f"The port's values of {{}}{part} are R's times {factor:.7g}.", [pair]
            )


def _likelihood_constants(evidence: Evidence) -> Iterator[float]:
    """The terms of a log-likelihood that packages keep or drop."""
    yield 0.0
    for n in evidence.row_counts:
        yield n / 2 * math.log(2 * math.pi)
    for column in evidence.columns:
        if is_whole(column):
            yield float(np.nansum(special.gammaln(column + 1)))
    for model in evidence.context.models:
        if {"log_lik", "deviance"} <= model.quantities.keys():
            yield float(model.quantities["log_lik"][0] + model.quantities["deviance"][0] / 2)
    for _, regression in evidence.regressions():
        trials, successes = regression.weights, regression.weights * regression.y
        yield float(np.log(trials[trials > 0]).sum() / 2)
        yield float(np.log(special.binom(trials, successes)).sum())


def _is_known_offset(offset: float, evidence: Evidence) -> bool:
    """Whether the offset is round, or a likelihood's constant plus parameters as AIC and BIC count them."""
    constants = np.fromiter(_likelihood_constants(evidence), float)
    rests = offset + np.outer(constants, [-2, -1, 1, 2]).reshape(-1, 1)
    steps = rests / np.array([0.5, *np.log(list(evidence.row_counts))])
    return _is_round(offset) or (0.1 < abs(offset) < 1e8 and (np.abs(steps - np.round(steps)) < 1e-7).any())


def constant_offset(evidence: Evidence) -> Iterator[Cause]:
    offsets = {pair: offset for pair in evidence.differing if (offset := _common_offset(pair))}
    for pair, offset in offsets.items():
        throughout = pair.differing[0].size == np.isfinite(pair.r.flat).sum()
        part, sign = "" if throughout else " that differ", "plus" if offset > 0 else "minus"
        text = f"The port's values of {{}}{part} are R's {sign} {abs(offset):.7g}."
        if pair.is_counts:
            off_by_one = abs(offset) == 1 and all(other.is_counts for other in evidence.differing)
            if throughout and (_is_varied(pair) or off_by_one):
                yield cause("constant-offset", text, [pair], guess=not _is_varied(pair))
        elif (_is_varied(pair) and (throughout or not pair.is_coarse)) or _is_shared(pair, offsets, evidence):
            yield cause("constant-offset", text, [pair])
        elif throughout and _is_known_offset(offset, evidence):
            # Two round numbers are always a round number apart.
            trivial = _is_round(pair.differing[0][0])
            if not trivial or is_whole(np.round(offset, 9)):
                yield cause("constant-offset", text, [pair], guess=trivial)
