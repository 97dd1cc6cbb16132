"""Formulas and arguments as they are written in R scripts."""

import numpy as np
import pytest

import pycal
from rparity import assert_parity

CONSTANTS = {"kn": [100, 180], "deg": 2, "centre": 3.2, "edges": np.array([0, 15, 20, 50]), "base": "6"}
IN_R = "kn <- c(100, 180); deg <- 2; centre <- 3.2; edges <- c(0, 15, 20, 50); base <- '6'"


@pytest.fixture
def cars():
    return pycal.datasets.load("mtcars")[["mpg", "cyl", "hp", "wt", "qsec", "gear"]]


@pytest.mark.parametrize(
    "formula",
    [
        "log(mpg) ~ splines::ns(hp, knots = kn) + poly(wt, deg)",
        "mpg ~ I((wt - centre)^deg) + relevel(factor(cyl), ref = base)",
        "mpg ~ cut(qsec, edges, , TRUE) + C(ordered(gear), , 1)",
        "mpg ~ unclass(factor(cyl)) + splines::bs(hp, knots = rep(kn, each = 2))",
        "mpg ~ VGAM::sm.bs(hp, 4) + VGAM::sm.poly(c(VGAM::sm.scale(wt)), 2)",
        "mpg ~ . + I(wt^deg)",
    ],
)
def test_constants_beside_the_data_and_other_spellings(r, cars, formula):
    used = {name: value for name, value in CONSTANTS.items() if name in formula}
    expected = r(f"{IN_R}; f <- lm({formula}, d); list(coef(f), unname(fitted(f)))", d=cars)
    fit = pycal.lm(formula, {**used, **cars})
    assert list(fit.coefficients.index) == list(expected[0].index)
    assert_parity(fit.coefficients, expected[0])
    for rows in (1, 2, 4):
        for new in (cars.head(rows), {**used, **cars.head(rows)}):
            assert_parity(fit.predict(new).to_numpy(), expected[1][:rows])


def test_a_single_value_fills_its_column_inside_a_call_too(r, cars):
    fit = pycal.lm("mpg ~ wt + offset(log(t))", {**cars, "t": 2})
    expected = r(
        "d$t <- 2; unname(predict(lm(mpg ~ wt + offset(log(t)), d), list(wt = 1:2, t = 3:4)))", d=cars
    )
    assert_parity(fit.predict({"wt": [1, 2], "t": [3, 4]}).to_numpy(), expected)


def test_a_column_of_another_length_is_still_refused(cars):
    for formula in ("mpg ~ z", "mpg ~ log(z)", "mpg ~ I(z * wt)", "mpg ~ ."):
        with pytest.raises(pycal.PycalError, match=r"[Ll]ength"):
            pycal.lm(formula, {**cars, "z": [1, 2, 3]})


@pytest.mark.parametrize(
    ("scheme", "labels"),
    [("Treatment", ["[T.6]", "[T.8]"]), ("Sum", ["[S.4]", "[S.6]"]), ("Helmert", ["[H.1]", "[H.2]"])],
)
def test_cars_contrasts_are_r_s_with_other_labels(r, cars, scheme, labels):
    # The labels are those of car 3.1.
    fit = pycal.lm(
        "inverse(mpg) ~ g", cars.assign(g=cars["cyl"].astype(str)), contrasts={"g": f"contr.{scheme}"}
    )
    expected = r(f"unname(coef(lm(1 / mpg ~ C(factor(cyl), contr.{scheme.lower()}), d)))", d=cars)
    assert list(fit.coefficients.index[1:]) == [f"g{label}" for label in labels]
    assert_parity(fit.coefficients.to_numpy(), expected)


@pytest.mark.parametrize(
    "control", ['loess.control("direct", stat = "exact")', {"surface": "direct", "statistics": "exact"}]
)
def test_loess_control(r, cars, control):
    expected = r('loess(mpg ~ hp, d, control = loess.control("direct", stat = "exact"))$s', d=cars)
    assert_parity(pycal.loess("mpg ~ hp", cars, control=control).s, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control": "loess.control(surfce = 'direct')"}, "Did you mean 'surface'"),
        ({"control": "loess.control(s = 'direct')"}, "no argument 's'"),
        ({"control": {"cel": 1}}, "Did you mean 'cell'"),
        ({"control": {"cell": 1}, "cell": 2}, "given twice"),
        ({"control": "system('ls')"}, "control cannot be"),
    ],
)
def test_a_wrong_control_is_named(cars, options, message):
    with pytest.raises(pycal.DataError, match=message):
        pycal.loess("mpg ~ hp", cars, **options)
