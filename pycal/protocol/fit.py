"""A fitted model as users see it: a design and a solution, under R's names."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pycal.checks import number
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.numerics.tails import critical_value, two_sided_p
from pycal.protocol.kind import Call, Kind
from pycal.protocol.problem import Solution
from pycal.protocol.results import Summary, interval_labels, labels, table
from pycal.text import Printable

Parameters = str | int | Iterable[str | int] | None


def _view(path: str, doc: str) -> Any:
    return property(attrgetter(path), doc=doc)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fit(Printable, ABC):
    """A fitted model. Its arrays are read-only, and each labelled view is a fresh copy."""

    kind: ClassVar[Kind]

    design: Design
    solution: Solution
    call: Call | None  # None once the response is no longer the data's
    parameter_names: Sequence[str]
    levels: tuple[str, ...] = ()  # of a categorical response; the first is a binomial model's failure
    path: pd.DataFrame | None = None  # R's ``fit$anova``, where ``step`` chose this fit

    formula = _view("design.spec.formula", "The formula, with any dot written out.")
    x = _view("design.matrix", "R's ``model.matrix``, as an array.")
    y = _view("solution.problem.y", "R's ``fit$y``: numbers, proportions, or positions in ``levels``.")
    estimates = _view("solution.estimates", "One for each of ``parameter_names``, NaN where aliased.")
    deviance = _view("solution.deviance", "R's ``deviance``.")
    log_lik = _view("solution.log_lik", "R's ``logLik``.")
    n_parameters = _view("solution.n_parameters", "The ``df`` of R's ``logLik``.")
    nobs = _view("solution.nobs", "R's ``nobs``.")
    df_residual = _view("solution.df_residual", "R's ``df.residual``.")
    iterations = _view("solution.iterations", "The number of steps that the fit took.")
    converged = _view("solution.converged", "Whether the fit met its stopping rule.")

    def __post_init__(self) -> None:
        design = self.design
        for values in (
            design.matrix,
            design.weights,
            design.offset,
            design.response and design.response.values,
        ):
            if isinstance(values, np.ndarray):
                values.setflags(write=False)

    @abstractmethod
    def summary(self) -> Summary:
        """R's ``summary``."""

    @property
    def coefficients(self) -> pd.Series:
        """R's ``coef``."""
        return self._by_parameter(self.estimates)

    @property
    def std_errors(self) -> pd.Series:
        """The square roots of the diagonal of ``vcov``."""
        return self._by_parameter(np.sqrt(self.solution.variances))

    @property
    def vcov(self) -> pd.DataFrame:
        """R's ``vcov``."""
        return table(self.solution.covariance, self.parameter_names, self.parameter_names)

    @property
    def aic(self) -> float:
        """R's ``AIC``."""
        return -2 * self.log_lik + 2 * self.n_parameters

    @property
    def bic(self) -> float:
        """R's ``BIC``."""
        return -2 * self.log_lik + math.log(self.nobs) * self.n_parameters

    def extract_aic(self, k: float = 2, scale: float = 0) -> float:
        """The criterion of R's ``extractAIC``, by which ``step`` chooses."""
        return -2 * self.log_lik + number(k, "k") * self.n_parameters

    def confint(self, parm: Parameters = None, level: float = 0.95) -> pd.DataFrame:
        """R's ``confint``. ``parm`` picks parameters by label or by position from 0."""
        return wald_intervals(self, parm, level, self.solution.wald_df, self.solution.variances)

    def confint_default(self, parm: Parameters = None, level: float = 0.95) -> pd.DataFrame:
        """R's ``confint.default``: the estimate plus and minus normal quantiles of the standard error."""
        return wald_intervals(self, parm, level, math.inf, self.solution.variances)

    def tidy(
        self, *, conf_int: bool = False, level: float = 0.95, exponentiate: bool = False
    ) -> pd.DataFrame:
        """One row per parameter, as ``broom::tidy`` gives it, with the limits of ``confint`` on request."""
        estimate, std_error, statistic, p_value = wald_matrix(self.solution).T
        scale = np.exp if exponentiate else np.asarray
        columns = {
            "term": labels(self.parameter_names),
            "estimate": scale(estimate),
            "std_error": std_error,
            "statistic": statistic,
            "p_value": p_value,
        }
        if conf_int:
            limits = np.full((len(estimate), 2), np.nan)
            given = self._coefficient_limits(
                level
            ).to_numpy()  # By position, since two labels can be the same.
            limits[: len(given)] = given
            columns["conf_low"], columns["conf_high"] = scale(limits.T)
        return pd.DataFrame(columns)

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """R's ``exp(cbind(OR = coef(fit), confint(fit)))``, where the coefficients are log odds ratios."""
        if link := self._other_link():
            raise DataError(
                f"Odds ratios need the logit link, but this model has the {link} link. "
                "tidy(conf_int=True, exponentiate=True) exponentiates any model's coefficients."
            )
        limits = self._coefficient_limits(level)
        limits.insert(0, "OR", self.estimates[: len(limits)])
        with np.errstate(over="ignore"):
            return np.exp(limits)

    def anova(self, *others: Any, **options: Any) -> pd.DataFrame:
        """What ``pycal.anova`` returns for this kind of model."""
        raise self._lacks("anova")

    def component(self, name: str) -> "Fit":
        """The part of the model that ``anova`` and ``emmeans`` take for their ``component``."""
        if name != "cond":
            raise self._lacks(f"component={name!r}")
        return self

    @abstractmethod
    def _other_link(self) -> str:
        """The link's name, unless the linear predictors are log odds."""

    def _coefficient_limits(self, level: float) -> pd.DataFrame:
        return self.confint(level=level)

    def _lacks(self, what: str) -> DataError:
        return DataError(f"{what} is not available for a {self.kind.name} fit.")

    def _by_parameter(self, values: np.ndarray, part: slice = slice(None)) -> pd.Series:
        return pd.Series(values[part].copy(), index=labels(self.parameter_names[part]), copy=False)

    def __str__(self) -> str:
        return str(self.summary())


