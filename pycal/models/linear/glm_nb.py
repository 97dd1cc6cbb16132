"""Negative binomial regression, as MASS's ``glm.nb`` fits it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pycal.checks import number, public, warn
from pycal.errors import DataError
from pycal.formula.design import Design, build_design
from pycal.models.anova_table import falls
from pycal.models.linear.controls import read_control, read_starts
from pycal.models.linear.glm import GlmFit
from pycal.models.linear.model_tests import require_comparable
from pycal.models.linear.responses import Outcome, read_outcome, replace_outcome
from pycal.models.linear.theta import negative_binomial_fit
from pycal.numerics.families import negative_binomial
from pycal.numerics.links import Link, make_link
from pycal.numerics.tails import chi_squared_p
from pycal.protocol.fit import labels
from pycal.text import format_number, round_to


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class NegativeBinomialFit(GlmFit):
    """The result of ``glm_nb``: a glm with variance ``mu + mu^2 / theta``."""

    theta: float
    se_theta: float
    twologlik: float
    theta_warning: str

    @property
    def log_lik(self) -> float:
        """R's ``logLik``."""
        return self.twologlik / 2

    @property
    def n_parameters(self) -> int:
        """The coefficients and theta."""
        return self.rank + 1

    def extract_aic(self, k: float = 2) -> float:
        """The criterion of R's ``extractAIC``, which does not count theta."""
        return k * (len(self.y) - self.df_residual) - self.twologlik

    def anova(self, *others: Self, test: str | bool = "Chisq") -> pd.DataFrame:  # type: ignore[override]
        """MASS's ``anova.negbin``: the terms at a fixed theta, or likelihood ratio tests of several fits."""
        if not others:
            warn("tests made without re-estimating 'theta'")
            return super().anova(test=test)
        if test != "Chisq":
            raise DataError(f"Negative binomial models are compared with test='Chisq' only, not {test!r}.")
        fits = sorted([self, *others], key=lambda fit: -fit.df_residual)
        require_comparable(fits)
        theta, df, twice = np.array([[fit.theta, fit.df_residual, fit.twologlik] for fit in fits]).T
        columns = {
            "Model": [fit.formula.split(" ~ ", 1)[1] for fit in fits],
            "theta": theta,
            "Resid. df": df,
            "   2 x log-lik.": twice,
            "Test": ["", *(f"{k} vs {k + 1}" for k in range(1, len(fits)))],
            "   df": falls(df),
            "LR stat.": -falls(twice),
            "Pr(Chi)": chi_squared_p(np.maximum(-falls(twice), 0.0), falls(df)),
        }
        return pd.DataFrame(columns, index=labels(map(str, range(1, len(fits) + 1))))

    def refit(self, y: ArrayLike) -> Self:
        """The same model for new counts. Like R's ``update``, it starts from this fit's theta."""
        outcome = replace_outcome(self.design, self.family, Outcome(self.y, self.given_weights), y)
        theta = float(f"{self.theta:.10g}")
        return self.alternate(
            self.design, outcome, self.family.link, theta, self.control, {"start": self.start}
        )

    @classmethod
    def alternate(
        cls,
        design: Design,
        outcome: Outcome,
        link: Link,
        init_theta: float | None,
        control: dict[str, Any],
        starts: dict[str, Any],
    ) -> Self:
        """Fit the model matrix of ``design`` and theta to ``outcome``."""
        solution, shape, log_lik = negative_binomial_fit(
            design.matrix,
            outcome.y,
            link,
            init_theta,
            starts,
            weights=outcome.weights,
            offset=design.offset,
            **control,
        )
        if shape.trouble:
            warn(
                f"{shape.trouble} while estimating theta: the counts may vary no more than Poisson counts do"
            )
        return cls._from_solution(
            design,
            outcome,
            solution,
            has_fixed_dispersion=True,
            control=control,
            start=starts.get("start"),
            theta=shape.theta,
            se_theta=shape.std_error,
            twologlik=2 * log_lik,
            theta_warning=shape.trouble,
        )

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
        trouble = f"Warning while fitting theta: {self.theta_warning} \n" if self.theta_warning else ""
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
    chosen, settings = make_link(link), read_control(control, epsilon, maxit)
    if init_theta is not None:
        init_theta = number(init_theta, "init_theta", above=0)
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
    outcome = read_outcome(design, negative_binomial(1.0, chosen))
    starts = read_starts(design, start)
    return NegativeBinomialFit.alternate(design, outcome, chosen, init_theta, settings, starts)
