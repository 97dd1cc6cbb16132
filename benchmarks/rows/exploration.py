"""Hmisc's summaries, stratified tables, and what each row does to an rms fit."""

from typing import Any

import numpy as np

import pycal
from benchmarks.harness import Row
from rparity.suites.exploration.cases import survey

_SIZES = (100, 10_000)
_SUM = "age + dose + site + smokes + weight + load"
_LRM = "y ~ rcs(age, 4) + weight + smokes"


def _data(rng: np.random.Generator, n: int) -> dict[str, Any]:
    return {"d": survey(int(rng.integers(2**31)), n)}


def _of_lrm(name: str, work: Any, code: str, **rest: Any) -> Row:
    prepared = f"library(rms); options(datadist = datadist(d)); fit <- lrm({_LRM}, d, x = TRUE, y = TRUE)"
    return Row(name, _SIZES, _data, work, code, lambda d: {"fit": pycal.lrm(_LRM, d)}, prepared, **rest)


ROWS = (
    Row(
        "describe",
        _SIZES,
        _data,
        lambda d: pycal.describe(d).table["distinct"],
        'sapply(Hmisc::describe(d), function(one) as.numeric(one$counts[["distinct"]]))',
    ),
    Row(
        "summary_m",
        _SIZES,
        _data,
        lambda d: pycal.summary_m(f"{_SUM} ~ y", d, test=True).tests["stat"],  # type: ignore[index]
        f'sapply(Hmisc::summaryM({_SUM} ~ y, data = d, test = TRUE)$results[[1]]$testresults, `[[`, "stat")',
    ),
    Row(
        "varclus",
        _SIZES,
        _data,
        lambda d: pycal.varclus(f"~ {_SUM}", d).height,
        f"Hmisc::varclus(~ {_SUM}, data = d)$hclust$height",
    ),
    Row(
        "redun",
        _SIZES,
        _data,
        lambda d: pycal.redun(f"~ {_SUM}", d).rsq1,
        f"Hmisc::redun(~ {_SUM}, data = d)$rsq1",
    ),
    Row(
        "mantelhaen_test",
        _SIZES,
        _data,
        lambda d: pycal.mantelhaen_test(d["y"], d["smokes"], d["note"]).statistic,
        "mantelhaen.test(d$y, d$smokes, d$note)$statistic",
    ),
    Row(
        "po_test",
        _SIZES,
        _data,
        lambda d, fit: pycal.po_test(fit).statistic,
        "car::poTest(fit)$chisq",
        lambda d: {"fit": pycal.polr("factor(grade) ~ age + weight", d)},
        "fit <- MASS::polr(factor(grade) ~ age + weight, d)",
    ),
    _of_lrm(
        "which_influence",
        lambda d, fit: len(pycal.which_influence(fit, 0.01)["age"]),
        "length(which.influence(fit, 0.01)$age)",
    ),
    _of_lrm(
        "Function",
        lambda d, fit: pycal.Function(fit, digits=15)(age=d["age"]),
        "Function(fit, digits = 15)(age = d$age)",
        atol=1e-9,
    ),
)
