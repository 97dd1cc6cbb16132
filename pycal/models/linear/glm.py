"""Generalised linear models, as R's ``glm`` fits them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pycal.checks import choice, number, public, warn
from pycal.inference.anova import DEVIANCE_TITLE, Test, compare, sequential
from pycal.inference.profile import profile_intervals
from pycal.models.linear.base import LinearModel
from pycal.models.linear.controls import read_control, read_family, read_starts
from pycal.models.linear.irls import GlmProblem, GlmSolution
from pycal.models.linear.responses import read_response
from pycal.models.linear.summaries import summarise_glm
from pycal.numerics.families import Family
from pycal.numerics.links import Link
from pycal.protocol.fit import Parameters, positions_of
from pycal.protocol.kind import Call, Kind
from pycal.protocol.problem import Submodel
from pycal.protocol.results import Summary


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GlmFit(LinearModel):
    """The result of ``glm``."""

    kind: ClassVar = Kind("glm", ("none", "Rao", "LRT", "Chisq", "F"), ("Df", "Deviance", "AIC", "LRT"))

    solution: GlmSolution

    @property
    def boundary(self) -> bool:
        """Whether the last step had to be shortened to keep the means valid."""
        return self.solution.boundary

    @property
    def df_null(self) -> float:
        """The residual degrees of freedom of the null model."""
        return self.nobs - self.design.has_intercept

    @cached_property
    def null_deviance(self) -> float:
        """The deviance with the intercept and offset alone."""
        solution, problem = self.solution, self.solution.nested
        if not self.design.has_intercept:
            return solution.deviance_at(solution.mean(problem, np.zeros(len(self.estimates))))
        if problem.offset is None:
            return solution.deviance_at(np.full(1, np.average(problem.y, weights=problem.weights)))
        null = replace(
            problem.with_matrix(problem.matrix[:, :1]), needs_start=True, **self._null_model()
        ).solve()
        solution.compared_with(null)
        return null.deviance

    @property
    def bic(self) -> float:
        """R's ``BIC``, which for a glm counts rows of zero weight too."""
        return -2 * self.log_lik + math.log(self.design.nobs) * self.n_parameters

    def extract_aic(self, k: float = 2, scale: float = 0) -> float:
        """The criterion of R's ``extractAIC``, with penalty ``k`` on the rows less the residual df."""
        return self.aic + (number(k, "k") - 2) * (self.design.nobs - self.df_residual)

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
        return self._with_dispersion(dispersion)._predictions(
            newdata, kind, se_fit, level if banded else None, terms, offset
        )

    def confint(self, parm: Parameters = None, level: float = 0.95, *, test: str = "LRT") -> pd.DataFrame:
        """R's ``confint``: limits from the profile of the likelihood ratio, or of the score with "Rao"."""
        df = math.inf if self.family.has_unit_dispersion else self.design.nobs - len(self.estimates)
        test = choice(test, "test", ("LRT", "Rao"))
        return profile_intervals(self, positions_of(self, parm), level, test=test, df=df)

    def summary(self, *, dispersion: float | None = None, show_residuals: bool = False) -> Summary:
        """R's ``summary.glm``. ``show_residuals`` adds the deviance residuals that older R prints."""
        null = self.null_deviance, self.df_null
        return summarise_glm(
            self._with_dispersion(dispersion), null, self._call(), show_residuals, self._footer()
        )

    def anova(
        self, *others: "GlmFit", test: str | bool | None = None, dispersion: float | None = None
    ) -> pd.DataFrame:
        """R's ``anova.glm``. ``test`` is "Chisq", "LRT", "Rao", "F", "Cp", False, or the family's own."""
        judge = min([self, *others], key=lambda fit: fit.df_residual)._test(test, dispersion)
        if others:
            return compare([self, *others], judge)
        heading = (
            f"{DEVIANCE_TITLE}\nModel: {self.family.name}, link: {self.family.link.name}\n\n"
            f"Response: {self.design.spec.response_name}\n\nTerms added sequentially (first to last)\n\n"
        )
        null = Submodel(self.df_null - self.df_residual, self.null_deviance - self.deviance)
        return sequential(self, judge, [heading], null)

    def _test(self, test: str | bool | None, dispersion: float | None) -> Test:
        """The test asked for, or R's default for the family."""
        df, counts = self.solution.wald_df, self.family.theta is not None
        if test is None:
            test = "Chisq" if dispersion is not None or df == math.inf else not counts and "F"
        name = "" if test is False else choice(test, "test", ("Chisq", "LRT", "Rao", "F", "Cp"))
        name, scale = "" if name == "F" and not df else name, self._with_dispersion(dispersion).dispersion
        if counts:
            df = math.inf if scale == 1 else self.df_residual
        if name == "F" and df == math.inf:
            warn(f"using F test with a '{self.family.name}' family is inappropriate")
        return Test(name, scale, df)

    def _with_dispersion(self, dispersion: float | None) -> Self:
        """This fit as if its dispersion were known."""
        if dispersion is None:
            return self
        return replace(
            self, solution=replace(self.solution, known_dispersion=number(dispersion, "dispersion", above=0))
        )

    def _null_model(self) -> dict[str, Any]:
        """What R changes when it refits for the null deviance."""
        return {"mustart": self.solution.mu}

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
    control: Mapping[str, Any] | str | None = None,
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
    call = Call.of(glm, locals())
    chosen = read_family(family, link, variance, theta)
    settings = read_control(control, epsilon, maxit)
    design = call.design(formula, data, extras={"etastart": etastart, "mustart": mustart})
    settings |= read_starts(design, start) | read_response(design, chosen)
    problem = GlmProblem(matrix=design.matrix, offset=design.offset, family=chosen, **settings)
    return GlmFit._of(design, problem, call, singular_ok)
