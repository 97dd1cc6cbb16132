"""The recorded cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pycal_fixtures import load
from rparity.audit.suite import Case
from rparity.suites._samples import SHAPES, scatter


def case_of(name: str, x: Any, y: Any, *, refused: bool = False, **options: float) -> Case:
    inputs = {"x": np.asarray(x, dtype=float), "y": np.asarray(y, dtype=float), "options": options}
    return Case(name, inputs, refused=refused)


def cases() -> Iterator[Case]:
    cars, launches, crash = load("cars"), load("challenger"), load("mcycle")
    yield case_of("cars", cars["speed"], cars["dist"])
    yield case_of("cars, narrow", cars["speed"], cars["dist"], f=0.2)
    yield case_of("cars, f above one", cars["speed"], cars["dist"], f=3.0, iter=1)
    yield case_of("challenger", launches["x"], launches["y"], iter=0)
    yield case_of("challenger, robust", launches["x"], launches["y"])
    yield case_of("motorcycle, every point", crash["times"], crash["accel"], f=0.29, delta=0.0)
    yield case_of("motorcycle, few points", crash["times"], crash["accel"], f=0.15, delta=4.0, iter=6)
    for shape in SHAPES:
        small, large = scatter(shape, 60), scatter(shape, 400)
        yield case_of(shape, large["x1"], large["y"])
        yield case_of(f"{shape}, tiny f", small["x1"], small["y"], f=0.01)
        yield case_of(f"{shape}, binary", large["x1"], large["y"] > 0, f=0.3, iter=0)
    yield case_of("one point", [1.5], [2.5])
    yield case_of("constant x", np.ones(120), scatter("smooth", 120)["y"], f=1.0)
    yield case_of("missing y", cars["speed"], cars["dist"].mask(cars.index == 3), f=0.2)
    yield case_of("missing x", [1, np.nan, 3], [1, 2, 3], refused=True)
    yield case_of("f of zero", [1, 2, 3], [1, 2, 3], f=0.0, refused=True)
