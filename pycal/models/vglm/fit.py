"""The result of ``vglm``: predictions, residuals, intervals and tests."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pycal.checks import choice, flag
from pycal.errors import DataError
from pycal.inference.anova import Test, compare, marginal, sequential
from pycal.inference.hypotheses import lrtest
from pycal.inference.profile import profile_intervals
from pycal.models.base import Regression
from pycal.models.vglm.diagnostics import leverages, pearson_residuals, wald_slopes, working_residuals
from pycal.models.vglm.problem import VglmSolution
from pycal.models.vglm.setup import Layout
from pycal.models.vglm.summary import summarise
from pycal.numerics.tails import chi_squared_p
from pycal.protocol.fit import Parameters, positions_of
from pycal.protocol.kind import Kind
from pycal.protocol.results import Summary, anova_table, table

_TITLES = {
    "I": "Type I tests: terms added sequentially from\nfirst to last",
    "II": "Type II tests",
    "III": "Type III tests: each term added last",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class VglmFit(Regression):
    """A fitted ``vglm``. Coefficients are ordered by column, then by linear predictor."""

    kind: ClassVar = Kind(
        "vglm", ("none", "LRT"), ("Df", "Deviance", "AIC", "LRT"), counts_residual_df=True, t_tests=True
    )

    solution: VglmSolution

    @property
    def family(self) -> str:
        """The family's name."""
        return self._layout.name

    @property
    def coefficient_matrix(self) -> pd.DataFrame:
        """R's ``coef(fit, matrix = TRUE)``: one column per linear predictor."""
        slopes = self.solution.problem.constraints.slopes(self.estimates)
        return table(slopes, self.design.column_names, self._link_names)

    def predict(
        self, newdata: Any = None, type: str = "link", *, se_fit: bool = False, offset: Any = None
    ) -> pd.Series | pd.DataFrame:
        """R's ``predict``: the linear predictors ("link"), the probabilities ("response") or the "class".

        With ``se_fit`` the columns come in two groups, ``["fit"]`` and ``["se_fit"]``.
        """
        type, design = choice(type, "type", ("link", "response", "class")), self._rows(newdata, offset)
        return (
            self._classes(design, se_fit)
            if type == "class"
            else self._predict(design, type != "link", se_fit)
        )

    def residuals(self, type: str = "working") -> pd.DataFrame:
        """R's ``residuals``: "working" or "pearson" per linear predictor, or "response" per level."""
        type = choice(type, "type", ("working", "pearson", "response"))
        model, scoring = self.solution.problem.model, self.solution.scoring
        if type == "response":
            return self._by_row(self._layout.by_level(model.shares - scoring.final.mu).T, self.levels)
        return self._by_predictor(
            (working_residuals if type == "working" else pearson_residuals)(model, scoring)
        )

    def hatvalues(self) -> pd.DataFrame:
        """R's ``hatvalues``: one column per linear predictor."""
        solution = self.solution
        return self._by_predictor(
            leverages(solution.problem.model, solution.scoring, self._layout.predictor_order)
        )

    def hdeff(self, derivative: int | None = None) -> pd.Series:
        """R's ``hdeff``: whether each Wald statistic falls as its coefficient grows (Hauck-Donner).

        With ``derivative=1``, the rate at which it changes.
        """
        if derivative not in (None, 1):
            raise DataError(f"derivative must be None or 1; found {derivative!r}.")
        slopes = wald_slopes(self.solution.problem.model, self.solution.scoring)
        return self._by_parameter(slopes if derivative else slopes < 0)

    def confint(self, parm: Parameters = None, level: float = 0.95, method: str = "wald") -> pd.DataFrame:
        """R's ``confint``: "wald" or "profile" intervals."""
        if choice(method, "method", ("wald", "profile")) == "wald":
            return super().confint(parm, level)
        return profile_intervals(self, positions_of(self, parm), level)

    def anova(self, *others: "VglmFit", type: str | int | None = None, test: str = "LRT") -> pd.DataFrame:
        """R's ``anova``: likelihood-ratio tests of type 1, 2 (the default) or 3, or between fits."""
        judge = Test("LRT" if choice(test, "test", ("LRT", "none")) == "LRT" else "")
        if type is None:
            type = "I" if others else "II"
        kind = choice("I" * int(type) if str(type) in ("1", "2", "3") else type, "type", ("I", "II", "III"))
        if others and kind != "I":
            raise DataError(f"Several fits are compared in order, so type must be 1, not {type!r}.")
        if others:
            return compare((self, *others), judge)
        if not (self.design.has_intercept and self.design.term_labels):
            raise DataError("anova of one vglm needs an intercept and at least one term.")
        nominal = self.family == "multinomial"
        heading = (
            f"Analysis of Deviance Table ({_TITLES[kind]})\n",
            f"Model: '{self.family}', {'' if nominal else repr('VGAMordinal') + ', '}'VGAMcategorical'\n",
            f"Link{'' if nominal or self._layout.size == 1 else 's'}: '{self._layout.link}'\n",
            f"Response: {self.design.spec.response_name}\n",
        )
        if kind == "I":
            return sequential(self, judge, heading)
        # For type II, R takes even the full fit further.
        columns = marginal(
            self, len(kind), self.solution.problem.solve(self.solution) if kind == "II" else None
        )
        columns |= {"Pr(>Chi)": chi_squared_p(columns["Deviance"], columns["Df"])} if judge.name else {}
        return anova_table(columns, self.design.term_labels, heading)

    def lrtest(self, *others: "VglmFit") -> pd.DataFrame:
        """R's ``lrtest``: each fit against the one before it, or this one against its intercepts alone."""
        return lrtest(self, *others)

    def summary(self, *, presid: bool = False, hde_test: bool = True) -> Summary:
        """R's ``summary(fit, HDEtest = TRUE)``; ``presid`` adds the Pearson residuals."""
        slopes = (
            self.hdeff(1).to_numpy() if flag(hde_test, "hde_test") else np.full(len(self.estimates), np.nan)
        )
        residuals = self.residuals("pearson").dropna() if flag(presid, "presid") else None
        return summarise(self, self.solution.problem, slopes, residuals)

    @property
    def _layout(self) -> Layout:
        return self.solution.problem.layout

    @property
    def _link_names(self) -> list[str]:
        return self._layout.predictor_names

    def _by_predictor(self, values: np.ndarray) -> pd.DataFrame:
        return self._by_row(values[self._layout.predictor_order].T, self._link_names)

    def _other_link(self) -> str:
        link = self._layout.link
        return "" if link in ("multilogitlink", "loglink" if self.family == "acat" else "logitlink") else link
