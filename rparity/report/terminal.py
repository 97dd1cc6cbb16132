"""An audit in the terminal: a row for each suite and quantity, then each difference."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from rparity.audit.findings import Audit, Finding, Section, worst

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
    return "\n".join([*failures, *map(str, section.causes)])


def _suite_lines(suite: str, sections: Sequence[Section]) -> Iterable[Text]:
    if all(section.verdict == "not offered" for section in sections):
        yield Text.assemble((suite, "bold"), "   ", ("not offered", _COLOURS["not offered"]))
        return
    sources = " and ".join(sorted({section.source for section in sections} - {""}))
    versions = sorted({f"R {section.environment['R']}" for section in sections if "R" in section.environment})
    facts = [f"{len(sections)} case{'s' * (len(sections) != 1)}", sources, *versions]
    yield Text.assemble((suite, "bold"), "   ", ", ".join(filter(None, facts)))
    # Cases with a tolerance of their own get a row of their own.
    rows: dict[tuple[str, str], list[Finding]] = {}
    for section in sections:
        for finding in section.findings:
            rows.setdefault((finding.name, str(finding.tolerance or "")), []).append(finding)
    order = {name: i for i, name in enumerate(dict.fromkeys(name for name, _ in rows))}
    width = max([24, *map(len, order)])
    yield Text(f"  {'quantity':<{width}}  digits  {'tolerance':<18}verdict", "dim")
    for (name, tolerance), findings in sorted(rows.items(), key=lambda row: order[row[0][0]]):
        verdict = worst(finding.verdict for finding in findings)
        digits = [finding.digits for finding in findings if finding.digits is not None]
        cells = f"  {name:<{width}}  {f'{min(digits):.1f}' if digits else '':>6}  {tolerance:<17} "
        declared = " (declared deviation)" * any(finding.deviation for finding in findings)
        yield Text.assemble(cells, (verdict, _COLOURS[verdict]), declared)
