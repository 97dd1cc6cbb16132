"""Scaled residuals: published values, properties that need no R, other libraries' models, and messages."""

import pickle
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import pycal
from pycal.models.linear import laws
from pycal.residuals import refit, scaling, simulations
from pycal.residuals.outliers import binomial_outlier_test
from pycal.residuals.uniformity import uniformity_test
from rparity import assert_parity

load = pycal.datasets.load
DRAWS = {
    "binomial": lambda rng, x: rng.binomial(1, 1 / (1 + np.exp(-x))),
    "poisson": lambda rng, x: rng.poisson(np.exp(x)),
    "gaussian": lambda rng, x: rng.normal(x),
    "Gamma": lambda rng, x: rng.gamma(3, 1 / (6 + x)),
    "negative.binomial": lambda rng, x: rng.negative_binomial(2, 1 / (1 + np.exp(x))),
}


def true_model(family, n=300, seed=1):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1.5, 1.5, n)
    data = {"x": x, "y": DRAWS[family](rng, x)}
    return pycal.glm_nb("y ~ x", data) if "negative" in family else pycal.glm("y ~ x", data, family=family)


@pytest.fixture(scope="module")
def challenger():
    return pycal.glm("y ~ x", load("challenger"), family="binomial")


@pytest.fixture(scope="module")
def breaks():
    return pycal.simulate_residuals(
        pycal.glm("breaks ~ wool + tension", load("warpbreaks"), family="poisson")
    )


def test_challenger_as_published(challenger):
    sim = pycal.simulate_residuals(challenger, n=10_000, seed=142857)
    assert sim.scaled_residuals.iloc[0] == pytest.approx(0.72570626518, abs=1e-11)
    assert sim.test_uniformity().p_value == pytest.approx(0.7031445515, abs=1e-10)
    assert sim.test_dispersion().p_value == pytest.approx(0.9056, abs=1e-12)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.sampled_from(list(DRAWS)), st.sampled_from(["PIT", "traditional"]), st.integers(0, 1000))
def test_residuals_of_a_true_model_are_uniform(family, method, seed):
    sim = pycal.simulate_residuals(true_model(family, 1000, seed), seed=seed, method=method)
    assert sim.scaled_residuals.between(0, 1).all()
    assert sim.test_uniformity().p_value > 1e-3


def test_overdispersed_counts_fail_the_tests():
    data = load("quine")
    sim = pycal.simulate_residuals(pycal.glm("Days ~ Eth + Age", data, family="poisson"))
    tests = sim.test_uniformity, sim.test_dispersion, sim.test_outliers, sim.test_zero_inflation
    assert max(test().p_value for test in tests) < 1e-6


@pytest.mark.parametrize("family", DRAWS)
@pytest.mark.parametrize("options", [{}, {"method": "traditional"}, {"refit": True}])
def test_results_do_not_depend_on_how_much_is_held_at_once(monkeypatch, family, options):
    fit = true_model(family, 60)

    def run():
        rng = pycal.Rng(5)
        sim = pycal.simulate_residuals(fit, n=13, seed=rng, **options)
        outliers = sim.test_outliers(type="bootstrap", n_boot=3)
        return [*sim.values, sim.test_dispersion().statistic, *outliers.conf_int, rng.runif(1)[0]]

    whole = run()
    monkeypatch.setattr(simulations, "_BLOCK_VALUES", 1)
    monkeypatch.setattr(simulations, "_USUAL_IN_BLOCK", 1)
    monkeypatch.setattr(scaling, "BLOCK_ROWS", 1)
    monkeypatch.setattr(scaling, "_JITTERED_VALUES", 300)
    monkeypatch.setattr(scaling, "_JITTER_DRAWS", 100)
    monkeypatch.setattr(refit, "_CHUNK_VALUES", 200)
    for module in (laws, refit):
        monkeypatch.setattr(module, "HELD_VALUES", 500)
    assert run() == whole


def test_refits_on_an_executor_are_the_same(challenger):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        elsewhere = pycal.simulate_residuals(challenger, n=40, refit=True, executor=pool)
    here = pycal.simulate_residuals(challenger, n=40, refit=True)
    assert elsewhere.scaled_residuals.equals(here.scaled_residuals)
    assert pickle.loads(pickle.dumps(elsewhere)).test_outliers().conf_int == here.test_outliers().conf_int


