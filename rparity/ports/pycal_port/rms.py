"""pycal's answers to the suites of R's rms package."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

import pycal
from pycal.errors import FitError

_RANKS = ["C", "Dxy", "Gamma", "Tau-a"]


def _in_snake_case(options: Mapping[str, Any] | None) -> dict[str, Any]:
    return {name.replace(".", "_"): value for name, value in (options or {}).items()}


def _fit(*, penalty: Any, fit_options: Mapping[str, Any] | None, **model: Any) -> "pycal.LrmFit":
    return pycal.lrm(**model, penalty=penalty or 0, **_in_snake_case(fit_options))


def lrm(data: pd.DataFrame, anova_options: Mapping[str, Any] | None, **model: Any) -> dict[str, Any]:
    fit = _fit(data=data, **model)
    stats, errors = fit.stats, fit.std_errors
    tests = pycal.anova(fit, **_in_snake_case(anova_options))
    some = data.dropna().head(20)
    link = fit.predict(some, se_fit=True)
    return {
        "labels": list(fit.coefficients.index),
        "coefficients": fit.coefficients,
        "std_errors": errors,
        "separated_precisions": (errors * np.r_[np.ones(fit.non_slopes), fit.x[:, 1:].std(axis=0, ddof=1)])
        ** -2,
        "correlations": fit.vcov.to_numpy() / np.outer(errors, errors),
        "deviances": np.array(fit.deviances),
        "aic": fit.aic,
        "stats": stats.drop(["Max Deriv", "P", *_RANKS]),
        "rank_stats": stats[_RANKS],
        "p_value": stats["P"],
        "linear_predictors": fit.linear_predictors.to_numpy()[:50],
        "link": link["fit"].to_numpy(),
        "link_std_errors": link["se_fit"].to_numpy(),
        "exceedance": fit.predict(some, type="fitted").to_numpy(),
        "probabilities": fit.predict(some, type="fitted.ind").to_numpy(),
        "li_shepherd_residuals": fit.residuals().to_numpy()[:20],
        "ordinary_residuals": fit.residuals("ordinary").to_numpy()[:20],
        "anova_rows": list(tests.index),
        "anova_statistics": tests["Chi-Square"].to_numpy(),
        "anova_df": tests["d.f."].to_numpy(),
        "anova_p_values": tests["P"].to_numpy(),
    }


def _proportional_odds(fitter: str, formula: str, data: pd.DataFrame, **model: Any) -> Any:
    """The model of ``lrm``, from any of the functions that fit it."""
    if fitter == "lrm":
        return _fit(formula=formula, data=data, **model)
    response, _, terms = formula.partition("~")
    formula, rows = f"ordered({response}) ~{terms}", {name: model[name] for name in ("weights", "subset")}
    return (
        pycal.polr(formula, data, **rows)
        if fitter == "polr"
        else pycal.vglm(formula, data, "propodds", **rows)
    )


def _resample(
    resampler: Callable[..., Any],
    *,
    data: pd.DataFrame,
    method: str,
    B: int,
    seed: int,
    group: str | None,
    cluster: str | None,
    options: Mapping[str, Any] | None,
    **model: Any,
) -> tuple[Any, dict[str, Any]]:
    stream = pycal.Rng(seed)
    result = resampler(
        _proportional_odds(data=data, **model),
        method=method,
        B=B,
        seed=stream,
        group=group and data[group],
        cluster=cluster and data[cluster],
        **_in_snake_case(options),
    )
    if result.n_unscored:
        # pycal leaves such rounds out and warns. Refusing here checks that they are the ones that stop R.
        raise FitError("Some resample could not be scored.")
    limits = result.table.filter(["Lower", "Upper"])
    table = result.table.drop(columns=limits.columns)
    return result, {"table": table, "limits": limits, "next_uniform": stream.runif(1)}


def validate(**inputs: Any) -> dict[str, Any]:
    return _resample(pycal.validate, **inputs)[1]


def calibrate(**inputs: Any) -> dict[str, Any]:
    result, answers = _resample(pycal.calibrate, **inputs)
    errors = [result.mean_absolute_error, result.mean_squared_error, result.quantile_absolute_error]
    return answers | {"errors": np.array(errors)}


def val_prob(p: Any, y: Any, logit: Any, data: pd.DataFrame | None, formula: str | None) -> dict[str, Any]:
    if formula is None:
        stats = pycal.val_prob(p, y, logit=logit)
    else:
        stats = pycal.val_prob(pycal.glm(formula, data, family="binomial"))
    tails = ["D:p", "U:p"]
    return {"labels": list(stats.index), "stats": stats.drop(tails), "p_values": stats[tails]}
