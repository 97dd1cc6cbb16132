"""The text of VGAM's ``summary``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pycal.protocol.fit import Summary, table
from pycal.text import format_coefficients, format_matrix, format_number, format_vector, round_to, signif
from pycal.text.layout import CONSOLE_WIDTH

if TYPE_CHECKING:
    from pycal.models.vglm.fit import VglmFit

_COLUMNS = ("Estimate", "Std. Error", "z value", "Pr(>|z|)")
_DIGITS = 4
_CLEAR_EFFECT = 0.001  # A p-value this small is shown even under the Hauck-Donner effect.


def summarise(fit: "VglmFit", presid: bool, hde_test: bool) -> Summary:
    """The printout, with the coefficient table in full: only the text hides the flagged tests."""
    values = fit.wald_matrix()
    coefficients = table(values, fit.parameter_names, _COLUMNS)
    slopes = fit.hdeff(derivative=1).to_numpy() if hde_test else np.full(len(values), np.nan)
    checked = bool(np.isfinite(slopes).all())
    values[checked & (slopes < 0) & (values[:, 3] > _CLEAR_EFFECT), 2:] = np.nan
    residuals = _residual_table(fit) if presid else None
    shown = format_coefficients(table(values, fit.parameter_names, _COLUMNS), _DIGITS, missing="NA")
    degrees = f"on {format_number(fit.df_residual)} degrees of freedom"
    paragraphs = [
        f"\nCall:\nvglm(formula = {fit.formula}, family = {fit.family})",
        *([] if residuals is None else [f"Pearson residuals:\n{format_matrix(residuals, _DIGITS)}"]),
        f"Coefficients: \n{shown}",
        *(_predictor_lines(fit.layout.predictor_names) if residuals is None else []),
        f"Residual deviance: {_rounded(fit.deviance)} {degrees}",
        f"Log-likelihood: {_rounded(fit.log_lik)} {degrees}",
        f"Number of Fisher scoring iterations: {fit.iterations} ",
        *([_hauck_donner_verdict(fit, slopes)] if checked else []),
        _closing(fit),
    ]
    return Summary("\n\n".join(paragraphs).removesuffix("\n"), coefficients=coefficients)


def _residual_table(fit: "VglmFit") -> pd.DataFrame | None:
    """The Pearson residuals, or their quartiles when there are more than a few."""
    residuals = fit.residuals("pearson").dropna()
    if fit.df_residual == 0 or len(residuals) < fit.nobs:
        return None
    if fit.df_residual <= 5 * fit.layout.size:
        return residuals
    quartiles = np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1], axis=0)
    return table(quartiles.T, residuals.columns, ("Min", "1Q", "Median", "3Q", "Max"))


def _predictor_lines(names: list[str]) -> Iterator[str]:
    if len(names) >= 5:
        yield f"Number of linear predictors:  {len(names)} "
    if len(names) == 1:
        yield f"Name of linear predictor: {names[0]} "
    elif len(names) <= 12:
        # R's cat(fill = TRUE) counts the line break before the title as a character.
        lines = ["\nNames of linear predictors:"]
        for word in (*(f"{name}," for name in names[:-1]), names[-1]):
            if len(lines[-1]) + 1 + len(word) + 1 > CONSOLE_WIDTH:
                lines[-1] += " "
                lines.append(word)
            else:
                lines[-1] += f" {word}"
        yield "\n".join(lines).lstrip()


def _rounded(value: float) -> str:
    return format_number(signif(value, _DIGITS) if abs(value) < 0.001 else round_to(value, _DIGITS))


def _hauck_donner_verdict(fit: "VglmFit", slopes: np.ndarray) -> str:
    flagged = ", ".join(
        f"'{name}'" for name, slope in zip(fit.parameter_names, slopes, strict=True) if slope < 0
    )
    if flagged:
        return f"Warning: Hauck-Donner effect detected in the following estimate(s):\n{flagged}"
    return "No Hauck-Donner effect found in any of the estimates"


def _closing(fit: "VglmFit") -> str:
    if fit.family == "multinomial":
        return f"\nReference group is level  {fit.layout.reference + 1}  of the response"
    size = fit.layout.size
    if len(np.unique(fit.model.slots[0])) < size or len(fit.estimates) == size:
        return ""
    with np.errstate(over="ignore"):
        return f"\nExponentiated coefficients:\n{format_vector(np.exp(fit.coefficients.iloc[size:]))}"
