"""Every result of an R script needs a partner, wherever the script delivers it."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.scripts import compare_folder

from rparity.cli import main
from rparity.errors import RparityError
from rparity.scripts.project import set_up
from rparity.scripts.r_script import RScript, Rscript

pytestmark = [pytest.mark.live_r, pytest.mark.usefixtures("r")]

DATA = "arm,x,y\nA,0.11,1.3\nB,0.73,1.9\nA,1.97,4.1\nB,2.39,3.7\nA,3.17,6.2\nB,4.03,5.1\n"
READ_R = 'd <- read.csv("data.csv")\n'
READ = "import pandas as pd\nd = pd.read_csv('data.csv')\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (study := tmp_path / "study").mkdir()
    (study / "data.csv").write_text(DATA)
    monkeypatch.chdir(study)
    return study


@pytest.fixture
def compared(folder):
    def run(analysis, port, names=("analysis.R", "port.py"), **options):
        for name, text in zip(names, (analysis, port), strict=True):
            (folder / name).write_text(text)
        before = contents(folder)
        audit = compare_folder(folder, analysis=names[0], port=names[1], **options)
        assert contents(folder) == before
        return audit

    return run


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def results(audit):
    return {f.name: f.verdict for f in audit.sections[0].findings if not f.context}


def test_a_result_is_a_variable_that_nothing_reads(folder):
    (folder / "more.R").write_text("half <- mean(d$x) / 2\nwhole <- 2 * half\n")
    (folder / "analysis.R").write_text(
        READ_R
        + """
        ALPHA <- 0.05
        started <- Sys.time()
        x <- sum(d$x)                       # the formula below reads the column, not this
        mean <- 1 + nrow(d)                 # nor does a call of the function
        fit <- lm(y ~ x, d)
        slope <- mean(coef(fit)[2])
        stopifnot(slope > 0)
        total <- 0
        for (i in 1:3) { step <- d$y[i]; total <- total + step }
        keep <- function() kept <<- max(d$y)
        keep()
        source("more.R")
        """
    )
    outcome = RScript(set_up([folder / "analysis.R"])[0], Rscript.find()).run()
    by_role = {}
    for name, held in sorted(outcome.variables.items()):
        by_role.setdefault(held.role, []).append(name)
    assert by_role == {
        "result": ["kept", "mean", "slope", "total", "whole", "x"],
        "context": ["d", "fit", "half", "started"],
        "constant": ["ALPHA"],
        "working": ["i", "step"],
    }
    assert str(outcome.variables["whole"].place) == "more.R:2"


def test_an_unchecked_result_gives_its_line_and_the_setting_that_waives_it(compared, folder):
    scripts = (
        READ_R + "LIMIT <- 3\nm <- mean(d$x)\ns <- sd(d$x[d$x < LIMIT])",
        READ + "LIMIT = 3\nm = d.x.mean()",
    )
    audit = compared(*scripts)
    (finding,) = (f for f in audit.sections[0].findings if f.verdict == "unchecked")
    assert (audit.verdict, audit.exit_status, str(finding.r_place)) == ("incomplete", 2, "analysis.R:4")
    (folder / "pyproject.toml").write_text("[tool.rparity.compare]\n" + finding.detail.splitlines()[-1])
    audit = compared(*scripts)
    assert (audit.verdict, results(audit)) == ("agree", {"m": "agree", "s": "waived"})


def test_context_that_differs_is_a_difference(compared):
    audit = compared(READ_R + "cut <- 2\nn <- sum(d$x > cut)", READ + "cut = 2.1\nn = (d.x > cut).sum()")
    assert (audit.verdict, results(audit)) == ("differ", {"n": "agree"})


@pytest.mark.parametrize(("position", "verdict"), [("d.y.idxmax()", "agree"), ("d.y.idxmax() - 3", "differ")])
def test_a_position_on_the_way_may_count_from_zero(compared, position, verdict):
    port = READ + f"peak = {position}\ntop = d.x[d.y.idxmax()] + 0 * peak"
    assert compared(READ_R + "peak <- which.max(d$y)\ntop <- d$x[peak]", port).verdict == verdict


@pytest.mark.parametrize(
    ("error", "verdict"), [("0.16752", "agree"), ("0.16753", "agree"), ("0.16754", "differ")]
)
def test_a_coefficient_table_may_be_rounded_twice_as_rs_is(compared, error, verdict):
    analysis = "summary(lm(y ~ 1, data.frame(y = 0.24738 + c(-1, 1) * 0.1675247)))"
    port = f"print('            Estimate Std. Error\\n(Intercept)  0.24738    {error}')"
    assert compared(analysis, port).verdict == verdict


def test_a_test_of_proportional_hazards_is_its_table(compared):
    code = "library(survival)\nz <- cox.zph(coxph(Surv(time, status) ~ age + sex, lung))"
    table = "{'chisq': [0.209, 2.608, 2.771], 'df': [1, 1, 2], 'p': [0.647, 0.106, 0.25]}"
    port = f"import pandas as pd\nprint(pd.DataFrame({table}, ['age', 'sex', 'GLOBAL']).round(3))"
    assert compared(code + "\nprint(z)", port).verdict == "agree"
    assert compared(code + "\nprint(z)", port.replace("2.608", "2.68")).verdict == "differ"


def test_a_printout_that_the_port_lacks_is_not_held_against_another(compared):
    odds = "data.frame(low = 60, high = 76, row.names = 'Odds Ratio', effect = mean(d$x))"
    hazards = odds.replace("Odds", "Hazard").replace("d$x", "d$y")
    port = "print(pd.DataFrame({'low': 60, 'high': 76, 'effect': d.x.mean()}, ['Odds Ratio']))"
    assert compared(f"{READ_R}{odds}\n{hazards}", READ + port).verdict == "incomplete"


MEANS = READ_R + 'mean_control <- mean(d$y[d$arm == "A"])\nmean_treated <- mean(d$x[d$arm == "B"])\n'


@pytest.mark.parametrize(
    ("port", "verdict"),
    [
        ("ctrl_avg, trt_avg = d.y[d.arm == 'A'].mean(), d.x[d.arm == 'B'].mean()", "agree"),
        ("trt_avg, ctrl_avg = d.y[d.arm == 'A'].mean(), d.x[d.arm == 'B'].mean()", "differ"),
        ("u = d.y[d.arm == 'A'].mean()\nv = d.x[d.arm == 'B'].mean()\nw = 100 * v", "differ"),
        (
            "def f():\n  o = {'u': d.y[d.arm == 'A'].mean(), 'v': d.x[d.arm == 'B'].mean()}\nf()",
            "agree",
        ),
    ],
    ids=["renamed", "swapped", "right on the way and wrong at the end", "inside a function"],
)
def test_results_under_other_names(compared, port, verdict):
    assert compared(MEANS, READ + port).verdict == verdict


WRITES = (
    READ_R + 'dir.create("out")\nwrite.csv(aggregate(y ~ arm, d, mean), "out/means.csv", row.names = FALSE)'
)


@pytest.mark.parametrize(
    ("port", "verdict"),
    [
        ("d.groupby('arm').y.mean()[::-1].to_frame().to_parquet('means.parquet')", "agree"),
        ("d.groupby('arm').y.median().to_csv('other.csv')", "differ"),
        ("means = d.groupby('arm').y.mean()", "incomplete"),
    ],
)
def test_a_file_needs_a_file(compared, port, verdict):
    assert compared(WRITES, READ + port).verdict == verdict


def test_an_unreadable_file_is_named(compared):
    with pytest.raises(RparityError, match=r"means\.parquet"):
        compared(WRITES, "open('means.parquet', 'w').write('no table')")


def test_the_port_cannot_pass_on_an_answer_left_by_an_earlier_run(compared, folder):
    (folder / "res.csv").write_text("arm,y\nA,3.86666666666667\nB,3.56666666666667\n")
    analysis = READ_R + 'write.csv(aggregate(y ~ arm, d, mean), "res.csv", row.names = FALSE)'
    cached = "import os\nres = pd.read_csv('res.csv') if os.path.exists('res.csv') else d[['arm', 'y']][:2]"
    assert compared(analysis, f"{READ}{cached}\nres.to_csv('res.csv')").verdict == "differ"
    assert compared(analysis, READ + "pd.read_csv('res.csv').to_csv('res.csv')").verdict == "incomplete"


def test_a_shared_file_reaches_the_port(compared, folder):
    (folder / "pyproject.toml").write_text(
        '[tool.rparity.compare]\nshared."drawn.csv" = { reason = "Draws." }'
    )
    analysis = 'x <- rnorm(9)\nwrite.csv(data.frame(x), "drawn.csv")\nm <- mean(abs(x))'
    assert (
        compared(analysis, "import pandas\nm = pandas.read_csv('drawn.csv').x.abs().mean()").verdict
        == "agree"
    )


PRINTS = (
    READ_R
    + """
