"""loess, lowess, density, cdplot and the calibration curves."""

from typing import Any

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row

_AT = np.linspace(-1, 1, 9)


def _scatter(rng: np.random.Generator, n: int) -> dict[str, Any]:
    x, z = rng.normal(size=(2, n))
    return {"d": pd.DataFrame({"x": x, "z": z, "y": 3 + np.sin(2 * x) + z / 4 + rng.normal(0, 0.3, n)})}


def _outcomes(rng: np.random.Generator, n: int) -> dict[str, Any]:
    x = rng.normal(size=n)
    y = (x + rng.logistic(size=n) > 0).astype(int)
    return {"x": x, "y": y * 1.0, "p": 1 / (1 + np.exp(-x)), "g": pd.Categorical.from_codes(y, ["no", "yes"])}


def _loess(name: str, sizes: tuple[int, ...], formula: str, goal: float = 2, **options: Any) -> Row:
    def run(d: pd.DataFrame) -> list[float]:
        fit = pycal.loess(formula, d, **options)
        return [*fit.fitted_values.to_numpy()[:20], fit.s, fit.enp]

    arguments = "".join(f", {key.replace('_', '.')} = {value!r}" for key, value in options.items())
    r = f"fit <- loess({formula}, d{arguments}); unname(c(fitted(fit)[1:20], fit$s, fit$enp))"
    return Row(name, sizes, _scatter, run, r, goals={"R": goal} if goal != 2 else {})


def _statsmodels_lowess(d: pd.DataFrame) -> np.ndarray:
    from statsmodels.nonparametric.smoothers_lowess import lowess

    return lowess(d["y"], d["x"], it=0, delta=0.01 * np.ptp(d["x"]))[:: len(d) // 20, 1]


def _bandwidth(rule: str, r_name: str) -> Row:
    return Row(
        f"bw_{rule}",
        (100, 10_000, 1_000_000),
        _outcomes,
        lambda x, **_: getattr(pycal, f"bw_{rule}")(x),
        f"suppressWarnings({r_name}(x))",
    )


ROWS = (
    _loess("loess degree 1", (100, 10_000, 100_000), "y ~ x", goal=100, degree=1),
    # R's exact trace would take a quarter of an hour at a million rows.
    _loess("loess, approximate trace", (100_000, 1_000_000), "y ~ x", trace_hat="approximate"),
    _loess("loess, robust", (100, 10_000), "y ~ x", family="symmetric"),
    _loess("loess, two predictors", (100, 10_000), "y ~ x + z"),
    _loess("loess, direct", (100, 5_000), "y ~ x", surface="direct"),
    Row(
        "loess standard errors",
        (100, 3_000),
        _scatter,
        lambda fit, **_: fit.predict(se_fit=True)["se_fit"].to_numpy(),
        "unname(predict(fit, se = TRUE)$se.fit)",
        prepare=lambda d: {"fit": pycal.loess("y ~ x", d)},
        r_prepare="fit <- loess(y ~ x, d)",
    ),
    Row(
        "lowess, iter = 0",
        (100, 10_000, 1_000_000),
        _scatter,
        lambda d: pycal.lowess(d["x"], d["y"], iter=0).y[:: len(d) // 20],
        "lowess(d$x, d$y, iter = 0)$y[seq(1, nrow(d), nrow(d) %/% 20)]",
        peers={"statsmodels": _statsmodels_lowess},
        goals={"statsmodels": 4},
    ),
    Row(
        "lowess, robust",
        (100, 10_000),
        _scatter,
        lambda d: pycal.lowess(d["x"], d["y"]).y,
        "lowess(d$x, d$y)$y",
    ),
    Row(
        "density",
        (100, 10_000, 1_000_000),
        _outcomes,
        lambda x, **_: pycal.density(x).y[200:300],
        "density(x)$y[201:300]",
    ),
    _bandwidth("sj", "bw.SJ"),
    _bandwidth("ucv", "bw.ucv"),
    Row(
        "cdplot with SJ",
        (100, 10_000, 1_000_000),
        _outcomes,
        lambda x, g, **_: pycal.cdplot(x, g, bw="SJ").probability("yes", _AT),
        'cdplot(x, g, bw = "SJ", plot = FALSE)$yes(seq(-1, 1, length.out = 9))',
        goals={"R": 10},
    ),
    Row(
        "loess_calibration",
        (100, 10_000, 1_000_000),
        _outcomes,
        lambda y, p, **_: pycal.loess_calibration(y, p).objective,
        'sum((fitted(loess(y ~ qlogis(p), degree = 1, statistics = "none")) - p)^2)',
    ),
    Row(
        "kernel_calibration",
        (100, 10_000, 1_000_000),
        _outcomes,
        lambda y, p, **_: pycal.kernel_calibration(y, p).objective,
        'eta <- qlogis(p); sum((cdplot(eta, factor(y), bw = "SJ", plot = FALSE)[["1"]](eta) - p)^2)',
    ),
)
