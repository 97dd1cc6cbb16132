"""The results of rms, pROC, lmtest and emmeans against pycal's: a right port and a faulty one of each."""

import warnings

import numpy as np
import pytest
from support.objects import account, in_port, in_r, verdict
from support.scripts import compare_folder

import pycal
import rparity
from rparity.objects import match, r_tightener

pytestmark = pytest.mark.live_r

d = pycal.datasets.load("pima_te").assign(group=lambda rows: np.resize(["a", "b", "c"], len(rows)))
FORMULA = "type ~ rcs(age, 3) + glu + bp + group"
SETUP = f"""
suppressMessages(library(rms)); d$group <- factor(d$group); options(datadist = datadist(d))
fit <- lrm({FORMULA}, d, x = TRUE, y = TRUE); set.seed(1)
curve <- function(x) pROC::roc(d$type, x, quiet = TRUE)
"""

# R's code, and the port's with a place for what makes it right and what makes it wrong.
PAIRS = [
    ("summary(fit, age = c(30, 50))", "effects(fit, age=(30, %s))", 50, 51),
    ("anova(fit)", "anova(fit, test=%r)", "Chisq", "LR"),
    ("anova(ols(bmi ~ skin, d))", "anova(ols('bmi ~ %s', d))", "skin", "log(skin)"),
    ("lrtest(fit, lrm(type ~ bp, d))", "lrtest(fit, lrm('type ~ %s', d))", "bp", "glu"),
    ("Predict(fit, age = c(30, 50), group)", "predict_grid(fit, age=[30, 50], group=None, conf_int=%s)", 0.95, 0.9),
    ("Predict(fit, np = 5)", "predict_grid(fit, np=5, conf_int=%s)", 0.95, 0.9),
    ("contrast(fit, list(age = c(40, 50)), list(age = 30))", "contrast(fit, {'age': [40, 50]}, {'age': %s})", 30, 31),
    ("contrast(ols(bp ~ age, d), list(age = 40), list(age = 30))", "contrast(ols('bp ~ age', d), {'age': 40}, {'age': 30}, conf_int=%s)", 0.95, 0.9),
    ("contrast(fit, list(age = c(40, 50)), list(age = 30), type = 'joint')", "contrast(fit, {'age': [40, %s]}, {'age': 30}, type='joint')", 50, 51),
    ("fastbw(fit)", "fastbw(fit, aics=%s)", 0, 1000),
    ("fastbw(lrm(type ~ glu, d))", "fastbw(lrm('type ~ glu', d), aics=%s)", 0, 1000),
    ("pentrace(fit, c(1, 2, 40))", "pentrace(fit, [1, 2, %s])", 40, 400),
    ("nomogram(fit, fun = plogis)", "nomogram(fit, fun='plogis', maxscale=%s)", 100, 10),
    ("nomogram(fit, fun = plogis, fun.at = c(0.1, 0.5))", "nomogram(fit, fun='plogis', fun_at=[0.1, %s])", 0.5, 0.6),
    ("nomogram(fit, fun = plogis)", "nomogram(fit, fun=%r)", "plogis", "exp"),
    ("orm(npreg ~ age, d)", "orm('npreg ~ age', d, family=%r)", "logistic", "probit"),
    ("pentrace(fit, c(1, 2))", "pentrace(fit, [1, %s])", 2, 3),
    ("validate(fit, B = 5)", "validate(fit, B=5, seed=%s)", 1, 2),
    ("calibrate(fit, B = 5)", "calibrate(fit, B=5, seed=%s)", 1, 2),
    ("val.prob(plogis(predict(fit) / 2), d$type == 'Yes', pl = FALSE)", "val_prob(logit=fit.predict() / %s, y=d.type)", 2, 3),
    ("robcov(fit)", "%s(fit)", "robcov", ""),
    ("orm(npreg ~ age, d)", "orm('npreg ~ %s', d)", "age", "log(age)"),
    ("robcov(orm(npreg ~ age, d, x = TRUE, y = TRUE))", "%s(orm('npreg ~ age', d))", "robcov", ""),
    ("ols(bp ~ age, d)", "ols('bp ~ %s', d)", "age", "log(age)"),
    ("curve(d$glu)", "roc(d.type, d.%s)", "glu", "bp"),
    ("pROC::auc(curve(d$glu))", "roc(d.type, d.%s).auc", "glu", "bp"),
    ("pROC::ci.auc(curve(d$glu))", "roc(d.type, d.glu).ci_auc(%s)", 0.95, 0.9),
    ("pROC::roc.test(curve(d$glu), curve(d$bp))", "roc_test(roc(d.type, d.glu), roc(d.type, d.bp), paired=%s)", True, False),
    ("lmtest::bptest(lm(bp ~ age + glu, d))", "bptest(lm('bp ~ age + glu', d), studentize=%s)", True, False),
    ("car::ncvTest(lm(bp ~ age + glu, d))", "ncv_test(lm('bp ~ %s + glu', d))", "age", "log(age)"),
    ("car::outlierTest(lm(ped ~ age, d))", "outlier_test(lm('ped ~ %s', d.set_axis(d.index + 1)))", "age", "log(age)"),
    ("residuals(fit, 'gof')", "gof_test(lrm(%r, d))", FORMULA, "type ~ glu"),
    ("ols(replace(bp, 1, NA) ~ age, d)", "ols('bp ~ age', d.assign(bp=d.bp.mask(d.index == %s)))", 0, 1),
    ("spearman2(bmi ~ skin + bp, data = d)", "spearman2('bmi ~ skin + bp', d, p=%s)", 1, 2),
    ("lmtest::coefci(lm(bp ~ age, d))", "coefci(lm('bp ~ age', d), df=%s)", None, 5),
    ("emmeans::emmeans(lm(bp ~ group, d), pairwise ~ group)", "emmeans(lm('bp ~ group', d), 'pairwise ~ group', adjust=%r)", "tukey", "none"),
]  # fmt: skip


