"""The weights with which lowess and loess discount outliers."""

import numpy as np


def six_medians(misses: np.ndarray) -> float:
    """Six times the median absolute residual. Missing residuals rank last, as they do in R's lowess."""
    half = len(misses) // 2
    ranked = np.partition(misses, half)
    return 3 * (ranked[half] + (ranked[half] if len(misses) % 2 else ranked[:half].max()))


def bisquare(misses: np.ndarray, limit: float) -> np.ndarray:
    """Tukey's weights for absolute residuals, made exactly 1 and 0 within 0.1% of zero and the limit."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        tapered = np.where(misses <= 0.999 * limit, (1 - (misses / limit) ** 2) ** 2, 0.0)
    return np.where(misses <= 0.001 * limit, 1.0, tapered)
