import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import rparity
from rparity.runtime.location import locate

pytestmark = pytest.mark.live_r

STATE = """list(ls(all.names = TRUE), getOption("digits"), getOption("contrasts"), is.null(getOption("mine")),
  RNGkind(), search(), Sys.getenv("MINE"), getwd(), Sys.getlocale(), sink.number(), .libPaths(), dev.cur(),
  format(structure(1, class = "mine")), sort(c("a", "A", "b")), getHook("mine"), palette(), Sys.umask(),
  nrow(showConnections(TRUE)), stats::mad(1:5), pi, isGeneric("mine"),
  tryCatch(log("a"), error = conditionMessage))"""


@pytest.mark.parametrize(
    "code",
    [
        "x <- 1; .hidden <<- 2; mean <- function(...) 0",
        "options(digits = 3, mine = 1, contrasts = c('contr.sum', 'contr.poly'))",
        "suppressWarnings(RNGkind('Wichmann-Hill', 'Box-Muller', 'Rounding')); set.seed(1)",
        "library(MASS); attach(cars)",
        "Sys.setenv(MINE = 'set'); setwd(tempdir()); .libPaths(tempdir())",
        "Sys.setlocale('LC_COLLATE', 'C')",
        "sink(tempfile()); plot(1)",
        "x <- 1; options(digits = 3); stop('midway')",
        "registerS3method('format', 'mine', function(x, ...) 'leaked')",
        "icuSetCollate(case_first = 'upper')",
        "setHook('mine', function() 1)",
        "assignInNamespace('mad', function(...) 0, 'stats'); unlockBinding('pi', baseenv()); pi <<- 3",
        "palette('R3'); Sys.umask('077'); kept <- file(tempfile(), 'w'); Sys.setLanguage('de')",
        "setGeneric('mine', function(x) standardGeneric('mine'))",
    ],
)
def test_each_evaluation_starts_clean(r, code):
    before = r(STATE)
    r.evaluate(code)
    assert repr(r(STATE)) == repr(before)


def test_options_set_by_loading_a_package_outlive_the_evaluation():
    with rparity.R() as r:
        first = r(
            "before <- names(options()); loadNamespace('Matrix'); loadNamespace('mgcv'); names(options())"
        )
        assert set(r("names(options())")) >= set(first)


def test_warnings_and_errors_are_part_of_the_answer(r):
    answer = r.evaluate("cat('printed'); warning('first'); stop('größe')")
    assert (answer.warnings, answer.error, answer.output) == (("first",), "größe", "printed")
    with pytest.warns(rparity.RWarning, match="NAs introduced by coercion"):
        assert rparity.is_na(r("as.numeric('x')"))
    with pytest.raises(rparity.RError, match="object 'absent' not found"):
        r("absent")


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("1 +* 2", rparity.RError, "unexpected"),
        ("f <- function() f(); f()", rparity.RError, "infinite recursion|stack"),
        ("options(warn = 2); warning('strict')", rparity.RError, "strict"),
        ("library(nonesuch)", rparity.MissingPackage, "rparity r add nonesuch"),
        ("nonesuch::f()", rparity.MissingPackage, "rparity r add nonesuch"),
        ("cat('bye'); quit(status = 0)", rparity.RExited, "(?s)quit with status 0.*bye"),
        ("tools::pskill(Sys.getpid(), 11L); Sys.sleep(5)", rparity.RExited, "crashed"),
    ],
)
def test_failure_is_an_exception_and_the_next_call_works(r, code, error, message):
    with pytest.raises(error, match=message):
        r(code)
    assert r("1 + 1") == 2


def test_error_that_the_code_catches_and_reports_is_no_failure(r):
    assert r("tryCatch(stop('handled'), error = message); 1") == 1


def test_hang_is_stopped_and_the_next_call_works(r):
    with pytest.raises(rparity.RTimeout, match=r"(?s)within 0\.5 s.*working"):
        r.evaluate("cat('working'); repeat {}", timeout=0.5)
    assert r("1 + 1") == 2


def test_printing_without_end_is_stopped(r):
    with pytest.raises(rparity.RExited, match="printed more than 100 MB"):
        r("line <- strrep('x', 1e6); repeat cat(line, '\\n')")
    assert r("1 + 1") == 2


def test_r_that_quits_while_its_fork_lives_is_not_waited_for(r):
    with pytest.raises(rparity.RExited):
        r.evaluate("parallel::mcparallel(Sys.sleep(60)); quit()", timeout=30)


@pytest.mark.parametrize("then", ["repeat {}", "1"], ids=["busy", "idle"])
def test_r_and_its_forks_end_with_a_killed_parent(tmp_path, then):
    beat = tmp_path / "beat"
    code = (
        f"parallel::mcparallel(for (i in 1:600) {{cat(1, file = f, append = TRUE); Sys.sleep(0.05)}}); {then}"
    )
    script = f"import rparity, time; r = rparity.R(); r({code!r}, f={str(beat)!r}); time.sleep(60)"
    (scratch := tmp_path / "scratch").mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(scratch)}
    ) as parent:
        while not beat.exists():
            assert parent.poll() is None
            time.sleep(0.05)
        parent.send_signal(signal.SIGKILL)
    time.sleep(1.5)
    size = beat.stat().st_size
    time.sleep(0.5)
    assert (beat.stat().st_size, list(scratch.iterdir())) == (size, [])


def test_ordinary_code_keeps_its_process(r):
    assert r("library(MASS); library(splines); Sys.getpid()") == r("Sys.getpid()")


def test_reading_and_printing_leave_the_channel_alone(r):
    assert r("system('echo noise'); closeAllConnections(); length(readLines('stdin'))") == 0


def test_text_stays_text(r):
    assert r("code", code="'); quit(); ('") == "'); quit(); ('"


def test_threads_get_their_own_answers(r):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda i: r("x * 2L", x=i), range(100))) == list(range(0, 200, 2))


def test_collation_does_not_follow_the_callers_locale(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    with rparity.R() as r:
        assert r("levels(factor(c('Banana', 'apple')))").tolist() == ["apple", "Banana"]


def test_own_r_and_library(monkeypatch, tmp_path):
    installation = locate()
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path / "empty"))
    monkeypatch.setenv("RPARITY_R_HOME", str(installation.r_home))
    monkeypatch.setenv("RPARITY_R_PYTHON", str(installation.python))
    monkeypatch.setenv("RPARITY_R_LIBS", str(tmp_path))
    with rparity.R() as r:
        assert r(".libPaths()[1]") == str(tmp_path)


@pytest.mark.parametrize(
    ("variable", "message"), [("RPARITY_HOME", "Run: rparity r install"), ("RPARITY_R_HOME", "holds no R")]
)
def test_absent_r_says_what_to_do(monkeypatch, tmp_path, variable, message):
    monkeypatch.delenv("RPARITY_R_HOME", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    with pytest.raises(rparity.RUnavailable, match=message):
        rparity.R()("1")
