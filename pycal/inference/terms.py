"""One term fewer or more: R's ``drop1`` and ``add1``."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pycal.checks import choice, number, public, warn
from pycal.errors import DataError
from pycal.formula.terms import Term, Terms
from pycal.inference.anova import warn_if_perfect
from pycal.inference.update import call_for, call_of, on_rows_of, update, updated, written
from pycal.numerics.tails import chi_squared_p, f_p
from pycal.protocol.fit import Fit, require_fit
from pycal.protocol.problem import Problem, Solution
from pycal.protocol.random_effects import RandomEffects
from pycal.protocol.results import AnovaTable, anova_table
from pycal.text import format_number

ROWS_CHANGED = "The number of rows in use has changed. Drop the rows with missing values before fitting."


class Change(NamedTuple):
    """What a model has more than the fit: parameters, and deviance. ``score`` is Rao's statistic."""

    label: str
    growth: float
    rise: float
    score: float = math.nan


@public
def drop1(fit: Fit, scope: Any = None, *, test: str = "none", scale: float = 0, k: float = 2) -> AnovaTable:
    """R's ``drop1``: the fit without each term of ``scope`` in turn; by default, each that no other contains.

    ``scope`` is a term's label, several of them, or a formula such as ``"~ a + b"``. ``test`` is one of R's
    for the kind of model, such as "Chisq", ``scale`` a known dispersion and ``k`` the penalty of the AIC.
    """
    test, scale, k = checked_options(fit, "drop1", test, scale, k)
    spec = fit.design.spec
    terms = list(spec.droppable()) if scope is None else term_numbers(fit, scope)
    if fit.kind.by_formula and (inner := [term for term in terms if term not in spec.droppable()]):
        label = spec.term_labels[inner[0] - 1]
        raise DataError(f"An interaction contains {label}. Drop the interaction first.")
    return change_table(fit, "deletions", list(deletions(fit, terms, test == "Rao")), test, scale, k)


@public
def add1(fit: Fit, scope: Any, *, test: str = "none", scale: float = 0, k: float = 2) -> AnovaTable:
    """R's ``add1``: the fit with each term of ``scope`` in turn. The options are those of ``drop1``.

    Of a formula such as ``"~ .^2 + z"``, the terms are tried whose margins the model has. Labels are tried
    as they are.

    >>> import pycal
    >>> pycal.add1(pycal.lm("mpg ~ wt", pycal.datasets.load("mtcars")), "~ . * hp + qsec").index.tolist()
    ['<none>', 'hp', 'qsec']
    """
    test, scale, k = checked_options(fit, "add1", test, scale, k)
    if isinstance(scope, Fit) or (isinstance(scope, str) and "~" in scope):
        labels = addable(fit, updated(fit.formula, scope))
    else:
        labels = [scope] if isinstance(scope, str) else list(scope or ())
    if not labels:
        raise DataError("scope has no term to add to the model. Write it as in '~ . + x'.")
    whole = call_for(call_of(fit, "add1"), fit.formula).design(_with(fit, labels), fit.design.data)
    if whole.nobs < fit.design.nobs:
        warn(f"using the {whole.nobs}/{fit.design.nobs} rows that have every term")
        fit = on_rows_of(fit, whole.rows)
    return change_table(fit, "additions", list(additions(fit, labels, test == "Rao")), test, scale, k)


def checked_options(fit: Fit, caller: str, test: str, scale: float, k: float) -> tuple[str, float, float]:
    """``test``, ``scale`` and ``k``, if the kind of model has such tables."""
    require_fit(fit, caller)
    if not fit.kind.tests:
        raise DataError(
            f"{caller} is not available for a {fit.kind.name} fit. anova(fit, type=2) tests its terms."
        )
    if isinstance(fit.solution, RandomEffects) and (caller != "drop1" or scale):
        raise DataError(
            f"{'scale' if scale else caller} is not available for a {fit.kind.name} fit. "
            "Use drop1, or compare updated fits with anova."
        )
    test, scale = choice(test, "test", fit.kind.tests), number(scale, "scale", least=0)
    if scale and not fit.solution.problem.family:
        raise DataError(f"A {fit.kind.name} fit has no dispersion, so scale does not apply.")
    scaled = test not in ("none", "F") and "LRT" in fit.kind.columns
    if scaled and not scale and math.isnan(fit.solution.dispersion):
        raise DataError(
            "The model leaves no residual degrees of freedom to estimate the dispersion: pass scale=."
        )
    return test, scale, number(k, "k")


def term_numbers(fit: Fit, scope: str | Iterable[str], name: str = "scope") -> list[int]:
    """Of the fit's terms, counted from 1, that a formula or some labels name."""
    known = list(fit.design.term_labels)
    wanted = [scope] if isinstance(scope, str) else list(scope)
    if isinstance(scope, str) and "~" in scope:
        spelling = {_members(term): term.label for term in fit.design.spec.terms}
        wanted = [spelling.get(_members(term), term.label) for term in updated(fit.formula, scope).terms]
    for label in wanted:
        if label not in known:
            raise DataError(f"{name} names {label!r}, which is no term of the model ({', '.join(known)}).")
    return [known.index(label) + 1 for label in wanted]


def addable(fit: Fit, upper: Terms) -> list[str]:
    """R's ``add.scope``: the terms of ``upper`` that the fit lacks, and that contain no other such term."""
    own = {_members(term): term.label for term in fit.design.spec.terms}
    new = {_members(term): written(upper, term.positions) for term in upper.terms}
    if outside := [label for members, label in own.items() if members not in new]:
        raise DataError(f"The upper scope lacks the model's term {outside[0]!r}. Start it with '~ . +'.")
    new = {members: label for members, label in new.items() if members not in own}
    return [label for members, label in new.items() if not any(other < members for other in new)]


