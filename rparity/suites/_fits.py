"""What the suites share that take any kind of model."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rparity.audit.suite import Case, Inputs, Model, Quantity
from rparity.suites._regression import DEFAULTS, glm_inputs

# model names pycal's function, and family is R's call as text.
FIT_DEFAULTS: Inputs = {**DEFAULTS, "model": "lm", "family": None}

_POLR = "R's optimiser and differenced Hessian hold about five digits of a polr fit"


def tables(*names: str) -> tuple[Quantity, ...]:
    """What ``tabled`` reads. A gain is a difference of deviances, so it carries their rounding error."""
    parts = (("", 1e-4), ("_p", 0), ("_text", 0))
    return tuple(
        Quantity(name + part, 8, floor=floor, printout=part == "_text")
        for name in names
        for part, floor in parts
    )


def with_polr_allowance(cases: Iterable[Case], quantities: Iterable[Quantity]) -> Iterator[Case]:
    """The cases, with the digits that R can give where the model is a polr."""
    loose = tuple(
        replace(
            each,
            digits=3 if each.name.endswith("_p") else 4,
            floor=each.floor and 0.01,
            reason=_POLR,
            deviation=True,
        )
        for each in quantities
        if each.digits < 9 and not each.printout
    )
    return (replace(each, quantities=loose) if each.inputs.get("model") == "polr" else each for each in cases)


def fit_inputs(model: Model) -> Inputs | None:
    """The lm or glm that suits a user's response."""
    inputs = glm_inputs(model)
    return inputs and {**inputs, "model": "lm" if inputs["family"] == "gaussian" else "glm"}
