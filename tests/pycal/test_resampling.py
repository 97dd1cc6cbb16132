import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pycal
from pycal.errors import DataError, FitError, PycalWarning
from rparity import assert_parity
from rparity.suites._rms import study

FORMULA = "y ~ age + dose"
both = pytest.mark.parametrize("resample", ["calibrate", "validate"], indirect=True)


@pytest.fixture
def resample(request):
    return getattr(pycal, request.param)


@pytest.fixture(scope="module")
def data():
    return study(3, 120)


@pytest.fixture(scope="module")
def challenger():
    return pycal.lrm("y ~ x", pycal.datasets.load("challenger"))


def pipeline(data, **options):
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(
        StandardScaler(), LogisticRegression(solver="newton-cholesky", tol=1e-12, **options)
    )
    features = data[["age", "dose"]]
    return model.fit(features, data["y"]), features, data["y"]


def test_the_challenger_curve_from_ten_thousand_resamples_is_rs(r, challenger):
    code = """
    library(rms)
    options(showprogress = FALSE)
    fit <- lrm(y ~ x, d, x = TRUE, y = TRUE)
    set.seed(1)
    unclass(calibrate(fit, B = 10000))[, TRUE]
    """
    expected = r(code, d=pycal.datasets.load("challenger"))
    assert_parity(pycal.calibrate(challenger, B=10_000, seed=1).table, expected, digits=8)


def test_failed_and_separated_resamples_are_counted(r):
    x, y = np.array([1.13, 2.371, 2.9, 4.2057, 5.68, 6.119, 7.7]), np.array([0, 0, 1, 0, 0, 1, 1])
    code = """
    set.seed(2)
    rowSums(replicate(300, {
      s <- sample(7, replace = TRUE); a <- x[s][y[s] == 0]; b <- x[s][y[s] == 1]
      failed <- !length(a) || !length(b)
      c(failed = failed, separated = !failed && (max(a) < min(b) || max(b) < min(a)))
    }))
    """
    expected = r(code, x=x, y=y)
    result = pycal.validate(pycal.lrm("y ~ x", {"x": x, "y": y}), B=300, seed=2)
    assert (result.n_failed, result.n_separated) == (expected["failed"], expected["separated"])
    assert (result.table["n"] == 300 - result.n_failed).all()
    assert f"{result.n_failed} of the 300 resamples failed to fit" in str(result)


def test_the_grid_ends_on_tied_predictions(r):
    tied = study(3, 60)[["grade", "site"]]
    code = """
    library(rms)
    options(showprogress = FALSE)
    fit <- lrm(grade ~ site, d, x = TRUE, y = TRUE)
    set.seed(1)
    own <- calibrate(fit, B = 1)
    list(own = own[[1, 2]], inside = calibrate(fit, B = 1, predy = own[1:2, 1] + 1e-13)[[1, 2]])
    """
    expected = r(code, d=tied)
    assert np.isnan(expected["own"])
    result = pycal.calibrate(pycal.lrm("grade ~ site", tied), B=1, seed=1)
    assert result.table.loc[0, "calibrated.orig"] == pytest.approx(expected["inside"], rel=1e-9)


def test_validate_prints_as_in_r(r, data):
    code = """
    library(rms)
    options(showprogress = FALSE)
    set.seed(1)
    paste(capture.output(validate(lrm(y ~ age + dose, d, x = TRUE, y = TRUE))), collapse = "\n")
    """
    assert str(pycal.validate(pycal.lrm(FORMULA, data), seed=1)) == r(code, d=data)


@both
def test_a_resample_with_a_slope_of_zero_is_left_out_where_r_stops(r, resample):
    d = pd.DataFrame({"x": [0.0, 1] * 6, "y": [0, 0, 0, 1, 1, 1, 0, 1, 1, 1, 0, 0]})
    code = """
    library(rms)
    options(showprogress = FALSE)
    set.seed(1)
    fit <- lrm(y ~ x, d, x = TRUE, y = TRUE)
    get(name)(fit, B = 100)
    """
    assert r.evaluate(code, {"d": d, "name": resample.__name__}).error
    with pytest.warns(PycalWarning, match="could not be scored"):
        result = resample(pycal.lrm("y ~ x", d), B=100, seed=1)
    assert 0 < result.table["n"].max() <= 100 - result.n_unscored - result.n_failed


@both
def test_logistic_fits_from_glm_and_statsmodels_give_lrms_numbers(data, resample):
    import statsmodels.api as sm

    expected = resample(pycal.lrm(FORMULA, data), seed=4).table
    columns = sm.add_constant(data[["age", "dose"]], prepend=False)
    for fit in (pycal.glm(FORMULA, data, family="binomial"), sm.Logit(data["y"], columns).fit(disp=0)):
        assert_parity(resample(fit, seed=4).table, expected, digits=9, atol=1e-12)


