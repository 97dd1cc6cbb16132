"""lrm, calibrate, validate and val_prob, beside R's rms package."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row

_SIZES = (100, 10_000, 1_000_000)
_LOAD = "library(rms); options(showprogress = FALSE); formula <- as.formula(formula)"
_FITTED = f"{_LOAD}; fit <- lrm(formula, data, x = TRUE, y = TRUE)"
_ESTIMATES = "fit <- lrm(formula, data); unname(c(coef(fit), sqrt(diag(vcov(fit))), fit$stats['Dxy']))"


def _study(rng: np.random.Generator, n: int, p: int, cuts: tuple[float, ...] = (0.3,)) -> dict[str, Any]:
    x = rng.normal(size=(p, n))
    data = pd.DataFrame({f"x{j}": column for j, column in enumerate(x)})
    formula = "y ~ " + " + ".join(data)
    data["y"] = np.digitize(np.linspace(0.1, 0.5, p) @ x + rng.logistic(size=n), cuts)
    return {"data": data, "formula": formula}


def _splines(rng: np.random.Generator, n: int) -> dict[str, Any]:
    return _study(rng, n, 3) | {"formula": "y ~ rcs(x0, 4) * x1 + x2"}


def _some_useless(rng: np.random.Generator, n: int) -> dict[str, Any]:
    """Ten predictors that matter and five that do not."""
    data = _study(rng, n, 10)["data"].assign(**{f"z{j}": rng.normal(size=n) for j in range(5)})
    return {"data": data, "formula": "y ~ " + " + ".join(data.columns.drop("y"))}


def _continuous(rng: np.random.Generator, n: int) -> dict[str, Any]:
    study = _study(rng, n, 5)
    study["data"]["y"] = (study["data"]["x4"] + rng.logistic(size=n)).round(6)
    return study


def _slopes_and_rho(fit: pycal.OrmFit) -> np.ndarray:
    return np.append(fit.estimates[-5:], fit.stats["rho"])


def _challenger(rng: np.random.Generator, n: int) -> dict[str, Any]:
    return {"data": pycal.datasets.load("challenger"), "formula": "y ~ x"}


def _predictions(rng: np.random.Generator, n: int) -> dict[str, Any]:
    p = rng.beta(2, 3, n)
    return {"p": p, "y": (rng.random(n) < p**1.3).astype(float)}


def _estimates(data: pd.DataFrame, formula: str) -> np.ndarray:
    fit = pycal.lrm(formula, data)
    return np.r_[fit.coefficients, fit.std_errors, fit.stats["Dxy"]]


def _fitted(data: pd.DataFrame, formula: str) -> dict[str, Any]:
    return {"fit": pycal.lrm(formula, data)}


def _resampled(name: str, resampler: str, n: int, make: Any, B: int, goal: float) -> Row:
    return Row(
        name,
        (n,),
        make,
        lambda fit, **_: getattr(pycal, resampler)(fit, B=B, seed=1).table["optimism"].to_numpy(),
        f"set.seed(1); unname({resampler}(fit, B = {B})[, 'optimism'])",
        prepare=_fitted,
        r_prepare=_FITTED,
        goals={"R": goal},
    )


ROWS = (
    Row(
        "lrm, 20 predictors",
        (1_000_000,),
        partial(_study, p=20),
        _estimates,
        _ESTIMATES,
        r_prepare=_LOAD,
        goals={"R": 15},
    ),
    _resampled("calibrate, Challenger, B = 10000", "calibrate", 23, _challenger, 10_000, 100),
    _resampled("calibrate, 10 predictors, B = 200", "calibrate", 5000, partial(_study, p=10), 200, 60),
    _resampled("validate, 10 predictors, B = 200", "validate", 5000, partial(_study, p=10), 200, 60),
    Row(
        "validate with bw, 15 predictors, B = 200",
        (5000,),
        _some_useless,
        lambda fit, **_: pycal.validate(fit, B=200, bw=True, seed=1).table["optimism"].to_numpy(),
        "set.seed(1); capture.output(v <- validate(fit, B = 200, bw = TRUE)); unname(v[, 'optimism'])",
        prepare=_fitted,
        r_prepare=_FITTED,
        goals={"R": 40},
    ),
    Row(
        "bootcov, 15 predictors, B = 200",
        (5000,),
        _some_useless,
        lambda fit, **_: pycal.bootcov(fit, B=200, seed=1).std_errors.to_numpy(),
        "unname(sqrt(diag(bootcov(fit, B = 200, seed = 1)$var)))",
        prepare=_fitted,
        r_prepare=_FITTED,
        goals={"R": 40},
    ),
    Row(
        "orm, every response distinct",
        (1000, 100_000),
        _continuous,
        lambda data, formula: _slopes_and_rho(pycal.orm(formula, data)),
        "fit <- orm(formula, data); unname(c(tail(coef(fit), 5), fit$stats['rho']))",
        r_prepare=_LOAD,
    ),
    Row(
        "ols",
        (100, 100_000),
        _continuous,
        lambda data, formula: pycal.ols(formula, data).stats.to_numpy(),
        "unname(ols(formula, data)$stats)",
        r_prepare=_LOAD,
    ),
    Row(
        "effects",
        (100, 10_000),
        _splines,
        lambda fit, **_: pycal.effects(fit).table["Effect"].to_numpy(),
        "options(datadist = datadist(data)); unname(summary(fit)[, 'Effect'])",
        prepare=_fitted,
        r_prepare=_FITTED,
    ),
    Row("lrm, splines", _SIZES, _splines, _estimates, _ESTIMATES, r_prepare=_LOAD),
    Row(
        "lrm, ordinal",
        _SIZES,
        partial(_study, p=5, cuts=(-1, 0, 1, 2)),
        _estimates,
        _ESTIMATES,
        r_prepare=_LOAD,
    ),
    Row(
        "lrm, anova",
        (100, 10_000),
        _splines,
        lambda fit, **_: pycal.anova(fit)["Chi-Square"].to_numpy(),
        "unname(anova(fit)[, 1])",
        prepare=_fitted,
        r_prepare=_FITTED,
    ),
    Row(
        "lrm, predict",
        _SIZES,
        _splines,
        lambda fit, data, **_: fit.predict(data, type="fitted").to_numpy(),
        "unname(predict(fit, data, type = 'fitted'))",
        prepare=_fitted,
        r_prepare=_FITTED,
    ),
    Row(
        "val_prob",
        (100, 10_000),
        _predictions,
        lambda p, y: pycal.val_prob(p, y)[["Dxy", "Intercept", "Slope", "E90"]].to_numpy(),
        "unname(val.prob(p, y, pl = FALSE)[c('Dxy', 'Intercept', 'Slope', 'E90')])",
        r_prepare="library(rms)",
    ),
)