report <- function() for (a in c("A", "B")) cat(sprintf("Arm %s: mean %.3f\\n", a, mean(d$y[d$arm == a])))
report()
print(round(sapply(d[-1], sd), 3))
cat("The effect is", if (cor(d$x, d$y) > 0) "positive" else "negative", "\\n")
"""
)
PRINTED = (
    READ
    + """
for a, g in list(d.groupby('arm'))[::-1]:
    print(f'avg y = {g.y.mean():.4f} in {a}')
print(d[['y', 'x']].std())
print('The effect is', 'positive' if d.x.corr(d.y) > 0 else 'negative')
"""
)


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("", "", "agree"),
        ("{a}", '{dict(A="B", B="A")[a]}', "differ"),
        (".std()", ".std(ddof=0)", "differ"),
        ("> 0", "< 0", "differ"),
        (".4f", ".1f", "incomplete"),
        ("print(d[['y', 'x']].std())", "", "incomplete"),
    ],
)
def test_what_is_printed_is_a_result(compared, old, new, verdict):
    assert compared(PRINTS, PRINTED.replace(old, new)).verdict == verdict


def test_a_variable_can_stand_for_its_printout(compared):
    analysis = READ_R + 's <- sapply(d[-1], sd)\nprint(s)\nm <- mean(d$x)\ncat("Mean:", m, "\\n")'
    assert compared(analysis, READ + "s = d[['x', 'y']].std()\nm = d.x.mean()").verdict == "agree"


def test_rs_own_stopping_error_is_excused(compared):
    analysis = "root <- uniroot(function(x) exp(x) - 3, c(0, 9))$root"
    assert compared(analysis, "import math\nroot = math.log(3)").verdict == "agree"
    assert compared(analysis, "import math\nroot = math.log(3.01)").verdict == "differ"


DOCUMENT = """---
params:
  cutoff: 2
