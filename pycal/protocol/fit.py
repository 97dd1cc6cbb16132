"""What every fitted model offers: labelled estimates, information criteria, tables and display."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pycal.errors import DataError
from pycal.numerics.tails import critical_value, two_sided_p
from pycal.text import Printable, Text

Parameters = str | int | Iterable[str | int] | None


@lru_cache(maxsize=256)
def _shared_labels(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def labels(names: Iterable[str]) -> pd.Index:
    """An index of text labels. Building one costs as much as a small fit, so they are cached."""
    return _shared_labels(tuple(names)).view()


def table(values: np.ndarray, rows: Iterable[str], columns: Iterable[str]) -> pd.DataFrame:
    """A labelled copy of a matrix."""
    return pd.DataFrame(np.array(values), index=labels(rows), columns=labels(columns), copy=False)


def check_level(level: float) -> None:
    """Refuse a confidence level outside (0, 1)."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise DataError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")


def interval_labels(level: float) -> list[str]:
    """R's column labels for a confidence interval, such as ``2.5 %`` and ``97.5 %``."""
    check_level(level)
    ends = (50 * (1 - level), 50 * (1 + level))
    decimals = max(len(np.format_float_positional(float(f"{end:.3g}")).split(".")[1]) for end in ends)
    return [f"{end:.{decimals}f} %" for end in ends]


class Summary(Text):
    """The text of R's ``summary``, with the numbers behind it as attributes, such as ``coefficients``."""

    def __new__(cls, text: str, **parts: Any) -> "Summary":
        summary = super().__new__(cls, text)
        vars(summary).update(parts)
        return summary

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"This summary has no {name!r}. It has: {', '.join(vars(self))}.")

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A summary cannot be changed.")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fit(Printable, ABC):
    """A fitted model. The fields hold plain arrays; each labelled view is a fresh copy, made on request."""

    formula: str
    parameter_names: Sequence[str]
    estimates: np.ndarray  # one per parameter name, NaN where aliased
    covariance: np.ndarray  # of the estimates, NaN in aliased rows and columns
    deviance: float
    nobs: float
    df_residual: float

    @property
    @abstractmethod
    def log_lik(self) -> float:
        """R's ``logLik``."""

    @property
    @abstractmethod
    def fitted_values(self) -> pd.Series | pd.DataFrame:
        """R's ``fitted``, labelled like the rows of the data."""

    @abstractmethod
    def summary(self) -> Summary:
        """R's ``summary``."""

    @property
    def coefficients(self) -> pd.Series:
        """R's ``coef``."""
        return self._by_parameter(self.estimates.copy())

    @property
    def std_errors(self) -> pd.Series:
        """The square roots of the diagonal of ``vcov``."""
        return self._by_parameter(np.sqrt(self.covariance.diagonal()))

    @property
    def vcov(self) -> pd.DataFrame:
        """R's ``vcov``."""
        return table(self.covariance, self.parameter_names, self.parameter_names)

    @property
    def n_parameters(self) -> int:
        """The number of estimated parameters: the ``df`` of R's ``logLik``."""
        return int(np.count_nonzero(~np.isnan(self.estimates)))

    @property
    def aic(self) -> float:
        """R's ``AIC``."""
        return -2 * self.log_lik + 2 * self.n_parameters

    @property
    def bic(self) -> float:
        """R's ``BIC``."""
        return -2 * self.log_lik + math.log(self.nobs) * self.n_parameters

    @property
    def wald_df(self) -> float:
        """The degrees of freedom of the coefficients' t statistics; infinite for z statistics."""
        return math.inf

    def wald_matrix(self) -> np.ndarray:
        """One row per parameter: estimate, standard error, their ratio and its two-sided p-value."""
        with np.errstate(divide="ignore", invalid="ignore"):
            errors = np.sqrt(self.covariance.diagonal())
            statistics = self.estimates / errors
        return np.array([self.estimates, errors, statistics, two_sided_p(statistics, self.wald_df)]).T

    def confint(self, parm: Parameters = None, level: float = 0.95) -> pd.DataFrame:
        """R's ``confint``. ``parm`` picks parameters by label or by position from 0."""
        return self._wald_intervals(parm, level, self.wald_df)

    def confint_default(self, parm: Parameters = None, level: float = 0.95) -> pd.DataFrame:
        """R's ``confint.default``: the estimate plus and minus normal quantiles of the standard error."""
        return self._wald_intervals(parm, level, math.inf)

    def tidy(
        self, *, conf_int: bool = False, level: float = 0.95, exponentiate: bool = False
    ) -> pd.DataFrame:
        """One row per parameter, as ``broom::tidy`` gives it, with the limits of ``confint`` on request."""
        estimate, std_error, statistic, p_value = self.wald_matrix().T
        scale = np.exp if exponentiate else np.asarray
        columns = {
            "term": labels(self.parameter_names),
            "estimate": scale(estimate),
            "std_error": std_error,
            "statistic": statistic,
            "p_value": p_value,
        }
        if conf_int:
            limits = self.confint(level=level).reindex(self.parameter_names)
            columns["conf_low"], columns["conf_high"] = scale(limits.to_numpy().T)
        return pd.DataFrame(columns)

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """R's ``exp(cbind(OR = coef(fit), confint(fit)))``."""
        limits = self.confint(level=level)
        limits.insert(0, "OR", self.coefficients)
        with np.errstate(over="ignore"):
            return np.exp(limits)

    def anova(self, *others: Any, **options: Any) -> pd.DataFrame:
        """What ``pycal.anova`` returns for this kind of model."""
        raise DataError(f"anova is not available for {type(self).__name__}.")

    def drop1(self, *scope: Any, **options: Any) -> pd.DataFrame:
        """What ``pycal.drop1`` returns for this kind of model."""
        raise DataError(f"drop1 is not available for {type(self).__name__}.")

    def positions(self, parm: Parameters) -> list[int]:
        """The positions of the parameters that ``parm`` names or numbers; all of them for None."""
        names = list(self.parameter_names)
        if parm is None:
            return list(range(len(names)))
        chosen = [parm] if isinstance(parm, str | int | np.integer) else list(parm)
        for item in chosen:
            if item not in names and item not in range(len(names)):
                raise DataError(f"The model has no parameter {item!r}. It has: {', '.join(names)}.")
        return [names.index(item) if isinstance(item, str) else int(item) for item in chosen]

    def _wald_intervals(self, parm: Parameters, level: float, df: float) -> pd.DataFrame:
        columns, chosen = interval_labels(level), self.positions(parm)
        reach = critical_value(level, df) * np.sqrt(self.covariance.diagonal())
        limits = np.array([self.estimates - reach, self.estimates + reach]).T
        return table(limits[chosen], [self.parameter_names[j] for j in chosen], columns)

    def _by_parameter(self, values: np.ndarray) -> pd.Series:
        return pd.Series(values, index=labels(self.parameter_names), copy=False)

    def __str__(self) -> str:
        return str(self.summary())
