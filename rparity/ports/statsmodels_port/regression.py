"""Linear and generalised linear models, with OLS, WLS, GLM and NegativeBinomial."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm

from rparity.errors import NotOffered
from rparity.ports.statsmodels_port._design import Design, as_factor, build_design, refuse_given

_LINKS = {
    "logit": "Logit",
    "probit": "Probit",
    "cloglog": "CLogLog",
    "cauchit": "Cauchy",
    "identity": "Identity",
    "log": "Log",
    "sqrt": "Sqrt",
    "inverse": "InversePower",
    "1/mu^2": "InverseSquared",
}
_FAMILIES = {
    "gaussian": "Gaussian",
    "binomial": "Binomial",
    "poisson": "Poisson",
    "quasibinomial": "Binomial",
    "quasipoisson": "Poisson",
    "Gamma": "Gamma",
    "inverse.gaussian": "InverseGaussian",
    "negative.binomial": "NegativeBinomial",
}


def _positive_weights(design: Design) -> Design:
    """R leaves rows of zero weight out of the degrees of freedom."""
    kept = design.weights > 0
    return Design(
        design.x[kept], design.terms, design.response[kept], design.weights[kept], design.offset[kept]
    )


def _estimates(fit: Any) -> dict[str, Any]:
    return {
        "coefficients": fit.params,
        "std_errors": fit.bse,
        "vcov": fit.cov_params(),
        "p_values": fit.pvalues,
        "nobs": fit.nobs,
        "df_residual": fit.df_resid,
    }


def _thinned(by_row: Mapping[str, Any], stride: int) -> dict[str, np.ndarray]:
    return {name: np.asarray(values)[::stride] for name, values in by_row.items()}


def _least_squares(design: Design, columns: Any = slice(None)) -> Any:
    y = design.response.astype(float) - design.offset
    return sm.WLS(y, design.x.loc[:, columns], weights=design.weights).fit()


def lm(*, newdata: Any, stride: int, level: float, **model: Any) -> dict[str, Any]:
    design = build_design(**model)
    fit = _least_squares(_positive_weights(design))
    by_row = {"fitted_values": fit.predict(design.x) + design.offset}
    by_row["residuals"] = design.response - by_row["fitted_values"]
    by_row["pearson_residuals"] = by_row["residuals"] * np.sqrt(design.weights)
    intervals = {}
    if newdata is None:
        predicted = fit.get_prediction(design.x, weights=design.weights if model["weights"] else 1.0)
        by_row["se_fit"] = predicted.se_mean
        for name, of_a_row in (("confidence", False), ("prediction", True)):
            lower, upper = predicted.conf_int(of_a_row, 1 - level).T + design.offset
            intervals[name] = _thinned({"fit": by_row["fitted_values"], "lwr": lower, "upr": upper}, stride)
    if (design.weights == 1).all() and fit.df_resid > 0:
        influence = sm.OLS(fit.model.endog, design.x).fit().get_influence()
        by_row["hatvalues"], by_row["cooks_distance"] = influence.hat_matrix_diag, influence.cooks_distance[0]
        by_row["rstandard"] = influence.resid_studentized_internal
    # statsmodels does not count the residual variance as a parameter unless told to.
    criteria = {name: fit.info_criteria(name, dk_params=1) for name in ("aic", "bic")}
    summaries = {"deviance": fit.ssr, "sigma": np.sqrt(fit.scale), "log_lik": fit.llf, **criteria}
    if "(Intercept)" in design.x and design.x.shape[1] > 1:
        summaries |= {"r_squared": fit.rsquared, "adj_r_squared": fit.rsquared_adj}
        summaries["fstatistic"] = [fit.fvalue, fit.df_model, fit.df_resid]
    return (
        _estimates(fit)
        | summaries
        | intervals
        | _thinned(by_row, stride)
        | {"confint": fit.conf_int(1 - level)}
    )


def lm_anova(*, others: Any, scope: Any, test: str, scale: float, k: float, **model: Any) -> dict[str, Any]:
    """The sequential table, from nested fits: statsmodels' own puts the factors first."""
    design = _positive_weights(build_design(**model))
    if "Intercept" not in design.terms:
        raise NotOffered("anova_lm cannot start from a model without columns")
    refuse_given(scope=scope)
    if len({len(build_design(**{**model, "formula": f}).x) for f in (model["formula"], *(others or ()))}) > 1:
        raise ValueError("The models use different rows.")
    written = model["formula"].partition("~")[2]
    terms = sorted(
        dict.fromkeys(design.terms),
        key=lambda term: (term != "Intercept", term.count(":"), written.find(term)),
    )
    fits = [_least_squares(design, np.isin(design.terms, terms[:size])) for size in range(1, len(terms) + 1)]
    steps = sm.stats.anova_lm(*fits)[1:].set_axis(terms[1:]).query("df_diff > 0")
    table = pd.DataFrame({"Df": steps["df_diff"], "Sum Sq": steps["ss_diff"]})
    table.loc["Residuals"] = fits[-1].df_resid, fits[-1].ssr
    table["Mean Sq"] = table["Sum Sq"] / table["Df"]
    return {"anova": table.assign(**{"F value": steps["F"]})}


def _link(name: str | float) -> Any:
    if not isinstance(name, str):
        return sm.families.links.Power(name) if name > 0 else sm.families.links.Log()
    if name not in _LINKS:
        raise ValueError(f"There is no link {name!r}.")
    return getattr(sm.families.links, _LINKS[name])()


