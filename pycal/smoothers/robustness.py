"""The weights with which lowess and loess discount outliers."""

import numpy as np

from pycal.smoothers.compiled import compiled


def six_medians(misses: np.ndarray) -> float:
    """Six times the median absolute residual. Missing residuals rank last, as they do in R's lowess."""
    half = len(misses) // 2
    ranked = np.partition(misses, half)
    return 3 * (ranked[half] + (ranked[half] if len(misses) % 2 else ranked[:half].max()))


@compiled
def bisquare(misses: np.ndarray, limit: float) -> np.ndarray:
    """Tukey's weights for absolute residuals, made exactly 1 and 0 within 0.1% of zero and the limit."""
    weights = np.empty(misses.size)
    for i in range(misses.size):
        tapered = (1 - (misses[i] / limit) ** 2) ** 2 if misses[i] <= 0.999 * limit else 0.0
        weights[i] = 1.0 if misses[i] <= 0.001 * limit else tapered
    return weights
