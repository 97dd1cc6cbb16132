"""The result of ``polr``: predictions, intervals, tests and printouts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pycal.checks import choice
from pycal.errors import DataError
from pycal.formula.design import Design, Response
from pycal.models.anova_table import AnovaTable, anova_table, falls, terms_to_drop
from pycal.models.categorical import CategoricalFit, require_same_data
from pycal.models.polr.maximum import CumulativeFit, fit_cumulative
from pycal.numerics.latent import DISTRIBUTIONS, FAR, Curve, mass_between
from pycal.numerics.least_squares import take_columns
from pycal.numerics.tails import chi_squared_p
from pycal.parallel.tiles import map_tiles
from pycal.protocol.fit import Parameters, Summary, labels, table
from pycal.text import format_matrix, format_number, format_numbers, layout_matrix, round_to

_SUMMARY_COLUMNS = ("Value", "Std. Error", "t value")


@dataclass(frozen=True)
class OrderedData:
    """A design's response, recoded over the levels that have weight."""

    codes: np.ndarray
    used: np.ndarray  # per level
    total: float
    weights: np.ndarray | None
    offset: np.ndarray | None
    method: str

    @classmethod
    def of(cls, design: Design, response: Response, method: str) -> "OrderedData":
        """From a design whose response is a factor."""
        totals = np.bincount(response.values, design.weights, len(response.levels))
        used = totals > 0
        if used.sum() < 2:
            raise DataError(f"The response {response.name!r} has fewer than two levels with any weight.")
        codes = response.values if used.all() else np.maximum(np.cumsum(used) - 1, 0)[response.values]
        return cls(codes, used, totals.sum().item(), design.weights, design.offset, method)

    def fit(self, x: np.ndarray, start: np.ndarray | None = None, maxit: int = 100) -> CumulativeFit:
        """The maximum of the likelihood with the columns ``x``."""
        distribution = DISTRIBUTIONS[self.method]
        return fit_cumulative(
            x, self.codes, self.weights, self.offset, distribution, start=start, maxit=maxit
        )

    def with_every_cut(self, solution: CumulativeFit) -> tuple[np.ndarray, np.ndarray]:
        """Estimates and covariance in which an unused level has no width, or lies at infinity."""
        if self.used.all():
            return solution.parameters, solution.covariance
        n_slopes, below = len(solution.kept), np.cumsum(self.used)[:-1]
        source = np.concatenate([np.arange(n_slopes), np.where(below == 0, -1, n_slopes + below - 1)])
        estimates = np.append(solution.parameters, [np.inf, -np.inf])[source]
        covariance = np.pad(solution.covariance, (0, 1), constant_values=np.nan)
        return estimates, covariance[np.ix_(source, source)]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PolrFit(CategoricalFit):
    """A fitted ``polr``. As in R, ``std_errors`` and ``vcov`` cover the slopes and then the cut points."""

    method: str
    columns: np.ndarray  # of the design, one per slope

    @property
    def coefficients(self) -> pd.Series:
        """R's ``coef``: the slopes."""
        return self._part(slice(len(self.columns)))

    @property
    def zeta(self) -> pd.Series:
        """The cut points."""
        return self._part(slice(len(self.columns), None))

    @property
    def log_lik(self) -> float:
        """R's ``logLik``."""
        return -self.deviance / 2

    @property
    def edf(self) -> int:
        """The number of slopes and cut points."""
        return len(self.estimates)

    @property
    def linear_predictors(self) -> pd.Series:
        """R's ``lp``, offset included."""
        return pd.Series(*self.design.pad(self._eta(self.design)))

    def predict(
        self, newdata: Any = None, type: str = "class", *, se_fit: bool = False, offset: Any = None
    ) -> pd.Series | pd.DataFrame:
        """R's ``predict``: the likeliest "class", the "probs" (or "response") of each level, or the "link".

        Of equally likely classes the first is chosen, where R draws one. Unlike R's, predictions for new
        data include the offset. ``se_fit`` adds standard errors to probabilities and linear predictors.
        """
        type = choice(type, "type", ("class", "probs", "response", "link"))
        design = self._rows(newdata, offset)
        if type == "link":
            eta = self._eta(design)
            if not se_fit:
                return pd.Series(*design.pad(eta))
            return self._by_row(
                design, np.array([eta, np.sqrt(self._eta_variance(design))]), ("fit", "se_fit")
            )
        probabilities = self.probabilities(design)
        if type != "class":
            errors = self.probability_errors(design) if se_fit else None
            return self._by_row(design, probabilities, self.levels, errors)
        if se_fit:
            raise DataError("A class has no standard error. Use se_fit with type='probs' or type='link'.")
        best, index = design.pad(np.where(np.isnan(probabilities[0]), np.nan, probabilities.argmax(axis=0)))
        codes = np.where(np.isnan(best), -1, best).astype(np.intp)
        return pd.Series(pd.Categorical.from_codes(codes, labels(self.levels), validate=False), index=index)

    def probabilities(self, design: Design) -> np.ndarray:
        eta = self._eta(design)
        result = np.empty((len(self.levels), len(eta)))

        def fill(start: int, stop: int) -> None:
            result[:, start:stop] = mass_between(self._edges(eta[start:stop]))

        map_tiles(fill, len(eta), 8192)
        return result

    def probability_errors(self, design: Design) -> np.ndarray:
        n_slopes = len(self.columns)
        covariance = np.nan_to_num(self.covariance)  # An infinite cut point has no density, so adds nothing.
        cuts = np.pad(covariance[n_slopes:, n_slopes:], 1)
        with_eta = np.pad(covariance[n_slopes:, :n_slopes] @ design.matrix.T[self.columns], ((1, 1), (0, 0)))
        shared = self._eta_variance(design) - with_eta
        density = self._edges(self._eta(design)).density
        own = density**2 * (cuts.diagonal()[:, None] + shared - with_eta)
        between = density[1:] * density[:-1] * (cuts.diagonal(1)[:, None] + shared[1:] - with_eta[:-1])
        return np.sqrt(np.maximum(own[1:] + own[:-1] - 2 * between, 0))

    def confint(self, parm: Parameters = None, level: float = 0.95) -> pd.DataFrame:
        """R's ``confint``: profile intervals for the slopes. For cut points see ``confint_default``."""
        positions = list(range(len(self.columns))) if parm is None else self.positions(parm)
        if any(position >= len(self.columns) for position in positions):
            raise DataError("Only slopes are profiled. For the cut points use confint_default.")
        return self._profile_intervals(positions, level)

    def anova(self, *others: "PolrFit", test: str = "Chisq") -> pd.DataFrame:
        """R's ``anova``: likelihood-ratio tests between fits, from the smallest to the largest."""
        test = choice(test, "test", ("Chisq", "none"))
        if not others:
            raise DataError("anova needs two or more polr fits. To test the terms of one, use drop1.")
        fits = sorted((self, *others), key=lambda fit: -fit.df_residual)
        require_same_data(fits)
        df, deviances = [fit.df_residual for fit in fits], [fit.deviance for fit in fits]
        columns = {
            "Model": [fit.formula.removeprefix(f"{fit.design.spec.response_name} ~ ") for fit in fits],
            "Resid. df": df,
            "Resid. Dev": deviances,
            "Test": ["", *(f"{number} vs {number + 1}" for number in range(1, len(fits)))],
            "   Df": falls(df),
            "LR stat.": falls(deviances),
        }
        if test == "Chisq":
            columns["Pr(Chi)"] = chi_squared_p(falls(deviances), falls(df))
        result = _Comparison(columns, index=labels(str(number + 1) for number in range(len(fits))))
        title = "Likelihood ratio tests of ordinal regression models\n"
        result.heading = (title, f"Response: {self.design.spec.response_name}")
        return result

    def drop1(
        self, scope: str | Iterable[str] | None = None, *, test: str = "none", k: float = 2
    ) -> pd.DataFrame:
        """R's ``drop1``: the AIC without each term, and with ``test="Chisq"`` its likelihood-ratio test."""
        test = choice(test, "test", ("none", "Chisq"))
        spec, ordered = self.design.spec, self._ordered()
        terms = terms_to_drop(spec, scope)
        if inner := [spec.term_labels[term - 1] for term in terms if term not in spec.droppable()]:
            raise DataError(f"An interaction contains {', '.join(inner)}. Drop the interaction first.")
        assign = np.array(spec.assign)
        smaller = [
            ordered.fit(take_columns(self.design.matrix, (assign != 0) & (assign != term))) for term in terms
        ]
        df = np.array([0, *(len(self.columns) - len(fit.kept) for fit in smaller)], dtype=float)
        deviances = np.array([self.deviance, *(-2 * fit.log_lik for fit in smaller)])
        aic, rises = deviances + k * (self.edf - df), deviances - self.deviance
        df[0] = rises[0] = np.nan
        columns = {"Df": df, "AIC": aic}
        if test == "Chisq":
            columns |= {"LRT": rises, "Pr(>Chi)": chi_squared_p(np.maximum(rises, 0), df)}
        rows = ["<none>", *(spec.term_labels[term - 1] for term in terms)]
        return anova_table(columns, rows, ("Single term deletions", "\nModel:", self.formula))

    def summary(self) -> Summary:
        """R's ``summary``; its ``coefficients`` hold the slopes and then the cut points."""
        n_slopes, values = len(self.columns), self.wald_matrix()[:, :3]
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

    def _part(self, part: slice) -> pd.Series:
        return pd.Series(self.estimates[part], index=labels(self.parameter_names[part]), copy=True)

    def _ordered(self) -> OrderedData:
        assert self.design.response is not None
        return OrderedData.of(self.design, self.design.response, self.method)

    def _eta(self, design: Design) -> np.ndarray:
        slopes = np.zeros(design.matrix.shape[1])
        slopes[self.columns] = self.estimates[: len(self.columns)]
        return design.matrix @ slopes + (0.0 if design.offset is None else design.offset)

    def _eta_variance(self, design: Design) -> np.ndarray:
        x, n_slopes = design.matrix.T[self.columns], len(self.columns)
        return np.einsum("ij,ij->j", self.covariance[:n_slopes, :n_slopes] @ x, x)

    def _edges(self, eta: np.ndarray) -> Curve:
        """The latent distribution at each cut point, and at both infinities."""
        edges = np.concatenate([[-FAR], self.estimates[len(self.columns) :].clip(-FAR, FAR), [FAR]])
        with np.errstate(all="ignore"):
            return DISTRIBUTIONS[self.method].curve(edges[:, None] - eta)

    def _rise_along(self, position: int) -> Callable[[float], float]:
        ordered, n_slopes = self._ordered(), len(self.columns)
        others = take_columns(self.design.matrix, np.delete(self.columns, position))
        column = self.design.matrix[:, self.columns[position]]
        free = np.delete(
            np.append(np.arange(n_slopes), n_slopes + np.flatnonzero(ordered.used)[:-1]), position
        )
        drift = self.covariance[free, position] / self.covariance[position, position]

        def rise_at(value: float) -> float:
            offset = value * column + (0.0 if ordered.offset is None else ordered.offset)
            start = self.estimates[free] + drift * (value - self.estimates[position])
            return -2 * replace(ordered, offset=offset).fit(others, start).log_lik - self.deviance

        return rise_at


class _Comparison(AnovaTable):
    """MASS prints its comparison of fits as a plain data frame, without stars."""

    def __repr__(self) -> str:
        return "\n".join([*self.heading, format_matrix(self, missing="")])
