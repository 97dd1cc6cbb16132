"""The HTML report in a browser, JUnit XML, and both from a pytest run."""

import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from rparity.audit.causes import with_causes
from rparity.audit.findings import Audit, Finding, Section
from rparity.audit.run import judge
from rparity.audit.suite import Quantity
from rparity.diagnosis.evidence import Context
from rparity.report.html import render_html
from rparity.report.junit import render_junit
from rparity.report.overlay import overlay

HOSTILE = "<script>document.title='ran'</script><img src=x onerror=alert(1)>"


@pytest.fixture
def audit():
    in_r = pd.Series([0.4182, -1.37, 2.9], ["I(x<z)", "<script>", "a&b"])
    findings = (
        judge(HOSTILE, -in_r, in_r, Quantity("")),
        judge("deviance", 20.3151927, 20.3151927, Quantity("")),
        judge("cuts", 1.0001, 1.0, Quantity("", 3, reason=f"R stops early. {HOSTILE}", deviation=True)),
    )
    section = Section(
        "glm",
        HOSTILE,
        findings,
        f"x <- 1 # </pre>{HOSTILE}",
        "replayed",
        warnings=(f"fitted probabilities 0 or 1 {HOSTILE}",),
        checksums={"data": "ab12" * 16},
        environment={"R": "4.5.3", "packages": {"MASS": "7.3-66"}, "rng": ["Mersenne-Twister", "Inversion"]},
    )
    absent = Section("loess", "", (Finding("Local regression", "not offered"),))
    return Audit(f"port {HOSTILE}", (with_causes(section, Context()), absent), (f"Only in R: {HOSTILE}",))


@pytest.mark.browser
def test_the_page_is_whole_safe_and_leads_with_the_verdict(audit, page, tmp_path):
    file = tmp_path / "audit.html"
    file.write_text(render_html(audit), encoding="utf-8")
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.goto(file.as_uri())

    assert (requests, complaints) == ([file.as_uri()], [])
    assert page.locator("script, img").count() == 0
    assert page.inner_text("body").startswith("Verdict: differ")
    assert "replayed" in page.inner_text("header")
    expected = {
        "header": ["Causes: sign-flip"],
        "#digits": [HOSTILE, "deviance", "not offered"],
        "#differences": ["sign-flip", "I(x<z)", HOSTILE],
        "#deviations": ["cuts", "R stops early."],
        "#warnings": ["fitted probabilities 0 or 1"],
        "#code": ["x <- 1 # </pre>"],
        "#checksums": ["ab12" * 16],
        "#versions": ["4.5.3", "7.3-66"],
    }
    for part, texts in expected.items():
        assert [text for text in texts if text not in page.text_content(part)] == []
    assert page.locator("svg circle").count() == 3
    assert "<script>" in page.locator("svg text").all_text_contents()

    widths = [bar.bounding_box()["width"] for bar in page.locator(".bar .digits").all()]
    assert np.array(widths) / max(widths) == pytest.approx([0, 1, 4 / 16], abs=0.01)
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_long_vector_is_thinned_but_keeps_its_worst_element():
    in_r = np.zeros(100_000)
    plot = overlay(np.where(np.arange(in_r.size) == 31_415, 1.0, in_r), in_r)
    assert len(plot.port) < 300
    assert len({height for _, height in plot.port}) == 2


@pytest.mark.parametrize(
    ("port", "in_r"),
    [(np.nan, 1.0), ([1e308, -1e308], [np.inf, 0]), ([1, 2], [1, 2, 3]), ("a", "b"), (None, 1), ([], [1.0])],
)
def test_awkward_values_leave_no_broken_plot(port, in_r):
    page = render_html(Audit("", (Section("s", "", (judge("v", port, in_r, Quantity("")),)),)))
    drawing = page.partition("<svg")[2].partition("</svg>")[0]
    assert "nan" not in drawing
    assert "inf" not in drawing


def test_junit_has_a_case_for_each_quantity(audit):
    root = ElementTree.fromstring(render_junit(audit))
    assert [root.get(total) for total in ("tests", "failures", "errors", "skipped")] == ["4", "1", "0", "1"]
    assert root.find("testsuite/testcase").get("name") == HOSTILE
    assert "sign-flip" in root.find(".//failure").text


def test_junit_stays_well_formed_with_control_characters():
    failed = Section("s", "", (Finding("run", "error", detail="\x1b[31mred\x00"),))
    assert "red" in ElementTree.fromstring(render_junit(Audit("", (failed,)))).find(".//error").text


def test_junit_of_an_audit_that_compared_nothing_is_an_error():
    assert ElementTree.fromstring(render_junit(Audit("empty", ()))).get("errors") == "1"


USER_TESTS = """
import pytest
from rparity import assert_parity

def test_agrees(r):
    assert_parity(2.0, r("mean(x)", x=[1.0, 3.0]), name="mean")

def test_differs(r):
    assert_parity([-1.5, -2.25, 4], r("c(1.5, 2.25, -4)"), name="slopes")

@pytest.mark.xfail(reason="A known gap.")
def test_known_gap():
    assert_parity(1.0, 1.37, name="gap")

def test_expects_a_difference():
    with pytest.raises(AssertionError):
        assert_parity(1.0, 2.0, name="caught")

def test_unrelated():
    assert False
"""


@pytest.mark.live_r
@pytest.mark.parametrize("workers", [(), ("-n", "1")], ids=["one process", "xdist"])
def test_a_pytest_run_writes_the_same_reports(pytester, workers):
    pytester.makepyfile(test_port=USER_TESTS)
    pytester.runpytest_subprocess("--r-report=a.html", "--r-json=a.json", "--r-junit=a.xml", *workers)
    document = json.loads((pytester.path / "a.json").read_text())
    assert (document["verdict"], document["causes"]) == ("differ", ["sign-flip"])
    assert [(q["name"], q["verdict"], q["source"], q["deviation"]) for q in document["quantities"]] == [
        ("mean, line 5", "agree", "live", False),
        ("slopes, line 8", "differ", "live", False),
        ("gap, line 12", "agree", "", True),
    ]
    page = (pytester.path / "a.html").read_text()
    assert [text for text in ("mean(x)", "<svg", "A known gap.") if text not in page] == []
    assert ElementTree.parse(pytester.path / "a.xml").getroot().get("failures") == "1"
