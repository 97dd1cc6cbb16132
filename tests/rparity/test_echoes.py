"""What R prints of a test or model is held against the port's lines, whatever the port calls its numbers."""

import re
from dataclasses import replace

import pytest
from support.scripts import compare_folder
from support.trial import write_trial

from rparity.scripts.comparison import Comparison
from rparity.scripts.project import set_up
from rparity.scripts.python_script import PythonScript
from rparity.scripts.r_script import RScript, Rscript
from rparity.scripts.settings import Settings

pytestmark = [pytest.mark.live_r, pytest.mark.usefixtures("r")]

# Each has one line of R, the port's lines, and for its ? a right and a wrong text.
CASES = {
    "a statistic under a letter of the port's own": (
        'print(Box.test(d$y, 5, "Ljung"))',
        "from statsmodels.stats.diagnostic import acorr_ljungbox\n"
        "q = acorr_ljungbox(d.y, [5], boxpierce=True).iloc[0]\n"
        "print(f'Ljung-Box Q = {q.?_stat:.4f}, df = 5, p = {q.lb_pvalue:.5f}')",
        *("lb", "bp"),
    ),
    "a count under the port's own word": (
        "print(survival::coxph(survival::Surv(y, e) ~ x + sex, d))",
        "from statsmodels.duration.hazard_regression import PHReg\n"
        "t = PHReg.from_formula('y ~ x + sex', d, status=d.e, ties='efron').fit()\n"
        "print(pd.Series(t.params, t.model.exog_names))\n"
        "print(f'Patients: {len(d) + ?}, relapses: {d.e.sum()}')",
        *("0", "4"),
    ),
    "another model's residuals": (
        "print(summary(lm(y ~ x, d))); print(summary(lm(y ~ x + e, d)))",
        "fits = pycal.lm('y ~ x', d), pycal.lm('y ~ x + e', d)\n"
        "for fit in fits:\n"
        "    print(pd.DataFrame({'b': fit.coefficients, 'se': fit.std_errors}))\n"
        "    five = np.percentile(d.y - ?.fitted_values, [0, 25, 50, 75, 100])\n"
        "    print('residual spread:', ', '.join(f'{x:.4f}' for x in five))",
        *("fit", "fits[1]"),
    ),
    "two tests under each other's names": (
        "print(shapiro.test(d$x)); print(bartlett.test(x ~ arm, d))",
        "ps = stats.shapiro(d.x).pvalue, stats.bartlett(*(g.x for _, g in d.groupby('arm'))).pvalue\n"
        "print('Shapiro: p = %.5f\\nBartlett: p = %.5f' % ps[::?])",
        *("1", "-1"),
    ),
    "the degrees of freedom of an analysis of variance": (
        "print(summary(aov(x ~ arm, d)))",
        "t = stats.f_oneway(*(g.x for _, g in d.groupby('arm')))\n"
        "F, p = t\nprint(f'ANOVA: F(2, {len(d) - ?}) = {F:.4f}, p = {p:.5f}, eta2 = {F / (F + 59):.3f}')",
        *("3", "1"),
    ),
    "a level that is not the interval's": (
        "print(cor.test(d$e, d$y))",
        "t = stats.pearsonr(d.e, d.y)\nlow, high = t.confidence_interval()\n"
        "print(f'r = {t.statistic:.4f}, ?% CI [{low:.4f}, {high:.4f}], p = {t.pvalue:.5f}')",
        *("95", "90"),
    ),
    "proportions that R only numbers": (
        "print(prop.test(table(d$arm, d$e)))",
        "print(f'chi2 p = {stats.chi2_contingency(pd.crosstab(d.arm, d.e)).pvalue:.5f}')\n"
        "for arm, share in zip('ABC', (1 - d.groupby('arm').e.mean()).to_numpy()[::?]):\n"
        "    print(f'  {arm} without relapse {share:.5f}')",
        *("1", "-1"),
    ),
    "the medians of a printed survival curve": (
        "print(survival::survfit(survival::Surv(x, rep(1, 121)) ~ sex, d))",
        "for sex, g in d.groupby('sex'):\n    print(f'{sex}: median {g.x.?():.3f}')",
        *("median", "mean"),
    ),
    "a multivariate test's degrees of freedom": (
        "print(summary(manova(cbind(x, y) ~ arm, d), 'Wilks'))",
        "from statsmodels.multivariate.manova import MANOVA\n"
        "w = MANOVA.from_formula('x + y ~ arm', d).mv_test()['arm']['stat'].iloc[0].astype(float).tolist()\n"
        "print('arm: Wilks %.5f, F(%d, %d) = %.4f, p = %.5f' % (w[0], *w[1:3][::?], *w[3:]))",
        *("1", "-1"),
    ),
    "errors that R keeps in an attribute": (
        "x <- structure(c(low = 1.23456), SE = sd(d$x)); print(x)",
        "print(f'low 1.23456, SE {d.x.std(ddof=?):.5f}')",
        *("1", "0"),
    ),
    "a hypothesis on a line of its own": (
        'print(t.test(d$x, mu = 48, alternative = "greater"))',
        "t = stats.ttest_1samp(d.x, 48, alternative='greater')\n"
        "print(f't = {t.statistic:.4f}, p = {t.pvalue:.5f}\\nalternative: the mean is ? 48')",
        *("greater than", "not equal to"),
    ),
    "a method in the title": (
        "print(t.test(x ~ e, d, var.equal = TRUE))",
        "t = stats.ttest_ind(d.x[d.e == 0], d.x[d.e == 1])\nprint('? t-test')\nprint(f'p = {t.pvalue:.5f}')",
        *("Student", "Welch"),
    ),
    "the signs of two labels": (
        'cat(sprintf("LR+ %.3f\\nLR- %.3f\\n", max(d$x) / 9, min(d$x) / 90))',
        "for sign, ratio in zip('?', (d.x.max() / 9, d.x.min() / 90)): print(f'LR{sign} {ratio:.3f}')",
        *("+-", "-+"),
    ),
    "one label for two results": (
        'cat("Cmax:", max(d$y), "\\n"); cat("Trough:", min(d$y), "\\n")',
        "print('Cmax:', d.y.max())\nprint('?:', d.y.min())",
        *("Trough", "Cmax"),
    ),
    "a heading that is left from the group before": (
        'for (g in c("A", "B", "C")) cat("Ward", g, "kurtosis", mean(d$y[d$arm == g]^4), "\\n")',
        "for g, said in zip('ABC', '?'): print(f'Ward {said}\\n  kurtosis', (d.y[d.arm == g] ** 4).mean())",
        *("ABC", "ABB"),
    ),
    "a sentence in the port's own words": (
        'if (any(d$x > 70)) cat("WARNING: limit exceeded\\n") else cat("All fine\\n")',
        "print('The limit was exceeded!' if (d.x > ?).any() else 'No exceedance at all.')",
        *("70", "700"),
    ),
}
ANALYSIS = "\n".join(case[0] for case in CASES.values())
RIGHT, WRONG = ("\n".join(case[1].replace("?", case[k]) for case in CASES.values()) for k in (2, 3))


