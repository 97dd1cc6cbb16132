"""Causes in how a model is written down: its event, baseline, intercept, columns and parameters."""

from collections.abc import Iterator

import numpy as np

from rparity.diagnosis.cause import Cause
from rparity.diagnosis.evidence import SOLVER_NOISE, Evidence, Pair, cause, distance, gap
from rparity.diagnosis.regression import Curve
from rparity.diagnosis.transforms import is_complement, is_negated, related_by

_MOST_REBASED = 200
_ESTIMATES = ("coefficients", "ratios", "zeta")
_FREE_OF_CODING = ("fitted_values", "linear_predictors", "residuals", "deviance", "log_lik", "sigma")


def _is_estimates(evidence: Evidence, pair: Pair) -> bool:
    """Whether the pair is a model's coefficients, by its labels or by R's own model."""
    role = evidence.role_of(pair)
    return role in _ESTIMATES if role else bool(pair.r.intercepts.any()) and not pair.r.is_symmetric


def _same_fit(evidence: Evidence) -> list[Pair]:
    """The agreeing pairs that show both sides to have found the same fit."""
    if known := [pair for pair in evidence.pairs if evidence.role_of(pair) in _FREE_OF_CODING]:
        same = all(pair.is_close for pair in known if pair.r.size > 1)
        return [pair for pair in known if same and pair.gap < (SOLVER_NOISE if pair.r.size > 1 else 1e-7)]
    if any(not pair.is_short and not pair.is_close for pair in evidence.differing):
        return []
    alike = (pair for pair in evidence.close if not pair.is_short or (pair.r.size == 1 and pair.agrees))
    return sorted(alike, key=lambda pair: -pair.r.size)


def event_level(evidence: Evidence) -> Iterator[Cause]:
    if any(_is_estimates(evidence, pair) and pair.r.flat.min() < 0 for pair in evidence.close):
        return
    negated = [pair for pair in evidence.differing if is_negated(pair)]
    negated += [pair for pair in evidence.differing if pair.r.size > 1 and pair.reproduced_by(np.reciprocal)]
    complements = list(filter(is_complement, evidence.differing))
    mirrored = [
        pair
        for pair in evidence.differing
        if pair.r.size > 1 and gap(-pair.port.flat[::-1], pair.r.flat) < pair.allowance
    ]
    estimates = [pair for pair in negated if _is_estimates(evidence, pair)]
    binary = any(regression.family == "binomial" for _, regression in evidence.regressions())
    if negated and complements:
        text = "In {}, the estimates change sign and the probabilities are one minus R's."
        yield cause("event-level", text, negated + complements)
    elif negated and mirrored:
        text = "In {}, the slopes change sign and the cut points are mirrored: the levels run the other way."
        yield cause("event-level", text, negated + mirrored)
    elif any(not pair.is_short for pair in evidence.close):
        return
    elif estimates and (binary or not evidence.context.models):
        text = "Modelling the other outcome level would reverse every sign in {}."
        yield cause("event-level", text, negated, guess=True)
    elif complements and binary and not any(_is_estimates(evidence, pair) for pair in evidence.close):
        text = "Modelling the other outcome level would give these values of {}."
        yield cause("event-level", text, complements, guess=True)


def _is_rebased(r: np.ndarray, port: np.ndarray) -> bool:
    """Whether the port's values are R's, measured from another level.

    The old baseline then gets minus the new one's effect, the other levels lose that effect, and the
    intercept gains it, once for each factor. Labels and order play no part.
    """
    allowance = SOLVER_NOISE * np.median(np.abs(r))
    moved = port[distance(port, r) > allowance]
    shifts = np.concatenate([[0.0], -moved[distance(-moved, r) <= allowance]])
    if shifts.size == 1 or shifts.size > moved.size or not np.isfinite(port).all():
        return False
    once = np.concatenate([np.add.outer(r, shifts), np.subtract.outer(r, shifts)]).ravel()
    rest = moved[(distance(moved, once) > allowance) & (distance(-moved, r) > allowance)]
    # Only intercepts and main effects gather several shifts, so few values may be left.
    twice = np.add.outer(r, np.add.outer(shifts, shifts)).ravel()
    rest = rest[distance(rest, twice) > allowance / 10]
    return rest.size <= moved.size // 4 and once.size * allowance < 0.2 * np.ptp(once)


