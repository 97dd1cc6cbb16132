"""What the fits of ``lrm``, ``ols`` and ``orm`` share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pycal.checks import flag
from pycal.errors import DataError, FitError
from pycal.models.base import Regression
from pycal.models.rms.pooled_tests import pooled_anova
from pycal.models.rms.terms import RmsTerm
from pycal.numerics.least_squares import independent_columns
from pycal.protocol.problem import Problem
from pycal.protocol.results import labels


class Clusters(NamedTuple):
    """What a robust or bootstrap covariance was clustered on."""

    name: str
    size: int


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RmsFit(Regression):
    """A fit with rms's labels. Its parameters are the intercepts and then the slopes."""

    terms: tuple[RmsTerm, ...]
    penalty: Mapping[str, float] | None
    clusters: Clusters | None = None
    replicates: np.ndarray | None = None  # (resamples, parameters), from bootcov

    @property
    def stats(self) -> pd.Series:
        """rms's ``stats``: the likelihood ratio test and the indexes of discrimination."""
        return self._stats.copy()

    @property
    def non_slopes(self) -> int:
        """The number of intercepts."""
        return len(self.estimates) - self.x.shape[1] + 1

    @property
    def intercept_ref(self) -> int:
        """Which intercept, counting from 1 as ``kint`` does, is in the linear predictor."""
        return 1

    @property
    def penalty_matrix(self) -> np.ndarray | None:
        """The penalty of the slopes, with its factors."""
        return self.solution.problem.penalty  # type: ignore[attr-defined]

    @property
    def error_variance(self) -> float | None:
        """The square of ``sigma``, for a least squares fit."""
        return None

    @property
    @abstractmethod
    def scale_pred(self) -> tuple[str, ...]:
        """rms's name for the linear predictor and, if it has one, for the antilog of a difference."""

    @property
    def boot_coefs(self) -> pd.DataFrame:
        """rms's ``boot.Coef``: the estimates in each of ``bootcov``'s resamples that could be fitted."""
        if self.replicates is None:
            raise DataError("This fit has no bootstrap estimates. They come from pycal.bootcov(fit).")
        return pd.DataFrame(self.replicates.copy(), columns=labels(self.parameter_names))

    def anova(self, *others: Any, **options: Any) -> pd.DataFrame:
        """rms's ``anova`` of all terms or the named ones, with the options of ``pooled_anova``."""
        if not all(isinstance(other, str) for other in others):
            raise DataError(
                f"rms's anova tests the terms of one {self.kind.name} fit. Compare fits with lrtest."
            )
        return pooled_anova(self, *others, **options)

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """Odds ratios with Wald limits, where each slope is a predictor's effect."""
        if not self._other_link() and (tangled := [term.name for term in self.terms if not term.is_plain]):
            raise DataError(
                f"The coefficients of {', '.join(map(repr, tangled))} are not the effects of the predictors "
                "that their labels name, because of a transformation, spline or interaction. "
                "pycal.effects(fit) gives each predictor's odds ratio."
            )
        return super().odds_ratios(level)

    @abstractmethod
    def _statistics(self) -> pd.Series: ...

    @cached_property
    def _stats(self) -> pd.Series:
        return self._statistics()


def require_kept(name: str, x: bool, y: bool) -> None:
    """rms's ``x`` and ``y`` are taken so that a call can be pasted, but a fit always keeps both."""
    if not (flag(x, "x") and flag(y, "y")):
        raise DataError(
            f"An {name} fit always keeps its predictors and response, so x and y cannot be False."
        )


def refuse_aliased_columns(
    name: str, problem: Problem, names: Sequence[str], tolerance: float = 1e-7
) -> None:
    """Name the columns that make a fit fail, if any do."""
    x = problem.matrix
    kept = set(independent_columns(x if problem.weights is None else x[problem.weights > 0], tolerance))
    if aliased := [repr(label) for j, label in enumerate(names[-x.shape[1] :]) if j not in kept]:
        raise FitError(
            f"{name} cannot estimate {', '.join(aliased)}: such a column is constant or follows from the "
            "earlier ones. Drop the predictor, or a factor's unused levels."
        ) from None
