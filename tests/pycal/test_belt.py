import math
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import optimize, special, stats
from support import slow_belt

import pycal
import rparity
from pycal.calibration.belt.bands import ranges_off_diagonal
from pycal.calibration.belt.distribution import NullDistribution
from pycal.calibration.belt.likelihood import Likelihood
from rparity.ports.pycal_port import belt as port
from rparity.suites import find_suites, shipped_recordings

CUTOFF = stats.chi2.ppf(0.95, 1)
FIRST = {"external": (1, 2), "internal": (2, 1)}  # the first degree, and its degrees of freedom


@pytest.fixture(scope="module")
def challenger():
    return pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")


def drawn(seed, log_odds, truth=lambda x: x):
    rng = np.random.default_rng(seed)
    x = log_odds(rng)
    return (rng.random(x.size) < special.expit(truth(x))) * 1.0, special.expit(x)


def ordinary(seed, size=200, truth=lambda x: x):
    return drawn(seed, lambda rng: rng.normal(-0.5, 1.3, size), truth)


def test_challenger_has_givitir_s_published_result(challenger):
    belt = pycal.calibration_belt(challenger)
    assert (belt.devel, belt.m, belt.n) == ("internal", 3, 23)
    assert belt.statistic == pytest.approx(5.783458449, abs=5e-10)
    assert belt.p_value == pytest.approx(0.541678, abs=1e-6)


@pytest.fixture(scope="module")
def recorded():
    """The inputs of the suite's belts, each with givitiR's answer."""
    (suite,) = find_suites(["calibration_belt"])
    inputs = [suite.inputs_of(case) for case in suite.cases() if not case.refused]
    with rparity.R(recordings=shipped_recordings(suite), mode="replay") as r:
        return [(each, r.evaluate(suite.r_code, each).value) for each in inputs]


def test_recorded_belts_cover_every_degree_and_typically_agree_to_four_decimals(recorded):
    covered, medians = set(), []
    for inputs, theirs in recorded:
        ours = port.calibration_belt(**inputs)
        covered.add((inputs["devel"], theirs["m"]))
        medians.append(np.median([np.abs(theirs[side] - ours[side]) for side in ("lower", "upper")]))
    assert covered == {(devel, m) for devel, (first, _) in FIRST.items() for m in range(first, 5)}
    assert len(medians) >= 30
    assert np.median(medians) < 1e-4


def test_givitir_s_boundaries_give_givitir_s_ranges(recorded):
    # Where a band grazes the diagonal, givitiR's small errors in the boundary add or remove a range.
    for _, theirs in recorded:
        grid = theirs["grid"]
        lowers, uppers = (theirs[side].reshape(-1, grid.size) for side in ("lower", "upper"))
        for lower, upper, over, under in zip(lowers, uppers, theirs["over"], theirs["under"], strict=True):
            found = ranges_off_diagonal(grid, lower, upper)
            assert np.ravel(found["over"]) == pytest.approx(over, abs=1e-10)
            assert np.ravel(found["under"]) == pytest.approx(under, abs=1e-10)


def launches():
    fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    return fit.y, fit.fitted_values.to_numpy()


HARD = {
    "the 23 launches": (launches, {"devel": "internal"}),
    "23 rows": (lambda: ordinary(1, 23), {}),
    "predictions down to 1e-12": (lambda: drawn(2, lambda rng: np.linspace(-27.63, 3, 150)), {"thres": 0}),
    "two far predictions": (
        lambda: drawn(3, lambda rng: np.append(rng.normal(0, 1.5, 300), [-27.63, -19])),
        {"thres": 0},
    ),
    "events at tiny predictions": (
        lambda: drawn(4, lambda rng: rng.uniform(-27.63, 5, 200), lambda x: 0.1 * x + 1),
        {},
    ),
    "heavy ties": (lambda: drawn(5, lambda rng: rng.integers(-2, 3, 2000) * 1.0), {"thres": 0}),
    "many rows on a steep curve": (lambda: ordinary(6, 3000, lambda x: 2 * x**3 - 3 * x), {}),
    "degree 6": (lambda: ordinary(7, 400), {"thres": 0, "max_deg": 6}),
}


