"""A port that words its output in its own way agrees only where something says which number is which."""

import pytest
from support.scripts import compare_folder
from support.trial import findings_on, write_trial

pytestmark = [pytest.mark.live_r, pytest.mark.usefixtures("r")]

# Each has one line of R, the port's lines, and for its ? a right and a wrong text.
CASES = {
    "a group's name left out": (
        'cat(sprintf("Top arm: %s (%.3f)\\n", names(which.max(tapply(d$y, d$arm, mean))), max(d$y)))',
        "top = d.groupby('arm').y.mean().idxmax()\nprint(f'We see ? lead the way, at {d.y.max():.3f}.')",
        *("{top}", "it"),
    ),
    "a day that the code lists": (
        'days <- c("Friday", "Saturday"); cat(sprintf("Busiest: %s (%.3f)\\n", days[1 + d$e[1]], sd(d$y)))',
        "import calendar\nprint(f'{calendar.day_name[? + d.e[0]]} stands out, with {d.y.std():.3f}.')",
        *("4", "1"),
    ),
    "a threshold's side": (
        'cat(sprintf("Share above 55: %.4f\\n", mean(d$x > 55)))',
        "print(f'A share of {(d.x > 55).mean():.4f} is ? 55.')",
        *("older than", "younger than"),
    ),
    "a constant": (
        'cat(sprintf("Scores over 7 marks: %d\\n", sum(d$y > 7)))',
        "print(f'{(d.y > 7).sum()} people had scores that beat ?.')",
        *("7", "6"),
    ),
    "a unit before its number": (
        'cat(sprintf("Clearance %.3f L/h\\n", sd(d$x)))',
        "print(f'Apparent clearance [?]: {d.x.std():.3f}')",
        *("L/h", "mL/min"),
    ),
    "a negated term": (
        "print(round(coef(lm(y ~ x + e, d)), 4))",
        "for term, b in zip(['Baseline', 'Per unit of x', '?'], pycal.lm('y ~ x + e', d).coefficients):\n"
        "    print(f'{term}: {b:.4f}')",
        *("With e", "Not e"),
    ),
    "who beats whom": (
        'cat(sprintf("%s beats %s with chance %.4f\\n", d$sex[1], setdiff(d$sex, d$sex[1]), 1 / d$y[1]))',
        "one = d.sex[0]\nother = d.sex[d.sex != one].iloc[0]\n"
        "print('Group {} has a {p:.4f} chance of beating group {}.'.format(?, p=1 / d.y[0]))",
        *("one, other", "other, one"),
    ),
    "bands": (
        'print(data.frame(top = tapply(d$y, cut(d$x, c(0, 50, 100), c("0-50", "50-100")), max), k = 0.5))',
        "for band, top in zip([?], d.y.groupby(d.x > 50).max()):\n    print(band, top, 0.5)",
        *("'0-50', '50-100'", "'5-25', '25-75'"),
    ),
    "values sorted without their names": (
        "spread <- sort(c(tapply(d$x, d$arm, var))); widest <- max(spread)",
        "s = d.groupby('arm').x.var().sort_values()\n"
        "by_arm = pd.Series(s.to_numpy(), s.index[::?])\ndel s\nwidest = by_arm.max()",
        *("1", "-1"),
    ),
    "years that are one early": (
        "growth <- setNames(d$y[1:4], 2017:2020)",
        "change = pd.Series(d.y[:4].to_numpy(), np.arange(4) + ?)",
        *("2017", "2016"),
    ),
    "the base of a rate": (
        "print(data.frame(arm = LETTERS[1:3], per_1000 = 1000 * c(tapply(d$e, d$arm, mean)), k = 1:3 / 7))",
        "rate = 1000 * d.groupby('arm').e.mean()\n"
        "print(pd.DataFrame({'rate per ?': rate, 'sevenths': np.arange(1, 4) / 7}))",
        *("1,000", "10,000"),
    ),
    "limits in each other's places": (
        "est <- list(mid = mean(d$x), ci_lower = min(d$x), ci_upper = max(d$x)); twice <- 2 * est$mid",
        "effect = dict(zip(['centre', ?], [d.x.mean(), d.x.min(), d.x.max()]))\ntwice = 2 * effect['centre']",
        *("'low', 'high'", "'high', 'low'"),
    ),
    "a name with two words cut short": (
        "port_dur <- weighted.mean(d$y, d$x); risk <- 3.7 * port_dur",
        "portfolio_duration = np.average(d.y, weights=?)\nrisk = 3.7 * np.average(d.y, weights=d.x)",
        *("d.x", "None"),
    ),
}