def test_a_million_rows_by_250_simulations_stay_far_below_500_mb():
    rng = np.random.default_rng(1)
    p = rng.uniform(size=1_000_000)
    y = rng.binomial(1, p)
    tracemalloc.start()
    sim = pycal.simulate_residuals(y, p)
    p_values = [sim.test_uniformity().p_value, sim.test_dispersion().p_value, sim.test_outliers().p_value]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 250e6
    assert min(p_values) > 0.001


def test_the_simulations_are_rs_and_the_stream_ends_where_rs_does(r):
    data = load("mtcars")
    expected = r(
        """
        set.seed(9)
        sim <- DHARMa::simulateResiduals(glm(carb ~ hp, poisson, d), n = 5, seed = FALSE)
        list(simulated = unname(sim$simulatedResponse), next_draw = runif(1))
        """,
        d=data,
    )
    rng = pycal.Rng(9)
    sim = pycal.simulate_residuals(pycal.glm("carb ~ hp", data, family="poisson"), n=5, seed=rng)
    found = {"simulated": sim.simulated_response.to_numpy(), "next_draw": rng.runif(1)}
    assert_parity(found, expected, digits=15)


@pytest.mark.parametrize("largest", [9.99, 40])
def test_tabled_poisson_draws_are_the_generators_own(largest):
    means = np.append(0 if largest > 10 else 1, np.geomspace(1e-9, largest, 3000))
    tabled, one_by_one = pycal.Rng(3), pycal.Rng(3)
    expected = one_by_one.rpois(137 * means.size, np.tile(means, 137))
    assert np.array_equal(tabled.rpois(expected.size, means), expected)
    assert np.array_equal(tabled.state, one_by_one.state)


def test_a_uniform_beyond_the_poisson_table_is_drawn_again():
    # The generator's tempering turns this state word into the largest output.
    state = pycal.Rng(1).state
    tabled, one_by_one = pycal.Rng(), pycal.Rng()
    state[1], state[3] = 1, 0x12DD9BB3
    tabled.state = one_by_one.state = state
    assert tabled.copy().words(1)[0] == 2**32 - 1
    assert np.array_equal(tabled.rpois(80, np.full(20, 9.99)), one_by_one.rpois(80, np.full(80, 9.99)))


def test_certain_predictions_draw_nothing():
    p = np.array([0.3, 0, 1, 0.8])
    sim = pycal.simulate_residuals([0, 0, 0, 1], p, n=20, seed=2)
    assert np.array_equal(sim.simulated_response.T.to_numpy().ravel(), pycal.Rng(2).rbinom(80, 1, p))
    assert sim.scaled_residuals[2] == 0


@pytest.mark.parametrize("family", ["binomial", "poisson", "gaussian"])
def test_a_statsmodels_result_gives_the_same_residuals(family):
    import statsmodels.api as sm

    fit = true_model(family)
    model = {"binomial": sm.Logit, "poisson": sm.Poisson, "gaussian": sm.OLS}[family](fit.y, fit.x)
    result = model.fit() if family == "gaussian" else model.fit(disp=False)
    assert np.allclose(pycal.simulate_residuals(result).values, pycal.simulate_residuals(fit).values)


def test_a_classifier_is_refitted_by_cloning():
    from sklearn.linear_model import LogisticRegression

    fit = true_model("binomial", 80)
    x = fit.x[:, 1:]
    classifier = LogisticRegression(C=1e12, tol=1e-10).fit(x, fit.y)
    theirs = pycal.simulate_residuals(classifier, x, fit.y, n=10, refit=True)
    assert np.allclose(theirs.values, pycal.simulate_residuals(fit, n=10, refit=True).values, atol=1e-4)


