"""The report on a data file, as ``pycal report`` makes it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from pycal.adapters.plain import binary_outcomes
from pycal.checks import collected_warnings, hint, listing
from pycal.errors import DataError
from pycal.formula.design import response_of
from pycal.formula.vectors import as_factor
from pycal.models.linear.glm import glm
from pycal.models.linear.glm_nb import glm_nb
from pycal.models.polr.model import polr
from pycal.models.rms.lrm import lrm
from pycal.models.vglm.model import vglm
from pycal.protocol.fit import Fit
from pycal.report import r_code, r_model
from pycal.report.result import CalibrationReport, calibration_report


@dataclass(frozen=True)
class Model:
    """How to fit a formula. ``levels`` puts an outcome's values in order."""

    family: str
    link: str | None
    levels: Sequence[str]
    weights: str | None
    subset: str | None
    penalty: float | None

    def fit(self, formula: str, data: pd.DataFrame, event: str | None) -> Fit:
        rows: dict[str, Any] = {"weights": self.weights, "subset": self.subset}
        if self.family == "binomial":
            data = _with_binary_outcome(data, formula, event)
        elif self.levels:
            if (name := r_model.outcome_column(formula)) is None:
                raise DataError("--levels needs a formula whose outcome is a column.")
            data = _in_order(data, name, self.levels, ordered=self.family == "ordinal")
        if self.penalty is not None:
            return lrm(formula, data, penalty=self.penalty, **rows)
        if self.family == "ordinal":
            method = "logistic" if self.link in (None, "logit") else str(self.link)
            return polr(formula, _ordinal(data, formula), method=method, **rows)
        if self.family == "multinomial":
            return vglm(formula, data, "multinomial", link=self.link, **rows)
        if self.family == "negbin":
            return glm_nb(formula, data, link=self.link or "log", **rows)
        return glm(formula, data, family=self.family, link=self.link, **rows)


def report_on_formula(
    data: pd.DataFrame,
    formula: str,
    model: Model,
    new: pd.DataFrame | None,
    against: Sequence[str],
    **options: Any,
) -> CalibrationReport:
    """Fit a model to the rows, and validate it on ``new`` rows or else internally."""
    with collected_warnings() as notes:
        fit, *others = (model.fit(each, data, options["event"]) for each in (formula, *against))
    rivals = {f"Model {number}": other for number, other in enumerate(others, 2)}
    if new is not None and model.weights is not None and model.weights in new:
        options["weights"] = model.weights
    given = () if new is None else (new,)
    return replace(calibration_report(fit, *given, against=rivals or None, **options), notes=tuple(notes))


def report_on_columns(
    data: pd.DataFrame,
    observed: str,
    predicted: Sequence[str],
    model: Model,
    against: Sequence[str],
    **options: Any,
) -> CalibrationReport:
    """Validate a column of predictions, or one for each level, against a column of outcomes."""
    weights, group = model.weights, options.pop("group")
    for name in filter(None, (observed, *predicted, *against, weights, group)):
        if name not in data:
            raise DataError(f"There is no column {name!r}. {hint(name, data.columns, 'The file has')}")
    levels, predictions = model.levels or predicted, data[predicted[0]]
    if len(predicted) > 1:
        if len(levels) != len(predicted):
            raise DataError(
                f"There are {len(predicted)} columns of probabilities, but {len(levels)} --levels."
            )
        predictions = data[list(predicted)].set_axis(list(levels), axis=1)
        data = _in_order(data, observed, levels, ordered=model.family == "ordinal")
    columns: dict[str, Any] = {
        name: None if column is None else data[column]
        for name, column in (("weights", weights), ("group", group))
    }
    rivals = {name: data[name] for name in against}
    try:
        report = calibration_report(data[observed], predictions, against=rivals or None, **columns, **options)
    except DataError as error:
        raise DataError(
            f"With outcomes in {observed!r} and predictions in {listing(predicted)}: {error}"
        ) from None
    if not report.levels and len(predicted) > 1:
        predicted = [predicted[list(levels).index(str(report.event))]]
    names = ", ".join(f'"{name}"' for name in predicted)
    return replace(
        report,
        model=f'predictions in {names} of the outcomes in "{observed}"',
        r_setup=r_code.columns_setup(observed, predicted, report.levels or [str(report.event)], weights),
    )


def _in_order(data: pd.DataFrame, name: str, levels: Sequence[str], *, ordered: bool) -> pd.DataFrame:
    if name not in data:
        raise DataError(f"There is no column {name!r}. {hint(name, data.columns, 'The file has')}")
    found = as_factor(data[name], name, missing=True).drop_unused()
    if unknown := [level for level in found.levels if level not in levels]:
        raise DataError(
            f"{name!r} has the value {unknown[0]!r}, which is not among the levels {listing(levels)}."
        )
    codes = found.lookup([list(levels).index(level) for level in found.levels], -1).astype(int)
    return data.assign(**{name: pd.Categorical.from_codes(codes, list(levels), ordered=ordered)})


def _ordinal(data: pd.DataFrame, formula: str) -> pd.DataFrame:
    """Numbers have an order of their own, and text has none."""
    response, name = response_of(formula, data), r_model.outcome_column(formula)
    if response.text:
        raise DataError(
            f"The outcome {response.name!r} is text, whose order is unknown. List {listing(response.levels)} "
            "from lowest to highest, with commas between, in --levels."
        )
    if response.kind != "numeric" or name is None:
        return data
    return _in_order(data, name, as_factor(response.values, name).levels, ordered=True)


def _with_binary_outcome(data: pd.DataFrame, formula: str, event: str | None) -> pd.DataFrame:
    """The data with ``event`` as the outcome's second level. R would pool any third level with the event."""
    response = response_of(formula, data)
    if response.kind == "matrix":
        return data
    values = response.values
    outcomes = pd.Categorical.from_codes(values, response.levels) if response.kind == "factor" else values
    levels = as_factor(outcomes, response.name).drop_unused().levels
    if len(levels) != 2:
        raise DataError(
            f"The outcome {response.name!r} must have two values, but has {len(levels)}: "
            f"{', '.join(map(repr, levels[:5]))}{', ...' * (len(levels) > 5)}. "
            "For ordinal or nominal levels, counts or measurements, choose a --family."
        )
    name = r_model.outcome_column(formula)
    if event is None or name is None:
        if response.kind == "numeric" and levels != ("0", "1"):
            raise DataError(
                f"The outcome {response.name!r} is {levels[0]} or {levels[1]}. Name one with --event."
            )
        return data
    values, event = binary_outcomes(data[name], event)
    other = next(
        level for level in as_factor(data[name], name, missing=True).drop_unused().levels if level != event
    )
    codes = pd.Series(values).fillna(-1).astype(int)
    return data.assign(**{name: pd.Categorical.from_codes(codes, [other, event])})
