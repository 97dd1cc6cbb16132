"""``stats::optimize``, point by point."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rparity.audit.suite import Case, Quantity, Suite
from rparity.suites._samples import CALL_WITH

# The function is a polynomial, optionally folded at zero, cut into steps, and undefined above a point.
_CODE = """
visited <- numeric()
f <- function(x) {
  visited <<- c(visited, x)
  if (x > undefined_above) return(undefined)
  value <- Reduce(function(total, coefficient) total * x + coefficient, coefficients, 0)
  if (folded) value <- abs(value)
  if (step > 0) floor(value / step) else value
}
best <- suppressWarnings(call_with(optimize, f, interval))
list(location = best[[1]], objective = best$objective, visited = visited)
"""


def _case(name: str, coefficients: list[float], interval: tuple[float, float], **inputs: Any) -> Case:
    arrays = {
        "coefficients": np.array(coefficients, dtype=float),
        "interval": np.array(interval, dtype=float),
    }
    return Case(name, {**arrays, **inputs}, refused=interval[0] == interval[1])


def _cases() -> Iterator[Case]:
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


SUITES = (
    Suite(
        name="optimize",
        title="One-dimensional optimisation",
        r_code=CALL_WITH + _CODE,
        quantities=tuple(Quantity(name, digits=13) for name in ("location", "objective", "visited")),
        cases=_cases,
        defaults={
            "folded": False,
            "step": 0.0,
            "undefined_above": np.inf,
            "undefined": np.nan,
            "options": {},
        },
    ),
)
