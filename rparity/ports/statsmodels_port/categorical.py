"""Ordinal, multinomial and logistic models, with OrderedModel, MNLogit and Logit."""

import re
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from rparity.compare.labels import INTERCEPT
from rparity.errors import NotOffered
from rparity.objects import unfold
from rparity.ports.statsmodels_port._design import Design, build_design, refuse_given

_DISTRIBUTIONS = {
    "logistic": stats.logistic,
    "probit": stats.norm,
    "loglog": stats.gumbel_r,
    "cloglog": stats.gumbel_l,
    "cauchit": stats.cauchy,
}
_FIRST_ROWS = 6


def _ordinal(design: Design, method: str) -> tuple[Any, dict[str, Any]]:
    """The fit, and its quantities with cut points in place of statsmodels' logarithms of gaps."""
    if INTERCEPT not in design.x or design.x.shape[1] == 1:
        raise NotOffered("OrderedModel needs slopes, and has no model without an intercept")
    rows, levels = design.repeated()
    names = [str(level) for level in design.counts()]
    y = pd.Series(pd.Categorical.from_codes(levels, names, ordered=True))
    x = design.x.drop(columns=INTERCEPT).iloc[rows].reset_index(drop=True)
    model = OrderedModel(y, x, design.offset[rows], _DISTRIBUTIONS[method])
    rough = model.fit(method="bfgs", maxiter=500, disp=False, skip_hessian=True)
    fit = model.fit(rough.params, method="newton", maxiter=10, disp=False)
    return fit, dict(unfold(fit).quantities)


def _probabilities(fit: Any, design: Design) -> np.ndarray:
    x = design.x.drop(columns=INTERCEPT).to_numpy()
    return fit.model.predict(fit.params.to_numpy(), x, design.offset)[:_FIRST_ROWS]


def polr(*, method: str, **model: Any) -> dict[str, Any]:
    design = build_design(**model)
    if design.response.dtype.kind in "iuf" or design.response.nunique() < 3:
        raise ValueError("The response must be a factor with three or more levels.")
    fit, found = _ordinal(design, method)
    del found["vcov"]
    return found | {"fitted_values": _probabilities(fit, design), "aic": fit.aic, "bic": fit.bic}


def polr_tightened(**inputs: Any) -> dict[str, Any]:
    return polr(**inputs)


def vglm(
    *, family: str, link: Any, parallel: Any, reverse: Any, ref_level: Any, control: Any, **model: Any
) -> dict[str, Any]:
    refuse_given(control=control)
    design = build_design(**model)
    if (design.weights == 0).any() or not design.counts().any(axis=1).all():
        raise NotOffered("vglm refuses empty rows, which repeating the rows leaves out")
    if family == "multinomial" and not parallel:
        found = _multinomial(design, ref_level)
    elif family == "propodds" or (family == "cumulative" and parallel is True):
        found = _cumulative(design, link or "logitlink", family == "propodds" if reverse is None else reverse)
    else:
        raise NotOffered("statsmodels has the multinomial and the parallel cumulative model only")
    # With a row of counts, R adds the multinomial constant and measures from the saturated model.
    if design.response.ndim == 1:
        found |= {"log_lik": found["kernel"], "deviance": -2 * found["kernel"]}
    return found


def _multinomial(design: Design, reference: str | int | None) -> dict[str, Any]:
    refuse_given(offset=design.offset if design.offset.any() else None)
    names, (rows, levels) = list(design.counts()), design.repeated()
    base = names.index(reference) if isinstance(reference, str) else (reference or len(names)) - 1
    order = [base, *(level for level in range(len(names)) if level != base)]
    x = design.x.iloc[rows].reset_index(drop=True)
    fit = sm.MNLogit(np.argsort(order)[levels], x).fit(method="newton", maxiter=100, disp=False)
    found = unfold(fit).quantities
    estimates = {name: found[name] for name in ("coefficients", "std_errors")}
    if len(names) == 2:
        estimates = {name: values.set_axis(x.columns) for name, values in estimates.items()}
    probabilities = fit.predict(design.x.to_numpy()[:_FIRST_ROWS])[:, np.argsort(order)]
    return estimates | {"fitted_values": probabilities, "kernel": fit.llf}


def _cumulative(design: Design, link: str, reverse: bool) -> dict[str, Any]:
    refuse_given(offset=design.offset if design.offset.any() else None)
    method = {"logitlink": "logistic", "clogloglink": "loglog" if reverse else "cloglog"}.get(link)
    fit, found = _ordinal(design, method or link.removesuffix("link"))
    cuts = len(found["zeta"])
    labels = [
        *found["coefficients"].index,
        *(f"{INTERCEPT}:{j + 1}" if cuts > 1 else INTERCEPT for j in range(cuts)),
    ]
    coefficients = np.concatenate([found["coefficients"], -found["zeta"]]) * (1 if reverse else -1)
    return {
        "coefficients": pd.Series(coefficients, labels),
        "std_errors": found["std_errors"].set_axis(labels),
        "fitted_values": _probabilities(fit, design),
        "kernel": fit.llf,
    }


def lrm(*, penalty: Any, fit_options: Any, anova_options: Any, **model: Any) -> dict[str, Any]:
    refuse_given(penalty=penalty, fit_options=fit_options)
    design = build_design(**model)
    if not all(re.fullmatch(r"[\w.]+", term) and not term.endswith(".L") for term in design.terms):
        raise NotOffered("rms codes and labels ordered factors, functions and interactions in its own way")
    names, (rows, levels) = list(design.counts()), design.repeated()
    factors = model["data"].filter(design.terms).select_dtypes("category")
    unused = any(column.nunique() < len(column.cat.categories) for _, column in factors.items())
    if len(names) < 2 or unused or np.linalg.matrix_rank(design.x) < design.x.shape[1]:
        raise ValueError("The outcome is constant, a level is unused or the columns are dependent.")
    if len(names) == 2:
        logit = sm.Logit(levels, design.x.iloc[rows].reset_index(drop=True), offset=design.offset[rows])
        fit = logit.fit(disp=False, maxiter=100)
        return {
            "coefficients": fit.params,
            "std_errors": fit.bse,
            "aic": fit.aic,
            "linear_predictors": (design.x @ fit.params).to_numpy()[:50],
        }
    fit, found = _ordinal(design, "logistic")
    labels = [*found["coefficients"].index, *(f"y>={_level(name)}" for name in names[1:])]
    return {
        "coefficients": pd.Series(np.concatenate([found["coefficients"], -found["zeta"]]), labels),
        "std_errors": found["std_errors"].set_axis(labels),
        "aic": fit.aic,
    }


def _level(name: Any) -> str:
    return f"{name:g}" if isinstance(name, float) else str(name)
