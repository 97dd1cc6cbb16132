"""Run every test, and keep the few causes that say the most."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from rparity.diagnosis import arrangement, coding, constants, refits, solvers, spreads, transforms
from rparity.diagnosis.cause import FIXES, UNTAGGED, Cause
from rparity.diagnosis.evidence import Evidence

MOST_CAUSES = 3

_TESTS: tuple[Callable[[Evidence], Iterator[Cause]], ...] = (
    refits.changed_model,
    solvers.penalty_or_early_stop,
    solvers.shrinkage,
    solvers.stopping_rule,
    spreads.random_stream,
    spreads.weights_meaning,
    spreads.covariance_type,
    coding.event_level,
    coding.reference_level,
    coding.missing_intercept,
    coding.aliased,
    coding.parameterisation,
    arrangement.rows_dropped,
    arrangement.transposed,
    arrangement.reordered,
    transforms.sign_flip,
    transforms.complement,
    transforms.link_scale,
    transforms.rounded,
    constants.ddof,
    constants.constant_factor,
    constants.constant_offset,
)
# Where the first cause holds, the others are its symptoms.
_SYMPTOMS = {
    "event-level": {"sign-flip", "complement", "reordered", "parameterisation", "convergence"},
    "reference-level": {"sign-flip", "constant-offset", "parameterisation"},
    "missing-intercept": {"rows-dropped", "parameterisation", "convergence", "penalised"},
    "aliased": {"parameterisation", "rows-dropped", "convergence"},
    "weights-meaning": {"constant-factor", "ddof", "convergence", "penalised"},
    "rows-dropped": {"convergence", "penalised"},
    UNTAGGED: {"convergence", "penalised"},
    "ddof": {"constant-factor", "parameterisation", "convergence", "penalised"},
    "rounded": {"convergence", "constant-offset", "constant-factor"},
    "random-stream": {"convergence", "ddof", "constant-factor", "constant-offset", "rounded"},
    "parameterisation": {"convergence", "penalised"},
    "sign-flip": {"parameterisation", "convergence", "constant-offset"},
    "reordered": {"parameterisation", "convergence"},
    "transposed": {"parameterisation"},
    "link-scale": {"convergence"},
}
# These change the whole fit, so whatever else differs may follow from them.
_FAR_REACHING = {
    UNTAGGED,
    "random-stream",
    "event-level",
    "reference-level",
    "missing-intercept",
    "aliased",
    "rows-dropped",
    "weights-meaning",
    "penalised",
    "parameterisation",
}
# These guesses fit almost any difference, so any tested cause on the same quantities beats them.
_LAST_RESORTS = {"convergence", "penalised", "weights-meaning", "rows-dropped"}

_PATTERNS = {
    *("ddof", "constant-factor", "constant-offset", "sign-flip", "complement", "link-scale", "rounded"),
    *("parameterisation", "rows-dropped"),
}


def best_causes(evidence: Evidence) -> list[Cause]:
    """At most three causes, best first."""
    with np.errstate(all="ignore"):
        found = [cause for test in _TESTS for cause in test(evidence)] if evidence.differing else []
    tested = [cause for cause in found if not cause.guess]
    kept = [cause for cause in found if not _is_redundant(cause, tested)]
    order = list(FIXES)
    merged = sorted(_merged(kept), key=lambda cause: (cause.guess, order.index(cause.tag)))
    return [replace(c, guess=True) if _rests_on_one_number(c, evidence) else c for c in merged[:MOST_CAUSES]]


def _rests_on_one_number(cause: Cause, evidence: Evidence) -> bool:
    """Among the many relations that the tests allow, one fits a lone number too often."""
    pairs = [pair for pair in evidence.differing if pair.quantity in cause.quantities]
    with np.errstate(all="ignore"):
        numbers = {float(number) for pair in pairs for number in pair.differing[0]}
    return cause.tag in _PATTERNS and not cause.is_refit and len(numbers) == 1


def _is_redundant(cause: Cause, tested: Sequence[Cause]) -> bool:
    if not cause.guess:
        better = [other for other in tested if cause.tag in _SYMPTOMS.get(other.tag, ())]
        # Any wrong fit is short of the optimum, so that is the cause only for want of another.
        if cause.tag == "convergence" and any(other.quantities & cause.quantities for other in better):
            return True
        # Another baseline also moves the cut points and whatever else stands in for an intercept.
        if cause.tag == "parameterisation" and any(other.tag == "reference-level" for other in better):
            return True
    elif any(other.tag in _FAR_REACHING for other in tested):
        return True
    else:
        # A guess stays beside a tested cause that it would be the reason for.
        reasons = {"event-level": ("sign-flip", "complement"), "covariance-type": ("constant-factor",)}
        better = [other for other in tested if other.tag not in reasons.get(cause.tag, ())]
        if cause.tag in _LAST_RESORTS and any(other.quantities & cause.quantities for other in better):
            return True
    return cause.quantities <= {name for other in better for name in other.quantities}


def _merged(causes: Iterable[Cause]) -> list[Cause]:
    """One cause for each tag: its first tested explanation, for all the quantities that it touches."""
    by_tag: dict[str, Cause] = {}
    for cause in sorted(causes, key=lambda cause: cause.guess):
        first = by_tag.setdefault(cause.tag, cause)
        by_tag[cause.tag] = replace(first, quantities=first.quantities | cause.quantities)
    return list(by_tag.values())
