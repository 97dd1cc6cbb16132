"""Fitted means and probabilities of linear and generalised linear models, with confidence bands."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from pycal.errors import DataError
from pycal.formula.labels import number_label
from pycal.models.linear import prediction
from pycal.models.linear.base import LinearModel
from pycal.plots import style
from pycal.plots.sweep import Sweep, distinct

_MOST_CURVES = 12


def plot_fitted(
    fit: LinearModel, x: str | None, by: str | None, at: Mapping[str, Any], level: float, ax: Axes | None
) -> Axes:
    """Draw what ``LinearModel.plot`` describes."""
    sweep, data = Sweep.of(fit.design, x, at, by), fit.design.predictors()
    groups = [None] if by is None else list(distinct(data[by]))
    if len(groups) > _MOST_CURVES:
        raise DataError(
            f"by={by!r} has {len(groups):,} values, but a plot has room for {_MOST_CURVES} curves."
        )
    response = fit.design.spec.response_name
    ylabel = f"Probability of {response}" if fit.family.is_binomial else str(response)
    ax = style.axes(ax, xlabel=sweep.x, ylabel=ylabel, title=f"Fit with {100 * level:g}% confidence limits")
    across = (
        data[sweep.x].to_numpy() if sweep.continuous else pd.Index(sweep.values).get_indexer(data[sweep.x])
    )
    limits = prediction.Band(level, fit.wald_df)
    for position, group in enumerate(groups):
        shown, label, colour = fit.prior_weights > 0, None, style.INK
        if by is not None:
            shown &= (data[by] == group).to_numpy(dtype=bool, na_value=False)
            label = f"{by} = {number_label(group) if isinstance(group, float) else group}"
            colour = style.line_style(position)["color"]
        grid = sweep.frame(None if by is None else {by: group})
        table = prediction.predict(fit, grid, sweep.offset, on_link_scale=False, se_fit=False, band=limits)
        band = table.to_numpy().T
        shift = sweep.draw(ax, band, position, len(groups), label)
        style.scatter(ax, across[shown] + shift, fit.y[shown], color=colour)
    if by is not None:
        emptier_side = "left" if band[0, 0] < band[0, -1] else "right"
        style.legend(ax, f"{'center' if fit.family.is_binomial else 'upper'} {emptier_side}")
    return ax
