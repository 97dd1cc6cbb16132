"""Generalised linear models: published tables, warnings, refits, plots and messages."""

import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pycal
from pycal import DataError, FitError, PycalWarning
from pycal.models.linear.irls import GlmProblem
from rparity import assert_parity

load = pycal.datasets.load


@pytest.fixture
def launches():
    return pycal.glm("y ~ x", load("challenger"), family="binomial")


def test_challenger_has_the_published_estimates(launches):
    assert launches.coefficients.tolist() == pytest.approx([-15.0429016477, 0.2321627442], abs=5e-11)
    assert launches.std_errors["(Intercept)"] == pytest.approx(7.3786301318, abs=5e-11)


@pytest.mark.parametrize(
    ("link", "lines"),
    [
        (
            "logit",
            [
                "-2.2697 -0.1465 -0.0589 -0.0221 3.7589",
                "(Intercept) -1.065e+01 3.612e-01 -29.49 <2e-16 *** balance 5.499e-03 2.204e-04 24.95 <2e-16",
                "Residual deviance: 1596.5 on 9998 degrees of freedom AIC: 1600.5",
            ],
        ),
        (
            "probit",
            [
                "-2.0208 -0.1399 -0.0348 -0.0051 4.1690",
                "(Intercept) -5.3539053 0.1697473 -31.54 <2e-16 *** balance 0.0027107 0.0001088 24.91 <2e-16",
                "Residual deviance: 1605.5 on 9998 degrees of freedom AIC: 1609.5",
            ],
        ),
    ],
)
def test_default_prints_the_published_table(link, lines):
    fit = pycal.glm("default ~ balance", load("default"), family="binomial", link=link)
    text = " ".join(fit.summary(show_residuals=True).split())
    for line in (*lines, "Null deviance: 2920.6 on 9999 degrees of freedom", "Scoring iterations: 8"):
        assert line in text


def test_separation_gives_r_numbers_text_and_warnings(r):
    data = pd.DataFrame({"x": np.arange(1.0, 11), "y": np.repeat([0, 1], 5)})
    with pytest.warns(PycalWarning) as caught:
        fit = pycal.glm("y ~ x", data, "binomial")
    assert [str(warning.message) for warning in caught] == [
        "algorithm did not converge",
        "fitted probabilities numerically 0 or 1 occurred",
    ]
    assert {warning.filename for warning in caught} == {__file__}
    expected = r(
        "f <- suppressWarnings(glm(y ~ x, binomial, d)); list(text = capture.output(summary(f)), "
        "log_lik = sum(dbinom(d$y, 1, fitted(f), log = TRUE)))",
        d=data,
    )
    assert fit.summary().splitlines()[3:] == list(expected["text"][3:-1])
    assert_parity(fit.log_lik, expected["log_lik"], digits=6)


@pytest.mark.parametrize(
    "family", ["binomial", "binomial(probit)", "binomial(cloglog)", "quasibinomial", "poisson"]
)
def test_quasi_separation_warns_where_r_is_silent(family):
    data = {"g": list("aaaabbbb"), "y": [0, 1, 0, 1, 0, 0, 0, 0]}
    with pytest.warns(PycalWarning, match="separation: the model fits 4 of 8 rows"):
        pycal.glm("y ~ g", data, family)


def test_rare_events_alone_do_not_warn():
    with warnings.catch_warnings(action="error"):
        assert pycal.glm("default ~ .", load("default"), "binomial(probit)").fitted_values.min() < 1e-6


def test_fractional_successes_warn():
    with pytest.warns(PycalWarning, match="non-integer #successes"):
        pycal.glm("y ~ x", load("challenger"), "binomial", weights=np.full(23, 0.5))


def test_band_is_the_wald_interval_mapped_to_probabilities(r, launches):
    code = """
    p <- predict(glm(y ~ x, binomial, d), data.frame(x = c(31, 70)), se.fit = TRUE)
    unname(plogis(p$fit + p$se.fit %o% qnorm(c(0.5, 0.05, 0.95))))
    """
    band = launches.predict({"x": [31, 70]}, type="response", interval="confidence", level=0.9)
    assert list(band) == ["fit", "lwr", "upr"]
    assert_parity(band.to_numpy(), r(code, d=load("challenger")), digits=10)


