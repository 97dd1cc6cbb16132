"""From a formula and data to an :class:`LrmFit`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pycal.checks import public, warn
from pycal.errors import DataError, FitError
from pycal.formula.design import Design
from pycal.formula.labels import number_label
from pycal.formula.values import require_order
from pycal.models.rms.fit import LrmFit
from pycal.models.rms.problem import LrmProblem
from pycal.models.rms.terms import build_rms_design, penalty_factors, scaled_penalty
from pycal.numerics.families import make_family
from pycal.numerics.least_squares import independent_columns
from pycal.parallel.memory import require_memory
from pycal.protocol.kind import Call

_RESPONSE_DECIMALS = 7
_SQUARE_MATRICES_HELD = 8


@public
def lrm(
    formula: str,
    data: Any,
    *,
    subset: Any = None,
    weights: Any = None,
    normwt: bool = False,
    offset: Any = None,
    penalty: float | Mapping[str, float] = 0,
    penalty_matrix: Any = None,
    na_action: str = "omit",
    x: bool = True,
    y: bool = True,
) -> LrmFit:
    """rms's ``lrm``: logistic regression, or proportional odds for a response with more than two values.

    ``penalty`` is a number, or one for each of ``simple``, ``nonlinear``, ``interaction`` and
    ``nonlinear_interaction``. A fit always keeps its data, as R's does with ``x`` and ``y`` set. Where R
    returns a failed fit, this raises :class:`~pycal.errors.FitError`.

    >>> import pycal
    >>> round(float(pycal.lrm("y ~ x", pycal.datasets.load("challenger")).stats["Dxy"]), 4)
    0.5625
    """
    call = Call.of(lrm, locals())
    if not (x and y):
        raise DataError("An lrm fit always keeps its predictors and response, so x and y cannot be False.")
    factors = penalty_factors(penalty)
    penalised = any(factors.values())
    if penalty_matrix is not None and not penalised:
        raise DataError(
            "penalty_matrix is multiplied by penalty, which is 0. Set penalty=1 to use it as it is."
        )
    design, terms = build_rms_design(call, formula, data)
    if not terms:
        raise DataError("lrm needs at least one predictor. Use glm or polr for a model without any.")
    codes, levels = _response(design)
    n, cuts = len(codes), len(levels) - 1
    intercepts = ["Intercept"] if cuts == 1 else [f"y>={level}" for level in levels[1:]]
    names = (*intercepts, *(label for term in terms for label in term.labels))
    require_memory(8 * _SQUARE_MATRICES_HELD * len(names) ** 2, f"A model with {len(names):,} parameters")

    row_weights = design.weights
    if normwt and row_weights is not None and row_weights.any():
        row_weights = row_weights * n / row_weights.sum()
    if not (totals := np.bincount(codes, row_weights)).all():
        raise DataError(f"The response {levels[totals.argmin()]!r} has only rows of weight zero.")
    problem = LrmProblem(
        matrix=design.matrix,
        y=codes,
        weights=row_weights,
        offset=design.offset,
        family=make_family("binomial") if cuts == 1 else None,
        from_factor=design.response is not None and design.response.kind == "factor",
        levels=len(levels),
        penalty=scaled_penalty(design.matrix[:, 1:], terms, factors, penalty_matrix) if penalised else None,
    )
    try:
        solution = problem.solve()
    except FitError:
        _refuse_aliased_columns(problem, names)
        raise
    for note in solution.warnings:
        warn(note)
    known: dict[str, Any] = {"design": design, "solution": solution, "call": call, "parameter_names": names}
    return LrmFit(**known, levels=levels, terms=terms, penalty=factors if penalised else None)


def _response(design: Design) -> tuple[np.ndarray, tuple[str, ...]]:
    """The response as codes from 0, and the label of each."""
    response = design.response
    assert response is not None
    if response.kind == "matrix":
        raise DataError(f"lrm takes one response column, not {response.name}. Use glm, or rows with weights.")
    values, levels = response.values, response.levels
    if response.kind == "numeric" and ((values == 0) | (values == 1)).all():
        levels = ("0", "1")
    elif response.kind == "numeric":
        distinct, values = np.unique(values.round(_RESPONSE_DECIMALS), return_inverse=True)
        levels = tuple(map(number_label, distinct.tolist()))
    require_order(response.name, levels, response.text)
    codes = values.astype(np.intp)
    if len(codes) < 3:
        raise DataError(f"lrm needs at least 3 complete rows, but there are {len(codes)}.")
    if codes.min() == codes.max():
        raise DataError(f"The response {response.name} is always {levels[codes[0]]!r}; lrm needs two values.")
    if not (counts := np.bincount(codes, minlength=len(levels))).all():
        raise DataError(
            f"No row has the level {levels[counts.argmin()]!r} of {response.name}. Drop the unused levels, "
            "as with .cat.remove_unused_categories()."
        )
    return codes, levels


def _refuse_aliased_columns(problem: LrmProblem, names: tuple[str, ...]) -> None:
    x = problem.matrix
    kept = set(independent_columns(x if problem.weights is None else x[problem.weights > 0]))
    if aliased := [repr(names[problem.levels - 2 + j]) for j in range(x.shape[1]) if j not in kept]:
        raise FitError(
            f"lrm cannot estimate {', '.join(aliased)}: such a column is constant or follows from the "
            "earlier ones. Drop the predictor, or a factor's unused levels."
        ) from None
