"""Choosing the span of local lines by an information criterion (Esarey and Pierce, 2012)."""

import math

import numpy as np

from pycal.numerics.brent import optimize
from pycal.smoothers.loess.curve import smooth_sorted

CRITERIA = ("aicc", "gcv")
_DEFAULT_SPAN = 0.75
_SEARCHED = (0.01, 0.99)
_RESOLUTION = 1e-10
# The score of a span at which loess warns.
_UNUSABLE = 2e20
# A residual scale below this is rounding noise, whose logarithm would decide the search.
_EXACT_FIT = 1e-10
_EXACT_TRACE_BELOW = 1000


def choose_span(x: np.ndarray, y: np.ndarray, criterion: str, weights: np.ndarray | None = None) -> float:
    """The span by one of ``CRITERIA`` of R's heatmapFit, for points in ascending order of ``x``.

    It is where ``optimize`` stops, or the default span if loess warns there. The AICc has that package's
    penalty, twice the one of Hurvich, Simonoff and Tsai (1998).
    """
    n = len(x)
    trace_hat = "exact" if n < _EXACT_TRACE_BELOW else "approximate"

    def score(span: float) -> float:
        if n * span < 3:
            return _UNUSABLE
        fit = smooth_sorted(x, y, span, weights, trace_hat=trace_hat)
        if fit.warnings or fit.trace >= n - 2 or not fit.s > _EXACT_FIT:
            return _UNUSABLE
        if criterion == "gcv":
            value = (n * fit.s / (n - fit.trace)) ** 2
        else:
            value = 2 * math.log(fit.s) + 1 + 4 * (fit.trace + 1) / (n - fit.trace - 2)
        # The criterion is a step function. Rounding keeps noise within a step from steering the search.
        return round(value / _RESOLUTION, 0)

    best = optimize(score, _SEARCHED)
    return best.minimum if best.objective < _UNUSABLE else _DEFAULT_SPAN
