"""The ordinary bootstrap: car's ``Boot`` of a fit, and ``boot::boot`` of a statistic."""

from collections.abc import Iterator

from rparity.audit.suite import Case, Quantity, Suite
from rparity.suites._fits import FIT_DEFAULTS
from rparity.suites._reference import read_r
from rparity.suites._regression import case, generated


def _cases() -> Iterator[Case]:
    made = generated()
    yield case("cars", "cars", "dist ~ speed")
    yield case("residuals", made, "y ~ x + g", weights="fraction", method="residual", level=0.9)
    yield case("logistic", made, "event ~ x + z", model="glm", family="binomial", strata="g", seed=7)
    yield case("a level is lost", made.assign(g=["rare"] * 2 + [*made["g"][2:]]), "y ~ x + g", R=199)
    yield case("too few for BCa", "birthwt", "bwt ~ age + lwt", R=99, strata="smoke")


SUITES = (
    Suite(
        "boot",
        "car's Boot and the boot package",
        read_r(__file__),
        tuple(Quantity(name, 8, floor=1e-4) for name in ("summary", "limits", "of_fit", "of_data")),
        _cases,
        {**FIT_DEFAULTS, "R": 149, "method": "case", "level": 0.95, "seed": 1, "strata": None},
    ),
)
