"""rms's ``nomogram``: points for each predictor, whose total gives the prediction."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.checks import flag, number, whole_number
from pycal.errors import DataError
from pycal.formula.vectors import as_numbers
from pycal.models.rms.ordinal import checked_kint
from pycal.models.rms.present.axes import approx, pretty
from pycal.models.rms.present.datadist import as_label
from pycal.models.rms.present.frames import format_values
from pycal.models.rms.present.model import RmsModel
from pycal.models.rms.present.responses import as_function
from pycal.protocol.fit import Fit
from pycal.text import Printable, format_number, format_numbers, layout_matrix, round_to

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Function = Callable[[np.ndarray], Any] | str

_INVERSE_STEPS = 1000
_MOST_AXES = 200
_MOST_INTERVALS = 1000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Nomogram(Printable):
    """The marks on each axis.

    ``axes`` has each predictor's ``value``, ``Xbeta`` and ``points``, under rms's name for the axis. ``lp``
    and each of ``functions`` have a ``value`` and the total ``points`` at which it is reached. The linear
    predictor is ``intercept`` plus the total points over ``points_per_unit``.
    """

    axes: Mapping[str, pd.DataFrame]
    total_points: np.ndarray
    lp: pd.DataFrame | None
    functions: Mapping[str, pd.DataFrame]
    points_per_unit: float
    intercept: float
    maxscale: float

    @property
    def table(self) -> pd.DataFrame:
        """All the predictors' marks, with the name of each one's ``axis``."""
        frames = [frame.astype({"value": object}).assign(axis=name) for name, frame in self.axes.items()]
        return pd.concat(frames, ignore_index=True)[["axis", "value", "Xbeta", "points"]]

    def plot(self, ax: "Axes | None" = None, *, lplabel: str = "Linear Predictor") -> "Axes":
        """The nomogram: read each predictor's points off the top, and find their total below."""
        from pycal.plots.nomogram import Scale, plot_nomogram

        def scale(name: str, marks: pd.DataFrame, whole: float) -> Scale:
            labels = [as_label(value, 7) for value in marks["value"]]
            return Scale(name, marks["points"].to_numpy() / whole, labels, marks["value"].dtype.kind == "f")

        def ruler(name: str, marks: np.ndarray, whole: float) -> Scale:
            marks = marks[marks <= whole]
            return scale(name, pd.DataFrame({"value": marks, "points": marks}), whole)._replace(is_ruler=True)

        most = self.total_points[-1]
        outcomes = [*([] if self.lp is None else [(lplabel, self.lp)]), *self.functions.items()]
        scales = [
            ruler("Points", pretty([0, self.maxscale], 10), self.maxscale),
            *(scale(name, marks, self.maxscale) for name, marks in self.axes.items()),
            ruler("Total Points", self.total_points, most),
            *(scale(name, marks, most) for name, marks in outcomes),
        ]
        return plot_nomogram(scales, ax)

    def __str__(self) -> str:
        parts = [
            f"Points per unit of linear predictor: {format_number(self.points_per_unit)} \n"
            f"Linear predictor units per point   : {format_number(1 / self.points_per_unit)} "
        ]
        for name, marks in self.axes.items():
            values = format_values(marks["value"].to_numpy())
            values = [each.rjust(5) for each in values] if marks["value"].dtype == bool else values
            columns = [values, _whole(marks["points"])]
            parts.append(layout_matrix([""] * len(marks), [name, "Points"], columns, right=False))
        for name, marks in self.functions.items():
            columns = [_whole(marks["points"]), format_numbers(marks["value"])]
            parts.append(layout_matrix([""] * len(marks), ["Total Points", name], columns))
        return "\n\n\n".join(parts)


def _whole(points: pd.Series) -> list[str]:
    return format_numbers([round_to(value) + 0.0 for value in points])


class _Axis(NamedTuple):
    name: str
    predictor: str
    values: np.ndarray
    effects: np.ndarray


