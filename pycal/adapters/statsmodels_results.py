"""Results of statsmodels' GLM, Logit, Probit, Poisson, OLS, WLS, MNLogit and OrderedModel."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pycal.adapters.matrices import by_level
from pycal.adapters.plain import label_of
from pycal.adapters.source import Source
from pycal.errors import DataError
from pycal.formula.data import snapshot
from pycal.formula.rows import UsedRows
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
_OF_LEVELS = ("MNLogit", "OrderedModel")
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


def from_result(result: Any) -> Source:
    """Adapt a result as a glm, keeping its own estimates and covariance."""
    model = _supported_model(result)
    if type(model).__name__ in _OF_LEVELS:
        return _with_levels(result)
    family, matrix = _family(model), np.array(model.exog, dtype=float, order="F")
    # The model holds its exposure as a logarithm.
    offsets = [part for name in ("offset", "exposure") if (part := getattr(model, name, None)) is not None]
    problem = GlmProblem(
        matrix=matrix,
        y=np.array(model.endog, dtype=float),
        weights=_prior_weights(model),
        offset=np.zeros(len(matrix)) + sum(offsets) if offsets else None,
        family=family,
        needs_start=True,
    )
    estimates, covariance = _without_aliasing(
        matrix, np.array(result.params, float), np.array(result.cov_params(), float)
    )
    found, scale = problem.at(estimates), float(result.scale)
    no_draws = ""
    if np.any(getattr(model, "freq_weights", 1) != 1):
        no_draws = "freq_weights stand for repeated rows. Refit it with one row per observation."
    elif not np.isclose(scale, 1 if family.theta else found.dispersion, rtol=1e-3, atol=0):
        no_draws = (
            f"no {family.kind} distribution goes with its scale of {scale:.4g}. Refit it without scale=."
        )
    return Source(
        solution=replace(
            found,
            estimates=estimates,
            stated_covariance=covariance,
            known_dispersion=None if result.use_t else scale,
        ),
        rows=(rows := _rows(model, len(matrix))),
        dropped=len(rows.table().index()) - len(matrix),
        event=_event(model) if family.is_binomial else None,
        library="statsmodels",
        fit=result,
        names=tuple(map(str, model.exog_names)),
        no_draws=no_draws,
    )


def _with_levels(result: Any) -> Source:
    """Only the predictions are taken. The model's ``endog`` holds codes."""
    model, probabilities = result.model, np.array(result.predict(), dtype=float)
    ordered, rows = type(model).__name__ == "OrderedModel", _rows(model, len(probabilities))
    names = model.labels if ordered else _class_names(model)
    fields = by_level(np.asarray(model.endog, dtype=float), probabilities, rows)
    fields["dropped"] = len(rows.table().index()) - len(probabilities)
    return Source(
        **fields,
        levels=tuple(map(label_of, names)),
        ordered=ordered,
        library="statsmodels",
        fit=result,
    )


def _class_names(model: Any) -> list[Any]:
    """A formula codes text as one column for each level, named like ``y[a]``."""
    given = model.data.orig_endog
    if np.ndim(given) == 2 and given.shape[1] > 1:
        columns = getattr(given, "columns", range(given.shape[1]))
        return [str(name).partition("[")[2].removesuffix("]") or name for name in columns]
    values = np.ravel(given)
    return list(values[np.unique(model.endog, return_index=True)[1]])


def _rows(model: Any, count: int) -> UsedRows:
    """A formula's model holds its frame, and every model the positions of the rows that it dropped."""
    missing = getattr(model.data, "missing_row_idx", [])
    every = pd.RangeIndex(count + len(missing))
    labels, frame = model.data.row_labels, getattr(model.data, "frame", None)
    if not isinstance(frame, pd.DataFrame) or len(frame) != len(every):
        frame = pd.DataFrame(index=every)
    return UsedRows(
        every.delete(missing) if labels is None else labels, snapshot(frame), np.delete(every, missing)
    )


def _supported_model(result: Any) -> Any:
    if not hasattr(result, "params") or not hasattr(result, "model"):
        raise DataError(
            f"This statsmodels {type(result).__name__} is not a result. Pass what its fit() returns."
        )
    name = type(result.model).__name__
    if name != "GLM" and name not in (*_MODELS, *_OF_LEVELS):
        raise DataError(
            f"statsmodels' {name} is not supported; GLM, {', '.join((*_MODELS, *_OF_LEVELS))} are. "
            "For a binary outcome, pass (outcomes, predictions)."
        )
    # With refit=True the result is an ordinary one, but for this mark.
    penalised = type(result).__name__.startswith(("L1", "Regularized")) or hasattr(result, "regularized")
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


def _prior_weights(model: Any) -> np.ndarray:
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


def _without_aliasing(
    matrix: np.ndarray, estimates: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """statsmodels spreads an effect over aliased columns; give it all to the earlier ones, as R does."""
    kept = independent_columns(matrix)
    if len(kept) == estimates.size:
        return estimates, covariance
    gathering = np.full((estimates.size, estimates.size), np.nan)
    gathering[kept] = np.linalg.lstsq(matrix[:, kept], matrix)[0]
    return gathering @ estimates, gathering @ covariance @ gathering.T
