"""rms's ``calibrate`` and ``validate``, seed for seed."""

from collections.abc import Iterator

import numpy as np

from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite
from rparity.suites._rms import FIT_DEFAULTS, UNIT_ATOL, after_fitting, model, study, user_model

_RESAMPLE = """
arguments <- c(list(quote(fit), method = method, B = B), options)
if (!is.null(group)) arguments$group <- data[[group]]
if (!is.null(cluster)) arguments$cluster <- data[[cluster]]
set.seed(seed)
table <- unclass(do.call(resampler, arguments))
limits <- colnames(table) %in% c("Lower", "Upper")
result <- list(table = table[, !limits, drop = FALSE], next_uniform = runif(1),
               limits = if (any(limits)) table[, limits, drop = FALSE])
"""
_VALIDATE = after_fitting(
    """
resampler <- validate
modern <- packageVersion("rms") >= "8.1"
if (modern) options$saveraw <- TRUE"""
    + _RESAMPLE
    + """
# Where a slope is exactly zero, R goes on to fit its rounding errors. The 10th index is g, their spread.
if (modern && any(c(.predab_raw.$btrain[, 10], .predab_raw.$btest[, 10]) < 1e-10, na.rm = TRUE))
  result <- list(set_aside = "a resample's slope is rounding noise")
if (modern && !is.null(result$limits)) {
  dxy <- .predab_raw.$btrain[, 1] - 1.25 * .predab_raw.$btest[, 1]
  off_mean <- abs(dxy - mean(dxy, na.rm = TRUE))
  if (any(off_mean > 0 & off_mean < 1e-14, na.rm = TRUE)) result$limits <- NULL
}
if (identical(table["Emax", "test"], -Inf))
  result <- list(set_aside = "R scores a fold that has no intercept")
result
"""
)
_CALIBRATE = after_fitting(
    "resampler <- calibrate"
    + _RESAMPLE
    + """
known <- !is.na(table[, "calibrated.corrected"])
if (length(unique(table[known, "predy"])) > 1) {
  pdf(NULL)
  errors <- plot(structure(table, class = "calibrate.default"), riskdist = FALSE)
  dev.off()
  result$errors <- c(mean(abs(errors), na.rm = TRUE), mean(errors^2, na.rm = TRUE),
                     quantile(abs(errors), 0.9, na.rm = TRUE, names = FALSE))
}
if (is.null(options$predy) && anyNA(table[, "calibrated.orig"]))
  result <- list(set_aside = "R's grid ends a rounding error beyond its predictions")
result
"""
)

_DEFAULTS = {
    **FIT_DEFAULTS,
    "method": "boot",
    "B": 20,
    "seed": 1,
    "group": None,
    "cluster": None,
    "options": None,
}
_QUANTITIES = (
    Quantity("table", digits=8, atol=UNIT_ATOL),
    Quantity("limits", digits=8, atol=UNIT_ATOL),
    Quantity("next_uniform", digits=16),
)


def _shared_cases() -> Iterator[Case]:
    yield Case("challenger, with separated resamples", model("challenger", "y ~ x", B=200))
    yield Case("missing values", model("pima_tr2", "type ~ rcs(age, 4) + glu * bmi", group="type", seed=2))
    yield Case("a rare value, with failed resamples", model("birthwt", "low ~ lwt + pmax(ptl - 2, 0)"))
    yield Case(
        "resamples with one outcome",
        {"data": study(8, 14).assign(y=np.arange(14) % 9 == 4), "formula": "y ~ age"},
    )
    data = study(2, 150)
    varied: dict[str, Inputs] = {
        "boot": {},
        "few rounds": {"B": 6},
        "crossvalidation": {"method": "crossvalidation", "B": 10},
        "uneven folds": {"method": "crossvalidation", "B": 4, "seed": 3},
        ".632": {"method": ".632", "B": 30},
        "randomization": {"method": "randomization"},
        "clusters": {"cluster": "ward"},
        "small groups": {"group": "ward"},
        "penalty": {"penalty": 4.0},
        "ignored weights and offset": {"formula": "y ~ age + dose + offset(o)", "weights": "w"},
        "other limits": {"options": {"conf.int": 0.8}},
        "ordinal": {"formula": "grade ~ age + site", "B": 12},
        "ordinal, last intercept": {"formula": "grade ~ age + dose", "B": 12, "options": {"kint": 4}},
        "ordinal folds": {"formula": "grade ~ age + dose", "method": "crossvalidation", "B": 10},
    }
    for name, inputs in varied.items():
        yield Case(name, {"data": data, "formula": "y ~ rcs(age, 3) + dose + site", **inputs})
    yield Case("too many folds", model("challenger", "y ~ x", method="crossvalidation", B=12), refused=True)
    yield Case("a row that is never left out", model("challenger", "y ~ x", method=".632", B=3), refused=True)
    yield Case("a resample without some level", model("mtcars", "carb ~ mpg"), refused=True)


def _calibrate_cases() -> Iterator[Case]:
    yield from _shared_cases()
    grid = {"predy": np.array([0.5, 0.02, 0.3, 0.7, 0.9])}
    yield Case("given grid", model("birthwt", "low ~ lwt + age + smoke", options=grid))
    yield Case("many rows", model("default", "default ~ student + balance", B=4))
    yield Case("too few rows for a grid", {"data": study(2, 10), "formula": "y ~ age"}, refused=True)


def _validate_cases() -> Iterator[Case]:
    yield from _shared_cases()
    yield Case("range of Emax", model("birthwt", "low ~ lwt + age", options={"emax.lim": [0.1, 0.6]}))
    yield Case("reversed models", model("birthwt", "low ~ age", B=40))
    yield Case("no limits", model("infert", "case ~ spontaneous + induced", options={"conf.int": 0.0}))


def _for_model(given: Model) -> Inputs | None:
    return user_model(given, "binary")


SUITES = (
    Suite(
        name="calibrate",
        title="Calibration curves corrected by resampling",
        r_code=_CALIBRATE,
        quantities=(*_QUANTITIES, Quantity("errors", digits=8)),
        cases=_calibrate_cases,
        defaults=_DEFAULTS,
        for_model=_for_model,
    ),
    Suite(
        name="validate",
        title="Indexes corrected by resampling",
        r_code=_VALIDATE,
        quantities=_QUANTITIES,
        cases=_validate_cases,
        defaults=_DEFAULTS,
        for_model=_for_model,
    ),
)