---
```{r setup, include=FALSE}
d <- read.csv("data.csv")
sum(d$y)
```
There are `r sum(d$x > params$cutoff)` large values in "Table 1".
```{r, eval=FALSE}
not even R
```
```{r}
#| error: true
stop("shown, not fatal")
colMeans(d[-1])
plot(d$x)
```
"""


def notebook(*sources):
    return json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]})


@pytest.mark.parametrize(
    ("limit", "last", "verdict"), [(2, "", "agree"), (1, "", "differ"), (2, ";", "incomplete")]
)
def test_a_document_against_a_notebook(compared, limit, last, verdict):
    cells = notebook(
        "%matplotlib inline\n!pip install pandas\nfrom IPython.display import display\n" + READ,
        f"%%time\nprint('Large values:', (d.x > {limit}).sum())",
        f"d[['x', 'y']].mean(){last}",
    )
    audit = compared(DOCUMENT, cells, ("analysis.Rmd", "port.ipynb"))
    assert audit.verdict == verdict
    assert sorted(str(f.r_place) for f in audit.sections[0].findings if not f.context) == [
        "analysis.Rmd:16",
        "analysis.Rmd:9",
    ]
    assert audit.sections[0].figures == ("Rplots.pdf",)


@pytest.mark.parametrize(
    ("analysis", "port", "said"),
    [
        (("a.R", "library(nosuchpackage)"), ("p.py", ""), "a.R needs the R package 'nosuchpackage'"),
        (("a.R", "1"), ("p.ipynb", '{"cells": ['), "p.ipynb is not a Jupyter notebook"),
        (("a.Rmd", "```{r}\n1"), ("p.py", ""), "a.Rmd has a chunk at line 1 that never ends"),
    ],
)
def test_what_cannot_run_is_named(folder, analysis, port, said):
    for name, text in (analysis, port):
        (folder / name).write_text(text)
    result = CliRunner().invoke(main, ["compare", analysis[0], port[0]])
    assert result.exit_code == 2
    assert said in result.output


def test_scripts_run_as_their_owners_run_them(folder):
    for name, text in {
        "study.Rproj": "",
        ".Renviron": "SCALE=3\n",
        ".Rprofile": 'scale <- as.numeric(Sys.getenv("SCALE"))\n',
        "R/a.R": "main <- function(file) writeLines(paste('m', scale * mean(read.csv(file)$x)), 'm.txt')\n"
        "if (sys.nframe() == 0L) main(commandArgs(TRUE))",
        "py/p.py": "import sys, pandas\n"
        "print('m', 3 * pandas.read_csv(sys.argv[1]).x.mean(), file=open('m.txt', 'w'))",
    }.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    before, kept = contents(folder), folder.parent / "kept"
    options = ["--rscript", str(Rscript.find().program), "--keep", str(kept), "--noise"]
    result = CliRunner().invoke(main, ["compare", "R/a.R", "py/p.py", *options, "--", "data.csv"])
    assert result.exit_code == 0, result.output
    assert contents(folder) == before
    assert (kept / "r/m.txt").read_text() == "m 6.2\n"


def test_a_folder_beside_the_project_is_private_too(compared, folder):
    (folder.parent / "tables").mkdir()
    (folder.parent / "tables/m.csv").write_text("old")
    audit = compared(
        READ_R + 'write.csv(colMeans(d[-1]), file.path("..", "tables", "m.csv"))',
        READ + "d[['x', 'y']].mean().to_csv('../tables/m.csv')",
    )
    assert (audit.verdict, (folder.parent / "tables/m.csv").read_text()) == ("agree", "old")


def test_a_script_that_writes_elsewhere_runs_once(compared, tmp_path_factory):
    log = tmp_path_factory.mktemp("elsewhere") / "runs.log"
    analysis = (
        f'set.seed(1)\nm <- mean(rnorm(9) + {READ_R[5:]}$x[1])\ncat("ran\\n", file = "{log}", append = TRUE)'
    )
    audit = compared(analysis, "m = 2 / 3", noise=True)
    assert (audit.verdict, log.read_text()) == ("differ", "ran\n")
    assert any("only once" in note for note in audit.notes)


def test_no_old_report_stands_for_a_run_that_has_not_finished(folder, monkeypatch):
    monkeypatch.setenv("REPORT", str(folder / "out.json"))
    Path("out.json").write_text('{"verdict": "agree"}')
    Path("a.R").write_text("a <- sqrt(2)")
    Path("p.py").write_text("import os\nassert not os.path.exists(os.environ['REPORT'])\na = 2 ** 0.5")
    assert CliRunner().invoke(main, ["compare", "a.R", "p.py", "--json", "out.json"]).exit_code == 0


TABLE = READ_R + "m <- sapply(d[-1], function(v) tapply(round(100 * v), d$arm, sum))\n"
PIVOT = READ + "m = (100 * d[['x', 'y']]).round().astype(int).groupby(d.arm).sum().rename_axis(None)\n"
HTML = """cell <- function(...) paste0("<tr>", paste0("\\n<td>", c(...), "</td>", collapse = ""), "</tr>")
writeLines(c(cell("", colnames(m)), cell("A", m[1, ]), cell("B", m[2, ])), "m.html")"""


@pytest.mark.parametrize(
    ("analysis", "port", "verdict"),
    [
        ('write.csv(m, "m.csv")', "m.to_csv('m.csv', index=False)", "differ"),
        ('write.csv(m, "m.csv")', "m.to_csv('data.csv')", "incomplete"),
        (HTML, "m[['y', 'x']].to_html('m.html')", "agree"),
        (HTML, "m.set_axis(['y', 'x'], axis=1).to_html('m.html')", "differ"),
    ],
    ids=["no row names", "over the input", "a page", "a page with swapped headings"],
)
def test_a_file_is_read_as_its_reader_would(compared, analysis, port, verdict):
    assert compared(TABLE + analysis, PIVOT + port).verdict == verdict


def test_one_name_for_different_stages_is_no_difference(compared):
    audit = compared(
        'd <- subset(read.csv("data.csv"), x > 1)\nrate <- 100 * mean(d$x / d$y)\n'
        "b <- range(d$y)\nz <- rate / b[2]",
        READ + "kept = d[d.x > 1]\nrate = (kept.x / kept.y).mean()\nb = kept.y.max()\nz = 100 * rate / b",
    )
    assert (audit.verdict, len([note for note in audit.notes if note.startswith("Not compared")])) == (
        "agree",
        3,
    )


def test_a_renamed_table_on_the_way_is_still_compared(compared):
    audit = compared(
        READ_R + "qc <- list(centre = mean(d$x / 3), spread = sd(d$y))\nhalf <- qc$centre / 2",
        READ + "checks = {'centre': d.x.mean() / 3, 'spread': d.y.std(ddof=0)}\nhalf = checks['centre'] / 2",
    )
    assert (audit.verdict, results(audit)) == ("differ", {"half": "agree"})


TESTED = "from scipy import stats\nt = stats.ttest_1samp(d.y, 0)\n"
RANKED = 'top <- c("ABC", "TNF", "MYC")[order(-d$y[1:3])]\n'


@pytest.mark.parametrize(
    ("analysis", "port", "right", "wrong"),
    [
        (
            "t.test(d$y)",
            TESTED + "print(f'p = {t.pvalue:.6f}, CI', *t.confidence_interval(@))",
            "0.95",
            "0.9",
        ),
        (
            "tt <- t.test(d$y)",
            TESTED + "p, ci = t.pvalue, list(t.confidence_interval(@))\ndel t",
            "0.95",
            "0.9",
        ),
        (
            'cat("Mean:", mean(d$x), "\\nLarge:", which(d$x > 5))',
            "print('Mean:', d.x.mean(), '\\nLarge:', *d.index[d.x > @])",
            "5",
            "4",
        ),
        ("mean(d$x)\nwhich(d$x > 5)", "print(d.x.mean())\nprint(list(d.index[d.x > @]))", "5", "4"),
        (RANKED + 'cat("Top:", top)', "print('Top:', ', '.join(['ABC', 'TNF', 'MYC'][::@]))", "-1", "1"),
        ("ci <- range(d$x / 3)", "low, high = (d.x / 3).agg(@)", "['min', 'max']", "['max', 'min']"),
        (
            "sensitivity <- d$x[1] / 7; ppv <- d$x[2] / 7",
            "@ = d.x[:2] / 7",
            "recall, precision",
            "precision, recall",
        ),
        (
            "print(sapply(d[-1], sd))",
            "s = d[['x', 'y']].std()\nprint(f'x {s.x:.5f}', @)",
            "f'y {s.y:.5f}'",
            "''",
        ),
        (
            'write.csv(data.frame(lower_90 = d$x / 3, upper_90 = d$y / 3), "out.csv", row.names = FALSE)',
            "pd.DataFrame({'lo@': d.x / 3, 'hi@': d.y / 3}).to_csv('out.csv', index=False)",
            "90",
            "95",
        ),
        (
            'cat(sprintf("Limit %.4f", 25000 + 0.577 * sd(d$x) / 20))',
            "print(f'Limit {25000 + @ * d.x.std() / 20:.4f}')",
            "0.577",
            "0.729",
        ),
        (
            "limits <- 25000 + range(d$x) / 77",
            "limits = 25000 + d.x.agg(['min', 'max']).values / @",
            "77",
            "76",
        ),
        ("risk_5y <- mean(d$x) / 7", "death_risk_@ = d.x.mean() / 7", "5", "10"),
        (RANKED + "print(top[1:2])", "print(['MYC', 'TNF', 'ABC'][:@])", "2", "3"),
    ],
    ids=[
        "printed interval",
        "loose interval",
        "empty list",
        "empty object",
        "ranking",
        "two ends",
        "synonyms",
        "printed in part",
        "level in a column's name",
        "printed beside an offset",
        "stored beside an offset",
        "horizon in a variable's name",
        "one name too many",
    ],
)
def test_a_slip_beside_a_right_number_is_seen(compared, analysis, port, right, wrong):
    assert compared(READ_R + analysis, READ + port.replace("@", right)).verdict == "agree"
    assert compared(READ_R + analysis, READ + port.replace("@", wrong)).verdict != "agree"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_script_saved_on_windows_runs(folder, encoding):
    (folder / "analysis.R").write_bytes("m <- sqrt(2) # café\r\nn <- m / 3\r\n".encode(encoding))
    (folder / "port.py").write_text("n = 2**0.5 / 3")
    assert results(compare_folder(folder)) == {"n": "agree"}


@pytest.mark.parametrize(("shift", "verdict"), [("0", "agree"), ("runif(1, 0, 1e-3)", "differ")])
def test_a_draw_that_no_result_uses_leaves_the_stopping_error_excused(compared, shift, verdict):
    analysis = f"invisible(runif(1))\nroot <- uniroot(function(x) x^3 - 2, c(0, 9))$root + {shift}"
    assert compared(analysis, "root = 2 ** (1 / 3)").verdict == verdict


def test_a_cache_beside_an_installed_module_is_no_side_effect(compared, tmp_path, monkeypatch):
    (library := tmp_path / "library" / "__pycache__").mkdir(parents=True)
    monkeypatch.setenv("CACHE", str(library))
    port = "import os, tempfile\ntempfile.TemporaryFile(dir=os.environ['CACHE']).close()\nhalf = 0.75 / 3"
    audit = compared("half <- 0.75 / 2", port)
    assert audit.verdict == "differ"
    assert not [note for note in audit.notes if "only once" in note]


@pytest.mark.parametrize(
    ("labels", "verdict"),
    [("counts.index", "agree"), ("[1, 2, 3]", "differ"), ("counts.index - 1", "differ")],
)
def test_a_printed_table_keeps_its_numeric_labels(compared, labels, verdict):
    port = f"""import pandas as pd
