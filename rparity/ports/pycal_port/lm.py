"""pycal's answers to the lm suites."""

from typing import Any

import pandas as pd

import pycal
from rparity.ports.pycal_port._regression import printed, shared_results, table_results, thin


def lm(newdata: pd.DataFrame | None, level: float, stride: int, **model: Any) -> dict[str, Any]:
    fit = pycal.lm(**model)
    terms = fit.predict(newdata, type="terms", se_fit=True)
    by_row = {
        "residuals": fit.residuals(),
        "se_fit": fit.predict(newdata, se_fit=True)["se_fit"],
        "confidence": fit.predict(newdata, interval="confidence", level=level),
        "prediction": fit.predict(newdata, interval="prediction", level=level),
        "terms_se": terms["se_fit"] if len(terms.columns) else terms,
    }
    return {
        **shared_results(fit, stride),
        **{name: getattr(fit, name) for name in ("sigma", "r_squared", "adj_r_squared", "fstatistic")},
        **{name: thin(values, stride) for name, values in by_row.items()},
        "confint": fit.confint(level=level),
        "summary": printed(fit.summary(), "Residuals:" if fit.df_residual > 5 else "Coefficients"),
    }


def lm_anova(
    formula: str, others: list[str] | None, scope: str | None, test: str, scale: float, k: float, **model: Any
) -> dict[str, Any]:
    *earlier, fit = (pycal.lm(each, **model) for each in (*(others or ()), formula))
    comparison = pycal.anova(*earlier, fit, test=test, scale=scale) if others else None
    return table_results(pycal.anova(fit), pycal.drop1(fit, scope, test=test, scale=scale, k=k), comparison)
