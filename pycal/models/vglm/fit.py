"""The result of ``vglm``: predictions, residuals, intervals and tests."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import choice
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.models.categorical import CategoricalFit, flag
from pycal.models.vglm import anova as vglm_anova
from pycal.models.vglm import diagnostics as vector_diagnostics
from pycal.models.vglm.fisher_scoring import Control, Scoring, fisher_scoring
from pycal.models.vglm.setup import Counts, Layout
from pycal.models.vglm.summary import summarise
from pycal.models.vglm.vector_model import VectorModel
from pycal.protocol.fit import Parameters, Summary, table


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class VglmFit(CategoricalFit):
    """A fitted ``vglm``. Coefficients are ordered by column, then by linear predictor."""

    layout: Layout
    counts: Counts
    control: Control
    model: VectorModel
    scoring: Scoring

    @property
    def family(self) -> str:
        """The family's name."""
        return self.layout.name

    @property
    def coefficient_matrix(self) -> pd.DataFrame:
        """R's ``coef(fit, matrix = TRUE)``: one column per linear predictor."""
        matrix = self.model.spread(self.estimates)[self.layout.predictor_order]
        return table(matrix.T, self.design.column_names, self.layout.predictor_names)

    @property
    def linear_predictors(self) -> pd.DataFrame:
        """R's ``predictors``, offset included."""
        return self.predict()

    @cached_property
    def log_lik(self) -> float:
        """R's ``logLik``, multinomial constant included; NaN if a probability is negative."""
        if self.scoring.final.mu.min() < 0:
            return np.nan
        kernel = self.model.entropy - self.deviance / 2
        if self.counts.values.ndim == 1:
            return kernel
        from scipy.special import gammaln

        constants = gammaln(self.counts.values.sum(axis=0) + 1) - gammaln(self.counts.values + 1).sum(axis=0)
        return kernel + float(
            constants.sum() if self.design.weights is None else constants @ self.design.weights
        )

    def predict(
        self, newdata: Any = None, type: str = "link", *, se_fit: bool = False, offset: Any = None
    ) -> pd.DataFrame:
        """R's ``predict``: the linear predictors ("link") or the probabilities ("response").

        With ``se_fit`` the columns come in two groups, ``["fit"]`` and ``["se_fit"]``.
        """
        type = choice(type, "type", ("link", "response"))
        design = self._rows(newdata, offset)
        if type == "response":
            errors = self.probability_errors(design) if se_fit else None
            return self._by_row(design, self.probabilities(design), self.levels, errors)
        order, errors = self.layout.predictor_order, None
        if se_fit:
            roots = self.scoring.inverse_root[self.model.slots.T[order]]
            errors = np.array([np.linalg.norm(root.T @ design.matrix.T, axis=0) for root in roots])
        return self._by_row(design, self._eta(design)[order], self.layout.predictor_names, errors)

    def probabilities(self, design: Design) -> np.ndarray:
        if design is self.design:
            return self.layout.by_level(self.scoring.final.mu)
        with np.errstate(all="ignore"):
            return self.layout.by_level(self.model.family.probabilities(self._eta(design)))

    def probability_errors(self, design: Design) -> np.ndarray:
        errors = vector_diagnostics.probability_errors(
            self.model, self.scoring, design.matrix.T, self._eta(design)
        )
        return self.layout.by_level(errors)

    def residuals(self, type: str = "working") -> pd.DataFrame:
        """R's ``residuals``: "working" or "pearson" per linear predictor, or "response" per level."""
        type = choice(type, "type", ("working", "pearson", "response"))
        if type == "response":
            values = self.layout.by_level(self.model.shares - self.scoring.final.mu)
            return self._by_row(self.design, values, self.levels)
        compute = (
            vector_diagnostics.working_residuals
            if type == "working"
            else vector_diagnostics.pearson_residuals
        )
        return self._by_predictor(compute(self.model, self.scoring))

    def hatvalues(self) -> pd.DataFrame:
        """R's ``hatvalues``: one column per linear predictor."""
        return self._by_predictor(
            vector_diagnostics.leverages(self.model, self.scoring, self.layout.predictor_order)
        )

    def hdeff(self, derivative: int | None = None) -> pd.Series:
        """R's ``hdeff``: whether each Wald statistic falls as its coefficient grows (Hauck-Donner).

        With ``derivative=1``, the rate at which it changes.
        """
        if derivative not in (None, 1):
            raise DataError(f"derivative must be None or 1; found {derivative!r}.")
        slopes = vector_diagnostics.wald_slopes(self.model, self.scoring)
        return self._by_parameter(slopes if derivative else slopes < 0)

    def confint(self, parm: Parameters = None, level: float = 0.95, method: str = "wald") -> pd.DataFrame:
        """R's ``confint``: "wald" or "profile" intervals."""
        if choice(method, "method", ("wald", "profile")) == "wald":
            return super().confint(parm, level)
        return self._profile_intervals(self.positions(parm), level)

    def anova(self, *others: "VglmFit", type: str | int | None = None, test: str = "LRT") -> pd.DataFrame:
        """R's ``anova``: likelihood-ratio tests of type 1, 2 (the default) or 3, or between fits."""
        tested = choice(test, "test", ("LRT", "none")) == "LRT"
        if type is None:
            type = "I" if others else "II"
        kind = choice("I" * int(type) if str(type) in ("1", "2", "3") else type, "type", ("I", "II", "III"))
        if not others:
            return vglm_anova.term_table(self, kind, tested)
        if kind != "I":
            raise DataError(f"Several fits are compared in order, so type must be 1, not {type!r}.")
        return vglm_anova.model_table((self, *others), tested)

    def drop1(
        self, scope: str | Iterable[str] | None = None, *, test: str = "none", k: float = 2
    ) -> pd.DataFrame:
        """R's ``drop1``: the deviance and AIC without each term, and with ``test="LRT"`` its test."""
        return vglm_anova.deletion_table(self, scope, choice(test, "test", ("none", "LRT")) == "LRT", k)

    def lrtest(self, *others: "VglmFit") -> pd.DataFrame:
        """R's ``lrtest``: each fit against the one before it, or this one against its intercepts alone."""
        return vglm_anova.likelihood_ratio_table(self, others)

    def summary(self, *, presid: bool = False, hde_test: bool = True) -> Summary:
        """R's ``summary(fit, HDEtest = TRUE)``; ``presid`` adds the Pearson residuals."""
        return summarise(self, flag(presid, "presid"), flag(hde_test, "hde_test"))

    def _eta(self, design: Design) -> np.ndarray:
        eta = self.model.spread(self.estimates) @ design.matrix.T
        return eta if design.offset is None else eta + design.offset

    def _by_predictor(self, values: np.ndarray) -> pd.DataFrame:
        return self._by_row(self.design, values[self.layout.predictor_order], self.layout.predictor_names)

    def _rise_along(self, position: int) -> Callable[[float], float]:
        free, eta = np.arange(self.model.size) != position, self.scoring.final.eta

        def rise_at(value: float) -> float:
            nonlocal eta
            model = self.model.restricted(free, np.full(self.model.size, value))
            point = fisher_scoring(model, eta, self.control).final
            eta = point.eta
            return point.deviance - self.deviance

        return rise_at
