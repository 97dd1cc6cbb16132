"""Linear models: the published table, accuracy on hard columns, edge cases and messages."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import pycal
from pycal import DataError, FitError, PycalWarning
from rparity import assert_parity

load = pycal.datasets.load


def test_linear_probability_model_prints_the_published_table():
    text = " ".join(pycal.lm("default == 'Yes' ~ balance", load("default")).summary().split())
    for line in (
        "-0.23533 -0.06939 -0.02628 0.02004 0.99046",
        "(Intercept) -7.519e-02 3.354e-03 -22.42 <2e-16 ***",
        "balance 1.299e-04 3.475e-06 37.37 <2e-16 ***",
        "Residual standard error: 0.1681 on 9998 degrees of freedom",
        "Multiple R-squared: 0.1226, Adjusted R-squared: 0.1225",
        "F-statistic: 1397 on 1 and 9998 DF, p-value: < 2.2e-16",
    ):
        assert line in text


def exact_least_squares(x, y):
    """The coefficients and the diagonal of the inverse cross product, in rational arithmetic."""
    rational = np.vectorize(Fraction, otypes=[object])
    x, y, width = rational(x), rational(y), x.shape[1]
    system = np.column_stack([x.T @ x, x.T @ y, np.identity(width, dtype=int).astype(object)])
    for j in range(width):
        system[j] /= system[j, j]
        system -= np.outer(system[:, j] * (np.arange(width) != j), system[j])
    return np.concatenate([system[:, width], system[:, width + 1 :].diagonal()]).astype(float)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ I(1e6 * a) + I(b / 1e6)",
        "y ~ I(a + 25) + b",
        "y ~ I(a + 2000) + b",
        "y ~ I(10 * a + 2000) + I((10 * a + 2000)^2)",
        "y ~ a + I(a + b / 25)",
        "y ~ a + I(a + b / 1e5)",
        "I(y + 1e8) ~ a + b",
    ],
)
def test_hard_columns_lose_no_more_digits_than_r_does(r, formula):
    a, b, noise = np.random.default_rng(3).normal(size=(3, 50)).round(3)
    data = pd.DataFrame({"y": (1 + a - b + noise).round(3), "a": a, "b": b})
    fit = pycal.lm(formula, data)
    exact = exact_least_squares(fit.x, fit.y)
    theirs = r("s <- summary(lm(f, d)); unname(c(coef(s)[, 1], diag(s$cov.unscaled)))", f=formula, d=data)
    ours = np.concatenate([fit.coefficients, np.diag(fit.vcov) / fit.dispersion])
    # Two stable solvers differ by chance within a digit, and neither is asked for more than twelve.
    assert np.abs(ours / exact - 1).max() <= max(10 * np.abs(theirs / exact - 1).max(), 1e-12)


@pytest.mark.parametrize("n", [30, 40_000])
def test_huge_shift_aliases_a_column_as_in_r(r, n):
    code = "x <- sin(seq_len(n)); is.na(coef(lm(cos(x) ~ I(x + 1e8) + I(x^2 + 1e5))))"
    x = np.sin(np.arange(1, n + 1))
    fit = pycal.lm("cos(x) ~ I(x + 1e8) + I(x^2 + 1e5)", {"x": x})
    assert fit.coefficients.isna().to_dict() == r(code, n=n).to_dict()


def test_row_that_must_be_fitted_exactly_has_no_influence_measures():
    cars = load("cars").assign(group=["alone"] + ["rest"] * 49)
    fit = pycal.lm("dist ~ I(speed + 2000) + group", cars)
    assert fit.hatvalues().iloc[0] == 1
    assert fit.cooks_distance().isna().tolist() == [True] + [False] * 49


def test_prediction_interval_takes_the_weights_of_new_rows(r):
    cars, new = load("cars"), pd.DataFrame({"speed": [5.0, 20], "w": [2.0, 0.5]})
    fit = pycal.lm("dist ~ speed", cars, weights="speed")
    code = "unname(predict(lm(dist ~ speed, d, weights = speed), new, interval = 'prediction', weights = ~w))"
    limits = fit.predict(new, interval="prediction", weights="w")
    assert_parity(limits.to_numpy(), r(code, d=cars, new=new), digits=10)
    with pytest.warns(PycalWarning, match="constant prediction variance"):
        fit.predict(new, interval="prediction")


def test_only_rows_that_cannot_be_estimated_warn():
    cars = load("cars").assign(double=lambda frame: 2 * frame["speed"])
    fit = pycal.lm("dist ~ speed + double", cars)
    with pytest.warns(PycalWarning, match="1 of 2 rows cannot be estimated"):
        fit.predict({"speed": [5, 5], "double": [10, 11]})
    with pytest.raises(FitError, match="earlier columns explain double"):
        pycal.lm("dist ~ speed + double", cars, singular_ok=False)


def test_offset_array_is_never_dropped_from_a_prediction():
    cars = load("cars")
    fit = pycal.lm("dist ~ speed", cars, offset=np.arange(50.0))
    with pytest.raises(DataError, match="pass offset="):
        fit.predict(cars)
    assert_parity(fit.predict(cars, offset=np.arange(50.0)), fit.fitted_values, digits=12)


def test_perfect_fit_warns_in_the_summary():
    with pytest.warns(PycalWarning, match="essentially perfect fit"):
        pycal.lm("I(2 * speed + 1) ~ speed", load("cars")).summary()


def test_fit_is_frozen_and_survives_pickling():
    cars = load("cars").astype(float)
    fit = pycal.lm("dist ~ speed", cars)
    before, residuals = str(fit), fit.residuals()
    coefficients = fit.coefficients
    coefficients.iloc[0] = cars.loc[0, "dist"] = 999
    with pytest.raises(AttributeError):
        fit.deviance = 0
    copy = pickle.loads(pickle.dumps(fit))
    assert str(copy) == before
    assert copy.residuals().equals(residuals)
    assert pickle.loads(pickle.dumps(fit.summary())).sigma == fit.sigma


def test_notebook_display_escapes_labels():
    data = load("cars").assign(g=["<b>", "<i>"] * 25)
    assert "g&lt;i&gt;" in pycal.lm("dist ~ g", data)._repr_html_()


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"speed": [np.inf] + [1.0] * 49}, {}, "'speed'.*infinite"),
        ({"w": -1.0}, {"weights": "w"}, "'w' has a negative weight"),
        ({"speed": "fast"}, {}, "'speed' has only one level"),
        ({"speed": np.nan}, {}, "speed"),
        ({}, {"weights": [1, 2]}, "weights.*length 2.*50 rows"),
        ({"w": 0.0}, {"weights": "w"}, "weight of zero"),
        ({"dist": ["a", "b"] * 25}, {}, "'dist' is text or a factor"),
    ],
)
def test_bad_input_names_the_column_and_the_cause(changes, options, message):
    with pytest.raises(DataError, match=message):
        pycal.lm("dist ~ speed", load("cars").assign(**changes), **options)
