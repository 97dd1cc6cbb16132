import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from rparity.cli import main
from rparity.packages.captures import load
from rparity.packages.literals import r_call
from rparity.values import from_python, to_python

pytestmark = pytest.mark.live_r

HERE = Path(__file__).parent

FUNCTIONS = """
lazy <- function(x, never) { x <- x + 1; x }
named <- function(x, ...) list(deparse(substitute(x)), match.call(), missing(x), nargs(), x)
assigns <- function(value) assign("assigned", value, parent.frame())
tidy <- function(x) { on.exit(trail <<- c(trail, "left")); if (x < 0) stop("negative"); return(invisible(x)) }
warns <- function(x) { warning("careful"); x }
seeded <- function(x) { set.seed(3); x + runif(1) }
deep <- function(n) if (n == 0) 0 else 1 + deep(n - 1)
forward <- function(...) lazy(...) + lazy(...)
fits <- function(formula, data) coef(lm(formula, data))
first <- function(...) all.vars(..1)
writes <- function(x) { writeLines("text", "out.txt"); x }
scaled <- function(x) x * getOption("factor", 1)
"""
# Each line holds in plain R.
SCRIPT = """
source("functions.R")
trail <- character()
stopifnot(lazy(1, stop("never evaluated")) == 2, lazy(5) == 6)
a <- 2
stopifnot(identical(named(a, b = 1 + 1), list("a", quote(named(x = a, b = 1 + 1)), FALSE, 2L, 2)))
stopifnot((function() { assigns(4); assigned })() == 4, !exists("assigned"))
stopifnot(!withVisible(tidy(1))$visible)
stopifnot(identical(conditionCall(tryCatch(tidy(-1), error = identity)), quote(tidy(-1))))
stopifnot(identical(trail, c("left", "left")))
stopifnot(suppressWarnings(warns(1)) == 1, tryCatch(warns(2), warning = function(w) 0) == 0)
value <- seeded(runif(1)); after <- runif(1)
set.seed(3); stopifnot(value == runif(1) + runif(1), after == runif(1))
stopifnot(deep(500) == 500)
times <- 0
stopifnot(forward({ times <- times + 1; 7 }) == 16, times == 1)
x <- 5; fits(y ~ x, data.frame(x = 1:3, y = c(1, 3, 4))); first(y ~ x)
writes(1); scaled(2); options(factor = 10); scaled(3)
quit()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def capture(*arguments):
    return CliRunner().invoke(main, ["capture", *arguments, "--out", "captures"])


def calls_of(captures, name):
    return [r_call(name, call.arguments) for call in captures.functions[name].calls]


def test_package_gives_the_committed_captures_and_is_left_as_it_was():
    shutil.copytree(HERE / "shapes", "shapes")
    before = sorted(Path("shapes").rglob("*"))
    assert "Captured 28 distinct calls of 18 of the 22 functions" in capture("shapes").output
    assert sorted(Path("shapes").rglob("*")) == before
    now, committed = load(Path("captures")), load(HERE / "shapes_captures")
    assert [call.question for call in now.calls] == [call.question for call in committed.calls]
    assert now.problems == []
    assert {name: list(each.skipped) for name, each in now.functions.items() if each.skipped} == {
        "apply_twice": ["an argument is or holds a function"],
        "keep_rows": ["an argument is not evaluated"],
        "ticket": ["the same arguments gave different results"],
    }
    assert now.signatures["rescale"].choices == {"by": ["sd", "range", "none"]}


def test_capturing_does_not_change_what_the_code_does():
    Path("functions.R").write_text(FUNCTIONS)
    Path("use.R").write_text(SCRIPT)
    Path("more.R").write_text("lazy(9)")
    result = capture("functions.R", "--run", "use.R", "more.R")
    assert result.exit_code == 0, result.output
    assert not Path("out.txt").exists()
    captures = load(Path("captures"))
    assert calls_of(captures, "lazy") == ["lazy(x = 5)", "lazy(x = 9)", "lazy(x = 7)"]
    assert [call.error for call in captures.functions["tidy"].calls] == [None, "negative"]
    assert [call.warnings for call in captures.functions["warns"].calls] == [("careful",)]
    assert (calls_of(captures, "deep"), calls_of(captures, "scaled")) == (
        ["deep(n = 500)"],
        ["scaled(x = 2)"],
    )
    assert calls_of(captures, "fits") == [
        "fits(formula = y ~ x, data = data.frame(x = c(1L, 2L, 3L), y = c(1, 3, 4)))"
    ]
    assert calls_of(captures, "first") == []
    assert list(captures.functions["writes"].skipped) == ["it reads or writes files"]


def test_script_that_fails_leaves_the_captures_as_they_were():
    shutil.copytree(HERE / "shapes_captures", "captures")
    Path("functions.R").write_text(FUNCTIONS)
    Path("use.R").write_text("lazy(1); stop('midway')")
    result = capture("functions.R", "--run", "use.R")
    assert (result.exit_code, "use.R did not finish" in result.output, "midway" in result.output) == (
        2,
        True,
        True,
    )
    assert load(Path("captures")).name == "shapes"


@pytest.mark.parametrize(
    ("source", "message"),
    [("nonesuch", "Run: rparity r add nonesuch"), ("absent.R", "absent.R is not a package")],
)
def test_source_that_is_not_there_is_named(source, message):
    result = capture(source)
    assert (result.exit_code, message in result.output) == (2, True)


def test_fuzzing_finds_a_choice_and_its_calls_outlive_a_new_capture(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("centre.R").write_text(
        "centre <- function(x, how = c('mean', 'median'))\n"
        "  switch(match.arg(how), mean = mean(x), median = median(x))\n"
        "crash <- function(x) if (x == 0) tools::pskill(Sys.getpid(), 9L) else x\n"
    )
    Path("use.R").write_text("centre(c(1.25, 2.5, 9.75, 4, 30)); crash(1)")
    Path("centre_port.py").write_text("def centre(x, how='mean'): return x.mean()\ndef crash(x): return x")
    capture("centre.R", "--run", "use.R")
    options = ["captures", "--port", "centre_port", "--json", "out.json"]
    assert CliRunner().invoke(main, ["verify", *options]).exit_code == 0
    assert CliRunner().invoke(main, ["fuzz", *options, "--cases", "25", "--add"]).exit_code == 1
    assert json.loads(Path("out.json").read_text())["functions"] == {"centre": "differ", "crash": "agree"}
    capture("centre.R", "--run", "use.R")
    found = [dict(call.arguments) for call in load(Path("captures")).calls if call.origin == "fuzz"]
    assert [(len(each["x"].values), to_python(each["how"])) for each in found] == [(3, "median")]


@pytest.mark.parametrize(
    "code",
    [
        "c(a = 0.1, `b c` = NA, d = NaN, e = -Inf, f = 1e300)",
        "list(1L, NA_character_, NULL, c(TRUE, NA), character(), 'a\"b\\\\\\n', as.raw(1:2), 1i)",
        "data.frame(g = factor(c('b', NA)), d = as.Date('2020-01-01') + 0:1)",
        "head(mtcars)",
        "table(cyl = mtcars$cyl, mtcars$am)",
    ],
)
def test_call_as_r_can_be_pasted(r, code):
    pasted = r_call("identity", [("x", from_python(r(code)))])
    assert r(f"identical({pasted}, {code})") is True
