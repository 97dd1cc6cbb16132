import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import rparity
from rparity.audit.printed import say_the_same
from rparity.audit.suite import Case, Quantity, Suite
from rparity.audit.trial import try_case
from rparity.fuzz import TRAITS, data_frames, fuzz, numbers, perturbed, regressions
from rparity.fuzz.campaign import run_campaign
from rparity.fuzz.inputs import find_strategies
from rparity.fuzz.reproduce import literal
from rparity.runtime.location import locate
from rparity.suites import find_suites


def spread(d):
    return d["x1"].std(ddof=int(len(d) < 20))


@pytest.mark.live_r
def test_correct_function_passes():
    campaign = fuzz(lambda x: x.std(ddof=1), "sd(x)", {"x": numbers(rescale=True)}, cases=40, seconds=600)
    assert campaign.counts == {"agree": 40}


@pytest.mark.live_r
def test_difference_is_shrunk_and_written_as_files_that_run(tmp_path, pytester):
    with pytest.raises(rparity.ParityError, match="differs from R"):
        fuzz(spread, "sd(d$x1, na.rm = TRUE)", {"d": data_frames("ordinal")}, out=tmp_path)
    (folder,) = tmp_path.iterdir()
    assert len(pd.read_csv(folder / "d.csv")) == 20
    x = pd.read_csv(folder / "d.csv")["x1"]
    r = locate()
    printed = subprocess.check_output(
        [r.r_home / "bin" / "Rscript", folder / "analysis.R"], env=r.environment()
    )
    assert float(printed.split()[-1]) == pytest.approx(x.std(ddof=1), rel=1e-6)
    assert repr(x.std(ddof=0))[:20] in subprocess.check_output(
        [sys.executable, folder / "port.py"], text=True
    )
    result = pytester.runpytest_subprocess("--r=replay", folder)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*digits agree*"])


@pytest.mark.live_r
def test_names_stay_text_in_the_written_r(tmp_path, r):
    names = ['height (")', "mg\\dl", "a`b", '`=stop("ran"),`']
    frame = pd.DataFrame(np.arange(8.0).reshape(2, 4) / 3, columns=names)
    inputs = {"d": st.just(frame), "../v": st.just(frame.iloc[0].rename(None)), "a/b": st.just(np.ones(2))}
    with pytest.raises(rparity.ParityError):
        fuzz(lambda **_: -1.0, "stopifnot(length(`../v`) == 4); sum(d)", inputs, cases=1, out=tmp_path)
    (script,) = tmp_path.glob("*/analysis.R")
    assert {path.parent for path in tmp_path.rglob("*.csv")} == {script.parent}
    found = r("source(file); list(names(d), names(`../v`))", file=str(script))
    assert [list(each) for each in found] == [names, names]


@pytest.mark.live_r
def test_a_nudge_that_makes_r_stop_excuses_only_a_refusal():
    inputs = {"x": st.just(np.arange(1, 9) / 10)}
    fragile = "stopifnot(x == 1:8 / 10); sum(x)"
    with pytest.raises(rparity.ParityError):
        fuzz(lambda x: 99.0, fragile, inputs, cases=1)

    def refusing(x):
        raise ValueError("no")

    with pytest.raises(rparity.NothingCompared, match="1 R's refusal flips"):
        fuzz(refusing, fragile, inputs, cases=1)


@pytest.mark.parametrize(
    ("port", "in_r", "same"),
    [
        ("x1  0.5154 7.9042", "x1 0.5154 7.9043", True),
        ("x1 3e-16 0.5 -0.000", "x1 -2e-16 0.5 0.000", True),
        ("p <2e-16", "p < 2e-16", True),
        ("x1 7.9041", "x1 7.9043", False),
        ("x2 7.9043", "x1 7.9043", False),
        ("on 12 df", "on 13 df", False),
        ("x1 3e-10 0.5", "x1 -2e-10 0.5", False),
        ("x1 7.9043 *", "x1 7.9043", False),
    ],
)
def test_printed_numbers_compare_as_numbers(port, in_r, same):
    assert say_the_same(port, in_r) == same


