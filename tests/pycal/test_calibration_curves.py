import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import pycal
from pycal.errors import DataError

METHODS = (pycal.loess_calibration, pycal.kernel_calibration)


@pytest.fixture(scope="module")
def fit():
    return pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")


def predictions(seed, n, decimals=6):
    rng = np.random.default_rng(seed)
    p = rng.beta(1, 2, n).round(decimals).clip(0.001, 0.999)
    return (rng.random(n) < p**0.8) * 1.0, p


@pytest.mark.filterwarnings("ignore::pycal.errors.PycalWarning")
def test_optimize_stops_at_rs_local_span(fit):
    data = {"y": fit.y, "eta": fit.linear_predictors}

    def distance(span):
        return (
            (pycal.loess("y ~ eta", data, span=span, degree=1).fitted_values - fit.fitted_values) ** 2
        ).sum()

    best = pycal.optimize(distance, (0.1, 1))
    assert (best.minimum, best.objective) == pytest.approx((0.9222360742, 0.1080581844), abs=5e-11)


def test_challenger_spans_and_bandwidths(fit):
    closest = pycal.loess_calibration(fit, span="closest")
    assert (closest.span, closest.objective) == pytest.approx((1, 0.0526250), abs=5e-8)
    assert pycal.kernel_calibration(fit).bw == pytest.approx(0.6791762, abs=5e-8)
    kernel = pycal.kernel_calibration(fit, bw="closest")
    assert (kernel.bw, kernel.objective) == pytest.approx((1.0841928, 0.2442940), abs=5e-8)


@pytest.mark.filterwarnings("ignore::pycal.errors.PycalWarning")
@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1), st.integers(30, 250), st.sampled_from([1, 2, 6]))
def test_no_span_comes_closer_than_the_closest(seed, n, decimals):
    y, p = predictions(seed, n, decimals)

    def distance(span):
        try:
            return pycal.loess_calibration(y, p, span=span).objective
        except DataError:
            return np.inf

    spans = ((np.arange(n // 10, n + 1) + 0.5) / n).clip(0.1, 1)
    assert distance("closest") == pytest.approx(min(map(distance, spans)), rel=1e-10)


@pytest.mark.parametrize("method", METHODS)
def test_plain_predictions_give_the_models_curve_without_a_band(fit, method):
    labels = [f"launch {number}" for number in range(23)]
    plain = pickle.loads(pickle.dumps(method(pd.Series(fit.y, index=labels), fit.fitted_values.to_numpy())))
    np.testing.assert_allclose(plain.smoothed, method(fit).smoothed, atol=1e-9)
    assert list(plain.table.index) == labels
    assert "lower" not in plain.table
    assert np.isnan(plain.share_outside)
    assert "outside" not in repr(plain)


@pytest.mark.parametrize("method", METHODS)
def test_certain_predictions_use_the_probability_scale(method):
    y, p = predictions(1, 200)
    p[:2] = 0, 1
    result = method(y, p)
    assert result.scale == "probability"
    assert result.curve["smoothed"].between(0, 1).all()
    with pytest.raises(DataError, match="exactly 0 or 1"):
        method(y, p, scale="link")


@pytest.mark.parametrize("method", METHODS)
def test_rows_of_weight_zero_are_left_out(method):
    data = pycal.datasets.load("challenger").assign(w=np.arange(23) % 6 > 0)
    weighted = method(pycal.glm("y ~ x", data, family="binomial", weights=data["w"] * 1.0))
    dropped = method(pycal.glm("y ~ x", data[data["w"]], family="binomial"))
    pd.testing.assert_frame_equal(weighted.table, dropped.table, atol=1e-7)


@pytest.mark.filterwarnings("ignore::pycal.errors.PycalWarning")
@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1), st.sampled_from(METHODS))
def test_row_order_does_not_matter_even_among_identical_rows(seed, method):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.integers(0, 3, (103, 3)) * 0.7 + 0.1, columns=list("abc"))
    data["y"] = rng.random(103) < 0.2 + 0.3 * data["a"]
    first, second = (
        method(pycal.glm("y ~ a * b + c", rows, family="binomial")).smoothed.sort_index()
        for rows in (data, data.sample(frac=1, random_state=1))
    )
    np.testing.assert_allclose(second, first, atol=1e-8)


@pytest.mark.parametrize("scale", ["link", "probability"])
def test_the_drawn_band_passes_through_the_rows_own(fit, scale):
    result = pycal.loess_calibration(fit, scale=scale)
    for column in ("lower", "upper", "predicted", "smoothed"):
        drawn = np.interp(result.table["x"], result.curve["x"], result.curve[column])
        np.testing.assert_allclose(drawn, result.table[column], atol=0.005)


def test_curves_of_one_model_share_its_band(fit):
    ax = Figure().subplots()
    for method in METHODS:
        assert method(fit).plot(ax) is ax
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels == ["95% band of the model", "Model", "LOESS (span 0.75)", "Kernel (bandwidth 0.679)"]
    assert len({line.get_linestyle() for line in ax.lines}) == 3


def test_many_rows_are_drawn_with_few_marks():
    ax = pycal.loess_calibration(*predictions(2, 200_000)).plot(Figure().subplots())
    assert len(ax.collections[0].get_offsets()) + sum(len(line.get_xdata()) for line in ax.lines) < 2000


def test_windows_without_points_are_refused_not_drawn_as_zero():
    p = np.repeat([0.4, 0.7], [90, 10])
    with pytest.raises(DataError, match="only 2 distinct predictions"):
        pycal.loess_calibration(np.arange(100) % 2, p)


@pytest.mark.parametrize("method", METHODS)
def test_bad_input_names_the_cause(fit, method):
    with pytest.raises(DataError, match="predictions that differ"):
        method([0, 1, 1], [0.5, 0.5, 0.5])
    with pytest.raises(DataError, match="level must be between 0 and 1"):
        method(fit, level=95)
    with pytest.raises(DataError, match="binary outcome"):
        method(pycal.lm("dist ~ speed", pycal.datasets.load("cars")))


def test_the_probability_scale_also_has_rs_name(r):
    launches = pycal.datasets.load("challenger")
    expected = r("bw.SJ(predict(glm(y ~ x, binomial, d), type = 'response'))", d=launches[["x", "y"]])
    curve = pycal.kernel_calibration(pycal.glm("y ~ x", launches, "binomial"), scale="response")
    assert curve.bw == pytest.approx(expected, rel=1e-8)
