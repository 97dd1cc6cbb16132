"""What every call does at its door: keywords, names, and the pairing of rows."""

import inspect
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pycal

FUNCTIONS = [name for name in pycal.__all__ if inspect.isfunction(getattr(pycal, name))]


@pytest.fixture
def rows():
    rng = np.random.default_rng(3)
    x = rng.normal(size=120)
    p = 1 / (1 + np.exp(-2 * x))
    columns = {"x": x, "p": p, "y": rng.binomial(1, p), "w": rng.dirichlet(np.ones(120)), "keep": x > -1}
    return pd.DataFrame(columns | {"g": np.where(x > 0, "a", "b")}, index=[f"id{i}" for i in range(120)])


def fit_of(d):
    return pycal.glm("y ~ x", d, family="binomial")


def simulated(d):
    return pd.DataFrame(np.random.default_rng(1).normal(d["x"], 1, (30, len(d))).T, d.index)


# Each call takes its first input from d, and the others from o.
CALLS = {
    "dict": lambda d, o: pycal.lm("y ~ x", {"y": d["y"], "x": o["x"]}).coefficients,
    "weights": lambda d, o: pycal.lm("y ~ x", d, weights=o["w"]).coefficients,
    "subset": lambda d, o: pycal.loess("y ~ x", d, subset=o["keep"]).fitted_values,
    "refit": lambda d, o: fit_of(d).refit(o["y"]).coefficients,
    "belt": lambda d, o: pycal.calibration_test(d["y"], o["p"], subset=o["keep"]).p_value,
    "val_prob": lambda d, o: pycal.val_prob(o["p"], d["y"]),
    "logit": lambda d, o: pycal.val_prob(logit=o["x"], y=d["y"]),
    "new data": lambda d, o: pycal.val_prob(fit_of(d), {"y": d["y"], "x": o["x"]}),
    "cluster": lambda d, o: pycal.validate(fit_of(d), B=2, seed=1, group=o["g"]).table,
    "dharma": lambda d, o: pycal.create_dharma(simulated(d).loc[o.index], d["x"], o["p"]).values,
    "categorical": lambda d, o: pycal.simulate_residuals(fit_of(d)).test_categorical(o["g"]).p_value,
    "quantiles": lambda d, o: pycal.simulate_residuals(fit_of(d)).test_quantiles(o["x"]).p_value,
    "regroup": lambda d, o: pycal.simulate_residuals(fit_of(d)).recalculate_residuals(o["g"]).values,
    "sel": lambda d, o: pycal.simulate_residuals(fit_of(d)).recalculate_residuals(sel=o["keep"]).values,
    "lowess": lambda d, o: pycal.lowess(d["x"], o["p"]).y,
    "density": lambda d, o: pycal.density(d["x"], 0.3, weights=o["w"]).y,
    "cdplot": lambda d, o: pycal.cdplot(d["x"], o["y"], bw=0.3, weights=o["w"]).shares,
}


@pytest.mark.parametrize("name", CALLS)
def test_series_pair_by_label(rows, name):
    shuffled = rows.sample(frac=1, random_state=1)
    np.testing.assert_allclose(CALLS[name](rows, shuffled), CALLS[name](rows, rows), rtol=1e-9)


@pytest.mark.parametrize("name", CALLS)
def test_default_labels_in_another_order_are_refused(rows, name):
    numbered = rows.reset_index(drop=True)
    with pytest.raises(pycal.DataError, match="same row labels in different orders"):
        CALLS[name](numbered, numbered.sample(frac=1, random_state=1))


def test_labels_that_partly_overlap_or_repeat_are_refused(rows):
    with pytest.raises(pycal.DataError, match="only some row labels in common"):
        pycal.lowess(rows["x"][1:], rows["p"][:-1])
    twice = pd.concat([rows, rows])
    with pytest.raises(pycal.DataError, match="different orders"):
        pycal.lowess(twice["x"], twice["p"][::-1])


def test_a_series_without_labels_of_its_own_pairs_by_position(rows):
    assert_same = np.testing.assert_array_equal
    assert_same(
        pycal.lowess(rows["x"], pd.Series(rows["p"].to_numpy())).y, pycal.lowess(rows["x"], rows["p"]).y
    )


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_refuses_an_unknown_keyword(name):
    function = getattr(pycal, name)
    if inspect.getfullargspec(inspect.unwrap(function)).varkw is None:
        with pytest.raises(pycal.ArgumentError, match=rf"{name}\(\) has no argument 'nonsense'"):
            function(nonsense=1)


def test_the_nearest_keyword_or_column_is_named(rows):
    with pytest.raises(pycal.PycalError, match="Did you mean 'weights'"):
        pycal.glm("y ~ x", rows, weight="w")
    with pytest.raises(pycal.PycalError, match="Did you mean 'se_fit'"):
        fit_of(rows).predict(**{"se.fit": True})
    with pytest.raises(pycal.PycalError, match="Did you mean 'replace'"):
        pycal.Rng(1).sample(5, repl=True)
    with pytest.raises(pycal.FormulaError, match="Did you mean 'DIED'"):
        pycal.lm("died ~ x", rows.rename(columns={"y": "DIED"}))