def require_fit(fit: Any, caller: str) -> None:
    """Refuse anything but one of pycal's regression models."""
    if not isinstance(fit, Fit):
        raise DataError(f"{caller} takes regression models fitted by pycal, not {type(fit).__name__}.")


def positions_of(fit: Fit, parm: Parameters) -> list[int]:
    """The positions of the parameters that ``parm`` names or numbers; all of them for None."""
    names = list(fit.parameter_names)
    if parm is None:
        return list(range(len(names)))
    chosen = [parm] if isinstance(parm, str | int | np.integer) else list(parm)
    for item in chosen:
        if item not in names and item not in range(len(names)):
            raise DataError(f"The model has no parameter {item!r}. It has: {', '.join(names)}.")
    return [names.index(item) if isinstance(item, str) else int(item) for item in chosen]


def wald_matrix(solution: Solution, df: float | None = None) -> np.ndarray:
    """One row per parameter: estimate, standard error, their ratio and its two-sided p-value."""
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = np.sqrt(solution.variances)
        statistics = solution.estimates / errors
    p_values = two_sided_p(statistics, solution.wald_df if df is None else df)
    return np.array([solution.estimates, errors, statistics, p_values]).T


def wald_intervals(
    fit: Fit, parm: Parameters, level: float, df: float, variances: np.ndarray
) -> pd.DataFrame:
    """The estimates plus and minus t quantiles of their standard errors."""
    columns, chosen = interval_labels(level), positions_of(fit, parm)
    reach = critical_value(level, df) * np.sqrt(variances)
    limits = np.array([fit.estimates - reach, fit.estimates + reach]).T
    return table(limits[chosen], [fit.parameter_names[j] for j in chosen], columns)
