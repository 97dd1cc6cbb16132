"""A fit's means along one column of the data, with the other columns at typical values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pycal.errors import DataError
from pycal.inference.delta import confidence_band, warn_if_inestimable
from pycal.inference.grid import Predictors
from pycal.protocol.fit import Fit

_GRID_POINTS = 200
_MOST_CURVES = 12


def fitted_curves(
    fit: Fit, x: str | None, by: str | None, at: Mapping[str, Any], level: float
) -> dict[str, Any]:
    """The arguments of ``plots.fitted.plot_curves``. Without ``x``, the first continuous column is taken."""
    predictors, problem = Predictors(fit.design), fit.solution.problem
    data, family = predictors.data, problem.family
    if not len(data.columns):
        raise DataError("The model has no predictor to plot against.")
    predictors.require(name for name in (x, by, *at) if name is not None)
    if x is None:
        candidates = [name for name in data if name != by and name not in at] or list(data)
        x = next(filter(predictors.is_continuous, candidates), candidates[0])
    groups = [None] if by is None else list(predictors.distinct(by))
    if by is not None and (by == x or not family):
        raise DataError(
            f"by={by!r} cannot split these curves. Draw one plot for each value of at={{{by!r}: ...}}."
        )
    if len(groups) > _MOST_CURVES:
        raise DataError(
            f"by={by!r} has {len(groups):,} values, but a plot has room for {_MOST_CURVES} curves."
        )
    continuous = predictors.is_continuous(x)
    values = np.linspace(data[x].min(), data[x].max(), _GRID_POINTS) if continuous else predictors.distinct(x)
    continuous |= values.dtype.kind == "f" and len(values) > _MOST_CURVES
    held = {
        name: at[name] if name in at else predictors.typical(name) for name in data if name not in (x, by)
    }
    if any(np.size(value) != 1 for value in held.values()):
        raise DataError("at holds each column at one value. For several curves, use by.")
    grid = predictors.grid({x: values, **({} if by is None else {by: groups}), **held})[1]
    warn_if_inestimable(fit.solution, grid.matrix)
    bands = confidence_band(fit.solution, grid, level)
    response, points = fit.design.spec.response_name, []
    if family:
        across = data[x].to_numpy() if continuous else pd.Index(values).get_indexer(data[x])
        for group in groups:
            shown = problem.prior_weights > 0
            shown &= True if by is None else (data[by] == group).to_numpy(dtype=bool, na_value=False)
            points.append((across[shown], problem.y[shown]))
    return {
        "values": values,
        "continuous": continuous,
        "bands": bands.reshape(3, len(groups), -1).transpose(1, 0, 2) if family else bands.transpose(2, 0, 1),
        "names": [f"{by} = {_shown(group)}" for group in groups if by is not None] if family else fit.levels,
        "points": points,
        "xlabel": x,
        "ylabel": response if family and not family.is_binomial else f"Probability of {response}",
        "title": f"Fit with {100 * level:g}% confidence limits",
        "legend": None if family else response,
        "held": [f"{name} = {_shown(value)}" for name, value in held.items()],
    }


def _shown(value: Any) -> str:
    return f"{float(f'{value:.4g}'):.15g}" if isinstance(value, float) else str(value)
