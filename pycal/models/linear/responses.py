"""The response of a linear or generalised linear model, checked against its family."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pycal.checks import warn
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.frame import row_label
from pycal.formula.vectors import as_numbers
from pycal.numerics.families import Family, is_binary

_WHOLE_NUMBER_SLACK = 1e-3


class Outcome(NamedTuple):
    """R's ``y``, with its prior weights (None where all are one) and binomial totals."""

    y: np.ndarray
    weights: np.ndarray | None
    trials: np.ndarray | None = None

    @property
    def nobs(self) -> int:
        """The number of rows that carry weight."""
        return len(self.y) if self.weights is None else int(np.count_nonzero(self.weights))


def read_outcome(design: Design, family: Family) -> Outcome:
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
    return _checked(design, family, (response.values != 0).astype(float), design.weights)


def replace_outcome(design: Design, family: Family, old: Outcome, y: ArrayLike) -> Outcome:
    """The outcome for a new response: a vector like ``old.y``, or columns of successes and failures."""
    is_matrix = np.ndim(y) == 2
    values = (
        np.array([as_numbers(part, "y") for part in np.asarray(y).T]).T if is_matrix else as_numbers(y, "y")
    )
    if len(values) != len(old.y):
        raise DataError(f"The model was fitted to {len(old.y)} rows, but the new response has {len(values)}.")
    if is_matrix and values.shape[1] > 1:
        return _checked(design, family, values, design.weights)
    return _checked(design, family, values.copy(), old.weights)._replace(trials=old.trials)


def _checked(design: Design, family: Family, values: np.ndarray, weights: np.ndarray | None) -> Outcome:
    name = design.spec.response_name
    if values.ndim == 2 and values.shape[1] > 1:
        if values.shape[1] > 2 or not family.is_binomial:
            wanted = "one column, or two for successes and failures" if family.is_binomial else "one column"
            raise DataError(
                f"The response {name!r} has {values.shape[1]} columns, "
                f"but the {family.name} family takes {wanted}."
            )
        outcome = _counts(design, family, values, weights)
    elif family.is_binomial:
        outcome = _proportions(design, family, values.ravel(), weights)
    else:
        outcome = Outcome(values.ravel(), weights)
        if family.kind in ("Gamma", "inverse.gaussian"):
            _refuse(design, family, outcome.y, outcome.y <= 0, "positive values")
        elif family.kind in ("poisson", "quasipoisson", "negative.binomial"):
            _refuse(design, family, outcome.y, outcome.y < 0, "counts of zero or more")
    if not outcome.nobs:
        raise DataError(
            f"Every row of {name!r} has a weight of zero or no trials, so there is nothing to fit."
        )
    return outcome


def _proportions(design: Design, family: Family, y: np.ndarray, weights: np.ndarray | None) -> Outcome:
    if weights is not None:
        y = np.where(weights == 0, 0.0, y)
    elif is_binary(y):
        return Outcome(y, None)
    _refuse(design, family, y, (y < 0) | (y > 1), "values from 0 to 1, or cbind(successes, failures)")
    if family.kind == "binomial" and _has_fractions(y if weights is None else y * weights):
        warn("non-integer #successes in a binomial glm: the AIC rounds them")
    return Outcome(y, weights)


def _counts(design: Design, family: Family, counts: np.ndarray, weights: np.ndarray | None) -> Outcome:
    successes, failures = counts.T
    lowest = np.minimum(successes, failures)
    _refuse(design, family, lowest, lowest < 0, "successes and failures of zero or more")
    if family.kind == "binomial" and _has_fractions(counts):
        warn("non-integer counts in a binomial glm: the AIC rounds them")
    trials = successes + failures
    return Outcome(
        successes / (trials + (trials == 0)), trials if weights is None else trials * weights, trials
    )


def _has_fractions(counts: np.ndarray) -> bool:
    return bool(np.abs(counts - np.rint(counts)).max() > _WHOLE_NUMBER_SLACK)


def _refuse(design: Design, family: Family, values: np.ndarray, wrong: np.ndarray, wanted: str) -> None:
    first = wrong.argmax()
    if wrong[first]:
        raise DataError(
            f"The response {design.spec.response_name!r} is {values[first]:g} "
            f"in row {row_label(design.index, wrong)}, but the {family.name} family needs {wanted}."
        )
