import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import pycal
from pycal.cli import main
from rparity import assert_parity

FORMULA = ["--formula", "type ~ glu + bmi", "-B", "5"]
COLUMNS = ["--observed", "type", "--predicted", "risk"]


@pytest.fixture
def pima(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = pycal.datasets.load("pima_tr2")
    data = data.assign(risk=(data["bmi"] / 80).round(4), coded=data["type"].cat.codes + 1)
    data.to_csv("pima.csv", index=False)
    return data


def run(*arguments):
    return CliRunner().invoke(main, ["report", *arguments], catch_exceptions=False)


def numbers(*arguments):
    result = run("pima.csv", *arguments, "--json", "out.json")
    assert result.exit_code == 0, result.output
    return json.loads(Path("out.json").read_text())


def test_a_formula_gives_a_summary_json_and_a_page(r, pima):
    result = run("pima.csv", *FORMULA, "-o", "out.html", "--json", "out.json")
    assert result.exit_code == 0
    assert "297 used, 3 dropped" in result.stdout
    assert Path("out.html").read_text(encoding="utf-8").count("data:image/png") == 9
    content = json.loads(Path("out.json").read_text())
    assert content["nobs"] == 297
    assert_parity(content["coefficients"], r("as.list(coef(glm(type ~ glu + bmi, binomial, d)))", d=pima))


def test_two_columns_are_validated_externally(r, pima):
    content = numbers(*COLUMNS)
    assert (content["devel"], content["event"], content["coefficients"]) == ("external", "Yes", {})
    assert (content["nobs"], content["dropped"]) == (297, 3)
    line = content["sections"]["calibration"]
    expected = r(f"{content['r_setup']}\nunname({line['r_call']})", d=pima)
    assert_parity(list(line["values"].values()), expected)
    assert numbers(*COLUMNS, "--internal")["devel"] == "internal"


def test_another_file_validates_the_fit_beside_another_model_and_by_group(pima):
    new = pycal.datasets.load("pima_te").assign(old=lambda d: d["age"] > 30)
    new.to_csv("new.csv", index=False)
    content = numbers(*FORMULA, "--validate", "new.csv", "--against", "type ~ age", "--group", "old")
    assert (content["devel"], content["nobs"]) == ("external", 332)
    fits = [pycal.glm(formula, pima, "binomial") for formula in (FORMULA[1], "type ~ age")]
    tables = {name: content["sections"][name]["table"] for name in ("summary", "models", "groups")}
    found = [tables["summary"]["C"], tables["models"]["Model 2: C"], tables["groups"]["TRUE: C"]]
    expected = [
        pycal.roc(*given).auc for given in ((fits[0], new), (fits[1], new), (fits[0], new[new["old"]]))
    ]
    assert [row["estimate"] for row in found] == pytest.approx(expected)


def test_an_ordinal_outcome_is_fitted_or_read_from_columns(pima):
    cheese = pycal.datasets.load("cheese")
    fit = pycal.polr("Taste ~ Cheese", cheese, weights="N")
    cheese.join(fit.predict(cheese, type="probs").add_prefix("p")).to_csv("pima.csv", index=False)
    shared = ["--family", "ordinal", "--levels", ",".join(fit.levels), "--weights", "N", "-B", "3"]
    columns = [word for level in fit.levels for word in ("--predicted", f"p{level}")]
    formula = ["--formula", "Taste ~ Cheese"]
    for form in (formula, [*formula, "--validate", "pima.csv"], ["--observed", "Taste", *columns]):
        table = numbers(*form, *shared)["sections"]["summary"]["table"]
        assert table["Brier"]["estimate"] == pytest.approx(pycal.category_calibration(fit, B=0).brier)
    assert "in --levels" in run("pima.csv", *formula, "--family", "ordinal").stderr


@pytest.mark.parametrize(
    ("outcome", "event", "sign"), [("type", "No", -1), ("coded", "1", -1), ("coded", "2", 1)]
)
def test_the_event_can_be_chosen(r, pima, outcome, event, sign):
    content = numbers("--formula", f"{outcome} ~ glu", "--event", event, "-B", "0")
    assert content["event"] == event
    assert_parity(sign * content["coefficients"]["glu"], r("coef(glm(type ~ glu, binomial, d))[[2]]", d=pima))


def test_the_fit_s_warnings_are_shown_at_the_top(pima):
    content = numbers("--formula", "I(glu > 120) ~ glu", "-B", "5")
    assert any("0 or 1" in note for note in content["notes"])
    assert (
        "separation" in content["sections"]["belt"]["problem"]
        or "0 or 1" in content["sections"]["belt"]["problem"]
    )


def test_names_and_levels_stay_text_in_the_terminal(pima):
    levels = {"No": "a", "Yes": "b[red]:smile:\x1b[2J"}
    pima.assign(type=pima["type"].map(levels)).rename(columns={"glu": "[/bold]"}).to_csv(
        "pima.csv", index=False
    )
    output = run("pima.csv", "--formula", "type ~ `[/bold]`", "-B", "0").stdout
    assert r"b[red]:smile:\x1b[2J" in output
    assert "`[/bold]`" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv", *FORMULA], "does not exist"),
        (["pima.csv"], "Give either --formula"),
        (["pima.csv", *FORMULA, *COLUMNS], "Give either --formula"),
        (["pima.csv", "--observed", "type"], "both --observed and --predicted"),
        (["pima.csv", *COLUMNS, "--link", "probit"], "go with --formula"),
        (["pima.csv", "--formula", ""], "formula"),
        (["pima.csv", "--formula", "type ~ (glu"], "formula"),
        (["pima.csv", "--formula", "type ~ gluc"], "gluc"),
        (["pima.csv", "--formula", "npreg ~ glu"], "choose a --family"),
        (["pima.csv", "--formula", "coded ~ glu"], "Name one with --event"),
        (["pima.csv", *FORMULA, "--event", "yes"], "not among the outcomes: 'No', 'Yes'"),
        (["pima.csv", *FORMULA, "--link", "logistic"], "Unknown link"),
        (["pima.csv", *FORMULA, "--seed", str(2**40)], "seed can be at most"),
        (["pima.csv", "--observed", "Type", "--predicted", "risk"], "no column 'Type'"),
        (
            ["pima.csv", "--observed", "type", "--predicted", "glu"],
            "predictions in 'glu': Predictions must be",
        ),
        (["pima.csv", "--observed", "risk", "--predicted", "type"], "0 or 1, but row 1 has"),
        (["pima.csv", *FORMULA, "--json", "nowhere/out.json"], "there is no folder nowhere"),
        (["pima.csv", *FORMULA, "--json", "./pima.csv"], "would overwrite the data"),
        (["pima.csv", *FORMULA, "--json", "out.html"], "name the same file"),
    ],
)
def test_bad_input_gets_a_message_and_leaves_files_alone(pima, arguments, message):
    Path("out.html").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(*arguments, "-o", "out.html")
    assert result.exit_code == 2
    assert message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("content", [b"", b"type,glu\n", b"\x00\xff\xfe" * 50, b"type,glu\nYes,1\n"])