@pytest.fixture(scope="module")
def right(tmp_path_factory):
    folder = write_trial(tmp_path_factory.mktemp("right"), ANALYSIS, RIGHT)
    in_r, in_port = set_up([folder / "analysis.R", folder / "port.py"], root=folder)
    return Comparison(RScript(in_r, Rscript.find()), PythonScript(in_port), Settings())


def test_the_right_port_agrees(right):
    assert [finding.detail for finding in right.findings if finding.verdict != "agree"] == []


def test_each_fault_is_found_at_its_line(tmp_path):
    findings = compare_folder(write_trial(tmp_path, ANALYSIS, WRONG)).sections[0].findings
    lines = {finding.r_place.line for finding in findings if finding.verdict != "agree"}
    assert [name for line, name in enumerate(CASES, 2) if line not in lines] == []


def test_no_fraction_of_rs_can_be_changed_in_the_ports_text(right):
    port, unnoticed, changed = right.in_port, [], 0
    for i, shown in enumerate(port.shown):
        for found in re.finditer(r"(?<!eta2 = )(?<![\d.])\d+\.(\d{3,})", "" if shown.packed else shown.text):
            wrong = f"{float(found[0]) * 1.07:.{len(found[1])}f}"
            text = shown.text[: found.start()] + wrong + shown.text[found.end() :]
            other = replace(port, shown=(*port.shown[:i], replace(shown, text=text), *port.shown[i + 1 :]))
            changed += wrong != found[0]
            if wrong != found[0] and {each.verdict for each in right.judged(other).findings} == {"agree"}:
                unnoticed.append(text)
    assert changed > 20
    assert unnoticed == []


