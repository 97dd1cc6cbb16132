"""cut2, bptest and coords, which a study calls around its models."""

import numpy as np
import pandas as pd
import pytest

import pycal
from rparity import assert_parity

pytestmark = pytest.mark.live_r

d = pycal.datasets.load("pima_tr2")


@pytest.mark.parametrize("column", ["ped", "npreg", "bmi", "glu"])
@pytest.mark.parametrize(("name", "value"), [("g", 1), ("g", 5), ("g", 40), ("m", 70)])
def test_cut2_has_hmiscs_groups_and_labels(r, column, name, value):
    groups = pycal.cut2(d[column], **{name: value})
    expected = r(f"f <- Hmisc::cut2(x, {name} = {value}); list(levels(f), as.numeric(f))", x=d[column])
    assert list(groups.cat.categories) == list(np.atleast_1d(expected[0]))
    assert_parity((groups.cat.codes + 1).where(groups.notna()).to_numpy(), expected[1])


def test_cut2_keeps_the_labels_of_its_rows():
    assert list(pycal.cut2(pd.Series([3, 1, 2], list("abc")), g=2).index) == list("abc")


@pytest.mark.parametrize(
    ("formula", "options", "in_r"),
    [
        ("bmi ~ age + type", {}, ""),
        ("bmi ~ age + I(2 * age) + type", {"studentize": False}, "studentize = FALSE"),
        ("bmi ~ 0 + age + glu", {}, ""),
        ("bmi ~ age", {"varformula": "~ glu + I(glu^2)"}, "~ glu + I(glu^2), data = d"),
    ],
)
def test_bptest(r, formula, options, in_r):
    found = pycal.bptest(pycal.lm(formula, d), **options)
    code = f"t <- lmtest::bptest(lm({formula}, d), {in_r}); unname(c(t$statistic, t$parameter, t$p.value))"
    assert_parity([found.statistic, found.df, found.p_value], r(code, d=d), digits=9)


def test_bptest_refuses_what_it_would_test_wrongly():
    for fit in (pycal.glm("npreg ~ age", d, family="poisson"), pycal.lm("glu ~ age", d, weights="ped")):
        with pytest.raises(pycal.DataError, match="by lm without weights"):
            pycal.bptest(fit)
    with pytest.raises(pycal.DataError, match="missing values"):
        pycal.bptest(pycal.lm("glu ~ age", d), "~ bmi")


@pytest.mark.parametrize("direction", ["<", ">"])
@pytest.mark.parametrize(
    ("x", "in_r"), [("all", "'all'"), ("best", "'best'"), ([100, 125.5], "c(100, 125.5)")]
)
def test_coords(r, direction, x, in_r):
    ret = ["threshold", "specificity", "sensitivity", "accuracy", "tn", "tp", "fn", "fp", "npv", "ppv"]
    ret += ["fpr", "tpr", "precision", "recall", "1-specificity", "youden"]
    curve = f"pROC::roc(d$type, d$glu, direction = '{direction}', quiet = TRUE)"
    expected = r(f"unname(as.matrix(pROC::coords({curve}, {in_r}, ret = ret)))", d=d, ret=ret)
    assert_parity(pycal.roc(d.type, d.glu, direction=direction).coords(x, ret=ret).to_numpy(), expected)
