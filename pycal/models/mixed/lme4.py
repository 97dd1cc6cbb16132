"""lme4's ``lmer``, ``glmer`` and ``glmer.nb``."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pycal.checks import choice, flag, public, whole_number
from pycal.errors import DataError
from pycal.formula.design import Design
from pycal.formula.frame import row_label
from pycal.models.linear.controls import read_family
from pycal.models.linear.responses import read_response
from pycal.models.mixed import printout
from pycal.models.mixed.fit import MixedFit
from pycal.models.mixed.generalised import GeneralisedProblem, GeneralisedSolution, ShapeProblem
from pycal.models.mixed.linear import LinearProblem, LinearSolution
from pycal.models.mixed.predictions import Prediction
from pycal.models.mixed.profile import Target, variance_targets
from pycal.models.mixed.reweighting import BENDS
from pycal.models.mixed.solution import SINGULAR
from pycal.models.mixed.structure import Structure
from pycal.models.mixed.terms import in_lme4_order, read_frame
from pycal.numerics.families import Family, make_family, negative_binomial
from pycal.numerics.links import Link
from pycal.protocol.fit import Parameters, wald_matrix
from pycal.protocol.kind import Call, Kind
from pycal.protocol.results import AnovaTable, Summary, anova_table, table
from pycal.text import format_coefficients, format_number, round_to

if TYPE_CHECKING:
    from pycal.random.rng import Rng

_MOST_NODES = 100


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Lme4Fit(MixedFit):
    """lme4's ``merMod``."""

    def predict(
        self,
        newdata: Any = None,
        type: str = "link",
        *,
        re_form: Any = None,
        allow_new_levels: bool = False,
        offset: Any = None,
        se_fit: bool = False,
    ) -> Any:
        """R's ``predict``. ``re_form`` is None for all random effects, "~0" for none, or those to include.

        With ``se_fit`` the result has the columns fit and se_fit. The errors take the variances as known.
        """
        of_mean, design = (
            choice(type, "type", ("link", "response")) == "response",
            self._rows(newdata, offset),
        )
        rows, link = (
            Prediction(self.solution, design, newdata, re_form, allow_new_levels, False),
            self.family.link,
        )
        errors = (
            rows.std_errors(link.density(rows.eta) if of_mean else 1.0) if flag(se_fit, "se_fit") else None
        )
        return self._with_errors(link.inverse(rows.eta) if of_mean else rows.eta, errors, design)

    def residuals(self, type: str | None = None, *, scaled: bool = False) -> pd.Series:
        """R's ``residuals``: by default the response ones of ``lmer``, and the deviance ones of ``glmer``."""
        usual = "response" if self.family.kind == "gaussian" else "deviance"
        kind = choice(type or usual, "type", ("deviance", "pearson", "working", "response"))
        return self._by_row(self.solution.residuals(kind) / (self.sigma if flag(scaled, "scaled") else 1.0))

    def confint(
        self,
        parm: Parameters = None,
        level: float = 0.95,
        *,
        method: str = "profile",
        nsim: int = 500,
        seed: "int | Rng | None" = None,
    ) -> pd.DataFrame:
        """lme4's ``confint``, by "profile", "Wald" or "boot".

        ``parm`` may also be ``"beta_"`` or ``"theta_"``.
        The rows .sig01, .sig02 and so on are those of ``var_corr``, as deviations and correlations.
        """
        targets = {f".sig{at:02}": each for at, each in enumerate(variance_targets(self.solution), 1)}
        if self.family.kind == "gaussian":
            targets[".sigma"] = Target("sigma")
        if choice(str(method).lower(), "method", ("profile", "wald", "boot")) != "boot":
            return self._intervals(parm, level, method, targets)
        limits = self._intervals(parm, level, "wald", targets)
        draws = self.bootstrap(lambda fit: [*fit.var_corr["sdcor"], *fit.estimates], nsim, seed)
        draws = draws.set_axis([*targets, *self.parameter_names], axis=1)
        for row, name in enumerate(limits.index):
            limits.iloc[row] = _percentile_limits(draws[name].to_numpy(), level)
        return limits

    def _sequential(self) -> AnovaTable:
        """What each term adds to those before it, with the variances taken as known."""
        solution = self.solution
        squares = (np.linalg.cholesky(solution.information()).T @ self.estimates * self.sigma) ** 2
        owners = np.array(self.design.assign, dtype=np.intp)[solution.kept]
        terms = np.unique(owners[owners > 0])
        df, sums = np.bincount(owners)[terms], np.bincount(owners, squares)[terms]
        columns = {"npar": df, "Sum Sq": sums, "Mean Sq": sums / df, "F value": sums / df / self.sigma**2}
        return anova_table(
            columns, [self.design.term_labels[term - 1] for term in terms], ["Analysis of Variance Table"]
        )

    def _summary(self, title: list[str], criterion: str, tests: list[str]) -> Summary:
        names, var_corr = self.parameter_names, self.var_corr
        values = wald_matrix(self.solution)[:, : 2 + len(tests)]
        coefficients = table(values, names, ["Estimate", "Std. Error", *tests])
        lines = [
            *title,
            f"Formula: {self.formula}\n",
            criterion or printout.criteria(self.aic, self.bic, self.log_lik, self.df_residual),
            f"\n{printout.scaled_residuals(self.solution.residuals('pearson') / self.sigma)}\n",
            f"Random effects:\n{printout.variances(var_corr, self.design.nobs, self.n_groups)}",
            *([f"\nFixed effects:\n{format_coefficients(coefficients)}"] if names else []),
            *printout.correlations(names, self.solution.covariance),
            *[SINGULAR] * self.is_singular,
            *["Model failed to converge"] * (not self.converged),
        ]
        return Summary(
            "\n".join(lines),
            coefficients=coefficients,
            var_corr=var_corr,
            sigma=self.sigma,
            log_lik=self.log_lik,
        )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LmerFit(Lme4Fit):
    """The result of ``lmer``."""

    kind: ClassVar = Kind(
        "lmer", ("none", "Chisq"), by_formula=True, renamed=(("Df", "npar"), ("Pr(>Chi)", "Pr(Chi)"))
    )

    solution: LinearSolution

    @property
    def reml(self) -> bool:
        """Whether the fit is by REML. Then ``deviance`` is the REML criterion."""
        return self.solution.problem.reml

    def summary(self) -> Summary:
        """R's ``summary``."""
        title = f"Linear mixed model fit by {'REML' if self.reml else 'maximum likelihood '} ['lmerMod']"
        criterion = f"REML criterion at convergence: {format_number(round_to(self.deviance, 1))}"
        return self._summary([title], criterion * self.reml, ["t value"])


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GlmerFit(Lme4Fit):
    """The result of ``glmer`` and ``glmer_nb``."""

    kind: ClassVar = LmerFit.kind._replace(name="glmer")

    solution: GeneralisedSolution

    @property
    def theta(self) -> float | None:
        """The shape of negative binomial counts: lme4's ``getME(fit, "glmer.nb.theta")``."""
        return self.family.theta

    def summary(self) -> Summary:
        """R's ``summary``."""
        nodes = self.solution.problem.nodes
        method = (
            "Laplace Approximation" if nodes == 1 else f"Adaptive Gauss-Hermite Quadrature, nAGQ = {nodes}"
        )
        title = printout.wrapped(
            f"Generalized linear mixed model fit by maximum likelihood ({method}) [glmerMod]"
        )
        family = f" Family: {self.family.name}  ( {self.family.link.name} )"
        return self._summary([title, family], "", ["z value", "Pr(>|z|)"])


