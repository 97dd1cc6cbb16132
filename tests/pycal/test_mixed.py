"""Mixed models: their place in the protocol, their gradients, and what they refuse."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pycal
from pycal.errors import DataError, FormulaError, PycalWarning
from pycal.models.mixed.structure import Factorisation, Structure
from pycal.parallel import memory
from rparity import assert_parity
from rparity.suites.mixed.samples import grouped

pytestmark = pytest.mark.filterwarnings("ignore:boundary|Results may be|The Hessian|package version")

DATA = grouped(11).set_axis(np.arange(126) * 2 + 7)
KINDS = {
    "lmer": (pycal.lmer, "y", {}),
    "glmer": (pycal.glmer, "event", {}),
    "glmer_nb": (pycal.glmer_nb, "many", {}),
    "glmm_tmb": (pycal.glmm_tmb, "sparse", {"family": "nbinom2", "ziformula": "~ z"}),
}


def fitted(kind, data=DATA, terms="x + f + offset(o) + (1 | g)"):
    function, response, options = KINDS[kind]
    return function(f"{response} ~ {terms}", data, **options)


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def fit(kind):
    return fitted(kind)


def test_a_problem_is_refitted_on_other_rows_responses_and_columns(kind, fit):
    problem, response, rows = fit.solution.problem, KINDS[kind][1], np.arange(20, 120)
    assert_parity(problem.on_rows(rows).solve().estimates, fitted(kind, DATA.iloc[rows]).estimates)
    rolled = fitted(kind, DATA.assign(**{response: np.roll(DATA[response], 1)}))
    assert_parity(problem.with_response(np.roll(fit.y, 1)).solve().estimates, rolled.estimates)
    smaller = problem.without(np.equal(fit.design.assign, 2)).solve()
    assert_parity(smaller.estimates, fitted(kind, terms="x + offset(o) + (1 | g)").estimates)


def test_update_changes_fixed_and_random_terms(kind, fit):
    changed = pycal.update(fit, ". ~ . - f - (1 | g) + (x || g)")
    assert changed.log_lik == fitted(kind, terms="x + offset(o) + (x || g)").log_lik


def test_new_data_is_predicted_like_the_fitted_rows(fit):
    again = pickle.loads(pickle.dumps(fit))
    assert_parity(again.predict(DATA, "response"), fit.fitted_values, digits=12)
    assert_parity(fit.predict(DATA, re_form="~ (1 | g)"), fit.linear_predictors, digits=12, floor=1)
    assert fit.fitted_values.index.equals(DATA.index)


def test_a_new_level_needs_permission_and_then_has_no_effect(fit):
    new = DATA.head(3).assign(g="elsewhere")
    with pytest.raises(DataError, match="'g' has levels that the fit did not have: 'elsewhere'"):
        fit.predict(new)
    assert fit.predict(new, allow_new_levels=True).equals(fit.predict(new.drop(columns="g"), re_form="~0"))


def test_tidy_has_the_intervals_of_the_coefficients(fit):
    table = fit.tidy(conf_int=True)
    assert_parity(table["conf_high"] - table["estimate"], 1.959964 * table["std_error"])


def test_residuals_say_how_they_were_simulated(fit):
    kept, new = (pycal.simulate_residuals(fit, n=10, conditional=each) for each in (True, False))
    assert "conditional on the fitted random effects" in str(kept)
    assert "with new random effects" in str(new)
    assert pycal.simulate_residuals(fit, n=10).values.tolist() == kept.values.tolist()
    assert new.simulated_response.equals(fit.simulate(10, seed=123))


def test_residuals_can_come_from_refits(fit):
    assert np.isfinite(pycal.simulate_residuals(fit, n=4, refit=True).test_dispersion().statistic)


def test_the_caterpillar_rises(fit):
    ax = fit.plot_ranef(ax=Figure().subplots())
    assert list(ax.lines[1].get_xdata()) == sorted(fit.ranef["g"]["(Intercept)"])
    assert np.isfinite(fit.plot("x", ax=Figure().subplots()).lines[0].get_ydata()).all()


@pytest.mark.parametrize("method", ["lmer", "glmer", "glmm_tmb"])
def test_type_two_tests_and_marginal_means_are_those_of_car_and_emmeans(r, method):
    formula, call = {
        "lmer": ("y ~ x * f + (1 | g)", "lme4::lmer(y ~ x * f + (1 | g), d)"),
        "glmer": ("count ~ x * f + (1 | g)", "lme4::glmer(count ~ x * f + (1 | g), d, poisson)"),
        "glmm_tmb": ("count ~ x * f + (1 | g)", "glmmTMB::glmmTMB(count ~ x * f + (1 | g), d, poisson)"),
    }[method]
    expected = r(
        f"""fit <- {call}
        means <- summary(emmeans::emmeans(fit, "f", lmer.df = "asymptotic", data = d))
        list(tests = as.matrix(car::Anova(fit)), mean = means$emmean, lower = means$asymp.LCL)""",
        d=DATA,
    )
    fit = getattr(pycal, method)(formula, DATA, **({} if method == "lmer" else {"family": "poisson"}))
    means = pycal.emmeans(fit, "f").table
    # R's default optimisers stop at about four digits.
    assert_parity(pycal.anova(fit, type=2), expected["tests"], digits=3, atol=1e-8)
    assert_parity(means["emmean"].to_numpy(), expected["mean"], digits=4)
    assert_parity(means["asymp.LCL"].to_numpy(), expected["lower"], digits=4, floor=1)


def test_each_group_has_the_coefficients_of_coef(r):
    expected = r("as.matrix(coef(lme4::lmer(y ~ x + (z || g), d))$g)", d=DATA)
    assert_parity(pycal.lmer("y ~ x + (z || g)", DATA).group_coefficients["g"], expected, digits=3, floor=1)


def test_a_mixed_model_is_compared_with_a_plain_one(r):
    expected = r("anova(lme4::lmer(y ~ x + (1 | g), d), lm(y ~ x, d))$Chisq[2]", d=DATA)
    table = pycal.anova(pycal.lmer("y ~ x + (1 | g)", DATA), pycal.lm("y ~ x", DATA))
    assert_parity(table["Chisq"].iloc[1], expected)


def test_the_factor_and_its_inverse_are_those_of_the_dense_matrix():
    structure = pycal.lmer("y ~ x + (x | g) + (z | top) + (x || h)", DATA).solution.problem.structure
    rng, rows = np.random.default_rng(0), np.arange(len(DATA))[:, None]
    weights, root = rng.uniform(1, 2, len(DATA)), rng.normal(size=structure.free.shape) * structure.free
    loadings = np.zeros((len(DATA), structure.size))
    loadings[rows, structure.effects[structure.cells]] = structure.z @ root
    dense = np.eye(structure.size) + (loadings.T * weights) @ loadings
    factors = Factorisation(structure, structure.products(weights), root)
    assert 0 < structure.tail < structure.sparse
    assert_parity(factors.log_determinant, np.linalg.slogdet(dense)[1], digits=12)
    assert_parity(factors.solve(np.eye(structure.size)), np.linalg.inv(dense), digits=11, floor=1)
    assert_parity(factors.row_variances(), np.diag(loadings @ np.linalg.solve(dense, loadings.T)), digits=11)


@pytest.mark.parametrize(
    ("function", "formula", "options"),
    [
        (pycal.lmer, "y ~ x + (x | g) + (1 | h)", {"reml": False, "weights": "w"}),
        (pycal.glmer, "event ~ x + (x | g) + (1 | h)", {"link": "cloglog"}),
        (pycal.glmer, "count ~ x + (0 + z | g)", {"family": "poisson", "n_agq": 4}),
        (
            pycal.glmm_tmb,
            "sparse ~ x + (x | g)",
            {"family": "nbinom1", "ziformula": "~ x", "dispformula": "~ z"},
        ),
        (pycal.glmm_tmb, "cover ~ x + (1 | g) + (1 | h)", {"family": "beta_family", "link": "probit"}),
    ],
)
def test_gradients_are_the_slopes_of_the_objective(function, formula, options):
    solution = function(formula, DATA, **options).solution
    (surface, rest), free, rng = solution.surface(), solution.problem.structure.free, np.random.default_rng(1)
    root, rest = solution.factorisation.root + 0.1 * free, rest + 0.1
    along, across = rng.normal(size=free.shape) * free, rng.normal(size=len(rest))
    height = surface.at(root, rest)
    above, below = (surface.at(root + h * along, rest + h * across).value for h in (1e-5, -1e-5))
    assert_parity(np.vdot(height.slope, along) + height.gradient @ across, (above - below) / 2e-5, digits=6)


def test_a_slope_far_from_zero_in_large_units_gives_the_same_fit():
    near = pycal.lmer("y ~ x + (x | g)", DATA, reml=False)
    far = pycal.lmer("y ~ x + (x | g)", DATA.assign(x=2e6 + 1e3 * DATA["x"]), reml=False)
    assert_parity(far.fitted_values, near.fitted_values, digits=7, floor=1)


def test_memory_grows_with_rows_and_nested_levels_and_not_with_their_square():
    rng, rows = np.random.default_rng(2), np.arange(60_000)
    data = pd.DataFrame({"a": rows // 3, "b": rows // 12, "h": rows % 7, "y": rng.normal(size=len(rows))})
    terms = pycal.lmer("y ~ (1 | a) + (1 | b) + (1 | h)", data).solution.problem.terms
    tracemalloc.start()
    Structure(terms)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 600 * len(rows)


def test_a_structure_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 1e9)
    rows = np.arange(40_000)
    data = pd.DataFrame({"a": rows // 4, "b": rows % 9001, "y": np.sin(rows)})
    with pytest.raises(DataError, match=r"9,001 random effects that cross 'a' would need 3\.9 GB"):
        pycal.lmer("y ~ (1 | a) + (1 | b)", data)


@pytest.mark.parametrize(
    ("function", "formula", "options", "words"),
    [
        (pycal.lmer, "y ~ x", {}, "no random effects"),
        (pycal.lmer, "y ~ x + 1 | g", {}, "in brackets"),
        (pycal.lmer, "y ~ x * (1 | g)", {}, "Cannot read the random effect"),
        (pycal.lmer, "y ~ (1 | g + h)", {}, "is no grouping factor"),
        (pycal.lmer, "y ~ (1 | gg)", {}, "no column 'gg'"),
        (pycal.lmer, "y ~ (1 | g)", {"subset": "g == 'g1'"}, "'g' has only one level"),
        (pycal.lmer, "y ~ (x * z * f | g)", {}, "168 random effects for 126 rows"),
        (pycal.lmer, "y ~ (1 | g)", {"weights": "w - 1"}, "a weight of zero"),
        (pycal.lmer, "I(2 * x) ~ x + (1 | g)", {}, "fit the response exactly"),
        (pycal.glmer, "cover ~ (1 | g)", {"family": "Gamma"}, "not Gamma"),
        (pycal.glmer, "cover ~ (1 | g)", {"family": "poisson"}, "a count that is not whole"),
        (pycal.glmer, "event ~ (x | g)", {"n_agq": 5}, "a single, scalar random-effects term"),
        (pycal.glmm_tmb, "y ~ ar1(f + 0 | g)", {}, r"structure ar1\(\) is not offered"),
        (pycal.glmm_tmb, "y ~ x", {"family": "tweedie"}, "does not offer the family 'tweedie'"),
        (
            pycal.glmm_tmb,
            "count ~ x",
            {"family": "poisson", "ziformula": "~ (1 | g)"},
            "Random effects in zif",
        ),
        (pycal.glmm_tmb, "count ~ x", {"family": "poisson", "dispformula": "~ x"}, "has no dispersion"),
        (pycal.lm, "y ~ (x || g)", {}, "use lmer or glmer"),
    ],
)
def test_what_cannot_be_fitted_is_refused_by_name(function, formula, options, words):
    with pytest.raises((DataError, FormulaError), match=words):
        function(formula, DATA, **options)


@pytest.mark.parametrize(
    "method",
    [pycal.validate, pycal.calibrate, pycal.calibration_belt, pycal.gof_test, pycal.step, pycal.vcov_hc],
)
def test_methods_for_independent_rows_refuse_a_mixed_model(method):
    with pytest.raises(DataError, match=r"glmer|this kind of model"):
        method(fitted("glmer"))


def test_dates_are_groups():
    dated = pycal.lmer("y ~ x + (1 | day)", DATA.assign(day=pd.to_datetime(DATA["h"], unit="D")))
    assert dated.log_lik == pycal.lmer("y ~ x + (1 | h)", DATA).log_lik
    assert dated.ranef["day"].index[1] == "1970-01-02"


def test_a_tiny_unit_makes_no_fit_singular():
    assert not pycal.glmm_tmb("I(y * 1e-6) ~ x + (1 | g)", DATA).is_singular


def test_what_rounding_or_aliasing_decides_gets_a_warning():
    exact = DATA.groupby("g")["y"].transform("mean") + 1e-6 * DATA["x"]
    with pytest.warns(PycalWarning, match="fits the response exactly"):
        pycal.lmer("y ~ (1 | g)", DATA.assign(y=exact))
    with pytest.warns(PycalWarning, match="some of its variances mean nothing"):
        pycal.lmer("y ~ (x + I(2 * x) | g)", DATA)


def test_singular_and_separated_fits_warn():
    with pytest.warns(PycalWarning, match=r"boundary \(singular\) fit"):
        assert pycal.lmer("Yield ~ (1 | Batch)", pycal.datasets.load("dyestuff2")).is_singular
    with pytest.warns(PycalWarning, match="separates the response"):
        pycal.glmer("event ~ f + (1 | g)", DATA.assign(event=DATA["event"] * (DATA["f"] != "mid")))


def test_a_group_gives_its_own_time_and_place():
    data = DATA.assign(day=pd.Timestamp("2020-03-01") + pd.to_timedelta(7 - DATA["h"], "D"))
    residuals = pycal.simulate_residuals(pycal.lmer("y ~ x + (1 | g)", data), n=50)
    with pytest.raises(DataError, match="requires unique time values"):
        residuals.test_temporal_autocorrelation("day")
    daily = residuals.recalculate_residuals("h")
    assert (
        daily.test_temporal_autocorrelation("day").p_value
        == daily.test_temporal_autocorrelation(-np.arange(7)).p_value
    )
    with pytest.raises(DataError, match="x varies within group"):
        daily.test_spatial_autocorrelation("x", "z")


def test_standard_errors_beside_a_jump_are_those_of_the_likelihood(r):
    data, formula = grouped(3), "cbind(won, trials - won) ~ x + (1 | g)"
    errors = r(
        f"""errors <- function(...) unname(coef(summary(
          suppressWarnings(lme4::glmer({formula}, d, binomial("cloglog"), ...))
        ))[, 2])
        list(default = errors(), smooth = errors(lme4::glmerControl(tolPwrss = 1e-13)))""",
        d=data,
    )
    own = pycal.glmer(formula, data, link="cloglog").std_errors.to_numpy()
    # Run to its end, the inner iteration has no jumps, but also no lag, which shows in the third digit.
    assert_parity(own, errors["smooth"], digits=2)
    assert (errors["default"] < own / 2).any()


def test_a_profile_limit_is_where_the_deviance_has_risen_enough(r):
    # Rounded, so that the recording does not depend on their last bits.
    limits = pycal.lmer("y ~ x + (1 | g)", DATA).confint("x").to_numpy()[0].round(8)
    rises = r(
        """at <- function(formula) deviance(lme4::lmer(formula, d, REML = FALSE))
        sapply(limits, function(b) at(y ~ offset(b * x) + (1 | g))) - at(y ~ x + (1 | g))""",
        d=DATA,
        limits=limits,
    )
    assert np.abs(rises - 3.841458821).max() < 1e-6


def test_the_durbin_watson_tail_is_the_arcsine_law_for_three_rows():
    simulated = np.tile(np.arange(20.0), (3, 1))
    test = pycal.create_dharma(simulated, [2.5, 7.5, 16.5]).test_temporal_autocorrelation(
        [1, 2, 3], "greater"
    )
    assert_parity(test.p_value, 2 / np.pi * np.arcsin(np.sqrt((test.statistic - 1) / 2)), digits=12)


def test_extra_zeros_lead_to_no_false_peak(r):
    data = {
        "y": [4, 5, 0, 11, 1, 0, 0, 16, 0],
        "x": [0.17, -0.38, -0.18, 0.23, 0.92, 0.46, -0.56, 1.39, 1.25],
        "g": list("efgbeaedd"),
    }
    expected = r("c(logLik(glmmTMB::glmmTMB(y ~ x + (1 | g), d, poisson, ~1)))", d=pd.DataFrame(data))
    assert_parity(pycal.glmm_tmb("y ~ x + (1 | g)", data, "poisson", "~ 1").log_lik, expected, digits=7)
