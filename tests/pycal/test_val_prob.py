import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import pycal
from pycal.errors import DataError, PycalWarning
from rparity import assert_parity


def predictions(seed, n=80):
    rng = np.random.default_rng(seed)
    p = rng.uniform(0.02, 0.98, n).round(2)
    return p, (rng.random(n) < p**1.5).astype(int)


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_swapping_the_outcome_and_the_row_order_flips_only_the_intercept(seed):
    p, y = predictions(seed)
    first, second = pycal.val_prob(p, y), pycal.val_prob(1 - p[::-1], 1 - y[::-1])
    second["Intercept"] *= -1
    # lowess interpolates from the left, so its curve is not quite symmetric.
    smoothed = ["Emax", "E90", "Eavg"]
    assert_parity(second.drop(smoothed), first.drop(smoothed), digits=8, atol=1e-10)


def test_a_model_stands_in_for_its_predictions():
    fit = pycal.lrm("type ~ rcs(age, 3) + glu", pycal.datasets.load("pima_tr2"))
    new = pycal.datasets.load("pima_te")
    assert_parity(
        pycal.val_prob(fit, new), pycal.val_prob(fit.predict(new, type="fitted"), new["type"]), digits=10
    )


def test_constant_predictions_get_each_value_under_its_own_name(r):
    y = predictions(1)[1]
    code = """
    z <- sum(y - 0.3) / sqrt(length(y) * 0.3 * 0.7)
    gap <- abs(mean(y) - 0.3)
    c(Emax = gap, E90 = gap, Eavg = gap, `S:z` = z, `S:p` = 2 * pnorm(-abs(z)))
    """
    assert_parity(pycal.val_prob(np.full(len(y), 0.3), y).iloc[-5:], r(code, y=y), digits=12)


def test_certain_predictions_are_reported():
    p, y = predictions(2)
    with pytest.warns(PycalWarning, match="2 predictions of exactly 0 or 1 were left out"):
        pycal.val_prob(np.r_[p, 0, 1], np.r_[y, 0, 1])


def test_the_plot_groups_every_row_and_survives_pickling():
    p, y = np.linspace(0.05, 0.95, 80), predictions(3)[1]
    ax = pickle.loads(pickle.dumps(pycal.val_prob(p, y))).plot(Figure().subplots(), g=4)
    lines = {line.get_label(): line for line in ax.lines}
    assert list(lines) == ["Ideal", "Logistic calibration", "Nonparametric", "Grouped observations"]
    assert lines["Grouped observations"].get_ydata() == pytest.approx(y.reshape(4, 20).mean(axis=1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p, y: pycal.val_prob(p), "and the outcomes y"),
        (lambda p, y: pycal.val_prob(p, y, logit=p), "probabilities p or their logit"),
        (lambda p, y: pycal.val_prob(y, p), "val_prob takes the predictions first"),
        (lambda p, y: pycal.val_prob(100 * p, y), "between 0 and 1"),
        (lambda p, y: pycal.val_prob(p, 0 * y), "needs both outcomes"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(DataError, match=message):
        call(*predictions(4))