def _members(term: Term) -> frozenset[str]:
    return frozenset(term.variables)


def _with(fit: Fit, labels: Sequence[str]) -> str:
    return updated(fit.formula, f"~ . + {' + '.join(labels)}").formula


def deletions(fit: Fit, terms: Iterable[int], scored: bool = False) -> Iterator[Change]:
    """The fit without the columns of each term."""
    for term in terms:
        model: Any = fit.solution.submodel(np.equal(fit.design.assign, term))
        score = model.solution.score_test(fit.design.matrix, centred=True) if scored else math.nan
        yield Change(fit.design.term_labels[term - 1], -model.df, model.rise, score)


def refitted(fit: Fit, sign: str, label: str) -> Change:
    """The fit with a term more or fewer in its formula. The rise is in minus twice the log-likelihood."""
    other = update(fit, f"~ . {sign} {label}")
    if other.design.nobs != fit.design.nobs:
        raise DataError(ROWS_CHANGED)
    return Change(label, other.n_parameters - fit.n_parameters, 2 * (fit.log_lik - other.log_lik))


def additions(fit: Fit, labels: Sequence[str], scored: bool = False) -> Iterator[Change]:
    """The fit with each term. As in R, a model with one mean takes the columns from the model with all."""
    solution = fit.solution
    if fit.kind.by_formula or not solution.problem.family:
        yield from (refitted(fit, "+", label) for label in labels)
        return
    whole = call_for(call_of(fit, "add1"), fit.formula).design(_with(fit, labels), fit.design.data)
    if whole.nobs != fit.design.nobs:
        raise DataError(ROWS_CHANGED)
    numbers = {_members(term): number for number, term in enumerate(whole.spec.terms, 1)}
    own = np.isin(whole.assign, [0, *(numbers[_members(term)] for term in fit.design.spec.terms)])

    def solved(columns: np.ndarray) -> Solution:
        problem: Problem = solution.nested.with_matrix(whole.matrix.T[columns].T)
        return problem.solve()

    base = solved(own)
    for label in labels:
        terms = updated(fit.formula, f"~ {label}").terms
        if len(terms) != 1:
            raise DataError(f"scope names {label!r}, which is not one term. Give a formula, as in '~ . + x'.")
        larger = solved(own | np.equal(whole.assign, numbers[_members(terms[0])]))
        score = base.score_test(larger.problem.matrix, centred=True) if scored else math.nan
        model = base.compared_with(larger)
        yield Change(label, -model.df, model.rise, score)


def change_table(
    fit: Fit, title: str, changes: Sequence[Change], test: str, scale: float, k: float
) -> AnovaTable:
    """R's table of single term "deletions" or "additions"."""
    solution, family, shown = fit.solution, fit.solution.problem.family, fit.kind.columns
    growth, rises, scores = np.array([(0.0, 0.0, np.nan), *(change[1:] for change in changes)]).T
    n, dispersion, squares = fit.design.nobs, scale or solution.dispersion, "RSS" in shown
    if squares:
        warn_if_perfect(fit)
    with np.errstate(all="ignore"):
        deviances, profiled = fit.deviance + rises, family and family.kind == "gaussian" and not scale
        profiled = profiled and not isinstance(solution, RandomEffects)
        misfits = n * np.log1p(rises / fit.deviance) if profiled else rises / dispersion
        aic = fit.extract_aic(k, scale) + misfits + k * growth
        if squares:
            aic = (deviances / scale - n if scale else n * np.log(deviances / n)) + k * (
                solution.rank + growth
            )
        df, adding = np.abs(growth), title == "additions" or (title != "deletions" and growth > 0)
        df[0] = rises[0] = misfits[0] = np.nan
        gains, misfits = np.where(adding, [-rises, -misfits], [rises, misfits])
        known = {"Df": df, "Sum of Sq": gains, "RSS": deviances, "Deviance": deviances}
        columns = {name: known[name] for name in shown if name in known}
        if squares or not np.isnan(aic).all():
            columns["Cp" if squares and scale else "AIC"] = aic
        if test == "F":
            if family and family.has_unit_dispersion:
                warn(f"F test assumes 'quasi{family.name}' family")
            left = fit.df_residual - np.where(adding, growth, 0)
            ratios = np.maximum(gains, 0.0) / df / (np.where(adding, deviances, fit.deviance) / left)
            columns["F value"] = np.where(df > 0, ratios, np.nan)
            columns["Pr(>F)"] = [
                f_p(*each) for each in zip(columns["F value"], df, left * np.ones_like(df), strict=True)
            ]
        elif test != "none":
            names = ("Rao score", "scaled Rao sc.") if test == "Rao" else ("LRT", "scaled dev.")
            statistics = np.maximum(scores / dispersion if test == "Rao" else misfits, 0.0)
            columns |= {names[bool(dispersion != 1)]: statistics} if "LRT" in shown else {}
            columns["Pr(>Chi)"] = chi_squared_p(statistics, df)
    columns = {dict(fit.kind.renamed).get(name, name): values for name, values in columns.items()}
    note = [f"\nscale:  {format_number(scale)} \n"] if scale else []
    heading = [f"Single term {title}", "\nModel:", fit.formula, *note] if title else []
    return anova_table(columns, ["<none>", *(change.label for change in changes)], heading)
