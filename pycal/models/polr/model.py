"""Ordered logistic and probit regression, as ``MASS::polr``."""

from collections.abc import Iterator
from itertools import compress, pairwise
from typing import Any

import numpy as np

from pycal.checks import choice, flag, public, warn, whole_number
from pycal.errors import DataError, FitError
from pycal.formula.design import Design, Response
from pycal.formula.values import require_order
from pycal.formula.vectors import as_numbers
from pycal.models.polr.fit import PolrFit
from pycal.models.polr.problem import PolrProblem, PolrSolution
from pycal.numerics.latent import DISTRIBUTIONS
from pycal.parallel.memory import require_memory
from pycal.protocol.kind import Call

_PERFECT_FIT = 1e-8  # Log-likelihood per unit of weight


@public
def polr(
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    start: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    contrasts: Any = None,
    offset: Any = None,
    hess: bool = True,
    method: str = "logistic",
    maxit: int = 100,
) -> PolrFit:
    """R's ``MASS::polr``: the model P(Y <= j) = F(zeta[j] - eta) for an ordered factor.

    ``method`` names F: "logistic", "probit", "loglog", "cloglog" or "cauchit". ``start`` holds the slopes and
    then the cut points. Unlike R, pycal reaches the exact maximum, and its Hessian is analytic. It comes with
    the fit, so either value of ``hess`` gives the standard errors.

    >>> import pycal
    >>> fit = pycal.polr("Taste ~ Cheese", pycal.datasets.load("cheese"), weights="N")
    >>> round(float(fit.coefficients["CheeseB"]), 3), round(fit.deviance, 4)
    (-3.352, 711.3479)
    """
    call = Call.of(polr, locals())
    method = choice(method, "method", DISTRIBUTIONS)
    flag(hess, "hess")
    maxit = whole_number(maxit, "maxit", least=1)
    design = call.design(formula, data, keep_response_levels=True, keep_levels=True)
    response = _ordered_response(design)
    used = np.bincount(response.values, design.weights, len(response.levels)) > 0
    if used.sum() < 2:
        raise DataError(f"The response {response.name!r} has fewer than two levels with any weight.")
    n_slopes = len(design.column_names) - design.has_intercept
    size = n_slopes + len(response.levels)
    require_memory(
        8 * (6 * size**2 + 2 * design.matrix.size),
        f"Fitting {size - 1:,} parameters to {design.nobs:,} rows",
        "Look for a factor with very many levels.",
    )
    solution = PolrProblem(
        matrix=design.matrix,
        y=response.values,
        weights=design.weights,
        offset=design.offset,
        levels=len(used),
        method=method,
        has_intercept=design.has_intercept,
        start=_start(start, n_slopes, used),
        maxit=maxit,
    ).solve()
    if solution.log_lik > -_PERFECT_FIT * solution.nobs:
        raise FitError(
            f"The predictors separate the levels of {response.name!r} completely, so no estimates exist. "
            "Use fewer predictors or more data."
        )
    for message in (*_warnings(design, response, solution), *solution.warnings):
        warn(message)
    names = [design.column_names[column] for column in solution.columns if column >= 0]
    names += [f"{low}|{high}" for low, high in pairwise(response.levels)]
    return PolrFit(
        design=design, solution=solution, call=call, parameter_names=tuple(names), levels=response.levels
    )


def _ordered_response(design: Design) -> Response:
    response = design.response
    assert response is not None
    if response.kind != "factor":
        raise DataError(
            f"The response {response.name!r} must be a factor, but it is {response.kind}. "
            "Make it a categorical column, or wrap it in ordered() in the formula."
        )
    if len(response.levels) < 3:
        raise DataError(
            f"The response {response.name!r} must have 3 or more levels, but it has {len(response.levels)}. "
            "For two levels use glm with the binomial family."
        )
    require_order(response.name, response.levels, response.text)
    return response


def _start(start: Any, n_slopes: int, used: np.ndarray) -> np.ndarray | None:
    """A user's start values, without the cut points of levels that have no weight."""
    if start is None:
        return None
    values = as_numbers(start, "start")
    n_cuts = len(used) - 1
    if len(values) != n_slopes + n_cuts:
        raise DataError(
            f"start needs {n_slopes} slopes and then {n_cuts} cut points, not {len(values)} values."
        )
    if (np.diff(values[n_slopes:]) <= 0).any():
        raise DataError(f"The cut points in start must increase, but they are {values[n_slopes:].tolist()}.")
    return np.concatenate([values[:n_slopes], values[n_slopes:][np.flatnonzero(used)[:-1]]])


def _warnings(design: Design, response: Response, solution: PolrSolution) -> Iterator[str]:
    if not design.has_intercept:
        yield "An intercept is needed and assumed."
    kept = {*solution.columns.tolist(), *range(design.has_intercept)}
    if aliased := ", ".join(name for place, name in enumerate(design.column_names) if place not in kept):
        yield f"The design is rank-deficient, so these aliased columns are dropped: {aliased}."
    if unused := ", ".join(map(repr, compress(response.levels, solution.problem.totals == 0))):
        yield (
            f"The response {response.name!r} has unused levels ({unused}), whose cut points coincide or are "
            "infinite. Drop those levels."
        )
