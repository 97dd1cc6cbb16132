"""lrm, calibrate, validate and val_prob, beside R's rms package."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row

_SIZES = (100, 10_000, 1_000_000)
_LOAD = "library(rms); options(showprogress = FALSE); formula <- as.formula(formula)"
_FITTED = f"{_LOAD}; fit <- lrm(formula, data, x = TRUE, y = TRUE)"
# pycal finds the limits of the data in each call, so R does too.
_DATADIST = "options(datadist = datadist(data)); "
_LP, _R_LP = np.linspace(-1, 1, 1000), "seq(-1, 1, length.out = 1000)"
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


def _graded(rng: np.random.Generator, n: int) -> dict[str, Any]:
    return _study(rng, n, 5, cuts=(-1, 0, 1))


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


def _after(
    name: str,
    work: Callable[..., Any],
    code: str,
    make: Any = _splines,
    model: str = "lrm",
    sizes: tuple[int, ...] = (100, 10_000),
    **options: float,
) -> Row:
    """Work on a finished fit. Each run gets a copy of it without the values that earlier runs cached."""
    written = "".join(f", {name} = {value}" for name, value in options.items())
    return Row(
        name,
        sizes,
        make,
        lambda fit, **_: work(replace(fit, solution=replace(fit.solution))),
        code,
        lambda data, formula: {"fit": getattr(pycal, model)(formula, data, **options)},
        f"{_LOAD}; fit <- {model}(formula, data, x = TRUE, y = TRUE{written})",
    )


ROWS = (
    Row(
        "lrm, 20 predictors",
        (1_000_000,),
        partial(_study, p=20),
        _estimates,
        _ESTIMATES,
        r_prepare=_LOAD,
        goals={"R": 30},
    ),
    _resampled("calibrate, Challenger, B = 10000", "calibrate", 23, _challenger, 10_000, 150),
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
        (100, 10_000),
        _continuous,
        lambda data, formula: _slopes_and_rho(pycal.orm(formula, data)),
        "fit <- orm(formula, data); unname(c(tail(coef(fit), 5), fit$stats['rho']))",
        r_prepare=_LOAD,
    ),
    Row(
        "ols",
        (100, 10_000),
        _continuous,
        lambda data, formula: pycal.ols(formula, data).stats.to_numpy(),
        "unname(ols(formula, data)$stats)",
        r_prepare=_LOAD,
    ),
    _after("effects", lambda fit: pycal.effects(fit).table["Effect"], f"{_DATADIST}summary(fit)[, 'Effect']"),
    _after(
        "predict_grid",
        lambda fit: pycal.predict_grid(fit, "x0").table["upper"],
        f"{_DATADIST}Predict(fit, x0)$upper",
    ),
    _after(
        "contrast",
        lambda fit: pycal.contrast(fit, {"x0": 1}, {"x0": 0}).table["S.E."],
        f"{_DATADIST}contrast(fit, list(x0 = 1), list(x0 = 0))$SE",
    ),
    _after(
        "nomogram",
        lambda fit: pycal.nomogram(fit).points_per_unit,
        f"{_DATADIST}attr(nomogram(fit), 'info')$sc",
        partial(_study, p=4),
    ),
    _after("robcov", lambda fit: pycal.robcov(fit).std_errors, "sqrt(diag(robcov(fit)$var))"),
    _after(
        "fastbw",
        lambda fit: pycal.fastbw(fit).table["Chi-Sq"],
        "fastbw(fit)$result[, 'Chi-Sq']",
        _some_useless,
    ),
    _after(
        "pentrace",
        lambda fit: pycal.pentrace(fit, [1, 2, 4]).table["df"],
        "pentrace(fit, c(1, 2, 4))$results.all$df",
    ),
    _after("gof_test", lambda fit: pycal.gof_test(fit).p_value, "residuals(fit, 'gof')[['P']]"),
    _after(
        "effective_df",
        lambda fit: pycal.effective_df(fit)["Penalized"],
        "capture.output(found <- effective.df(fit)); found[, 'Penalized']",
        penalty=2,
    ),
    *(
        _after(f"{name} of orm", work, code, _graded, "orm")
        for name, work, code in (
            ("Mean", lambda fit: pycal.Mean(fit)(_LP), f"Mean(fit)({_R_LP})"),
            ("Quantile", lambda fit: pycal.Quantile(fit)(0.5, _LP), f"Quantile(fit)(0.5, {_R_LP})"),
            ("ExProb", lambda fit: pycal.ExProb(fit)(_LP, 2), f"ExProb(fit)({_R_LP}, y = 2)"),
        )
    ),
    *(
        _after(
            f"{name} of {kind}",
            lambda fit, name=name: getattr(pycal, name)(fit, seed=1).table["optimism"],
            f"set.seed(1); {name}(fit)[, 'optimism']",
            make,
            model,
            sizes=(100, 5000),
        )
        for name, kind, model, make in (
            ("validate", "ordinal lrm", "lrm", _graded),
            ("calibrate", "ordinal lrm", "lrm", _graded),
            ("validate", "orm", "orm", _graded),
            ("validate", "ols", "ols", _continuous),
            ("calibrate", "ols", "ols", _continuous),
        )
    ),
    *(
        _after(
            f"bootcov of {model}",
            lambda fit: pycal.bootcov(fit, B=40, seed=1).std_errors,
            "sqrt(diag(bootcov(fit, B = 40, seed = 1)$var))",
            make,
            model,
            sizes=(100, 5000),
        )
        for model, make in (("ols", _continuous), ("orm", _graded))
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
