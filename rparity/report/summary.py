"""Findings arranged for a reader: a row for each quantity, and the failures with their explanations."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rparity.audit.coverage import standing
from rparity.audit.findings import Explanation, Finding, Section, Verdict, worst
from rparity.compare.tolerance import Tolerance

FAILED = ("differ", "error", "incomplete", "unchecked")
_PAIRINGS = {
    "settings": "paired by the settings",
    "values": "paired by its values",
    "leftover": "paired as the only one left",
}


@dataclass(frozen=True)
class Row:
    """The worst of a quantity's findings, with their widest allowance. ``first`` is the first of them.

    A finding that agrees by an absolute allowance counts towards ``gap``, and not towards ``digits``.
    """

    name: str
    tolerance: Tolerance | None
    verdict: Verdict
    digits: float | None
    noise: float | None
    deviation: bool
    differing: int
    compared: int
    gap: float
    plain: float | None
    first: Finding

    @property
    def standing(self) -> str:
        return "accepted" if self.deviation and self.verdict == "agree" else self.verdict


def rows_of(sections: Iterable[Section]) -> list[Row]:
    """Results come before context. Cases held to other digits, or by a deviation, get a row of their own."""
    groups: dict[tuple[bool, str], dict[tuple[float, bool], list[Finding]]] = {}
    for section in sections:
        for finding in filter(lambda finding: not is_dropped(finding), section.findings):
            terms = (finding.tolerance.digits if finding.tolerance else 0, finding.deviation)
            groups.setdefault((finding.context, finding.name), {}).setdefault(terms, []).append(finding)
    for by_terms in groups.values():
        # That some cases lack a quantity needs no row beside those that have it.
        if len(by_terms) > 1 and {f.verdict for f in by_terms.get((0, False), ())} == {"not offered"}:
            del by_terms[0, False]
    rows = [_row(findings) for by_terms in groups.values() for findings in by_terms.values()]
    return sorted(rows, key=lambda row: row.first.context)


def is_dropped(finding: Finding) -> bool:
    """Whether a suite set R's answer aside. These are told by their reason, and get no row."""
    return finding.verdict == "waived" and finding.deviation


def deviations_of(sections: Iterable[Section]) -> list[str]:
    """A line for each reason why results were accepted or R's answer was dropped."""
    groups: dict[tuple[str, str], list[str]] = {}
    for section in sections:
        for finding in section.findings:
            if finding.deviation and finding.verdict in ("agree", "waived"):
                groups.setdefault((standing(finding), finding.reason), []).append(finding.name)
    lines = []
    for (kind, reason), names in groups.items():
        distinct = list(dict.fromkeys(names))
        shown = ", ".join(distinct[:4]) + f" and {len(distinct) - 4} more" * (len(distinct) > 4)
        lines.append(f"{len(names)} {kind} ({shown}): {reason}")
    return lines


def _row(findings: Sequence[Finding]) -> Row:
    verdicts = {finding.verdict for finding in findings}
    return Row(
        findings[0].name,
        max((f.tolerance for f in findings if f.tolerance), key=lambda t: t.atol, default=None),
        findings[0].verdict if len(verdicts) == 1 else worst(verdicts),
        min(
            (f.digits for f in findings if f.digits is not None and (not f.gap or f.verdict != "agree")),
            default=None,
        ),
        min((finding.noise for finding in findings if finding.noise is not None), default=None),
        findings[0].deviation,
        sum(finding.verdict == "differ" for finding in findings),
        sum(finding.verdict != "not offered" for finding in findings),
        max(finding.gap for finding in findings),
        min((finding.plain for finding in findings if finding.plain is not None), default=None),
        findings[0],
    )


def most_telling(rows: Sequence[Row], limit: int) -> tuple[list[Row], str]:
    """At most ``limit`` rows in their order, and a sentence on the rest.

    Failures come before all others, and what is held to fewer digits than usual before the rest.
    """

    def rank(i: int) -> tuple[bool, ...]:
        row = rows[i]
        is_loose = row.tolerance is not None and row.tolerance.digits < Tolerance.digits
        return row.verdict not in FAILED, row.standing == "agree", not is_loose

    ranked = sorted(range(len(rows)), key=rank)
    rest = Counter(rows[i].standing for i in ranked[limit:])
    counts = ", ".join(f"{count} {verdict}" for verdict, count in rest.items())
    return [rows[i] for i in sorted(ranked[:limit])], f"{rest.total()} more: {counts}" if rest else ""


@dataclass(frozen=True)
class Failures:
    """Findings that did not pass, with the explanations that they share."""

    findings: list[Finding]
    explanations: list[Explanation]


def failures_of(section: Section) -> list[Failures]:
    """Each explanation appears once, under the findings that it names. Results come before context."""
    waiting = dict(enumerate(sorted((f for f in section.findings if f.verdict in FAILED), key=_precedence)))
    positions: dict[str, list[int]] = {}
    for position, finding in waiting.items():
        positions.setdefault(finding.name, []).append(position)
    groups: list[Failures] = []
    homes: dict[int, Failures] = {}
    general = []
    for explanation in section.explanations:
        named = sorted({position for name in explanation.quantities for position in positions.get(name, ())})
        if not named:
            general.append(explanation)
        elif fresh := [position for position in named if position in waiting]:
            groups.append(Failures([waiting.pop(position) for position in fresh], [explanation]))
            homes |= dict.fromkeys(fresh, groups[-1])
        else:
            homes[named[0]].explanations.append(explanation)
    differing = [finding for finding in waiting.values() if finding.verdict in ("differ", "error")]
    unchecked = [finding for finding in waiting.values() if finding.verdict not in ("differ", "error")]
    rest = (Failures(differing, general), Failures(unchecked, []))
    return groups + [group for group in rest if group.findings or group.explanations]


def _precedence(finding: Finding) -> tuple[bool, bool]:
    return finding.verdict != "error", finding.context


def statement(finding: Finding) -> str:
    """What is wrong with a finding. One that is unchecked leads with its line."""
    if finding.verdict not in ("unchecked", "incomplete"):
        return finding.detail
    heading = "   ".join(filter(None, (finding.name, "unchecked", str(finding.r_place or ""))))
    return "\n".join([heading, *(f"  {line}" for line in finding.detail.splitlines())])


def worded(explanation: Explanation) -> str:
    """An explanation that no experiment proved says so first, unless it starts with what was seen."""
    first = explanation.text.partition("\n")[0]
    is_seen = first.startswith(("First differs at", "With the fix at"))
    marked = explanation.proved or "guess" in first.lower() or is_seen
    return explanation.text if marked else f"A guess: {explanation.text}"


def diagnosis_of(section: Section) -> list[str]:
    """The causes found in the numbers, less those that an explanation already states."""
    if not section.explanations:
        return section.diagnosis
    texts = "\n".join(explanation.text for explanation in section.explanations)
    proved = {name for one in section.explanations if one.proved for name in one.quantities}
    causes = (cause for cause in section.causes or () if not cause.quantities <= proved)
    return [str(cause) for cause in causes if cause.explanation not in texts]


def sources_of(sections: Iterable[Section]) -> str:
    """Whether R's answers were live, replayed or both."""
    return " and ".join(sorted({section.source for section in sections} - {""}))


def reference_of(sections: Iterable[Section]) -> str:
    """What a suite compares with, as the end of its heading."""
    return next((f"against {section.reference}" for section in sections if section.reference), "")


def pairing_of(finding: Finding) -> str:
    """How a result's partner was found."""
    return finding.pairing and _PAIRINGS.get(
        finding.pairing, f"paired by {finding.pairing.removeprefix('by ')}"
    )
