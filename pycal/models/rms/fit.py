"""The result of ``lrm``."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import choice, warn
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.models.rms.logistic import LogisticProblems, expit
from pycal.models.rms.pooled_tests import pooled_anova
from pycal.models.rms.printout import summarise
from pycal.models.rms.terms import Effect
from pycal.protocol.fit import Fit, Summary, labels

_PREDICTIONS = {
    "lp": "lp",
    "link": "lp",
    "fitted": "fitted",
    "response": "fitted",
    "fitted.ind": "fitted.ind",
    "fitted_ind": "fitted.ind",
    "mean": "mean",
}
_RESIDUALS = ("li.shepherd", "li_shepherd", "ordinary", "response", "pearson", "deviance")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LrmFit(Fit):
    """A logistic or proportional odds model, whose intercepts are the log odds of Y >= each later level."""

    deviances: tuple[float, ...]  # R's vector: intercepts only, then with any offset, then ``deviance``
    design: Design
    effects: tuple[Effect, ...]
    y: np.ndarray  # positions in ``levels``
    levels: tuple[str, ...]
    prior_weights: np.ndarray
    linear: np.ndarray  # with the first intercept and without the offset
    statistics: pd.Series
    penalty: Mapping[str, float] | None
    penalty_matrix: np.ndarray | None
    iterations: int

    @property
    def stats(self) -> pd.Series:
        """rms's ``stats``: the likelihood ratio test and the indexes of discrimination."""
        return self.statistics.copy()

    @property
    def freq(self) -> pd.Series:
        """The number of rows at each level of the response."""
        return pd.Series(np.bincount(self.y), index=labels(self.levels))

    @property
    def non_slopes(self) -> int:
        """The number of intercepts."""
        return len(self.levels) - 1

    @property
    def is_binary(self) -> bool:
        """Whether the response has two levels, of which the second is the event."""
        return self.non_slopes == 1

    @property
    def x(self) -> np.ndarray:
        """A column of ones, then one for each slope."""
        return self.design.matrix

    @property
    def offset(self) -> np.ndarray | None:
        """The part of the log odds that has no coefficient."""
        return self.design.offset

    @property
    def eta(self) -> np.ndarray:
        """The log odds of a level above the first, offset included."""
        return self.linear if self.offset is None else self.linear + self.offset

    @property
    def linear_predictors(self) -> pd.Series:
        """As in rms, these use the first intercept and leave out the offset."""
        return _by_row(self.linear, self.design)

    @property
    def fitted_values(self) -> pd.Series | pd.DataFrame:
        """P(Y >= level), offset included: a column for each intercept where there are several."""
        return self._exceedance(self.eta, self.design)

    @property
    def log_lik(self) -> float:
        """R's ``logLik``, which includes the penalty."""
        return -self.deviance / 2

    @property
    def n_parameters(self) -> float:  # type: ignore[override]
        """The intercepts and the slopes' effective degrees of freedom."""
        return self.non_slopes + self.statistics["d.f."]

    @property
    def problems(self) -> LogisticProblems:
        """The arrays from which the model can be fitted again."""
        return LogisticProblems(
            self.x.T[None],
            self.y[None],
            len(self.levels),
            weights=self.prior_weights[None],
            offset=self.offset,
            penalty=self.penalty_matrix,
        )

    def predict(self, newdata: Any = None, type: str = "lp", *, se_fit: bool = False) -> Any:
        """rms's ``predict``, which leaves out any offset.

        ``type`` is "lp" (or "link"), "fitted" (or "response") for P(Y >= level), "fitted.ind" for
        P(Y = level), or "mean". With ``se_fit``, a frame of ``fit`` and ``se_fit``.
        """
        kind = _PREDICTIONS[choice(type, "type", _PREDICTIONS)]
        if self.offset is not None:
            warn("As in rms, these predictions leave out the offset. Add it to those of type 'lp'.")
        design = self.design if newdata is None else self.design.spec.build(newdata)
        used = np.r_[0, self.non_slopes : len(self.estimates)]
        linear = self.linear if newdata is None else design.matrix @ self.estimates[used]
        if se_fit:
            if kind != "lp" and not (kind == "fitted" and self.is_binary):
                raise DataError("se_fit needs type='lp', or type='fitted' with a binary response.")
            spread = design.matrix @ self.covariance[np.ix_(used, used)]
            errors = np.sqrt(np.einsum("ij,ij->i", spread, design.matrix))
            if kind == "fitted":
                linear, errors = expit(linear), errors * expit(linear) * expit(-linear)
            return _by_row(np.column_stack([linear, errors]), design, ["fit", "se_fit"])
        if kind == "lp":
            return _by_row(linear, design)
        if kind == "mean":
            return _by_row(self._level_probabilities(linear) @ self._scores(), design)
        if kind == "fitted" or self.is_binary:
            return self._exceedance(linear, design)
        columns = [f"{design.spec.response_name}={level}" for level in self.levels]
        return _by_row(self._level_probabilities(linear), design, columns)

    def residuals(self, type: str = "li.shepherd") -> pd.Series:
        """rms's ``residuals``: "li.shepherd", "ordinary" (or "response"), "pearson" or "deviance".

        All but the first are for Y above its first level. Unlike rms's, they all include the offset.
        """
        kind = choice(type, "type", _RESIDUALS)
        if kind.startswith("li"):
            edges = np.r_[np.inf, self.estimates[: self.non_slopes] - self.estimates[0], -np.inf]
            values = expit(-self.eta - edges[self.y]) - expit(self.eta + edges[self.y + 1])
            return _by_row(values, self.design)
        sign = np.where(self.y > 0, 1.0, -1.0)
        margin = sign * self.eta
        if kind == "pearson":
            return _by_row(sign * np.exp(-margin / 2), self.design)
        size = np.sqrt(2 * np.logaddexp(0, -margin)) if kind == "deviance" else expit(-margin)
        return _by_row(sign * size, self.design)

    def anova(self, *others: Any, **options: Any) -> pd.DataFrame:
        """rms's ``anova``, with its ``test`` ("Chisq" or "LR"), ``main_effect``, ``india`` and ``indnl``."""
        if others:
            raise DataError(
                "rms's anova tests the terms of one lrm fit. Compare fits by their deviance or aic."
            )
        return pooled_anova(self, **options)

    def summary(self) -> Summary:
        """What rms prints for the fit."""
        return summarise(self)

    def _edges(self, linear: np.ndarray) -> np.ndarray:
        return linear[:, None] + (self.estimates[: self.non_slopes] - self.estimates[0])

    def _exceedance(self, linear: np.ndarray, design: Design) -> pd.Series | pd.DataFrame:
        if self.is_binary:
            return _by_row(expit(linear), design)
        return _by_row(expit(self._edges(linear)), design, self.parameter_names[: self.non_slopes])

    def _level_probabilities(self, linear: np.ndarray) -> np.ndarray:
        edges = np.pad(self._edges(linear), ((0, 0), (1, 1)), constant_values=((0, 0), (np.inf, -np.inf)))
        above, below = expit(edges), expit(-edges)
        return above[:, :-1] * below[:, 1:] - above[:, 1:] * below[:, :-1]

    def _scores(self) -> np.ndarray:
        scores = pd.to_numeric(list(self.levels), errors="coerce")
        if self.is_binary or np.isnan(scores).any():
            raise DataError("type='mean' needs a response with three or more levels that are numbers.")
        return scores


def _by_row(values: np.ndarray, design: Design, columns: Any = None) -> Any:
    values, index = design.pad(values)
    if columns is None:
        return pd.Series(values, index=index, copy=True)
    return pd.DataFrame(values, index=index, columns=labels(columns))
