"""The LOESS and kernel calibration curves. The reference is the script below, over R's own smoothers."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite
from rparity.suites._samples import SHAPES, scatter
from rparity.suites._spans import BEST_SPAN

# Without a formula, the data hold outcomes y and predictions p. A model's predictions that differ by rounding
# alone are made equal, so that row order cannot decide on ties.
_MODEL = """
w <- if (is.null(weights)) rep(1, nrow(data)) else data[[weights]]
if (is.null(formula)) {
  y <- data$y
  p <- data$p
  x <- if (scale == "link") qlogis(p) else p
} else {
  fit <- suppressWarnings(do.call(glm, list(as.formula(formula), binomial(link), data, w)))
  eta <- predict(fit, se.fit = TRUE)
  y <- unname(fit$y)
  p <- unname(fitted(fit))
  w <- unname(fit$prior.weights)
  x <- if (scale == "link") unname(eta$fit) else p
  ordered <- order(x)
  runs <- cumsum(abs(diff(c(Inf, eta$fit[ordered]))) > 1e-14 * max(abs(eta$fit)))
  x[ordered] <- x[ordered][match(runs, runs)]
}
distance <- function(smoothed) sum(w * (smoothed - p)^2)
answers <- function(smoothed, ...) {
  curve <- list(..., smoothed = pmin(pmax(smoothed, 0), 1), objective = distance(smoothed))
  if (all(abs(y - p) < 1e-5)) return(list(set_aside = "complete separation leaves only rounding noise"))
  if (is.null(formula)) return(curve)
  band <- function(side) unname(family(fit)$linkinv(eta$fit + side * qnorm((1 + level) / 2) * eta$se.fit))
  c(curve, list(lower = band(-1), upper = band(1)))
}
"""

# The closest span is found by fitting every number of neighbours.
_LOESS = """
smooth <- function(span) {
  empty <- FALSE
  fit <- withCallingHandlers(
    loess(y ~ x, weights = w, span = span, degree = 1, statistics = "none"),
    warning = function(condition) {
      empty <<- empty || grepl("zero-width|on boundary", conditionMessage(condition))
      invokeRestart("muffleWarning")
    })
  if (empty) NA else unname(fitted(fit))
}
n <- length(x)
if (identical(span, "closest")) {
  spans <- pmin(1, pmax(0.1, (n:max(1, floor(0.1 * n + 1e-5)) + 0.5) / n))
  distances <- vapply(spans, function(span) distance(smooth(span)), 0)
  span <- c(spans[which(distances <= min(distances, na.rm = TRUE) * (1 + 1e-10))], 1)[1]
} else if (is.character(span)) {
  span <- best_span(x, y, span, w)
}
smoothed <- smooth(span)
stopifnot(!anyNA(smoothed))
answers(smoothed, span = span)
"""

_KERNEL = """
smooth <- function(bw) {
  if (all(y == y[1])) y else cdplot(x, factor(y), bw = bw, weights = w, plot = FALSE)[["1"]](x)
}
bw <- if (identical(bw, "closest")) {
  optimize(function(bw) distance(smooth(bw)), c(bw.nrd0(x) / 10, diff(range(x)) / 2))$minimum
} else {
  density(x, bw = bw)$bw
}
answers(smooth(bw), bw = bw)
"""


def _models() -> dict[str, dict[str, Any]]:
    models: dict[str, dict[str, Any]] = {
        "challenger": {"data": load("challenger"), "formula": "y ~ x"},
        "birth weight": {"data": load("birthwt"), "formula": "low ~ lwt + smoke + ht", "link": "probit"},
        "missing values": {"data": load("pima_tr2"), "formula": "type ~ glu + bmi + bp", "level": 0.8},
    }
    levels = np.random.default_rng(4).integers(0, 4, (67, 2)) * 0.7 + 0.1
    repeated = pd.DataFrame(levels, columns=["a", "b"]).assign(y=(scatter("smooth", 67)["y"] > 0) * 1.0)
    models["repeated rows"] = {"data": repeated, "formula": "y ~ a * b"}
    rng = np.random.default_rng(5)
    risks = rng.beta(1, 2, 150).round(2).clip(0.01, 0.99)
    plain = pd.DataFrame({"y": (rng.random(150) < risks**0.7) * 1.0, "p": risks})
    models["plain predictions"] = {"data": plain, "formula": None}
    models["no events"] = {"data": plain[:20].assign(y=0.0), "formula": None}
    for shape in SHAPES:
        data = scatter(shape, 120)
        data = pd.DataFrame({"x": data["x1"], "y": (data["y"] > 0.2) * 1.0, "w": np.ceil(data["w"])})
        models[shape] = {"data": data, "formula": "y ~ x", "weights": "w" if shape == "smooth" else None}
    return models


def _cases(argument: str, settings: tuple[Any, ...]) -> Iterator[Case]:
    """Every setting on both scales for Challenger, and on alternating scales for the other models."""
    scales = cycle(("link", "probability"))
    for name, model in _models().items():
        for setting in settings:
            for scale in islice(scales, 2 if name == "challenger" else 1):
                yield Case(f"{name}, {setting}, {scale}", {**model, argument: setting, "scale": scale})
        next(scales)


def _for_model(model: Model) -> Inputs | None:
    return {"data": model.data, "formula": model.formula} if model.response == "binary" else None


_SHARED = (
    Quantity("smoothed", floor=1),
    Quantity("objective", atol=1e-16, reason="the differences cancel where the smooth meets the model"),
    Quantity("lower"),
    Quantity("upper"),
)
_DEFAULTS = {"link": "logit", "weights": None, "scale": "link", "level": 0.95}

SUITES = (
    Suite(
        name="loess_calibration",
        title="LOESS calibration curve",
        r_code=_MODEL + BEST_SPAN + _LOESS,
        quantities=(Quantity("span"), *_SHARED),
        cases=lambda: _cases("span", (0.75, "closest", "aicc", "gcv")),
        defaults={**_DEFAULTS, "span": 0.75},
        for_model=_for_model,
    ),
    Suite(
        name="kernel_calibration",
        title="Kernel calibration curve",
        r_code=_MODEL + _KERNEL,
        quantities=(Quantity("bw"), *_SHARED),
        cases=lambda: _cases("bw", ("SJ", "closest")),
        defaults={**_DEFAULTS, "bw": "SJ"},
        for_model=_for_model,
    ),
)
