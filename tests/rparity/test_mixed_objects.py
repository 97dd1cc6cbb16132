"""lme4's and glmmTMB's results against pycal's: a right port and a faulty one of each."""

import pytest
from support.objects import account, in_port, in_r, verdict
from support.scripts import compare_folder

import pycal
import rparity
from rparity.objects import match, r_tightener
from rparity.suites.mixed.samples import grouped

pytestmark = pytest.mark.live_r

d = grouped(4)
FITS = """
suppressWarnings({library(lme4); library(glmmTMB)})
a <- lmer(y ~ x + (1 | g), d); b <- lmer(y ~ x + (x | g), d); counts <- glmer(count ~ x + (1 | g), d, poisson)
zeros <- glmmTMB(sparse ~ x + (x || g), d, poisson, ~ x)
"""
_COUNTS = "glmer('count ~ x + (1 | g)', d, 'poisson', n_agq=%s)"
_SLOPES, _ZEROS = "lmer('y ~ x + (x %s g)', d)", "glmm_tmb('sparse ~ x + (x || g)', d, 'poisson', '~ %s')"
# R's code, and the port's with a place for what makes it right and what makes it wrong.
PAIRS = [
    ("VarCorr(b)", f"{_SLOPES}.var_corr", "|", "||"),
    ("summary(b)", f"{_SLOPES}.summary()", "|", "||"),
    ("anova(b, a)", f"anova({_SLOPES}, lmer('y ~ x + (1 | g)', d))", "|", "||"),
    ("confint(a)", "lmer('y ~ x + (1 | g)', d.assign(y=d.y * %s)).confint()", 1, 1.001),
    ("counts", _COUNTS, 1, 0),
    ("coef(summary(counts))", f"{_COUNTS}.summary().coefficients", 1, 5),
    ("zeros", _ZEROS, "x", "I(2 * x)"),
    ("summary(zeros)", f"{_ZEROS}.summary()", "x", "z"),
    ("VarCorr(zeros)", f"{_ZEROS}.var_corr", "x", "1"),
    ("ranef(zeros)", f"{_ZEROS}.ranef", "x", "1"),
    ("coef(zeros)", f"{_ZEROS}.group_coefficients", "x", "1"),
]  # fmt: skip


@pytest.fixture(scope="module")
def answers():
    """As written and tightened, in an R of their own, since the tightening lasts."""
    code = f"{FITS}\nsuppressMessages(list({', '.join(f'`{pair[0]}` = {pair[0]}' for pair in PAIRS)}))"
    with rparity.R() as r:
        return in_r(r, code, d=d), in_r(r, f"({r_tightener()})()\n{code}", d=d)


@pytest.mark.parametrize(("code", "port", "right", "wrong"), PAIRS)
def test_right_port_agrees_and_faulty_one_differs(answers, code, port, right, wrong):
    theirs, converged = (side[code] for side in answers)
    names = {name: getattr(pycal, name) for name in ("lmer", "glmer", "glmm_tmb", "anova")}
    for choice, expected in ((right, "agree"), (wrong, "differ")):
        found = match("result", in_port(eval(port % choice, names | {"d": d})), theirs, converged=converged)
        assert verdict(found) == expected, account(found)


@pytest.mark.usefixtures("r")
def test_what_a_script_prints_after_attaching_lme4_is_read_as_objects(tmp_path):
    d.to_csv(tmp_path / "d.csv", index=False)
    (tmp_path / "analysis.R").write_text(
        "library(lme4)\nfit <- glmer(count ~ x + (1 | g), read.csv('d.csv'), poisson)\n"
        "table <- as.data.frame(coef(summary(fit)))\n"
        "print(summary(fit))\nprint(VarCorr(fit))\nprint(table[2, ])\n"
    )
    (tmp_path / "port.py").write_text(
        "import pandas as pd, pycal\n"
        "fit = pycal.glmer('count ~ x + (1 | g)', pd.read_csv('d.csv'), 'poisson')\n"
        "table = fit.summary().coefficients\nprint(fit.summary())\nprint(fit.var_corr)\nprint(table[1:])\n"
    )
    audit = compare_folder(tmp_path)
    assert audit.verdict == "agree"
    assert any(finding.name.startswith("VarCorr(fit).") for finding in audit.sections[0].findings)
