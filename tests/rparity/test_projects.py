"""`rparity audit` on whole projects: one verdict, R's side recorded, and what changed."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import rparity
from rparity.cli import main
from rparity.projects.pairs import ProjectError, read_pairs

EXAMPLE = Path(__file__).parents[2] / "examples" / "trial"
FILES = {
    "pyproject.toml": """
[tool.rparity.compare]
ignore.nothing = { reason = "Matches no pair." }

[[tool.rparity.audit.pairs]]
r = "R/*.R"
port = "py/*.py"
exclude = ["R/shared.R"]

[[tool.rparity.audit.pairs]]
r = "R/total.R"
port = "py/total.py"
folder = "."
arguments = ["2.5"]
compare.ignore.spare = { reason = "Nobody needs it." }
""",
    "data/a.csv": "x\n1.25\n2.5\n7.125\n",
    "R/shared.R": 'load_data <- function() read.csv("../data/a.csv")\n',
    "R/spread.R": 'source("shared.R")\nd <- load_data()\nspread <- sd(d$x)\n',
    "R/total.R": """d <- do.call(rbind, lapply(list.files("data", full.names = TRUE), read.csv))
spare <- max(d$x) / 3
if (file.exists("late.csv")) d <- rbind(d, read.csv("late.csv"))
write.csv(data.frame(total = sum(d$x) * as.numeric(commandArgs(TRUE))), "total.csv", row.names = FALSE)
""",
    "py/helpers.py": """import csv
def load(path):
    return [float(row["x"]) for row in csv.DictReader(open(path))]
""",
    "py/spread.py": """import statistics
from helpers import load
spread = statistics.stdev(load("../data/a.csv"))
""",
    "py/total.py": """import sys
from helpers import load
with open("total.csv", "w") as file:
    print("total", sum(load("data/a.csv")) * float(sys.argv[1]), sep="\\n", file=file)
""",
}


def audit(*arguments):
    out = Path.cwd().parent / "out.json"
    result = CliRunner().invoke(main, ["audit", *map(str, arguments), "--json", out], catch_exceptions=False)
    return result, json.loads(out.read_text())


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def remove_r(monkeypatch, tmp_path):
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path / "no R here"))
    for name in ("RPARITY_R_HOME", "RPARITY_R_LIBS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The project, with the JSON of the audit that recorded it beside it."""
    root = tmp_path_factory.mktemp("recorded") / "study"
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        result, _ = audit("--record", "--report", root.parent / "audit.html")
    assert result.exit_code == 0, result.output
    return root


@pytest.fixture
def moved(recorded, tmp_path, monkeypatch):
    """The recorded project in another folder."""
    monkeypatch.chdir(shutil.copytree(recorded, tmp_path / "elsewhere"))
    return Path.cwd()


@pytest.mark.live_r
def test_one_report_covers_every_pair_with_relative_paths(recorded):
    page, document = ((recorded.parent / name).read_text() for name in ("audit.html", "out.json"))
    report = json.loads(document)
    assert [(case["suite"], case["verdict"]) for case in report["cases"]] == [
        ("R/spread.R", "agree"),
        ("R/total.R", "agree"),
    ]
    assert {"py/helpers.py", "R/shared.R", "data/a.csv"} <= report["cases"][0]["checksums"].keys()
    assert report["coverage"]["waived"] == 1
    assert [note for note in report["notes"] if "match nothing" in note] == [
        "Settings that match nothing in any pair: ignore.nothing"
    ]
    assert page.count("3.094855") == 2
    assert "spread &lt;- sd(d$x)" in page.partition('id="code"')[0]
    stored = "".join(file.read_text() for file in recorded.glob("recordings/audit/*.json"))
    assert str(recorded.parent) not in page + document + stored
    assert not (recorded / "total.csv").exists()


@pytest.mark.live_r
def test_a_changed_port_is_caught_without_r(moved, recorded, monkeypatch, tmp_path):
    remove_r(monkeypatch, tmp_path)
    edit("py/spread.py", "stdev", "pstdev")
    result, report = audit("--since", recorded.parent / "out.json")
    assert result.exit_code == 1
    assert [(case["verdict"], case["source"]) for case in report["cases"]] == [
        ("differ", "replayed"),
        ("agree", "replayed"),
    ]
    assert [(change["kind"], change["subject"]) for change in report["changes"]] == [
        ("pairs", "R/spread.R"),
        ("code", "py/spread.py"),
        ("numbers", "R/spread.R: spread"),
    ]
    assert "the port's 3.094855 became 2.526938" in result.output


