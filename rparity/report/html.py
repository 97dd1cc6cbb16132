"""An audit as one self-contained HTML page for a reviewer to sign."""

import datetime
import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import PackageNotFoundError, version

from jinja2 import Environment, PackageLoader, StrictUndefined

from rparity.audit.coverage import Coverage
from rparity.audit.findings import Audit, Finding, Section
from rparity.compare.tolerance import ALL_DIGITS
from rparity.report import overlay
from rparity.report.summary import (
    FAILED,
    diagnosis_of,
    failures_of,
    most_telling,
    rows_of,
    sources_of,
    statement,
    worded,
)

_MOST_PLOTS, _MOST_ROWS, _MOST_FINDINGS = 80, 500, 100
_LIBRARIES = ("pycal", "numpy", "pandas", "scipy", "statsmodels")


def render_html(audit: Audit) -> str:
    suites: dict[str, list[Section]] = {}
    for section in audit.sections:
        suites.setdefault(section.suite, []).append(section)
    failed = [section for section in audit.sections if section.verdict in FAILED]
    differing = [finding for section in failed for finding in section.findings if finding.verdict == "differ"]
    plots = {
        id(finding): overlay.overlay(finding.port_value, finding.r_value)
        for finding in differing[:_MOST_PLOTS]
    }
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("audit.html").render(
        audit=audit,
        suites=suites,
        failed=failed,
        causes=dict.fromkeys(
            cause.heading for section in failed for cause in section.causes or () if not cause.guess
        ),
        coverage=Coverage.of(audit.sections),
        rows_of=lambda sections: most_telling(rows_of(sections), _MOST_ROWS),
        failures_of=failures_of,
        diagnosis_of=diagnosis_of,
        statement=statement,
        worded=worded,
        most=_MOST_FINDINGS,
        waived=[(s, f) for s in audit.sections for f in s.findings if f.verdict == "waived"],
        sources_of=sources_of,
        plot_of=lambda finding: plots.get(id(finding)),
        share=lambda digits: f"{100 * min(digits, ALL_DIGITS) / ALL_DIGITS:.1f}%",
        left=overlay.LEFT,
        right=overlay.RIGHT,
        deviations=_reasons(audit, deviation=True),
        loosened=_reasons(audit, deviation=False),
        versions=_versions(audit.sections),
        made=datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%d %H:%M UTC"),
    )


def _reasons(audit: Audit, *, deviation: bool) -> list[tuple[str, str, list[Finding]]]:
    """Each method and reason, with the findings that rest on it."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for section in audit.sections:
        for finding in section.findings:
            if (
                finding.deviation == deviation
                and (finding.reason or deviation)
                and finding.verdict != "waived"
            ):
                groups.setdefault((section.suite, finding.reason), []).append(finding)
    return [(suite, reason, findings) for (suite, reason), findings in groups.items()]


def _versions(sections: Iterable[Section]) -> dict[str, str]:
    found: dict[str, dict[str, None]] = {}
    for section in sections:
        for key, value in section.environment.items():
            entries = value if isinstance(value, Mapping) else {key: value}
            for name, entry in entries.items():
                found.setdefault(name, {})[entry if isinstance(entry, str) else ", ".join(entry)] = None
    found.setdefault("Python", {platform.python_version(): None})
    for library in _LIBRARIES:
        try:
            found.setdefault(library, {version(library): None})
        except PackageNotFoundError:
            continue
    return {name: "; ".join(values) for name, values in found.items()} | {"system": platform.platform()}
