"""The recorded cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pycal_fixtures import load
from rparity.audit.suite import Case
from rparity.suites._samples import SHAPES, scatter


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


def cases() -> Iterator[Case]:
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
