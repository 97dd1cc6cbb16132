"""What the fits of polr and vglm share: rows labelled by the data, profile intervals and a plot."""

import math
import warnings
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.errors import DataError, FitError, PycalWarning
from pycal.formula.design import Design
from pycal.models.fit import Fit, labels, table
from pycal.models.profile import interpolate_limits, profile_labels
from pycal.numerics.tails import critical_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PROFILE_STEPS = 9


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CategoricalFit(Fit):
    """A model of the probabilities of the response's ``levels``."""

    design: Design
    levels: tuple[str, ...]
    iterations: int
    converged: bool

    @abstractmethod
    def probabilities(self, design: Design) -> np.ndarray:
        """The probability of each level (rows) for each row of a design (columns)."""

    @abstractmethod
    def probability_errors(self, design: Design) -> np.ndarray:
        """Their standard errors, by the delta method."""

    @abstractmethod
    def _deviance_along(self, position: int) -> Callable[[float], float]:
        """The least deviance as a function of one coefficient, for values moving away from its estimate."""

    @property
    def fitted_values(self) -> pd.DataFrame:
        """R's ``fitted``: one column of probabilities per level."""
        return self._by_row(self.design, self.probabilities(self.design), self.levels)

    def plot(
        self, x: str | None = None, ax: "Axes | None" = None, *, level: float = 0.95, at: Any = None
    ) -> "Axes":
        """Each level's probability along the predictor ``x``, with a confidence band."""
        from pycal.plots.categorical import plot_probabilities

        return plot_probabilities(self, x, ax, level, at)

    def _rows(self, newdata: Any, offset: Any) -> Design:
        """The design to predict for."""
        if newdata is not None:
            return self.design.spec.build(newdata, offset=offset)
        if offset is not None:
            raise DataError("offset applies to newdata, and none was given.")
        return self.design

    def _by_row(
        self, design: Design, values: np.ndarray, names: Sequence[str], errors: np.ndarray | None = None
    ) -> pd.DataFrame:
        """A frame from one row of ``values`` per name. With ``errors``, its halves are fit and se_fit."""
        columns = labels(names)
        if errors is not None:
            values, columns = (
                np.vstack([values, errors]),
                pd.MultiIndex.from_product([["fit", "se_fit"], names]),
            )
        padded, index = design.pad(values.T)
        return pd.DataFrame(padded, index=index, columns=columns, copy=False)

    def _profile_intervals(self, positions: Sequence[int], level: float) -> pd.DataFrame:
        columns = profile_labels(level)
        limits = np.array([self._profile_limits(position, level) for position in positions]).reshape(-1, 2)
        return table(limits, [self.parameter_names[position] for position in positions], columns)

    def _profile_limits(self, position: int, level: float) -> np.ndarray:
        """R walks out in fifths of the z for a quarter of the tail, and interpolates between its steps."""
        reach = critical_value(1 - (1 - level) / 4)
        stride = reach / 5 * math.sqrt(self.covariance[position, position])
        values, z = [self.estimates[position]], [0.0]
        for sign in (-1, 1):
            deviance_at = self._deviance_along(position)
            for step in range(1, _PROFILE_STEPS + 1):
                values.append(values[0] + sign * step * stride)
                rise = deviance_at(values[-1]) - self.deviance
                if rise <= -0.001:
                    raise FitError("Profiling has found a better solution, so the fit had not converged.")
                z.append(sign * math.sqrt(max(rise, 0)))
                if abs(z[-1]) >= reach:
                    break
        return interpolate_limits(np.array(z), np.array(values), level)


def choice(name: str, value: Any, options: Collection[Any]) -> Any:
    """``value``, provided that it is one of the ``options``."""
    if not isinstance(value, str | int | None) or value not in options:
        raise DataError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")
    return value


def check_maxit(maxit: int) -> None:
    """Refuse a step limit that is no positive whole number."""
    if not isinstance(maxit, int | np.integer) or maxit < 1:
        raise DataError(f"maxit must be a positive whole number, not {maxit!r}.")


def warn_caller(texts: Iterable[str]) -> None:
    """Warn on behalf of the public function that calls this one."""
    for text in texts:
        warnings.warn(text, PycalWarning, stacklevel=3)


def require_same_data(fits: Sequence[CategoricalFit]) -> None:
    """Refuse to compare fits whose likelihoods are of different data."""
    sizes = [fit.design.nobs for fit in fits]
    if len(set(sizes)) > 1:
        raise DataError(
            f"The models were fitted to different numbers of rows ({', '.join(map(str, sizes))}). "
            "Drop the rows with missing values first."
        )
    responses = dict.fromkeys(fit.design.spec.response_name for fit in fits)
    if len(responses) > 1:
        raise DataError(f"The models have different responses: {', '.join(map(str, responses))}.")
