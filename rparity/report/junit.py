"""An audit as JUnit XML: a test suite for each method, a test case for each quantity of each case."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rparity.audit.coverage import Coverage
from rparity.audit.findings import Audit, Finding, Section
from rparity.report.summary import diagnosis_of, statement, worded

# An unchecked result is an error, since CI counts what is skipped as a pass.
_ELEMENTS = {
    "differ": "failure",
    "error": "error",
    "incomplete": "error",
    "unchecked": "error",
    "waived": "skipped",
    "not offered": "skipped",
}
_MOST_CAUSES = 5
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def render_junit(audit: Audit) -> str:
    sections = audit.sections
    if audit.verdict == "error" and not audit.counts["error"]:
        sections += (Section(audit.title, "", (Finding("run", "error", detail="Nothing was compared."),)),)
    root = Element("testsuites", name=audit.title)
    for name, group in groupby(sections, key=lambda section: section.suite):
        members = list(group)
        suite = SubElement(root, "testsuite", name=name)
        properties = SubElement(suite, "properties")
        for kind, count in Coverage.of(members).as_dict().items():
            SubElement(properties, "property", name=kind, value=str(count))
        for section in members:
            _add_cases(suite, section)
        SubElement(suite, "system-out").text = str(Coverage.of(members))
    for element in (root, *root):
        counts = Counter(part.tag for part in element.iter())
        totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        element.attrib |= {total: str(counts[tag]) for total, tag in totals.items()}
    indent(root)
    return _NOT_XML.sub("\ufffd", tostring(root, "unicode", xml_declaration=True)) + "\n"


def _add_cases(suite: Element, section: Section) -> None:
    explained: dict[str, list[str]] = {}
    for explanation in section.explanations:
        for name in explanation.quantities or ("",):
            explained.setdefault(name, []).append(worded(explanation))
    general = [*explained.get("", ()), *diagnosis_of(section)]
    for finding in sorted(section.findings, key=lambda finding: finding.context):
        causes = [*explained.get(finding.name, ()), *general[:_MOST_CAUSES]][:_MOST_CAUSES]
        _add_case(suite, section, finding, causes if finding.verdict == "differ" else ())


def _add_case(suite: Element, section: Section, finding: Finding, causes: Iterable[str]) -> None:
    classname = ".".join(filter(None, (section.suite, section.case, "context" * finding.context)))
    case = SubElement(suite, "testcase", classname=classname, name=finding.name)
    if finding.r_place:
        case.attrib |= {"file": finding.r_place.file, "line": str(finding.r_place.line)}
    if finding.verdict in _ELEMENTS:
        text = f"waived: {finding.reason}" if finding.verdict == "waived" else statement(finding)
        outcome = SubElement(case, _ELEMENTS[finding.verdict], message=text.partition("\n")[0])
        outcome.text = "\n".join([text, *causes])
    elif finding.deviation:
        SubElement(case, "system-out").text = f"accepted as a declared deviation: {finding.reason}"