@both
@pytest.mark.parametrize("method", ["boot", "crossvalidation", ".632", "randomization"])
def test_an_unpenalised_pipeline_is_cloned_to_lrms_numbers(data, resample, method):
    model, features, outcomes = pipeline(data, C=1e14)
    before = model[-1].coef_.copy()
    options = {"method": method, "B": 15 if method == ".632" else 5, "seed": 4}
    expected = resample(pycal.lrm(FORMULA, data), **options).table
    assert_parity(resample(model, features, outcomes, **options).table, expected, digits=6, atol=1e-7)
    assert np.array_equal(model[-1].coef_, before)


def test_another_link_is_refitted_with_that_link_and_its_offset(r, data):
    code = """
    brier <- function(fit, rows) mean((d$y[rows] - predict(fit, d[rows, ], type = "response"))^2)
    set.seed(5)
    rowMeans(replicate(10, {
      rows <- sample(nrow(d), replace = TRUE)
      fit <- glm(y ~ age + offset(o), binomial("probit"), d[rows, ])
      c(training = brier(fit, rows), test = brier(fit, TRUE))
    }))
    """
    fit = pycal.glm("y ~ age + offset(o)", data, family="binomial", link="probit")
    assert_parity(
        pycal.validate(fit, B=10, seed=5).table.loc["B", ["training", "test"]], r(code, d=data), digits=9
    )


def test_a_tree_with_certain_predictions_is_found_overfitted(data):
    from sklearn.tree import DecisionTreeClassifier

    features = data[["age", "dose"]]
    tree = DecisionTreeClassifier(random_state=0).fit(features, data["y"])
    with pytest.warns(pycal.PycalWarning, match="only Dxy and B are given"):
        table = pycal.validate(tree, features, data["y"], B=10, seed=1).table
    assert list(table.dropna().index) == ["Dxy", "B"]
    assert table.loc["Dxy", "index.orig"] == 1 > table.loc["Dxy", "index.corrected"] + 0.2


@both
def test_the_number_of_threads_changes_nothing(challenger, resample, monkeypatch):
    tables = []
    for threads in "14":
        monkeypatch.setenv("PYCAL_THREADS", threads)
        tables.append(resample(challenger, B=2500, seed=1).table)
    assert tables[0].equals(tables[1])


def assert_same_on(executor, challenger, data):
    for resample in (pycal.calibrate, pycal.validate):
        for model, B in (((challenger,), 2500), (pipeline(data), 6)):
            here, there = (resample(*model, B=B, seed=1, executor=where) for where in (None, executor))
            assert there.table.equals(here.table)
            assert there.n_separated == here.n_separated


def other_bootstraps(data):
    """Functions from an executor to a table, for each other method and kind of fit that resamples."""
    data = data.assign(grade=data["y"] + (data["o"] > data["o"].median()))
    binary, graded = pycal.lrm("y ~ age", data), pycal.lrm("grade ~ age", data)
    linear, ranked = pycal.ols("age ~ y + o", data), pycal.orm("grade ~ age", data)
    polr = pycal.polr("ordered(grade) ~ age", data)
    for method, fit, part, options in (
        *((pycal.bootcov, fit, "vcov", {}) for fit in (binary, graded, linear, ranked)),
        *((pycal.validate, fit, "table", {}) for fit in (graded, ranked, polr)),
        (pycal.validate, linear, "table", {"bw": True}),
        (pycal.calibrate, graded, "table", {}),
        (pycal.performance, binary, "table", {}),
        (pycal.category_calibration, polr, "overall", {}),
    ):
        call = partial(method, fit, B=4, seed=1, **options)
        yield lambda call=call, part=part, **where: getattr(call(**where), part)


def test_a_dask_cluster_gives_the_same_results_seed_for_seed(challenger, data, cluster):
    assert_same_on(cluster, challenger, data)
    for resample in other_bootstraps(data):
        assert resample(executor=cluster).equals(resample())
    mixed = pycal.lmer("Reaction ~ Days + (1 | Subject)", pycal.datasets.load("sleepstudy"))
    resample = partial(mixed.bootstrap, lambda fit: fit.coefficients, 3, 1)
    assert resample(executor=cluster).equals(resample())


def test_a_process_pool_gives_the_same_results(challenger):
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as executor:
        there = pycal.validate(challenger, seed=1, executor=executor)
    assert there.table.equals(pycal.validate(challenger, seed=1).table)


def test_a_generator_as_seed_is_advanced(challenger):
    rng = pycal.Rng(1)
    first, second = (pycal.validate(challenger, B=5, seed=rng).table for _ in range(2))
    assert first.equals(pycal.validate(challenger, B=5, seed=1).table)
    assert not first.equals(second)


