"""DHARMa's residuals and tests, and the heat map statistic."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import pycal
from benchmarks.harness import Row
from rparity.suites.heatmap_fit import SUITES as HEATMAP_SUITES

_OUTCOMES: dict[str, Callable[[np.random.Generator, np.ndarray], np.ndarray]] = {
    "binomial": lambda rng, eta: (eta + rng.logistic(size=eta.size) > 0).astype(float),
    "poisson": lambda rng, eta: rng.poisson(np.exp(0.5 + eta / 3)).astype(float),
    "gaussian": lambda rng, eta: rng.normal(eta),
    "Gamma": lambda rng, eta: rng.gamma(4, 1 / (8 + eta)),
    "negative.binomial": lambda rng, eta: rng.negative_binomial(2, 1 / (1 + np.exp(eta / 2))).astype(float),
}
_R_FIT = """
library(DHARMa)
set.seed(1)
fit <- if (family == "negative.binomial") MASS::glm.nb(y ~ x, d) else eval(bquote(glm(y ~ x, .(family), d)))
"""


def _data(family: str) -> Callable[[np.random.Generator, int], dict[str, Any]]:
    def make(rng: np.random.Generator, n: int) -> dict[str, Any]:
        x = rng.normal(size=n)
        return {"d": pd.DataFrame({"x": x, "y": _OUTCOMES[family](rng, 0.8 * x)}), "family": family}

    return make


def _placed(rng: np.random.Generator, n: int) -> dict[str, Any]:
    made = _data("binomial")(rng, n)
    return made | {"d": made["d"].assign(u=rng.random(n), v=rng.random(n))}


def _fit(d: pd.DataFrame, family: str) -> dict[str, Any]:
    if family == "negative.binomial":
        return {"fit": pycal.glm_nb("y ~ x", d)}
    return {"fit": pycal.glm("y ~ x", d, family=family)}


def _residuals(name: str, family: str, sizes: tuple[int, ...], r_options: str = "", **options: Any) -> Row:
    return Row(
        name=name,
        sizes=sizes,
        make=_data(family),
        prepare=_fit,
        r_prepare=_R_FIT,
        pycal=lambda fit, **_: pycal.simulate_residuals(fit, **options).scaled_residuals.to_numpy(),
        r=f"simulateResiduals(fit{r_options})$scaledResiduals",
        goals={"R": 200 if family == "binomial" else 20} if sizes[-1] == 100_000 else {},
    )


def _test(name: str, r_name: str, sizes: tuple[int, ...] = (100, 10_000), atol: float = 0.0) -> Row:
    return Row(
        name=name,
        sizes=sizes,
        make=_data("binomial"),
        prepare=lambda d, family: {"sim": pycal.simulate_residuals(_fit(d, family)["fit"])},
        r_prepare=f"{_R_FIT}sim <- simulateResiduals(fit)",
        pycal=lambda sim, **_: getattr(sim, name)().p_value,
        r=f"set.seed(123); {r_name}(sim, plot = FALSE)$p.value",
        atol=atol,
    )


def _predictions(rng: np.random.Generator, n: int) -> dict[str, Any]:
    p = rng.beta(2, 2, n)
    return {
        "y": (rng.random(n) < p).astype(float),
        "p": p,
        "formula": None,
        "span": "aicc",
        "reps": 1000,
        "seed": 1,
    }


def _autocorrelation(kind: str, by: tuple[str, ...], sizes: tuple[int, ...]) -> Row:
    name, columns = f"test_{kind}_autocorrelation", ", ".join(f"d${column}" for column in by)
    return Row(
        name=name,
        sizes=sizes,
        make=_placed,
        prepare=lambda d, family: {"sim": pycal.simulate_residuals(_fit(d, family)["fit"])},
        r_prepare=f"{_R_FIT}sim <- simulateResiduals(fit)",
        pycal=lambda sim, d, **_: getattr(sim, name)(*(d[column] for column in by)).p_value,
        r=f"test{kind.title()}Autocorrelation(sim, {columns}, plot = FALSE)$p.value",
        digits=4,
    )


ROWS = (
    _residuals("simulate_residuals", "binomial", (100, 10_000, 100_000)),
    _residuals("simulate_residuals poisson", "poisson", (100, 10_000, 100_000)),
    *(_residuals(f"simulate_residuals {each}", each, (100, 10_000)) for each in list(_OUTCOMES)[2:]),
    _residuals(
        "simulate_residuals traditional", "poisson", (100, 10_000), ', method = "trad"', method="trad"
    ),
    _residuals("simulate_residuals refit", "poisson", (100, 10_000), ", refit = TRUE", refit=True),
    _test("test_uniformity", "testUniformity"),
    _test("test_dispersion", "testDispersion"),
    _test("test_outliers", "testOutliers"),
    _test("test_zero_inflation", "testZeroInflation"),
    _autocorrelation("temporal", ("u",), (100, 10_000)),
    _autocorrelation("spatial", ("u", "v"), (100, 2000)),
    # On about one data set in fifty, rounding moves R's own p-value by a few hundredths.
    _test("test_quantiles", "testQuantiles", (100, 2000), atol=0.05),
    Row(
        name="heatmap_fit",
        sizes=(100, 2000),
        make=_predictions,
        pycal=lambda y, p, **_: pycal.heatmap_fit(y, p, seed=1).points["p_value"].to_numpy(),
        r=f"local({{{HEATMAP_SUITES[0].r_code}}})$p_values",
    ),
)
