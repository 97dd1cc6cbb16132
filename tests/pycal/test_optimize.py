import math

import pytest

import pycal
from pycal.errors import DataError, FitError, PycalWarning
from pycal.numerics.brent import uniroot
from rparity import assert_parity


def test_further_arguments_reach_the_function(r):
    best = pycal.optimize(lambda x, top: -((x - top) ** 2), lower=0, upper=1, maximum=True, top=0.3)
    expected = r("optimize(function(x, top) -(x - top)^2, lower = 0, upper = 1, maximum = TRUE, top = 0.3)")
    assert_parity(vars(best), expected, digits=12, atol=1e-20)


def test_missing_values_are_replaced_with_a_warning():
    with pytest.warns(PycalWarning, match="replaced the value nan by the largest double"):
        assert pycal.optimize(lambda x: x * x if x < 0.5 else math.nan, (-1, 2)).minimum == pytest.approx(0)


@pytest.mark.parametrize(
    ("f", "options", "message"),
    [
        (abs, {}, "needs an interval"),
        (abs, {"interval": (0, math.inf)}, "interval must be a finite number"),
        (abs, {"interval": 3}, "upper must be above 3"),
        (abs, {"interval": (-1e308, 1e308)}, "too wide"),
        (abs, {"interval": (0, 1), "tol": 0}, "tol must be at least"),
        (lambda x: [x, x], {"interval": (0, 1)}, "must return one number"),
        (lambda x: None, {"interval": (0, 1)}, "must return one number"),
    ],
)
def test_bad_input_names_the_cause(f, options, message):
    with pytest.raises(DataError, match=message):
        pycal.optimize(f, **options)


@pytest.mark.parametrize("tol", [0.1, 1e-4, 1e-12])
def test_root_search_stops_where_rs_does(r, tol):
    expected = r("uniroot(function(x) exp(x) - 2 - x, c(0, 9), tol = tol)$root", tol=tol)
    assert_parity(uniroot(lambda x: math.exp(x) - 2 - x, 0, 9, tol), expected, digits=13)


def test_root_search_needs_a_change_of_sign():
    with pytest.raises(FitError, match="does not change sign"):
        uniroot(math.exp, 0, 1)
