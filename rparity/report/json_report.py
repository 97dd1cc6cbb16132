"""An audit as JSON."""

import json
from typing import Any

from rparity.audit.coverage import Coverage
from rparity.audit.findings import Audit, Explanation, Finding, Place, Section
from rparity.diagnosis.cause import Cause
from rparity.report.values import checksum_of, first_values


def render_json(audit: Audit) -> str:
    return json.dumps(document_of(audit), indent=1, allow_nan=False) + "\n"


def document_of(audit: Audit) -> dict[str, Any]:
    causes = [cause for section in audit.sections for cause in section.causes or ()]
    document = {
        "verdict": audit.verdict,
        "title": audit.title,
        "coverage": Coverage.of(audit.sections).as_dict(),
        **({} if audit.functions is None else {"functions": dict(audit.functions)}),
        "explanations": [
            _explanation(section, explanation)
            for section in audit.sections
            for explanation in section.explanations
        ],
        "causes": list(dict.fromkeys(cause.tag for cause in causes if cause.tag)),
        "notes": list(
            dict.fromkeys([*(n for section in audit.sections for n in section.notes), *audit.notes])
        ),
        "quantities": [
            _quantity(section, finding)
            for section in audit.sections
            for finding in sorted(section.findings, key=lambda finding: finding.context)
        ],
        "cases": [_case(section) for section in audit.sections],
    }
    return document if audit.changes is None else document | {"changes": list(map(vars, audit.changes))}


def _quantity(section: Section, finding: Finding) -> dict[str, Any]:
    return {
        "name": finding.name,
        "verdict": finding.verdict,
        "digits": None if finding.digits is None else round(finding.digits, 2),
        "noise": None if finding.noise is None else round(finding.noise, 2),
        "plain": None if finding.plain is None else round(finding.plain, 2),
        "gap": finding.gap,
        "suite": section.suite,
        "case": section.case,
        "source": section.source,
        "tolerance": str(finding.tolerance or ""),
        "detail": finding.detail,
        "reason": finding.reason,
        "deviation": finding.deviation,
        "context": finding.context,
        "pairing": finding.pairing,
        "size": finding.size,
        **_places(finding.r_place, finding.port_place),
        **(_values(finding) if section.is_pair and not finding.context else {}),
    }


def _values(finding: Finding) -> dict[str, Any]:
    sides = {"r": finding.r_value, "port": finding.port_value}
    return {
        side: {"first": first_values(value), "checksum": checksum_of(value)}
        for side, value in sides.items()
        if value is not None
    }


def _explanation(section: Section, explanation: Explanation) -> dict[str, Any]:
    return {
        "text": explanation.text,
        "proved": explanation.proved,
        **_places(explanation.r_place, explanation.port_place),
        "suite": section.suite,
        "quantities": explanation.quantities,
    }


def _places(in_r: Place | None, in_port: Place | None) -> dict[str, Any]:
    return {
        "r_line": in_r and in_r.line,
        "port_line": in_port and in_port.line,
        "r_file": in_r and in_r.file,
        "port_file": in_port and in_port.file,
    }


def _case(section: Section) -> dict[str, Any]:
    return {
        "suite": section.suite,
        "case": section.case,
        "verdict": section.verdict,
        "source": section.source,
        "causes": [_cause(cause) for cause in section.causes or ()],
        "coverage": Coverage.of([section]).as_dict(),
        "reference": section.reference,
        "sources": list(section.sources),
        "figures": section.figures,
        "notes": section.notes,
        "warnings": section.warnings,
        "checksums": dict(section.checksums),
        "environment": dict(section.environment),
    }


def _cause(cause: Cause) -> dict[str, Any]:
    return {**vars(cause), "quantities": sorted(cause.quantities), "fix": cause.fix}
