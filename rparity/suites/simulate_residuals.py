"""DHARMa's scaled residuals and their tests: from a model, from given simulations, and regrouped."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import pycal_fixtures
from rparity.audit.suite import Case, Inputs, Model, Quantity, Suite

# DHARMa discards a uniform if the process has never drawn one, hence the first set.seed.
_FROM_MODEL = """
library(DHARMa)
set.seed(1)
call <- switch(family, lm = quote(lm()), negative.binomial = quote(MASS::glm.nb()),
               bquote(glm(family = .(call(family)))))
call$formula <- as.formula(formula)
call$data <- quote(data)
if (!is.null(link)) call$family$link <- link
if (!is.null(weights)) {
  prior <- data[[weights]]
  call$weights <- quote(prior)
}
fit <- eval(call)
sim <- simulateResiduals(fit, n = n, refit = refit, integerResponse = integer_response, seed = seed,
                         method = method)
pearson <- suppressMessages(testDispersion(sim, alternative, type = "PearsonChisq"))
own <- if (df.residual(fit) > 0) list(pearson = unname(c(pearson$statistic, pearson$p.value)))
if (family == "binomial" && deviance(fit) < 1e-6) own <- list(pearson_separated = own$pearson[1])
# Without overdispersion theta runs off to infinity, and rounding error decides where it stops.
if (family == "negative.binomial") {
  if (fit$theta > 300) own <- NULL
  means <- sim$refittedPredictedResponse
  excess <- ((sim$refittedResiduals / sim$refittedPearsonResiduals)^2 - means) / means^2
  if (refit && (fit$theta > 300 || any(excess < 1 / 300, na.rm = TRUE))) {
    return(list(set_aside = "a refit's theta is unbounded"))
  }
}
"""

_FROM_SIMULATIONS = """
library(DHARMa)
set.seed(1)
sim <- suppressMessages(createDHARMa(simulated, observed, fitted, integer_response, seed, method))
own <- NULL
"""

_TESTS = """
if (!is.null(group) || !is.null(sel)) {
  sim <- recalculateResiduals(sim, group, match.fun(aggregate_by), sel, seed, method)
}
# DHARMa forgets these after regrouping, or for given simulations, and its outlier test needs both.
sim$nObs <- length(sim$scaledResiduals)
if (is.null(sim$method)) sim$method <- method
pair <- function(test) unname(c(test$statistic, test$p.value))
result <- c(own, list(residuals = sim$scaledResiduals,
                      uniformity = pair(testUniformity(sim, alternative, plot = FALSE))))
