import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import pycal
from pycal.errors import DataError, PycalWarning
from pycal.smoothers.binning import KERNELS
from rparity import assert_parity

quick = settings(max_examples=30, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32 - 1)


@pytest.mark.parametrize("kernel", KERNELS)
def test_each_kernel_has_mass_one_and_the_bandwidth_as_its_sd(kernel):
    estimate = pycal.density([0.0], bw=2, kernel=kernel, n=4096, cut=8)
    moments = [np.trapezoid(estimate.y * estimate.x**power, estimate.x) for power in (0, 2)]
    assert moments == pytest.approx([1, 4], rel=0.01)


@quick
@given(seeds)
def test_weights_equal_repeated_rows_in_any_order(seed):
    rng = np.random.default_rng(seed)
    x, y, counts = rng.normal(size=40), rng.integers(0, 3, 40), rng.integers(1, 5, 40)
    rows = rng.permutation(np.repeat(np.arange(40), counts))
    weighted = pycal.density(x, 0.3, weights=counts / counts.sum())
    np.testing.assert_allclose(pycal.density(x[rows], 0.3).y, weighted.y, rtol=1e-11)
    repeated = pycal.cdplot(x[rows], y[rows], bw=0.3)
    np.testing.assert_allclose(pycal.cdplot(x, y, bw=0.3, weights=counts).shares, repeated.shares, atol=1e-12)


@pytest.mark.filterwarnings("ignore:The bandwidth's minimum")
@pytest.mark.parametrize("rule", ["nrd0", "nrd", "ucv", "bcv", "SJ", "SJ-dpi"])
@pytest.mark.parametrize("unit", [2.0**-200, 2.0**200])
def test_bandwidths_scale_with_the_data(rule, unit):
    x = pycal.datasets.load("faithful")["eruptions"]
    assert pycal.density(unit * x, rule).bw == pytest.approx(
        unit * pycal.density(x, rule).bw, rel=1e-9, abs=0
    )


def test_fine_grids_agree_with_r(r):
    x = pycal.datasets.load("faithful")["eruptions"].to_numpy()
    expected = r("density(x, n = 10000)$y[seq(1, 10000, 250)]", x=x)
    assert_parity(pycal.density(x, n=10_000).y[::250], expected, digits=9)


