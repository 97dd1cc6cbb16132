"""``stats::loess`` and its predictions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite
from rparity.suites._samples import CALL_WITH, SHAPES, first_number, scatter

# The openings of R's warnings that a port must give too.
WARNINGS = ("span too small", "zero-width", "all data on boundary", "pseudoinverse", "k-d tree limited")

_CODE = (
    f"kinds <- c{WARNINGS}"
    + """
if (!is.null(options$na_action)) options$na_action <- paste0("na.", options$na_action)
fit_loess <- function() {
  call_with(loess, as.formula(formula), data, weights = if (!is.null(weights)) data[[weights]])
}
is_exact <- function(passes) {
  given <- options
  on.exit(options <<- given)
  options$iterations <<- passes
  misses <- tryCatch(abs(suppressWarnings(fit_loess())$residuals), error = function(e) 0)
  median(misses) <= 1e-10 * max(abs(fit$y))
}
warned <- character()
fit <- withCallingHandlers(
  fit_loess(),
  warning = function(w) { warned <<- c(warned, conditionMessage(w)); invokeRestart("muffleWarning") })
raised <- vapply(kinds, function(kind) any(startsWith(warned, kind)), NA)

predictors <- ncol(fit$x)
neighbours <- floor(fit$n * fit$pars$span + 1e-5)
terms <- choose(predictors + fit$pars$degree, predictors) - sum(fit$pars$drop.square)
# Tied points at a vertex, and beside them only points a rounding error inside the radius.
hangs_on_a_hair <- function(vertex) {
  distances <- sort(abs(fit$x[, 1] - vertex))
  inside <- distances[distances > 0 & distances < distances[min(neighbours, fit$n)]]
  length(inside) > 0 && inside[1] > distances[min(neighbours, fit$n)] * (1 - 1e-9)
}
has_slopes <- predictors == 1 && fit$pars$degree > 0 && fit$pars$span <= 1 && fit$pars$surface != "direct"
if (has_slopes && any(vapply(fit$kd$xi[fit$kd$a > 0], hangs_on_a_hair, NA))) {
  list(set_aside = "R loses a slope to rounding")
} else if (neighbours > 1 && min(neighbours, fit$n) < terms - 1) {
  list(set_aside = "R reads past the end of an array")
} else if (fit$pars$iterations > 1 && any(vapply(seq_len(fit$pars$iterations), is_exact, NA))) {
  list(set_aside = "R's robustness weights come from rounding noise")
} else {
  defined <- !anyNA(fit$kd$vval)
  values <- if (defined) unname(suppressWarnings(predict(fit, newdata)))
  # Where the trace is that of an interpolation or of one polynomial, R's deltas are made of rounding errors.
  scaled <- !isTRUE(min(abs(fit$trace.hat - c(fit$n, terms))) < 1e-9)
  errors <- if (defined && scaled && se) suppressWarnings(predict(fit, newdata, se = TRUE))
  c(list(fitted = unname(fitted(fit)), robust = if (fit$pars$family == "symmetric") fit$robust,
         trace_hat = fit$trace.hat, warnings = paste(kinds[raised], collapse = ", "), predicted = values,
         predicted_with_se = unname(errors$fit), se_fit = unname(errors$se.fit), df = errors$df),
    if (scaled) list(one_delta = fit$one.delta, two_delta = fit$two.delta, enp = fit$enp, s = fit$s))
}
"""
)


def new_rows(data: pd.DataFrame) -> pd.DataFrame:
    """Points between the data's rows, then the corners of their range, one beyond it and a missing one."""
    numbers = data.select_dtypes("number").dropna().astype(float)
    rows, low, high = numbers.to_numpy(), numbers.min().to_numpy(), numbers.max().to_numpy()
    between = (0.375 * rows + 0.625 * rows[::-1])[:12]
    edges = [low, high, high + 0.001 * (high - low), low * np.nan]
    return pd.DataFrame(np.vstack([between, edges]), columns=numbers.columns)


def _case(name: str, data: pd.DataFrame, formula: str, weights: str | None = None, **options: Any) -> Case:
    inputs = {"data": data, "formula": formula, "weights": weights, "newdata": new_rows(data)}
    return Case(name, {**inputs, "options": options})


def _real_cases() -> Iterator[Case]:
    cars, air, stack = load("cars"), load("airquality"), load("stackloss")
    yield _case("cars", cars, "dist ~ speed")
    yield _case("cars, direct", cars, "dist ~ speed", surface="direct")
    yield _case("cars, local constant", cars, "dist ~ speed", degree=0, span=0.4)
    yield _case("cars, span above one", cars, "log(dist) ~ log(speed)", degree=1, span=2.5)
    yield _case("cars, target size", cars, "dist ~ speed", enp_target=6.0)
    yield _case("cars, exact statistics", cars, "dist ~ speed", statistics="exact")
    yield _case("cars, no statistics", cars, "dist ~ speed", statistics="none")
    yield _case("motorcycle", load("mcycle"), "accel ~ times", span=0.29, family="symmetric")
    yield _case(
        "geyser, small cells", load("faithful"), "waiting ~ eruptions", cell=0.05, trace_hat="approximate"
    )
    yield _case("ozone, missing values", air, "Ozone ~ Wind * Temp", na_action="exclude")
    yield _case("ozone, three predictors", air, "Ozone ~ Solar.R + Wind + Temp", span=0.9, family="symmetric")
    yield _case("ozone, parametric", air, "Ozone ~ Wind + Temp", parametric="Wind", drop_square="Wind")
    yield _case("stack loss", stack, "stack.loss ~ .", degree=1, span=1.0, statistics="exact")
    yield _case("trees, not normalised", load("trees"), "Volume ~ Girth + Height", normalize=False)
    yield _case("cars, four predictors", load("mtcars"), "mpg ~ wt + hp + qsec + disp", degree=1)
    for span in (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.75, 0.9222360742):
        yield _case(f"challenger, span {span}", load("challenger"), "y ~ x", degree=1, span=span)
    yield _case("challenger, undefined slopes", load("challenger"), "y ~ x", span=0.15)
    yield _case("challenger, tiny and direct", load("challenger"), "y ~ x", span=0.15, surface="direct")