@pytest.mark.parametrize(("code", "port", "right", "wrong"), PAIRS)
def test_right_port_agrees_and_faulty_one_differs(own_r, code, port, right, wrong):
    theirs = in_r(own_r, SETUP + code, d=d)
    names = {name: getattr(pycal, name) for name in pycal.__all__ if f"{name}(" in port or name == right}
    for choice, expected in ((right, "agree"), (wrong, "differ")):
        with warnings.catch_warnings(action="ignore"):
            value = eval(port % choice, names | {"d": d, "fit": pycal.lrm(FORMULA, d)})
        found = match("result", in_port(value), theirs)
        assert verdict(found) == expected, account(found)


@pytest.fixture(scope="module")
def own_r():
    """rms masks functions and reads an option, which other tests must not see."""
    with rparity.R() as r:
        yield r


def test_tukeys_p_values_are_held_to_the_digits_that_r_keeps():
    from scipy.stats import studentized_range

    code = "c(ptukey(c(5.6, 6.5), 3, 579, lower.tail = FALSE), ptukey(4, 5, 2), qtukey(0.95, 3, 10))"
    with rparity.R() as r:
        theirs, converged = in_r(r, code), in_r(r, f"({r_tightener()})(); {code}")
    exact = np.r_[
        studentized_range.sf([5.6, 6.5], 3, 579),
        studentized_range.cdf(4, 5, 2),
        studentized_range.ppf(0.95, 3, 10),
    ]
    np.testing.assert_allclose(converged, exact, rtol=1e-6)
    assert verdict(match("p", exact, theirs)) == "differ"
    assert verdict(match("p", exact, theirs, converged=converged)) == "agree"
    assert verdict(match("p", exact * 1.02, theirs, converged=converged)) == "differ"


@pytest.mark.parametrize("seed", [1, 2])
def test_what_rms_prints_besides_its_objects(tmp_path, seed):
    d.to_csv(tmp_path / "d.csv", index=False)
    (tmp_path / "analysis.R").write_text(
        "library(rms); fit <- lrm(type ~ age, read.csv('d.csv'), x = TRUE, y = TRUE); set.seed(1)\n"
        "print(contrast(fit, list(age = 50), list(age = 30)), fun = exp)\nplot(calibrate(fit, B = 5))\n"
        "pen <- pentrace(fit, c(1, 3)); pen$penalty; effective.df(update(fit, penalty = 2))\n"
    )
    (tmp_path / "port.py").write_text(
        "import pycal\nfit = pycal.lrm('type ~ age', pycal.read_table('d.csv'))\n"
        "print(pycal.contrast(fit, dict(age=50), dict(age=30), fun='exp'))\n"
        f"print(pycal.calibrate(fit, B=5, seed={seed}))\n"
        "pen = pycal.pentrace(fit, [1, 3])\nprint(pen.penalty)\n"
        "print(pycal.effective_df(pycal.update(fit, penalty=2)))\n"
    )
    assert (compare_folder(tmp_path).verdict == "agree") == (seed == 1)
