"""The start values and stopping rule of a generalised linear model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pycal.errors import DataError
from pycal.formula.data import Table
from pycal.formula.design import Design
from pycal.formula.frame import check_rows, numeric_argument, row_argument
from pycal.formula.vectors import as_numbers
from pycal.numerics.arguments import number, whole_number

_DEFAULTS = {"epsilon": 1e-8, "maxit": 25}


def read_control(
    control: Mapping[str, Any] | None, epsilon: float | None, maxit: int | None
) -> dict[str, Any]:
    """R's ``glm.control``, from a mapping or from separate arguments."""
    if control is None and epsilon is None and maxit is None:
        return dict(_DEFAULTS)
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


def read_starts(design: Design, data: Any, start: Any, etastart: Any, mustart: Any) -> dict[str, Any]:
    """The start values that were given, checked, and cut to the rows in use."""
    starts = {}
    if start is not None:
        starts["start"] = np.array(as_numbers(start, "start"))
        names = design.column_names
        if len(starts["start"]) != len(names):
            raise DataError(
                f"start has {len(starts['start'])} values, but the model has {len(names)} coefficients: "
                f"{', '.join(names)}."
            )
    for name, values in (("etastart", etastart), ("mustart", mustart)):
        if values is not None:
            starts[name] = row_values(data, values, name, design.rows)
    return starts


def row_values(data: Any, given: Any, name: str, rows: np.ndarray | None = None) -> np.ndarray:
    """The finite numbers of a column of ``data``, or of an array as long, in the chosen ``rows``."""
    table = Table(data)
    values = row_argument(given, name, table, {})
    check_rows({name: values}, len(table.index()))
    numbers = numeric_argument(values, name)
    return as_numbers(numbers if rows is None else numbers[rows], name)
