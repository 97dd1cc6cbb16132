"""The score test that each term of an ordinal model has the same effect at every cut."""

from typing import Any

import numpy as np
import pandas as pd

from pycal.adapters.pycal_fits import from_fit
from pycal.calibration.categories import MOST_LEVELS
from pycal.checks import public
from pycal.errors import DataError
from pycal.inference.chi_squared import ChiSquaredTest
from pycal.numerics.tails import chi_squared_p
from pycal.parallel.memory import require_memory
from pycal.protocol.fit import Fit
from pycal.protocol.problem import Block, Solution

_CELLS_AT_ONCE = 2**21


@public
def proportional_odds_test(fit: Any) -> ChiSquaredTest:
    """The score test of parallel slopes against a slope for each cut, with the expected information.

    ``fit`` is a ``polr``, an ordinal ``lrm`` or ``orm``, or a ``vglm`` with ``parallel=True``. ``table``
    tests each column of the model matrix alone. No larger model is fitted, so empty cells do no harm.

    >>> import pycal
    >>> fit = pycal.polr("Taste ~ Cheese", pycal.datasets.load("cheese"), weights="N")
    >>> test = pycal.proportional_odds_test(fit)
    >>> round(test.statistic, 2), test.df
    (20.94, 21)
    """
    if not isinstance(fit, Fit) or not (source := from_fit(fit)).has_levels or len(fit.levels) < 3:
        raise DataError("proportional_odds_test needs a pycal fit of an outcome with three or more levels.")
    source.require_ordered("proportional_odds_test")
    solution, cuts = fit.solution, len(fit.levels) - 1
    problem, columns = solution.problem, solution.columns
    if cuts >= MOST_LEVELS:
        raise DataError(f"The outcome has {cuts + 1} levels, and the test takes at most {MOST_LEVELS}.")
    if np.any(getattr(problem, "penalty", None)):
        raise DataError("The test needs maximum likelihood estimates. Refit the model without its penalty.")
    is_cut = _is_cut(fit)
    slopes = columns[~is_cut]
    if not has_parallel_slopes(fit):
        raise DataError("The test needs a model with predictors, each with one slope for all the cuts.")
    if not source.fitted[source.weights > 0].min() > 0 or not np.isfinite(solution.estimates).all():
        raise DataError("The test needs a positive probability for every level. Drop the unused levels.")
    require_memory(32 * (cuts * (len(slopes) + 1)) ** 2, "The test's information matrix")
    score, information = _freed(solution, np.flatnonzero(is_cut), slopes)
    tests = {"Omnibus": range(len(slopes))} | {
        fit.design.column_names[column]: [position] for position, column in enumerate(slopes)
    }
    results = pd.DataFrame(
        [_statistic(score, information, cuts, freed) for freed in tests.values()], list(tests), ["X2", "df"]
    )
    results["probability"] = chi_squared_p(results["X2"], results["df"])
    return ChiSquaredTest(
        method="Score test of proportional odds (parallel slopes)",
        statistic=float(results["X2"].iloc[0]),
        df=int(results["df"].iloc[0]),
        table=results.iloc[1:],
    )


def _is_cut(fit: Fit) -> np.ndarray:
    return (fit.solution.columns < 0) | ((fit.solution.columns == 0) & fit.design.has_intercept)


def has_parallel_slopes(fit: Fit) -> bool:
    """Whether a fit has an intercept for each cut, and some columns, each with one slope."""
    slopes = fit.solution.columns[~_is_cut(fit)]
    return _is_cut(fit).sum() == len(fit.levels) - 1 and 0 < len(slopes) == len(set(slopes))


def _freed(solution: Solution, cuts: np.ndarray, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The score and information of the model with all slopes free, by column and then by cut.

    A slope at one cut moves the probabilities as that cut's intercept does, times its column.
    """
    problem, levels = solution.problem, len(cuts) + 1
    x = problem.matrix[:, slopes]
    x = np.column_stack([np.ones(len(x)), (x - x.mean(axis=0)) / x.std(axis=0)])
    size = x.shape[1] * len(cuts)
    score, information = np.zeros(size), np.zeros((size, size))
    used, step = np.flatnonzero(problem.prior_weights), max(1, _CELLS_AT_ONCE // size)
    for rows in np.split(used, range(step, len(used), step)):
        block = Block(problem.matrix[rows], None if problem.offset is None else problem.offset[rows])
        y, p = problem.y[rows], solution.mean(block)
        counts = (y if y.ndim > 1 else y[:, None] == np.arange(levels)) * problem.prior_weights[rows, None]
        for level, (positions, gradient) in enumerate(solution.mean_gradients(block)):
            by_parameter = np.zeros((len(solution.estimates), len(rows)))
            by_parameter[positions] = gradient
            moves = (x[rows].T[:, None] * by_parameter[cuts]).reshape(size, -1)
            score += moves @ (counts[:, level] / p[:, level])
            information += moves * (counts.sum(axis=1) / p[:, level]) @ moves.T
    return score, information


def _statistic(score: np.ndarray, information: np.ndarray, cuts: int, freed: Any) -> tuple[float, int]:
    """Rao's statistic for freeing the slopes at these positions, and its degrees of freedom."""
    from scipy.linalg import block_diag

    count = len(score) // cuts - 1
    basis = block_diag(
        np.eye(cuts), *(np.eye(cuts) if j in freed else np.ones((cuts, 1)) for j in range(count))
    )
    basis /= np.sqrt(np.einsum("ij,ij->j", basis, information @ basis))
    step, _, rank, _ = np.linalg.lstsq(basis.T @ information @ basis, basis.T @ score, rcond=1e-13)
    return float(score @ basis @ step), int(rank) - cuts - count
