"""Calibration curves: the outcomes smoothed against a model's predictions, by LOESS or by kernels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.adapters.dispatch import as_source
from pycal.adapters.source import Source
from pycal.checks import choice, number, public, warn
from pycal.errors import DataError
from pycal.formula.vectors import Factor
from pycal.inference.delta import std_errors
from pycal.numerics.brent import optimize
from pycal.numerics.tails import critical_value
from pycal.smoothers.bandwidths import bandwidth, bw_nrd0
from pycal.smoothers.cdplot import ConditionalDensity, cdplot
from pycal.smoothers.sums import sum_of_squares
from pycal.text import Printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CURVE_POINTS = 400
_BAND_SAMPLE = 2000
_BAND_DEGREE = 4
_ROUNDING = 1e-14


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CalibrationCurve(Printable):
    """A smooth of the outcomes, beside the model.

    ``table`` has a row per observation: ``x`` on the chosen ``scale``, ``observed``, ``predicted``,
    ``smoothed`` and, where the model has standard errors, its band's ``lower`` and ``upper``. ``curve`` has
    the same but ``observed`` on an even grid. ``objective`` is the sum of squared differences between the
    smooth, before any cut to [0, 1], and the predictions.
    """

    scale: str
    level: float
    event: str | None
    objective: float
    _index: pd.Index
    _table: dict[str, np.ndarray]
    _curve: dict[str, np.ndarray]

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self._table, index=self._index, copy=False)

    @cached_property
    def curve(self) -> pd.DataFrame:
        return pd.DataFrame(self._curve, copy=False)

    @property
    def label(self) -> str:
        """The smoother and its setting."""
        raise NotImplementedError

    @property
    def smoothed(self) -> pd.Series:
        """The smoothed probability of the event in each row."""
        return self.table["smoothed"]

    @property
    def share_outside(self) -> float:
        """The share of rows whose smoothed probability is outside the model's band; NaN without a band."""
        if "lower" not in self.table:
            return np.nan
        return float((~self.smoothed.between(self.table["lower"], self.table["upper"])).mean())

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the outcomes, the model with its band, and the smooth. Axes that hold these gain a smooth."""
        from pycal.plots.curves import plot_calibration_curve

        return plot_calibration_curve(
            ax, self.table, self.curve, scale=self.scale, event=self.event, level=self.level, label=self.label
        )

    def __str__(self) -> str:
        gaps = (self.smoothed - self.table["predicted"]).abs()
        lines = [
            f"Calibration curve: {self.label} on the {self.scale} scale, {len(self.table)} rows",
            f"Distance from the predictions: mean {gaps.mean():.4f}, largest {gaps.max():.4f}, "
            f"sum of squares {self.objective:.7g}",
        ]
        if "lower" in self.table:
            lines.append(f"Rows outside the model's {100 * self.level:g}% band: {self.share_outside:.1%}")
        return "\n".join(lines)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LoessCalibration(CalibrationCurve):
    """What :func:`loess_calibration` returns."""

    span: float

    @property
    def label(self) -> str:
        return f"LOESS (span {self.span:.3g})"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class KernelCalibration(CalibrationCurve):
    """What :func:`kernel_calibration` returns."""

    bw: float

    @property
    def label(self) -> str:
        return f"Kernel (bandwidth {self.bw:.3g})"


class _Points:
    """A source's rows of positive weight in ascending order along the chosen scale."""

    def __init__(self, method: str, source: Source, scale: str | None, level: float) -> None:
        source.require_binary(method, weighted=True)
        if not 0 < number(level, "level") < 1:
            raise DataError(f"level must be between 0 and 1; found {level}.")
        if scale is None:
            scale = "link" if source.fitted.min() > 0 and source.fitted.max() < 1 else "probability"
        scale = "probability" if scale == "response" else choice(scale, "scale", ("link", "probability"))
        self.source, self.level, self.scale = source, level, scale
        self.along = source.linear_predictor if self.scale == "link" else source.fitted
        (counted,) = source.weights.nonzero()
        self.rows = counted[self.along[counted].argsort()]
        self.x, self.y = self.along[self.rows], source.outcomes[self.rows]
        self.predicted, self.weights = source.fitted[self.rows], source.weights[self.rows]
        if source.names is not None:
            self.x = self.x[_first_of_ties(source.linear_predictor[self.rows])]
        if self.x[0] == self.x[-1]:
            raise DataError(f"{method} needs predictions that differ, but all are {self.predicted[0]:.4g}.")

    def distance(self, smoothed: np.ndarray) -> float:
        return float(sum_of_squares(smoothed - self.predicted, self.weights))

    def describe(self, smoothed: np.ndarray, smooth_at: Callable[[np.ndarray], np.ndarray]) -> dict[str, Any]:
        """The fields that both kinds of curve share, from the smooth at these points and as a function."""
        source, by_row = self.source, np.full(len(self.along), np.nan)
        by_row[self.rows] = smoothed.clip(0, 1)
        grid = np.linspace(self.x[0], self.x[-1], _CURVE_POINTS)
        model = source.family.link.inverse(grid) if self.scale == "link" else grid
        table = {"x": self.along, "observed": source.outcomes, "predicted": source.fitted, "smoothed": by_row}
        curve = {"x": grid, "predicted": model, "smoothed": smooth_at(grid).clip(0, 1)}
        if source.names is not None:
            errors = std_errors(source.solution, source.solution.problem, of_mean=False)
            table |= self._band(source.linear_predictor, errors)
            eta = grid if self.scale == "link" else source.family.link(grid)
            curve |= self._band(eta, _typical(source.linear_predictor[self.rows], errors[self.rows], eta))
        counted = source.weights > 0
        return {
            "scale": self.scale,
            "level": self.level,
            "event": source.event,
            "objective": self.distance(smoothed),
            "_index": source.index if counted.all() else source.index[counted],
            "_table": {name: column[counted] for name, column in table.items()},
            "_curve": {name: column.copy() for name, column in curve.items()},
        }

    def _band(self, eta: np.ndarray, errors: np.ndarray) -> dict[str, np.ndarray]:
        margin = critical_value(self.level) * errors
        lower, upper = (self.source.family.link.inverse(eta + side * margin).clip(0, 1) for side in (-1, 1))
        return {"lower": lower, "upper": upper}


