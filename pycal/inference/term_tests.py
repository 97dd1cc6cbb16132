"""``anova``, which with a ``type`` is car's ``Anova``, and car's ``vif``."""

import inspect
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import choice, public, warn
from pycal.errors import DataError
from pycal.inference.anova import containing, marginal, warn_if_perfect
from pycal.inference.hypotheses import require_full_rank, wald_statistic, wald_test, with_vcov
from pycal.inference.sandwich import vcov_hc
from pycal.numerics.tails import chi_squared_p, f_p
from pycal.protocol.fit import Fit, require_fit
from pycal.protocol.problem import Solution
from pycal.protocol.random_effects import RandomEffects
from pycal.protocol.results import AnovaTable, anova_table, labels, table

_TYPES = {"2": 2, "II": 2, "3": 3, "III": 3}


def anova(fit: Any, *others: Any, **options: Any) -> pd.DataFrame:
    """R's ``anova``: the terms of one fit in turn, or several nested fits against each other.

    The options are R's for that kind of model, such as ``test="F"``. With ``type=2`` or ``type=3`` it is
    car's ``Anova``, whose options are ``test`` ("LR", "Wald" or "F"), ``vcov`` and ``white_adjust``.

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> list(pycal.anova(fit).columns)
    ['Df', 'Deviance', 'Resid. Df', 'Resid. Dev', 'Pr(>Chi)']
    >>> list(pycal.anova(fit, type=2).columns)
    ['LR Chisq', 'Df', 'Pr(>Chisq)']
    """
    # A smoother such as loess has its table too.
    if not hasattr(fit, "anova"):
        raise DataError(f"anova takes models fitted by pycal, not {type(fit).__name__}.")
    for other in others:
        if isinstance(getattr(fit, "solution", None), RandomEffects):
            require_fit(other, "anova")
        elif type(other) is not type(fit) and not (isinstance(other, str) and hasattr(fit, "non_slopes")):
            kinds = f"{type(fit).__name__} and {type(other).__name__}"
            raise DataError(
                f"anova compares models of one kind, but got {kinds}. lrtest takes different ones."
            )
    # VGAM has its own tables of each type.
    if "type" in options and "type" not in inspect.signature(fit.anova).parameters:
        if str(options["type"]) not in ("1", "I", "None"):
            if others:
                raise DataError(
                    "Tests of type 2 or 3 are for the terms of one fit. Leave out type to compare fits."
                )
            return anova_by_type(fit, **options)
        del options["type"]
    return fit.anova(*others, **options)


@public
def anova_by_type(
    fit: Fit,
    type: int | str = 2,
    *,
    test: str | None = None,
    test_statistic: str | None = None,
    vcov: Any = None,
    white_adjust: bool | str = False,
    component: str = "cond",
) -> AnovaTable:
    """car's ``Anova``: each term after all that do not contain it (type 2), or after all others (type 3)."""
    require_fit(fit, "anova(type=)")
    response, fit = fit.design.spec.response_name, fit.component(component)
    if str(type) not in _TYPES:
        raise DataError(f"type must be 1, 2 or 3; found {type!r}.")
    kind, squares = _TYPES[str(type)], "RSS" in fit.kind.columns
    if white_adjust:
        if vcov is not None:
            raise DataError("Give either white_adjust or vcov, not both.")
        vcov = vcov_hc(fit, "HC3" if white_adjust is True else str(white_adjust).upper())
    offered = ("F",) if squares else ("LR", "Wald", "Chisq", *["F"] * ("F" in fit.kind.tests))
    if isinstance(fit.solution, RandomEffects):
        offered = ("Wald", "Chisq")
    default = offered[0] if squares or (vcov is None and fit.kind.tests) else "Wald"
    test = choice(test or test_statistic or default, "test", offered)
    if not fit.design.term_labels:
        raise DataError("The model has no term to test.")
    if test == "F" and not fit.df_residual:
        raise DataError("The model has no residual degrees of freedom, so it has no F tests.")
    if (kind == 3 or vcov is not None) and np.isnan(fit.estimates).any():
        raise DataError("The model has aliased coefficients, so it has only plain tests of type 2.")
    title = "Anova Table" if squares and vcov is None else "Analysis of Deviance Table"
    heading = [f"{title} (Type {'I' * kind} tests)\n", f"Response: {response}"]
    if test in ("Wald", "Chisq") or (squares and vcov is not None):
        return _wald_table(fit, with_vcov(fit, vcov), kind, "F" if squares else "Chisq", heading)
    if vcov is not None:
        raise DataError(f"vcov applies to Wald tests, not to test={test!r}.")
    found, rows = marginal(fit, kind), list(fit.design.term_labels)
    df, gains = found["Df"], np.where(found["Df"] > 0, found["Deviance"], np.nan)
    if test == "LR":
        statistics = gains / fit.solution.dispersion
        return anova_table(
            {"LR Chisq": statistics, "Df": df, "Pr(>Chisq)": chi_squared_p(statistics, df)}, rows, heading
        )
    error = fit.deviance if squares else _pearson_squares(fit.solution)
    if squares:
        warn_if_perfect(fit)
    else:
        heading.append("Error estimate based on Pearson residuals \n")
    if squares and kind == 3 and fit.design.has_intercept:
        intercept = wald_statistic(fit.solution, np.array([0])) * fit.solution.dispersion
        rows, df, gains = ["(Intercept)", *rows], np.append(1, df), np.append(intercept, gains)
    with np.errstate(all="ignore"):
        ratios = gains / df / (error / fit.df_residual)
    columns = {
        "Sum Sq": [*gains, error],
        "Df": [*df, fit.df_residual],
        "F values" if kind == 3 and not squares else "F value": [*ratios, np.nan],
        "Pr(>F)": [*f_p(ratios, df, fit.df_residual), np.nan],
    }
    return anova_table(columns, [*rows, "Residuals"], heading)


