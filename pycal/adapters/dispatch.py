"""Tell from a call's arguments whose model it is. Another library is imported only for its own objects."""

from typing import Any

from pycal.adapters.plain import from_predictions, label_of
from pycal.adapters.source import Source
from pycal.errors import DataError
from pycal.protocol.fit import Fit

_CALLS = (
    "Pass a pycal or statsmodels fit, a scikit-learn classifier with its features and outcomes, "
    "or outcomes and predictions."
)


def as_source(model: Any, *data: Any, event: object = None, subset: Any = None) -> Source:
    """Adapt the leading arguments of a diagnostic, which come in these forms:

    - ``(fit)``, from pycal or statsmodels;
    - ``(fit, new_data)``, a binary pycal fit's predictions for rows that it was not fitted to;
    - ``(classifier, X, y)``, a fitted scikit-learn classifier or pipeline;
    - ``(outcomes, predictions)``, of which ``subset`` may pick rows.

    ``event`` names the outcome whose probability is predicted.
    """
    if len(data) == 1 and not (isinstance(model, Source | Fit) or hasattr(model, "predict")):
        return from_predictions(model, data[0], event, subset)
    if subset is not None:
        raise DataError(
            "subset applies to plain outcomes and predictions. Give a model the rows that you want."
        )
    source = _from_model(model, data, event)
    if event is not None and label_of(event) != source.event:
        raise DataError(
            f"This model predicts {source.event!r}, not the event {label_of(event)!r}. "
            "Refit it with the outcome recoded."
        )
    return source


def _from_model(model: Any, data: tuple[Any, ...], event: object) -> Source:
    name = type(model).__name__
    if isinstance(model, Source) and not data:
        return model
    if isinstance(model, Fit) and len(data) <= 1:
        from pycal.adapters.pycal_fits import from_fit, from_new_data

        return from_new_data(model, *data) if data else from_fit(model)
    if type(model).__module__.startswith("statsmodels."):
        from pycal.adapters.statsmodels_results import from_result

        if data:
            raise DataError(
                "A statsmodels result comes alone. For other rows, pass (outcomes, result.predict(new_data))."
            )
        return from_result(model)
    if hasattr(model, "get_params"):
        from pycal.adapters.classifiers import from_classifier

        if not hasattr(model, "predict_proba"):
            raise DataError(f"This {name} has no predict_proba, so it gives no probabilities to check.")
        if len(data) != 2:
            raise DataError(f"A {name} needs its data: pass (classifier, X, y).")
        return from_classifier(model, *data, event=event)
    raise DataError(f"Cannot make sense of a {name} followed by {len(data)} more arguments. {_CALLS}")
