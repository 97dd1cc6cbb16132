import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from statsmodels.formula.api import logit

import pycal
from pycal.errors import DataError, PycalWarning
from rparity import assert_parity

NUMBERS = {
    "performance": lambda *given, **options: pycal.performance(*given, B=10, **options).table,
    "roc": lambda *given, **options: np.array(pycal.roc(*given, **options).ci_auc()),
    "decision_curve": lambda *given, **options: pycal.decision_curve(*given, **options).table,
    "hosmer_lemeshow": lambda *given, **options: pycal.hosmer_lemeshow(*given, **options).statistic,
}


def predictions(seed, n=120):
    rng = np.random.default_rng(seed)
    p = 1 / (1 + np.exp(-rng.normal(-0.5, 1.2, n)))
    return (rng.random(n) < p).astype(int), p


@pytest.fixture(scope="module")
def pima():
    return pycal.datasets.load("pima_te").assign(y=lambda d: (d["type"] == "Yes").astype(int))


@pytest.mark.parametrize("numbers", NUMBERS.values(), ids=NUMBERS)
def test_any_model_stands_in_for_its_predictions(numbers, pima):
    fit, theirs = pycal.lrm("type ~ glu + bmi", pima[:200]), logit("y ~ glu + bmi", pima).fit(disp=0)
    features = pima[["glu", "bmi"]]
    classifier = LogisticRegression().fit(features, pima["type"])
    for model, plain in [
        ((fit, pima[200:]), (pima["y"][200:], fit.predict(pima[200:], type="fitted"))),
        ((theirs,), (pima["y"], theirs.predict())),
        ((classifier, features, pima["type"]), (pima["y"], classifier.predict_proba(features)[:, 1])),
    ]:
        assert_parity(numbers(*model), numbers(*plain), atol=1e-9)


@pytest.mark.parametrize("numbers", NUMBERS.values(), ids=NUMBERS)
def test_weights_repeat_rows_and_bad_input_is_named(numbers):
    y, p = predictions(1)
    weights = np.arange(len(y)) % 3
    assert_parity(numbers(y, p, weights=weights), numbers(y.repeat(weights), p.repeat(weights)), atol=1e-12)
    with pytest.raises(DataError, match="not whole numbers"):
        numbers(y, p, weights=weights / 2)
    with pytest.raises(DataError, match="zero or more, but row 0 has -1"):
        numbers(y, p, weights=weights - 1)
    with pytest.raises(DataError, match="only one level: no row has the event"):
        numbers(y * 0, p)


def test_grouped_counts_are_their_trials():
    groups = pd.DataFrame({"x": [1.0, 2, 3, 4], "dead": [1, 4, 6, 9], "alive": [9, 7, 3, 2]})
    fit = pycal.glm("cbind(dead, alive) ~ x", groups, family="binomial")
    counts = groups[["dead", "alive"]].to_numpy()
    y, p = np.tile([1, 0], 4).repeat(counts.ravel()), fit.fitted_values.to_numpy().repeat(counts.sum(axis=1))
    assert_parity(pycal.performance(fit).table, pycal.performance(y, p).table, atol=1e-9)
    assert_parity(pycal.val_prob(fit), pycal.val_prob(p, y), atol=1e-9)


def test_val_prob_without_a_group_counts_its_weights():
    y, p = predictions(2)
    weights = np.arange(len(y)) % 3
    assert_parity(pycal.val_prob(p, y, weights=weights), pycal.val_prob(p.repeat(weights), y.repeat(weights)))


def test_external_gof_test_is_spiegelhalters():
    y, p = predictions(3)
    assert_parity(pycal.gof_test(y, p).statistic, pycal.val_prob(p, y)["S:z"])


def test_curves_pair_by_label_and_over_dropped_rows():
    d = pycal.datasets.load("pima_tr2")
    fits = [pycal.glm(f"type ~ {name}", d, family="binomial") for name in ("glu", "bmi")]
    turned = d[::-1].set_axis(d.index[::-1].astype(str))
    by_model = pycal.roc_test(*map(pycal.roc, fits))
    by_label = pycal.roc_test(
        pycal.roc(turned["type"][::-1], turned["glu"][::-1]), pycal.roc(turned["type"], turned["bmi"])
    )
    assert by_model.paired
    assert_parity(by_label.p_value, by_model.p_value)
    with pytest.raises(DataError, match="cannot be paired"):
        pycal.roc_test(pycal.roc(*predictions(1)), pycal.roc(*predictions(2)), paired=True)


def test_a_turned_curve_and_certain_predictions_are_announced():
    y, p = predictions(4)
    with pytest.warns(PycalWarning, match="lower values count as positive"):
        assert pycal.roc(y, 1 - p).auc == pycal.roc(y, p).auc
    with pytest.warns(PycalWarning, match="1 predictions of exactly 0 or 1, of which 1 were wrong"):
        pycal.performance(np.r_[y, 1], np.r_[p, 0], B=0)


def test_results_print_plot_and_pickle():
    y, p = predictions(5)
    drawn = [
        pycal.performance(y, p, B=20),
        pycal.roc(y, p),
        pycal.decision_curve(y, p),
        pycal.val_prob(p, y, group=np.arange(len(y)) % 2 == 0),
    ]
    for result in [
        *drawn,
        pycal.roc_test(drawn[1], drawn[1]),
        pycal.hosmer_lemeshow(y, p),
        pycal.gof_test(y, p),
    ]:
        assert str(pickle.loads(pickle.dumps(result))) == repr(result)
    for result in drawn:
        assert result.plot(Figure().subplots()).get_legend()


def test_the_intervals_of_c_the_intercept_and_the_slope_cover_the_truth():
    rng, studies, n = np.random.default_rng(2024), 1000, 400
    # With normal markers of equal variance, C and the true log odds are known exactly.
    gap, rate, slope = 1.0, 0.3, 0.8
    log_odds_of = lambda x: np.log(rate / (1 - rate)) + gap * (x - gap / 2)  # noqa: E731
    nodes, masses = np.polynomial.hermite_e.hermegauss(60)
    stated = lambda x, shift=0: 1 / (1 + np.exp(-log_odds_of(x) / slope - 0.4 - shift))  # noqa: E731
    mean_risk = lambda shift: masses @ (rate * stated(nodes + gap, shift) + (1 - rate) * stated(nodes, shift))  # noqa: E731
    truth = np.array(
        [norm.cdf(gap / 2**0.5), brentq(lambda a: mean_risk(a) / masses.sum() - rate, -3, 3), slope]
    )
    covered = np.zeros(3)
    for _ in range(studies):
        y = rng.random(n) < rate
        limits = pycal.performance(y, stated(rng.normal(gap * y)), B=0).table.to_numpy()[:3]
        covered += (limits[:, 1] <= truth) & (truth <= limits[:, 2])
    assert np.all((covered >= 0.93 * studies) & (covered <= 0.97 * studies))
