"""Inputs on which a model could be wrong without a word."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pycal
from pycal.errors import DataError, PycalWarning
from rparity import assert_parity

ORDINAL = {
    "polr": pycal.polr,
    "lrm": pycal.lrm,
    "vglm": lambda *model: pycal.vglm(*model, "propodds"),
    "glm": lambda *model: pycal.glm(*model, "binomial"),
}


@pytest.fixture(scope="module")
def births():
    return pycal.datasets.load("birthwt")


@pytest.fixture(scope="module")
def housing():
    return pycal.datasets.load("housing")


@pytest.mark.parametrize("model", ORDINAL.values(), ids=ORDINAL)
def test_text_is_refused_where_order_matters(housing, model):
    text = housing.assign(Sat=housing["Sat"].astype(str))
    with pytest.raises(DataError, match="no order but the alphabet's"):
        model("Sat ~ Freq", text)
    mended = model('ordered(Sat, levels = c("Low", "Medium", "High")) ~ Freq', text)
    assert_parity(mended.estimates, model("Sat ~ Freq", housing).estimates)


def test_odds_ratios_need_log_odds(housing):
    for fit in (
        pycal.polr("Sat ~ Infl", housing, weights="Freq", method="probit"),
        pycal.vglm("Sat ~ Infl", housing, "cumulative", link="cloglog", weights="Freq"),
    ):
        with pytest.raises(DataError, match="Odds ratios need the logit link"):
            fit.odds_ratios()


@pytest.mark.parametrize("terms", ["log(lwt)", "rcs(age, 3)", "age * smoke", "I(ptl > 0)"])
def test_an_lrm_has_no_odds_ratio_that_is_not_an_effect(births, terms):
    with pytest.raises(DataError, match=r"pycal\.effects"):
        pycal.lrm(f"low ~ factor(race) + {terms}", births).odds_ratios()


def test_a_plot_holds_each_term_at_a_typical_value_and_says_so(births):
    fit = pycal.glm("low ~ lwt + I(ptl > 0) + cut(age, c(0, 19, 50))", births, "binomial")
    ax = fit.plot("lwt", ax=Figure().subplots())
    assert ax.get_xlabel() == "lwt\nAt ptl = 0, age = 24"
    weights, curve = ax.lines[0].get_data()
    assert_parity(curve, fit.predict({"lwt": weights, "ptl": 0, "age": 24}, type="response").to_numpy())


def test_a_diverged_glm_says_so_and_what_to_do(r):
    rng = np.random.default_rng(166)
    data = pd.DataFrame({"x": rng.lognormal(0, 1.5, 60), "z": rng.normal(size=60)})
    data["y"] = (np.log(data["x"]) + data["z"] + rng.logistic(size=60) > 0) * 1
    code = "f <- suppressWarnings(glm(y ~ x + z, binomial('cloglog'), d)); f$deviance > 2 * f$null.deviance"
    assert r(code, d=data)
    with pytest.warns(PycalWarning) as notes:
        pycal.glm("y ~ x + z", data, "binomial", link="cloglog")
    assert any("the fit diverged" in str(note.message) for note in notes)


def test_a_model_that_needs_start_values_still_has_a_null_model_and_submodels(r):
    rng = np.random.default_rng(49)
    data = pd.DataFrame({"x": rng.uniform(0, 4, 60), "z": rng.uniform(0, 1, 60), "o": rng.uniform(-1, 0, 60)})
    data["y"] = rng.gamma(4, (1.1 + data["x"] + data["o"]) / 4)
    fit = pycal.glm("y ~ x + z + offset(o)", data, "Gamma", link="identity", start=[2, 1, 0])
    code = """
    smaller <- function(f, start) deviance(glm(f, Gamma("identity"), d, start = start, maxit = 200))
    suppressWarnings(c(smaller(y ~ offset(o), 3), smaller(y ~ z + offset(o), c(3, 0))))
    """
    assert "Null deviance" in str(fit)
    assert_parity([fit.null_deviance, pycal.drop1(fit).loc["x", "Deviance"]], r(code, d=data), digits=6)


def test_resamples_start_where_the_fit_did(births):
    fit = pycal.glm("low ~ smoke + ht + ui", births, "binomial", link="log", start=[-1, 0, 0, 0], maxit=200)
    assert pycal.validate(fit, B=10, seed=1).n_failed == 0


@pytest.mark.parametrize(
    "options",
    [
        {"family": "propodds"},
        {"family": "cumulative", "link": "probit", "parallel": ["Infl"], "reverse": True},
        {"family": "multinomial", "ref_level": 1, "parallel": "FALSE ~ Cont"},
        {"family": "acat", "parallel": True},
    ],
)
@pytest.mark.filterwarnings("ignore:The response 'Sat' is ordered")
def test_the_family_that_vglm_prints_fits_the_same_model(r, housing, options):
    fit = pycal.vglm("Sat ~ Infl + Cont", housing, weights="Freq", **options)
    call = str(fit).split("\n")[2].removesuffix(")") + ", data = d, weights = Freq)"
    assert_parity(fit.coefficients, r(f"library(VGAM); coef(suppressWarnings({call}))", d=housing))


@pytest.mark.parametrize("named", [True, False])
def test_lrm_labels_a_matrix_as_rms_does(r, births, named):
    x = births[["age", "lwt"]]
    code = "X <- as.matrix(x); if (!named) X <- unname(X); names(coef(rms::lrm(low ~ X * smoke)))"
    fit = pycal.lrm(
        "low ~ X * smoke", {"low": births["low"], "smoke": births["smoke"], "X": x if named else x.to_numpy()}
    )
    expected = r(code, x=x, named=named, low=births["low"].to_numpy(), smoke=births["smoke"].to_numpy())
    assert list(fit.coefficients.index) == list(expected)


def test_the_plot_of_an_lrms_anova_ranks_its_predictors(births):
    tests = pycal.anova(pycal.lrm("low ~ rcs(age, 3) * smoke + lwt", births))
    ax = tests.plot(Figure().subplots())
    assert sorted(label.get_text() for label in ax.get_yticklabels()) == [
        "age",
        "age * smoke",
        "lwt",
        "smoke",
    ]
    assert tests.loc["lwt", "Chi-Square"] - 1 in ax.lines[0].get_xdata()
    assert np.all(np.diff(ax.lines[0].get_xdata()) >= 0)


def test_a_new_response_pairs_with_the_fit_by_label(births):
    data = births.set_index(births.index * 3 + 1)
    fit = pycal.lm("bwt ~ age", data)
    assert_parity(fit.refit(data["lwt"][::-1]).estimates, pycal.lm("lwt ~ age", data).estimates)


def test_a_level_that_polr_never_saw_is_not_predicted_in_silence(housing):
    with pytest.warns(PycalWarning, match="rank-deficient"):
        fit = pycal.polr("Sat ~ Infl", housing, weights="Freq", subset="Infl != 'High'")
    with pytest.warns(PycalWarning, match="1 of 2 rows cannot be estimated"):
        fit.predict({"Infl": ["Low", "High"]})


def test_fits_that_lost_different_rows_are_not_compared(births):
    gaps = births.assign(age=births["age"].mask(births.index == 3), lwt=births["lwt"].mask(births.index == 9))
    with pytest.raises(DataError, match="lost different rows"):
        pycal.anova(pycal.lm("bwt ~ age", gaps), pycal.lm("bwt ~ lwt + smoke", gaps))
