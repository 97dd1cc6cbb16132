"""Ordered logistic and probit regression, as ``MASS::polr``."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from pycal.checks import choice, public, warn, whole_number
from pycal.errors import DataError, FitError
from pycal.formula.design import Design, Response, build_design
from pycal.formula.vectors import as_numbers
from pycal.models.categorical import flag
from pycal.models.polr.fit import OrderedData, PolrFit
from pycal.models.polr.maximum import CumulativeFit
from pycal.numerics.latent import DISTRIBUTIONS
from pycal.parallel.memory import require_memory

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
    method = choice(method, "method", DISTRIBUTIONS)
    flag(hess, "hess")
    maxit = whole_number(maxit, "maxit", least=1)
    design = build_design(
        formula,
        data,
        weights=weights,
        offset=offset,
        subset=subset,
        na_action=na_action,
        contrasts=contrasts,
        keep_response_levels=True,
        keep_levels=True,
    )
    response = _ordered_response(design)
    ordered = OrderedData.of(design, response, method)
    columns = np.arange(design.has_intercept, len(design.column_names))
    size = len(columns) + len(response.levels)
    require_memory(
        8 * (6 * size**2 + 2 * design.matrix.size),
        f"Fitting {size - 1:,} parameters to {design.nobs:,} rows",
        "Look for a factor with very many levels.",
    )
    solution = ordered.fit(
        design.matrix[:, design.has_intercept :], _start(start, len(columns), ordered), maxit
    )
    if solution.log_lik > -_PERFECT_FIT * ordered.total:
        raise FitError(
            f"The predictors separate the levels of {response.name!r} completely, so no estimates exist. "
            "Use fewer predictors or more data."
        )
    for message in _warnings(design, response, ordered, solution):
        warn(message)
    kept = columns[solution.kept]
    estimates, covariance = ordered.with_every_cut(solution)
    cut_names = [f"{low}|{high}" for low, high in pairwise(response.levels)]
    return PolrFit(
        formula=design.spec.formula,
        parameter_names=(*(design.column_names[column] for column in kept), *cut_names),
        estimates=estimates,
        covariance=covariance,
        deviance=-2 * solution.log_lik,
        nobs=ordered.total,
        df_residual=ordered.total - len(estimates),
        design=design,
        levels=response.levels,
        iterations=solution.iterations,
        converged=solution.outcome != "step limit",
        method=method,
        columns=kept,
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
    return response


def _start(start: Any, n_slopes: int, ordered: OrderedData) -> np.ndarray | None:
    """A user's start values, without the cut points of levels that have no weight."""
    if start is None:
        return None
    values = as_numbers(start, "start")
    n_cuts = len(ordered.used) - 1
    if len(values) != n_slopes + n_cuts:
        raise DataError(
            f"start needs {n_slopes} slopes and then {n_cuts} cut points, not {len(values)} values."
        )
    if (np.diff(values[n_slopes:]) <= 0).any():
        raise DataError(f"The cut points in start must increase, but they are {values[n_slopes:].tolist()}.")
    return np.concatenate([values[:n_slopes], values[n_slopes:][np.flatnonzero(ordered.used)[:-1]]])


def _warnings(
    design: Design, response: Response, ordered: OrderedData, solution: CumulativeFit
) -> Iterator[str]:
    if not design.has_intercept:
        yield "An intercept is needed and assumed."
    names = design.column_names[design.has_intercept :]
    if len(solution.kept) < len(names):
        aliased = ", ".join(name for place, name in enumerate(names) if place not in solution.kept)
        yield f"The design is rank-deficient, so these aliased columns are dropped: {aliased}."
    if not ordered.used.all():
        unused = ", ".join(
            repr(level) for level, used in zip(response.levels, ordered.used, strict=True) if not used
        )
        yield (
            f"The response {response.name!r} has unused levels ({unused}), whose cut points coincide or are "
            "infinite. Drop those levels."
        )
    if solution.outcome == "unbounded":
        yield "The data are quasi-separated: some estimates grow without bound, and mean nothing."
    if solution.outcome == "step limit":
        yield f"The fit did not converge within {solution.iterations} steps. The data may be separated."
