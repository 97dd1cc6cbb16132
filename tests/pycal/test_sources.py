import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.sparse import coo_matrix
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pycal
from pycal.adapters.dispatch import as_source
from pycal.inference.delta import std_errors
from rparity import assert_parity

FEATURES = ["glu", "bmi"]
TIGHT = {"tol": 1e-13}


@pytest.fixture(scope="module")
def pima():
    data = pycal.datasets.load("pima_tr2").iloc[150:]
    return data.assign(y=(data["type"] == "Yes") * 1.0, w=data["age"] % 3 + 1.0).rename(index="id{}".format)


@pytest.fixture(scope="module")
def pipeline(pima):
    rows = pima.dropna(subset=FEATURES)
    scaling = make_column_transformer((StandardScaler(), FEATURES))
    steps = make_pipeline(scaling, LogisticRegression(class_weight={"No": 1, "Yes": 1}))
    return steps.fit(rows, rows["type"]), rows


def refit(source, rows=None, outcomes=None):
    whole = source.solution.problem
    problem = whole if outcomes is None else whole.with_response(outcomes)
    return (problem if rows is None else problem.on_rows(rows)).solve().mean(whole)


MODELS = {
    "logit": (lambda d: smf.logit("y ~ glu + bmi", d).fit(disp=0), "glm(y ~ glu + bmi, binomial, d"),
    "probit GLM": (
        lambda d: smf.glm("y ~ glu + bmi", d, family=sm.families.Binomial(sm.families.links.Probit())).fit(
            **TIGHT
        ),
        "glm(y ~ glu + bmi, binomial('probit'), d",
    ),
    "exposure": (
        lambda d: smf.poisson("npreg ~ glu", d, exposure=d["age"]).fit(disp=0),
        "glm(npreg ~ glu + offset(log(age)), poisson, d",
    ),
    "aliased OLS": (
        lambda d: smf.ols("ped ~ glu + I(2 * glu) + bmi", d).fit(),
        "glm(ped ~ glu + bmi, gaussian, d",
    ),
    "weighted Gamma": (
        lambda d: smf.glm(
            "ped ~ glu", d, family=sm.families.Gamma(sm.families.links.Log()), var_weights=d["w"]
        ).fit(**TIGHT),
        "glm(ped ~ glu, Gamma('log'), d, weights = w",
    ),
    "counts": (
        lambda d: smf.glm("npreg + age ~ bmi", d, family=sm.families.Binomial()).fit(**TIGHT),
        "glm(cbind(npreg, age) ~ bmi, binomial, d",
    ),
    "pycal lrm": (lambda d: pycal.lrm("type ~ glu + bmi", d), "glm(y ~ glu + bmi, binomial, d"),
}


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_the_numbers_of_r_s_glm(r, pima, name):
    fit, call = MODELS[name]
    source = pickle.loads(pickle.dumps(as_source(fit(pima))))
    expected = r(
        f"f <- {call}, control = list(epsilon = 1e-14)); link <- predict(f, se.fit = TRUE)\n"
        "lapply(list(outcomes = f$y, fitted = fitted(f), weights = f$prior.weights,\n"
        "  linear_predictor = link$fit, link_std_errors = link$se.fit), head, 8)",
        d=pima,
    )
    errors = std_errors(source.solution, source.solution.problem, of_mean=False)
    for quantity, values in expected.items():
        found = errors if quantity == "link_std_errors" else getattr(source, quantity)
        # statsmodels has its own stopping rule, and a log-link Gamma converges slowly.
        assert_parity(pd.Series(found, source.index).head(8), values, rtol=1e-6)
    assert source.dropped == len(pima) - len(source.index)


def test_statsmodels_probit_keeps_its_own_standard_errors(pima):
    result = smf.probit("y ~ glu + bmi", pima).fit(disp=0)
    source = as_source(result)
    assert source.family.link.name == "probit"
    errors = std_errors(source.solution, source.solution.problem, of_mean=False)
    assert errors == pytest.approx(result.get_prediction(which="linear").se, rel=1e-10)


