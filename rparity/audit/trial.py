"""Trying a port on inputs that nobody has vetted, where R may refuse or be unstable itself."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rparity.audit.findings import Finding, Section
from rparity.audit.noise import with_noise
from rparity.audit.nudge import nudged_answers
from rparity.audit.run import judge_case
from rparity.audit.suite import Case, Suite
from rparity.errors import RInterrupted
from rparity.oracle import Answer, R

AGREE, REFUSED, UNSTABLE, DIFFER = "agree", "both refuse", "unstable in R", "differ"

# A few nudges show the usual size of R's noise, not its largest, and the port has noise of its own.
_NOISE_MARGIN_DIGITS = 2
_NUDGES = 6


def try_case(
    suite: Suite, case: Case, port: Any, r: R, timeout: float | None = None
) -> tuple[str, Section | None]:
    """The outcome in a few words, and the comparison if there was one. ``r`` must be live."""
    try:
        answer = r.evaluate(suite.r_code, suite.inputs_of(case), timeout=timeout)
        if reason := _set_aside(answer):
            return f"set aside ({reason})", None
        section = judge_case(suite, replace(case, refused=answer.error is not None), port, answer)
        if section.verdict == "not offered":
            return section.verdict, None
        if section.verdict == "agree":
            return AGREE if answer.error is None else REFUSED, section
        return UNSTABLE if _is_noise(section, answer, suite, case, r) else DIFFER, section
    except RInterrupted:
        return "R crashed or hung", None


def _set_aside(answer: Answer) -> str | None:
    """A suite's R code says so where R has no valid reference, as when its optimiser did not converge."""
    return answer.value.get("set_aside") if isinstance(answer.value, Mapping) else None


def _is_noise(section: Section, answer: Answer, suite: Suite, case: Case, r: R) -> bool:
    """Whether R disagrees with itself, after a nudge to the inputs, about as much as the port does."""
    unexplained = tuple(finding for finding in section.findings if finding.verdict in ("differ", "error"))
    for other in nudged_answers(r, suite.r_code, suite.inputs_of(case), _NUDGES):
        if (other.error is None) != (answer.error is None) or _set_aside(other):
            return True
        if other.error is None:
            measured = with_noise(replace(section, findings=unexplained), [other.value])
            unexplained = tuple(finding for finding in measured.findings if not _is_within_noise(finding))
        if not unexplained:
            return True
    return False


def _is_within_noise(finding: Finding) -> bool:
    if finding.noise is None or finding.digits is None:
        return False
    return finding.noise <= finding.digits + _NOISE_MARGIN_DIGITS
