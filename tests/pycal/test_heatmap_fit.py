"""The heat map statistic's behaviour, its executor and its plot."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pycal
from pycal.calibration import heatmap


def outcomes_and_predictions(seed, n=500, slope=1.0):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(0, 1.5, n)
    return (slope * log_odds + rng.logistic(size=n) > 0).astype(float), 1 / (1 + np.exp(-log_odds))


def test_a_fifth_of_true_predictions_fall_outside_and_most_wrong_ones():
    def share(seed, slope):
        return pycal.heatmap_fit(*outcomes_and_predictions(seed, slope=slope), span=0.5, seed=seed).statistic

    assert np.mean([share(seed, 1) for seed in range(40)]) == pytest.approx(0.2, abs=0.06)
    assert share(1, 0.3) > 0.6


def test_chunks_and_executors_change_neither_the_result_nor_the_stream(monkeypatch):
    y, p = outcomes_and_predictions(1)
    p[:5] = 0
    whole = pycal.heatmap_fit(y, p, reps=90, seed=4)
    monkeypatch.setattr(heatmap, "_CHUNK_VALUES", 4000)
    monkeypatch.setattr(heatmap, "_STRETCH_VALUES", 1000)
    rng, twin = pycal.Rng(4), pycal.Rng(4)
    with ThreadPoolExecutor(3) as pool:
        chunked = pycal.heatmap_fit(y, p, reps=90, seed=rng, executor=pool)
    assert chunked.points["p_value"].equals(whole.points["p_value"])
    twin.rbinom(90 * 500, 1, p)
    assert rng.runif(1) == twin.runif(1)


def test_the_result_keeps_the_rows_labels_and_pickles():
    y, p = outcomes_and_predictions(2, 50)
    result = pycal.heatmap_fit(pd.Series(y, index=range(100, 150)), p, reps=20, seed=1)
    assert result.points.index.tolist() == list(range(100, 150))
    assert np.array_equal(result.points["predicted"], p)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_the_plot_colours_the_curve_by_its_p_values():
    result = pycal.heatmap_fit(*outcomes_and_predictions(3, slope=0.3), reps=100, seed=1)
    ax = result.plot(Figure().subplots())
    assert ax.get_title().startswith(f"{result.statistic:.0%} outside")
    assert np.allclose(ax.collections[0].get_array(), result.curve["p_value"].rolling(2).mean()[1:])


def test_a_slope_that_rests_on_a_tiny_weight_leaves_a_constant_alone():
    with pytest.warns(pycal.PycalWarning, match="pseudoinverse"):
        result = pycal.heatmap_fit(np.ones(7), [0.8, 0.8, 0.8, 0.6, 0.7, 0.7, 0.8], reps=2)
    assert np.allclose(result.curve["smoothed"], 1)


def test_a_span_too_narrow_for_the_ties_warns():
    y, p = outcomes_and_predictions(4)
    with pytest.warns(pycal.PycalWarning, match="make span bigger"):
        pycal.heatmap_fit(y, p.round(1), span=0.1, reps=10)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"span": "aic2"}, "'aicc', 'gcv'"), ({"span": 0}, "above 0"), ({"reps": 0}, "reps")],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(pycal.DataError, match=message):
        pycal.heatmap_fit(*outcomes_and_predictions(5, 30), **options)


def test_only_a_binary_model_will_do():
    with pytest.raises(pycal.DataError, match="binary outcome"):
        pycal.heatmap_fit(pycal.lm("dist ~ speed", pycal.datasets.load("cars")))
