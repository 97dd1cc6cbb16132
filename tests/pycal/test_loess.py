import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import pycal
from pycal.errors import DataError, FitError, PycalWarning
from rparity import assert_parity

quick = settings(max_examples=25, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def cars():
    return pycal.datasets.load("cars")


def cloud(seed, predictors, n=150):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.uniform(-2, 2, (n, predictors)), columns=list("abcd")[:predictors])
    return data.assign(y=np.sin(data).sum(axis=1) + rng.normal(0, 0.2, n), w=rng.uniform(0.5, 2, n))


def formula_of(predictors):
    return f"y ~ {' + '.join('abcd'[:predictors])}"


@quick
@given(seeds, st.integers(1, 4), st.integers(0, 2), st.sampled_from(["interpolate", "direct"]))
def test_reproduces_polynomials_of_its_degree(seed, predictors, degree, surface):
    data = cloud(seed, predictors)
    columns = data.iloc[:, :predictors]
    # Cubic pieces without cross derivatives hold no product of predictors exactly, but a local fit does.
    square = columns.sum(axis=1) ** 2 if surface == "direct" else (columns**2).sum(axis=1)
    data["y"] = 1.5 + (degree > 0) * columns.sum(axis=1) + (degree > 1) * square
    fit = pycal.loess(formula_of(predictors), data, degree=degree, surface=surface, statistics="none")
    np.testing.assert_allclose(fit.fitted_values, data["y"], atol=1e-10)


@quick
@given(seeds, st.integers(1, 3), st.sampled_from(["gaussian", "symmetric"]))
def test_row_order_and_units_do_not_matter(seed, predictors, family):
    data = cloud(seed, predictors)
    other = data.sample(frac=1, random_state=1).assign(a=lambda d: 1000 * d["a"] + 7, w=lambda d: 4 * d["w"])
    first, second = (
        pycal.loess(formula_of(predictors), d, weights="w", family=family) for d in (data, other)
    )
    pd.testing.assert_series_equal(second.fitted_values.sort_index(), first.fitted_values, atol=1e-9, rtol=0)
    assert (second.enp, second.s) == pytest.approx((first.enp, 2 * first.s), rel=1e-9)


@quick
@given(seeds, st.integers(1, 3), st.sampled_from(["interpolate", "direct"]))
def test_trace_from_the_diagonal_is_that_of_the_whole_matrix(seed, predictors, surface):
    fits = [
        pycal.loess(formula_of(predictors), cloud(seed, predictors), surface=surface, statistics=statistics)
        for statistics in ("approximate", "exact")
    ]
    assert fits[0].trace_hat == pytest.approx(fits[1].trace_hat, rel=1e-11)


@pytest.mark.parametrize("options", [{}, {"family": "symmetric", "surface": "direct", "span": 0.5}])
def test_summary_is_rs(r, cars, options):
    code = "capture.output(summary(do.call(loess, c(list(dist ~ speed, d), options))))"
    expected = list(r(code, d=cars, options=options))
    lines = pycal.loess("dist ~ speed", cars, **options).summary().splitlines()
    assert lines[3:] == expected[expected.index("") + 1 :]


def test_anova_is_rs(r, cars):
    code = "a <- anova(loess(dist ~ speed, d, degree = 1, span = 0.5), loess(dist ~ speed, d)); as.matrix(a)"
    table = pycal.anova(
        pycal.loess("dist ~ speed", cars, degree=1, span=0.5), pycal.loess("dist ~ speed", cars)
    )
    assert_parity(table.to_numpy(), r(f"unname({{{code}}})", d=cars), digits=9)


def test_predictions_keep_the_rows_labels_and_take_plain_values(cars):
    fit = pycal.loess("dist ~ speed", cars)
    new = pd.DataFrame({"speed": [10, 3.99, np.nan]}, index=list("abc"))
    table = fit.predict(new, se_fit=True)
    assert table.notna().to_dict("list") == {"fit": [True, False, False], "se_fit": [True, False, False]}
    assert list(table.index) == list("abc")
    assert table.attrs == {"df": fit.df, "residual_scale": fit.s}
    for plain in ([10], 10, np.array([[10.0]]), new["speed"], {"speed": [10]}):
        assert fit.predict(plain).iloc[0] == table.loc["a", "fit"]


def test_excluded_rows_come_back_as_missing():
    air = pycal.datasets.load("airquality")
    fit = pycal.loess("Ozone ~ Wind", air, na_action="exclude")
    pd.testing.assert_series_equal(fit.fitted_values + fit.residuals(), air["Ozone"] * 1.0, check_names=False)


def test_survives_pickling_and_later_changes_to_the_data():
    data = cloud(1, 2)
    fit = pycal.loess("y ~ a + b", data, surface="direct")
    before = fit.predict(se_fit=True)
    data.loc[:, ["a", "y"]] = 0.0
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fit)).predict(se_fit=True), before)


@pytest.mark.filterwarnings("ignore::pycal.errors.PycalWarning")
def test_too_few_neighbours_give_the_pseudoinverse_fit():
    data = cloud(3, 2, n=12)
    fit = pycal.loess("y ~ a + b", data, span=0.34, surface="direct", normalize=False)
    a, b = (data[["a", "b"]].to_numpy() - [0.1, 0.2]).T
    distance = np.hypot(a, b)
    roots = np.clip(1 - (distance / np.sort(distance)[3]) ** 3, 0, 1) ** 1.5
    columns = roots[:, None] * np.column_stack([np.ones(12), a, b, a * a, a * b, b * b])
    lengths = np.linalg.norm(columns, axis=0)
    expected = (np.linalg.pinv(columns / lengths, rcond=1e-13) @ (roots * data["y"]))[0] / lengths[0]
    assert fit.predict([[0.1, 0.2]])[0] == pytest.approx(expected, rel=1e-9)