@pytest.mark.live_r
def test_a_diverged_refit_is_set_aside(r):
    x1 = [
        -6.497,
        -6.732,
        7.078,
        -6.718,
        7.653,
        -7.036,
        6.484,
        6.759,
        -6.267,
        -6.199,
        -6.244,
        7.427,
        -6.134,
        -6.981,
    ]
    data = pd.DataFrame(
        {
            "y": list(map(float, "01100001011101")),
            "x1": x1,
            "x2": [3.6, 1.5, 0.1, 0.1, 2.9, 0.1, 2.9, 1.5, 2.9, 0.1, 2.2, 2.9, 0.8, 2.2],
            "g": pd.Categorical(list("abcdadadcabddd")),
            "w": list(map(float, "14334234144212")),
        }
    )
    (suite,) = find_suites(["glm_anova"])
    wrong = {"glm_anova": lambda **_: {"anova": 1.0}}
    inputs = {"data": data, "formula": "y ~ x1 + x2 + g", "weights": "w", "link": "cloglog"}
    assert try_case(suite, Case("", inputs), wrong, r)[0] == "set aside (a fit or refit diverges in R)"
    assert try_case(suite, Case("", {**inputs, "formula": "y ~ x1"}), wrong, r)[0] == "differ"


@pytest.mark.live_r
def test_noise_in_r_is_counted_apart_from_real_differences():
    inputs = {"x": numbers(20, shapes=("normal",))}
    with pytest.raises(rparity.NothingCompared, match="10 unstable in R"):
        fuzz(lambda x: 0.123, "sin(1e16 * sum(x^2))", inputs, cases=10)
    with pytest.raises(rparity.ParityError):
        fuzz(lambda x: 0.123, "sin(sum(x^2))", inputs, cases=10)


@pytest.mark.live_r
def test_jump_from_moving_whole_numbers_excuses_nothing():
    counts = {"x": numbers(5, shapes=("uniform",)).map(np.ceil)}
    with pytest.raises(rparity.ParityError):
        fuzz(lambda x: x.sum() + 1, "sum(floor(x))", counts, cases=3)
    with pytest.raises(rparity.NothingCompared, match="3 unstable in R"):
        fuzz(lambda x: 1e-17, "sum(x - round(x))", counts, cases=3)
    with pytest.raises(rparity.ParityError):
        fuzz(lambda x: 5.0, "sum(x - round(x))", counts, cases=3)


@pytest.mark.live_r
def test_refusals_are_compared():
    def strict(x):
        if len(x) > 10:
            raise ValueError("too long")
        return len(x)

    assert fuzz(strict, "stopifnot(length(x) <= 10); length(x)", {"x": numbers()}, cases=30).counts[
        "both refuse"
    ]
    with pytest.raises(rparity.ParityError, match="R answered, but the port raised ValueError"):
        fuzz(strict, "length(x)", {"x": numbers()})
    with pytest.raises(rparity.ParityError, match="but the port answered"):
        fuzz(lambda x: len(x), "stopifnot(length(x) <= 10); length(x)", {"x": numbers()})


@pytest.mark.parametrize(
    "has",
    [
        lambda m: m.data.isna().any(axis=None),
        lambda m: m.weights and (m.data["w"] == 0).any(),
        lambda m: m.weights and (m.data["w"] % 1).any(),
        lambda m: "g" in m.data and (m.data["g"].value_counts() == 0).any(),
        lambda m: "offset(o)" in m.formula,
        lambda m: len(m.data) < 8,
        lambda m: m.data["x1"].abs().max() > 1e5,
    ],
    ids=["missing", "zero weights", "fractional weights", "unused level", "offset", "tiny", "bad scaling"],
)
def test_strategies_reach_awkward_data(has):
    models = regressions("binary", max_rows=20, max_predictors=1)
    assert has(find(models, has, settings=settings(max_examples=3000, phases=["generate"])))


@given(
    regressions("count", traits=set(TRAITS) - {"missing", "tiny"})
    | perturbed("cheese")
    | perturbed("challenger")
)
@settings(max_examples=30)
def test_frames_are_written_as_source_without_loss(model):
    again = eval(literal(model.data), {"np": np, "pd": pd, "nan": np.nan})
    pd.testing.assert_frame_equal(again, model.data, check_exact=True)


def test_every_strategy_belongs_to_a_suite():
    strategies = find_strategies()
    assert strategies.keys() <= {suite.name for suite in find_suites()}
    assert all(isinstance(strategy, st.SearchStrategy) for strategy in strategies.values())


@pytest.mark.live_r
def test_a_campaign_that_keeps_going_runs_every_case_and_keeps_each_difference(r):
    suite = Suite("same", "", "list(x = x)", (Quantity("x"),), list)
    port = SimpleNamespace(same=lambda x: {"x": x + (x % 2)})
    inputs = st.fixed_dictionaries({"x": st.integers(0, 9)})
    options = {"seed": 1, "seconds": None, "cases": 10, "shrink_seconds": 1, "keep_going": True}
    campaign = run_campaign(suite, inputs, port, r, **options)
    assert campaign.counts == {"agree": 5, "differ": 5}
    assert sorted(failure.inputs["x"] for failure in campaign.failures) == [1, 3, 5, 7, 9]
