"""What the suites leave out of Hmisc's summaries, the bootstrap, and an rms fit as a function."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from support.scripts import compare_folder

import pycal
from rparity import assert_parity
from rparity.suites.rms.cases import cohort

pytestmark = pytest.mark.live_r

d = cohort(3, 150)


def test_describe_moves_a_stream_on_as_r_does(r):
    rng = pycal.Rng(4)
    pycal.describe(d, seed=rng)
    assert_parity(rng.runif(3), r("set.seed(4); Hmisc::describe(d); runif(3)", d=d), digits=15)


@pytest.mark.parametrize(
    "terms",
    [
        "rcs(age, 4) * site + pol(dose, 2) + smokes",
        "lsp(age, c(40, 60)) + catg(visits) + log(dose + 1) + stage",
        "rcs(age, 3) + rcs(dose, 3) + rcs(age, 3) %ia% rcs(dose, 3)",
    ],
)
def test_a_printed_function_gives_rs_predictions_in_r(r, terms):
    text = str(pycal.Function(pycal.ols(f"score ~ {terms}", d), digits=15))
    printed = r(f"f <- {text}; do.call(f, lapply(d[names(formals(f))], as.vector))", d=d)
    code = f"""library(rms); options(contrasts = c("contr.treatment", "contr.treatment"))
        as.vector(fitted(ols(score ~ {terms}, d)))"""
    assert_parity(printed, r(code, d=d), digits=8)


@pytest.mark.parametrize(
    ("option", "groups"),
    [
        ({"g": 7}, "cut2(p, g = 7)"),
        ({"m": 33}, "cutGn(p, 33)"),
        ({"cuts": [0.3, 0.55, 0.8]}, "cut2(p, c(0.3, 0.55, 0.8))"),
    ],
)
def test_val_prob_draws_rs_groups(r, option, groups):
    p = pycal.lrm("y ~ age + site", d).fitted_values.round(2).to_numpy()
    ax = pycal.val_prob(p, d["y"].to_numpy()).plot(Figure().subplots(), **option)
    (points,) = (line for line in ax.lines if line.get_label() == "Grouped observations")
    code = f"q <- Hmisc::{groups}; unname(cbind(tapply(p, q, mean), tapply(y, q, mean)))"
    assert_parity(points.get_xydata(), r(code, p=p, y=d["y"].to_numpy()))


def test_shown_influence_has_rs_counts_and_stars(r):
    shown = pycal.show_influence(pycal.which_influence(pycal.lrm("y ~ age + dose + site", d), 0.25), d)
    code = """library(rms); fit <- lrm(y ~ age + dose + site, d, x = TRUE, y = TRUE)
        shown <- show.influence(which.influence(fit, 0.25), d)
        list(rows = as.numeric(rownames(shown)), counts = shown$Count, stars = startsWith(shown$dose, "*"))"""
    ours = {"rows": shown.index + 1, "counts": shown["Count"], "stars": shown["dose"].str.startswith("*")}
    assert_parity({name: np.asarray(values) for name, values in ours.items()}, r(code, d=d))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pycal.varclus("y ~ age + dose", d), "no response"),
        (lambda: pycal.varclus("~ age + one", d.assign(one=1.0)), "constant"),
        (lambda: pycal.redun("~ age * dose", d), "age:dose is not one"),
        (lambda: pycal.summary_m("age ~ 1", d, test=True), "needs a group"),
        (lambda: pycal.describe(d.assign(age=np.inf)), "infinite"),
        (lambda: pycal.rlm("score ~ age", d, c=3), "psi.huber takes k"),
        (lambda: pycal.rlm("score ~ age", d).aic, "likelihood"),
        (lambda: pycal.Boot(pycal.glm("y ~ age", d, "binomial"), method="residual"), "needs an lm"),
        (lambda: pycal.po_test(pycal.lrm("grade ~ age", d)), "polr"),
    ],
)
def test_a_refusal_names_its_cause(call, cause):
    with pytest.raises(pycal.DataError, match=cause):
        call()


PAIRS = {
    "describe(d)": ("pycal.describe(d)", "pycal.describe(d.assign(age=d.age.clip(upper=75)))"),
    "summaryM(age + site + smokes ~ sex, data = d, test = TRUE)": (
        "pycal.summary_m('age + site + smokes ~ sex', d, test=True)",
        "pycal.summary_m('age + site + smokes ~ sex', d[1:], test=True)",
    ),
    "varclus(~ age + dose + site, data = d)": (
        "pycal.varclus('~ age + dose + site', d)",
        "pycal.varclus('~ age + dose + site', d, trans='abs')",
    ),
    "redun(~ age + dose + score + grade, data = d, r2 = 0.5)": (
        "pycal.redun('~ age + dose + score + grade', d, r2=0.5)",
        "pycal.redun('~ age + dose + score + grade', d)",
    ),
    "rcorr(as.matrix(d[c('age', 'dose')]))": (
        "pycal.rcorr(d[['age', 'dose']])",
        "pycal.rcorr(d[['age', 'dose']], type='spearman')",
    ),
    "summary(MASS::rlm(score ~ age, d))": (
        "pycal.rlm('score ~ age', d).summary()",
        "pycal.rlm('score ~ age', d, k=2).summary()",
    ),
    "poTest(MASS::polr(factor(grade) ~ age + dose, d))": (
        "pycal.po_test(pycal.polr('factor(grade) ~ age + dose', d))",
        "pycal.po_test(pycal.polr('factor(grade) ~ age + dose', d[1:]))",
    ),
    "boot::boot.ci(boot::boot(d$age, function(x, i) mean(x[i]), 199), type = 'bca')": (
        "pycal.boot(d.age.to_numpy(), lambda x, i: x[i].mean(), 199, seed=1).confint()",
        "pycal.boot(d.age.to_numpy(), lambda x, i: x[i].mean(), 199, seed=1).confint(type='perc')",
    ),
    "mantelhaen.test(d$y, d$sex, d$site)": (
        "pycal.mantelhaen_test(d.y, d.sex, d.site)",
        "pycal.mantelhaen_test(1 - d.y, d.sex, d.site)",
    ),
    "{a <- lm(score ~ age, d); b <- lm(score ~ dose, d); AIC(a, b)}": (
        "pycal.aic(a=pycal.lm('score ~ age', d), b=pycal.lm('score ~ dose', d))",
        "pycal.aic(b=pycal.lm('score ~ age', d), a=pycal.lm('score ~ dose', d))",
    ),
}


@pytest.mark.usefixtures("r")
@pytest.mark.parametrize(("side", "verdict"), [(0, "agree"), (1, "differ")])
def test_compare_knows_their_results(tmp_path, side, verdict):
    d[["y", "grade", "age", "dose", "site", "smokes", "score", "sex"]].to_csv(tmp_path / "d.csv", index=False)
    in_r = [f"set.seed(1); result{i} <- {code}" for i, code in enumerate(PAIRS)]
    in_python = [f"result{i} = {codes[side]}" for i, codes in enumerate(PAIRS.values())]
    (tmp_path / "analysis.R").write_text(
        "\n".join(["library(Hmisc); library(car); d <- read.csv('d.csv')", *in_r])
    )
    start = "import pandas as pd, pycal\nd = pd.read_csv('d.csv').astype({'smokes': str})"
    (tmp_path / "port.py").write_text("\n".join([start, *in_python]))
    findings = compare_folder(tmp_path).sections[0].findings
    for i, code in enumerate(PAIRS):
        own = [f for f in findings if f.name.partition(".")[0] == f"result{i}"]
        verdicts = {finding.verdict for finding in own}
        assert verdicts == {"agree"} if verdict == "agree" else verdict in verdicts, (
            code,
            [f.detail for f in own],
        )


@pytest.mark.usefixtures("r")
@pytest.mark.parametrize(("digits", "verdict"), [(4, "agree"), (5, "differ")])
def test_compare_knows_a_printed_function(tmp_path, digits, verdict):
    d[["y", "age", "dose", "sex"]].to_csv(tmp_path / "d.csv", index=False)
    model = "y ~ rcs(age, 4) * sex + log(dose)"
    start = "library(rms); d <- read.csv('d.csv'); options(datadist = datadist(d))"
    (tmp_path / "analysis.R").write_text(f"{start}\nprint(Function(lrm({model}, d), digits = 4))")
    fit = f"pycal.lrm('{model}', pycal.read_table('d.csv'))"
    (tmp_path / "port.py").write_text(f"import pycal\nprint(pycal.Function({fit}, digits={digits}))")
    assert compare_folder(tmp_path).verdict == verdict


@pytest.mark.parametrize(
    ("formula", "family", "factors"),
    [
        ("y ~ site * age + sex", "binomial", ["site"]),
        ("visits ~ site + sex * log(dose)", "poisson", ["site", "sex"]),
        ("score ~ site * age", "gaussian", ["site"]),
    ],
)
def test_counterfactual_means_are_emmeanss(r, formula, family, factors):
    means = pycal.emmeans(pycal.glm(formula, d, family), factors, counterfactuals=factors, vcov=pycal.vcov_hc)
    code = f"""fit <- glm({formula}, {family}, d); factors <- unlist(factors)
        means <- emmeans::emmeans(fit, factors, counterfactuals = factors, vcov. = sandwich::vcovHC(fit))
        lapply(list(means, pairs(means, adjust = "none")), function(x) as.data.frame(unclass(summary(x))))"""
    expected = r(code, d=d, factors=factors)
    for ours, theirs in zip((means, means.pairs(adjust="none")), expected, strict=True):
        assert_parity(ours.table, theirs, digits=8)
