"""rms's ``Predict``: the model over a range of some predictors, with the others held at typical values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy
import pandas as pd

from pycal.checks import choice, flag, number, whole_number
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.models.rms.ordinal import checked_kint
from pycal.models.rms.present.datadist import Datadist, as_label
from pycal.models.rms.present.frames import format_frame
from pycal.models.rms.present.model import MOST_COMBINATIONS, Limits, RmsModel, default_values
from pycal.models.rms.present.responses import Mean, as_function
from pycal.protocol.fit import Fit
from pycal.text import Printable, format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WHICH = ".predictor."
_OUTPUTS = ("yhat", "lower", "upper", _WHICH)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PredictionGrid(Printable):
    """A row for each combination: the predictors, then ``yhat`` and its limits ``lower`` and ``upper``.

    Where each predictor was varied in turn, the column ``.predictor.`` says which.
    """

    table: pd.DataFrame
    varying: tuple[str, ...]
    discrete: frozenset[str]  # the predictors that are drawn as levels
    adjusted_to: str
    ylab: str
    response: str
    conf_int: float

    def plot(
        self, x: str | None = None, *, ylab: str | None = None, ax: "Axes | None" = None
    ) -> "Axes | list[Axes]":
        """``yhat`` with its limits against ``x``, by default the first predictor that varies.

        A second predictor gives a curve for each value, or a heat map if it has many. A third gives a panel
        for each value, as does each predictor that was varied in turn; then the result is a list of axes.
        """
        from pycal.plots.grids import Panel, plot_grid

        table, label = self.table, ylab or self.ylab or f"Predicted {self.response}"
        if x is not None and x not in self.varying:
            raise DataError(f"x must be a predictor that varies ({', '.join(self.varying)}), not {x!r}.")
        if not self.varying:
            raise DataError("No predictor varies, so there is no curve to draw.")
        if _WHICH in table:
            names = self.varying if x is None else [x]
            panels = [Panel(table[table[_WHICH] == name], name, name in self.discrete) for name in names]
        else:
            across, by, *rest = *sorted(self.varying, key=lambda name: name != x), None
            facets = table.groupby(rest[:-1], sort=False) if rest[1:] else [((), table)]
            panels = [
                Panel(rows, str(across), across in self.discrete, by, _title(rest[:-1], key))
                for key, rows in facets
            ]
        return plot_grid(panels, label, self.adjusted_to, ax)

    def __str__(self) -> str:
        names = self.table.index if _WHICH in self.table else range(1, len(self.table) + 1)
        parts = [format_frame(self.table, names), f"Response variable (y): {self.ylab} "]
        if self.adjusted_to and _WHICH not in self.table:
            parts.append(f"Adjust to: {self.adjusted_to}  ")
        if self.conf_int:
            parts.append(f"Limits are {format_number(self.conf_int)} confidence limits")
        return "\n\n".join(parts)


def _title(names: list[Any], values: Any) -> str:
    return ", ".join(f"{name} = {as_label(value, 4)}" for name, value in zip(names, values, strict=True))


def predict_grid(
    fit: Fit,
    /,
    *names: str | Mapping[str, Any],
    fun: Callable[[numpy.ndarray], Any] | str | None = None,
    np: int = 200,
    conf_int: float = 0.95,
    conf_type: str = "mean",
    ref_zero: bool = False,
    adj_zero: bool = False,
    adj_to: Mapping[str, Any] | None = None,
    kint: int | None = None,
    offset: float | Mapping[str, float] | None = None,
    usebootcoef: bool = True,
    boot_type: str = "percentile",
    **values: Any,
) -> PredictionGrid:
    """rms's ``Predict``: the linear predictor, or ``fun`` of it, at every combination of the values given.

    ``age=None`` or ``"age"`` takes ``np`` steps over rms's range, or every level. With no predictor named,
    each is varied in turn. The others are held at their medians or commonest levels, unless ``adj_to`` says
    otherwise, and ``ref_zero`` subtracts the prediction at those values. ``fun`` is a function of an array,
    "plogis", "exp" or "mean". A model with an offset needs ``offset``: its value, or that of its column.

    >>> import pycal
    >>> fit = pycal.lrm("y ~ x", pycal.datasets.load("challenger"))
    >>> pycal.predict_grid(fit, x=[60, 70], fun="plogis").table["yhat"].round(4).tolist()
    [0.2473, 0.77]
    """
    model = RmsModel.of(fit, "predict_grid")
    if clashes := [name for name in model.datadist if name in _OUTPUTS]:
        raise DataError(f"The predictor {clashes[0]!r} has the name of a column of the result. Rename it.")
    given, steps = model.datadist.settings(names, values), whole_number(np, "np", least=1)
    if steps > MOST_COMBINATIONS:
        raise DataError(f"np is {steps:,}; the limit is {MOST_COMBINATIONS:,}.")
    reference = model.datadist.adjusted(adj_to or {})
    held = reference
    if flag(adj_zero, "adj_zero"):
        held = held.adjusted({name: each.values[0] if each.is_category else 0 for name, each in held.items()})  # type: ignore[index]
    limits, variance = model.limits(conf_int, usebootcoef, boot_type), 0.0
    if choice(conf_type, "conf_type", ("mean", "individual")) == "individual":
        if fit.kind.name not in ("ols", "lm"):
            raise DataError(f"conf_type='individual' needs an ols or lm fit, not {fit.kind.name}.")
        limits, variance = Limits(limits.level), fit.solution.dispersion
    scale = _Scale(
        model,
        limits,
        variance,
        model.reference if kint is None else checked_kint(kint, model.intercepts),
        reference if flag(ref_zero, "ref_zero") else None,
        None if fun is None else as_function(fun, fit),
        offset,
    )
    frames = []
    for asked in [given] if given else [{name: None} for name in held]:
        axes = {
            name: default_values(each, steps) if asked[name] is None else each.read(asked[name])
            for name, each in ((name, held[name]) for name in asked)
        }
        columns = model.crossed(axes, held)
        frames.append(pd.DataFrame(columns | scale.predictions(columns)))
    if not given:
        frames = [
            frame.assign(**{_WHICH: name}).set_axis([f"{name}.{row + 1}" for row in frame.index])
            for name, frame in zip(held, frames, strict=True)
        ]
    shown = [name for name in held if name not in given] if given or len(held) > 1 else []
    return PredictionGrid(
        table=frames[0] if given else pd.concat(frames),
        varying=tuple(name for name, each in axes.items() if len(each) > 1) if given else tuple(held),
        discrete=frozenset(name for name, each in held.items() if each.is_discrete),
        adjusted_to=held.describe(shown, 4),
        ylab="" if fun is not None else model.scale[0],
        response=str(fit.design.spec.response_name),
        conf_int=limits.level,
    )


@dataclass(frozen=True)
class _Scale:
    """What is predicted at each row, and how its limits are found."""

    model: RmsModel
    limits: Limits
    extra_variance: float
    intercept: int
    origin: Datadist | None  # whose typical values have the prediction zero
    function: Callable[[numpy.ndarray], numpy.ndarray] | None
    offset: Any

    def predictions(self, columns: Mapping[str, numpy.ndarray]) -> dict[str, numpy.ndarray]:
        model, rows = self.model, self._rows(columns)
        if isinstance(self.function, Mean) and self.origin is None:
            if (
                not numpy.array_equal(self.function.fit.estimates, model.fit.estimates)
                or self.intercept != model.reference
            ):
                raise DataError("fun must be the Mean of this same fit, without kint.")
            found = Mean(model.fit, self.function.codes).with_limits(rows, self.limits)
        else:
            weights, shift = rows.matrix, rows.offset
            if self.origin is not None:
                zero = self._rows(self.origin.filled({}, 1))
                weights, shift = weights - zero.matrix, shift - zero.offset  # type: ignore[operator]
            positions = numpy.append(self.intercept, model.slopes)
            found = model.estimate(positions, weights, self.limits, self.extra_variance)[[0, 2, 3]] + shift
            found = found if self.function is None else [self.function(each) for each in found]  # type: ignore[assignment]
        return dict(zip(_OUTPUTS[: 3 if self.limits.level else 1], found, strict=False))

    def _rows(self, columns: Mapping[str, numpy.ndarray]) -> Design:
        design, given = self.model.fit.design, self.offset
        if (design.offset is None) != (given is None):
            raise DataError(
                "The model has no offset, so none can be given."
                if design.offset is None
                else "The model has an offset. Give its value, as in offset=0, or its column's in a dict."
            )
        if not isinstance(given, Mapping):
            rows = self.model.rows(columns)
            return replace(rows, offset=numpy.full(rows.nobs, number(given or 0, "offset")))
        wanted = design.inputs.keys() - columns.keys()
        if given.keys() != wanted or design.spec.offset_column or design.spec.has_offset_array:
            needs = f"a value for {', '.join(sorted(wanted))}, or " if wanted else ""
            raise DataError(f"offset needs {needs}the value of the whole offset as one number.")
        return self.model.rows(columns, {name: number(value, name) for name, value in given.items()})
