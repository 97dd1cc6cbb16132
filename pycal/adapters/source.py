"""What a diagnostic starts from: a solution of the protocol, and whose it is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from pycal.errors import DataError
from pycal.formula.rows import UsedRows
from pycal.numerics.families import Family
from pycal.protocol.problem import Solution
from pycal.protocol.random_effects import RandomEffects


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Source:
    """A solution with one prediction for each row that has an outcome.

    ``fit`` is the user's own object, and ``names`` label its coefficients, if it has any. ``event`` is the
    level that is coded 1. Predictions for new data have the fitted model as their ``origin``.
    """

    solution: Solution
    rows: UsedRows
    dropped: int = 0
    event: str | None = None
    response: str = "outcome"
    library: Literal["pycal", "statsmodels", "scikit-learn"] | None = None  # None for plain predictions
    fit: Any = None
    names: tuple[str, ...] | None = None
    origin: "Source | None" = None
    whole: "Source | None" = None  # the model of several levels of which this is one view
    levels: tuple[str, ...] = ()  # of an outcome with a probability for each
    ordered: bool = False
    weighted_by: str | None = (
        None  # the column of frequencies by which the rows were repeated; "" for a vector
    )
    no_draws: str = ""  # why the solution's simulations would not be the user's model's

    @property
    def index(self) -> pd.Index:
        return self.rows.labels

    @property
    def model(self) -> "Source":
        """The source that was fitted."""
        return self.origin or self.whole or self

    @property
    def has_levels(self) -> bool:
        """Whether ``fitted`` has a column for each of the ``levels``, in place of a ``family``."""
        return self.solution.problem.family is None

    @property
    def family(self) -> Family:
        assert self.solution.problem.family
        return self.solution.problem.family

    @cached_property
    def outcomes(self) -> np.ndarray:
        """R's ``fit$y``: for binomial counts it holds proportions, with the trials in ``weights``."""
        return np.asarray(self.solution.problem.y, dtype=float)

    @cached_property
    def weights(self) -> np.ndarray:
        return self.solution.problem.prior_weights

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.solution.mean(self.solution.problem)

    @cached_property
    def linear_predictor(self) -> np.ndarray:
        """With any offset. Without coefficients, it is the log odds."""
        return self.log_odds if self.names is None else self.solution.link(self.solution.problem)

    @cached_property
    def log_odds(self) -> np.ndarray:
        """The logit of the predicted probabilities, whatever the link."""
        if certain := np.count_nonzero((self.fitted <= 0) | (self.fitted >= 1)):
            raise DataError(
                f"{certain} of the {self.fitted.size} predictions are exactly 0 or 1, and have no log odds. "
                "Drop those rows, or move the predictions inside with numpy.clip(p, 1e-6, 1 - 1e-6)."
            )
        return np.log(self.fitted / (1 - self.fitted))

    def require_refit(self, method: str) -> None:
        """Refuse, in the name of ``method``, unless solving the problem again repeats the user's fit."""
        if self.library is None:
            raise DataError(f"{method} needs a model to refit, so predictions are not enough.")
        if self.library == "statsmodels" and self.names is None:
            raise DataError(f"{method} cannot refit this statsmodels model. Fit it with polr or vglm.")

    def require_ordered(self, method: str) -> None:
        if not self.ordered:
            raise DataError(
                f"{method} needs levels in order, but these have none. Make the outcome an ordered "
                f"categorical or, where it is offered, name one level, as in event={self.levels[-1]!r}."
            )

    def require_no_groups(self, method: str) -> None:
        """Refuse a mixed model, whose rows are not independent."""
        if isinstance(self.solution, RandomEffects):
            raise DataError(
                f"{method} is for regressions on independent rows, and not for {self.fit.kind.name}."
            )

    def require_binary(self, method: str, *, weighted: bool = False) -> None:
        """Refuse anything but one 0/1 outcome per row."""
        if not self.family.is_binomial:
            raise DataError(
                f"{method} needs a model of a binary outcome, but this one is {self.family.kind}."
            )
        if not np.all((self.outcomes == 0) | (self.outcomes == 1)):
            raise DataError(
                f"{method} needs outcomes of 0 and 1, but this model was fitted to grouped counts or "
                "proportions. Refit it with one row per trial."
            )
        if not weighted:
            self.require_no_weights(method)

    def require_no_weights(self, method: str) -> None:
        if not np.all(self.weights == 1):
            raise DataError(
                f"{method} takes no weights, but this model has some. Refit it with one row per observation."
            )