def test_statsmodels_models_the_first_level_of_text(pima):
    source = as_source(smf.glm("type ~ glu", pima, family=sm.families.Binomial()).fit())
    assert source.event == "No"
    assert source.outcomes.tolist() == (pima["type"] == "No").tolist()


def test_statsmodels_arrays_keep_their_positions():
    outcomes = np.array([0, 1, np.nan, 0, 1, 1, 0])
    source = as_source(sm.Logit(outcomes, sm.add_constant(np.arange(7.0)), missing="drop").fit(disp=0))
    assert (source.index.tolist(), source.dropped) == ([0, 1, 3, 4, 5, 6], 1)


@pytest.mark.parametrize("fitter", ["glm", "lrm", "statsmodels"])
def test_refitting_matches_r(r, pima, fitter):
    rows = pima.dropna(subset=FEATURES)
    source = as_source(
        {
            "glm": lambda: pycal.glm("y ~ glu + bmi", rows, family="binomial"),
            "lrm": lambda: pycal.lrm("y ~ glu + bmi", rows),
            "statsmodels": lambda: smf.logit("y ~ glu + bmi", rows).fit(disp=0),
        }[fitter]()
    )
    chosen, reversed_outcomes = np.arange(len(rows)) ** 2 % 101, source.outcomes[::-1]
    code = "unname(predict(glm(y ~ glu + bmi, binomial, train), d[1:8, ], type = 'response'))"
    assert_parity(
        refit(source, chosen)[:8], r(code, train=rows.iloc[chosen].reset_index(), d=rows), rtol=1e-7
    )
    expected = r(code, train=rows.assign(y=reversed_outcomes), d=rows)
    assert_parity(refit(source, outcomes=reversed_outcomes)[:8], expected, rtol=1e-7)


@pytest.mark.parametrize("frame", [lambda rows: rows, pl.from_pandas])
@pytest.mark.parametrize(("event", "column"), [(None, 1), ("No", 0)])
def test_a_pipeline_is_refitted_by_cloning(pipeline, frame, event, column):
    steps, rows = pipeline
    before = steps[-1].coef_.copy()
    source = as_source(steps, frame(rows), frame(rows)["type"], event=event)
    chosen = np.arange(len(rows)) ** 2 % 101
    again = clone(steps).fit(rows.iloc[chosen], rows["type"].iloc[chosen])
    assert source.event == steps.classes_[column]
    assert source.outcomes.tolist() == (rows["type"] == source.event).tolist()
    assert refit(source, chosen) == pytest.approx(again.predict_proba(rows)[:, column], rel=1e-9)
    assert np.array_equal(steps[-1].coef_, before)


def test_a_classifier_s_rows_without_an_outcome_are_dropped(pipeline):
    steps, rows = pipeline
    source = as_source(steps, rows, rows["type"].mask(np.arange(len(rows)) < 2))
    assert (source.dropped, source.index.tolist()) == (2, rows.index[2:].tolist())
    assert refit(source).size == len(rows) - 2
    with pytest.raises(pycal.FitError, match="all have the same outcome"):
        refit(source, np.zeros(5, int))


def test_a_classifier_on_held_out_rows_warns_under_internal_validation(pipeline):
    held_out = pycal.datasets.load("pima_te").reindex(columns=pipeline[1].columns)
    with pytest.warns(pycal.PycalWarning, match='use devel="external"'):
        pycal.calibration_test(pipeline[0], held_out, held_out["type"])


@pytest.mark.parametrize(
    ("outcomes", "event"),
    [
        ([0, 1, None, 1], "1"),
        (pd.Series([0, 1, None, 1], dtype="Int8"), "1"),
        (pd.Series([0, 1, None, 1], dtype="int64[pyarrow]"), "1"),
        (pd.Series([False, True, None, True], dtype="boolean"), "TRUE"),
        (pd.Series(["no", "yes", None, "yes"], dtype="string[pyarrow]"), "yes"),
        (pd.Categorical(["well", "ill", None, "ill"], ["unused", "well", "ill"]), "ill"),
        (pl.Series([False, True, None, True]), "TRUE"),
        (pl.Series(["well", "ill", None, "ill"], dtype=pl.Enum(["well", "ill"])), "ill"),
    ],
)
@pytest.mark.parametrize("wrap", [pl.Series, lambda values: pd.Series(values, dtype="Float64")])
def test_plain_outcomes_of_any_type(outcomes, event, wrap):
    source = as_source(outcomes, wrap([0.2, 0.7, 0.5, None]))
    assert (source.outcomes.tolist(), source.fitted.tolist()) == ([0, 1], [0.2, 0.7])
    assert (source.event, source.dropped, source.index.tolist()) == (event, 2, [0, 1])


