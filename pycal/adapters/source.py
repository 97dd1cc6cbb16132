"""What a diagnostic may ask of a model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pycal.errors import DataError
from pycal.numerics.links import make_link

Vector = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True, eq=False)
class Source:
    """Outcomes and their predictions, on the rows that have both.

    This class is all that plain predictions offer. Its subclasses add what a model knows. ``outcomes`` is
    R's ``fit$y``: for binomial counts it holds proportions, with the trials in ``weights``. ``event`` is
    the level that is coded 1, and ``fit`` is the object that the user handed in. Predictions for
    new data have the fitted model as their ``origin``.
    """

    kind: Literal["pycal", "statsmodels", "scikit-learn", "predictions"] = "predictions"
    family: str = "binomial"
    link: str = "logit"
    outcomes: Vector = field(repr=False)
    fitted: Vector = field(repr=False)
    weights: Vector = field(repr=False)
    index: pd.Index = field(repr=False)
    dropped: int = 0
    event: str | None = None
    dispersion: float = 1.0
    theta: float | None = None
    df_residual: float | None = None
    fit: Any = field(default=None, repr=False)
    origin: "Source | None" = field(default=None, repr=False)

    @property
    def has_model(self) -> bool:
        """Whether there is a model to refit."""
        return self.kind != "predictions"

    @property
    def linear_predictor(self) -> Vector:
        """The predictions on the link scale, offset included."""
        return self.log_odds

    @cached_property
    def log_odds(self) -> Vector:
        """The logit of the predicted probabilities, whatever the link."""
        certain = np.count_nonzero((self.fitted <= 0) | (self.fitted >= 1))
        if certain:
            raise DataError(
                f"{certain} of the {self.fitted.size} predictions are exactly 0 or 1, and have no log odds. "
                "Drop those rows, or move the predictions inside with numpy.clip(p, 1e-6, 1 - 1e-6)."
            )
        return np.log(self.fitted / (1 - self.fitted))

    @property
    def offset(self) -> Vector:
        """The part of the linear predictor that has no coefficient."""
        return np.zeros_like(self.fitted)

    @property
    def coefficients(self) -> pd.Series | None:
        """The labelled coefficients, where the model has any."""
        return None

    @property
    def design_matrix(self) -> Vector:
        """The model's columns, with the intercept and without the aliased ones."""
        raise self._lacks("a design matrix")

    @property
    def link_std_errors(self) -> Vector:
        """The standard error of each row's linear predictor."""
        raise self._lacks("standard errors of the predictions")

    def inverse_link(self, eta: Vector) -> Vector:
        """Predictions on the response scale."""
        return make_link(self.link).inverse(eta)

    def refit(self, rows: NDArray[np.integer] | None = None, outcomes: Vector | None = None) -> Vector:
        """Fit again, on the positions ``rows`` or to new ``outcomes``, and predict every row."""
        raise self._lacks("a model to refit")

    def require_binary(self, method: str, *, weighted: bool = False) -> None:
        """Refuse anything but one 0/1 outcome per row, in the name of ``method``."""
        if self.family not in ("binomial", "quasibinomial"):
            raise DataError(f"{method} needs a model of a binary outcome, but this one is {self.family}.")
        if not np.all((self.outcomes == 0) | (self.outcomes == 1)):
            raise DataError(
                f"{method} needs outcomes of 0 and 1, but this model was fitted to grouped counts or "
                "proportions. Refit it with one row per trial."
            )
        if not weighted and not np.all(self.weights == 1):
            raise DataError(
                f"{method} takes no weights, but this model has some. Refit it with one row per observation."
            )

    def _lacks(self, what: str) -> DataError:
        holder = "a scikit-learn classifier does" if self.has_model else "plain outcomes and predictions do"
        return DataError(f"This needs {what}, which {holder} not give. Pass a pycal or statsmodels fit.")
