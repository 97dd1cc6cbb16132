"""Causes by experiment: the line, the argument and the patch, and the limits of what is varied."""

import json
import sqlite3
import subprocess
import time
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner
from support.scripts import compare_folder
from support.trial import write_trial

from rparity.audit.findings import Place
from rparity.cli import main

pytestmark = pytest.mark.live_r

STUDY = (Path(__file__).parents[1] / "ports/study.csv").read_text()
R_START = 'd <- read.csv("study.csv")\n'
PORT_START = 'import numpy as np, pandas as pd\nd = pd.read_csv("study.csv")\n'
# Far more than any search here takes, so that a busy machine changes no result.
AMPLE = 600


def project(folder, analysis, port, **files):
    texts = {
        "analysis.R": R_START + dedent(analysis),
        "port.py": PORT_START + dedent(port),
        "study.csv": STUDY,
    }
    for name, text in (
        texts | {name.replace("_", "."): dedent(text) for name, text in files.items()}
    ).items():
        (folder / name).write_text(text)
    return folder


def explained(folder, **options):
    audit = compare_folder(folder, budget=AMPLE, patch=folder / "fix.patch", **options)
    assert audit.verdict == "differ"
    return {name: one for one in audit.sections[0].explanations for name in one.quantities}, audit


def apply(folder):
    subprocess.run(["git", "apply", "fix.patch"], cwd=folder, check=True)


def test_independent_slips_each_get_their_cause_and_one_patch_mends_them(tmp_path, monkeypatch):
    project(
        tmp_path,
        """\
        q <- quantile(d$y, 0.37, type = 6)
        spread <- sd(d$x1)
        half <- spread / 2
        middle <- median(d$x2)
        """,
        """\
        q = np.quantile( d.y,0.37 )  # as the plan says
        spread = np.std(d.x1.to_numpy())
        half = spread / 2
        middle = d.x2.median()
        """,
    )
    before = (tmp_path / "port.py").read_text()
    monkeypatch.chdir(tmp_path)
    command = ["compare", "analysis.R", "port.py"]
    result = CliRunner().invoke(
        main, [*command, "--patch", "fix.patch", "--json", "a.json", "--budget", AMPLE]
    )
    assert result.exit_code == 1
    by_line = {one["port_line"]: one for one in json.loads(Path("a.json").read_text())["explanations"]}
    assert {line: (one["r_line"], one["proved"]) for line, one in by_line.items()} == {
        3: (2, True),
        4: (3, True),
    }
    assert "without type = 6" in by_line[3]["text"]
    assert "ddof" not in by_line[3]["text"]
    assert "First differs at analysis.R:3 and port.py:4; their inputs agree." in result.output
    assert Path("port.py").read_text() == before

    apply(tmp_path)
    wanted = before.replace("0.37 )", '0.37, method="weibull" )').replace(
        "to_numpy())", "to_numpy(), ddof=1)"
    )
    assert Path("port.py").read_text() == wanted
    assert CliRunner().invoke(main, [*command, "--patch", "fix.patch"]).exit_code == 0
    assert not Path("fix.patch").exists()


def test_a_fix_that_needs_another_says_so_and_comes_after_it(tmp_path):
    project(
        tmp_path,
        "x <- c(1.5, 2, 4.2, 7.7, 9.1)\nx <- x[x >= 2]\ns <- sd(x)",
        "x = np.array([1.5, 2, 4.2, 7.7, 9.1])\nx = x[x > 2]\ns = np.std(x)",
    )
    first, second = explained(tmp_path)[1].sections[0].explanations
    assert first.text.startswith("First differs at analysis.R:3 and port.py:4")
    assert second.text.startswith("With the fix at port.py:4, still differs at analysis.R:4 and port.py:5")


def test_limits_in_numbered_columns_keep_their_rows_labels(tmp_path):
    analysis = "ci <- confint(lm(y ~ x1 + x2, d))"
    port = "import statsmodels.formula.api as smf\nci = smf.ols('y ~ x2 + x1', d).fit().conf_int() + 3e-6"
    _, audit = explained(project(tmp_path, analysis, port))
    assert "reordered" not in {cause.tag for cause in audit.sections[0].causes}


