"""pycal's answers to the glm, glm_nb and link suites."""

from typing import Any

import numpy as np
import pandas as pd

import pycal
from rparity.ports.pycal_port._regression import glm_results, table_results


def glm(newdata: pd.DataFrame | None, stride: int, **model: Any) -> dict[str, Any]:
    return glm_results(pycal.glm(**model), newdata, stride)


def glm_anova(
    formula: str,
    others: list[str] | None,
    scope: str | None,
    test: str | None,
    dispersion: float | None,
    k: float,
    **model: Any,
) -> dict[str, Any]:
    *earlier, fit = (pycal.glm(each, **model) for each in (*(others or ()), formula))
    return table_results(
        pycal.anova(fit, test=test, dispersion=dispersion),
        pycal.drop1(fit, scope, test="none" if test in (None, "Cp") else test, scale=dispersion or 0, k=k),
        pycal.anova(*earlier, fit, test=test, dispersion=dispersion) if others else None,
    )


def glm_confint(level: float, test: str, **model: Any) -> dict[str, Any]:
    fit = pycal.glm(**model)
    results = {"confint": fit.confint(level=level, test=test), "wald": fit.confint_default(level=level)}
    return results | {"odds_ratios": fit.odds_ratios(level)} if fit.family.link.name == "logit" else results


def glm_nb(newdata: pd.DataFrame | None, stride: int, **model: Any) -> dict[str, Any]:
    fit = pycal.glm_nb(**model)
    estimates = {"coefficients": fit.coefficients, "std_errors": fit.std_errors}
    shape = {"theta": fit.theta, "se_theta": fit.se_theta, "near_poisson": estimates}
    return glm_results(fit, newdata, stride) | shape


def glm_nb_tests(formula: str, smaller: str, level: float, **model: Any) -> dict[str, Any]:
    fit = pycal.glm_nb(formula, **model)
    comparison = pycal.anova(fit, pycal.glm_nb(smaller, **model))
    return {
        **table_results(pycal.anova(fit), pycal.drop1(fit, test="LRT"), None),
        "ratio_test": comparison.drop(columns=["Model", "Test", "Pr(Chi)"]),
        "ratio_test_p": comparison["Pr(Chi)"].iloc[1],
        "confint": fit.confint(level=level),
    }


def links(link: str | float, mu: np.ndarray, eta: np.ndarray) -> dict[str, Any]:
    chosen = pycal.links.make_link(link) if isinstance(link, str) else pycal.links.power(link)
    return {
        "name": chosen.name,
        "link": chosen(mu),
        "inverse": chosen.inverse(eta),
        "density": chosen.density(eta),
    }