counts = pd.Series([1] * 29 + [2] * 19 + [5] * 12).value_counts()
for label, n in zip({labels}, counts):
    print(f"Grade {{label}}: {{n}}")
"""
    assert compared("print(table(grade = rep(c(1, 2, 5), c(29, 19, 12))))", port).verdict == verdict


@pytest.mark.parametrize(
    ("columns", "verdict"), [("d.y - d.x, d.y + d.x", "agree"), ("d.x, d.x, d.y + d.x", "differ")]
)
def test_an_array_on_the_way_with_other_columns_is_no_like_thing(compared, columns, verdict):
    analysis = READ_R + "band <- cbind(d$y, d$y - d$x, d$y + d$x)\ntop <- mean(band[, 3])"
    port = READ + f"import numpy as np\nband = np.column_stack([{columns}])\ntop = band[:, -1].mean()"
    assert compared(analysis, port).verdict == verdict


@pytest.mark.parametrize(("second", "verdict"), [("A", "agree"), ("B", "differ")])
def test_groups_on_the_way_may_lose_their_names_and_order(compared, second, verdict):
    analysis = READ_R + "groups <- split(d$y, d$arm)\ntop <- max(sapply(groups, mean))"
    port = READ + f"groups = [d.y[d.arm == arm].to_numpy() for arm in ('B', '{second}')]\n"
    assert compared(analysis, port + "top = d.groupby('arm').y.mean().max()").verdict == verdict


@pytest.mark.parametrize(("names", "verdict"), [("['x', 'y']", "agree"), ("['y', 'x']", "differ")])
def test_a_file_may_be_turned(compared, names, verdict):
    analysis = READ_R + 'write.csv(rowsum(d[-1] / 3, d$arm), "sums.csv")'
    port = f"t = (d.groupby('arm').sum() / 3).T.set_axis({names})\nt.to_csv('sums.csv', index_label='what')"
    assert compared(analysis, READ + port).verdict == verdict


@pytest.mark.parametrize(("code", "verdict"), [("'NA'", "agree"), ("None", "differ")])
def test_the_text_na_needs_no_quotes_in_the_ports_file(compared, code, verdict):
    analysis = 'write.csv(data.frame(iso = c("NA", "ZA", NA), t = 1:3 / 7), "t.csv", row.names = FALSE)'
    port = f"t = pd.DataFrame({{'iso': [{code}, 'ZA', None], 't': [1 / 7, 2 / 7, 3 / 7]}})"
    assert compared(analysis, f"{READ}{port}\nt.to_csv('t.csv', index=False)").verdict == verdict


@pytest.mark.parametrize(("factor", "verdict"), [(1, "agree"), (1.00002, "differ")])
def test_a_solvers_error_excuses_no_exact_value_beside_it(compared, factor, verdict):
    analysis = "both <- c(sqrt(2), uniroot(function(x) x^3 - 2, c(0, 9))$root)"
    assert compared(analysis, f"both = [2**0.5 * {factor}, 2 ** (1 / 3)]").verdict == verdict


@pytest.mark.parametrize(
    ("tail", "at", "verdict"),
    [
        ("1 - pchisq(55, 1)", 55, "agree"),
        ("1 - pchisq(55, 1)", 55.1, "differ"),
        ("pchisq(55, 1, 0, FALSE)", 55.001, "differ"),
    ],
)
def test_a_tail_that_r_subtracts_from_one_keeps_sixteen_decimals(compared, tail, at, verdict):
    assert compared(f"p <- {tail}", f"import math\np = math.erfc(({at} / 2) ** 0.5)").verdict == verdict


def test_a_result_that_was_never_ported_is_unchecked_and_harms_no_other(compared):
    analysis = (
        READ_R + "summary(lm(y ~ x, d))\nrbind(x = c(Estimate = 0.317, Bias = 2.41, Rank = 1), z = 4:6)"
    )
    port = READ + "import pycal\nprint(pycal.lm('y ~ x', d).summary())"
    verdicts = results(compared(analysis, port))
    assert [verdict for name, verdict in verdicts.items() if name.startswith("rbind")] == ["unchecked"]
    assert {verdict for name, verdict in verdicts.items() if name.startswith("summary")} == {"agree"}


def test_an_environment_beside_the_project_is_not_copied_for_a_word_in_the_code(folder):
    for name in ("python/conda-meta", "tables"):
        (folder.parent / name).mkdir(parents=True)
    (folder / "port.py").write_text("words = 'python', 'tables'")
    assert [path.name for path in set_up([folder / "port.py"])[0].copied] == ["study", "tables"]


@pytest.mark.parametrize(
    ("limits", "ratio", "verdict"),
    [("", "", "agree"), ("* 1.1", "", "differ"), ("", "* 1.1", "differ")],
)
def test_what_the_port_prints_beside_a_test_is_compared(compared, limits, ratio, verdict):
    port = f"""import numpy as np
