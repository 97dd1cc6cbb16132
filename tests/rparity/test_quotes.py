"""The lesser numbers of a test or model are compared wherever the port delivers them under a usual name."""

import pytest
from support.scripts import compare_folder
from support.trial import write_trial

pytestmark = [pytest.mark.live_r, pytest.mark.usefixtures("r")]

# Each has R's statement, the port's, and for its ? a right and a wrong expression, and the part that differs.
PRINTED = [
    (
        "print(oneway.test(y ~ arm, d, var.equal = TRUE))",
        "t = stats.f_oneway(*(g.y for _, g in d.groupby('arm')))\n"
        "print(f'F(2, {len(d) - ?}) = {t.statistic:.4f}, p = {t.pvalue:.5f}')",
        *("3", "2", "df2"),
    ),
    (
        "print(fisher.test(d$sex, d$e))",
        "t = stats.fisher_exact(tab)\nprint({'odds_ratio': ?.statistic, 'p_value': t.pvalue})",
        *("stats.contingency.odds_ratio(tab)", "t", "estimate"),
    ),
    (
        "print(wilcox.test(y ~ sex, d))",
        "t = stats.mannwhitneyu(?)\nprint(f'Mann-Whitney U = {t.statistic}, p = {t.pvalue:.5f}')",
        *("f, m", "m, f", "statistic"),
    ),
    (
        "print(cor.test(d$x, d$y))",
        "t = stats.pearsonr(d.x, d.y)\nprint(f'r: {t.statistic?:.4f}')\nprint(f'p: {t.pvalue:.4g}')",
        *("", "**2", "estimate"),
    ),
    (
        "print(t.test(y ~ sex, d))",
        "t = stats.ttest_ind(f, m, equal_var=False)\n"
        "print(pd.Series({'p': t.pvalue, 'mean_F': f.?(), 'mean_M': m.mean()}))",
        *("mean", "median", "mean F"),
    ),
    (
        "print(summary(glm(e ~ x, binomial, d)))",
        "t = pycal.glm('e ~ x', d, family='binomial')\n"
        "print(pd.DataFrame({'coef': t.coefficients, 'se': t.std_errors}))\n"
        "print(f'AIC: {t.aic:.3f}, null deviance: {t.?:.3f}')",
        *("null_deviance", "deviance", "null_deviance"),
    ),
    (
        "print(summary(lm(y ~ x + sex, d)))",
        "t = pycal.lm('y ~ x + sex', d)\n"
        "for (k, b), se in zip(t.coefficients.items(), t.std_errors):\n"
        "    print(f'{k}: b = {b:.5f}, se = {se:.5f}, t = {(b / se)?:.3f}')",
        *("", "**2", "statistics"),
    ),
    (
        "print(TukeyHSD(aov(y ~ arm, d)))",
        "from statsmodels.stats.multicomp import pairwise_tukeyhsd\n"
        "t = pairwise_tukeyhsd(d.y, d.arm)\n"
        "for k, gap, p in zip(['B-A', 'C-A', 'C-B'], t.meandiffs, t.pvalues):\n"
        "    print(f'{k}: diff {?gap:.4f}, p {p:.5f}')",
        *("", "-", "differences"),
    ),
    (
        "print(prcomp(d[c('x', 'y', 'e')], scale. = TRUE))",
        "w, v = np.linalg.eigh(d[['x', 'y', 'e']].corr())\nprint('sdev', np.sqrt(w[::-1]))\n"
        "print(pd.DataFrame(v[:, ::-1]?, ['x', 'y', 'e'], ['PC1', 'PC2', 'PC3']))",
        *("", ".T", "rotation"),
    ),
    (
        "library(survival); print(summary(coxph(Surv(y, e) ~ x + sex, d)))",
        "from statsmodels.duration.hazard_regression import PHReg\n"
        "t = PHReg.from_formula('y ~ x + sex', d, status=d.e, ties='efron').fit()\n"
        "print(pd.DataFrame({'coef': t.params, 'se': t.bse}, t.model.exog_names))\n"
        "lr = ? * (t.llf - t.model.loglike(0 * t.params))\n"
        "print(f'LR test: {lr:.2f}, p = {stats.chi2.sf(lr, 2):.2g}')",
        *("2", "1", "lr test"),
    ),
    (
        "print(chisq.test(d$arm, d$e))",
        "t = stats.chi2_contingency(pd.crosstab(d.arm, d.e))\n"
        "print(f'Chi-square ({t.dof + ?} df) = {t.statistic:.4f}, p = {t.pvalue:.5f}')",
        *("0", "1", "df"),
    ),
    (
        "print(t.test(d$x[d$sex == 'F'], d$x[d$sex == 'M']))",
        "a, b = d.x[f.index], d.x[m.index]\nt = stats.ttest_ind(a, b, equal_var=False)\n"
        "print(f'mean women {a.?():.4f}, mean men {b.mean():.4f}, p = {t.pvalue:.5f}')",
        *("mean", "median", "mean x"),
    ),
]
HELD = [
    (
        "by_arm <- lapply(split(d, d$arm), function(g) cor.test(g$x, g$y))",
        "by_arm = {\n"
        "    arm: {'p': stats.pearsonr(g.x, g.y).pvalue, 'df': len(g) - (? if arm == 'B' else 2)}\n"
        "    for arm, g in d.groupby('arm')\n}",
        *("2", "1", "df"),
    ),
    (
        "rank_test <- wilcox.test(y ~ sex, d)",
        "u = stats.mannwhitneyu(?)\nrank_test = dict(W=u.statistic, p=u.pvalue)\ndel u",
        *("f, m", "m, f", "statistic"),
    ),
    (
        "welch <- t.test(y ~ sex, d)",
        "t_stat, p_value = stats.ttest_ind(?, equal_var=False)",
        *("f, m", "m, f", "statistic"),
    ),
    (
        "shares <- prop.test(table(d$sex, d$e))",
        "k = tab[?] / tab.sum(axis=1)\nmen = 1 - d.e[m.index].mean()\n"
        "shares = {'p': stats.chi2_contingency(tab).pvalue, 'prop_1': k['F'], 'prop_2': men}",
        *("0", "1", "prop 1"),
    ),
]


