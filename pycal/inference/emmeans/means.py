"""From a fit to its marginal means: predictions on a reference grid, averaged over the other factors."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import choice, listing, number, public, warn
from pycal.errors import DataError
from pycal.formula.data import Table
from pycal.formula.design import Design
from pycal.formula.evaluate import evaluate
from pycal.formula.parser import parse_expression, parse_formula
from pycal.formula.syntax import make_name, names_in
from pycal.formula.vectors import as_numbers
from pycal.inference.emmeans.adjustments import METHODS
from pycal.inference.emmeans.estimates import MarginalMeans, MeansWithContrasts
from pycal.inference.emmeans.printout import level_label
from pycal.inference.emmeans.scales import scale_of
from pycal.inference.grid import Predictors
from pycal.inference.hypotheses import with_vcov
from pycal.protocol.fit import Fit, require_fit
from pycal.protocol.problem import Block, Rows, Solution
from pycal.protocol.random_effects import RandomEffects
from pycal.protocol.results import check_level

Names = str | Iterable[str] | None


@public
def emmeans(
    fit: Fit,
    specs: Names,
    by: Names = None,
    *,
    at: Mapping[str, Any] | None = None,
    type: str = "link",
    level: float = 0.95,
    weights: str = "equal",
    mode: str = "latent",
    offset: float | None = None,
    vcov: Any = None,
    adjust: str | None = None,
    component: str = "cond",
    counterfactuals: Names = None,
) -> Any:
    """emmeans' ``emmeans``: the fit's prediction at each level of ``specs``, averaged over other factors.

    ``specs`` is a column's name, several, or a formula such as ``"~ a | b"``, whose ``b`` is ``by``. A number
    stays at its mean, unless it has only two values or ``at`` gives some. ``type="response"`` takes the
    means back from the scale of the link. ``weights`` is "equal" or "proportional". For a categorical
    response, ``mode="prob"`` gives each level's probability, and the response can then be named in ``specs``.

    A formula such as ``"pairwise ~ a"`` gives both ``.emmeans`` and their ``.contrasts``, which take
    ``adjust``. ``component="zi"`` is for the extra zeros of a ``glmm_tmb`` fit.

    With ``counterfactuals``, the factors of ``specs``, each mean is standardised: it is the mean response of
    the fit's own rows, had they all been at that level.

    >>> import pycal
    >>> fit = pycal.lm("breaks ~ wool + tension", pycal.datasets.load("warpbreaks"))
    >>> pycal.emmeans(fit, "tension").pairs().table["p.value"].round(4).tolist()
    [0.0336, 0.0011, 0.4474]
    """
    require_fit(fit, "emmeans")
    fit = fit.component(component)
    if counterfactuals is not None:
        if at or offset is not None or (weights, mode) != ("equal", "latent"):
            raise DataError(
                "counterfactuals takes the fit's own rows, so at, offset, weights and mode do not apply."
            )
        return _standardised(fit, specs, by, _read_specs(counterfactuals, None)[1], level, vcov, adjust)
    return _marginal(fit, specs, by, None, at, type, level, weights, mode, offset, vcov, adjust)


@public
def emtrends(
    fit: Fit,
    specs: Names,
    var: str,
    by: Names = None,
    *,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    weights: str = "equal",
    vcov: Any = None,
    adjust: str | None = None,
) -> Any:
    """emmeans' ``emtrends``: as :func:`emmeans`, for the slope of the linear predictor along ``var``.

    ``var`` is a column, or a function of one such as ``"log(x)"``. As in R, the slope is the difference over
    a step of a thousandth of the column's range.

    >>> import pycal
    >>> fit = pycal.lm("mpg ~ wt * factor(am)", pycal.datasets.load("mtcars"))
    >>> pycal.emtrends(fit, "am", "wt").table["wt.trend"].round(3).tolist()
    [-3.786, -9.084]
    """
    require_fit(fit, "emtrends")
    return _marginal(fit, specs, by, str(var), at, "link", level, weights, "latent", None, vcov, adjust)


def _marginal(
    fit: Fit,
    specs: Names,
    by: Names,
    var: str | None,
    at: Mapping[str, Any] | None,
    type: str,
    level: float,
    weights: str,
    mode: str,
    offset: float | None,
    vcov: Any,
    adjust: str | None,
) -> Any:
    check_level(level)
    solution, predictors = with_vcov(fit, vcov), Predictors(fit.design)
    family, response = solution.problem.family, str(fit.design.spec.response_name)
    by_level = choice(mode, "mode", ("latent", "prob")) == "prob"
    if by_level and family:
        raise DataError("mode='prob' is for a response with three or more levels. Use type='response'.")
    method, own, groups = _read_specs(specs, by)
    kept = [*own, *groups]
    predictors.require(
        name for name in (*kept, *(at or ())) if not (by_level and name == response and name in kept)
    )
    axes = _reference_values(predictors, at or {})
    rows: Rows = predictors.grid(axes)[1]
    if offset is not None:
        rows = Block(rows.matrix, np.full(len(rows.matrix), number(offset, "offset")))
    if var is not None:
        rows = _slopes(predictors, axes, rows, var)
    if not np.isfinite(rows.matrix).all():
        raise DataError("Some term is undefined on the reference grid. Give its column other values in at.")
    axes |= {response: np.array(fit.levels, dtype=object)} if by_level else {}
    shares = _shares(
        fit.design, predictors, axes, kept, choice(weights, "weights", ("equal", "proportional"))
    )

    def averaged(values: np.ndarray) -> np.ndarray:
        """From (quantities, the grid's rows) to (means, quantities)."""
        cells = values.T.reshape((*map(len, axes.values()), -1), order="F") * shares[..., None]
        cells = np.moveaxis(cells, [list(axes).index(name) for name in kept], range(len(kept)))
        totals = cells.sum(axis=tuple(range(len(kept), len(axes))))
        return totals.reshape((math.prod(totals.shape[:-1]), len(values)), order="F")

    values, gradients = _probabilities(fit, rows) if by_level else _linear_predictors(fit, rows)
    if var is not None:
        # Cut points have no slope.
        at_zero = _linear_predictors(fit, Block(np.zeros_like(rows.matrix)))
        values, gradients = values - at_zero[0], gradients - at_zero[1]
    directions = solution.null_space()
    outside = (
        np.zeros((len(values), 1))
        if directions is None
        else np.tile(rows.matrix @ directions, (len(values) // len(rows.matrix), 1))
    )
    _note_interactions(fit, kept, [name for name in axes if name != var])
    means = MarginalMeans(
        _solution=solution,
        _grid=_combinations({name: axes[name] for name in kept}),
        _by=tuple(groups),
        _values=averaged(values[None])[:, 0],
        _gradients=averaged(gradients),
        _outside=averaged(outside.T),
        _df=_degrees_of_freedom(solution),
        _scale=None if by_level or var else scale_of(fit),
        _column="prob" if by_level else f"{var}.trend" if var else "emmean",
        _averaged=tuple(name for name, axis in axes.items() if name not in kept and len(axis) > 1),
        _type=choice(type, "type", ("link", "lp", "response")),
        _level=level,
        _adjust=choice("none" if method else adjust or "none", "adjust", METHODS),
    )
    return MeansWithContrasts(means, means.contrast(method, adjust=adjust)) if method else means


def _standardised(
    fit: Fit, specs: Names, by: Names, factors: list[str], level: float, vcov: Any, adjust: str | None
) -> Any:
    check_level(level)
    design, solution, predictors = fit.design, with_vcov(fit, vcov), Predictors(fit.design)
    method, own, groups = _read_specs(specs, by)
    predictors.require(factors)
    if {*own, *groups} != set(factors) or any(map(predictors.is_continuous, factors)):
        raise DataError("counterfactuals must be factors, and the same as those of specs and by.")
    is_plain = solution.problem.family and not isinstance(solution, RandomEffects)
    if (
        not is_plain
        or design.weights is not None
        or design.offset is not None
        or np.isnan(fit.estimates).any()
    ):
        raise DataError(
            "counterfactuals needs a model with one mean, and no weights, offset, random effects or "
            "aliased columns."
        )
    grid = _combinations({name: predictors.distinct(name) for name in (*own, *groups)})
    values, gradients = np.empty(len(grid)), np.empty((len(grid), len(fit.estimates)))
    for j, setting in enumerate(grid.to_dict("records")):
        rows = design.spec.build(predictors.data.assign(**setting))
        ((positions, slopes),) = solution.mean_gradients(rows)
        values[j], gradients[j, positions] = solution.mean(rows).mean(), slopes.mean(axis=1)
    scale = scale_of(fit)
    if scale and scale.link and solution.problem.family.link.name == "identity":  # type: ignore[union-attr]
        raise DataError("counterfactuals needs a response that the formula does not transform.")
    means = MarginalMeans(
        _solution=solution,
        _grid=grid,
        _by=tuple(groups),
        _values=values,
        _gradients=gradients,
        _outside=np.zeros((len(grid), 1)),
        _df=_degrees_of_freedom(solution),
        _scale=None,
        _column=scale.column if scale else "emmean",
        _averaged=tuple(f"actual_{name}" for name in factors),
        _type="link",
        _level=level,
        _adjust=choice("none" if method else adjust or "none", "adjust", METHODS),
    )
    return MeansWithContrasts(means, means.contrast(method, adjust=adjust)) if method else means


def _degrees_of_freedom(solution: Solution) -> float:
    family = solution.problem.family
    if family is None or family.kind not in ("gaussian", "Gamma"):
        return math.inf
    # glmmTMB's own tests are z tests, but its means of a plain linear model have t intervals.
    is_plain = isinstance(solution, RandomEffects) and not solution.has_random_effects
    return float(solution.df_residual if is_plain else solution.wald_df)


def _slopes(predictors: Predictors, axes: dict[str, np.ndarray], rows: Rows, var: str) -> Rows:
    """The change in the grid's ``rows`` for each unit of ``var``, a column or a function of one."""
    node = make_name(var) if var in predictors.data else parse_expression(var)
    predictors.require(names := set(names_in(node)))
    if len(names) != 1 or not predictors.is_continuous(name := names.pop()):
        raise DataError(f"var must be one of the model's numbers, or a function of one; found {var!r}.")
    moved = axes | {name: axes[name] + 0.001 * np.ptp(predictors.data[name].dropna())}
    (before, _), (after, ahead) = predictors.grid(axes), predictors.grid(moved)
    start, end = (as_numbers(evaluate(node, Table(frame), {}), var) for frame in (before, after))
    if np.any(start == end):
        raise DataError(f"{var} does not vary, so there is no slope along it.")
    return Block((ahead.matrix - rows.matrix) / (end - start)[:, None])


def _read_specs(specs: Names, by: Names) -> tuple[str, list[str], list[str]]:
    def listed(names: Names) -> list[str]:
        return (
            [] if names is None or str(names) == "1" else [names] if isinstance(names, str) else list(names)
        )

    method, own, groups = "", listed(specs), listed(by)
    if isinstance(specs, str) and "~" in specs:
        left, right = parse_formula(specs)
        method = left.text if left else ""
        sides = right.operands if getattr(right, "operators", ()) == ("|",) else (right,)  # type: ignore[union-attr]
        own, groups = (
            list(names_in(sides[0])),
            groups or [name for side in sides[1:] for name in names_in(side)],
        )
    groups = list(dict.fromkeys(groups))
    return method, [name for name in dict.fromkeys(own) if name not in groups], groups


def _reference_values(predictors: Predictors, at: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Every level of a factor, both values of an indicator, and the mean of any other number."""
    axes, as_factors = {}, predictors.design.spec.levels
    for name, column in predictors.data.items():
        is_number, term = column.dtype.kind == "f", predictors.grouping.get(name)
        if name in at and is_number:
            axes[name] = np.array([number(value, f"at[{name!r}]") for value in np.ravel(at[name]).tolist()])
        elif name in at:
            known = {level_label(value): value for value in predictors.distinct(name)}
            wanted = [level_label(value) for value in np.ravel(at[name]).tolist()]
            if unknown := [label for label in wanted if label not in known]:
                raise DataError(f"{name!r} has no level {unknown[0]!r} (known: {listing(list(known))}).")
            axes[name] = np.array(
                [known[label] for label in wanted], dtype=bool if column.dtype == bool else object
            )
        elif not is_number or term in as_factors or _is_indicator(column.to_numpy()):
            axes[name] = predictors.distinct(name)
        else:
            # A label shows 15 digits of the mean, which R sums in extended precision.
            axes[name] = np.array([np.nanmean(column.to_numpy(), dtype=np.longdouble)], dtype=float)
            if term:
                warn(
                    f"As in R, {term} is taken at the mean of {name}, {column.mean():.4g}. Give values in at."
                )
        if not len(axes[name]):
            raise DataError(f"at gives no value for {name!r}.")
    return axes


def _is_indicator(values: np.ndarray) -> bool:
    return not ((values > np.nanmin(values)) & (values < np.nanmax(values))).any()


def _shares(
    design: Design, predictors: Predictors, axes: dict[str, np.ndarray], kept: list[str], weights: str
) -> np.ndarray:
    """The weight of each combination of the variables that are averaged over, in the shape of the grid."""
    shape = [1 if name in kept else len(axis) for name, axis in axes.items()]
    counts = np.ones(shape)
    if weights == "proportional":
        places, counts = [], np.zeros(shape)
        for (name, axis), size in zip(axes.items(), shape, strict=True):
            varies = size > 1 and name in predictors.data
            places.append(
                pd.Index(axis).get_indexer(predictors.data[name]) if varies else np.zeros(design.nobs, int)
            )
        found = np.min(places, axis=0, initial=0) >= 0
        np.add.at(
            counts,
            tuple(each[found] for each in places),
            1 if design.weights is None else design.weights[found],
        )
        if not counts.any() or any(
            size > 1 and name not in predictors.data for name, size in zip(axes, shape, strict=True)
        ):
            raise DataError(
                "Proportional weights need values that occur in the data for what is averaged over."
            )
    return counts / counts.sum()


def _linear_predictors(fit: Fit, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """With their gradients, as (parameters, rows)."""
    solution = fit.solution
    values, gradients = solution.link(rows), np.zeros((len(fit.estimates), len(rows.matrix)))
    if values.ndim > 1:
        raise DataError(f"A {fit.kind.name} fit has several linear predictors. Use mode='prob'.")
    ((positions, slopes),) = solution.link_gradients(rows)
    gradients[positions] = slopes
    if len(cuts := np.flatnonzero(solution.columns < 0)):
        # As in R: polr's latent mean less its mean cut point, and rms's predictor at its middle intercept.
        shift = np.zeros(len(gradients))
        if gradients[cuts[0]].any():
            shift[cuts[0]] = -1
            shift[cuts[(len(cuts) - 1) // 2]] += 1
        else:
            shift[cuts] = -1 / len(cuts)
        values, gradients = values + shift[cuts] @ fit.estimates[cuts], gradients + shift[:, None]
    return values, gradients


def _probabilities(fit: Fit, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Level after level, with their gradients."""
    gradients = np.zeros((len(fit.estimates), len(fit.levels), len(rows.matrix)))
    with np.errstate(all="ignore"):
        for level, (positions, slopes) in enumerate(fit.solution.mean_gradients(rows)):
            gradients[positions, level] = slopes
    return fit.solution.mean(rows).ravel(order="F"), gradients.reshape(len(gradients), -1)


def _combinations(axes: Mapping[str, np.ndarray]) -> pd.DataFrame:
    if not axes:
        return pd.DataFrame({"1": ["overall"]})
    sizes = [len(axis) for axis in axes.values()]
    places = np.unravel_index(np.arange(math.prod(sizes)), sizes, order="F")
    return pd.DataFrame({name: axis[at] for (name, axis), at in zip(axes.items(), places, strict=True)})


def _note_interactions(fit: Fit, kept: list[str], axes: list[str]) -> None:
    """R's note on averaging over, or holding still, a column that interacts with all the chosen ones."""
    parsed = fit.design.spec.parsed
    for term in parsed.terms:
        names = {name for position in term.positions for name in names_in(parsed.variables[position])}
        if kept and len(term.positions) > 1 and names & set(axes) > set(kept):
            warn(f"Results may be misleading due to involvement in interactions: {term.label}")
            return
