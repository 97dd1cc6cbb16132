"""pycal's scaled residuals and their tests."""

from typing import Any

import numpy as np

import pycal
from pycal.residuals.quantiles import quantile_test as quantiles_along
from pycal.residuals.quantiles import scaled_ranks


def simulate_residuals(
    data: Any,
    formula: str,
    family: str,
    link: str | None,
    weights: str | None,
    n: int,
    refit: bool,
    integer_response: bool | None,
    **options: Any,
) -> dict[str, Any]:
    fit: pycal.Fit
    if family == "lm":
        fit = pycal.lm(formula, data, weights=weights)
    elif family == "negative.binomial":
        fit = pycal.glm_nb(formula, data, weights=weights)
    else:
        fit = pycal.glm(formula, data, family=family, link=link, weights=weights)
    sim = pycal.simulate_residuals(
        fit,
        n=n,
        refit=refit,
        integer_response=integer_response,
        seed=options["seed"],
        method=options["method"],
    )
    answers = _tests(sim, **options)
    if fit.df_residual:
        answers["pearson"] = _pair(sim.test_dispersion(options["alternative"], type="PearsonChisq"))
        answers["pearson_separated"] = answers["pearson"][0]
    return answers


def create_dharma(
    simulated: Any, observed: Any, fitted: Any, integer_response: bool, **options: Any
) -> dict[str, Any]:
    sim = pycal.create_dharma(
        simulated,
        observed,
        fitted,
        integer_response=integer_response,
        seed=options["seed"],
        method=options["method"],
    )
    return _tests(sim, **options)


def quantile_test(residuals: Any, predictor: Any, quantiles: Any, rank: bool) -> dict[str, Any]:
    test = quantiles_along(residuals, scaled_ranks(predictor) if rank else predictor, quantiles)
    shown = np.arange(5) * (len(residuals) - 1) // 4
    return {
        "p_value": test.p_value,
        "p_values": test.p_values.to_numpy(),
        "curves": test.curves.to_numpy()[shown].T.ravel(),
        "std_errors": test.std_errors.to_numpy()[shown].T.ravel(),
    }


def _tests(
    sim: "pycal.SimulatedResiduals",
    seed: int,
    method: str,
    alternative: str,
    margin: str,
    outlier_type: str,
    n_boot: int,
    group: Any,
    aggregate_by: str,
    sel: Any,
) -> dict[str, Any]:
    aggregate: Any = np.max if aggregate_by == "max" else aggregate_by
    sim = sim.recalculate_residuals(group, aggregate_by=aggregate, sel=sel, seed=seed, method=method)
    outliers = sim.test_outliers(alternative, margin=margin, type=outlier_type, n_boot=n_boot, seed=seed)
    dispersion = sim.test_dispersion(alternative)
    return {
        "residuals": sim.scaled_residuals.to_numpy(),
        "uniformity": _pair(sim.test_uniformity(alternative)),
        "outliers": [*_pair(outliers), *(outliers.conf_int or ())],
        "dispersion": dispersion.statistic,
        "dispersion_p": dispersion.p_value,
        "zero_inflation": _pair(sim.test_zero_inflation(alternative)),
    }


def _pair(test: "pycal.HypothesisTest") -> list[float]:
    return [test.statistic, test.p_value]
