"""What the analysis tables of linear and generalised linear models share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pycal.errors import DataError
from pycal.models.anova_table import falls
from pycal.numerics.tails import chi_squared_p, f_p
from pycal.text import format_number

if TYPE_CHECKING:
    from pycal.models.linear.base import LinearModel


def require_comparable(fits: Sequence["LinearModel"]) -> None:
    """Refuse to compare fits of different responses or numbers of rows."""
    responses = dict.fromkeys(fit.design.spec.response_name for fit in fits)
    if len(responses) > 1:
        raise DataError(f"The models have different responses: {', '.join(map(repr, responses))}.")
    sizes = dict.fromkeys(len(fit.y) for fit in fits)
    if len(sizes) > 1:
        raise DataError(
            f"The models were fitted to different numbers of rows: {', '.join(map(str, sizes))}. "
            "Drop the rows with missing values before fitting any of them."
        )


def comparison_tests(
    test: str,
    *,
    gains: np.ndarray,
    deviances: np.ndarray,
    df_residuals: np.ndarray,
    n_rows: int,
    dispersion: float,
    df_dispersion: float,
) -> dict[str, np.ndarray]:
    """The columns that R's ``stat.anova`` adds, for models that each gain on the one before."""
    if test == "Cp":
        return {"Cp": deviances + 2 * dispersion * (n_rows - df_residuals)}
    df = falls(df_residuals)
    with np.errstate(all="ignore"):
        scaled = gains / dispersion * np.sign(df)
        if test != "F":
            return {"Pr(>Chi)": chi_squared_p(scaled, np.abs(df))}
        ratios = np.where((scaled >= 0) & (df != 0), scaled / np.abs(df), np.nan)
    return {"F": ratios, "Pr(>F)": f_p(ratios, np.abs(df), df_dispersion)}


def deletion_heading(formula: str, scale: float) -> list[str]:
    """The lines above a ``drop1`` table."""
    note = [f"\nscale:  {format_number(scale)} \n"] if scale else []
    return ["Single term deletions", "\nModel:", formula, *note]
