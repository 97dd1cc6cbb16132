"""pycal's answers to the vglm suites."""

from typing import Any

import pandas as pd

import pycal
from rparity.ports.pycal_port._categorical import first_rows, printed, shared_quantities


def _separated(fit: pycal.VglmFit) -> dict[str, Any]:
    return {
        "separated_coefficients": fit.coefficients,
        "separated_errors": fit.std_errors,
        "separated_deviance": fit.deviance,
    }


def vglm(data: pd.DataFrame, formula: str, control: dict[str, Any] | None, **options: Any) -> dict[str, Any]:
    fit = pycal.vglm(formula, data, **options, **(control or {}))
    complete = data.loc[fit.design.index]
    link_scale = fit.predict(complete, se_fit=True)
    return {
        **shared_quantities(fit),
        **_separated(fit),
        **{
            f"{kind}_residuals": first_rows(fit.residuals(kind))
            for kind in ("working", "pearson", "response")
        },
        "labels": [*fit.coefficients.index, *fit.linear_predictors.columns],
        "iterations": fit.iterations,
        "predictions": first_rows(fit.predict(complete, type="response")),
        "link_predictions": first_rows(link_scale["fit"]),
        "link_errors": first_rows(link_scale["se_fit"]),
        "hatvalues": first_rows(fit.hatvalues()),
        "hauck_donner": fit.hdeff(derivative=1) * fit.std_errors,
        "summary": printed(fit.summary(), "^Coef"),
    }


def vglm_inference(
    formula: str, smaller: str, level: float, control: dict[str, Any] | None, **options: Any
) -> dict[str, Any]:
    fit = pycal.vglm(formula, **options, **(control or {}))
    errors = fit.predict(se_fit=True)["se_fit"]
    if fit.fitted_values.min(axis=None) <= 0 or errors.max(axis=None) > 100:
        return _separated(fit)
    small = pycal.vglm(smaller, **options, **(control or {}))
    tables = {f"type_{kind}": pycal.anova(fit, type=kind) for kind in (1, 2, 3)}
    tables |= {"anova": pycal.anova(small, fit), "drop1": pycal.drop1(fit, test="LRT")}
    return {
        **tables,
        "lrtest": fit.lrtest(small),
        "wald": fit.confint(level=level),
        "profile": fit.confint(len(fit.coefficients) - 1, level, method="profile").to_numpy()[0],
        "text": [
            printed(tables["type_1"]),
            printed(tables["type_2"]),
            printed(tables["drop1"], "Deviance"),
        ],
        "summary": printed(fit.summary(presid=True), "^Pearson|^Coef"),
    }


def vglm_constraints(**inputs: Any) -> dict[str, Any]:
    fit = pycal.vglm(**inputs)
    return {
        "labels": [*fit.coefficients.index, *fit.coefficient_matrix],
        "iterations": fit.iterations,
        "coefficients": fit.coefficients,
        "std_errors": fit.std_errors,
        "deviance": fit.deviance,
        "slopes": fit.coefficient_matrix.to_numpy(),
        "fitted_values": fit.fitted_values.to_numpy()[:6],
        "link_errors": fit.predict(se_fit=True)["se_fit"].to_numpy()[:6],
    }
