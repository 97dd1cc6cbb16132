"""An audit in the terminal: a row for each suite and quantity, then each difference."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from rparity.audit.findings import Audit, Section
from rparity.report.summary import rows_of, sources_of

_COLOURS = {"agree": "green", "differ": "bold red", "error": "bold red", "not offered": "dim"}
_MOST_SECTIONS = 25


def console() -> Console:
    """Labels such as ``coef[x]`` are the user's text, never markup."""
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_audit(audit: Audit) -> None:
    out = console()
    for suite, sections in groupby(audit.sections, key=lambda section: section.suite):
        for line in _suite_lines(suite, list(sections)):
            out.print(line)
        out.print()
    failed = [section for section in audit.sections if section.verdict in ("differ", "error")]
    for section in failed[:_MOST_SECTIONS]:
        out.print(Text(": ".join(filter(None, (section.suite, section.case))), "bold"))
        out.print("\n".join(f"  {line}" for line in explain(section).splitlines()) + "\n")
    if len(failed) > _MOST_SECTIONS:
        out.print(f"{len(failed) - _MOST_SECTIONS} more cases failed; --json and --report list them all.\n")
    for note in audit.notes:
        out.print(note)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(audit.counts.items()))
    if not audit.counts.keys() - {"not offered"}:
        counts = "nothing was compared"
    out.print(Text(f"Verdict: {audit.verdict}", _COLOURS[audit.verdict]), f"({counts})")


def explain(section: Section) -> str:
    """Where and by how much a section differs, and then why."""
    failures = [finding.detail for finding in section.findings if finding.verdict in ("differ", "error")]
    return "\n".join([*failures, *section.diagnosis])


def _suite_lines(suite: str, sections: Sequence[Section]) -> Iterable[Text]:
    if all(section.verdict == "not offered" for section in sections):
        yield Text.assemble((suite, "bold"), "   ", ("not offered", _COLOURS["not offered"]))
        return
    sources = sources_of(sections)
    versions = sorted({f"R {section.environment['R']}" for section in sections if "R" in section.environment})
    facts = [f"{len(sections)} case{'s' * (len(sections) != 1)}", sources, *versions]
    yield Text.assemble((suite, "bold"), "   ", ", ".join(filter(None, facts)))
    rows = rows_of(sections)
    width = max([24, *(len(row.name) for row in rows)])
    measured = any(row.noise is not None for row in rows)
    yield Text(f"  {'quantity':<{width}}  digits{'  R holds' * measured}  {'tolerance':<18}verdict", "dim")
    for row in rows:
        figures = _figure(row.digits, 6) + _figure(row.noise, 9) * measured
        cells = f"  {row.name:<{width}}  {figures}  {row.tolerance or ''!s:<17} "
        yield Text.assemble(
            cells, (row.verdict, _COLOURS[row.verdict]), " (declared deviation)" * row.deviation
        )


def _figure(digits: float | None, width: int) -> str:
    return ("" if digits is None else f"{digits:.1f}").rjust(width)
