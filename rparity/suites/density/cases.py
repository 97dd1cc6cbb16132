"""The recorded cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case, Inputs
from rparity.suites._samples import SHAPES, scatter

KERNELS = ("gaussian", "epanechnikov", "rectangular", "triangular", "biweight", "cosine", "optcosine")

RULES = ("nrd0", "nrd", "ucv", "bcv", "SJ", "SJ-dpi")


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


def density_cases() -> Iterator[Case]:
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


def bandwidth_cases() -> Iterator[Case]:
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


def cdplot_cases() -> Iterator[Case]:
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