def _generated_cases() -> Iterator[Case]:
    for shape in SHAPES:
        yield _case(shape, scatter(shape, 150), "y ~ x1", span=0.6)
        yield _case(f"{shape}, robust", scatter(shape, 90), "y ~ x1", "w", degree=1, family="symmetric")
        yield _case(f"{shape}, blended", scatter(shape, 160, 2), "y ~ x1 + x2", "w", span=0.5)
        yield _case(f"{shape}, direct", scatter(shape, 70, 2), "y ~ x1 + x2", degree=1, surface="direct")
    four, two = scatter("smooth", 140, 4), scatter("smooth", 60, 2)
    yield _case("four predictors", four, "y ~ x1 + x2 + x3 + x4")
    yield _case("two parametric", four, "y ~ x1 + x2 + x3", parametric=[True, False, True], drop_square="x2")
    yield _case("direct and robust", two, "y ~ x1", "w", surface="direct", family="symmetric", iterations=2)
    yield _case("direct and exact", two, "y ~ x1 + x2", "w", surface="direct", statistics="exact")
    yield _case("zero weights", two.assign(w=two["w"].where(two["w"] > 0.8, 0.0)), "y ~ x1", "w")
    yield _case("many rows", scatter("smooth", 1500), "y ~ x1", degree=1, span=0.1)
    yield _case("a full tree", scatter("smooth", 150), "y ~ x1", cell=0.001)
    yield _case("constant predictor", two.assign(x1=2.0), "y ~ x1")
    across, up = (axis.ravel() for axis in np.meshgrid(np.arange(9) * 0.3, np.arange(9) * 7.0))
    grid = pd.DataFrame({"x1": across, "x2": up, "y": (np.sin(across) * np.cos(up / 20)).round(3)})
    yield _case("regular grid", grid, "y ~ x1 + x2")


def _awkward_cases() -> Iterator[Case]:
    flags = scatter("smooth", 45, 3).assign(
        x1=lambda d: 9.0 * (d.index > 0), x2=lambda d: 12.0 * (d["w"] > 1.4)
    )
    yield _case("a cut that parts tied rows", flags, "y ~ x1 + x2 + x3", degree=1, normalize=False)
    yield _case("barely enough neighbours", scatter("smooth", 12, 3, seed=13), "y ~ x1 + x2 + x3", span=0.95)
    lone = scatter("tied", 60, 3)
    yield _case("one neighbour, exact statistics", lone, "y ~ x1 + x2 + x3", span=0.03, statistics="exact")
    yield _case("through every point", scatter("smooth", 4), "y ~ x1")
    yield _case("too few but for a dropped square", scatter("smooth", 8, 2), "y ~ x1 + x2", drop_square="x1")


def _cases() -> Iterator[Case]:
    yield from _real_cases()
    yield from _generated_cases()
    yield from _awkward_cases()
    cars = load("mtcars")
    for case in (
        _case("no neighbours", load("challenger"), "y ~ x", span=0.03),
        _case("five predictors", cars, "mpg ~ wt + hp + qsec + disp + drat"),
        _case("a factor", load("iris"), "Sepal.Length ~ Species"),
        _case("degree three", cars, "mpg ~ wt", degree=3),
        _case("all parametric", cars, "mpg ~ wt + hp", parametric=True),
        _case("nothing to normalise by", cars.assign(hp=1.0), "mpg ~ wt + hp"),
    ):
        yield Case(case.name, case.inputs, refused=True)


def _for_model(model: Model) -> Inputs | None:
    if model.response not in ("continuous", "count") or (pair := first_number(model)) is None:
        return None
    data = pd.DataFrame({"x": pair[0], "y": pair[1]})
    # R's standard errors take memory that grows with the square of the rows.
    return {"data": data, "formula": "y ~ x", "newdata": new_rows(data), "se": len(data) <= 2000}


SUITES = (
    Suite(
        name="loess",
        title="Local regression",
        r_code=CALL_WITH + _CODE,
        quantities=(
            Quantity("fitted", floor=0.1),
            Quantity("robust", floor=1),
            Quantity("trace_hat"),
            Quantity("one_delta", atol=1e-10),
            Quantity("two_delta", atol=1e-10),
            Quantity("enp", atol=1e-10),
            Quantity("s"),
            Quantity("warnings"),
            Quantity("predicted", floor=0.1),
            Quantity("predicted_with_se", floor=0.1),
            Quantity("se_fit"),
            Quantity("df"),
        ),
        cases=_cases,
        defaults={"weights": None, "options": {}, "se": True},
        for_model=_for_model,
    ),
)
