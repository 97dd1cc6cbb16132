"""DHARMa's plots of scaled residuals."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pycal.errors import DataError, FitError
from pycal.formula.vectors import Factor, as_factor, as_numbers, as_vector
from pycal.plots import style
from pycal.residuals.kernels import Floats
from pycal.residuals.quantiles import SPLINE_SIZE, checked_quantiles, quantile_test, scaled_ranks
from pycal.residuals.result import SimulatedResiduals
from pycal.residuals.uniformity import categorical_test, split_by
from pycal.smoothers.qgam.basis import thin_plate_basis
from pycal.smoothers.qgam.pilot import fit_pilot
from pycal.text import format_number

_LEVEL = 0.05
_MOST_ROWS_FOR_QUANTILES = 2000
_MOST_POINTS_ON_A_LINE = 2000
_MOST_BOXES = 200


def plot_both(result: SimulatedResiduals, axes: Sequence[Axes] | None, **options: Any) -> list[Axes]:
    """The QQ plot beside the plot against the predictions."""
    if axes is not None and np.shape(axes) != (2,):  # type: ignore[arg-type]
        raise DataError("This plot needs a pair of axes. For one panel, use plot_qq or plot_residuals.")
    left, right = style.panels(2) if axes is None else axes
    return [result.plot_qq(left), result.plot_residuals(right, **options)]


def plot_qq(result: SimulatedResiduals, ax: Axes | None) -> Axes:
    """The sorted residuals against their expected values, with the tests in a corner."""
    ax = style.axes(ax, xlabel="Expected", ylabel="Observed", title="QQ plot of residuals")
    style.diagonal(ax, label=None)
    shown = _evenly(result.nobs)
    style.scatter(ax, (shown + 1) / (result.nobs + 1), np.sort(result.values)[shown])
    tests = {
        "KS": result.test_uniformity(),
        "Dispersion": result.test_dispersion(),
        "Outlier": result.test_outliers(),
    }
    _notes(ax, {f"{name} test": test.p_value for name, test in tests.items()})
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    return ax


def plot_residuals(
    result: SimulatedResiduals,
    ax: Axes | None,
    predictor: Any,
    rank: bool,
    quantreg: bool | None,
    quantiles: Sequence[float],
) -> Axes:
    """Points with curves for a numeric predictor; boxes for a factor, or for a few much repeated values."""
    levels = checked_quantiles(quantiles)
    values = result.fitted if predictor is None else result.column(predictor)
    name = "Model predictions" if predictor is None else str(getattr(values, "name", None) or "Predictor")
    if isinstance(as_vector(values, "predictor"), Factor) or _is_discrete(as_numbers(values, "predictor")):
        ax = _boxes(ax, name, result.values, as_factor(values, "predictor").drop_unused())
    else:
        along = as_numbers(values, "predictor")
        along = scaled_ranks(along) if rank else along
        ax = style.axes(ax, xlabel=f"{name} (rank transformed)" if rank else name)
        outside = (result.values == 0) | (result.values == 1)
        shade = style.INK if result.nobs <= _MOST_ROWS_FOR_QUANTILES else "darkgrey"
        style.scatter(ax, along[~outside], result.values[~outside], color=shade)
        style.scatter(
            ax, along[outside], result.values[outside], color=style.VERMILION, marker="*", s=45, alpha=1
        )
        if result.nobs <= _MOST_ROWS_FOR_QUANTILES if quantreg is None else quantreg:
            _quantile_curves(ax, result.values, along, quantiles)
        else:
            _mean_curve(ax, result.values, along)
    for level in levels:
        ax.axhline(level, color=style.GREY, linestyle="--", linewidth=0.7)
    ax.set(ylabel="Scaled residual", ylim=(-0.03, 1.03), yticks=[0, *levels, 1])
    return ax


def _is_discrete(values: Floats) -> bool:
    distinct = np.unique(values).size
    return distinct == 1 or (distinct < 10 and values.size > 10 * distinct)


def _evenly(size: int) -> np.ndarray:
    return np.linspace(0, size - 1, min(size, _MOST_POINTS_ON_A_LINE)).round().astype(int)


def _verdict(name: str, p_value: float) -> str:
    if math.isnan(p_value):
        return f"{name}: not available"
    return f"{name}: p = {format_number(p_value, 3)} ({'significant' if p_value < _LEVEL else 'n.s.'})"


def _colour(p_value: float, usual: str = style.INK) -> str:
    return style.VERMILION if p_value < _LEVEL else usual


def _notes(ax: Axes, p_values: dict[str, float]) -> None:
    for line, (name, p_value) in enumerate(p_values.items()):
        place: dict[str, Any] = {
            "xycoords": "axes fraction",
            "xytext": (0, -13 * line),
            "textcoords": "offset points",
        }
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        ax.annotate(
            _verdict(name, p_value), (0.03, 0.95), color=_colour(p_value), size="small", bbox=backing, **place
        )


def _quantile_curves(ax: Axes, residuals: Floats, along: Floats, quantiles: Sequence[float]) -> None:
    test = quantile_test(residuals, along, quantiles)
    shown = _evenly(residuals.size)
    curves, errors = test.curves.to_numpy()[shown].T, test.std_errors.to_numpy()[shown].T
    x = test.curves.index[shown]
    for curve, error, p_value in zip(curves, errors, test.p_values, strict=True):
        colour = _colour(p_value, style.BLUE)
        ax.fill_between(x, curve - error, curve + error, color=colour, alpha=0.15, linewidth=0)
        ax.plot(x, curve, color=colour, linewidth=3 if p_value < _LEVEL else 1.6)
    ax.set_title(_verdict("Quantile test", test.p_value), color=_colour(test.p_value))


def _mean_curve(ax: Axes, residuals: Floats, along: Floats) -> None:
    ax.set_title("Residuals and their mean")
    with suppress(FitError):
        mean = fit_pilot(thin_plate_basis(along, min(np.unique(along).size, SPLINE_SIZE)), residuals)
        shown = np.argsort(along)[_evenly(along.size)]
        ax.plot(along[shown], (residuals - mean.residuals)[shown], **style.line_style(0))


def _boxes(ax: Axes | None, name: str, residuals: Floats, groups: Factor) -> Axes:
    if len(groups.levels) > _MOST_BOXES:
        raise DataError(f"{name} has {len(groups.levels)} levels, and a plot has room for {_MOST_BOXES}.")
    test = categorical_test(residuals, groups)
    ax = style.axes(ax, xlabel=name)
    boxes = ax.boxplot(
        split_by(residuals, groups),
        tick_labels=[style.as_text(level) for level in groups.levels],
        patch_artist=True,
        medianprops={"color": style.INK, "linewidth": 2.5},
    )["boxes"]
    adjusted = test.uniformity["adjusted"]
    for box, p_value in zip(boxes, adjusted, strict=True):
        box.set(facecolor=_colour(p_value, "lightgrey"), hatch="//" if p_value < _LEVEL else None)
    verdicts = _verdict("Uniformity within groups", adjusted.min()), _verdict("Equal spread", test.p_value)
    ax.set_title("\n".join(verdicts), color=_colour(np.fmin(adjusted.min(), test.p_value)), size="medium")
    return ax
