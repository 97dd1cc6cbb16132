"""How much of R's side a verdict speaks for."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from rparity.audit.findings import Audit, Finding, Section


@dataclass(frozen=True)
class Coverage:
    """Counts of results. Context and figures are no results, and are counted beside them."""

    agree: int = 0
    accepted: int = 0
    differ: int = 0
    waived: int = 0
    unchecked: int = 0
    not_offered: int = 0
    errors: int = 0
    context_agree: int = 0
    context_differ: int = 0
    figures: int = 0

    @classmethod
    def of(cls, sections: Iterable[Section]) -> "Coverage":
        counts: Counter[str] = Counter()
        for section in sections:
            counts.update(filter(None, map(_field_of, section.findings)))
            counts["figures"] += len(section.figures)
        return cls(**counts)

    @property
    def checked(self) -> int:
        return self.agree + self.accepted + self.differ

    @property
    def results(self) -> int:
        return self.checked + self.waived + self.unchecked + self.not_offered

    def as_dict(self) -> dict[str, int]:
        return {"results": self.results, "checked": self.checked, **asdict(self)}

    @property
    def headline(self) -> str:
        if not self.results:
            return (
                "no result was checked"
                if self.context_agree + self.context_differ
                else "nothing was compared"
            )
        if self.results == self.not_offered:
            return "nothing was compared"
        return f"{self.checked} of {counted(self.results, 'result')} checked"

    @property
    def beside(self) -> list[str]:
        """What is counted apart from the results."""
        context = _listed({"agree": self.context_agree, "differ": self.context_differ})
        parts = {
            counted(self.errors, "error"): self.errors,
            f"context: {context}": context,
            f"{counted(self.figures, 'figure')} not compared": self.figures,
        }
        return [text for text, present in parts.items() if present]

    def __str__(self) -> str:
        kinds = ("agree", "accepted", "differ", "waived", "unchecked", "not_offered")
        results = _listed({kind.replace("_", " "): getattr(self, kind) for kind in kinds})
        return "; ".join([": ".join(filter(None, (self.headline, results))), *self.beside])


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def standing(finding: Finding) -> str:
    """The verdict as a reader is told it: what agrees only by a declared deviation is "accepted"."""
    return "accepted" if finding.verdict == "agree" and finding.deviation else finding.verdict


def _field_of(finding: Finding) -> str | None:
    if finding.verdict == "error":
        return "errors"
    if finding.verdict in ("unchecked", "incomplete"):
        return "unchecked"
    if finding.context:
        return f"context_{finding.verdict}" if finding.verdict in ("agree", "differ") else None
    return standing(finding).replace(" ", "_")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)


def strictly(audit: Audit) -> Audit:
    """The audit with whatever the port does not offer counted as unchecked."""

    def demanded(finding: Finding) -> Finding:
        if finding.verdict != "not offered":
            return finding
        return replace(finding, verdict="unchecked", detail=finding.detail or "The port does not offer it.")

    sections = (
        replace(section, findings=tuple(map(demanded, section.findings))) for section in audit.sections
    )
    return replace(audit, sections=tuple(sections))
