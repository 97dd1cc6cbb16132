"""Stepwise selection by AIC, along the path of R's ``step`` and MASS's ``stepAIC``."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pycal.checks import choice, flag, public, whole_number
from pycal.errors import DataError
from pycal.formula.terms import Terms
from pycal.inference.anova import falls
from pycal.inference.terms import (
    ROWS_CHANGED,
    Change,
    addable,
    additions,
    change_table,
    checked_options,
    deletions,
    refitted,
    term_numbers,
)
from pycal.inference.update import SomeFit, update, updated, written
from pycal.protocol.fit import Fit
from pycal.protocol.results import AnovaTable, anova_table
from pycal.text import format_number, round_to

_NO_GAIN = 1e-7


@public
def step(
    fit: SomeFit,
    scope: str | Fit | Mapping[str, str | Fit] | None = None,
    direction: str | None = None,
    k: float = 2,
    *,
    scale: float = 0,
    steps: int = 1000,
    trace: bool = False,
) -> SomeFit:
    """R's ``step``: drop or add the term that lowers the AIC most, until none does.

    ``scope`` is the largest model's formula, or a dict of ``lower`` and ``upper`` formulas. ``direction`` is
    "both", "backward" or "forward"; by default "backward" without a scope, and "both" with one. The result
    is the chosen fit, whose ``path`` is R's ``fit$anova``. ``trace`` prints each step's table as R does.

    >>> import pycal
    >>> pycal.step(pycal.lm("mpg ~ .", pycal.datasets.load("mtcars"))).formula
    'mpg ~ wt + qsec + am'
    """
    return _search(fit, "step", scope, direction, k, scale, steps, trace)


@public
def step_aic(
    fit: SomeFit,
    scope: str | Fit | Mapping[str, str | Fit] | None = None,
    direction: str | None = None,
    k: float = 2,
    *,
    scale: float = 0,
    steps: int = 1000,
    trace: bool = False,
) -> SomeFit:
    """MASS's ``stepAIC``, which is ``step`` except that each candidate ``glm_nb`` has its own theta."""
    return _search(fit, "step_aic", scope, direction, k, scale, steps, trace)


def _search(
    first: SomeFit,
    caller: str,
    scope: Any,
    direction: str | None,
    k: float,
    scale: float,
    steps: int,
    trace: bool,
) -> SomeFit:
    _, scale, k = checked_options(first, caller, "none", scale, k)
    default, trace = "backward" if scope is None else "both", flag(trace, "trace")
    direction = choice(direction or default, "direction", ("both", "backward", "forward"))
    lower, upper = _limits(first, scope)
    fit, aic = first, first.extract_aic(k, scale)
    if not math.isfinite(aic):
        raise DataError(
            f"The AIC of this model is {aic}, so {caller} cannot choose. A quasi family, an exact fit, "
            "fractional counts and zero weights in a Gaussian glm each leave it without a finite value."
        )
    by_formula = caller == "step_aic" and first.solution.nested is not first.solution.problem
    path = [("", fit.deviance, _residual_df(fit), aic)]
    _say(trace, "Start", fit, aic)
    for _ in range(whole_number(steps, "steps", least=0)):
        changes = list(_candidates(fit, lower, upper, direction, by_formula, None if trace or scale else k))
        # A term without degrees of freedom goes at once, and the last of them first.
        move = next((each.label for each in changes[::-1] if each.label[0] == "-" and not each.growth), None)
        if move is None and changes:
            table = change_table(fit, "", [each for each in changes if each.growth], "none", scale, k)
            order = np.argsort(table.iloc[:, -1].to_numpy(), kind="stable")
            move = table.index[order[0]] if order[0] else None
            if trace:
                shown = table.drop(columns=["Deviance"] * by_formula).iloc[order]
                print(anova_table({name: shown[name].to_numpy() for name in shown}, shown.index, ()))
        if move is None:
            break
        fit, before = update(fit, f"~ . {move}"), aic
        if fit.nobs != first.nobs:
            raise DataError(ROWS_CHANGED)
        _say(trace, "\nStep", fit, aic := fit.extract_aic(k, scale))
        if math.isnan(aic):
            raise DataError(
                f"{caller} reached {fit.formula}, which fits exactly and has no AIC. Narrow the scope."
            )
        if aic >= before + _NO_GAIN:
            break
        path.append((move, fit.deviance, _residual_df(fit), aic))
    return replace(
        fit,
        path=_path_table(
            path, first, fit, "Cp" if scale and "RSS" in fit.kind.columns else "AIC", caller == "step"
        ),
    )


