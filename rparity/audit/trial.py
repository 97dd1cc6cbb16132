"""Trying a port on inputs that nobody has vetted, where R may refuse or be unstable itself."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rparity.audit.findings import Finding, Section
from rparity.audit.nudge import nudged_answers
from rparity.audit.run import REFUSAL, judge_case
from rparity.audit.suite import Case, Suite
from rparity.compare.align import Mismatch, align
from rparity.compare.digits import relative_errors
from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare
from rparity.errors import RInterrupted
from rparity.oracle import Answer, R

AGREE, REFUSED, UNSTABLE, DIFFER = "agree", "both refuse", "unstable in R", "differ"
FLIPS, SET_ASIDE = "R's refusal flips", "set aside"

# A few nudges show the usual size of R's noise, not its largest, and the port has noise of its own.
_NOISE_MARGIN_DIGITS = 2
_GAP_MARGIN = 1000
_NUDGES = 6
_BARELY = Tolerance(digits=6, atol=1e-13)


def try_case(
    suite: Suite, case: Case, port: Any, r: R, timeout: float | None = None
) -> tuple[str, Section | None]:
    """The outcome in a few words, and the comparison if there was one. ``r`` must be live."""
    try:
        answer = r.evaluate(suite.r_code, suite.inputs_of(case), timeout=timeout)
        if reason := _remark(answer, "set_aside"):
            return f"{SET_ASIDE} ({reason})", None
        section = judge_case(suite, replace(case, refused=answer.error is not None), port, answer)
        if section.verdict == "not offered":
            return section.verdict, None
        if section.verdict == "agree":
            return AGREE if answer.error is None else REFUSED, section
        if reason := _remark(answer, "doubtful"):
            return f"{SET_ASIDE} ({reason})", None
        return _explained(section, answer, suite, case, r), section
    except RInterrupted:
        return "R crashed or hung", None


def _remark(answer: Answer, name: str) -> str | None:
    """A suite's R code says so where R has no valid reference, as when its optimiser did not converge."""
    return answer.value.get(name) if isinstance(answer.value, Mapping) else None


def _explained(section: Section, answer: Answer, suite: Suite, case: Case, r: R) -> str:
    """The outcome of a difference, by whether R disagrees with itself as much after a nudge to the inputs.

    That R stops on one side of a nudge alone explains a disagreement about stopping, and no other.
    """
    unexplained = [finding for finding in section.findings if finding.verdict in ("differ", "error")]
    inputs = suite.inputs_of(case)
    for other in nudged_answers(r, suite.r_code, inputs, _NUDGES):
        if section.findings[0].name == REFUSAL:
            if (other.error is None) != (answer.error is None) or _remark(other, "set_aside"):
                return FLIPS
        elif not (unexplained := [f for f in unexplained if not _moves_as_much(f, other, None)]):
            return UNSTABLE
    # Moving whole numbers may change what they mean, so that counts only where R's answer barely moves.
    for other in nudged_answers(r, suite.r_code, inputs, _NUDGES, whole=True):
        unexplained = [finding for finding in unexplained if not _moves_as_much(finding, other, _BARELY)]
    return DIFFER if unexplained else UNSTABLE


def _moves_as_much(finding: Finding, nudged: Answer, bound: Tolerance | None) -> bool:
    if finding.tolerance is None or finding.digits is None or nudged.error is not None:
        return False
    if (value := nudged.value.get(finding.name)) is None:
        return False
    if bound and not all(leaf.agrees for leaf in compare(value, finding.r_value, bound)):
        return False
    held = min(leaf.digits for leaf in compare(value, finding.r_value, finding.tolerance))
    # An element that is zero but for rounding holds no digits, and must not excuse a large error.
    ours, theirs = (_largest_gap(side, finding.r_value) for side in (finding.port_value, value))
    return held <= finding.digits + _NOISE_MARGIN_DIGITS and ours <= _GAP_MARGIN * theirs


def _largest_gap(value: Any, r_value: Any) -> float:
    """The largest absolute difference, infinite for text and for shapes or missing values that differ."""
    try:
        aligned = align(value, r_value)
    except Mismatch:
        return np.inf
    if aligned.r.dtype == object:
        return np.inf
    differing = relative_errors(aligned.port, aligned.r) > 0
    with np.errstate(invalid="ignore"):
        gaps = np.abs(aligned.port[differing] - aligned.r[differing])
    return float(np.where(np.isnan(gaps), np.inf, gaps).max(initial=0.0))
