"""Reading a user's own file and formula, with pycal, into the model that suites apply to."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pycal
from pycal.formula.design import response_of
from pycal.formula.terms import names_used
from pycal.io.options import read_with_options
from rparity.audit.suite import Model
from rparity.errors import RparityError
from rparity.values import NA_REAL
from rparity.values.carriers import Origin
from rparity.values.encode import from_python
from rparity.values.node import Node, strings


def _in_r(contrasts: Mapping[str, Any]) -> Node:
    if "scheme" in contrasts:
        return strings(contrasts["scheme"])
    names = [
        strings(*contrasts["levels"]),
        strings(*contrasts["names"]) if contrasts["names"] else from_python(None),
    ]
    return from_python(np.array(contrasts["matrix"], dtype=float)).with_attributes(
        {"dimnames": Node("list", names)}
    )


def read_model(path: Path, formula: str, reading: Mapping[str, Any]) -> Model:
    """pycal's parser accepts the formula first, so R is never handed anything but a formula."""
    try:
        needed = names_used(formula)
        data = read_with_options(path, needed, reading)
        pycal.model_matrix(formula, data)
        response = response_of(formula, data)
    except pycal.PycalError as error:
        raise RparityError(str(error)) from error
    data = data[[name for name in data if needed is None or name in needed]].reset_index(drop=True)
    if saved := {name: rule for name, rule in data.attrs.get("contrasts", {}).items() if name in data}:
        # pycal reads a file's own contrasts from attrs, and R from an attribute of each factor.
        columns = {
            name: Origin.of("integer", (len(data),), {"contrasts": _in_r(rule)})
            for name, rule in saved.items()
        }
        data.attrs["r"] = Origin.of("list", data.shape, columns=columns)
    # A gap in the file is R's NA. NaN would become a level of its own in factor().
    for name, column in data.select_dtypes("float64").items():
        data[name] = np.where(column.isna(), NA_REAL, column)
    if response.kind == "factor" and response.name in data:
        # A file has text where R's models want a factor. pycal reads it as one, so R gets the same.
        data[response.name] = pd.Categorical(data[response.name], response.levels, ordered=response.ordered)
    if response.kind == "matrix":
        return Model(data, formula, "binary" if len(response.levels) == 2 else "nominal")
    distinct = np.unique(response.values)
    if response.kind == "factor" and len(distinct) > 2:
        return Model(data, formula, "ordinal" if response.ordered else "nominal")
    if response.kind != "numeric" or set(distinct) <= {0, 1}:
        return Model(data, formula, "binary")
    counts = distinct[0] >= 0 and np.array_equal(distinct, np.rint(distinct))
    return Model(data, formula, "count" if counts else "continuous")
