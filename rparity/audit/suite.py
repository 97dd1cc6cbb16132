"""What a suite states: R code, the quantities it yields, and the cases to run it on."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

Inputs = Mapping[str, Any]


@dataclass(frozen=True)
class Quantity:
    """One named result, and how closely a port must match it.

    ``digits`` must agree in every element. ``floor`` is for results that cancel towards zero, such as
    residuals and covariances: an element below ``floor`` times the largest is judged against that size
    instead of its own. ``atol`` is an absolute allowance. Anything looser than the method's usual
    digits gives its ``reason``; ``deviation`` marks a declared deviation, where R is the inexact side.
    A ``printout`` may differ in its spacing and by a unit in a number's last place. A ``fallback`` stands
    in, for its ``reason``, where most of R's answer is noise: what R's code then leaves out is waived.
    """

    name: str
    digits: float = 9
    floor: float = 0.0
    atol: float = 0.0
    reason: str = ""
    deviation: bool = False
    printout: bool = False
    fallback: bool = False


@dataclass(frozen=True)
class Reference:
    """What a suite compares with. Unless that is plain R, ``how`` says what was done."""

    kind: Literal["plain R", "tightened R", "our own script"] = "plain R"
    how: str = ""

    def __str__(self) -> str:
        return f"{self.kind} ({self.how})" if self.how else self.kind


@dataclass(frozen=True)
class Case:
    """One set of inputs. ``quantities`` replace the suite's own of the same name, for this case alone.

    ``refused`` marks inputs on which R stops with an error, as a port then must.
    """

    name: str
    inputs: Inputs
    quantities: tuple[Quantity, ...] = ()
    refused: bool = False


@dataclass(frozen=True)
class Model:
    """A user's own data and formula, with the kind of response that the formula names."""

    data: pd.DataFrame
    formula: str
    response: Literal["binary", "count", "ordinal", "nominal", "continuous"]


@dataclass(frozen=True)
class Suite:
    """A method's definition, read by ``rparity check``, the parity tests and the fuzzer.

    ``r_code`` sees each input as a variable and returns a named list; a quantity that it leaves out or
    sets to NULL does not apply to the case. A port has a function called ``name`` that takes the same
    inputs by keyword and returns a mapping with the same names. ``defaults`` fill the inputs that a case
    leaves out. ``for_model`` gives the inputs that apply the suite to a user's model, or None where it
    does not suit.

    The list may also hold ``set_aside``, the reason why R has no valid answer to the case; ``doubtful``, a
    reason to set the case aside only if the port differs; and ``marks``, which ``suites/_marks.R`` makes.
    """

    name: str
    title: str
    r_code: str
    quantities: tuple[Quantity, ...]
    cases: Callable[[], Iterable[Case]]
    defaults: Inputs = field(default_factory=dict)
    for_model: Callable[[Model], Inputs | None] | None = None
    reference: Reference = Reference()

    def inputs_of(self, case: Case) -> dict[str, Any]:
        """Every input that the R code and the port receive."""
        return {**self.defaults, **case.inputs}

    def quantities_of(self, case: Case) -> tuple[Quantity, ...]:
        """The quantities, with the case's own tolerances in place."""
        return tuple({q.name: q for q in (*self.quantities, *case.quantities)}.values())
