"""A port that retells R's tests, tables and verdicts in sentences of its own."""

import pytest
from support.scripts import compare_folder
from support.trial import findings_on, write_trial

pytestmark = [pytest.mark.live_r, pytest.mark.usefixtures("r")]

WELCH = "t = stats.ttest_ind(f, m, equal_var=False)\n"
# Each has R's code, the port's, and for its ? a right and a wrong text.
CASES = {
    "a pooled interval under Welch's test": (
        "print(t.test(y ~ sex, d))",
        f"{WELCH}ends = stats.ttest_ind(f, m, equal_var=?).confidence_interval()\n"
        "print(f'p = {t.pvalue:.5f}')\nprint(f'The gap lies between {ends.low:.5f} and {ends.high:.5f}')",
        *("False", "True"),
    ),
    "the sample odds ratio": (
        "print(fisher.test(d$sex, d$e))",
        "print(f'Exact p {stats.fisher_exact(tab).pvalue:.5f}')\n"
        "odds = stats.contingency.odds_ratio(tab, kind=?).statistic\n"
        "print(f'Odds for men over women: {odds:.3f}')",
        *("'conditional'", "'sample'"),
    ),
    "a level in the line": (
        "print(t.test(d$x, mu = 49, conf.level = 0.9))",
        "t = stats.ttest_1samp(d.x, 49)\nprint(f'p = {t.pvalue:.5f}')\n"
        "print('? percent interval: {:.4f} to {:.4f}'.format(*t.confidence_interval(0.9)))",
        *("90", "95"),
    ),
    "a level in a heading": (
        "print(confint(lm(y ~ x, d), level = 0.8))",
        "print('?% limits')\nfor term, (a, b) in pycal.lm('y ~ x', d).confint(level=0.8).iterrows():\n"
        "    print(f'{term} {a:.5f} .. {b:.5f}')",
        *("80", "95"),
    ),
    "a count given twice": (
        "print(survival::survfit(survival::Surv(x, 1 - e) ~ 1, d))",
        "left = 1 - d.e.to_numpy()[d.x.argsort()]\nalive = np.cumprod(1 - left / np.arange(121, 0, -1))\n"
        "print(f'{len(d)} people, {?} departures, median {np.sort(d.x)[(alive <= 0.5).argmax()]:.3f}')",
        *("left.sum()", "left.size"),
    ),
    "a median called an average": (
        "print(tapply(d$x, d$arm, median))",
        "print('? age')\nprint(d.groupby('arm').x.median())",
        *("Median", "Average"),
    ),
    "a verdict in a line of its own": (
        'cat(sprintf("Slope %.4f, %s\\n", cor(d$x, d$y), if (cor(d$x, d$y) > 0) "rising" else "falling"))',
        "r = d.x.corr(d.y)\nif r ? 0:\n    story = 'goes up'\nelse:\n    story = 'goes down'\n"
        "print(f'The score {story}.')\nprint(f'Slope {r:.4f}')",
        *(">", "<"),
    ),
    "better and worse": (
        'cat(sprintf("Improved: %d of %d\\n", sum(d$y > 5), sum(d$y > 3)))',
        "print(f'{(d.y > 5).sum()}/{(d.y > 3).sum()} patients got ?.')",
        *("better", "worse"),
    ),
    "who lost to whom": (
        'cat(sprintf("Upset: %s beat %s by %.3f\\n", d$sex[1], setdiff(d$sex, d$sex[1]), d$y[1]))',
        "one = d.sex[0]\nother = d.sex[d.sex != one].iloc[0]\n"
        "print('Shock: {} lost to {}, margin {x:.3f}'.format(?, x=d.y[0]))",
        *("other, one", "one, other"),
    ),
    "an open-ended band": (
        'cat(sprintf("Aged 60+: %.4f\\n", mean(d$x >= 60)))',
        "print(f'{(d.x >= 60).mean():.4f} of them are ?.')",
        *("60 or over", "under 60"),
    ),
    "a part and its whole": (
        'cat(sprintf("Enrolled: %d, relapsed: %d\\n", sum(d$x > 40), sum(d$e)))',
        "print('{} of the {} fell ill again.'.format(?))",
        *("d.e.sum(), sum(d.x > 40)", "sum(d.x > 40), d.e.sum()"),
    ),
    "limits in brackets, and from one to the other": (
        "k <- sum(d$x > 55)\nci <- 100 * binom.test(k, 121)$conf.int\n"
        'cat(sprintf("Elderly: %.1f%% (%.1f-%.1f)\\n", k / 1.21, ci[1], ci[2]))',
        "k = sum(d.x > 55)\nends = stats.binomtest(k, 121).proportion_ci()[::?]\n"
        "print('elderly is {:.3f}, from {:.3f} to {:.3f}'.format(k / 121, *ends))",
        *("1", "-1"),
    ),
    "an amount for a rate": (
        'cat(sprintf("Standing volume: %.3f m3/ha\\n", mean(d$x) * 7))',
        "print(f'Standing volume: {d.x.mean() * 7:.3f} ?')",
        *("m3/ha", "m3"),
    ),
    "a remark on one line": (
        "v <- tapply(d$x, d$arm, var)\n"
        'cat(sprintf("%s: %.3f%s\\n", names(v), v, ifelse(v == max(v), " WIDEST", "")))',
        "v = d.groupby('arm').x.var()\nfor arm, x in v.items():\n"
        "    print(f'{arm}: {x:.3f}' + (' <- most varied' if x ? v.max() else ''))",
        *("==", ">"),
    ),
    "a statistic after its number": (
        'cat(sprintf("Mean gap: %.3f\\nMedian gap: %.3f\\n", mean(d$y), median(d$y)))',
        "gaps = [d.y.median(), d.y.mean()][::?]\n"
        "print('They earn {:.3f} less at the median and {:.3f} less on average.'.format(*gaps))",
        *("1", "-1"),
    ),
    "like columns under names of its own": (
        "print(data.frame(opening = d$x[1:4] / 7, closing = d$x[5:8] / 7))",
        "print(pd.DataFrame(d.x[:8].to_numpy().reshape(2, 4)[::?].T / 7, columns=['start', 'end']))",
        *("1", "-1"),
    ),
    "a ratio's direction in its title": (
        "print(var.test(x ~ sex, d))",
        "ratio = d.x[f.index].var() / d.x[m.index].var()\n"
        "tail = stats.f.cdf(ratio, len(f) - 1, len(m) - 1)\n"
        "print('Spread (?)')\nprint(f'F = {ratio:.5f}, p = {2 * min(tail, 1 - tail):.5f}')",
        *("F / M", "M / F"),
    ),
    "the titles of two axes": (
        "print(table(before = d$arm[1:60], after = d$arm[61:120]))",
        "moves = pd.crosstab(d.arm[:60].to_numpy(), d.arm[60:120].to_numpy())\n"
        "print(moves.rename_axis(**dict(zip(['index', 'columns'], ['arm before', 'arm after'][::?]))))",
        *("1", "-1"),
    ),
    "a unit in a heading": (
        'cat(sprintf("Yield: %.2f MWh\\n", sum(d$x)))',
        "print('PRODUCTION [?]')\nprint(f'  yield ... {d.x.sum():.2f}')",
        *("MWh", "kWh"),
    ),
    "yes for TRUE": (
        "print(data.frame(least = c(tapply(d$y, d$arm, min)), odd = c(TRUE, FALSE, TRUE)))",
        "for (arm, y), odd in zip(d.groupby('arm').y.min().items(), ['yes', 'no', '?']):\n"
        "    print(f'{arm}  {y:.4f}  {odd}')",
        *("yes", "no"),
    ),
    "a straight line": (
        'b <- coef(lm(x ~ y, d)); cat(sprintf("slope %.4f, intercept %.4f\\n", b[2], b[1]))',
        "print('x = {:.4f} + {:.4f} * y'.format(*np.polyfit(d.y, d.x, 1)[::?]))",
        *("-1", "1"),
    ),
    "acronyms": (
        'cat(sprintf("VaR %.3f, ES %.3f\\n", quantile(d$x, 0.9), max(d$x)))',
        "tail = [d.x.quantile(0.9), d.x.max()][::?]\n"
        "print('value at risk {:.3f}, expected shortfall {:.3f}'.format(*tail))",
        *("1", "-1"),
    ),
    "a list joined by and": (
        'cat("Kept:", paste(sort(unique(d$arm))[2:3], collapse = ", "), "\\n")',
        "print('We go on with', ' and '.join(sorted(set(d.arm))[?:]))",
        *("1", "0"),
    ),
    "yes for 1": (
        "print(table(d$arm, d$e))",
        "print(pd.crosstab(d.arm, d.e).set_axis([?], axis=1))",
        *("'no', 'yes'", "'yes', 'no'"),
    ),
    "a turned table with a margin": (
        "print(addmargins(table(d$arm, d$sex)))",
        "print(pd.crosstab(d.sex[?:], d.arm, margins=True, margins_name='total'))",
        *("0", "1"),
    ),
    "a date before its words": (
        'cat("Worst day:", format(as.Date("2023-03-10") + d$e[1]), "with a loss of", max(d$y), "\\n")',
        "day = pd.Timestamp('2023-03-1?') + pd.Timedelta(days=d.e[0])\n"
        "print('Largest loss', d.y.max(), 'on', day.date())",
        *("0", "1"),
    ),
}
# R prints nothing, so its user reads the variables.
WORKSPACES = {
    "a table that holds R's grid": (
        "grid <- data.frame(x = c(40.5, 50.25, 60.75))\n"
        "ahead <- cbind(grid, predict(lm(y ~ x, d), grid, interval = 'prediction'))\n"
        "alarm <- any(ahead$upr > 6)",
        "new = pd.DataFrame({'x': [40.5, 50.25, 60.75]})\n"
        "ahead = new.join(pycal.lm('y ~ x', d).predict(new, interval='?'))\nalarm = (ahead.upr > 6).any()",
        *("prediction", "confidence"),
    ),
    "a name that the port has right under another": (
        "spread <- c(tapply(d$x, d$arm, sd)); wide <- any(spread > 1)",
        "by_arm = d.groupby('arm').x.std()\nspread = by_arm * ?\nwide = (spread > 1).any()",
        *("1", "1.07"),
    ),
    "vectors as the columns of one table": (
        "age <- c(tapply(d$x, d$arm, mean)); score <- c(tapply(d$y, d$arm, mean))\n"
        "lowest <- c(tapply(d$y, d$arm, min))",
        "out = d.groupby('arm').agg(age=('x', 'mean'), score=('y', '?'), lowest=('y', 'min'))",
        *("mean", "median"),
    ),
    "totals that the port adds early": (
        "counts <- table(d$arm, d$sex); largest <- max(counts)",
        "counts = pd.crosstab(d.arm[?:], d.sex, margins=True)\n"
        "largest = pd.crosstab(d.arm, d.sex).max(axis=None)",
        *("0", "1"),
    ),
    "a constant that is negated in use": (
        "margin <- -0.1; shortfall <- mean(d$y) + margin",
        "MARGIN = ?\nshortfall = sum([d.y.mean(), -MARGIN])",
        *("0.1", "0.2"),
    ),
}
# The port's fit is kept in another form than R's.
FITS = {
    "sum contrasts": (
        "fit <- lm(y ~ arm + x, d, contrasts = list(arm = 'contr.sum'))\nprint(sigma(fit))",
        "import statsmodels.formula.api as smf\nfit = smf.ols('y ~ C(arm, Sum) + x', d).fit(?)\n"
        "print(fit.scale ** 0.5)",
        *("", "cov_type='HC1'"),
    ),
    "a dispersion applied after the fit": (
        "fit <- glm(e ~ x, quasipoisson, d)\nprint(sqrt(diag(vcov(fit))))",
        "import statsmodels.api as sm\n"
        "fit = sm.GLM.from_formula('e ~ x', d, family=sm.families.Poisson()).fit()\n"
        "print(fit.bse * (fit.pearson_chi2 / fit.?) ** 0.5)",
        *("df_resid", "nobs"),
    ),
    "the highest power first": (
        "fit <- lm(y ~ x, d)\ncat('At 60:', predict(fit, data.frame(x = 60)), '\\n')",
        "fit = np.polyfit(d.x, d.y, 1)\nprint('At 60:', np.polyval(fit[::?], 60))",
        *("1", "-1"),
    ),
}
WARDS = "w <- c('Abbey', 'Brook', 'Castle', 'Dale')\nv <- tapply(d$x, seq_len(121) %% 4, mean)\n"
AGES = "ages = dict(zip(dict(Abbey=0, Brook=0, Castle=0, Dale=0), d.x.groupby((d.index + 1) % 4).mean()))\n"
# R's line has no number, and its names stand in quotes only in R's code.
NAMES = {
    "a list": (
        f"{WARDS}cat('Above target:', w[v > 50.5], '\\n')",
        f"{AGES}print('Over the goal are', ', '.join(k for k in ages if ages[k] > ?))",
        *("50.5", "49"),
    ),
    "a winner": (
        f"{WARDS}cat('Oldest:', w[which.max(v)], '\\n')",
        f"{AGES}print(?(ages, key=ages.get), 'came first')",
        *("max", "min"),
    ),
    "one of two labels": (
        "band <- cut(d$x, c(0, 45, 100), labels = c('junior', 'senior'))\n"
        "cat('Commonest:', names(which.max(table(band))), '\\n')",
        "counts = dict(junior=sum(d.x <= 45), senior=sum(d.x > 45))\n"
        "print('Most are', ?(counts, key=counts.get))",
        *("max", "min"),
    ),
}
# The port also prints a listing that holds R's number, whatever its own result is.
LISTINGS = {
    "a count among ages": (
        "cat('Events:', sum(d$e), '\\n')",
        "print(d.x.round().astype(int).to_string())\nprint('Cases seen', d.e.sum() + ?)",
        *("0", "1"),
    ),
    "a table's counts in a daily series": (
        "print(aggregate(cbind(e, x) ~ sex, d, sum))",
        "print(pd.DataFrame({'k': range(10, 50)}, index=pd.date_range('2020-01-01', periods=40)))\n"
        "for s, g in d.groupby('sex'): print(f'{s}: {g.e.sum() + ?} cases, {g.x.sum():.3f} years')",
        *("0", "1"),
    ),
    "a mean among the values": (
        "cat('Mean score', round(mean(d$y), 1), '\\n')",
        "print(d.y.round(1).to_string())\nprint('Typical outcome', round(d.y.mean() + ?, 1))",
        *("0", "0.2"),
    ),
    "a mean on a grid": (
        "cat('Mean age', round(mean(d$x), 1), '\\n')",
        "print(pd.Series(np.arange(450, 550) / 10).to_string())\n"
        "print('Typical years', round(d.x.mean() + ?, 1))",
        *("0", "0.2"),
    ),
}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("wrong", [False, True])
def test_a_line_of_typed_names_is_a_result(tmp_path, name, wrong):
    count = ("cat('Rows:', nrow(d), '\\n')", "print(len(d), 'rows were read')", "", "")
    findings = findings_on(tmp_path, {name: NAMES[name], "a number": count}, wrong=wrong)
    assert ({each.verdict for each in findings} == {"agree"}) is not wrong


