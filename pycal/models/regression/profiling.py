"""Profile likelihood intervals for generalised linear models, taking the steps of R's ``profile.glm``."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pycal.errors import FitError
from pycal.models.profile import interpolate_limits
from pycal.models.regression.glm_tables import score_statistic
from pycal.numerics.least_squares import take_columns
from pycal.numerics.tails import critical_value

if TYPE_CHECKING:
    from pycal.models.glm import GlmFit

_MOST_STEPS = 9
_STEPS_TO_REACH = 5
_DEVIANCE_SLACK = 1e-3


def profile_limits(fit: "GlmFit", positions: Sequence[int], level: float, test: str) -> np.ndarray:
    """The two limits of each chosen coefficient; NaN where it is aliased or the profile is flat."""
    df = math.inf if fit.family.has_unit_dispersion else len(fit.y) - len(fit.estimates)
    reach = critical_value(1 - (1 - level) / 4, df)
    limits = np.full((len(positions), 2), np.nan)
    for row, position in enumerate(positions):
        if np.isnan(fit.estimates[position]):
            continue
        values, heights = np.array([(fit.estimates[position], 0.0), *_walk(fit, position, reach, test)]).T
        limits[row] = interpolate_limits(heights, values, level)
    return limits


def _walk(fit: "GlmFit", position: int, reach: float, test: str) -> Iterator[tuple[float, float]]:
    """Hold one coefficient at steps to either side and refit, until the signed root passes ``reach``."""
    name = fit.parameter_names[position]
    stride = reach / _STEPS_TO_REACH * math.sqrt(fit.covariance[position, position])
    if not 0 < stride < math.inf:
        raise FitError(
            f"The likelihood of {name} cannot be profiled: the model leaves no residual variation."
        )
    free = ~np.isnan(fit.estimates)
    free[position] = False
    others, held = take_columns(fit.x, free), fit.x[:, position]
    for sign in (-1, 1):
        eta = fit.eta
        for step in range(1, _MOST_STEPS + 1):
            value = fit.estimates[position] + sign * step * stride
            offset = held * value if fit.offset is None else held * value + fit.offset
            try:
                model = fit.solve_submodel(others, offset=offset, etastart=eta)
            except FitError as error:
                raise FitError(
                    f"Profiling {name} at {value:g} left the model's valid means. "
                    "confint_default gives Wald intervals."
                ) from error
            eta = model.linear_predictor
            statistic = (model.deviance - fit.deviance) / fit.dispersion
            if statistic <= -_DEVIANCE_SLACK:
                raise FitError(f"Profiling {name} found a better solution, so the fit had not converged.")
            if test == "Rao":
                statistic = score_statistic(model, fit.x, centred=False) / fit.dispersion
            root = math.sqrt(max(statistic, 0.0))
            yield value, sign * root
            if root >= reach:
                break