@pytest.mark.parametrize(("outcomes", "event"), [([2, 1], 1), (["b", "a"], "a"), ([True, False], False)])
def test_the_event_can_be_named(outcomes, event):
    assert as_source(outcomes, [0.2, 0.7], event=event).outcomes.tolist() == [0, 1]


def test_new_data_is_coded_by_the_fit_s_levels(r, pima):
    fit = pycal.glm("type ~ glu + bmi + offset(ped)", pima, family="binomial")
    new = pycal.datasets.load("pima_te").head(8).copy()
    new["type"] = new["type"].cat.reorder_categories(["Yes", "No"])
    new.loc[1, "type"] = new.loc[2, "bmi"] = None
    source = as_source(fit, new)
    code = "unname(predict(glm(type ~ glu + bmi + offset(ped), binomial, d), new, type = 'response'))"
    assert_parity(source.fitted, r(code, d=pima, new=new.dropna()))
    assert source.outcomes.tolist() == (new.dropna()["type"] == "Yes").tolist()
    assert (source.dropped, source.library) == (2, None)


def binary(data):
    return pycal.glm("type ~ glu", data, family="binomial")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: as_source(d), "Cannot make sense of a DataFrame"),
        (lambda d: as_source(d["y"][1:], d["ped"].clip(0, 1)[:-1]), "only some row labels in common"),
        (lambda d: as_source(["a", "b", "c"], [0.1] * 3), "must have two levels, but these have 3"),
        (lambda d: as_source(["a", "b"], [0.1] * 2, event="c"), "The event 'c' is not among"),
        (lambda d: as_source([None, 1], [0.1, None]), "No row has both"),
        (lambda d: refit(as_source([0, 1], [0.1, 0.2])), "no model to refit"),
        (lambda d: as_source(binary(d), event="No"), "This model predicts 'Yes'"),
        (lambda d: as_source(binary(d), d.assign(type="Maybe")), "values in the new data that are not among"),
        (lambda d: as_source(pycal.lm("ped ~ glu", d)).require_binary("It"), "this one is gaussian"),
        (lambda d: as_source(pycal.lrm("w ~ glu", d)), "is one per category"),
        (lambda d: as_source(smf.logit("y ~ glu", d)), "Pass what its fit() returns"),
        (lambda d: as_source(smf.rlm("ped ~ glu", d).fit()), "RLM is not supported"),
        (lambda d: as_source(smf.glm("y ~ ped", d).fit_regularized(alpha=1)), "regularized"),
        (lambda d: as_source(LogisticRegression()), "pass (classifier, X, y)"),
        (lambda d: as_source(LogisticRegression(), d[["ped"]], d["y"]), "not fitted yet"),
        (lambda d: as_source(LinearRegression(), d[["ped"]], d["y"]), "has no predict_proba"),
        (
            lambda d: as_source(LogisticRegression().fit(d[["ped"]], d["w"]), d[["ped"]], d["w"]),
            "Name a level, as in event='3'",
        ),
        (
            lambda d: as_source(LogisticRegression().fit(d[["ped"]], d["y"]), d[["ped"]], d["type"]),
            "'No' is not one of the classifier's classes",
        ),
    ],
)
def test_what_cannot_be_adapted_is_refused(pima, call, message):
    with pytest.raises(pycal.DataError, match=re.escape(message)):
        call(pima)