@pytest.mark.parametrize(("level", "verdict"), [(0.975, "agree"), (0.97, "incomplete")])
def test_a_vector_on_the_way_has_its_like_in_a_column(tmp_path, level, verdict):
    analysis = (
        "cases <- tapply(d$e, d$arm, sum)\nupper <- qgamma(0.975, cases + 1)\n"
        "high <- names(which(upper > 27))"
    )
    port = (
        "league = d.groupby('arm').e.sum().to_frame('ill')\n"
        f"league['limit'] = stats.gamma.ppf({level}, league.ill + 1)\n"
        "high = league.query('limit > 27').index.tolist()"
    )
    assert compare_folder(write_trial(tmp_path, analysis, port)).verdict == verdict


@pytest.mark.parametrize("name", LISTINGS)
@pytest.mark.parametrize("wrong", [False, True])
def test_a_listing_does_not_vouch_for_a_number(tmp_path, name, wrong):
    verdicts = {each.verdict for each in findings_on(tmp_path, {name: LISTINGS[name]}, wrong=wrong)}
    assert (verdicts == {"agree"}) is not wrong


@pytest.mark.parametrize(
    ("port", "verdict"),
    [
        ("print(means.to_string())", "agree"),
        ("print(means.index.tolist())\nprint(means.to_numpy())", "agree"),
        ("print(means.to_string(index=False))", "incomplete"),
        ("print(means.to_numpy())", "incomplete"),
        ("print(means.tolist())", "incomplete"),
    ],
)
def test_printed_values_need_the_names_of_their_groups(tmp_path, port, verdict):
    write_trial(tmp_path, "print(tapply(d$x, d$arm, mean))", f"means = d.groupby('arm').x.mean()\n{port}")
    assert compare_folder(tmp_path).verdict == verdict


