"""pycal's answers to the smoothers' suites, and to those of the calibration curves built on them."""

import math
import warnings
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

import pycal
from rparity.suites.loess import WARNINGS

Answers = dict[str, Any]


def _with_warnings(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, list[str]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return function(*arguments, **options), [str(warning.message) for warning in caught]


def loess(
    data: pd.DataFrame, formula: str, weights: str | None, newdata: pd.DataFrame, options: Answers, se: bool
) -> Answers:
    fit, messages = _with_warnings(pycal.loess, formula, data, weights=weights, **options)
    errors = fit.predict(newdata, se_fit=True)
    return {
        **{name: getattr(fit, name) for name in ("trace_hat", "one_delta", "two_delta", "enp", "s", "df")},
        "fitted": fit.fitted_values.to_numpy(),
        "robust": fit.robust.dropna().to_numpy(),
        "warnings": ", ".join(kind for kind in WARNINGS if any(text.startswith(kind) for text in messages)),
        "predicted": fit.predict(newdata).to_numpy(),
        "predicted_with_se": errors["fit"].to_numpy(),
        "se_fit": errors["se_fit"].to_numpy(),
    }


def lowess(x: np.ndarray, y: np.ndarray, options: Answers) -> Answers:
    return vars(pycal.lowess(x, y, **options))


def optimize(
    coefficients: np.ndarray,
    interval: tuple[float, float],
    folded: bool,
    step: float,
    undefined_above: float,
    undefined: float,
    options: Answers,
) -> Answers:
    visited = []

    def f(x: float) -> float:
        visited.append(x)
        if x > undefined_above:
            return undefined
        value = reduce(lambda total, coefficient: total * x + coefficient, coefficients, 0.0)
        value = abs(value) if folded else value
        return math.floor(value / step) if step else value

    location, objective = vars(pycal.optimize(f, interval, **options)).values()
    return {"location": location, "objective": objective, "visited": visited}


def density(x: np.ndarray, options: Answers) -> Answers:
    estimate = pycal.density(x, **options)
    return {**vars(estimate), "limits": estimate.x[[0, -1]]}


def bandwidth(x: np.ndarray, rule: str, options: Answers) -> Answers:
    bw, messages = _with_warnings(getattr(pycal, f"bw_{rule}"), x, **options)
    return {"bw": bw, "warned": bool(messages)}


def cdplot(x: np.ndarray, y: pd.Categorical, at: np.ndarray, options: Answers) -> Answers:
    estimate = pycal.cdplot(x, y, **options)
    overall = pycal.density(x, **{name: value for name, value in options.items() if name != "ylevels"})
    solid = np.interp(at, overall.x, overall.y > 1e-6 * overall.y.max()) == 1
    curves = [np.where(solid, curve(at), np.nan) for curve in estimate.cumulative.values()]
    return {"levels": list(estimate.cumulative), "bw": estimate.bw, "cumulative": np.concatenate(curves)}


def _calibration(
    method: Callable[..., Any],
    data: pd.DataFrame,
    formula: str | None,
    link: str,
    weights: str | None,
    **options: Any,
) -> Answers:
    if formula is None:
        result = method(data["y"], data["p"], **options)
    else:
        result = method(pycal.glm(formula, data, family="binomial", link=link, weights=weights), **options)
    return {**vars(result), **{name: values.to_numpy() for name, values in result.table.items()}}


def loess_calibration(**inputs: Any) -> Answers:
    return _calibration(pycal.loess_calibration, **inputs)


def kernel_calibration(**inputs: Any) -> Answers:
    return _calibration(pycal.kernel_calibration, **inputs)