def _generalised(
    design: Design, family: str, link: str | None, theta: float | None = None, start: Any = None
) -> Any:
    if family not in _FAMILIES:
        raise NotOffered(f"statsmodels has no family {family}")
    y = design.response
    if "binomial" in family.split(".")[0] and y.ndim == 1 and y.dtype.kind not in "iuf":
        y = as_factor(y).cat.codes > 0 if y.dtype != bool else y
    options = {"link": _link(link) if link else None, **({"alpha": 1 / theta} if theta else {})}
    distribution = getattr(sm.families, _FAMILIES[family])(**options)
    is_estimated = family not in ("binomial", "poisson")
    model = sm.GLM(y.astype(float), design.x, distribution, design.offset, var_weights=design.weights)
    lowest, highest = model.endog.min(), model.endog.max()
    too_low = lowest <= 0 if family in ("Gamma", "inverse.gaussian") else lowest < 0 and family != "gaussian"
    if too_low or (highest > 1 and family == "binomial"):
        raise ValueError(f"The response is outside the range of the {family} family.")
    return model.fit(
        start, 200, tol=1e-13, rtol=1e-13, scale="X2" if is_estimated else 1.0, use_t=is_estimated
    )


def _counted_rows(design: Design) -> Design:
    trials = design.response.sum(axis=1).to_numpy() if design.response.ndim == 2 else 1
    return _positive_weights(replace(design, weights=design.weights * (trials > 0)))


def _glm_results(fit: Any, design: Design, newdata: Any, stride: int) -> dict[str, Any]:
    by_row = {"fitted_values": fit.predict(design.x, offset=design.offset)}
    if newdata is None:
        on_link = fit.get_prediction(design.x, offset=design.offset, which="linear")
        by_row |= {"link": on_link.predicted, "se_fit": on_link.se}
        on_response = fit.get_prediction(design.x, offset=design.offset, which="mean")
        by_row |= {"response": on_response.predicted, "response_se_fit": on_response.se}
    if fit.nobs == len(design.x):
        by_row |= {"deviance_residuals": fit.resid_deviance, "pearson_residuals": fit.resid_pearson}
        by_row |= {
            "response_residuals": fit.model.endog - fit.mu,
            "hatvalues": fit.get_hat_matrix_diag(observed=False),
        }
        by_row["cooks_distance"] = fit.get_influence(observed=False).cooks_distance[0]
    results = _estimates(fit) | {"deviance": fit.deviance, "dispersion": fit.scale}
    if "(Intercept)" in design.x:
        results["null_deviance"] = fit.null_deviance
    return results | _thinned(by_row, stride)


def glm(
    *, family: str, link: Any, theta: Any, start: Any, newdata: Any, stride: int, **options: Any
) -> dict[str, Any]:
    design = _glm_design(options)
    fit = _generalised(_counted_rows(design), family, link, theta, start)
    results = _glm_results(fit, design, newdata, stride)
    if family in ("binomial", "poisson") and (design.weights == 1).all():
        results |= {"log_lik": fit.llf, "aic": fit.aic, "bic": fit.bic_llf}
    return results


def _glm_design(options: dict[str, Any]) -> Design:
    refuse_given(**{name: options.pop(name) for name in ("variance", "mustart", "etastart", "maxit")})
    # The fit is run to convergence, whatever R's stopping rule.
    del options["epsilon"]
    return build_design(**options)


def glm_confint(
    *, family: str, link: Any, theta: Any, start: Any, test: str, level: float, **options: Any
) -> dict[str, Any]:
    """statsmodels has Wald intervals, and does not profile."""
    fit = _generalised(_counted_rows(_glm_design(options)), family, link, theta, start)
    tests = fit.t_test(np.eye(len(fit.params)), use_t=False)
    return {"wald": pd.DataFrame(tests.conf_int(1 - level), fit.params.index)}


def glm_nb(
    *, link: str, init_theta: Any, maxit: Any, newdata: Any, stride: int, **model: Any
) -> dict[str, Any]:
    """NegativeBinomial estimates theta, and GLM then gives the errors at that theta, as R does."""
    refuse_given(maxit=maxit, link=None if link == "log" else link, weights=model["weights"])
    design = build_design(**model)
    poisson = _generalised(design, "poisson", link)
    alpha = np.sum(poisson.resid_response**2 - poisson.mu) / np.sum(poisson.mu**2)
    # Its optimiser needs columns of one size, and theta does not depend on their units.
    sizes = design.x.abs().mean().replace(0, 1)
    joint = sm.NegativeBinomial(design.response, design.x / sizes, offset=design.offset)
    start = np.append(poisson.params * sizes, max(alpha, 0.01))
    theta = 1 / joint.fit(start, disp=False, maxiter=500, gtol=1e-8, skip_hessian=True).params.iloc[-1]
    fit = _generalised(design, "negative.binomial", link, theta).model.fit(tol=1e-13, rtol=1e-13)
    return _glm_results(fit, design, newdata, stride) | {"theta": theta, "log_lik": fit.llf}


def links(*, link: str | float, mu: np.ndarray, eta: np.ndarray) -> dict[str, Any]:
    chosen = _link(link)
    return {"link": chosen(mu), "inverse": chosen.inverse(eta), "density": chosen.inverse_deriv(eta)}
