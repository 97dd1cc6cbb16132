"""``rparity compare`` and ``rparity drift``, as a user meets them."""

import json
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.scripts import compare_folder

from rparity.cli import main
from rparity.errors import RUnavailable, ScriptError
from rparity.runtime.location import locate
from rparity.scripts.settings import SettingsError, find_settings
from rparity.suites import find_suites

pytestmark = pytest.mark.live_r


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my study").mkdir()
    (tmp_path / "my study/data.csv").write_text("x,y\n0.1,1.3\n0.7,1.9\n1.9,4.1\n2.3,3.7\n3.1,6.2\n")
    return tmp_path / "my study"


def write(folder, analysis, port, settings=""):
    (folder / "analysis.R").write_text(analysis)
    (folder / "port.py").write_text(port)
    (folder.parent / "pyproject.toml").write_text(settings)


@pytest.fixture
def compared(folder, r):
    def run(analysis, port, settings="", **options):
        write(folder, analysis, port, settings)
        return compare_folder(folder, **options)

    return run


def command(*arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json", "out.json"], catch_exceptions=False)
    return result, json.loads(Path("out.json").read_text())


def compare(folder, *options):
    return command("compare", folder / "analysis.R", folder / "port.py", *options)


def findings(audit):
    return {finding.name: finding for finding in audit.sections[0].findings}


def test_each_script_runs_unchanged_in_its_own_folder(folder):
    (folder / "helper.py").write_text("SCALE = 1\n")
    write(
        folder,
        'rm(list = ls())\nd <- read.csv("data.csv")\nplot(d)\nmean.x <- mean(d$x)\n'
        "if (!interactive()) quit()\nmean.x <- 0",
        "import sys, pandas, helper\nif __name__ == '__main__':\n"
        "    mean_x = helper.SCALE * pandas.read_csv('data.csv').x.mean()\n    sys.exit(0)\nmean_x = 1",
    )
    result, document = compare(folder)
    assert (result.exit_code, document["verdict"], document["causes"]) == (0, "agree", [])
    assert [quantity["name"] for quantity in document["quantities"]] == ["mean.x"]
    assert set(document["cases"][0]["checksums"]) == {
        f"my study/{n}" for n in ("analysis.R", "port.py", "data.csv", "helper.py")
    }
    assert not (folder / "Rplots.pdf").exists()


def test_a_difference_gives_status_1_and_its_cause(folder):
    write(folder, "s <- sd(c(1, 5, 2, 8, 3, 9))", "import numpy\ns = numpy.std([1, 5, 2, 8, 3, 9])")
    result, document = compare(folder)
    assert (result.exit_code, document["verdict"], document["causes"]) == (1, "differ", ["ddof"])
    assert "ddof=1" in result.output


@pytest.mark.parametrize(
    ("analysis", "port", "said"),
    [
        ('cat("got here\\n"); stop("no such thing")', "", ["analysis.R stopped: no such thing", "got here"]),
        ('cat("got here\\n"); repeat {}', "", ["analysis.R did not finish", "got here"]),
        ("a <- 1", "print('got here')\n1 / 0", ["port.py failed", "got here", "line 2", "ZeroDivisionError"]),
        ("a <- 1", "print('got here')\nimport time\ntime.sleep(600)", ["port.py did not finish", "got here"]),
        ("a <- 1", "import os\na = 1\nos._exit(0)", ["before its variables could be read"]),
    ],
    ids=["R fails", "R hangs", "Python fails", "Python hangs", "Python vanishes"],
)
def test_a_script_that_does_not_finish_is_an_error_with_its_last_output(folder, analysis, port, said):
    write(folder, analysis, port)
    hangs = "did not finish" in said[0]
    result, document = compare(folder, "--timeout", 5 if hangs else 300)
    assert (result.exit_code, document["verdict"]) == (2, "error")
    assert [text for text in said if text not in result.output] == []
    assert "harvest.py" not in result.output


def test_quitting_with_a_status_is_a_failure(compared):
    with pytest.raises(ScriptError, match="quit with status 3"):
        compared("a <- 1; quit(status = 3)", "a = 1")


def test_a_missing_script_is_an_error(folder):
    result, document = compare(folder)
    assert (result.exit_code, document["verdict"]) == (2, "error")
    assert "analysis.R" in result.output


def test_scripts_that_share_nothing_are_incomplete(compared):
    audit = compared("a <- 1", "b = 1")
    assert (audit.exit_status, findings(audit)["a"].verdict) == (2, "unchecked")
    assert audit.notes == ("Only in the port: b",)


def test_sharing_only_the_data_proves_nothing(compared):
    audit = compared(
        'd <- read.csv("data.csv"); a <- 1', "import pandas\nd = pandas.read_csv('data.csv')\nb = 2"
    )
    assert audit.exit_status == 2


def test_context_that_cannot_be_compared_is_listed(compared):
    audit = compared(
        'a <- exp(0); f <- y ~ x; out <- list(m = 2, own = 3); for (i in 1:2) NULL; g <- "7"',
        "a = 1\nf = 'y ~ x'\nout = {'m': 2, 'extra': object()}\nfor i in range(2): pass\ng = 7",
    )
    assert list(findings(audit)) == ["a", "out.m"]
    assert set(audit.notes) == {
        "Not compared: f (a formula, which each language spells in its own way)",
        "Not compared: g (text in R and numbers in the port)",
        "Not compared: i (a loop's working value)",
    }


@pytest.mark.parametrize("port", ["a = None", "a = [1, 2]", "a = []", "a = float('nan')"])
def test_a_missing_or_misshapen_value_differs(compared, port):
    assert compared("a <- 1", port).verdict == "differ"


def test_unusual_variables_are_compared_or_set_aside(folder):
    write(
        folder,
        'cube <- table(1:2, 1:2, 1:2); day <- as.Date("2020-01-02"); g <- factor(c(2, NA))\n'
        "c <- list(1, list(b = 2))",
        "import datetime, numpy, pandas\nclass Own: pass\n"
        "cube = numpy.eye(2)[:, :, None] * numpy.eye(2)\nday = datetime.date(2020, 1, 2)\ng = [2, None]\n"
        "c = [1, {'b': 2}]\nloop = []\nloop += [loop, loop]\nown = pandas.Series([1], [Own()])",
    )
    result, document = compare(folder)
    assert result.exit_code == 0
    assert [quantity["name"] for quantity in document["quantities"]] == ["cube", "day", "g", "c.1", "c.2.b"]


def test_a_fit_unfolds_into_its_quantities(compared):
    audit = compared(
        'fit <- lm(y ~ x, read.csv("data.csv"))',
        "import pandas, statsmodels.formula.api as smf\n"
        "fit = smf.ols('y ~ x', pandas.read_csv('data.csv')).fit()",
    )
    assert audit.verdict == "agree"
    assert {"fit.coefficients", "fit.std_errors", "fit.fitted_values", "fit.deviance"} <= set(findings(audit))


@pytest.mark.parametrize(
    ("analysis", "port", "side"),
    [
        ("a <- runif(1)", "a = 0.5", "the R script"),
        ("set.seed(1); a <- runif(1)", "import numpy\na = numpy.random.default_rng().random()", "the port"),
        ("a <- runif(1)", "import random\na = random.random()", "either script"),
    ],
)
def test_an_unseeded_result_is_called_that(compared, analysis, port, side):
    (cause,) = compared(f"{analysis}; b <- 1", f"{port}\nb = 1").sections[0].causes
    assert (cause.tag, cause.quantities) == ("random-stream", {"a"})
    assert "unseeded" in cause.explanation
    assert side in cause.explanation


def test_draws_that_change_no_result_are_not_blamed(compared):
    audit = compared("set.seed(1); noise <- runif(9); a <- c(1.5, 2.25, 4)", "a = [-1.5, -2.25, -4]")
    assert [cause.tag for cause in audit.sections[0].causes] == ["sign-flip"]


def test_a_count_that_one_other_seed_repeats_still_follows_the_seed(compared):
    analysis = "set.seed(2); a <- 5 + (runif(1) > 0.5)"
    # Seeds 2 and 3 both give 5.
    assert [cause.tag for cause in compared(analysis, "a = 9").sections[0].causes] == ["random-stream"]


def test_models_are_fitted_as_without_rparity(compared):
    audit = compared(
        """
        d <- read.csv("data.csv")
        calls <- 0
        counted <- function() { calls <<- calls + 1; d }
        passed_on <- function(...) lm(...)
        once <- nobs(passed_on(y ~ x, counted()))
        subsetted <- nobs(with(d, lm(y ~ x, subset = x > 1)))
        listed <- sapply(lapply(list(y ~ 1, y ~ x), lm, data = d), df.residual)
        updated <- df.residual(update(glm(y ~ 1, data = d), . ~ x))
        called <- deparse(lm(y ~ x, d)$call[[1]])
        """,
        "calls, once, subsetted, listed, updated, called = 1, 5, 3, [4, 3], 3, 'lm'",
    )
    assert audit.counts == {"agree": 6}


def test_a_model_with_no_effects_at_all_does_not_stop_the_diagnosis(compared):
    analysis = "fit <- glm(rep(0:1, 6) ~ gl(2, 6), binomial); a <- deviance(fit)"
    audit = compared(analysis, "import math\na = -24 * math.log(2)")
    assert audit.sections[0].causes[0].tag == "sign-flip"


def test_other_labels_on_the_same_values_get_no_numerical_cause(compared):
    audit = compared(
        'a <- tapply(c(0.123456, 1.654321), c("p", "q"), mean)',
        "import pandas\na = pandas.Series({'u': 0.123456, 'v': 1.654321})",
    )
    assert (audit.verdict, audit.sections[0].causes) == ("differ", ())


SETTINGS = """
[tool.rparity.compare]
pairs.beta = { port = "coefs", reason = "Renamed." }
pairs.dose = { port = "mg", reason = "The column's name in the warehouse." }
tolerances."b*" = { digits = 3, reason = "The solver stops early." }
deviations.aic = { atol = 2.001, reason = "R counts sigma." }
deviations.other = { reason = "Another definition." }
ignore.scratch = { reason = "A working value." }
ignore.gone = { reason = "Stale." }
"""
SETTLED_R = "beta <- c(dose = 1.0001, age = 2); aic <- 12; other <- 1; scratch <- 1"
SETTLED_PORT = "import pandas\ncoefs = pandas.Series({'age': 2, 'mg': 1})\nother = scratch = 5\naic = "


def test_settings_pair_loosen_accept_and_ignore_each_with_its_reason(compared):
    audit = compared(SETTLED_R, SETTLED_PORT + "10", SETTINGS)
    assert audit.verdict == "agree"
    assert {name: (f.reason, f.deviation) for name, f in findings(audit).items()} == {
        "beta": ("The solver stops early.", False),
        "aic": ("R counts sigma.", True),
        "other": ("Another definition.", True),
        "scratch": ("A working value.", False),
    }
    assert findings(audit)["scratch"].verdict == "waived"
    assert audit.notes[-1].endswith("match nothing: ignore.gone")


def test_a_deviation_past_its_bound_differs(compared):
    assert findings(compared(SETTLED_R, SETTLED_PORT + "9", SETTINGS))["aic"].verdict == "differ"


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("tolerances.a = { digits = 3 }", "needs reason"),
        ('tolerances.a = { reason = "x" }', "needs a number"),
        ('tolerances.a = { digits = 0, reason = "x" }', "digits must be above 0"),
        ('tolerances.fit.vcov = { digits = 3, reason = "x" }', "needs quotes"),
        ('pairs.a = { reason = "x" }', "needs port"),
        ("tolerance = 3", "unknown key 'tolerance'"),
        ("[[", "pyproject.toml"),
    ],
)
def test_malformed_settings_are_refused(folder, entry, said):
    write(folder, "", "", f"[tool.rparity.compare]\n{entry}")
    with pytest.raises(SettingsError, match=said):
        find_settings(folder / "port.py")


