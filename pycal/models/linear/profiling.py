"""Profile likelihood intervals for generalised linear models, as R's ``profile.glm`` refits them."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from pycal.errors import FitError
from pycal.models.linear.glm_tables import score_statistic
from pycal.models.profile_walk import DEVIANCE_SLACK, profile_limits
from pycal.numerics.least_squares import take_columns

if TYPE_CHECKING:
    from pycal.models.linear.glm import GlmFit


_RUNAWAY = 100


def glm_limits(fit: "GlmFit", positions: Sequence[int], level: float, test: str) -> np.ndarray:
    """The two limits of each chosen coefficient; NaN where it is aliased or the profile is flat."""
    df = math.inf if fit.family.has_unit_dispersion else len(fit.y) - len(fit.estimates)
    limits = np.full((len(positions), 2), np.nan)
    for row, position in enumerate(positions):
        if not np.isnan(estimate := fit.estimates[position]):
            error, walk = math.sqrt(fit.covariance[position, position]), partial(_walk, fit, position, test)
            limits[row] = profile_limits(fit.parameter_names[position], estimate, error, level, walk, df)
    return limits


def _walk(fit: "GlmFit", position: int, test: str) -> Callable[[float], float]:
    """The test statistic at a value of one coefficient. Each refit of the others starts from the last."""
    name, free, eta = fit.parameter_names[position], ~np.isnan(fit.estimates), fit.eta
    free[position] = False
    others, held = take_columns(fit.x, free), fit.x[:, position]

    def statistic_at(value: float) -> float:
        nonlocal eta
        offset = held * value if fit.offset is None else held * value + fit.offset
        try:
            model = fit.solve_submodel(others, offset=offset, etastart=eta)
        except FitError as error:
            raise FitError(
                f"Profiling {name} at {value:g} left the model's valid means. "
                "confint_default gives Wald intervals."
            ) from error
        if model.truncations and not model.converged and np.abs(model.linear_predictor).max() > _RUNAWAY:
            raise FitError(f"Profiling {name} at {value:g} diverged. confint_default gives Wald intervals.")
        eta = model.linear_predictor
        rise = (model.deviance - fit.deviance) / fit.dispersion
        if test == "LRT" or rise <= -DEVIANCE_SLACK:
            return rise
        return score_statistic(model, fit.x, centred=False) / fit.dispersion

    return statistic_at