@pytest.mark.parametrize(("label", "verdict"), [("{} vs A", "agree"), ("A vs {}", "differ")])
def test_a_contrast_is_spelled_either_way_in_one_direction(tmp_path, label, verdict):
    analysis = (
        "m <- tapply(d$x, d$arm, mean)\n"
        "write.csv(data.frame(gap = m[-1] - m[[1]], row.names = c('B-A', 'C-A')), 'gaps.csv')"
    )
    port = (
        "m = d.groupby('arm').x.mean()\n"
        f"(m.iloc[1:] - m.A).rename({label!r}.format).to_frame('gap').rename_axis('').to_csv('gaps.csv')"
    )
    assert compare_folder(write_trial(tmp_path, analysis, port)).verdict == verdict


@pytest.mark.parametrize(
    ("rest", "verdict", "is_noted"),
    [
        ("", "agree", True),
        ("t = {t:.4f}, df = 119", "incomplete", False),
        ("t = {t:.4f}, df = 119, interval {low:.5f} to {high:.5f}", "agree", False),
    ],
)
def test_an_interval_is_never_left_out_in_silence(tmp_path, rest, verdict, is_noted):
    port = (
        "test = stats.pearsonr(d.x, d.y)\nr, (low, high) = test.statistic, test.confidence_interval()\n"
        "t = r * (119 / (1 - r * r)) ** 0.5\n"
        f"print(f'cor = {{r:.6f}}, p = {{test.pvalue:.4g}} {rest}')"
    )
    audit = compare_folder(write_trial(tmp_path, "print(cor.test(d$x, d$y))", port))
    assert audit.verdict == verdict
    assert any("conf_int" in note for note in audit.notes) is is_noted