def test_a_boundary_is_found_inside_a_module_and_a_sourced_file(tmp_path):
    project(
        tmp_path,
        """\
        source("rules.R")
        d$score <- round(d$x1)
        dir.create("out")
        write.csv(data.frame(m = mean(high(d)$y), s = sd(high(d)$y)), "out/t.csv", row.names = FALSE)
        """,
        """\
        import os, rules
        d["score"] = d.x1.round()
        os.mkdir("out")
        y = rules.high(d).y
        pd.DataFrame({"m": [y.mean()], "s": y.std()}).to_csv("out/t.csv", index=False)
        """,
        rules_R="high <- function(d) {\n  kept <- d[d$score >= 0, ]\n  kept\n}\n",
        rules_py="def high(d):\n    kept = d[d.score > 0]\n    return kept\n",
    )
    (tmp_path / "rules.py").write_bytes(b"def high(d):\r\n    kept = d[d.score > 0]\r\n    return kept")
    found = explained(tmp_path)[0]["out/t.csv.m"]
    assert (found.r_place, found.port_place, found.proved) == (
        Place("rules.R", 2),
        Place("rules.py", 2),
        True,
    )
    assert "In each, score is 0, a boundary in the code." in found.text
    apply(tmp_path)
    assert (
        tmp_path / "rules.py"
    ).read_bytes() == b"def high(d):\r\n    kept = d[d.score >= 0]\r\n    return kept"
    assert not (tmp_path / "out").exists()


def test_a_notebook_is_patched_in_its_cell(tmp_path):
    project(tmp_path, "v <- var(d$y)\n", "")
    sources = [PORT_START.splitlines(keepends=True), ["y = d.y.to_numpy()\n", "v = y.var()"]]
    cells = [{"cell_type": "code", "metadata": {}, "source": source} for source in sources]
    before = json.dumps({"cells": cells, "nbformat": 4}, indent=1)
    (tmp_path / "port.ipynb").write_text(before)
    assert explained(tmp_path, port="port.ipynb")[0]["v"].port_place == Place("port.ipynb cell 2", 2)
    apply(tmp_path)
    assert (tmp_path / "port.ipynb").read_text() == before.replace("var()", "var(ddof=1)")


def test_a_slip_that_no_edit_mends_gets_its_line_and_no_cause(tmp_path):
    project(
        tmp_path,
        """\
        d$z <- d$x1 * d$x2
        d$w <- pmin(d$y, d$x1)
        total <- sum(d$w * d$z)
        """,
        """\
        d["z"] = d.x1 * d.x2
        d["w"] = np.hypot(d.y, d.x1)
        total = d.w @ d.z
        """,
    )
    found, audit = explained(tmp_path)
    assert found["total"] is found["d.w"]
    assert (found["total"].r_place.line, found["total"].port_place.line) == (3, 4)
    assert not found["total"].proved
    assert not audit.sections[0].causes
    assert not (tmp_path / "fix.patch").exists()


def test_a_fix_that_breaks_what_agreed_is_no_fix(tmp_path):
    project(
        tmp_path,
        "a <- sd(d$y)\nb <- sqrt(mean((d$x1 - mean(d$x1))^2))\n",
        "def spread(v):\n    return np.std(v)\na = spread(d.y)\nb = spread(d.x1)\n",
    )
    assert "Fix" not in explained(tmp_path)[0]["a"].text
    assert not (tmp_path / "fix.patch").exists()


def test_a_count_that_another_constant_happens_to_give_is_not_proved(tmp_path):
    project(tmp_path, "n <- nrow(d)\n", "n = len(d) - 1 + 0 * 7\n")
    assert not explained(tmp_path)[0]["n"].proved
    assert not (tmp_path / "fix.patch").exists()


def test_scripts_that_delete_or_write_to_a_database_run_once(tmp_path):
    (folder := tmp_path / "project").mkdir()
    database, runs = tmp_path / "runs.db", tmp_path / "runs.txt"
    project(
        folder,
        f'cat("x", file = "{runs}", append = TRUE)\nunlink("old.txt")\ns <- sd(d$y)\n',
        f"""\
        import sqlite3
        with sqlite3.connect({str(database)!r}) as db:
            db.execute("create table if not exists runs (n)")
            db.execute("insert into runs values (1)")
        s = np.std(d.y)
        """,
    )
    found, audit = explained(folder)
    assert runs.read_text() == "x"
    assert sqlite3.connect(database).execute("select count(*) from runs").fetchone() == (1,)
    assert found["s"].port_place.line == 7
    assert sum("was run only once" in note for note in audit.notes) == 2
    assert not (folder / "fix.patch").exists()