def test_noise_shows_the_digits_that_r_holds(compared):
    audit = compared(
        'd <- read.csv("data.csv"); steady <- mean(d$x); shaky <- d$x[2] - 0.699999999999',
        "steady = 1.62\nshaky = 0.7 - 0.699999999999",
        noise=True,
    )
    assert findings(audit)["steady"].noise > 15
    assert 3 < findings(audit)["shaky"].noise < 5


def test_noise_is_not_claimed_where_no_input_moved(compared):
    audit = compared("a <- 0.1", "a = 0.1", noise=True)
    assert findings(audit)["a"].noise is None
    assert "not measured" in audit.notes[-1]


def test_check_measures_noise(folder):
    _, document = command("check", "lowess", "--noise")
    measured = [quantity["noise"] for quantity in document["quantities"] if quantity["noise"] is not None]
    assert 8 < sorted(measured)[len(measured) // 2] <= 16
    assert min(measured) < 16


@pytest.fixture
def old_r():
    try:
        locate("r4.3")
    except RUnavailable as error:
        pytest.skip(str(error))


def test_drift_shows_what_an_upgrade_changes_in_a_script(folder, old_r):
    write(folder, 'd <- read.csv("data.csv"); curve <- density(d$x); fit <- lm(y ~ x, d)', "")
    result, document = command("drift", folder / "analysis.R", "--from", "r4.3", "--to", "r4.5")
    assert result.exit_code == 1
    assert [q["name"] for q in document["quantities"] if q["verdict"] != "agree"] == ["curve.y"]
    assert "R 4.3.3 to 4.5.3" in result.output
    assert "  r4.3 0." in result.output


def test_drift_finds_the_changes_in_density_lrm_and_validate(folder, old_r, monkeypatch):
    def first_cases(names):
        return [replace(suite, cases=partial(islice, suite.cases(), 3)) for suite in find_suites(names)]

    monkeypatch.setattr("rparity.suites.find_suites", first_cases)
    result, _ = command("drift", "lowess", "density", "lrm", "validate")
    assert "The upgrade changes: density, lrm, validate\n" in result.output
