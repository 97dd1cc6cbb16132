"""Analysis of deviance and single term deletions for generalised linear models."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from pycal.checks import choice, warn
from pycal.errors import DataError
from pycal.models.anova_table import AnovaTable, anova_table, falls, model_list, terms_to_drop
from pycal.models.linear.irls import GlmSolution
from pycal.models.linear.model_tests import comparison_tests, deletion_heading, require_comparable
from pycal.numerics.least_squares import LeastSquares, take_columns
from pycal.numerics.tails import chi_squared_p, f_p

if TYPE_CHECKING:
    from pycal.models.linear.glm import GlmFit

_TITLE = "Analysis of Deviance Table\n"


def sequential(fit: "GlmFit", test: str | bool | None, dispersion: float | None) -> AnovaTable:
    """What each term adds to those before it."""
    test = _chosen_test(fit, test, dispersion)
    design = fit.design
    n_terms = len(design.term_labels)
    matrices = [
        fit.x[:, :width] for width in np.searchsorted(design.assign, range(n_terms + 1), side="right")
    ]
    models = [fit.solve_submodel(x) for x in matrices[0 if test == "Rao" else 1 : -1]]
    steps = [*models, fit.solution][-n_terms:] if n_terms else []
    df = np.array([fit.df_null, *(fit.nobs - step.rank for step in steps)])
    deviances = np.array([fit.null_deviance, *(step.deviance for step in steps)])
    gains = np.maximum(falls(deviances), 0.0)
    columns = {"Df": falls(df), "Deviance": gains, "Resid. Df": df, "Resid. Dev": deviances}
    if test == "Rao":
        scores = (
            score_statistic(*pair, design.has_intercept) for pair in zip(models, matrices[1:], strict=True)
        )
        gains = columns["Rao"] = np.array([np.nan, *scores])
    heading = (
        f"{_TITLE}\nModel: {fit.family.name}, link: {fit.family.link.name}\n\n"
        f"Response: {design.spec.response_name}\n\nTerms added sequentially (first to last)\n\n"
    )
    columns |= _tests(fit, test, dispersion, gains, deviances, df)
    return anova_table(columns, ["NULL", *design.term_labels], [heading])


def compare(fits: Sequence["GlmFit"], test: str | bool | None, dispersion: float | None) -> AnovaTable:
    """Each fit against the one before it, judged by the dispersion of the largest."""
    require_comparable(fits)
    df, deviances = np.array([[fit.df_residual, fit.deviance] for fit in fits]).T
    largest = fits[df.argmin()]
    test, gains = _chosen_test(largest, test, dispersion), falls(deviances)
    columns = {"Resid. Df": df, "Resid. Dev": deviances, "Df": falls(df), "Deviance": gains}
    if test == "Rao":
        gains = columns["Rao"] = np.array([np.nan, *(_signed_score(*pair) for pair in pairwise(fits))])
    columns |= _tests(largest, test, dispersion, gains, deviances, df)
    rows = map(str, range(1, len(fits) + 1))
    return anova_table(columns, rows, [_TITLE, model_list([fit.formula for fit in fits])])


def deletions(fit: "GlmFit", scope: Any, test: str, scale: float, k: float) -> AnovaTable:
    """The fit without each term in turn."""
    test = choice(test, "test", ("none", "Rao", "LRT", "Chisq", "F"))
    if test not in ("none", "F") and not scale and math.isnan(fit.dispersion):
        raise DataError(
            "The model leaves no residual degrees of freedom to estimate the dispersion: pass scale=."
        )
    terms = terms_to_drop(fit.design.spec, scope)
    results = [(fit.rank, fit.deviance, np.nan)]
    for term in terms:
        model = fit.solve_submodel(take_columns(fit.x, np.not_equal(fit.design.assign, term)))
        score = score_statistic(model, fit.x, centred=True) if test == "Rao" else np.nan
        results.append((model.rank, model.deviance, score))
    ranks, deviances, scores = np.array(results).T
    n, df, dispersion = len(fit.y), fit.rank - ranks, scale or fit.dispersion
    columns = {"Df": df, "Deviance": deviances}
    with np.errstate(all="ignore"):
        profiled = fit.family.kind == "gaussian" and not scale
        misfits = (
            n * np.log(deviances / fit.deviance) if profiled else (deviances - fit.deviance) / dispersion
        )
        aic = fit.extract_aic(k) + misfits - k * df
        if not np.isnan(aic).all():
            columns["AIC"] = aic
        df[0] = misfits[0] = np.nan
        if test == "F":
            if fit.family.has_unit_dispersion:
                warn(f"F test assumes 'quasi{fit.family.name}' family")
            losses = np.maximum(deviances - fit.deviance, 0.0)
            columns["F value"] = np.where(df > 0, losses / df / (deviances[0] / fit.df_residual), np.nan)
            columns["Pr(>F)"] = f_p(columns["F value"], df, fit.df_residual)
        elif test != "none":
            names = ("Rao score", "scaled Rao sc.") if test == "Rao" else ("LRT", "scaled dev.")
            statistics = np.maximum(scores / dispersion if test == "Rao" else misfits, 0.0)
            columns |= {names[bool(dispersion != 1)]: statistics, "Pr(>Chi)": chi_squared_p(statistics, df)}
    rows = ["<none>", *(fit.design.term_labels[term - 1] for term in terms)]
    return anova_table(columns, rows, deletion_heading(fit.formula, scale))


def score_statistic(model: GlmSolution, x: np.ndarray, centred: bool) -> float:
    """Rao's statistic: how much of the working residuals of ``model`` the columns ``x`` explain."""
    weights = model.working_weights
    residuals = (model.y - model.mean) / model.family.link.density(model.linear_predictor)
    effects = LeastSquares(x, 1e-11).fit(residuals, np.sqrt(weights)).effects
    return float(effects @ effects - (centred and (weights @ residuals) ** 2 / weights.sum()))


def _signed_score(first: "GlmFit", second: "GlmFit") -> float:
    growth = first.df_residual - second.df_residual
    small, large = (first, second) if growth > 0 else (second, first)
    score = score_statistic(small.solution, large.x, small.design.has_intercept)
    return -score if growth < 0 else score


def _chosen_test(fit: "GlmFit", test: str | bool | None, dispersion: float | None) -> str:
    """The test asked for, or R's default for the family; empty for none."""
    if test is None:
        if dispersion is not None or fit.has_fixed_dispersion:
            return "Chisq"
        test = fit.family.theta is None and "F"
    if test is False:
        return ""
    test = choice(test, "test", ("Chisq", "LRT", "Rao", "F", "Cp"))
    return "" if test == "F" and not fit.wald_df else test


def _tests(
    fit: "GlmFit",
    test: str,
    dispersion: float | None,
    gains: np.ndarray,
    deviances: np.ndarray,
    df: np.ndarray,
) -> dict[str, np.ndarray]:
    if not test:
        return {}
    dispersion = fit.dispersion if dispersion is None else dispersion
    df_dispersion = fit.wald_df
    if fit.family.theta is not None:
        df_dispersion = math.inf if dispersion == 1 else fit.df_residual
    if test == "F" and df_dispersion == math.inf:
        warn(f"using F test with a '{fit.family.name}' family is inappropriate")
    return comparison_tests(
        test,
        gains=gains,
        deviances=deviances,
        df_residuals=df,
        n_rows=len(fit.y),
        dispersion=dispersion,
        df_dispersion=df_dispersion,
    )
