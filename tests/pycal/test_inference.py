"""What the suites do not show of update, step, robust errors, car's tests and marginal means."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import studentized_range, t

import pycal
from pycal.errors import DataError, PycalWarning
from pycal.numerics.studentized_range import range_p, range_quantile
from rparity import assert_parity
from rparity.suites._regression import generated


@pytest.fixture(scope="module")
def data():
    made = generated()
    return made.assign(
        firm=made.index % 9, grade=pd.cut(made["y"], [-9, 0, 1, 9], labels=["lo", "mid", "hi"])
    )


@pytest.fixture(scope="module")
def fit(data):
    return pycal.lm("y ~ x + z + g", data)


def test_update_uses_the_data_and_options_as_they_were(data):
    columns, weights = (
        {name: data[name].to_numpy().copy() for name in "xyz"},
        data["fraction"].to_numpy().copy(),
    )
    fit = pycal.lm("y ~ x", columns, weights=weights)
    columns["z"][:], weights[:] = 0, 1
    assert_parity(
        pycal.update(fit, "~ . + z").estimates, pycal.lm("y ~ x + z", data, weights="fraction").estimates
    )
    assert_parity(pycal.update(fit, weights=None).estimates, pycal.lm("y ~ x", data).estimates)


def test_update_leaves_dots_in_names_and_text_alone(data):
    fit = pycal.lm("y ~ x", data.assign(**{"a . b": data["z"], "g": data["g"].replace("low", ".")}))
    assert pycal.update(fit, '. ~ . + `a . b` + I(g == ".")').formula == 'y ~ x + `a . b` + I(g == ".")'


def test_a_factor_takes_its_contrasts_with_it(data):
    fit = pycal.lm("y ~ x + g", data, contrasts={"g": "contr.sum"})
    assert list(pycal.update(fit, "~ . - g").coefficients.index) == ["(Intercept)", "x"]


def test_add1_compares_on_the_rows_that_have_every_term(r, data):
    with pytest.warns(PycalWarning, match=r"using the \d+/80 rows"):
        table = pycal.add1(pycal.glm("event ~ x", data, "binomial"), "~ . + gappy + g", test="LRT")
    code = 'add1(glm(event ~ x, binomial, na.omit(d)), ~ . + gappy + g, test = "LRT")[c("AIC", "LRT")]'
    assert_parity(table[["AIC", "LRT"]], r(code, d=data[["event", "x", "gappy", "g"]]))


def test_add1s_score_test_allows_for_an_offset(data):
    small, large = (pycal.glm(f"count ~ x{more} + offset(shift)", data, "poisson") for more in ("", " + g"))
    score = pycal.add1(small, "g", test="Rao").loc["g", "Rao score"]
    assert score == pytest.approx(pycal.anova(small, large, test="Rao")["Rao"].iloc[1], rel=1e-9)


@pytest.mark.filterwarnings("ignore:.*model selection on an essentially perfect fit")
def test_drop1_of_an_exact_fit_has_rs_criteria(r):
    exact = pd.DataFrame({"y": [0.321, 1], "x": [0.64, 2]})
    assert_parity(
        pycal.drop1(pycal.lm("y ~ x", exact))["AIC"].to_numpy(), r("drop1(lm(y ~ x, d))$AIC", d=exact)
    )


@pytest.mark.filterwarnings("ignore::pycal.errors.PycalWarning")
@pytest.mark.parametrize(("family", "response"), [("binomial", "event"), ("poisson", "count")])
def test_the_bound_by_which_step_passes_over_a_deletion_holds(family, response):
    shares = []
    for seed in range(40):
        solution = pycal.glm(
            f"{response} ~ x * z + g", generated(15 + 5 * seed, seed), family, weights="w"
        ).solution
        for columns in np.eye(6, dtype=bool)[1:] | (np.arange(6) == 3):
            shares.append(solution.least_rise(columns) / solution.submodel(columns).rise)
    assert 0.8 < max(shares) <= 1


def test_a_fit_stands_for_its_formula_in_a_scope(fit):
    null = pycal.update(fit, "~ 1")
    assert pycal.step(null, {"lower": null, "upper": fit}).path.equals(pycal.step(null, "~ x + z + g").path)


def test_step_refuses_an_infinite_aic(data):
    with pytest.raises(DataError, match="AIC of this model is inf"):
        pycal.step(pycal.glm("y ~ x + shift", data, weights="w"))


def test_step_is_quiet_and_keeps_its_path(fit, capsys):
    chosen = pycal.step(fit, "~ . + shift", k=30)
    assert not capsys.readouterr().out
    assert fit.path is None
    assert "Final Model:\n" + chosen.formula in str(chosen.path)
    assert chosen.path["AIC"].iloc[-1] == chosen.extract_aic(30)


@pytest.mark.filterwarnings("ignore:Some variances are negative")
def test_every_way_to_name_clusters_gives_one_result(data):
    labelled = data.set_index(data.index * 2 + 1)
    fit = pycal.lm("y ~ x + gappy", labelled)
    expected = pycal.vcov_cl(fit, ["firm", "g"])
    kept = labelled.dropna()[["firm", "g"]]
    for cluster in ("~ firm + g", labelled[["firm", "g"]][::-1], kept, [kept["firm"].to_numpy(), "g"]):
        assert_parity(pycal.vcov_cl(fit, cluster), expected, digits=12)


def test_a_level_without_rows_is_no_cluster(r, data):
    spare = data.assign(firm=pd.Categorical(data["firm"], range(20)))
    code = "sapply(list(droplevels(d$firm), d$firm), function(id) sandwich::vcovCL(lm(y ~ x, d), id)[2, 2])"
    right, plain = r(code, d=spare[["y", "x", "firm"]])
    assert pycal.vcov_cl(pycal.lm("y ~ x", spare), "firm").iloc[1, 1] == pytest.approx(right, rel=1e-10)
    assert plain < 0.95 * right


def test_a_polrs_robust_errors_do_not_grow_with_the_scale_of_its_weights(r, data):
    code = """
    robust <- function(w) sandwich::sandwich(MASS::polr(grade ~ x, d, rep(w, 80), Hess = TRUE))[1, 1]
    c(robust(1), robust(3))
    """
    once, thrice = r(code, d=data[["grade", "x"]])
    robust = pycal.vcov_hc(pycal.polr("grade ~ x", data, weights=np.full(80, 3)), "HC0").iloc[0, 0]
    assert robust == pytest.approx(once, rel=1e-3)
    assert thrice == pytest.approx(9 * once, rel=1e-3)


def test_a_polrs_tests_of_type_2_keep_its_method_and_offset(data):
    fit = pycal.polr("grade ~ x + z + offset(shift)", data, method="probit")
    expected = [pycal.update(fit, f"~ . - {term}").deviance - fit.deviance for term in "xz"]
    assert_parity(pycal.anova(fit, type=2)["LR Chisq"].to_numpy(), expected)


def test_lrtest_compares_a_poisson_fit_with_a_negative_binomial_one(r, data):
    code = "lmtest::lrtest(glm(count ~ x, poisson, d), MASS::glm.nb(count ~ x, d))[1:5]"
    table = pycal.lrtest(pycal.glm("count ~ x", data, "poisson"), pycal.glm_nb("count ~ x", data))
    assert_parity(table.to_numpy(), r(code, d=data[["count", "x"]]).to_numpy(), digits=8)


def test_one_fit_is_tested_against_its_intercept(r, data):
    fit = pycal.glm("event ~ x + g", data, "binomial")
    code = "f <- glm(event ~ x + g, binomial, d); rbind(lmtest::lrtest(f)$Chisq, lmtest::waldtest(f)$F)[, 2]"
    found = [pycal.lrtest(fit)["Chisq"].iloc[1], pycal.waldtest(fit)["F"].iloc[1]]
    assert_parity(found, r(code, d=data[["event", "x", "g"]]))


def test_a_covariance_pairs_with_the_coefficients_by_label(fit):
    robust = pycal.vcov_hc(fit)
    assert_parity(pycal.coeftest(fit, robust.iloc[::-1, ::-1]), pycal.coeftest(fit, robust.to_numpy()))


def test_a_hypothesis_may_be_a_matrix_or_name_coefficients_that_hold_operators(data):
    fit = pycal.lm("y ~ x + I(x - z) + cut(shift, c(-9, -0.1, 9))", data)
    written = pycal.linear_hypothesis(fit, ["I(x-z) - 1e-1*x = 2", "cut(shift, c(-9, -0.1, 9))(-0.1,9]"])
    assert_parity(written, pycal.linear_hypothesis(fit, [[0, -0.1, 1, 0], [0, 0, 0, 1]], [2, 0]))


@pytest.mark.parametrize("df", [1, 2, 7, 300, np.inf])
def test_the_studentized_range_is_exact(df):
    q = np.array([0.3, 3.5, 9.0])
    assert np.abs(range_p(q, 6, df) - studentized_range.sf(q, 6, df)).max() < 1e-10
    assert range_p(np.array([range_quantile(0.95, 6, df)]), 6, df)[0] == pytest.approx(0.05, rel=1e-11)
    # The range of two is their difference, whose tail is known however small it is.
    assert_parity(range_p(4 * q, 2 + 1e-13, df), 2 * t.sf(4 * q / np.sqrt(2), df), digits=9)


def test_marginal_means_take_a_formula_and_a_named_control(data):
    fit = pycal.lm("y ~ g * keep + x", data)
    means = pycal.emmeans(fit, "~ g | keep")
    assert means.table.equals(pycal.emmeans(fit, "g", by="keep").table)
    assert list(means.contrast("trt.vs.ctrl", ref="low").table["contrast"][:2]) == ["High - low", "mid - low"]
    both = pycal.emmeans(fit, "pairwise ~ g | keep", adjust="holm")
    assert both.emmeans.table.equals(means.table)
    assert both.contrasts.table.equals(means.pairs(adjust="holm").table)
    with pytest.warns(PycalWarning, match="involvement in interactions"):
        pycal.emmeans(fit, "g")


def test_a_mean_at_one_row_of_the_grid_is_that_prediction(data):
    fit = pycal.glm("count ~ g + x + offset(shift)", data, "poisson")
    table = pycal.emmeans(fit, "g", at={"x": 1}, type="response", offset=0).table
    expected = fit.predict({"g": table["g"], "x": 1, "shift": 0}, type="response", interval="confidence")
    assert_parity(table[["rate", "asymp.LCL", "asymp.UCL"]].to_numpy(), expected.to_numpy())


def test_marginal_means_of_an_lrm_can_be_probabilities(data):
    fits = pycal.lrm("event ~ g + x", data), pycal.glm("event ~ g + x", data, "binomial")
    assert_parity(*(pycal.emmeans(fit, "g", type="response").table["prob"] for fit in fits), digits=7)


def test_a_balanced_design_has_no_leverage_to_plot_against():
    fit = pycal.lm("breaks ~ wool + tension", pycal.datasets.load("warpbreaks"))
    axes = pycal.plot_diagnostics(fit, (5, 6), axes=Figure().subplots(2))
    assert axes[0].get_title().startswith("Constant Leverage")


@pytest.mark.parametrize(
    ("use", "words"),
    [
        (lambda fit, d: pycal.update(fit, "+ w"), "Expected a formula"),
        (lambda fit, d: pycal.update(fit, wieghts="w"), "Did you mean 'weights'"),
        (lambda fit, d: pycal.update(fit.refit(d["x"]), "~ . - z"), "given to refit"),
        (lambda fit, d: pycal.step(fit, "~ . + gappy"), "Drop the rows with missing values"),
        (lambda fit, d: pycal.step(fit, {"top": "~ ."}), "lower and upper"),
        (lambda fit, d: pycal.add1(fit, "w * keep"), "not one term"),
        (lambda fit, d: pycal.vcov_hc(pycal.lm("y ~ I(x == max(x))", d)), "fits the row labelled"),
        (lambda fit, d: pycal.vcov_cl(fit, "constant"), "only one value"),
        (lambda fit, d: pycal.vcov_cl(fit, "g", "HC2"), "one cluster alone"),
        (lambda fit, d: pycal.vcov_cl(fit, "Firm"), "Did you mean 'firm'"),
        (lambda fit, d: pycal.waldtest(fit, vcov=pycal.vcov_cl(fit, "keep")), "more clusters than"),
        (lambda fit, d: pycal.coeftest(fit, np.eye(2)), "needs 5 rows"),
        (lambda fit, d: pycal.coeftest(fit, pycal.lm("y ~ x + w + g", d).vcov), "not labelled by"),
        (lambda fit, d: pycal.anova(fit, fit, type=2), "terms of one fit"),
        (lambda fit, d: pycal.anova(pycal.lm("y ~ x + z + sum", d), type=3), "aliased"),
        (lambda fit, d: pycal.vif(pycal.lm("y ~ x + z + sum", d)), "aliased"),
        (lambda fit, d: pycal.linear_hypothesis(fit, "x * z = 1"), "as a linear equation"),
        (lambda fit, d: pycal.linear_hypothesis(fit, "x = 1", 2), "not both"),
        (lambda fit, d: pycal.emmeans(fit, "everything ~ g"), "method must be one of"),
        (lambda fit, d: pycal.emmeans(fit, "g", at={"g": "top"}), "no level 'top'"),
        (lambda fit, d: pycal.emmeans(fit, "x").pairs(), "two or more means"),
        (lambda fit, d: pycal.emmeans(pycal.lm("I(y^3) ~ g", d), "g", type="response").table, "no way back"),
        (lambda fit, d: pycal.plot_diagnostics(fit, 7), "from 1 to 6"),
    ],
)
def test_bad_input_is_named(fit, data, use, words):
    with pytest.raises(pycal.PycalError, match=words):
        use(fit, data)
