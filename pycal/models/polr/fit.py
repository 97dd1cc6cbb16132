"""The result of ``polr``: predictions, intervals, tests and printouts."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pycal.checks import choice
from pycal.errors import DataError
from pycal.inference.anova import compare_likelihoods
from pycal.inference.profile import profile_intervals
from pycal.models.base import Regression
from pycal.models.polr.problem import PolrSolution
from pycal.protocol.fit import Parameters, positions_of, wald_matrix
from pycal.protocol.kind import Kind
from pycal.protocol.results import Summary, table
from pycal.text import format_matrix, format_number, format_numbers, layout_matrix, round_to

_SUMMARY_COLUMNS = ("Value", "Std. Error", "t value")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PolrFit(Regression):
    """A fitted ``polr``. As in R, ``std_errors`` and ``vcov`` cover the slopes and then the cut points."""

    kind: ClassVar = Kind("polr", ("none", "Chisq"), by_formula=True, t_tests=True)

    solution: PolrSolution

    @property
    def method(self) -> str:
        """The name of the latent distribution."""
        return self.solution.problem.method

    @property
    def coefficients(self) -> pd.Series:
        """R's ``coef``: the slopes."""
        return self._by_parameter(self.estimates, slice(self._slopes))

    @property
    def zeta(self) -> pd.Series:
        """The cut points."""
        return self._by_parameter(self.estimates, slice(self._slopes, None))

    @property
    def edf(self) -> int:
        """The number of slopes and cut points."""
        return self.n_parameters

    def predict(
        self, newdata: Any = None, type: str = "class", *, se_fit: bool = False, offset: Any = None
    ) -> pd.Series | pd.DataFrame:
        """R's ``predict``: the likeliest "class", the "probs" (or "response") of each level, or the "link".

        Of equally likely classes the first is chosen, where R draws one. Unlike R's, predictions for new
        data include the offset. ``se_fit`` adds standard errors to probabilities and linear predictors.
        """
        type = choice(type, "type", ("class", "probs", "response", "link"))
        design = self._rows(newdata, offset)
        return (
            self._classes(design, se_fit)
            if type == "class"
            else self._predict(design, type != "link", se_fit)
        )

    def confint(self, parm: Parameters = None, level: float = 0.95) -> pd.DataFrame:
        """R's ``confint``: profile intervals for the slopes. For cut points see ``confint_default``."""
        positions = range(self._slopes) if parm is None else positions_of(self, parm)
        if any(position >= self._slopes for position in positions):
            raise DataError("Only slopes are profiled. For the cut points use confint_default.")
        return profile_intervals(self, positions, level)

    def anova(self, *others: "PolrFit", test: str = "Chisq") -> pd.DataFrame:
        """R's ``anova``: likelihood-ratio tests between fits, from the smallest to the largest."""
        if not others:
            raise DataError("anova needs two or more polr fits. To test the terms of one, use drop1.")
        own = {"Resid. df": "df_residual", "Resid. Dev": "deviance"}
        result = compare_likelihoods([self, *others], "ordinal regression models", own, "   Df")
        if choice(test, "test", ("Chisq", "none")) == "none":
            del result["Pr(Chi)"]
        return result

    def summary(self) -> Summary:
        """R's ``summary``; its ``coefficients`` hold the slopes and then the cut points."""
        n_slopes, values = self._slopes, wald_matrix(self.solution)[:, :3]
        coefficients = table(values, self.parameter_names, _SUMMARY_COLUMNS)
        # R formats the whole table at four decimals, and shows only the cut points' rows of it.
        cells = np.reshape(format_numbers(round_to(value, 4) for value in values.T.flat), (3, -1))[
            :, n_slopes:
        ]
        method = "" if self.method == "logistic" else f', method = "{self.method}"'
        lines = [
            f"Call:\npolr(formula = {self.formula}{method})\n",
            f"Coefficients:\n{format_matrix(coefficients.iloc[:n_slopes], 4)}"
            if n_slopes
            else "No coefficients",
            "\nIntercepts:",
            layout_matrix(self.parameter_names[n_slopes:], _SUMMARY_COLUMNS, cells.tolist(), right=False),
            f"\nResidual Deviance: {format_number(self.deviance, nsmall=2)} ",
            f"AIC: {format_number(self.aic, nsmall=2)} ",
        ]
        if dropped := self.design.n_dropped:
            lines.append(f"({dropped} observation{'s' * (dropped > 1)} deleted due to missingness)")
        return Summary("\n".join(lines), coefficients=coefficients)

    @property
    def _slopes(self) -> int:
        return len(self.estimates) - len(self.levels) + 1

    def _other_link(self) -> str:
        return "" if self.method == "logistic" else self.method
