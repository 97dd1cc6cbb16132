"""Ports of the package in shapes/, against the calls in shapes_captures/. None of this needs R."""

import datetime
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from rparity.cli import main
from rparity.packages.judge import judge
from rparity.packages.port import open_port
from rparity.packages.verify import Verification

HERE = Path(__file__).parent
RIGHT = (HERE / "shapes_right.py").read_text()
UNCHECKED = {
    "apply_twice": "not ported",
    "keep_rows": "not ported",
    "ticket": "not ported",
    "unused": "never called",
}
WAIVERS = "[tool.rparity.verify]\n" + "".join(f'ignore.{name} = {{ reason = "No." }}\n' for name in UNCHECKED)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    shutil.copytree(HERE / "shapes_captures", tmp_path / "captures")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path / "no R here"))
    yield
    sys.modules.pop("port", None)


def verify(*edits, settings="", options=()):
    text = RIGHT
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    Path("port.py").write_text(text)
    Path("pyproject.toml").write_text(settings)
    sys.modules.pop("port", None)
    result = CliRunner().invoke(
        main, ["verify", "captures", "--port", "port", "--json", "out.json", *options]
    )
    report = json.loads(Path("out.json").read_text())
    others = {name: status for name, status in report.get("functions", {}).items() if status != "agree"}
    return result, report, {name: status for name, status in others.items() if UNCHECKED.get(name) != status}


def test_right_port_is_incomplete_until_the_rest_is_waived():
    result, report, unexpected = verify()
    assert (result.exit_code, report["verdict"], unexpected) == (2, "incomplete", {})
    assert len(report["functions"]) == 22
    assert verify(settings=WAIVERS)[0].exit_code == 0


@pytest.mark.parametrize(
    ("function", "old", "new", "cause"),
    [
        ("trimmed.mean", "trim=0.2", "trim=0.1", "The default of trim is 0.2 in R, and 0.1 in the port."),
        ("rescale", 'by="sd"', 'by="range"', "With by='sd', the call agrees."),
        ("rescale", "x.std(ddof=1)", "x.std()", "With `x.std(ddof=1)` for `x.std()`"),
        ("rollMax", "window_size + 1", "window_size - 1", "With `i - window_size + 1` for"),
        ("check_positive", "np.any(x <= 0)", "False", None),
        ("check_positive", 'raise ValueError("not positive")', "raise Refusal", None),
        ("by_group", "ascending=False", "ascending=True", "ascending=False"),
        ("by_group", '.sort_values("y", ascending=False)', '.sort_values("y", ascending=False)[["g"]]', None),
        ("label", "{value:.{digits}f}", "{value:g}", None),
        ("summary.circle", '"diameter": 2 * self.radius, ', "", None),
        ("boot_mean", "rng.sample(", "pycal.Rng(1).sample(", None),
        ("noisy", "pycal.Rng(seed).runif(n)", "np.random.default_rng(seed).random(n)", None),
        ("total", "*values, lambda_=1):\n    return lambda_ *", "*values):\n    return", None),
        ("days_between", "(end - start).days", "str((end - start).days)", None),
        ("days_between", "(end - start).days", "None", None),
        ("cube_root", "np.cbrt(x)", "x**0.333", None),
        ("print.circle", "{self.radius:g}", "{2 * self.radius:g}", None),
        ("moments", "stats.norm.sf(x)", "1 - stats.norm.cdf(x)", None),
        ("moments", "2 * mean**3", "2 * mean**3 + 1e-10", None),
        ("money", '"EUR"', '"USD"', None),
        ("grade", 'np.where(score >= 50, "pass", "fail")', "score >= 50", None),
        ("grade", 'np.where(score >= 50, "pass", "fail")', "[]", None),
    ],
)
def test_fault_is_found_and_only_a_tested_cause_is_stated(function, old, new, cause):
    result, report, unexpected = verify(old, new)
    assert (result.exit_code, unexpected) == (1, {function: "differ"})
    proved = [explanation for explanation in report["explanations"] if explanation["proved"]]
    assert [cause in explanation["text"] for explanation in proved] == [True] * bool(cause)
    assert all(explanation["port_line"] for explanation in proved)