def test_band_of_an_inverse_link_stops_at_its_pole():
    fit = pycal.glm("Volume ~ Girth", load("trees"), "Gamma")
    pole = -fit.coefficients.iloc[0] / fit.coefficients.iloc[1]
    band = fit.predict({"Girth": [pole - 0.01]}, type="response", interval="confidence").iloc[0]
    assert 0 < band["lwr"] < band["fit"] < band["upr"] == np.inf


def test_power_link_and_known_dispersion(r):
    trees = load("trees")
    fit = pycal.glm("Volume ~ Girth", trees, "quasi", link=pycal.links.power(1 / 3), variance="mu")
    code = "coef(summary(glm(Volume ~ Girth, quasi(power(1 / 3), 'mu'), d), dispersion = 2))"
    summary = pickle.loads(pickle.dumps(fit)).summary(dispersion=2)
    assert_parity(summary.coefficients, r(code, d=trees), digits=9)


def test_row_without_weight_or_variance_leaves_influence_alone(r):
    trees = load("trees")
    extra = pd.DataFrame({"Girth": [-50.0], "Volume": [1.0]}, index=[-1])
    model = {"family": "inverse.gaussian(identity)", "weights": "Girth > 0"}
    fit = pycal.glm("Volume ~ Girth", pd.concat([extra, trees]), **model)
    code = "unname(cooks.distance(glm(Volume ~ Girth, inverse.gaussian('identity'), d)))"
    assert_parity(fit.cooks_distance().to_numpy(), r(code, d=trees), digits=9)


def test_tidy_table_holds_the_summary_and_profile(launches):
    tidy = launches.tidy(conf_int=True, exponentiate=True).set_index("term")
    assert list(tidy) == ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
    assert np.array_equal(tidy.iloc[:, 1:4], launches.summary().coefficients.iloc[:, 1:])
    assert np.array_equal(tidy[["estimate", "conf_low", "conf_high"]], launches.odds_ratios())


@pytest.mark.parametrize(
    "fitter",
    [
        lambda d: pycal.lm("ncases ~ alcgp", d, weights="ncontrols"),
        lambda d: pycal.glm("ncases ~ alcgp + offset(log1p(ncontrols))", d, "poisson"),
        lambda d: pycal.glm_nb("ncases ~ alcgp", d, epsilon=1e-12, maxit=50),
    ],
)
def test_refit_equals_a_fit_to_the_new_response(fitter):
    data = load("esoph")
    new = data["ncases"].to_numpy()[::-1]
    assert_parity(fitter(data).refit(new).vcov, fitter(data.assign(ncases=new)).vcov, digits=6, floor=1e-3)


def test_refit_takes_counts_or_proportions():
    data = load("esoph")
    fit = pycal.glm("cbind(ncases, ncontrols) ~ alcgp", data, "binomial")
    for swapped in (data[["ncontrols", "ncases"]], 1 - fit.y):
        assert_parity(fit.refit(swapped).coefficients, -fit.coefficients, digits=10)
    with pytest.raises(DataError, match="88 rows, but the new response has 2"):
        fit.refit([0, 1])


@pytest.mark.parametrize("formula", ["y ~ a + b", "y ~ a + b + I(a - b)", "y ~ a + factor(g)"])
def test_result_does_not_depend_on_the_number_of_threads(monkeypatch, formula):
    rng = np.random.default_rng(1)
    a, b, noise = rng.normal(size=(3, 70_000))
    data = {"y": a + noise > 0, "a": a, "b": b, "g": np.arange(len(a)) % 70}
    fits = []
    for threads in ("1", "3"):
        monkeypatch.setenv("PYCAL_THREADS", threads)
        fits.append(pycal.glm(formula, data, "binomial"))
    assert fits[0].coefficients.equals(fits[1].coefficients)
    assert fits[0].vcov.equals(fits[1].vcov)


def test_model_too_wide_for_memory_is_refused_with_its_size(launches):
    x = np.broadcast_to(1.0, (10**6, 10**6))
    with pytest.raises(DataError, match=r"1,000,000 coefficients to 1,000,000 rows would need [\d,.]+ GB"):
        GlmProblem(matrix=x, y=np.zeros(10**6), family=launches.family).solve()


def test_level_per_row_is_refused_before_its_matrix_is_built(monkeypatch):
    monkeypatch.setattr("pycal.parallel.memory.memory_limit", lambda: 1e9)
    with pytest.raises(DataError, match=r"would need 1.8 GB.*'factor\(id\)' gives 4,999 columns"):
        pycal.glm("y ~ factor(id)", {"y": np.arange(5000) % 2, "id": np.arange(5000)}, "binomial")


