"""pycal's own fits."""

from typing import Any

import numpy as np
import pandas as pd

from pycal.adapters.matrices import by_level, coded
from pycal.adapters.plain import paired
from pycal.adapters.source import Source
from pycal.adapters.trials import repeated
from pycal.checks import listing
from pycal.errors import DataError
from pycal.formula.data import Table
from pycal.formula.design import build_design
from pycal.formula.pairing import on_rows
from pycal.formula.rows import UsedRows
from pycal.formula.spec import Response
from pycal.formula.values import Factor
from pycal.formula.vectors import as_factor
from pycal.protocol.fit import Fit


def from_fit(fit: Fit) -> Source:
    """A fit on its own rows."""
    has_levels, response = fit.solution.problem.family is None, fit.design.response
    # vglm's multinomial is the one kind of model for several levels that ignores their order.
    is_nominal = getattr(getattr(fit.solution.problem, "layout", None), "name", "") == "multinomial"
    return Source(
        levels=fit.levels if has_levels else (),
        ordered=has_levels and (not is_nominal or bool(response and response.ordered)),
        solution=fit.solution,
        rows=fit.design.used_rows,
        dropped=fit.design.n_dropped,
        event=None if has_levels else " or ".join(fit.levels[1:]) or None,
        response=str(fit.design.spec.response_name),
        library="pycal",
        fit=fit,
        names=tuple(fit.parameter_names),
    )


def from_new_data(fit: Fit, data: Any) -> Source:
    """A model's predictions for other rows, beside their outcomes."""
    origin, spec = from_fit(fit), fit.design.spec
    is_binary = not origin.has_levels and origin.family.is_binomial
    if is_binary:
        origin.require_binary("External validation", weighted=True)
    if getattr(fit.solution.problem, "is_inflated", False):
        raise DataError("For a zero-inflated model, pass the outcomes and fit.predict(data, 'response').")
    if spec.has_offset_array:
        raise DataError(
            "The model's offset was an array, so new data has none. Pass (outcomes, predictions)."
        )
    outcome = build_design(f"{spec.response_name} ~ 1", data)
    assert outcome.response is not None
    found = (_events if is_binary else _levels if origin.has_levels else _numbers)(fit, outcome.response)
    new = spec.build(data)
    values = np.full((new.nobs, *found.shape[1:]), np.nan)
    values[slice(None) if outcome.rows is None else outcome.rows] = found
    # In a dict of Series, the outcome may come in another order than the predictors.
    labels = outcome.used_rows.table().index()
    means = on_rows(pd.DataFrame(fit.solution.mean(new), new.index), labels, "the predictors", "the outcome")
    fitted, rows = np.asarray(means), UsedRows(labels, outcome.data, None, (origin.response,))
    if origin.has_levels:
        fields = by_level(values, fitted, rows)
    else:
        fields = paired(values, fitted[:, 0], rows, family=None if is_binary else origin.family)
    source = Source(**fields, levels=origin.levels, ordered=origin.ordered, event=origin.event, origin=origin)
    column = frequency_column(fit, data)
    return source if column is None else repeated(source, column)


def frequency_column(fit: Fit, data: Any) -> str | None:
    """The column that weighted a model of several levels, if the new data is a table of frequencies too."""
    name = fit.call.options.get("weights") if fit.call and fit.solution.problem.family is None else None
    return name if isinstance(name, str) and name in Table(data) else None


def _factor(response: Response) -> Factor:
    if response.kind == "factor":
        return Factor(response.values, response.levels).drop_unused()
    return as_factor(response.values, response.name)


def _events(fit: Fit, response: Response) -> np.ndarray:
    if response.kind == "matrix":
        raise DataError("External validation needs one 0/1 outcome per row, not two columns of counts.")
    own, found = fit.design.response, _factor(response)
    known = ("0", "1") if own and own.kind == "logical" else fit.levels
    if unknown := [level for level in found.levels if level not in known]:
        raise DataError(
            f"{response.name!r} has values in the new data that are not among {known}: {listing(unknown)}."
        )
    return found.lookup([level != known[0] for level in found.levels], np.nan)


def _levels(fit: Fit, response: Response) -> np.ndarray:
    if response.kind != "matrix":
        return coded(_factor(response), fit.levels)
    counts = dict(zip(response.levels, response.values.T, strict=True))
    coded(Factor(np.flatnonzero(response.values.any(axis=0)), response.levels), fit.levels)
    if response.values.min() < 0:
        raise DataError(f"{response.name!r} has negative counts in the new data.")
    return np.column_stack([counts[level] for level in fit.levels])


def _numbers(fit: Fit, response: Response) -> np.ndarray:
    if response.kind != "numeric":
        raise DataError(f"{response.name!r} must hold numbers in the new data, as it did in the fit.")
    return response.values
