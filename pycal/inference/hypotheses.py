"""Tests of coefficients and of nested fits, as R's lmtest package makes them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.checks import choice, hint, number, public
from pycal.errors import ArgumentError, DataError
from pycal.inference.anova import falls, numbered_table, require_comparable
from pycal.inference.terms import term_numbers
from pycal.inference.update import on_rows_of, written
from pycal.numerics.tails import chi_squared_p, f_p
from pycal.protocol.fit import Fit, Parameters, positions_of, require_fit, wald_intervals, wald_matrix
from pycal.protocol.problem import Solution
from pycal.protocol.results import AnovaTable, labels
from pycal.text import format_coefficients


class CoefficientTests(pd.DataFrame):
    """A data frame that prints as R's ``coeftest`` does."""

    def __repr__(self) -> str:
        if self.shape[1] != 4:
            return super().__repr__()
        return f"\n{self.columns[2][0]} test of coefficients:\n\n{format_coefficients(self, 5)}\n"


def with_vcov(fit: Fit, vcov: Any) -> Solution:
    """The fit's solution under another covariance: a matrix, a labelled one, or a function of the fit.

    It may leave out the aliased parameters.
    """
    if vcov is None:
        return fit.solution
    given, size = vcov(fit) if callable(vcov) else vcov, len(fit.estimates)
    matrix, kept = np.asarray(given, dtype=float), np.flatnonzero(np.isfinite(fit.estimates))
    if matrix.shape == (size, size):
        kept = np.arange(size)
    elif matrix.shape != (len(kept), len(kept)):
        raise DataError(
            f"vcov needs {len(kept)} rows and columns, one for each parameter, not {matrix.shape}."
        )
    names = [fit.parameter_names[position] for position in kept.tolist()]
    if isinstance(given, pd.DataFrame) and not list(given.index) == list(given.columns) == names:
        if not set(given.index) == set(given.columns) == set(names) or len(set(names)) < len(names):
            raise DataError(f"vcov is not labelled by this fit's parameters: {', '.join(names)}.")
        matrix = given.loc[names, names].to_numpy(dtype=float)
    covariance = np.full((size, size), np.nan)
    covariance[np.ix_(kept, kept)] = matrix
    return replace(fit.solution, stated_covariance=covariance)


def wald_statistic(solution: Solution, positions: np.ndarray) -> float:
    """Of the hypothesis that these parameters are all zero."""
    return quadratic_form(solution.estimates[positions], solution.covariance_of(positions))


def quadratic_form(values: np.ndarray, covariance: np.ndarray) -> float:
    """The squared length of some estimates in the metric of their covariance."""
    try:
        return float(values @ np.linalg.solve(covariance, values))
    except np.linalg.LinAlgError:
        raise DataError("The covariance of what is tested is singular, so there is no Wald test.") from None


def require_full_rank(solution: Solution, covariance: np.ndarray) -> None:
    """Refuse a test on a stated covariance that is singular, as one of too few clusters is."""
    if solution.stated_covariance is not None and len(covariance):
        with np.errstate(all="ignore"):
            scale = np.sqrt(covariance.diagonal())
            correlations = np.nan_to_num(covariance / scale / scale[:, None])
        if not np.linalg.eigvalsh(correlations)[0] > 1e-13:
            raise DataError(
                "The covariance of what is tested is singular, so there is no Wald test. A clustered one "
                "needs more clusters than tested coefficients."
            )


def _tested(
    fit: Fit, caller: str, vcov: Any, df: float | None, options: dict[str, Any]
) -> tuple[Solution, float, np.ndarray]:
    """The solution, the degrees of freedom, and the positions of R's ``coef`` that the covariance has."""
    require_fit(fit, caller)
    if options:
        if not callable(vcov):
            name = next(iter(options))
            advice = hint(name, ("vcov", "df", *("parm", "level") * (caller == "coefci")), "It takes")
            raise ArgumentError(f"{caller}() has no argument {name!r}, unless vcov is a function. {advice}")
        vcov = vcov(fit, **options)
    if df is None:
        df = fit.df_residual if fit.kind.t_tests else math.inf
    solution, shown = with_vcov(fit, vcov), np.arange(len(fit.coefficients))
    df = df if df == math.inf else number(df, "df", least=0) or math.inf
    return solution, df, shown if vcov is None else shown[~np.isnan(fit.estimates[shown])]


@public
def coeftest(fit: Fit, vcov: Any = None, df: float | None = None, **options: Any) -> pd.DataFrame:
    """lmtest's ``coeftest``: a z or t test of each coefficient, under ``vcov`` if that is given.

    ``vcov`` is a matrix, or a function of the fit such as ``pycal.vcov_hc``, which gets any further
    ``options``. ``df`` is infinite for a glm.

    >>> import pycal
    >>> fit = pycal.lm("dist ~ speed", pycal.datasets.load("cars"))
    >>> round(float(pycal.coeftest(fit, vcov=pycal.vcov_hc).loc["speed", "t value"]), 4)
    9.1978
    """
    solution, df, shown = _tested(fit, "coeftest", vcov, df, options)
    letter, names = (
        "z" if df == math.inf else "t",
        labels(fit.parameter_names[position] for position in shown),
    )
    columns = labels(("Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"))
    return CoefficientTests(wald_matrix(solution, df)[shown], index=names, columns=columns, copy=False)


