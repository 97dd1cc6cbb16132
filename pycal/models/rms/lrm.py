"""From a formula and data to an :class:`LrmFit`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pycal.checks import public, warn
from pycal.errors import DataError, FitError
from pycal.formula.design import Design
from pycal.formula.labels import number_label
from pycal.models.rms.fit import LrmFit
from pycal.models.rms.logistic import LogisticProblems, null_deviance
from pycal.models.rms.newton import MAX_STEPS, Outcome, Solutions
from pycal.models.rms.statistics import fit_statistics, median_level, ratio_p_value
from pycal.models.rms.terms import build_rms_design, penalty_factors, scaled_penalty
from pycal.numerics.least_squares import independent_columns
from pycal.parallel.memory import require_memory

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
    if not (x and y):
        raise DataError("An lrm fit always keeps its predictors and response, so x and y cannot be False.")
    factors = penalty_factors(penalty)
    penalised = any(factors.values())
    if penalty_matrix is not None and not penalised:
        raise DataError(
            "penalty_matrix is multiplied by penalty, which is 0. Set penalty=1 to use it as it is."
        )
    design, effects = build_rms_design(
        formula, data, subset=subset, weights=weights, offset=offset, na_action=na_action
    )
    if not effects:
        raise DataError("lrm needs at least one predictor. Use glm or polr for a model without any.")
    codes, levels = _response(design)
    n, cuts = len(codes), len(levels) - 1
    intercepts = ["Intercept"] if cuts == 1 else [f"y>={level}" for level in levels[1:]]
    names = (*intercepts, *(label for effect in effects for label in effect.labels))
    require_memory(8 * _SQUARE_MATRICES_HELD * len(names) ** 2, f"A model with {len(names):,} parameters")

    row_weights = design.weights
    if normwt and row_weights is not None and row_weights.any():
        row_weights = row_weights * n / row_weights.sum()
    problems = LogisticProblems(
        design.matrix.T[None],
        codes[None],
        len(levels),
        weights=None if row_weights is None else row_weights[None],
        offset=design.offset if design.offset is not None and design.offset.any() else None,
        penalty=scaled_penalty(design.matrix[:, 1:], effects, factors, penalty_matrix) if penalised else None,
    )
    if not problems.totals.all():
        raise DataError(f"The response {levels[problems.totals.argmin()]!r} has only rows of weight zero.")
    solved, deviances = _solve(problems, names)
    if problems.separated(solved)[0]:
        warn(
            "The predictors separate the outcomes, so some estimates have no finite value and those shown "
            "are where the iterations stopped. Merge rare levels, drop a predictor or set a penalty."
        )

    estimates, covariance = solved.estimates[0], np.linalg.inv(solved.information[0])
    linear = problems.log_odds(solved.estimates)[0]
    level = int(median_level(np.bincount(codes)))
    prior_weights = np.ones(n) if row_weights is None else row_weights
    statistics = fit_statistics(
        linear if level == 1 else linear + (estimates[level - 1] - estimates[0]),
        codes,
        prior_weights,
        problems.totals[0],
        level=level,
        null=deviances[-2],
        ratio=deviances[-2] - deviances[-1],
        df=len(names) - cuts,
        largest_score=np.abs(solved.last_score).max(),
    )
    if penalised:
        for name, value in _effective_test(problems, solved, covariance).items():
            statistics[name] = value
    return LrmFit(
        formula=design.spec.formula,
        parameter_names=names,
        estimates=estimates,
        covariance=(covariance + covariance.T) / 2,
        deviance=deviances[-1],
        nobs=n,
        df_residual=n - cuts - statistics["d.f."],
        deviances=deviances,
        design=design,
        effects=effects,
        y=codes,
        levels=levels,
        prior_weights=prior_weights,
        linear=linear,
        statistics=statistics,
        penalty=factors if penalised else None,
        penalty_matrix=problems.penalty,
        iterations=int(solved.steps[0]),
    )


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


def _solve(problems: LogisticProblems, names: tuple[str, ...]) -> tuple[Solutions, tuple[float, ...]]:
    """The fit, and R's deviances: of the intercepts, then with any offset, then of the whole model."""
    stages = [problems] if problems.offset is None else [problems.without_slopes(), problems]
    deviances, start = [float(null_deviance(problems.totals[0]))], None
    for stage in stages:
        solved = stage.solve(start)
        if solved.outcomes[0] != Outcome.CONVERGED:
            raise FitError(_why_failed(stage, Outcome(solved.outcomes[0]), names))
        start = solved.estimates
        deviances.append(float(solved.deviance[0]))
    return solved, tuple(deviances)


def _why_failed(problems: LogisticProblems, outcome: Outcome, names: tuple[str, ...]) -> str:
    advice = "Look for predictors that separate the outcomes or are on extreme scales, or set a penalty."
    if outcome == Outcome.OUT_OF_STEPS:
        return f"lrm did not converge in {MAX_STEPS} steps. {advice}"
    if outcome == Outcome.STALLED:
        return f"lrm found no step that improves the fit. {advice}"
    x = problems.columns[0].T
    kept = set(independent_columns(x if problems.weights is None else x[problems.weights[0] > 0]))
    aliased = [repr(names[problems.levels - 2 + j]) for j in range(x.shape[1]) if j not in kept]
    if aliased:
        return (
            f"lrm cannot estimate {', '.join(aliased)}: such a column is constant or follows from the "
            "earlier ones. Drop the predictor, or a factor's unused levels."
        )
    return f"lrm's information matrix is singular. {advice}"


def _effective_test(
    problems: LogisticProblems, solved: Solutions, covariance: np.ndarray
) -> dict[str, float]:
    """The likelihood ratio test without the penalty, on effective degrees of freedom (Gray, 1992)."""
    # rms leaves the weights out of this test, and the offset out of its null model.
    plain = replace(problems, weights=None, penalty=None)
    at_estimates = plain.slope(solved.estimates, np.zeros(1, int))
    df = float((at_estimates.information[0] * covariance.T)[problems.levels - 1 :].sum())
    ratio = float(null_deviance(plain.totals[0]) - at_estimates.deviance[0])
    return {"Model L.R.": ratio, "d.f.": df, "P": ratio_p_value(ratio, df)}
