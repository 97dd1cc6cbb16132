"""pycal against R on every suite: the same definitions that `rparity check` runs."""

import json

import pytest

from rparity.audit.run import run_suite
from rparity.ports import load_port
from rparity.report.terminal import explain
from rparity.suites import find_suites, shipped_recordings, stated_suites


@pytest.mark.parametrize("suite", find_suites(), ids=lambda suite: suite.name)
def test_pycal_agrees_in_every_quantity(r, suite):
    r.store = store = shipped_recordings(suite)
    r.mode = "live" if r.mode == "live" else "replay"
    sections = list(run_suite(suite, load_port("pycal"), r))
    assert [f"{section.case}: {explain(section)}" for section in sections if section.verdict != "agree"] == []
    assert {finding.verdict for section in sections for finding in section.findings} <= {"agree", "waived"}
    if r.mode == "replay":
        assert set(store.folder.glob("*.json")) == store.used
    # These belong to the suite, not to this module's recordings.
    store.used.clear()


@pytest.mark.parametrize("suite", find_suites(), ids=lambda suite: suite.name)
def test_cases_have_distinct_names(suite):
    names = [case.name for case in suite.cases()]
    assert len(set(names)) == len(names) > 0


@pytest.mark.parametrize(("suite", "file"), stated_suites(), ids=lambda value: getattr(value, "name", ""))
def test_recorded_tolerances_name_what_exists(suite, file):
    entry = json.loads(file.read_text()).get(suite.name, {}) if file.exists() else {}
    assert {*entry.get("digits", ()), *entry.get("atol", ())} <= {q.name for q in suite.quantities}
    for allowances in entry.get("atol", {}).values():
        assert allowances.keys() <= {case.name for case in suite.cases()}
