"""MASS's ``rlm``."""

from collections.abc import Iterator

from rparity.audit.suite import Case, Quantity, Suite
from rparity.suites._reference import read_r
from rparity.suites._regression import DEFAULTS, by_row, case, generated, numeric_inputs, thinned


def _cases() -> Iterator[Case]:
    made, plant = generated(), "stack.loss ~ Air.Flow + Water.Temp + Acid.Conc."
    yield case("Huber", "stackloss", plant)
    yield case("bisquare", "stackloss", plant, psi="psi.bisquare")
    yield case("Hampel", "stackloss", plant, psi="psi.hampel", options={"a": 1.0, "b": 1.5, "c": 3.0})
    yield case("proposal 2", "airquality", "Ozone ~ Solar.R + Wind", options={"scale_est": "Huber", "k": 1.0})
    yield case("weights and offset", made, "y ~ x * g + offset(shift)", weights="fraction")
    yield case("stopped early", made, "amount ~ x + z", options={"maxit": 2, "acc": 1e-9})
    yield case("aliased", made, "y ~ x + z + sum", refused=True)


SUITES = (
    Suite(
        "rlm",
        "Robust linear models",
        read_r(__file__),
        (
            Quantity("coefficients", 8, floor=1e-4),
            *map(Quantity, ("iterations", "converged")),
            *(Quantity(name, 8) for name in ("std_errors", "s")),
            *(by_row(name, 8) for name in ("w", "residuals")),
        ),
        lambda: thinned(_cases()),
        {**DEFAULTS, "psi": "psi.huber", "options": None, "stride": 1},
        for_model=numeric_inputs,
    ),
)
