"""What a change did to the findings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rparity.audit.findings import Finding
from rparity.diagnosis.evidence import Side
from rparity.experiments.calls import Change
from rparity.objects import particular, parts
from rparity.objects.likeness import vector_of

Findings = Mapping[str, Finding]
# Two solvers of one problem agree this far, and a change that brings the sides there from afar is the cause.
_SOLVERS_DIGITS = 3.5
_LEAST_GAIN = 1.5


def by_name(findings: Iterable[Finding]) -> dict[str, Finding]:
    """Of several findings under one name, one that differs."""
    return {finding.name: finding for finding in sorted(findings, key=lambda f: f.verdict == "differ")}


def differing(findings: Findings) -> list[str]:
    return [name for name, finding in findings.items() if finding.verdict == "differ"]


@dataclass(frozen=True)
class Effect:
    """``mended`` differed and now agree, and ``nearer`` now agree as far as two solvers do.

    ``broken`` says that it does harm: something agreed and no longer does, or a difference is only hidden.
    ``gain`` is the digits won in all.
    The change is ``convincing`` if what it mended is too particular to have been hit by chance.
    """

    changes: tuple[Change, ...]
    after: Findings
    mended: frozenset[str]
    nearer: frozenset[str]
    broken: bool
    gain: float
    convincing: bool

    @property
    def explained(self) -> frozenset[str]:
        return frozenset() if self.broken else self.mended | self.nearer


def _is_within(name: str, whole: str) -> bool:
    return name.startswith((f"{whole}.", f"{whole}["))


def _has_fractions(value: Any) -> bool:
    inside = parts(value) if (vector := vector_of(value)) is None else {}
    return (
        any(map(_has_fractions, inside.values()))
        if vector is None
        else vector.kind == "numbers" and not vector.is_whole
    )


def _names_its_rows(finding: Finding) -> bool:
    axes = getattr(finding.port_value, "axes", [])
    return bool(axes) and axes[0].dtype.kind not in "iu"


def _is_only_mislabelled(finding: Finding) -> bool:
    r, port = Side.of(finding.r_value), Side.of(finding.port_value)
    if not (r and port and r.size == port.size and _names_its_rows(finding)):
        return False
    return np.allclose(port.flat, r.flat, 1e-6, 0, equal_nan=True)


def effect_of(
    changes: tuple[Change, ...], before: Findings, after: Findings, wanted: str = "r_value"
) -> Effect:
    """``wanted`` is the findings' field that holds the values to be reproduced."""

    def has_taken_over(whole: str) -> bool:
        """A whole with fewer values than it and its parts had has lost some, and mended nothing."""
        own = (f.size for other, f in before.items() if other == whole or _is_within(other, whole))
        return after[whole].size >= sum(own)

    def status(name: str) -> str:
        """A finding on a table's rows gives way to those on its columns, and one on a list to its parts."""
        if name in after:
            return after[name].verdict
        related = {
            f.verdict
            for other, f in after.items()
            if _is_within(other, name) or (_is_within(name, other) and has_taken_over(other))
        }
        return "agree" if "agree" in related and related <= {"agree", "waived"} else "lost"

    def digits(findings: Findings, name: str) -> float:
        return min(findings[name].digits or 0.0, 8.0) if name in findings else 0.0

    wrong = differing(before)
    mended = {name for name in wrong if status(name) == "agree"}
    # With its rows mended, a table may still have a column that differs for a reason of its own.
    mended |= {
        name
        for name in wrong
        if name not in after
        and (inner := [other for other in after if _is_within(other, name)])
        and all(other in before or after[other].verdict != "differ" for other in inner)
        and any(after[other].verdict == "agree" for other in inner)
    }
    gains = {name: digits(after, name) - digits(before, name) for name in wrong if name in after}
    nearer = {
        name
        for name, gain in gains.items()
        if name not in mended and gain >= _LEAST_GAIN and digits(after, name) >= _SOLVERS_DIGITS
    }
    broken = any(
        finding.verdict == "agree" and (name in after or not finding.context) and status(name) != "agree"
        for name, finding in before.items()
    )
    broken |= any(
        name not in before and not any(_is_within(name, whole) for whole in wrong)
        for name in differing(after)
    )
    # A result that has lost its partner is hidden, and no nearer to agreeing.
    broken |= any(status(name) == "unchecked" for name in wrong)
    # So are wrong labels that are taken away.
    broken |= any(
        _is_only_mislabelled(before[name])
        and not any(_names_its_rows(f) for other, f in after.items() if _is_within(f"{other}.", name))
        for name in mended | nearer
    )
    # Nor is anything mended by typing in R's answer.
    typed = {edit.text for change in changes for edit in change.edits}
    answers = [before[name].r_value for name in mended]
    broken |= bool(answers) and all(
        isinstance(answer, int | float) and f"{answer:.15g}" in typed for answer in answers
    )
    values = [getattr(before[name], wanted) for name in sorted(mended)]
    # Whole numbers, such as seats or classes, come out the same under many a wrong formula.
    if any(change.free for change in changes):
        values = list(filter(_has_fractions, values))
    # Four digits of a lone number are met by chance once in some thousand trials.
    is_close = sum(gains[name] * min(before[name].size, 3) for name in nearer) > 4
    convincing = (
        is_close
        or any(map(particular, values))
        or particular([v for v in values if isinstance(v, int | float)])
    )
    return Effect(
        changes, after, frozenset(mended), frozenset(nearer), broken, sum(gains.values()), convincing
    )
