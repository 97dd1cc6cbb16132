"""scikit-learn classifiers and pipelines, which are refitted by cloning."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from pycal.adapters.matrices import by_level, coded, in_order
from pycal.adapters.plain import Predictions, label_of, level_named, paired
from pycal.adapters.source import Source
from pycal.errors import DataError, FitError
from pycal.formula.data import is_table, snapshot
from pycal.formula.pairing import labels_of, line_up
from pycal.formula.rows import UsedRows
from pycal.formula.values import Factor
from pycal.formula.vectors import as_factor
from pycal.protocol.problem import Problem, Solution

# Solvers stop early, so the same rows in another order move a probability by up to about this much.
_SAME_FIT = 0.005


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClassifierProblem(Problem):
    """The matrix's one column holds each row's position in ``features``."""

    classifier: Any  # not fitted
    features: Any
    labels: Any  # the user's own, which settings such as class_weight may name, in the order of the codes

    def solve(self, start: Solution | None = None) -> Predictions:
        if not np.ptp(self.y):
            raise FitError("The classifier cannot be refitted to rows that all have the same outcome.")
        features, rows = self.features, self.matrix[:, 0]
        if isinstance(features, list | tuple):
            taken = [features[row] for row in rows]
        else:
            taken = (
                features.take(rows)
                if isinstance(features, pd.DataFrame | pd.Series | pa.Table)
                else features[rows]
            )
        try:
            again = clone(self.classifier).fit(taken, self.labels[self.y.astype(np.intp)])
            predictions = np.asarray(again.predict_proba(features), dtype=float)
        except ValueError as error:
            raise FitError(f"The classifier could not be refitted: {error}") from error
        if len(again.classes_) < len(self.labels):
            raise FitError("The classifier was refitted to rows that lack one of its classes.")
        columns = [list(again.classes_).index(label) for label in self.labels]
        return Predictions.of(self, predictions[:, columns[1] if self.family else columns])


class ClassifierSource(Source):
    def require_refit(self, method: str) -> None:
        if self._obstacle:
            raise DataError(f"{method} refits the classifier, but {self._obstacle}")

    @cached_property
    def _obstacle(self) -> str:
        parts, clones = ([each, *each.get_params().values()] for each in (self.fit, clone(self.fit)))
        # A frozen estimator is its own clone.
        if any(
            part is own and hasattr(part, "get_params") and not isinstance(part, type)
            for part, own in zip(parts, clones, strict=False)
        ):
            return "it is or holds a FrozenEstimator, which is never fitted again. Pass the estimator itself."
        problem = self.solution.problem
        again = problem.solve().mean(problem)
        # Where two refits differ from each other, the classifier is random and nothing can be told.
        if np.abs(again - self.fitted).max() > _SAME_FIT and np.allclose(
            again, problem.solve().mean(problem)
        ):
            return (
                "fitting it to these rows gives other predictions. It was fitted to other rows, in another "
                "order, or with sample_weight. Pass its own training data, or (outcomes, predictions)."
            )
        return ""


def from_classifier(classifier: Any, features: Any, outcomes: Any, event: object = None) -> Source:
    """Adapt a fitted classifier. Rows without an outcome are dropped."""
    name = type(classifier).__name__
    features, outcomes = line_up(
        X=features.tocsr(copy=True) if issparse(features) else snapshot(features), y=outcomes
    )
    try:
        predictions = np.asarray(classifier.predict_proba(features), dtype=float)
    except NotFittedError as error:
        raise DataError(f"This {name} is not fitted yet. Call its fit method first.") from error
    except ValueError as error:
        raise DataError(f"This {name} cannot predict from these features: {error}") from error
    classes = tuple(label_of(label) for label in classifier.classes_)
    if len(classes) < 2:
        raise DataError(f"This {name} was fitted to a single class, {classes[0]!r}.")
    factor = as_factor(outcomes, "outcomes", missing=True)
    if factor.codes.size != len(predictions):
        raise DataError(f"There are {len(predictions)} rows of features but {factor.codes.size} outcomes.")
    rows = UsedRows(labels_of(factor.codes, features, outcomes), features if is_table(features) else None)
    own = {"classifier": clone(classifier), "features": features}
    if len(classes) > 2:
        levels = in_order(classes, factor)
        columns = [classes.index(level) for level in levels]
        own["labels"] = np.asarray(classifier.classes_)[columns]
        fields = by_level(coded(factor, levels), predictions[:, columns], rows, ClassifierProblem, **own)
        fields |= {"levels": levels, "ordered": factor.ordered}
    else:
        column = 1 if event is None else classes.index(level_named(event, classes))
        own["labels"] = np.asarray(classifier.classes_)[[1 - column, column]]
        fields = paired(
            _events(factor, classes, column), predictions[:, column], rows, ClassifierProblem, **own
        )
        fields["event"] = classes[column]
    return ClassifierSource(**fields, library="scikit-learn", fit=classifier)


def _events(outcomes: Factor, classes: tuple[str, ...], column: int) -> np.ndarray:
    factor = outcomes.drop_unused()
    as_digit = {"FALSE": "0", "TRUE": "1"}
    known, levels = ([as_digit.get(label, label) for label in each] for each in (classes, factor.levels))
    if unknown := [level for level in levels if level not in known]:
        raise DataError(f"The outcome {unknown[0]!r} is not one of the classifier's classes, {classes}.")
    return factor.lookup([level == known[column] for level in levels], np.nan)
