"""An audit as JSON."""

import json
from typing import Any

from rparity.audit.findings import Audit, Finding, Section
from rparity.diagnosis.cause import Cause


def render_json(audit: Audit) -> str:
    causes = [cause for section in audit.sections for cause in section.causes or ()]
    document = {
        "verdict": audit.verdict,
        "title": audit.title,
        "causes": list(dict.fromkeys(cause.tag for cause in causes if cause.tag)),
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
        "noise": None if finding.noise is None else round(finding.noise, 2),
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
        "causes": [_cause(cause) for cause in section.causes or ()],
        "warnings": section.warnings,
        "checksums": dict(section.checksums),
        "environment": dict(section.environment),
    }


def _cause(cause: Cause) -> dict[str, Any]:
    return {**vars(cause), "quantities": sorted(cause.quantities), "fix": cause.fix}
