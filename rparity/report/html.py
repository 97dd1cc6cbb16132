"""An audit as one self-contained HTML page for a reviewer to sign."""

import datetime
import platform
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from rparity.audit.coverage import Coverage, counted, standing
from rparity.audit.findings import Audit, Finding, Place, Section
from rparity.compare.digits import spelled_digits
from rparity.compare.tolerance import ALL_DIGITS
from rparity.report import overlay, summary
from rparity.report.changes import versions_of
from rparity.report.values import side_by_side

_MOST_PLOTS, _MOST_ROWS, _MOST_FINDINGS, _MOST_OPEN, _MOST_INDEXED = 80, 500, 100, 5, 30
_MOST_LINES, _UNFINISHED = 8, ("|>", "%>%", "+", ",", "(", "[", "<-", "\\")
_LIBRARIES = ("pycal", "numpy", "pandas", "scipy", "statsmodels")


@dataclass(frozen=True)
class Group:
    """A method with its cases, or a pair of scripts. ``number`` makes its anchor."""

    number: int
    name: str
    sections: Sequence[Section]

    @property
    def is_pair(self) -> bool:
        return len(self.sections) == 1 and self.sections[0].is_pair

    @property
    def verdict(self) -> str:
        return Audit("", tuple(self.sections)).verdict

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage.of(self.sections)

    def rows(self, *, context: bool | None = None) -> tuple[list[summary.Row], str]:
        rows = [row for row in summary.rows_of(self.sections) if context in (None, row.first.context)]
        rows.sort(key=lambda row: (row.first.context, *astuple(row.first.r_place or Place("", 0))))
        return summary.most_telling(rows, _MOST_ROWS)


class Listing:
    """The files of code, each once, with an anchor for every line that the page points to."""

    def __init__(self, sections: Sequence[Section]) -> None:
        texts = {name: text for section in sections for name, text in section.sources.items()}
        self.files = {name: text.rstrip().split("\n") for name, text in sorted(texts.items())}
        self._numbers = {name: number for number, name in enumerate(self.files)}
        self._cited: set[str] = set()

    def cite(self, place: Place) -> str:
        """The anchor of a line. Lines are cited before they are listed, since the code comes last."""
        self._cited.add(anchor := f"L{self._numbers.get(place.file)}-{place.line}")
        return anchor

    def anchor(self, file: str, line: int) -> str | None:
        anchor = f"L{self._numbers[file]}-{line}"
        return anchor if anchor in self._cited else None

    def line(self, place: Place) -> str:
        """The line, and those that follow while it is plainly unfinished, as in a pipeline."""
        parts = []
        for text in self.files.get(place.file, [])[place.line - 1 : place.line + _MOST_LINES]:
            parts.append(text.strip())
            if not parts[-1].endswith(_UNFINISHED):
                break
        return " ".join(parts)


def render_html(audit: Audit) -> str:
    by_suite: dict[str, list[Section]] = {}
    for section in audit.sections:
        by_suite.setdefault(section.suite, []).append(section)
    groups = [Group(number, *entry) for number, entry in enumerate(by_suite.items(), 1)]
    pairs = [group for group in groups if group.is_pair]
    failed = [section for section in audit.sections if section.verdict in summary.FAILED]
    differing = [finding for section in failed for finding in section.findings if finding.verdict == "differ"]
    plots = {id(f): overlay.overlay(f.port_value, f.r_value) for f in differing[:_MOST_PLOTS]}
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "summary": summary,
        "overlay": overlay,
        "listing": Listing(audit.sections),
        "most": _MOST_FINDINGS,
        "counted": counted,
        "spelled_digits": spelled_digits,
        "standing": standing,
        "side_by_side": side_by_side,
        "by_line": lambda rows: groupby(rows, key=lambda row: row.first.r_place),
        "plot_of": lambda finding: plots.get(id(finding)),
        "share": lambda digits: f"{100 * min(digits, ALL_DIGITS) / ALL_DIGITS:.1f}%",
    }
    causes = (cause for section in failed for cause in section.causes or () if not cause.guess)
    return templates.get_template("audit.html").render(
        audit=audit,
        coverage=Coverage.of(audit.sections),
        groups=groups,
        pairs=pairs,
        indexed=_indexed(pairs),
        proved=list(
            dict.fromkeys(e.text.partition("\n")[0] for s in failed for e in s.explanations if e.proved)
        ),
        methods=[group for group in groups if not group.is_pair],
        few=len(groups) <= _MOST_OPEN,
        numbers={group.name: group.number for group in groups},
        failed=failed,
        causes=dict.fromkeys(cause.heading for cause in causes),
        reasons=_reasons(audit),
        checksums=_checksums(groups),
        versions=_versions(audit.sections),
        made=datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%d %H:%M UTC"),
    )


def _indexed(pairs: Sequence[Group]) -> list[Group]:
    """Those that do not agree come first. Of many, those that simply agree would bury the differences."""
    if len(pairs) > _MOST_INDEXED:
        pairs = [p for p in pairs if p.verdict != "agree" or p.coverage.accepted or p.coverage.waived]
    return sorted(pairs, key=lambda pair: pair.verdict == "agree")


def _reasons(audit: Audit) -> dict[str, list[tuple[str, str, list[Finding]]]]:
    """Under each heading, each method or pair and reason, with the findings that rest on it."""
    groups: dict[str, dict[tuple[str, str], list[Finding]]] = {"accepted": {}, "waived": {}, "tolerance": {}}
    for section in audit.sections:
        for finding in section.findings:
            if (kind := standing(finding)) in groups or finding.reason:
                reasons = groups.get(kind, groups["tolerance"])
                reasons.setdefault((section.suite, finding.reason), []).append(finding)
    return {kind: [(*key, findings) for key, findings in found.items()] for kind, found in groups.items()}


def _checksums(groups: Sequence[Group]) -> dict[tuple[str, str], list[str]]:
    """Each file of the pairs with its checksum, and the pairs that use it."""
    users: dict[tuple[str, str], list[str]] = {}
    for group in groups:
        for entry in group.sections[0].checksums.items() if group.is_pair else ():
            users.setdefault(entry, []).append(group.name)
    return dict(sorted(users.items()))


def _versions(sections: Sequence[Section]) -> dict[str, str]:
    found = versions_of([section.environment for section in sections])
    found.setdefault("Python", platform.python_version())
    for library in _LIBRARIES:
        try:
            found.setdefault(library, version(library))
        except PackageNotFoundError:
            continue
    return found | {"system": platform.platform()}
