"""pycal's answers to the suites of mixed models."""

from typing import Any

import numpy as np
import pandas as pd

import pycal
from rparity.ports.pycal_port._regression import printed, thin


def _fit(
    formula: str,
    method: str,
    family: str,
    reml: bool,
    n_agq: int,
    ziformula: str,
    dispformula: str,
    **model: Any,
) -> Any:
    if method == "lmer":
        return pycal.lmer(formula, reml=reml, **model)
    if method == "glmer":
        return pycal.glmer(formula, family=family, n_agq=n_agq, **model)
    if method == "glmer.nb":
        return pycal.glmer_nb(
            formula, n_agq=n_agq, **{name: each for name, each in model.items() if each is not None}
        )
    return pycal.glmm_tmb(formula, family=family, ziformula=ziformula, dispformula=dispformula, **model)


def _joined(table: pd.DataFrame) -> list[str]:
    return [" ".join(row) for row in table.fillna("NA").to_numpy()]


def lmer(newdata: pd.DataFrame | None, stride: int, printout: bool, **model: Any) -> dict[str, Any]:
    fit = _fit(**model)
    variances, effects, summary = fit.var_corr, fit.ranef_table, fit.summary()
    by_row = {
        "ranef": effects["condval"],
        "ranef_sd": effects["condsd"],
        "fitted_values": fit.fitted_values,
        "residuals": fit.residuals(),
        "pearson_residuals": fit.residuals("pearson"),
        "predictions": fit.predict(newdata, "response", allow_new_levels=True),
        "population": fit.predict(newdata, re_form="~0"),
    }
    others = {name: getattr(summary, name) for name in ("zi", "disp") if hasattr(summary, name)}
    return {
        **{
            name: getattr(fit, name)
            for name in ("coefficients", "log_lik", "aic", "bic", "df_residual", "sigma")
        },
        **{name: thin(values, stride) for name, values in by_row.items()},
        **{name: table.to_numpy()[:, :2].T.ravel() for name, table in others.items()},
        "labels": list(fit.coefficients.index),
        "std_errors": fit.std_errors.to_numpy(),
        "theta": fit.family.theta,
        "groups": _joined(variances[["grp", "var1", "var2"]]),
        "variances": variances["vcov"].to_numpy(),
        "levels": _joined(effects[["grpvar", "term", "grp"]])[::stride],
        "summary": printed(summary, ""),
    }


def glmer(**inputs: Any) -> dict[str, Any]:
    return lmer(**inputs)


def glmm_tmb(**inputs: Any) -> dict[str, Any]:
    return lmer(**inputs)


def mixed_inference(formula: str, smaller: str, level: float, profiled: bool, **model: Any) -> dict[str, Any]:
    fit = _fit(formula, **model)
    return {
        "comparison": pycal.anova(_fit(smaller, **model), fit),
        "drop1": pycal.drop1(fit, test="Chisq"),
        "anova": pycal.anova(fit),
        "wald": fit.confint("beta_", level, method="Wald"),
        "profile": fit.confint(level=level) if profiled else None,
    }


def mixed_residuals(conditional: bool, n: int, seed: int, group: str, **model: Any) -> dict[str, Any]:
    sim = pycal.simulate_residuals(_fit(**model), n=n, seed=seed, conditional=conditional)
    tests = {"dispersion": sim.test_dispersion(), "zero_inflation": sim.test_zero_inflation()}
    return {
        **{name: [test.statistic, test.p_value] for name, test in tests.items()},
        "residuals": sim.values,
        "by_group": sim.recalculate_residuals(group, seed=seed).values,
        "predictions": sim.fitted,
        "pearson": sim.test_dispersion(type="PearsonChisq").statistic,
    }


def autocorrelation(
    simulated: Any, observed: Any, rotation: Any, time: Any, x: Any, y: Any, alternative: str
) -> dict[str, Any]:
    sim = pycal.create_dharma(simulated, observed, rotation=rotation)
    temporal = sim.test_temporal_autocorrelation(time, alternative)
    spatial = sim.test_spatial_autocorrelation(x, y, alternative=alternative)
    given = sim.test_spatial_autocorrelation(
        dist_mat=np.abs(np.subtract.outer(time, time)) + np.greater.outer(x, y)
    )
    return {
        "residuals": sim.values,
        "durbin_watson": temporal.statistic,
        "durbin_watson_p": temporal.p_value,
        "moran": [spatial.statistic, *spatial.parameter.values()],
        "moran_p": spatial.p_value,
        "moran_of_distances": [given.statistic, *given.parameter.values()],
    }
