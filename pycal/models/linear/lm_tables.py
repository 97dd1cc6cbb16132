"""Analysis of variance and single term deletions for linear models."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pycal.checks import choice, warn
from pycal.models.anova_table import AnovaTable, anova_table, falls, model_list, terms_to_drop
from pycal.models.linear.model_tests import comparison_tests, deletion_heading, require_comparable
from pycal.numerics.least_squares import LeastSquares, take_columns
from pycal.numerics.tails import chi_squared_p, f_p

if TYPE_CHECKING:
    from pycal.models.linear.lm import LmFit

_TITLE = "Analysis of Variance Table\n"


def sequential(fit: "LmFit") -> AnovaTable:
    """What each term adds to those before it. A term whose columns are all aliased has no row."""
    _warn_if_perfect(fit)
    design = fit.design
    assign = np.array(design.assign, dtype=np.intp)[fit.decomposition.kept]
    counts = np.bincount(assign)
    terms = np.flatnonzero(counts[1:]) + 1
    squares = np.bincount(assign, fit.decomposition.effects**2)[terms]
    means = squares / counts[terms]
    with np.errstate(all="ignore"):
        ratios = means / fit.dispersion
    columns = {
        "Df": [*counts[terms], fit.df_residual],
        "Sum Sq": [*squares, fit.deviance],
        "Mean Sq": [*means, fit.dispersion],
        "F value": [*ratios, np.nan],
        "Pr(>F)": [*f_p(ratios, counts[terms], fit.df_residual), np.nan],
    }
    rows = [*(design.term_labels[term - 1] for term in terms), "Residuals"]
    return anova_table(columns, rows, [_TITLE, f"Response: {design.spec.response_name}"])


def compare(fits: Sequence["LmFit"], test: str | None, scale: float) -> AnovaTable:
    """Each fit against the one before it, judged by the error variance of the largest."""
    require_comparable(fits)
    df, squares = np.array([[fit.df_residual, fit.deviance] for fit in fits]).T
    columns = {"Res.Df": df, "RSS": squares, "Df": falls(df), "Sum of Sq": falls(squares)}
    if test:
        largest = fits[df.argmin()]
        columns |= comparison_tests(
            choice(test, "test", ("F", "Chisq", "LRT", "Cp")),
            gains=columns["Sum of Sq"],
            deviances=squares,
            df_residuals=df,
            n_rows=len(largest.y),
            dispersion=scale or largest.dispersion,
            df_dispersion=largest.df_residual,
        )
    rows = map(str, range(1, len(fits) + 1))
    return anova_table(columns, rows, [_TITLE, model_list([fit.formula for fit in fits])])


def deletions(fit: "LmFit", scope: Any, test: str, scale: float, k: float) -> AnovaTable:
    """The fit without each term in turn."""
    test = choice(test, "test", ("none", "Chisq", "F"))
    _warn_if_perfect(fit)
    terms = terms_to_drop(fit.design.spec, scope)
    ranks, losses = np.array([(fit.rank, 0.0), *(_without(fit, term) for term in terms)]).T
    n, squares, df = len(fit.y), fit.deviance + losses, fit.rank - ranks
    df[0] = losses[0] = np.nan
    columns = {"Df": df, "Sum of Sq": losses, "RSS": squares}
    with np.errstate(all="ignore"):
        if scale:
            columns["Cp"] = squares / scale - n + k * ranks
        else:
            columns["AIC"] = n * np.log(squares / n) + k * ranks
        if test == "Chisq":
            statistics = losses / scale if scale else n * np.log1p(losses / fit.deviance)
            columns["Pr(>Chi)"] = chi_squared_p(statistics, df)
        elif test == "F":
            columns["F value"] = np.where(df > 0, losses / df / fit.dispersion, np.nan)
            columns["Pr(>F)"] = f_p(columns["F value"], df, fit.df_residual)
    rows = ["<none>", *(fit.design.term_labels[term - 1] for term in terms)]
    return anova_table(columns, rows, deletion_heading(fit.formula, scale))


def _without(fit: "LmFit", term: int) -> tuple[int, float]:
    """The rank, and the rise in the residual sum of squares, without a term.

    The triangular factor and the effects stand in for the data, so no row is read again.
    """
    full = fit.decomposition
    if not full.rank:
        return 0, 0.0
    rest = take_columns(full.root, np.not_equal(fit.design.assign, term))
    reduced = LeastSquares(rest, fit.tol).fit(full.effects)
    gap = full.effects - rest @ reduced.solve()
    return reduced.rank, float(gap @ gap) if reduced.rank < full.rank else 0.0


def _warn_if_perfect(fit: "LmFit") -> None:
    if fit.deviance < 1e-10 * (fit.prior_weights * fit.eta).dot(fit.eta):
        warn("F tests and model selection on an essentially perfect fit are unreliable")
