"""Generalised linear models, as R's ``glm`` fits them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pycal.checks import choice, number, public, warn
from pycal.formula.design import Design, build_design
from pycal.models.linear import glm_tables, prediction, profiling, summaries
from pycal.models.linear.base import LinearModel
from pycal.models.linear.controls import read_control, read_starts
from pycal.models.linear.irls import GlmSolution, glm_fit
from pycal.models.linear.responses import Outcome, read_outcome, replace_outcome
from pycal.models.profile import profile_labels
from pycal.numerics.families import Family, make_family
from pycal.numerics.links import Link
from pycal.protocol.fit import Parameters, Summary, table


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GlmFit(LinearModel):
    """The result of ``glm``."""

    solution: GlmSolution
    has_fixed_dispersion: bool
    control: dict[str, Any]  # epsilon and maxit
    start: np.ndarray | None = None

    @property
    def converged(self) -> bool:
        """Whether the deviance settled within ``maxit`` steps."""
        return self.solution.converged

    @property
    def boundary(self) -> bool:
        """Whether the last step had to be shortened to keep the means valid."""
        return self.solution.boundary

    @property
    def iterations(self) -> int:
        """R's ``iter``: the number of Fisher scoring steps."""
        return self.solution.iterations

    @property
    def working_weights(self) -> np.ndarray:
        """R's ``weights``: those of the last step, from before its update."""
        return self.solution.working_weights

    @property
    def df_null(self) -> float:
        """The residual degrees of freedom of the null model."""
        return self.nobs - self.design.has_intercept

    @cached_property
    def null_deviance(self) -> float:
        """The deviance with the intercept and offset alone."""
        y, weights = self.y, self.prior_weights
        if self.design.has_intercept and self.offset is not None:
            return self.solve_submodel(self.x[:, :1], **self._null_model()).deviance
        if self.design.has_intercept:
            mean = np.full(1, y.dot(weights) / weights.sum())
        else:
            mean = self.family.link.inverse(np.zeros(1) if self.offset is None else self.offset)
        with np.errstate(all="ignore"):
            return float(weights.dot(self.family.deviance_for(y)(y, mean)))

    @cached_property
    def log_lik(self) -> float:
        """R's ``logLik``; NaN for the quasi families."""
        return self.family.log_lik(self.y, self.mu, self.prior_weights, self.trials, self.deviance)

    @property
    def n_parameters(self) -> int:
        """The coefficients, and the dispersion where it is a parameter of the likelihood."""
        return self.rank + (not self.family.has_unit_dispersion and self.family.theta is None)

    @property
    def bic(self) -> float:
        """R's ``BIC``, which for a glm counts rows of zero weight too."""
        return -2 * self.log_lik + math.log(len(self.y)) * self.n_parameters

    @property
    def wald_df(self) -> float:
        """Infinite where the dispersion is known, else the residual degrees of freedom."""
        return math.inf if self.has_fixed_dispersion else self.df_residual

    def extract_aic(self, k: float = 2) -> float:
        """The criterion of R's ``extractAIC``, with penalty ``k`` on the rows less the residual df."""
        return self.aic + (k - 2) * (len(self.y) - self.df_residual)

    def predict(
        self,
        newdata: Any = None,
        type: str = "link",
        *,
        se_fit: bool = False,
        interval: str = "none",
        level: float = 0.95,
        dispersion: float | None = None,
        terms: str | Iterable[str] | None = None,
        offset: Any = None,
    ) -> pd.Series | pd.DataFrame:
        """R's ``predict.glm``: a Series, or a table of ``fit`` with ``se_fit``, or ``lwr`` and ``upr``.

        R has no ``interval="confidence"`` here. It is the Wald interval of the linear predictor, mapped to
        the response, so that probabilities stay within 0 and 1.
        """
        kind = choice(type, "type", ("link", "response", "terms"))
        banded = choice(interval, "interval", ("none", "confidence")) != "none"
        fit = self._with_dispersion(dispersion)
        by_term = kind == "terms"
        prediction.refuse_unused(
            kind,
            interval=by_term and banded,
            terms=not by_term and terms is not None,
            offset=by_term and offset is not None,
        )
        if by_term:
            return prediction.predict_terms(fit, newdata, terms, se_fit=se_fit)
        band = prediction.Band(level, fit.wald_df) if banded else None
        return prediction.predict(
            fit, newdata, offset, on_link_scale=kind == "link", se_fit=se_fit, band=band
        )

    def confint(self, parm: Parameters = None, level: float = 0.95, *, test: str = "LRT") -> pd.DataFrame:
        """R's ``confint``: limits from the profile of the likelihood ratio, or of the score with "Rao"."""
        columns, chosen = profile_labels(level), self.positions(parm)
        limits = profiling.glm_limits(self, chosen, level, choice(test, "test", ("LRT", "Rao")))
        return table(limits, [self.parameter_names[position] for position in chosen], columns)

    def summary(self, *, dispersion: float | None = None, show_residuals: bool = False) -> Summary:
        """R's ``summary.glm``. ``show_residuals`` adds the deviance residuals that older R prints."""
        return summaries.summarise_glm(
            self._with_dispersion(dispersion), self._call(), show_residuals, self._footer()
        )

    def anova(
        self, *others: "GlmFit", test: str | bool | None = None, dispersion: float | None = None
    ) -> pd.DataFrame:
        """R's ``anova.glm``. ``test`` is "Chisq", "LRT", "Rao", "F", "Cp", False, or the family's own."""
        if dispersion is not None:
            dispersion = number(dispersion, "dispersion", above=0)
        if others:
            return glm_tables.compare([self, *others], test, dispersion)
        return glm_tables.sequential(self, test, dispersion)

    def drop1(self, scope: Any = None, *, test: str = "none", scale: float = 0, k: float = 2) -> pd.DataFrame:
        """R's ``drop1.glm``, with ``test`` "none", "LRT", "Chisq", "Rao" or "F"."""
        return glm_tables.deletions(self, scope, test, number(scale, "scale", least=0), number(k, "k"))

    def refit(self, y: ArrayLike) -> Self:
        """The same model for a new response: values like ``self.y``, or columns of successes and failures."""
        old = Outcome(self.y, self.given_weights, self.trials)
        outcome = replace_outcome(self.design, self.family, old, y)
        return self.from_design(self.design, outcome, self.family, self.control, {"start": self.start})

    def solve_submodel(self, x: np.ndarray, **changes: Any) -> GlmSolution:
        """Fit other columns to this model's response, weights and offset, with ``changes`` to ``glm_fit``."""
        model = {"family": self.family, "weights": self.given_weights, "offset": self.offset, **self.control}
        solution = glm_fit(x, self.y, **(model | changes))
        if not solution.converged:
            warn("algorithm did not converge for a smaller model: raise maxit")
        return solution

    @classmethod
    def from_design(
        cls, design: Design, outcome: Outcome, family: Family, control: dict[str, Any], starts: dict[str, Any]
    ) -> Self:
        """Fit the model matrix of ``design`` to ``outcome``."""
        if outcome.trials is not None and starts.get("mustart") is None:
            starts = starts | {"mustart": family.start(outcome.y, outcome.trials)}
        solution = glm_fit(
            design.matrix,
            outcome.y,
            family,
            weights=outcome.weights,
            offset=design.offset,
            **starts,
            **control,
        )
        return cls._from_solution(
            design, outcome, solution, family.has_unit_dispersion, control=control, start=starts.get("start")
        )

    @classmethod
    def _from_solution(
        cls, design: Design, outcome: Outcome, solution: GlmSolution, has_fixed_dispersion: bool, **rest: Any
    ) -> Self:
        for note in solution.warnings:
            warn(note)
        nobs, dispersion = outcome.nobs, 1.0
        df_residual = nobs - solution.rank
        if not has_fixed_dispersion:
            dispersion = solution.pearson_squares() / df_residual if df_residual else math.nan
        return cls(
            formula=design.spec.formula,
            parameter_names=design.column_names,
            estimates=solution.coefficients,
            covariance=dispersion * solution.unscaled_covariance,
            deviance=solution.deviance,
            nobs=nobs,
            df_residual=df_residual,
            design=design,
            family=solution.family,
            y=outcome.y,
            given_weights=outcome.weights,
            trials=outcome.trials,
            eta=solution.linear_predictor,
            dispersion=dispersion,
            decomposition=solution.decomposition,
            solution=solution,
            has_fixed_dispersion=has_fixed_dispersion,
            **rest,
        )

    def _with_dispersion(self, dispersion: float | None) -> Self:
        """This fit as if its dispersion were known."""
        if dispersion is None:
            return self
        known = number(dispersion, "dispersion", above=0)
        covariance = known * self.solution.unscaled_covariance
        return replace(self, dispersion=known, covariance=covariance, has_fixed_dispersion=True)

    def _null_model(self) -> dict[str, Any]:
        """What R changes when it refits for the null deviance."""
        return {"mustart": self.mu}

    def _call(self) -> str:
        family = self.family
        options = [f'link = "{family.link.name}"']
        if family.kind == "quasi":
            options.append(f'variance = "{family.variance_name}"')
        if family.theta is not None:
            options.append(f"theta = {family.theta:.10g}")
        return f"glm(formula = {self.formula}, family = {family.kind}({', '.join(options)}))"

    def _footer(self) -> str:
        return ""