def reference_level(evidence: Evidence) -> Iterator[Cause]:
    for pair in evidence.differing:
        r, port = pair.r.flat, pair.port.flat
        if r.size != port.size or r.size > _MOST_REBASED or (pair.is_coarse and not pair.is_short):
            continue
        if _is_rebased(r, port) or (min(r.min(), port.min()) > 0 and _is_rebased(np.log(r), np.log(port))):
            yield cause("reference-level", "Measuring {} from another level reproduces R.", [pair])
        elif _swaps_a_level(pair):
            same_fit = _same_fit(evidence)
            text = "Each side of {} has a level that the other lacks" + ", for the same fit" * bool(same_fit)
            yield cause("reference-level", f"{text}.", [pair], guess=not same_fit)


def _swaps_a_level(pair: Pair) -> bool:
    """Whether each factor whose labels differ has just one of its own on each side.

    Other contrasts rename all of a factor's columns, and another baseline only one.
    """
    stems = [
        [label[:1] for label in one.labels if label not in other.labels and not {":", "("} & set(label)]
        for one, other in ((pair.r, pair.port), (pair.port, pair.r))
    ]
    return pair.labels_differ and sorted(stems[0]) == sorted(set(stems[1])) == sorted(stems[1]) != []


def missing_intercept(evidence: Evidence) -> Iterator[Cause]:
    for pair in evidence.differing:
        for side, full, short in (("the port", pair.r, pair.port), ("R", pair.port, pair.r)):
            if not pair.is_short or full.size - short.size != max(1, full.intercepts.sum()):
                continue
            slopes = full.flat[~full.intercepts] if full.intercepts.any() else full.flat[1:]
            labelled = bool(full.intercepts.any()) and not short.intercepts.any()
            known = labelled or (not full.labels and _is_estimates(evidence, pair))
            if gap(np.sort(short.flat), np.sort(slopes)) < SOLVER_NOISE and (labelled or not full.labels):
                text = f"The slopes in {{}} agree, but {side} leaves the intercept out."
                yield cause("missing-intercept", text, [pair], guess=not known)
            elif (labelled or not (full.labels or known)) and not _same_fit(evidence):
                text = f"In {{}}, {side} has no intercept, and the slopes move to make up for it."
                yield cause("missing-intercept", text, [pair], guess=not (labelled and short.labels))
        first = pair.r.intercepts if pair.r.labels else np.arange(pair.r.size) == 0
        if pair.aligned and pair.is_short and pair.r.size > 1 and first.any():
            r, port = pair.aligned
            if r[first].all() and not port[first].any() and port[~first].all():
                text = "The port's intercept in {} is exactly zero."
                yield cause("missing-intercept", text, [pair], guess=True)


def aliased(evidence: Evidence) -> Iterator[Cause]:
    same_fit = _same_fit(evidence)
    has_alias = any(
        np.isnan(model.quantities.get("coefficients", 0)).any() for model in evidence.context.models
    )
    for pair in evidence.differing:
        known = _is_estimates(evidence, pair) or (has_alias and evidence.role_of(pair) == "std_errors")
        missing = np.isnan(pair.r.flat)
        if pair.is_short and 0 < missing.sum() < missing.size and not np.isnan(pair.port.flat).any():
            text = "R gives NA in {} for a column that the others determine, and the port does not."
            spread = pair.differing[0].size > 0
            if known or spread or same_fit:
                yield cause("aliased", text, [pair], guess=not (known or (spread and same_fit)))
        elif same_fit and pair.is_short and _has_more_terms(pair):
            text = "The port has more values in {} than R for the same fit, so some are redundant."
            yield cause("aliased", text, [pair], guess=not known)


