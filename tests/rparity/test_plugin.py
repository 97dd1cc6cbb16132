import subprocess
import sys

import pytest

TESTS = """
import rparity
from hypothesis import given, settings, strategies as st

def test_mean(r):
    rparity.assert_parity(2.0, r("mean(x)", x=[1.0, 3.0]))

@given(st.lists(st.floats(1, 9), min_size=1, max_size=4))
@settings(max_examples=5, deadline=None)
def test_sum(r, values):
    rparity.assert_parity(sum(values), r("sum(x)", x=values))
"""


@pytest.fixture
def project(pytester):
    pytester.makepyfile(test_port=TESTS)
    return pytester


def hide_r(monkeypatch, tmp_path):
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path / "no R here"))
    monkeypatch.delenv("RPARITY_R_HOME", raising=False)


@pytest.mark.live_r
def test_record_in_parallel_then_run_without_r(project, monkeypatch, tmp_path):
    project.runpytest_subprocess("--r=record", "-n2").assert_outcomes(passed=2)
    assert len(list(project.path.glob("recordings/test_port/????????????-*.json"))) == 6
    hide_r(monkeypatch, tmp_path)
    replayed = project.runpytest_subprocess()
    replayed.assert_outcomes(passed=2)
    replayed.stdout.fnmatch_lines(["R's answers: 0 live, 6 replayed."])
    replayed.stdout.no_fnmatch_line("*unused*")

    project.makepyfile(test_port=TESTS.replace("[1.0, 3.0]", "[0.0, 4.0]"))
    stale = project.runpytest_subprocess("-k", "mean")
    stale.assert_outcomes(failed=1)
    stale.stdout.fnmatch_lines(["*To record it, run: pytest --r=record test_port.py"])

    project.makepyfile(test_port=TESTS.replace("def test_mean", "def retired_mean"))
    project.runpytest_subprocess("-n2").stdout.fnmatch_lines(
        ["1 unused recording*", "*recordings/test_port/*"]
    )


PROPERTIES = """
import port, rparity
from hypothesis import assume, given, settings, strategies as st

SIZES = st.integers(0, 10**6)

@given(st.lists(st.floats(0, 1e6), min_size=1), SIZES)
@settings(max_examples=40, deadline=None)
def test_total(r, values, extra):
    assume(extra != 7)
    rparity.assert_parity(port.total(values) + extra, r("sum(x) + k", x=values, k=extra))

class TestDraws:
    @given(data=st.data())
    @settings(max_examples=40, deadline=None)
    def test_total(self, r, data):
        values = data.draw(st.lists(st.floats(0, 1e6), min_size=1))
        rparity.assert_parity(port.total(values), r("sum(x)", x=values))
"""


@pytest.mark.live_r
def test_recorded_examples_outlive_new_literals_but_not_new_strategies(pytester, monkeypatch, tmp_path):
    port = "def total(values):\n    return sum(values)\n"
    pytester.makepyfile(test_properties=PROPERTIES, port=port)
    pytester.runpytest_subprocess("--r=record").assert_outcomes(passed=2)
    hide_r(monkeypatch, tmp_path)
    pytester.makepyfile(
        port=port + f"def unrelated():\n    return {[1234.5 + n for n in range(50)]}, 31415\n"
    )
    replayed = pytester.runpytest_subprocess()
    replayed.assert_outcomes(passed=2)
    replayed.stdout.fnmatch_lines(["R's answers: 0 live, 80 replayed."])
    replayed.stdout.no_fnmatch_line("*unused*")

    pytester.makepyfile(
        test_properties=PROPERTIES.replace("(0, 10**6)", "(-9, -1)"),
        port=port.replace("(values)\n", "(values[:2])\n"),
    )
    changed = pytester.runpytest_subprocess("-rf", "-vv")
    changed.stdout.fnmatch_lines(["FAILED*py::test_total*MissingRecording*", "FAILED*Draws*ParityError*"])


@pytest.mark.live_r
def test_unrecorded_answers_come_from_r_unless_replay_is_asked_for(project):
    default = project.runpytest_subprocess("-k", "mean")
    default.assert_outcomes(passed=1)
    default.stdout.fnmatch_lines(["1 answers are not recorded*"])
    assert not (project.path / "recordings").exists()
    project.runpytest_subprocess("-k", "mean", "--r=replay").assert_outcomes(failed=1)


def test_without_r_live_tests_are_counted_and_a_live_run_fails(pytester, monkeypatch, tmp_path):
    hide_r(monkeypatch, tmp_path)
    pytester.makepyfile("import pytest\n@pytest.mark.live_r\ndef test_live(r): assert r('1') == 1")
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(skipped=1)
    result.stdout.fnmatch_lines(["1 live tests did not run*"])
    pytester.runpytest_subprocess("--r=live").assert_outcomes(errors=1)


@pytest.mark.parametrize("module", ["rparity.pytest_plugin", "rparity.cli"])
def test_nothing_heavy_loads_at_start(module):
    script = f"import sys, {module}; print(sorted({{'numpy', 'pandas', 'rich', 'scipy'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
