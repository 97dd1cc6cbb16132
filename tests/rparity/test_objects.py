"""R's tests, models and tables against those of Python's libraries: a right port and a faulty one of each."""

import pickle
import subprocess
import sys
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, stats
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from support.objects import account, in_port, in_r, verdict

import pycal
import rparity
from rparity.compare.tolerance import Tolerance
from rparity.objects import Opaque, Rules, main_parts, match, parts, r_tightener

pytestmark = pytest.mark.live_r


def _study():
    rng = np.random.default_rng(7)
    d = pd.DataFrame({"x": rng.normal(size=120), "z": rng.uniform(1, 5, 120), "id": np.arange(120) // 4})
    d["arm"], d["sex"] = rng.choice(["High", "Low", "Placebo"], 120), rng.choice(["F", "M"], 120)
    d["y"] = 1 + d.x + (d.arm == "Low") + rng.normal(size=30)[d.id] + rng.normal(size=120)
    d["event"] = (rng.uniform(size=120) < 1 / (1 + np.exp(-d.x - 0.5))) * 1
    d["time"], d["k"] = np.ceil(rng.exponential(10 * np.exp(-d.x / 2))), rng.geometric(0.3, 120) - 1
    return d


d = _study()
f, m = d.y[d.sex == "F"], d.y[d.sex == "M"]
NAMES = {"d": d, "f": f, "m": m, "np": np, "pd": pd, "sm": sm, "smf": smf, "stats": stats, "pycal": pycal} | {
    "optimize": optimize,
    **{kind.__name__: kind for kind in (KMeans, PCA, LinearRegression, Ridge)},
    "ols": lambda formula, **options: smf.ols(formula, d).fit(**options),
    "lrm": pycal.lrm("event ~ x + z + arm", d),
    "counts": pd.crosstab(d.sex, d.event),
    "arms": [rows.y for _, rows in d.groupby("arm")],
}
HC1 = "cov_type='HC1', use_t=True"
LRM = (
    "library(rms); options(datadist = datadist(d)); fit <- lrm(event ~ x + z + arm, d, x = TRUE, y = TRUE); "
)
SURVIVAL = "library(survival); "

# R's code, and the port's with a place for what makes it right and what makes it wrong.
PAIRS = [
    ("t.test(y ~ sex, d)", "stats.ttest_ind(f, m, equal_var=%s)", "False", "True"),
    ("t.test(y ~ sex, d, conf.level = 0.9)", "stats.ttest_ind(f, m, equal_var=%s)", "False", "True"),
    ("t.test(y ~ sex, d)", "sm.stats.ttest_ind(f, m, usevar=%r)", "unequal", "pooled"),
    ("t.test(y ~ sex, d)", "dict(zip(['t', 'pVal'], stats.ttest_ind(f, m, equal_var=%s)))", "False", "True"),
    ("wilcox.test(y ~ sex, d)", "stats.%s(f, m)", "mannwhitneyu", "ranksums"),
    ("wilcox.test(d$y)", "stats.wilcoxon(d.y, correction=%s)", "True", "False"),
    ("chisq.test(d$sex, d$event)", "stats.chi2_contingency(counts, correction=%s)", "True", "False"),
    ("fisher.test(d$sex, d$event)", "stats.fisher_exact(counts, %r)", "two-sided", "less"),
    ("cor.test(d$x, d$y)", "stats.%s(d.x, d.y)", "pearsonr", "spearmanr"),
    ("cor.test(d$x, d$y, method = 's', exact = FALSE)", "stats.%s(d.x, d.y)", "spearmanr", "pearsonr"),
    ("binom.test(7, 30, 0.4)", "stats.binomtest(7, 30, %s)", "0.4", "0.5"),
    ("kruskal.test(y ~ arm, d)", "stats.%s(*arms)", "kruskal", "f_oneway"),
    ("summary(aov(y ~ arm, d))", "stats.%s(*arms)", "f_oneway", "kruskal"),
    ("aov(y ~ arm, d)", "stats.%s(*arms)", "f_oneway", "kruskal"),
    ("summary(aov(y ~ arm + sex, d))", "sm.stats.anova_lm(ols('y ~ arm + sex'), typ=%s)", "1", "2"),
    ("anova(lm(y ~ x, d), lm(y ~ x + z, d))", "sm.stats.anova_lm(ols('y ~ x'), ols(%r))", "y ~ x + z", "y ~ x * z"),
    ("TukeyHSD(aov(y ~ factor(arm, c('Placebo', 'Low', 'High')), d))", "sm.stats.multicomp.pairwise_tukeyhsd(d.%s, d.arm)", "y", "x"),
    ("lm(y ~ x + arm, d)", "ols('y ~ x + arm', %s)", "", HC1),
    ("lm(y ~ x + arm, d)", "ols('y ~ x + arm', %s).summary2().tables[1]", "", HC1),
    ("lm(y ~ x + z, d)", "%s().fit(d[['z', 'x']], d.y)", "LinearRegression", "Ridge"),
    ("lm(y ~ x, d)", "stats.linregress(%s)", "d.x, d.y", "d.y, d.x"),
    ("summary(lm(y ~ x + arm, d))", "ols('y ~ x + arm', %s)", "", HC1),
    ("summary(lm(y ~ x + arm, d))", "ols('y ~ x + arm', %s).summary()", "", HC1),
    ("summary(lm(y ~ x + arm, d))", "ols('y ~ x + arm', %s).summary2()", "", HC1),
    ("summary(lm(y ~ x + arm, d))", "pycal.lm(%r, d)", "y ~ x + arm", "y ~ z + arm"),
    ("summary(glm(event ~ x, binomial, d))", "smf.%s('event ~ x', d).fit(disp=0).summary()", "logit", "probit"),
    ("glm(event ~ x, binomial, d)", "smf.%s('event ~ x', d).fit(disp=0)", "logit", "probit"),
    ("glm(k ~ x, MASS::negative.binomial(1), d, epsilon = 1e-15)$coefficients", "smf.negativebinomial('k ~ x', d, loglike_method=%r).fit(method='newton', disp=0)", "geometric", "nb2"),
    ("coef(summary(lm(y ~ x + arm, d)))", "ols('y ~ x + arm', %s).summary2().tables[1]", "", HC1),
    ("broom::tidy(lm(y ~ x + arm, d), conf.int = TRUE)", "ols('y ~ x + arm', %s).summary2().tables[1]", "", HC1),
    ("broom::tidy(lm(y ~ x + arm, d), conf.int = TRUE)", "ols('y ~ x + arm', %s)", "", HC1),
    ("table(d$sex, d$arm)", "pd.crosstab(%s)", "d.sex, d.arm", "d.arm, d.sex"),
    ("table(d$sex, d$arm)", "d[%s:].groupby(['sex', 'arm']).size().reset_index(name='n')", "0", "1"),
    ("table(d$sex, d$arm, d$event)", "d[%s:].groupby(['sex', 'arm', 'event']).size()", "0", "1"),
    ("as.data.frame(table(d$arm))", "d[%s:].arm.value_counts()", "0", "1"),
    ("summary(d$y)", "d.y[%s:].describe()", "0", "1"),
    ("sapply(d[c('x', 'y')], summary)", "d[['x', 'y']][%s:].describe().T", "0", "1"),
    ("aggregate(y ~ arm, d, function(y) c(mean = mean(y), sd = sd(y)))", "d.groupby('arm').agg({'y': ['mean', %r]})", "std", "var"),
    ("aggregate(d$y, list(d$arm, d$sex), mean)", "d.groupby(['sex', 'arm']).y.%s()", "mean", "median"),
    ("by(d$y, d$arm, mean)", "d.groupby('arm').y.%s().to_dict()", "mean", "median"),
    ("lapply(split(d$y, d$arm), function(y) list(n = length(y), m = mean(y)))", "d.groupby('arm').y.agg(n='size', m=%r)", "mean", "median"),
    ("lapply(split(d, d$arm), function(d) lm(y ~ x, d))", "{k: smf.ols('y ~ x', g).fit() for k, g in list(d.groupby('arm'))[%s:]}", "0", "1"),
    ("data.table::as.data.table(d)[, .(avg = mean(y), .N), by = arm]", "d.groupby('arm').y.agg([%r, 'size'])", "mean", "median"),
    ("tibble::tibble(a = 1:2, b = list(1:3, 2.5))", "pd.DataFrame({'a': [1, 2], 'b': [[1, 2, 3], %s]})", "2.5", "2.6"),
    ("cor(d[c('x', 'y', 'z')])", "d[['z', 'x', 'y']].corr(%r)", "pearson", "spearman"),
    ("ts(d$y, start = 2000, frequency = 12)", "d.y.set_axis(pd.period_range('2000-01', periods=120, freq='M')) * %s", "1", "2"),
    ("broom::tidy(t.test(y ~ sex, d))", "stats.ttest_ind(%s, equal_var=False)", "f, m", "m, f"),
    ("confint(lm(y ~ x * sex, d))", "ols('y ~ x * sex').conf_int(%s)", "0.05", "0.1"),
    ("coef(summary(lm(y ~ x, d)))", "ols('y ~ x', %s).summary()", "", HC1),
    ("summary(glm(k ~ x, quasipoisson, d))", "smf.glm('k ~ x', d, family=sm.families.Poisson()).fit(scale='X2', use_t=%s).summary()", "True", "False"),
    ("t.test(y ~ sex, d)", "tuple(stats.ttest_ind(%s, equal_var=False))", "f, m", "m, f"),
    ("cor.test(d$x, d$y)", "tuple(stats.pearsonr(%s, d.y))", "d.x", "-d.x"),
    ("setNames(d$y, 1000 + 1:120)", "d.y.set_axis(pd.Index(%s + np.arange(120), name='id'))", "1001", "1002"),
    ("ts(d$y[1:4], start = c(2025, 1), frequency = 12)", "d.y[:4].set_axis(pd.period_range(%r, periods=4, freq='M'))", "2025-01", "2024-12"),
    ("diff(ts(d$y, start = c(1990, 2), frequency = 4))", "d.y.set_axis(pd.date_range(%r, periods=120, freq='QE')).diff()", "1990-06", "1990-03"),
    ("zoo::zoo(d$y, as.Date('2020-01-01') + 0:119)", "d.y.set_axis(pd.date_range(%r, periods=120))", "2020-01-01", "2020-01-02"),
    ("structure(c(1, 2, 1), labels = c(m = 1, f = 2), class = 'haven_labelled')", "pd.Categorical(list(%r))", "mfm", "fmf"),
    ("ordered(c('low', 'high'), c('low', 'high'))", "pd.Categorical(['low', 'high'], %s, ordered=True)", "['low', 'high']", "None"),
    ("table(said = d$x > 0, was = d$event > 0)", "pd.crosstab(d.event > 0, d.x > 0, rownames=[%r], colnames=[%r])", ("was", "said"), ("said", "was")),
    ("list2env(list(total = 2.5, f = sum))", "{'total': %s}", "2.5", "2.6"),
    ("summary(glm(event ~ x, binomial, d))", "pycal.glm('event ~ %s', d, family='binomial').summary()", "x", "z"),
    ("rms::orm(time ~ x, d)", "pycal.orm('time ~ x', d, family=%r)", "logistic", "probit"),
    ("rms::ols(y ~ x + arm, d)", "pycal.ols('y ~ x + arm', d, penalty=%s)", "0", "1"),
    (LRM + "summary(fit)", "pycal.effects(lrm, conf_int=0.95, z=%s)", "None", "(1, 2)"),
    (LRM + "Predict(fit, x = c(0, 1))", "pycal.predict_grid(lrm, x=[0, 1], conf_int=%s)", "0.95", "0.9"),
    (LRM + "contrast(fit, list(x = 1), list(x = 0))", "pycal.contrast(lrm, {'x': %s}, {'x': 0})", "1", "2"),
    ("optimize(function(x) (x - 1.3)^4, c(0, 3))", "pycal.optimize(lambda x: (x - %s) ** 4, (0, 3))", "1.3", "1.4"),
    ("summary(d)", "d[%s:].describe()", "0", "1"),
    ("addmargins(table(d$arm, d$sex))", "pd.crosstab(d.arm[%s:], d.sex, margins=True)", "0", "1"),
    ("t.test(y ~ sex, d)$estimate", "d.groupby('sex').y.mean().set_axis(list(%r))", "FM", "MF"),
    ("c(mean_y = mean(d$y), sd_y = sd(d$y))", "d.y.agg(['mean', %r])", "std", "sem"),
    ("c(Sensitivity = 0.8123, Specificity = 0.7123)", "dict(zip(%s, [0.8123, 0.7123]))", "['sens', 'spec']", "['spec', 'sens']"),
    ("data.frame(metric = c('RMSE', 'MAE'), value = c(1.25, 0.75))", "pd.DataFrame([dict(mae=0.75, rmse=%s)])", "1.25", "1.5"),
    ("aggregate(y ~ arm + sex, d, mean)", "d.pivot_table('y', 'arm', 'sex', %r)", "mean", "median"),
    ("tidyr::pivot_wider(aggregate(y ~ arm + sex, d, mean), names_from = sex, values_from = y)", "d.groupby(['arm', 'sex']).y.%s()", "mean", "median"),
    ("sapply(split(d, d$arm), function(g) coef(lm(y ~ x, g)))", "d.groupby('arm')[['x', 'y']].apply(lambda g: smf.ols(%r, g).fit().params)", "y ~ x", "I(-y) ~ x"),
    ("diff(d$y)", "d.y.diff(%s)", "1", "2"),
    ("decompose(ts(d$y, frequency = 12))", "sm.tsa.seasonal_decompose(d.y, period=%s)", "12", "6"),
    ("prcomp(d[c('x', 'y', 'z')])", "PCA().fit(d[['x', 'y', 'z']] * %s)", "1", "[1, 1, 2]"),
    ("kmeans(cbind(d$x + 20 * d$event), 2)", "KMeans(2, random_state=0).fit((d.x + %s * d.event).to_frame())", "20", "21"),
    (SURVIVAL + "coxph(Surv(time, event) ~ x + arm, d)", "smf.phreg('time ~ x + arm', d, status=d.event, ties=%r).fit()", "efron", "breslow"),
    (SURVIVAL + "survfit(Surv(time, event) ~ 1, d)", "sm.SurvfuncRight(d.time, %s)", "d.event", "1 - d.event"),
    (SURVIVAL + "survfit(Surv(time, event) ~ arm, d)", "{k: sm.SurvfuncRight(g.time, %s) for k, g in d.groupby('arm')}", "g.event", "1 - g.event"),
    (SURVIVAL + "survdiff(Surv(time, event) ~ arm, d)", "sm.duration.survdiff(d.time, d.event, d.%s)", "arm", "sex"),
]  # fmt: skip
# The ports' solvers stop early, so these are held to three digits.
ROUGH = [
    ("lme4::lmer(y ~ x + (1 | id), d)", "smf.mixedlm('y ~ x', d, groups='id').fit(reml=%s)", "True", "False"),
    ("nlme::lme(y ~ x, d, ~ 1 | id)", "smf.mixedlm('y ~ x', d, groups='id').fit(reml=%s)", "True", "False"),
    ("nls(y ~ a * exp(b * x), d, list(a = 1, b = 1))", "optimize.curve_fit(lambda x, a, b: a * np.exp(b * x), d.%s, d.y)", "x", "z"),
    ("arima(d$z, c(1, 0, 0))", "sm.tsa.SARIMAX(d.z, order=(%s, 0, 0), trend='c').fit(disp=0, method='nm', xtol=1e-9, maxiter=999)", "1", "2"),
    ("optim(c(1, 1), function(p) sum((d$y - p[1] - p[2] * d$x)^2), method = 'BFGS')", "optimize.minimize(lambda p: np.sum(abs(d.y - p[0] - p[1] * d.x) ** %s), [1, 1])", "2", "1"),
    ("nnet::multinom(arm ~ x, d, trace = FALSE, reltol = 1e-14)", "sm.MNLogit(d.arm, sm.add_constant(d.x * %s)).fit(disp=0)", "1", "2"),
]  # fmt: skip
LIFELINES = [
    (SURVIVAL + "coxph(Surv(time, event) ~ x + arm, d)", "ll.CoxPHFitter().fit(d, 'time', %s, formula='x + arm')", "'event'", "None"),
    (SURVIVAL + "summary(coxph(Surv(time, event) ~ x, d))", "ll.CoxPHFitter().fit(d, 'time', %s, formula='x').summary", "'event'", "None"),
    (SURVIVAL + "broom::tidy(coxph(Surv(time, event) ~ x + z, d), exponentiate = TRUE, conf.int = TRUE)", "ll.CoxPHFitter().fit(d, 'time', %s, formula='x + z').summary", "'event'", "None"),
    (SURVIVAL + "survfit(Surv(time, event) ~ 1, d)", "ll.KaplanMeierFitter().fit(d.time, %s)", "d.event", "None"),
    (SURVIVAL + "survfit(Surv(time, event) ~ 1, d)", "ll.KaplanMeierFitter().fit(d.time, %s).survival_function_", "d.event", "None"),
    (SURVIVAL + "summary(survfit(Surv(time, event) ~ 1, d), times = c(6, 12))", "ll.KaplanMeierFitter().fit(d.time, %s).survival_function_at_times([6, 12])", "d.event", "None"),
    (SURVIVAL + "survdiff(Surv(time, event) ~ arm, d)", "ll.statistics.multivariate_logrank_test(d.time, d.arm, %s)", "d.event", "None"),
]  # fmt: skip


class ThreeDigits(Rules):
    def tolerance(self, name):
        return Tolerance(3, given=True), "The port stops early."


def check(r, code, port, right, wrong, rules, **names):
    theirs = in_r(r, code, d=d)
    for choice, expected in ((right, "agree"), (wrong, "differ")):
        with warnings.catch_warnings(action="ignore"):
            value = eval(port % choice, NAMES | names)
        with warnings.catch_warnings(action="error"):
            found = match("result", in_port(value), theirs, rules)
        assert verdict(found) == expected, account(found)


@pytest.mark.parametrize(("code", "port", "right", "wrong"), PAIRS)
def test_right_port_agrees_and_faulty_one_differs(r, code, port, right, wrong):
    check(r, code, port, right, wrong, Rules())


@pytest.mark.parametrize(("code", "port", "right", "wrong"), ROUGH)
def test_iterative_fits(r, code, port, right, wrong):
    check(r, code, port, right, wrong, ThreeDigits())


@pytest.mark.parametrize(("code", "port", "right", "wrong"), LIFELINES)
def test_lifelines(r, code, port, right, wrong):
    lifelines = pytest.importorskip("lifelines")
    pytest.importorskip("lifelines.statistics")
    check(r, code, port, right, wrong, ThreeDigits(), ll=lifelines)


def test_statistics_that_mean_other_things_are_noted_and_not_compared(r):
    port = in_port(stats.fisher_exact(NAMES["counts"]))
    found = {part.name: part for part in match("ft", port, in_r(r, "fisher.test(d$sex, d$event)", d=d))}
    assert found["ft.estimate"].status == "optional"
    assert "R's is the conditional odds ratio" in found["ft.estimate"].notes[0]
    assert found["ft.conf_int"].notes == ("ft.conf_int is not in the port's test object.",)


def test_rs_stopping_error_is_excused_in_numbered_columns():
    code = "confint.default(glm(event ~ x + z, binomial('cloglog'), d))"
    with rparity.R() as r:
        theirs, converged = (in_r(r, start + code, d=d) for start in ("", f"({r_tightener()})(); "))
    port = converged.set_axis([0, 1], axis=1)
    assert verdict(match("ci", port, theirs)) == "differ"
    assert verdict(match("ci", port, theirs, converged=converged)) == "agree"
    assert verdict(match("ci", port * 1.01, theirs, converged=converged)) == "differ"


def test_a_test_needs_its_p_value_and_a_model_its_coefficients(r):
    test, model = in_r(r, "list(t.test(d$y), lm(y ~ x, d))", d=d)
    assert (list(main_parts(test)), list(main_parts(model))) == (["p_value"], ["coefficients"])
    assert {"r_squared", "p_values", "std_errors"} <= parts(model).keys()
    statistic = stats.ttest_1samp(d.y, 0).statistic
    assert verdict(match("test", {"statistic": statistic, "n": 120}, test)) != "agree"
    assert verdict(match("test", in_port(NAMES["ols"]("y ~ x")), test)) != "agree"
    assert verdict(match("model", in_port(stats.ttest_1samp(d.y, 0)), model)) != "agree"


@pytest.mark.parametrize(
    "code",
    [
        "structure(list(total = 2.5, sizes = 1:2, call = quote(f(x)), print = print), class = 'score')",
        "setClass('Score', representation(total = 'numeric', sizes = 'integer'))(total = 2.5, sizes = 1:2)",
        "R6::R6Class('Score', list(total = 2.5, sizes = 1:2, go = function() 1), active = list(bad = stop))$new()",
        "rparity_parts.odd <- function(x) list(total = x(), sizes = 1:2); structure(\\() 2.5, class = 'odd')",
    ],
)
def test_any_other_object_is_compared_by_its_parts(r, code):
    @dataclass
    class Score:
        total: float
        sizes: list

    class Plain:
        def __init__(self):
            self.total, self.sizes, self.me = 2.5, (1, 2), self

    theirs = in_r(r, code)
    assert verdict(match("s", in_port(Score(2.5, [1, 2])), theirs)) == "agree"
    assert verdict(match("s", in_port(Plain()), theirs)) == "agree"
    assert verdict(match("s", in_port(Score(2.5, [1, 3])), theirs)) == "differ"
    assert verdict(match("s", {"total": 2.5}, theirs)) == "incomplete"


def test_the_port_can_register_its_own_class():
    class Hidden:
        __slots__ = ()

    assert in_port(Hidden()) == Opaque("Hidden")
    rparity.register_parts(Hidden, lambda _: {"total": 2.5})
    assert in_port([Hidden()]) == [{"total": 2.5}]
    rparity.register_parts(Hidden, lambda _: 1 / 0)
    assert "ZeroDivisionError" in in_port(Hidden()).kind


@pytest.mark.parametrize(
    "code",
    [
        "new.env()",
        "sum",
        "ggplot2::ggplot(d)",
        "structure(1, class = 'lm')",
        "structure(list(), class = 'htest')",
    ],
)
def test_what_holds_no_result_never_fails_or_agrees(r, code):
    assert verdict(match("x", {"a": 3.5}, in_r(r, code, d=d))) != "agree"


def test_unfolding_loads_no_library_that_the_script_did_not():
    script = (
        "import pickle, sys, polars; from rparity.objects import unfold\n"
        "value = unfold({'a': [1.5], 'b': polars.DataFrame({'x': [1]})})\n"
        "assert not {'pandas', 'scipy'} & set(sys.modules); sys.stdout.buffer.write(pickle.dumps(value))"
    )
    value = pickle.loads(
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    )
    assert value["b"].equals(pd.DataFrame({"x": [1]}))


def test_a_glm_that_asks_for_precision_is_run_to_its_optimum():
    code = """fit <- glm(event ~ x, binomial("cloglog"), d, epsilon = 5e-9)
    list(own = coef(fit), best = coef(update(fit, epsilon = 1e-14, maxit = 100)))"""
    with rparity.R() as r:
        theirs = in_r(r, code, d=d)
        converged = in_r(r, f"({r_tightener()})(); {code}", d=d)
    assert not theirs["own"].equals(theirs["best"])
    assert converged["own"].equals(theirs["best"])


def test_iterative_results_are_held_to_the_digits_that_r_keeps():
    code = """list(
        ratio = fisher.test(d$sex, d$event)$estimate, mean = mean(d$y),
        curve = coef(nls(y ~ a * exp(b * x), d, list(a = 1, b = 1))),
        least = optim(c(0, 0), function(p) sum((d$y - p[1] - p[2] * d$x)^2))$par,
        mixed = lme4::lmer(y ~ x + (1 | id), d), counts = lme4::fixef(lme4::glmer(k ~ x + (1 | id), d, poisson)),
        own = coef(glm(event ~ x, binomial("cloglog"), d, control = list(epsilon = 1e-3))))"""
    with rparity.R() as r:
        theirs = in_r(r, code, d=d)
        converged = in_r(r, f"({r_tightener()})(); {code}", d=d)
    assert theirs["own"].equals(converged["own"])
    found = match("r", converged, theirs, converged=converged)
    assert verdict(found) == "agree", account(found)
    port = {
        "ratio": stats.contingency.odds_ratio(NAMES["counts"]).statistic,
        "least": np.polyfit(d.x, d.y, 1)[::-1],
    }
    for name, value in port.items():
        assert verdict(match(name, value, theirs[name])) == "differ"
        (part,) = match(name, value, theirs[name], converged=converged[name])
        assert part.agrees
        assert "R keeps only" in part.reason
        assert verdict(match(name, value * 1.02, theirs[name], converged=converged[name])) == "differ"
    assert (
        verdict(match("mean", d.y.mean() * 1.00001, theirs["mean"], converged=converged["mean"])) == "differ"
    )