from statsmodels.stats.contingency_tables import StratifiedTable
strata = StratifiedTable([[[512, 89], [313, 19]], [[353, 17], [207, 8]]])
print(strata.test_null_odds(correction=True))
print("95% confidence interval:", *np.array(strata.oddsratio_pooled_confint()) {limits})
print("common odds ratio", strata.oddsratio_pooled {ratio})
"""
    assert compared("print(mantelhaen.test(UCBAdmissions[, , 1:2]))", port).verdict == verdict


@pytest.mark.parametrize(("k", "verdict"), [(2, "agree"), (3, "differ")])
def test_stacked_tables_keep_row_numbers_that_mean_nothing(compared, k, verdict):
    analysis = READ_R + "both <- rbind(d[2:3, ], transform(d, x = 2 * x)[2:3, ])"
    assert (
        compared(analysis, READ + f"both = pd.concat([d[1:3], d.assign(x={k} * d.x)[1:3]])").verdict
        == verdict
    )


def test_the_step_of_a_differenced_hessian_is_rs_own_error(compared):
    formula = "factor(gear) ~ I(mpg * 5)"
    port = f"import pycal\nprint(pycal.polr('{formula}', pycal.datasets.load('mtcars')).summary())"
    assert compared(f"summary(MASS::polr({formula}, mtcars, Hess = TRUE))", port).verdict == "agree"


@pytest.mark.parametrize(
    ("shown", "verdict"),
    [
        ("f'({-v:.3f})' if v < 0 else f'{v:.3f}'", "agree"),
        ("f'{v:.3f}'", "agree"),
        ("f'{abs(v):.3f}'", "differ"),
    ],
)
def test_brackets_around_a_loss_are_its_sign(compared, shown, verdict):
    analysis = """v <- c(6.581, -1.342)