def test_rows_keep_their_labels_and_a_full_column_is_matched_to_them():
    data = load("airquality").set_axis([f"day {i}" for i in range(153)])
    sim = pycal.simulate_residuals(pycal.lm("Ozone ~ Temp", data))
    kept = data.dropna(subset="Ozone")
    assert sim.scaled_residuals.index.equals(kept.index)
    monthly = sim.recalculate_residuals(data["Month"])
    assert (
        monthly.observed_response.to_dict()
        == kept.groupby(kept["Month"].astype(str))["Ozone"].sum().to_dict()
    )
    assert monthly.test_outliers().parameter == {"observations": 5}
    assert monthly.recalculate_residuals() is sim


def test_regrouped_refits_are_rs(r):
    data, group = load("cars"), np.arange(50) % 6
    expected = r(
        """
        set.seed(1)
        sim <- DHARMa::simulateResiduals(lm(dist ~ speed, d), n = 30, refit = TRUE)
        DHARMa::recalculateResiduals(sim, group)$scaledResiduals
        """,
        d=data,
        group=group,
    )
    sim = pycal.simulate_residuals(pycal.lm("dist ~ speed", data), n=30, refit=True)
    grouped = sim.recalculate_residuals(group)
    assert_parity(grouped.values, expected, digits=12)
    assert grouped.test_dispersion().statistic == sim.test_dispersion().statistic


def test_categorical_and_generic_tests_are_rs(r, breaks):
    expected = r(
        """
        set.seed(1)
        sim <- DHARMa::simulateResiduals(glm(breaks ~ wool + tension, poisson, d))
        pdf(NULL); plot.new()
        groups <- DHARMa::testCategorical(sim, d$tension, plot = FALSE)
        largest <- DHARMa::testGeneric(sim, max, plot = FALSE)
        unname(c(groups$uniformity$p.value.cor, unlist(groups$homogeneity[1, 2:3]),
                 largest$statistic, largest$p.value))
        """,
        d=load("warpbreaks"),
    )
    groups, largest = breaks.test_categorical("tension"), breaks.test_generic(np.max)
    found = [
        *groups.uniformity["adjusted"],
        groups.statistic,
        groups.p_value,
        largest.statistic,
        largest.p_value,
    ]
    assert_parity(found, expected, digits=9)


def test_simulations_that_tie_with_the_data_count_on_both_sides():
    y = np.arange(40) < 13
    sim = pycal.simulate_residuals(pycal.glm("y ~ 1", {"y": y}, family="binomial"))
    successes = sim.simulated_response.sum()
    # With an intercept alone, the spread is a function of the whole number k (n - k).
    spread, observed = successes * (40 - successes), 13 * 27
    assert sim.test_dispersion("greater").p_value == (spread >= observed).mean()
    assert sim.test_dispersion("less").p_value == (spread <= observed).mean()


def test_equal_simulations_make_a_step_where_r_stops():
    sim = pycal.create_dharma(np.full((3, 19), 1.5), [1, 1.5, 2], method="traditional")
    assert sim.values.tolist() == [0, 19 / 20, 1]


@pytest.mark.parametrize("power", [1.2, 2, 5, 30])
def test_the_exact_ks_tail_keeps_its_digits_where_rs_is_rounding_noise(power):
    from scipy.stats import kstwo

    test = uniformity_test(((np.arange(60) + 0.5) / 60) ** power)
    assert test.p_value == pytest.approx(kstwo.sf(test.statistic, 60), rel=1e-9, abs=0)


def test_a_one_sided_distance_of_zero_is_certain(r):
    residuals = np.array([0.3, 0.5, 0.7, 0.9, 1.0])
    limit = r("ks.test(x - 1e-12, 'punif', alternative = 'greater')$p.value", x=residuals)
    assert_parity(uniformity_test(residuals, "greater").p_value, limit, digits=10)


@pytest.mark.parametrize("alternative", ["two.sided", "less", "greater"])
def test_the_binomial_outlier_test_is_rs_at_every_count(r, alternative):
    expected = r(
        "sapply(0:30, function(k) with(binom.test(k, 30, 0.2, alternative), c(p.value, conf.int)))",
        alternative=alternative,
    )
    tests = [
        binomial_outlier_test(np.where(np.arange(30) < k, 1, 0.5), 9, "both", alternative) for k in range(31)
    ]
    assert_parity(np.array([[test.p_value, *test.conf_int] for test in tests]).T, expected, digits=10)


