"""A Python script's variable as plain values, with fitted models unfolded.

Models are known by their attributes, so that rparity imports neither pycal nor statsmodels.
"""

import dataclasses
import datetime
import numbers
import warnings
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from rparity.scripts.outcome import Fit, Opaque

_MOST_DEPTH = 20
_SCALARS: tuple[tuple[Any, Callable[[Any], Any]], ...] = (
    (bool, bool),
    (str, str),
    (numbers.Integral, int),
    (numbers.Real | Decimal, float),
    (complex, complex),
)
_OF_MODELS = (
    "coefficients",
    "zeta",
    "theta",
    "std_errors",
    "vcov",
    "fitted_values",
    "deviance",
    "log_lik",
    "aic",
    "nobs",
    "df_residual",
)
_OF_SMOOTHERS = ("fitted_values", "enp", "s", "x", "y", "bw")


def unfold(value: Any, within: tuple[int, ...] = ()) -> Any:
    """Numbers, text, arrays, series, frames, lists and dictionaries of those, a ``Fit``, or ``Opaque``."""
    package = type(value).__module__.partition(".")[0]
    if value is None or value is pd.NA or isinstance(value, np.generic | datetime.date):
        return value
    for kind, plain in _SCALARS:
        if isinstance(value, kind):
            return plain(value)
    if len(within) > _MOST_DEPTH or id(value) in within:
        return Opaque(type(value).__name__)
    if package == "statsmodels" and hasattr(value, "params") and hasattr(value, "model"):
        return _statsmodels_fit(value)
    if package == "pycal":
        names = _OF_MODELS if hasattr(value, "coefficients") else _OF_SMOOTHERS
        if quantities := _available({name: partial(getattr, value, name) for name in names}):
            return Fit(quantities)
    if (array := _array(value, package)) is not None:
        return array
    if (fields := _fields(value)) is not None:
        return {str(name): unfold(element, (*within, id(value))) for name, element in fields.items()}
    if isinstance(value, list | tuple | range):
        return [unfold(element, (*within, id(value))) for element in value]
    return Opaque(type(value).__name__)


def _array(value: Any, package: str) -> Any:
    if package in ("polars", "pyarrow") and hasattr(value, "to_pandas"):
        value = value.to_pandas()
    elif package == "scipy" and hasattr(value, "toarray"):
        value = value.toarray()
    elif isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        value = pd.Series(value)
    if isinstance(value, pd.DataFrame):
        return _plainly_labelled(
            pd.DataFrame(value.loc[:, [_is_plain(column) for _, column in value.items()]])
        )
    if isinstance(value, pd.Series):
        return _plainly_labelled(pd.Series(value)) if _is_plain(value) else None
    if isinstance(value, np.ma.MaskedArray):
        return np.where(value.mask, np.nan, value.data)
    return np.asarray(value) if isinstance(value, np.ndarray) and _is_plain(value) else None


def _plainly_labelled(value: Any) -> Any:
    for axis, labels in enumerate(value.axes):
        if not _is_plain(labels):
            value = value.set_axis([str(label) for label in labels], axis=axis)
    value.attrs = {}
    return value


def _is_plain(values: Any) -> bool:
    """Objects of the script's own classes could not be read back."""
    if isinstance(values, pd.MultiIndex):
        return all(map(_is_plain, values.levels))
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.dtype.categories
    packages = {type(element).__module__ for element in np.ravel(values)} if values.dtype == object else ()
    return all(
        package.partition(".")[0] in ("builtins", "numpy", "pandas", "datetime") for package in packages
    )