def test_a_variation_is_stopped_before_a_branch_that_does_harm(tmp_path, monkeypatch):
    (folder := tmp_path / "project").mkdir()
    (precious := tmp_path / "precious.txt").write_text("kept")
    monkeypatch.setenv("PRECIOUS", str(precious))
    project(
        folder,
        "s <- mad(d$y)\n",
        """\
        import os
        def spread(v, tidy=False, log=False):
            if tidy:
                os.remove(os.environ["PRECIOUS"])
            if log:
                open(os.environ["PRECIOUS"], "w").close()
            return float(np.ptp(v))
        s = spread(d.y, tidy=False, log=False)
        """,
    )
    explained(folder)
    assert precious.read_text() == "kept"


def test_a_variation_that_never_ends_is_given_up_with_the_budget(tmp_path):
    project(tmp_path, "s <- mad(d$y)\n", "s = 3.0\nwhile s > 1:\n    s = s - 1.25\n")
    started = time.monotonic()
    audit = compare_folder(tmp_path, budget=1)
    assert audit.verdict == "differ"
    assert any("stopped after 1 s" in note for note in audit.notes)
    assert time.monotonic() - started < 100


def test_a_file_that_is_no_patch_is_not_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(project(tmp_path, "", ""))
    result = CliRunner().invoke(main, ["compare", "analysis.R", "port.py", "--patch", "study.csv"])
    assert result.exit_code == 2
    assert "is no patch" in result.output
    assert Path("study.csv").read_text() == STUDY


def test_two_methods_that_print_alike_are_told_apart_by_the_values_behind_them(tmp_path):
    project(
        tmp_path,
        """\
        ci <- prop.test(731, 1500, correct = FALSE)$conf.int
        cat(sprintf("interval %.5f to %.5f\\n", ci[1], ci[2]))
        """,
        """\
        from statsmodels.stats.proportion import proportion_confint
        lo, hi = proportion_confint(731, 1500)
        print(f"interval {lo:.5f} to {hi:.5f}")
        """,
    )
    (found,) = explained(tmp_path)[0].values()
    assert 'method="wilson"' in found.text
    assert "agresti" not in found.text


def test_no_fix_types_in_an_answer_or_renames_a_result_away(tmp_path):
    project(
        tmp_path,
        """\
        n_rows <- 12345678
        res <- data.frame(centre = colMeans(d[c("x1", "x2", "y")]), p.value = c(1.3e-6, 2e-4, 1.1e-3))
        """,
        """\
        n_rows = 12345670
        res = pd.DataFrame({"centre": d[["x1", "x2", "y"]].mean() * 2, "pval": 0.5})
        """,
    )
    _, audit = explained(tmp_path)
    patch = (tmp_path / "fix.patch").read_text() if (tmp_path / "fix.patch").exists() else ""
    assert "12345678" not in patch
    assert all("pval" in line for line in patch.splitlines() if line.startswith("+res"))
    assert "link-scale" not in [cause.tag for cause in audit.sections[0].causes]


@pytest.mark.parametrize("shown", [("", ""), ("print(gaps)", "print(gaps.to_string())")])
def test_taking_wrong_labels_away_is_no_fix(tmp_path, shown):
    write_trial(
        tmp_path,
        "m <- tapply(d$x, d$arm, mean)\nk <- combn(names(m), 2)\n"
        "gaps <- data.frame(gap = m[k[2, ]] - m[k[1, ]], row.names = paste(k[2, ], k[1, ], sep = '-'))\n"
        f"{shown[0]}",
        "m = d.groupby('arm').x.mean()\nk = ['AB', 'AC', 'BC']\n"
        "gaps = pd.DataFrame({'gap': [m[b] - m[a] for a, b in k]}, index=['-'.join(two) for two in k])\n"
        f"{shown[1]}",
    )
    explanations, _ = explained(tmp_path)
    assert not any(one.proved for one in explanations.values())


def test_hiding_the_heading_of_a_wrong_column_is_no_fix(tmp_path):
    project(
        tmp_path,
        "summary(lm(y ~ x1 + x2, d))\n",
        """\
        import pycal
        fit = pycal.lm("y ~ x1 + x2", d)
        b, se = fit.coefficients, fit.std_errors
        print(pd.DataFrame({"coef": b, "se": se, "t": np.cbrt(b / se)}).to_string())
        """,
    )
    explanations, _ = explained(tmp_path)
    assert not any(one.proved for one in explanations.values())