@pytest.mark.parametrize("name", HARD)
def test_boundary_matches_an_independent_solver(name):
    make, options = HARD[name]
    outcomes, predictions = make()
    belt = pycal.calibration_belt(outcomes, predictions, **options)
    first, df = FIRST[belt.devel]
    cutoff = stats.chi2.ppf(options.get("thres", 0.95), 1)
    for level, band in belt.bounds.items():
        if cutoff:
            allowance = optimize.brentq(
                lambda t, level=level: slow_belt.tail(t, df, belt.m - first, cutoff) - (1 - level), 0, 60
            )
        else:
            allowance = stats.chi2.ppf(level, df + belt.m - first)
        for place in (0, 45, 100, 160, 199):
            expected = slow_belt.boundary(outcomes, predictions, belt.m, allowance, belt.grid[place])
            assert band.iloc[place].to_numpy() == pytest.approx(expected, abs=1e-8, rel=0)


@pytest.mark.parametrize("df", [1, 2])
@pytest.mark.parametrize("added", [0, 1, 2, 3])
@pytest.mark.parametrize("excess", [1e-3, 2, 17, 200])
def test_tail_matches_nested_quadrature(df, added, excess):
    statistic = added * CUTOFF + excess
    expected = slow_belt.tail(statistic, df, added, CUTOFF)
    assert NullDistribution(df, added, CUTOFF).tail(statistic) == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("added", range(8))
def test_without_a_threshold_the_statistic_is_chi_square(added):
    distribution = NullDistribution(2, added, 0.0)
    assert distribution.quantile(0.999) == pytest.approx(stats.chi2.ppf(0.999, 2 + added), rel=1e-10)
    assert distribution.tail(900) == pytest.approx(stats.chi2.sf(900, 2 + added), rel=1e-10, abs=0)


def test_the_degree_rises_where_r_s_glm_breaks_down(r):
    outcomes, predictions = drawn(225, lambda rng: np.append(rng.normal(0, 1.5, 22), [-27, -20]))
    log_odds = special.logit(predictions)
    code = "suppressWarnings(glm(y ~ poly(x, 3, raw = TRUE), binomial))$deviance"
    quadratic, cubic = (slow_belt.least_deviance(np.vander(log_odds, size), outcomes)[0] for size in (3, 4))
    assert r(code, y=outcomes, x=log_odds) > quadratic > cubic + CUTOFF
    assert pycal.calibration_test(outcomes, predictions, devel="internal", max_deg=3).m == 3


def test_a_tiny_p_value_keeps_its_digits():
    test = pycal.calibration_test(*ordinary(8, 400, lambda x: 1 + 0.3 * x**2))
    expected = slow_belt.tail(test.statistic, 2, test.m - 1, CUTOFF)
    assert 0 < expected < 1e-40
    assert test.p_value == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("devel", FIRST)
def test_a_true_model_is_rejected_at_the_nominal_rate(devel):
    p_values = []
    for seed in range(1500):
        outcomes, predictions = ordinary(seed, 1000)
        if devel == "internal":
            data = {"y": outcomes, "x": special.logit(predictions)}
            predictions = pycal.glm("y ~ x", data, family="binomial").fitted_values
        p_values.append(pycal.calibration_test(outcomes, predictions, devel=devel).p_value)
    for rate in (0.05, 0.2):
        assert stats.binomtest(int(np.sum(np.array(p_values) < rate)), len(p_values), rate).pvalue > 0.01


@settings(derandomize=True, deadline=None, max_examples=40)
@given(seed=st.integers(0, 10**6), size=st.integers(40, 600), bend=st.floats(-0.5, 0.5))
def test_bands_nest_ignore_row_order_and_mirror_with_the_outcome(seed, size, bend):
    outcomes, predictions = ordinary(seed, size, lambda x: x + bend * x**2)
    assume(Likelihood(outcomes, special.logit(predictions)).separating_degree() > 4)
    belt = pycal.calibration_belt(outcomes, predictions)
    wide, narrow = belt.bounds[0.95].to_numpy(), belt.bounds[0.8].to_numpy()
    assert np.all(np.diff([wide[:, 0], narrow[:, 0], narrow[:, 1], wide[:, 1]], axis=0) >= 0)
    if belt.p_value > 0.05:
        assert belt.intersections[0.95] == {"over": [], "under": []}
    order = np.random.default_rng(seed).permutation(size)
    mirrored = pycal.calibration_belt(1 - outcomes[order], 1 - predictions[order])
    assert mirrored.statistic == pytest.approx(belt.statistic, abs=1e-9)
    assert 1 - mirrored.bounds[0.95].to_numpy()[::-1, ::-1] == pytest.approx(wide, abs=1e-8)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(["event", "other", "both"]), min_size=2, max_size=7))
