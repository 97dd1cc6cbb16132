"""anova and drop1: dispatch, scope, warnings and refusals."""

import pickle

import pytest

import pycal
from pycal import DataError, PycalWarning
from rparity import assert_parity

load = pycal.datasets.load


def test_negative_binomial_tail_is_computed_directly(r):
    data = load("warpbreaks").assign(hint=lambda frame: frame["breaks"] // 10)
    with pytest.warns(PycalWarning, match="theta"):
        table = pycal.anova(pycal.glm_nb("breaks ~ 1", data), pycal.glm_nb("breaks ~ hint", data))
    statistic, p_value = table.iloc[1, -2:]
    assert p_value < 1e-16
    assert_parity(p_value, r("pchisq(x, 1, lower.tail = FALSE)", x=round(statistic, 4)), digits=4)


def test_table_keeps_its_heading_through_pickling():
    table = pickle.loads(pickle.dumps(pycal.anova(pycal.lm("dist ~ speed", load("cars")))))
    assert str(table).startswith("Analysis of Variance Table\n\nResponse: dist\n")


@pytest.mark.parametrize("scope", ["wt:hp", ["wt:hp"], "~ hp:wt", ". ~ . - wt - hp - qsec"])
def test_scope_is_labels_or_a_formula(scope):
    fit = pycal.lm("mpg ~ wt * hp + qsec", load("mtcars"))
    assert list(pycal.drop1(fit, scope).index) == ["<none>", "wt:hp"]


def test_f_test_of_a_binomial_model_warns():
    fit = pycal.glm("y ~ x", load("challenger"), "binomial")
    with pytest.warns(PycalWarning, match="inappropriate"):
        pycal.anova(fit, test="F")
    with pytest.warns(PycalWarning, match="assumes 'quasibinomial'"):
        pycal.drop1(fit, test="F")


def test_models_that_cannot_be_compared_are_refused():
    air = load("airquality")
    wind = pycal.lm("Ozone ~ Wind", air)
    for other, message in (
        (pycal.lm("Ozone ~ Wind + Solar.R", air), "different numbers of rows: 116, 111"),
        (pycal.lm("log(Ozone) ~ Wind", air), "different responses"),
        (pycal.glm("Ozone ~ Wind", air), "LmFit and GlmFit"),
    ):
        with pytest.raises(DataError, match=message):
            pycal.anova(wind, other)
    for function in (pycal.anova, pycal.drop1):
        with pytest.raises(DataError, match="fitted by pycal, not DataFrame"):
            function(air)