def test_a_test_prints_rs_lines(r, breaks):
    expected = r(
        """
        set.seed(1)
        sim <- DHARMa::simulateResiduals(glm(breaks ~ wool + tension, poisson, d))
        capture.output(print(DHARMa::testDispersion(sim, plot = FALSE)))
        """,
        d=load("warpbreaks"),
    )
    lines = [line for line in expected if line and not line.startswith("data:")]
    assert [line for line in str(breaks.test_dispersion()).splitlines() if line] == lines


def test_the_two_panels_show_the_tests_and_three_curves(challenger):
    qq, against = pycal.simulate_residuals(challenger, n=10_000, seed=142857).plot(Figure().subplots(1, 2))
    assert [text.get_text() for text in qq.texts][:2] == [
        "KS test: p = 0.703 (n.s.)",
        "Dispersion test: p = 0.906 (n.s.)",
    ]
    assert against.get_title() == "Quantile test: p = 0.109 (n.s.)"
    assert sum(len(line.get_xdata()) == 23 for line in against.lines) == 3


def test_a_factor_gets_boxes_and_many_rows_a_mean_curve(breaks):
    boxes = breaks.plot_residuals(Figure().subplots(), predictor="tension")
    assert [label.get_text() for label in boxes.get_xticklabels()] == ["L", "M", "H"]
    large = pycal.simulate_residuals(true_model("poisson", 3000)).plot_residuals(Figure().subplots())
    assert np.allclose(large.lines[0].get_ydata(), 0.5, atol=0.05)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: pycal.simulate_residuals(fit, 100), "by name: n=100"),
        (lambda fit: pycal.simulate_residuals(fit, n=1), "n must be at least 2"),
        (lambda fit: pycal.simulate_residuals(fit, n=10**14), "would need"),
        (lambda fit: pycal.simulate_residuals(fit, method="rank"), "'PIT', 'traditional'"),
        (lambda fit: pycal.simulate_residuals(fit, executor=object()), "only for refit=True"),
        (lambda fit: pycal.simulate_residuals(fit.y, fit.fitted_values, refit=True), "needs a model"),
        (lambda fit: pycal.simulate_residuals(fit).test_quantiles("z"), "no column 'z'.*'x'"),
        (lambda fit: pycal.simulate_residuals(fit).test_quantiles([1, 2, 3]), "has 3 values, but .* 23 rows"),
        (lambda fit: pycal.simulate_residuals(fit).test_uniformity("both"), "alternative must be one of"),
        (lambda fit: pycal.simulate_residuals(fit).recalculate_residuals(sel=[1, 23]), "among the 23 rows"),
        (lambda fit: pycal.simulate_residuals(fit).plot(Figure().subplots()), "pair of axes"),
        (lambda fit: pycal.create_dharma(np.ones((50, 23)), fit.y), r"shape is \(50, 23\)"),
        (
            lambda fit: pycal.create_dharma(pd.DataFrame(np.full((23, 20), np.nan)), fit.y),
            "1 has nan in row 1",
        ),
    ],
)
def test_bad_input_is_named(challenger, call, message):
    with pytest.raises(pycal.PycalError, match=message):
        call(challenger)


@pytest.mark.filterwarnings("ignore::pycal.PycalWarning")
def test_a_statistic_that_is_undefined_is_not_significant(r):
    data = pd.DataFrame({"y": [0] * 5, "x": [35, 34, 54, 37, 25]})
    code = """
        library(DHARMa)
        simulated <- simulateResiduals(glm(y ~ x, binomial, d), n = 20)
        variation <- function(y) sd(y) / mean(y)
        c(testDispersion(simulated, plot = FALSE)$p.value,
          testGeneric(simulated, variation, plot = FALSE)$p.value)
    """
    simulated = pycal.simulate_residuals(pycal.glm("y ~ x", data, "binomial"), n=20)
    with np.errstate(invalid="ignore"):
        generic = simulated.test_generic(lambda y: y.std(ddof=1) / y.mean())
    assert_parity([simulated.test_dispersion().p_value, generic.p_value], r(code, d=data))