def test_columns_named_on_several_levels_are_refused(rows):
    with pytest.raises(pycal.DataError, match="MultiIndex"):
        pycal.lm("y ~ x", rows.groupby("g").agg({"x": ["mean", "max"], "y": "sum"}))


@pytest.mark.parametrize("term", ["(1 | g)", "(1 | y)", "(x | g)", "(0 + x | g/y)", "(x || g)", "(keep | g)"])
def test_a_random_effect_is_refused(rows, term):
    with pytest.raises(pycal.FormulaError, match=r"random effect.*glmer"):
        pycal.glm(f"p ~ x + {term}", rows)


def test_a_bar_between_logicals_is_or(r, rows):
    expected = r("colSums(model.matrix(~ (x > 1 | keep), d))", d=rows)
    assert pycal.model_matrix("~ (x > 1 | keep)", rows).sum().to_dict() == expected.to_dict()


def test_the_arrays_of_results_are_read_only(rows):
    for values in (
        pycal.lowess(rows["x"], rows["p"]).y,
        pycal.density(rows["x"]).x,
        pycal.simulate_residuals(fit_of(rows)).values,
        pycal.cdplot("y ~ x", rows).shares,
        pycal.calibration_belt(fit_of(rows)).grid,
    ):
        with pytest.raises(ValueError, match="read-only"):
            values[0] = 0


@pytest.mark.parametrize("form", [lambda d: d, lambda d: {name: d[name].to_numpy(copy=True) for name in d}])
def test_editing_the_data_afterwards_changes_nothing(rows, form):
    d = form(rows)
    plain, fitted = pycal.simulate_residuals(d["y"], d["p"]), pycal.simulate_residuals(fit_of(d))

    def answers():
        return [
            *plain.observed_response,
            *plain.simulated_response.sum(),
            plain.test_generic(sum).p_value,
            fitted.test_quantiles("w").p_value,
        ]

    before = answers()
    for name in ("y", "p", "w"):
        if isinstance(d, pd.DataFrame):
            d.loc[:, name] = 0
        else:
            d[name][:] = 0
    assert answers() == before


def test_a_column_of_dates_groups_rows(rows):
    days = np.arange(len(rows)) // 10
    dated = rows.assign(day=pd.Timestamp("1970-01-01") + pd.to_timedelta(days, "D"))
    sim = pycal.simulate_residuals(fit_of(dated))
    for group in ("day", dated["day"][::-1], dated["day"].to_numpy()):
        assert sim.recalculate_residuals(group).scaled_residuals.equals(
            sim.recalculate_residuals(days).scaled_residuals
        )


def test_plot_residuals_takes_its_predictor_first(rows):
    ax = pycal.simulate_residuals(fit_of(rows)).plot_residuals(rows["w"], ax=Figure().subplots(), rank=False)
    assert ax.get_xlabel() == "w"
    assert ax.collections[0].get_offsets()[:, 0].max() == rows["w"].max()


def test_the_outlier_test_prints_as_in_r(r):
    cars = pycal.datasets.load("mtcars")
    code = "capture.output(DHARMa::testOutliers(DHARMa::simulateResiduals(lm(mpg ~ wt, d)), plot = FALSE))"
    expected = " ".join(line for line in r(f"set.seed(1); {code}", d=cars) if not line.startswith("data:"))
    assert (
        str(pycal.simulate_residuals(pycal.lm("mpg ~ wt", cars)).test_outliers()).split() == expected.split()
    )


def test_levels_stay_legible(rows):
    levels = ["_first", *(f"A rather long name of a hospital, number {i}" for i in range(11))]
    site = pd.Series(np.resize(levels, len(rows)), rows.index)
    left, right = Figure((11.2, 4.8), layout="constrained").subplots(1, 2)
    pycal.cdplot(rows["x"], site).plot(left)
    pycal.simulate_residuals(fit_of(rows)).plot_residuals(site, ax=right)
    left.figure.draw_without_rendering()
    assert "_first" in [text.get_text() for text in left.get_legend().get_texts()]
    boxes = [label.get_window_extent() for label in right.get_xticklabels()]
    assert len({label.get_text() for label in right.get_xticklabels()}) == len(levels)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize(
    "call", ["pycal.lowess(x, y, delta=0)", "pycal.loess('y ~ x', locals(), surface='direct')"]
)
def test_ctrl_c_stops_a_smoother_that_would_run_for_minutes(call):
    script = f"""
import signal, numpy, pycal
signal.signal(signal.SIGINT, signal.default_int_handler)
def smooth(n):
    x, y = numpy.random.default_rng(1).random((2, n))
    {call}
smooth(50)
print(flush=True)
smooth(1_000_000)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        try:
            child.stdout.readline()
            time.sleep(1)
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()
