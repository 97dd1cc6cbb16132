import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pycal
from pycal.errors import DataError, FitError, PycalWarning
from rparity import assert_parity
from rparity.suites._rms import study

seeds = st.integers(0, 10**6)
responses = st.sampled_from(["y", "grade"])
quick = settings(max_examples=15)


@pytest.fixture(scope="module")
def data():
    return study(1, 200)


def printed_lines(text):
    """Without blank lines, R's call, and the value of max |deriv|, which is rounding noise."""
    lines = [re.sub(r"(?<=\|deriv\|) *\S+", "", line).rstrip() for line in text.splitlines()]
    return [line for line in lines if line and not line.startswith("lrm(")]


@pytest.mark.parametrize(
    ("formula", "weights", "penalty"),
    [
        ("y ~ rcs(age, 3) * site + log(dose)", None, None),
        ("grade ~ pol(dose, 2) + stage", None, 2.0),
        ("grade ~ pol(dose, 2) + stage", "w", None),
        ("ward ~ age + smokes", None, None),
    ],
)
def test_fit_and_anova_print_as_in_r(r, data, formula, weights, penalty):
    gaps = data.assign(dose=data["dose"].mask(data.index < 3))
    code = """
    library(rms)
    arguments <- list(as.formula(formula), data = d)
    arguments$weights <- if (!is.null(weights)) d[[weights]]
    arguments$penalty <- penalty
    fit <- suppressWarnings(do.call(lrm, arguments))
    fit$call <- quote(lrm())
    fit$stats["Max Deriv"] <- largest_score
    paste(capture.output(print(fit), print(anova(fit))), collapse = "\n")
    """
    fit = pycal.lrm(formula, gaps, weights=weights, penalty=penalty or 0)
    fit._stats["Max Deriv"] = 2e-9
    expected = r(code, formula=formula, d=gaps, weights=weights, penalty=penalty, largest_score=2e-9)
    assert printed_lines(f"{fit}\n{pycal.anova(fit)}") == printed_lines(expected)


def test_other_predictions_and_residuals_are_rs(r, data):
    code = """
    library(rms)
    ordinal <- lrm(grade ~ age + site, d)
    binary <- lrm(y ~ age + site, d, x = TRUE, y = TRUE)
    list(mean = unname(predict(ordinal, d[1:9, ], type = "mean")),
         levels = colnames(predict(ordinal, d[1:9, ], type = "fitted.ind")),
         pearson = unname(c(residuals(binary, "pearson")))[1:9],
         deviance = unname(c(residuals(binary, "deviance")))[1:9],
         largest_score = binary$stats[["Max Deriv"]])
    """
    expected = r(code, d=data)
    ordinal, binary = pycal.lrm("grade ~ age + site", data), pycal.lrm("y ~ age + site", data)
    assert_parity(ordinal.predict(data.head(9), type="mean").to_numpy(), expected["mean"], digits=9)
    assert list(ordinal.predict(type="fitted.ind").columns) == list(expected["levels"])
    for kind in ("pearson", "deviance"):
        assert_parity(binary.residuals(kind).to_numpy()[:9], expected[kind], digits=9)
    assert binary.stats["Max Deriv"] == pytest.approx(expected["largest_score"], abs=1e-10)


def test_far_tails_keep_their_digits(r):
    fit = pycal.lrm(
        "default ~ student + income", pycal.datasets.load("default").iloc[np.r_[:10_000].repeat(8)]
    )
    expected = r("pchisq(ratio, 2, lower.tail = FALSE)", ratio=round(fit.stats["Model L.R."], 7))
    assert expected < 1e-20
    assert fit.stats["P"] == pytest.approx(expected, rel=1e-6, abs=0)


def test_a_tall_fit_equals_the_weighted_short_one_on_any_number_of_threads(data, monkeypatch):
    tall = data.iloc[np.tile(np.arange(200), 400)]
    short = pycal.lrm("y ~ age + dose + site", data, weights=np.full(200, 400))
    fits = []
    for threads in "13":
        monkeypatch.setenv("PYCAL_THREADS", threads)
        fits.append(pycal.lrm("y ~ age + dose + site", tall))
    assert np.array_equal(fits[0].vcov, fits[1].vcov)
    assert_parity(fits[0].coefficients, short.coefficients, digits=8)
    assert_parity(fits[0].std_errors, short.std_errors, digits=8)
    assert fits[0].stats["Gamma"] == pytest.approx(short.stats["Gamma"], rel=1e-12)


