"""Every format says how much was checked, and shows what was not."""

import json
from xml.etree import ElementTree

import pytest

from rparity.audit.findings import Audit, Explanation, Finding, Place, Section
from rparity.report.html import render_html
from rparity.report.json_report import render_json
from rparity.report.junit import render_junit
from rparity.report.terminal import print_audit

COUNTS = "3 of 5 results checked: 2 agree, 1 accepted, 1 waived, 1 unchecked"
WAIVER = 'ignore.ci = { reason = "..." }'


@pytest.fixture
def incomplete():
    findings = (
        Finding("trial", "agree", 16, context=True),
        Finding("mean", "agree", 15),
        Finding("sd", "agree", 15, pairing="by value, with spread"),
        Finding("aic", "agree", 2, reason="R counts the variance.", deviation=True),
        Finding("scratch", "waived", reason="A working value."),
        Finding("ci", "unchecked", detail=WAIVER, r_place=Place("a.R", 7)),
    )
    return Audit("", (Section("a.R and a.py", "", findings, figures=("km.png",)),))


def printed(audit, capsys):
    print_audit(audit)
    return capsys.readouterr().out


def test_the_terminal_gives_the_coverage_and_the_way_to_complete_it(incomplete, capsys):
    text = printed(incomplete, capsys)
    assert text.splitlines()[-1] == f"Verdict: incomplete ({COUNTS}; context: 1 agree; 1 figure not compared)"
    expected = ("a.R:7", WAIVER, "km.png", "A working value.", "by value, with spread")
    assert [part for part in expected if part not in text] == []
    assert text.index("  ci ") < text.index("  trial ")


def test_the_files_give_the_same_coverage(incomplete):
    expected = {"checked": 3, "accepted": 1, "waived": 1, "unchecked": 1, "figures": 1}
    assert json.loads(render_json(incomplete))["coverage"].items() >= expected.items()
    root = ElementTree.fromstring(render_junit(incomplete))
    assert {p.get("name"): int(p.get("value")) for p in root.iter("property")}.items() >= expected.items()
    assert WAIVER in root.find(".//error").text
    assert COUNTS in render_html(incomplete).partition("</header>")[0]


def test_context_alone_is_no_agreement(capsys):
    audit = Audit("", (Section("s", "", (Finding("data", "agree", 16, context=True),)),))
    assert "Verdict: error (no result was checked" in printed(audit, capsys)
    assert ElementTree.fromstring(render_junit(audit)).get("errors") == "1"


def test_an_explanation_stands_once_under_its_findings(capsys):
    findings = tuple(Finding(name, "differ", 1, detail=f"{name} is off") for name in ("t", "sd", "p"))
    explanations = (
        Explanation("R pools.\nSo should you.", True, ("t", "p"), Place("a.R", 3), Place("a.py", 5)),
        Explanation("The divisor.", False, ("sd",)),
    )
    audit = Audit("", (Section("s", "", findings, causes=(), explanations=explanations),))
    lines = [line.strip() for line in printed(audit, capsys).splitlines()]
    expected = [
        "t is off",
        "p is off",
        "R pools.",
        "So should you.",
        "sd is off",
        "A guess: The divisor.",
        "",
    ]
    assert lines[lines.index("t is off") : -1] == expected
    found = json.loads(render_json(audit))["explanations"]
    assert [(e["proved"], e["r_line"], e["port_line"]) for e in found] == [(True, 3, 5), (False, None, None)]


def test_thousands_of_differences_are_summarised(capsys):
    findings = [Finding(f"ok{i}", "agree", 16) for i in range(500)]
    findings += [Finding(f"x{i}", "differ", 1, detail=f"x{i} is off") for i in range(3000)]
    text = printed(Audit("", (Section("s", "", tuple(findings)),)), capsys)
    assert len(text.splitlines()) < 100
    assert "3440 more: 2940 differ, 500 agree" in text
