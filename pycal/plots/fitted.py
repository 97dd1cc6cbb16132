"""Fitted means and probabilities of linear and generalised linear models, with confidence bands."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pycal.errors import DataError
from pycal.formula.labels import number_label
from pycal.formula.syntax import names_in
from pycal.models.linear import LinearModel
from pycal.models.regression import prediction
from pycal.plots import style

_GRID_POINTS = 200
_MOST_CURVES = 12


def plot_fitted(
    fit: LinearModel, x: str | None, by: str | None, at: Mapping[str, Any], level: float, ax: Axes | None
) -> Axes:
    """Draw what ``LinearModel.plot`` describes."""
    data = fit.design.predictors()
    if not len(data.columns):
        raise DataError("The model has no predictor to plot against.")
    if x is None:
        candidates = [name for name in data if name != by and name not in at] or list(data)
        x = next((name for name in candidates if _is_continuous(fit, data, name)), candidates[0])
    for name in (x, by, *at):
        if name is not None and name not in data:
            raise DataError(f"The model does not use a column {name!r}. It uses: {', '.join(data)}.")
    groups = [None] if by is None else list(_distinct(data[by]))
    if len(groups) > _MOST_CURVES:
        raise DataError(
            f"by={by!r} has {len(groups):,} values, and at most {_MOST_CURVES} curves can be told apart."
        )
    continuous = _is_continuous(fit, data, x)
    values = np.linspace(data[x].min(), data[x].max(), _GRID_POINTS) if continuous else _distinct(data[x])
    held = {
        name: at[name] if name in at else _typical(fit, data, name) for name in data if name not in (x, by)
    }
    response = fit.design.spec.response_name
    ylabel = f"Probability of {response}" if fit.family.is_binomial else str(response)
    ax = style.axes(ax, xlabel=x, ylabel=ylabel, title=f"Fit with {100 * level:g}% confidence limits")
    for position, group in enumerate(groups):
        grid = pd.DataFrame({x: values, **held, **({} if by is None else {by: group})})
        middle, lower, upper = _band(fit, grid, level)
        look = style.line_style(position) | {
            "label": None if by is None else style.as_text(f"{by} = {_name(group)}")
        }
        shown = (
            fit.prior_weights > 0 if by is None else (data[by] == group).to_numpy() & (fit.prior_weights > 0)
        )
        if continuous:
            ax.fill_between(values, lower, upper, color=look["color"], alpha=0.2, linewidth=0)
            ax.plot(values, middle, **look)
            across = data[x].to_numpy()
        else:
            shift = 0.5 * (position - (len(groups) - 1) / 2) / len(groups)
            reach = np.array([middle - lower, upper - middle])
            ax.errorbar(
                np.arange(len(values)) + shift, middle, reach, marker="o", **look | {"linestyle": "none"}
            )
            ax.set_xticks(range(len(values)), [style.as_text(_name(value)) for value in values])
            across = pd.Index(values).get_indexer(data[x]) + shift
        style.scatter(ax, across[shown], fit.y[shown], color=style.INK if by is None else look["color"])
    if by is not None:
        emptier_side = "left" if middle[0] < middle[-1] else "right"
        style.legend(ax, f"{'center' if fit.family.is_binomial else 'upper'} {emptier_side}")
    return ax


def _band(fit: LinearModel, grid: pd.DataFrame, level: float) -> np.ndarray:
    """The fitted mean and its limits. An offset given outside the formula stays at its mean."""
    spec, offset = fit.design.spec, None
    if fit.offset is not None and (spec.offset_column or spec.has_offset_array):
        in_formula = spec.build(fit.design.predictors(), offset=np.zeros(len(fit.y))).offset
        offset = np.full(len(grid), np.mean(fit.offset - in_formula))
    band = prediction.Band(level, fit.wald_df)
    return prediction.predict(fit, grid, offset, on_link_scale=False, se_fit=False, band=band).to_numpy().T


def _is_continuous(fit: LinearModel, data: pd.DataFrame, name: str) -> bool:
    """Whether a column may take values between its own: numbers that the formula does not read as levels."""
    if data[name].dtype.kind != "f":
        return False
    parsed, factors = fit.design.spec.parsed, fit.design.spec.levels
    return not any(name in names_in(node) for node in parsed.variables if node.text in factors)


def _name(value: Any) -> str:
    return number_label(value) if isinstance(value, float) else str(value)


def _distinct(column: pd.Series) -> np.ndarray:
    return np.asarray(column.dropna().drop_duplicates().sort_values())


def _typical(fit: LinearModel, data: pd.DataFrame, name: str) -> Any:
    return data[name].mean() if _is_continuous(fit, data, name) else data[name].mode().iloc[0]
