"""rms's ``val.prob``."""

from collections.abc import Iterator

import numpy as np

from pycal_fixtures import load
from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite
from rparity.suites._rms import UNIT_ATOL

_CODE = """
library(rms)
if (!is.null(formula)) {
  fit <- glm(as.formula(formula), binomial, data)
  y <- unname(fit$y)
  p <- unname(fitted(fit))
}
stats <- if (is.null(logit)) val.prob(p, y, pl = FALSE) else val.prob(logit = logit, y = y, pl = FALSE)
stopifnot(is.finite(stats[["Intercept"]]), is.null(p) || any(p > 0 & p < 1, na.rm = TRUE))
# For constant predictions R has one value too many, and gives Emax and E90 as 0 although they equal Eavg.
if (length(stats) == 19) stats <- setNames(stats[c(1:13, 16, 16, 16, 18, 19)], names(stats)[1:18])
tails <- c("D:p", "U:p")
list(labels = names(stats), stats = stats[!names(stats) %in% tails], p_values = stats[tails])
"""


def _predictions(seed: int, n: int, shift: float = 0.0, slope: float = 1.0, decimals: int = 5) -> Inputs:
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-0.5, 1.4, n)
    y = shift + slope * log_odds + rng.logistic(size=n) > 0
    return {"y": y.astype(float), "p": (1 / (1 + np.exp(-log_odds))).round(decimals)}


def _cases() -> Iterator[Case]:
    yield Case("challenger", {"data": load("challenger"), "formula": "y ~ x"})
    yield Case("default", {"data": load("default"), "formula": "default ~ balance + student"})
    yield Case("well calibrated", _predictions(1, 500))
    yield Case("too extreme", _predictions(2, 300, shift=0.6, slope=0.4))
    yield Case("reversed", _predictions(3, 80, slope=-1))
    yield Case("ties and certain predictions", _predictions(4, 400, decimals=1))
    yield Case("events given no chance", _predictions(5, 400, shift=2, decimals=1))
    plain = _predictions(6, 60)
    yield Case("log odds", {"y": plain["y"], "logit": (8 * plain["p"] - 3).round(3)})
    gaps = np.arange(60) % 9
    yield Case(
        "missing values",
        {"y": np.where(gaps, plain["y"], np.nan), "p": np.where(gaps - 1, plain["p"], np.nan)},
    )
    yield Case("constant predictions", {"y": plain["y"], "p": np.full(60, 0.3)})
    yield Case("two constant predictions", {"y": np.array([0.0, 1]), "p": np.full(2, 0.3)})
    yield Case("one outcome", {"y": np.ones(60), "p": plain["p"]}, refused=True)
    yield Case("unequal lengths", {"y": plain["y"][1:], "p": plain["p"]}, refused=True)


def _for_model(model: Model) -> Inputs | None:
    return {"data": model.data, "formula": model.formula} if model.response == "binary" else None


SUITES = (
    Suite(
        name="val_prob",
        title="External validation of probabilities",
        r_code=_CODE,
        quantities=(
            Quantity("labels"),
            Quantity("stats", atol=UNIT_ATOL),
            Quantity(
                "p_values", atol=UNIT_ATOL, reason="R's tails are 1 minus a probability", deviation=True
            ),
        ),
        cases=_cases,
        defaults={"p": None, "y": None, "logit": None, "data": None, "formula": None},
        for_model=_for_model,
    ),
)