@quick
@given(seeds, responses)
def test_row_order_does_not_matter(seed, response):
    data, formula = study(seed, 150), f"{response} ~ rcs(age, 3) + site"
    first, second = pycal.lrm(formula, data), pycal.lrm(formula, data.sample(frac=1, random_state=1))
    assert_parity(second.coefficients, first.coefficients, digits=8, floor=1e-3)
    assert_parity(second.stats.drop("Max Deriv"), first.stats.drop("Max Deriv"), digits=8)


@quick
@given(seeds, responses)
def test_frequency_weights_equal_repeated_rows(seed, response):
    data, formula = study(seed, 150), f"{response} ~ age + site"
    counts = data["w"].round().astype(int)
    weighted, repeated = (
        pycal.lrm(formula, data, weights=counts),
        pycal.lrm(formula, data.loc[data.index.repeat(counts)]),
    )
    assert_parity(weighted.coefficients, repeated.coefficients, digits=7, floor=1e-2)
    assert_parity(weighted.std_errors, repeated.std_errors, digits=7)
    assert weighted.stats["Dxy"] == pytest.approx(repeated.stats["Dxy"])


@quick
@given(seeds, responses)
def test_rescaling_a_predictor_and_reversing_the_outcome_act_on_the_slopes(seed, response):
    data = study(seed, 150)
    changed = data.assign(**{"age": 100 * data["age"], response: -data[response]})
    first, second = (pycal.lrm(f"{response} ~ age + dose", frame).estimates[-2:] for frame in (data, changed))
    assert second * [-100, -1] == pytest.approx(first, rel=1e-6, abs=1e-9)


@quick
@given(seeds)
def test_the_score_is_zero_and_the_probabilities_are_coherent(seed):
    data = study(seed, 150)
    binary, ordinal = pycal.lrm("y ~ age + site", data), pycal.lrm("grade ~ age + site", data)
    assert binary.residuals("ordinary") @ binary.x == pytest.approx(0, abs=1e-6)
    assert (np.diff(ordinal.estimates[: ordinal.non_slopes]) < 0).all()
    assert ordinal.predict(type="fitted.ind").sum(axis=1).to_numpy() == pytest.approx(1)


def test_results_keep_the_rows_labels_and_survive_pickling(data):
    labelled = data.set_axis([f"row {number}" for number in range(200)]).assign(
        age=data["age"].shift().to_numpy()
    )
    fit = pickle.loads(pickle.dumps(pycal.lrm("y ~ rcs(age, 3)", labelled, na_action="exclude")))
    assert fit.fitted_values.index.equals(labelled.index)
    pd.testing.assert_series_equal(fit.predict(labelled, type="response"), fit.fitted_values)


def test_a_column_in_two_terms_keeps_both_full_names(data):
    fit = pycal.lrm("y ~ age + I(age^2) + log(dose)", data)
    assert list(fit.coefficients.index) == ["Intercept", "age", "I(age^2)", "dose"]


def test_every_result_includes_the_offset(data):
    fit = pycal.lrm("y ~ age + offset(o)", data)
    reference = pycal.glm("y ~ age + offset(o)", data, family="binomial")
    assert_parity(fit.fitted_values, reference.fitted_values, digits=7)
    assert_parity(fit.residuals("pearson"), reference.residuals(type="pearson"), digits=7)
    assert_parity(fit.predict(data), reference.linear_predictors, digits=7, floor=1)
    assert_parity(
        fit.stats[["C", "Brier"]].to_numpy(), pycal.val_prob(reference)[["C (ROC)", "Brier"]].to_numpy()
    )


def test_a_penalised_fit_counts_its_weights_as_repeated_rows(r, data):
    counts = data.assign(n=1 + data.index % 3)
    code = """
    library(rms)
    fit <- lrm(y ~ age + dose, d[rep(seq_len(nrow(d)), d$n), ], penalty = 50, penalty.matrix = diag(2))
    fit$stats[c("Model L.R.", "d.f.")]
    """
    fit = pycal.lrm("y ~ age + dose", counts, weights="n", penalty=50, penalty_matrix=np.eye(2))
    assert_parity(fit.stats[["Model L.R.", "d.f."]], r(code, d=counts), digits=8)


@pytest.mark.parametrize("y", [[0, 0, 0, 1, 1, 1], [0, 0, 1, 0, 1, 1], [1, 1, 2, 2, 3, 3]])
def test_separation_is_reported(y):
    x = [1, 2, 3, 3, 4, 5] if y[2] == 1 else range(6)
    with pytest.warns(PycalWarning, match="separate the outcomes"):
        pycal.lrm("y ~ x", {"x": list(x), "y": y})


