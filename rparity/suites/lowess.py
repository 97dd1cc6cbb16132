"""``stats::lowess``."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pycal_fixtures import load
from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite
from rparity.suites._samples import CALL_WITH, SHAPES, first_number, scatter


def _case(name: str, x: Any, y: Any, *, refused: bool = False, **options: float) -> Case:
    inputs = {"x": np.asarray(x, dtype=float), "y": np.asarray(y, dtype=float), "options": options}
    return Case(name, inputs, refused=refused)


def _cases() -> Iterator[Case]:
    cars, launches, crash = load("cars"), load("challenger"), load("mcycle")
    yield _case("cars", cars["speed"], cars["dist"])
    yield _case("cars, narrow", cars["speed"], cars["dist"], f=0.2)
    yield _case("cars, f above one", cars["speed"], cars["dist"], f=3.0, iter=1)
    yield _case("challenger", launches["x"], launches["y"], iter=0)
    yield _case("challenger, robust", launches["x"], launches["y"])
    yield _case("motorcycle, every point", crash["times"], crash["accel"], f=0.29, delta=0.0)
    yield _case("motorcycle, few points", crash["times"], crash["accel"], f=0.15, delta=4.0, iter=6)
    for shape in SHAPES:
        small, large = scatter(shape, 60), scatter(shape, 400)
        yield _case(shape, large["x1"], large["y"])
        yield _case(f"{shape}, tiny f", small["x1"], small["y"], f=0.01)
        yield _case(f"{shape}, binary", large["x1"], large["y"] > 0, f=0.3, iter=0)
    yield _case("one point", [1.5], [2.5])
    yield _case("constant x", np.ones(120), scatter("smooth", 120)["y"], f=1.0)
    yield _case("missing y", cars["speed"], cars["dist"].mask(cars.index == 3), f=0.2)
    yield _case("missing x", [1, np.nan, 3], [1, 2, 3], refused=True)
    yield _case("f of zero", [1, 2, 3], [1, 2, 3], f=0.0, refused=True)


def _for_model(model: Model) -> Inputs | None:
    if model.response not in ("continuous", "count") or (pair := first_number(model)) is None:
        return None
    return _case("", *pair).inputs


SUITES = (
    Suite(
        name="lowess",
        title="Robust scatter plot smoothing",
        r_code=CALL_WITH + "call_with(lowess, x, y)",
        quantities=(Quantity("x", digits=15), Quantity("y", floor=0.1)),
        cases=_cases,
        defaults={"options": {}},
        for_model=_for_model,
    ),
)