# At a distance of zero, R's one-sided formula multiplies 0 by infinity. Every sample is that far or further.
if (is.nan(result$uniformity[2]) && result$uniformity[1] < 1e-15) result$uniformity[2] <- 1
# After a failed refit, R's other tests give NA or stop.
if (anyNA(sim$refittedResiduals)) return(result)
set.seed(seed)
outliers <- suppressMessages(testOutliers(sim, alternative, margin, outlier_type, n_boot, plot = FALSE))
result$outliers <- c(pair(outliers), unname(outliers$conf.int))
dispersion <- testDispersion(sim, alternative, plot = FALSE)
result$dispersion <- unname(dispersion$statistic)
result$dispersion_p <- dispersion$p.value
if (sim$refit) {
  gaps <- colSums(sim$refittedPearsonResiduals^2) / sum(residuals(fit, "pearson")^2) - 1
} else {
  result$zero_inflation <- pair(testZeroInflation(sim, alternative = alternative, plot = FALSE))
  spread <- function(x) var(x - sim$fittedPredictedResponse)
  gaps <- apply(sim$simulatedResponse, 2, spread) / spread(sim$observedResponse) - 1
}
# Where simulations tie with the data, R's rounding decides which side they count on.
tied <- abs(gaps) < 1e-13
if (any(tied, na.rm = TRUE)) result$dispersion_p <- DHARMa:::getP(ifelse(tied, 0, gaps), 0, alternative)
# R divides every spread by the variance of all the simulations, which may have none.
if (!sim$refit && sd(sim$simulatedResponse) == 0) result[c("dispersion", "dispersion_p")] <- NULL
result
"""

_UNLESS_CONSTANT = """
tryCatch(local({%s}), error = function(e) {
  if (!grepl("two non-NA values to interpolate", conditionMessage(e))) stop(e)
  list(set_aside = "R cannot interpolate a row whose simulations are all equal")
})
"""

_QUANTITIES = (
    Quantity("residuals", digits=12, floor=1),
    Quantity("uniformity", atol=1e-14, reason="R's exact tail is one minus a probability", deviation=True),
    Quantity("outliers"),
    Quantity("dispersion"),
    Quantity("dispersion_p", digits=12),
    Quantity("zero_inflation", digits=12),
)
_DEFAULTS = {
    "seed": 123,
    "method": "PIT",
    "alternative": "two.sided",
    "margin": "both",
    "outlier_type": "default",
    "n_boot": 10,
    "group": None,
    "aggregate_by": "sum",
    "sel": None,
}
_INTERPOLATED = (
    Quantity(
        "residuals", floor=1, reason="they interpolate between simulations, which carry the fit's rounding"
    ),
)


def _model(data: str | pd.DataFrame, formula: str, family: str, **options: Any) -> Inputs:
    frame = pycal_fixtures.load(data) if isinstance(data, str) else data
    return {"data": frame, "formula": formula, "family": family, **options}


def _models() -> dict[str, Inputs]:
    menarche = pycal_fixtures.load("menarche")
    menarche = menarche.assign(
        share=menarche["Menarche"] / menarche["Total"], rest=menarche["Total"] - menarche["Menarche"]
    )
    return {
        "challenger": _model("challenger", "y ~ x", "binomial"),
        "lm": _model("cars", "dist ~ speed", "lm"),
        "binomial counts": _model(menarche, "cbind(Menarche, rest) ~ Age", "binomial", link="probit"),
        "poisson": _model("warpbreaks", "breaks ~ wool + tension", "poisson"),
        "small counts": _model("mtcars", "carb ~ hp", "poisson"),
        "gamma": _model("trees", "Volume ~ Girth + Height", "Gamma", link="log"),
        "negative binomial": _model("quine", "Days ~ Eth + Age", "negative.binomial"),
        "weighted lm": _model("mtcars", "mpg ~ wt", "lm", weights="cyl"),
        "proportions": _model(menarche, "share ~ Age", "binomial", weights="Total"),
    }


def _model_cases() -> Iterator[Case]:
    models = _models()
    challenger, breaks = models["challenger"], models["poisson"]
    yield Case("challenger, as published", {**challenger, "n": 10_000, "seed": 142857})
    for name, inputs in models.items():
        yield Case(name, inputs)
    for name, inputs in list(models.items())[:7]:
        yield Case(f"{name}, traditional", {**inputs, "method": "traditional", "n": 50}, _INTERPOLATED)
        yield Case(f"{name}, refit", {**inputs, "refit": True, "n": 25}, _INTERPOLATED)
    yield Case("weighted lm, refit", {**models["weighted lm"], "refit": True, "n": 25}, _INTERPOLATED)
    yield Case("factor outcome, missing values", _model("pima_tr2", "type ~ glu + bmi", "binomial"))
    yield Case("weighted factor outcome", _model("housing", "Cont ~ Type", "binomial", weights="Freq"))
    yield Case("one factor", _model("birthwt", "low ~ smoke", "binomial"))
    yield Case(
        "over 500 rows", _model(pycal_fixtures.load("default")[:1500], "default ~ balance", "binomial")
    )
    yield Case("offset", _model("insurance", "Claims ~ Group + offset(log(Holders))", "poisson"))
    yield Case("weighted poisson", {**models["small counts"], "weights": "gear"})
    yield Case("weighted gamma", _model("mtcars", "mpg ~ wt", "Gamma", weights="gear"))
    yield Case("gaussian glm", _model("airquality", "Ozone ~ Temp", "gaussian", link="log"))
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
    yield Case("separated", _model(separated, "y ~ x", "binomial", n=3))
    yield Case(
        "separated and aliased, refit",
        _model(separated.assign(z=2 * separated["x"]), "y ~ z + x", "binomial", n=3, refit=True),
    )
    few = pd.DataFrame(
        {"y": [13, 0, 0, 7, 1, 2, 0], "x": [0.126, 0.64, 0.947, -0.704, -1.265, -0.623, 0.041]}
    )
    yield Case(
        "theta still moving, refit", _model(few, "y ~ x", "negative.binomial", n=5, refit=True, seed=0)
    )
    yield Case("quasi family", {**breaks, "family": "quasipoisson"}, refused=True)
    yield Case("zero weights", {**models["weighted lm"], "weights": "am"}, refused=True)
    yield Case("fractional trials", _model("mtcars", "am ~ hp", "binomial", weights="wt"), refused=True)
    yield Case("one simulation", {**challenger, "n": 1}, refused=True)


def _simulation_cases() -> Iterator[Case]:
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


def _for_model(model: Model) -> Inputs | None:
    family = {"binary": "binomial", "count": "poisson", "continuous": "lm"}.get(model.response)
    return None if family is None else _model(model.data, model.formula, family)


SUITES = (
    Suite(
        name="simulate_residuals",
        title="DHARMa's residuals of a model",
        r_code=_UNLESS_CONSTANT % (_FROM_MODEL + _TESTS),
        quantities=(
            *_QUANTITIES,
            Quantity("pearson"),
            Quantity("pearson_separated", 6, reason="R subtracts probabilities near 1 from 1"),
        ),
        cases=_model_cases,
        defaults={
            **_DEFAULTS,
            "link": None,
            "weights": None,
            "n": 250,
            "refit": False,
            "integer_response": None,
        },
        for_model=_for_model,
    ),
    Suite(
        name="create_dharma",
        title="DHARMa's residuals of given simulations",
        r_code=_UNLESS_CONSTANT % (_FROM_SIMULATIONS + _TESTS),
        quantities=_QUANTITIES,
        cases=_simulation_cases,
        defaults={**_DEFAULTS, "fitted": None, "integer_response": False},
    ),
)