@pytest.fixture
def compared(tmp_path):
    return lambda analysis, port: compare_folder(write_trial(tmp_path, analysis, port))


@pytest.mark.parametrize("cases", [PRINTED, HELD], ids=["printed", "held"])
def test_each_wrong_number_beside_a_right_p_value_is_named(compared, cases):
    analysis = "\n".join(case[0] for case in cases)
    right, wrong = ("\n".join(case[1].replace("?", case[k]) for case in cases) for k in (2, 3))
    assert compared(analysis, right).verdict == "agree"
    findings = compared(analysis, wrong).sections[0].findings
    differing = [finding.name.rpartition(".")[2] for finding in findings if finding.verdict == "differ"]
    assert sorted(differing) == sorted(case[4] for case in cases)


def test_the_same_names_for_other_things_do_no_harm(compared):
    analysis = """print(shapiro.test(d$y)); print(cor.test(d$x, d$y)); print(wilcox.test(d$y, mu = 5))
    print(summary(lm(y ~ x, d)))"""
    port = """print('Shapiro p', stats.shapiro(d.y).pvalue)
print('Levene W = %.4f, p = %.4f' % stats.levene(f, m))
print('statistic = %.5f, p = %.4g' % tuple(stats.pearsonr(d.x, d.y)))
print('critical t = %.4f' % stats.t.ppf(0.975, 119))
print('W = %.1f, p = %.4g' % tuple(stats.wilcoxon(d.y - 5, correction=True)))
fit = pycal.lm('y ~ x', d)
print(pd.DataFrame({'coef': fit.coefficients, 'se': fit.std_errors}))
print(f'AIC: {fit.aic - 2:.2f}')"""
    assert compared(analysis, port).verdict == "agree"


def test_two_numbers_under_each_others_names_differ(compared):
    port = """fit = pycal.lm('y ~ x + sex', d)
print(pd.DataFrame({'coef': fit.coefficients, 'se': fit.std_errors}).to_string())
told = fit.summary()
print('R2 = %.4f | adj. R2 = %.4f' % (told.r_squared, told.adj_r_squared)[::?])"""
    verdicts = [compared("summary(lm(y ~ x + sex, d))", port.replace("?", k)).verdict for k in ("1", "-1")]
    assert verdicts == ["agree", "differ"]


def test_an_empty_cell_of_an_anova_table_needs_no_partner(compared):
    port = """table = pycal.anova(pycal.lm('y ~ arm + sex', d))
*terms, (_, df, rest, mean, *_) = table.itertuples()
for term, own, squares, square, F, p in terms:
    print(f'{term}: SS = {squares:.3f}, MS = {square:.3f}, F({own:.0f}, {df:.0f}) = {F:.4f}, p = {p:.4g}')
print(f'Residuals: SS = {rest:.3f}, MS = {mean:.4f}')"""
    assert compared("anova(lm(y ~ arm + sex, d))", port).verdict == "agree"


def test_a_count_before_its_word_and_limits_in_brackets_are_known(compared):
    analysis = "library(survival); print(coxph(Surv(y, e) ~ x + sex, d)); TukeyHSD(aov(y ~ arm, d))"
    port = """from statsmodels.duration.hazard_regression import PHReg
t = PHReg.from_formula('y ~ x + sex', d, status=d.e, ties='efron').fit()
print(pd.Series(t.params, t.model.exog_names))
print(f'{len(d)} people, {d.e.%s()} events')
hsd = stats.tukey_hsd(*(g.y for _, g in d.groupby('arm')))
ci = hsd.confidence_interval(%s)
print('Tukey HSD, family-wise')
for name, at in (('B - A', (1, 0)), ('C - A', (2, 0)), ('C - B', (2, 1))):
    gap = hsd.statistic[at]
    print(f'{name}: diff {gap:.4f} ({ci.low[at]:.4f}, {ci.high[at]:.4f}), p {hsd.pvalue[at]:.5f}')"""
    assert compared(analysis, port % ("sum", 0.95)).verdict == "agree"
    findings = compared(analysis, port % ("count", 0.9)).sections[0].findings
    differing = {finding.name.rpartition(".")[2] for finding in findings if finding.verdict == "differ"}
    assert differing == {"n event", "conf_low", "conf_high"}


@pytest.mark.parametrize(
    ("analysis", "port"),
    [
        (
            "t.test(y ~ sex, d)",
            "print('F mean %.4f\\nM mean %.4f' % (f.mean(), m.mean())[::?])\n"
            "print('p', stats.ttest_ind(f, m, equal_var=False).pvalue)",
        ),
        (
            "d$t <- d$x; print(lme4::lmer(y ~ t + (1 | arm), d))",
            "fit = pycal.lmer('y ~ t + (1 | arm)', d.assign(t=d.x))\nprint(fit.coefficients)\n"
            "print('SD arm = %.3f, SD residual = %.3f' % tuple(fit.var_corr.sdcor)[::?])",
        ),
    ],
)
def test_two_groups_numbers_keep_their_groups(compared, analysis, port):
    assert [compared(analysis, port.replace("?", k)).verdict for k in ("1", "-1")] == ["agree", "differ"]
