"""polr: the published cheese table, the declared deviations, messages and properties."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import pycal
from pycal.errors import DataError, FitError, PycalWarning
from rparity import assert_parity
from rparity.audit.suite import Case
from rparity.audit.trial import try_case
from rparity.ports import load_port
from rparity.suites import find_suites
from rparity.suites._categorical import graded
from rparity.suites.polr.cases import METHODS

CHEESE = pycal.datasets.load("cheese")
PUBLISHED = [
    ("CheeseB", -3.352, 0.4287, -7.819),
    ("CheeseC", -1.710, 0.3715, -4.603),
    ("CheeseD", 1.613, 0.3805, 4.238),
    ("S1|S2", -5.4674, 0.5236, -10.4413),
    ("S2|S3", -4.4122, 0.4278, -10.3148),
    ("S3|S4", -3.3126, 0.3700, -8.9522),
    ("S4|S5", -2.2440, 0.3267, -6.8680),
    ("S5|S6", -0.9078, 0.2833, -3.2037),
    ("S6|S7", 0.0443, 0.2646, 0.1673),
    ("S7|S8", 1.5459, 0.3017, 5.1244),
    ("S8|S9", 3.1058, 0.4057, 7.6547),
]
properties = settings(max_examples=15, derandomize=True, deadline=None)
seeds, methods = st.integers(0, 10_000), st.sampled_from(METHODS)


def test_published_cheese_table():
    fit = pycal.polr("Taste ~ Cheese", CHEESE, weights="N")
    table = fit.summary().coefficients
    assert list(table.index) == [row[0] for row in PUBLISHED]
    published = np.array([row[1:] for row in PUBLISHED])
    assert table.to_numpy()[:3] == pytest.approx(published[:3], abs=5e-4)
    # R's own error moves the last digit of two t values.
    assert table.to_numpy()[3:] == pytest.approx(published[3:], abs=1.5e-4)
    assert "Residual Deviance: 711.3479 \nAIC: 733.3479" in fit.summary()
    assert fit.predict({"Cheese": ["A"]}, "probs").iloc[0, :6].sum() == pytest.approx(0.511, abs=5e-4)


def test_default_r_stops_short_of_the_maximum(r):
    fit = pycal.polr("Taste ~ Cheese", CHEESE, weights="N")
    default = r("MASS::polr(Taste ~ Cheese, d, weights = N)[c('coefficients', 'deviance')]", d=CHEESE)
    assert 1e-6 < (fit.coefficients - default["coefficients"]).abs().max() < 1e-4
    assert fit.deviance < default["deviance"]


def test_errors_stay_right_on_a_badly_scaled_column(r):
    data = graded(1)
    code = "sqrt(diag(vcov(MASS::polr(y ~ x + z, d, Hess = TRUE, control = list(reltol = 1e-16)))))[['z']]"
    scaled = data.assign(z=(data["z"] * 1000).round())
    right = r(code, d=data) / 1000
    assert_parity(pycal.polr("y ~ x + z", scaled).std_errors["z"], right, digits=5)
    assert abs(r(code, d=scaled) / right - 1) > 0.1


@pytest.mark.filterwarnings("ignore::rparity.RWarning")  # VGAM ends on a half step at this tolerance.
def test_cauchit_is_not_clamped(r):
    data = graded(1)
    code = """list(clamped = coef(MASS::polr(y ~ x, d, method = "cauchit"))[["x"]],
      exact = coef(VGAM::vglm(y ~ x, VGAM::cumulative("cauchitlink", TRUE, TRUE), d,
        epsilon = 1e-14))[["x"]])"""
    expected = r(code, d=data)
    slope = pycal.polr("y ~ x", data, method="cauchit").coefficients["x"]
    assert_parity(slope, expected["exact"], digits=6)
    assert abs(slope - expected["clamped"]) > 1e-3


def test_new_data_keep_their_offset(r):
    data = graded(1)
    code = "unname(fitted(MASS::polr(y ~ x + offset(o), d, control = list(reltol = 1e-16)))[1:5, ])"
    for fit in (pycal.polr("y ~ x + offset(o)", data), pycal.polr("y ~ x", data, offset="o")):
        assert_parity(fit.predict(data[:5], type="probs").to_numpy(), r(code, d=data))


def test_unused_levels_have_no_width(r):
    data = graded(1)
    padded = data.assign(y=data["y"].cat.set_categories(["L0", "L1", "L2", "gap", "L3", "L4", "L5"]))
    with pytest.warns(PycalWarning, match=r"unused levels \('L0', 'gap', 'L5'\)"):
        fit = pycal.polr("y ~ x", padded)
    code = (
        "MASS::polr(y ~ x, d, control = list(reltol = 1e-16))[c('coefficients', 'zeta', 'deviance', 'edf')]"
    )
    kept, dropped = r(code, d=padded), r(code, d=data)
    assert_parity(fit.coefficients, kept["coefficients"], digits=3)
    assert fit.deviance <= kept["deviance"]
    assert fit.edf == kept["edf"]
    assert_parity(fit.zeta.to_numpy(), [-np.inf, *dropped["zeta"].iloc[[0, 1, 1, 2]], np.inf], floor=0.1)
    assert (fit.fitted_values[["L0", "gap", "L5"]] < 1e-300).all(axis=None)
    assert_parity(fit.confint(), pycal.polr("y ~ x", data).confint(), digits=9)
    assert "Inf" in fit.summary()


def test_a_separated_middle_split_still_has_a_maximum(r):
    x = np.arange(40.0)
    data = pd.DataFrame({"x": x, "y": pd.Categorical(list("ab" * 10 + "cd" * 10))})
    code = """list(default = inherits(try(suppressWarnings(MASS::polr(y ~ x, d)), TRUE), "try-error"),
      started = coef(MASS::polr(y ~ x, d, start = c(0, -1, 0, 1), control = list(reltol = 1e-16))))"""
    expected = r(code, d=data)
    assert expected["default"]
    assert_parity(pycal.polr("y ~ x", data).coefficients, expected["started"])


@pytest.mark.parametrize("method", ["loglog", "cloglog"])
def test_a_wide_offset_does_not_start_in_the_thin_tail(method):
    data = graded(1)
    fit = pycal.polr("y ~ x + offset(3 * z)", data, method=method)
    for shift in (-1e-3, 1e-3):
        held = (fit.coefficients["x"] + shift) * data["x"] + 3 * data["z"]
        assert pycal.polr("y ~ 1", data, offset=held, method=method).deviance > fit.deviance


def test_tied_classes_go_to_the_first():
    data = pd.DataFrame({"y": pd.Categorical(list("abc") * 2), "w": [1, 1, 1, 2, 0, 2]})
    assert set(pycal.polr("y ~ 1", data, weights="w").predict()) == {"a"}


def test_tail_probability_of_a_comparison_is_not_rounded_to_zero():
    large, small = (pycal.polr(formula, CHEESE, weights="N") for formula in ("Taste ~ Cheese", "Taste ~ 1"))
    comparison = pycal.anova(large, small)
    assert_parity(comparison["Pr(Chi)"].iloc[1], stats.chi2.sf(small.deviance - large.deviance, 3))
    assert "2 Cheese       197   711.3479 1 vs 2     3 148.4539" in str(comparison)


@pytest.mark.parametrize("method", METHODS)
def test_separation(method):
    complete = pd.DataFrame({"x": np.arange(12.0), "y": pd.Categorical(np.repeat(list("abc"), 4))})
    with pytest.raises(FitError, match="separate the levels of 'y' completely"):
        pycal.polr("y ~ x", complete, method=method)
    data = graded(1)
    with pytest.warns(PycalWarning, match="separated"):
        pycal.polr("y ~ x + g", data[(data["g"] != "c") | (data["y"] == "L4")], method=method)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x + I(-x)", {}, r"aliased columns are dropped: I\(-x\)"),
        ("y ~ 0 + x", {}, "intercept is needed"),
        ("y ~ x", {"maxit": 1}, "did not converge within 1 steps"),
    ],
)
def test_warnings(formula, options, message):
    with pytest.warns(PycalWarning, match=message):
        fit = pycal.polr(formula, graded(1), **options)
    assert np.allclose(fit.predict(graded(1), "probs"), fit.fitted_values)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: pycal.polr("x ~ z", data), "'x' must be a factor"),
        (lambda data: pycal.polr("factor(x > 0) ~ z", data), "3 or more levels, but it has 2"),
        (lambda data: pycal.polr("y ~ x", data, method="tobit"), "method must be one of"),
        (lambda data: pycal.polr("y ~ x", data, start=[0, 1]), "1 slopes and then 3 cut points"),
        (lambda data: pycal.polr("y ~ x", data, start=[0, 1, 0, 2]), "must increase"),
        (lambda data: pycal.polr("y ~ x", data, weights=0 * data["w"]), "weight"),
        (lambda data: pycal.anova(pycal.polr("y ~ x", data)), "two or more"),
        (lambda data: pycal.anova(pycal.polr("y ~ x", data), pycal.polr("y ~ 1", data[1:])), "150"),
        (lambda data: pycal.drop1(pycal.polr("y ~ x * g", data), "g"), "An interaction contains g"),
        (lambda data: pycal.polr("y ~ x", data).confint("L1|L2"), "Only slopes"),
        (lambda data: pycal.polr("y ~ x", data).predict(se_fit=True), "no standard error"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(DataError, match=message):
        call(graded(1))


def test_missing_predictors_give_missing_predictions():
    fit = pickle.loads(pickle.dumps(pycal.polr("y ~ x", graded(1))))
    new = pd.DataFrame({"x": [np.nan, 9.0]}, index=["gap", "far"])
    assert fit.predict(new).isna().to_dict() == {"gap": True, "far": False}
    assert fit.predict(new, "probs").loc["gap"].isna().all()
    assert fit.predict(new)["far"] == "L4"


def test_probability_errors_follow_the_delta_method():
    data = graded(2)
    fit = pycal.polr("y ~ x + z", data, method="probit")
    x = data[["x", "z"]].to_numpy()

    def probabilities(parameters):
        return np.diff(stats.norm.cdf(np.r_[-np.inf, parameters[2:], np.inf] - (x @ parameters[:2])[:, None]))

    moves = np.array(
        [probabilities(fit.estimates + h) - probabilities(fit.estimates - h) for h in 1e-6 * np.eye(5)]
    )
    expected = np.sqrt(np.einsum("aij,ab,bij->ij", moves, fit.vcov.to_numpy(), moves)) / 2e-6
    assert_parity(fit.predict(type="probs", se_fit=True)["se_fit"].to_numpy(), expected)


def test_plot_has_a_curve_and_band_per_level():
    ax = pycal.polr("y ~ x + g", graded(1)).plot(at={"g": "b"})
    assert [line.get_label() for line in ax.lines] == ["L1", "L2", "L3", "L4"]
    assert np.allclose(sum(line.get_ydata() for line in ax.lines), 1)
    assert len(ax.collections) == 4


def test_many_rows_equal_frequency_weights_on_any_number_of_threads(monkeypatch):
    data = graded(3, 100)
    repeated, fits = data.loc[data.index.repeat(1500)], []
    for threads in ("1", "2"):
        monkeypatch.setenv("PYCAL_THREADS", threads)
        fits.append(pycal.polr("y ~ x + g", repeated))
    assert fits[0].vcov.equals(fits[1].vcov)
    assert_parity(fits[0].vcov, pycal.polr("y ~ x + g", data, weights=[1500] * 100).vcov, digits=9)


@properties
@given(seeds, methods)
def test_row_order_and_units_do_not_matter(seed, method):
    data = graded(seed)
    fit = pycal.polr("y ~ x + z", data, method=method)
    moved = data.assign(x=data["x"] * 1e6, z=data["z"] + 2000).sample(frac=1, random_state=0)
    other = pycal.polr("y ~ x + z", moved, method=method)
    assert_parity(other.coefficients * [1e6, 1], fit.coefficients, digits=9)
    assert_parity(other.std_errors[:2] * [1e6, 1], fit.std_errors[:2], digits=8)
    assert (np.diff(fit.zeta) > 0).all()
    assert np.allclose(fit.fitted_values.sum(axis=1), 1, rtol=0, atol=1e-14)


@properties
@given(seeds, methods)
def test_reversing_the_levels_flips_the_signs(seed, method):
    data = graded(seed)
    mirror = {"loglog": "cloglog", "cloglog": "loglog"}.get(method, method)
    fit = pycal.polr("y ~ x + g", data, method=method)
    backwards = data.assign(y=data["y"].cat.reorder_categories(["L4", "L3", "L2", "L1"]))
    flipped = pycal.polr("y ~ x + g", backwards, method=mirror, start=np.r_[0, 0, 0, -1, 0, 1])
    assert_parity(-flipped.coefficients, fit.coefficients, digits=9, floor=1e-3)
    assert_parity(-flipped.zeta.to_numpy()[::-1], fit.zeta.to_numpy(), digits=9, floor=1e-3)


@properties
@given(seeds)
def test_the_score_is_zero_at_the_optimum(seed):
    data = graded(seed)
    below = pycal.polr("y ~ x + z", data).fitted_values.cumsum(axis=1).to_numpy()
    edges, rows, codes = np.pad(below, ((0, 0), (1, 0))), np.arange(len(data)), data["y"].cat.codes
    score = (edges[rows, codes] + edges[rows, codes + 1] - 1) @ data[["x", "z"]]
    assert np.abs(score).max() < 1e-10


@pytest.mark.live_r
@pytest.mark.parametrize(
    ("name", "formula", "weights"),
    [("submodel", "y ~ x1 + x2 + g + x1:g", None), ("profile", "y ~ x1 + x2 + x3 + g", "w")],
)
def test_cauchit_refits_reach_the_maximum_beside_the_last_one(r, name, formula, weights):
    data = pd.read_csv(Path(__file__).parent / "files" / f"cauchit_{name}.csv", dtype={"g": str})
    data["y"] = pd.Categorical(data["y"], ordered=True)
    data["g"] = pd.Categorical(data["g"], data["g"].unique())
    inputs = {"data": data, "formula": formula, "smaller": "y ~ x1", "weights": weights, "method": "cauchit"}
    (suite,) = find_suites(["polr_inference"])
    assert try_case(suite, Case(name, inputs), load_port("pycal"), r)[0] == "agree"