def _limits(fit: Fit, scope: Any) -> tuple[str, Terms | None]:
    limits = scope if isinstance(scope, Mapping) else {"upper": "~ ." if scope is None else scope}
    if unknown := set(limits) - {"lower", "upper"}:
        raise DataError(f"scope takes the formulas lower and upper, not {unknown.pop()!r}.")
    upper = updated(fit.formula, limits["upper"]) if "upper" in limits else None
    return updated(fit.formula, limits.get("lower", "~ 1")).formula, upper


def _candidates(
    fit: Fit, lower: str, upper: Terms | None, direction: str, by_formula: bool, k: float | None
) -> Iterator[Change]:
    """With ``k``, the deletions that cannot have the lowest AIC are passed over."""
    spec, fixed = fit.design.spec, term_numbers(fit, lower, "The lower scope")
    terms = [term for term in spec.droppable() if term not in fixed and direction != "forward"]
    names = {term: written(spec.parsed, spec.terms[term - 1].positions) for term in terms}
    fewer = (
        {term: refitted(fit, "-", names[term]) for term in terms} if by_formula else _promising(fit, terms, k)
    )
    yield from (fewer[term]._replace(label=f"- {names[term]}") for term in terms if term in fewer)
    if (labels := addable(fit, upper) if upper else []) and direction != "backward":
        more = (refitted(fit, "+", label) for label in labels) if by_formula else additions(fit, labels)
        yield from (change._replace(label=f"+ {change.label}") for change in more)


def _promising(fit: Fit, terms: list[int], k: float | None) -> dict[int, Change]:
    if k is None:
        return dict(zip(terms, deletions(fit, terms), strict=True))
    masks = {term: np.equal(fit.design.assign, term) for term in terms}
    bounds = {term: fit.solution.least_rise(mask) - k * mask.sum() for term, mask in masks.items()}
    found, best = {}, 0.0
    for term in sorted(terms, key=bounds.__getitem__):
        if bounds[term] <= best:
            (found[term],) = deletions(fit, [term])
            best = min(best, found[term].rise + k * found[term].growth)
    return found


def _residual_df(fit: Fit) -> float:
    """R's ``extractAIC`` counts each row of weight zero in lm and glm as a parameter."""
    return fit.df_residual - (fit.design.nobs - fit.nobs if fit.solution.problem.family else 0)


def _say(trace: bool, word: str, fit: Fit, aic: float) -> None:
    if trace:
        print(f"{word}:  AIC={format_number(round_to(aic, 2))}\n{fit.formula}\n")


def _path_table(
    path: list[tuple[str, float, float, float]], first: Fit, last: Fit, criterion: str, signed: bool
) -> AnovaTable:
    moves, deviances, df, criteria = zip(*path, strict=True)
    columns = {
        "Step": list(moves),
        "Df": -falls(df) if signed else np.abs(falls(df)),
        "Deviance": np.abs(falls(deviances)),
        "Resid. Df": np.array(df, dtype=float),
        "Resid. Dev": np.array(deviances),
        criterion: np.array(criteria),
    }
    title = "Stepwise Model Path \nAnalysis of Deviance Table"
    heading = (title, "\nInitial Model:", first.formula, "\nFinal Model:", last.formula, "\n")
    return anova_table(columns, [str(number + 1) for number in range(len(path))], heading)
