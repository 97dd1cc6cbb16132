"""What an audit found: findings, grouped in sections, under one verdict."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from rparity.compare.tolerance import Tolerance
from rparity.diagnosis.cause import Cause, describe

Verdict = Literal["agree", "differ", "error", "not offered"]


@dataclass(frozen=True)
class Finding:
    """The verdict on one quantity. ``digits`` is the worst element's, and None where none was compared.

    ``noise`` is the digits that R itself holds, where that was measured.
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


@dataclass(frozen=True)
class Section:
    """The findings from one evaluation of R code: a suite's case, a pair of scripts or a test.

    ``causes`` is None without a diagnosis, and empty if the difference is unexplained.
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

    @property
    def diagnosis(self) -> list[str]:
        return [] if self.causes is None else describe(self.causes)

    @property
    def verdict(self) -> Verdict:
        return worst(finding.verdict for finding in self.findings)


@dataclass(frozen=True)
class Audit:
    """A whole run. ``notes`` say what was left out, such as variables without a partner."""

    title: str
    sections: tuple[Section, ...]
    notes: tuple[str, ...] = ()

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(finding.verdict for section in self.sections for finding in section.findings)

    @property
    def verdict(self) -> Verdict:
        """An audit that compared nothing is an error."""
        verdict = worst(self.counts)
        return "error" if verdict == "not offered" else verdict

    @property
    def exit_status(self) -> int:
        return {"agree": 0, "differ": 1, "error": 2}[self.verdict]


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict that speaks for several."""
    present = set(verdicts)
    ranking: tuple[Verdict, ...] = ("error", "differ", "agree")
    return next((verdict for verdict in ranking if verdict in present), "not offered")
