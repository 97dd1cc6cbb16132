"""Selection, robust errors, car's tests, influence and marginal means, on finished fits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row

_SIZES = (200, 5000, 200_000)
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
    few, factor = {"sizes": _SIZES[:2]}, f"g + {_NUMBERS}"
    goal = {"goals": {"R": 15}} if model == "glm" else {}
    return (
        _row(
            "step",
            model,
            lambda fit: pycal.step(fit).coefficients,
            "coef(step(fit, trace = 0))",
            **few,
            **goal,
        ),
        _row(
            "add1",
            model,
            lambda fit: pycal.add1(fit, f"~ {_NUMBERS}")["AIC"],
            f"add1(fit, ~ {_NUMBERS})$AIC",
            "x1 + x2 + x3",
            **few,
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
            lambda fit: pycal.anova(fit, type=2)["Df"],
            "car::Anova(fit)$Df",
            factor,
            **few,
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


ROWS = (*_rows("lm"), *_rows("glm"))