@pytest.mark.parametrize(("ascending", "verdict"), [(False, "agree"), (True, "differ")])
def test_a_column_of_places_is_no_key_to_sorted_rows(tmp_path, ascending, verdict):
    analysis = "top <- aggregate(x ~ arm, d, mean)\nprint(top[order(-top$x), ], row.names = FALSE)"
    port = (
        "top = d.groupby('arm').x.mean().rename_axis('Group').reset_index()\n"
        f"top = top.sort_values('x', ascending={ascending}).assign(Place=[1, 2, 3])\n"
        "print(top.to_string(index=False))"
    )
    assert compare_folder(write_trial(tmp_path, analysis, port)).verdict == verdict


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("wrong", [False, True])
def test_a_fit_in_another_form_differs_only_with_a_fault(tmp_path, name, wrong):
    verdicts = {each.verdict for each in findings_on(tmp_path, {name: FITS[name]}, wrong=wrong)}
    assert verdicts - {"agree"} == ({"differ"} if wrong else set())


@pytest.mark.parametrize("cases", [CASES, WORKSPACES], ids=["printed", "variables"])
def test_the_right_port_agrees(tmp_path, cases):
    findings = findings_on(tmp_path, cases, wrong=False)
    assert [finding.detail for finding in findings if finding.verdict != "agree"] == []


