"""Every capability, on every kind of fit: each works, or is refused by name."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pycal
from pycal.errors import DataError
from pycal.inference.delta import std_errors
from pycal.protocol.fit import Fit
from rparity import assert_parity

pytestmark = pytest.mark.filterwarnings("ignore::pycal.errors.PycalWarning")

TIGHT = {"epsilon": 1e-13}
KINDS = {
    "lm": (pycal.lm, "size", {"weights": "w"}),
    "glm": (pycal.glm, "event", {"family": "binomial", "link": "probit", **TIGHT}),
    "rlm": (pycal.rlm, "size", {"acc": 1e-13, "maxit": 500}),
    "glm_nb": (pycal.glm_nb, "count", {}),
    "polr": (pycal.polr, "grade", {}),
    "multinomial": (pycal.vglm, "grade", {"family": "multinomial", "ref_level": 2, **TIGHT}),
    "acat": (pycal.vglm, "grade", {"family": "acat", "reverse": True, "parallel": ["x"], **TIGHT}),
    "lrm": (pycal.lrm, "event", {}),
    "ordinal lrm": (pycal.lrm, "grade", {}),
    "ols": (pycal.ols, "size", {}),
    "orm": (pycal.orm, "grade", {"family": "loglog"}),
}
VGLM, LRM = {"multinomial", "acat"}, {"lrm", "ordinal lrm"}
RMS = {"ols", "orm", *LRM}
BY_LEVEL = {"polr", "ordinal lrm", "orm", *VGLM}
NOT_PRESENTED = set(KINDS) - RMS - {"lm", "glm"}
# rlm maximises no likelihood, and has no offset argument in R.
of_likelihood_fits = pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"rlm"}), indirect=True)


def make_data(n=150):
    rng = np.random.default_rng(5)
    x, g = rng.normal(size=n), rng.choice(["a", "b", "c"], n)
    latent = x + (g == "b") + rng.logistic(size=n)
    columns = {"x": x, "g": g, "z": rng.normal(size=n), "o": rng.uniform(0, 0.5, n), "id": np.arange(n) % 15}
    outcomes = {
        "size": latent,
        "event": (latent > 0) * 1,
        "count": rng.negative_binomial(2, 2 / (2 + np.exp(1 + x / 2))),
        "grade": pd.cut(latent, [-99, -1, 0.5, 2, 99], labels=["none", "mild", "bad", "worst"]),
    }
    return pd.DataFrame(columns | outcomes | {"w": rng.uniform(1, 2, n)}, index=np.arange(n) * 2 + 7)


DATA = make_data()


def fitted(kind, data=DATA, terms="x + g + offset(o)"):
    function, response, options = KINDS[kind]
    return function(f"{response} ~ {terms}", data, **options)


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def fit(kind):
    return fitted(kind)


def test_every_kind_of_fit_is_listed():
    exported = {each for name in pycal.__all__ if isinstance(each := getattr(pycal, name), type)}
    # Rows of new data have no random effects, so the mixed models have their checks in test_mixed.py.
    mixed = {pycal.LmerFit, pycal.GlmerFit, pycal.GlmmTmbFit}
    assert {each for each in exported if issubclass(each, Fit)} - {Fit, *mixed} == {
        type(fitted(kind)) for kind in KINDS
    }


# What each capability gives, the kinds that lack it, and the words in which they say so.
CAPABILITIES = {
    "summary": (lambda fit: fit.summary().coefficients, set(), ""),
    "confint": (lambda fit: fit.confint(), set(), ""),
    "tidy": (lambda fit: fit.tidy().drop(columns="term"), set(), ""),
    "odds ratios": (
        lambda fit: fit.odds_ratios(),
        {"lm", "glm", "glm_nb", "ols", "orm"},
        "Odds ratios need the logit",
    ),
    "anova": (lambda fit: pycal.anova(fit).iloc[1, :2], {"polr"}, "anova needs two or more polr"),
    "drop1": (lambda fit: pycal.drop1(fit)["AIC"], RMS, "drop1 is not available"),
    "add1": (lambda fit: pycal.add1(fit, "~ . + z")["AIC"], RMS, "add1 is not available"),
    "step": (lambda fit: pycal.step(fit, "~ . + z").estimates, RMS, "step is not available"),
    "update": (lambda fit: pycal.update(fit, "~ . + z").estimates, set(), ""),
    "anova of type 2": (lambda fit: pycal.anova(fit, type=2).iloc[0], set(), ""),
    "anova of type 3": (lambda fit: pycal.anova(fit, type=3).iloc[0], set(), ""),
    "vif": (pycal.vif, VGLM, "one coefficient for each column"),
    "HC0": (lambda fit: pycal.coeftest(fit, pycal.vcov_hc(fit, "HC0")), set(), ""),
    "HC3": (pycal.vcov_hc, BY_LEVEL | LRM, "HC3 needs hat values"),
    "resampled clusters": (lambda fit: pycal.vcov_bs(fit, "id", 3, seed=1), set(), ""),
    "clusters": (lambda fit: pycal.coefci(fit, vcov=pycal.vcov_cl(fit, "id")), set(), ""),
    "lrtest": (lambda fit: pycal.lrtest(fit, "g").iloc[1], set(), ""),
    "waldtest": (lambda fit: pycal.waldtest(fit, "g").iloc[1], set(), ""),
    "linear_hypothesis": (
        lambda fit: pycal.linear_hypothesis(fit, fit.parameter_names[1]).iloc[1],
        set(),
        "",
    ),
    "emmeans": (lambda fit: pycal.emmeans(fit, "g").pairs().table["p.value"], VGLM, "Use mode='prob'"),
    "emmeans by level": (
        lambda fit: pycal.emmeans(fit, "g", mode="prob").table["SE"],
        set(KINDS) - BY_LEVEL,
        "three or more levels",
    ),
    "plot_diagnostics": (
        lambda fit: pycal.plot_diagnostics(fit, 1, axes=[Figure().subplots()])[0].lines[0].get_ydata(),
        BY_LEVEL | RMS,
        "takes lm, glm and glm_nb",
    ),
    "effects": (lambda fit: pycal.effects(fit).table["Effect"], NOT_PRESENTED, "effects is not available"),
    "predict_grid": (
        lambda fit: pycal.predict_grid(fit, "g", offset=0).table["upper"],
        NOT_PRESENTED,
        "predict_grid is not available",
    ),
    "contrast": (
        lambda fit: pycal.contrast(fit, {"x": 1}, {"x": 0}).table["S.E."],
        NOT_PRESENTED,
        "contrast is not available",
    ),
    "fastbw": (lambda fit: pycal.fastbw(fit).coefficients, NOT_PRESENTED, "fastbw is not available"),
    "robcov": (lambda fit: pycal.robcov(fit, "id").std_errors, set(KINDS) - RMS, "robcov is not available"),
    "bootcov": (
        lambda fit: pycal.bootcov(fit, B=5, seed=1).vcov,
        set(KINDS) - RMS,
        "bootcov is not available",
    ),
    "pentrace": (lambda fit: pycal.pentrace(fit, [1]).table, set(KINDS) - RMS, "pentrace is not available"),
    "plot": (lambda fit: fit.plot("x", ax=Figure().subplots()).lines[0].get_ydata(), set(), ""),
    "pickling": (lambda fit: pickle.loads(pickle.dumps(fit)).predict(DATA, type="link"), set(), ""),
    "hat values": (lambda fit: fit.solution.leverages(), BY_LEVEL | LRM, "needs hat values"),
    "drawing": (
        lambda fit: next(fit.solution.draw(pycal.Rng(1), [2])),
        BY_LEVEL,
        "needs simulated responses",
    ),
    "simulate_residuals": (
        lambda fit: pycal.simulate_residuals(fit, n=10, refit=True).scaled_residuals,
        BY_LEVEL,
        "refit=True is not offered for an ordinal model",
    ),
    "validate": (
        lambda fit: pycal.validate(fit, B=3, seed=1).table["index.corrected"],
        {"lm", "glm_nb"},
        "binary outcome",
    ),
}

# What rlm lacks besides, in its own words.
RLM_LACKS = {
    **{name: f"{name} is not available for a rlm fit" for name in ("anova", "drop1", "add1", "step")},
    **dict.fromkeys(("HC0", "HC3", "clusters", "lrtest"), "needs a likelihood"),
    **dict.fromkeys(("drawing", "simulate_residuals"), "needs simulated responses"),
    **{name: CAPABILITIES[name][2] for name in ("odds ratios", "plot_diagnostics", "hat values", "validate")},
}


@pytest.mark.parametrize("capability", CAPABILITIES)
def test_each_capability_works_or_is_refused_by_name(kind, fit, capability):
    use, lacking, words = CAPABILITIES[capability]
    if kind == "rlm" and capability in RLM_LACKS:
        lacking, words = {kind}, RLM_LACKS[capability]
    if kind in lacking:
        with pytest.raises(DataError, match=words):
            use(fit)
    else:
        values = np.asarray(use(fit), dtype=float)
        assert values.size
        assert np.isfinite(values).all()


def test_taking_rows_fits_those_rows(kind, fit):
    rows = np.random.default_rng(1).integers(0, len(DATA), len(DATA))
    again, expected = fit.solution.problem.on_rows(rows).solve(), fitted(kind, DATA.iloc[rows])
    assert_parity(again.estimates, expected.estimates, digits=6)
    assert_parity(again.mean(fit.design), expected.predict(DATA, type="response").to_numpy(), digits=6)


def test_another_response_fits_that_response(kind, fit):
    response = KINDS[kind][1]
    expected = fitted(kind, DATA.assign(**{response: DATA[response].array[::-1]}))
    again = fit.solution.problem.with_response(fit.y[::-1]).solve()
    assert_parity(again.estimates, expected.estimates, digits=6)


def test_leaving_out_columns_fits_the_smaller_model(kind, fit):
    again = fit.solution.problem.without(np.equal(fit.design.assign, 2)).solve()
    assert_parity(again.estimates, fitted(kind, terms="x + offset(o)").estimates, digits=6)


@of_likelihood_fits
def test_holding_a_parameter_costs_what_its_error_foretells(fit):
    solution, position = fit.solution, np.flatnonzero(fit.solution.columns == 1)[0]
    held = solution.holding(position, fit.estimates[position] + 0.1 * fit.std_errors.iloc[position])
    rise = (held.solve(solution).deviance - fit.deviance) / solution.dispersion
    assert rise == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize("scale", ["link", "mean"])
def test_standard_errors_follow_the_slopes_of_the_predictions(fit, scale):
    solution, design = fit.solution, fit.design
    at, steps = getattr(solution, scale), 1e-6 * np.eye(len(fit.estimates))
    slopes = np.array([(at(design, fit.estimates + h) - at(design, fit.estimates - h)) / 2e-6 for h in steps])
    expected = np.sqrt(np.einsum("i...,ij,j...->...", slopes, solution.covariance, slopes))
    assert_parity(std_errors(solution, design, of_mean=scale == "mean"), expected, digits=6)
    robust = replace(solution, stated_covariance=4 * solution.covariance)
    assert_parity(std_errors(robust, design, of_mean=scale == "mean"), 2 * expected, digits=6)


@of_likelihood_fits
def test_scores_are_the_slopes_of_each_rows_likelihood(kind, fit):
    solution, problem = fit.solution, fit.solution.problem

    def log_liks(parameters):
        mean = solution.mean(problem, parameters)
        if kind in BY_LEVEL:
            return np.log(mean[np.arange(len(mean)), fit.y])
        return -problem.prior_weights * solution.family.unit_deviance(fit.y, mean) / 2

    steps = 1e-6 * np.eye(len(fit.estimates))
    expected = np.array([(log_liks(fit.estimates + h) - log_liks(fit.estimates - h)) / 2e-6 for h in steps]).T
    assert_parity(solution.scores(), expected, digits=5, floor=1)


@of_likelihood_fits
def test_one_name_means_one_thing(kind, fit):
    response = fit.predict(DATA, type="response")
    assert_parity(fit.fitted_values, response, digits=12)
    assert_parity(fit.linear_predictors, fit.predict(DATA, type="link"), digits=12, floor=1)
    assert_parity(fit.predict(type="response", se_fit=True)["fit"], response, digits=12)
    assert response.index.equals(DATA.index)
    assert fit.converged
    if kind in BY_LEVEL:
        assert tuple(response.columns) == fit.levels == ("none", "mild", "bad", "worst")
        assert np.allclose(response.sum(axis=1), 1)
        assert list(fit.predict(DATA, type="class")) == list(response.idxmax(axis=1))


@of_likelihood_fits
def test_an_offset_that_was_an_array_is_asked_for(kind):
    function, response, options = KINDS[kind]
    fit = function(f"{response} ~ x + g", DATA, offset=DATA["o"].to_numpy(), **options)
    with pytest.raises(DataError, match="new data needs its own"):
        fit.predict(DATA)
    assert_parity(fit.predict(DATA, type="link", offset=DATA["o"]), fitted(kind).linear_predictors, floor=1)


def test_nothing_changes_a_fit(kind):
    data = DATA.copy()
    fit = fitted(kind, data)
    before = str(fit), fit.fitted_values.copy()
    for array in (fit.estimates, fit.x, fit.y, fit.solution.covariance, fit.design.offset):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 99
    for view in (fit.coefficients, fit.vcov, fit.fitted_values, fit.linear_predictors, data):
        view.iloc[0] = view.iloc[1]
    assert str(fit) == before[0]
    assert fit.fitted_values.equals(before[1])
    assert fit.design.data.equals(DATA)