def test_small_fit_and_summary_load_no_heavy_library():
    script = (
        "import sys, pycal; str(pycal.glm('y ~ x', pycal.datasets.load('challenger'), 'binomial')); "
        "print(*{'numba', 'scipy', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_plot_draws_the_predictions_of_each_group():
    fit = pycal.glm("low ~ lwt + factor(race) + age", load("birthwt"), "binomial", offset="smoke / 2")
    ax = fit.plot(by="race", at={"age": 30}, ax=Figure().subplots())
    assert [line.get_label() for line in ax.lines] == ["race = 1", "race = 2", "race = 3"]
    weights, drawn = ax.lines[1].get_data()
    grid = pd.DataFrame({"lwt": weights, "race": 2, "age": 30, "smoke": load("birthwt")["smoke"].mean()})
    assert_parity(drawn, fit.predict(grid, type="response").to_numpy(), digits=12)


def test_plot_of_a_factor_has_a_point_for_each_level():
    data = load("warpbreaks")
    ax = pycal.glm("breaks ~ tension", data, "poisson").plot(ax=Figure().subplots())
    assert [label.get_text() for label in ax.get_xticklabels()] == ["L", "M", "H"]
    assert_parity(ax.lines[0].get_ydata().astype(float), data.groupby("tension")["breaks"].mean().to_numpy())


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x", {"family": "binomal"}, "Unknown family 'binomal'"),
        ("y ~ x", {"link": "loglog"}, "Unknown link 'loglog'"),
        ("y ~ x", {"family": "binomial(logit)", "link": "probit"}, "link is given twice"),
        ("y ~ x", {"family": "poisson", "variance": "mu"}, "quasi family only"),
        ("y ~ x", {"family": "negative.binomial"}, "use glm_nb"),
        ("y ~ x", {"control": {"trace": True}}, "control has no setting 'trace'"),
        ("y ~ x", {"maxit": 0}, "maxit must be at least 1"),
        ("y ~ x", {"start": [0]}, r"start has 1 values.*\(Intercept\), x"),
        ("y ~ x", {"mustart": [0.5]}, "'mustart' has length 1"),
        ("x ~ y", {"family": "binomial"}, r"'x' is \d+ in row 0.*values from 0 to 1"),
        ("y ~ x", {"family": "Gamma"}, "'y' is 0 in row .*positive values"),
        ("cbind(y, -x) ~ 1", {"family": "binomial"}, "successes and failures of zero or more"),
        ("cbind(y, x) ~ 1", {"family": "poisson"}, "2 columns, but the poisson family takes one"),
    ],
)
def test_bad_input_is_explained(formula, options, message):
    with pytest.raises(DataError, match=message):
        pycal.glm(formula, load("challenger"), **options)


def test_bad_requests_of_a_fit_are_explained(launches):
    with pytest.raises(FitError, match="Pass start="):
        pycal.glm("y ~ x", load("challenger"), "binomial", link="log")
    for request, message in (
        (lambda: launches.confint("z"), "no parameter 'z'"),
        (lambda: launches.confint(level=95), "level must lie between 0 and 1"),
        (lambda: launches.residuals("raw"), "type must be one of"),
        (lambda: launches.predict(type="terms", interval="confidence"), "interval does not apply"),
        (lambda: launches.plot("z"), "does not use a column 'z'"),
        (lambda: pycal.glm("y ~ x", load("challenger"), "binomial(probit)").odds_ratios(), "logit link"),
    ):
        with pytest.raises(DataError, match=message):
            request()


def test_an_incomplete_row_does_not_change_rstudent(r):
    data = pd.DataFrame(
        {"y": [0, 1, 6, 8, np.nan], "x": [0.822, 0.33, 0.905, 0.446, 0], "w": [3, 1, 2, 2, 3]}
    )
    code = "suppressWarnings(unname(rstudent(MASS::glm.nb(y ~ x, d, weights = w))))"
    complete = r(code, d=data.dropna())
    assert_parity(pycal.glm_nb("y ~ x", data, weights="w").rstudent(), complete, digits=8)
    assert np.isnan(complete[0])
    assert not np.isnan(r(code, d=data)[0])
