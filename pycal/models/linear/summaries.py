"""The summaries of linear and generalised linear models, in R's layout."""

import math

import numpy as np
import pandas as pd

from pycal.checks import warn
from pycal.formula.quantiles import quantile
from pycal.models.linear.base import LinearModel
from pycal.numerics.tails import f_p
from pycal.protocol.fit import wald_matrix
from pycal.protocol.results import Summary, table
from pycal.text import (
    format_coefficients,
    format_number,
    format_numbers,
    format_p_value,
    layout_vector,
    signif,
    zapsmall,
)

_QUARTILES = ("Min", "1Q", "Median", "3Q", "Max")
_FEW_DF = 5  # up to here R lists the residuals instead of their quartiles


def summarise_lm(fit: LinearModel, r_squared: float, adjusted: float, test: pd.Series | None) -> Summary:
    """R's ``summary.lm``."""
    if fit.rank and fit.dispersion < 1e-30 * (fit.solution.eta.mean() ** 2 + fit.solution.eta.var()):
        warn("essentially perfect fit: summary may be unreliable")
    weighted = fit.design.weights is not None and np.ptp(fit.design.weights) > 0
    if fit.df_residual:
        residuals = _residuals(fit, fit.solution.residuals("pearson"), gap=1)
    else:
        residuals = f"ALL {fit.rank} residuals are 0: no residual degrees of freedom!"
    block, coefficients = _coefficients(fit)
    sigma = format_number(signif(fit.sigma, 4), missing="NaN")
    lines = [
        f"\nCall:\nlm(formula = {fit.formula})\n",
        f"{'Weighted ' * bool(weighted)}Residuals:\n{residuals}",
        block,
        f"\nResidual standard error: {sigma} on {fit.df_residual} degrees of freedom",
        *_deletions(fit),
    ]
    if test is not None:
        value, top, bottom = test.to_numpy()
        lines += [
            f"Multiple R-squared:  {_format_c(r_squared)},\tAdjusted R-squared:  {_format_c(adjusted)} ",
            f"F-statistic: {_format_c(value)} on {top:.0f} and {bottom:.0f} DF,  "
            f"p-value: {format_p_value(float(f_p(value, top, bottom)), 4)}",
        ]
    return Summary(
        "\n".join([*lines, ""]),
        coefficients=coefficients,
        sigma=fit.sigma,
        r_squared=r_squared,
        adj_r_squared=adjusted,
        fstatistic=test,
    )


def summarise_glm(
    fit: LinearModel, null: tuple[float, float], call: str, show_residuals: bool, footer: str = ""
) -> Summary:
    """R's ``summary.glm``."""
    lines = [f"\nCall:\n{call}"]
    if show_residuals:
        lines.append(f"\nDeviance Residuals: \n{_residuals(fit, fit.solution.residuals('deviance'), gap=2)}")
    block, coefficients = _coefficients(fit)
    deviances = format_numbers([null[0], fit.deviance], 5)
    df = [f"{value:>{len(str(max(null[1], fit.df_residual)))}}" for value in (null[1], fit.df_residual)]
    dispersion = format_number(fit.dispersion, missing="NaN")
    lines += [
        block,
        f"\n(Dispersion parameter for {fit.family.name} family taken to be {dispersion})\n",
        f"    Null deviance: {deviances[0]}  on {df[0]}  degrees of freedom",
        f"Residual deviance: {deviances[1]}  on {df[1]}  degrees of freedom",
        *_deletions(fit),
        f"AIC: {format_number(fit.aic, 5, missing='NA' if 'quasi' in fit.family.kind else 'NaN')}\n",
        f"Number of Fisher Scoring iterations: {fit.iterations}",
        footer,
    ]
    return Summary(
        "\n".join(lines),
        coefficients=coefficients,
        dispersion=fit.dispersion,
        null_deviance=null[0],
        deviance=fit.deviance,
        aic=fit.aic,
    )


def _coefficients(fit: LinearModel) -> tuple[str, pd.DataFrame]:
    """The printed block, which keeps aliased rows, and the table, which drops them."""
    letter = "z" if fit.solution.wald_df == math.inf else "t"
    columns = ("Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)")
    whole = table(wald_matrix(fit.solution), fit.parameter_names, columns)
    if not len(whole):
        return "\nNo Coefficients", whole
    aliased = len(whole) - fit.rank
    note = f" ({aliased} not defined because of singularities)" if aliased else ""
    estimated = whole[~np.isnan(fit.estimates)] if aliased else whole
    return f"\nCoefficients:{note}\n{format_coefficients(whole)}", estimated


def _residuals(fit: LinearModel, values: np.ndarray, gap: int) -> str:
    if fit.df_residual <= _FEW_DF:
        return layout_vector([str(name) for name in fit.design.index], format_numbers(values, 4), gap=gap)
    quartiles = quantile(values, np.linspace(0, 1, 5))
    return layout_vector(_QUARTILES, format_numbers(zapsmall(quartiles, 5), 4), gap=gap)


def _deletions(fit: LinearModel) -> list[str]:
    count = fit.design.n_dropped
    return [f"  ({count} observation{'s' * (count > 1)} deleted due to missingness)"] if count else []


def _format_c(value: float) -> str:
    """R's ``formatC(value, digits = 4)``."""
    return f"{value:.4g}".replace("nan", "NaN").replace("inf", "Inf").rjust(5)