def test_separating_degree_agrees_with_linear_programming(kinds):
    rows = [
        (x, y) for x, kind in enumerate(kinds) for y in {"event": [1], "other": [0], "both": [0, 1]}[kind]
    ]
    x, y = np.array(rows, dtype=float).T
    assume(0 < y.sum() < y.size)
    found = Likelihood(y, x).separating_degree()
    for degree in range(len(kinds)):
        margins = (2 * y - 1)[:, None] * np.vander(x - 3, degree + 1)
        widest = optimize.linprog(-margins.sum(axis=0), -margins, np.zeros(y.size), bounds=(-1, 1))
        assert (-widest.fun > 1e-7) == (degree >= found)


def test_missing_pairs_are_dropped_and_counted():
    outcomes, predictions = ordinary(9)
    holes = pd.Series(outcomes).astype("Int64").mask(np.arange(200) < 3)
    test = pycal.calibration_test(holes, np.where(np.arange(200) == 7, np.nan, predictions))
    kept = np.setdiff1d(np.arange(200), [0, 1, 2, 7])
    assert (test.n, test.dropped) == (196, 4)
    assert test.statistic == pycal.calibration_test(outcomes[kept], predictions[kept]).statistic
    assert "dropped for missing values: 4" in str(test)


RISING = np.linspace(0.1, 0.88, 8)
MIXED = np.array([0, 1, 0, 0, 1, 0, 1, 1])


@pytest.mark.parametrize(
    ("outcomes", "predictions", "options", "message"),
    [
        (MIXED, np.append(RISING[1:], 1), {}, "1 of the 8 predictions are exactly 0 or 1"),
        (MIXED, RISING * 100, {}, "Divide percentages by 100"),
        (MIXED + 1, RISING, {}, "Outcomes must be 0 or 1, but row 1 has 2"),
        (RISING, MIXED, {}, "The outcomes come before the predictions"),
        (RISING > 0.5, RISING, {}, "complete separation"),
        (RISING < 0.5, RISING, {}, "complete separation"),
        (np.eye(8)[3], RISING, {}, "at least 2 events and 2 non-events, but these rows have 1 and 7"),
        (MIXED, np.full(8, 0.3), {}, "All the predictions are equal"),
        (MIXED, np.repeat([0.3, 0.6], 4), {"devel": "internal"}, "needs 3 distinct predictions"),
        (np.abs(RISING - 0.4) < 0.2, RISING, {}, "Set max_deg=1"),
        (MIXED[1:], RISING, {}, "lengths must be equal"),
        (MIXED, RISING, {"devel": "both"}, "devel must be one of"),
        (MIXED, RISING, {"thres": 95}, "thres must lie between 0 and 1"),
        (MIXED, RISING, {"devel": "internal", "max_deg": 1}, "max_deg for internal validation"),
        (MIXED, RISING, {"max_deg": 30}, "max_deg can be at most 8"),
        (MIXED, RISING, {"conf_levels": (80, 95)}, "conf_levels must lie between 0 and 1"),
        (MIXED, RISING, {"n_points": 10**9}, "n_points can be at most"),
        (MIXED, RISING, {"subset": np.arange(8)}, "True or False for each row"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(outcomes, predictions, options, message):
    with pytest.raises(pycal.DataError, match=re.escape(message)):
        pycal.calibration_belt(outcomes, predictions, **options)


def test_a_separating_polynomial_gives_the_limiting_statistic_and_a_warning():
    outcomes = np.abs(RISING - 0.4) < 0.2
    with pytest.warns(pycal.PycalWarning, match="a polynomial of degree 2 splits"):
        test = pycal.calibration_test(outcomes, RISING)
    assert test.statistic == pytest.approx(
        -2 * np.log(np.where(outcomes, RISING, 1 - RISING)).sum(), rel=1e-10
    )


def test_fitted_predictions_warn_under_external_validation(challenger):
    with pytest.warns(pycal.PycalWarning, match='use devel="internal"') as caught:
        pycal.calibration_test(challenger.y, challenger.fitted_values)
    assert caught[0].filename == __file__


def test_the_belt_prints_plots_and_survives_pickling():
    belt = pickle.loads(pickle.dumps(pycal.calibration_belt(*ordinary(10, 600, lambda x: 0.4 * x))))
    ((start, stop),) = belt.intersections[0.95]["over"]
    assert math.isclose(start, belt.grid[0])
    assert f"{start:.2f} to {stop:.2f}" in str(belt)
    ax = belt.plot(Figure().subplots())
    assert len(ax.collections) == 2
    assert ax.texts[0].get_text() == f"Polynomial degree: {belt.m}\np < 0.001\nn = 600"
    assert ax.tables[0][1, 2].get_text().get_text() == f"{start:.2f} to {stop:.2f}"
