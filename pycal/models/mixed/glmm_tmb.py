"""glmmTMB's ``glmmTMB``."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit

from pycal.checks import choice, flag, listing, public, warn
from pycal.errors import DataError, FormulaError
from pycal.formula.calls import read_call
from pycal.formula.design import Design
from pycal.formula.frame import row_label
from pycal.formula.parser import parse_formula
from pycal.models.linear.responses import read_response
from pycal.models.mixed import printout
from pycal.models.mixed.bars import split_bars
from pycal.models.mixed.fit import MixedFit
from pycal.models.mixed.predictions import Prediction, variances_of
from pycal.models.mixed.structure import Structure
from pycal.models.mixed.terms import read_frame, require_levels
from pycal.models.mixed.tmb import DISTRIBUTIONS, Distribution, Part, TmbProblem, TmbSolution
from pycal.models.mixed.tmb_intervals import wald_limits
from pycal.numerics.families import Family, make_family
from pycal.numerics.tails import two_sided_p
from pycal.protocol.fit import Parameters
from pycal.protocol.kind import Call, Kind
from pycal.protocol.problem import Block
from pycal.protocol.results import Summary, table
from pycal.text import format_coefficients, zapsmall

_PREDICTIONS = ("link", "response", "conditional", "zprob", "zlink", "disp")


def _table(part: Part, design: Design) -> pd.DataFrame:
    errors = np.sqrt(part.covariance.diagonal())
    values = [part.estimates, errors, part.estimates / errors, two_sided_p(part.estimates / errors, math.inf)]
    names = [design.column_names[at] for at in part.kept]
    return table(np.array(values).T, names, ["Estimate", "Std. Error", "z value", "Pr(>|z|)"])


def _zapped(coefficients: pd.DataFrame) -> pd.DataFrame:
    return coefficients.assign(**{"z value": zapsmall(coefficients["z value"], 4)})


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GlmmTmbFit(MixedFit):
    """The result of ``glmm_tmb``. ``coefficients`` are those of the conditional model."""

    kind: ClassVar = Kind("glmm_tmb", ("none", "Chisq"), by_formula=True)
    _COMPARED: ClassVar = ("Df", "deviance", "Chi Df")

    solution: TmbSolution
    zero_design: Design
    spread_design: Design

    @property
    def zi_coefficients(self) -> pd.Series:
        """R's ``fixef(fit)$zi``, on the logit scale. Their errors are in ``summary().zi``."""
        return _table(self.solution.zero, self.zero_design)["Estimate"].rename(None)

    @property
    def disp_coefficients(self) -> pd.Series:
        """R's ``fixef(fit)$disp``, on the log scale. Their errors are in ``summary().disp``."""
        return _table(self.solution.spread, self.spread_design)["Estimate"].rename(None)

    @property
    def sigma(self) -> float:
        """R's ``sigma``: the family's dispersion parameter, or NaN where it has a model of its own."""
        estimates = self.solution.spread.estimates
        return math.nan if len(estimates) > 1 else math.exp(estimates.sum())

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
        """R's ``predict``, of the type link, response, conditional, zprob, zlink or disp.

        "response" counts the extra zeros, and "conditional" does not. ``re_form`` is as for ``lmer``. With
        ``se_fit`` the result has the columns fit and se_fit.
        """
        kind, solution, design = (
            choice(type, "type", _PREDICTIONS),
            self.solution,
            self._rows(newdata, offset),
        )
        flag(se_fit, "se_fit")
        part, own = (
            (solution.spread, self.spread_design) if kind == "disp" else (solution.zero, self.zero_design)
        )
        side, slopes = np.full(design.nobs, -np.inf), np.zeros((len(solution.x), design.nobs * se_fit))
        if kind == "disp" or (solution.problem.is_inflated and kind not in ("link", "conditional")):
            own = own if newdata is None else own.spec.build(newdata)
            side, slopes = part.link(own), part.slopes.T @ own.matrix.T[part.kept] if se_fit else slopes
        zero, kept = expit(side), expit(-side)
        if kind in ("disp", "zlink", "zprob"):
            values = np.exp(side) if kind == "disp" else side if kind == "zlink" else zero
            slope = values if kind == "disp" else 1.0 if kind == "zlink" else zero * kept
            errors = slope * np.sqrt(variances_of(solution, slopes)) if se_fit else None
            return self._with_errors(values, errors, design)
        rows = Prediction(solution, design, newdata, re_form, allow_new_levels, True)
        if kind == "link":
            return self._with_errors(rows.eta, rows.std_errors() if se_fit else None, design)
        link = self.family.link
        values = link.inverse(rows.eta) * kept
        errors = rows.std_errors(link.density(rows.eta) * kept, -values * zero * slopes) if se_fit else None
        return self._with_errors(values, errors, design)

    def residuals(self, type: str = "response") -> pd.Series:
        """R's ``residuals``, of the type response or pearson."""
        return self._by_row(self.solution.residuals(choice(type, "type", ("response", "pearson"))))

    def confint(
        self, parm: Parameters = None, level: float = 0.95, *, method: str = "Wald", full: bool = False
    ) -> pd.DataFrame:
        """R's ``confint``: Wald limits beside the estimates, or the mean's coefficients by "profile".

        ``parm`` may also be ``"beta_"`` or ``"theta_"``. With ``full`` there is a row for sigma.
        """
        if choice(str(method).lower(), "method", ("wald", "profile")) == "profile":
            return self._intervals(parm, level, method, {})
        names = [each.column_names for each in (self.design, self.zero_design, self.spread_design)]
        return wald_limits(self.solution, names, self._models_dispersion, parm, level, flag(full, "full"))

    def component(self, name: str) -> "GlmmTmbFit":
        """This fit, or for "zi" a view whose coefficients are those of the extra zeros."""
        if choice(name, "component", ("cond", "zi")) == "cond":
            return self
        own, part, design = self.solution, self.solution.zero, self.zero_design
        if not len(part.kept):
            raise DataError("The model has no zero inflation, so it has no component 'zi'.")
        family = make_family("quasi", "logit")
        problem = replace(own.problem, matrix=design.matrix, offset=design.offset, family=family)
        solution = replace(
            own, problem=problem, estimates=part.estimates, kept=part.kept, fixed_covariance=part.covariance
        )
        names = tuple(design.column_names[at] for at in part.kept)
        return replace(self, design=design, solution=solution, parameter_names=names, call=None, levels=())

    @property
    def _models_dispersion(self) -> bool:
        return self.spread_design.spec.formula not in ("~0", "~1")

    def summary(self) -> Summary:
        """R's ``summary``, with the three tables as ``coefficients``, ``zi`` and ``disp``."""
        solution, name, var_corr = self.solution, self.solution.problem.distribution.name, self.var_corr
        mean = _table(solution.conditional, self.design)
        zero, spread = _table(solution.zero, self.zero_design), _table(solution.spread, self.spread_design)
        modelled = self._models_dispersion
        lines = [f" Family: {name}  ( {self.family.link.name} )", f"Formula:          {self.formula}"]
        indent = " " * (18 + self.formula.index("~"))
        for shown, label, design in (
            (len(zero), "Zero inflation:", self.zero_design),
            (modelled, "Dispersion:", self.spread_design),
        ):
            lines += [label + indent[len(label) :] + design.spec.formula] * bool(shown)
        lines += ["", printout.criteria(self.aic, self.bic, self.log_lik, self.df_residual), ""]
        if solution.problem.terms:
            lines += [
                "Random effects:\n\nConditional model:",
                printout.variances(var_corr, self.design.nobs, self.n_groups),
            ]
        if name == "gaussian" and not modelled:
            lines.append(f"\nDispersion estimate for gaussian family (sigma^2): {self.sigma**2:4.3g} ")
        elif len(spread) and not modelled:
            lines.append(f"\nDispersion parameter for {name} family (): {self.sigma:4.3g} ")
        for title, own in (
            ("Conditional", mean),
            ("Zero-inflation", zero),
            ("Dispersion", spread[: None if modelled else 0]),
        ):
            lines += [f"\n{title} model:\n{format_coefficients(_zapped(own))}"] if len(own) else []
        return Summary(
            "\n".join(lines),
            coefficients=mean,
            zi=zero,
            disp=spread,
            var_corr=var_corr,
            sigma=self.sigma,
            log_lik=self.log_lik,
        )