def nomogram(
    fit: Fit,
    /,
    *names: Mapping[str, Any],
    fun: Function | Sequence[Function] | Mapping[str, Function] | None = None,
    fun_at: Any = None,
    fun_lp_at: Any = None,
    funlabel: str | Sequence[str] = "Predicted Value",
    lp: bool = True,
    lp_at: Any = None,
    interact: Mapping[str, Any] | None = None,
    kint: int | None = None,
    maxscale: float = 100,
    nint: int = 10,
    **values: Any,
) -> Nomogram:
    """rms's ``nomogram``. ``age=[20, 40, 60]`` sets a predictor's marks.

    ``fun`` adds an axis for a function of the linear predictor, such as "plogis", or for each of several. Its
    marks are at the function's values ``fun_at`` or at the linear predictors ``fun_lp_at``. Predictors that
    interact get an axis for each combination of the others, whose values ``interact`` gives if they are
    continuous.

    >>> import pycal
    >>> fit = pycal.lrm("type ~ glu + age", pycal.datasets.load("pima_tr2"))
    >>> pycal.nomogram(fit, fun="plogis").axes["glu"]["points"].max().round().item()
    100.0
    """
    model, count = RmsModel.of(fit, "nomogram"), whole_number(nint, "nint", least=1)
    if fit.design.offset is not None:
        raise DataError("A nomogram has no axis for an offset, so it would not give the model's predictions.")
    if count > _MOST_INTERVALS:
        raise DataError(f"nint is {count:,}; the limit is {_MOST_INTERVALS:,}.")
    dist, maxscale = model.datadist, number(maxscale, "maxscale", above=0)
    axes = list(_axes(model, dist.settings(names, values), dist.settings([interact or {}], {}), count))
    by_predictor: dict[str, list[float]] = {}
    for axis in axes:
        by_predictor.setdefault(axis.predictor, []).extend(axis.effects)
    lowest = {name: min(effects) for name, effects in by_predictor.items()}
    if not (widest := max(np.ptp(effects) for effects in by_predictor.values())):
        raise DataError("No predictor moves the prediction, so there is no scale of points.")
    own = fit.estimates[model.reference if kint is None else checked_kint(kint, model.intercepts)]
    rate, intercept = maxscale / widest, own + sum(lowest.values())
    if lp_at is None:
        fitted = fit.solution.link(fit.solution.problem) + (own - fit.estimates[model.reference])
        lp_at = pretty(fitted, count)
    if len(np.unique(marks := as_numbers(lp_at, "lp_at"))) < 2:
        raise DataError("lp_at needs two or more different values.")

    def totals(shown: np.ndarray, at: np.ndarray) -> pd.DataFrame:
        known = ~np.isnan(shown + at)
        return pd.DataFrame({"value": shown[known], "points": (at[known] - intercept) * rate})

    most = maxscale if len(lowest) == 1 else max(maxscale, rate * (marks.max() - intercept))
    return Nomogram(
        axes={
            name: pd.DataFrame({"value": shown, "Xbeta": effects, "points": (effects - lowest[owner]) * rate})
            for name, owner, shown, effects in axes
        },
        total_points=pretty([0, most], count),
        lp=totals(marks, marks) if flag(lp, "lp") else None,
        functions={
            label: totals(*_marks(as_function(function, fit), at, at_lp, marks, count))
            for label, function, at, at_lp in _functions(fun, funlabel, fun_at, fun_lp_at)
        },
        points_per_unit=rate,
        intercept=intercept,
        maxscale=maxscale,
    )