text <- ifelse(v < 0, paste0("(", -v, ")"), v)
writeLines(paste(c("Sales", "Legal"), text))"""
    port = f"for name, v in ('Sales', 6.581), ('Legal', -1.342):\n    print(name, {shown})"
    assert compared(analysis, port).verdict == verdict


@pytest.mark.parametrize(("test", "verdict"), [("<", "agree"), (">", "differ")])
def test_an_arrow_beside_a_number_is_a_result(compared, test, verdict):
    analysis = 'v <- sqrt(2) - 3\ncat("Change", ifelse(v < 0, "\\u25bc", "\\u25b2"), abs(v), "\\n")'
    port = f"v = 2**0.5 - 3\nprint('Change', '\\u25bc' if v {test} 0 else '\\u25b2', abs(v))"
    assert compared(analysis, port).verdict == verdict


@pytest.mark.parametrize(
    ("frequency", "period", "shown"), [(12, "M", "%b %Y"), (4, "Q", "Q%q %Y"), (1, "Y", "%Y")]
)
@pytest.mark.parametrize(("shift", "verdict"), [(0, "agree"), (1, "differ")])
def test_the_times_of_a_series_may_be_text(compared, frequency, period, shown, shift, verdict):
    analysis = f"ahead <- ts(1:3 / 7, start = 2024, frequency = {frequency})"
    times = f"(pd.period_range('2024-01', periods=3, freq='{period}') - {shift}).strftime('{shown}')"
    assert compared(analysis, READ + f"ahead = pd.Series([1 / 7, 2 / 7, 3 / 7], {times})").verdict == verdict


@pytest.mark.parametrize(("level", "verdict"), [(0.9, "agree"), (0.95, "differ")])
def test_an_interval_kept_beside_its_test_is_compared(compared, level, verdict):
    analysis = READ_R + "test <- t.test(d$y, conf.level = 0.9)"
    assert compared(analysis, READ + TESTED + f"limits = t.confidence_interval({level})").verdict == verdict


def test_large_counts_in_a_series_are_not_its_years(compared):
    analysis = "sales <- ts(cbind(north = c(1510, 1720), south = c(1330, 1290)), start = 2020)"
    port = READ + "sales = pd.DataFrame({'north': [1510, 1720], 'south': [1330, 1290]})"
    assert compared(analysis + " + 0 * sqrt(2)", port).verdict == "agree"


_WELCH = "from scipy import stats\na, b = (d.x[d.arm == arm] for arm in 'AB')\n" + (
    "t, p = stats.ttest_ind(a, b, equal_var=False)\ndf = stats.ttest_ind(a, b, equal_var=False).df\n"
)
_CELLS = "print(data.frame(arm = c('A', 'B'), n = 3:4, cell = sprintf('%.2f (%.1f%%)', d$x[3:4], d$y[3:4])))"
_TIMES = "print(data.frame(at = c('2024-03-06 15:13', '2024-03-17 11:46'), wait = c(298, 298)))"
_STARS = "print(data.frame(term = c('A', 'B'), estimate = c('0.123**', '0.456*')))"
_IDS = "ids <- sprintf('S%03d', c(7, 29)); cat('Outliers:\\n'); print(ids[1:2]); cat('Low:', ids[2], '\\n')"
_LIST = "x <- c(IL6 = 0.012, CRP = 0.023, TNF = 0.034); print(x); cat('Hits:', names(x), '\\n')"
_TABLE = "print(pd.Series({'IL6': 0.012, 'CRP': 0.023, 'TNF': 0.034}))\n"


@pytest.mark.parametrize(
    ("analysis", "port", "right", "wrong"),
    [
        ("print(t.test(x ~ arm, d))", _WELCH + "print(f't = {?:.4f}, p = {p:.4f}')", "t", "2 * t"),
        ("print(t.test(x ~ arm, d))", _WELCH + "print(f't({?:.3f}) = {t:.4f}, p = {p:.4f}')", "df", "4"),
        (
            "print(t.test(x ~ arm, d))",
            _WELCH + "print(f'B: mean {?:.4f}')\nprint('p', p)",
            "b.mean()",
            "b.median()",
        ),
        (_CELLS, "print('A 3 1.97 (4.1%)')\nprint('B 4 2.39 (?%)')", "3.7", "3.9"),
        (_TIMES, "print('2024-03-06 15:13 298 s')\nprint('2024-03-17 ?:46 298 s')", "11", "10"),
        (_TIMES, "print('2024-03-06 15:13 298 s')\nprint('2024-03-17 11:46 ? s')", "298", "218"),
        (
            "print(data.frame(fit = d$x[3:4], upr = d$y[3:4], row.names = c('2024 Q1', '2024 Q2')))",
            "for q in (1, 2):\n    print(f'{2020 + ?} Q{q}: {d.x[q + 1]} (up to {d.y[q + 1]})')",
            "4",
            "3",
        ),
        (_STARS, "print('A 0.123?')\nprint('B 0.456*')", "**", "***"),
        (
            _IDS,
            "ids = [f'S{n:03}' for n in (7, 29)]\nprint('outliers:', *ids[:?])\nprint('low:', ids[1])",
            "2",
            "1",
        ),
        (_LIST, _TABLE + "print('Hits:', ', '.join('IL6 CRP TNF'.split()[:?]))", "3", "2"),
    ],
)
def test_what_the_port_prints_in_its_own_layout_is_checked_whole(compared, analysis, port, right, wrong):
    assert compared(READ_R + analysis, READ + port.replace("?", right)).verdict == "agree"
    assert compared(READ_R + analysis, READ + port.replace("?", wrong)).verdict in ("differ", "incomplete")


_SHEET = """import openpyxl
book = openpyxl.Workbook()
for row in [['arm', 'x'], ['A', 1.5], ['B', 2.5], ['Total', '=SUM(B2:B?)']]:
    book.active.append(row)
