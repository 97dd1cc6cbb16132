"""The findings of many cases, gathered into a row for each quantity."""

from collections.abc import Iterable
from dataclasses import dataclass

from rparity.audit.findings import Finding, Section, Verdict, worst
from rparity.compare.tolerance import Tolerance


@dataclass(frozen=True)
class Row:
    """The worst of a quantity's findings under one tolerance."""

    name: str
    tolerance: Tolerance | None
    verdict: Verdict
    digits: float | None
    noise: float | None
    deviation: bool
    differing: int
    compared: int


def rows_of(sections: Iterable[Section]) -> list[Row]:
    """Cases with a tolerance of their own get a row of their own."""
    groups: dict[str, dict[str, list[Finding]]] = {}
    for section in sections:
        for finding in section.findings:
            groups.setdefault(finding.name, {}).setdefault(str(finding.tolerance or ""), []).append(finding)
    for by_tolerance in groups.values():
        # That some cases lack a quantity needs no row beside those that have it.
        if len(by_tolerance) > 1 and {f.verdict for f in by_tolerance.get("", ())} == {"not offered"}:
            del by_tolerance[""]
    return [
        Row(
            name,
            findings[0].tolerance,
            worst(finding.verdict for finding in findings),
            min((finding.digits for finding in findings if finding.digits is not None), default=None),
            min((finding.noise for finding in findings if finding.noise is not None), default=None),
            any(finding.deviation for finding in findings),
            sum(finding.verdict == "differ" for finding in findings),
            sum(finding.verdict != "not offered" for finding in findings),
        )
        for name, by_tolerance in groups.items()
        for findings in by_tolerance.values()
    ]


def sources_of(sections: Iterable[Section]) -> str:
    """Whether R's answers were live, replayed or both."""
    return " and ".join(sorted({section.source for section in sections} - {""}))
