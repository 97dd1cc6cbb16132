"""What an audit found: findings, grouped in sections, under one verdict."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from rparity.compare.tolerance import Tolerance
from rparity.diagnosis.cause import Cause, describe

Verdict = Literal["agree", "differ", "incomplete", "error", "unchecked", "waived", "not offered"]


@dataclass(frozen=True)
class Place:
    """A line of a script or notebook, counted from 1. ``file`` is relative to the project."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Explanation:
    """Why some ``quantities`` differ. It is ``proved`` only if a change that was run removed the gap."""

    text: str
    proved: bool
    quantities: tuple[str, ...] = ()
    r_place: Place | None = None
    port_place: Place | None = None


@dataclass(frozen=True)
class Finding:
    """The verdict on one quantity. ``digits`` is the worst element's, and None where none was compared.

    ``noise`` is the digits that R itself holds, where that was measured. A result that has no partner is
    "unchecked", or "waived" with a ``reason``. ``context`` marks what is no result, such as data as read:
    it can differ, but its agreement proves nothing. ``pairing`` says how the partner was found, and
    ``size`` how many elements were compared. ``gap`` is the largest difference that only an absolute
    allowance accepted. Where a suite's value is not plain R's, ``plain`` is the digits shared with plain R.
    """

    name: str
    verdict: Verdict
    digits: float | None = None
    tolerance: Tolerance | None = None
    detail: str = ""
    reason: str = ""
    deviation: bool = False
    port_value: Any = field(default=None, repr=False, compare=False)
    r_value: Any = field(default=None, repr=False, compare=False)
    noise: float | None = None
    context: bool = False
    pairing: str = ""
    size: int = 0
    r_place: Place | None = None
    port_place: Place | None = None
    gap: float = 0.0
    plain: float | None = None


@dataclass(frozen=True)
class Section:
    """The findings from one evaluation of R code: a suite's case, a pair of scripts or a test.

    ``causes`` is None without a diagnosis, and empty if the difference is unexplained. ``figures`` are the
    images that R drew, which are not compared. ``sources`` holds the text of each file of code that ran.
    ``reference`` says what a suite compares with.
    """

    suite: str
    case: str
    findings: tuple[Finding, ...]
    code: str = ""
    source: str = ""
    causes: tuple[Cause, ...] | None = None
    warnings: tuple[str, ...] = ()
    checksums: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, Any] = field(default_factory=dict)
    port_code: str = ""
    sides: tuple[str, str] = ("R", "port")
    explanations: tuple[Explanation, ...] = ()
    figures: tuple[str, ...] = ()
    sources: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    reference: str = ""

    @property
    def is_pair(self) -> bool:
        """Whether it compares two scripts."""
        return bool(self.sources or self.port_code)

    @property
    def diagnosis(self) -> list[str]:
        return [] if self.causes is None else describe(self.causes)

    @property
    def verdict(self) -> Verdict:
        return worst(f.verdict for f in self.findings if not (f.context and f.verdict == "agree"))


@dataclass(frozen=True)
class Change:
    """Something that is not as it was in an earlier audit. ``text`` completes a sentence on ``subject``."""

    kind: Literal["pairs", "code", "data", "versions", "numbers"]
    subject: str
    text: str


@dataclass(frozen=True)
class Audit:
    """A whole run. ``notes`` say what was left out. ``changes`` is None without an earlier audit."""

    title: str
    sections: tuple[Section, ...]
    notes: tuple[str, ...] = ()
    changes: tuple[Change, ...] | None = None
    # For a package's port, the standing of each of R's functions.
    functions: Mapping[str, str] | None = None

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(finding.verdict for section in self.sections for finding in section.findings)

    @property
    def verdict(self) -> Verdict:
        """An audit that compared nothing is an error."""
        verdict = worst(section.verdict for section in self.sections)
        return "error" if verdict == "not offered" else verdict

    @property
    def exit_status(self) -> int:
        return {"agree": 0, "differ": 1, "incomplete": 2, "error": 2}[self.verdict]


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict that speaks for several."""
    present = {"incomplete" if verdict == "unchecked" else verdict for verdict in verdicts}
    ranking: tuple[Verdict, ...] = ("error", "differ", "incomplete", "agree")
    return next((verdict for verdict in ranking if verdict in present), "not offered")