book.save('made.xlsx')
"""
_PLAN = "plan <- data.frame(mid = d$x / 3, lower = d$x / 7, upper = d$x / 1.1); print(sum(plan$mid))"
_TITLED = "cat('# peak', which.max(d$y), '\\nx,y\\n1.5,2\\n3.5,4\\n', file = 'out.csv')"
_CONTRAST = "print(data.frame(pair = 'B-A', diff = 1.234, p = 0.0123, row.names = 'B-A'))"


@pytest.mark.parametrize(
    ("analysis", "port", "right", "wrong"),
    [
        (
            "print(matrix(d$x[1:4], 2, dimnames = list(c('A', 'B'), 2019:2020)))",
            "y = 2019\nprint(f'    {y}  {y + ?}')\n"
            "for i in (0, 1):\n    print(f'{d.arm[i]}   {d.x[i]}  {d.x[i + 2]}')",
            "1",
            "2",
        ),
        (
            "tops <- lapply(split(d$x, d$arm), function(x) list(top = max(x), n = 3))\n"
            "jsonlite::write_json(tops, 'o.json', auto_unbox = TRUE)",
            "t = d.groupby('arm').x.agg(top='max', n='size')\n"
            "t.rename({'B': '?'}).to_json('o.json', orient='index')",
            "B",
            "C",
        ),
        (
            "writeLines(sprintf('%s & %.2f & %.1f', d$arm, d$x, d$y)[1:2], 'rows.tex')",
            "open('rows.tex', 'w').writelines('{} & {} & {}\\n'.format(*row) for row in d[?].values[:2])",
            "['arm', 'x', 'y']",
            "['arm', 'y', 'x']",
        ),
        (
            "print(aggregate(x ~ arm, d, mean))",
            "for arm, x in d.groupby('arm').x:\n    print(?)\n    print('  x', x.mean())",
            "arm",
            "chr(ord(arm) + 2)",
        ),
        (
            "print(summary(prcomp(d[2:3])))",
            "v = pd.Series(__import__('numpy').linalg.eigvalsh(d[['x', 'y']].cov())[::-1], ['PC1', 'PC2'])\n"
            "print(pd.DataFrame({'sd': v**0.5, 'proportion': ? / (?).sum()}))",
            "v",
            "v**0.5",
        ),
        (
            "cat('Range (80% interval)\\n'); print(quantile(d$x, c(0.1, 0.9)))",
            "print('Spread, ?% CI')\nprint(d.x.quantile([0.1, 0.9]))",
            "80",
            "95",
        ),
        (
            _PLAN,
            "t = pd.DataFrame({'m': d.x / 3, 'low': d.x / ?, 'high': d.x / 1.1})\nprint(t.m.sum())",
            "7",
            "6",
        ),
        (
            _TITLED,
            "n = d.?.idxmax() + 1\nopen('out.csv', 'w').write(f'# peak {n}\\nx,y\\n1.5,2\\n3.5,4\\n')",
            "y",
            "x",
        ),
        (
            _CONTRAST,
            "a, b, v = *sorted(set(d.arm))[::?], 1.234\nprint(f'{a} - {b}: diff {v}, p {v / 100:.4f}')",
            "-1",
            "1",
        ),
        ("total <- round(sum(d$x) * 1e6 + 0.25, 2)", "total = round(d.x.sum() * 1e6 + ?, 2)", "0.25", "1.25"),
        (
            "cat('Mean', mean(d$x), '\\n'); cat('Spread', sd(d$x), '\\n')",
            "r = {'mean': d.x.mean(), 'spread': d.x.std()}\nfor k in list(r)[:?]:\n    print(k, r[k])",
            "2",
            "1",
        ),
        (
            "for (i in 1:6) {\n"
            "if (d$x[i] > 4) cat('Row', i, 'is above the limit, at', d$x[i], '\\n')\n"
            "if (d$x[i] < 0.5) cat('Row', i, 'is below the limit, at', d$x[i], '\\n') }",
            "for i in (0, 5):\n    side = 'above' if d.x[i] > ? else 'below'\n"
            "    print(f'Row {i + 1} lies {side} its limit: {d.x[i]}')",
            "4",
            "0",
        ),
        (
            "ratio <- sum(d$x) / sum(d$y)\nloaded <- ratio + 0.27\n"
            "by_arm <- sapply(split(d, d$arm), function(g) sum(g$x) / sum(g$y))",
            "ratio = d.x.sum() / d.y.sum()\nloaded = ratio + 0.27\nby_arm = {}\n"
            "for arm, g in d.groupby('arm'):\n    ? = g.x.sum() / g.y.sum()\n    by_arm[arm] = ?",
            "own",
            "ratio",
        ),
        (
            "limits <- unname(quantile(d$x, c(0.025, 0.975)))",
            "limits = pd.Series(d.x.quantile([0.025, 0.975]).to_numpy(), ['lower', 'upper'][::?])",
            "1",
            "-1",
        ),
    ],
)
def test_a_result_in_a_corner_is_checked_too(compared, analysis, port, right, wrong):
    assert compared(READ_R + analysis, READ + port.replace("?", right)).verdict == "agree"
    assert compared(READ_R + analysis, READ + port.replace("?", wrong)).verdict in ("differ", "incomplete")


def test_a_renamed_column_rounded_to_digits_holds_its_small_values_to_those(compared):
    analysis = """x <- c(123.44, 0.012344, 5.6781); y <- c(812.37, 44.218, 0.73119)