def _first_of_ties(eta: np.ndarray) -> np.ndarray:
    """For each ordered linear predictor, the position of the first that equals it up to rounding.

    A matrix product can round identical rows differently, and loess would then cut between them.
    """
    rises = np.abs(np.diff(eta, prepend=np.inf)) > _ROUNDING * np.abs(eta).max()
    return np.maximum.accumulate(np.arange(len(eta)) * rises)


def _typical(eta: np.ndarray, errors: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The trend of the standard errors along ordered linear predictors.

    With one predictor the variance is a quadratic. With several it scatters, at times over many magnitudes.
    """
    sample = np.linspace(0, len(eta) - 1, min(len(eta), _BAND_SAMPLE)).astype(np.intp)
    eta, errors = eta[sample], np.maximum(errors[sample], _ROUNDING)
    highest = len(np.unique(_first_of_ties(eta))) - 1
    variance, _ = np.polynomial.Polynomial.fit(eta, errors**2, min(2, highest), full=True)
    if np.allclose(variance(eta), errors**2, atol=0):
        return np.sqrt(variance(at).clip(0))
    trend, _ = np.polynomial.Polynomial.fit(eta, np.log(errors), min(_BAND_DEGREE, highest), full=True)
    return np.exp(trend(at).clip(np.log(errors.min()), np.log(errors.max())))


@public
def loess_calibration(
    model: Any,
    *data: Any,
    event: Any = None,
    span: float | str = 0.75,
    scale: str | None = None,
    level: float = 0.95,
) -> LoessCalibration:
    """Smooth a binary outcome against its predictions with R's ``loess(degree = 1)``, cut to [0, 1].

    Takes a fit, a classifier with its data, or outcomes and predictions. ``span`` is a number, "aicc",
    "gcv", or "closest" for the span from 0.1 to 1 that comes nearest to the model. ``scale`` is "link" or
    "probability" ("response"); by default the link, unless a prediction is exactly 0 or 1. ``level`` is
    that of the model's confidence band.

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> closest = pycal.loess_calibration(fit, span="closest")
    >>> closest.span, round(closest.objective, 6)
    (1.0, 0.052625)
    """
    # Imported here so that kernel_calibration does not wait for numba.
    from pycal.smoothers.loess.closest import closest_span
    from pycal.smoothers.loess.curve import smooth_sorted
    from pycal.smoothers.loess.spans import CRITERIA, choose_span

    points = _Points("loess_calibration", as_source(model, *data, event=event), scale, level)
    x, y, weights = points.x, points.y, points.weights
    if not isinstance(span, str):
        span = number(span, "span", above=0)
    elif (rule := choice(span.lower(), "span", (*CRITERIA, "closest"))) == "closest":
        span = closest_span(x, y, points.predicted, weights)
    else:
        span = choose_span(x, y, rule, weights)
    fit = smooth_sorted(x, y, span, weights, statistics="none")
    if not fit.first.regular and fit.first.empty.any():
        raise DataError(
            f"With span {span:.3g}, some LOESS windows hold no point inside their edge: the {len(x)} rows "
            f"have only {len(np.unique(x))} distinct predictions. Use a larger span, or kernel_calibration."
        )
    for message in fit.warnings:
        warn(message)
    fields = points.describe(fit.fitted, lambda at: fit.predict(at[None]))
    return LoessCalibration(span=span, **fields)


@public
def kernel_calibration(
    model: Any,
    *data: Any,
    event: Any = None,
    bw: float | str = "SJ",
    scale: str | None = None,
    level: float = 0.95,
) -> KernelCalibration:
    """Estimate the event's probability at each prediction with R's ``cdplot``.

    ``bw`` is a number, a rule of ``density``, or "closest" for the bandwidth at which R's ``optimize`` comes
    nearest to the model, searching from a tenth of ``bw_nrd0`` to half the range. The other arguments are
    those of :func:`loess_calibration`.

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> round(pycal.kernel_calibration(fit).bw, 7), round(pycal.kernel_calibration(fit, bw="closest").bw, 7)
    (0.6791762, 1.0841928)
    """
    points = _Points("kernel_calibration", as_source(model, *data, event=event), scale, level)
    x, outcomes = points.x, Factor(points.y.astype(np.intp), ("0", "1"))

    def estimate(width: float) -> ConditionalDensity:
        return cdplot(x, outcomes, bw=width, weights=points.weights)

    if isinstance(bw, str) and bw.lower() == "closest":
        limits = (bw_nrd0(x) / 10, (x[-1] - x[0]) / 2)
        width = optimize(lambda trial: points.distance(estimate(trial).probability(1, x)), limits).minimum
    else:
        width = bandwidth(bw, x, points.weights)
    best = estimate(width)
    return KernelCalibration(
        bw=width, **points.describe(best.probability(1, x), lambda at: best.probability(1, at))
    )