def _fields(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return vars(value) if isinstance(value, SimpleNamespace) else None


def _available(getters: Mapping[str, Callable[[], Any]]) -> dict[str, Any]:
    """The quantities that a fit can give: a regularised one, say, has no standard errors."""
    found = {}
    for name, get in getters.items():
        try:
            with warnings.catch_warnings(action="ignore"):
                value = get()
        except (AttributeError, NotImplementedError, TypeError, ValueError):
            continue
        if value is not None and not callable(value):
            found[name] = unfold(value)
    return found


def _statsmodels_fit(fit: Any) -> Fit:
    """The quantities that statsmodels defines as R does. Its AIC is not among them."""
    model, kind = fit.model, type(fit.model).__name__
    getters: dict[str, Callable[[], Any]] = {
        "coefficients": lambda: fit.params,
        "std_errors": lambda: fit.bse,
        "vcov": lambda: fit.cov_params(),
        "fitted_values": lambda: fit.predict(),
        "log_lik": lambda: fit.llf,
        "nobs": lambda: fit.nobs,
    }
    if kind in ("OLS", "WLS", "GLM", "Logit", "Probit", "Poisson", "OrderedModel"):
        getters["df_residual"] = lambda: fit.df_resid
    if kind in ("Logit", "Probit", "OrderedModel"):
        getters["deviance"] = lambda: -2 * fit.llf
    if kind in ("OLS", "WLS"):
        getters |= {"deviance": lambda: fit.ssr, "fitted_values": lambda: fit.fittedvalues}
    elif kind == "GLM":
        getters |= {"deviance": lambda: fit.deviance, "fitted_values": lambda: fit.fittedvalues}
        has_scale = type(model.family).__name__ not in ("Binomial", "Poisson", "NegativeBinomial")
        # The two take the likelihood at different scales, and count weighted rows differently.
        if has_scale or np.any(model.iweights != 1):
            del getters["log_lik"]
        if not has_scale and np.any(model.freq_weights != 1):
            del getters["df_residual"]
    elif kind in _OTHER_PARAMETERS:
        form, parameters = _OTHER_PARAMETERS[kind]
        return Fit(_available(getters | parameters(fit)), form)
    return Fit(_available(getters))


def _estimates(
    fit: Any, labels: Any, values: np.ndarray, jacobian: np.ndarray
) -> dict[str, Callable[[], Any]]:
    """Estimates in R's form, with the covariance that follows from their derivatives."""
    labelled = labels if isinstance(fit.params, pd.Series | pd.DataFrame) else None

    def covariance() -> np.ndarray:
        return jacobian @ np.asarray(fit.cov_params()) @ jacobian.T

    return {
        "coefficients": lambda: pd.Series(values, None if labelled is None else labelled[: len(values)]),
        "std_errors": lambda: pd.Series(np.sqrt(np.diag(covariance())), labelled),
        "vcov": lambda: pd.DataFrame(covariance(), labelled, labelled),
    }


def _ordered(fit: Any) -> dict[str, Callable[[], Any]]:
    """OrderedModel keeps the first cut point and then the logarithms of the gaps."""
    parameters, slopes = np.asarray(fit.params), fit.model.k_vars
    jacobian = np.eye(len(parameters))
    jacobian[slopes:, slopes:] = np.tril(np.r_[1.0, np.exp(parameters[slopes + 1 :])])
    cuts = fit.model.transform_threshold_params(parameters)[1:-1]
    return _estimates(fit, fit.model.exog_names, parameters[:slopes], jacobian) | {"zeta": lambda: cuts}


def _multinomial(fit: Any) -> dict[str, Callable[[], Any]]:
    """MNLogit runs through the terms within each equation, and vglm the other way."""
    parameters = np.asarray(fit.params)
    equations = range(1, parameters.shape[1] + 1)
    labels = [f"{term}:{equation}" for term in fit.model.exog_names for equation in equations]
    order = np.arange(parameters.size).reshape(parameters.shape, order="F").ravel()
    return _estimates(fit, labels, parameters.ravel(), np.eye(parameters.size)[order])


def _negative_binomial(fit: Any) -> dict[str, Callable[[], Any]]:
    """The last parameter is 1 / theta."""
    parameters = np.asarray(fit.params)
    estimates = _estimates(fit, fit.model.exog_names[:-1], parameters[:-1], np.eye(parameters.size)[:-1])
    return estimates | {"theta": lambda: 1 / parameters[-1]}


_OTHER_PARAMETERS = {
    "OrderedModel": ("polr", _ordered),
    "MNLogit": ("multinomial", _multinomial),
    "NegativeBinomial": ("negbin", _negative_binomial),
    "NegativeBinomialP": ("negbin", _negative_binomial),
}
