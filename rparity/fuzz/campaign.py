"""Running a port beside live R on drawn inputs until they differ, and shrinking that difference."""

import contextlib
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import hypothesis
from hypothesis.strategies import SearchStrategy

from rparity.audit.findings import Finding, Section
from rparity.audit.nudge import nudged_answers
from rparity.audit.run import REFUSAL, judge, judge_case
from rparity.audit.suite import Case, Inputs, Suite
from rparity.errors import RInterrupted
from rparity.fuzz.rows import delete_rows
from rparity.oracle import Answer, R
from rparity.recordings.key import Key
from rparity.values import from_python

AGREE, REFUSED, UNSTABLE, DIFFER = "agree", "both refuse", "unstable in R", "differ"
NOT_OFFERED, R_FAILED = "not offered", "R crashed or hung"

# A few nudges show the usual size of R's noise, not its largest, and the port has noise of its own.
_NOISE_MARGIN_DIGITS = 2
_NUDGES = 6
_CASE_SECONDS = 60


@dataclass(frozen=True)
class Failure:
    """The smallest inputs found on which the port differs."""

    inputs: Inputs
    section: Section


@dataclass
class Campaign:
    """How the distinct cases of one suite came out. Those tried while shrinking are not counted."""

    suite: Suite
    counts: Counter[str] = field(default_factory=Counter)
    failure: Failure | None = None

    @property
    def compared(self) -> int:
        return self.counts[AGREE] + self.counts[DIFFER]

    def __str__(self) -> str:
        outcomes = ", ".join(f"{count} {outcome}" for outcome, count in self.counts.most_common())
        return f"{self.counts.total()} cases" + f": {outcomes}" * bool(outcomes)


class _Stop(BaseException):
    """Ends a Hypothesis run. An ordinary exception would count as a failure to shrink."""


class _Differs(Exception):
    pass


def run_campaign(
    suite: Suite,
    strategy: SearchStrategy[Inputs],
    port: Any,
    r: R,
    *,
    seed: int,
    seconds: float | None,
    cases: int | None,
    shrink_seconds: float,
) -> Campaign:
    """Search until the time or the number of cases is used up, or a difference is found and shrunk."""
    campaign = Campaign(suite)
    seen: dict[str, tuple[str, Section | None]] = {}
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)

    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=10**9 if cases is None else 20 * cases,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
        report_multiple_bugs=False,
    )
    @hypothesis.given(strategy)
    def search(drawn: Inputs) -> None:
        nonlocal deadline
        searching = campaign.failure is None
        if seen and (time.monotonic() > deadline or (searching and campaign.counts.total() == cases)):
            raise _Stop
        inputs = {**suite.defaults, **drawn}
        if (checksum := Key("", from_python(inputs)).checksum) not in seen:
            seen[checksum] = _try(suite, inputs, port, r)
            campaign.counts[seen[checksum][0]] += searching
        outcome, section = seen[checksum]
        if outcome == DIFFER and section is not None:
            if searching:
                deadline = time.monotonic() + shrink_seconds / 2
            campaign.failure = Failure(inputs, section)
            raise _Differs

    with contextlib.suppress(_Stop, _Differs):
        search()
    campaign.counts = +campaign.counts
    if campaign.failure:
        campaign.failure = _with_fewer_rows(suite, campaign.failure, port, r, shrink_seconds / 2)
    return campaign


def _with_fewer_rows(suite: Suite, failure: Failure, port: Any, r: R, seconds: float) -> Failure:
    deadline = time.monotonic() + seconds

    def symptoms(section: Section) -> list[tuple[str, str, bool]]:
        return [(finding.name, finding.verdict, " NA " in finding.detail) for finding in section.findings]

    def still_fails(inputs: Inputs) -> bool:
        nonlocal failure
        section = _try(suite, inputs, port, r)[1] if time.monotonic() < deadline else None
        if section is None or symptoms(section) != symptoms(failure.section):
            return False
        failure = Failure(inputs, section)
        return True

    # With few enough rows one side refuses anything, which would be another difference.
    if failure.section.findings[0].name != REFUSAL:
        delete_rows(failure.inputs, still_fails)
    return failure


def _try(suite: Suite, inputs: Inputs, port: Any, r: R) -> tuple[str, Section | None]:
    try:
        answer = r.evaluate(suite.r_code, inputs, timeout=_CASE_SECONDS)
        if isinstance(answer.value, Mapping) and (reason := answer.value.get("set_aside")):
            return f"set aside ({reason})", None
        case = Case("fuzzed", inputs, refused=answer.error is not None)
        section = judge_case(suite, case, port, answer)
        if section.verdict == "not offered":
            return NOT_OFFERED, None
        if section.verdict == "agree":
            return REFUSED if case.refused else AGREE, None
        return (UNSTABLE, None) if _is_noise(suite, inputs, section, answer, r) else (DIFFER, section)
    except RInterrupted:
        return R_FAILED, None


def _is_noise(suite: Suite, inputs: Inputs, section: Section, answer: Answer, r: R) -> bool:
    """Whether R disagrees with itself, after a nudge to the inputs, about as much as the port does."""
    unexplained = [finding for finding in section.findings if finding.verdict in ("differ", "error")]
    for other in nudged_answers(r, suite.r_code, inputs, _NUDGES):
        if (other.error is None) != (answer.error is None):
            return True
        if other.error is None:
            if other.value.get("set_aside"):
                return True
            unexplained = [f for f in unexplained if not _moves_as_much(suite, f, other.value, answer.value)]
        if not unexplained:
            return True
    return False


def _moves_as_much(
    suite: Suite, finding: Finding, nudged: Mapping[str, Any], original: Mapping[str, Any]
) -> bool:
    quantity = next((quantity for quantity in suite.quantities if quantity.name == finding.name), None)
    if quantity is None or finding.digits is None:
        return False
    held = judge(quantity.name, nudged.get(quantity.name), original[quantity.name], quantity).digits
    return held is not None and held <= finding.digits + _NOISE_MARGIN_DIGITS
