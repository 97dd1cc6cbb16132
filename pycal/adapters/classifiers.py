"""scikit-learn classifiers and pipelines, which are refitted by cloning."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import _safe_indexing

from pycal.adapters.plain import Outcomes, label_of, level_named, paired, shared_index
from pycal.adapters.source import Source, Vector
from pycal.errors import DataError, FitError
from pycal.formula.vectors import as_factor


@dataclass(frozen=True, kw_only=True, eq=False)
class ClassifierSource(Source):
    """A fitted classifier with the kept rows of its ``features``. ``column`` is the event's class number."""

    features: Any = field(repr=False)
    column: int

    def refit(self, rows: NDArray[np.integer] | None = None, outcomes: Vector | None = None) -> Vector:
        """Fit a clone, and predict every row."""
        is_event = (self.outcomes if outcomes is None else outcomes) == 1
        # The clone sees the user's own labels, which settings such as class_weight may name.
        labels = self.fit.classes_[np.where(is_event, self.column, 1 - self.column)]
        features = self.features
        if rows is not None:
            features, labels = _safe_indexing(features, rows), labels[rows]
        if np.all(labels == labels[0]):
            raise FitError("The classifier cannot be refitted to rows that all have the same outcome.")
        try:
            predictions = clone(self.fit).fit(features, labels).predict_proba(self.features)
        except ValueError as error:
            raise FitError(f"The classifier could not be refitted: {error}") from error
        return np.asarray(predictions[:, self.column], dtype=float)


def from_classifier(classifier: Any, features: Any, outcomes: Any, event: object = None) -> Source:
    """Adapt a fitted binary classifier. Rows without an outcome are dropped."""
    name = type(classifier).__name__
    try:
        predictions = np.asarray(classifier.predict_proba(features), dtype=float)
    except NotFittedError as error:
        raise DataError(f"This {name} is not fitted yet. Call its fit method first.") from error
    except ValueError as error:
        raise DataError(f"This {name} cannot predict from these features: {error}") from error
    classes = tuple(label_of(label) for label in classifier.classes_)
    if len(classes) != 2:
        raise DataError(
            f"This {name} has {len(classes)} classes, where two are needed. To check one class against the "
            "rest, pass (y == that class, its column of predict_proba)."
        )
    column = 1 if event is None else classes.index(level_named(event, classes))
    coded = _coded(outcomes, classes, column)
    if coded.values.size != len(predictions):
        raise DataError(f"There are {len(predictions)} rows of features but {coded.values.size} outcomes.")
    fitted = np.ascontiguousarray(predictions[:, column])
    pairs = paired(coded, fitted, shared_index(features, outcomes, fitted.size))
    if pairs.dropped:
        features = _safe_indexing(features, np.flatnonzero(~np.isnan(coded.values + fitted)))
    known: dict[str, Any] = vars(pairs) | {"kind": "scikit-learn", "fit": classifier}
    return ClassifierSource(**known, features=features, column=column)


def _coded(outcomes: Any, classes: tuple[str, ...], column: int) -> Outcomes:
    factor = as_factor(outcomes, "outcomes", missing=True).drop_unused()
    as_digit = {"FALSE": "0", "TRUE": "1"}
    known = [as_digit.get(label, label) for label in classes]
    numbers = []
    for level in factor.levels:
        if as_digit.get(level, level) not in known:
            raise DataError(f"The outcome {level!r} is not one of the classifier's classes, {classes}.")
        numbers.append(known.index(as_digit.get(level, level)) == column)
    return Outcomes(np.array([*numbers, np.nan])[factor.codes], classes[column])
