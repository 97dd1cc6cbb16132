"""Selection, robust errors, car's tests, influence and marginal means, on finished fits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row

_SIZES = (100, 10_000)
_NUMBERS = " + ".join(f"x{j + 1}" for j in range(15))


def _data(rng: np.random.Generator, n: int) -> dict[str, Any]:
    """Fifteen numbers, of which five matter, a factor and a cluster."""
    x = rng.normal(size=(15, n))
    latent = rng.uniform(0.2, 0.6, 5) @ x[:5] + rng.logistic(size=n)
    columns = {"y": (latent > 0).astype(float), "z": latent, **{f"x{j + 1}": x[j] for j in range(15)}}
    groups = {
        "g": pd.Categorical.from_codes(np.arange(n) % 5, list("abcde")),
        "id": rng.integers(0, n // 10, n),
    }
    return {"d": pd.DataFrame(columns | groups)}


def _row(
    name: str, model: str, work: Callable[[Any], Any], code: str, terms: str = _NUMBERS, **rest: Any
) -> Row:
    """Each run gets a copy of the fit without the values that earlier runs cached."""
    formula, family = (f"z ~ {terms}", {}) if model == "lm" else (f"y ~ {terms}", {"family": "binomial"})
    return Row(
        f"{name} of {model}",
        rest.pop("sizes", _SIZES),
        _data,
        lambda d, fit: work(replace(fit, solution=replace(fit.solution))),
        code,
        lambda d: {"fit": getattr(pycal, model)(formula, d, **family)},
        f"fit <- {model}({formula}, data = d{', binomial' * bool(family)})",
        **rest,
    )


def _rows(model: str) -> tuple[Row, ...]:
    factor = f"g + {_NUMBERS}"
    goal = {"goals": {"R": 15}} if model == "glm" else {}
    return (
        _row(
            "step",
            model,
            lambda fit: pycal.step(fit).coefficients,
            "coef(step(fit, trace = 0))",
            sizes=(100, 5000),
            **goal,
        ),
        _row(
            "add1",
            model,
            lambda fit: pycal.add1(fit, f"~ {_NUMBERS}")["AIC"],
            f"add1(fit, ~ {_NUMBERS})$AIC",
            "x1 + x2 + x3",
        ),
        _row(
            "update",
            model,
            lambda fit: pycal.update(fit, "~ . + g").coefficients,
            "coef(update(fit, ~ . + g))",
        ),
        _row("dfbetas", model, lambda fit: fit.dfbetas()["x1"], 'dfbetas(fit)[, "x1"]'),
        _row("vcov_hc", model, lambda fit: np.diagonal(pycal.vcov_hc(fit)), "diag(sandwich::vcovHC(fit))"),
        _row(
            "vcov_cl",
            model,
            lambda fit: np.diagonal(pycal.vcov_cl(fit, "id")),
            "diag(sandwich::vcovCL(fit, d$id))",
        ),
        _row(
            "anova, type 2,",
            model,
            lambda fit: pycal.anova(fit, type=2).iloc[:, 0],
            "car::Anova(fit)[[1]]",
            factor,
        ),
        _row("vif", model, lambda fit: pycal.vif(fit)["GVIF"], "car::vif(fit)[, 1]", factor),
        _row(
            "emmeans and pairs",
            model,
            lambda fit: pycal.emmeans(fit, "g").pairs().table["SE"],
            'summary(pairs(emmeans::emmeans(fit, "g")))$SE',
            factor,
        ),
    )


_TESTS: tuple[tuple[str, str, Callable[[Any], Any], str], ...] = (
    ("step_aic", "lm", lambda fit: pycal.step_aic(fit).coefficients, "coef(MASS::stepAIC(fit, trace = 0))"),
    (
        "rlm",
        "lm",
        lambda fit: pycal.rlm(fit.formula, fit.design.data).std_errors,
        "sqrt(diag(vcov(MASS::rlm(formula(fit), d))))",
    ),
    (
        "Boot",
        "glm",
        lambda fit: pycal.Boot(fit, R=100, seed=1).summary()["bootSE"],
        "{library(car); set.seed(1); summary(Boot(fit, R = 100))$bootSE}",
    ),
    ("coeftest", "glm", lambda fit: pycal.coeftest(fit).iloc[:, 3], "lmtest::coeftest(fit)[, 4]"),
    ("coefci", "glm", lambda fit: pycal.coefci(fit), "lmtest::coefci(fit)"),
    ("lrtest", "glm", lambda fit: pycal.lrtest(fit)["LogLik"], "lmtest::lrtest(fit)$LogLik"),
    ("waldtest", "lm", lambda fit: pycal.waldtest(fit)["F"].iloc[1], "lmtest::waldtest(fit)$F[2]"),
    ("bptest", "lm", lambda fit: pycal.bptest(fit).statistic, "lmtest::bptest(fit)$statistic"),
    ("ncv_test", "lm", lambda fit: pycal.ncv_test(fit).statistic, "car::ncvTest(fit)$ChiSquare"),
    ("outlier_test", "lm", lambda fit: pycal.outlier_test(fit).iloc[:, 0], "car::outlierTest(fit)$rstudent"),
    (
        "linear_hypothesis",
        "glm",
        lambda fit: pycal.linear_hypothesis(fit, "x1 = x2")["Chisq"].iloc[1],
        'car::linearHypothesis(fit, "x1 = x2")$Chisq[2]',
    ),
    (
        "delta_method",
        "glm",
        lambda fit: pycal.delta_method(fit, "x1 / x2")["SE"],
        'car::deltaMethod(fit, "x1 / x2")$SE',
    ),
)

ROWS = (
    *_rows("lm"),
    *_rows("glm"),
    *(_row(*test) for test in _TESTS),
    _row(
        "emtrends",
        "lm",
        lambda fit: pycal.emtrends(fit, "g", "x1").table["SE"],
        'summary(emmeans::emtrends(fit, "g", "x1"))$SE',
        "g * x1 + x2",
    ),
)