def test_a_tiny_probability_of_a_middle_level_keeps_its_digits(r, data):
    outlier = data.assign(
        dose=data["dose"].mask(data.index == 0, 320),
        grade=data["grade"].mask(data.index == 0, 3),
        w=data.index > 0,
    )
    code = """
    library(rms)
    fit <- suppressWarnings(lrm(grade ~ dose, d, weights = as.double(w), penalty = 1e-4))
    edges <- c(Inf, coef(fit)[1:4], -Inf)
    eta <- d$dose * coef(fit)[["dose"]]
    chances <- plogis(-edges[d$grade + 1] - eta) - plogis(-edges[d$grade] - eta)
    min(chances)
    """
    expected = r(code, d=outlier)
    assert expected < 1e-12
    fit = pycal.lrm("grade ~ dose", outlier, weights=outlier["w"].astype(float), penalty=1e-4)
    assert fit.fitted_values.iloc[0, 2] == pytest.approx(expected, rel=1e-8, abs=0)


def test_a_wild_row_of_weight_zero_changes_nothing(r, data):
    wild = data.assign(dose=data["dose"].mask(data.index == 0, 1e5), y=data["y"].mask(data.index == 0, 0))
    weights = np.minimum(np.arange(200.0), 1)
    code = """
    library(rms)
    list(fails = lrm.fit(d$dose, d$y, weights = w)$fail, without = unname(coef(lrm.fit(d$dose[-1], d$y[-1]))))
    """
    expected = r(code, d=wild, w=weights)
    assert expected["fails"]
    assert_parity(pycal.lrm("y ~ dose", wild, weights=weights).estimates, expected["without"], digits=9)


def test_an_ordinal_fit_on_a_tiny_scale_is_rs_fit_rescaled(r, data):
    code = """
    library(rms)
    x <- cbind(d$age, d$dose)
    list(slopes = unname(tail(coef(lrm.fit(x, d$grade)), 2)), fails = lrm.fit(x * 1e-18, d$grade)$fail)
    """
    expected = r(code, d=data)
    fit = pycal.lrm("grade ~ I(age * 1e-18) + I(dose * 1e-18)", data)
    assert expected["fails"]
    assert_parity(fit.estimates[-2:] * 1e-18, expected["slopes"], digits=9)


def test_an_ordinal_model_with_dependent_columns_is_refused(data):
    with pytest.raises(FitError, match="cannot estimate 'total'"):
        pycal.lrm("grade ~ age + dose + total", data.assign(total=data["age"] + data["dose"]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: pycal.lrm("y ~ 1", d), "at least one predictor"),
        (lambda d: pycal.lrm("cbind(y, grade) ~ age", d), "one response column"),
        (lambda d: pycal.lrm("y ~ age", d.assign(y=1)), "The response y is always '1'"),
        (lambda d: pycal.lrm("y ~ age", d, weights=d["y"]), "'0' has only rows of weight zero"),
        (lambda d: pycal.lrm("y ~ age", d, penalty=-1), "penalty must be at least 0"),
        (lambda d: pycal.lrm("y ~ age", d, penalty={"ridge": 1}), "no kind 'ridge'"),
        (lambda d: pycal.lrm("y ~ age", d, penalty=1, penalty_matrix=np.eye(2)), "with 1 rows and columns"),
        (lambda d: pycal.lrm("y ~ age", d, penalty_matrix=[[1]]), "penalty_matrix is multiplied by penalty"),
        (lambda d: pycal.lrm("y ~ age", d, x=False), "x and y cannot be False"),
        (lambda d: pycal.lrm("y ~ age", d).predict(type="mean"), "three or more levels"),
        (lambda d: pycal.lrm("y ~ age", d, penalty=1).anova(test="LR"), "no likelihood ratio tests"),
        (lambda d: pycal.anova(*[pycal.lrm("y ~ age", d)] * 2), "terms of one lrm fit"),
    ],
)
def test_bad_input_is_explained(data, call, message):
    with pytest.raises(DataError, match=message):
        call(data)


def test_equal_rows_tie_in_the_rank_statistics(r):
    cars = pycal.datasets.load("mtcars").iloc[:31]
    code = """
        fit <- rms::lrm(carb ~ cyl + gear + am + vs, d, penalty = 2)
        tied <- survival::concordance(d$carb ~ round(fit$linear.predictors, 10))
        2 * tied$concordance - 1
    """
    fit = pycal.lrm("carb ~ cyl + gear + am + vs", cars, penalty=2)
    assert_parity(fit.stats["Dxy"], r(code, d=cars), digits=12)
