"""Standard errors and confidence bands of predictions, by the delta method."""

import numpy as np

from pycal.checks import warn
from pycal.numerics.least_squares import quiet_blas
from pycal.numerics.links import LINKS
from pycal.numerics.tails import critical_value
from pycal.parallel.threads import BLOCK_ROWS, map_blocks
from pycal.protocol.problem import Block, Gradient, Rows, Solution
from pycal.protocol.results import check_level

_BLOCK_ROWS = 8192
_ESTIMABLE_TOLERANCE = 1e-6


def inestimable(solution: Solution, matrix: np.ndarray) -> np.ndarray:
    """Which rows have a prediction that depends on the choice of aliased columns."""
    if (directions := solution.null_space()) is None:
        return np.zeros(len(matrix), dtype=bool)
    return np.linalg.norm(matrix @ directions, axis=1) > _ESTIMABLE_TOLERANCE * np.linalg.norm(matrix, axis=1)


def warn_if_inestimable(solution: Solution, matrix: np.ndarray) -> None:
    """R's warning about such rows."""
    if doubtful := np.count_nonzero(inestimable(solution, matrix)):
        warn(
            f"prediction from rank-deficient fit: {doubtful} of {len(matrix)} rows cannot be estimated, "
            "and their predictions depend on which aliased columns were dropped"
        )


def variances(solution: Solution, gradient: Gradient) -> np.ndarray:
    """Of the functions of the parameters that have these derivatives, one in each column."""
    positions, slopes = gradient
    if solution.stated_covariance is None and (root := solution.bread_root) is not None:
        rotated = root[positions].T @ slopes
        return solution.dispersion * np.einsum("ij,ij->j", rotated, rotated)
    return np.maximum(np.einsum("ij,ij->j", solution.covariance_of(positions) @ slopes, slopes), 0)


def covariance_of(solution: Solution, gradient: Gradient) -> np.ndarray:
    """Of the same functions, with each other."""
    positions, slopes = gradient
    if solution.stated_covariance is None and (root := solution.bread_root) is not None:
        rotated = root[positions].T @ slopes
        return solution.dispersion * rotated.T @ rotated
    return slopes.T @ solution.covariance[positions][:, positions] @ slopes


def std_errors(solution: Solution, rows: Rows, *, of_mean: bool) -> np.ndarray:
    """Of ``solution.mean(rows)`` or of ``solution.link(rows)``, in the same shape."""
    gradients = solution.mean_gradients if of_mean else solution.link_gradients

    def of_block(start: int, stop: int) -> np.ndarray:
        block = Block(rows.matrix[start:stop], None if rows.offset is None else rows.offset[start:stop])
        return np.sqrt([variances(solution, gradient) for gradient in gradients(block)])

    with np.errstate(all="ignore"), quiet_blas(rows.matrix):
        # For a few blocks, starting the threads would take longer than the work.
        block = _BLOCK_ROWS if len(rows.matrix) > BLOCK_ROWS else BLOCK_ROWS
        errors = np.hstack(map_blocks(of_block, len(rows.matrix), block))
    return (
        errors.T
        if (solution.mean if of_mean else solution.link)(Block(rows.matrix[:1])).ndim > 1
        else errors[0]
    )


def confidence_band(solution: Solution, rows: Rows, level: float) -> np.ndarray:
    """``solution.mean(rows)`` stacked on its lower and upper limits, which stay among the possible means.

    They are symmetric on the scale of the link or, for the probabilities of levels, of the logit.
    """
    check_level(level)
    mean, family, reach = (
        solution.mean(rows),
        solution.problem.family,
        critical_value(level, solution.wald_df),
    )
    link = family.link if family else LINKS["logit"]
    centre = solution.link(rows) if family else link(mean)
    with np.errstate(all="ignore"):
        spread = reach * std_errors(solution, rows, of_mean=not family) / (1 if family else mean * (1 - mean))
        return np.array([mean, *link.image(centre - spread, centre + spread)])
