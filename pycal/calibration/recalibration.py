"""The calibration intercept and slope, from regressions of the outcomes on the predictions' log odds."""

import warnings

import numpy as np

from pycal.checks import warn
from pycal.errors import FitError, PycalWarning
from pycal.models.linear.glm import glm

_MISSING = (np.nan, np.nan, np.nan)


def intercept_and_slope(y: np.ndarray, p: np.ndarray, level: float) -> list[tuple[float, ...]]:
    """Each with its profile limits, or NaN and a warning. The intercept is that with the slope held at 1."""
    inside = (p > 0) & (p < 1)
    if not inside.all():
        wrong = np.count_nonzero(~inside & (p != y))
        warn(
            f"{np.count_nonzero(~inside)} predictions of exactly 0 or 1, of which {wrong} were wrong, have "
            "no log odds and were left out of the intercept and slope."
        )
        y, p = y[inside], p[inside]
    if not y.size or not np.ptp(y):
        warn("There is no intercept or slope: the rows that are left do not have both outcomes.")
        return [_MISSING, _MISSING]
    data = {"y": y, "x": np.log(p / (1 - p))}
    intercept = _last_coefficient("y ~ 1 + offset(x)", data, level, "intercept")
    cases, controls = p[y == 1], p[y == 0]
    if cases.min() < controls.max() and controls.min() < cases.max():
        return [intercept, _last_coefficient("y ~ x", data, level, "slope")]
    warn(f"There is no slope: the predictions {'separate the outcomes' if np.ptp(p) else 'are all equal'}.")
    return [intercept, _MISSING]


def _last_coefficient(
    formula: str, data: dict[str, np.ndarray], level: float, name: str
) -> tuple[float, ...]:
    # With extreme offsets, glm's steps can run away from its usual start. The second is near the answer.
    for start in (None, _start(data, name)):
        with warnings.catch_warnings(action="ignore", category=PycalWarning):
            try:
                fit = glm(formula, data, family="binomial", start=start)
                estimate = fit.estimates[-1]
                if fit.converged and abs(np.mean(data["y"] - fit.solution.mean(fit.design))) < 1e-6:
                    return (estimate, *fit.confint(level=level).to_numpy()[-1])
            except FitError:
                continue
    warn(f"There is no {name}: the predictions are so extreme that its regression did not converge.")
    return _MISSING


def _start(data: dict[str, np.ndarray], name: str) -> list[float]:
    rate = data["y"].mean()
    return [np.log(rate / (1 - rate)), 0.0] if name == "slope" else [-np.quantile(data["x"], 1 - rate)]
