"""The recorded cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import pycal_fixtures
from rparity.audit.suite import Case, Inputs, Quantity

_INTERPOLATED = (
    Quantity(
        "residuals", floor=1, reason="they interpolate between simulations, which carry the fit's rounding"
    ),
)


def model_inputs(data: str | pd.DataFrame, formula: str, family: str, **options: Any) -> Inputs:
    frame = pycal_fixtures.load(data) if isinstance(data, str) else data
    return {"data": frame, "formula": formula, "family": family, **options}


def _models() -> dict[str, Inputs]:
    menarche = pycal_fixtures.load("menarche")
    menarche = menarche.assign(
        share=menarche["Menarche"] / menarche["Total"], rest=menarche["Total"] - menarche["Menarche"]
    )
    return {
        "challenger": model_inputs("challenger", "y ~ x", "binomial"),
        "lm": model_inputs("cars", "dist ~ speed", "lm"),
        "binomial counts": model_inputs(menarche, "cbind(Menarche, rest) ~ Age", "binomial", link="probit"),
        "poisson": model_inputs("warpbreaks", "breaks ~ wool + tension", "poisson"),
        "small counts": model_inputs("mtcars", "carb ~ hp", "poisson"),
        "gamma": model_inputs("trees", "Volume ~ Girth + Height", "Gamma", link="log"),
        "negative binomial": model_inputs("quine", "Days ~ Eth + Age", "negative.binomial"),
        "weighted lm": model_inputs("mtcars", "mpg ~ wt", "lm", weights="cyl"),
        "proportions": model_inputs(menarche, "share ~ Age", "binomial", weights="Total"),
    }


def model_cases() -> Iterator[Case]:
    models = _models()
    challenger, breaks = models["challenger"], models["poisson"]
    yield Case("challenger, as published", {**challenger, "n": 10_000, "seed": 142857})
    for name, inputs in models.items():
        yield Case(name, inputs)
    for name, inputs in list(models.items())[:7]:
        yield Case(f"{name}, traditional", {**inputs, "method": "traditional", "n": 50}, _INTERPOLATED)
        yield Case(f"{name}, refit", {**inputs, "refit": True, "n": 25}, _INTERPOLATED)
    yield Case("weighted lm, refit", {**models["weighted lm"], "refit": True, "n": 25}, _INTERPOLATED)
    yield Case("factor outcome, missing values", model_inputs("pima_tr2", "type ~ glu + bmi", "binomial"))
    yield Case("weighted factor outcome", model_inputs("housing", "Cont ~ Type", "binomial", weights="Freq"))
    yield Case("one factor", model_inputs("birthwt", "low ~ smoke", "binomial"))
    yield Case(
        "over 500 rows", model_inputs(pycal_fixtures.load("default")[:1500], "default ~ balance", "binomial")
    )
    yield Case("offset", model_inputs("insurance", "Claims ~ Group + offset(log(Holders))", "poisson"))
    yield Case("weighted poisson", {**models["small counts"], "weights": "gear"})
    yield Case("weighted gamma", model_inputs("mtcars", "mpg ~ wt", "Gamma", weights="gear"))
    yield Case("gaussian glm", model_inputs("airquality", "Ozone ~ Temp", "gaussian", link="log"))
    yield Case(
        "integer lm", {**models["lm"], "integer_response": True, "method": "traditional"}, _INTERPOLATED
    )
    yield Case("greater, upper", {**breaks, "alternative": "greater", "margin": "upper", "n_boot": 100})
    yield Case(
        "less, lower", {**breaks, "alternative": "less", "margin": "lower", "outlier_type": "binomial"}
    )
    yield Case("bootstrapped lm", {**models["lm"], "outlier_type": "bootstrap", "n": 20, "n_boot": 100})
    yield Case("grouped", {**challenger, "group": challenger["data"]["x"].to_numpy() // 5})
    yield Case("group means", {**breaks, "group": np.arange(54) % 7, "aggregate_by": "mean"})
    yield Case("selected", {**breaks, "sel": np.arange(54) % 3 > 0, "method": "traditional"}, _INTERPOLATED)
    separated = pd.DataFrame({"y": [0.0, 1, 0], "x": [0.126, -0.132, 0.64]})
    yield Case("separated", model_inputs(separated, "y ~ x", "binomial", n=3))
    yield Case(
        "separated and aliased, refit",
        model_inputs(separated.assign(z=2 * separated["x"]), "y ~ z + x", "binomial", n=3, refit=True),
    )
    few = pd.DataFrame(
        {"y": [13, 0, 0, 7, 1, 2, 0], "x": [0.126, 0.64, 0.947, -0.704, -1.265, -0.623, 0.041]}
    )
    yield Case(
        "theta still moving, refit", model_inputs(few, "y ~ x", "negative.binomial", n=5, refit=True, seed=0)
    )
    yield Case("quasi family", {**breaks, "family": "quasipoisson"}, refused=True)
    yield Case("zero weights", {**models["weighted lm"], "weights": "am"}, refused=True)
    yield Case("fractional trials", model_inputs("mtcars", "am ~ hp", "binomial", weights="wt"), refused=True)
    yield Case("one simulation", {**challenger, "n": 1}, refused=True)


def simulation_cases() -> Iterator[Case]:
    rng = np.random.default_rng(8)
    means = rng.uniform(0.5, 6, 40).round(2)
    counts = {"simulated": rng.poisson(means[:, None], (40, 60)), "observed": rng.poisson(means * 1.2)}
    amounts = {
        "simulated": rng.gamma(means[:, None], 1, (40, 60)).round(2),
        "observed": rng.gamma(means).round(2),
    }
    yield Case("counts", {**counts, "fitted": means, "integer_response": True})
    yield Case(
        "counts taken for continuous", {**counts, "method": "traditional", "outlier_type": "bootstrap"}
    )
    sparse = {
        "simulated": np.arange(18.0).reshape(6, 3) ** 2 // 5,
        "observed": np.array([1, 3, 9, 20, 30, 50.0]),
    }
    yield Case("ties that grouping removes", {**sparse, "group": np.arange(6) % 3, "method": "traditional"})
    tenths = {"simulated": rng.integers(-3, 4, (40, 60)) / 10, "observed": rng.integers(-3, 4, 40) / 10}
    yield Case("sums of decimals", {**tenths, "group": np.arange(40) % 8})
    yield Case("amounts", amounts)
    yield Case("tied amounts, traditional", {**amounts, "method": "traditional", "outlier_type": "bootstrap"})
    yield Case("group maxima", {**counts, "group": np.arange(40) % 9, "aggregate_by": "max"})
    high = {"simulated": np.tile(np.arange(4.0), (3, 1)), "observed": np.array([9, 8, 2.5])}
    yield Case("no distance on one side", {**high, "alternative": "greater"})
    yield Case("wrong length", {**counts, "observed": means[:-1]}, refused=True)