def _read_family(family: str, link: str | None) -> tuple[Distribution, Family]:
    name = str(family).partition("(")[0].strip().removeprefix("glmmTMB::").removesuffix("_family")
    if name not in DISTRIBUTIONS:
        raise DataError(
            f"glmm_tmb does not offer the family {name!r}. It has: {listing(list(DISTRIBUTIONS))}."
        )
    if "(" in family:
        own = read_call(name + family[family.index("(") :], {name: ["link"]}, "family")[1].get("link")
        if own and link:
            raise DataError(f"The link is given twice: in family={family!r} and as link={link!r}.")
        link = own or link
    distribution = DISTRIBUTIONS[name]
    if link is not None and link not in distribution.links:
        raise DataError(
            f"glmm_tmb does not offer the {link} link for {name}. It has: {listing(distribution.links)}."
        )
    return distribution, replace(make_family(distribution.like, link or distribution.links[0]), alias=name)


def _one_sided(formula: Any, name: str, main: str) -> str:
    if not isinstance(formula, str) or parse_formula(formula)[0] is not None:
        raise FormulaError(f"{name} must be a formula without a response, such as '~ x'; found {formula!r}.")
    if parse_formula(formula)[1].text == ".":
        formula = f"~{parse_formula(main)[1].text}"
        if "offset(" in formula:
            raise FormulaError(f"Write out the terms of {name}, since the model's formula has an offset.")
    if written := split_bars(formula).written:
        raise FormulaError(f"Random effects in {name}, such as {written[0]}, are not offered.")
    return f"~{parse_formula(formula)[1].text}"


