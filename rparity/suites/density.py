"""``stats::density``, its bandwidth rules, and ``graphics::cdplot``."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite
from rparity.suites._samples import CALL_WITH, SHAPES, first_number, scatter

KERNELS = ("gaussian", "epanechnikov", "rectangular", "triangular", "biweight", "cosine", "optcosine")
RULES = ("nrd0", "nrd", "ucv", "bcv", "SJ", "SJ-dpi")

_DENSITY = """
estimate <- suppressWarnings(call_with(density, x))
list(bw = unname(estimate$bw), n = estimate$n, limits = range(estimate$x), y = estimate$y)
"""

_BANDWIDTH = """
rule <- list(nrd0 = bw.nrd0, nrd = bw.nrd, ucv = bw.ucv, bcv = bw.bcv, sj = bw.SJ)[[rule]]
warned <- FALSE
bw <- withCallingHandlers(call_with(rule, x),
                          warning = function(w) { warned <<- TRUE; invokeRestart("muffleWarning") })
list(bw = unname(bw), warned = warned)
"""

# R's curves are a ratio of two Fourier transforms, each with noise of about 1e-16 of the peak, so they are
# compared at the data points where the density on both neighbouring grid points is far above that.
_CDPLOT = """
undefined <- function(e) {
  message <- conditionMessage(e)
  weightless <- !is.null(options$weights) && all(is.finite(options$weights)) && grepl("be finite", message)
  if (!weightless && !grepl("two non-NA values", message)) stop(e)
}
curves <- tryCatch(suppressWarnings(call_with(cdplot, x, y, plot = FALSE)), error = undefined)
options$ylevels <- NULL
if (!is.null(options$weights)) options$weights <- options$weights / sum(options$weights)
overall <- suppressWarnings(call_with(density, x))
solid <- approx(overall$x, overall$y > 1e-6 * max(overall$y), at, rule = 2)$y == 1
if (is.null(curves)) list(set_aside = "R divides 0 by 0 on the whole grid") else
  list(levels = as.list(names(curves)), bw = unname(overall$bw),
       cumulative = unlist(lapply(curves, function(curve) ifelse(solid, curve(at), NA)), use.names = FALSE))
"""


def _column(name: str, column: str) -> np.ndarray:
    return load(name)[column].to_numpy(dtype=float)


def _samples() -> dict[str, np.ndarray]:
    return {
        "eruptions": _column("faithful", "eruptions"),
        "temperatures": _column("challenger", "x"),
        "around zero": scatter("smooth", 2000)["x1"].to_numpy(),
        **{shape: scatter(shape, 300)["x1"].to_numpy() for shape in SHAPES if shape != "smooth"},
    }


def _density(name: str, x: Any, *, refused: bool = False, **options: Any) -> Case:
    return Case(name, {"x": np.asarray(x, dtype=float), "options": options}, refused=refused)


def _density_cases() -> Iterator[Case]:
    samples, ozone = _samples(), _column("airquality", "Ozone")
    eruptions = samples["eruptions"]
    shares = np.arange(1.0, len(eruptions) + 1) / np.arange(len(eruptions) + 1).sum()
    for (name, x), rule in zip(samples.items(), RULES, strict=True):
        yield _density(f"{name}, {rule}", x, bw=rule)
    for kernel in KERNELS:
        yield _density(kernel, samples["gapped"], kernel=kernel, adjust=0.4, n=100)
    yield _density("weights", eruptions, weights=shares, n=100)
    yield _density("weights that sum to three", eruptions, weights=3 * shares, bw=0.2, n=50)
    yield _density("a window", eruptions, from_=2.5, to=3.1, bw=0.05, n=64)
    yield _density("one point", eruptions, from_=3.0, to=3.0, n=1)
    yield _density("no margin", samples["skewed"], cut=0.0, n=600)
    yield _density("missing values dropped", ozone, na_rm=True, weights=np.full(153, 1 / 153), n=50)
    yield _density("infinite values", [*eruptions, np.inf, -np.inf], n=50)
    yield _density("infinite and weighted", [np.inf, *eruptions[1:]], weights=shares[::-1].copy(), n=50)
    yield _density("constant", [4.0, 4.0, 4.0], n=50)
    yield _density("one value", [4.0], bw=0.5, n=50)
    yield _density("missing values", ozone, refused=True)
    yield _density("one value and a rule", [4.0], refused=True)
    yield _density("negative weights", eruptions, weights=-shares, refused=True)


def _bandwidth_cases() -> Iterator[Case]:
    def case(name: str, x: Any, rule: str, *, refused: bool = False, **options: Any) -> Case:
        inputs = {"x": np.asarray(x, dtype=float), "rule": rule, "options": options}
        return Case(f"{name}, {rule}", inputs, refused=refused)

    samples = _samples()
    for name, x in samples.items():
        for rule in ("nrd0", "nrd", "ucv", "bcv", "sj"):
            yield case(name, x, rule)
        yield case(f"{name}, direct plug-in", x, "sj", method="dpi")
    eruptions, spike = samples["eruptions"], [0, 0, 0, 0, 0, 0, 0, 1.5]
    for rule in ("ucv", "bcv", "sj"):
        yield case("shifted", eruptions + 100, rule)
        yield case("few bins", samples["around zero"] + 9, rule, nb=20)
        yield case("own limits", eruptions, rule, lower=0.05, upper=0.9, tol=1e-5)
        yield case("constant", [2, 2, 2], rule, refused=True)
    for name, flat in (("equal quartiles", spike), ("constant", [0.1] * 7), ("zeros", [0.0, 0.0])):
        yield case(name, flat, "nrd0")
        yield case(name, flat, "nrd")
    yield case("equal quartiles", spike, "sj", refused=True)
    yield case("no root within the limits", eruptions, "sj", lower=1.0, upper=2.0, refused=True)


def conditional_inputs(x: Any, y: Any, **options: Any) -> Inputs:
    """cdplot's inputs, to be compared at some of the data, between them and beyond them."""
    values = np.asarray(x, dtype=float)
    reach = np.ptp(values)
    at = np.concatenate([values[:30], np.linspace(values.min() - reach, values.max() + reach, 31)])
    return {"x": values, "y": pd.Categorical(y), "at": at, "options": options}


