"""Indexes of a model's accuracy corrected for overfitting, as ``validate`` in R's rms package."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.calibration.resampling import ranked
from pycal.calibration.resampling.kernels import binary_somers_d, mean_differences
from pycal.calibration.resampling.optimism import (
    Indexes,
    Measure,
    Resampled,
    Sample,
    correct,
    plan_for,
    whole_sample,
)
from pycal.calibration.resampling.subjects import Refits, Subject, as_subject, with_selection
from pycal.checks import public, warn
from pycal.errors import DataError
from pycal.formula.vectors import as_numbers
from pycal.models.rms.logistic import LogisticProblems, binary_deviance, expit, level_totals, null_deviance
from pycal.models.rms.newton import Ending
from pycal.models.rms.orm import OrmFit
from pycal.models.rms.statistics import median_level, nagelkerke
from pycal.numerics.ranks import count_pairs
from pycal.protocol.results import labels
from pycal.random.rng import Rng
from pycal.text import format_matrix, round_to

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INDEXES: tuple[str, ...] = ("Dxy", "R2", "Intercept", "Slope", "Emax", "D", "U", "Q", "B", "g", "gp")
LINEAR_INDEXES = ("R-square", "MSE", "g", "Intercept", "Slope")
_EMAX_STEP = 0.0005
_LARGEST_LOG_ODDS = 40
_FEWEST_ROWS = 3
_CERTAIN = 36.04
_OF_LOG_ODDS = ~np.isin(INDEXES, ["Dxy", "B"])


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Validation(Resampled):
    """One row for each of rms's indexes, with its apparent value, optimism and corrected value."""

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each index before and after its correction, with its limits."""
        from pycal.plots.resampling import plot_validation

        return plot_validation(ax, self.table, f"B = {self.B}, {self.method}; n = {self.nobs}")

    def __str__(self) -> str:
        return format_matrix(self.table.map(round_to, digits=4)) + self._retained() + self._troubles()


@public
def validate(
    model: Any,
    *data: Any,
    method: str = "boot",
    B: int = 40,
    bw: bool = False,
    rule: str | None = None,
    type: str | None = None,
    sls: float | None = None,
    aics: float | None = None,
    force: Any = None,
    kint: int | None = None,
    emax_lim: tuple[float, float] = (0, 1),
    group: Any = None,
    cluster: Any = None,
    conf_int: float = 0.95,
    event: object = None,
    seed: int | Rng | None = None,
    executor: Executor | None = None,
) -> Validation:
    """rms's ``validate``: discrimination and calibration indexes, less their optimism over ``B`` resamples.

    The model and the other arguments are those of :func:`pycal.calibrate`. ``emax_lim`` is the range of
    probabilities over which Emax is taken.

    >>> import pycal
    >>> fit = pycal.lrm("y ~ x", pycal.datasets.load("challenger"))
    >>> pycal.validate(fit, B=20, seed=1).table.loc["Dxy", "index.orig"].item()
    0.5625
    """
    is_orm = isinstance(model, OrmFit) and not data and event is None and kint is None
    if is_orm and (model.solution.problem.prior_weights == 1).all():
        subject: Subject = ranked.Ranked.of(model)
    else:
        subject = as_subject("validate", model, data, event, kint)
    subject = with_selection(subject, model, bw, rule=rule, type=type, sls=sls, aics=aics, force=force)
    plan = plan_for(subject, method, B, group, cluster)
    measure: Measure = partial(_indexes, subject.levels, subject.level, _emax_grid(emax_lim))
    names: tuple[str, ...]
    if isinstance(subject, ranked.Ranked):
        measure, names, apparent = subject.measure, ranked.INDEXES, subject.original.indexes[0]
    elif subject.levels:
        names, apparent = INDEXES, _apparent(subject)
    else:
        everything = whole_sample(subject)
        measure, names = _linear_indexes, LINEAR_INDEXES
        apparent = _linear_indexes(subject.original, everything, everything).training[0]
    # A regression's limits on its probabilities are R's own. A classifier's would be ours.
    clips = hasattr(model, "predict_proba")
    columns, fields = correct(
        subject,
        plan,
        partial(_unless_certain, measure) if clips else measure,
        apparent,
        label="validate",
        conf_int=conf_int,
        seed=seed,
        executor=executor,
    )
    table = pd.DataFrame(columns, index=labels(names))
    if clips and (_certain(subject.original.eta).any() or table["n"]["Slope"] < table["n"]["B"]):
        warn(
            "The model or its refits predict exactly 0 or 1, which have no log odds, so only Dxy and B are "
            "given. Smooth the predictions, as CalibratedClassifierCV does, to get the other indexes."
        )
        table.loc[_OF_LOG_ODDS] = np.nan
        table["n"] = table["n"].fillna(0).astype(int)
    return Validation(table=table, **fields)


def _certain(eta: np.ndarray) -> np.ndarray:
    """Which fits have log odds that only stand in for a probability of 0 or 1."""
    return (np.abs(eta) > _CERTAIN).any(axis=1)


def _unless_certain(measure: Measure, refits: Refits, training: Sample, test: Sample) -> Indexes:
    indexes = measure(refits, training, test)
    indexes.test[np.ix_(_certain(refits.eta), _OF_LOG_ODDS)] = np.nan
    return indexes


def _emax_grid(limits: Any) -> np.ndarray:
    ends = as_numbers(limits, "emax_lim")
    if len(ends) != 2 or not 0 <= ends[0] <= ends[1] <= 1:
        raise DataError(f"emax_lim must be two ascending probabilities, such as (0, 1); found {limits!r}.")
    return np.minimum(
        ends[0] + _EMAX_STEP * np.arange(int((ends[1] - ends[0]) / _EMAX_STEP + 1e-10) + 1), ends[1]
    )


def _apparent(subject: Subject) -> np.ndarray:
    sample = whole_sample(subject)
    indexes = _in_training(subject.original, sample, expit(sample.eta), subject.levels, subject.level)
    if (stats := subject.statistics) is not None:
        indexes |= {name: np.array([stats[name]]) for name in ("Dxy", "R2", "g", "gp")}
        indexes["D"] = np.array([(stats["Model L.R."] - 1) / stats["Obs"]])
    return _as_matrix(indexes)[0]


def _indexes(
    levels: int, level: int, grid: np.ndarray, refits: Refits, training: Sample, test: Sample
) -> Indexes:
    if not len(refits.rounds):
        return Indexes(np.empty((0, len(INDEXES))), np.empty((0, len(INDEXES))), np.empty(0, bool))
    predicted = expit(training.eta)
    trained = _in_training(refits, training, predicted, levels, level)
    tested, unscored = _in_test(test, predicted, levels, level, grid, _is_null(refits))
    return Indexes(_as_matrix(trained), _as_matrix(tested), unscored)


def _is_null(refits: Refits) -> np.ndarray:
    """Which fits backward selection left without a term."""
    return ~refits.kept.any(axis=1) & (refits.kept.shape[1] > 0)


@np.errstate(all="ignore")
def _linear_indexes(refits: Refits, training: Sample, test: Sample) -> Indexes:
    """Of ``ols``. In the test sample the line is that of the responses on the predictions."""
    found: list[np.ndarray] = []
    for sample in (training, test):
        x, y, counts = sample
        n = counts.sum(axis=1)
        x_mean, y_mean = (counts * x).sum(axis=1) / n, (counts * y).sum(axis=1) / n
        across, up = x - x_mean[:, None], y - y_mean[:, None]
        errors, intercept, slope = (counts * (y - x) ** 2).sum(axis=1), np.zeros(len(n)), np.ones(len(n))
        if len(found):
            fitted = (counts * across * up).sum(axis=1) / (counts * across**2).sum(axis=1)
            slope = np.where(_is_null(refits), 1, fitted)
            intercept = y_mean - slope * x_mean
        spread = np.abs(slope) * mean_differences(x, counts, n)
        r_squared = 1 - errors / (counts * up**2).sum(axis=1)
        found.append(np.column_stack([r_squared, errors / n, spread, intercept, slope]))
    return Indexes(found[0], found[1], np.zeros(len(refits.rounds), bool))


def _as_matrix(indexes: dict[str, np.ndarray]) -> np.ndarray:
    complete = indexes | {"Q": indexes["D"] - indexes["U"]}
    return np.column_stack([complete[name] for name in INDEXES])


def _in_training(
    refits: Refits, sample: Sample, predicted: np.ndarray, levels: int, level: int
) -> dict[str, np.ndarray]:
    """rms takes a model to be perfectly calibrated on the rows that it was fitted to."""
    totals = level_totals(sample.codes, sample.counts, levels)
    n = totals.sum(axis=1)
    # An ordinal fit's gp is for its own median level.
    shift = np.take_along_axis(refits.intercepts, median_level(totals)[:, None] - 1, axis=1)
    median = expit(sample.eta + shift) if shift.any() else predicted
    return _discrimination(sample, median, totals, refits.deviance) | {
        "Intercept": np.where(_is_null(refits), np.nan, 0),
        "Slope": np.where(_is_null(refits), np.nan, 1),
        "Emax": np.zeros_like(n),
        "U": -2 / n,
        "B": _brier(sample, predicted, level) / n,
    }


@np.errstate(all="ignore")
def _in_test(
    sample: Sample, predicted: np.ndarray, levels: int, level: int, grid: np.ndarray, is_null: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The indexes after a logistic recalibration of the log odds, and the fits for which that fails."""
    counts, columns = sample.counts, np.empty((len(predicted), 2, predicted.shape[1]))
    columns[:, 0], columns[:, 1] = 1.0, sample.eta
    problems = LogisticProblems(columns, sample.codes, levels, counts, counted=True).on_present_levels()
    if is_null.any():
        problems = replace(
            problems, free=np.column_stack([np.ones((len(counts), problems.levels - 1), bool), ~is_null])
        )
    codes, levels = problems.codes, problems.levels
    line, n = problems.solve(), problems.totals.sum(axis=1)
    intercept, slope = line.estimates[:, [min(level, levels) - 1]], line.estimates[:, -1:]
    as_given = binary_deviance(
        sample.eta.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS), sample.codes >= level, counts
    )
    recalibrated = expit(intercept + slope * sample.eta)
    indexes = _discrimination(sample._replace(codes=codes), recalibrated, problems.totals, line.deviance)
    indexes |= {
        "Dxy": indexes["Dxy"] * np.sign(slope[:, 0]),
        "g": indexes["g"] * np.abs(slope[:, 0]),
        "Intercept": intercept[:, 0],
        "Slope": slope[:, 0],
        "Emax": _largest_gaps(intercept, slope, grid),
        "U": (as_given - line.deviance - 2) / n,
        "B": _brier(sample, predicted, level) / n,
    }
    for name in ("Intercept", "Slope", "Emax"):
        indexes[name] = np.where(is_null, np.nan, indexes[name])
    return indexes, (line.endings != Ending.CONVERGED) | (n < _FEWEST_ROWS) | (level > levels)


