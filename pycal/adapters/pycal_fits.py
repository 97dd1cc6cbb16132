"""pycal's own fits."""

from typing import Any

import numpy as np
import pandas as pd

from pycal.adapters.plain import paired
from pycal.adapters.source import Source
from pycal.errors import DataError
from pycal.formula.design import build_design
from pycal.formula.pairing import on_rows
from pycal.formula.rows import UsedRows
from pycal.formula.values import Factor
from pycal.formula.vectors import as_factor
from pycal.protocol.fit import Fit


def from_fit(fit: Fit) -> Source:
    """A fit on its own rows."""
    return Source(
        solution=fit.solution,
        rows=fit.design.used_rows,
        dropped=fit.design.n_dropped,
        event=" or ".join(fit.levels[1:]) or None,
        response=str(fit.design.spec.response_name),
        library="pycal",
        fit=fit,
        names=tuple(fit.parameter_names),
    )


def from_new_data(fit: Fit, data: Any) -> Source:
    """A binary model's predictions for other rows, beside their outcomes."""
    origin, spec = from_fit(fit), fit.design.spec
    origin.require_binary("External validation", weighted=True)
    if spec.has_offset_array:
        raise DataError(
            "The model's offset was an array, so new data has none. Pass (outcomes, predictions)."
        )
    outcome = build_design(f"{spec.response_name} ~ 1", data)
    response, own = outcome.response, fit.design.response
    assert response is not None
    assert own is not None
    if response.kind == "matrix":
        raise DataError("External validation needs one 0/1 outcome per row, not two columns of counts.")
    known = ("0", "1") if own.kind == "logical" else fit.levels
    found = (
        as_factor(response.values, response.name)
        if response.kind != "factor"
        else Factor(response.values, response.levels).drop_unused()
    )
    if not set(found.levels) <= set(known):
        raise DataError(f"{response.name!r} has values in the new data that are not among {known}.")
    new = spec.build(data)
    values = np.full(new.nobs, np.nan)
    values[slice(None) if outcome.rows is None else outcome.rows] = found.lookup(
        [level != known[0] for level in found.levels], np.nan
    )
    # In a dict of Series, the outcome may come in another order than the predictors.
    labels = outcome.used_rows.table().index()
    fitted = np.asarray(
        on_rows(pd.Series(fit.solution.mean(new), new.index), labels, "the predictors", "the outcome")
    )
    return Source(
        **paired(values, fitted, UsedRows(labels, outcome.data, None, (origin.response,))),
        event=origin.event,
        origin=origin,
    )