def test_weights_that_are_ignored_or_do_not_sum_to_one_are_pointed_out():
    with pytest.warns(PycalWarning, match="ignores the weights"):
        pycal.density([1, 2, 4], weights=[0.5, 0.25, 0.25])
    with pytest.warns(PycalWarning, match="sum to 3"):
        pycal.density([1, 2, 4], weights=[1, 1, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": [1, np.nan]}, "missing value in row 1"),
        ({"x": [np.inf]}, "at least one finite value"),
        ({"x": [0, 0, 0, 0, 1], "bw": "nrd"}, "gives a bandwidth of 0"),
        ({"x": [0, 0, 0, 0, 1], "bw": "SJ"}, "quartiles that differ"),
        ({"x": [1e20], "bw": 1}, "lost in rounding"),
        ({"bw": "scott"}, "bw must be a number or one of"),
        ({"bw": 0}, "bw must be above 0"),
        ({"kernel": "box"}, "kernel must be one of"),
        ({"from_": 3, "to": 2}, "to must be at least 3"),
        ({"n": 10**13}, "10,000,000,000,000 points"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises(DataError, match=message):
        pycal.density(**{"x": [1, 2, 4], **options})


def test_density_prints_and_plots():
    estimate = pycal.density([1, 2, 4], bw=0.5)
    assert "Data: 3 obs.;\tBandwidth 'bw' = 0.5" in repr(estimate)
    np.testing.assert_array_equal(estimate.plot(Figure().subplots()).lines[0].get_ydata(), estimate.y)


@quick
@given(seeds, st.sampled_from(KERNELS), st.floats(1e-3, 3), st.sampled_from([512, 10_000]))
def test_probabilities_stay_in_range_and_sum_to_one_even_in_gaps(seed, kernel, bw, n):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=60) + 200 * rng.integers(0, 2, 60)
    estimate = pycal.cdplot(x, np.arange(60) % 3, bw=bw, kernel=kernel, n=n)
    values = np.array([estimate.probability(level, np.linspace(-50, 250, 301)) for level in range(3)])
    assert values.min() >= 0
    assert values.max() <= 1
    np.testing.assert_allclose(values.sum(axis=0), 1)


def test_gaps_follow_bayes_rule_where_r_returns_noise(r):
    # Every value lies on a bin, so the exact ratio of kernel sums is the reference.
    x, y = np.array([100.0, 104, 400, 403]), np.array(["a", "b", "b", "a"])
    at = np.arange(230.0, 275)
    kernels = np.exp(-0.5 * ((at[:, None] - x) / 8) ** 2)
    exact = kernels[:, y == "b"].sum(axis=1) / kernels.sum(axis=1)
    estimate = pycal.cdplot(x, y, bw=8, from_=32, to=479, n=448)
    assert_parity(estimate.probability("b", at), exact, digits=10)
    code = "cdplot(x, factor(y), bw = 8, from = 32, to = 479, n = 448, plot = FALSE)$b(at)"
    assert np.nanmax(np.abs(r(code, x=x, y=y, at=at) - exact)) > 0.1


@pytest.mark.parametrize(
    ("y", "level"),
    [([0, 0, 1, 1], 1), ([0.0, 0.0, 1.0, 1.0], "1"), ([False] * 2 + [True] * 2, True), (list("bbaa"), "a")],
)
def test_a_level_is_asked_for_by_name(y, level):
    for ylevels in (None, [2, 1]):
        estimate = pickle.loads(pickle.dumps(pycal.cdplot([0, 1, 9, 10], y, bw=1, ylevels=ylevels)))
        assert estimate.probability(level, 10) == pytest.approx(1)
        assert estimate.probability(level, [0]) == pytest.approx([0], abs=1e-12)


def test_an_unused_level_has_probability_zero():
    x, y = [1, 2, 3, 4], list("abab")
    estimate = pycal.cdplot(x, pd.Categorical(y, list("abc")))
    assert estimate.probability("c", 2.5) == 0
    assert estimate.probability("a", 2.2) == pycal.cdplot(x, y).probability("a", 2.2)


def test_cdplot_refuses_what_it_cannot_answer():
    with pytest.raises(DataError, match="no level 'c'; the levels are 'a', 'b'"):
        pycal.cdplot([1, 2], ["a", "b"]).probability("c", 1)
    with pytest.raises(DataError, match="two or more levels"):
        pycal.cdplot([1, 2], ["a", "a"])
    with pytest.raises(DataError, match="each of the levels"):
        pycal.cdplot([1, 2], ["a", "b"], ylevels=["a"])
    with pytest.raises(DataError, match="No data with any weight"):
        pycal.cdplot([1, 2], ["a", "b"], from_=100, to=101)


def test_cdplot_keeps_labels_as_text():
    y = pd.Series(["_low", "$5 to $9"] * 5, name="price")
    ax = pycal.cdplot(pd.Series(np.arange(10), name="age"), y).plot(Figure().subplots())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_low", r"\$5 to \$9"]
    assert (ax.get_xlabel(), ax.get_legend().get_title().get_text()) == ("age", "price")


@pytest.mark.parametrize("response", ["factor(Month)", "Month", "Month > 6"])
def test_cdplot_takes_a_formula_and_drops_incomplete_rows(r, response):
    air, at = pycal.datasets.load("airquality"), [2.5, 3.5, 4.5]
    code = "cdplot(as.formula(formula), d, plot = FALSE)[[1]](at)"
    expected = r(code, formula=f"factor({response}) ~ log(Ozone)", d=air, at=at)
    curves = pycal.cdplot(f"{response} ~ log(Ozone)", data=air).cumulative
    np.testing.assert_allclose(next(iter(curves.values()))(at), expected, rtol=1e-8)


@pytest.mark.parametrize("formula", ["Species ~ .", "Sepal.Length ~ I(Sepal.Width > 3)"])
def test_cdplot_refuses_other_formulas(formula):
    with pytest.raises(DataError, match="one numeric predictor"):
        pycal.cdplot(formula, pycal.datasets.load("iris"))
