"""`rparity check` as a user runs it."""

import json
import shutil

import pytest
from click.testing import CliRunner

import pycal
import rparity.suites
from rparity.cli import main

PORTS = """
import numpy as np
import rparity
from rparity.ports import load_port

def altered(change):
    def glm(**inputs):
        answers = load_port("pycal")["glm"](**inputs)
        return {**answers, "coefficients": change(answers["coefficients"].copy())}
    return {"glm": glm}

def one_wrong(values):
    values.iloc[-1:] *= 1.00001
    return values

class Partial:
    def glm(self, **inputs):
        if inputs["family"] != "binomial":
            raise rparity.NotOffered("binomial only")
        return {"deviance": load_port("pycal")["glm"](**inputs)["deviance"]}

wrong_sign = altered(lambda values: -values)
one_element = altered(one_wrong)
swapped_labels = altered(lambda values: values.set_axis(values.index[::-1]))
def shifted(suite, **shifts):
    def method(**inputs):
        answers = load_port("pycal")[suite](**inputs)
        return answers | {name: np.add(answers[name], shift) for name, shift in shifts.items()}
    return {suite: method}

higher_p = shifted("quantile_test", p_value=0.009, p_values=0.009)
narrower_belt = shifted("calibration_belt", lower=0.0025, upper=-0.0025)
empty = {}
quits = {"glm": lambda **inputs: __import__("sys").exit(0)}
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "trial_ports.py").write_text(PORTS)

    def check(*arguments):
        result = CliRunner().invoke(main, ["check", *arguments, "--json", "out.json"], catch_exceptions=False)
        return result, json.loads((tmp_path / "out.json").read_text())

    return check


def test_replay_needs_no_r_and_prints_the_table(check, monkeypatch, tmp_path):
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path))
    monkeypatch.delenv("RPARITY_R_HOME", raising=False)
    result, report = check("lowess")
    assert (result.exit_code, report["verdict"]) == (0, "agree")
    title, header, row = result.output.splitlines()[:3]
    assert "replayed" in title
    assert header.split() == ["quantity", "digits", "tolerance", "verdict"]
    assert float(row.split()[1]) >= 9
    result, report = check("lowess", "--live")
    assert (result.exit_code, report["verdict"]) == (2, "error")
    assert "rparity r install" in result.output


@pytest.mark.parametrize("port", ["wrong_sign", "one_element", "swapped_labels"])
def test_faulty_port_differs(check, port):
    result, report = check("glm", "--port", f"trial_ports:{port}")
    assert (result.exit_code, report["verdict"]) == (1, "differ")
    assert {row["name"] for row in report["quantities"] if row["verdict"] == "differ"} == {"coefficients"}


def test_port_that_exits_cannot_pass(check):
    assert check("glm", "--port", "trial_ports:quits")[0].exit_code == 1


def test_fault_in_rparity_is_not_taken_for_a_difference(check, monkeypatch):
    monkeypatch.setattr("rparity.audit.run.run_suite", None)
    result, report = check("glm")
    assert (result.exit_code, report["verdict"]) == (2, "error")


def test_output_never_replaces_the_data(tmp_path):
    data = tmp_path / "own.csv"
    data.write_text("y,x\n")
    result = CliRunner().invoke(main, ["check", "--data", data, "--formula", "y ~ x", "--json", data])
    assert "would overwrite" in result.output
    assert data.read_text() == "y,x\n"


def test_port_is_judged_on_what_it_offers(check):
    result, report = check("glm", "lowess", "--port", "trial_ports:Partial")
    assert result.exit_code == 0
    assert "lowess   not offered" in result.output
    assert {row["name"] for row in report["quantities"] if row["verdict"] == "agree"} <= {
        "deviance",
        "refusal",
    }


def test_strict_makes_what_is_not_offered_incomplete(check):
    result, report = check("glm", "--port", "trial_ports:Partial", "--strict")
    assert (result.exit_code, report["verdict"]) == (2, "incomplete")
    counts = report["coverage"]
    assert counts["unchecked"] > 10 * counts["checked"] > 0
    assert f"Verdict: incomplete ({counts['checked']} of {counts['results']} results checked" in result.output


@pytest.mark.parametrize(
    ("suite", "port"), [("quantile_test", "higher_p"), ("calibration_belt", "narrower_belt")]
)
def test_recorded_cases_do_not_get_the_fuzzers_tolerance(check, suite, port):
    result, report = check(suite, "--port", f"trial_ports:{port}")
    assert result.exit_code == 1
    assert sum(case["verdict"] == "differ" for case in report["cases"]) > 0.8 * len(report["cases"])


def test_a_reference_that_is_not_plain_r_says_so_beside_plain_r(check):
    result, report = check("polr")
    assert "against our own script" in result.output
    cheese = next(row for row in report["quantities"] if row["name"] == "coefficients")
    assert 4 < cheese["plain"] < 6 < 12 < cheese["digits"]


def test_answers_that_the_suite_edits_or_drops_are_counted(check):
    result, report = check("val_prob", "lrm")
    marked = {(row["case"], row["name"]): row["verdict"] for row in report["quantities"] if row["deviation"]}
    assert marked["constant predictions", "stats"] == "agree"
    assert ("well calibrated", "stats") not in marked
    assert marked["separation", "std_errors"] == "waived"
    assert report["coverage"]["accepted"] + report["coverage"]["waived"] == len(marked)
    assert "R has one value too many" in result.output


def test_what_only_an_allowance_accepts_is_shown_as_a_gap(check):
    result, report = check("calibration_test")
    tails = [row for row in report["quantities"] if row["name"] == "p_value"]
    assert 1e-8 < max(row["gap"] for row in tails) < 1e-5
    (row,) = [line for line in result.output.splitlines() if line.startswith("  p_value")]
    assert "gap " in row
    assert float(row.split()[1]) >= 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["glm", "--port", "trial_ports:empty"], "nothing was compared"),
        (["glm", "--port", "trial_ports:absent"], "did not load"),
        (["nonesuch"], "There is no suite 'nonesuch'"),
        (["--data", "absent.csv", "--formula", "y ~ x"], "absent.csv"),
    ],
)
def test_run_that_proves_nothing_exits_with_2(check, arguments, message):
    result, report = check(*arguments)
    assert (result.exit_code, report["verdict"]) == (2, "error")
    assert message in result.output


def test_stale_recording_is_not_replayed(check, monkeypatch, tmp_path):
    shutil.copytree(rparity.suites.RECORDINGS / "lowess", tmp_path / "lowess")
    monkeypatch.setattr(rparity.suites, "RECORDINGS", tmp_path)
    assert check("lowess")[0].exit_code == 0
    ((suite, _),) = rparity.suites.stated_suites(["lowess"])
    monkeypatch.setitem(vars(suite), "r_code", suite.r_code + "\n# edited")
    result, _ = check("lowess")
    assert result.exit_code == 2
    assert "To record it, run: rparity record lowess" in result.output


@pytest.mark.live_r
def test_record_leaves_agreeing_files_and_reports_unused_ones(monkeypatch, tmp_path):
    folder = shutil.copytree(rparity.suites.RECORDINGS / "lowess", tmp_path / "lowess")
    monkeypatch.setattr(rparity.suites, "RECORDINGS", tmp_path)
    first, *others = sorted(folder.iterdir())
    stray = first.rename(folder / "stray.json")
    output = CliRunner().invoke(main, ["record", "lowess"]).output
    assert output == f"lowess: 1 written, {len(others)} unchanged, 1 unused (--prune deletes them)\n"
    CliRunner().invoke(main, ["record", "lowess", "--prune"])
    assert not stray.exists()


@pytest.mark.live_r
@pytest.mark.parametrize(
    ("name", "formula", "suites"),
    [
        ("pima_tr2", "type ~ log(glu) + bmi * age", {"glm", "lrm", "calibrate", "simulate_residuals"}),
        ("warpbreaks", "breaks ~ wool + tension", {"glm", "glm_nb"}),
        ("trees", "Volume ~ Girth + Height", {"lm", "loess"}),
    ],
)
def test_own_data(check, name, formula, suites):
    pycal.datasets.load(name).to_csv("own.csv", index=False, sep=";", decimal=",")
    result, report = check("--data", "own.csv", "--formula", formula)
    assert result.exit_code == 0, result.output
    assert {row["suite"] for row in report["quantities"]} >= suites
    assert {row["source"] for row in report["quantities"] if row["verdict"] == "agree"} == {"live"}


def test_formula_that_is_code_never_reaches_r(check, tmp_path):
    pycal.datasets.load("challenger").to_csv("own.csv", index=False)
    result, _ = check("--data", "own.csv", "--formula", "y ~ x + file.create('ran')")
    assert result.exit_code == 2
    assert "file.create" in result.output
    assert not (tmp_path / "ran").exists()
