"""loess on plain arrays: the robustness passes, the statistics and R's warnings."""

import math
import sys
from dataclasses import dataclass

import numpy as np

from pycal.checks import warn
from pycal.errors import FitError
from pycal.parallel.memory import require_memory
from pycal.smoothers.loess.interpolation import interpolate
from pycal.smoothers.loess.local import LocalFits, LocalModel, fit_locally
from pycal.smoothers.loess.statistics import approximate_deltas, approximate_trace, exact_traces, term_count
from pycal.smoothers.loess.surfaces import Direct, Interpolated
from pycal.smoothers.robustness import bisquare, six_medians
from pycal.smoothers.sums import sum_of_squares

Surface = Interpolated | Direct
_NOISE = 1e-12


@dataclass(frozen=True, eq=False)
class Smooth:
    """A fitted surface. Vectors follow the order of the points in ``surface.model.x``.

    ``first`` holds the local fits under the prior weights, and ``last`` those after the robustness passes.
    """

    surface: Surface
    y: np.ndarray
    first: LocalFits
    last: LocalFits
    robust: np.ndarray
    fitted: np.ndarray
    trace: float
    one_delta: float
    two_delta: float
    s: float
    warnings: tuple[str, ...]

    def predict(self, x: np.ndarray) -> np.ndarray:
        """The surface at points where it is defined, given with one row per predictor."""
        if isinstance(self.surface, Direct):
            return self.refit_at(x, self.last.weights).values[:, 0]
        return interpolate(self.surface.tree, self.last.values, x)

    def refit_at(self, x: np.ndarray, weights: np.ndarray) -> LocalFits:
        """Local fits at new points, with a warning for each kind of trouble."""
        fits = fit_locally(self.surface.model.around(x.T), weights, self.y)
        for message in problems_of(self.surface, fits).values():
            warn(message)
        return fits


def smooth(
    surface: Surface, y: np.ndarray, weights: np.ndarray, *, iterations: int, statistics: str, trace_hat: str
) -> Smooth:
    """Fit ``iterations`` times, each time discounting the outliers of the fit before."""
    first = last = fit_locally(surface.places, weights, y)
    fitted, robust, problems = surface.fitted(first), np.ones(len(y)), problems_of(surface, first)
    trace, one_delta, two_delta = _traces(surface, first, statistics, trace_hat)
    if math.isclose(trace, len(y), rel_tol=_NOISE) and abs(one_delta) < _NOISE * len(y):
        # The surface passes through every point, and a scale would be rounding noise over rounding noise.
        one_delta = two_delta = 0.0
    fewest = _nominal_terms(surface.model) if first.regular or not first.singular.any() else 0
    if statistics == "approximate" and (trace < fewest * (1 - _NOISE) or trace > len(y) * (1 + _NOISE)):
        problems["trace"] = (
            f"The smoother's trace, {trace:.5g}, is outside the range that R's approximations of s, enp and "
            "df cover. Use statistics='exact'."
        )
    for _ in range(iterations - 1):
        misses = np.abs(y - _finite(fitted))
        limit = six_medians(misses)
        if limit < _NOISE * misses.max():
            problems["noise"] = (
                "Half of the residuals are as good as 0, so rounding decides the robustness weights. "
                "Make span bigger, or use family='gaussian'."
            )
        robust = bisquare(misses, limit) if limit >= sys.float_info.min else np.ones(len(y))
        last = fit_locally(surface.places, weights * robust, y)
        fitted, problems = surface.fitted(last), problems_of(surface, last) | problems

    residuals = y - fitted
    if iterations > 1:
        pseudovalues = _finite(fitted + _damped(residuals, weights, robust))
        residuals = pseudovalues - surface.fitted(fit_locally(surface.places, weights, pseudovalues))
    with np.errstate(divide="ignore", invalid="ignore"):
        s = float(np.sqrt(sum_of_squares(residuals, weights) / one_delta))
    return Smooth(
        surface, y, first, last, robust, fitted, trace, one_delta, two_delta, s, tuple(problems.values())
    )


def _finite(values: np.ndarray) -> np.ndarray:
    if not np.isfinite(values).all():
        raise FitError(
            "The symmetric family needs residuals with some spread, but the surface is undefined or passes "
            "through half of the points. Make span bigger, or use family='gaussian'."
        )
    return values


def _damped(residuals: np.ndarray, weights: np.ndarray, robust: np.ndarray) -> np.ndarray:
    """Residuals as a robust fit feels them: the bisquare's influence over its mean slope."""
    misses = np.abs(residuals) * np.sqrt(weights)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        slopes = (1 - 5 * (misses / six_medians(misses)) ** 2) * np.sqrt(robust)
        return robust * residuals / (slopes.sum() / len(slopes))


def _nominal_terms(model: LocalModel) -> int:
    """The polynomial's size in R's approximations, which count a local constant as a line."""
    predictors = len(model.x)
    return term_count(predictors, max(model.degree, 1)) - (predictors - len(model.squared))


def _traces(surface: Surface, fits: LocalFits, statistics: str, trace_hat: str) -> tuple[float, float, float]:
    model = surface.model
    predictors, n = model.x.shape
    if statistics == "none":
        return 0.0, 0.0, 0.0
    if statistics == "exact":
        require_memory(
            3 * 8 * n * n, f"A smoother matrix of {n} x {n}", "Use the default statistics='approximate'."
        )
        return exact_traces(surface.matrix(fits))
    terms = _nominal_terms(model)
    if trace_hat == "approximate" and isinstance(surface, Interpolated):
        trace = approximate_trace(model.span, predictors, terms)
    else:
        trace = surface.trace(fits)
    return trace, *approximate_deltas(trace, n, predictors, terms)


def problems_of(surface: Surface, fits: LocalFits) -> dict[str, str]:
    """One warning for each kind of trouble, opening with R's words for it."""
    model, found = surface.model, {}
    terms = term_count(len(model.x), model.degree)
    if terms >= model.n_neighbours:
        found["few"] = (
            f"span too small: fewer data values than degrees of freedom. Each fit has {terms} "
            f"terms and {model.n_neighbours} neighbours, the farthest of which has no weight."
        )
    if not fits.regular:
        found |= _degeneracies(fits)
    if isinstance(surface, Interpolated) and surface.tree.truncated:
        found["tree"] = (
            "k-d tree limited by memory: it stops at as many cells as rows, or 200. Make cell bigger."
        )
    return found


def _degeneracies(fits: LocalFits) -> dict[str, str]:
    found = {}
    for kind, centres, remedy in (
        ("zero-width neighborhood", fits.zero_width, "The surface is 0 or undefined there"),
        ("all data on boundary of neighborhood", fits.empty & ~fits.zero_width, "The surface is 0 there"),
        ("pseudoinverse used", fits.singular, "Too few distinct points fix the polynomial there"),
    ):
        if centres.any():
            c = int(centres.argmax())
            place = " ".join(f"{value:.5g}" for value in fits.places.centres[c])
            found[kind] = (
                f"{kind} at {place} (radius {math.sqrt(fits.places.squared_radii[c]):.5g}; "
                f"{centres.sum()} of {len(centres)} local fits). {remedy}: make span bigger."
            )
    return found
