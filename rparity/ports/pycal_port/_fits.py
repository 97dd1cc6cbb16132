"""Fitting any kind of model from a suite's inputs, and reading tables off it."""

from typing import Any

import pandas as pd

import pycal
from rparity.ports.pycal_port._regression import printed


def fitted(model: str, family: str | None, **inputs: Any) -> Any:
    """The inputs' model."""
    options = {name: value for name, value in inputs.items() if value is not None}
    return getattr(pycal, model)(**options, **({"family": family} if model in ("glm", "vglm") else {}))


def tabled(name: str, table: pd.DataFrame, start: str) -> dict[str, Any]:
    """A table's statistics, its p-values and its printout from the line that matches ``start``."""
    is_p = table.columns.str.startswith("Pr(")
    return {name: table.loc[:, ~is_p], f"{name}_p": table.loc[:, is_p], f"{name}_text": printed(table, start)}
