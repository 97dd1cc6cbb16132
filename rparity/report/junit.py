"""An audit as JUnit XML: a test suite for each method, a test case for each quantity of each case."""

import re
from collections import Counter
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rparity.audit.findings import Audit, Finding, Section

_ELEMENTS = {"differ": "failure", "error": "error", "not offered": "skipped"}
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def render_junit(audit: Audit) -> str:
    sections = audit.sections
    if audit.verdict == "error" and not audit.counts["error"]:
        sections += (Section(audit.title, "", (Finding("run", "error", detail="Nothing was compared."),)),)
    root = Element("testsuites", name=audit.title)
    for name, group in groupby(sections, key=lambda section: section.suite):
        suite = SubElement(root, "testsuite", name=name)
        for section in group:
            for finding in section.findings:
                _add_case(suite, section, finding)
    for element in (root, *root):
        counts = Counter(part.tag for part in element.iter())
        totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        element.attrib |= {total: str(counts[tag]) for total, tag in totals.items()}
    indent(root)
    return _NOT_XML.sub("\ufffd", tostring(root, "unicode", xml_declaration=True)) + "\n"


def _add_case(suite: Element, section: Section, finding: Finding) -> None:
    case = SubElement(
        suite, "testcase", classname=".".join(filter(None, (section.suite, section.case))), name=finding.name
    )
    if finding.verdict in _ELEMENTS:
        outcome = SubElement(case, _ELEMENTS[finding.verdict], message=finding.detail.partition("\n")[0])
        outcome.text = "\n".join([finding.detail, *section.diagnosis * (finding.verdict == "differ")])
