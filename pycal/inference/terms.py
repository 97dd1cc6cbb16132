"""Single term deletions: R's ``drop1``."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pycal.checks import choice, number, public, warn
from pycal.errors import DataError
from pycal.formula.design import DesignSpec
from pycal.formula.terms import formula_terms
from pycal.inference.anova import warn_if_perfect, without_terms
from pycal.numerics.tails import chi_squared_p, f_p
from pycal.protocol.fit import Fit, require_fit
from pycal.protocol.results import AnovaTable, anova_table
from pycal.text import format_number

_DOT = re.compile(r"(?<![\w.`])\.(?![\w.`])")


@public
def drop1(fit: Fit, scope: Any = None, *, test: str = "none", scale: float = 0, k: float = 2) -> AnovaTable:
    """R's ``drop1``: the fit without each term of ``scope`` in turn; by default, each that no other contains.

    ``scope`` is a term's label, several of them, or a formula such as ``"~ a + b"``. ``test`` is one of R's
    for the kind of model, such as "Chisq", ``scale`` a known dispersion and ``k`` the penalty of the AIC.
    """
    test, scale, k = _checked(fit, "drop1", test, scale, k)
    spec = fit.design.spec
    terms = _terms_to_drop(spec, scope)
    if fit.kind.by_formula and (inner := [term for term in terms if term not in spec.droppable()]):
        raise DataError(
            f"An interaction contains {spec.term_labels[inner[0] - 1]}. Drop the interaction first."
        )
    models: list[Any] = [without_terms(fit, [term]) for term in terms]
    scores = [each.solution.score_test(fit.design.matrix, centred=True) for each in models if test == "Rao"]
    changes = [(-model.df, model.rise) for model in models]
    rows = [spec.term_labels[term - 1] for term in terms]
    return _table(fit, "deletions", rows, changes, scores, test, scale, k)


def _checked(fit: Fit, caller: str, test: str, scale: float, k: float) -> tuple[str, float, float]:
    require_fit(fit, caller)
    if not fit.kind.tests:
        raise DataError(f"{caller} is not available for a {fit.kind.name} fit. Use anova to test its terms.")
    test, scale = choice(test, "test", fit.kind.tests), number(scale, "scale", least=0)
    if scale and not fit.solution.problem.family:
        raise DataError(f"A {fit.kind.name} fit has no dispersion, so scale does not apply.")
    if (
        test not in ("none", "F")
        and not scale
        and math.isnan(fit.solution.dispersion)
        and fit.kind.name != "lm"
    ):
        raise DataError(
            "The model leaves no residual degrees of freedom to estimate the dispersion: pass scale=."
        )
    return test, scale, number(k, "k")


def _terms_to_drop(spec: DesignSpec, scope: str | Iterable[str] | None) -> list[int]:
    if scope is None:
        return list(spec.droppable())
    known = list(spec.term_labels)
    wanted = [scope] if isinstance(scope, str) else list(scope)
    if isinstance(scope, str) and "~" in scope:
        model = f"({' + '.join(known) or '1'})"
        terms = formula_terms("~" + _DOT.sub(lambda _: model, scope.split("~", 1)[1])).terms
        spelling = {frozenset(term.variables): term.label for term in spec.terms}
        wanted = [spelling.get(frozenset(term.variables), term.label) for term in terms]
    for label in wanted:
        if label not in known:
            raise DataError(f"scope names {label!r}, which is no term of the model ({', '.join(known)}).")
    return [known.index(label) + 1 for label in wanted]


def _table(
    fit: Fit,
    title: str,
    rows: Sequence[str],
    changes: Sequence[tuple[float, float]],
    scores: Sequence[float],
    test: str,
    scale: float,
    k: float,
) -> AnovaTable:
    """``changes`` holds what each model has more than the fit: parameters, and deviance."""
    solution, family, shown = fit.solution, fit.solution.problem.family, fit.kind.columns
    growth, rises = np.array([(0.0, 0.0), *changes]).T
    n, dispersion, squares = fit.design.nobs, scale or solution.dispersion, "RSS" in shown
    if squares:
        warn_if_perfect(fit)
    with np.errstate(all="ignore"):
        deviances, profiled = fit.deviance + rises, family and family.kind == "gaussian" and not scale
        misfits = n * np.log1p(rises / fit.deviance) if profiled else rises / dispersion
        # R's table for lm, unlike its extractAIC, does not count rows of zero weight as parameters.
        aic = fit.extract_aic(k, scale) + misfits + k * (growth - squares * (n - fit.nobs))
        df = np.abs(growth)
        df[0] = rises[0] = misfits[0] = np.nan
        known = {"Df": df, "Sum of Sq": rises, "RSS": deviances, "Deviance": deviances}
        columns = {name: known[name] for name in shown if name in known}
        if squares or not np.isnan(aic).all():
            columns["Cp" if squares and scale else "AIC"] = aic
        if test == "F":
            if family and family.has_unit_dispersion:
                warn(f"F test assumes 'quasi{family.name}' family")
            ratios = np.maximum(rises, 0.0) / df / np.divide(fit.deviance, fit.df_residual)
            columns["F value"] = np.where(df > 0, ratios, np.nan)
            columns["Pr(>F)"] = f_p(columns["F value"], df, fit.df_residual)
        elif test != "none":
            names = ("Rao score", "scaled Rao sc.") if test == "Rao" else ("LRT", "scaled dev.")
            statistics = np.maximum(
                np.array([np.nan, *scores]) / dispersion if test == "Rao" else misfits, 0.0
            )
            columns |= {names[bool(dispersion != 1)]: statistics} if "LRT" in shown else {}
            columns["Pr(>Chi)"] = chi_squared_p(statistics, df)
    note = [f"\nscale:  {format_number(scale)} \n"] if scale else []
    return anova_table(columns, ["<none>", *rows], [f"Single term {title}", "\nModel:", fit.formula, *note])
