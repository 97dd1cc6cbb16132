"""Where a port copies R's output but for one word or heading, that result is not taken to agree."""

import pytest
from support.scripts import compare_folder
from support.trial import findings_on, write_trial

pytestmark = [pytest.mark.live_r, pytest.mark.usefixtures("r")]

TABLE = "data.frame(arm = LETTERS[1:3], cases = c(rowsum(d$e, d$arm)), age = c(tapply(d$?, d$arm, mean)))"
FRAME = "d.groupby('arm').agg(?=('e', 'sum'), age=('{}', 'mean')).reset_index()"
# Each has one line of R, the port's lines, and for its ? a right and a wrong text.
CASES = {
    "a unit that no list has": (
        'cat(sprintf("Change: %.3f percentage points\\nSpread: %.3f\\n", mean(d$y), sd(d$y)))',
        "print(f'Change: {d.y.mean():.3f} ?\\nSpread: {d.y.std():.3f}')",
        *("percentage points", "percent"),
    ),
    "a unit in another case": (
        'cat("Carbon:", max(d$x), "Mg/ha yr-1\\n")',
        "print('carbon stock =', d.x.max(), '?/ha yr-1')",
        *("Mg", "mg"),
    ),
    "the headings of two blocks in a file": (
        'writeLines(c(rbind(paste0("Sex: ", c("F", "M"), " (of 121)"), "Term Events", '
        'paste("Relapse", tapply(d$e, d$sex, sum)))), "report.txt")',
        "with open('report.txt', 'w') as out:\n"
        "    for sex, n in zip('?', d.groupby('sex').e.sum()):\n"
        "        print(f'Sex: {sex} (of 121)\\nTerm Events\\nRelapse {n}', file=out)",
        *("FM", "MF"),
    ),
    "a heading of a displayed table": (
        f"print({TABLE.replace('?', 'x')})",
        f"print({FRAME.format('x')})",
        *("cases", "deaths"),
    ),
    "a heading in a file": (
        f"write.csv({TABLE.replace('?', 'y')}, 'arms.csv', row.names = FALSE)",
        f"{FRAME.format('y')}.to_csv('arms.csv', index=False)",
        *("cases", "deaths"),
    ),
    "one group of a named vector": (
        "spread <- c(tapply(d$x, d$arm, sd))",
        "by_arm = d.groupby('arm').x.std().rename({'C': '?'})",
        *("C", "pilot"),
    ),
    "the stars of an analysis of variance": (
        "print(anova(lm(y ~ x + sex, d)))",
        "t = pycal.anova(pycal.lm('y ~ x + sex', d))\n"
        "print(t.assign(mark=['*' * sum(p < cut for cut in ?) for p in t.iloc[:, -1]]))",
        *("(0.05, 0.01, 0.001)", "(0.5, 0.4, 0.3)"),
    ),
}


def test_the_copy_agrees(tmp_path):
    assert [
        finding.detail for finding in findings_on(tmp_path, CASES, wrong=False) if finding.verdict != "agree"
    ] == []


def test_each_change_is_found_at_its_line(tmp_path):
    lines = {
        finding.r_place.line
        for finding in findings_on(tmp_path, CASES, wrong=True)
        if finding.verdict != "agree"
    }
    assert [name for line, name in enumerate(CASES, 2) if line not in lines] == []


def test_a_port_in_its_own_words_may_use_any(tmp_path):
    analysis = f"""cat(sprintf("Change: %.3f points\\nSpread: %.3f\\n", mean(d$y), sd(d$y)))
    cat(sprintf("Top: %.3f\\n", max(d$y)))
    print({TABLE.replace("?", "x")})"""
    port = """print(f'Change: {d.y.mean():.3f} marks\\nspread (SD) = {d.y.std():.3f}')
print(f'top score = {d.y.max():.3f}')
print(d.groupby('arm').agg(relapses=('e', 'sum'), years=('x', 'mean')))"""
    assert compare_folder(write_trial(tmp_path, analysis, port)).verdict == "agree"