def _percentile_limits(values: np.ndarray, level: float) -> np.ndarray:
    """Those of R's boot, which interpolates between order statistics on the normal scale."""
    values = np.sort(values[np.isfinite(values)])
    if not len(values):
        return np.full(2, np.nan)
    scores = ndtri(np.arange(1, len(values) + 1) / (len(values) + 1))
    return np.interp(ndtri([(1 - level) / 2, (1 + level) / 2]), scores, values)


def _arrays(call: Call, formula: str, data: Any, family: Family) -> tuple[Design, dict[str, Any]]:
    design, terms, _ = read_frame(call, formula, data)
    response = read_response(design, family)
    structure = Structure(in_lme4_order(terms, design.nobs, family.kind == "gaussian"))
    return design, {
        "matrix": design.matrix,
        "offset": design.offset,
        "family": family,
        "structure": structure,
        **response,
    }


def _refuse_rows(design: Design, wrong: np.ndarray, what: str) -> None:
    if wrong.any():
        raise DataError(f"Row {row_label(design.index, wrong)} has {what}")


@public
def lmer(
    formula: str,
    data: Any,
    reml: bool = True,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    offset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
) -> LmerFit:
    """lme4's ``lmer``: a linear model with random effects, by REML or by maximum likelihood.

    >>> import pycal
    >>> fit = pycal.lmer("Reaction ~ Days + (Days | Subject)", pycal.datasets.load("sleepstudy"))
    >>> fit.var_corr["sdcor"].round(2).tolist()
    [24.74, 5.92, 0.07, 25.59]
    """
    call = Call.of(lmer, locals())
    design, arrays = _arrays(call, formula, data, make_family("gaussian"))
    if design.weights is not None:
        _refuse_rows(
            design, design.weights == 0, "a weight of zero, which leaves no likelihood. Drop it with subset."
        )
    return LmerFit._of(design, LinearProblem(reml=flag(reml, "reml"), **arrays), call)


