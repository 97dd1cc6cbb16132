"""The response of a linear or generalised linear model, checked against its family."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pycal.checks import warn
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.frame import row_label
from pycal.formula.pairing import on_rows
from pycal.formula.values import require_order
from pycal.formula.vectors import as_numbers
from pycal.numerics.families import Family, is_binary

_WHOLE_NUMBER_SLACK = 1e-3


Coded = dict[str, Any]
"""A problem's ``y``, with its ``weights`` (None where all are one) and any binomial ``trials``."""


def read_response(design: Design, family: Family) -> Coded:
    """The formula's response. For a binomial family, a factor's first level is failure."""
    response = design.response
    assert response is not None
    if response.kind != "factor":
        return _checked(design, family, response.values, design.weights)
    if not family.is_binomial:
        raise DataError(
            f"The response {response.name!r} is text or a factor, but the {family.name} family needs "
            "numbers. For two classes use glm with family='binomial'; for more, polr or vglm."
        )
    require_order(response.name, response.levels, response.text)
    return _checked(design, family, (response.values != 0).astype(float), design.weights) | {
        "from_factor": True
    }


def new_response(design: Design, family: Family, weights: np.ndarray | None, y: ArrayLike) -> Coded:
    """Another response: a vector like the problem's, which has ``weights``, or successes and failures."""
    y = on_rows(y, design.index, "y", "the fit")
    is_matrix = np.ndim(y) == 2
    values = (
        np.array([as_numbers(part, "y") for part in np.asarray(y).T]).T if is_matrix else as_numbers(y, "y")
    )
    if len(values) != design.nobs:
        raise DataError(
            f"The model was fitted to {design.nobs} rows, but the new response has {len(values)}."
        )
    return _checked(design, family, values.copy(), design.weights if values.size > len(values) else weights)


def levels_of(design: Design, family: Family) -> tuple[str, ...]:
    """The labels of a binomial response, of which the first is failure."""
    response = design.response
    if not (family.is_binomial and response):
        return ()
    return (
        ("failure", response.levels[0] or "success")
        if response.kind == "matrix"
        else response.levels or ("0", "1")
    )


def _checked(design: Design, family: Family, values: np.ndarray, weights: np.ndarray | None) -> Coded:
    name = design.spec.response_name
    if values.ndim == 2 and values.shape[1] > 1:
        if values.shape[1] > 2 or not family.is_binomial:
            wanted = "one column, or two for successes and failures" if family.is_binomial else "one column"
            raise DataError(
                f"The response {name!r} has {values.shape[1]} columns, "
                f"but the {family.name} family takes {wanted}."
            )
        coded = _counts(design, family, values, weights)
    elif family.is_binomial:
        coded = _proportions(design, family, values.ravel(), weights)
    else:
        coded = {"y": values.ravel(), "weights": weights}
        if family.kind in ("Gamma", "inverse.gaussian"):
            _refuse(design, family, coded["y"], coded["y"] <= 0, "positive values")
        elif family.kind in ("poisson", "quasipoisson", "negative.binomial"):
            _refuse(design, family, coded["y"], coded["y"] < 0, "counts of zero or more")
    if coded["weights"] is not None and not coded["weights"].any():
        raise DataError(
            f"Every row of {name!r} has a weight of zero or no trials, so there is nothing to fit."
        )
    return coded


def _proportions(design: Design, family: Family, y: np.ndarray, weights: np.ndarray | None) -> Coded:
    if weights is not None:
        y = np.where(weights == 0, 0.0, y)
    elif is_binary(y):
        return {"y": y, "weights": None}
    _refuse(design, family, y, (y < 0) | (y > 1), "values from 0 to 1, or cbind(successes, failures)")
    if family.kind == "binomial" and _has_fractions(y if weights is None else y * weights):
        warn("non-integer #successes in a binomial glm: the AIC rounds them")
    return {"y": y, "weights": weights}


def _counts(design: Design, family: Family, counts: np.ndarray, weights: np.ndarray | None) -> Coded:
    successes, failures = counts.T
    lowest = np.minimum(successes, failures)
    _refuse(design, family, lowest, lowest < 0, "successes and failures of zero or more")
    if family.kind == "binomial" and _has_fractions(counts):
        warn("non-integer counts in a binomial glm: the AIC rounds them")
    trials = successes + failures
    shares = successes / (trials + (trials == 0))
    return {"y": shares, "weights": trials if weights is None else trials * weights, "trials": trials}


def _has_fractions(counts: np.ndarray) -> bool:
    return bool(np.abs(counts - np.rint(counts)).max() > _WHOLE_NUMBER_SLACK)


def _refuse(design: Design, family: Family, values: np.ndarray, wrong: np.ndarray, wanted: str) -> None:
    first = wrong.argmax()
    if wrong[first]:
        raise DataError(
            f"The response {design.spec.response_name!r} is {values[first]:g} "
            f"in row {row_label(design.index, wrong)}, but the {family.name} family needs {wanted}."
        )