def test_the_ports_own_numbers_beside_rs_do_no_harm(tmp_path):
    analysis = """print(t.test(y ~ sex, d)); print(pairwise.t.test(d$x, d$arm, "none", pool.sd = FALSE))
    print(anova(lm(y ~ x, d), lm(y ~ x + arm, d))); round(tapply(d$y, d[c("arm", "sex")], mean), 3)
    cat("Relapses:", sum(d$e), "of", nrow(d), "\\n"); print(cor.test(d$x, d$y))
    means <- round(tapply(d$x, d$arm, mean), 2); print(means)"""
    port = """print('Spearman correlations'); print(d[['x', 'e']].corr('spearman'))
print(f'x and y: p = {stats.pearsonr(d.x, d.y).pvalue:.4g}')
means = d.groupby('arm').x.mean(); print(means.round(2))
t, gap = stats.ttest_ind(f, m, equal_var=False), f.mean() - m.mean()
print(f'Welch: p = {t.pvalue:.5f}, gap {gap:.4f}, d = {gap / d.y.std():.3f}, skew {d.y.skew():.3f}')
for a, b in ('AB', 'AC', 'BC'):
    t = stats.ttest_ind(d.x[d.arm == a], d.x[d.arm == b], equal_var=False)
    print(f'{a} vs {b}: t = {t.statistic:.3f}, p = {t.pvalue:.5f}')
*_, F, p = pycal.anova(pycal.lm('y ~ x', d), pycal.lm('y ~ x + arm', d)).iloc[1]
print(f'Adding the arm: F = {F:.4f}, p = {p:.5f}')
print(d.groupby(['arm', 'sex']).y.agg(['size', 'mean', 'sem']).round(3))
print(f'{len(d)} patients, {d.e.sum()} relapses, {d.x.sum():.1f} years')"""
    assert compare_folder(write_trial(tmp_path, analysis, port)).verdict == "agree"


def test_an_object_with_a_text_of_its_own_is_judged_by_that(tmp_path):
    port = """import dataclasses
@dataclasses.dataclass
class Report:
    rows: pd.DataFrame
    def __str__(self):
        return f'Spread: {self.rows.y.std(ddof=?):.5f}'
print(Report(d))"""
    folders = (write_trial(tmp_path, 'cat("Spread:", sd(d$y))', port.replace("?", k)) for k in "10")
    assert [compare_folder(folder).verdict for folder in folders] == ["agree", "differ"]


# R's line, the port's, and for its ? a right and a wrong text. The numbers are right in both.
WORDED = [
    (
        "tapply(d$x, d$arm, mean)",
        "print(d.groupby('arm').x.mean().to_frame().to_string(float_format=lambda v: f'{v * ?:.4f}'))",
        *("1", "100"),
    ),
    ("tapply(d$y, d$arm, max)", "print(d.groupby('arm').y.max()[::-1].to_string(index=?))", "True", "False"),
    ("print(cumsum(d$y[1:5]))", "for v in d.y[:5].cumsum()[::?]:\n    print(f'{v:.4f}')", "1", "-1"),
    (
        "sort(tapply(d$x, d$arm, sd))",
        "print(', '.join(f'{k} {v:.5f}' for k, v in d.groupby('arm').x.std().sort_values()[::?].items()))",
        *("1", "-1"),
    ),
    ('cat(sprintf("Cost $%.2f\\n", sum(d$y)))', "print(f'Cost ?{d.y.sum():.2f}')", "$", "\\u20ac"),
    (
        'cat("Rate", round(var(d$y), 4), "per 1,000\\n")',
        "print(f'Rate {d.y.var():.4f} per ?')",
        "1,000",
        "100",
    ),
    (
        "aggregate(cbind(mass_kg = y) ~ sex, d, min)",
        "print(d.groupby('sex').y.min().rename('mass_?').reset_index())",
        *("kg", "lb"),
    ),
    (
        'cat("Outliers:", paste0("id", which(d$x > 68)), "\\n")',
        "print('Flagged: ' + ' '.join(f'id{i + 1}' for i in d.index[d.x > ?]))",
        *("68", "63"),
    ),
    (
        "ts(d$x[1:4], start = 2020)",
        "for year, v in enumerate(d.x[:4], ?):\n    print(year, v)",
        "2020",
        "2021",
    ),
    (
        "table(cut(d$x, c(0, 45, 55, 100)))",
        "for band, n in pd.cut(d.x, [0, 45, 55, 100], right=?).value_counts(sort=False).items():\n"
        "    print(band, n)",
        *("True", "False"),
    ),
    ('cat("Fell by", round(sd(d$x), 3), "\\n")', "print(f'? {d.x.std():.3f}')", "Down by", "Rose by"),
    (
        "print(as.list(tapply(d$x, d$arm, median)))",
        "print(d.groupby(d.arm?).x.median().to_dict())",
        *("", ".replace(d.arm.max(), 'other')"),
    ),
    (
        "top <- tapply(d$x, d$arm, var); top[top > min(top)]",
        "v = d.groupby('arm').x.var()\nfor arm, x in v[v ? v.min()].items():\n"
        "    print(f'{arm} varies by {x:.4f}')",
        *(">", ">="),
    ),
    (
        'cor.test(d$x, d$y, method = "spearman", exact = FALSE)',
        "print('? correlation %.5f, p = %.5g' % tuple(stats.spearmanr(d.x, d.y)))",
        *("Spearman", "Pearson"),
    ),
    (
        'if (any(d$x > 900)) cat("The limit was exceeded\\n")',
        "if (d.x > ?).any():\n    print('The limit was exceeded')",
        *("900", "9"),
    ),
]