print(data.frame(g = c('a', 'b', 'c'), n = c(11.5, 12.25, 13.75), est = signif(x, 3), err = signif(y, 3)))"""
    port = """import pandas as pd
t = pd.DataFrame({'g': list('abc'), 'n': [11.5, 12.25, 13.75]})
print(t.assign(value=[123.44, ?, 5.6781], spread=[812.37, 44.218, 0.73119]))"""
    assert compared(analysis, port.replace("?", "0.012344")).verdict == "agree"
    assert compared(analysis, port.replace("?", "0.31234")).verdict in ("differ", "incomplete")


def test_a_sheets_formulas_are_compared(compared):
    exec(_SHEET.replace("?", "3").replace("made", "given"))
    analysis = "writeBin(readBin('given.xlsx', 'raw', 1e6), 'made.xlsx')"
    assert compared(analysis, _SHEET.replace("?", "3")).verdict == "agree"
    assert compared(analysis, _SHEET.replace("?", "2")).verdict == "differ"


def test_elements_without_names_pair_by_their_places(compared):
    port = "print(pd.Series([d.x.mean(), ?], ['mean', 'low', 'high']))"
    for ends, verdict in (("d.x.min(), d.x.max()", "agree"), ("d.x.max(), d.x.min()", "differ")):
        found = compared(READ_R + "print(c(mean = mean(d$x), range(d$x)))", READ + port.replace("?", ends))
        assert found.verdict == verdict


@pytest.mark.parametrize(
    ("analysis", "port"),
    [
        ("writeLines(top$id, 'top.txt')", "open('top.txt', 'w').write('\\n'.join(top.id))"),
        ("print(top[c('id', 'y')])", "for row in top.itertuples():\n    print(row.id, 'y', row.y)"),
        (
            "cat(sprintf('%s: %.1f\\n', top$id, top$y), sep = '')",
            "for row in top.itertuples():\n    print(row.id, row.y)",
        ),
    ],
)
def test_a_ranking_keeps_its_order_line_by_line(compared, analysis, port):
    analysis = READ_R + f"d$id <- paste0(d$arm, 1:6); top <- head(d[order(-d$y), ], 3)\n{analysis}"
    start = READ + "d['id'] = d.arm + (d.index + 1).astype(str)\n"
    assert compared(analysis, f"{start}top = d.nlargest(3, 'y')\n{port}").verdict == "agree"
    assert compared(analysis, f"{start}top = d.sort_values('y').tail(3)\n{port}").verdict == "differ"
