"""What R only passes on the way differs, where the port holds its like under another name."""

import pytest
from support.scripts import compare_folder
from support.trial import findings_on, write_trial

pytestmark = [pytest.mark.live_r, pytest.mark.usefixtures("r")]

# Under R's name for the value at fault: R's code, the port's, and for its ? a right and a wrong text.
CASES = {
    "high": (
        "high <- d$x >= d$x[1]; share <- mean(d$y[high & d$x != d$x[1]])",
        "elevated = d.x ? d.x[0]\nmean_above = d.y[elevated & (d.x != d.x[0])].mean()",
        *(">=", ">"),
    ),
    "rows": (
        "rows <- which(d$y > 7); rest <- sd(d$y[-rows])",
        "rows = np.flatnonzero(d.y > 7) + ?\nrest = d.y[d.y <= 7].std()",
        *("1", "0"),
    ),
    "latest": (
        "latest <- d$y[1:6]; grown <- latest * 1.07; total <- sum(grown)",
        "paid = d.y.to_numpy()[:6].copy()\nultimate = paid?\nultimate[:] *= 1.07\ntotal = ultimate.sum()",
        *(".copy()", ""),
    ),
    "arms.s": (
        "arms <- aggregate(cbind(m = y) ~ arm, d, mean); arms$s <- c(tapply(d$y, d$arm, sd))\n"
        "arms$top <- c(tapply(d$x, d$arm, max)); arms$mid <- c(tapply(d$x, d$arm, median))\n"
        "best <- max(arms$m)",
        "g = d.groupby('arm')\n"
        "report = pd.DataFrame({'avg': g.y.mean(), 'spread': g.y.std(ddof=?), 'peak': g.x.max(),"
        " 'centre': g.x.median()})\nbest = g.y.mean().max()",
        *("1", "0"),
    ),
    "steps": (
        "steps <- diff(d$x[1:13]) / 7; widest <- max(steps)",
        "changes = np.diff(d.x[:13]) / ?\nwidest = np.diff(d.x[:13]).max() / 7",
        *("7", "7.5"),
    ),
    "chosen": (
        "chosen <- names(sort(tapply(d$y, d$arm, min), decreasing = TRUE)); k <- sum(d$y[d$arm %in% chosen])",
        "keepers = list(d.groupby('arm').y.min().sort_values(ascending=?).index)\n"
        "k = d.y[d.arm.isin(keepers)].sum()",
        *("False", "True"),
    ),
    "moves": (
        "moves <- prop.table(xtabs(x ~ arm + rev(arm), d), 1); kept <- sum(diag(moves))",
        "flows = pd.crosstab(d.arm, d.arm[::-1].to_numpy(), d.x, aggfunc='sum')\n"
        "shares = flows.div(flows.sum(axis=1), axis=?)\nkept = np.trace(shares)",
        *("0", "1"),
    ),
    "plan.size": (
        "plan <- list(size = sum(d$e), level = mean(d$x), scatter = var(d$x))",
        "size = d.e.sum()\nstaffing = {'size': size + ?, 'level': d.x.mean(), 'scatter': d.x.var()}",
        *("0", "1"),
    ),
}


def test_the_right_port_agrees(tmp_path):
    assert [
        finding.detail for finding in findings_on(tmp_path, CASES, wrong=False) if finding.verdict != "agree"
    ] == []


def test_each_fault_is_found_under_rs_name(tmp_path):
    assert {
        finding.name for finding in findings_on(tmp_path, CASES, wrong=True) if finding.verdict != "agree"
    } == set(CASES)


@pytest.mark.parametrize(("end", "unchecked"), [("print(e)", set()), ("", {"means", "centred"})])
def test_other_stages_of_the_work_are_doubted_only_where_r_leaves_nothing_else(tmp_path, end, unchecked):
    analysis = """capped <- pmin(d$x, 65); a <- mean(capped)
    means <- tapply(d$y, d$arm, mean); b <- max(means)
    centred <- d$y[1:9] - 5; c <- sum(centred^2)
    few <- d$y[d$y < 7]; e <- sum(few)"""
    port = """age = d.x
a = age.clip(upper=65).mean()
ranked = np.sort(d.groupby('arm').y.mean())[::-1]
b = ranked[0]
short = 5 - d.y[:9]
c = (short**2).sum()
e = d.y[d.y < 7].sum()"""
    found = compare_folder(write_trial(tmp_path, f"{analysis}\n{end}", f"{port}\n{end}")).sections[0].findings
    assert {f.name: f.verdict for f in found if f.verdict != "agree"} == dict.fromkeys(unchecked, "unchecked")