@pytest.mark.live_r
@pytest.mark.parametrize(
    ("pair", "change", "message"),
    [
        ("R/spread.R", lambda: edit("R/spread.R", "sd", "var"), "R/spread.R has changed"),
        ("R/spread.R", lambda: edit("R/shared.R", "a.csv", "b.csv"), "R/shared.R has changed"),
        ("R/spread.R", lambda: edit("data/a.csv", "2.5", "2.6"), "data/a.csv has changed"),
        ("R/total.R", lambda: Path("data/b.csv").write_text("x\n1\n"), "data has gained b.csv"),
        ("R/total.R", lambda: Path("late.csv").write_text("x\n1\n"), "late.csv is new"),
        ("R/total.R", lambda: Path(".Rprofile").write_text("sum <- max\n"), ".Rprofile is new"),
        ("R/total.R", lambda: edit("pyproject.toml", "2.5", "3"), "arguments setting has changed"),
        ("R/total.R", lambda: Path("recordings/audit/R+total.R.json").unlink(), "It has no recording"),
        ("R/total.R", lambda: edit("recordings/audit/R+total.R.json", '"result"', '"context"'), "edited"),
        ("R/total.R", lambda: shutil.rmtree("recordings/audit/values"), "is missing"),
    ],
)
def test_a_recording_never_answers_for_something_else(moved, monkeypatch, tmp_path, pair, change, message):
    remove_r(monkeypatch, tmp_path)
    change()
    result, report = audit(pair)
    assert (result.exit_code, report["verdict"]) == (2, "error")
    assert message in result.output
    assert "rparity audit --record" in result.output


@pytest.mark.live_r
def test_with_r_there_a_stale_recording_is_passed_over_and_then_renewed(moved, recorded):
    edit("data/a.csv", "2.5", "2.75")
    assert audit("--replay", "R/spread.R")[0].exit_code == 2
    result, report = audit("R/spread.R", "--since", recorded.parent / "out.json")
    assert (result.exit_code, report["cases"][0]["source"]) == (0, "live")
    assert "data/a.csv has changed" in result.output
    assert "Only 1 of the project's 2 pairs" in result.output
    assert [change["kind"] for change in report["changes"]] == ["data", "numbers"]
    before = set(Path("recordings/audit/values").iterdir())
    audit("--record")
    after = set(Path("recordings/audit/values").iterdir())
    assert len(before) == len(after) < len(before | after)


@pytest.mark.live_r
def test_a_script_without_a_port_or_one_that_fails_stops_no_other(moved):
    Path("R/new.R").write_text("x <- 1\n")
    edit("py/total.py", "import sys", "raise SystemExit('broken')")
    result, report = audit("--replay")
    assert result.exit_code == 2
    assert [case["verdict"] for case in report["cases"]] == ["incomplete", "agree", "error"]
    assert 'exclude = ["R/new.R"]' in result.output


@pytest.mark.live_r
def test_pairs_run_on_a_dask_cluster(moved, cluster):
    assert rparity.audit_project(mode="replay", executor=cluster).verdict == "agree"
    port = Path("py/spread.py")
    port.write_text(port.read_text() + "\nspread += 0.01\n")
    assert rparity.audit_project(mode="replay", executor=cluster).verdict == "differ"


@pytest.mark.live_r
def test_pytest_collects_the_same_pairs(recorded, pytester):
    shutil.copytree(recorded, pytester.path, dirs_exist_ok=True)
    edit("py/spread.py", "stdev", "pstdev")
    result = pytester.runpytest_subprocess("--r=replay", "--r-json=out.json")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*R/spread.R against py/spread.py*", "Verdict: differ*"])
    assert [case["verdict"] for case in json.loads(Path("out.json").read_text())["cases"]] == [
        "differ",
        "agree",
    ]


def test_the_example_replays_without_r(tmp_path, monkeypatch):
    remove_r(monkeypatch, tmp_path)
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "trial"))
    result, report = audit()
    assert result.exit_code == 0, result.output
    assert [case["source"] for case in report["cases"]] == ["replayed", "replayed"]
    assert report["coverage"]["figures"] == 1
    edit("python/tables.py", '"median"', '"mean"')
    edit("python/report.ipynb", "equal_var=False", "equal_var=True")
    assert [case["verdict"] for case in audit()[1]["cases"]] == ["differ", "differ"]


PAIR = '[[tool.rparity.audit.pairs]]\nr = "a.R"\nport = "a.py"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[project]\n", "lists no pairs"),
        ("[tool.rparity.audit\n", "line 1"),
        ('[tool.rparity.audit]\npairs = ["a.R"]\n', "pair 1 must be a table"),
        (PAIR + "args = []", "unknown key 'args'"),
        (PAIR + 'arguments = "-n 3"', "needs a list for arguments"),
        (PAIR + "arguments = [3]", "needs quotes"),
        (PAIR + "digits = 0", "a number above 0"),
        (PAIR + PAIR, "two pairs are called"),
        (PAIR.replace("a.R", "*.R"), r"one \* in each"),
        (PAIR.replace('"a.', '"*.'), "matches no file"),
        (PAIR.replace("a.R", "b.py"), "a Python script for r"),
    ],
)
def test_malformed_pairs_are_named(tmp_path, text, message):
    (file := tmp_path / "pyproject.toml").write_text(text)
    with pytest.raises(ProjectError, match=message):
        read_pairs(file)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["b.R"], "There is no pair 'b.R'"),
        (["--since", "pyproject.toml"], "is not what --json writes"),
        ([], "There is no script a.R"),
    ],
)
def test_a_wrong_request_exits_with_2(tmp_path, monkeypatch, arguments, message):
    (root := tmp_path / "study").mkdir()
    monkeypatch.chdir(root)
    Path("pyproject.toml").write_text(PAIR)
    result, _ = audit(*arguments)
    assert result.exit_code == 2
    assert message in result.output