def _discrimination(
    sample: Sample, predicted: np.ndarray, totals: np.ndarray, deviance: np.ndarray
) -> dict[str, np.ndarray]:
    """Dxy and g are those of the sample's own log odds, and gp is that of the ``predicted`` probabilities."""
    n, null, levels = totals.sum(axis=1), null_deviance(totals), totals.shape[1]
    return {
        "Dxy": binary_somers_d(*sample) if levels == 2 else count_pairs(*sample, levels).somers_d,
        "R2": nagelkerke(null - deviance, null, n),
        "D": (null - deviance - 1) / n,
        "g": mean_differences(sample.eta, sample.counts, n),
        "gp": mean_differences(predicted, sample.counts, n),
    }


def _brier(sample: Sample, predicted: np.ndarray, level: int) -> np.ndarray:
    """The sum of squared errors."""
    errors = predicted - (sample.codes >= level)
    return np.vecdot(sample.counts, np.square(errors, out=errors))


def _largest_gaps(intercepts: np.ndarray, slopes: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """How far each recalibration moves any probability of the grid."""
    log_odds = np.log(grid / (1 - grid))
    blocks = [slice(first, first + 16) for first in range(0, len(slopes), 16)]
    gaps = (np.abs(expit(intercepts[block] + slopes[block] * log_odds) - grid) for block in blocks)
    return np.concatenate([np.fmax.reduce(block, axis=1) for block in gaps])
