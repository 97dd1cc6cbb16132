"""The start values and stopping rule of a generalised linear model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pycal.checks import number, whole_number
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.vectors import as_numbers

_DEFAULTS = {"epsilon": 1e-8, "maxit": 25}


def read_control(
    control: Mapping[str, Any] | None, epsilon: float | None, maxit: int | None
) -> dict[str, Any]:
    """R's ``glm.control``, from a mapping or from separate arguments."""
    if control is None and epsilon is None and maxit is None:
        return dict(_DEFAULTS)
    if not isinstance(control, Mapping | None):
        raise DataError(f"control must be a dict such as {{'maxit': 50}}, not {control!r}.")
    given = {name: value for name, value in (("epsilon", epsilon), ("maxit", maxit)) if value is not None}
    for name in control or ():
        if name not in _DEFAULTS:
            raise DataError(f"control takes epsilon and maxit, not {name!r}.")
        if name in given:
            raise DataError(f"{name} is given twice: as an argument and in control.")
    settings = {**_DEFAULTS, **(control or {}), **given}
    return {
        "epsilon": number(settings["epsilon"], "epsilon", above=0),
        "maxit": whole_number(settings["maxit"], "maxit", least=1),
    }


def read_starts(design: Design, start: Any) -> dict[str, Any]:
    """The start values that were given: coefficients, or a predictor or mean for each row."""
    starts = dict(design.extras)
    if start is not None:
        starts["start"] = np.array(as_numbers(start, "start"))
        names = design.column_names
        if len(starts["start"]) != len(names):
            raise DataError(
                f"start has {len(starts['start'])} values, but the model has {len(names)} coefficients: "
                f"{', '.join(names)}."
            )
    return starts