def _has_more_terms(pair: Pair) -> bool:
    only_an_intercept = pair.port.intercepts.any() and not pair.r.intercepts.any()
    return 1 < pair.r.size < pair.port.size and pair.port.values.ndim == 1 and not only_an_intercept


def _has_log_gaps(pair: Pair) -> bool:
    """Whether the last values are the steps between R's, or their logarithms."""
    r, port = pair.r.flat, pair.port.flat
    return (pair.r.values.ndim == 1 and r.size == port.size) and any(
        gap(np.cumsum([port[first], *steps(port[first + 1 :])]), r[first:]) < pair.allowance
        and gap(port[first + 1 :], r[first + 1 :]) > pair.gap / 2
        for first in range(r.size - 1)
        for steps in (np.exp, np.positive)
    )


def _is_unconstrained(pair: Pair) -> bool:
    """Whether the port has a row for every class, whose differences from one of them are R's rows."""
    if pair.port.values.ndim != 2 or pair.port.size > _MOST_REBASED:
        return False
    return any(
        gap(np.sort(np.delete(rows - rows[base], base, axis=0), axis=None), np.sort(pair.r.flat)) < 0.01
        for rows in (pair.port.values, pair.port.values.T)
        for base in range(len(rows))
    )


def _conversion(evidence: Evidence, pair: Pair) -> str | None:
    """A known change of parameters that gives R's values."""
    if _has_log_gaps(pair):
        return "In {}, the port holds a first value and steps, or their logs; summed, they give R's."
    if _is_unconstrained(pair):
        return "In {}, the port has a row for every class; the differences from one class are R's."
    forms: dict[str, Curve] = {"square": np.square}
    # Turning every odds ratio over, or taking every exponential, has a cause of its own.
    if pair.r.size == 1 or not _is_estimates(evidence, pair) or pair.differing[0].size < pair.r.size:
        forms["reciprocal"] = np.reciprocal
    if pair.r.size == 1 or pair.differing[0].size < pair.r.size:
        forms["exponential"] = np.exp
    found = (name for name, form in forms.items() if related_by(pair, form, partly=True))
    return next((f"Where the sides of {{}} differ, one is the {name} of the other." for name in found), None)


def parameterisation(evidence: Evidence) -> Iterator[Cause]:
    same_fit = _same_fit(evidence)
    fit_may_be_same = all(pair.is_short for pair in evidence.differing)
    for pair in evidence.differing:
        if not pair.is_short or pair.is_counts or pair.is_close:
            continue
        estimates, alike = _is_estimates(evidence, pair), pair.r.size == pair.port.size > 1
        if text := _conversion(evidence, pair):
            yield cause("parameterisation", text, [pair])
        elif alike and same_fit and pair.gap > 0.03 and not _only_spreads_differ(evidence, pair):
            text = f"The values of {{}} differ although `{same_fit[0].name}` agrees: one fit in other terms."
            if estimates or not evidence.context.models:
                # A lone number of unknown meaning may agree whatever the fit.
                shown = bool(evidence.role_of(same_fit[0])) or same_fit[0].r.size > 1
                yield cause(
                    "parameterisation", text, [pair], guess=not (estimates and shown and pair.labels_differ)
                )
        elif alike and estimates and fit_may_be_same and pair.labels_differ and not _swaps_a_level(pair):
            text = "The two sides of {} have as many terms, under other names."
            yield cause("parameterisation", text, [pair], guess=True)


def _only_spreads_differ(evidence: Evidence, pair: Pair) -> bool:
    """Whether the pair may be standard errors or tests: estimates of its size agree."""
    role = evidence.role_of(pair)
    if role is not None:
        return role not in _ESTIMATES
    sizes = (pair.r.size, *pair.r.values.shape)
    return any(other.r.size in sizes for other in evidence.close)
