import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import pycal
from pycal.errors import DataError
from pycal.smoothers.lowess_kernel import interpolate_rows, lowess_rows
from rparity import assert_parity

quick = settings(max_examples=30, deadline=None, derandomize=True)


@quick
@given(st.integers(0, 2**32 - 1), st.integers(20, 400), st.integers(0, 3))
def test_row_order_does_not_matter_and_lines_are_kept(seed, n, passes):
    rng = np.random.default_rng(seed)
    x, y, order = rng.normal(size=n).round(1), rng.normal(size=n), rng.permutation(n)
    curve, shuffled = pycal.lowess(x, y, iter=passes), pycal.lowess(x[order], y[order], iter=passes)
    np.testing.assert_allclose(shuffled.to_frame(), curve.to_frame(), atol=1e-10)
    np.testing.assert_allclose(pycal.lowess(x, 2 - 3 * x, f=1, iter=0).y, 2 - 3 * curve.x, atol=1e-10)


def test_one_argument_is_a_table_or_a_series(r):
    cars = pycal.datasets.load("cars")
    assert_parity(vars(pycal.lowess(cars)), r("lowess(d)", d=cars), digits=9)
    assert_parity(vars(pycal.lowess(cars["dist"])), r("lowess(d$dist)", d=cars), digits=9)


def test_rows_are_smoothed_and_interpolated_separately(r):
    rng = np.random.default_rng(1)
    x, y = np.sort(rng.random((3, 40)).round(2)), rng.integers(0, 2, (3, 40)) * 1.0
    at = np.array([0.5, 0.0, x[0, 0], 0.25, x[1, -1], 1.1])
    code = "t(sapply(1:3, function(k) approx(lowess(x[k, ], y[k, ], iter = 0), xout = at, ties = min)$y))"
    assert_parity(interpolate_rows(x, lowess_rows(x, y), at), r(code, x=x, y=y, at=at), digits=12)


def test_plot_adds_a_line_and_leaves_the_labels():
    ax = Figure().subplots()
    ax.scatter([10], [20])
    ax.set_xlabel("Speed")
    curve = pycal.lowess(pycal.datasets.load("cars"))
    np.testing.assert_array_equal(curve.plot(ax).lines[0].get_xydata(), curve.to_frame())
    assert ax.get_xlabel() == "Speed"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [1, 2], "y": [1]}, "lengths must be equal"),
        ({"x": [], "y": []}, "at least one point"),
        ({"x": np.ones((4, 3))}, "two columns"),
        ({"x": 3.0, "y": 1.0, "iter": -1}, "iter must be at least 0"),
        ({"x": [1, 2], "y": [1, 2], "delta": -1}, "delta must be at least 0"),
    ],
)
def test_bad_input_names_the_cause(arguments, message):
    with pytest.raises(DataError, match=message):
        pycal.lowess(**arguments)
