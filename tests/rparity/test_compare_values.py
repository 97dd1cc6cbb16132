import numpy as np
import pandas as pd
import pytest

import rparity
from rparity import assert_parity
from rparity.compare.tolerance import Tolerance
from rparity.compare.walk import compare

COEFFICIENTS = pd.Series({"(Intercept)": -15.04, "dose": 0.4182})
TABLE = pd.DataFrame({"estimate": [1.0, -2.0], "p": [0.5, 1e-20]}, index=["a", "b"])


@pytest.mark.parametrize(
    ("port", "r"),
    [
        (1.0000009, 1.0),
        ([1.0, -1.1, 3e-17], [1.0, -1.1, 0.0]),
        ([1.0, -0.9, 0.0], [1.0, -0.9, 3e-17]),
        ([np.nan, np.inf, None], [rparity.NA_REAL, np.inf, np.nan]),
        (COEFFICIENTS[::-1], COEFFICIENTS),
        (COEFFICIENTS.to_numpy(), COEFFICIENTS),
        (COEFFICIENTS.to_dict(), COEFFICIENTS),
        (COEFFICIENTS.set_axis(["Intercept", "dose"]), COEFFICIENTS),
        (TABLE.iloc[::-1, ::-1], TABLE),
        (pd.Series([5.0, 6.0], index=[0, 2]), pd.Series([5.0, 6.0], index=["1", "3"])),
        (pd.Series([14, 11], index=[8, 4]), pd.Series([11, 14], index=["4", "8"])),
        (np.array([2.0]), 2.0),
        (pd.array([1, None], dtype="Int64"), np.array([1.0, np.nan])),
        (["a", None], pd.Categorical(["a", None])),
        ({"a": [1, 2], "b": {"c": "x"}}, {"b": {"c": "x"}, "a": np.array([1.0, 2.0])}),
        ([[1, 2], [3, 4]], np.array([[1.0, 2.0], [3.0, 4.0]])),
        (TABLE.assign(term=["a", "b"]), TABLE.assign(term=["a", "b"], estimate=[1 + 1e-9, -2])),
        (pd.to_datetime(["2020-01-01"]), np.array(["2020-01-01"], dtype="M8[D]")),
    ],
)
def test_agrees(port, r):
    assert_parity(port, r)


@pytest.mark.parametrize(
    ("port", "r", "message"),
    [
        (1.000002, 1.0, r"R 1   port 1\.000002   5\.6 digits agree"),
        (1e-9, 1e-30, "0 digits"),
        ([1.0, -1.0, 1e-9], [1.0, -1.0, 1e-30], r"value\[2\]"),
        ([1e6, 1e-9], [1e6, 1e-30], r"value\[1\]"),
        (TABLE.replace(1e-20, 1e-30), TABLE, r'value\["b", "p"\]'),
        (COEFFICIENTS * [1, -1], COEFFICIENTS, r'value\["dose"\]   R 0.4182   port -0.4182   0 digits agree'),
        (COEFFICIENTS.set_axis(COEFFICIENTS.index[::-1]), COEFFICIENTS, "2 of 2 elements differ"),
        (
            COEFFICIENTS.set_axis(["(Intercept)", "age"]),
            COEFFICIENTS,
            'only R has "dose"; only the port has "age"',
        ),
        (pd.Series([11, 14], index=[4, 9]), pd.Series([11, 14], index=["4", "8"]), 'only R has "8"'),
        (np.where(np.arange(10**5) == 777, 1.001, 1), np.ones(10**5), r"value\[777\].*1 of 100000"),
        (1.0, np.ones(3), "R has 3 values and the port 1 value"),
        (np.ones((3, 1)), np.ones(3), "R has 3 values and the port shape 3 x 1"),
        (np.ones((2, 3)), np.ones((3, 2)), "shape 3 x 2"),
        ([], [1.0], "R has 1 value and the port 0 values"),
        ([1.0, np.nan], [1.0, 2.0], "R 2   port NA"),
        (np.inf, -np.inf, "R -inf   port inf"),
        (1e308, np.inf, "R inf"),
        ("1", 1.0, 'port "1"'),
        (None, 1.0, "the port has no value"),
        ({"a": 1}, {"a": 1, "b": 2}, 'only R has "b"'),
        ({"a": [{"b": 1}]}, {"a": [{"b": 2}]}, r'value\["a"\]\[0\]\["b"\]'),
        ("one\ntwo", "one\n2", "line 2"),
    ],
)
def test_differs_and_says_where(port, r, message):
    with pytest.raises(AssertionError, match=message):
        assert_parity(port, r)


@pytest.mark.parametrize("nothing", [None, [], {}, np.empty((0, 3)), pd.DataFrame(), {"a": []}])
def test_comparing_nothing_is_an_error(nothing):
    with pytest.raises(rparity.NothingCompared):
        assert_parity(nothing, nothing)


def test_worst_element_sets_the_digits():
    (comparison,) = compare([1 + 1e-12, 2 + 2e-8], [1.0, 2.0], Tolerance())
    assert comparison.digits == pytest.approx(8, abs=1e-3)


def test_tolerances():
    assert_parity(1.001, 1.0, rtol=1e-2)
    assert_parity(1e-9, 1e-30, atol=1e-8)
    assert_parity([1.0, 1.1e-9], [1.0, 1e-9], floor=1e-2)
    for strict in ({"rtol": 0}, {"digits": 16}):
        with pytest.raises(AssertionError):
            assert_parity(0.1 + 0.2, 0.3, **strict)


@pytest.mark.parametrize(
    "options", [{"rtol": 1}, {"rtol": np.nan}, {"digits": 0}, {"atol": np.inf}, {"rtol": 0.1, "digits": 1}]
)
def test_tolerance_that_cannot_fail_is_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        assert_parity(1.0, 1.0, **options)