@pytest.mark.parametrize("name", ["bad.csv", "bad.xlsx", "bad.parquet", "bad.rds"])
def test_an_unusable_file_gets_a_message(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    result = run(str(tmp_path / name), "--formula", "type ~ glu")
    assert result.exit_code == 2
    assert result.stderr.startswith("Error: ")


def test_a_spreadsheet_s_export_gives_the_same_report(pima):
    clean = numbers(*FORMULA)
    # The stray word is in a column that the model does not use.
    table = pima.assign(skin=["about 30", *pima["skin"][1:]]).to_csv(sep=";", decimal=",", index=False)
    Path("pima.csv").write_text(f"Étude\n\n{table}", encoding="utf-8-sig", newline="\r\n")
    assert numbers(*FORMULA) == clean


def test_the_reader_s_advice_names_an_option_that_works(pima):
    pima.rename(columns={"skin": "épaisseur"}).to_csv("pima.csv", encoding="cp1252", index=False)
    assert "--encoding 'cp1252'" in run("pima.csv", *FORMULA).stderr
    assert numbers(*FORMULA, "--encoding", "cp1252")["nobs"] == 297


def test_a_terminal_that_lacks_a_letter_gets_its_code(pima):
    pima.assign(type=pima["type"].map({"No": "no", "Yes": "sí"})).to_csv("pima.csv", index=False)
    result = CliRunner(charset="ascii").invoke(main, ["report", "pima.csv", *COLUMNS], catch_exceptions=False)
    assert r'"s\xed"' in result.stdout


def test_a_full_disk_leaves_neither_output(pima, monkeypatch):
    write_text = Path.write_text

    def fill_up(path, text, **options):
        write_text(path, text[:100], **options)
        if text.startswith("{"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_text", fill_up)
    result = run("pima.csv", *COLUMNS, "-o", "out.html", "--json", "out.json")
    assert result.exit_code == 2
    assert "out.json" in result.stderr
    assert [path.name for path in Path().iterdir()] == ["pima.csv"]


def test_an_output_that_is_replaced_keeps_its_permissions(pima):
    Path("out.json").touch(mode=0o600)
    assert numbers(*COLUMNS)["nobs"] == 297
    assert Path("out.json").stat().st_mode & 0o777 == 0o600


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "pycal", "report", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--observed" in result.stdout
    assert "numpy" not in result.stderr
