"""Negative binomial regression, as MASS's ``glm.nb`` fits it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, ClassVar, Self

import pandas as pd
from numpy.typing import ArrayLike

from pycal.checks import number, public, warn
from pycal.errors import DataError
from pycal.inference.anova import compare_likelihoods
from pycal.models.linear.controls import read_control, read_starts
from pycal.models.linear.glm import GlmFit
from pycal.models.linear.responses import read_response
from pycal.models.linear.theta import NegativeBinomialProblem, NegativeBinomialSolution
from pycal.numerics.families import make_family, negative_binomial
from pycal.numerics.links import Link
from pycal.protocol.kind import Call
from pycal.text import format_number, round_to


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class NegativeBinomialFit(GlmFit):
    """The result of ``glm_nb``: a glm with variance ``mu + mu^2 / theta``."""

    kind: ClassVar = GlmFit.kind._replace(name="glm_nb")

    solution: NegativeBinomialSolution
    init_theta: float | None = None  # as it was given

    theta = property(attrgetter("solution.theta"), doc="The shape.")
    se_theta = property(attrgetter("solution.shape.std_error"), doc="Its standard error.")
    twologlik = property(lambda fit: 2 * fit.log_lik, doc="Twice the log-likelihood.")

    def extract_aic(self, k: float = 2, scale: float = 0) -> float:
        """The criterion of R's ``extractAIC``, which does not count theta."""
        return number(k, "k") * (self.design.nobs - self.df_residual) - self.twologlik

    def anova(self, *others: Self, test: str | bool = "Chisq") -> pd.DataFrame:  # type: ignore[override]
        """MASS's ``anova.negbin``: the terms at a fixed theta, or likelihood ratio tests of several fits."""
        if not others:
            warn("tests made without re-estimating 'theta'")
            return super().anova(test=test)
        if test != "Chisq":
            raise DataError(f"Negative binomial models are compared with test='Chisq' only, not {test!r}.")
        own = {"theta": "theta", "Resid. df": "df_residual", "   2 x log-lik.": "twologlik"}
        return compare_likelihoods([self, *others], "Negative Binomial Models", own, "   df")

    def _null_model(self) -> dict[str, Any]:
        return {"family": negative_binomial(self.theta, self.family.link)}

    def _call(self) -> str:
        options = f"init.theta = {self.theta:.10g}, link = {self.family.link.name}"
        return f"glm.nb(formula = {self.formula}, {options})"

    def _footer(self) -> str:
        places = max(2 - math.floor(math.log10(self.se_theta)), 0) if 0 < self.se_theta < math.inf else 0
        theta, error, twice = (
            format_number(round_to(value, decimals), nsmall=places, missing="NaN")
            for value, decimals in ((self.theta, places), (self.se_theta, places), (self.twologlik, 3))
        )
        trouble = (
            self.solution.shape.trouble and f"Warning while fitting theta: {self.solution.shape.trouble} \n"
        )
        return (
            f"\n\n              Theta:  {theta} \n          Std. Err.:  {error} \n{trouble}"
            f"\n 2 x log-likelihood:  {twice} "
        )


@public
def glm_nb(
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    start: ArrayLike | None = None,
    etastart: str | ArrayLike | None = None,
    mustart: str | ArrayLike | None = None,
    offset: Any = None,
    control: Mapping[str, Any] | None = None,
    contrasts: Mapping[str, Any] | None = None,
    init_theta: float | None = None,
    link: str | Link = "log",
    epsilon: float | None = None,
    maxit: int | None = None,
) -> NegativeBinomialFit:
    """MASS's ``glm.nb``: a glm for overdispersed counts, with the shape theta by maximum likelihood.

    >>> import pycal
    >>> round(pycal.glm_nb("Days ~ Eth + Age", pycal.datasets.load("quine")).theta, 3)
    1.249
    """
    call = Call.of(glm_nb, locals())
    first, settings = make_family("poisson", link), read_control(control, epsilon, maxit)
    if init_theta is not None:
        first = negative_binomial(number(init_theta, "init_theta", above=0), link)
    design = call.design(formula, data, extras={"etastart": etastart, "mustart": mustart})
    settings |= read_response(design, negative_binomial(1.0, link)) | read_starts(design, start)
    problem = NegativeBinomialProblem(matrix=design.matrix, offset=design.offset, family=first, **settings)
    fit = NegativeBinomialFit._of(design, problem, call)
    # MASS writes the estimate into the call, so that an update starts from it.
    return replace(
        fit,
        init_theta=init_theta,
        call=call._replace(options={**call.options, "init_theta": fit.solution.problem.family.theta}),
    )