def test_right_numbers_under_wrong_words_or_in_a_wrong_order_never_agree(tmp_path):
    analysis = "\n".join(case[0] for case in WORDED)
    right, wrong = ("\n".join(case[1].replace("?", case[k]) for case in WORDED) for k in (2, 3))
    findings = compare_folder(write_trial(tmp_path, analysis, right)).sections[0].findings
    assert [finding.detail for finding in findings if finding.verdict != "agree"] == []
    findings = compare_folder(write_trial(tmp_path, analysis, wrong)).sections[0].findings
    found = [finding for finding in findings if finding.verdict != "agree"]
    lines = {finding.r_place.line for finding in found if finding.r_place}
    assert [case[0] for line, case in enumerate(WORDED[:-1], 2) if line not in lines] == []
    assert any("on a condition" in finding.detail for finding in found)


@pytest.mark.parametrize(
    ("analysis", "port", "right", "wrong"),
    [
        (
            "ppv <- mean(d$y); npv <- mean(d$x)",
            "pos_pred_value, neg_pred_value = (d.y.mean(), d.x.mean())[::?]",
            *("1", "-1"),
        ),
        (
            "index <- d$y[1:6] / 2; total <- sum(index)",
            "factors = np.roll(d.y[:6].to_numpy() / 2, ?)\ntotal = d.y[:6].sum() / 2",
            *("0", "2"),
        ),
        (
            "d$arm <- factor(d$arm, c('C', 'A', 'B')); TukeyHSD(aov(y ~ arm, d))",
            "t = stats.tukey_hsd(*(g.y for _, g in d.groupby('arm')))\n"
            "cells = {'A - C': (0, 2), 'B - C': (1, 2), 'B - A': (1, 0)}\n"
            "print(pd.DataFrame({k: {'differences': ?t.statistic[at], 'p_values': t.pvalue[at]}"
            " for k, at in cells.items()}).T)",
            *("", "-"),
        ),
        (
            "survival::survfit(survival::Surv(x, sex == 'F') ~ sex, d)",
            "print(f'F: median {d.x[f.index].?():.3f}\\nM: median not reached')",
            *("median", "mean"),
        ),
        (
            "v <- data.frame(id = 0:120, rain = replace(d$y, 7, NA), heat = d$x)\n"
            "s <- sum(v$rain, na.rm = TRUE)",
            "days = pd.DataFrame({'mm': d.y.mask(d.index == 6, ?), 'heat': d.x})\n"
            "days.index = pd.Index(list(d.index), name='id')\ns = days.mm.sum()",
            *("np.nan", "0"),
        ),
        (
            "print(survival::survdiff(survival::Surv(x, e) ~ sex, d), digits = 5)",
            "at_risk = np.array([(d.sex[d.x >= t] == 'F').mean() for t in d.x[d.e == 1]])\n"
            "rows = {'F': [d.e[f.index].sum(), at_risk.sum()]}\n"
            "rows['M'] = [d.e[m.index].sum(), (1 - at_risk).sum()]\n"
            "print(pd.DataFrame(rows, ['observed', 'expected'][::?]).T)\n"
            "from statsmodels.duration.survfunc import survdiff\nprint('p', survdiff(d.x, d.e, d.sex)[1])",
            *("1", "-1"),
        ),
        (
            "round(tapply(d$x, d$arm, mean), 2); round(tapply(d$x, d$arm, sd), 3)",
            "print(d.groupby('arm').x.agg(['mean', 'std']).set_axis(['mean', 'std'][::?], axis=1))",
            *("1", "-1"),
        ),
        (
            "top <- head(d[order(-d$x), c('y', 'x')], 9); top$x <- round(top$x)\n"
            "print(top, row.names = FALSE)",
            "top = d.nlargest(9, 'x')[['y', 'x']].round({'x': 0})\nprint(top?.to_string(index=False))",
            *("", ".sort_values(['x', 'y'], ascending=[False, True])"),
        ),
        (
            "p <- cor.test(d$x, d$y)$p.value\n"
            "cat('r', cor(d$x, d$y), if (p < 0.001) 'p < 0.001' else sprintf('p = %.3f', p), '\\n')",
            "r, p = stats.pearsonr(d.x, d.y)\n"
            "print(f'correlation {r:.5f}', 'p ? 0.001' if p < 0.001 else f'p = {p:.3f}')",
            *("<", ">"),
        ),
        (
            "m <- tapply(d$y, d$arm, mean)\n"
            "cat('Flagged:', paste(names(m)[m > min(m)], collapse = ', '), '\\n')",
            "m = d.groupby('arm').y.mean()\nprint('To be visited:', '; '.join(m.index[m ? m.min()]))",
            *(">", ">="),
        ),
        (
            "cat(sprintf('Ward: %d falls at %d visits, rate %.2f\\n', sum(d$e), nrow(d), mean(d$e)))",
            "print(f'{len(d)} visits had {d.e.sum() + ?} falls, and the rate was {d.e.mean():.2f}')",
            *("0", "1"),
        ),
        (
            "cat(sprintf('Ratio %.4f %s\\n', mean(d$e), if (mean(d$e) < 0.8) 'FAIL' else 'PASS'))",
            "said = 'fails' if d.e.mean() < ? else 'passes'\nprint(f'At {d.e.mean():.4f}, it {said} it')",
            *("0.8", "0.08"),
        ),
        (
            "x <- mean(d$x) - 60; cat('Cover', ifelse(x > 0, 'increased', 'decreased'), 'by', abs(x), '\\n')",
            "x = d.x.mean() - 60\nway = 'up' if x ? 0 else 'down'\nprint(f'Trees are {way} {abs(x):.5f}')",
            *(">", "<"),
        ),
        (
            "TukeyHSD(aov(y ~ arm, d))",
            "t = stats.tukey_hsd(*(g.y for _, g in d.groupby('arm')))\n"
            "for at in (1, 0), (2, 0), (2, 1):\n"
            "    label = ' minus '.join('ABC'[i] for i in at[::?])\n"
            "    print(f'{label}: gap {t.statistic[at]:.5f}, p = {t.pvalue[at]:.7f}')",
            *("1", "-1"),
        ),
        (
            "raw <- d$y[1:4]; season <- setNames(raw[c(4, 1:3)], month.abb[1:4]); swing <- sd(season)",
            "first = d.y[:4].to_numpy()\n"
            "factors = pd.Series(np.roll(first, ?), ['Jan', 'Feb', 'Mar', 'Apr'])\nswing = factors.std()",
            *("1", "0"),
        ),
        (
            "cutoff <- median(d$x); above <- sum(d$y[d$x > cutoff])",
            "limit = d.x.median()\nabove = d.y[d.x > limit].sum()\nfor ? in (40.5, 60.5): pass",
            *("other", "limit"),
        ),
        (
            "write.csv(data.frame(arm = c('01', '02', '03'), loads = c(table(d$arm)),\n"
            "  paid = c(rowsum(d$x, d$arm))), 'pay.csv', row.names = FALSE)",
            "t = d.groupby('arm').x.agg(trips='size', due='sum').set_axis(['01', '02', '?'])\n"
            "t.rename_axis('code').to_csv('pay.csv')",
            *("03", "04"),
        ),
        (
            "speed <- mean(d$x) / 7e9; days <- 1 / speed",
            "per_second = d.x.mean() / 7e9 * ?\ndays = 7e9 / d.x.mean()",
            *("1", "1e4"),
        ),
        (
            "cat('Earliest:', format(as.Date('2018-03-04') + min(d$e) + 3, '%d %B %Y'), '\\n')",
            "first = pd.Timestamp('2018-03-04') + pd.Timedelta(days=d.e.min() + 3)\n"
            "print(f'The oldest dates from {first:%Y-?}.')",
            *("%m-%d", "%d-%m"),
        ),
        (
            "cat(sum(d$e) %/% 9, 'Marketing', 17 * nrow(d), '\\n'); cat('Mean', mean(d$x), '\\n')",
            "print(d.e.sum() // 9, 'Marketing', ? * len(d))\nprint('Mean', d.x.mean())",
            *("17", "18"),
        ),
        (
            "w_best <- d$y[1:4] - 5; s <- sum(abs(w_best))",
            "weights_best = (d.y[:4].to_numpy() - 5) * ?\ns = abs(weights_best).sum()",
            *("1", "-1"),
        ),
        (
            "m <- tapply(d$x, d$sex, mean)\n"
            "for (k in names(m)) cat(k, 'mean', m[k], if (m[k] == max(m)) 'older' else 'younger', '\\n')",
            "m = d.groupby('sex').x.mean()\nfor k, v in m.items():\n"
            "    print(f'[{k}]\\n  mean age {v:.4f}')\n"
            "    print('  rank', 'older' if v == m.?() else 'younger')",
            *("max", "min"),
        ),
        (
            "anova(lm(y ~ x, d), lm(y ~ x + arm, d))",
            "t = pycal.anova(pycal.lm('y ~ x', d), pycal.lm('y ~ x + arm', d))\n"
            "for name, rss in zip(['small', 'large'], t.iloc[::?, 1]):\n    print(f'{name}: RSS {rss:.3f}')\n"
            "print(f'p = {t.iloc[1, -1]:.5f}')",
            *("1", "-1"),
        ),
    ],
)
def test_values_keep_their_names_and_places(tmp_path, analysis, port, right, wrong):
    folders = (write_trial(tmp_path, analysis, port.replace("?", text)) for text in (right, wrong))
    assert [compare_folder(folder).verdict == "agree" for folder in folders] == [True, False]


