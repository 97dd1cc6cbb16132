"""Causes that change each element by one function: sign, complement, link and rounding."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import special

from rparity.diagnosis.cause import Cause
from rparity.diagnosis.evidence import Evidence, Pair, cause, gap, is_whole
from rparity.diagnosis.regression import LINKS

_MOST_DIGITS = 13


def is_negated(pair: Pair) -> bool:
    return pair.reproduced_by(np.negative)


def is_complement(pair: Pair) -> bool:
    probabilities = not ((pair.r.flat < 0) | (pair.r.flat > 1)).any()
    percentages = not pair.is_counts and pair.reproduced_by(lambda port: 100 - port)
    return (probabilities and pair.reproduced_by(lambda port: 1 - port)) or percentages


def related_by(pair: Pair, change: Callable[[np.ndarray], np.ndarray], *, partly: bool = False) -> str | None:
    """The side that ``change`` turns into the other: all of it, or ``partly``, the elements that differ."""
    r, port = pair.differing if partly or pair.aligned is None else pair.aligned
    allowance = pair.allowance if r.size > 1 else min(pair.allowance, 1e-4)
    sources = {"the port's": (port, r), "R's": (r, port)}
    for side, (source, target) in sources.items():
        # Every large number has a probability near 1, so a few whole numbers prove nothing.
        informative = r.size > 2 or not is_whole(target)
        if r.size and informative and (missed := gap(change(source), target)) < allowance:
            # Where a link is flat, it gives nearly one value whatever it is given.
            is_flat = np.unique(source).size > 1 and gap(np.roll(target, 1), target) <= 10 * missed
            if not is_flat:
                return side
    return None


def _is_mirrored(pair: Pair) -> bool:
    """Whether the two are the intervals of a - b and of b - a."""
    r, port = pair.r.flat, pair.port.flat
    return r.size == port.size == 2 and not pair.is_counts and np.allclose(-port[::-1], r, 1e-6, 0)


def sign_flip(evidence: Evidence) -> Iterator[Cause]:
    if negated := list(filter(is_negated, evidence.differing)):
        yield cause("sign-flip", "Every value of {} matches R once negated.", negated)
    if mirrored := [pair for pair in evidence.differing if pair not in negated and _is_mirrored(pair)]:
        yield cause("sign-flip", "The ends of {} match R's once negated and exchanged.", mirrored)
    partly = [pair for pair in evidence.differing if related_by(pair, np.negative, partly=True)]
    if partly := [pair for pair in partly if pair not in negated]:
        yield cause("sign-flip", "The values that differ in {} match R once negated.", partly)


def complement(evidence: Evidence) -> Iterator[Cause]:
    if pairs := list(filter(is_complement, evidence.differing)):
        yield cause("complement", "The port's values of {} and R's add up to one whole.", pairs)


def _softmax(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return special.softmax(values.reshape(shape), axis=1)


def link_scale(evidence: Evidence) -> Iterator[Cause]:
    for pair in evidence.differing:
        # A reciprocal or square of a few values is more often another parameter than another scale.
        links = LINKS.keys() - (
            {"identity", "inverse", "sqrt", "1/mu^2"} if pair.r.size < 5 else {"identity"}
        )
        links |= {regression.link for _, regression in evidence.regressions()} - {"identity"}
        inverses = {link: LINKS[link][1] for link in sorted(links)}
        if pair.r.values.ndim == 2:
            inverses["multinomial logit"] = partial(_softmax, shape=pair.r.values.shape)
        for link, inverse in inverses.items():
            if not pair.is_counts and (side := related_by(pair, inverse)):
                text = f"In {{}}, {side} values are on the {link} scale: the inverse link gives the others."
                yield cause("link-scale", text, [pair])
                break


def _unit(values: np.ndarray, digits: int, *, significant: bool) -> np.ndarray:
    """The step between neighbouring values that are written with so many digits."""
    leading = np.floor(np.log10(np.abs(np.where(values == 0, 1, values)))) + 1 if significant else 0
    return np.broadcast_to(10.0 ** (leading - digits), values.shape)


def _on_grid(values: np.ndarray, unit: np.ndarray) -> bool:
    return bool((np.abs(values - np.round(values / unit) * unit) <= 4e-16 * np.abs(values)).all())


def _rounding(short: np.ndarray, full: np.ndarray) -> str | None:
    """How ``full`` was rounded to give ``short``, if it was."""
    for digits in range(_MOST_DIGITS):
        for significant in (False, True) if digits else (False,):
            unit = _unit(short, digits, significant=significant)
            # Any number is near some one-digit number, so a match needs more digits than that.
            held = np.log10(1 + np.abs(short) / unit).sum()
            if held < 1 or not _on_grid(short, unit):
                continue
            slack = unit * (0.5 if _on_grid(full, unit) else 0.51)
            kind = f"{digits} significant digits" if significant else f"{digits} decimals"
            if (np.abs(short - full) <= slack).all():
                return f"rounded to {kind}"
            if (
                not _on_grid(full, unit)
                and held > 3
                and np.allclose(np.trunc(full / unit) * unit, short, 1e-12, 0)
            ):
                return f"cut off at {kind}"
    single = np.array_equal(short.astype(np.float32), short) and not np.array_equal(
        full.astype(np.float32), full
    )
    return "held in single precision (float32)" if single and gap(short, full) < 1e-3 else None


def rounded(evidence: Evidence) -> Iterator[Cause]:
    for pair in evidence.differing:
        if pair.aligned is None or pair.gap in (0, np.inf) or (pair.is_counts and pair.r.size == 1):
            continue
        r, port = (values[np.isfinite(pair.aligned[0])] for values in pair.aligned)
        for side, short, full in (
            ("the port's values are R's", port, r),
            ("R's values are the port's", r, port),
        ):
            if how := _rounding(short, full):
                yield cause("rounded", f"For {{}}, {side}, {how}.", [pair])
                break
        else:
            yield from _rounded_halves(pair, r, port)


def _rounded_halves(pair: Pair, r: np.ndarray, port: np.ndarray) -> Iterator[Cause]:
    """Both sides round, and a few values fall on the other side of a half."""
    units = (np.full(r.shape, 10.0**-digits) for digits in range(7))
    unit = next((unit for unit in units if _on_grid(r, unit) and _on_grid(port, unit)), None)
    if unit is not None and (np.abs(r - port) < 1.5 * unit).all() and np.mean(r != port) < 0.6:
        text = f"Both sides round {{}} to steps of {unit[0]:g}, and some values are one step apart."
        yield cause("rounded", text, [pair], guess=True)