@pytest.mark.parametrize(
    "edits",
    [
        ("def trimmed_mean(x, trim=0.2, na_rm", "def trimmedMean(x, trim=0.2, naRm", "if na_rm", "if naRm"),
        ("x[~np.isnan(x)] if na_rm", "x.dropna() if na_rm"),
        ("x: list[float], window_size: int", "x, window_size"),
        ("x: list[float], window_size: int", "x: 'np.ndarray', window_size: 'Unimported'"),
        ("times=5, *, rng: pycal.Rng):", "times=5):", "@dataclass", "rng = pycal.Rng()\n@dataclass"),
        ("def area(shape, scale=1):", "def area(shape, /, scale=1, **options):"),
        ("    def summary(self):\n", "def summary_circle(self):\n"),
        ("def area(shape", "def area_circle(shape", "area(self)", "area_circle(self)"),
        ("return [max(", "yield from [max("),
        ('as_index=False).y.mean().sort_values("y", ', ").y.mean().sort_values("),
    ],
)
def test_other_ways_to_write_it_agree(edits):
    assert verify(*edits)[2] == {}


def test_print_method_that_is_not_ported_is_waived():
    result, report, unexpected = verify("__str__", "shown", settings=WAIVERS)
    assert (result.exit_code, unexpected, report["coverage"]["waived"]) == (
        0,
        {"print.circle": "not ported"},
        5,
    )


def test_random_results_without_rs_stream_are_unchecked():
    result, _, unexpected = verify(", *, rng: pycal.Rng", "", "rng.sample(x,", "np.random.choice(x, len(x),")
    assert (result.exit_code, unexpected) == (2, {"boot_mean": "never called"})
    assert "take rng" in result.output


def test_stub_is_not_ported_and_an_endless_loop_differs():
    edits = "return (end - start).days", "raise NotImplementedError", "return np.where(", "while 1: ("
    result, _, unexpected = verify(*edits, options=["--timeout", "0.5"])
    assert unexpected == {"days_between": "not ported", "grade": "differ"}
    assert "no answer within 0.5 s" in result.output


def test_settings_pair_loosen_and_accept():
    edits = (
        *("def rescale(x, by", "def standardise(x, *, spread", "[by]", "[spread] * (1 + 1e-5)"),
        *("(end - start).days", "(end - start).days + 1"),
    )
    settings = (
        WAIVERS
        + 'pairs.rescale = { port = "standardise", reason = "Clearer." }\n'
        + 'pairs."rescale(by)" = { port = "spread", reason = "Clearer." }\n'
        + 'tolerances.rescale = { digits = 4, reason = "Single precision." }\n'
        + 'deviations.days_between = { atol = 1, reason = "Both days count." }\n'
    )
    result, report, _ = verify(*edits, settings=settings)
    assert (result.exit_code, report["coverage"]["accepted"]) == (0, 1)
    assert verify(*edits, settings=settings.replace("atol = 1", "atol = 0.5"))[2] == {
        "days_between": "differ"
    }
    assert "tool.rparity.verify" in verify(settings="[tool.rparity.verify]\npair = {}")[0].output


def test_each_call_as_python_can_be_pasted():
    verify()
    port = open_port(Path("captures"), "port")
    for function in port.captures.functions.values():
        verification = Verification(port, function, 10)
        for call in function.calls:
            if call.error is None and not isinstance(call.state, np.ndarray):
                names = {"pd": pd, "datetime": datetime, **vars(port.module)}
                answer = eval(verification.trial.as_python(call), names)
                assert judge(call, answer, verification.trial.rules).verdict == "agree"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("calls/rescale.jsonl", "4.5", "4.6", "was changed after R gave it"),
        ("captures.json", '"format": 1', '"format": 2', "Upgrade"),
        ("captures.json", "{", "", "damaged"),
    ],
)
def test_altered_captures_are_refused(file, old, new, message):
    path = Path("captures", file)
    path.write_text(path.read_text().replace(old, new))
    result = verify()[0]
    assert (result.exit_code, message in result.output) == (2, True)


def test_captures_checked_out_on_windows_are_read():
    for path in Path("captures").rglob("*.json*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert verify(settings=WAIVERS)[0].exit_code == 0


def test_one_line_collects_the_calls(pytester):
    shutil.copytree(HERE / "shapes_captures", pytester.path / "captures")
    pytester.makepyfile(
        port=RIGHT.replace("trim=0.2", "trim=0.1"),
        test_port="import port, rparity\ntest_shapes = rparity.captured_tests('captures', port)",
    )
    pytester.makepyprojecttoml(WAIVERS.replace("ignore.unused", "ignore.other"))
    result = pytester.runpytest_subprocess("-rf")
    result.assert_outcomes(passed=27, failed=2, skipped=3)
    result.stdout.fnmatch_lines(
        ["*With trim=0.2, the call agrees.", "FAILED*trimmed.mean-1*", "FAILED*unused*"]
    )
