"""``loess``: from a formula and R's arguments to a fitted surface."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pycal.checks import choice, number, public, warn, whole_number
from pycal.errors import DataError
from pycal.formula.calls import read_settings
from pycal.formula.design import Design, build_design
from pycal.smoothers.compiled import plain
from pycal.smoothers.loess.fitting import smooth
from pycal.smoothers.loess.local import LocalModel
from pycal.smoothers.loess.result import LoessFit, Settings
from pycal.smoothers.loess.statistics import term_count
from pycal.smoothers.loess.surfaces import Direct, Interpolated
from pycal.smoothers.sums import sum_of_squares

Marks = bool | str | Sequence[bool] | Sequence[str]
_MOST_PREDICTORS = 4
_CONTROL = {
    "surface": "interpolate",
    "statistics": "approximate",
    "trace_hat": "exact",
    "cell": 0.2,
    "iterations": 4,
}


@public
def loess(
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    span: float | None = None,
    enp_target: float | None = None,
    degree: int = 2,
    parametric: Marks = False,
    drop_square: Marks = False,
    normalize: bool = True,
    family: str = "gaussian",
    control: Mapping[str, Any] | str | None = None,
    surface: str | None = None,
    statistics: str | None = None,
    trace_hat: str | None = None,
    cell: float | None = None,
    iterations: int | None = None,
) -> LoessFit:
    """Fit a local polynomial surface to one to four numeric predictors, as R's ``loess`` does.

    ``span`` (0.75 unless ``enp_target`` sets it) is the share of rows in each neighbourhood.
    ``family="symmetric"`` resists outliers. ``parametric`` and ``drop_square`` name predictors, or mark them
    with booleans. The arguments of R's ``loess.control`` are given directly, or in ``control``: a dict, or
    that call as text.

    >>> import pycal
    >>> fit = pycal.loess("dist ~ speed", pycal.datasets.load("cars"))
    >>> round(fit.enp, 2), round(fit.s, 2)
    (4.78, 15.29)
    """
    design = _numeric_design(formula, data, weights=weights, subset=subset, na_action=na_action)
    assert design.response is not None
    names = design.column_names[1:]
    if degree not in (0, 1, 2):
        raise DataError(f"degree must be 0, 1 or 2; found {degree!r}.")
    is_parametric, is_dropped = (
        _marks(parametric, names, "parametric"),
        _marks(drop_square, names, "drop_square"),
    )
    if all(is_parametric):
        raise DataError("parametric names every predictor; leave at least one to measure distances by.")
    if any(is_dropped) and (degree == 1 or len(names) == 1):
        raise DataError("drop_square needs degree=2 and two or more predictors.")
    chosen = _control(
        control, surface=surface, statistics=statistics, trace_hat=trace_hat, cell=cell, iterations=iterations
    )
    iterations = whole_number(chosen["iterations"], "iterations", least=1)
    settings = Settings(
        span=_span(span, enp_target, term_count(len(names), int(degree)) - sum(is_dropped)),
        degree=int(degree),
        normalize=bool(normalize),
        parametric=is_parametric,
        drop_square=is_dropped,
        surface=choice(chosen["surface"], "surface", ("interpolate", "direct")),
        statistics=choice(chosen["statistics"], "statistics", ("approximate", "exact", "none")),
        trace_hat=choice(chosen["trace_hat"], "trace_hat", ("exact", "approximate")),
        cell=number(chosen["cell"], "cell", least=0),
        iterations=iterations if choice(family, "family", ("gaussian", "symmetric")) == "symmetric" else 1,
    )

    columns = design.matrix.T[1:]
    scaled = settings.normalize and len(names) > 1
    divisor = np.array([_trimmed_sd(*pair) if scaled else 1.0 for pair in zip(columns, names, strict=True)])
    order = columns[0].argsort() if len(names) == 1 else np.arange(design.nobs)
    model = LocalModel(
        plain(settings.coordinates(columns, divisor).take(order, axis=1)),
        settings.span,
        settings.degree,
        n_axes=is_parametric.count(False),
        squared=tuple(axis for axis, column in enumerate(settings.axes) if not is_dropped[column]),
    )
    result = smooth(
        Direct(model) if settings.surface == "direct" else Interpolated(model, settings.cell),
        design.response.values[order],
        np.ones(design.nobs) if design.weights is None else design.weights[order],
        iterations=settings.iterations,
        statistics=settings.statistics,
        trace_hat=settings.trace_hat,
    )
    for message in result.warnings:
        warn(message)
    return LoessFit(design, settings, divisor, order, result)


def _control(control: Any, **direct: Any) -> dict[str, Any]:
    settings = read_settings(control, "loess.control", [name.replace("_", ".") for name in _CONTROL])
    given = {name: value for name, value in direct.items() if value is not None}
    for name in given.keys() & settings:
        raise DataError(f"{name} is given twice: as an argument and in control.")
    return _CONTROL | settings | given


def _numeric_design(formula: str, data: Any, **rows: Any) -> Design:
    """One column per variable: to loess, ``a * b`` and ``a + b`` are the same."""
    design = build_design(formula, data, intercept=True, **rows)
    spec = design.spec
    if design.offset is not None:
        raise DataError("loess takes no offset. Subtract it from the response.")
    if spec.levels:
        raise DataError(f"loess needs numeric predictors, but {next(iter(spec.levels))!r} is a factor.")
    if any(len(term.variables) > 1 for term in spec.terms):
        variables = dict.fromkeys(variable for term in spec.terms for variable in term.variables)
        return _numeric_design(f"{spec.response_name} ~ {' + '.join(variables)}", data, **rows)
    if design.response is None or design.response.kind not in ("numeric", "logical"):
        raise DataError(
            f"loess needs one numeric response, and {spec.response_name!r} is not. Code it as 0/1."
        )
    if not 1 <= len(design.column_names) - 1 <= _MOST_PREDICTORS:
        raise DataError(f"loess takes 1 to 4 predictors; the formula has {len(design.column_names) - 1}.")
    return design


def _marks(selection: Marks, names: Sequence[str], argument: str) -> tuple[bool, ...]:
    """For each predictor, whether it is selected by name or by a boolean."""
    chosen = np.array(selection, ndmin=1).tolist()
    if all(isinstance(item, bool) for item in chosen) and len(chosen) in (1, len(names)):
        return tuple(chosen * (len(names) // len(chosen)))
    if not all(item in names for item in chosen):
        raise DataError(
            f"{argument} takes names among {', '.join(map(repr, names))}, or one boolean for each; "
            f"found {selection!r}."
        )
    return tuple(name in chosen for name in names)


def _span(span: float | None, enp_target: float | None, terms: int) -> float:
    if enp_target is None:
        return 0.75 if span is None else number(span, "span", above=0)
    if span is not None:
        raise DataError("Give span or enp_target, not both.")
    return number(1.2 * terms / number(enp_target, "enp_target", above=0), "span", above=0)


def _trimmed_sd(values: np.ndarray, name: str) -> float:
    """The standard deviation without the outer tenths.

    It is accumulated in long doubles as in R: on a regular grid its last bit picks the axis that is cut.
    """
    trim = math.ceil(0.1 * len(values))
    kept = np.sort(values)[trim : len(values) - trim] if len(values) > 2 else values
    if kept[0] == kept[-1]:
        raise DataError(
            f"Predictor {name!r} is constant once its outer tenths are trimmed, so it cannot be normalised. "
            "Scale the predictors yourself and pass normalize=False."
        )
    deviations = kept.astype(np.longdouble)
    deviations -= float(deviations.sum() / len(kept))
    return math.sqrt(float(sum_of_squares(deviations) / (len(kept) - 1)))
