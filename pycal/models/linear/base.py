"""What linear and generalised linear models share: residuals, influence and predictions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pycal.checks import choice, warn
from pycal.errors import DataError, FitError
from pycal.formula.design import Design
from pycal.inference.delta import std_errors, variances
from pycal.models.base import Regression
from pycal.models.linear.responses import levels_of, new_response
from pycal.models.linear.solution import DecomposedSolution
from pycal.numerics.families import Family
from pycal.numerics.tails import critical_value
from pycal.parallel.threads import serial_blas
from pycal.protocol.kind import Call
from pycal.protocol.results import check_level

_RESIDUAL_TYPES = ("deviance", "pearson", "working", "response", "partial")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LinearModel(Regression):
    """A model with one linear predictor."""

    solution: DecomposedSolution

    @classmethod
    def _of(cls, design: Design, problem: Any, call: Call | None, singular_ok: bool = True) -> Self:
        solution, names = problem.solve(), design.column_names
        for note in solution.warnings:
            warn(note)
        if not singular_ok and (aliased := ", ".join(compress(names, np.isnan(solution.estimates)))):
            raise FitError(f"Singular fit: earlier columns explain {aliased}, and singular_ok is False.")
        levels = levels_of(design, solution.family)
        return cls(design=design, solution=solution, call=call, parameter_names=names, levels=levels)

    @property
    def family(self) -> Family:
        """R's ``family``, with its ``name`` and ``link``."""
        return self.solution.family

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return self.solution.rank

    @property
    def dispersion(self) -> float:
        """The dispersion of R's ``summary``; in a linear model, the error variance."""
        return self.solution.dispersion

    @property
    def sigma(self) -> float:
        """R's ``sigma``: the root of the deviance per residual degree of freedom."""
        return math.sqrt(max(self.deviance, 0) / self.df_residual) if self.df_residual else math.nan

    def refit(self, y: ArrayLike) -> Self:
        """The same model for a new response, or successes and failures, on the rows that were used."""
        problem = self.solution.problem
        coded = new_response(self.design, self.family, problem.weights, y)
        return self._of(self.design, replace(problem.with_response(coded["y"]), **coded), None)

    def residuals(self, type: str = "deviance") -> pd.Series | pd.DataFrame:
        """R's ``residuals``: deviance, pearson, working, response, or partial with a column for each term."""
        kind = choice(type, "type", _RESIDUAL_TYPES)
        if kind != "partial":
            return self._by_row(self.solution.residuals(kind))
        return self._terms(self.design) + self.design.pad(self.solution.residuals("working"))[0][:, None]

    def hatvalues(self) -> pd.Series:
        """R's ``hatvalues``. Like the other measures of influence, it leaves out rows of zero weight."""
        return self._by_weighted_row(self._leverage.copy()).fillna(0.0)

    def cooks_distance(self) -> pd.Series:
        """R's ``cooks.distance``."""
        with np.errstate(all="ignore"):
            odds = self._leverage / (1 - self._leverage)
            return self._by_weighted_row(self._standardised("pearson") ** 2 * odds / self.rank)

    def rstandard(self, type: str = "deviance") -> pd.Series:
        """R's ``rstandard``: the deviance or pearson residuals over their standard errors."""
        return self._by_weighted_row(self._standardised(choice(type, "type", ("deviance", "pearson"))))

    def rstudent(self) -> pd.Series:
        """R's ``rstudent``: each residual against a fit without its row, approximately so in a glm."""
        deviance, pearson, hat = *map(self.solution.residuals, ("deviance", "pearson")), self._leverage
        with np.errstate(all="ignore"):
            values = np.sign(deviance) * np.sqrt(deviance**2 + hat * pearson**2 / (1 - hat))
            if not self.family.has_unit_dispersion:
                values /= self._sigmas() if self.rank else self.sigma
        return self._by_weighted_row(values)

    def dfbeta(self) -> pd.DataFrame:
        """R's ``dfbeta``: how far each row moves each coefficient, approximately so in a glm."""
        return self._by_coefficient(self._moves())

    def dfbetas(self) -> pd.DataFrame:
        """R's ``dfbetas``: the same moves in standard errors, at the scale of the fit without that row."""
        scales = np.linalg.norm(self.solution.decomposition.inverse_root, axis=1)
        with np.errstate(all="ignore"):
            return self._by_coefficient(self._moves() / scales / self._sigmas()[:, None])

    def dffits(self) -> pd.Series:
        """R's ``dffits``: how far each row moves its own fitted value, in standard errors."""
        hat = self._leverage
        with np.errstate(all="ignore"):
            return self._by_weighted_row(
                self.solution.residuals("deviance") * np.sqrt(hat) / (self._sigmas() * (1 - hat))
            )

    @serial_blas()
    def _moves(self) -> np.ndarray:
        solution, hat = self.solution, self._leverage
        pulls = (
            np.sqrt(solution.working_weights)
            * solution.residuals("deviance")
            / np.where(hat < 1, 1 - hat, np.inf)
        )
        root = solution.decomposition.inverse_root
        return (root @ (root.T @ self.design.matrix.T[solution.decomposition.kept]) * pulls).T

    def _sigmas(self) -> np.ndarray:
        """The residual scale without each row."""
        residuals, hat = self.solution.residuals("deviance"), self._leverage
        own = residuals**2 / np.where(hat < 1, 1 - hat, np.inf)
        return np.sqrt((np.square(residuals).sum() - own) / (self.df_residual - 1))

    def _by_coefficient(self, values: np.ndarray) -> pd.DataFrame:
        return self._by_weighted_row(values, list(compress(self.parameter_names, ~np.isnan(self.estimates))))

    def _other_link(self) -> str:
        return "" if self.family.link.name == "logit" else self.family.link.name

    @cached_property
    def _leverage(self) -> np.ndarray:
        return self.solution.leverages()

    def _standardised(self, kind: str) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.solution.residuals(kind) / np.sqrt(self.dispersion * (1 - self._leverage))

    def _by_weighted_row(self, values: np.ndarray, columns: Any = ()) -> Any:
        values[np.isinf(values)] = np.nan
        labelled, weights = self._by_row(values, columns), self.solution.problem.weights
        return labelled if weights is None or weights.all() else labelled[self.design.pad(weights)[0] != 0]

    def _predictions(
        self,
        newdata: Any,
        kind: str,
        se_fit: bool,
        level: float | None,
        terms: str | Iterable[str] | None,
        offset: Any,
        noise: float | np.ndarray = 0.0,
    ) -> pd.Series | pd.DataFrame:
        """With a ``level``, limits too. ``noise`` is the variance of a new observation, if they cover one."""
        unused = {"interval": level, "offset": offset} if kind == "terms" else {"terms": terms}
        for name, value in unused.items():
            if value is not None:
                raise DataError(f"{name} does not apply to these predictions of type {kind!r}.")
        if kind == "terms":
            return self._terms(
                self.design if newdata is None else self.design.spec.build(newdata), terms, se_fit
            )
        design, solution, link = self._rows(newdata, offset), self.solution, self.family.link
        if level is None:
            return self._predict(design, kind == "response", se_fit)
        check_level(level)
        if np.ndim(noise) and np.size(noise) != design.nobs:
            raise DataError(f"There are {design.nobs} rows to predict, but {np.size(noise)} weights.")
        eta = solution.link(solution.problem if newdata is None else design)
        errors = std_errors(solution, design, of_mean=False)
        reach = critical_value(level, solution.wald_df) * np.sqrt(errors**2 + noise)
        columns = [eta, eta - reach, eta + reach, errors]
        if kind == "response" and link.name != "identity":
            columns = [link.inverse(eta), *link.image(*columns[1:3]), errors * np.abs(link.density(eta))]
        return self._by_row(
            np.array(columns[: 3 + se_fit]).T, ("fit", "lwr", "upr", "se_fit")[: 3 + se_fit], design
        )

    def _terms(
        self, design: Design, terms: str | Iterable[str] | None = None, se_fit: bool = False
    ) -> pd.DataFrame:
        """Each term's share of the linear predictor. ``attrs["constant"]`` holds what centring took out."""
        known = list(design.term_labels)
        chosen = known if terms is None else [terms] if isinstance(terms, str) else list(terms)
        if unknown := [term for term in chosen if term not in known]:
            raise DataError(f"The model has no term {unknown[0]!r}. It has: {', '.join(known)}.")
        slopes, assign = np.nan_to_num(self.estimates), np.where(np.isnan(self.estimates), -1, design.assign)
        centres = self.design.matrix.mean(axis=0) * design.has_intercept
        parts = np.zeros((2 if se_fit else 1, len(chosen), design.nobs))
        for position, term in enumerate(chosen):
            own = np.flatnonzero(assign == known.index(term) + 1)
            centred = design.matrix.T[own] - centres[own, None]
            parts[0, position] = slopes[own] @ centred
            if se_fit and len(own):
                parts[1, position] = np.sqrt(variances(self.solution, (own, centred)))
        columns = pd.MultiIndex.from_product([["fit", "se_fit"], chosen]) if se_fit else chosen
        table = self._by_row(parts.reshape(len(parts) * len(chosen), design.nobs).T, columns, design)
        table.attrs["constant"] = float(centres @ slopes)
        return table
