"""statsmodels' results, in R's terms."""

import re
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rparity.objects.kinds import Fit
from rparity.objects.python.summaries import read_summary
from rparity.objects.python.unfolding import attributes, available


def read(value: Any) -> Any:
    kind = type(value).__name__
    if kind == "Summary":
        return read_summary(value)
    if kind == "SurvfuncRight":
        curve = attributes(value, survival="surv_prob", n_risk="n_risk", n_events="n_events")
        found = {role: pd.Series(part, value.surv_times) for role, part in curve.items()}
        return Fit(found, "survfit", main=("survival",))
    if kind == "TukeyHSDResults":
        labels = [f"{second}-{first}" for first, second in combinations(value.groupsunique, 2)]
        found = {
            "p_values": pd.Series(value.pvalues, labels),
            "differences": pd.Series(value.meandiffs, labels),
            "conf_low": pd.Series(value.confint[:, 0], labels),
            "conf_high": pd.Series(value.confint[:, 1], labels),
        }
        return Fit(found, "tukey", main=("p_values",), extras={"conf_int": value.confint})
    if kind == "DecomposeResult":
        return attributes(value, trend="trend", seasonal="seasonal", resid="resid")
    if kind == "AnovaResults":
        return value.anova_table
    if hasattr(value, "params") and hasattr(value, "model"):
        return _OF_THEIR_OWN.get(type(value.model).__name__, _regression)(value)
    if hasattr(value, "pvalue"):
        found = attributes(value, p_value="pvalue", statistic="statistic")
        return Fit(found, main=("p_value",), conventions={"statistic": "statsmodels' own statistic"})
    return None


def _following(fit: Any) -> dict[str, Any]:
    return attributes(fit, statistics="tvalues", p_values="pvalues") | available(
        {"conf_int": lambda: fit.conf_int()}
    )


def _cox(fit: Any) -> Fit:
    labels = fit.model.exog_names
    found = available(
        {
            "coefficients": lambda: pd.Series(np.asarray(fit.params), labels),
            "std_errors": lambda: pd.Series(np.asarray(fit.bse), labels),
            "log_lik": lambda: fit.llf,
        }
    )
    if all(re.fullmatch(r"x\d+", label) for label in labels):
        found = {role: np.asarray(part) for role, part in found.items()}
    return Fit(found, extras=_following(fit) | {"hazard_ratios": np.exp(found["coefficients"])})


def _mixed(fit: Any) -> Fit:
    found = attributes(fit, coefficients="fe_params", std_errors="bse_fe", log_lik="llf", nobs="nobs")
    found["sigma"] = np.sqrt(fit.scale)
    # lme4 orders several groupings by their numbers of levels.
    if not len(fit.vcomp):
        found["variances"] = np.diag(fit.cov_re)
    joint = {"std_errors": "from the information of all parameters together"}
    return Fit(found, extras={"scale": fit.scale}, conventions=joint)


def _arima(fit: Any) -> Fit:
    """R's intercept is the mean, where SARIMAX's is the constant of the recursion."""
    estimates = pd.Series(np.asarray(fit.params), fit.model.param_names)
    if "intercept" in estimates:
        estimates["intercept"] /= np.sum(fit.polynomial_reduced_ar)

    def label(name: str) -> str:
        if not (lag := re.fullmatch(r"(ar|ma)(\.S)?\.L(\d+)", name)):
            return name
        return f"s{lag[1]}{int(lag[3]) // fit.model.seasonal_periods}" if lag[2] else lag[1] + lag[3]

    found = {"coefficients": estimates.drop("sigma2", errors="ignore").rename(label), "log_lik": fit.llf}
    return Fit(found, extras=attributes(fit, aic="aic") | available({"sigma2": lambda: estimates["sigma2"]}))


