"""The report's first screen, and the same measures for several models or groups side by side."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pycal.calibration.decision_curve import decision_curve
from pycal.calibration.roc import roc, roc_test
from pycal.calibration.validate import validate
from pycal.checks import about, warn
from pycal.errors import DataError
from pycal.formula.values import Matrix, to_factor
from pycal.report import r_measures
from pycal.report.means import plot_of_means
from pycal.report.measures import Measured, measure, optimism
from pycal.report.request import Request
from pycal.report.section import FAILURES, Section, Value, interval_texts

_MOST_GROUPS = 50
_LIMITS = ["estimate", "lower", "upper"]
_CORRECTED = ["corrected", "corrected_lower", "corrected_upper"]


def summary(request: Request, bootstrap: Section | None) -> Section:
    """A binary model's corrected values are those of the ``bootstrap`` section."""
    found = _corrected(request, measure(request), bootstrap)
    table = found.table
    if request.is_mixed:
        warn("The intervals take the rows as independent, so for rows in groups they may be too narrow.")
    shown = {"Estimate (95% interval)": interval_texts(table[_LIMITS])}
    if "corrected" in table:
        shown = {"Apparent (95% interval)": shown["Estimate (95% interval)"]}
        shown["Corrected for optimism"] = interval_texts(table[_CORRECTED])
    if request.outcome == "binary":
        plot = found.result.plot
    elif request.outcome == "means":
        plot = partial(plot_of_means, request.observed, found.curve)
    else:
        plot = partial(request.categories[0].plot, cuts=request.source.ordered)
    return Section(
        r_call=r_measures.summary_call(request, "corrected" in table),
        table=table,
        shown=pd.DataFrame(shown),
        plots={"Observed against predicted": plot},
        result=found.result,
    )


def _corrected(request: Request, found: Measured, bootstrap: Section | None = None) -> Measured:
    """With the corrected values, if the validation is internal. Their limits move with the estimates."""
    if request.devel == "external":
        return found
    estimates = found.table["estimate"]
    try:
        if problem := request.uncorrected or (bootstrap and bootstrap.problem):
            raise DataError(problem)
        if request.outcome == "binary":
            corrected = _by_validate(request, bootstrap)
        else:
            corrected = estimates - optimism(request)
    except FAILURES as error:
        warn(f"These values are not corrected for optimism, so they are likely to be too good. {error}")
        return found
    moved = found.table.add(corrected.reindex(estimates.index) - estimates, axis=0)
    for name in {"C", "ordinal C", "concordance"} & set(moved.index):
        moved.loc[name] = moved.loc[name].clip(0, 1)
    return found._replace(table=found.table.join(moved.set_axis(_CORRECTED, axis=1)))


def _by_validate(request: Request, bootstrap: Section | None) -> pd.Series:
    if bootstrap and bootstrap.table is not None:
        c, slope, brier = (value.number for value in bootstrap.values[:3])
    else:
        indexes = validate(request.each, B=request.rounds, seed=request.seed).table["index.corrected"]
        c, slope, brier = (1 + indexes["Dxy"]) / 2, indexes["Slope"], indexes["B"]
    scaled = 1 - brier / request.observed.y.var()
    return pd.Series({"C": c, "slope": slope, "Brier": brier, "scaled Brier": scaled})


def by_group(request: Request, group: Any) -> Section:
    """The measures in each group, such as a centre. They are not corrected for optimism."""
    factor = groups_of(request, group)
    found, sizes = {}, {}
    if missing := np.count_nonzero(factor.codes < 0):
        warn(f"{missing} observations have no group.")
    for code, name in enumerate(factor.levels):
        sizes[name] = int(np.count_nonzero(kept := factor.codes == code))
        with about(f"In {name!r}"):
            try:
                found[name] = measure(request, kept)
            except FAILURES as error:
                warn(str(error))
    if not found:
        raise DataError("No group has rows with different outcomes.")
    return _side_by_side(request, found, sizes, r_measures.groups_call(request, list(found)))


def groups_of(request: Request, group: Any) -> Any:
    """The group of each observation, as a factor."""
    rows, own = request.observed.rows, request.source.rows
    if not isinstance(group, str) and len(group) == len(own.labels) != len(rows.table().index()):
        # A value for each row that was used, of which an observation knows only its place in the data.
        assert own.positions is not None
        assert rows.positions is not None
        values = own.variable(group, "group")[np.searchsorted(own.positions, rows.positions)]
    else:
        values = rows.variable(group, "group")
    if isinstance(values, Matrix):
        raise DataError("group must be one column.")
    factor = to_factor(values).drop_unused()
    if not 2 <= len(factor.levels) <= _MOST_GROUPS:
        raise DataError(f"group must have from 2 to {_MOST_GROUPS} values, but it has {len(factor.levels)}.")
    return factor


def by_model(requests: Mapping[str, Request]) -> Section:
    """The measures of each model. The first is the report's own."""
    found, first = {}, next(iter(requests.values()))
    for name, request in requests.items():
        with about(name):
            found[name] = _corrected(request, measure(request))
    sizes = {name: len(request.observed.y) for name, request in requests.items()}
    if len(set(sizes.values())) > 1:
        warn(
            "The models are judged on different rows. For a fair comparison, keep the rows that all can use."
        )
    section = _side_by_side(first, found, sizes, r_measures.models_call(requests))
    if first.outcome != "binary":
        return section
    curves = {name: roc(request.source) for name, request in requests.items()}
    benefits = {name: decision_curve(request.source) for name, request in requests.items()}
    values = []
    if first.devel == "external":
        (own, *others) = curves
        for number, name in enumerate(others, 2):
            test = roc_test(curves[own], curves[name])
            values.append(
                Value(f"delong_p_value_{number}", f"DeLong's p for C, against {name}", test.p_value)
            )
    plots = {
        "Each model's ROC curve": partial(_overlaid, curves),
        "Each model's net benefit": partial(_overlaid, benefits),
    }
    return replace(section, values=tuple(values), plots={**section.plots, **plots})


def _overlaid(results: Mapping[str, Any], ax: Any) -> None:
    for name, result in results.items():
        result.plot(ax, label=name)


def _side_by_side(
    request: Request, found: Mapping[str, Measured], sizes: Mapping[str, int], r_call: str
) -> Section:
    columns = {}
    for name, each in found.items():
        columns[name] = {"Observations": f"{sizes[name]:,}", **interval_texts(each.table[_LIMITS])}
        if "corrected" in each.table:
            texts = interval_texts(each.table[_CORRECTED].dropna(how="all"))
            columns[name] |= {f"{measure}, corrected": text for measure, text in texts.items()}
    table = pd.concat({name: each.table for name, each in found.items()})
    curves = {name: each.curve for name, each in found.items() if each.curve is not None}
    return Section(
        r_call=r_call,
        table=table.set_axis([f"{name}: {measure}" for name, measure in table.index]),
        shown=pd.DataFrame(columns).fillna(""),
        plots={"Each calibration curve": partial(_plot_curves, curves, request.outcome)} if curves else {},
    )


def _plot_curves(curves: Mapping[str, pd.DataFrame], outcome: str, ax: Any) -> None:
    from pycal.plots.performance import plot_curves

    plot_curves(ax, curves, of_means=outcome == "means")