def test_other_libraries_are_not_imported():
    code = (
        "import sys, pycal\n"
        "fit = pycal.glm('y ~ x', pycal.datasets.load('challenger'), family='binomial')\n"
        "pycal.calibration_test(fit)\n"
        "print(sorted({'sklearn', 'statsmodels', 'polars', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda d: smf.glm("ped ~ glu", d, freq_weights=d["w"]).fit(), "freq_weights"),
        (lambda d: smf.glm("ped ~ glu", d).fit(scale=2.0), "scale of 2"),
        (lambda d: smf.glm("npreg ~ glu", d, family=sm.families.Poisson()).fit(scale="X2"), "no poisson"),
        (lambda d: smf.ols("ped ~ glu + age", d).fit_regularized(alpha=0.5, refit=True), "regularized"),
        (
            lambda d: smf.glm("y ~ ped + age", d, family=sm.families.Binomial()).fit_regularized(
                alpha=0.1, refit=True
            ),
            "regularized",
        ),
        (lambda d: pycal.glm("I(npreg / age) ~ glu", d, "poisson", weights="age"), "Rates with weights"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_model_that_would_be_simulated_as_another_is_refused(pima, fit, message):
    with pytest.raises(pycal.DataError, match=message):
        pycal.simulate_residuals(fit(pima))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda frozen: frozen,
        lambda frozen: make_pipeline("passthrough", frozen),
        lambda frozen: CalibratedClassifierCV(frozen),
    ],
)
def test_a_frozen_estimator_is_not_resampled(pima, wrap):
    X, y = pima[["ped", "age"]], pima["y"]
    model = wrap(FrozenEstimator(LogisticRegression().fit(X, y))).fit(X, y)
    assert pycal.val_prob(model, X, y)["C (ROC)"] > 0.5
    for call in (
        pycal.validate,
        pycal.calibrate,
        lambda *given: pycal.simulate_residuals(*given, refit=True),
    ):
        with pytest.raises(pycal.DataError, match="FrozenEstimator"):
            call(model, X, y)


def test_a_classifier_that_its_clone_does_not_repeat_is_not_resampled(pima):
    X, y = pima[["ped", "age"]], pima["y"]
    for model in (
        LogisticRegression().fit(X, y, sample_weight=1 + 3 * y),
        LogisticRegression().fit(X[:60], y[:60]),
    ):
        with pytest.raises(pycal.DataError, match="other rows, in another order, or with sample_weight"):
            pycal.validate(model, X, y)


@pytest.mark.parametrize("form", [np.array, lambda X: X.to_numpy().tolist(), coo_matrix])
def test_features_of_any_form_and_a_random_classifier_are_resampled(pima, form):
    X, y = form(pima[["ped", "age"]]), pima["y"]
    forest = RandomForestClassifier(5, min_samples_leaf=10).fit(X, y)
    assert pycal.validate(forest, X, y, B=2, seed=1).n_failed == 0


def test_any_column_can_be_named_whoever_fitted_the_model(pima):
    rows = pima.dropna(subset="bmi")
    classifier = make_pipeline(make_column_transformer(("passthrough", ["bmi"])), LogisticRegression())
    for model in (
        [pycal.lrm("y ~ bmi", pima)],
        [smf.logit("y ~ bmi", pima).fit(disp=0)],
        [classifier.fit(rows, rows["y"]), rows, rows["y"]],
    ):
        by_values = pycal.validate(*model, B=3, seed=1, cluster=rows["age"].to_numpy()).table
        for cluster in ("age", pima["age"], rows["age"][::-1]):
            assert pycal.validate(*model, B=3, seed=1, cluster=cluster).table.equals(by_values)
        grouped = pycal.simulate_residuals(*model).recalculate_residuals("w").observed_response
        assert grouped.tolist() == rows.groupby("w")["y"].sum().tolist()
    with pytest.raises(pycal.PycalError, match="Did you mean 'age'"):
        pycal.validate(*model, group="AGE")


@pytest.mark.parametrize("categories", [[1, 0], ["1", "0"], [True, False]])
def test_one_is_the_event_whatever_the_order_of_the_categories(categories):
    assert as_source(pd.Categorical(categories[::-1], categories), [0.2, 0.7]).outcomes.tolist() == [0, 1]