def _cdplot_cases() -> Iterator[Case]:
    launches, iris, cheese, cards = load("challenger"), load("iris"), load("cheese"), load("default")
    damage = launches["y"].astype(str)
    yield Case("challenger", conditional_inputs(launches["x"], damage))
    yield Case("challenger, SJ", conditional_inputs(launches["x"], damage, bw="SJ"))
    yield Case("challenger, reordered", conditional_inputs(launches["x"], damage, ylevels=[2, 1], bw=2.0))
    yield Case("credit", conditional_inputs(cards["balance"], cards["default"], bw="SJ"))
    flowers = iris["Sepal.Length"], iris["Species"]
    yield Case("iris", conditional_inputs(*flowers, n=100))
    yield Case("iris, by name", conditional_inputs(*flowers, ylevels=["virginica", "setosa", "versicolor"]))
    yield Case("iris, a window", conditional_inputs(*flowers, from_=5.0, to=7.0, n=700))
    yield Case("iris, biweight", conditional_inputs(*flowers, kernel="biweight", cut=1.0))
    tasters = cheese["N"].to_numpy(dtype=float)
    yield Case("cheese", conditional_inputs(cheese["Taste"].cat.codes, cheese["Cheese"], weights=tasters))
    for shape in SHAPES:
        data = scatter(shape, 400)
        grades = pd.cut(data["y"], [-np.inf, -0.5, 0, 0.6, np.inf], labels=list("dcba"))
        yield Case(shape, conditional_inputs(data["x1"], grades, bw="SJ"))
    inputs = conditional_inputs(launches["x"], damage)
    yield Case("missing x", {**inputs, "x": np.append(inputs["x"][1:], np.nan)}, refused=True)


def _density_for(model: Model) -> Inputs | None:
    return None if (pair := first_number(model)) is None else {"x": pair[0].to_numpy()}


def _cdplot_for(model: Model) -> Inputs | None:
    if model.response in ("continuous", "count") or (pair := first_number(model)) is None:
        return None
    return conditional_inputs(pair[0], pair[1].astype(str))


SUITES = (
    Suite(
        name="density",
        title="Kernel density estimates",
        r_code=CALL_WITH + _DENSITY,
        quantities=(Quantity("bw"), Quantity("n"), Quantity("limits", floor=1), Quantity("y", floor=1e-3)),
        cases=_density_cases,
        defaults={"options": {}},
        for_model=_density_for,
    ),
    Suite(
        name="bandwidth",
        title="Bandwidth rules",
        r_code=CALL_WITH + _BANDWIDTH,
        quantities=(Quantity("bw"), Quantity("warned")),
        cases=_bandwidth_cases,
        defaults={"options": {}},
    ),
    Suite(
        name="cdplot",
        title="Conditional densities",
        r_code=CALL_WITH + _CDPLOT,
        quantities=(Quantity("levels"), Quantity("bw"), Quantity("cumulative", floor=1)),
        cases=_cdplot_cases,
        defaults={"options": {}},
        for_model=_cdplot_for,
    ),
)
