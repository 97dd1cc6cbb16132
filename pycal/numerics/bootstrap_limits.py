"""Order statistics of a bootstrap, as R's boot package takes them."""

import numpy as np


def normal_scale_quantiles(draws: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The k-th of R draws stands for the share k / (R + 1). Between two, the normal scale interpolates."""
    from scipy.special import ndtri

    scores = ndtri(np.arange(1, len(draws) + 1) / (len(draws) + 1))
    return np.interp(ndtri(shares), scores, np.sort(draws))
