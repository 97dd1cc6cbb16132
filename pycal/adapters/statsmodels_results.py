"""Results of statsmodels' GLM, Logit, Probit, Poisson, OLS and WLS."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pycal.adapters.regression import RegressionSource
from pycal.adapters.source import Vector
from pycal.errors import DataError
from pycal.models.linear.irls import GlmProblem
from pycal.numerics.families import Family, make_family
from pycal.numerics.least_squares import independent_columns
from pycal.numerics.links import LINKS, Link, power

_MODELS = {
    "Logit": ("binomial", "logit"),
    "Probit": ("binomial", "probit"),
    "Poisson": ("poisson", "log"),
    "OLS": ("gaussian", "identity"),
    "WLS": ("gaussian", "identity"),
}
_FAMILIES = {
    "Binomial": "binomial",
    "Poisson": "poisson",
    "Gaussian": "gaussian",
    "Gamma": "Gamma",
    "InverseGaussian": "inverse.gaussian",
    "NegativeBinomial": "negative.binomial",
}
_LINKS = {
    "logit": "logit",
    "probit": "probit",
    "cauchy": "cauchit",
    "cloglog": "cloglog",
    "log": "log",
    "identity": "identity",
    "sqrt": "sqrt",
    "inversepower": "inverse",
    "inversesquared": "1/mu^2",
}


def from_result(result: Any) -> RegressionSource:
    """Adapt a result, keeping its own estimates and covariance."""
    model = _supported_model(result)
    family = _family(model)
    matrix, estimates = np.asarray(model.exog, dtype=float), np.asarray(result.params, dtype=float)
    # The model holds its exposure as a logarithm.
    offsets = [
        part for part in (getattr(model, name, None) for name in ("offset", "exposure")) if part is not None
    ]
    offset = np.zeros(len(matrix)) + sum(offsets)
    eta = matrix @ estimates + offset
    estimates, covariance = _without_aliasing(matrix, estimates, np.asarray(result.cov_params(), dtype=float))
    arrays: dict[str, Any] = {
        "y": np.array(model.endog, dtype=float),
        "weights": _prior_weights(model),
        "offset": offset,
    }
    found = GlmProblem(matrix=np.array(matrix, order="F"), family=family, **arrays).at(estimates)
    solution = replace(found, estimates=estimates, eta=eta, stated_covariance=covariance)
    labels = model.data.row_labels
    missing = getattr(model.data, "missing_row_idx", [])
    return RegressionSource(
        kind="statsmodels",
        family=family.kind,
        link=family.link.name,
        outcomes=np.asarray(model.endog, dtype=float),
        fitted=family.link.inverse(eta),
        weights=_prior_weights(model),
        index=pd.RangeIndex(len(matrix) + len(missing)).delete(missing) if labels is None else labels,
        dropped=len(missing),
        event=_event(model) if family.is_binomial else None,
        dispersion=float(result.scale),
        theta=family.theta,
        df_residual=float(result.df_resid),
        fit=result,
        solution=solution,
        names=tuple(map(str, model.exog_names)),
        wald_df=float(result.df_resid) if result.use_t else np.inf,
    )


def _supported_model(result: Any) -> Any:
    if not hasattr(result, "params") or not hasattr(result, "model"):
        raise DataError(
            f"This statsmodels {type(result).__name__} is not a result. Pass what its fit() returns."
        )
    name = type(result.model).__name__
    if name != "GLM" and name not in _MODELS:
        raise DataError(
            f"statsmodels' {name} is not supported; GLM, {', '.join(_MODELS)} are. "
            "For a binary outcome, pass (outcomes, predictions)."
        )
    penalised = type(result).__name__.startswith(("L1", "Regularized"))
    if penalised or hasattr(result, "constraints"):
        raise DataError(
            "A regularized or constrained statsmodels fit cannot be repeated by plain maximum likelihood. "
            "For a binary outcome, pass (outcomes, predictions)."
        )
    if result.model.exog is None:
        raise DataError("This statsmodels result no longer holds its data. Refit it, without remove_data().")
    return result.model


def _family(model: Any) -> Family:
    if type(model).__name__ in _MODELS:
        return make_family(*_MODELS[type(model).__name__])
    theirs = type(model.family).__name__
    if theirs not in _FAMILIES:
        raise DataError(f"statsmodels' {theirs} family is not supported; {', '.join(_FAMILIES)} are.")
    theta = 1 / float(model.family.alpha) if theirs == "NegativeBinomial" else None
    return make_family(_FAMILIES[theirs], _link(model.family.link), theta=theta)


def _link(theirs: Any) -> Link:
    name = type(theirs).__name__.lower().replace("_", "")
    if name in _LINKS:
        return LINKS[_LINKS[name]]
    if name == "power" and theirs.power > 0:
        return power(theirs.power)
    raise DataError(f"statsmodels' {type(theirs).__name__} link has no counterpart among R's links.")


def _prior_weights(model: Any) -> Vector:
    weights = np.ones(len(model.endog))
    if type(model).__name__ == "GLM":
        return weights * model.freq_weights * model.var_weights * model.n_trials
    return weights * getattr(model, "weights", 1)


def _event(model: Any) -> str:
    """With two response columns, which is how a formula codes text, statsmodels models the first."""
    names = model.endog_names
    if isinstance(names, str):
        return "1"
    return str(names[0]).partition("[")[2].removesuffix("]") or str(names[0])


def _without_aliasing(matrix: Vector, estimates: Vector, covariance: Vector) -> tuple[Vector, Vector]:
    """statsmodels spreads an effect over aliased columns; give it all to the earlier ones, as R does."""
    kept = independent_columns(matrix)
    if len(kept) == estimates.size:
        return estimates, covariance
    gathering = np.full((estimates.size, estimates.size), np.nan)
    gathering[kept] = np.linalg.lstsq(matrix[:, kept], matrix)[0]
    return gathering @ estimates, gathering @ covariance @ gathering.T