def test_an_lrm_keeps_its_offset_in_every_resample_and_its_weights_are_refused(data):
    fits = pycal.lrm("y ~ age + offset(o)", data), pycal.glm("y ~ age + offset(o)", data, family="binomial")
    assert_parity(*(pycal.validate(fit, B=10, seed=1).table for fit in fits), digits=6, floor=1)
    with pytest.raises(DataError, match="takes no weights"):
        pycal.validate(pycal.lrm(FORMULA, data, weights="w"), B=2, seed=1)


def test_a_missed_level_says_what_to_do():
    cars = pycal.datasets.load("mtcars")
    fit = pycal.lrm("carb ~ mpg", cars)
    with pytest.raises(FitError, match="Pass the response as group"):
        pycal.validate(fit, seed=1)
    assert pycal.validate(fit, B=5, seed=1, group=cars["carb"]).n_failed == 0


def test_the_plot_shows_the_tables_curves(challenger):
    result = pickle.loads(pickle.dumps(pycal.calibrate(challenger, seed=1)))
    lines = {line.get_label(): line.get_ydata() for line in result.plot(Figure().subplots()).lines}
    assert list(lines) == ["Apparent", "Bias-corrected", "Ideal"]
    assert np.array_equal(lines["Bias-corrected"], result.table["calibrated.corrected"])


def test_the_validation_plot_shows_each_index(challenger):
    result = pycal.validate(challenger, seed=1)
    ax = result.plot(Figure().subplots())
    assert [label.get_text() for label in ax.get_yticklabels()] == list(result.table.index)
    assert np.array_equal(ax.lines[-1].get_xdata(), result.table["index.corrected"])


@both
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"B": 0}, "B must be at least 1"),
        ({"B": 10**13}, "memory"),
        ({"method": "jackknife"}, "method must be one of"),
        ({"method": "crossvalidation"}, "B is the number of folds, from 2 to half of the 23 rows; found 40"),
        ({"group": [1, 2]}, "group has 2 values, but the model was fitted to 23 rows"),
        ({"cluster": [None, *range(22)]}, "cluster is missing in the row labelled 0"),
        ({"group": range(23), "method": ".632"}, "need method='boot'"),
        ({"group": pd.Series(range(23))[::-1]}, "same row labels in different orders"),
        ({"kint": 2}, "kint picks one of the model's 1 intercepts"),
        ({"conf_int": 95}, "conf_int must be a level below 1"),
    ],
)
def test_bad_options_are_explained(challenger, resample, options, message):
    with pytest.raises(DataError, match=message):
        resample(challenger, **options)


@both
def test_unsuitable_models_are_explained(data, resample):
    with pytest.raises(DataError, match="predictions are not enough"):
        resample(data["y"], np.full(120, 0.5))
    with pytest.raises(DataError, match="needs a model of a binary outcome"):
        resample(pycal.lm(FORMULA, data))
    with pytest.raises(DataError, match="same value for every row"):
        resample(pycal.glm("y ~ 1", data, family="binomial"))
    with pytest.raises(DataError, match="takes no weights"):
        resample(pycal.glm(FORMULA, data, family="binomial", weights=np.full(120, 2)))


def test_a_round_at_the_mean_counts_on_both_sides(r):
    data = pycal.datasets.load("challenger")
    code = """
    library(rms)
    set.seed(3284912)
    v <- validate(lrm(y ~ x, d, x = TRUE, y = TRUE), method = "randomization", B = 13, saveraw = TRUE)
    # There are 112 pairs, so these multiples are whole numbers, whose mean is exact.
    whole <- round(448 * (.predab_raw.$btrain[, 1] - 1.25 * .predab_raw.$btest[, 1]))
    stopifnot(any(whole == mean(whole)))
    sort(unname(qnorm(0.975) * Hmisc::dualSD(whole) / 448))
    """
    fit = pycal.lrm("y ~ x", data)
    row = pycal.validate(fit, method="randomization", B=13, seed=3284912).table.loc["Dxy"]
    reaches = sorted(abs(row[["Lower", "Upper"]] - row["index.corrected"]))
    assert_parity(reaches, r(code, d=data), digits=10)


def test_every_resample_starts_where_the_fit_did():
    births = pycal.datasets.load("birthwt")
    fit = pycal.glm("low ~ smoke + ht + lwt", births, family="binomial", link="log", start=[-1, 0, 0, 0])
    assert pycal.validate(fit, B=20, seed=1).n_failed == 0


def test_calibrate_prints_its_errors_and_not_its_table(challenger):
    text = str(pycal.calibrate(challenger, seed=1))
    assert "Mean absolute error" in text
    assert len(text.splitlines()) < 12