def test_the_right_port_agrees(tmp_path):
    findings = findings_on(tmp_path, CASES, wrong=False)
    assert [finding.detail for finding in findings if finding.verdict != "agree"] == []


def test_each_fault_is_found_at_its_line(tmp_path):
    findings = findings_on(tmp_path, CASES, wrong=True)
    lines = {finding.r_place.line for finding in findings if finding.verdict != "agree"}
    assert [name for line, name in enumerate(CASES, 2) if line not in lines] == []


def verdict_with(folder, pairs):
    entries = (f'pairs."{r}" = {{ port = "{port}", reason = "Reworded." }}\n' for r, port in pairs.items())
    (folder / "pyproject.toml").write_text(f"[tool.rparity.compare]\n{''.join(entries)}")
    return compare_folder(folder).verdict


REWORDED = {
    "sentences": (
        'cat(sprintf("Budget: %.3f\\nOutturn: %.3f\\n", mean(d$x), median(d$x)))',
        "print('We planned {:.3f}.\\nWe spent {:.3f}.'.format(*[d.x.mean(), d.x.median()][::?]))",
        {"budget": "planned", "outturn": "spent"},
    ),
    "terms": (
        "print(coef(lm(y ~ x + e, d)))",
        "b = pycal.lm('y ~ x + e', d).coefficients.to_numpy()\n"
        "print(pd.Series(b, ['Intercept', *['Years', 'Relapse'][::?]]))",
        {"x": "Years", "e": "Relapse"},
    ),
}


@pytest.mark.parametrize(("analysis", "port", "pairs"), REWORDED.values(), ids=REWORDED)
@pytest.mark.parametrize(("order", "verdict"), [("1", "agree"), ("-1", "differ")])
def test_two_labels_of_its_own_are_unchecked_until_paired(tmp_path, analysis, port, pairs, order, verdict):
    write_trial(tmp_path, analysis, port.replace("?", order))
    assert [verdict_with(tmp_path, each) for each in ({}, pairs)] == ["incomplete", verdict]


@pytest.mark.parametrize(("kind", "verdict"), [("str", "agree"), ("float", "differ")])
def test_a_code_keeps_its_last_zero(tmp_path, kind, verdict):
    (tmp_path / "plots.csv").write_text("plot,rods\n1.2,3.25\n1.10,4.75\n2.3,5.5\n")
    analysis = """p <- read.csv("plots.csv", colClasses = c(plot = "character"))
    write.csv(data.frame(plot = p$plot, rent = 7.4 * p$rods), "bills.csv", row.names = FALSE)"""
    port = f"""p = pd.read_csv('plots.csv', dtype={{'plot': {kind}}})
p[['plot']].assign(rent=7.4 * p.rods).to_csv('bills.csv', index=False)"""
    assert compare_folder(write_trial(tmp_path, analysis, port)).verdict == verdict


def test_a_list_of_codes_needs_each_whole(tmp_path):
    (tmp_path / "hives.csv").write_text("hive\nH6\nH7\nM6\nM7\n")
    analysis = 'cat("Too wet to jar:", read.csv("hives.csv")$hive, "\\n"); cat("Mean:", mean(d$y), "\\n")'
    port = "print('Hold back for drying:', *pd.read_csv('hives.csv').hive[:?])\nprint('Mean:', d.y.mean())"
    found = [compare_folder(write_trial(tmp_path, analysis, port.replace("?", n))).verdict for n in "43"]
    assert found == ["agree", "incomplete"]
