"""Running a port beside live R on drawn inputs until they differ, and shrinking that difference."""

import contextlib
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import hypothesis
from hypothesis.strategies import SearchStrategy

from rparity.audit.findings import Section
from rparity.audit.run import REFUSAL
from rparity.audit.suite import Case, Inputs, Suite
from rparity.audit.trial import AGREE, DIFFER, try_case
from rparity.fuzz.rows import delete_rows
from rparity.oracle import R
from rparity.recordings.key import Key
from rparity.values import from_python

_CASE_SECONDS = 60
_MOST_KEPT = 20


@dataclass(frozen=True)
class Failure:
    """Inputs on which the port differs."""

    inputs: Inputs
    section: Section


@dataclass
class Campaign:
    """How the distinct cases of one suite came out. Those tried while shrinking are not counted."""

    suite: Suite
    counts: Counter[str] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)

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
    keep_going: bool = False,
) -> Campaign:
    """Search until the time or the number of cases is used up, or a difference is found and shrunk.

    With ``keep_going``, the search goes on past a difference, and keeps the first few as they were drawn.
    """
    campaign = Campaign(suite)
    seen: dict[str, Section | None] = {}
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
        searching = keep_going or not campaign.failures
        if seen and (time.monotonic() > deadline or (searching and campaign.counts.total() == cases)):
            raise _Stop
        inputs = {**suite.defaults, **drawn}
        if (checksum := Key("", from_python(inputs)).checksum) not in seen:
            outcome, seen[checksum] = _try(suite, inputs, port, r)
            campaign.counts[outcome] += searching
            if keep_going and (section := seen[checksum]) and len(campaign.failures) < _MOST_KEPT:
                campaign.failures.append(Failure(inputs, section))
        if not keep_going and (section := seen[checksum]):
            if searching:
                deadline = time.monotonic() + shrink_seconds / 2
            campaign.failures = [Failure(inputs, section)]
            raise _Differs

    with contextlib.suppress(_Stop, _Differs):
        search()
    campaign.counts = +campaign.counts
    if campaign.failures and not keep_going:
        campaign.failures = [_with_fewer_rows(suite, campaign.failures[0], port, r, shrink_seconds / 2)]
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
    """The outcome, and the section if it is a real difference."""
    outcome, section = try_case(suite, Case("fuzzed", inputs), port, r, _CASE_SECONDS)
    return outcome, section if outcome == DIFFER else None
