"""Saving an audit in the formats that were asked for."""

from pathlib import Path

from rparity.audit.findings import Audit
from rparity.files import write_atomically
from rparity.report.json_report import render_json
from rparity.report.junit import render_junit


def save_audit(audit: Audit, *, html: Path | None, json: Path | None, junit: Path | None) -> None:
    if json:
        write_atomically(json, render_json(audit))
    if junit:
        write_atomically(junit, render_junit(audit))
    if html:
        from rparity.report.html import render_html

        write_atomically(html, render_html(audit))
