"""The quantile test and the smooth quantile regression behind it."""

import numpy as np
import pytest

import pycal
from pycal.numerics.bfgs import minimise_bfgs
from pycal.residuals.quantiles import quantile_test, scaled_ranks
from pycal.smoothers.qgam.basis import thin_plate_basis
from pycal.smoothers.qgam.pilot import fit_pilot
from pycal.smoothers.qgam.term_test import _tail
from rparity import assert_parity
from rparity.suites.quantile_test.cases import varied_residuals

QUARTILES = (0.25, 0.5, 0.75)


@pytest.fixture(scope="module")
def challenger():
    fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    return pycal.simulate_residuals(fit, n=10_000, seed=142857)


def test_forty_varied_data_sets_get_rs_p_value(r):
    gaps = []
    for number in range(40):
        inputs = varied_residuals(number, 2300 if number == 39 else None)
        expected = r(
            """
            if (rank) predictor <- rank(predictor) / max(rank(predictor))
            set.seed(1)
            suppressWarnings(DHARMa::testQuantiles(residuals, predictor, plot = FALSE))$p.value
            """,
            **inputs,
        )
        along = scaled_ranks(inputs["predictor"]) if inputs["rank"] else inputs["predictor"]
        gaps.append(abs(quantile_test(inputs["residuals"], along, QUARTILES).p_value - expected))
    print("gaps to R: median, 36th of 40, largest", np.median(gaps), np.sort(gaps)[35], max(gaps))
    assert np.median(gaps) < 1e-5
    assert np.sort(gaps)[35] < 1e-3
    assert max(gaps) < 0.01


def test_challenger_with_and_without_ranks(challenger):
    assert challenger.test_quantiles().p_value == pytest.approx(0.38819795, abs=1e-4)
    assert challenger.test_quantiles(rank=True).p_value == pytest.approx(0.1094177, abs=1e-4)


def test_a_predictor_may_be_named(challenger):
    temperature = pycal.datasets.load("challenger")["x"]
    by_name = challenger.test_quantiles("x", quantiles=[0.5])
    assert by_name.p_value == challenger.test_quantiles(temperature.to_list(), quantiles=[0.5]).p_value
    assert by_name.curves.index.tolist() == sorted(temperature)


def test_row_order_and_the_predictors_units_do_not_matter():
    inputs = varied_residuals(4)
    y, x = inputs["residuals"], inputs["predictor"]
    expected = quantile_test(y, x, QUARTILES).p_values
    assert np.allclose(quantile_test(y[::-1], 1e6 * x[::-1] + 5, QUARTILES).p_values, expected, atol=1e-6)


def test_a_trend_in_the_spread_shows_in_the_outer_quantiles_alone():
    rng = np.random.default_rng(1)
    x = rng.uniform(size=800)
    p_values = quantile_test(0.5 + x * rng.uniform(-0.5, 0.5, 800), x, QUARTILES).p_values
    assert p_values[[0.25, 0.75]].max() < 1e-6 < 0.01 < p_values[0.5]


@pytest.mark.parametrize(
    ("residuals", "predictor", "message"),
    [
        (np.linspace(0, 1, 20), np.arange(20.0) % 2, "3 distinct"),
        (np.ones(20), np.arange(20.0), "All the values"),
    ],
)
def test_what_cannot_be_fitted_is_nan_with_the_reason(residuals, predictor, message):
    with pytest.warns(pycal.PycalWarning, match=message):
        assert np.isnan(quantile_test(residuals, predictor, [0.5]).p_value)


@pytest.mark.parametrize("quantiles", [[0.5, 1], [], [-0.1]])
def test_quantiles_lie_between_zero_and_one(challenger, quantiles):
    with pytest.raises(pycal.DataError, match="between 0 and 1"):
        challenger.test_quantiles(quantiles=quantiles)


def test_the_mean_curve_is_mgcvs(r):
    data = pycal.datasets.load("mcycle")
    y = data["accel"].to_numpy()
    pilot = fit_pilot(thin_plate_basis(data["times"].to_numpy(), 10), y)
    expected = r("as.vector(fitted(mgcv::gam(accel ~ s(times), data = d)))", d=data)
    assert_parity(y - pilot.residuals, expected, digits=8, floor=1)


@pytest.mark.parametrize(("ones", "fraction"), [(0, 0.01), (0, 0.6), (1, 0.3), (6, 0.95)])
def test_the_smooth_terms_tail_is_davies_at_a_tight_tolerance(r, ones, fraction):
    statistics = [0.5, 4.0, 15.0, 30.0]
    expected = r(
        """
        pair <- (1 + fraction + c(1, -1) * sqrt(1 - fraction^2)) / 2
        mgcv::psum.chisq(statistics, c(rep(1, ones), pair), tol = 1e-9, nlim = 1e8)
        """,
        statistics=statistics,
        ones=ones,
        fraction=fraction,
    )
    assert_parity([_tail(each, ones, fraction) for each in statistics], expected, digits=8, atol=2e-9)


def test_bfgs_stops_where_optim_does(r):
    expected = r(
        """
        optim(c(-1.2, 1), function(p) 100 * (p[2] - p[1]^2)^2 + (1 - p[1])^2 + 1000,
              function(p) c(-400 * p[1] * (p[2] - p[1]^2) - 2 * (1 - p[1]), 200 * (p[2] - p[1]^2)),
              method = "BFGS")$par
        """
    )
    found = minimise_bfgs(
        lambda p: 100 * (p[1] - p[0] ** 2) ** 2 + (1 - p[0]) ** 2 + 1000,
        lambda p: np.array([-400 * p[0] * (p[1] - p[0] ** 2) - 2 * (1 - p[0]), 200 * (p[1] - p[0] ** 2)]),
        np.array([-1.2, 1]),
    )
    assert_parity(found, expected, digits=9)