def _regression(fit: Any) -> Fit:
    """The quantities that statsmodels defines as R does. Its AIC is not among them."""
    model, kind = fit.model, type(fit.model).__name__
    getters: dict[str, Callable[[], Any]] = {
        "coefficients": lambda: fit.params,
        "std_errors": lambda: fit.bse,
        "vcov": lambda: fit.cov_params(),
        "fitted_values": lambda: fit.predict(),
        "log_lik": lambda: fit.llf,
        "nobs": lambda: fit.nobs,
    }
    if kind in ("OLS", "WLS", "GLM", "Logit", "Probit", "Poisson", "OrderedModel"):
        getters["df_residual"] = lambda: fit.df_resid
    if kind in ("Logit", "Probit", "OrderedModel"):
        getters["deviance"] = lambda: -2 * fit.llf
    if kind in ("OLS", "WLS"):
        getters |= {"deviance": lambda: fit.ssr, "fitted_values": lambda: fit.fittedvalues}
    elif kind == "GLM":
        getters |= {"deviance": lambda: fit.deviance, "fitted_values": lambda: fit.fittedvalues}
        has_scale = type(model.family).__name__ not in ("Binomial", "Poisson", "NegativeBinomial")
        # The two take the likelihood at different scales, and count weighted rows differently.
        if has_scale or np.any(model.iweights != 1):
            del getters["log_lik"]
        if not has_scale and np.any(model.freq_weights != 1):
            del getters["df_residual"]
    elif kind in _OTHER_PARAMETERS:
        form, parameters = _OTHER_PARAMETERS[kind]
        return Fit(available(getters | parameters(fit)), form)
    following = _following(fit) | available({"test": lambda: "t" if fit.use_t else "z"})
    if kind in ("OLS", "WLS"):
        following |= attributes(
            fit,
            r_squared="rsquared",
            adj_r_squared="rsquared_adj",
            f_statistic="fvalue",
            f_p_value="f_pvalue",
        ) | available({"sigma": lambda: np.sqrt(fit.scale)})
    return Fit(available(getters), extras=following)


def _estimates(
    fit: Any, labels: Any, values: np.ndarray, jacobian: np.ndarray
) -> dict[str, Callable[[], Any]]:
    """Estimates in R's form, with the covariance that follows from their derivatives."""
    labelled = labels if isinstance(fit.params, pd.Series | pd.DataFrame) else None

    def covariance() -> np.ndarray:
        return jacobian @ np.asarray(fit.cov_params()) @ jacobian.T

    return {
        "coefficients": lambda: pd.Series(values, None if labelled is None else labelled[: len(values)]),
        "std_errors": lambda: pd.Series(np.sqrt(np.diag(covariance())), labelled),
        "vcov": lambda: pd.DataFrame(covariance(), labelled, labelled),
    }


def _ordered(fit: Any) -> dict[str, Callable[[], Any]]:
    """OrderedModel keeps the first cut point and then the logarithms of the gaps."""
    parameters, slopes = np.asarray(fit.params), fit.model.k_vars
    jacobian = np.eye(len(parameters))
    jacobian[slopes:, slopes:] = np.tril(np.r_[1.0, np.exp(parameters[slopes + 1 :])])
    cuts = fit.model.transform_threshold_params(parameters)[1:-1]
    return _estimates(fit, fit.model.exog_names, parameters[:slopes], jacobian) | {"zeta": lambda: cuts}


def _multinomial(fit: Any) -> dict[str, Callable[[], Any]]:
    """MNLogit runs through the terms within each equation, and vglm the other way."""
    parameters = np.asarray(fit.params)
    equations = range(1, parameters.shape[1] + 1)
    labels = [f"{term}:{equation}" for term in fit.model.exog_names for equation in equations]
    order = np.arange(parameters.size).reshape(parameters.shape, order="F").ravel()
    return _estimates(fit, labels, parameters.ravel(), np.eye(parameters.size)[order])


def _negative_binomial(fit: Any) -> dict[str, Callable[[], Any]]:
    """The last parameter is 1 / theta, where the variance is R's. The geometric model fixes it at 1."""
    parameters, method = np.asarray(fit.params), getattr(fit.model, "loglike_method", "nb2")
    if method == "geometric":
        return {"theta": lambda: 1.0}
    estimates = _estimates(fit, fit.model.exog_names[:-1], parameters[:-1], np.eye(parameters.size)[:-1])
    quadratic = method != "nb1" and getattr(fit.model, "parameterization", 2) == 2
    return estimates | ({"theta": lambda: 1 / parameters[-1]} if quadratic else {})


_OTHER_PARAMETERS = {
    "OrderedModel": ("polr", _ordered),
    "MNLogit": ("multinomial", _multinomial),
    "NegativeBinomial": ("negbin", _negative_binomial),
    "NegativeBinomialP": ("negbin", _negative_binomial),
}
_OF_THEIR_OWN = {"PHReg": _cox, "MixedLM": _mixed, "ARIMA": _arima, "SARIMAX": _arima}
