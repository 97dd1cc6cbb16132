"""pycal's answers to the polr suites."""

from typing import Any

import pandas as pd

import pycal
from rparity.ports.pycal_port._categorical import first_rows, printed, shared_quantities


def polr(data: pd.DataFrame, formula: str, **options: Any) -> dict[str, Any]:
    fit = pycal.polr(formula, data, **options)
    return {
        **shared_quantities(fit),
        "labels": list(fit.parameter_names),
        "zeta": fit.zeta,
        "predictions": first_rows(fit.predict(data.loc[fit.design.index], type="probs")),
        "classes": [None if pd.isna(level) else level for level in fit.predict().iloc[:20]],
        "summary": printed(fit.summary(), "oefficients"),
    }


def polr_tightened(**inputs: Any) -> dict[str, Any]:
    return polr(**inputs)


def polr_inference(formula: str, smaller: str, level: float, **options: Any) -> dict[str, Any]:
    fit = pycal.polr(formula, **options)
    comparison = pycal.anova(fit, pycal.polr(smaller, **options))
    return {
        "confint": fit.confint(level=level).to_numpy(),
        "drop1": pycal.drop1(fit, test="Chisq"),
        "anova": comparison.drop(columns=["Model", "Test", "Pr(Chi)"]).to_numpy(),
        "anova_labels": [*comparison.columns, *comparison["Model"], *comparison["Test"]],
        "anova_p": comparison["Pr(Chi)"].iloc[1],
    }