@pytest.mark.parametrize("cases", [CASES, WORKSPACES], ids=["printed", "variables"])
def test_each_fault_is_found_in_its_lines(tmp_path, cases):
    names = [name for name, case in cases.items() for _ in case[0].splitlines()]
    findings = findings_on(tmp_path, cases, wrong=True)
    found = {names[each.r_place.line - 2] for each in findings if each.verdict != "agree"}
    # Among so many faults, one's number may be taken for another's.
    for name in cases.keys() - found:
        assert {each.verdict for each in findings_on(tmp_path, {name: cases[name]}, wrong=True)} != {
            "agree"
        }, name


@pytest.mark.parametrize(("labels", "verdict"), [("'well', 'ill'", "agree"), ("'ill', 'well'", "differ")])
def test_words_for_codes_are_unchecked_until_paired(tmp_path, labels, verdict):
    port = f"print(pd.crosstab(d.arm, d.e).set_axis([{labels}], axis=1))"
    assert compare_folder(write_trial(tmp_path, "print(table(d$arm, d$e))", port)).verdict == "incomplete"
    entries = (
        f'pairs.{code} = {{ port = "{word}", reason = "Spelled out." }}\n'
        for code, word in enumerate(["well", "ill"])
    )
    (tmp_path / "pyproject.toml").write_text(f"[tool.rparity.compare]\n{''.join(entries)}")
    assert compare_folder(tmp_path).verdict == verdict
