"""Tell from a call's arguments whose model it is. Another library is imported only for its own objects."""

from typing import Any, Literal

from pycal.adapters.levels import of_event
from pycal.adapters.matrices import from_matrix, is_matrix
from pycal.adapters.plain import from_predictions, label_of
from pycal.adapters.pycal_fits import from_fit, from_new_data
from pycal.adapters.source import Source
from pycal.errors import DataError
from pycal.protocol.fit import Fit

_CALLS = (
    "Pass a pycal or statsmodels fit, a scikit-learn classifier with its features and outcomes, "
    "or outcomes and predictions."
)


def as_source(
    model: Any, *data: Any, event: object = None, subset: Any = None, levels: bool | Literal["always"] = False
) -> Source:
    """Adapt the leading arguments of a diagnostic, which come in these forms:

    - ``(fit)``, from pycal or statsmodels;
    - ``(fit, new_data)``, a pycal fit's predictions for rows that it was not fitted to;
    - ``(classifier, X, y)``, a fitted scikit-learn classifier or pipeline;
    - ``(outcomes, predictions)``, of which ``subset`` may pick rows.

    ``event`` names the outcome whose probability is predicted. Where there is a probability for each of
    several levels, it picks one or a list of them, and may be left out only by a caller that takes
    ``levels``. Two levels are a binary outcome, unless it takes them "always".
    """
    is_plain = len(data) == 1 and not is_model(model)
    if is_plain and not is_matrix(data[0]):
        return from_predictions(model, data[0], event, subset)
    if subset is not None:
        raise DataError(
            "subset applies to plain outcomes and predictions. Give a model the rows that you want."
        )
    source = from_matrix(model, data[0]) if is_plain else _from_model(model, data, event)
    if source.has_levels:
        if event is not None or (len(source.levels) == 2 and levels != "always"):
            return of_event(source, source.levels[1] if event is None else event)
        if not levels:
            raise DataError(
                f"This needs one prediction per row, but there is one per category. Name a level, as in "
                f"event={source.levels[-1]!r}, or use category_calibration."
            )
        return source
    if event is not None and label_of(event) != source.event:
        raise DataError(
            f"This model predicts {source.event!r}, not the event {label_of(event)!r}. "
            "Refit it with the outcome recoded."
        )
    return source


def is_model(candidate: Any) -> bool:
    """Whether a first argument is anyone's model. scikit-learn knows its own by ``get_params``."""
    return (
        isinstance(candidate, Source | Fit)
        or _is_from_statsmodels(candidate)
        or hasattr(type(candidate), "get_params")
    )


def _is_from_statsmodels(candidate: Any) -> bool:
    return any(kind.__module__.startswith("statsmodels.") for kind in type(candidate).__mro__)


def _from_model(model: Any, data: tuple[Any, ...], event: object) -> Source:
    name = type(model).__name__
    if isinstance(model, Source) and not data:
        return model
    if isinstance(model, Fit) and len(data) <= 1:
        return from_new_data(model, *data) if data else from_fit(model)
    if _is_from_statsmodels(model):
        from pycal.adapters.statsmodels_results import from_result

        if data:
            raise DataError(
                "A statsmodels result comes alone. For other rows, pass (outcomes, result.predict(new_data))."
            )
        return from_result(model)
    if is_model(model) and not isinstance(model, Source | Fit):
        from pycal.adapters.classifiers import from_classifier

        if not hasattr(model, "predict_proba"):
            raise DataError(f"This {name} has no predict_proba, so it gives no probabilities to check.")
        if len(data) != 2:
            raise DataError(f"A {name} needs its data: pass (classifier, X, y).")
        return from_classifier(model, *data, event=event)
    raise DataError(f"Cannot make sense of a {name} followed by {len(data)} more arguments. {_CALLS}")
