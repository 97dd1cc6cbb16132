"""Tests between nested fits, as R's lmtest package makes them."""

import numpy as np

from pycal.errors import DataError
from pycal.inference.anova import falls, numbered_table, require_comparable, without_terms
from pycal.numerics.tails import chi_squared_p
from pycal.protocol.fit import Fit
from pycal.protocol.problem import Solution
from pycal.protocol.results import AnovaTable


def wald_statistic(solution: Solution, positions: np.ndarray) -> float:
    """Of the hypothesis that these parameters are all zero."""
    estimates = solution.estimates[positions]
    return float(estimates @ np.linalg.solve(solution.covariance[positions[:, None], positions], estimates))


def lrtest(fit: Fit, *others: Fit) -> AnovaTable:
    """Each fit against the one before it, or one against its intercepts alone."""
    if not all(isinstance(other, type(fit)) for other in others):
        raise DataError(f"lrtest compares models fitted by {fit.kind.name}.")
    require_comparable((fit, *others))
    models = [(each.formula, each.df_residual, each.log_lik) for each in (fit, *others)]
    if not others:
        if not fit.design.has_intercept or fit.design.offset is not None:
            raise DataError("With an offset or no intercept, give lrtest the smaller model to compare with.")
        null = without_terms(fit, range(1, len(fit.design.term_labels) + 1))
        models.append(
            (f"{fit.design.spec.response_name} ~ 1", fit.df_residual + null.df, fit.log_lik - null.rise / 2)
        )
    formulas, df, log_liks = zip(*models, strict=True)
    statistics = 2 * np.abs(falls(log_liks))
    columns = {"#Df": df, "LogLik": log_liks, "Df": -falls(df), "Chisq": statistics}
    columns["Pr(>Chisq)"] = chi_squared_p(statistics, np.abs(falls(df)))
    return numbered_table(columns, "Likelihood ratio test\n", formulas)
