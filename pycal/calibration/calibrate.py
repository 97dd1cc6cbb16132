"""A calibration curve corrected for overfitting, as ``calibrate`` in R's rms package."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.calibration.resampling.kernels import repeated
from pycal.calibration.resampling.optimism import Indexes, Resampled, Sample, correct, plan_for, whole_sample
from pycal.calibration.resampling.subjects import Refits, as_subject, with_selection
from pycal.checks import public
from pycal.errors import DataError
from pycal.formula.quantiles import quantile
from pycal.formula.vectors import as_numbers
from pycal.models.rms.logistic import expit
from pycal.random.rng import Rng
from pycal.smoothers.lowess_kernel import interpolate_rows, lowess_rows
from pycal.text import format_number, round_to

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GRID_POINTS = 50
_TRIMMED = 4


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Calibration(Resampled):
    """The curves at each ``predy``. From ``index.orig`` on, the columns are distances from the diagonal."""

    predicted: pd.Series
    event: str  # or the response of an ols fit
    is_probability: bool = True

    @cached_property
    def errors(self) -> pd.Series:
        """Each prediction minus the corrected curve there; NaN beyond the curve's ends."""
        curve = (
            self.table.dropna(subset="calibrated.corrected").groupby("predy")["calibrated.corrected"].mean()
        )
        if len(curve) < 2:
            return self.predicted * np.nan
        return self.predicted - np.interp(self.predicted, curve.index, curve, left=np.nan, right=np.nan)

    @property
    def mean_absolute_error(self) -> float:
        """Over the predictions that the curve spans, as are the next two."""
        return float(self.errors.abs().mean())

    @property
    def mean_squared_error(self) -> float:
        """The mean of the squared ``errors``."""
        return float((self.errors**2).mean())

    @property
    def quantile_absolute_error(self) -> float:
        """The 0.9 quantile of the absolute ``errors``."""
        sizes = self.errors.dropna().abs().to_numpy()
        return float(quantile(sizes, np.array([0.9]))[0]) if len(sizes) else np.nan

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The apparent, bias-corrected and ideal curves, over a rug of the predictions."""
        from pycal.plots.resampling import plot_calibration

        error = f"mean absolute error {self.mean_absolute_error:.3f}"
        title = f"B = {self.B}, {self.method}; {error}, n = {self.nobs}"
        labels = (
            (f"P({self.event})", "Actual probability")
            if self.is_probability
            else (self.event, f"Observed {self.event}")
        )
        return plot_calibration(ax, self.table, self.predicted, labels, title)

    def __str__(self) -> str:
        absolute = format_number(round_to(self.mean_absolute_error, 3))
        squared = format_number(round_to(self.mean_squared_error, 5))
        ninth_decile = format_number(round_to(self.quantile_absolute_error, 3))
        target = f"Pr{{{self.event}}}" if self.is_probability else self.event
        return (
            f"Estimates of Calibration Accuracy by {self.method} (B={self.B})\n\n"
            f"Prediction of {target}\n\n"
            f"n={self.nobs}   Mean absolute error={absolute}   Mean squared error={squared}\n"
            f"0.9 Quantile of absolute error={ninth_decile}{self._retained()}{self._troubles()}"
        )


@public
def calibrate(
    model: Any,
    *data: Any,
    predy: Any = None,
    method: str = "boot",
    B: int = 40,
    bw: bool = False,
    rule: str | None = None,
    type: str | None = None,
    sls: float | None = None,
    aics: float | None = None,
    force: Any = None,
    kint: int | None = None,
    group: Any = None,
    cluster: Any = None,
    conf_int: float = 0.95,
    event: object = None,
    seed: int | Rng | None = None,
    executor: Executor | None = None,
) -> Calibration:
    """rms's ``calibrate``: a lowess curve of outcomes on predictions, less its optimism over ``B`` resamples.

    The model is an ``lrm``, ``ols``, ``polr``, ``vglm`` or binomial ``glm`` fit, a statsmodels result, or
    ``(classifier, X, y)``. ``kint`` picks the cut of an ordinal one, and ``event`` a level against the rest.
    ``method`` is "boot", "crossvalidation", ".632" or "randomization". ``seed=s`` is R's ``set.seed(s)``
    before the call. The resamples run on threads or on ``executor``, with the same result.

    With ``bw``, every fit goes through :func:`pycal.fastbw`, whose arguments ``rule`` to ``force`` are.

    >>> import pycal
    >>> fit = pycal.lrm("y ~ x", pycal.datasets.load("challenger"))
    >>> pycal.calibrate(fit, B=500, seed=1).table["n"].min().item()
    413
    """
    subject = as_subject("calibrate", model, data, event, kint)
    # As in rms, the grid and the errors are those of the predictions before any selection.
    predicted = _predictions(subject.original.eta[0], subject.level)
    subject = with_selection(subject, model, bw, rule=rule, type=type, sls=sls, aics=aics, force=force)
    plan = plan_for(subject, method, B, group, cluster)
    everything = whole_sample(subject)
    grid = _default_grid(np.sort(predicted)) if predy is None else np.array(as_numbers(predy, "predy"))
    if not len(grid):
        raise DataError("predy is empty. Give the predictions at which to evaluate the curve.")
    (apparent,), is_flat = _curves(
        _predictions(everything.eta, subject.level), everything, subject.level, grid
    )
    if is_flat[0]:
        raise DataError("The model predicts the same value for every row, so it has no calibration curve.")
    columns, fields = correct(
        subject,
        plan,
        partial(_distances, subject.level, grid),
        apparent - grid,
        label="calibrate",
        conf_int=conf_int,
        seed=seed,
        executor=executor,
    )
    curves = {
        "predy": grid,
        "calibrated.orig": apparent,
        "calibrated.corrected": apparent - columns["optimism"],
    }
    return Calibration(
        table=pd.DataFrame(curves | columns),
        predicted=pd.Series(predicted, index=subject.rows.labels),
        event=subject.event,
        is_probability=subject.levels > 0,
        **fields,
    )


def _default_grid(ascending: np.ndarray) -> np.ndarray:
    if len(ascending) <= 2 * _TRIMMED + 2:
        raise DataError(f"With {len(ascending)} rows there is no default grid, which needs 11. Give predy.")
    return np.linspace(ascending[_TRIMMED], ascending[-1 - _TRIMMED], _GRID_POINTS)


def _predictions(eta: np.ndarray, level: int) -> np.ndarray:
    """Probabilities or, for ``ols``, which has no level, the means."""
    return expit(eta) if level else eta


def _distances(level: int, grid: np.ndarray, refits: Refits, training: Sample, test: Sample) -> Indexes:
    predicted = _predictions(training.eta, level)
    (trained, flat_in_training), (tested, flat_in_test) = (
        _curves(predicted, sample, level, grid) for sample in (training, test)
    )
    return Indexes(trained - grid, tested - grid, flat_in_training | flat_in_test)


def _curves(
    predicted: np.ndarray, sample: Sample, level: int, grid: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each fit's curve on the grid, and which fits have none because their predictions do not vary."""
    curves, flat = np.full((len(predicted), len(grid)), np.nan), np.ones(len(predicted), bool)
    sizes = sample.counts.sum(axis=1)
    outcomes = (sample.codes >= level if level else sample.codes).astype(float)
    for size in np.unique(sizes[sizes > 1]):
        fits = np.flatnonzero(sizes == size)
        x, y = repeated(predicted, outcomes, sample.counts, fits, int(size))
        curves[fits] = interpolate_rows(x, lowess_rows(x, y), grid)
        flat[fits] = x[:, 0] == x[:, -1]
    return curves, flat