def _pearson_squares(solution: Solution) -> float:
    problem, mean = solution.problem, solution.mean(solution.problem)
    weights = problem.prior_weights
    return float(
        weights @ np.where(weights > 0, (problem.y - mean) ** 2 / solution.nested.family.variance(mean), 0)
    )


def _terms_of(fit: Fit) -> np.ndarray:
    """The number of each parameter's term: 0 for the intercept, and -1 for a cut point or an aliased one."""
    return np.where(np.isnan(fit.estimates), -1, np.append(fit.design.assign, -1)[fit.solution.columns])


def _wald_table(fit: Fit, solution: Solution, kind: int, test: str, heading: list[str]) -> AnovaTable:
    """A term's statistic is what it adds to that of the terms which contain it."""
    owners, names, rows = _terms_of(fit), ["(Intercept)", *fit.design.term_labels], {}
    for term, outer in list(enumerate([[], *containing(fit, kind)]))[kind == 2 :]:
        if own := int(np.count_nonzero(owners == term)):
            both, rest = (np.flatnonzero(np.isin(owners, terms)) for terms in ([term, *outer], outer))
            require_full_rank(solution, solution.covariance[np.ix_(both, both)])
            statistic = max(wald_statistic(solution, both) - wald_statistic(solution, rest), 0.0)
            rows[names[term]] = (own, *wald_test(statistic, own, test, fit.df_residual))
    if test == "F":
        rows["Residuals"] = (fit.df_residual, np.nan, np.nan)
    columns = dict(zip(("Df", test, f"Pr(>{test})"), np.transpose(list(rows.values())), strict=True))
    if isinstance(solution, RandomEffects):
        columns = {test: columns.pop(test), **columns}
        heading = [heading[0].replace(" tests)", " Wald chisquare tests)"), *heading[1:]]
    return anova_table(columns, rows, heading)


@public
def vif(fit: Fit, *, by: str = "term") -> pd.Series | pd.DataFrame:
    """car's ``vif``: how far the other terms inflate the variance of each term's coefficients.

    Where some term has several columns, the result is a table of Fox and Monette's generalised factors.
    ``by="column"`` is rms's ``vif``, which has a factor for each coefficient.

    >>> import pycal
    >>> pycal.vif(pycal.lm("mpg ~ wt + hp", pycal.datasets.load("mtcars"))).round(4).to_dict()
    {'wt': 1.7666, 'hp': 1.7666}
    """
    require_fit(fit, "vif")
    names, owners = fit.design.term_labels, _terms_of(fit)
    slopes = np.flatnonzero(owners > 0)
    if choice(by, "by", ("term", "column")) == "column":
        names, owners = tuple(fit.parameter_names[slope] for slope in slopes.tolist()), np.cumsum(owners > 0)
    if len(names) < 2:
        raise DataError("vif needs a model with two or more terms.")
    if len(slopes) > np.count_nonzero(fit.design.assign):
        raise DataError(
            f"vif needs one coefficient for each column, and this {fit.kind.name} fit has several."
        )
    if len(slopes) < np.count_nonzero(fit.design.assign):
        raise DataError("The model has aliased coefficients, whose inflation is infinite. Drop those terms.")
    if not fit.design.has_intercept:
        warn("No intercept: vifs may not be sensible.")
    covariance, owners = fit.solution.covariance_of(slopes), owners[slopes]
    if not (covariance.diagonal() > 0).all():
        raise DataError("vif needs standard errors, which a model that fits exactly does not have.")
    scale = np.sqrt(covariance.diagonal())
    correlations = covariance / scale / scale[:, None]
    precisions, df = np.linalg.inv(correlations), np.bincount(owners, minlength=len(names) + 1)[1:]
    blocks = [np.ix_(owners == term, owners == term) for term in range(1, len(names) + 1)]
    logs = np.array(
        [sum(np.linalg.slogdet(each[block])[1] for each in (correlations, precisions)) for block in blocks]
    )
    if (df == 1).all():
        return pd.Series(np.exp(logs), index=labels(names))
    return table(
        np.array([np.exp(logs), df, np.exp(logs / (2 * df))]).T, names, ("GVIF", "Df", "GVIF^(1/(2*Df))")
    )
