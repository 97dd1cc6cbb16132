"""scikit-learn's fitted estimators, in R's terms."""

from typing import Any

import numpy as np

from rparity.objects.kinds import Fit


def read(value: Any) -> Any:
    if type(value).__name__ == "Pipeline":
        value = value.steps[-1][1]
    if hasattr(value, "components_") and hasattr(value, "explained_variance_"):
        return _components(value)
    if hasattr(value, "cluster_centers_") and hasattr(value, "inertia_"):
        centers = value.cluster_centers_[np.lexsort(value.cluster_centers_.T[::-1])]
        sizes = np.sort(np.bincount(value.labels_))
        return Fit(
            {"centers": centers, "inertia": value.inertia_}, main=("centers",), extras={"sizes": sizes}
        )
    if hasattr(value, "coef_") and np.squeeze(value.coef_).ndim < 2:
        return _linear(value)
    return None


def _linear(model: Any) -> Fit:
    constant = getattr(model, "fit_intercept", True)
    estimates: Any = np.concatenate([np.ravel(model.intercept_)[: int(constant)], np.ravel(model.coef_)])
    if hasattr(model, "feature_names_in_"):
        import pandas as pd

        estimates = pd.Series(estimates, ["(Intercept)"] * constant + list(model.feature_names_in_))
    return Fit({"coefficients": estimates})


def _components(model: Any) -> Fit:
    """A component's sign is arbitrary, so each is turned to make its first large loading positive."""
    sizes = np.abs(model.components_)
    first = np.argmax(sizes > 0.4 * sizes.max(axis=1, keepdims=True), axis=1)
    signs = np.sign(model.components_[np.arange(len(first)), first])
    extras = {
        "loadings": model.components_.T,
        "variances": model.explained_variance_,
        "proportions": model.explained_variance_ratio_,
    }
    quantities = {"sdev": np.sqrt(model.explained_variance_), "rotation": model.components_.T * signs}
    return Fit(quantities, main=("sdev",), extras=extras)