def _generalised(
    kind: type[GeneralisedProblem], call: Call, formula: str, data: Any, family: Family, n_agq: int
) -> GlmerFit:
    nodes = whole_number(n_agq, "n_agq", least=0)
    if nodes > _MOST_NODES:
        raise DataError(f"n_agq must be at most {_MOST_NODES}; found {nodes}.")
    if family.kind not in ("binomial", "poisson", "negative.binomial"):
        advice = (
            "Use lmer." if family.kind == "gaussian" else "For overdispersion, see glmer_nb and glmm_tmb."
        )
        raise DataError(
            f"glmer offers the binomial, poisson and negative.binomial families, not {family.name}. {advice}"
        )
    if family.link.name not in BENDS:
        raise DataError(f"glmer does not offer the {family.link.name} link. It has: {', '.join(BENDS)}.")
    design, arrays = _arrays(call, formula, data, family)
    if nodes > 1 and arrays["structure"].width > 1:
        raise DataError(
            "n_agq above 1 is only available for models with a single, scalar random-effects term."
        )
    if family.kind == "poisson":
        _refuse_rows(
            design,
            np.abs(arrays["y"] - np.rint(arrays["y"])) > 1e-7,
            "a count that is not whole. For a rate, model the count with offset(log(exposure)).",
        )
    if family.theta is not None and design.weights is not None:
        raise DataError(
            "lme4 has no sound likelihood for weighted negative binomial counts. "
            "Use glmm_tmb with family='nbinom2'."
        )
    return GlmerFit._of(design, kind(nodes=nodes, **arrays), call)


@public
def glmer(
    formula: str,
    data: Any,
    family: str | Family = "binomial",
    *,
    link: str | Link | None = None,
    theta: float | None = None,
    n_agq: int = 1,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    offset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
) -> GlmerFit:
    """lme4's ``glmer``, for the binomial, poisson and negative.binomial (with ``theta``) families.

    ``n_agq`` is 1 for the Laplace approximation, more for quadrature, and 0 for lme4's quicker first stage.

    >>> import pycal
    >>> herds = pycal.datasets.load("cbpp")
    >>> fit = pycal.glmer("cbind(incidence, size - incidence) ~ period + (1 | herd)", herds)
    >>> fit.std_errors.round(3).tolist()
    [0.231, 0.303, 0.323, 0.422]
    """
    call = Call.of(glmer, locals())
    return _generalised(
        GeneralisedProblem, call, formula, data, read_family(family, link, None, theta), n_agq
    )


@public
def glmer_nb(
    formula: str,
    data: Any,
    *,
    n_agq: int = 1,
    subset: Any = None,
    na_action: str = "omit",
    offset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
) -> GlmerFit:
    """lme4's ``glmer.nb``: negative binomial counts, with the shape ``theta`` by maximum likelihood."""
    call = Call.of(glmer_nb, locals())
    return _generalised(ShapeProblem, call, formula, data, negative_binomial(1.0), n_agq)
