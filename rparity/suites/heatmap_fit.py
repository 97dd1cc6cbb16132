"""Esarey and Pierce's heat map statistic. The reference is the script below, over R's loess and rbinom."""

from collections.abc import Iterator

import numpy as np

import pycal_fixtures
from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite
from rparity.suites._spans import BEST_SPAN

_CODE = """
if (!is.null(formula)) {
  fit <- glm(as.formula(formula), binomial, data)
  y <- unname(fit$y)
  p <- unname(fitted(fit))
}
n <- length(y)
stopifnot(y %in% 0:1, length(unique(p)) >= 3)
if (is.character(span)) span <- best_span(p, y, span)
at <- c(p, seq(min(p), max(p), length.out = 501)[seq(1, 501, by = 25)])
curve_of <- function(outcomes) {
  fit <- suppressWarnings(loess(outcomes ~ p, degree = 1, span = span, statistics = "none"))
  pmin(pmax(unname(predict(fit, at)), 0), 1)
}
smoothed <- curve_of(y)
set.seed(seed)
gaps <- replicate(reps, curve_of(rbinom(n, 1, p)) - smoothed)
p_values <- (reps - abs(rowSums(gaps > 1e-10) - rowSums(gaps < -1e-10))) / (2 * reps)
rows <- seq_len(n)
# On an even grid of predictions, a slope can rest on a point that only rounding puts inside the radius.
on_edge <- function(centre) {
  reach <- abs(p - centre) / sort(abs(p - centre))[min(n, floor(n * span + 1e-5))]
  isTRUE(span <= 1 && any(reach > 0 & reach < 1) && all(reach == 0 | reach > 1 - 1e-9))
}
tree <- suppressWarnings(loess(y ~ p, degree = 1, span = span, statistics = "none"))$kd
if (any(vapply(tree$xi[tree$a > 0], on_edge, NA))) list(set_aside = "R's slope is rounding noise") else
  list(span = span, statistic = mean(p_values[rows] <= 0.1), smoothed = smoothed[rows],
       p_values = p_values[rows], curve = smoothed[-rows], curve_p_values = p_values[-rows])
"""


def _predictions(seed: int, n: int, bend: float = 0.0, decimals: int = 4) -> Inputs:
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(0, 1.3, n)
    y = log_odds + bend * (log_odds**2 - 1) + rng.logistic(size=n) > 0
    return {"y": y.astype(float), "p": (1 / (1 + np.exp(-log_odds))).round(decimals)}


def _cases() -> Iterator[Case]:
    load = pycal_fixtures.load
    challenger = {"data": load("challenger"), "formula": "y ~ x"}
    yield Case("challenger", {**challenger, "reps": 1000})
    yield Case("challenger, fixed span", {**challenger, "span": 0.75, "seed": 7})
    yield Case("birth weight", {"data": load("birthwt"), "formula": "low ~ lwt + smoke + ht", "span": "gcv"})
    yield Case("missing values", {"data": load("pima_tr2"), "formula": "type ~ glu + bmi + bp"})
    yield Case("a missed bend", _predictions(1, 300, bend=0.5))
    yield Case("approximate trace", {**_predictions(2, 1100, bend=0.2), "reps": 50})
    yield Case("ties and certain predictions", _predictions(3, 400, decimals=1))
    yield Case("narrow span", {**_predictions(4, 150), "span": 0.15})
    yield Case("tiny", _predictions(5, 8))
    yield Case("pseudoinverse", {"y": np.ones(5), "p": np.array([0.8, 0.8, 0.6, 0.7, 0.7]), "reps": 20})
    yield Case("one prediction", {"y": np.array([0.0, 1, 1, 0]), "p": np.full(4, 0.5)}, refused=True)


def _for_model(model: Model) -> Inputs | None:
    return {"data": model.data, "formula": model.formula, "reps": 50} if model.response == "binary" else None


SUITES = (
    Suite(
        name="heatmap_fit",
        title="Heat map statistic",
        r_code=BEST_SPAN + _CODE,
        quantities=(
            Quantity("span"),
            Quantity("statistic", digits=12),
            Quantity("smoothed", floor=1),
            Quantity("p_values", digits=12),
            Quantity("curve", floor=1),
            Quantity("curve_p_values", digits=12),
        ),
        cases=_cases,
        defaults={
            "y": None,
            "p": None,
            "data": None,
            "formula": None,
            "reps": 200,
            "span": "aicc",
            "seed": 1,
        },
        for_model=_for_model,
    ),
)
