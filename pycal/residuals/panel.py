"""What DHARMa's ``plotResiduals`` shows along a predictor."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pycal.errors import DataError, FitError
from pycal.formula.values import Factor
from pycal.formula.vectors import as_factor, as_numbers, as_vector
from pycal.plots import residuals as drawing
from pycal.residuals.kernels import Floats
from pycal.residuals.quantiles import SPLINE_SIZE, checked_quantiles, quantile_test, scaled_ranks
from pycal.residuals.uniformity import categorical_test, split_by
from pycal.smoothers.qgam.basis import thin_plate_basis
from pycal.smoothers.qgam.pilot import fit_pilot

_MOST_ROWS_FOR_QUANTILES = 2000
_MOST_BOXES = 200


def plot_along(
    ax: Axes | None,
    values: Floats,
    predictor: Any,
    name: str,
    rank: bool,
    quantreg: bool | None,
    quantiles: Sequence[float],
) -> Axes:
    """Points with curves for a numeric predictor; boxes for a factor, or for a few much repeated values."""
    levels, vector = checked_quantiles(quantiles), as_vector(predictor, name)
    distinct = 1 if isinstance(vector, Factor) else np.unique(vector).size
    if distinct == 1 or (distinct < 10 and values.size > 10 * distinct):
        groups = as_factor(predictor, name).drop_unused()
        if len(groups.levels) > _MOST_BOXES:
            raise DataError(f"{name} has {len(groups.levels)} levels, and a plot has room for {_MOST_BOXES}.")
        spread = categorical_test(values, groups)
        ax = drawing.plot_boxes(
            ax, split_by(values, groups), spread.uniformity["adjusted"], spread.p_value, name
        )
        return drawing.mark_quantiles(ax, levels)
    along = scaled_ranks(as_numbers(predictor, name)) if rank else as_numbers(predictor, name)
    ax = drawing.plot_points(ax, along, values, f"{name} (rank transformed)" if rank else name)
    if values.size <= _MOST_ROWS_FOR_QUANTILES if quantreg is None else quantreg:
        test = quantile_test(values, along, quantiles)
        drawing.draw_quantiles(ax, test.curves, test.std_errors, test.p_values, test.p_value)
    else:
        with suppress(FitError):
            mean = fit_pilot(thin_plate_basis(along, min(distinct, SPLINE_SIZE)), values)
            drawing.draw_mean(ax, along, values - mean.residuals)
    return drawing.mark_quantiles(ax, levels)
