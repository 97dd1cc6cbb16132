"""The recorded cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rparity.audit.suite import Case


def _case(name: str, coefficients: list[float], interval: tuple[float, float], **inputs: Any) -> Case:
    arrays = {
        "coefficients": np.array(coefficients, dtype=float),
        "interval": np.array(interval, dtype=float),
    }
    return Case(name, {**arrays, **inputs}, refused=interval[0] == interval[1])


def cases() -> Iterator[Case]:
    quartic = [1, -0.4, -3, 0.7, 1]
    yield _case("parabola", [1, -2 / 3, 1], (0, 1))
    yield _case("at the lower end", [1, 0], (0, 1))
    yield _case("constant", [2], (0, 1))
    yield _case("two minima", quartic, (-3, 3))
    yield _case("reversed limits", quartic, (2.5, -2))
    yield _case("maximum", quartic, (-1, 1), options={"maximum": True})
    yield _case("tight tolerance", quartic, (0, 5), options={"tol": 1e-10})
    yield _case("loose tolerance", quartic, (0, 5), options={"tol": 0.3})
    yield _case("a corner", [1, 0, -2], (0, 4), folded=True)
    yield _case("steps", quartic, (-3, 3), step=0.25)
    yield _case("partly missing", quartic, (-1, 4), undefined_above=1.5)
    yield _case("mostly infinite", quartic, (-1, 9), undefined_above=0.5, undefined=np.inf)
    yield _case("minus infinity", quartic, (-1, 4), undefined_above=1.5, undefined=-np.inf)
    yield _case("equal limits", quartic, (1, 1))