def test_a_sentence_that_only_r_has_is_listed_as_not_compared(tmp_path):
    analysis = 'if (any(d$x > 9)) cat("Over the limit\\n") else cat("Fine\\n"); mean(d$x)'
    audit = compare_folder(write_trial(tmp_path, analysis, "print('Too high', d.x.mean())"))
    assert any(note.startswith('Not compared: "Over the limit"') for note in audit.notes)


@pytest.mark.parametrize(("digits", "verdict"), [(1, "agree"), (5, "incomplete")])
def test_a_p_value_may_be_as_short_as_r_prints_it(tmp_path, digits, verdict):
    analysis = f"print(survival::survdiff(survival::Surv(y, e) ~ arm, d), digits = {digits})"
    port = """from statsmodels.duration.survfunc import survdiff
print(f'Log-rank p = {survdiff(d.y, d.e, d.arm)[1]:.1g}')"""
    assert compare_folder(write_trial(tmp_path, analysis, port)).verdict == verdict


def test_the_end_of_one_bin_is_not_taken_for_the_start_of_the_next(tmp_path):
    analysis = """band <- cut(d$x, c(20, 45, 50, 55, 90), right = FALSE)
    rows <- data.frame(band = levels(band), n = c(table(band)), y = c(tapply(d$y, band, mean)))
    print(rows, row.names = FALSE)"""
    port = """for band, y in d.y.groupby(pd.cut(d.x, [20, 45, 50, 55, 90], right=False), observed=True):
    print(f'{band}   {len(y)}   {y.mean():.5f}')"""
    assert compare_folder(write_trial(tmp_path, analysis, port)).verdict == "agree"