@pytest.mark.filterwarnings("ignore::pycal.errors.PycalWarning")
def test_a_surface_through_every_point_has_no_degrees_of_freedom():
    data = cloud(0, 1, n=4)
    fit, exact = (pycal.loess("y ~ a", data, statistics=kind) for kind in ("approximate", "exact"))
    np.testing.assert_allclose(fit.fitted_values, data["y"], atol=1e-12)
    assert (fit.one_delta, fit.two_delta, exact.one_delta) == (0, 0, 0)
    assert not np.isfinite(fit.s)


@pytest.mark.filterwarnings("ignore::pycal.errors.PycalWarning")
def test_a_slope_that_hangs_on_one_faint_point_is_solved_exactly(r):
    # From 1.5, the radius reaches 2.2, and 0.8 lies a rounding error nearer. So the local line passes
    # through the mean at 1.5 and the point at 0.8, however small that point's weight.
    x, y = np.array([2.9, 3.6, 1.5, 1.5, 1.5, 1.5, 2.2, 0.8]), np.array([9, -13, -7, 0, -8, -8, 2, -1.0])
    exact = (y[2:6].mean() - y[7]) / 0.7
    ends = pycal.loess("y ~ x", {"x": x, "y": y}, degree=1).predict([1.5, 1.5 + 1e-7]).to_numpy()
    assert np.diff(ends)[0] / 1e-7 == pytest.approx(exact, rel=1e-5)
    in_r = r.evaluate("diff(predict(loess(y ~ x, degree = 1), 1.5 + c(0, 1e-7))) / 1e-7", {"x": x, "y": y})
    assert in_r.value != pytest.approx(exact, rel=0.1)


def test_a_projection_has_its_exact_deltas(r):
    data = pd.DataFrame({"x": np.repeat([0.1, 0.8, 2.9], 7), "y": np.arange(21.0) % 4})
    code = (
        "with(loess(y ~ x, d, span = 2, surface = 'direct', statistics = 'exact'), c(one.delta, two.delta))"
    )
    fit = pycal.loess("y ~ x", data, span=2, surface="direct")
    assert_parity([fit.one_delta, fit.two_delta], r(code, d=data), digits=12)


def test_zero_weights_explain_their_undefined_standard_errors(cars):
    fit = pycal.loess("dist ~ speed", cars, weights=np.arange(50.0))
    with pytest.warns(PycalWarning, match="Rows of weight 0"):
        assert fit.predict([10], se_fit=True)["se_fit"].isna().all()


def test_robust_fit_of_a_mostly_constant_response_says_what_to_do():
    data = pd.DataFrame({"x": np.arange(60.0), "y": np.arange(60) > 55})
    with pytest.raises(FitError, match="family='gaussian'"):
        pycal.loess("y ~ x", data, span=0.2, family="symmetric")


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("mpg ~ wt", {"span": 0.01}, "span is too small"),
        ("mpg ~ wt", {"span": "wide"}, "span must be a finite number"),
        ("mpg ~ wt", {"span": 0.5, "enp_target": 4}, "not both"),
        ("mpg ~ wt", {"surface": "flat"}, "surface must be one of"),
        ("mpg ~ wt", {"drop_square": True}, "two or more predictors"),
        ("mpg ~ wt + hp", {"parametric": "cyl"}, "takes names among 'wt', 'hp'"),
        ("mpg ~ wt + factor(cyl)", {}, r"'factor\(cyl\)' is a factor"),
        ("factor(am) ~ wt", {}, "one numeric response"),
        ("mpg ~ wt + offset(hp)", {}, "no offset"),
        ("mpg ~ 1", {}, "1 to 4 predictors"),
    ],
)
def test_bad_input_names_the_cause(formula, options, message):
    with pytest.raises(DataError, match=message):
        pycal.loess(formula, pycal.datasets.load("mtcars"), **options)


def test_memory_grows_linearly_and_exact_statistics_are_refused_in_time():
    peaks = []
    for n in (40_000, 400_000):
        data = cloud(1, 1, n)
        tracemalloc.start()
        pycal.loess("y ~ a", data).predict([0.0], se_fit=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 10.5 * peaks[0]
    with pytest.raises(DataError, match="smoother matrix of 400000 x 400000"):
        pycal.loess("y ~ a", data, statistics="exact")


def test_threads_do_not_change_the_result(monkeypatch):
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("PYCAL_THREADS", threads)
        fit = pycal.loess("y ~ a + b", cloud(2, 2, 30_000))
        results.append([*fit.fitted_values, fit.s])
    assert results[0] == results[1]


def test_plot_draws_a_curve_or_contours():
    left, right = Figure().subplots(1, 2)
    fit = pycal.loess("y ~ a", cloud(1, 1))
    x, y = fit.plot(left).lines[0].get_data()
    np.testing.assert_array_equal(y, fit.predict(x))
    assert pycal.loess("y ~ a + b", cloud(1, 2)).plot(right).texts
    with pytest.raises(DataError, match="one or two predictors"):
        pycal.loess("y ~ a + b + c", cloud(1, 3)).plot(left)
