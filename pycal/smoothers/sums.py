"""Sums of squares over long vectors."""

import numpy as np


def sum_of_squares(values: np.ndarray, weights: np.ndarray | None = None) -> np.floating:
    """Not a BLAS dot product, whose threads would change the last bits and then spin beside ours."""
    if weights is None:
        return np.einsum("i,i", values, values)
    return np.einsum("i,i,i", weights, values, values)
