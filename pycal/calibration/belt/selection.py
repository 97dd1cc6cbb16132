"""The GiViTI calibration test: a polynomial chosen by forward selection, against the diagonal."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial
from scipy.special import chdtri

from pycal.adapters.dispatch import as_source
from pycal.adapters.source import Source
from pycal.calibration.belt.distribution import NullDistribution
from pycal.calibration.belt.kernels import Array
from pycal.calibration.belt.likelihood import Likelihood
from pycal.checks import choice, number, public, warn, whole_number
from pycal.errors import DataError
from pycal.text import Printable, format_number, format_p_value, format_vector

Devel = Literal["external", "internal"]

HIGHEST_DEGREE = 8
# A model fitted to these rows has already made the straight line fit, so the selection starts above it.
_FIRST_DEGREE = {"external": 1, "internal": 2}
_FIRST_DF = {"external": 2, "internal": 1}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CalibrationTest(Printable):
    """The result of :func:`calibration_test`.

    ``m`` is the selected degree, and ``estimate`` holds the polynomial's coefficients, which are 0, 1, 0, ...
    under perfect calibration. ``n`` rows were used, and ``dropped`` had a missing value.
    """

    m: int
    statistic: float
    p_value: float
    estimate: pd.Series
    devel: str
    n: int
    dropped: int
    event: str | None

    def __str__(self) -> str:
        p_value = format_p_value(self.p_value, digits=4)
        rows = f"n = {self.n}, event: {self.event}"
        return "\n".join(
            [
                f"GiViTI calibration test - {self.devel} validation",
                "",
                f"{rows}, dropped for missing values: {self.dropped}" if self.dropped else rows,
                f"Stat = {format_number(self.statistic, digits=5)}, polynomial degree = {self.m}, "
                f"p-value {p_value if p_value.startswith('<') else '= ' + p_value}",
                "sample estimates:",
                format_vector(self.estimate),
            ]
        )


@dataclass(frozen=True)
class ChosenDegree:
    """A finished test, with what the belt goes on from. ``flaw`` says why the chosen curve is not defined."""

    test: CalibrationTest
    likelihood: Likelihood
    distribution: NullDistribution
    flaw: str | None


@public
def calibration_test(
    o: Any,
    e: Any = None,
    y: Any = None,
    *,
    devel: Devel | None = None,
    subset: Any = None,
    thres: float = 0.95,
    max_deg: int = 4,
    event: object = None,
) -> CalibrationTest:
    """Test whether predicted probabilities are calibrated, as givitiR's ``givitiCalibrationTest`` does.

    Pass outcomes ``o`` and predictions ``e``, or a fit, or ``(classifier, X, y)``. ``devel`` is "internal"
    when the model was fitted to these rows, which is the default for a model, and "external" otherwise.
    The degree rises, up to ``max_deg``, while the fall in deviance passes its ``thres`` quantile.
    Unlike givitiR's, a tiny p-value keeps its digits.

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> round(pycal.calibration_test(fit).p_value, 4)
    0.5417
    """
    source = as_source(o, *(part for part in (e, y) if part is not None), event=event, subset=subset)
    selection = select(source, devel, thres, max_deg)
    if selection.flaw:
        warn(f"The p-value is unreliable. {selection.flaw}")
    return selection.test


def validation_mode(source: Source, devel: Devel | None) -> str:
    """``devel``, or by default "internal" for a model and "external" for plain predictions."""
    if devel is None:
        return "internal" if source.library else "external"
    return choice(devel, "devel", _FIRST_DEGREE)


def select(source: Source, devel: Devel | None, thres: float, max_deg: int) -> ChosenDegree:
    """Choose the degree, and test the chosen curve against the diagonal."""
    mode = validation_mode(source, devel)
    first = _FIRST_DEGREE[mode]
    if mode == "internal":
        source.require_no_groups("The internal calibration belt")
    if not 0 <= number(thres, "thres") <= 1:
        raise DataError(f"thres must lie between 0 and 1, such as 0.95, not {thres!r}.")
    if whole_number(max_deg, f"max_deg for {mode} validation", least=first) > HIGHEST_DEGREE:
        raise DataError(f"max_deg can be at most {HIGHEST_DEGREE}, not {max_deg}.")
    log_odds = _checked_log_odds(source)
    _warn_of_wrong_mode(source, mode)
    likelihood = Likelihood(source.outcomes, log_odds)
    cutoff = float(chdtri(1, 1 - thres))

    # With few distinct predictions the highest powers are aliased, and add nothing.
    fullest = likelihood.distinct - 1
    degree = first
    curve, deviance = likelihood.fit(min(degree, fullest))
    while degree < max_deg:
        higher, lower_deviance = likelihood.fit(min(degree + 1, fullest))
        if max(deviance - lower_deviance, 0) < cutoff:
            break
        degree, curve, deviance = degree + 1, higher, lower_deviance

    fitted = Polynomial(curve)
    statistic = _deviance_saved(source.outcomes, log_odds, fitted(log_odds - likelihood.centre))
    estimate = np.full(degree + 1, np.nan)
    estimate[: curve.size] = _uncentred(curve, likelihood.centre)
    distribution = NullDistribution(_FIRST_DF[mode], degree - first, cutoff)
    test = CalibrationTest(
        m=degree,
        statistic=statistic,
        p_value=distribution.tail(statistic),
        estimate=pd.Series(estimate, index=[f"beta{power}" for power in range(degree + 1)]),
        devel=mode,
        n=log_odds.size,
        dropped=source.dropped,
        event=source.event,
    )
    return ChosenDegree(test, likelihood, distribution, _flaw(likelihood, degree, first))


def _checked_log_odds(source: Source) -> Array:
    source.require_binary("The calibration belt")
    log_odds = source.log_odds
    is_event = source.outcomes == 1
    events, others = log_odds[is_event], log_odds[~is_event]
    if min(events.size, others.size) < 2:
        raise DataError(
            "The calibration belt needs at least 2 events and 2 non-events, but these rows have "
            f"{events.size} and {others.size}. Validate on more rows."
        )
    if np.ptp(log_odds) < 1e-10:
        raise DataError(
            "All the predictions are equal, so there is no calibration curve. Compare that one probability "
            "with the share of events instead."
        )
    if others.max() <= events.min() or events.max() <= others.min():
        raise DataError(
            "There is complete separation: the predictions for the events and for the non-events do not "
            "overlap, so no calibration curve fits best. Validate on more rows."
        )
    return log_odds


def _warn_of_wrong_mode(source: Source, mode: str) -> None:
    surplus = abs(np.sum(source.fitted - source.outcomes))
    if mode == "external" and surplus < 1e-4:
        warn(
            "The predictions add up to the number of events, as if the model was fitted to these rows. "
            'If it was, use devel="internal".'
        )
    if mode == "internal" and source.library == "scikit-learn":
        spread = np.sqrt(source.fitted @ (1 - source.fitted))
        if surplus > 0.1 * spread:
            warn(
                "Internal validation assumes a model like a logistic regression fitted to these rows, but "
                "the predictions do not add up to the number of events. "
                'For held-out rows, use devel="external".'
            )


def _flaw(likelihood: Likelihood, degree: int, first: int) -> str | None:
    if degree >= likelihood.distinct:
        return (
            f"A curve of degree {degree} needs {degree + 1} distinct predictions, but there are only "
            f"{likelihood.distinct}. Compare each one with its share of events instead."
        )
    separating = likelihood.separating_degree()
    if degree < separating:
        return None
    remedy = f"Set max_deg={separating - 1}, or validate" if separating > first else "Validate"
    return (
        f"There is separation: a polynomial of degree {separating} splits the events from the non-events, "
        f"so its best coefficients are infinite. {remedy} on more rows."
    )


def _deviance_saved(outcomes: Array, before: Array, after: Array) -> float:
    """The fall in deviance between two sets of log odds, row by row so that a small one keeps its digits."""
    against = 1 - 2 * outcomes
    smooth = np.log1p(np.exp(-np.abs(before))) - np.log1p(np.exp(-np.abs(after)))
    kinked = np.maximum(against * before, 0) - np.maximum(against * after, 0)
    return max(2 * float(np.sum(smooth + kinked)), 0.0)


def _uncentred(curve: Array, centre: float) -> Array:
    """The coefficients in x of a polynomial in ``x - centre``."""
    coefficients = curve[-1:]
    for coefficient in curve[-2::-1]:
        coefficients = np.convolve(coefficients, [-centre, 1])
        coefficients[0] += coefficient
    return coefficients
