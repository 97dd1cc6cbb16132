"""The report on a data file, as ``pycal report`` makes it."""

from dataclasses import replace
from typing import Any

import pandas as pd

from pycal.adapters.plain import binary_outcomes
from pycal.checks import collected_warnings, hint
from pycal.errors import DataError
from pycal.formula.design import response_of
from pycal.formula.vectors import as_factor
from pycal.models.linear.glm import glm
from pycal.report import r_code
from pycal.report.result import CalibrationReport, calibration_report


def report_on_formula(
    data: pd.DataFrame, formula: str, family: str, link: str | None, event: str | None, **options: Any
) -> CalibrationReport:
    """Fit a model to the rows, and validate it internally."""
    with collected_warnings() as notes:
        if family == "binomial":
            data = _with_binary_outcome(data, formula, event)
        fit = glm(formula, data, family=family, link=link)
    return replace(calibration_report(fit, event=event, **options), notes=tuple(notes))


def report_on_columns(
    data: pd.DataFrame, observed: str, predicted: str, event: str | None, **options: Any
) -> CalibrationReport:
    """Validate a column of predictions against a column of outcomes."""
    for name in (observed, predicted):
        if name not in data:
            raise DataError(f"There is no column {name!r}. {hint(name, data.columns, 'The file has')}")
    try:
        report = calibration_report(data[observed], data[predicted], event=event, **options)
    except DataError as error:
        raise DataError(f"With outcomes in {observed!r} and predictions in {predicted!r}: {error}") from None
    return replace(
        report,
        model=f'predictions in "{predicted}" of the outcomes in "{observed}"',
        r_setup=r_code.columns_setup(observed, predicted, str(report.event)),
    )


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
            "For counts or measurements, choose a --family."
        )
    name = r_code.outcome_column(formula)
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
