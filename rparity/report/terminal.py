"""An audit in the terminal: a row for each suite and quantity, then each difference."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from textwrap import indent

from rich.console import Console
from rich.text import Text

from rparity.audit.coverage import Coverage, counted
from rparity.audit.findings import Audit, Section
from rparity.compare.digits import spelled_digits
from rparity.report.summary import (
    FAILED,
    Row,
    deviations_of,
    diagnosis_of,
    failures_of,
    most_telling,
    pairing_of,
    reference_of,
    rows_of,
    sources_of,
    statement,
    worded,
)

_COLOURS = {
    "agree": "green",
    "differ": "bold red",
    "error": "bold red",
    "incomplete": "bold yellow",
    "unchecked": "bold yellow",
    "accepted": "yellow",
    "waived": "yellow",
    "not offered": "dim",
}
_MOST_SECTIONS, _MOST_ROWS, _MOST_GROUPS, _MOST_FINDINGS, _MOST_CAUSES, _MOST_NOTES = 25, 60, 10, 20, 5, 80
_WIDEST_NAME = 60
_ELSEWHERE = "--json lists them all"


def console() -> Console:
    """Labels such as ``coef[x]`` are the user's text, never markup."""
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_audit(audit: Audit) -> None:
    out = console()
    if len(audit.sections) > 1 and all(section.is_pair for section in audit.sections):
        out.print(Text("\n").join(_pair_lines(audit.sections)), end="\n\n")
    else:
        for suite, sections in groupby(audit.sections, key=lambda section: section.suite):
            out.print(Text("\n").join(_suite_lines(suite, list(sections))), end="\n\n")
    failed = [section for section in audit.sections if section.verdict in FAILED]
    for section in failed[:_MOST_SECTIONS]:
        out.print(Text(": ".join(filter(None, (section.suite, section.case))), "bold"))
        out.print(indent(explain(section), "  ") + "\n")
    if len(failed) > _MOST_SECTIONS:
        out.print(f"{len(failed) - _MOST_SECTIONS} more cases did not pass; {_ELSEWHERE}.\n")
    if audit.changes is not None:
        out.print(Text("Changes since the earlier audit", "bold"))
        lines = [f"{change.kind:<9} {change.subject}   {change.text}" for change in audit.changes]
        lines = _bounded(lines, _MOST_NOTES, "change") or ["None in the code, data, versions or numbers."]
        out.print(indent("\n".join(lines), "  ") + "\n")
    for note in _bounded(audit.notes, _MOST_NOTES, "note"):
        out.print(note)
    out.print(Text(f"Verdict: {audit.verdict}", _COLOURS[audit.verdict]), f"({Coverage.of(audit.sections)})")


def explain(section: Section) -> str:
    """Where and by how much a section differs, and then why. What is unchecked comes last."""
    groups = failures_of(section)
    unchecked = [group for group in groups[-1:] if all(f.verdict == "unchecked" for f in group.findings)]
    unchecked = [group for group in unchecked if not group.explanations]
    differing = groups[: len(groups) - len(unchecked)]
    lines = []
    for group in differing[:_MOST_GROUPS]:
        lines += _bounded([statement(finding) for finding in group.findings], _MOST_FINDINGS, "difference")
        reasons = [indent(worded(explanation), "  ") for explanation in group.explanations]
        lines += _bounded(reasons, _MOST_CAUSES, "explanation")
    if hidden := sum(len(group.findings) for group in differing[_MOST_GROUPS:]):
        lines.append(f"... and {counted(hidden, 'more difference')}; {_ELSEWHERE}.")
    lines += _bounded(diagnosis_of(section), _MOST_CAUSES, "cause")
    for group in unchecked:
        lines += _bounded([statement(f) for f in group.findings], _MOST_FINDINGS, "unchecked result")
    return "\n".join(lines)


def _bounded(lines: Sequence[str], limit: int, noun: str) -> list[str]:
    more = [f"... and {counted(len(lines) - limit, f'more {noun}')}; {_ELSEWHERE}."] * (len(lines) > limit)
    return [*lines[:limit], *more]


def _pair_lines(sections: Sequence[Section]) -> Iterable[Text]:
    """A line for each pair of a project. The report has each result."""
    width = min(max(len(section.suite) for section in sections), _WIDEST_NAME)
    for section in sections:
        verdict = (f"{section.verdict:<10}", _COLOURS[section.verdict])
        yield Text.assemble(
            f"{section.suite:<{width}}  ", verdict, f"  {section.source:<8}  {Coverage.of([section])}"
        )
        notes = [*deviations_of([section]), *section.notes]
        yield from (Text(indent(note, "  "), "dim") for note in _bounded(notes, _MOST_CAUSES, "note"))


def _suite_lines(suite: str, sections: Sequence[Section]) -> Iterable[Text]:
    if {finding.verdict for section in sections for finding in section.findings} == {"not offered"}:
        yield Text.assemble((suite, "bold"), "   ", ("not offered", _COLOURS["not offered"]))
        yield from (Text(indent(note, "  ")) for note in sections[0].notes)
        return
    versions = sorted({f"R {section.environment['R']}" for section in sections if "R" in section.environment})
    facts = [counted(len(sections), "case"), sources_of(sections), *versions, reference_of(sections)]
    yield Text.assemble((suite, "bold"), "   ", ", ".join(filter(None, facts)))
    rows, rest = most_telling(rows_of(sections), _MOST_ROWS)
    width = min(max([24, *(len(row.name) for row in rows)]), _WIDEST_NAME)
    measured, beside = any(row.noise is not None for row in rows), any(row.plain is not None for row in rows)
    headings = f"digits{'  plain R' * beside}{'  R holds' * measured}"
    yield Text(f"  {'quantity':<{width}}  {headings}  {'tolerance':<18}verdict", "dim")
    for row in rows:
        figures = _figure(row.digits, 6) + _figure(row.plain, 9) * beside + _figure(row.noise, 9) * measured
        cells = f"  {row.name:<{width}}  {figures}  {row.tolerance or ''!s:<17} "
        colour = "dim" if row.first.context and row.verdict == "agree" else _COLOURS[row.standing]
        yield Text.assemble(cells, (row.standing, colour), _remarks(row))
    if rest:
        yield Text(f"  ... and {rest}")
    figures_drawn = [figure for section in sections for figure in section.figures]
    if figures_drawn:
        more = f" and {len(figures_drawn) - _MOST_FINDINGS} more" * (len(figures_drawn) > _MOST_FINDINGS)
        yield Text(f"  Figures, not compared: {', '.join(figures_drawn[:_MOST_FINDINGS])}{more}")
    notes = [*deviations_of(sections), *dict.fromkeys(note for section in sections for note in section.notes)]
    yield from (Text(indent(note, "  ")) for note in _bounded(notes, _MOST_FINDINGS, "note"))


def _remarks(row: Row) -> str:
    finding = row.first
    remarks = [
        "context" * finding.context,
        "declared deviation" * row.deviation,
        f"gap {row.gap:.1e}" * bool(row.gap),
        finding.reason * (row.verdict == "waived"),
        # A partner of the same name goes without saying.
        pairing_of(finding) * (finding.pairing not in ("name", "path")),
    ]
    return f" ({'; '.join(filter(None, remarks))})" * any(remarks)


def _figure(digits: float | None, width: int) -> str:
    return ("" if digits is None else spelled_digits(digits)).rjust(width)
