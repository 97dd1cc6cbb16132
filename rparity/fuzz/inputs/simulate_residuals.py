"""Inputs for DHARMa's residuals, its quantile test and the heat map statistic."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from rparity.fuzz.columns import generators
from rparity.fuzz.strategies import TRAITS, Outcome, regressions
from rparity.suites.quantile_test.cases import varied_residuals

_FAMILIES: tuple[tuple[str, str | None, Outcome], ...] = (
    ("binomial", None, "binary"),
    ("binomial", "probit", "binary"),
    ("poisson", None, "count"),
    ("negative.binomial", None, "count"),
    ("lm", None, "continuous"),
    ("Gamma", "log", "positive"),
)
_SEEDS = st.integers(0, 2**31 - 1)


@st.composite
def _test_options(draw: st.DrawFn) -> dict[str, Any]:
    return {
        "seed": draw(_SEEDS),
        "method": draw(st.sampled_from(["PIT", "traditional"])),
        "alternative": draw(st.sampled_from(["two.sided", "greater", "less"])),
        "margin": draw(st.sampled_from(["both", "upper", "lower"])),
        "outlier_type": draw(st.sampled_from(["default", "binomial", "bootstrap"])),
        "n_boot": draw(st.integers(1, 4)),
    }


@st.composite
def _models(draw: st.DrawFn) -> dict[str, Any]:
    family, link, outcome = draw(st.sampled_from(_FAMILIES))
    refit = draw(st.sampled_from([False, False, False, True]))
    # DHARMa refits on the model frame, where it finds neither an offset's column nor dropped rows' weights.
    traits = [trait for trait in TRAITS if not (refit and trait in ("offset", "missing"))]
    problem = draw(regressions(outcome, max_rows=110, traits=traits))
    model = {"data": problem.data, "formula": problem.formula, "weights": problem.weights}
    count = draw(st.integers(5, 12) if refit else st.integers(3, 60))
    return {**model, "family": family, "link": link, "n": count, "refit": refit, **draw(_test_options())}


@st.composite
def _simulations(draw: st.DrawFn) -> dict[str, Any]:
    rng, rows, count = draw(generators()), draw(st.integers(3, 120)), draw(st.integers(3, 30))
    means = rng.gamma(2, draw(st.sampled_from([2.0, 0.2, 30.0])), rows).round(2) + 0.01
    integer = draw(st.booleans())
    if integer:
        values = rng.poisson(means, (count + 1, rows)).astype(float)
    else:
        values = rng.normal(means, 1, (count + 1, rows)).round(draw(st.sampled_from([6, 2, 1])))
    inputs = {
        "simulated": values[1:].T,
        "observed": values[0] + draw(st.sampled_from([0, 0, 1])),
        "fitted": draw(st.sampled_from([None, means])),
        "integer_response": integer and draw(st.booleans()),
    }
    if rows > 8 and draw(st.sampled_from([False, False, True])):
        inputs["group"] = rng.permutation(rows) % draw(st.integers(3, 8))
        inputs["aggregate_by"] = draw(st.sampled_from(["sum", "mean", "max"]))
        inputs["sel"] = draw(st.sampled_from([None, np.arange(rows) > 1]))
    return {**inputs, **draw(_test_options())}


@st.composite
def _residuals(draw: st.DrawFn) -> dict[str, Any]:
    inputs = varied_residuals(draw(st.integers(0, 10**6)), draw(st.integers(12, 250)))
    # Stretching the residuals past their limits gives the many outliers of a badly overdispersed model.
    stretch = draw(st.sampled_from([1, 1, 1.5, 4]))
    inputs = {**inputs, "residuals": np.clip(0.5 + stretch * (inputs["residuals"] - 0.5), 0, 1).round(6)}
    return {**inputs, "quantiles": [draw(st.sampled_from([0.25, 0.5, 0.75, 0.1, 0.9]))]}


@st.composite
def _predictions(draw: st.DrawFn) -> dict[str, Any]:
    rng, rows = draw(generators()), draw(st.integers(5, 150))
    log_odds = rng.normal(draw(st.sampled_from([0, -2, 1])), draw(st.sampled_from([1, 0.3, 3])), rows)
    return {
        "y": (log_odds * draw(st.sampled_from([1, 0.4, 3])) + rng.logistic(size=rows) > 0).astype(float),
        "p": (1 / (1 + np.exp(-log_odds))).round(draw(st.sampled_from([6, 2, 1]))),
        "span": draw(st.sampled_from(["aicc", "gcv", 0.75, 0.4, 1.5])),
        "reps": draw(st.integers(2, 12)),
        "seed": draw(_SEEDS),
    }


STRATEGIES = {
    "simulate_residuals": _models(),
    "create_dharma": _simulations(),
    "quantile_test": _residuals(),
    "heatmap_fit": _predictions(),
}
