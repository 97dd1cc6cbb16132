"""What the fits of polr and vglm share: rows labelled by the data, profile intervals and a plot."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.models.profile import profile_labels
from pycal.models.profile_walk import profile_limits
from pycal.protocol.fit import Fit, labels, table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    def _rise_along(self, position: int) -> Callable[[float], float]:
        """The rise in deviance as a function of one coefficient, for values moving out from its estimate."""

    @property
    def fitted_values(self) -> pd.DataFrame:
        """R's ``fitted``: one column of probabilities per level."""
        return self._by_row(self.design, self.probabilities(self.design), self.levels)

    def plot(
        self,
        x: str | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        level: float = 0.95,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Each level's probability against the data column ``x``, with its confidence band.

        The other columns stay at their values in ``at``, or else at their mean or most common level.
        """
        from pycal.plots.categorical import plot_probabilities

        return plot_probabilities(self, x, at or {}, level, ax)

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
        names, limits = [self.parameter_names[position] for position in positions], []
        for name, position in zip(names, positions, strict=True):
            error, walk = math.sqrt(self.covariance[position, position]), partial(self._rise_along, position)
            limits.append(profile_limits(name, self.estimates[position], error, level, walk))
        return table(np.reshape(limits, (-1, 2)), names, columns)


def flag(value: Any, name: str) -> bool:
    """A truth value. Text such as "FALSE" would count as true, so it is refused."""
    if not isinstance(value, bool | np.bool_):
        raise DataError(f"{name} must be True or False; found {value!r}.")
    return bool(value)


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
