"""lm, glm and glm_nb, and what is done with their fits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row

_SIZES = (100, 10_000, 1_000_000)
_FEWER = (100, 10_000)
_ERRORS = "sqrt(diag(vcov(%s)))"


def _data(rng: np.random.Generator, n: int, response: str = "binary", width: int = 5) -> dict[str, Any]:
    x = rng.normal(size=(width, n))
    eta = rng.uniform(-1, 1, width) @ x / np.sqrt(width)
    draw = {
        "binary": lambda: (eta + rng.logistic(size=n) > 0).astype(float),
        "count": lambda: rng.negative_binomial(3, 3 / (3 + np.exp(2 + eta / 4))).astype(float),
        "positive": lambda: np.exp(1 + eta / 10) * rng.gamma(30, 1 / 30, n),
    }
    return {"d": pd.DataFrame({"y": draw[response](), **{f"x{j + 1}": x[j] for j in range(width)}})}


def _with_factor(rng: np.random.Generator, n: int) -> dict[str, Any]:
    levels = min(n // 25, 100)
    return {"d": _data(rng, n)["d"].assign(g=pd.Categorical([f"g{k % levels}" for k in range(n)]))}


def _statsmodels(d: pd.DataFrame) -> Any:
    import statsmodels.api as sm
    import statsmodels.formula.api as smf

    fit = smf.glm("y ~ " + " + ".join(d.columns[1:]), d, family=sm.families.Binomial()).fit()
    _ = fit.bse
    return fit.params


def _scikit_learn(d: pd.DataFrame) -> Any:
    from sklearn.linear_model import LogisticRegression

    fit = LogisticRegression(C=np.inf).fit(d.drop(columns="y"), d["y"])
    return np.r_[fit.intercept_, fit.coef_[0]]


def _glum(d: pd.DataFrame) -> Any:
    from glum import GeneralizedLinearRegressor

    fit = GeneralizedLinearRegressor(family="binomial", alpha=0).fit(d.drop(columns="y"), d["y"])
    return np.r_[fit.intercept_, fit.coef_]


def _logit(d: pd.DataFrame) -> Any:
    fit = pycal.glm("y ~ .", d, family="binomial")
    _ = fit.std_errors
    return fit.coefficients


def _family(family: str, link: str, response: str, sizes: tuple[int, ...] = _SIZES) -> Row:
    return Row(
        f"glm {family}, {link} link",
        sizes,
        partial(_data, response=response),
        lambda d: pycal.glm("y ~ .", d, family, link=link).std_errors,
        _ERRORS % f"glm(y ~ ., {family}('{link}'), d)",
    )


def _formula(name: str, formula: str, sizes: tuple[int, ...], make: Callable[..., Any] = _data) -> Row:
    return Row(
        f"glm logit, {name}",
        sizes,
        make,
        lambda d: pycal.glm(formula, d, "binomial").std_errors,
        _ERRORS % f"glm({formula}, binomial, d)",
        r_prepare="library(splines)",
    )


def _after(
    model: str, name: str, work: Callable[..., Any], code: str, sizes: tuple[int, ...] = _SIZES
) -> Row:
    """Work on a finished fit. Each run gets a copy of it without the values that earlier runs cached."""
    fitter = pycal.lm if model == "lm" else partial(pycal.glm, family="binomial")
    return Row(
        f"{name} of {model}",
        sizes,
        _data,
        lambda d, fit: work(_uncached(fit), d),
        code,
        lambda d: {"fit": fitter("y ~ .", d)},
        "fit <- lm(y ~ ., d)" if model == "lm" else "fit <- glm(y ~ ., binomial, d)",
    )


def _uncached(fit: Any) -> Any:
    return replace(fit, solution=replace(fit.solution))


def _methods(model: str) -> tuple[Row, ...]:
    refits = _SIZES if model == "lm" else _FEWER
    after = partial(_after, model)
    return (
        after(
            "predict",
            lambda fit, d: fit.predict(d, se_fit=True)["se_fit"],
            "predict(fit, d, se.fit = TRUE)$se.fit",
        ),
        after("cooks_distance", lambda fit, d: fit.cooks_distance(), "cooks.distance(fit)"),
        after(
            "summary",
            lambda fit, d: fit.summary().coefficients,
            "capture.output(print(s <- summary(fit))); coef(s)",
        ),
        after("confint", lambda fit, d: fit.confint(), "suppressMessages(confint(fit))", refits),
        after("anova", lambda fit, d: pycal.anova(fit), "anova(fit)", refits),
        after("drop1", lambda fit, d: pycal.drop1(fit), "drop1(fit)", refits),
    )


_LOGIT = "fit <- glm(y ~ ., binomial, d); vcov(fit); coef(fit)"

ROWS = (
    Row(
        "glm logit, Challenger",
        (23,),
        lambda rng, n: {"d": pycal.datasets.load("challenger")},
        _logit,
        _LOGIT,
        peers={"statsmodels": _statsmodels},
        goals={"R": 2},
    ),
    Row(
        "glm logit, 20 columns",
        _SIZES,
        partial(_data, width=20),
        _logit,
        _LOGIT,
        peers={"scikit-learn": _scikit_learn, "glum": _glum},
        goals={"scikit-learn": 4},
    ),
    Row("lm", _SIZES, _data, lambda d: pycal.lm("y ~ .", d).std_errors, _ERRORS % "lm(y ~ ., d)"),
    *(_family("binomial", link, "binary") for link in ("probit", "cloglog", "cauchit")),
    *(_family("poisson", link, "count") for link in ("log", "sqrt")),
    _family("quasipoisson", "log", "count"),
    *(
        _family(family, link, "positive")
        for family, link in (("gaussian", "identity"), ("Gamma", "inverse"), ("inverse.gaussian", "1/mu^2"))
    ),
    Row(
        "glm_nb",
        (100, 10_000, 200_000),
        partial(_data, response="count"),
        lambda d: pycal.glm_nb("y ~ .", d).std_errors,
        _ERRORS % "MASS::glm.nb(y ~ ., d)",
    ),
    _formula("wide factor", "y ~ x1 + g", (100, 10_000, 100_000), _with_factor),
    _formula("splines", "y ~ ns(x1, 5) + bs(x2, 5)", _SIZES),
    _formula("aliased column", "y ~ . + I(x1 + x2)", _SIZES),
    *_methods("lm"),
    *_methods("glm"),
)
