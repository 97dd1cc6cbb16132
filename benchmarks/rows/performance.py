"""Measures of predictions, beside pROC and Hmisc, or plain R where no package has them."""

from typing import Any

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row

_SIZES = (100, 10_000, 1_000_000)
_FEWER = (100, 10_000)
_MEASURES = """
measures <- function(y, p, B) {
  x <- qlogis(p)
  lines <- list(glm(y ~ 1 + offset(x), binomial), glm(y ~ x, binomial))
  suppressMessages(lapply(lines, confint))
  smoothed <- function(i) {
    curve <- lowess(p[i], y[i], iter = 0)
    gap <- abs(curve$y - curve$x)
    c(mean(gap), quantile(gap, c(0.5, 0.9, 1)), mean((p[i] - y[i])^2))
  }
  set.seed(1)
  lower <- if (B) quantile(replicate(B, smoothed(sample(length(y), replace = TRUE)))[1, ], 0.025)
  unname(c(pROC::ci.auc(y, p, direction = "<", quiet = TRUE)[2], smoothed(seq_along(y))[1], lower))
}
"""
_HOSMER_LEMESHOW = """
group <- cut(p, quantile(p, 0:10 / 10), include.lowest = TRUE)
expected <- rowsum(cbind(p, 1 - p), group)
sum((rowsum(cbind(y, 1 - y), group) - expected)^2 / expected)
"""


def _markers(rng: np.random.Generator, n: int) -> dict[str, Any]:
    p = rng.beta(2, 3, n)
    return {"y": (rng.random(n) < p).astype(float), "p": p}


def _two_markers(rng: np.random.Generator, n: int) -> dict[str, Any]:
    markers = _markers(rng, n)
    return markers | {"q": markers["p"] + rng.normal(0, 0.1, n)}


def _levels(rng: np.random.Generator, n: int) -> dict[str, Any]:
    p = rng.dirichlet([3, 3, 3], n)
    return {"y": 1.0 + (rng.random((n, 1)) > p.cumsum(axis=1)[:, :-1]).sum(axis=1), "p": p}


def _performance(y: np.ndarray, p: np.ndarray) -> list[float]:
    table = pycal.performance(y, p).table
    return [table["estimate"]["C"], table["estimate"]["ICI"], table["lower"]["ICI"]]


ROWS = (
    Row(
        "roc with its interval",
        _SIZES,
        _markers,
        lambda y, p: np.array(pycal.roc(y, p).ci_auc()),
        "as.numeric(ci.auc(roc(y, p, quiet = TRUE)))",
        r_prepare="library(pROC)",
        goals={"R": 5},
    ),
    Row(
        "roc_test",
        _FEWER,
        _two_markers,
        lambda y, p, q: pycal.roc_test(pycal.roc(y, p), pycal.roc(y, q)).statistic,
        "unname(roc.test(roc(y, p, quiet = TRUE), roc(y, q, quiet = TRUE))$statistic)",
        r_prepare="library(pROC)",
    ),
    Row("performance", _FEWER, _markers, _performance, "measures(y, p, 200)", r_prepare=_MEASURES),
    Row(
        "category_calibration",
        _FEWER,
        _levels,
        lambda y, p: pycal.category_calibration(y, p, ordered=False, B=0).table[["C", "ICI"]],
        "t(sapply(1:3, function(level) measures(as.numeric(y == level), p[, level], 0)))",
        r_prepare=_MEASURES,
    ),
    Row(
        "hosmer_lemeshow",
        _SIZES,
        _markers,
        lambda y, p: pycal.hosmer_lemeshow(y, p).statistic,
        _HOSMER_LEMESHOW,
    ),
    Row(
        "decision_curve",
        _FEWER,
        _markers,
        lambda y, p: pycal.decision_curve(y, p, thresholds=np.arange(1, 100) / 100).table["net_benefit"],
        "sapply(1:99 / 100, function(t) mean(p >= t & y == 1) - mean(p >= t & y == 0) * t / (1 - t))",
    ),
    Row("somers2", _SIZES, _markers, lambda y, p: pycal.somers2(p, y), "unname(Hmisc::somers2(p, y))"),
    Row(
        "rcorr_cens", _FEWER, _markers, lambda y, p: pycal.rcorr_cens(p, y), "unname(Hmisc::rcorr.cens(p, y))"
    ),
    Row(
        "spearman2",
        _FEWER,
        lambda rng, n: {"d": pd.DataFrame(_two_markers(rng, n))},
        lambda d: pycal.spearman2("y ~ p + q", d)["rho2"],
        'unname(Hmisc::spearman2(y ~ p + q, data = d)[, "rho2"])',
    ),
    Row(
        "cut2",
        _FEWER,
        _markers,
        lambda y, p: pycal.cut2(p, g=10).cat.codes + 1,
        "as.integer(Hmisc::cut2(p, g = 10))",
    ),
    Row(
        "prop_trend_test",
        (5, 10_000),
        lambda rng, n: {"x": rng.binomial(50, 0.3, n).astype(float), "n": np.full(n, 50.0)},
        lambda x, n: pycal.prop_trend_test(x, n).statistic,
        "unname(prop.trend.test(x, n)$statistic)",
    ),
)