@public
def glm(
    formula: str,
    data: Any,
    family: str | Family = "gaussian",
    *,
    link: str | Link | None = None,
    variance: str | None = None,
    theta: float | None = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    start: ArrayLike | None = None,
    etastart: str | ArrayLike | None = None,
    mustart: str | ArrayLike | None = None,
    offset: Any = None,
    control: Mapping[str, Any] | None = None,
    singular_ok: bool = True,
    contrasts: Mapping[str, Any] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
) -> GlmFit:
    """R's ``glm``, step for step: its start values, stopping rule and standard errors.

    ``family`` is gaussian, binomial, poisson, Gamma, inverse.gaussian, quasibinomial, quasipoisson, quasi
    (with ``variance``) or negative.binomial (with ``theta``). A binomial response may be 0/1, logical,
    a factor or text (first level against the rest), proportions with ``weights``, or
    ``cbind(successes, failures)``. ``epsilon`` (1e-8) and ``maxit`` (25) may also come in ``control``.
    Unlike R, it warns of quasi-separation.

    >>> import pycal
    >>> fit = pycal.glm("y ~ x", pycal.datasets.load("challenger"), family="binomial")
    >>> fit.coefficients.round(4).to_dict()
    {'(Intercept)': -15.0429, 'x': 0.2322}
    """
    chosen = make_family(family, link, variance, theta)
    settings = read_control(control, epsilon, maxit)
    design = build_design(
        formula,
        data,
        weights=weights,
        offset=offset,
        subset=subset,
        na_action=na_action,
        contrasts=contrasts,
        extras={"etastart": etastart, "mustart": mustart},
    )
    starts = read_starts(design, start)
    fit = GlmFit.from_design(design, read_outcome(design, chosen), chosen, settings, starts)
    if not singular_ok:
        fit.refuse_aliases()
    return fit