@public
def coefci(
    fit: Fit,
    parm: Parameters = None,
    level: float = 0.95,
    vcov: Any = None,
    df: float | None = None,
    **options: Any,
) -> pd.DataFrame:
    """lmtest's ``coefci``: the Wald intervals that go with ``coeftest``."""
    solution, df, shown = _tested(fit, "coefci", vcov, df, options)
    chosen = shown.tolist() if parm is None else positions_of(fit, parm)
    return wald_intervals(fit, chosen, level, df, solution.variances)


def _sequence(fit: Fit, others: Sequence[Any], caller: str) -> list[Fit]:
    """The fits, where a formula or some terms to drop change the one before, on its rows."""
    require_fit(fit, caller)
    fits = [fit]
    for other in others:
        if isinstance(other, str | list | tuple):
            last, spec = fits[-1], fits[-1].design.spec
            if not (isinstance(other, str) and "~" in other):
                terms = (spec.terms[term - 1] for term in term_numbers(last, other, caller))
                other = "~ ." + "".join(f" - {written(spec.parsed, term.positions)}" for term in terms)
            other = on_rows_of(last, last.design.rows if last.design.n_dropped else None, other)
        require_fit(other, caller)
        fits.append(other)
    require_comparable(fits)
    return fits


def _null_formula(fit: Fit) -> str:
    return f"{fit.design.spec.response_name} ~ {int(fit.design.has_intercept)}"


@public
def lrtest(fit: Fit, *others: Any) -> AnovaTable:
    """lmtest's ``lrtest``: each fit against the one before it, or one against its intercepts alone.

    In place of a later fit, a formula updates the one before it, and labels name terms to drop from it. The
    fits may be of different kinds, as a Poisson ``glm`` and a ``glm_nb`` are.

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> round(float(pycal.lrtest(fit)["Chisq"].iloc[1]), 3)
    7.952
    """
    fits = _sequence(fit, others, "lrtest")
    if any(each.kind.counts_residual_df != fit.kind.counts_residual_df for each in fits):
        raise DataError("lrtest compares models fitted by vglm only with each other.")
    formulas, solutions = [each.formula for each in fits], [each.solution for each in fits]
    if not others:
        if not fit.design.has_intercept or fit.design.spec.parsed.offsets:
            raise DataError("With an offset or no intercept, give lrtest the smaller model to compare with.")
        formulas.append(_null_formula(fit))
        solutions.append(fit.solution.problem.without(np.not_equal(fit.design.assign, 0)).solve())
    df = [each.df_residual if fit.kind.counts_residual_df else each.n_parameters for each in solutions]
    log_liks = [each.log_lik for each in solutions]
    statistics = 2 * np.abs(falls(log_liks))
    columns = {"#Df": df, "LogLik": log_liks, "Df": -falls(df), "Chisq": statistics}
    columns["Pr(>Chisq)"] = chi_squared_p(statistics, np.abs(falls(df)).round())
    return numbered_table(columns, "Likelihood ratio test\n", formulas)


class _Nested(NamedTuple):
    formula: str
    df_residual: float
    names: list[str]
    fit: Any = None


@public
def waldtest(fit: Fit, *others: Any, vcov: Any = None, test: str | None = None) -> AnovaTable:
    """lmtest's ``waldtest``: for each pair of nested fits, whether the larger one's extra coefficients are 0.

    The models are given as to ``lrtest``. ``vcov`` is the larger fit's covariance, or a function of a fit.
    ``test`` is "F", the default for ``lm`` and ``glm``, or "Chisq".
    """
    fits = _sequence(fit, others, "waldtest")
    test = choice(test or ("F" if "F" in fit.kind.tests else "Chisq"), "test", ("F", "Chisq"))
    if len(fits) > 2 and not (vcov is None or callable(vcov)):
        raise DataError("To compare more than two models, vcov must be a function such as pycal.vcov_hc.")
    if any(np.isnan(each.estimates).any() for each in fits):
        raise DataError("waldtest cannot take a model with aliased coefficients. Drop the aliased terms.")
    models = [_Nested(each.formula, each.df_residual, list(each.parameter_names), each) for each in fits]
    if not others:
        sloped = np.append(fit.design.assign, 0)[fit.solution.columns] > 0
        names = [name for name, is_slope in zip(fit.parameter_names, sloped, strict=True) if not is_slope]
        models.append(_Nested(_null_formula(fit), fit.df_residual + sloped.sum(), names))
    rows = [(np.nan, np.nan, np.nan)]
    for pair in pairwise(models):
        small, large = sorted(pair, key=lambda model: len(model.names))
        extra = np.flatnonzero([name not in small.names for name in large.names])
        if not len(extra) or len(extra) != len(large.names) - len(small.names):
            raise DataError(
                f"The coefficients of {small.formula!r} are not a part of those of {large.formula!r}, so "
                "there is no Wald test between them. Use lrtest or linear_hypothesis."
            )
        solution = with_vcov(large.fit, vcov)
        require_full_rank(solution, solution.covariance[np.ix_(extra, extra)])
        growth = len(pair[1].names) - len(pair[0].names)
        rows.append(
            (growth, *wald_test(wald_statistic(solution, extra), len(extra), test, large.df_residual))
        )
    columns = dict(zip(("Df", test, f"Pr(>{test})"), np.transpose(rows), strict=True))
    residual = {"Res.Df": [model.df_residual for model in models]}
    return numbered_table(residual | columns, "Wald test\n", [model.formula for model in models])


def wald_test(statistic: float, df: float, test: str, df_residual: float) -> tuple[float, float]:
    """The statistic of the "F" or "Chisq" ``test``, and its p-value."""
    if test == "F":
        return statistic / df, float(f_p(statistic / df, df, df_residual))
    return statistic, float(chi_squared_p(statistic, df))
