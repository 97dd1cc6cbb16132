"""polr and vglm, and what their fits offer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row

LEVELS = ("a", "b", "c", "d", "e")
# One step of Fisher scoring for the larger model, from the smaller.
_SCORE_TEST = """
step <- suppressWarnings(
  vglm(y ~ ., cumulative, data, etastart = predict(fit), maxit = 1, half.stepsizing = FALSE)
)
slopes <- coef(fit, matrix = TRUE)
change <- coef(step) - c(t(slopes))
drop(change %*% solve(vcov(step), change))
"""


def make(rng: np.random.Generator, n: int, width: int = 10, ordered: bool = True) -> dict[str, Any]:
    x = rng.normal(size=(n, width))
    latent = x @ np.linspace(-0.5, 0.5, width) + rng.logistic(size=n)
    y = pd.Categorical.from_codes(np.searchsorted([-1.5, -0.5, 0.5, 1.5], latent), LEVELS, ordered=ordered)
    return {"data": pd.DataFrame({"y": y, **{f"x{j}": x[:, j] for j in range(width)}})}


def slopes(fit: Any) -> np.ndarray:
    """The coefficients, once the standard errors have been computed too."""
    assert fit.std_errors.notna().all()
    return fit.coefficients.to_numpy()


def statsmodels_ordered(data: pd.DataFrame) -> np.ndarray:
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    fit = OrderedModel(data["y"], data.drop(columns="y"), distr="logit").fit(method="bfgs", disp=False)
    return fit.params.to_numpy()[: data.shape[1] - 1]


def scikit_learn_multinomial(data: pd.DataFrame) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(
        data.drop(columns="y"), data["y"].cat.codes
    )
    table = np.column_stack([model.intercept_, model.coef_])
    return (table[:-1] - table[-1]).T.ravel()


def polr_row(method: str) -> Row:
    return Row(
        f"polr {method}",
        (100, 10_000),
        make,
        lambda data: slopes(pycal.polr("y ~ .", data, method=method)),
        f'fit <- MASS::polr(y ~ ., data, method = "{method}", Hess = TRUE); vcov(fit); unname(coef(fit))',
        digits=0.3 if method == "cauchit" else 1,  # R stops early, and its cauchit is biased.
    )


def vglm_row(family: str, parallel: bool) -> Row:
    return Row(
        f"vglm {family}" + ", parallel" * parallel,
        (100, 10_000),
        partial(make, width=4),
        lambda data: slopes(pycal.vglm("y ~ .", data, family, parallel=parallel)),
        f"fit <- vglm(y ~ ., {family}(parallel = {str(parallel).upper()}), data)\n"
        "vcov(fit); unname(coef(fit))",
        r_prepare="library(VGAM)",
    )


def on_polr(name: str, call: Callable[..., Any], r: str, sizes: tuple[int, ...], digits: float) -> Row:
    return Row(
        f"polr {name}",
        sizes,
        partial(make, width=3),
        call,
        r,
        prepare=lambda data: {"fit": pycal.polr("y ~ .", data)},
        r_prepare="library(MASS); fit <- polr(y ~ x0 + x1 + x2, data, Hess = TRUE)",
        digits=digits,
    )


def on_vglm(name: str, call: Callable[..., Any], r: str) -> Row:
    return Row(
        f"vglm {name}",
        (100, 10_000),
        partial(make, width=3, ordered=False),
        call,
        r,
        prepare=lambda data: {"fit": pycal.vglm("y ~ .", data, "multinomial")},
        r_prepare="library(VGAM); fit <- vglm(y ~ x0 + x1 + x2, multinomial, data)",
        digits=6,
    )


ROWS = (
    Row(
        "polr logistic",
        (100, 10_000, 100_000),
        make,
        lambda data: slopes(pycal.polr("y ~ .", data)),
        "fit <- MASS::polr(y ~ ., data, Hess = TRUE); vcov(fit); unname(coef(fit))",
        r_prepare="library(rms); model <- reformulate(names(data)[-1], 'y')",
        peers={"statsmodels": statsmodels_ordered},
        r_peers={"rms::orm": "fit <- orm(model, data); vcov(fit); unname(coef(fit))[-(1:4)]"},
        goals={"rms::orm": 10},
        digits=2,  # R's default optimiser stops early; the suites hold the digits.
    ),
    *map(polr_row, ("probit", "loglog", "cloglog", "cauchit")),
    Row(
        "vglm multinomial",
        (100, 10_000, 100_000),
        partial(make, ordered=False),
        lambda data: slopes(pycal.vglm("y ~ .", data, "multinomial")),
        "fit <- vglm(y ~ ., multinomial, data); vcov(fit); unname(coef(fit))",
        r_prepare="library(VGAM)",
        peers={"scikit-learn": scikit_learn_multinomial},
        goals={"scikit-learn": 7},
    ),
    Row(
        "polr logistic, beside rms::orm",
        (1_000_000,),
        make,
        lambda data: slopes(pycal.polr("y ~ .", data)),
        "fit <- orm(model, data); vcov(fit); unname(coef(fit))[-(1:4)]",
        r_prepare="library(rms); model <- reformulate(names(data)[-1], 'y')",
        digits=6,
    ),
    Row(
        "vglm cumulative, parallel, beside rms::orm",
        (1_000_000,),
        make,
        lambda data: -slopes(pycal.vglm("y ~ .", data, "cumulative", parallel=True))[4:],
        "fit <- orm(model, data); vcov(fit); unname(coef(fit))[-(1:4)]",
        r_prepare="library(rms); model <- reformulate(names(data)[-1], 'y')",
        digits=4,  # Fisher scoring stops at VGAM's rule, and orm takes Newton's steps.
    ),
    vglm_row("cumulative", parallel=True),
    vglm_row("acat", parallel=False),
    vglm_row("cratio", parallel=False),
    vglm_row("sratio", parallel=True),
    on_polr(
        "predict",
        lambda data, fit: fit.predict(data, type="probs")["c"].to_numpy(),
        'unname(predict(fit, data, type = "probs")[, "c"])',
        (100, 10_000),
        3,
    ),
    on_polr(
        "confint",
        lambda data, fit: fit.confint().to_numpy()[:, 0],
        "unname(confint(fit)[, 1])",
        (100, 10_000),
        1,
    ),
    on_polr(
        "drop1", lambda data, fit: pycal.drop1(fit)["AIC"].to_numpy(), "drop1(fit)$AIC", (100, 10_000), 6
    ),
    Row(
        "proportional_odds_test",
        (100, 10_000),
        partial(make, width=3),
        lambda data, fit: pycal.proportional_odds_test(fit).statistic,
        _SCORE_TEST,
        prepare=lambda data: {"fit": pycal.polr("y ~ .", data)},
        r_prepare="library(VGAM); fit <- vglm(y ~ ., cumulative(parallel = TRUE), data, epsilon = 1e-13)",
        digits=4,
    ),
    on_vglm(
        "predict",
        lambda data, fit: fit.predict(data, type="response")["c"].to_numpy(),
        'unname(predict(fit, data, type = "response")[, "c"])',
    ),
    on_vglm(
        "summary",
        lambda data, fit: fit.summary().coefficients["Std. Error"].to_numpy(),
        "capture.output(summary(fit, HDEtest = TRUE)); unname(sqrt(diag(vcov(fit))))",
    ),
    on_vglm(
        "Pearson residuals",
        lambda data, fit: fit.residuals("pearson").to_numpy()[:, 0],
        'unname(residuals(fit, "pearson")[, 1])',
    ),
    on_vglm(
        "anova", lambda data, fit: pycal.anova(fit)["Resid. Dev"].to_numpy(), 'anova(fit)[["Resid. Dev"]]'
    ),
)