def _axes(model: RmsModel, given: Mapping[str, Any], held: Mapping[str, Any], count: int) -> Iterator[_Axis]:
    """Of the predictors that interact, the first continuous one has the axes and the others label them."""
    dist, done = model.datadist, set()
    order = list(dist)
    if any(len(names) > 1 for names in model.term_columns):
        order.sort(key=lambda name: (dist[name].values is not None, name in held))
    for name in order:
        if name in done:
            continue
        group = {name}
        for _ in dist:
            group.update(*(names for names in model.term_columns if group.intersection(names)))
        done |= group
        others, predictor = [each for each in dist if each in group - {name}], dist[name]
        if given.get(name) is not None:
            if len(marks := predictor.read(given[name])) < 2:
                raise DataError(f"The axis of {name} needs two or more values.")
        else:
            marks = pretty(predictor.extent, count) if predictor.values is None else predictor.values
        if unset := [each for each in others if held.get(each) is None and dist[each].values is None]:
            raise DataError(
                f"{name} interacts with {unset[0]}, which is continuous. Give the values at which to draw "
                f"its axes, as in interact={{{unset[0]!r}: {dist[unset[0]].effect.round(2).tolist()}}}."
            )
        levels = [
            dist[each].values if held.get(each) is None else dist[each].read(held[each]) for each in others
        ]
        sizes = [len(each) for each in levels]  # type: ignore[arg-type]
        if np.prod(sizes, dtype=float) > _MOST_AXES:
            raise DataError(f"{name} would need over {_MOST_AXES} axes. Give fewer values in interact.")
        terms = zip(model.terms, model.term_columns, strict=True)
        slopes = np.concatenate([term.slopes for term, names in terms if group.intersection(names)])
        for places in np.ndindex(*sizes[::-1]):
            setting = {each: at[place] for each, at, place in zip(others, levels, places[::-1], strict=True)}  # type: ignore[index]
            columns = dist.adjusted(setting).filled({name: marks}, len(marks))
            effects = model.rows(columns).matrix[:, slopes + 1] @ model.fit.estimates[model.slopes[slopes]]
            where = " ".join(f"{each}={as_label(value, 7)}" for each, value in setting.items())
            yield _Axis(f"{name} ({where})" if where else name, name, marks, effects)


def _functions(fun: Any, funlabel: Any, fun_at: Any, fun_lp_at: Any) -> list[tuple[str, Any, Any, Any]]:
    """Each function with its label and its marks. One set of marks serves all the functions."""
    if fun is None:
        if fun_at is not None or fun_lp_at is not None:
            raise DataError("fun_at and fun_lp_at place the marks of fun, which was not given.")
        return []
    functions = (
        list(fun.values())
        if isinstance(fun, Mapping)
        else list(fun)
        if isinstance(fun, list | tuple)
        else [fun]
    )
    labels = list(map(str, fun if isinstance(fun, Mapping) else np.atleast_1d(funlabel)))
    if len(labels) == 1 < len(functions):
        labels = [f"{labels[0]} {count + 1}" for count in range(len(functions))]
    marks = [
        given if isinstance(given, list | tuple) and given and np.ndim(given[0]) else [given] * len(functions)
        for given in (fun_at, fun_lp_at)
    ]
    if {len(set(labels)), *map(len, marks)} != {len(functions)}:
        raise DataError(f"Each of the {len(functions)} functions needs its own label, and one set of marks.")
    return list(zip(labels, functions, *marks, strict=True))


def _marks(
    function: Callable[[np.ndarray], np.ndarray], at: Any, at_lp: Any, lp_at: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """A function's values, and the linear predictors at which it takes them."""
    if at_lp is not None:
        places = as_numbers(at_lp, "fun_lp_at")
        return function(places), places
    grid = np.linspace(lp_at.min(), lp_at.max(), _INVERSE_STEPS)
    curve = function(grid)
    known = np.isfinite(curve)
    if at is None and not (known[[0, -1]].all() and curve[0] != curve[-1]):
        raise DataError("fun needs different, finite values at the two ends of the axis. Give fun_at.")
    shown = pretty(curve[[0, -1]], count) if at is None else as_numbers(at, "fun_at")
    return shown, approx(curve[known], grid[known], shown)
