"""An audit as JSON."""

import json
from dataclasses import asdict
from typing import Any

from rparity.audit.findings import Audit, Finding, Section


def render_json(audit: Audit) -> str:
    document = {
        "verdict": audit.verdict,
        "title": audit.title,
        "causes": list(dict.fromkeys(cause.tag for section in audit.sections for cause in section.causes)),
        "notes": audit.notes,
        "quantities": [
            _quantity(section, finding) for section in audit.sections for finding in section.findings
        ],
        "cases": [_case(section) for section in audit.sections],
    }
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _quantity(section: Section, finding: Finding) -> dict[str, Any]:
    return {
        "name": finding.name,
        "verdict": finding.verdict,
        "digits": None if finding.digits is None else round(finding.digits, 2),
        "suite": section.suite,
        "case": section.case,
        "source": section.source,
        "tolerance": str(finding.tolerance or ""),
        "detail": finding.detail,
        "reason": finding.reason,
        "deviation": finding.deviation,
    }


def _case(section: Section) -> dict[str, Any]:
    return {
        "suite": section.suite,
        "case": section.case,
        "verdict": section.verdict,
        "source": section.source,
        "causes": [asdict(cause) for cause in section.causes],
        "warnings": section.warnings,
        "checksums": dict(section.checksums),
        "environment": dict(section.environment),
    }
