"""pycal's answers to the suites of boot, rlm and mantelhaen_test."""

from typing import Any

import numpy as np

import pycal
from rparity.ports.pycal_port._fits import fitted
from rparity.ports.pycal_port._regression import thin


def boot(R: int, method: str, level: float, seed: int, strata: str | None, **model: Any) -> dict[str, Any]:
    def limits(made: pycal.Bootstrap) -> dict[str, Any]:
        kinds = ("bca", "perc", "basic", "norm")
        return {kind: made.confint(level=level, type=kind).to_numpy().squeeze() for kind in kinds}

    fit = fitted(**model)
    made = pycal.Boot(fit, R=R, method=method, seed=seed)
    groups = None if strata is None else model["data"].loc[fit.design.index, strata]
    of_data = pycal.boot(
        fit.fitted_values.to_numpy(), lambda y, i: np.mean(y[i] ** 2), R, strata=groups, seed=seed
    )
    of_fit = pycal.Boot(fit, lambda refit: (refit.residuals("pearson") ** 2).sum(), 10, method, seed=seed)
    return {
        "summary": made.summary(),
        "limits": limits(made),
        "of_data": limits(of_data),
        "of_fit": of_fit.t.to_numpy()[:, 0],
    }


def rlm(options: dict[str, Any] | None, stride: int, **model: Any) -> dict[str, Any]:
    fit = fitted("rlm", None, **model, **options or {})
    names = ("coefficients", "std_errors", "s", "iterations", "converged")
    by_row = {"w": thin(fit.w, stride), "residuals": thin(fit.residuals(), stride)}
    return {name: getattr(fit, name) for name in names} | by_row


def mantelhaen_test(**inputs: Any) -> dict[str, Any]:
    found = pycal.mantelhaen_test(**inputs)
    names = ("statistic", "df", "p_value", "estimate", "conf_int")
    return {name: getattr(found, name) for name in names if hasattr(found, name)}