def _response(design: Design, distribution: Distribution, family: Family, inflated: bool) -> dict[str, Any]:
    coded = read_response(design, family)
    y = coded["y"]
    if family.is_binomial and "trials" not in coded:
        coded["trials"] = coded["weights"]
    if distribution.name == "beta" and (wrong := (y >= 1) | (y < 0) | ((y == 0) & (not inflated))).any():
        raise DataError(
            f"The response is {y[wrong][0]:g} in row {row_label(design.index, wrong)}, "
            "but the beta family needs values above 0 and below 1. A ziformula allows zeros."
        )
    if family.kind == "poisson" and np.abs(y - np.rint(y)).max() > 1e-3:
        warn(f"non-integer counts in a {distribution.name} model")
    if y.min() == y.max():
        raise DataError("The response is constant, so there is nothing to estimate.")
    return coded


@public
def glmm_tmb(
    formula: str,
    data: Any,
    family: str = "gaussian",
    ziformula: str = "~ 0",
    dispformula: str = "~ 1",
    *,
    link: str | None = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    offset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
) -> GlmmTmbFit:
    """glmmTMB's ``glmmTMB``, with or without random effects.

    ``family`` is gaussian, binomial, poisson, nbinom1, nbinom2, betabinomial or beta_family. ``ziformula``
    models the logit of an extra zero, and ``dispformula`` the log of the dispersion.

    >>> import pycal
    >>> counts = pycal.datasets.load("salamanders")
    >>> fit = pycal.glmm_tmb("count ~ mined + (1 | site)", counts, "nbinom2", ziformula="~ mined")
    >>> round(fit.sigma, 3), round(fit.aic, 1)
    (0.965, 1741.4)
    """
    call = Call.of(glmm_tmb, locals())
    distribution, chosen = _read_family(family, link)
    sides = _one_sided(ziformula, "ziformula", formula), _one_sided(dispformula, "dispformula", formula)
    if not distribution.has_dispersion:
        if sides[1] not in ("~0", "~1"):
            raise DataError(
                f"The {distribution.name} family has no dispersion, so dispformula does not apply."
            )
        sides = sides[0], "~0"
    design, terms, (zero, spread) = read_frame(call, formula, data, *sides, by_term=False)
    if distribution.has_dispersion and not spread.column_names:
        raise DataError("A dispformula without any coefficient, such as '~ 0', is not offered.")
    require_levels(terms)
    problem = TmbProblem(
        matrix=design.matrix,
        offset=design.offset,
        family=chosen,
        structure=Structure(terms) if terms else None,
        distribution=distribution,
        zero=Block(zero.matrix, zero.offset),
        spread=Block(spread.matrix, spread.offset),
        **_response(design, distribution, chosen, bool(zero.column_names)),
    )
    return GlmmTmbFit._of(design, problem, call, zero_design=zero, spread_design=spread)
