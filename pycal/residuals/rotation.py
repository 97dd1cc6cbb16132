"""Residuals of a response whose rows are correlated, taken after turning it so that they are not."""

from typing import Any

import numpy as np

from pycal.checks import choice, warn
from pycal.errors import DataError
from pycal.parallel.memory import require_memory
from pycal.random.rng import Rng
from pycal.residuals.kernels import Floats
from pycal.residuals.scaling import scale
from pycal.residuals.simulations import Simulations, Stored


def _made_definite(covariance: Floats) -> Floats:
    """What ``Matrix::nearPD`` makes of a covariance: slight variances go, and a floor takes their place."""
    sizes, directions = np.linalg.eigh(covariance)
    kept, floor = sizes > 1e-6 * sizes[-1], 1e-8 * sizes[-1]
    if kept.all() or not floor > 0:
        return covariance
    variances = np.maximum(directions[:, kept] ** 2 @ sizes[kept], floor)
    raised = directions * np.where(kept, sizes, floor) @ directions.T
    scales = np.sqrt(variances / raised.diagonal())
    return raised * scales * scales[:, None]


def square_matrix(given: Any, size: int, name: str) -> Floats:
    """A matrix of numbers with a row and a column for each residual."""
    try:
        matrix = np.asarray(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must be a matrix of numbers: {error}.") from None
    if matrix.shape != (size, size) or not np.isfinite(matrix).all():
        raise DataError(f"{name} needs {size} by {size} finite numbers, but its shape is {matrix.shape}.")
    return matrix


def rotated_residuals(
    simulations: Simulations, observed: Floats, rotation: Any, method: str, rng: Rng
) -> Floats:
    """``rotation`` is the rows' covariance, or "estimated" for that of the simulations."""
    if method != "PIT":
        raise DataError("rotation can only be used with PIT residuals, and so not with refit=True.")
    size = observed.size
    require_memory(
        8 * 5 * size * size, f"Rotating {size:,} residuals", "Combine rows with recalculate_residuals."
    )
    values = np.vstack([observed, simulations.matrix()])
    if isinstance(rotation, str):
        choice(rotation, "rotation", ("estimated",))
        if simulations.count <= size:
            warn(
                f"{simulations.count} simulations cannot estimate the covariance of {size} rows. "
                "Raise n well above that."
            )
        covariance = _made_definite(np.cov(values[1:].T))
    else:
        covariance = square_matrix(rotation, size, "rotation")
    try:
        upper = np.linalg.cholesky(covariance, upper=True)
    except np.linalg.LinAlgError:
        raise DataError("The covariance for rotation is not positive definite.") from None
    # Every data set gets the same operations, so that equal counts still tie.
    rows = np.ascontiguousarray(values.T)
    for at in range(size):
        rows[at] /= upper[at, at]
        rows[at + 1 :] -= upper[at, at + 1 :, None] * rows[at]
    return scale(Stored.of(np.ascontiguousarray(rows[:, 1:].T)), rows[:, 0], method, False, rng)
